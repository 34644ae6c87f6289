/* What generated code computes in lanes with: the vector extensions of gcc and clang, and macros
 * for what those lack. Each macro is right for any processor, and uses an x86 instruction if the C
 * compiler's flags allow one. They are macros because a function's convention would depend on those
 * flags.
 *
 * In their parameters B is the bytes of a vector, W those of a lane, and V its type. A mask is a
 * vector of integers that are 0 or all ones, with lanes as wide as those it goes with. Arguments
 * may be evaluated more than once. */
#ifndef KZ_VECTOR_H
#define KZ_VECTOR_H

#include "generated.h"

/* to[i * to_stride + j] = from[j * from_stride + i], for elements of 1, 2, 4 or 8 bytes. */
KZ_API void kz_transpose(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                         int64_t rows, int64_t columns, int bytes);

/* clang-format off */

/* ---- Types: kz_v32_f32 is 32 bytes of floats. Integers are unsigned, but for s8 to s64. ---- */

#define KZ_TYPE(B, N, T) typedef T kz_v##B##_##N __attribute__((vector_size(B)));
#define KZ_FROM_16(N, T) KZ_TYPE(16, N, T) KZ_TYPE(32, N, T) KZ_TYPE(64, N, T)
#define KZ_FROM_8(N, T) KZ_TYPE(8, N, T) KZ_FROM_16(N, T)
#define KZ_FROM_4(N, T) KZ_TYPE(4, N, T) KZ_FROM_8(N, T)
#define KZ_FROM_2(N, T) KZ_TYPE(2, N, T) KZ_FROM_4(N, T)
#define KZ_FROM_1(N, T) KZ_TYPE(1, N, T) KZ_FROM_2(N, T)
KZ_FROM_1(i8, uint8_t) KZ_FROM_2(i16, uint16_t) KZ_FROM_4(i32, uint32_t) KZ_FROM_8(i64, uint64_t)
KZ_FROM_1(s8, int8_t) KZ_FROM_2(s16, int16_t) KZ_FROM_4(s32, int32_t) KZ_FROM_8(s64, int64_t)
KZ_FROM_4(f32, float) KZ_FROM_8(f64, double)

#define KZ_LANE_OF(V) __typeof__(((V){0})[0])
#define KZ_EACH_LANE(v) for (int lane_ = 0; lane_ < (int)(sizeof(v) / sizeof((v)[0])); lane_++)
#define KZ_WITH(V, ...) __extension__({ V result_ = {0}; __VA_ARGS__; result_; })

/* ---- Instruction sets: KZ_IF(B, set)(a, b) is `a` if that set is at hand, and else `b` ---- */

#define KZ_YES(yes, no) yes
#define KZ_NO(yes, no) no
#ifdef __x86_64__
#define KZ_SSE KZ_YES
#else
#define KZ_SSE KZ_NO
#endif
#if defined __x86_64__ && defined __AVX2__ && defined __FMA__
#define KZ_VEX KZ_YES
#else
#define KZ_VEX KZ_NO
#endif
#if defined __x86_64__ && defined __AVX512BW__ && defined __AVX512DQ__ && defined __AVX512VL__
#define KZ_EVEX KZ_YES
#else
#define KZ_EVEX KZ_NO
#endif

/* For each size: in AVX-512, in AVX2, in either, and in the least set that has such registers. */
#define KZ_SETS_1(pick) pick(KZ_NO, KZ_NO, KZ_NO, KZ_NO)
#define KZ_SETS_2 KZ_SETS_1
#define KZ_SETS_4 KZ_SETS_1
#define KZ_SETS_8 KZ_SETS_1
#define KZ_SETS_16(pick) pick(KZ_EVEX, KZ_VEX, KZ_VEX, KZ_SSE)
#define KZ_SETS_32(pick) pick(KZ_EVEX, KZ_VEX, KZ_VEX, KZ_VEX)
#define KZ_SETS_64(pick) pick(KZ_EVEX, KZ_NO, KZ_EVEX, KZ_EVEX)
#define KZ_IN_EVEX(evex, vex, avx, least) evex
#define KZ_IN_VEX(evex, vex, avx, least) vex
#define KZ_IN_AVX(evex, vex, avx, least) avx
#define KZ_IN_LEAST(evex, vex, avx, least) least
#define KZ_IF(B, set) KZ_SETS_##B(set)

