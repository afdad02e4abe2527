/* Fuzzes the kernel, built with sanitizers by `make fuzz`. Arguments: an empty folder, a seed and a number of rounds.
 *
 * Each round writes random files, signs them and searches for a piece of one. While the files lie still, the answer
 * must be that of a slow scan. Then another thread rewrites them, the index is damaged, and nothing may crash.
 */

#include "kernel.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { FILES = 24, MAX_BYTES = 40000, MAX_BLOCKS = 4096, NAME_BYTES = 4 };

#define CHECK(condition) \
    if (!(condition)) fprintf(stderr, "Seed %llu fails: %s\n", seed, #condition), abort()

static unsigned long long seed;
static _Thread_local u64 state;
static _Atomic bool is_churning;
static const char *root;
static int folder;
static char names[FILES * NAME_BYTES];
static u8 texts[FILES][MAX_BYTES];
static u32 sizes[FILES];

static u32 below(u32 limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

/* Memory of just that size, so that the sanitizer sees a step beyond it. */
static void *exactly(const void *data, size_t size) {
    void *copy = calloc(size, 1);
    return data && size ? memcpy(copy, data, size) : copy;
}

static u32 random_text(u8 *text) {
    static const char *const alphabets[] = {"ab \n", "abcdefABCDEF_01(\t \n", "a", " ", "aK\xc3\xa9\xf0 \n", "ab\r\n"};
    u32 size = below(below(3) ? 300 : MAX_BYTES), kind = below(8), length = below(2) ? 1 : 50;
    for (u32 at = 0; at < size;) {
        u8 byte = kind < 6    ? (u8)alphabets[kind][below(strlen(alphabets[kind]))]
                  : kind == 6 ? 14 + below(242)
                              : below(256);
        for (u32 left = 1 + below(length); left && at < size; left--) text[at++] = byte;
    }
    return size;
}

static void write_file(u32 file, const u8 *text, u32 size) {
    int descriptor = openat(folder, names + file * NAME_BYTES, O_WRONLY | O_CREAT, 0600);
    CHECK(write(descriptor, text, size) == (ssize_t)size && !ftruncate(descriptor, size));
    close(descriptor);
}

static void *churn(void *start) {
    static u8 text[MAX_BYTES];
    for (state = *(u64 *)start; is_churning;) {
        u32 file = below(FILES);
        if (below(10)) write_file(file, text, random_text(text));
        else unlinkat(folder, names + file * NAME_BYTES, 0);
    }
    return NULL;
}

static Table listed(void) {
    u32 name_starts[FILES], first_blocks[FILES + 1] = {0}, owners[MAX_BLOCKS], block_bytes = 300 + below(20000);
    int64_t stamps[FILES];
    u8 kinds[FILES];
    stamp_entries(root, names, FILES, stamps, kinds);
    for (u32 file = 0; file < FILES; file++) {
        name_starts[file] = file * NAME_BYTES, kinds[file] = UNREAD;
        first_blocks[file + 1] = first_blocks[file] + stamps[file] % (1 << SIZE_BITS) / block_bytes + 1;
        for (u32 block = first_blocks[file]; block < first_blocks[file + 1]; block++) owners[block] = file;
    }
    u32 blocks = first_blocks[FILES];
    return (Table){exactly(names, sizeof names),
                   exactly(name_starts, sizeof name_starts),
                   exactly(first_blocks, sizeof first_blocks),
                   exactly(owners, blocks * sizeof(u32)),
                   exactly(stamps, sizeof stamps),
                   exactly(kinds, FILES),
                   exactly(NULL, blocks * sizeof(Span)),
                   sizeof names,
                   FILES,
                   blocks};
}

static void forget(Table *table) {
    const void *columns[] = {table->names,  table->name_starts, table->first_blocks, table->owners,
                             table->stamps, table->kinds,       table->spans};
    for (int i = 0; i < 7; i++) free((void *)columns[i]);
}

static Buffer signed_tiles(Table *table) {
    Buffer tiles = {0}, wide = {0};
    Signer *signer = new_signer();
    u32 middle = below(FILES);
    CHECK(sign_files(signer, table, root, middle, FILES, &wide, &tiles));
    CHECK(sign_files(signer, table, root, 0, middle, &wide, &tiles));
    CHECK(sign_text(signer, below(table->blocks), texts[middle], sizes[middle], &tiles));
    /* Enough for some tiles to fill. */
    for (u32 left = below(8) ? 0 : 2500; left; left--)
        CHECK(sign_text(signer, below(table->blocks), texts[middle], MIN(sizes[middle], 100), &tiles));
    CHECK(finish_signing(signer, &tiles));
    free_signer(signer), free_buffer(&wide);
    Buffer exact = {exactly(tiles.data, tiles.size), tiles.size, tiles.size};
    free_buffer(&tiles);
    return exact;
}

static bool holds(const u8 *line, size_t size, const u8 *literal, u32 length) {
    for (size_t at = 0; at + length <= size; at++)
        if (!memcmp(line + at, literal, length)) return true;
    return false;
}

/* The lines that passed must be just those with the literal, under their true numbers. */
static void check_file(u32 file, const Span *spans, u32 count, const u8 *literal, u32 length) {
    u32 next = 0;
    for (u32 start = 0, end, line = 1; start < sizes[file]; start = end, line++) {
        for (end = start; end < sizes[file] && texts[file][end++] != '\n';) {}
        bool has_passed = next < count && spans[next].start <= start;
        CHECK(has_passed == holds(texts[file] + start, end - start, literal, length));
        CHECK(!has_passed || spans[next].start < start || spans[next].line == line);
        next += has_passed && spans[next].end == end;
    }
    CHECK(next == count);
}

/* Appends a plan that asks for the literal, alone or in groups of copies. */
static void add_plan(Buffer *plan, const u8 *literal, u32 length, u32 depth) {
    size_t start = plan->size;
    bool is_group = depth && below(2);
    CHECK(append(plan, !is_group ? "\"size" : below(2) ? "&size" : "|size", 5));
    if (!is_group) CHECK(append(plan, literal, length));
    for (u32 left = is_group ? 1 + below(3) : 0; left; left--) add_plan(plan, literal, length, depth - 1);
    u32 size = plan->size - start - 5;
    memcpy(plan->data + start + 1, &size, sizeof size);
}

static u32 search(const Table *table, const Buffer *tiles, bool is_still) {
    u32 source = below(FILES), start = below(sizes[source] + 1), length = 0,
        limit = 1 + below(below(2) ? 6 : MAX_PROBES);
    u8 literal[MAX_PROBES], needle[1 + MAX_PROBES * sizeof(Probe)] = {0};
    while (length < limit && start < sizes[source] && texts[source][start] != '\n')
        literal[length++] = texts[source][start++];
    for (u32 i = 0; i < length; i++) {
        Probe *probe = (Probe *)(needle + 1) + i;
        probe->offset = length - 1 - i;
        probe->set[literal[probe->offset] % 16 + literal[probe->offset] / 128 * 16] =
            1 << literal[probe->offset] / 16 % 8;
    }
    needle[0] = length;
    Sieve sieve = {needle, length > 0, length > 0, below(2), false};
    Buffer plan = {0}, blocks = {0}, files = {0}, spans = {0}, text = {0}, wholes = {0};
    add_plan(&plan, literal, length, 2);
    u8 *exact_plan = exactly(plan.data, plan.size);
    u8 *wanted = memset(exactly(NULL, FILES / 8), 255, FILES / 8);
    CHECK(nominate(table, tiles->data, tiles->size, exact_plan, is_still || below(2) ? plan.size : 0, wanted, &blocks));
    u32 read = blocks.size / 4, max_lines = below(2) ? UINT32_MAX : 1 + below(200), *ids = (u32 *)blocks.data;
    CHECK(sift_blocks(&sieve, table, root, ids, &read, max_lines, 1 + below(4), &files, &spans, &text, &wholes));
    CHECK(read == blocks.size / 4 || max_lines < UINT32_MAX);
    u32 files_read = is_still && read < blocks.size / 4 ? table->owners[ids[read]] : FILES;
    u32 at = 0, count = files.size / sizeof(Sifted), checked = 0;
    const Sifted *sifted = (Sifted *)files.data;
    for (u32 file = 0; file < files_read && is_still; file++) {
        u32 first = 0, end = 0;
        if (at < count && sifted[at].file == file) {
            first = sifted[at++].first_span;
            end = at < count ? sifted[at].first_span : spans.size / sizeof(Span);
        }
        if (table->kinds[file] <= PLAIN)
            check_file(file, end ? (Span *)spans.data + first : NULL, end - first, literal, length);
        checked += table->kinds[file] <= PLAIN ? end - first : 0;
    }
    spans.size = 0;
    CHECK(sift_text(&sieve, texts[source], sizes[source], &spans, &text));
    check_file(source, (Span *)spans.data, spans.size / sizeof(Span), literal, length);
    free(wanted), free(exact_plan), free_buffer(&plan);
    free_buffer(&blocks), free_buffer(&files), free_buffer(&spans), free_buffer(&text), free_buffer(&wholes);
    return checked;
}

/* An index that is cut short: nothing beyond the cut may be read, not even by the system, unseen by the sanitizer. */
static void search_cut_short(Table table, const Buffer *tiles) {
    size_t size = below(tiles->size + 1);
    Buffer cut = {exactly(tiles->data, size), size, size};
    u32 file = below(FILES);
    table.names_size = below(sizeof names + 1);
    int descriptor = open_listed(&table, folder, file);
    CHECK((descriptor >= 0) == ((file + 1) * NAME_BYTES <= table.names_size));
    close(descriptor);
    search(&table, &cut, false);
    free_buffer(&cut);
}

static void damage(const void *data, size_t size) {
    for (u32 left = below(4); left && size; left--) ((u8 *)data)[below(below(2) ? size : MIN(size, 80))] = below(256);
}

int main(int count, char **words) {
    if (count != 4) return 2;
    root = words[1], folder = open_root(root), seed = strtoull(words[2], NULL, 10);
    for (u32 file = 0; file < FILES; file++) sprintf(names + file * NAME_BYTES, "%03u", file);
    u64 checked = 0;
    for (int rounds = atoi(words[3]); rounds--; seed++) {
        state = seed;
        for (u32 file = 0; file < FILES; file++) write_file(file, texts[file], sizes[file] = random_text(texts[file]));
        usleep(30000); /* The stamps settle. */
        Table table = listed();
        Buffer tiles = signed_tiles(&table);
        for (int i = 0; i < 30; i++) checked += search(&table, &tiles, true);
        for (int i = 0; i < 5; i++) search_cut_short(table, &tiles);

        Table changing = listed();
        pthread_t thread;
        u64 start = state;
        is_churning = true;
        pthread_create(&thread, NULL, churn, &start);
        Buffer changing_tiles = signed_tiles(&changing);
        for (int i = 0; i < 30; i++) {
            search(&changing, &changing_tiles, false), search(&table, &tiles, false);
            damage(tiles.data, tiles.size), damage(table.names, table.names_size), damage(table.kinds, FILES);
            damage(table.name_starts, 4 * FILES), damage(table.stamps, 8 * FILES);
            damage(table.owners, 4 * table.blocks), damage(table.spans, sizeof(Span) * table.blocks);
        }
        is_churning = false;
        pthread_join(thread, NULL);
        forget(&table), forget(&changing), free_buffer(&tiles), free_buffer(&changing_tiles);
    }
    printf("%llu runs of lines were as a slow scan found them.\n", (unsigned long long)checked);
    return !checked;
}
