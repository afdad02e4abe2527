/* Buffers, and the system calls that are made for each of many files. */

#include "kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

#define SECOND 1000000000

bool reserve(Buffer *buffer, size_t more) {
    size_t wanted = buffer->size + more + PADDING;
    if (wanted <= buffer->room) return true;
    size_t room = wanted + buffer->size / 2;
    u8 *data = realloc(buffer->data, room);
    if (data) buffer->data = data, buffer->room = room;
    return data;
}

bool append(Buffer *buffer, const void *data, size_t size) {
    if (!reserve(buffer, size)) return false;
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return true;
}

void free_buffer(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

/* If it cannot be opened, no file in it can, and each is left to Python. */
int open_root(const char *root) { return open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC); }

/* Should a FIFO or a link have taken the file's place, opening it must neither wait nor leave the workspace. */
int open_listed(const Table *table, int root, u32 file) {
    u32 start = table->name_starts[file];
    if (start >= table->names_size || !memchr(table->names + start, 0, table->names_size - start)) return -1;
    return openat(root, table->names + start, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
}

/* Whether there were that many bytes. The padding becomes line ends, with which no needle starts. */
bool read_text(int descriptor, u8 *text, size_t size, size_t offset) {
    memset(text + size, '\n', PADDING);
    return pread(descriptor, text, size, offset) == (ssize_t)size;
}

/* Stamps are stored, so this must never change. It mixes as xxHash does, and equals Python's hash of the four. */
int64_t stamp_of(u64 inode, u64 size, int64_t modified, int64_t changed) {
    const int64_t modulus = (1LL << 61) - 1;
    u64 fields[] = {inode % modulus, size % modulus, modified % modulus, changed % modulus};
    u64 hash = 0x27D4EB2F165667C5, max_size = (1 << SIZE_BITS) - 1;
    for (int i = 0; i < 4; i++) {
        hash += fields[i] * 0xC2B2AE3D27D4EB4F;
        hash = (hash << 31 | hash >> 33) * 0x9E3779B185EBCA87;
    }
    hash += 4 ^ 0x27D4EB2F165667C5 ^ 3527539;
    return hash << (SIZE_BITS + 1) >> 1 | MIN(size, max_size);
}

static u64 nanoseconds(struct timespec time) { return (u64)time.tv_sec * SECOND + time.tv_nsec; }

/* Kernels stamp files from a clock that ticks as seldom as every 10 ms, and some file systems keep only even seconds.
 */
bool is_unsettled(int64_t changed) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    u64 tick = SECOND / 40 + (changed % SECOND ? 0 : 2ULL * SECOND);
    return nanoseconds(now) - (u64)changed + tick < 2 * tick;
}

static int64_t stamp_from(const struct stat *status) {
    return stamp_of(status->st_ino, status->st_size, nanoseconds(status->st_mtim), nanoseconds(status->st_ctim));
}

/* 0 for anything else. */
int64_t stamp_if_regular(int descriptor, bool must_be_settled) {
    struct stat status;
    if (fstat(descriptor, &status) || !S_ISREG(status.st_mode)) return 0;
    return must_be_settled && is_unsettled(nanoseconds(status.st_ctim)) ? 0 : stamp_from(&status);
}

/* Only files and symlinks are listed, and links are not followed. */
void stamp_entries(const char *root, const char *names, u32 count, int64_t *stamps, u8 *states) {
    int folder = open_root(root);
    for (u32 i = 0; i < count; i++, names += strlen(names) + 1) {
        struct stat status;
        stamps[i] = states[i] = 0;
        if (folder < 0 || fstatat(folder, names, &status, AT_SYMLINK_NOFOLLOW)) {
            states[i] = errno == ENOENT || errno == ENOTDIR ? 0 : IS_UNREADABLE;
        } else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
            stamps[i] = stamp_from(&status);
            states[i] = IS_LISTED | (status.st_nlink > 1 ? IS_HARD_LINKED : 0);
            states[i] |= is_unsettled(nanoseconds(status.st_ctim)) ? IS_UNSETTLED : 0;
        }
    }
    close(folder);
}

/* Both are 0 for a name that is gone. uv and pnpm link each file to their store, so an install elsewhere changes its
 * status here. Of a file with several names, only a write counts. */
void time_entries(const char *root, const char *names, u32 count, double *times, u64 *inodes) {
    int folder = open_root(root);
    for (u32 i = 0; i < count; i++, names += strlen(names) + 1) {
        struct stat status;
        times[i] = inodes[i] = 0;
        if (folder < 0 || fstatat(folder, names, &status, AT_SYMLINK_NOFOLLOW)) continue;
        struct timespec time = status.st_nlink > 1 && !S_ISDIR(status.st_mode) ? status.st_mtim : status.st_ctim;
        times[i] = time.tv_sec + time.tv_nsec * 1e-9, inodes[i] = status.st_ino;
    }
    close(folder);
}

#ifdef __linux__
#include <sys/inotify.h>

/* Gives how many paths were tried before the watches ran out. One that is gone or cannot be read gets -1. */
u32 watch_files(int queue, const char *paths, u32 count, u32 events, int32_t *watches) {
    for (u32 i = 0; i < count; i++, paths += strlen(paths) + 1) {
        watches[i] = inotify_add_watch(queue, paths, events);
        if (watches[i] < 0 && (errno == ENOSPC || errno == ENOMEM)) return i;
    }
    return count;
}
#endif
