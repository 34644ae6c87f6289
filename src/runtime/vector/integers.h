/* Arithmetic on vectors of integers, where C has no operator or makes poor code of one. */

/* clang-format off */

/* `which` is "min" or "max", and `sign` is "s" or "u". */
#define KZ_EXTREME(B, W, V, which, sign, a, b, plainly) KZ_IF(B, KZ_OF(W, KZ_SET))( \
    KZ_AVX_2(V, "vp" which sign KZ_OF(W, KZ_LETTER), a, b), \
    KZ_BOTH(KZ_IF(B, KZ_IN_NEON), KZ_NEON_HAS_EXTREME_##W)(KZ_NEON_2(W, V, sign which, a, b), plainly))
#define KZ_NEON_HAS_EXTREME_1 KZ_YES
#define KZ_NEON_HAS_EXTREME_2 KZ_YES
#define KZ_NEON_HAS_EXTREME_4 KZ_YES
#define KZ_NEON_HAS_EXTREME_8 KZ_NO

/* Integers to wider ones. `how` is "sx" or "zx", for signs or zeros, and the letter of their width.
 * `a` has at least 16 bytes. */
#define KZ_EXTEND(B, W, V, how, a, plainly) \
    KZ_IF(B, KZ_IN_AVX)(KZ_AVX_1(V, "vpmov" how KZ_OF(W, KZ_LETTER), a), plainly)

/* Likewise from a vector of the type N in memory. */
#define KZ_LOAD_EXTENDED(B, W, V, how, N, place, plainly) KZ_IF(B, KZ_IN_AVX)(KZ_WITH(V, \
    __asm__("vpmov" how KZ_OF(W, KZ_LETTER) " %1, %0" : "=v"(result_) : "m"(KZ_AT(N, place)))), plainly)

/* ---- Products ---- */

/* In each lane of 8 bytes, the product of the low halves: without signs, and with them. */
#define KZ_UMUL_HALVES(B, W, V, a, b) KZ_IF(B, KZ_IN_LEAST)(KZ_SSE_2(V, "pmuludq", a, b), \
    KZ_IF(B, KZ_IN_NEON)(KZ_NEON_HALVES(V, "umull", a, b), \
                         (((V)(a) & 0xffffffff) * ((V)(b) & 0xffffffff))))
#define KZ_MUL_HALVES(B, W, V, a, b) KZ_IF(B, KZ_IN_AVX)(KZ_AVX_2(V, "vpmuldq", a, b), \
    KZ_IF(B, KZ_IN_NEON)(KZ_NEON_HALVES(V, "smull", a, b), \
                         (V)(((kz_v##B##_s64)((a) << 32) >> 32) * ((kz_v##B##_s64)((b) << 32) >> 32))))
#define KZ_NEON_HALVES(V, name, a, b) KZ_WITH(V, __asm__(name " %0.2d, %1.2s, %2.2s" : "=w"(result_) \
    : "w"(KZ_CONVERT(kz_v8_i32, (V)(a))), "w"(KZ_CONVERT(kz_v8_i32, (V)(b)))))

/* The high halves of the products of unsigned lanes of 2 or 4 bytes. */
#define KZ_UMULHI(B, W, V, a, b) KZ_UMULHI_##W(B, V, a, b)
#define KZ_UMULHI_2(B, V, a, b) KZ_IF(B, KZ_IN_LEAST)(KZ_SSE_2(V, "pmulhuw", a, b), \
    KZ_IF(B, KZ_IN_NEON)(KZ_NEON_HIGH(V, ".4s", ".4h", ".8h", a, b), \
                         KZ_BY_LANES(V, kz_umulhi_i16(KZ_IN(int16_t, a), KZ_IN(int16_t, b)))))
#define KZ_UMULHI_4(B, V, a, b) KZ_IF(B, KZ_IN_NEON)(KZ_NEON_HIGH(V, ".2d", ".2s", ".4s", a, b), \
    KZ_HIGH_BY_HALVES(B, V, kz_v##B##_i64, a, b))
#define KZ_HIGH_BY_HALVES(B, V, L, a, b) ((V)(KZ_UMUL_HALVES(B, 8, L, a, b) >> 32 | \
    (KZ_UMUL_HALVES(B, 8, L, (L)(a) >> 32, (L)(b) >> 32) & 0xffffffff00000000U)))
#define KZ_NEON_HIGH(V, wide, half, whole, a, b) KZ_WITH(V, V upper_; __asm__( \
    "umull2 %1" wide ", %2" whole ", %3" whole "\n\t" "umull %0" wide ", %2" half ", %3" half "\n\t" \
    "uzp2 %0" whole ", %0" whole ", %1" whole : "=w"(result_), "=&w"(upper_) : "w"(a), "w"(b)))

