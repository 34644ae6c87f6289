/* The inverse circular functions. Each is a multiple of pi / 2 and a short series, whose argument
 * is at most a half. */

/* quarters pi / 2 + angle, where the first term is 0, 1/2, 1, 3/2 or 2 and is the larger. */
KZ_GENERIC Real F(turned)(Real quarters, Wide angle)
{
    Wide base = F(times_real)(F(wide)(ALL(KZ_HALF_PI_HIGH), ALL(KZ_HALF_PI_LOW)), quarters);
    return F(rounded)(F(plus)(base, angle));
}

/* asin(x) for an x up to a half, and beyond that acos(x), which is 2 asin(sqrt((1 - x) / 2)). */
KZ_GENERIC Wide F(arc)(Real x)
{
    Mask is_near = x <= 0.5F;
    Real z = CHOOSE(is_near, x * x, 0.5F - 0.5F * x);
    Wide s = F(times_exactly)(F(root)(F(wide)(z, ALL(-0.0F))), ALL(2));
    s = F(chosen)(is_near, F(wide)(x, ALL(0)), s);
    return F(wide)(s.high, s.low + s.high * z * F(asin_polynomial)(z));
}

KZ_INLINE Real F(asin)(Real x)
{
    Real a = F(magnitude)(x);
    Wide arc = F(arc)(a);
    Real y = CHOOSE(a <= 0.5F, F(rounded)(arc), F(turned)(ALL(1), F(times_exactly)(arc, ALL(-1))));
    return F(flipped)(y, F(sign_of)(x));
}

KZ_INLINE Real F(acos)(Real x)
{
    Real a = F(magnitude)(x), sign = F(flipped)(ALL(1), F(sign_of)(x));
    Mask is_near = a <= 0.5F;
    Wide arc = F(times_exactly)(F(arc)(a), CHOOSE(is_near, -sign, sign));
    return F(turned)(CHOOSE(is_near, 1, 1 - sign), arc);
}

/* atan(y / x) as quarters and an angle, for an x and a y that are neither negative nor huge. Near
 * the diagonal, the point is turned back by pi / 4. */
KZ_GENERIC Wide F(slope_angle)(Real y, Real x, Real *quarters)
{
    Mask is_steep = y > x + x, is_diagonal = NOT(is_steep) & (y + y > x);
    Real above = CHOOSE(is_steep, -x, CHOOSE(is_diagonal, y - x, y));
    Wide below = F(sum)(CHOOSE(is_steep, y, x), CHOOSE(is_diagonal, y, 0));
    Wide s = F(quotient)(F(wide)(above, ALL(0)), below);
    Real z = s.high * s.high;
    *quarters = CHOOSE(is_steep, 1, CHOOSE(is_diagonal, 0.5F, 0));
    return F(wide)(s.high, s.low * (1 - z) + s.high * z * F(atan_polynomial)(z));
}

KZ_INLINE Real F(atan)(Real x)
{
    Real quarters;
    Wide angle = F(slope_angle)(F(lesser)(ALL(0x1p64F), F(magnitude)(x)), ALL(1), &quarters);
    return F(flipped)(F(turned)(quarters, angle), F(sign_of)(x));
}

/* The point is scaled to lie near the unit circle. That would round a very small y, whose angle is
 * just the quotient. */
KZ_INLINE Real F(atan2)(Real y, Real x)
{
    Real b = F(magnitude)(y), a = F(magnitude)(x), sign = F(flipped)(ALL(1), F(sign_of)(x)), k,
         quarters;
    Mask is_far = (a == INFINITY) | (b == INFINITY);
    if (ANY(is_far | (b == 0))) {
        a = CHOOSE(is_far & (a < INFINITY), 0,
                   CHOOSE((a == INFINITY) | ((b == 0) & (a == 0)), 1, a));
        b = CHOOSE(is_far & (b < INFINITY), 0, CHOOSE(b == INFINITY, 1, b));
    }
    F(decomposed)(F(greater)(a, b), &k);
    Wide angle = F(slope_angle)(F(scaled)(b, -k), F(scaled)(a, -k), &quarters);
    angle = F(chosen)(b / a < TINY * TINY, F(wide)(b / a, ALL(0)), angle);
    quarters = (1 - sign) + sign * quarters;
    return F(flipped)(F(turned)(quarters, F(times_exactly)(angle, sign)), F(sign_of)(y));
}
