/* Signatures as they are stored, and which blocks they nominate.
 *
 * A tile holds some hundreds of signatures of one width, transposed: a row has the same bit of them all. Tiles
 * follow one another in any order. A block may have several signatures, and counts if any of them lets it through.
 */

#include "vectors.h"

/* The rows follow it. Each has `words` words, and `ids` names the block or group of each of their bits. */
typedef struct {
    u32 kind, width, words, spare[13], ids[];
} Tile;

enum { MAX_WORDS = MAX_COLUMNS / 64, MAX_RUNS = 32, SHORT = 12, AT_ONCE = 12, PLAN_HEAD = 5 };

static size_t tile_bytes(u32 width, u32 words) {
    return sizeof(Tile) + 64 * words * sizeof(u32) + ((size_t)8 * words << width);
}

/* Mirrors each square of 64 by 64 bits, by swapping ever smaller corners. */
static void transpose(u64 *signatures, size_t length) {
    u64 mask = 0xFFFFFFFF;
    for (u32 distance = 32; distance; distance /= 2, mask ^= mask << distance)
        for (u32 row = 0; row < 64; row = (row + distance + 1) & ~distance) {
            u64 *restrict upper = signatures + row * length, *restrict lower = upper + distance * length;
            for (size_t i = 0; i < length; i++) {
                u64 difference = (upper[i] >> distance ^ lower[i]) & mask;
                lower[i] ^= difference, upper[i] ^= difference << distance;
            }
        }
}

/* `signatures` has room for a whole tile's, and is used up. */
bool write_tile(u32 kind, u32 width, u64 *signatures, const u32 *ids, u32 count, Buffer *tiles) {
    u32 words = (count + 63) / 64;
    size_t length = ((size_t)1 << width) / 64;
    if (!reserve(tiles, tile_bytes(width, words))) return false;
    Tile *tile = (Tile *)(tiles->data + tiles->size);
    *tile = (Tile){.kind = kind, .width = width, .words = words};
    memcpy(memset(tile->ids, 255, 64 * words * sizeof(u32)), ids, count * sizeof(u32));
    memset(signatures + count * length, 0, (64 * words - count) * length * 8);
    for (u32 word = 0; word < words; word++) transpose(signatures + 64 * word * length, length);
    u64 *rows = (u64 *)(tile->ids + 64 * words);
    for (size_t row = 0; row < 64 * length; row++)
        for (u32 word = 0; word < words; word++) *rows++ = signatures[64 * word * length + row];
    tiles->size += tile_bytes(width, words);
    return true;
}

/* A tile's head is copied, as the file may be overwritten meanwhile. */
typedef struct {
    u32 kind, width, words;
    const u64 *rows;
} Rows;

static inline const u64 *row_of(const Rows *tile, u32 bit) {
    bit &= (1 << tile->width) - 1;
    const u64 *row = tile->rows + ((bit % 64 << (tile->width - 6)) + bit / 64) * tile->words;
    __builtin_prefetch(row);
    return row;
}

/* Gives whether any column is left. */
static bool require_rows(const u64 *const *rows, u32 count, u32 words, u64 *restrict columns) {
    u64 any = 0;
    for (u32 row = 0; row < count; row++)
        for (u32 i = 0; i < words; i++) columns[i] &= rows[row][i];
    for (u32 i = 0; i < words; i++) any |= columns[i];
    return any;
}

static void require_literal(const Rows *tile, const u8 *text, size_t size, u64 *columns) {
    const u64 *rows[AT_ONCE + 2];
    u32 count = 0;
    for (size_t at = 0; at + 2 <= size; at += size / MAX_RUNS + 1) {
        u8 first = coarse(text[at]), second = coarse(text[at + 1]);
        if (tile->kind == PAIRS_TILE && size <= SHORT) rows[count++] = row_of(tile, pair_of(first, second));
        if (tile->kind != PAIRS_TILE && at + 3 <= size) {
            u16 three = (u16)(first * HASH_BASE + second) * HASH_BASE + coarse(text[at + 2]);
            rows[count++] = row_of(tile, three);
            if (tile->kind == BLOCK_TILE && size <= SHORT)
                rows[count++] = row_of(tile, (three >> (16 - tile->width) & ~63) | three % 64);
            if (tile->kind == BLOCK_TILE && at + 4 <= size)
                rows[count++] = row_of(tile, three * HASH_BASE + coarse(text[at + 3]));
        }
        /* To wait for several rows takes hardly longer than to wait for one. */
        if (count < AT_ONCE) continue;
        if (!require_rows(rows, count, tile->words, columns)) return;
        count = 0;
    }
    require_rows(rows, count, tile->words, columns);
}

