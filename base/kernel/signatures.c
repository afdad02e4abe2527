/* Signing blocks of text.
 *
 * A block's signature has a bit set for the hash of each run of 3 and of 4 coarse bytes. It is halved, by laying one
 * half over the other, for as long as it stays sparse enough, so its width follows its content.
 *
 * Each bit lets a third or more of the other blocks through, and a short literal has few runs. So runs of 3 set two
 * bits. And a group of neighbouring blocks, which share most of their words, has a signature of its runs of 3 that is
 * not halved. Smaller groups have one of their pairs.
 */

#include "vectors.h"

#include <unistd.h>

enum { MIN_WIDTH = 9, MAX_WIDTH = 16, PAIRS_WIDTH = 12, WORDS = (1 << MAX_WIDTH) / 64, AT_ONCE = 1024 };
/* Distinct runs for each 100 bits, at most. */
enum { LOAD = 74 };

/* Signatures of one kind and width that wait for their tile. */
typedef struct {
    u64 *signatures;
    u32 ids[MAX_COLUMNS], count;
} OpenTile;

struct Signer {
    /* A byte is set faster than a bit. */
    u8 threes[1 << MAX_WIDTH], fours[1 << MAX_WIDTH], pairs[1 << PAIRS_WIDTH];
    u64 packed_threes[WORDS], packed_fours[WORDS], group_threes[WORDS];
    /* The block that was signed last, plus 1. Its groups are open. */
    u32 latest;
    OpenTile open[PAIRS_TILE + 1][MAX_WIDTH + 1];
    Buffer text;
};

Signer *new_signer(void) { return calloc(1, sizeof(Signer)); }

void free_signer(Signer *signer) {
    for (u32 kind = 0; kind <= PAIRS_TILE; kind++)
        for (u32 width = 0; width <= MAX_WIDTH; width++) free(signer->open[kind][width].signatures);
    free_buffer(&signer->text);
    free(signer);
}

static bool close_tile(Signer *signer, u32 kind, u32 width, Buffer *tiles) {
    OpenTile *tile = &signer->open[kind][width];
    u32 count = tile->count;
    tile->count = 0;
    return !count || write_tile(kind, width, tile->signatures, tile->ids, count, tiles);
}

static bool add_column(Signer *signer, u32 kind, u32 width, const u64 *signature, u32 id, Buffer *tiles) {
    OpenTile *tile = &signer->open[kind][width];
    size_t bytes = ((size_t)1 << width) / 8;
    if (!tile->signatures && !(tile->signatures = malloc(tile_columns(width) * bytes))) return false;
    memcpy((u8 *)tile->signatures + tile->count * bytes, signature, bytes);
    tile->ids[tile->count++] = id;
    return tile->count < tile_columns(width) || close_tile(signer, kind, width, tiles);
}

/* Empties the table, and gives how many bits are set. */
LOOP u32 pack(bool avx2, u8 *table, u64 *words, u32 count) {
    u32 set = 0;
    for (u32 i = 0; i < count; i++, table += 64) {
        words[i] = top_bits(avx2, table) | (u64)top_bits(avx2, table + 32) << 32;
        set += __builtin_popcountll(words[i]);
        memset(table, 0, 64);
    }
    return set;
}

/* Ends the groups that the next block is not in. */
static bool close_groups(Signer *signer, u32 next, Buffer *tiles) {
    u32 last = signer->latest - 1;
    signer->latest = next + 1;
    if (last == UINT32_MAX || last / PAIRS_BLOCKS == next / PAIRS_BLOCKS) return true;
    u64 pairs[sizeof signer->pairs / 64];
    pack(false, signer->pairs, pairs, sizeof pairs / 8);
    if (!add_column(signer, PAIRS_TILE, PAIRS_WIDTH, pairs, last / PAIRS_BLOCKS, tiles)) return false;
    if (last / TRIPLES_BLOCKS == next / TRIPLES_BLOCKS) return true;
    bool fits = add_column(signer, TRIPLES_TILE, MAX_WIDTH, signer->group_threes, last / TRIPLES_BLOCKS, tiles);
    memset(signer->group_threes, 0, sizeof signer->group_threes);
    return fits;
}

