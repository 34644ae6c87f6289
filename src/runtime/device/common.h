/* What kernels are written with on every device: indices, atomics, locks and failures. */
#define KZ_UNLIKELY(condition) (condition)
#define KZ_INDEPENDENT
#define KZ_UNROLLED _Pragma("unroll")
#if KZ_CPU_DEVICE
#define KZ_UNROLLED_ON_GPU
#define KZ_SHORT_ON_GPU
#else
#define KZ_UNROLLED_ON_GPU _Pragma("unroll")
#define KZ_SHORT_ON_GPU _Pragma("unroll 1")
#endif

#define KZ_SHARED_AT(offset) ((KZ_SPACE_shared char *)kz_shared_memory + ((int32_t)(offset) & -16))
#define KZ_ADDRESS_OF(element) ((KZ_SPACE_global char *)&(element))

/* ---- Indices ----
 *
 * Kernels are first built on the assumption that sizes are below 10^9 and blocks are aligned. A
 * launch that breaks it takes its kernel from a second build, with KZ_GENERAL. */

#if KZ_GENERAL
typedef int64_t kz_index;
typedef uint64_t kz_wrapping_index;
#else
typedef int32_t kz_index;
typedef int32_t kz_wrapping_index; /* nothing overflows, and the compiler may assume so */
#endif

/* The program's own arithmetic, which must wrap round if its sizes turn out to be large. */
KZ_INLINE kz_index kz_add_index(kz_wrapping_index a, kz_wrapping_index b)
{
    return a + b;
}

KZ_INLINE kz_index kz_sub_index(kz_wrapping_index a, kz_wrapping_index b)
{
    return a - b;
}

KZ_INLINE kz_index kz_mul_index(kz_wrapping_index a, kz_wrapping_index b)
{
    return a * b;
}

KZ_INLINE kz_index kz_min_index(kz_index a, kz_index b)
{
    return a < b ? a : b;
}

KZ_INLINE kz_index kz_max_index(kz_index a, kz_index b)
{
    return a < b ? b : a;
}

/* The reciprocal is kz_index_reciprocal of the divisor. */
KZ_INLINE kz_index kz_quotient(kz_index dividend, kz_index divisor, int64_t reciprocal)
{
    if (KZ_GENERAL)
        return divisor != 0 ? (uint64_t)dividend / (uint64_t)divisor : 0;
    return KZ_HIGH_PRODUCT(2 * (uint32_t)dividend, (uint32_t)reciprocal) >> (reciprocal >> 32);
}

/* Takes kz_reciprocal and kz_bits_below of the divisor. */
KZ_INLINE int64_t kz_udiv_by(uint64_t dividend, uint64_t reciprocal, int32_t bits)
{
    uint64_t high = kz_product_high(dividend, reciprocal);
    return (high + ((dividend - high) >> (bits > 0))) >> (bits - (bits > 0));
}

KZ_INLINE int64_t kz_div_by(int64_t dividend, int64_t divisor, uint64_t reciprocal, int32_t bits)
{
    int64_t sign = dividend >> 63;
    return divisor < 0 ? kz_div_i64(dividend, divisor)
                       : sign ^ kz_udiv_by(sign ^ dividend, reciprocal, bits);
}

/* ---- Warps, of KZ_WARP lanes if the device has them: 32 or 64. ---- */

#ifdef KZ_WARP
#define KZ_WARP_BITS (KZ_WARP == 64 ? 6 : 5)

/* -1 if there is none. */
KZ_INLINE int kz_last_lane_with(bool condition)
{
    return 63 - KZ_LEADING_ZEROS((uint64_t)KZ_BALLOT(condition));
}
#endif

/* ---- Atomics. Each is named for its scalar operation, its type and its space, and gives what the
 * place held. ---- */

