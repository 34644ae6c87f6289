/* What generated host code is written with. */
#ifndef KZ_GENERATED_H
#define KZ_GENERATED_H

#include "parts.h"
#include "program.h"
#include "scalar.h"

#include <string.h>

#define KZ_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define KZ_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Before a loop in which no iteration touches what another writes. */
#ifdef __clang__
#define KZ_INDEPENDENT
#else
#define KZ_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Before a loop of a few steps, whose arrays can then live in registers. */
#define KZ_UNROLLED _Pragma("GCC unroll 16")

/* Before a function that does little but call others, and would take minutes to optimise. */
#ifdef __clang__
#define KZ_UNOPTIMISED __attribute__((optnone, noinline))
#else
#define KZ_UNOPTIMISED __attribute__((optimize("O0", "no-fast-math", "fp-contract=off")))
#endif

/* After a local array that vectors go through. */
#define KZ_ALIGNED __attribute__((aligned(64)))

/* After vectors are stored in such an array, so that their lanes are loaded from there. That takes
 * fewer instructions than to pick each out of its register, as C compilers would. */
#define KZ_IN_MEMORY(room, bytes) __asm__("" : "+m"(*(char(*)[bytes])(room)))

/* These two take no branch. One gives 0 unless the condition holds, and the other stores in vain.
 */
KZ_INLINE int64_t kz_masked(bool condition, int64_t value)
{
    return value & -(int64_t)condition;
}

#define KZ_STORE_IF(condition, place, value)                                                     \
    do {                                                                                         \
        __typeof__(*(place)) spare_;                                                             \
        intptr_t away_ = (intptr_t)(place) ^ (intptr_t)(void *)&spare_;                          \
        *(__typeof__(place))((intptr_t)(void *)&spare_ ^ kz_masked(condition, away_)) = (value); \
    } while (0)

#define kz_min_index kz_min_i64
#define kz_max_index kz_max_i64

KZ_INLINE char *kz_address(const KzBlock *block)
{
    return (char *)block->address;
}

/* A size times an extent: 0 if either is empty, and otherwise negative once it has overflowed.
 * Branches would cost the C compiler dearly, since it would thread them through each chain. */
KZ_INLINE int64_t kz_times(int64_t size, int64_t extent)
{
    int64_t product;
    int64_t overflows = __builtin_mul_overflow(size, extent, &product) | (size < 0);
    return (product | -overflows) & -(int64_t)(extent > 0);
}

/* Before a recursive call. A stack that is not the thread's own, such as a coroutine's, passes. */
KZ_INLINE int kz_require_stack(KzContext *context)
{
    static __thread KzStack stack;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (KZ_UNLIKELY(frame - stack.end < stack.reserve || !stack.end))
        return kz_check_stack(context, &stack, frame);
    return 0;
}

/* If gcc can bound the length it uses `rep movs`, which is slower than the C library. */
KZ_INLINE void kz_move(void *to, const void *from, int64_t bytes)
{
#ifdef __x86_64__
    if (!__builtin_constant_p(bytes))
        __asm__("" : "+r"(bytes));
#endif
    if (bytes > 0)
        __builtin_memmove(to, from, (size_t)bytes);
}

/* Fills a result's slot with a block that begins with these bytes of another. The host may keep it
 * for long, so a small part of a block is copied out, and the rest goes back to the pool. */
KZ_INLINE int kz_give(KzContext *context, KzBlock **slot, KzBlock *block, int64_t offset,
                      int64_t bytes)
{
    enum { MOST_WASTE = 3, SPARE_BYTES = 256 };
    bool is_snug =
        !block || block->borrowed || block->bytes / MOST_WASTE <= (size_t)bytes + SPARE_BYTES;
    if (is_snug && (offset == 0 || bytes == 0)) {
        kz_assign(context, slot, block);
        return 0;
    }
    int status = kz_allocate(context, slot, bytes);
    return status ? status : kz_copy(context, *slot, 0, block, offset, bytes);
}

#endif
