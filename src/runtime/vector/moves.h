/* Making and rearranging vectors, reading masks, and loads and stores. */

/* clang-format off */

/* ---- Making and rearranging ---- */

#define KZ_AS(V, a) ((V)(a))
#define KZ_VECTOR(V, ...) ((V){__VA_ARGS__})
#define KZ_SPLAT(V, x) ((KZ_LANE_OF(V))(x) - (V){0})
#define KZ_LANE(a, position) ((a)[position])
#define KZ_CONVERT(V, a) __builtin_convertvector(a, V)
#define KZ_BLEND(V, mask, a, b) \
    ((V)(((__typeof__(mask))(a) & (mask)) | ((__typeof__(mask))(b) & ~(mask))))

/* Likewise in one instruction, where gcc would take three. No constant is folded through it. */
#define KZ_PICK(B, W, V, mask, a, b) KZ_IF(B, KZ_IN_EVEX)(KZ_WITH(V, result_ = (V)(mask); \
    __asm__("vpternlogd $0xca, %2, %1, %0" : "+v"(result_) : "v"(a), "v"(b))), KZ_IF(B, KZ_IN_VEX)( \
    KZ_WITH(V, __asm__(KZ_IF_WIDE(W)("vblendvps", "vpblendvb") " %3, %1, %2, %0" \
                       : "=x"(result_) : "x"(a), "x"(b), "x"(mask))), \
    KZ_BLEND(V, mask, a, b)))

/* Likewise, but left to the C compiler where it has registers for masks. */
#define KZ_SELECT(B, W, V, mask, a, b) \
    KZ_IF(B, KZ_IN_EVEX)(KZ_BLEND(V, mask, a, b), KZ_PICK(B, W, V, mask, a, b))

/* The lanes at these positions of `a` followed by `b`. */
#if defined __clang__ || __GNUC__ >= 12
#define KZ_SHUFFLE(V, a, b, ...) ((V)__builtin_shufflevector(a, b, __VA_ARGS__))
#else
#define KZ_SHUFFLE(V, a, b, ...) KZ_WITH(V, \
    static const int from_[] = {__VA_ARGS__}, count_ = sizeof(a) / sizeof((a)[0]); \
    KZ_EACH_LANE(result_) result_[lane_] = (from_[lane_] < count_ ? (a) : (b))[from_[lane_] % count_])
#endif

/* The upper half of 32 bytes. */
#define KZ_UPPER(V, a, plainly) \
    KZ_VEX(KZ_WITH(V, __asm__("vextracti128 $1, %1, %0" : "=x"(result_) : "x"(a))), plainly)

/* The low half of each lane of `a`, and then of `b`. If they are narrower than 8 bytes, they are
 * masks. x86 works within 16 bytes, so longer vectors are put back in order. */
#define KZ_NARROW(B, W, V, a, b, plainly) KZ_IF(B, KZ_IN_OLDER)( \
    KZ_IN_ORDER_##B(V, KZ_SSE_2(V, KZ_NARROW_##W, a, b)), plainly)
#define KZ_NARROW_1 "packsswb"
#define KZ_NARROW_2 "packssdw"
#define KZ_NARROW_4 "shufps $0x88,"
#define KZ_IN_ORDER_16(V, a) a
#define KZ_IN_ORDER_32(V, a) KZ_AVX_1(V, "vpermq $0xd8,", a)

/* Up to 8 bytes, followed by zeros. Were they copied into part of a word, loading that would stall. */
KZ_INLINE KZ_ALWAYS_INLINED uint64_t kz_word(const void *from, int bytes)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) Eight;
    typedef uint32_t __attribute__((aligned(1), may_alias)) Four;
    typedef uint16_t __attribute__((aligned(1), may_alias)) Two;
    return bytes >= 8 ? *(const Eight *)from : bytes == 4 ? *(const Four *)from
         : bytes == 2 ? *(const Two *)from : *(const uint8_t *)from;
}

/* A variable of fewer than 16 bytes, followed by zeros. */
#define KZ_PADDED(a) ((kz_v16_i64){kz_word(&(a), sizeof(a))})

/* ---- Masks ---- */

/* These two go through a mask 8 bytes at a time. A product gathers one bit of each lane. */
KZ_INLINE KZ_ALWAYS_INLINED bool kz_any_lane(const void *mask, int bytes)
{
    uint64_t either = 0;
    KZ_UNROLLED for (int i = 0; 8 * i < bytes; i++)
        either |= kz_word((const char *)mask + 8 * i, bytes);
    return either != 0;
}

KZ_INLINE KZ_ALWAYS_INLINED uint64_t kz_lane_bits(const void *mask, int bytes, int width)
{
    uint64_t bits = 0, lanes = 8 / (uint64_t)width;
    uint64_t ones = ~(uint64_t)0 / (~(uint64_t)0 >> (64 - 8 * width));
    uint64_t factor = width == 1 ? 0x0102040810204080U : width == 2 ? 0x1000200040008000U
                    : width == 4 ? 0x4000000080000000U : 0x8000000000000000U;
    KZ_UNROLLED for (int i = 0; 8 * i < bytes; i++)
        bits |= (kz_word((const char *)mask + 8 * i, bytes) & ones) * factor >> (64 - lanes)
                << (uint64_t)i * lanes;
    return bits;
}

