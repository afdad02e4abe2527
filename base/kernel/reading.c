/* Reading nominated blocks through a sieve, in order, until enough lines have passed.
 *
 * If those are slow to come, more threads join in. Each takes the next file, so the files that were read are always
 * the first ones. Threads of Python's would cost more than a short search takes.
 */

#include "vectors.h"

#include <pthread.h>
#include <unistd.h>

enum { MAX_READ_BYTES = 1 << 17, MAX_TEXT_BYTES = 1 << 23, MAX_THREADS = 8 };
/* So many blocks show how fast lines come, and a thread is worth starting for so many more. */
enum { TRIAL_BLOCKS = 8, BLOCKS_FOR_A_THREAD = 16 };

/* What the threads share. The lock guards `taken` and `lines`. */
typedef struct {
    const Sieve *sieve;
    const Table *table;
    const u32 *blocks;
    int folder;
    u32 count, max_lines, taken;
    u64 lines;
    pthread_mutex_t lock;
} Job;

/* One thread's part. */
typedef struct {
    Job *job;
    pthread_t thread;
    Buffer read, files, spans, text, wholes;
    u32 merged;
    bool has_failed;
} Reader;

typedef enum { SIFTED, LEFT_TO_PYTHON, OUT_OF_MEMORY } Outcome;

static Outcome sift_span(Reader *reader, int descriptor, Span span, size_t file_size, u8 kind, size_t own_spans) {
    const Sieve *sieve = reader->job->sieve;
    size_t size = span.end - span.start;
    if (!reserve(&reader->read, size)) return OUT_OF_MEMORY;
    if (!read_text(descriptor, reader->read.data, size, span.start)) return LEFT_TO_PYTHON;
    if (kind == UNREAD) {
        Survey found = survey(reader->read.data, size);
        if (found.is_odd || !found.is_ascii) return LEFT_TO_PYTHON;
    }
    bool fits = sift_lines(sieve, kind != PLAIN, reader->read.data, span, &reader->spans, own_spans, &reader->text);
    if (size == file_size && sieve->keeps_files && reader->spans.size > own_spans && size <= MAX_READ_BYTES)
        fits = fits && append(&reader->wholes, reader->read.data, size);
    return fits ? SIFTED : OUT_OF_MEMORY;
}

/* Reads the given blocks of a file, or all of one that is not indexed. */
static Outcome sift_file(Reader *reader, u32 file, u8 kind, int descriptor, const u32 *blocks, u32 count) {
    const Table *table = reader->job->table;
    size_t own_spans = reader->spans.size;
    int64_t stamp = kind == UNREAD ? stamp_if_regular(descriptor, false) : table->stamps[file];
    u32 size = (u64)stamp % (1 << SIZE_BITS);
    if (!stamp || reader->text.size + (kind == UNREAD ? size : 0) > MAX_TEXT_BYTES) return LEFT_TO_PYTHON;
    Outcome outcome = SIFTED;
    if (kind == UNREAD) outcome = sift_span(reader, descriptor, (Span){0, size, 1}, size, kind, own_spans);
    for (u32 i = 0; kind != UNREAD && i < count && outcome == SIFTED;) {
        Span span = table->spans[blocks[i++]];
        while (i < count && table->spans[blocks[i]].start == span.end && span.end - span.start < MAX_READ_BYTES)
            span.end = table->spans[blocks[i++]].end;
        if (span.start > span.end || span.end > size || reader->job->sieve->is_dropped) return LEFT_TO_PYTHON;
        outcome = sift_span(reader, descriptor, span, size, kind, own_spans);
    }
    /* If it is still as it was, it was so all the while. */
    return outcome == SIFTED && stamp_if_regular(descriptor, false) != stamp ? LEFT_TO_PYTHON : outcome;
}

/* Where the next file's part of each buffer starts. */
static Sifted next_of(const Reader *reader, u32 file, bool is_ascii) {
    return (Sifted){file, reader->spans.size / sizeof(Span), reader->text.size, reader->wholes.size, is_ascii};
}

/* Gives how many lines passed. A file that is left to Python counts as one. */
static u32 read_file(Reader *reader, u32 file, const u32 *blocks, u32 count) {
    const Job *job = reader->job;
    if (file >= job->table->files) return 0;
    u8 kind = job->table->kinds[file];
    if (kind == ASCII && job->sieve->count && !job->sieve->ascii_count) return 0;
    Sifted sifted = next_of(reader, file, kind != PLAIN);
    int descriptor = kind <= UNREAD ? open_listed(job->table, job->folder, file) : -1;
    Outcome outcome = LEFT_TO_PYTHON;
    if (descriptor >= 0) {
        outcome = sift_file(reader, file, kind, descriptor, blocks, count);
        close(descriptor);
    }
    if (outcome != SIFTED) {
        reader->spans.size = sifted.first_span * sizeof(Span);
        reader->text.size = sifted.text_start, reader->wholes.size = sifted.whole_start;
    }
    size_t size = reader->text.size - sifted.text_start;
    if (outcome == SIFTED && !size) return 0;
    reader->has_failed |= outcome == OUT_OF_MEMORY || !append(&reader->files, &sifted, sizeof sifted);
    return size ? survey(reader->text.data + sifted.text_start, size).line_ends : 1;
}

