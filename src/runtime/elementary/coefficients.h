/* Written by scripts/coefficients. */

#define KZ_LN2_HIGH BY_FORMAT(0x1.62e4p-1F, 0x1.62e42fefa38p-1)
#define KZ_LN2_LOW BY_FORMAT(0x1.7f7d1cp-20F, 0x1.ef35793c7673p-45)
#define KZ_HALF_PI_HIGH BY_FORMAT(0x1.921fb6p0F, 0x1.921fb54442d18p0)
#define KZ_HALF_PI_LOW BY_FORMAT(-0x1.777a5cp-25F, 0x1.1a62633145c07p-54)
#define KZ_HALF_PI_LOWER BY_FORMAT(-0x1.ee59dap-50F, -0x1.f1976b7ed8fbcp-110)
#define KZ_LOG2_E_HIGH BY_FORMAT(0x1.715476p0F, 0x1.71547652b82fep0)
#define KZ_LOG2_E_LOW BY_FORMAT(0x1.4ae0cp-26F, 0x1.777d0ffda0d24p-56)
#define KZ_LOG10_E_HIGH BY_FORMAT(0x1.bcb7b2p-2F, 0x1.bcb7b1526e50ep-2)
#define KZ_LOG10_E_LOW BY_FORMAT(-0x1.5b235ep-27F, 0x1.95355baaafad3p-57)
#define KZ_LOG10_2_HIGH BY_FORMAT(0x1.344p-2F, 0x1.34413509f78p-2)
#define KZ_LOG10_2_LOW BY_FORMAT(0x1.3509f8p-18F, 0x1.fef311f12b358p-46)
#define KZ_TWELFTH_HIGH BY_FORMAT(0x1.555556p-4F, 0x1.5555555555555p-4)
#define KZ_TWELFTH_LOW BY_FORMAT(-0x1.555556p-29F, 0x1.5555555555555p-58)
#define KZ_TWO_OVER_PI BY_FORMAT(0x1.45f306p-1F, 0x1.45f306dc9c883p-1)
#define KZ_SQRT_HALF BY_FORMAT(0x1.6a09e6p-1F, 0x1.6a09e667f3bcdp-1)

/* exp(x) = 1 + x + x^2 p(x) */
KZ_GENERIC Real F(exp_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-28 */
    Real x2 = x * x;
    return 0x1.fffffcp-2F +
           x * (0x1.55549p-3F + x * 0x1.55589ep-5F + x2 * (0x1.123abcp-7F + x * 0x1.6a624cp-10F));
#else /* within 2^-57 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    Real x8 = x4 * x4;
    return 0x1.000000000000ap-1 +
           x * (0x1.55555555554fdp-3 + x * 0x1.555555555069cp-5 +
                x2 * (0x1.1111111126ecbp-7 + x * 0x1.6c16c18482215p-10) +
                x4 * (0x1.a01a012edf548p-13 + x * 0x1.a01999392aaffp-16 +
                      x2 * (0x1.71df1af29691dp-19 + x * 0x1.28ae252d65abbp-22)) +
                x8 * 0x1.ad904c21e99cbp-26);
#endif
}

/* exp(x) = 1 + x + x^2 / 2 + x^3 p(x) */
KZ_GENERIC Real F(wide_exp_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-32 */
    Real x2 = x * x;
    return 0x1.555552p-3F +
           x * (0x1.5554e8p-5F + x * 0x1.1115dp-7F + x2 * (0x1.6d4cccp-10F + x * 0x1.9a596ap-13F));
#else /* within 2^-63 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    Real x8 = x4 * x4;
    return 0x1.555555555555ap-3 +
           x * (0x1.555555555552bp-5 + x * 0x1.111111110f156p-7 +
                x2 * (0x1.6c16c16c2963bp-10 + x * 0x1.a01a01b1ee1b8p-13) +
                x4 * (0x1.a01a0146d1b9bp-16 + x * 0x1.71ddf36b63256p-19 +
                      x2 * (0x1.27e5a4e595871p-22 + x * 0x1.af66f1d26a0c6p-26)) +
                x8 * 0x1.1e43b466848d3p-29);
#endif
}