/* For each lane's width: the ends of mnemonics, and the sets that have its minimum. */
#define KZ_WIDTH_1(pick) pick("b", "8", "d", "ps", KZ_IN_AVX)
#define KZ_WIDTH_2(pick) pick("w", "16", "d", "ps", KZ_IN_AVX)
#define KZ_WIDTH_4(pick) pick("d", "32", "d", "ps", KZ_IN_AVX)
#define KZ_WIDTH_8(pick) pick("q", "64", "q", "pd", KZ_IN_EVEX)
#define KZ_LETTER(letter, bits, word, real, set) letter
#define KZ_BITS(letter, bits, word, real, set) bits
#define KZ_WORD(letter, bits, word, real, set) word
#define KZ_REAL(letter, bits, word, real, set) real
#define KZ_SET(letter, bits, word, real, set) set
#define KZ_OF(W, field) KZ_WIDTH_##W(field)

/* ---- Making and rearranging ---- */

#define KZ_AS(V, a) ((V)(a))
#define KZ_VECTOR(V, ...) ((V){__VA_ARGS__})
#define KZ_SPLAT(V, x) ((KZ_LANE_OF(V))(x) - (V){0})
#define KZ_LANE(a, position) ((a)[position])
#define KZ_CONVERT(V, a) __builtin_convertvector(a, V)
#define KZ_BLEND(V, mask, a, b) \
    ((V)(((__typeof__(mask))(a) & (mask)) | ((__typeof__(mask))(b) & ~(mask))))

/* Likewise in one instruction, where gcc would take three. No constant is folded through it. */
#define KZ_PICK(B, W, V, mask, a, b) KZ_IF(B, KZ_IN_EVEX)(KZ_WITH(V, result_ = (V)(mask); \
    __asm__("vpternlogd $0xca, %2, %1, %0" : "+v"(result_) : "v"(a), "v"(b))), KZ_IF(B, KZ_IN_VEX)( \
    KZ_WITH(V, __asm__("vblendvps %3, %1, %2, %0" : "=x"(result_) : "x"(a), "x"(b), "x"(mask))), \
    KZ_BLEND(V, mask, a, b)))

/* The lanes at these positions of `a` followed by `b`. */
#if defined __clang__ || __GNUC__ >= 12
#define KZ_SHUFFLE(V, a, b, ...) ((V)__builtin_shufflevector(a, b, __VA_ARGS__))
#else
#define KZ_SHUFFLE(V, a, b, ...) KZ_WITH(V, \
    static const int from_[] = {__VA_ARGS__}, count_ = sizeof(a) / sizeof((a)[0]); \
    KZ_EACH_LANE(result_) result_[lane_] = (from_[lane_] < count_ ? (a) : (b))[from_[lane_] % count_])
#endif

/* ---- Masks ---- */

/* A bit for each lane, in AVX-512. */
#define KZ_MASK_BITS(W, mask) __extension__({ uint64_t bits_; \
    __asm__("vptestm" KZ_OF(W, KZ_LETTER) " %1, %1, %0" : "=Yk"(bits_) : "v"(mask)); bits_; })

#define KZ_ANY(B, W, mask) KZ_IF(B, KZ_IN_EVEX)((KZ_MASK_BITS(W, mask) != 0), KZ_IF(B, KZ_IN_LEAST)( \
    (0 != KZ_WITH(int, __asm__(KZ_VEX("v", "") "pmovmskb %1, %0" : "=r"(result_) : "x"(mask)))), \
    KZ_WITH(bool, KZ_EACH_LANE(mask) result_ |= (mask)[lane_] != 0)))

/* ---- Memory. Nothing needs alignment, and lanes outside a mask are not touched. ---- */

#define KZ_AT(V, place) (*__extension__({ \
    typedef V __attribute__((aligned(1), may_alias)) Loose_; (Loose_ *)(place); }))
#define KZ_LOAD(V, place) KZ_WITH(V, result_ = KZ_AT(V, place))
#define KZ_STORE(V, place, a) (KZ_AT(V, place) = (a))