/* Takes files while any are wanted, and fewer than `goal` blocks have been taken. */
static void read_files(Reader *reader, u32 goal) {
    Job *job = reader->job;
    for (u32 lines = 0;;) {
        pthread_mutex_lock(&job->lock);
        job->lines += lines;
        u32 first = job->taken, end = first, file = 0;
        if (first < goal && job->lines < job->max_lines && !job->sieve->is_dropped && !reader->has_failed) {
            file = job->table->owners[job->blocks[end++]];
            while (end < job->count && job->table->owners[job->blocks[end]] == file) end++;
        }
        job->taken = end;
        pthread_mutex_unlock(&job->lock);
        if (first == end) return;
        lines = read_file(reader, file, job->blocks + first, end - first);
    }
}

static void *help(void *reader) {
    read_files(reader, ((Reader *)reader)->job->count);
    return NULL;
}

static bool append_part(Buffer *buffer, const Buffer *from, size_t start, size_t end) {
    return start == end || append(buffer, from->data + start, end - start);
}

/* Appends what the readers found, in the order of the files. */
static bool merge(Reader *readers, u32 count, Reader *all) {
    for (;;) {
        Reader *from = NULL;
        const Sifted *first = NULL;
        for (Reader *reader = readers; reader < readers + count; reader++) {
            if (reader->merged == reader->files.size / sizeof(Sifted)) continue;
            const Sifted *own = (Sifted *)reader->files.data + reader->merged;
            if (!first || own->file < first->file) from = reader, first = own;
        }
        if (!from) return true;
        Sifted next = ++from->merged < from->files.size / sizeof(Sifted) ? first[1] : next_of(from, 0, false);
        Sifted moved = next_of(all, first->file, first->is_ascii);
        if (!append(&all->files, &moved, sizeof moved) ||
            !append_part(&all->spans, &from->spans, first->first_span * sizeof(Span), next.first_span * sizeof(Span)) ||
            !append_part(&all->text, &from->text, first->text_start, next.text_start) ||
            !append_part(&all->wholes, &from->wholes, first->whole_start, next.whole_start))
            return false;
    }
}

static void free_reader(Reader *reader) {
    free_buffer(&reader->read), free_buffer(&reader->files), free_buffer(&reader->spans);
    free_buffer(&reader->text), free_buffer(&reader->wholes);
}

/* The blocks are some that `nominate` gave. Stops after the file with which `max_lines` have passed, or soon after, and
 * sets `count` to how many blocks it has read. The buffers start empty. Each line in `text` has a line end, even if its
 * file's last has none. */
bool sift_blocks(const Sieve *sieve, const Table *table, const char *root, const u32 *blocks, u32 *count, u32 max_lines,
                 u32 threads, Buffer *files, Buffer *spans, Buffer *text, Buffer *wholes) {
    Job job = {sieve, table, blocks, open_root(root), *count, max_lines, 0, 0, PTHREAD_MUTEX_INITIALIZER};
    Reader readers[MAX_THREADS] = {{.job = &job}}, merged = {0}, *all = readers;
    read_files(readers, MIN(job.count, TRIAL_BLOCKS));
    u64 expected = job.lines ? MIN(job.count, (u64)job.taken * max_lines / job.lines) : job.count;
    u32 tried = job.taken, started = 1;
    while (started < MIN(threads, MAX_THREADS) && expected >= tried + (started + 1) * BLOCKS_FOR_A_THREAD) {
        readers[started].job = &job;
        if (pthread_create(&readers[started].thread, NULL, help, readers + started)) break;
        started++;
    }
    help(readers);
    bool fits = !readers->has_failed;
    for (u32 i = 1; i < started; i++) pthread_join(readers[i].thread, NULL), fits &= !readers[i].has_failed;
    if (started > 1) fits = fits && merge(readers, started, &merged), all = &merged;
    *count = job.taken, *files = all->files, *spans = all->spans, *text = all->text, *wholes = all->wholes;
    *all = (Reader){.read = all->read};
    for (u32 i = 0; i < started; i++) free_reader(readers + i);
    pthread_mutex_destroy(&job.lock);
    close(job.folder);
    return fits;
}
