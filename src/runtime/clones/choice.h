/* A library has up to three clones of its code: for the instructions that the C compiler's flags
 * allow, for AVX2 and for AVX-512. It runs the widest that the processor has.
 *
 * KZ_CLONES(bits) says whether the clone with such vectors is compiled. KZ_BEST_CLONE picks among
 * three functions. It does not mention one that the flags outdo, which the C compiler then drops.
 */
#ifndef KZ_CHOICE_H
#define KZ_CHOICE_H

#ifndef KENAZ_MAX_VECTOR_BITS
#define KENAZ_MAX_VECTOR_BITS 512
#endif

/* On Windows gcc cannot align the stack for wide vectors: its bug 54412. */
#if defined __x86_64__ && (defined __clang__ || !defined _WIN32)
#define KZ_CLONES(bits) ((bits) <= KENAZ_MAX_VECTOR_BITS)
#else
#define KZ_CLONES(bits) 0
#endif

#if KZ_CLONES(256)
#include <cpuid.h>

/* As the levels x86-64-v3 and x86-64-v4 have them. __builtin_cpu_supports would need the C
 * compiler's own library, which hosts in other languages do not always link. */
static __attribute__((noinline, unused)) int kz_probe_vector_bits(void)
{
    const unsigned basic = bit_FMA | bit_MOVBE | bit_POPCNT | bit_OSXSAVE | bit_AVX | bit_F16C;
    const unsigned avx2 = bit_BMI | bit_AVX2 | bit_BMI2;
    const unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL;
    const unsigned ymm = 0x06, zmm = 0xe6; /* registers, among those that the system saves */
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basic) != basic ||
        !__get_cpuid(0x80000001, &a, &b, &c, &d) || !(c & bit_LZCNT) ||
        !__get_cpuid_count(7, 0, &a, &b, &c, &d) || (b & avx2) != avx2)
        return 128;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if ((saved & zmm) == zmm && (b & avx512) == avx512)
        return 512;
    return (saved & ymm) == ymm ? 256 : 128;
}

/* A virtual machine takes many microseconds to answer. */
static inline __attribute__((unused)) int kz_vector_bits(void)
{
    static int known;
    int bits = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (bits == 0)
        __atomic_store_n(&known, bits = kz_probe_vector_bits(), __ATOMIC_RELAXED);
    return bits;
}
#endif

/* clang-format off */
#if !KZ_CLONES(256)
#define KZ_UP_TO_AVX2(given, avx2) (given)
#elif defined __AVX2__ && defined __FMA__ && defined __F16C__ && defined __BMI2__ && defined __LZCNT__
#define KZ_UP_TO_AVX2(given, avx2) (avx2)
#else
#define KZ_UP_TO_AVX2(given, avx2) (kz_vector_bits() >= 256 ? (avx2) : (given))
#endif

#if !KZ_CLONES(512)
#define KZ_BEST_CLONE(given, avx2, avx512) KZ_UP_TO_AVX2(given, avx2)
#elif defined __AVX512BW__ && defined __AVX512CD__ && defined __AVX512DQ__ && defined __AVX512VL__
#define KZ_BEST_CLONE(given, avx2, avx512) (avx512)
#else
#define KZ_BEST_CLONE(given, avx2, avx512) \
    (kz_vector_bits() == 512 ? (avx512) : KZ_UP_TO_AVX2(given, avx2))
#endif
/* clang-format on */

#endif