LOOP void mark_four(u8 *table, u64 places) {
    table[(u16)places] = table[(u32)places >> 16] = table[(u16)(places >> 32)] = table[places >> 48] = 255;
}

/* All places are loaded before the first store. Where the processor may not guess, a load waits for each earlier one.
 */
LOOP void mark(u8 *table, const u16 *places) {
    u64 w[8];
    memcpy(w, places, sizeof w);
    __asm__("" : "+r"(w[0]), "+r"(w[1]), "+r"(w[2]), "+r"(w[3]), "+r"(w[4]), "+r"(w[5]), "+r"(w[6]), "+r"(w[7]));
    mark_four(table, w[0]), mark_four(table, w[1]), mark_four(table, w[2]), mark_four(table, w[3]);
    mark_four(table, w[4]), mark_four(table, w[5]), mark_four(table, w[6]), mark_four(table, w[7]);
}

LOOP void mark_runs(bool avx2, Signer *signer, const u8 *text, size_t size) {
    static const u8 space[32] = {1 << ' ' / 16};
    for (const u8 *at = text; at < text + size;) {
        u16 pairs[AT_ONCE], threes[AT_ONCE], fours[AT_ONCE];
        u32 count = 0;
        for (u32 others; count < AT_ONCE && at < text + size; count += 32, at += 32) {
            /* Of the spaces that line up a column, the last four have all the runs. */
            if (!memcmp(at, "        ", 8)) {
                while (!(others = ~members(avx2, at + 4, space))) at += 32;
                at += __builtin_ctz(others);
            }
            for (size_t i = 0; i < 32; i++) {
                u8 first = coarse(at[i]), second = coarse(at[i + 1]);
                u16 three = (u16)(first * HASH_BASE + second) * HASH_BASE + coarse(at[i + 2]);
                (pairs + count)[i] = pair_of(first, second);
                (threes + count)[i] = three;
                (fours + count)[i] = three * HASH_BASE + coarse(at[i + 3]);
            }
        }
        for (u32 i = 0; i < count; i += 32) mark(signer->pairs, pairs + i);
        for (u32 i = 0; i < count; i += 32) mark(signer->threes, threes + i);
        for (u32 i = 0; i < count; i += 32) mark(signer->fours, fours + i);
    }
}

/* The text has padding. */
LOOP bool sign_block_loop(bool avx2, Signer *signer, u32 block, const u8 *text, size_t size, Buffer *tiles) {
    if (!close_groups(signer, block, tiles)) return false;
    mark_runs(avx2, signer, text, size);
    u64 *threes = signer->packed_threes, *signature = signer->packed_fours;
    u32 runs = 2 * pack(avx2, signer->threes, threes, WORDS) + pack(avx2, signer->fours, signature, WORDS);
    for (u32 i = 0; i < WORDS; i++) signer->group_threes[i] |= threes[i], signature[i] |= threes[i];
    u32 width = MAX_WIDTH, words = WORDS;
    while (width > MIN_WIDTH && runs * 100 < (u32)LOAD << (width - 1)) {
        width--, words /= 2;
        for (u32 i = 0; i < words; i++) signature[i] |= signature[words + i];
        /* The second bit of a run of 3 comes from its hash's upper bits, which takes no further pass over the text. */
        for (u32 i = 0; i < words; i++) threes[i] = threes[2 * i] | threes[2 * i + 1];
    }
    for (u32 i = 0; i < words; i++) signature[i] |= threes[i];
    return add_column(signer, BLOCK_TILE, width, signature, block, tiles);
}
DISPATCHED(bool, sign_block, (Signer * signer, u32 block, const u8 *text, size_t size, Buffer *tiles), signer, block,
           text, size, tiles)

bool sign_text(Signer *signer, u32 block, const u8 *text, size_t size, Buffer *tiles) {
    if (!reserve(&signer->text, size)) return false;
    memset((u8 *)memcpy(signer->text.data, text, size) + size, '\n', PADDING);
    return sign_block(signer, block, signer->text.data, size, tiles);
}

