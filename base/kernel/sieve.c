/* Reading nominated blocks, and finding the lines in them that are worth showing to RE2.
 *
 * A needle is a row of sets of bytes, so a literal in any case and a run of a class are found alike. Its probes are
 * tried at 32 places at once, the rarest first, until no place is left.
 */

#include "vectors.h"

#include <unistd.h>

enum { FIRST_PROBES = 3, MAX_READ_BYTES = 1 << 17, MAX_TEXT_BYTES = 1 << 23 };

/* Where the needle first starts from `at` on, or `size`. */
LOOP size_t find(bool avx2, const u8 *needle, const u8 *text, size_t at, size_t size) {
    const Probe *probes = (const Probe *)(needle + 1);
    /* To try a few without a branch is faster than to stop early. */
    Probe first[FIRST_PROBES];
    for (u32 i = 0; i < FIRST_PROBES; i++) first[i] = probes[MIN(i, *needle - 1u)];
    for (; at < size; at += 32) {
        u32 places = ~0u;
        for (u32 i = 0; i < FIRST_PROBES; i++) places &= members(avx2, text + at + first[i].offset, first[i].set);
        for (u32 i = FIRST_PROBES; places && i < *needle; i++)
            places &= members(avx2, text + at + probes[i].offset, probes[i].set);
        if (places) return at + __builtin_ctz(places);
    }
    return size;
}

static bool keep(Span span, const u8 *lines, Buffer *spans, size_t own_spans, Buffer *kept) {
    size_t size = span.end - span.start;
    if (!(append(kept, lines, size) && (lines[size - 1] == '\n' || append(kept, "\n", 1)))) return false;
    Span *last = spans->size > own_spans ? (Span *)(spans->data + spans->size) - 1 : NULL;
    if (!last || last->end != span.start) return append(spans, &span, sizeof span);
    last->end = span.end;
    return true;
}

/* The text is that of `whole`, with padding. Its file's spans start at `own_spans`. With no needles, all lines pass. */
LOOP bool sift_loop(bool avx2, const Sieve *sieve, bool is_ascii, const u8 *text, Span whole, Buffer *spans,
                    size_t own_spans, Buffer *kept) {
    size_t size = whole.end - whole.start, counted = 0, next[MAX_NEEDLES];
    if (!sieve->count) return !size || keep(whole, text, spans, own_spans, kept);
    for (size_t at = 0; at < size;) {
        size_t start = size;
        const u8 *needle = sieve->needles;
        for (u32 i = 0; i < (is_ascii ? sieve->ascii_count : sieve->count);
             i++, needle += 1 + *needle * sizeof(Probe)) {
            if (!at || next[i] < at) next[i] = find(avx2, needle, text, at, size);
            start = MIN(start, next[i]);
        }
        if (start == size) break;
        const u8 *line_end = memchr(text + start, '\n', size - start);
        while (start > at && text[start - 1] != '\n') start--;
        at = line_end ? (size_t)(line_end - text) + 1 : size;
        whole.line += survey(text + counted, start - counted).line_ends;
        counted = start;
        Span line = {whole.start + start, whole.start + at, whole.line};
        if (!keep(line, text + start, spans, own_spans, kept)) return false;
    }
    return true;
}
DISPATCHED(bool, sift,
           (const Sieve *sieve, bool is_ascii, const u8 *text, Span whole, Buffer *spans, size_t own_spans,
            Buffer *kept),
           sieve, is_ascii, text, whole, spans, own_spans, kept)

bool sift_text(const Sieve *sieve, const u8 *text, size_t size, Buffer *spans, Buffer *lines) {
    Buffer copy = {0};
    if (!append(&copy, text, size)) return false;
    memset(copy.data + size, '\n', PADDING);
    bool fits = sift(sieve, false, copy.data, (Span){0, size, 1}, spans, 0, lines);
    free_buffer(&copy);
    return fits;
}

typedef struct {
    const Sieve *sieve;
    const Table *table;
    Buffer read, *spans, *text, *wholes;
} Work;