/* 2 atanh(s) = s (2 + x p(x)), where x = s^2 */
KZ_GENERIC Real F(log_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-30 */
    return 0x1.55557ap-1F + x * (0x1.995ed8p-2F + x * 0x1.31e03cp-2F);
#else /* within 2^-59 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return 0x1.5555555555592p-1 + x * (0x1.999999997ff56p-2 + x * 0x1.24924941dc8fep-2 +
                                       x2 * (0x1.c71c5218af46dp-3 + x * 0x1.74663bfeadc9ap-3) +
                                       x4 * (0x1.39a200e6ddbf5p-3 + x * 0x1.2f02cbbe7eef8p-3));
#endif
}

/* 2 atanh(s / 2) = s (1 + x / 12 + x^2 p(x)) */
KZ_GENERIC Real F(wide_log_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-36 */
    return 0x1.999ap-7F + x * (0x1.245282p-9F + x * 0x1.dfa07cp-12F);
#else /* within 2^-66 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return 0x1.9999999999b2fp-7 + x * (0x1.2492492457f38p-9 + x * 0x1.c71c722d3e691p-12 +
                                       x2 * (0x1.745ce9f07ac09p-14 + x * 0x1.3b1ee9c77b6b2p-16) +
                                       x4 * (0x1.0f801c19890dap-18 + x * 0x1.0e40eb72805ffp-20));
#endif
}

/* cos(s) = 1 - x / 2 + x^2 p(x) under the mask, and elsewhere sin(s) = s (1 + x p(x)) */
KZ_GENERIC Real F(sin_or_cos_polynomial)(Real x, Mask mask)
{
#if KZ_REAL_BITS == 32 /* within 2^-27 */
    return CHOOSE(mask, 0x1.555548p-5F, -0x1.555544p-3F) +
           x * (CHOOSE(mask, -0x1.6c0b08p-10F, 0x1.1106aep-7F) +
                x * CHOOSE(mask, 0x1.999a6cp-16F, -0x1.990f92p-13F));
#else /* within 2^-57 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return CHOOSE(mask, 0x1.555555555554bp-5, -0x1.5555555555548p-3) +
           x * (CHOOSE(mask, -0x1.6c16c16c15016p-10, 0x1.111111110f75dp-7) +
                x * CHOOSE(mask, 0x1.a01a019c8f3f9p-16, -0x1.a01a019bf2245p-13) +
                x2 * (CHOOSE(mask, -0x1.27e4f7f19e747p-22, 0x1.71de355f0807p-19) +
                      x * CHOOSE(mask, 0x1.1ee9dbd21dc07p-29, -0x1.ae5e5475213aep-26)) +
                x4 * CHOOSE(mask, -0x1.8fa682cb3552cp-37, 0x1.5d8e364688fdp-33));
#endif
}

/* sin(s) = s (1 + x p(x)), as above */
KZ_GENERIC Real F(sin_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-27 */
    return -0x1.555544p-3F + x * (0x1.1106aep-7F + x * -0x1.990f92p-13F);
#else /* within 2^-57 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return -0x1.5555555555548p-3 + x * (0x1.111111110f75dp-7 + x * -0x1.a01a019bf2245p-13 +
                                        x2 * (0x1.71de355f0807p-19 + x * -0x1.ae5e5475213aep-26) +
                                        x4 * 0x1.5d8e364688fdp-33);
#endif
}

/* cos(s) = 1 - x / 2 + x^2 p(x), as above */
KZ_GENERIC Real F(cos_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-32 */
    return 0x1.555548p-5F + x * (-0x1.6c0b08p-10F + x * 0x1.999a6cp-16F);
#else /* within 2^-63 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return 0x1.555555555554bp-5 + x * (-0x1.6c16c16c15016p-10 + x * 0x1.a01a019c8f3f9p-16 +
                                       x2 * (-0x1.27e4f7f19e747p-22 + x * 0x1.1ee9dbd21dc07p-29) +
                                       x4 * -0x1.8fa682cb3552cp-37);
#endif
}

