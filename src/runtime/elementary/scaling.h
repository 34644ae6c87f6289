/* Taking a float's exponent off, and putting one on. AVX-512 has instructions for both, which give
 * the same bits as the other ways here. */

/* 2^k, for an integer k that gives a normal number. */
KZ_GENERIC Real F(two_to)(Real k)
{
    return F(encoded)(F(encoding)(k + (ROUNDER + BY_FORMAT(127, 1023))) << FRACTION_BITS);
}

/* x 2^k, for an integer k that may be twice as large. If x is near 1 it is rounded once. */
KZ_GENERIC Real F(scaled)(Real x, Real k)
{
#if KZ_HAS_SCALING
    return KZ_AVX_2(Real, "vscalef" KZ_SUFFIX(KZ_LANE_BYTES), x, k);
#else
    Bits biased = F(encoding)(k + (ROUNDER + 2 * BY_FORMAT(127, 1023))), halved = biased >> 1;
    return x * F(encoded)(halved << FRACTION_BITS) * F(encoded)((biased - halved) << FRACTION_BITS);
#endif
}

/* x as m 2^k, where m lies between sqrt(1/2) and sqrt(2). If x is zero or infinite, m is 1 and k is
 * infinite. If x is negative or NaN, m is NaN. */
KZ_GENERIC Real F(decomposed)(Real x, Real *k)
{
#if KZ_HAS_SCALING
    Real m;
    uint64_t is_high;
    /* clang-format off */
    __asm__("vgetexp" KZ_SUFFIX(KZ_LANE_BYTES) " %[x], %[k]\n\t"
            "vgetmant" KZ_SUFFIX(KZ_LANE_BYTES) " $12, %[x], %[m]\n\t"
            "vcmpge" KZ_SUFFIX(KZ_LANE_BYTES) " %[limit], %[m], %[high]\n\t"
            "vmul" KZ_SUFFIX(KZ_LANE_BYTES) " %[half], %[m], %[m]%{%[high]%}\n\t"
            "vadd" KZ_SUFFIX(KZ_LANE_BYTES) " %[one], %[k], %[k]%{%[high]%}"
            : [m] "=&v"(m), [k] "=&v"(*k), [high] "=Yk"(is_high)
            : [x] "v"(x), [limit] "v"(ALL(2 * KZ_SQRT_HALF)), [half] "v"(ALL(0.5F)), [one] "v"(ALL(1)));
    /* clang-format on */
    return m;
#else
    const Real one = ALL(1), least = ALL(KZ_SQRT_HALF),
               normal = ALL(BY_FORMAT(0x1p-126F, 0x1p-1022));
    Mask is_unusual =
        F(encoding)(x) - F(encoding)(normal) >= F(encoding)(ALL(INFINITY)) - F(encoding)(normal);
    Real bias = ALL(ROUNDER + BY_FORMAT(127, 1023));
    if (ANY(is_unusual)) {
        bias = CHOOSE(is_unusual, bias + 64, bias);
        bias = CHOOSE(x == 0, INFINITY, CHOOSE(x == INFINITY, -INFINITY, bias));
        x = CHOOSE((x == 0) | (x == INFINITY), 1, CHOOSE(is_unusual, x * 0x1p64F, x));
    }
    Bits exponent = (F(encoding)(x) + (F(encoding)(one) - F(encoding)(least))) >> FRACTION_BITS;
    Real m = F(encoded)(F(encoding)(x) + F(encoding)(one) - (exponent << FRACTION_BITS));
    *k = F(encoded)(F(encoding)(ALL(ROUNDER)) + exponent) - bias;
    return ANY(is_unusual) ? CHOOSE(x > 0, m, NAN) : m;
#endif
}