/* Adds each product of the signed lanes of 2 bytes in `a` and `b` to some lane of `sums`. */
#define KZ_DOT(B, W, V, sums, a, b) KZ_IF(B, KZ_IN_LEAST)(((sums) + KZ_SSE_2(V, "pmaddwd", a, b)), \
    KZ_IF(B, KZ_IN_NEON)(KZ_WITH(V, result_ = (sums); \
        __asm__("smlal %0.4s, %1.4h, %2.4h\n\tsmlal2 %0.4s, %1.8h, %2.8h" \
                : "+&w"(result_) : "w"(a), "w"(b))), \
        ((sums) + KZ_UPPER_HALVES(B, V, a) * KZ_UPPER_HALVES(B, V, b) + \
         KZ_UPPER_HALVES(B, V, (V)(a) << 16) * KZ_UPPER_HALVES(B, V, (V)(b) << 16))))
#define KZ_UPPER_HALVES(B, V, a) ((V)((kz_v##B##_s32)(a) >> 16))

/* Likewise for bytes, with `sign` as "s" or "u", but only where KZ_DOTS_BYTES is true. */
#ifdef __ARM_FEATURE_DOTPROD
#define KZ_HAS_DOT(B) KZ_IF(B, KZ_IN_NEON)
#else
#define KZ_HAS_DOT(B) KZ_NO
#endif
#define KZ_DOTS_BYTES(B, W) KZ_HAS_DOT(B)(1, 0)
#define KZ_DOT_BYTES(B, W, V, sign, sums, a, b) KZ_HAS_DOT(B)(KZ_WITH(V, result_ = (sums); \
    __asm__(sign "dot %0.4s, %1.16b, %2.16b" : "+w"(result_) : "w"(a), "w"(b))), sums)

/* ---- Counting bits ---- */

#define KZ_IN_BYTES(V, byte) KZ_SPLAT(V, 0x0101010101010101U * (byte))

/* The set bits in each byte: from a table for half bytes, or by adding ever longer fields. */
#define KZ_NIBBLES_16 0x0302020102010100, 0x0403030203020201
#define KZ_NIBBLES_32 KZ_NIBBLES_16, KZ_NIBBLES_16
#define KZ_NIBBLES_64 KZ_NIBBLES_32, KZ_NIBBLES_32
#define KZ_COUNT_NIBBLES(B, V, a) \
    KZ_AVX_2(V, "vpshufb", ((kz_v##B##_i64){KZ_NIBBLES_##B}), (a) & KZ_IN_BYTES(V, 0x0f))
#define KZ_COUNT_IN_BYTES(B, V, a) KZ_IF(B, KZ_IN_AVX)( \
    (KZ_COUNT_NIBBLES(B, V, a) + KZ_COUNT_NIBBLES(B, V, (V)((kz_v##B##_i16)(a) >> 4))), \
    KZ_IF(B, KZ_IN_NEON)(KZ_NEON_1(1, V, "cnt", a), KZ_WITH(V, \
        result_ = (a) - ((a) >> 1 & KZ_IN_BYTES(V, 0x55)); \
        result_ = (result_ & KZ_IN_BYTES(V, 0x33)) + (result_ >> 2 & KZ_IN_BYTES(V, 0x33)); \
        result_ = (result_ + (result_ >> 4)) & KZ_IN_BYTES(V, 0x0f))))

/* The sum of each lane's bytes, which are small. */
#define KZ_PLUS_UPPER(V, a, bits) __extension__({ V sum##bits##_ = (a); \
    sum##bits##_ + (sum##bits##_ >> (bits)); })
#define KZ_SUM_BYTES_1(B, V, a) a
#define KZ_SUM_BYTES_2(B, V, a) (KZ_PLUS_UPPER(V, a, 8) & 0xff)
#define KZ_SUM_BYTES_4(B, V, a) KZ_SUM_BYTES_2(B, V, KZ_PLUS_UPPER(V, a, 16))
#define KZ_SUM_BYTES_8(B, V, a) KZ_IF(B, KZ_IN_LEAST)(KZ_SSE_2(V, "psadbw", a, (V){0}), \
    KZ_SUM_BYTES_4(B, V, KZ_PLUS_UPPER(V, a, 32)))

#if defined __AVX512VPOPCNTDQ__ && defined __AVX512BITALG__
#define KZ_HAS_POPCNT(B) KZ_IF(B, KZ_IN_EVEX)
#else
#define KZ_HAS_POPCNT(B) KZ_NO
#endif
#define KZ_COUNT_BITS(B, W, V, a) KZ_HAS_POPCNT(B)(KZ_AVX_1(V, "vpopcnt" KZ_OF(W, KZ_LETTER), a), \
    KZ_SUM_BYTES_##W(B, V, KZ_COUNT_IN_BYTES(B, V, a)))

/* The leading zeros of lanes of 4 bytes. Without an instruction they are read from the exponent of
 * a float, which cannot round upwards once the bit below the first is clear. */
#define KZ_COUNT_ZEROS(B, W, V, a) KZ_IF(B, KZ_IN_EVEX)(KZ_AVX_1(V, "vplzcntd", a), \
    KZ_IF(B, KZ_IN_NEON)(KZ_NEON_1(4, V, "clz", a), KZ_WITH(V, \
        result_ = (V)KZ_CONVERT(kz_v##B##_f32, (kz_v##B##_s32)((a) & ~((a) >> 1))); \
        result_ = (158 - ((V)((kz_v##B##_f32)result_ + 0.5F) >> 23)) & (V)((kz_v##B##_s32)(a) >= 0))))

/* clang-format on */