bool finish_signing(Signer *signer, Buffer *tiles) {
    bool fits = close_groups(signer, UINT32_MAX, tiles);
    for (u32 kind = 0; kind <= PAIRS_TILE; kind++)
        for (u32 width = 0; width <= MAX_WIDTH; width++) fits = fits && close_tile(signer, kind, width, tiles);
    return fits;
}

/* Reads from `start` to the end of the line that holds the byte before `goal`. Gives where that is, or 0. */
static size_t read_block(int descriptor, Buffer *text, size_t start, size_t goal, size_t size) {
    for (size_t slack = 256;; slack *= 16) {
        size_t end = MIN(size, goal + slack);
        if (!reserve(text, end - start) || !read_text(descriptor, text->data, end - start, start)) return 0;
        const u8 *line_end = memchr(text->data + goal - 1 - start, '\n', end - goal + 1);
        if (line_end || end == size) return line_end ? start + (line_end - text->data) + 1 : end;
    }
}

/* Appends each run of bytes beyond ASCII, with a line end after it. */
static bool append_wide(Buffer *wide, const u8 *text, size_t size) {
    for (size_t at = 0, end; at < size; at = end + 1) {
        for (u64 word; at + 8 <= size && (memcpy(&word, text + at, 8), !(word & 0x8080808080808080));) at += 8;
        for (end = at; end < size && text[end] > 127;) end++;
        if (end > at && !(append(wide, text + at, end - at) && append(wide, "\n", 1))) return false;
    }
    return true;
}

/* Gives the file's kind, or -1 if memory ran out. What it has signed of a file that stays unread does no harm. */
LOOP int sign_file_loop(bool avx2, Signer *signer, Table *table, u32 file, int descriptor, Buffer *wide,
                        Buffer *tiles) {
    size_t size = table->stamps[file] % (1 << SIZE_BITS), start = 0;
    u32 first = table->first_blocks[file], count = table->first_blocks[file + 1] - first, line = 1;
    int kind = ASCII;
    for (u32 i = 0; i < count; i++) {
        size_t goal = (u64)size * (i + 1) / count;
        if (goal <= start) continue;
        size_t end = read_block(descriptor, &signer->text, start, goal, size);
        if (!end) return UNREAD;
        const u8 *text = signer->text.data;
        Survey found = survey(text, end - start);
        if (found.is_odd || (!start && text[0] >= 0xEF)) return UNREAD; /* That may be a byte order mark. */
        if (!found.is_ascii) kind = PLAIN;
        if (!found.is_ascii && !append_wide(wide, text, end - start)) return -1;
        if (!sign_block_loop(avx2, signer, first + i, text, end - start, tiles)) return -1;
        table->spans[first + i] = (Span){start, end, line};
        start = end, line += found.line_ends;
    }
    return start == size ? kind : UNREAD;
}
DISPATCHED(int, sign_file, (Signer * signer, Table *table, u32 file, int descriptor, Buffer *wide, Buffer *tiles),
           signer, table, file, descriptor, wide, tiles)

/* Signs those unread files that have their stamp and need no decoding, and sets their kinds and spans.
 * For each that is not ASCII, `wide` gets the other characters and then a NUL, so that Python can judge them. */
bool sign_files(Signer *signer, Table *table, const char *root, u32 first, u32 end, Buffer *wide, Buffer *tiles) {
    int folder = open_root(root);
    bool fits = true;
    for (u32 file = first; file < end && fits; file++) {
        int descriptor = table->kinds[file] == UNREAD ? open_listed(table, folder, file) : -1, kind = UNREAD;
        if (descriptor < 0) continue;
        size_t wide_size = wide->size;
        /* The stamp is taken first, so that any later write changes it. */
        if (table->stamps[file] && stamp_if_regular(descriptor, true) == table->stamps[file])
            kind = sign_file(signer, table, file, descriptor, wide, tiles);
        close(descriptor);
        if (kind != PLAIN) wide->size = wide_size;
        fits = kind >= 0 && (kind != PLAIN || append(wide, "", 1));
        if (fits) table->kinds[file] = kind;
    }
    close(folder);
    return fits;
}