/* s coth(s) = 1 + x p(x) */
KZ_GENERIC Real F(coth_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-29 */
    Real x2 = x * x;
    return 0x1.555552p-2F + x * (-0x1.6c11cep-6F + x * 0x1.14533ap-9F + x2 * -0x1.8d571cp-13F);
#else /* within 2^-61 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return 0x1.5555555555554p-2 +
           x * (-0x1.6c16c16c165c2p-6 + x * 0x1.1566abbfba50ap-9 +
                x2 * (-0x1.bbd778e82c2f5p-13 + x * 0x1.66a8e020a9ee1p-16) +
                x4 * (-0x1.227d8c678a38p-19 + x * 0x1.d65381a775ed7p-23 +
                      x2 * (-0x1.75daea2cda367p-26 + x * 0x1.e8ecc0b9715d4p-30)));
#endif
}

/* tan(s) = s (1 + x p(x)) */
KZ_GENERIC Real F(tan_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-28 */
    Real x2 = x * x;
    return 0x1.555536p-2F + x * (0x1.111ffcp-3F + x * 0x1.b5c026p-5F + x2 * 0x1.a536eep-6F);
#else /* within 2^-58 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return 0x1.5555555555575p-2 +
           x * (0x1.111111110d0d6p-3 + x * 0x1.ba1ba1bfb1a19p-5 +
                x2 * (0x1.664f469c5e3bdp-6 + x * 0x1.226e92acf2ed4p-7) +
                x4 * (0x1.d6be47dfdfc2dp-9 + x * 0x1.7f28d32120694p-10 +
                      x2 * (0x1.24f869d67c3c3p-11 + x * 0x1.59398c2648a4ep-12)));
#endif
}

/* atan(s) = s (1 + x p(x)) */
KZ_GENERIC Real F(atan_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-31 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return -0x1.555552p-2F +
           x * (0x1.999744p-3F + x * -0x1.24503p-3F + x2 * (0x1.c07266p-4F + x * -0x1.480d2ep-4F) +
                x4 * 0x1.3fd504p-5F);
#else /* within 2^-62 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    Real x8 = x4 * x4;
    return -0x1.5555555555552p-2 +
           x * (0x1.99999999990dcp-3 + x * -0x1.249249245394ap-3 +
                x2 * (0x1.c71c71ab030c4p-4 + x * -0x1.745d139176818p-4) +
                x4 * (0x1.3b1360d6d7227p-4 + x * -0x1.110c72e5b7d23p-4 +
                      x2 * (0x1.e182f3d94de2fp-5 + x * -0x1.ac734c9858d3ap-5)) +
                x8 * (0x1.77fe6dd86a296p-5 + x * -0x1.3022ac5ba87f4p-5 +
                      x2 * (0x1.83b826ed9d49fp-6 + x * -0x1.124fb41c0e1cap-7)));
#endif
}

/* asin(s) = s (1 + x p(x)) */
KZ_GENERIC Real F(asin_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-31 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return 0x1.55554cp-3F + x * (0x1.33389ep-4F + x * 0x1.6caab6p-5F +
                                 x2 * (0x1.04af34p-5F + x * 0x1.d7924cp-7F) + x4 * 0x1.33d432p-5F);
#else /* within 2^-59 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    Real x8 = x4 * x4;
    return 0x1.5555555555577p-3 +
           x * (0x1.333333332e133p-4 + x * 0x1.6db6db721247bp-5 +
                x2 * (0x1.f1c71a95003p-6 + x * 0x1.6e8bdedebf89cp-6) +
                x4 * (0x1.1c49f077d7db3p-6 + x * 0x1.ca1f8af1b1f6ap-7 +
                      x2 * (0x1.75859daf3984p-7 + x * 0x1.613c1e6252f69p-7)) +
                x8 * (0x1.e5fbe941a72afp-9 + x * 0x1.639a891d5a618p-6 +
                      x2 * (-0x1.57fad0a54367dp-6 + x * 0x1.0b45e9e9aa265p-5)));
#endif
}

/* cbrt(x) = p(x) */
KZ_GENERIC Real F(cbrt_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-10 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return 0x1.a85b4ep-2F + x * (0x1.0e3e1ep0F + x * -0x1.885242p-1F +
                                 x2 * (0x1.900094p-2F + x * -0x1.b0c098p-4F) + x4 * 0x1.76543p-7F);
#else /* within 2^-10 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return 0x1.a85b4e3ca1ae9p-2 + x * (0x1.0e3e1d67835b1p0 + x * -0x1.88523f45f4634p-1 +
                                       x2 * (0x1.9000907ddb809p-2 + x * -0x1.b0c094ec1678ep-4) +
                                       x4 * 0x1.76542ed49b14ep-7);
