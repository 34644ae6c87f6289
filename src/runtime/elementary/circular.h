/* sin, cos and tan, of radians and of half turns. They write an angle as k pi / 2 + r, where k is
 * an integer, of which only the low bits matter, and r is at most about pi / 4. */

typedef struct {
    Wide r;
    Bits k;
} F(Angle);

#if KZ_VECTOR_BYTES == 0
/* The 64 bits of 2 / pi from some position on. */
KZ_GENERIC uint64_t F(two_over_pi_from)(int position)
{
    int word = position / 64, skipped = position % 64;
    return F(two_over_pi)[word] << skipped | F(two_over_pi)[word + 1] >> 1 >> (63 - skipped);
}

/* Payne and Hanek's reduction, for any finite x above 1. The bits of 2 / pi that would give whole
 * turns are skipped, and the next 192 are multiplied as integers. */
KZ_RARE F(Angle) F(huge_angle)(Real x)
{
    const uint64_t half_pi = 0xc90fdaa22168c235U, unit = (uint64_t)1 << FRACTION_BITS;
    uint64_t m = F(encoding)(x) % unit + unit;
    int position = (int)(F(encoding)(x) / unit) - BY_FORMAT(127, 1023) - FRACTION_BITS + 62;
    uint64_t second = F(two_over_pi_from)(position + 64);
    uint64_t low = m * second + kz_product_high(m, F(two_over_pi_from)(position + 128));
    uint64_t high =
        m * F(two_over_pi_from)(position) + kz_product_high(m, second) + (low < m * second);

    /* That is in quarter turns, with two bits before the point. The nearest one is taken away. */
    uint64_t is_short = high >> 61 & 1, k = (high >> 62) + is_short;
    high = (high << 2 | low >> 62) ^ -is_short;
    low = low << 2 ^ -is_short;
    int zeros = (int)KZ_LEADING_ZEROS(high | 1);
    uint64_t r = kz_product_high(high << zeros | low >> 1 >> (63 - zeros), half_pi);
    Real scale = F(two_to)((Real)(-63 - zeros)) * (is_short ? -1 : 1);
    const uint64_t rest = r % ((uint64_t)1 << (63 - FRACTION_BITS));
    F(Angle) angle = {F(ordered_sum)((Real)(r - rest) * scale, (Real)rest * scale), (Bits)k};
    return angle;
}
#endif

/* Cody and Waite's reduction, with pi / 2 in three parts, for an x that is not negative. */
KZ_GENERIC F(Angle) F(radians)(Real x)
{
    Real shifted = x * KZ_TWO_OVER_PI + ROUNDER, k = shifted - ROUNDER;
    Wide second = F(product)(k, ALL(-KZ_HALF_PI_LOW));
    Wide r = F(ordered_sum)(F(residual)(k, ALL(-KZ_HALF_PI_HIGH), x), second.high);
    F(Angle)
    angle = {F(wide)(r.high, r.low + (second.low - k * KZ_HALF_PI_LOWER)), F(encoding)(shifted)};
    const Number huge = BY_FORMAT(0x1p17F, 0x1p36);
    if (ANY(x > huge)) {
        for (int i = 0; i < LANES; i++) {
            if (!(LANE(x, i) > huge && LANE(x, i) < INFINITY))
                continue;
            SCALAR(Angle) own = SCALAR(huge_angle)(LANE(x, i));
            LANE(angle.r.high, i) = own.r.high;
            LANE(angle.r.low, i) = own.r.low;
            LANE(angle.k, i) = own.k;
        }
    }
    return angle;
}

/* Half turns are reduced exactly: by fours, and then by halves. */
KZ_GENERIC F(Angle) F(half_turns)(Real x)
{
    const Number fours = BY_FORMAT(0x1p25F, 0x1p54);
    x -= CHOOSE(x < fours, (x + fours) - fours, x);
    Real shifted = (x + x) + ROUNDER, quarters = (x + x) - (shifted - ROUNDER);
    Wide r = F(times_real)(F(wide)(ALL(KZ_HALF_PI_HIGH), ALL(KZ_HALF_PI_LOW)), quarters);
    r.low = CHOOSE(F(magnitude)(quarters) < BY_FORMAT(0x1p-64F, 0x1p-512), 0, r.low);
    F(Angle) angle = {r, F(encoding)(shifted)};
    return angle;
}

/* sin(k pi / 2 + r), which is the sine or the cosine of r, or minus that. Both are a leading term,
 * a correction to that, and a series, so each lane picks its own terms. */
