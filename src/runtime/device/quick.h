/* Quicker forms of some operations on f32, for kernels that are near their limit of instructions.
 * It follows scalar.h. */

/* ---- A fold that may be reordered may give either of two zeros ---- */

#ifndef KZ_UNORDERED
#define KZ_UNORDERED(extreme, a, b) kz_##extreme##_f32(a, b)
#endif

#define kz_unordered_min(a, b) KZ_UNORDERED(min, a, b)
#define kz_unordered_max(a, b) KZ_UNORDERED(max, a, b)

/* ---- Many divisions by one number ----
 *
 * Given the rounded reciprocal, a product and two multiply-adds give the rounded quotient, unless
 * something overflows or underflows (Brisebarre, Muller and Raina, 2004). */

KZ_INLINE float kz_quick_quotient(float dividend, float divisor, float reciprocal)
{
    if (!KZ_FUSES)
        return dividend / divisor;
    float rough = dividend * reciprocal;
    return kz_fma_f32(kz_fma_f32(-divisor, rough, dividend), reciprocal, rough);
}

/* The least magnitude of a quotient whose remainder has not underflowed. NaN if none will do. */
KZ_INLINE float kz_least_quotient(float reciprocal)
{
    float scale = kz_abs_f32(reciprocal);
    return scale >= 0x1p-100F && scale <= 0x1p100F ? kz_max_f32(scale * 0x1p-78F, 0x1p-100F) : NAN;
}

KZ_RARE float kz_rare_quotient(float dividend, float divisor)
{
    return dividend / divisor;
}

/* An overflow has left a NaN. */
KZ_INLINE bool kz_is_sure(float quotient, float least)
{
    return !KZ_FUSES || kz_abs_f32(quotient) >= least;
}
