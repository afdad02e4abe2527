/* Loops over one entry for each file. */

#include "kernel.h"

/* `size` is a multiple of 8. */
u32 set_bits(const u8 *bits, u32 size, u32 *positions) {
    u32 count = 0;
    for (u64 at = 0, word; at < size; at += 8)
        for (memcpy(&word, bits + at, 8); word; word &= word - 1) positions[count++] = 8 * at + __builtin_ctzll(word);
    return count;
}

void follow_links(const u8 *bits, const u32 *sources, const u32 *targets, u32 count, u8 *found) {
    for (u32 i = 0; i < count; i++)
        if (HAS_BIT(bits, sources[i])) SET_BIT(found, targets[i]);
}

/* For each text, which ends with a NUL: a bit for each of its bytes. Some bytes share one, as the two cases do.
 * A fuzzy matcher may take a character beyond ASCII for another, so that has them all. */
void letters_of(const u8 *texts, u32 count, u64 *letters) {
    for (u32 i = 0; i < count; i++, texts++)
        for (letters[i] = 0; *texts; texts++)
            letters[i] |= *texts > 127 ? ~0ULL : 1ULL << (*texts == '_' ? 27 : *texts & 64 ? *texts % 32 : *texts | 32);
}

/* The texts that lack no more of the wanted letters than there may be typos. */
u32 with_letters(const u64 *letters, u32 count, u64 wanted, u32 typos, u32 *positions) {
    u32 found = 0;
    for (u32 i = 0; i < count; i++) {
        u64 lacking = wanted & ~letters[i];
        for (u32 typo = 0; typo < typos; typo++) lacking &= lacking - 1;
        if (!lacking) positions[found++] = i;
    }
    return found;
}

/* Keeps those of the texts at `positions` that hold the word's bytes in order, or that are not ASCII. */
u32 with_word(const char *texts, const u32 *starts, const u64 *letters, const char *word, u32 *positions, u32 count) {
    u32 kept = 0;
    for (u32 i = 0; i < count; i++) {
        const char *text = texts + starts[positions[i]], *wanted = word;
        while (*wanted && (text = strchr(text, *wanted))) text++, wanted++;
        if (text || !~letters[positions[i]]) positions[kept++] = positions[i];
    }
    return kept;
}

/* A hash table. `heads` starts as zeros, `slots` is a power of 2, and a link is a position plus 1. */
void chain_keys(const u64 *keys, u32 count, u32 *heads, u32 slots, u32 *next) {
    for (u32 i = count; i--;) next[i] = heads[keys[i] & (slots - 1)], heads[keys[i] & (slots - 1)] = i + 1;
}

bool find_keys(const u64 *keys, const u32 *heads, u32 slots, const u32 *next, const u64 *wanted, u32 count,
               Buffer *positions) {
    for (u32 i = 0; i < count; i++)
        for (u32 link = heads[wanted[i] & (slots - 1)]; link--; link = next[link])
            if (keys[link] == wanted[i] && !append(positions, &link, sizeof link)) return false;
    return true;
}

/* `lists.py` says what it adds. */
u32 add_scores(const char *rows, const double *priors, u32 owners, const double *impacts, u32 tables, double *scores) {
    u32 count = 0;
    for (u64 last = owners, row; *rows; rows += *rows != 0) {
        for (row = 0; *rows >= '0' && *rows <= '9'; rows++) row = 10 * row + (*rows - '0');
        u64 owner = row / SLOTS;
        if (owner >= owners || priors[owner] <= 0) continue;
        count += owner != last, last = owner;
        for (u64 i = 0; i < tables; i++) scores[i * owners + owner] += impacts[i * SLOTS + row % SLOTS];
    }
    return count;
}