#define KZ_LOAD_BY_LANES(B, W, V, place, mask) \
    if (!KZ_ANY(B, W, ~(mask))) result_ = KZ_AT(V, place); \
    else KZ_EACH_LANE(mask) if ((mask)[lane_]) result_[lane_] = (KZ_LANE_OF(V))(place)[lane_]

#define KZ_LOAD_WHERE(B, W, V, place, mask) KZ_WITH(V, KZ_IF(B, KZ_IN_EVEX)( \
    __asm__("vmovdqu" KZ_OF(W, KZ_BITS) " %1, %0%{%2%}%{z%}" \
            : "=v"(result_) : "m"(KZ_AT(V, place)), "Yk"(KZ_MASK_BITS(W, mask))), \
    KZ_IF(B, KZ_IN_VEX)( \
        if ((W) >= 4) __asm__("vmaskmov" KZ_OF(W, KZ_REAL) " %1, %2, %0" \
                              : "=x"(result_) : "m"(KZ_AT(V, place)), "x"(mask)); \
        else { KZ_LOAD_BY_LANES(B, W, V, place, mask); }, \
        KZ_LOAD_BY_LANES(B, W, V, place, mask))))

/* AVX2 has a masked store too, but some processors take very long over it. */
#define KZ_STORE_WHERE(B, W, V, place, a, mask) do { KZ_IF(B, KZ_IN_EVEX)( \
    __asm__("vmovdqu" KZ_OF(W, KZ_BITS) " %1, %0%{%2%}" \
            : "+m"(KZ_AT(V, place)) : "v"(a), "Yk"(KZ_MASK_BITS(W, mask))), \
    if (!KZ_ANY(B, W, ~(mask))) KZ_STORE(V, place, a); \
    else KZ_EACH_LANE(mask) if ((mask)[lane_]) (place)[lane_] = (__typeof__(*(place)))(a)[lane_]); \
    } while (0)

#define KZ_PACK_BY_LANES(place, a, mask) \
    __typeof__(*(place)) spare_; \
    KZ_EACH_LANE(mask) { \
        *((mask)[lane_] ? (place) + result_ : &spare_) = (__typeof__(spare_))(a)[lane_]; \
        result_ += (mask)[lane_] & 1; \
    }

/* Stores the lanes of the mask side by side, without a branch, and gives their number. */
#define KZ_PACK(B, W, V, place, a, mask) KZ_WITH(int64_t, KZ_IF(B, KZ_IN_EVEX)( \
    if ((W) >= 4) { \
        V packed_ = (a); \
        uint64_t chosen_ = KZ_MASK_BITS(W, mask); \
        result_ = __builtin_popcountll(chosen_); \
        __asm__("vpcompress" KZ_OF(W, KZ_WORD) " %0, %0%{%1%}" : "+v"(packed_) : "Yk"(chosen_)); \
        __asm__("vmovdqu" KZ_OF(W, KZ_BITS) " %1, %0%{%2%}" \
                : "+m"(KZ_AT(V, place)) : "v"(packed_), "Yk"(((uint64_t)1 << result_) - 1)); \
    } else { KZ_PACK_BY_LANES(place, a, mask) }, \
    KZ_PACK_BY_LANES(place, a, mask)))

/* ---- Arithmetic ---- */

/* A function of scalar.h, lane by lane. `call` has the arguments as KZ_IN(T, a). */
#define KZ_BY_LANES(V, call) KZ_WITH(V, KZ_EACH_LANE(result_) result_[lane_] = (KZ_LANE_OF(V))(call))
#define KZ_IN(T, a) ((T)(a)[lane_])

#define KZ_INSTRUCTION(V, name, a, b) \
    KZ_WITH(V, __asm__(name " %2, %1, %0" : "=v"(result_) : "v"(a), "v"(b)))

/* `which` is "mins", "minu", "maxs" or "maxu". The last argument of each of these is the same value
 * by other means. */
#define KZ_EXTREME(B, W, V, which, a, b, plainly) KZ_IF(B, KZ_OF(W, KZ_SET))( \
    KZ_INSTRUCTION(V, "vp" which KZ_OF(W, KZ_LETTER), a, b), plainly)

/* Integers to wider ones. `how` is "sx" or "zx", for signs or zeros, and the letter of their width.
 * `a` has at least 16 bytes. */