#define KZ_ADDRESS_OF_COPY(a) ((__typeof__(a)[]){a})
#define KZ_SIGN_BITS(name, mask) \
    KZ_WITH(uint32_t, __asm__(KZ_VEX("v", "") name " %1, %0" : "=r"(result_) : "x"(mask)))

/* A bit for each lane. Without AVX-512 the lanes may not have 2 bytes. */
#define KZ_MASK_BITS(B, W, mask) KZ_IF(B, KZ_IN_EVEX)(__extension__({ uint64_t bits_; \
    __asm__("vptestm" KZ_OF(W, KZ_LETTER) " %1, %1, %0" : "=Yk"(bits_) : "v"(mask)); bits_; }), \
    KZ_IF(B, KZ_IN_LEAST)( \
        (uint64_t)KZ_SIGN_BITS(KZ_IF_WIDE(W)("movmsk" KZ_OF(W, KZ_REAL), "pmovmskb"), mask), \
        kz_lane_bits(KZ_ADDRESS_OF_COPY(mask), B, W)))

#define KZ_ANY(B, W, mask) KZ_IF(B, KZ_IN_EVEX)((KZ_MASK_BITS(B, W, mask) != 0), \
    KZ_IF(B, KZ_IN_LEAST)((KZ_SIGN_BITS("pmovmskb", mask) != 0), \
                          kz_any_lane(KZ_ADDRESS_OF_COPY(mask), B)))

/* ---- Memory. Nothing needs alignment. ---- */

#define KZ_AT(V, place) (*__extension__({ \
    typedef V __attribute__((aligned(1), may_alias)) Loose_; (Loose_ *)(place); }))
#define KZ_LOAD(V, place) KZ_WITH(V, result_ = KZ_AT(V, place))
#define KZ_STORE(V, place, a) (KZ_AT(V, place) = (a))

/* Masks come as bits here. */
#define KZ_ALL_BITS(lanes) (~(uint64_t)0 >> (64 - (lanes)))
#define KZ_IS_WHOLE(lanes, bits) __builtin_expect((~(bits) & KZ_ALL_BITS(lanes)) == 0, 1)
#define KZ_EACH_BIT(lanes, bits) \
    for (uint64_t rest_ = (bits) & KZ_ALL_BITS(lanes), lane_; \
         rest_ && (lane_ = (uint64_t)__builtin_ctzll(rest_), 1); rest_ &= rest_ - 1)

/* Gives `place` if all the lanes may be read there, and otherwise `room`, with a copy of those that
 * may. `is_inside` says that even those outside the mask lie in the array. */
KZ_INLINE KZ_ALWAYS_INLINED char *kz_readable(const void *place, void *room, uint64_t bits, int lanes,
                                              size_t width, bool is_inside)
{
    if (is_inside || KZ_IS_WHOLE(lanes, bits))
        return (char *)place;
    __builtin_memset(room, 0, (size_t)lanes * width);
    KZ_EACH_BIT(lanes, bits)
        __builtin_memcpy((char *)room + lane_ * width, (const char *)place + lane_ * width, width);
    return room;
}

/* The lanes outside the mask are not touched. */
#define KZ_LOAD_WHERE(B, W, V, place, mask) KZ_WITH(V, KZ_IF(B, KZ_IN_EVEX)( \
    __asm__("vmovdqu" KZ_OF(W, KZ_BITS) " %1, %0%{%2%}%{z%}" \
            : "=v"(result_) : "m"(KZ_AT(V, place)), "Yk"(KZ_MASK_BITS(B, W, mask))), \
    KZ_BOTH(KZ_IF_WIDE(W), KZ_IF(B, KZ_IN_VEX))( \
        __asm__("vmaskmov" KZ_OF(W, KZ_REAL) " %1, %2, %0" \
                : "=x"(result_) : "m"(KZ_AT(V, place)), "x"(mask)), \
        uint64_t bits_ = kz_lane_bits(KZ_ADDRESS_OF_COPY(mask), B, W); \
        V room_; \
        result_ = KZ_AT(V, kz_readable(place, &room_, bits_, (B) / (W), W, false)))))

/* AVX2 has a masked store too, but some processors take very long over it. */
#define KZ_STORE_WHERE(B, W, V, place, a, mask, bits) do { KZ_IF(B, KZ_IN_EVEX)( \
    __asm__("vmovdqu" KZ_OF(W, KZ_BITS) " %1, %0%{%2%}" \
            : "+m"(KZ_AT(V, place)) : "v"(a), "Yk"(KZ_MASK_BITS(B, W, mask)));, \
    if (KZ_IS_WHOLE((B) / (W), bits)) { \
        KZ_STORE(V, place, a); \
    } else { \
        V some_ = (a); \
        KZ_EACH_BIT((B) / (W), bits) (place)[lane_] = (__typeof__(*(place)))some_[lane_]; \
    }) } while (0)

