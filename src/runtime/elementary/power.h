/* Powers and roots. */

/* log(x) with enough bits to spare that its product with an exponent keeps a float's precision. */
KZ_GENERIC Wide F(wide_log)(Real x)
{
    Real k, f = F(decomposed)(x, &k) - 1, halved = 0.5F * f, s = f / (1 + halved);
    Real s_low = F(residual)(-s, halved, f - s); /* times 1 + f / 2 */
    Wide square = F(product)(s, s);
    Real z = square.high, more = z * F(wide_log_polynomial)(z);
    Wide factor = F(ordered_sum)(ALL(KZ_TWELFTH_HIGH), more);
    factor.low += KZ_TWELFTH_LOW + square.low * 0.0125F;
    Wide tail = F(times)(F(times_real)(square, s), factor);
    tail.low += s_low / (1 + 0.5F * s) + k * KZ_LN2_LOW;
    return F(normalised)(F(plus)(F(ordered_sum)(k * KZ_LN2_HIGH, s), tail));
}

KZ_GENERIC Mask F(is_integer)(Real x)
{
    const Number whole = BY_FORMAT(0x1p23F, 0x1p52);
    return (x >= whole) | ((x + whole) - whole == x);
}

/* The cases that C sets apart, given |x|^y wherever that is an ordinary power. */
KZ_GENERIC Real F(unusual_pow)(Real x, Real y, Real power)
{
    Real a = F(magnitude)(x), b = F(magnitude)(y);
    Mask is_whole = F(is_integer)(b), keeps_sign = is_whole & NOT(F(is_integer)(0.5F * b));
    power = CHOOSE((x < 0) & NOT(is_whole), NAN, power);
    power = CHOOSE((a == 0) | (a == INFINITY), CHOOSE(y > 0, a, CHOOSE(y < 0, 1 / a, y)), power);
    power = CHOOSE(keeps_sign, F(flipped)(power, F(sign_of)(x)), power);
    return CHOOSE((x == 1) | (y == 0), 1, power);
}

/* A square is rounded once, so the simplifier may turn it into a product. */
KZ_GENERIC Real F(any_pow)(Real x, Real y)
{
    const Number saturating = BY_FORMAT(0x1p32F, 0x1p64);
    Wide z = F(times_real)(F(wide_log)(F(magnitude)(x)), F(clamped)(y, -saturating, saturating));
    Real k;
    Wide r = F(exp_reduced)(F(exp_clamped)(z.high), &k);
    r.low += F(clamped)(z.low, -0x1p-10F, 0x1p-10F);
    Real power = F(rounded)(F(plus_real)(ALL(1), F(wide)(r.high, F(exp_tail)(r))));
    power = F(scaled)(power, k);
    if (ANY(NOT(x > 0) | (z.high != z.high)))
        power = F(unusual_pow)(x, y, power);
    return CHOOSE(y == 2, x * x, power);
}

/* Cubes and fourth powers are wide products, where no part of those can overflow or underflow. */
KZ_INLINE Real F(pow)(Real x, Real y)
{
    const Number largest = BY_FORMAT(0x1p16F, 0x1p200);
    Real size = F(magnitude)(x);
    Mask is_product = ((y == 3) | (y == 4)) & (size < largest) & (size > 1 / largest);
    Real power = ANY(NOT(is_product)) ? F(any_pow)(x, y) : x;
    if (!ANY(is_product))
        return power;
    Wide cube = F(times_real)(F(product)(x, x), x);
    Real product = CHOOSE(y == 3, F(rounded)(cube), F(rounded)(F(times_real)(cube, x)));
    return CHOOSE(is_product, product, power);
}

/* Halley's step, which triples the correct bits of a cube root. */
KZ_GENERIC Real F(better_cbrt)(Real x, Real y)
{
    Wide cube = F(times_real)(F(product)(y, y), y);
    return y - y * (((cube.high - x) + cube.low) / (cube.high + cube.high + x));
}

KZ_INLINE Real F(cbrt)(Real x)
{
    Real k, m = F(decomposed)(F(magnitude)(x), &k), third = F(nearest)(k * (1.0F / 3));
    m *= F(two_to)(k - 3 * third);
    Real y = F(better_cbrt)(m, F(cbrt_polynomial)(m));
    y = KZ_REAL_BITS == 64 ? F(better_cbrt)(m, y) : y;
    return CHOOSE(F(magnitude)(k) < INFINITY, F(flipped)(y * F(two_to)(third), F(sign_of)(x)), x);
}

/* Both sides are scaled so that the longer is near 1. */
KZ_INLINE Real F(hypot)(Real x, Real y)
{
    Real a = F(magnitude)(x), b = F(magnitude)(y), k;
    Real longer = F(decomposed)(F(greater)(a, b), &k), shorter = F(scaled)(F(lesser)(b, a), -k);
    Wide square = F(plus)(F(product)(longer, longer), F(product)(shorter, shorter));
    Real length = F(scaled)(F(rounded)(F(root)(square)), k);
    length = CHOOSE(F(magnitude)(k) == INFINITY, a + b, length);
    return CHOOSE((a == INFINITY) | (b == INFINITY), INFINITY, length);
}
