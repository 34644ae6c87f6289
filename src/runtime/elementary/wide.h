/* Double-word arithmetic: a number with twice the precision, as a sum of two floats. The sums and
 * products that make one are exact, after Dekker and Knuth. */

typedef struct {
    Real high, low;
} Wide;

KZ_GENERIC Wide F(wide)(Real high, Real low)
{
    Wide x = {high, low};
    return x;
}

KZ_GENERIC Real F(rounded)(Wide x)
{
    return x.high + x.low;
}

KZ_GENERIC Wide F(chosen)(Mask mask, Wide a, Wide b)
{
    return F(wide)(CHOOSE(mask, a.high, b.high), CHOOSE(mask, a.low, b.low));
}

/* The factor is a power of two, or minus one. */
KZ_GENERIC Wide F(times_exactly)(Wide x, Real factor)
{
    return F(wide)(x.high * factor, x.low * factor);
}

/* a + b, where a is a multiple of b's last place, as it is if it is the larger. */
KZ_GENERIC Wide F(ordered_sum)(Real a, Real b)
{
    Real high = a + b;
    return F(wide)(high, b - (high - a));
}

KZ_GENERIC Wide F(sum)(Real a, Real b)
{
    Real high = a + b, taken = high - a;
    return F(wide)(high, (a - (high - taken)) + (b - taken));
}

/* The same number with as much as possible in its high part. */
KZ_GENERIC Wide F(normalised)(Wide x)
{
    return F(ordered_sum)(x.high, x.low);
}

/* a + b, where a.high is as for ordered_sum. */
KZ_GENERIC Wide F(plus)(Wide a, Wide b)
{
    Wide sum = F(ordered_sum)(a.high, b.high);
    return F(wide)(sum.high, sum.low + (a.low + b.low));
}

KZ_GENERIC Wide F(plus_real)(Real a, Wide b)
{
    Wide sum = F(ordered_sum)(a, b.high);
    return F(wide)(sum.high, sum.low + b.low);
}

/* The leading half of a float's bits, by Veltkamp's splitting. */
KZ_GENERIC Real F(leading_half)(Real x)
{
    Real spread = x * BY_FORMAT(0x1.001p12F, 0x1.0000002p27);
    return spread - (spread - x);
}

/* a b + c, rounded once, where c is within a factor of two of -a b. Neither factor may be huge.
 * This is the one place that gains from a fused multiply-add, and it needs none. */
KZ_GENERIC Real F(residual)(Real a, Real b, Real c)
{
#if KZ_FUSES
    return F(fused)(a, b, c);
#else
    Real p = a * b, a1 = F(leading_half)(a), a2 = a - a1, b1 = F(leading_half)(b), b2 = b - b1;
    return (p + c) + ((((a1 * b1 - p) + a1 * b2) + a2 * b1) + a2 * b2);
#endif
}

KZ_GENERIC Wide F(product)(Real a, Real b)
{
    Real high = a * b;
    return F(wide)(high, F(residual)(a, b, -high));
}

KZ_GENERIC Wide F(times_real)(Wide a, Real b)
{
    Wide p = F(product)(a.high, b);
    return F(wide)(p.high, p.low + a.low * b);
}

KZ_GENERIC Wide F(times)(Wide a, Wide b)
{
    Wide p = F(product)(a.high, b.high);
    return F(wide)(p.high, p.low + (a.high * b.low + a.low * b.high));
}

/* The divisor is normalised. */
KZ_GENERIC Wide F(quotient)(Wide a, Wide b)
{
    Real inverse = 1 / b.high, q = a.high * inverse;
    return F(wide)(q, (F(residual)(-q, b.high, a.high) + (a.low - q * b.low)) * inverse);
}

/* The square root of a normalised number. */
KZ_GENERIC Wide F(root)(Wide x)
{
    Real root = F(square_root)(x.high), twice = F(greater)(root + root, ALL(0x1p-100F));
    return F(wide)(root, (F(residual)(-root, root, x.high) + x.low) / twice);
}
