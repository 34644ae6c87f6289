/* exp, the hyperbolic functions and the error functions. They write x as k ln 2 + r, where k is an
 * integer and r is at most half of ln 2, so that exp(x) is 2^k exp(r). */

/* Gives r. Its high part is exact, since the high part of ln 2 leaves room for the bits of k. */
KZ_GENERIC Wide F(exp_reduced)(Real x, Real *k)
{
    *k = F(nearest)(x * KZ_LOG2_E_HIGH);
    return F(wide)(F(fused)(*k, ALL(-KZ_LN2_HIGH), x), *k * -KZ_LN2_LOW);
}

/* exp(r) - 1 - r.high */
KZ_GENERIC Real F(exp_tail)(Wide r)
{
    Real x = F(rounded)(r);
    return r.low + x * x * F(exp_polynomial)(x);
}

/* Past these exp is 0 or infinite. */
KZ_GENERIC Real F(exp_clamped)(Real x)
{
    return F(clamped)(x, BY_FORMAT(-105, -746), BY_FORMAT(89, 710));
}

KZ_GENERIC Real F(exp)(Real x)
{
    Real k;
    Wide r = F(exp_reduced)(F(exp_clamped)(x), &k);
    return F(scaled)(1 + (r.high + F(exp_tail)(r)), k);
}

/* exp(x) / 2^k, with some five bits to spare, normalised. */
KZ_GENERIC Wide F(wide_exp)(Wide x, Real *k)
{
    Wide r = F(exp_reduced)(x.high, k);
    r = F(ordered_sum)(r.high, r.low + x.low);
    Wide square = F(product)(r.high, r.high), linear = F(ordered_sum)(ALL(1), r.high);
    Wide sum = F(plus)(linear, F(times_exactly)(square, ALL(0.5F)));
    Real cubic = square.high * r.high * F(wide_exp_polynomial)(r.high);
    return F(ordered_sum)(sum.high, (sum.low + r.low * sum.high) + cubic);
}

/* ---- Hyperbolic functions ---- */

/* (exp(x) + sign exp(-x)) / 2, for an x that is not negative. */
KZ_GENERIC Real F(hyperbolic)(Real x, Number sign)
{
    Real k;
    Wide e = F(wide_exp)(F(wide)(F(lesser)(ALL(BY_FORMAT(90, 711)), x), ALL(-0.0F)), &k);
    Real weight = sign * F(two_to)(-2 * F(lesser)(ALL(32), k));
    Wide inverse = F(quotient)(F(wide)(weight, ALL(-0.0F)), e), both = F(sum)(e.high, inverse.high);
    return F(scaled)(both.high + (both.low + (e.low + inverse.low)), k - 1);
}

KZ_INLINE Real F(cosh)(Real x)
{
    return F(hyperbolic)(F(magnitude)(x), 1);
}

KZ_INLINE Real F(sinh)(Real x)
{
    Real a = F(magnitude)(x);
    return F(flipped)(CHOOSE(a < TINY, a, F(hyperbolic)(a, -1)), F(sign_of)(x));
}

/* Near 0 it is x - x u / (1 + u), where 1 + u is x coth(x). Elsewhere, with 2 x = k ln 2 + r, it is
 * (d - 2^(1-k)) / d, where d is exp(r) + 2^-k: the difference is exact until the end,
 * where a nudge keeps a tie from rounding down. The two share one division. */
KZ_GENERIC Real F(tanh)(Real x)
{
    Real a = F(lesser)(ALL(20), F(magnitude)(x)), z = a * a, u = z * F(coth_polynomial)(z), k;
    Wide r = F(exp_reduced)(a + a, &k);
    Real w = F(two_to)(-k), d = (1 + w) + (r.high + F(exp_tail)(r));
    Mask is_near = a < 0.6875F;
    Real above =
        CHOOSE(is_near, a * u, F(fused)(ALL(2), w, ALL(-BY_FORMAT(0x1p-40F, 0x1p-80))) - d);
    return F(flipped)(CHOOSE(is_near, a, 0) - above / CHOOSE(is_near, 1 + u, d), F(sign_of)(x));
}

/* ---- Error functions ---- */

/* erf(x), for an x of at most a half. */
KZ_GENERIC Wide F(near_erf)(Real x)
{
    return F(wide)(x, x * F(erf_polynomial)(x * x));
}

/* erfc(x) / 2^k, for an x of at least a half, where t is (x - 3) / (x + 3). */
KZ_GENERIC Wide F(far_erfc)(Real x, Real t, Real *k)
{
    Wide e = F(wide_exp)(F(product)(-x, x), k);
    e = F(ordered_sum)(e.high, e.low + e.high * F(erfc_polynomial)(t));
    return F(quotient)(e, F(times_real)(F(sum)(x, ALL(0.5F)), ALL(1.625F)));
}

KZ_INLINE Real F(erf)(Real x)
{
    Real a = F(magnitude)(x), y = F(rounded)(F(near_erf)(a)), k;
    Mask is_far = a > 0.5F;
    if (ANY(is_far)) {
        a = F(lesser)(ALL(6), a);
        Wide rest = F(far_erfc)(a, (a - 3) / (a + 3), &k);
        y = CHOOSE(is_far, F(rounded)(F(plus_real)(ALL(1), F(times_exactly)(rest, -F(two_to)(k)))),
                   y);
    }
    return F(flipped)(y, F(sign_of)(x));
}

KZ_INLINE Real F(erfc)(Real x)
{
    Real a = F(lesser)(ALL(BY_FORMAT(10.25F, 27.5)), F(magnitude)(x)), k;
    Real t = F(rounded)(F(quotient)(F(sum)(a, ALL(-3)), F(sum)(a, ALL(3))));
    Real far = F(rounded)(F(far_erfc)(a, t, &k));
    far = F(scaled)(far, k);
    Real near = F(rounded)(F(plus_real)(ALL(1), F(near_erf)(-x)));
    return CHOOSE(a > 0.5F, CHOOSE(x < 0, 2 - far, far), near);
}
