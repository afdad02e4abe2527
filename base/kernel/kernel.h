/* What the kernel's files share, and all that Python calls. `library.py` has the same types.
 *
 * Nothing here keeps state between calls, so any thread may call anything. A function that gives a bool gives false
 * if memory ran out. Files may change while they are read, and an index on disk may be overwritten, so no length or
 * position that comes from either is trusted.
 */
#pragma once

#define _GNU_SOURCE
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

/* Another library in the process could otherwise supply a function of that name. */
#define INTERNAL __attribute__((visibility("hidden")))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define HAS_BIT(bits, at) ((bits)[(at) / 8] >> (at) % 8 & 1)
#define SET_BIT(bits, at) ((bits)[(at) / 8] |= 1 << (at) % 8)

/* Bytes that grow. There is room for PADDING more than were asked for, which vector loops read. */
typedef struct {
    u8 *data;
    size_t size, room;
} Buffer;
enum { PADDING = 128 };

/* The blocks of the first two kinds line up with the bytes on disk. Python has further kinds, which are not text. */
enum { ASCII, PLAIN, UNREAD, DECODED, UNDECODABLE };

/* Whole lines: where they start and end in their file, and the number of the first. */
typedef struct {
    u32 start, end, line;
} Span;

/* Files in path order, cut into blocks. Names end with a NUL, and `first_blocks` has one more entry than `kinds`. */
typedef struct {
    const char *names;
    const u32 *name_starts, *first_blocks, *owners;
    const int64_t *stamps;
    u8 *kinds;
    Span *spans;
    u32 names_size, files, blocks;
} Table;

/* files.c */
enum { SIZE_BITS = 27, IS_LISTED = 1, IS_HARD_LINKED = 2, IS_UNSETTLED = 4, IS_UNREADABLE = 8 };
INTERNAL bool reserve(Buffer *buffer, size_t more);
INTERNAL bool append(Buffer *buffer, const void *data, size_t size);
void free_buffer(Buffer *buffer);
INTERNAL int open_root(const char *root);
INTERNAL int open_listed(const Table *table, int root, u32 file);
INTERNAL bool read_text(int descriptor, u8 *text, size_t size, size_t offset);
INTERNAL int64_t stamp_if_regular(int descriptor, bool must_be_settled);
int64_t stamp_of(u64 inode, u64 size, int64_t modified, int64_t changed);
bool is_unsettled(int64_t changed);
void stamp_entries(const char *root, const char *names, u32 count, int64_t *stamps, u8 *states);
void time_entries(const char *root, const char *names, u32 count, double *times, u64 *inodes);
u32 watch_files(int queue, const char *paths, u32 count, u32 events, int32_t *watches);

/* signatures.c */
typedef struct Signer Signer;
Signer *new_signer(void);
void free_signer(Signer *signer);
bool sign_files(Signer *signer, Table *table, const char *root, u32 first, u32 end, Buffer *wide, Buffer *tiles);
bool sign_text(Signer *signer, u32 block, const u8 *text, size_t size, Buffer *tiles);
bool finish_signing(Signer *signer, Buffer *tiles);

/* tiles.c */
enum { BLOCK_TILE, TRIPLES_TILE, PAIRS_TILE };
enum { MAX_COLUMNS = 2048, TRIPLES_BLOCKS = 64, PAIRS_BLOCKS = 8, HASH_BASE = 8843 };
INTERNAL bool write_tile(u32 kind, u32 width, u64 *signatures, const u32 *ids, u32 count, Buffer *tiles);
bool nominate(const Table *table, const u8 *tiles, size_t tiles_size, const u8 *plan, size_t plan_size,
              const u8 *files, Buffer *blocks);
void mark_owners(const Table *table, const u32 *blocks, u32 count, u8 *files);

/* sieve.c */
enum { MAX_NEEDLES = 32, MAX_PROBES = 64 };
/* A set of bytes that must stand `offset` after a needle's start. Byte b is bit b / 16 % 8 of [b % 16 + b / 128 * 16].
 */
typedef struct {
    u8 set[32], offset;
} Probe;
/* The lines that pass hold one of the needles. Each is a count and so many probes, and those for ASCII come first. */
typedef struct {
    const u8 *needles;
    u32 count, ascii_count;
    /* Whether a file that was read whole, and has lines that passed, is handed over too. */
    bool keeps_files;
    /* Another thread sets it when nobody wants the result any more. */
    volatile bool is_dropped;
} Sieve;
bool sift_text(const Sieve *sieve, const u8 *text, size_t size, Buffer *spans, Buffer *lines);
INTERNAL bool sift_lines(const Sieve *sieve, bool is_ascii, const u8 *text, Span whole, Buffer *spans, size_t own_spans,
                         Buffer *kept);

/* reading.c */
/* A file with lines that passed: where these start in each buffer. If it has none, Python must read it. */
typedef struct {
    u32 file, first_span, text_start, whole_start, is_ascii;
} Sifted;
bool sift_blocks(const Sieve *sieve, const Table *table, const char *root, const u32 *blocks, u32 *count, u32 max_lines,
                 u32 threads, Buffer *files, Buffer *spans, Buffer *text, Buffer *wholes);

/* lists.c */
enum { SLOTS = 16 };
void follow_links(const u8 *bits, const u32 *sources, const u32 *targets, u32 count, u8 *found);
u32 set_bits(const u8 *bits, u32 size, u32 *positions);
void letters_of(const u8 *texts, u32 count, u64 *letters);
u32 with_letters(const u64 *letters, u32 count, u64 wanted, u32 typos, u32 *positions);
u32 with_word(const char *texts, const u32 *starts, const u64 *letters, const char *word, u32 *positions, u32 count);
void chain_keys(const u64 *keys, u32 count, u32 *heads, u32 slots, u32 *next);
bool find_keys(const u64 *keys, const u32 *heads, u32 slots, const u32 *next, const u64 *wanted, u32 count,
               Buffer *positions);
u32 add_scores(const char *rows, const double *priors, u32 owners, const double *impacts, u32 tables, double *scores);

/* Control characters count as blanks, and the bit that tells ASCII's cases apart is set in every byte. */
static inline u8 coarse(u8 byte) { return (byte < 32 ? 32 : byte) | 32; }

/* Two coarse bytes as 12 bits. No two pairs of ASCII have the same, and any other byte counts as DEL. */
static inline u16 pair_of(u8 first, u8 second) {
    u8 high = MIN(first, 127), low = MIN(second, 127);
    return (u8)((high & 31) | (high & 64) >> 1) << 6 | (u8)((low & 31) | (low & 64) >> 1);
}

/* Wide tiles are read faster, and take more memory to make. */
static inline u32 tile_columns(u32 width) { return width > 14 ? 512 : MIN(MAX_COLUMNS, 1 << (24 - width)); }
