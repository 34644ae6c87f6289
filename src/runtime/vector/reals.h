/* Arithmetic on vectors of floats, and conversions to them. */

/* clang-format off */

/* `a < b ? a : b` for "min", and likewise "max". */
#define KZ_REAL_EXTREME(B, W, V, which, a, b, plainly) \
    KZ_IF(B, KZ_IN_LEAST)(KZ_SSE_2(V, which KZ_OF(W, KZ_REAL), a, b), plainly)

#define KZ_SQRT(B, W, V, a, plainly) KZ_IF(B, KZ_IN_LEAST)( \
    KZ_AVX_1(V, KZ_VEX("v", "") "sqrt" KZ_OF(W, KZ_REAL), a), \
    KZ_IF(B, KZ_IN_NEON)(KZ_NEON_1(W, V, "fsqrt", a), plainly))

/* Gives the sines, and stores the cosines: see elementary/circular.h. */
#define KZ_SINCOS(B, W, a, cosines) KZ_SINCOS_##W(B)(a, cosines)
#define KZ_SINCOS_4(B) KZ_JOIN(kz_sincos_v, B, _f, 32, KZ_CLONE_SUFFIX)
#define KZ_SINCOS_8(B) KZ_JOIN(kz_sincos_v, B, _f, 64, KZ_CLONE_SUFFIX)

/* ---- Rounding ---- */

/* The modes 8 to 11 go to the nearest, down, up and towards zero. */
#define KZ_ROUND(B, W, V, mode, a) KZ_IF(B, KZ_IN_AVX)( \
    KZ_AVX_1(V, KZ_EVEX("vrndscale", "vround") KZ_OF(W, KZ_REAL) " $" #mode ",", a), \
    KZ_IF(B, KZ_IN_NEON)(KZ_NEON_1(W, V, KZ_ROUNDING_##mode, a), KZ_ROUND_BY_ADDING(B, W, V, mode, a)))
#define KZ_ROUNDING_8 "frintn"
#define KZ_ROUNDING_9 "frintm"
#define KZ_ROUNDING_10 "frintp"
#define KZ_ROUNDING_11 "frintz"
#define KZ_SIGNED_4(B) kz_v##B##_s32
#define KZ_SIGNED_8(B) kz_v##B##_s64

/* From `whole_` on, floats have no fraction. So to add that rounds to the nearest, which may be one
 * too far for the other modes. The result has the argument's sign, even if it is zero. */
#define KZ_ROUND_BY_ADDING(B, W, V, mode, a) KZ_WITH(V, \
    typedef KZ_SIGNED_##W(B) Bits_; \
    const V whole_ = KZ_SPLAT(V, (W) == 4 ? 0x1p23 : 0x1p52); \
    const Bits_ sign_ = (Bits_)(a) & (Bits_)KZ_SPLAT(V, -0.0); \
    const V size_ = (V)((Bits_)(a) ^ sign_); \
    const V added_ = (V)((Bits_)whole_ & (size_ < whole_)); \
    result_ = (V)((Bits_)((size_ + added_) - added_) | ((mode) == 11 ? (Bits_){0} : sign_)); \
    if ((mode) == 10) result_ += (V)((Bits_)KZ_SPLAT(V, 1) & (result_ < (a))); \
    else if ((mode) != 8) result_ -= (V)((Bits_)KZ_SPLAT(V, 1) & (result_ > ((mode) == 9 ? (a) : size_))); \
    result_ = (V)((Bits_)result_ | sign_))

/* ---- Multiply-adds ---- */

/* By built-in functions, into which a C compiler can fold a negation or a load. */
#if defined __clang__ && __clang_major__ >= 17
#define KZ_FMA(B, W, V, a, b, c, plainly) __builtin_elementwise_fma(a, b, c)
#else
#define KZ_FMA(B, W, V, a, b, c, plainly) KZ_IF(B, KZ_IN_AVX)(KZ_FMA_##B##_##W(a, b, c), \
    KZ_IF(B, KZ_IN_NEON)(KZ_WITH(V, result_ = (c); \
        __asm__("fmla %0" KZ_OF(W, KZ_SHAPE) ", %1" KZ_OF(W, KZ_SHAPE) ", %2" KZ_OF(W, KZ_SHAPE) \
                : "+w"(result_) : "w"(a), "w"(b))), plainly))
#define KZ_FMA_16_4 __builtin_ia32_vfmaddps
#define KZ_FMA_16_8 __builtin_ia32_vfmaddpd
#define KZ_FMA_32_4 __builtin_ia32_vfmaddps256
#define KZ_FMA_32_8 __builtin_ia32_vfmaddpd256
#define KZ_FMA_64_4(a, b, c) __builtin_ia32_vfmaddps512_mask(a, b, c, 0xffff, 4)
#define KZ_FMA_64_8(a, b, c) __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xff, 4)
#endif

/* As kz_mad_f32 or kz_mad_f64 in each lane. */
#define KZ_MAD(B, W, V, a, b, c) KZ_MAD_IF(KZ_FUSES)(B, W, V, a, b, c)
#define KZ_MAD_IF(fuses) KZ_GLUE(KZ_MAD_IF_, fuses)
#define KZ_MAD_IF_0(B, W, V, a, b, c) ((a) * (b) + (c))
#define KZ_MAD_IF_1(B, W, V, a, b, c) KZ_FMA(B, W, V, a, b, c, KZ_BY_LANES(V, (W) == 4 \
    ? kz_fma_f32(KZ_IN(float, a), KZ_IN(float, b), KZ_IN(float, c)) \
    : kz_fma_f64(KZ_IN(double, a), KZ_IN(double, b), KZ_IN(double, c))))