#endif
}

/* erf(s) = s (1 + p(x)) */
KZ_GENERIC Real F(erf_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-29 */
    Real x2 = x * x;
    return 0x1.06eba8p-3F +
           x * (-0x1.812734p-2F + x * 0x1.ce255p-4F + x2 * (-0x1.b66a9ap-6F + x * 0x1.35616p-8F));
#else /* within 2^-56 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    return 0x1.06eba8214db68p-3 +
           x * (-0x1.812746b03798ep-2 + x * 0x1.ce2f21a03b61ep-4 +
                x2 * (-0x1.b82ce30e544fep-6 + x * 0x1.565bcbcbe0698p-8) +
                x4 * (-0x1.c02d44bf2a76ep-11 + x * 0x1.f98c41b43b6a4p-14 +
                      x2 * (-0x1.f20a62f22a979p-17 + x * 0x1.8a835db3702b2p-20)));
#endif
}

/* erfc(a) = exp(-a^2) (1 + p(x)) / (1.625 a + 0.8125), where x = (a - 3) / (a + 3) */
KZ_GENERIC Real F(erfc_polynomial)(Real x)
{
#if KZ_REAL_BITS == 32 /* within 2^-28 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    Real x8 = x4 * x4;
    return 0x1.280b14p-6F +
           x * (-0x1.c358cap-4F + x * -0x1.3c9324p-5F + x2 * (0x1.af734cp-4F + x * -0x1.8cf16p-4F) +
                x4 * (0x1.c6dc86p-5F + x * -0x1.3c56b4p-6F +
                      x2 * (0x1.fcf2f2p-10F + x * 0x1.86ee6cp-10F)) +
                x8 * -0x1.c143b6p-12F);
#else /* within 2^-58 */
    Real x2 = x * x;
    Real x4 = x2 * x2;
    Real x8 = x4 * x4;
    Real x16 = x8 * x8;
    return 0x1.280b13da6ef76p-6 +
           x * (-0x1.c358d7b0e1a8bp-4 + x * -0x1.3c931b080a69dp-5 +
                x2 * (0x1.af7586cd45326p-4 + x * -0x1.8cf1582f5b9f8p-4) +
                x4 * (0x1.c6a881c2e6d4fp-5 + x * -0x1.3c6edf49890cp-6 +
                      x2 * (0x1.0d5ebf9855a72p-9 + x * 0x1.9246a3bc33dabp-10)) +
                x8 * (-0x1.4c3232077c51ap-11 + x * -0x1.665ef6071e3cep-14 +
                      x2 * (0x1.aa52a0e54a7e8p-14 + x * 0x1.0dda72f53661ap-18) +
                      x4 * (-0x1.1200916e4a1f1p-16 + x * -0x1.3e51485cd0e74p-21 +
                            x2 * (0x1.7aaaf9970d0bcp-19 + x * 0x1.330eb4a75cb69p-22))) +
                x16 * (-0x1.0c9883b4688bdp-21 + x * -0x1.d101e19113b4ap-24 +
                       x2 * (0x1.5bf649a525168p-24 + x * 0x1.d152e2e26fa2ap-26) +
                       x4 * (-0x1.330791af41d57p-27 + x * -0x1.be80278f13691p-29)));
#endif
}

/* The bits of 2 / pi, from those that are worth 2^63 down. */
#if KZ_VECTOR_BYTES == 0
KZ_TABLE uint64_t F(two_over_pi)[] = {
    0U,
    11743562013128004905U,
    18169587780923219392U,
    15808362127397457985U,
    18325537948574664033U,
    13196794004601950944U,
#if KZ_REAL_BITS == 64
    452944820249399836U,
    18311050168422213438U,
    16754012890938950788U,
    16833452818741296705U,
    4148332274289687028U,
    11278244420634880059U,
    2303758334597371919U,
    17235013589178936607U,
    7869616827067468215U,
    5712322887342352941U,
    8441921394348257659U,
    4397547296490951402U,
    7780917995555872008U,
    6197850593633725355U,
#endif
};
#endif
