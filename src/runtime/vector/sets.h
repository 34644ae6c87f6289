/* The types of vectors, and the instruction sets that the C compiler's flags allow. */

/* clang-format off */

/* ---- Types: kz_v32_f32 is 32 bytes of floats. Integers are unsigned, but for s8 to s64. ---- */

#define KZ_TYPE(B, N, T) typedef T kz_v##B##_##N __attribute__((vector_size(B)));
#define KZ_FROM_16(N, T) KZ_TYPE(16, N, T) KZ_TYPE(32, N, T) KZ_TYPE(64, N, T)
#define KZ_FROM_8(N, T) KZ_TYPE(8, N, T) KZ_FROM_16(N, T)
#define KZ_FROM_4(N, T) KZ_TYPE(4, N, T) KZ_FROM_8(N, T)
#define KZ_FROM_2(N, T) KZ_TYPE(2, N, T) KZ_FROM_4(N, T)
#define KZ_FROM_1(N, T) KZ_TYPE(1, N, T) KZ_FROM_2(N, T)
KZ_FROM_1(i8, uint8_t) KZ_FROM_2(i16, uint16_t) KZ_FROM_4(i32, uint32_t) KZ_FROM_8(i64, uint64_t)
KZ_FROM_1(s8, int8_t) KZ_FROM_2(s16, int16_t) KZ_FROM_4(s32, int32_t) KZ_FROM_8(s64, int64_t)
KZ_FROM_4(f32, float) KZ_FROM_8(f64, double)

#define KZ_LANE_OF(V) __typeof__(((V){0})[0])
#define KZ_EACH_LANE(v) for (int lane_ = 0; lane_ < (int)(sizeof(v) / sizeof((v)[0])); lane_++)
#define KZ_WITH(V, ...) __extension__({ V result_ = {0}; __VA_ARGS__; result_; })

/* ---- Instruction sets: KZ_IF(B, set)(a, b) is `a` if that set is at hand, and else `b` ---- */

#define KZ_YES(yes, no) yes
#define KZ_NO(yes, no) no
#define KZ_BOTH(one, other) KZ_GLUE(KZ_BOTH_, one)(other)
#define KZ_BOTH_KZ_YES(other) other
#define KZ_BOTH_KZ_NO(other) KZ_NO
#define KZ_EITHER(one, other) KZ_GLUE(KZ_EITHER_, one)(other)
#define KZ_EITHER_KZ_YES(other) KZ_YES
#define KZ_EITHER_KZ_NO(other) other
#define KZ_GLUE(a, b) a##b

#ifdef __x86_64__
#define KZ_SSE KZ_YES
#else
#define KZ_SSE KZ_NO
#endif
#if defined __x86_64__ && defined __AVX2__ && defined __FMA__
#define KZ_VEX KZ_YES
#else
#define KZ_VEX KZ_NO
#endif
#if defined __FMA__ && defined __AVX512BW__ && defined __AVX512CD__ && defined __AVX512DQ__ && \
    defined __AVX512VL__
#define KZ_EVEX KZ_YES
#else
#define KZ_EVEX KZ_NO
#endif
#if defined __aarch64__ && defined __ARM_NEON
#define KZ_NEON KZ_YES
#else
#define KZ_NEON KZ_NO
#endif

/* For each size: in AVX-512, in AVX2, in either, in the least set of x86 that has such registers,
 * in that if it is not AVX-512, and in NEON. */