/* ---- Conversions ---- */

/* Lanes of 4 bytes to f64s, which gcc does in halves. `from` is "dq" for signed integers or "ps" for
 * floats, and `a` has at least 16 bytes. */
#define KZ_TO_DOUBLES(B, W, V, from, a, plainly) \
    KZ_IF(B, KZ_IN_AVX)(KZ_AVX_1(V, "vcvt" from "2pd", a), plainly)

/* Finite f32s to i32s. Any that is too large gives the least of those, as it does on x86. */
#define KZ_TO_INTS(B, W, V, a) KZ_IF(B, KZ_IN_LEAST)(KZ_AVX_1(V, KZ_VEX("v", "") "cvttps2dq", a), \
    KZ_WITH(V, V fits_ = (V)((a) < 0x1p31F) & (V)((a) > -0x1p31F); \
            result_ = (V)KZ_CONVERT(kz_v##B##_s32, (kz_v##B##_f32)((V)(a) & fits_)); \
            result_ |= ~fits_ & 0x80000000U))

/* Whether there are instructions between integers of 8 bytes and such floats. */
#define KZ_CONVERTS_LONGS(B, W) KZ_EVEX(1, KZ_NEON((W) == 8, 0))

/* Integers of 8 bytes to f64s. Each half becomes the fraction of a float that holds it exactly, so
 * only their sum rounds. `bias` is 0, or 2^31 if they have signs. */
#define KZ_FROM_LONGS(B, W, V, bias, a, plainly) KZ_EITHER(KZ_EVEX, KZ_NEON)(plainly, \
    (((V)((a) >> 32 ^ (0x4530000000000000U + (bias))) - (0x1p84 + 0x1p52 + 0x1p32 * (bias))) + \
     (V)(((a) & 0xffffffff) | 0x4330000000000000U)))

/* Likewise B bytes of them to f32s, which clang would round twice on NEON. One that is too long for
 * an f64 has its last 11 bits replaced by one above them, which says whether any was set. */
#define KZ_LONGS_TO_SINGLES(V, B, bias, a, plainly) KZ_EVEX(plainly, KZ_WITH(V, \
    kz_v##B##_i64 is_short_ = (kz_v##B##_i64)(((a) + ((uint64_t)(bias) << 21)) >> 53 == 0); \
    kz_v##B##_i64 kept_ = KZ_BLEND(kz_v##B##_i64, is_short_, a, \
                                   ((a) | (((a) & 0x7ff) + 0x7ff)) & ~(uint64_t)0x7ff); \
    result_ = KZ_CONVERT(V, KZ_FROM_LONGS(B, 8, kz_v##B##_f64, bias, kept_, ((bias) \
        ? KZ_CONVERT(kz_v##B##_f64, (kz_v##B##_s64)kept_) : KZ_CONVERT(kz_v##B##_f64, kept_))))))

/* ---- f16, which is held as f32. Every processor with AVX2 has F16C. ---- */

/* The floats that the f16s with these bits are. `padded` is `a` in at least 16 bytes. */
#define KZ_FROM_HALVES(B, W, V, padded, a) KZ_IF(B, KZ_IN_AVX)(KZ_AVX_1(V, "vcvtph2ps", padded), \
    KZ_IF(B, KZ_IN_NEON)( \
        KZ_WITH(V, __asm__("fcvtl %0.4s, %1.4h" : "=w"(result_) : "w"(padded))), \
        KZ_BY_LANES(V, kz_from_bits_f16(KZ_IN(int16_t, a)))))

/* The bits of the f16s nearest to B bytes of floats. */
#define KZ_TO_HALVES(V, B, a) KZ_IF(B, KZ_IN_AVX)(KZ_WITH(V, \
    KZ_HALVES_##B padded_; \
    __asm__("vcvtps2ph $0, %1, %0" : "=v"(padded_) : "v"(a)); \
    __builtin_memcpy(&result_, &padded_, sizeof result_)), \
    KZ_IF(B, KZ_IN_NEON)(KZ_WITH(V, __asm__("fcvtn %0.4h, %1.4s" : "=w"(result_) : "w"(a))), \
                         KZ_BY_LANES(V, kz_to_bits_f16(KZ_IN(float, a)))))
#define KZ_HALVES_16 kz_v16_i16
#define KZ_HALVES_32 kz_v16_i16
#define KZ_HALVES_64 kz_v32_i16

/* clang-format on */