KZ_GENERIC Real F(sine)(Wide r, Bits k)
{
    Real x = r.high, z = x * x, w = F(fused)(z, ALL(-0.5F), ALL(1));
    Mask is_cosine = F(is_odd)(k);
    Real lost = F(fused)(z, ALL(-0.5F), 1 - w);
    Real correction = CHOOSE(is_cosine, lost - x * r.low, r.low * w);
    Real series = CHOOSE(is_cosine, z, x) * z * F(sin_or_cos_polynomial)(z, is_cosine);
    return F(flipped)(CHOOSE(is_cosine, w, x) + (correction + series),
                      k << (KZ_REAL_BITS - 2) & SIGN_BIT);
}

/* With t = tan(r / 2), tan(r) is 2 t / (1 - t^2), and a quarter turn later minus its inverse. */
KZ_GENERIC Real F(tangent)(Wide r, Bits k)
{
    Real z = 0.25F * r.high * r.high;
    Wide twice = F(ordered_sum)(r.high, r.low * (1 + z) + r.high * z * F(tan_polynomial)(z));
    Wide rest = F(plus_real)(ALL(1), F(times_exactly)(F(times)(twice, twice), ALL(-0.25F)));
    Mask is_odd = F(is_odd)(k);
    Real y =
        F(rounded)(F(quotient)(F(chosen)(is_odd, rest, twice), F(chosen)(is_odd, twice, rest)));
    return F(flipped)(y, k << (KZ_REAL_BITS - 1));
}

KZ_GENERIC Real F(sin)(Real x)
{
    F(Angle) angle = F(radians)(F(magnitude)(x));
    return F(flipped)(F(sine)(angle.r, angle.k), F(sign_of)(x));
}

KZ_GENERIC Real F(cos)(Real x)
{
    F(Angle) angle = F(radians)(F(magnitude)(x));
    return F(sine)(angle.r, angle.k + 1);
}

/* Gives the sine, and stores the cosine, with the bits that those two give. Between them they have
 * one reduction, and both series of F(sine). */
KZ_GENERIC Real F(sincos)(Real x, Real *cosine)
{
    F(Angle) angle = F(radians)(F(magnitude)(x));
    Real r = angle.r.high, z = r * r, w = F(fused)(z, ALL(-0.5F), ALL(1));
    Real lost = F(fused)(z, ALL(-0.5F), 1 - w);
    Real odd = r + (angle.r.low * w + r * z * F(sin_polynomial)(z));
    Real even = w + ((lost - r * angle.r.low) + z * z * F(cos_polynomial)(z));
    Mask is_swapped = F(is_odd)(angle.k);
    Bits turns = angle.k << (KZ_REAL_BITS - 2);
    *cosine = F(flipped)(CHOOSE(is_swapped, odd, even), (turns ^ turns << 1) & SIGN_BIT);
    return F(flipped)(CHOOSE(is_swapped, even, odd), (turns ^ F(encoding)(x)) & SIGN_BIT);
}

KZ_INLINE Real F(tan)(Real x)
{
    F(Angle) angle = F(radians)(F(magnitude)(x));
    return F(flipped)(F(tangent)(angle.r, angle.k), F(sign_of)(x));
}

/* Zeros and infinities have the signs that IEEE 754 gives them. */
KZ_GENERIC Real F(sine_of_half_turns)(Wide r, Bits k)
{
    Real y = F(sine)(r, k);
    return CHOOSE(y == 0, F(magnitude)(y), y);
}

KZ_INLINE Real F(sinpi)(Real x)
{
    F(Angle) angle = F(half_turns)(F(magnitude)(x));
    return F(flipped)(F(sine_of_half_turns)(angle.r, angle.k), F(sign_of)(x));
}

KZ_INLINE Real F(cospi)(Real x)
{
    F(Angle) angle = F(half_turns)(F(magnitude)(x));
    return F(sine_of_half_turns)(angle.r, angle.k + 1);
}

KZ_INLINE Real F(tanpi)(Real x)
{
    F(Angle) angle = F(half_turns)(F(magnitude)(x));
    Real on_axis = CHOOSE(F(is_odd)(angle.k), INFINITY, 0);
    on_axis = F(flipped)(on_axis, angle.k << (KZ_REAL_BITS - 2) & SIGN_BIT);
    Real y = CHOOSE(angle.r.high == 0, on_axis, F(tangent)(angle.r, angle.k));
    return F(flipped)(y, F(sign_of)(x));
}