typedef enum { SIFTED, LEFT_TO_PYTHON, OUT_OF_MEMORY } Outcome;

static Outcome sift_span(Work *work, int descriptor, Span span, size_t file_size, u8 kind, size_t own_spans) {
    size_t size = span.end - span.start;
    if (!reserve(&work->read, size)) return OUT_OF_MEMORY;
    if (!read_text(descriptor, work->read.data, size, span.start)) return LEFT_TO_PYTHON;
    if (kind == UNREAD) {
        Survey found = survey(work->read.data, size);
        if (found.is_odd || !found.is_ascii) return LEFT_TO_PYTHON;
    }
    bool fits = sift(work->sieve, kind != PLAIN, work->read.data, span, work->spans, own_spans, work->text);
    if (size == file_size && work->sieve->keeps_files && work->spans->size > own_spans && size <= MAX_READ_BYTES)
        fits = fits && append(work->wholes, work->read.data, size);
    return fits ? SIFTED : OUT_OF_MEMORY;
}

/* Reads the given blocks of a file, or all of one that is not indexed. */
static Outcome sift_file(Work *work, u32 file, u8 kind, int descriptor, const u32 *blocks, u32 count) {
    size_t own_spans = work->spans->size;
    int64_t stamp = kind == UNREAD ? stamp_if_regular(descriptor, false) : work->table->stamps[file];
    u32 size = (u64)stamp % (1 << SIZE_BITS);
    if (!stamp || work->text->size + (kind == UNREAD ? size : 0) > MAX_TEXT_BYTES) return LEFT_TO_PYTHON;
    Outcome outcome = kind == UNREAD ? sift_span(work, descriptor, (Span){0, size, 1}, size, kind, own_spans) : SIFTED;
    for (u32 i = 0; kind != UNREAD && i < count && outcome == SIFTED;) {
        Span span = work->table->spans[blocks[i++]];
        while (i < count && work->table->spans[blocks[i]].start == span.end && span.end - span.start < MAX_READ_BYTES)
            span.end = work->table->spans[blocks[i++]].end;
        if (span.start > span.end || span.end > size || work->sieve->is_dropped) return LEFT_TO_PYTHON;
        outcome = sift_span(work, descriptor, span, size, kind, own_spans);
    }
    /* If it is still as it was, it was so all the while. */
    return outcome == SIFTED && stamp_if_regular(descriptor, false) != stamp ? LEFT_TO_PYTHON : outcome;
}

/* The blocks are some that `nominate` gave. Each line in `text` has a line end, even if its file's last has none. */
bool sift_blocks(const Sieve *sieve, const Table *table, const char *root, const u32 *blocks, u32 count, Buffer *files,
                 Buffer *spans, Buffer *text, Buffer *wholes) {
    int folder = open_root(root);
    Work work = {sieve, table, {0}, spans, text, wholes};
    bool fits = true;
    for (u32 first = 0, end; first < count && fits && !sieve->is_dropped; first = end) {
        u32 file = table->owners[blocks[first]];
        for (end = first + 1; end < count && table->owners[blocks[end]] == file;) end++;
        if (file >= table->files) continue;
        u8 kind = table->kinds[file];
        if (kind == ASCII && sieve->count && !sieve->ascii_count) continue;
        Sifted sifted = {file, spans->size / sizeof(Span), text->size, wholes->size, kind != PLAIN};
        int descriptor = kind <= UNREAD ? open_listed(table, folder, file) : -1;
        Outcome outcome = LEFT_TO_PYTHON;
        if (descriptor >= 0) {
            outcome = sift_file(&work, file, kind, descriptor, blocks + first, end - first);
            close(descriptor);
        }
        if (outcome != SIFTED) {
            spans->size = sifted.first_span * sizeof(Span);
            text->size = sifted.text_start, wholes->size = sifted.whole_start;
        }
        fits = outcome != OUT_OF_MEMORY;
        if (fits && (outcome != SIFTED || text->size > sifted.text_start)) fits = append(files, &sifted, sizeof sifted);
    }
    free_buffer(&work.read);
    close(folder);
    return fits;
}
