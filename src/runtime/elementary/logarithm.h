/* The logarithms, and the inverse hyperbolic functions. They write x as (1 + f) 2^k, where k is an
 * integer and f is small. With s = f / (2 + f), log(1 + f) is 2 atanh(s), whose series is short. */

/* log(1 + f) - f + f^2 / 2 */
KZ_GENERIC Real F(log_tail)(Real f)
{
    Real s = f / (2 + f), z = s * s;
    return s * (0.5F * f * f + z * F(log_polynomial)(z));
}

KZ_GENERIC Real F(log)(Real x)
{
    Real k, f = F(decomposed)(x, &k) - 1;
    Real fraction = f - (0.5F * f * f - (F(log_tail)(f) + k * KZ_LN2_LOW));
    return F(fused)(k, ALL(KZ_LN2_HIGH), fraction);
}

/* log(1 + f), with some three bits to spare. */
KZ_GENERIC Wide F(log_fraction)(Real f)
{
    Wide y = F(ordered_sum)(f, -(0.5F * f * f));
    return F(wide)(y.high, y.low + F(log_tail)(f));
}

/* The sum of k times a constant, whose high part leaves room for the bits of k, and a fraction. */
KZ_GENERIC Real F(log_joined)(Real k, Number high, Number low, Wide fraction)
{
    Real y = F(rounded)(F(plus)(F(wide)(k * high, k * low), fraction));
    return CHOOSE(F(magnitude)(k) == INFINITY, k + fraction.high, y);
}

KZ_INLINE Real F(log2)(Real x)
{
    Real k, f = F(decomposed)(x, &k) - 1;
    Wide unit = F(wide)(ALL(KZ_LOG2_E_HIGH), ALL(KZ_LOG2_E_LOW));
    return F(log_joined)(k, 1, 0, F(times)(F(log_fraction)(f), unit));
}

KZ_INLINE Real F(log10)(Real x)
{
    Real k, f = F(decomposed)(x, &k) - 1;
    Wide unit = F(wide)(ALL(KZ_LOG10_E_HIGH), ALL(KZ_LOG10_E_LOW));
    return F(log_joined)(k, KZ_LOG10_2_HIGH, KZ_LOG10_2_LOW, F(times)(F(log_fraction)(f), unit));
}

/* log(x 2^shift), for a normalised x that is not within TINY of 1. */
KZ_GENERIC Real F(log_of_wide)(Wide x, Real shift)
{
    Real k, f = F(decomposed)(x.high, &k) - 1;
    Wide y = F(log_fraction)(f);
    y.low += x.low / x.high;
    return F(log_joined)(k + shift, KZ_LN2_HIGH, KZ_LN2_LOW, y);
}

KZ_INLINE Real F(log1p)(Real x)
{
    Real y = F(log_of_wide)(F(sum)(x, ALL(1)), ALL(0));
    return CHOOSE(F(magnitude)(x) < TINY, x - 0.5F * x * x, y);
}

/* ---- Inverse hyperbolic functions ---- */

/* log(x + sqrt(x^2 + sign)), which for a large x is log(2 x). */
KZ_GENERIC Real F(area)(Real x, Number sign)
{
    Wide square = F(product)(x, x), shifted = F(sum)(square.high, ALL(sign));
    Wide root = F(root)(F(ordered_sum)(shifted.high, shifted.low + square.low));
    Wide sum = F(sum)(x, root.high);
    Mask is_large = x > 1 / TINY;
    sum = F(chosen)(is_large, F(wide)(x, ALL(0)), F(wide)(sum.high, sum.low + root.low));
    return F(log_of_wide)(sum, CHOOSE(is_large, 1, 0));
}

KZ_INLINE Real F(asinh)(Real x)
{
    Real a = F(magnitude)(x);
    return F(flipped)(CHOOSE(a < TINY, a, F(area)(a, 1)), F(sign_of)(x));
}

KZ_INLINE Real F(acosh)(Real x)
{
    return CHOOSE(x < 1, NAN, F(area)(x, -1));
}

KZ_INLINE Real F(atanh)(Real x)
{
    Real a = F(magnitude)(x);
    Wide ratio = F(quotient)(F(ordered_sum)(ALL(1), a), F(ordered_sum)(ALL(1), -a));
    return F(flipped)(CHOOSE(a < TINY, a, 0.5F * F(log_of_wide)(ratio, ALL(0))), F(sign_of)(x));
}
