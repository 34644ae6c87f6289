/* How generated code shares a nest among threads.
 *
 * The nest is cut into parts, and a task runs one part. Each thread has a context of its own, with
 * its own pool, so a task is host code like any other. It borrows the blocks of whoever forked it,
 * and keeps none of its own past its end. */
#ifndef KZ_THREADS_H
#define KZ_THREADS_H

#include "vector.h"

/* A value that a task captures. */
typedef union {
    bool as_bool;
    int8_t as_i8;
    int16_t as_i16;
    int32_t as_i32;
    int64_t as_i64;
    float as_f16, as_f32;
    double as_f64;
    void *as_pointer;
} KzCapture;

#define KZ_CAPTURE(field, value) \
    {                            \
        .field = (value)         \
    }

typedef int KzTask(KzContext *context, const KzCapture *captured, int64_t part);

typedef enum {
    KZ_EVEN,    /* all points take about as long */
    KZ_UNEVEN,  /* so there are many more parts than threads */
    KZ_COSTLY,  /* each part has a cost of its own, so there are no more parts than threads */
    KZ_RELAYED, /* parts take turns at one step, in order */
} KzSharing;

/* How many threads a fork would have. Within a task that is 1. */
KZ_API int64_t kz_threads(KzContext *context);

/* How many parts to make of some points, which take about `work` simple operations in all. It is 1
 * unless each part gets as much work as the program's first tuning parameter says. */
KZ_API int64_t kz_parts(KzContext *context, KzSharing sharing, int64_t points, double work);

/* A scan goes over each part twice. While the outer caches can hold them, the parts stay as
 * kz_parts made them, so that each thread meets the data that it had in the last fork. Longer ones
 * are cut small, into at most `most`. */
KZ_INLINE int64_t kz_relayed_parts(int64_t parts, int64_t points, int64_t most)
{
    enum { LONGEST = 1 << 19 };
    return parts == 1 || points / parts <= LONGEST ? parts
                                                   : kz_min_i64(kz_cached_parts(points), most);
}

/* How many parts can combine into some elements without meeting, each but the first in a copy. The
 * work must pay for the copies, so more threads make no more of them. It is 0 if all the parts
 * would be quicker still with atomics, which cost more when they often hit the same cache lines. */
KZ_INLINE int64_t kz_parts_apart(int64_t parts, double work, double with_atomics, int64_t elements)
{
    enum { WORK_PER_FIRST_COPIED = 2, WHEN_CROWDED = 4 };
    if (parts == 1 || (double)(parts - 1) * (double)elements * KZ_WORK_PER_COPIED <= work)
        return parts;
    double each = work / (double)elements;
    int64_t copies =
        each >= WORK_PER_FIRST_COPIED ? kz_max_i64((int64_t)each / KZ_WORK_PER_COPIED, 1) : 0;
    double contending = work + (with_atomics - work) * (copies > 0 ? WHEN_CROWDED : 1);
    return work * (double)parts <= contending * (double)(copies + 1) ? copies + 1 : 0;
}

/* Runs every part, in order if there is one thread. If some fail, it reports the first of them. */
KZ_API int kz_fork(KzContext *context, KzSharing sharing, KzTask *task, const KzCapture *captured,
                   int64_t parts);

/* In a relayed task of several parts: waits until every earlier part has ended its turn, and fails
 * if one of them has failed. */
KZ_API int kz_await_turn(KzContext *context, int64_t part);
KZ_API void kz_end_turn(KzContext *context, int64_t part);

/* Excludes other threads that name the same address. */
KZ_API void kz_lock(KzContext *context, const void *address);
KZ_API void kz_unlock(KzContext *context, const void *address);

/* On a number that other threads change too. The swap is made if the place still holds `*old`, and
 * otherwise that gets what it does hold. */
#define KZ_ATOMIC_READ(place, old) __atomic_load(place, old, __ATOMIC_RELAXED)
#define KZ_ATOMIC_SWAP(place, old, new) \
    __atomic_compare_exchange(place, old, new, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
#define KZ_ATOMIC_ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)

#endif
