#include "waiter.h"

KZ_API void kz_waiter_init(KzWaiter *waiter)
{
    *waiter = (KzWaiter){0};
    pthread_mutex_init(&waiter->mutex, NULL);
    pthread_cond_init(&waiter->news, NULL);
}

KZ_API void kz_waiter_destroy(KzWaiter *waiter)
{
    pthread_cond_destroy(&waiter->news);
    pthread_mutex_destroy(&waiter->mutex);
}

KZ_API void kz_dawdle(unsigned attempt)
{
    if (attempt % 64 == 0)
        sched_yield();
#if defined __x86_64__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("isb");
#endif
}

/* ---- Keeping threads apart ---- */

#ifdef __linux__

/* Linux is apt to start or wake a thread on the CPU that asks for it, above all in a virtual
 * machine whose other CPUs have halted. The two then take turns there for milliseconds. So the
 * thread is barred from that CPU until it runs. */
static void confine(KzWaiter *waiter)
{
    int own = sched_getcpu();
    cpu_set_t others;
    if (own < 0 || pthread_getaffinity_np(waiter->thread, sizeof others, &others) != 0)
        return;
    waiter->allowed = others;
    CPU_CLR((size_t)own, &others);
    waiter->is_confined = pthread_setaffinity_np(waiter->thread, sizeof others, &others) == 0;
}

static void end_confinement(KzWaiter *waiter)
{
    if (waiter->is_confined)
        sched_setaffinity(0, sizeof waiter->allowed, &waiter->allowed);
    waiter->is_confined = false;
}

#else

static void confine(KzWaiter *waiter)
{
    (void)waiter;
}

static void end_confinement(KzWaiter *waiter)
{
    (void)waiter;
}

#endif

KZ_API bool kz_waiter_start(KzWaiter *waiter, void *(*routine)(void *), void *argument)
{
    enum { STACK_BYTES = 16 << 20 };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_lock(&waiter->mutex);
    bool started = pthread_create(&waiter->thread, &attributes, routine, argument) == 0;
    if (started)
        confine(waiter);
    pthread_mutex_unlock(&waiter->mutex);
    pthread_attr_destroy(&attributes);
    return started;
}

KZ_API void kz_waiter_arrive(KzWaiter *waiter)
{
    pthread_mutex_lock(&waiter->mutex);
    end_confinement(waiter);
    pthread_mutex_unlock(&waiter->mutex);
}

KZ_API void kz_waiter_join(KzWaiter *waiter)
{
    pthread_mutex_lock(&waiter->mutex);
    pthread_t thread = waiter->thread;
    pthread_mutex_unlock(&waiter->mutex);
    pthread_join(thread, NULL);
}

/* ---- Waiting ---- */

KZ_API int64_t kz_waiter_await(KzWaiter *waiter, const int64_t *word, int64_t old)
{
    enum { EAGER_NANOSECONDS = 200000 };
    int64_t value = old, deadline = kz_nanoseconds() + EAGER_NANOSECONDS;
    for (unsigned attempt = 1; attempt % 64 || kz_nanoseconds() < deadline; attempt++) {
        if ((value = __atomic_load_n(word, __ATOMIC_SEQ_CST)) != old)
            return value;
        kz_dawdle(attempt);
    }
    pthread_mutex_lock(&waiter->mutex);
    waiter->thread = pthread_self();
    while (true) {
        __atomic_store_n(&waiter->is_asleep, true, __ATOMIC_SEQ_CST);
        if ((value = __atomic_load_n(word, __ATOMIC_SEQ_CST)) != old)
            break;
        pthread_cond_wait(&waiter->news, &waiter->mutex);
        end_confinement(waiter);
    }
    __atomic_store_n(&waiter->is_asleep, false, __ATOMIC_SEQ_CST);
    pthread_mutex_unlock(&waiter->mutex);
    return value;
}

KZ_API void kz_waiter_wake(KzWaiter *waiter)
{
    if (!__atomic_load_n(&waiter->is_asleep, __ATOMIC_SEQ_CST))
        return;
    pthread_mutex_lock(&waiter->mutex);
    if (__atomic_exchange_n(&waiter->is_asleep, false, __ATOMIC_SEQ_CST))
        confine(waiter);
    pthread_mutex_unlock(&waiter->mutex);
    pthread_cond_signal(&waiter->news);
}