/* ---- Packing ---- */

KZ_INLINE bool kz_follows(const void *next, const void *start, int64_t bytes)
{
    return (uintptr_t)next == (uintptr_t)start + (uintptr_t)bytes;
}

/* The positions of the set bits among the low eight, in a byte each. The other bytes are below 8. */
KZ_INLINE KZ_ALWAYS_INLINED uint64_t kz_positions(uint64_t bits)
{
    static const uint32_t OF_FOUR[] = {0, 0, 1, 0x100, 2, 0x200, 0x201, 0x20100,
                                       3, 0x300, 0x301, 0x30100, 0x302, 0x30200, 0x30201, 0x3020100};
    uint64_t upper = OF_FOUR[bits >> 4 & 15] | 0x04040404;
    return OF_FOUR[bits & 15] | upper << 8 * KZ_POPCOUNT(bits & 15);
}

/* Likewise for four lanes, each of which is two units of a shuffle. */
KZ_INLINE KZ_ALWAYS_INLINED uint64_t kz_pairs(uint64_t bits)
{
    static const uint64_t OF_FOUR[] = {
        0, 0x100, 0x302, 0x3020100, 0x504, 0x5040100, 0x5040302, 0x50403020100,
        0x706, 0x7060100, 0x7060302, 0x70603020100, 0x7060504, 0x70605040100, 0x70605040302,
        0x706050403020100};
    return OF_FOUR[bits & 15];
}

/* For a shuffle of units that are half a lane wide, the positions of the first lanes' halves. */
#define KZ_PAIRED(positions) ((kz_v16_i16)KZ_SHUFFLE(kz_v16_i8, positions, positions, \
    0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7) * 2 + 0x100)
#define KZ_POSITIONS(bits) ((kz_v16_i8)(kz_v16_i64){kz_positions(bits)})

#define KZ_PACK_BY_LANES(place, a, bits) \
    int64_t next_ = 0; \
    KZ_UNROLLED KZ_EACH_LANE(a) { \
        (place)[next_] = (__typeof__(*(place)))(a)[lane_]; \
        next_ += (bits) >> lane_ & 1; \
    }

/* Eight lanes of 1 or 2 bytes at a time, by a shuffle of bytes. */
#define KZ_PACK_BY_EIGHTS(B, W, place, a, bits) \
    KZ_UNROLLED for (int first_ = 0; first_ < (B) / (W); first_ += 8) { \
        kz_v16_i8 order_ = KZ_POSITIONS((uint64_t)(bits) >> first_), \
                  part_ = KZ_LOAD(kz_v16_i8, (const char *)&(a) + first_ * (W) / 16 * 16); \
        order_ = (W) == 1 ? order_ + (uint8_t)(first_ & 8) : (kz_v16_i8)KZ_PAIRED(order_); \
        part_ = KZ_NEON(KZ_WITH(kz_v16_i8, \
            __asm__("tbl %0.16b, {%1.16b}, %2.16b" : "=w"(result_) : "w"(part_), "w"(order_))), \
            KZ_AVX_2(kz_v16_i8, "vpshufb", part_, order_)); \
        __builtin_memcpy((place) + KZ_POPCOUNT((bits) & (((uint64_t)1 << first_) - 1)), &part_, 8 * (W)); \
    }

#define KZ_PACK_WORDS_16(W, V, place, a, bits) KZ_PACK_BY_LANES(place, a, bits)
#define KZ_PACK_WORDS_32(W, V, place, a, bits) \
    kz_v16_i8 order_ = (kz_v16_i8)(kz_v16_i64){(W) == 4 ? kz_positions(bits) : kz_pairs(bits)}; \
    KZ_STORE(V, place, KZ_AVX_2(V, "vpermd", KZ_AVX_1(kz_v32_i32, "vpmovzxbd", order_), a));

/* Stores side by side the lanes whose bits are set, without a branch. What follows them, up to a
 * vector from `place`, is overwritten too. */
#define KZ_PACK(B, W, V, place, a, bits) do { KZ_IF_WIDE(W)( \
    KZ_IF(B, KZ_IN_EVEX)( \
        V packed_ = (a); \
        __asm__("vpcompress" KZ_OF(W, KZ_WORD) " %0, %0%{%1%}" : "+v"(packed_) : "Yk"(bits)); \
        KZ_STORE(V, place, packed_);, \
        KZ_IF(B, KZ_IN_VEX)(KZ_PACK_WORDS_##B(W, V, place, a, bits), \
                            KZ_PACK_BY_LANES(place, a, bits))), \
    KZ_EITHER(KZ_IF(B, KZ_IN_AVX), KZ_IF(B, KZ_IN_NEON))(KZ_PACK_BY_EIGHTS(B, W, place, a, bits), \
                                                         KZ_PACK_BY_LANES(place, a, bits))) \
    } while (0)

/* clang-format on */
