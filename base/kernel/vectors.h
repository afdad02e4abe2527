/* The steps over 32 bytes that a compiler does not vectorise by itself: for AVX2, for NEON, and in plain C.
 *
 * A loop takes `avx2` as its first parameter. `DISPATCHED` compiles it once for each value, and chooses at run time.
 */
#pragma once

#include "kernel.h"

#if defined(__x86_64__) && !defined(PLAIN_C)
#include <cpuid.h>
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

static bool has_avx2;

/* Zig's compiler lacks `__builtin_cpu_supports`. The system must also save the wide registers. */
__attribute__((constructor)) static void detect_avx2(void) {
    u32 a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_POPCNT)) return;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    has_avx2 = (a & 6) == 6 && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2) && (b & bit_BMI);
}

#define DISPATCHED(type, name, parameters, ...)                                                              \
    AVX2 __attribute__((flatten)) static type name##_avx2 parameters { return name##_loop(1, __VA_ARGS__); } \
    static type name parameters { return has_avx2 ? name##_avx2(__VA_ARGS__) : name##_loop(0, __VA_ARGS__); }

AVX2 static inline u32 top_bits_avx2(const u8 *at) { return _mm256_movemask_epi8(_mm256_loadu_si256((void *)at)); }

AVX2 static inline u32 members_avx2(const u8 *at, const u8 *set) {
    __m256i bytes = _mm256_loadu_si256((void *)at);
    __m256i low = _mm256_broadcastsi128_si256(_mm_loadu_si128((void *)set));
    __m256i high = _mm256_broadcastsi128_si256(_mm_loadu_si128((void *)(set + 16)));
    /* A shuffle gives 0 for a byte whose top bit is set. */
    __m256i rows = _mm256_shuffle_epi8(low, bytes) | _mm256_shuffle_epi8(high, bytes ^ _mm256_set1_epi8(-128));
    __m256i bits =
        _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040201008040201), _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(7));
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(rows & bits, bits));
}
#define IF_AVX2(call) \
    if (avx2) return call
#else
#define DISPATCHED(type, name, parameters, ...) \
    static type name parameters { return name##_loop(0, __VA_ARGS__); }
#define IF_AVX2(call) (void)avx2
#endif

#define LOOP static inline __attribute__((always_inline))

#if defined(__aarch64__) && !defined(PLAIN_C)
#include <arm_neon.h>
#define NEON

static inline u32 bits_neon(uint8x16_t first, uint8x16_t second) {
    uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t sums = vpaddq_u8(first & bits, second & bits);
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sums, sums)), 0);
}

static inline uint8x16_t members_neon(const u8 *at, const u8 *set) {
    uint8x16_t bytes = vld1q_u8(at), upper = vshrq_n_u8(bytes, 4);
    uint8x16x2_t table = {{vld1q_u8(set), vld1q_u8(set + 16)}};
    uint8x16_t rows = vqtbl2q_u8(table, vsliq_n_u8(bytes, vshrq_n_u8(bytes, 7), 4));
    return vtstq_u8(rows, vqtbl1q_u8(vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)), upper));
}
#endif

/* A bit for each of 32 bytes, which are 0 or 255. */
LOOP u32 top_bits(bool avx2, const u8 *at) {
    IF_AVX2(top_bits_avx2(at));
#ifdef NEON
    return bits_neon(vld1q_u8(at), vld1q_u8(at + 16));
#else
    u32 bits = 0;
    for (int i = 0; i < 32; i += 8) {
        u64 word;
        memcpy(&word, at + i, 8);
        bits |= (u32)((word & 0x8040201008040201) * 0x0101010101010101 >> 56) << i;
    }
    return bits;
#endif
}

/* A bit for each of 32 bytes that is in a probe's set. */
LOOP u32 members(bool avx2, const u8 *at, const u8 *set) {
    IF_AVX2(members_avx2(at, set));
#ifdef NEON
    return bits_neon(members_neon(at, set), members_neon(at + 16, set));
#else
    u32 bits = 0;
    for (int i = 0; i < 32; i++) bits |= (u32)(set[at[i] % 16 + at[i] / 128 * 16] >> at[i] / 16 % 8 & 1) << i;
    return bits;
#endif
}

/* What one pass shows of a text. A NUL or a CR is odd: such a text is not searched as it is stored. */
typedef struct {
    u32 line_ends;
    bool is_ascii, is_odd;
} Survey;

LOOP Survey survey(const u8 *text, size_t size) {
    u32 line_ends = 0;
    u8 all = 0, odd = 0;
    /* Sums that fit in a byte are added 32 at a time. */
    for (size_t start = 0; start < size; start += 224) {
        u8 count = 0;
        for (size_t i = start; i < MIN(size, start + 224); i++) {
            count += text[i] == '\n';
            all |= text[i];
            odd |= (text[i] == 0) | (text[i] == '\r');
        }
        line_ends += count;
    }
    return (Survey){line_ends, all < 128, odd};
}
