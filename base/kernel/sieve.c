/* Finding the lines of a text that are worth showing to RE2.
 *
 * A needle is a row of sets of bytes, so a literal in any case and a run of a class are found alike. Its probes are
 * tried at 32 places at once, the rarest first, until no place is left.
 */

#include "vectors.h"

enum { FIRST_PROBES = 3 };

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

bool sift_lines(const Sieve *sieve, bool is_ascii, const u8 *text, Span whole, Buffer *spans, size_t own_spans,
                Buffer *kept) {
    return sift(sieve, is_ascii, text, whole, spans, own_spans, kept);
}