/* A plan is a sign, a length and so many bytes: `"` and a literal, or else `&` or `|` and smaller plans. */
static const u8 *require(const Rows *tile, const u8 *plan, u64 *columns) {
    u32 size;
    memcpy(&size, plan + 1, sizeof size);
    const u8 *part = plan + PLAN_HEAD, *end = part + size;
    if (!memcmp(columns, (u64[MAX_WORDS]){0}, 8 * tile->words)) return end;
    if (*plan == '"') require_literal(tile, part, size, columns);
    while (*plan == '&' && part < end) part = require(tile, part, columns);
    if (*plan != '|') return end;
    u64 passed[MAX_WORDS] = {0}, tried[MAX_WORDS];
    while (part < end) {
        for (u32 i = 0; i < tile->words; i++) tried[i] = columns[i] & ~passed[i];
        part = require(tile, part, tried);
        for (u32 i = 0; i < tile->words; i++) passed[i] |= tried[i];
    }
    memcpy(columns, passed, sizeof passed);
    return end;
}

/* Fills the byte in `passed[kind]` of each block or group that may meet the plan. */
static void evaluate(const u8 *tiles, size_t size, const u8 *plan, u8 *const *passed, const size_t *counts) {
    for (size_t at = 0; size - at >= sizeof(Tile);) {
        const Tile *tile = (const Tile *)(tiles + at);
        Rows rows = {tile->kind, tile->width, tile->words, NULL};
        if (rows.kind > PAIRS_TILE || rows.width < 6 || rows.width > 16 || rows.words > MAX_WORDS) return;
        if (tile_bytes(rows.width, rows.words) > size - at) return;
        at += tile_bytes(rows.width, rows.words);
        rows.rows = (const u64 *)(tile->ids + 64 * rows.words);
        u64 columns[MAX_WORDS] = {0};
        require(&rows, plan, memset(columns, 255, 8 * rows.words));
        u8 *own = passed[rows.kind];
        size_t count = counts[rows.kind];
        for (u32 word = 0; word < rows.words; word++)
            for (u64 bits = columns[word]; bits; bits &= bits - 1) {
                u32 id = tile->ids[64 * word + __builtin_ctzll(bits)];
                if (id < count) own[id] = 255;
            }
    }
}

/* Empties the marks of the blocks whose files have no bit. */
static void leave_out(const Table *table, const u8 *files, u8 *marks) {
    for (u32 file = 0; file < table->files; file++) {
        while (file % 8 == 0 && file + 8 < table->files && files[file / 8] == 255) file += 8;
        u32 first = file;
        while (file < table->files && !HAS_BIT(files, file)) file += file % 8 || files[file / 8] ? 1 : 8;
        u32 start = table->first_blocks[first], end = table->first_blocks[MIN(file, table->files)];
        if (start < MIN(end, table->blocks)) memset(marks + start, 0, MIN(end, table->blocks) - start);
    }
}

/* Appends, in order, the blocks of those `files` that may meet the plan, or all their blocks if it is empty. */
bool nominate(const Table *table, const u8 *tiles, size_t tiles_size, const u8 *plan, size_t plan_size,
              const u8 *files, Buffer *blocks) {
    size_t groups = table->blocks / TRIPLES_BLOCKS + 1, eighths = TRIPLES_BLOCKS / PAIRS_BLOCKS;
    size_t counts[] = {TRIPLES_BLOCKS * groups, groups, eighths * groups}, size = counts[0] + counts[1] + counts[2];
    u8 *marks = malloc(size);
    if (!marks) return false;
    u8 *passed[] = {memset(marks, plan_size ? 0 : 255, size), marks + counts[0], marks + counts[0] + counts[1]};
    if (plan_size) evaluate(tiles, tiles_size, plan, passed, counts);
    memset(marks + table->blocks, 0, counts[0] - table->blocks);
    leave_out(table, files, marks);
    bool fits = true;
    for (size_t group = 0; group < groups && fits; group++) {
        if (!passed[TRIPLES_TILE][group]) continue;
        const u8 *first = marks + TRIPLES_BLOCKS * group;
        /* A byte of the pairs' marks lies over the bits of its 8 blocks. */
        u64 word;
        memcpy(&word, passed[PAIRS_TILE] + eighths * group, sizeof word);
        word &= top_bits(false, first) | (u64)top_bits(false, first + 32) << 32;
        if (!word || !(fits = reserve(blocks, TRIPLES_BLOCKS * sizeof(u32)))) continue;
        u32 *found = (u32 *)(blocks->data + blocks->size);
        for (; word; word &= word - 1) *found++ = TRIPLES_BLOCKS * group + __builtin_ctzll(word);
        blocks->size = (u8 *)found - blocks->data;
    }
    free(marks);
    return fits;
}

/* Sets the bit of each file that has one of the blocks. */
void mark_owners(const Table *table, const u32 *blocks, u32 count, u8 *files) {
    for (u32 i = 0; i < count; i++) {
        u32 file = table->owners[blocks[i]];
        if (file < table->files) SET_BIT(files, file);
    }
}
