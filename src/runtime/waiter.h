/* How one thread waits for a word to change: it looks eagerly for a while, and then sleeps. */
#ifndef KZ_WAITER_H
#define KZ_WAITER_H

#include "context.h"

#include <sched.h>

typedef struct {
    bool is_asleep;
    pthread_mutex_t mutex;
    pthread_cond_t news;
    pthread_t thread; /* that was started with it, or has slept last */
#ifdef __linux__
    bool is_confined; /* to fewer CPUs than `allowed`, until it runs again */
    cpu_set_t allowed;
#endif
} KzWaiter;

KZ_API void kz_waiter_init(KzWaiter *waiter);
KZ_API void kz_waiter_destroy(KzWaiter *waiter);

/* Starts a thread on another CPU, if it can. Its routine begins with kz_waiter_arrive. */
KZ_API bool kz_waiter_start(KzWaiter *waiter, void *(*routine)(void *), void *argument);
KZ_API void kz_waiter_arrive(KzWaiter *waiter);
KZ_API void kz_waiter_join(KzWaiter *waiter);

/* Gives the value that the word takes after `old`. Whoever changes the word does so by a
 * sequentially consistent operation, and then calls kz_waiter_wake. */
KZ_API int64_t kz_waiter_await(KzWaiter *waiter, const int64_t *word, int64_t old);
KZ_API void kz_waiter_wake(KzWaiter *waiter);

/* A short pause between attempts. Now and then it gives way, in case the awaited thread has no
 * CPU. */
KZ_API void kz_dawdle(unsigned attempt);

#endif
