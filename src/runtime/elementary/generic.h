/* What the elementary functions are written with, for numbers and for vectors alike. A `Real` is a
 * float or a vector of them, `Bits` its encoding, and a `Mask` what a comparison gives. */

/* clang-format off */
#if KZ_REAL_BITS == 32
#define BY_FORMAT(f32, f64) (f32)
#define Number float
#define KZ_LANE_BYTES 4
#else
#define BY_FORMAT(f32, f64) (f64)
#define Number double
#define KZ_LANE_BYTES 8
#endif

#define KZ_PASTE(a, b, c, d, e) a##b##c##d##e
#define KZ_JOIN(a, b, c, d, e) KZ_PASTE(a, b, c, d, e)
#define KZ_GENERIC KZ_INLINE KZ_ALWAYS_INLINED

/* F(name) is a function's name in this instance, SCALAR(name) in that for numbers, and BASIC(name)
 * in scalar.h. Each clone (clones/begin.h) has instances of its own. */
#ifndef KZ_CLONE_SUFFIX
#define KZ_CLONE_SUFFIX
#endif
#define SCALAR(name) KZ_JOIN(kz_, name##_, f, KZ_REAL_BITS, KZ_CLONE_SUFFIX)
#define BASIC(name) KZ_JOIN(kz_, name##_, f, KZ_REAL_BITS, )
#define Wide F(Wide)

#define FRACTION_BITS BY_FORMAT(23, 52)
#define SIGN_BIT BY_FORMAT(0x80000000U, 0x8000000000000000U)

/* Adding this rounds a number to an integer, which is then in the low bits of the sum. */
#define ROUNDER BY_FORMAT(0x1.8p23F, 0x1.8p52)

/* Below this a number's square vanishes beside 1. */
#define TINY BY_FORMAT(0x1p-12F, 0x1p-27)

#if KZ_VECTOR_BYTES == 0
#define F(name) KZ_JOIN(kz_, name##_, f, KZ_REAL_BITS, KZ_CLONE_SUFFIX)
#define Real Number
#define Bits KZ_JOIN(uint, KZ_REAL_BITS, _t, , )
#define Mask bool
#define LANES 1
#define LANE(x, i) (x)
#define ALL(number) ((Real)(number))
#define ANY(mask) (mask)
#define NOT(mask) (!(mask))
#define CHOOSE(mask, a, b) ((mask) ? ALL(a) : ALL(b))
#define KZ_HAS_SCALING 0

KZ_GENERIC Bits F(encoding)(Real x) { return (Bits)BASIC(to_bits)(x); }
KZ_GENERIC Real F(encoded)(Bits bits) { return BASIC(from_bits)(bits); }
KZ_GENERIC Real F(lesser)(Real a, Real b) { return a < b ? a : b; }
KZ_GENERIC Real F(greater)(Real a, Real b) { return a > b ? a : b; }
KZ_GENERIC Mask F(is_odd)(Bits k) { return k & 1; }
KZ_GENERIC Real F(magnitude)(Real x) { return BASIC(abs)(x); }
KZ_GENERIC Real F(square_root)(Real x) { return BASIC(sqrt)(x); }
KZ_GENERIC Real F(fused)(Real a, Real b, Real c) { return BASIC(mad)(a, b, c); }
#else
#define F(name) KZ_JOIN(kz_##name##_v, KZ_VECTOR_BYTES, _f, KZ_REAL_BITS, KZ_CLONE_SUFFIX)
#define Real KZ_JOIN(kz_v, KZ_VECTOR_BYTES, _f, KZ_REAL_BITS, )
#define Bits KZ_JOIN(kz_v, KZ_VECTOR_BYTES, _i, KZ_REAL_BITS, )
#define Mask __typeof__((Real){0} < 0)
#define LANES (KZ_VECTOR_BYTES / KZ_LANE_BYTES)
#define LANE(x, i) ((x)[i])
#define ALL(number) ((number) - (Real){0})
#define ANY(mask) __builtin_expect(F(any)(mask), 0)
#define NOT(mask) (~(mask))
#define CHOOSE(mask, a, b) F(blend)(mask, ALL(a), ALL(b))
#define KZ_HAS_SCALING KZ_SIZED(KZ_IF_EVEX, 1, 0)
#define KZ_IF_EVEX(B, W, yes, no) KZ_IF(B, KZ_IN_EVEX)(yes, no)
#define KZ_SIZED(macro, ...) macro(KZ_VECTOR_BYTES, KZ_LANE_BYTES, __VA_ARGS__)
#define KZ_SUFFIX(W) KZ_OF(W, KZ_REAL)

KZ_GENERIC Bits F(encoding)(Real x) { return (Bits)x; }
KZ_GENERIC Real F(encoded)(Bits bits) { return (Real)bits; }
KZ_GENERIC bool F(any)(Mask mask) { return KZ_SIZED(KZ_ANY, mask); }
KZ_GENERIC Mask F(is_odd)(Bits k) { return (Mask)-(k & 1); }
KZ_GENERIC Real F(blend)(Mask mask, Real a, Real b) { return KZ_SIZED(KZ_PICK, Real, mask, a, b); }
KZ_GENERIC Real F(magnitude)(Real x) { return (Real)((Bits)x & ~SIGN_BIT); }

KZ_GENERIC Real F(lesser)(Real a, Real b)
{
    return KZ_SIZED(KZ_REAL_EXTREME, Real, "min", a, b, CHOOSE(a < b, a, b));
}

KZ_GENERIC Real F(greater)(Real a, Real b)
{
    return KZ_SIZED(KZ_REAL_EXTREME, Real, "max", a, b, CHOOSE(a > b, a, b));
}

KZ_GENERIC Real F(square_root)(Real x)
{
    return KZ_SIZED(KZ_SQRT, Real, x, KZ_BY_LANES(Real, BASIC(sqrt)(x[lane_])));
}

KZ_GENERIC Real F(fused)(Real a, Real b, Real c)
{
    return KZ_SIZED(KZ_MAD, Real, a, b, c);
}
#endif
/* clang-format on */

/* A NaN stays one. */
KZ_GENERIC Real F(clamped)(Real x, Number least, Number most)
{
    return F(lesser)(ALL(most), F(greater)(ALL(least), x));
}

KZ_GENERIC Bits F(sign_of)(Real x)
{
    return F(encoding)(x) & SIGN_BIT;
}

KZ_GENERIC Real F(flipped)(Real x, Bits sign)
{
    return F(encoded)(F(encoding)(x) ^ sign);
}

/* The nearest integer, where that is far below ROUNDER. */
KZ_GENERIC Real F(nearest)(Real x)
{
    return (x + ROUNDER) - ROUNDER;
}
