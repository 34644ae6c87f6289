/* The one definition of every scalar operation, shared by generated host code, device code,
 * constant folding and the evaluator. It is C99, OpenCL C and CUDA C at once: a device dialect
 * defines KZ_INLINE and the other macros of the first section before this text.
 *
 * Every operation is total. Integers wrap, division by zero gives zero (programs assert against
 * it first), and shift counts are masked. An f16 is a float that is rounded after each operation,
 * unless a device has its own, and is stored as its 16 bits. elementary/ has exp, sin and their
 * kin. */
#ifndef KZ_SCALAR_H
#define KZ_SCALAR_H

#ifndef KZ_INLINE
/* Each operation rounds once, in the order written, whatever flags this is built with. Under
 * -ffast-math gcc still takes some liberties with NaN. */
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas" /* on some targets, which lack the next two \
                                                      */
#pragma float_control(precise, on)
#ifdef __FAST_MATH__ /* which would contract in spite of the pragma for that */
#pragma float_control(except, on)
#endif
#pragma clang diagnostic pop
#pragma clang fp contract(off)
#elif defined __GNUC__ && !defined KZ_STRICT_FLAGS /* which spares the pragma, as it slows gcc */
#pragma GCC optimize("no-fast-math", "no-math-errno", "fp-contract=off")
#endif

#ifdef KZ_WITHOUT_MATH_H /* which takes a third of the time that a short file does */
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define KZ_MATH_f32(function) __builtin_##function##f
#define KZ_MATH_f64(function) __builtin_##function
#else
#include <math.h>
#define KZ_MATH_f32(function) function##f
#endif
#include <stdbool.h>
#include <stdint.h>
#define KZ_INLINE static inline __attribute__((unused))
#define KZ_ALWAYS_INLINED __attribute__((always_inline))
#define KZ_RARE static __attribute__((noinline, unused))
#define KZ_TABLE static const
#define KZ_HAS_F64 1
#define KZ_WIDE_HIGH_PRODUCT(a, b) (__extension__(unsigned __int128)(a) * (b) >> 64)
#define KZ_POPCOUNT(x) __builtin_popcountll(x)
#define KZ_LEADING_ZEROS(x) __builtin_clzll(x)
#define KZ_ON_HOST
#if defined __FMA__ || defined __FP_FAST_FMA || defined __ARM_FEATURE_FMA || \
    defined KZ_DRIVES_DEVICE
#define KZ_FUSES 1
#else
#define KZ_FUSES 0
#endif
#endif
#ifndef KZ_MATH_f64
#define KZ_MATH_f64(function) function
#endif

KZ_INLINE uint64_t kz_product_high(uint64_t a, uint64_t b)
{
    return (uint64_t)KZ_WIDE_HIGH_PRODUCT(a, b);
}

/* clang-format off */
#define KZ_UNARY(name, N, T, value) KZ_INLINE T kz_##name##_##N(T a) { return (T)(value); }
#define KZ_BINARY(name, N, T, value) KZ_INLINE T kz_##name##_##N(T a, T b) { return (T)(value); }
#define KZ_TEST(name, N, T, value) KZ_INLINE bool kz_##name##_##N(T a, T b) { return value; }

#define KZ_ORDERED(N, T) \
    KZ_TEST(eq, N, T, a == b) \
    KZ_TEST(lt, N, T, a < b) \
    KZ_TEST(le, N, T, a <= b) \
    KZ_INLINE T kz_select_##N(bool c, T a, T b) { return c ? a : b; }

/* T is the type, U its unsigned twin, and W an unsigned type that C does not promote. A high
 * product is always shifted by 32, since gcc 12 vectorises a shift by 16 with the wrong sign. */