#define KZ_EXTEND(B, W, V, how, a, plainly) KZ_IF(B, KZ_IN_AVX)(KZ_WITH(V, \
    __asm__("vpmov" how KZ_OF(W, KZ_LETTER) " %1, %0" : "=v"(result_) : "v"(a))), plainly)
#define KZ_PADDED(a) __extension__({ \
    uint64_t low_ = 0; __builtin_memcpy(&low_, &(a), sizeof(a)); (kz_v16_i64){low_}; })

/* The floats that the f16s with these bits are. `padded` is `a` in at least 16 bytes. */
#define KZ_HALVES_BY_LANES(V, a) KZ_BY_LANES(V, kz_from_bits_f16(KZ_IN(int16_t, a)))
#ifdef KZ_HAS_F16C
#define KZ_FROM_HALVES(B, W, V, padded, a) KZ_IF(B, KZ_IN_AVX)(KZ_WITH(V, \
    __asm__("vcvtph2ps %1, %0" : "=v"(result_) : "v"(padded))), KZ_HALVES_BY_LANES(V, a))
#else
#define KZ_FROM_HALVES(B, W, V, padded, a) KZ_HALVES_BY_LANES(V, a)
#endif

#if defined __AVX512VPOPCNTDQ__ && defined __AVX512BITALG__
#define KZ_COUNT_BITS(B, W, V, a, plainly) KZ_IF(B, KZ_IN_EVEX)(KZ_WITH(V, \
    __asm__("vpopcnt" KZ_OF(W, KZ_LETTER) " %1, %0" : "=v"(result_) : "v"(a))), plainly)
#else
#define KZ_COUNT_BITS(B, W, V, a, plainly) plainly
#endif

/* `a < b ? a : b` for "min", and likewise "max". */
#define KZ_REAL_EXTREME(B, W, V, which, a, b, plainly) KZ_IF(B, KZ_IN_AVX)( \
    KZ_INSTRUCTION(V, "v" which KZ_OF(W, KZ_REAL), a, b), plainly)

#define KZ_SQRT(B, W, V, a, plainly) KZ_IF(B, KZ_IN_LEAST)(KZ_WITH(V, \
    __asm__(KZ_VEX("v", "") "sqrt" KZ_OF(W, KZ_REAL) " %1, %0" : "=v"(result_) : "v"(a))), plainly)

/* The modes 8 to 11 go to the nearest, down, up and towards zero. */
#define KZ_ROUND(B, W, V, mode, a, plainly) KZ_IF(B, KZ_IN_AVX)(KZ_WITH(V, \
    __asm__(KZ_EVEX("vrndscale", "vround") KZ_OF(W, KZ_REAL) " $" #mode ", %1, %0" \
            : "=v"(result_) : "v"(a))), plainly)

/* By built-in functions, into which a C compiler can fold a negation or a load. */
#if defined __clang__ && __clang_major__ >= 17
#define KZ_FMA(B, W, V, a, b, c, plainly) __builtin_elementwise_fma(a, b, c)
#else
#define KZ_FMA(B, W, V, a, b, c, plainly) KZ_IF(B, KZ_IN_AVX)(KZ_FMA_##B##_##W(a, b, c), plainly)
#define KZ_FMA_16_4 __builtin_ia32_vfmaddps
#define KZ_FMA_16_8 __builtin_ia32_vfmaddpd
#define KZ_FMA_32_4 __builtin_ia32_vfmaddps256
#define KZ_FMA_32_8 __builtin_ia32_vfmaddpd256
#define KZ_FMA_64_4(a, b, c) __builtin_ia32_vfmaddps512_mask(a, b, c, 0xffff, 4)
#define KZ_FMA_64_8(a, b, c) __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xff, 4)
#endif

/* As kz_mad_f32 or kz_mad_f64 in each lane. */
#if KZ_FUSES
#define KZ_MAD(B, W, V, a, b, c) KZ_FMA(B, W, V, a, b, c, KZ_BY_LANES(V, (W) == 4 \
    ? kz_fma_f32(KZ_IN(float, a), KZ_IN(float, b), KZ_IN(float, c)) \
    : kz_fma_f64(KZ_IN(double, a), KZ_IN(double, b), KZ_IN(double, c))))
#else
#define KZ_MAD(B, W, V, a, b, c) ((a) * (b) + (c))
#endif

/* clang-format on */

#endif