/* clang-format off */
#define KZ_ATOMIC(name, T, As, native, space) \
    KZ_INLINE T kz_atomic_##name##space(KZ_SPACE##space void *place, T value) \
    { \
        return (T)native((KZ_SPACE##space As *)place, (As)value); \
    }

/* Puts `value` in the place if that holds `expected`. */
#define KZ_SWAP(N, T, As, native, space) \
    KZ_INLINE T kz_swap_##N##space(KZ_SPACE##space void *place, T expected, T value) \
    { \
        return (T)native((KZ_SPACE##space As *)place, (As)expected, (As)value); \
    }

/* Likewise, within the word that holds it. */
#define KZ_NARROW_SWAP(N, T, U, space) \
    KZ_INLINE T kz_swap_##N##space(KZ_SPACE##space void *place, T expected, T value) \
    { \
        int skipped = (size_t)place % 4; \
        KZ_SPACE##space char *word = (KZ_SPACE##space char *)place - skipped; \
        uint32_t change = (uint32_t)(U)(expected ^ value) << 8 * skipped; \
        uint32_t guess = (uint32_t)(U)expected << 8 * skipped; \
        for (;;) { \
            uint32_t held = kz_swap_i32##space(word, guess, guess ^ change); \
            if (held == guess || (U)(held >> 8 * skipped) != (U)expected) \
                return (T)(held >> 8 * skipped); \
            guess = held; \
        } \
    }

/* For a device that lacks the operation. The first guess is zero, since to read the place plainly
 * would be a race. */
#define KZ_BY_SWAPPING(name, T, word, I, space) \
    KZ_INLINE T kz_atomic_##name##space(KZ_SPACE##space void *place, T value) \
    { \
        union { T number; I bits; } guess = {0}, next; \
        for (;;) { \
            next.number = kz_##name(guess.number, value); \
            I held = kz_swap_##word##space(place, guess.bits, next.bits); \
            if (held == guess.bits) \
                return guess.number; \
            guess.bits = held; \
        } \
    }

#if KZ_HAS_FLOAT_ATOMICS
#define KZ_FLOAT_ADD(N, T, word, I, space) KZ_ATOMIC(add_##N, T, T, KZ_ATOMIC_ADD, space)
#else
#define KZ_FLOAT_ADD(N, T, word, I, space) KZ_BY_SWAPPING(add_##N, T, word, I, space)
#endif

#ifdef KZ_ATOMIC_WIDE_MIN
#define KZ_WIDE(name, As, native, space) KZ_ATOMIC(name, int64_t, As, native, space)
#else
#define KZ_WIDE(name, As, native, space) KZ_BY_SWAPPING(name, int64_t, i64, int64_t, space)
#endif

/* Positive floats lie in the order of their bits, and negative ones in the opposite order. A NaN
 * gives way to any number, so one that is found in the place is swapped out. */
#define KZ_FLOAT_EXTREME(operation, opposite, N, T, word, I, space) \
    KZ_INLINE void kz_atomic_##operation##_##N##space(KZ_SPACE##space void *place, T value) \
    { \
        I bits = kz_to_bits_##N(value); \
        while (value == value) { \
            I held = bits >= 0 ? kz_atomic_##operation##_##word##space(place, bits) \
                               : kz_atomic_##opposite##_##word##space(place, bits); \
            if (kz_from_bits_##N(held) == kz_from_bits_##N(held)) \
                return; \
            kz_swap_##word##space(place, held, bits); \
        } \
    }

#define KZ_FLOAT_ATOMICS(N, T, word, I, space) \
    KZ_FLOAT_ADD(N, T, word, I, space) \
    KZ_FLOAT_EXTREME(min, umax, N, T, word, I, space) \
    KZ_FLOAT_EXTREME(max, umin, N, T, word, I, space)

#define KZ_ATOMICS(space) \
    KZ_SWAP(i32, int32_t, int32_t, KZ_ATOMIC_SWAP, space) \
    KZ_NARROW_SWAP(i8, int8_t, uint8_t, space) \
    KZ_NARROW_SWAP(i16, int16_t, uint16_t, space) \
    KZ_ATOMIC(add_i32, int32_t, int32_t, KZ_ATOMIC_ADD, space) \
    KZ_ATOMIC(min_i32, int32_t, int32_t, KZ_ATOMIC_MIN, space) \
    KZ_ATOMIC(max_i32, int32_t, int32_t, KZ_ATOMIC_MAX, space) \
    KZ_ATOMIC(umin_i32, int32_t, uint32_t, KZ_ATOMIC_MIN, space) \
    KZ_ATOMIC(umax_i32, int32_t, uint32_t, KZ_ATOMIC_MAX, space) \
    KZ_ATOMIC(and_i32, int32_t, int32_t, KZ_ATOMIC_AND, space) \
    KZ_ATOMIC(or_i32, int32_t, int32_t, KZ_ATOMIC_OR, space) \
    KZ_ATOMIC(xor_i32, int32_t, int32_t, KZ_ATOMIC_XOR, space) \
    KZ_FLOAT_ATOMICS(f32, float, i32, int32_t, space)

#define KZ_WIDE_ATOMICS(space) \
    KZ_SWAP(i64, int64_t, uint64_t, KZ_ATOMIC_WIDE_SWAP, space) \
    KZ_ATOMIC(add_i64, int64_t, uint64_t, KZ_ATOMIC_WIDE_ADD, space) \
    KZ_WIDE(min_i64, int64_t, KZ_ATOMIC_WIDE_MIN, space) \
    KZ_WIDE(max_i64, int64_t, KZ_ATOMIC_WIDE_MAX, space) \
    KZ_WIDE(umin_i64, uint64_t, KZ_ATOMIC_WIDE_MIN, space) \
    KZ_WIDE(umax_i64, uint64_t, KZ_ATOMIC_WIDE_MAX, space) \
    KZ_WIDE(and_i64, uint64_t, KZ_ATOMIC_WIDE_AND, space) \
    KZ_WIDE(or_i64, uint64_t, KZ_ATOMIC_WIDE_OR, space) \
    KZ_WIDE(xor_i64, uint64_t, KZ_ATOMIC_WIDE_XOR, space)

KZ_ATOMICS(_global)
KZ_ATOMICS(_shared)
#if KZ_HAS_WIDE_ATOMICS
KZ_WIDE_ATOMICS(_global)
KZ_WIDE_ATOMICS(_shared)
#if KZ_HAS_F64
KZ_FLOAT_ATOMICS(f64, double, i64, int64_t, _global)
KZ_FLOAT_ATOMICS(f64, double, i64, int64_t, _shared)
#endif
#endif
/* clang-format on */

/* ---- Locks ---- */

/* Gives what it found there: 0 if it has taken the lock, and 1 if another thread holds it. It never
 * waits, since the holder may be in the same warp, and unable to move until this thread does. */
KZ_INLINE int32_t kz_try_lock(KZ_SPACE_global int32_t *lock)
{
    return kz_swap_i32_global(lock, 0, 1);
}

/* Succeeds just where kz_try_lock did, since no lock holds 2. A compiler cannot know that. */
KZ_INLINE bool kz_try_unlock(KZ_SPACE_global int32_t *lock, int32_t found)
{
    return kz_swap_i32_global(lock, found + 1, 0) == found + 1;
}

/* OpenCL promises nothing of plain accesses between blocks, even under a lock. These go through
 * atomics on the words that hold an element, which they take and give as its bits. */
/* clang-format off */
#define KZ_LOCKED(space) \
    KZ_INLINE int64_t kz_peek##space(KZ_SPACE##space void *place, int bytes) \
    { \
        int skipped = (size_t)place % 4; \
        KZ_SPACE##space char *word = (KZ_SPACE##space char *)place - skipped; \
        uint64_t high = bytes == 8 ? (uint32_t)kz_swap_i32##space(word + 4, 0, 0) : 0; \
        return high << 32 | (uint32_t)kz_swap_i32##space(word, 0, 0) >> 8 * skipped; \
    } \
    KZ_INLINE void kz_poke##space(KZ_SPACE##space void *place, int bytes, int64_t bits) \
    { \
        int skipped = (size_t)place % 4; \
        KZ_SPACE##space int32_t *word = (KZ_SPACE##space int32_t *)((KZ_SPACE##space char *)place - skipped); \
        uint64_t change = (kz_peek##space(place, bytes) ^ bits) & ~(uint64_t)0 >> (64 - 8 * bytes); \
        kz_atomic_xor_i32##space(word, (uint32_t)change << 8 * skipped); \
        if (bytes == 8) \
            kz_atomic_xor_i32##space(word + 1, change >> 32); \
    }

KZ_LOCKED(_global)
KZ_LOCKED(_shared)
/* clang-format on */

/* ---- Failures ---- */

/* Whether this thread is the first to fail, and so should add its values. */
KZ_INLINE bool kz_claim(KZ_SPACE_global char *failure, int32_t number)
{
    return kz_swap_i32_global(failure, 0, number + 1) == 0;
}

/* After a kernel has failed, the arrays that it should have filled are not to be trusted. */
#define KZ_SOUND (!kz_suspect || *(volatile KZ_SPACE_global int32_t *)kz_failure == 0)