#define KZ_INTEGER(N, T, U, W, BITS) \
    KZ_ORDERED(N, T) \
    KZ_TEST(ult, N, T, (U)a < (U)b) \
    KZ_TEST(ule, N, T, (U)a <= (U)b) \
    KZ_UNARY(neg, N, T, 0 - (W)a) \
    KZ_UNARY(not, N, T, ~a) \
    KZ_UNARY(abs, N, T, a < 0 ? 0 - (W)a : (W)a) \
    KZ_UNARY(sign, N, T, (a > 0) - (a < 0)) \
    KZ_UNARY(popc, N, T, KZ_POPCOUNT((uint64_t)(U)a)) \
    KZ_UNARY(clz, N, T, a == 0 ? (BITS) : (int)KZ_LEADING_ZEROS((uint64_t)(U)a) - 64 + (BITS)) \
    KZ_UNARY(ctz, N, T, kz_popc_##N((T)(~(W)a & ((W)a - 1)))) \
    KZ_BINARY(add, N, T, (W)a + (W)b) \
    KZ_BINARY(sub, N, T, (W)a - (W)b) \
    KZ_BINARY(mul, N, T, (W)a * (W)b) \
    KZ_BINARY(udiv, N, T, b == 0 ? 0 : (U)a / (U)b) \
    KZ_BINARY(umod, N, T, b == 0 ? 0 : (U)a % (U)b) \
    KZ_BINARY(quot, N, T, b == 0 ? 0 : b == -1 ? kz_neg_##N(a) : a / b) \
    KZ_BINARY(rem, N, T, b == 0 || b == -1 ? 0 : a % b) \
    KZ_TEST(rounds_up, N, T, kz_rem_##N(a, b) != 0 && (a < 0) != (b < 0)) \
    KZ_BINARY(div, N, T, kz_quot_##N(a, b) - kz_rounds_up_##N(a, b)) \
    KZ_BINARY(mod, N, T, kz_rem_##N(a, b) + (kz_rounds_up_##N(a, b) ? b : 0)) \
    KZ_BINARY(min, N, T, a < b ? a : b) \
    KZ_BINARY(max, N, T, a < b ? b : a) \
    KZ_BINARY(umin, N, T, (U)a < (U)b ? a : b) \
    KZ_BINARY(umax, N, T, (U)a < (U)b ? b : a) \
    KZ_BINARY(and, N, T, a & b) \
    KZ_BINARY(or, N, T, a | b) \
    KZ_BINARY(xor, N, T, a ^ b) \
    KZ_BINARY(shl, N, T, (W)a << ((W)b % (8 * sizeof(W)))) \
    KZ_BINARY(ashr, N, T, a >> ((W)b % (8 * sizeof(W)))) \
    KZ_BINARY(lshr, N, T, (W)(U)a >> ((W)b % (8 * sizeof(W)))) \
    KZ_BINARY(umulhi, N, T, (BITS) == 64 ? kz_product_high((U)a, (U)b) \
                                         : ((uint64_t)(U)a << (32 - (BITS) % 64)) * (U)b >> 32) \
    KZ_BINARY(mulhi, N, T, (W)kz_umulhi_##N(a, b) - (a < 0 ? (W)b : 0) - (b < 0 ? (W)a : 0)) \
    KZ_INLINE T kz_pow_##N(T a, T b) \
    { \
        W power = 1, square = (W)a; \
        for (U rest = (U)b; rest != 0; rest >>= 1, square *= square) \
            power *= rest & 1 ? square : 1; \
        return (T)power; \
    }

/* These paste the name themselves, as an OpenCL compiler may define it as a macro. */
#define KZ_LIBRARY_1(name, N, T) KZ_INLINE T kz_##name##_##N(T a) { return KZ_MATH_##N(name)(a); }
#define KZ_LIBRARY_2(name, N, T) \
    KZ_INLINE T kz_##name##_##N(T a, T b) { return KZ_MATH_##N(name)(a, b); }

/* I is the integer type of the same width. What an i64 cannot hold truncates to zero. The
 * narrower signed types go through `to_int`: a finite excess is the least i32, as on x86. */
#define KZ_FLOAT(N, T, I) \
    KZ_ORDERED(N, T) \
    KZ_UNARY(neg, N, T, -a) \
    KZ_UNARY(abs, N, T, KZ_MATH_##N(fabs)(a)) \
    KZ_UNARY(sign, N, T, a != a ? a : (T)((a > 0) - (a < 0))) \
    KZ_UNARY(round, N, T, KZ_MATH_##N(rint)(a)) \
    KZ_BINARY(add, N, T, a + b) \
    KZ_BINARY(sub, N, T, a - b) \
    KZ_BINARY(mul, N, T, a * b) \
    KZ_BINARY(summand, N, T, a * b) \
    KZ_BINARY(div, N, T, a / b) \
    KZ_BINARY(mulz, N, T, a * b != a * b && (a == 0 || b == 0) ? 0 : a * b) \
    KZ_BINARY(divz, N, T, a / b != a / b && (a == 0 || 1 / b == 0) ? 0 : a / b) \
    KZ_BINARY(mod, N, T, KZ_MATH_##N(fmod)(a, b)) \
    KZ_BINARY(min, N, T, a < b || b != b ? a : b) \
    KZ_BINARY(max, N, T, a > b || b != b ? a : b) \
    KZ_BINARY(ldexp, N, T, KZ_MATH_##N(ldexp)(a, (int)kz_max_##N(-9999, kz_min_##N(b, 9999)))) \
    KZ_LIBRARY_1(sqrt, N, T) KZ_LIBRARY_1(floor, N, T) KZ_LIBRARY_1(ceil, N, T) \
    KZ_LIBRARY_1(trunc, N, T) KZ_LIBRARY_1(tgamma, N, T) KZ_LIBRARY_1(lgamma, N, T) \
    KZ_LIBRARY_2(nextafter, N, T) KZ_LIBRARY_2(copysign, N, T) \
    KZ_INLINE T kz_fma_##N(T a, T b, T c) { return KZ_MATH_##N(fma)(a, b, c); } \
    KZ_INLINE T kz_mad_##N(T a, T b, T c) { return KZ_FUSES ? kz_fma_##N(a, b, c) : a * b + c; } \
    KZ_INLINE I kz_to_bits_##N(T a) { union { T real; I bits; } u; u.real = a; return u.bits; } \
    KZ_INLINE T kz_from_bits_##N(I a) { union { T real; I bits; } u; u.bits = a; return u.real; } \
    KZ_INLINE int32_t kz_to_int_##N(T a) \
    { \
        return kz_abs_##N(a) < 2147483648.0F ? (int32_t)a : a - a == 0 ? -2147483647 - 1 : 0; \
    } \
    KZ_INLINE int64_t kz_to_signed_##N(T a) \
    { \
        return a >= -9223372036854775808.0F && a < 9223372036854775808.0F ? (int64_t)a : 0; \
    } \
    KZ_INLINE int64_t kz_to_unsigned_##N(T a) \
    { \
        return a >= 0 && a < 18446744073709551616.0F ? (int64_t)(uint64_t)a : kz_to_signed_##N(a); \
    }

/* Not through KZ_ORDERED, which would expand the macro `bool` inside the names. */
KZ_TEST(eq, bool, bool, a == b)
KZ_TEST(lt, bool, bool, a < b)
KZ_TEST(le, bool, bool, a <= b)
KZ_INLINE bool kz_select_bool(bool c, bool a, bool b) { return c ? a : b; }
KZ_UNARY(not, bool, bool, !a)
KZ_BINARY(and, bool, bool, a & b)
KZ_BINARY(or, bool, bool, a | b)
KZ_BINARY(xor, bool, bool, a != b)
KZ_INTEGER(i8, int8_t, uint8_t, uint32_t, 8)
KZ_INTEGER(i16, int16_t, uint16_t, uint32_t, 16)
KZ_INTEGER(i32, int32_t, uint32_t, uint32_t, 32)
KZ_INTEGER(i64, int64_t, uint64_t, uint64_t, 64)
KZ_FLOAT(f32, float, int32_t)
#if KZ_HAS_F64
KZ_FLOAT(f64, double, int64_t)
#endif
/* clang-format on */

#ifndef KZ_HAS_HALVES
typedef float kz_f16;

#if defined KZ_ON_HOST && defined __x86_64__
typedef int16_t KzHalves __attribute__((vector_size(16)));
typedef float KzSingles __attribute__((vector_size(16)));

KZ_INLINE float kz_from_bits_f16c(int16_t bits)
{
    KzSingles singles;
    __asm__("vcvtph2ps %1, %0" : "=x"(singles) : "x"((KzHalves){bits}));
    return singles[0];
}

KZ_INLINE int16_t kz_to_bits_f16c(float value)
{
    KzHalves halves;
    __asm__("vcvtps2ph $0, %1, %0" : "=x"(halves) : "x"((KzSingles){value}));
    return halves[0];
}
#endif

#if defined KZ_ON_HOST && defined __F16C__
#define kz_from_bits_f16 kz_from_bits_f16c
#define kz_to_bits_f16 kz_to_bits_f16c
#else
/* These give the same bits as x86's instructions, and so make every NaN quiet. */
KZ_INLINE float kz_from_bits_f16(int16_t bits)
{
    int32_t magnitude = (bits & 0x7fff) > 0x7c00 ? (bits & 0x7fff) | 0x200 : bits & 0x7fff;
    float value = magnitude >= 0x7c00  ? kz_from_bits_f32(magnitude << 13 | 0x7f800000)
                  : magnitude >= 0x400 ? kz_from_bits_f32((magnitude << 13) + (112 << 23))
                                       : (float)magnitude / 16777216;
    return bits < 0 ? -value : value;
}

/* Rounds to the nearest f16, ties to even. */
KZ_INLINE int16_t kz_to_bits_f16(float value)
{
    int32_t magnitude = kz_to_bits_f32(value) & 0x7fffffff;
    int32_t bits;
    if (magnitude > 0x7f800000)
        bits = 0x7e00 | (magnitude >> 13 & 0x3ff);
    else if (magnitude >= 0x477ff000)
        bits = 0x7c00;
    else if (magnitude >= 113 << 23)
        bits = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    else
        bits = (int32_t)kz_round_f32(kz_abs_f32(value) * 16777216);
    return (int16_t)(kz_to_bits_f32(value) < 0 ? bits - 0x8000 : bits);
}
#endif

KZ_INLINE float kz_narrow_f16(float value)
{
    return kz_from_bits_f16(kz_to_bits_f16(value));
}
#endif

/* Of the two floats around an inexact value, the one whose last bit is set, given the nearer and a
 * number with the sign of the rest. That makes the same f16 as the value itself would. */
KZ_INLINE float kz_to_odd(float nearest, float rest)
{
    int32_t bits = kz_to_bits_f32(nearest);
    if (!(kz_abs_f32(rest) > 0) || nearest == 0 || bits & 1)
        return nearest;
    return kz_from_bits_f32((rest < 0) == (nearest < 0) ? bits + 1 : bits - 1);
}

#if KZ_HAS_F64
KZ_INLINE float kz_odd_f32(double value)
{
    return kz_to_odd((float)value, (float)kz_sign_f64(value - (float)value));
}
#endif

#ifndef KZ_HAS_HALVES
/* The product is exact in an f32, and so is what the sum loses. */
KZ_INLINE float kz_fma_f16(float a, float b, float c)
{
    float product = a * b, sum = product + c, taken = sum - product;
    return kz_to_odd(sum, (product - (sum - taken)) + (c - taken));
}
#endif

/* A CPU's vectors round this twice. A GPU's hardware does not, and its host must agree. */
KZ_INLINE kz_f16 kz_mad_f16(kz_f16 a, kz_f16 b, kz_f16 c)
{
#if KZ_FUSES && (defined KZ_DRIVES_DEVICE || defined KZ_CPU_DEVICE)
    return kz_fma_f16(a, b, c);
#else
    return kz_mad_f32(a, b, c);
#endif
}

KZ_INLINE float kz_nextafter_f16(float a, float b)
{
    if (a == 0 || !(a < b || a > b))
        return a == b || b != b ? b : a != a ? a : kz_copysign_f32(1.0F / 16777216, b);
    return kz_from_bits_f16((int16_t)(kz_to_bits_f16(a) + ((a < b) == (a > 0) ? 1 : -1)));
}

#endif