#define KZ_SETS_1(pick) pick(KZ_NO, KZ_NO, KZ_NO, KZ_NO, KZ_NO, KZ_NO)
#define KZ_SETS_2 KZ_SETS_1
#define KZ_SETS_4 KZ_SETS_1
#define KZ_SETS_8 KZ_SETS_1
#define KZ_SETS_16(pick) pick(KZ_EVEX, KZ_VEX, KZ_VEX, KZ_SSE, KZ_SSE, KZ_NEON)
#define KZ_SETS_32(pick) pick(KZ_EVEX, KZ_VEX, KZ_VEX, KZ_VEX, KZ_VEX, KZ_NO)
#define KZ_SETS_64(pick) pick(KZ_EVEX, KZ_NO, KZ_EVEX, KZ_EVEX, KZ_NO, KZ_NO)
#define KZ_IN_EVEX(evex, vex, avx, least, older, neon) evex
#define KZ_IN_VEX(evex, vex, avx, least, older, neon) vex
#define KZ_IN_AVX(evex, vex, avx, least, older, neon) avx
#define KZ_IN_LEAST(evex, vex, avx, least, older, neon) least
#define KZ_IN_OLDER(evex, vex, avx, least, older, neon) older
#define KZ_IN_NEON(evex, vex, avx, least, older, neon) neon
#define KZ_IF(B, set) KZ_SETS_##B(set)

/* For each lane's width: the ends of x86's mnemonics, its sets that have the minimum, and NEON's
 * arrangement. */
#define KZ_WIDTH_1(pick) pick("b", "8", "d", "ps", KZ_IN_AVX, ".16b")
#define KZ_WIDTH_2(pick) pick("w", "16", "d", "ps", KZ_IN_AVX, ".8h")
#define KZ_WIDTH_4(pick) pick("d", "32", "d", "ps", KZ_IN_AVX, ".4s")
#define KZ_WIDTH_8(pick) pick("q", "64", "q", "pd", KZ_IN_EVEX, ".2d")
#define KZ_LETTER(letter, bits, word, real, set, shape) letter
#define KZ_BITS(letter, bits, word, real, set, shape) bits
#define KZ_WORD(letter, bits, word, real, set, shape) word
#define KZ_REAL(letter, bits, word, real, set, shape) real
#define KZ_SET(letter, bits, word, real, set, shape) set
#define KZ_SHAPE(letter, bits, word, real, set, shape) shape
#define KZ_OF(W, field) KZ_WIDTH_##W(field)

/* Likewise KZ_IF_WIDE(W)(a, b) is `a` for lanes of 4 or 8 bytes. */
#define KZ_IF_WIDE(W) KZ_WIDE_##W
#define KZ_WIDE_1 KZ_NO
#define KZ_WIDE_2 KZ_NO
#define KZ_WIDE_4 KZ_YES
#define KZ_WIDE_8 KZ_YES

/* ---- Single instructions, which give a V ---- */

#define KZ_AVX_1(V, name, a) KZ_WITH(V, __asm__(name " %1, %0" : "=v"(result_) : "v"(a)))
#define KZ_AVX_2(V, name, a, b) \
    KZ_WITH(V, __asm__(name " %2, %1, %0" : "=v"(result_) : "v"(a), "v"(b)))

/* One that SSE2 has too, by its name there. */
#define KZ_SSE_2(V, name, a, b) KZ_VEX(KZ_AVX_2(V, "v" name, a, b), \
    KZ_WITH(V, result_ = (V)(a); __asm__(name " %2, %0" : "=x"(result_) : "0"(result_), "x"(b))))

#define KZ_NEON_1(W, V, name, a) KZ_WITH(V, \
    __asm__(name " %0" KZ_OF(W, KZ_SHAPE) ", %1" KZ_OF(W, KZ_SHAPE) : "=w"(result_) : "w"(a)))
#define KZ_NEON_2(W, V, name, a, b) KZ_WITH(V, \
    __asm__(name " %0" KZ_OF(W, KZ_SHAPE) ", %1" KZ_OF(W, KZ_SHAPE) ", %2" KZ_OF(W, KZ_SHAPE) \
            : "=w"(result_) : "w"(a), "w"(b)))

/* ---- Without an instruction ---- */

/* A function of scalar.h, lane by lane. `call` has the arguments as KZ_IN(T, a). */
#define KZ_BY_LANES(V, call) KZ_WITH(V, KZ_EACH_LANE(result_) result_[lane_] = (KZ_LANE_OF(V))(call))
#define KZ_IN(T, a) ((T)(a)[lane_])

    /* clang-format on */
