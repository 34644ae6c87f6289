/* With host.c, the driver of programs that run on several threads: a team that lasts as long as the
 * context, and works on one fork at a time.
 *
 * Each thread is dealt a run of neighbouring parts, so that it meets the same data at every fork.
 * When its own are done it takes from the others, so nobody waits for a thread that is asleep. */
#include "threads.h"

#include "api/multicore.h"
#include "driver.h"
#include "quota.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_THREADS = 1024,
    EAGER_NANOSECONDS = 200000, /* for which a thread looks for news before it sleeps */
    LOCK_COUNT = 1024,
    LINE_BYTES = 128,
    THREAD_STACK_BYTES = 16 << 20,
};

typedef struct {
    uint64_t hand; /* the next part that it holds, and in the upper half, the end of them */
    pthread_t thread;
    char apart[LINE_BYTES];
} Member;

typedef struct KzDriver {
    int size, started;
    Member *members; /* the first is whoever calls the C API */
    bool disbanded;

    KzTask *task;
    const KzCapture *captured;
    int64_t forks, unfinished, turn;
    int64_t first_failed; /* a part, or INT64_MAX */
    int status;
    KzBuffer error;

    pthread_mutex_t mutex;
    pthread_cond_t news;
    int sleepers;
    struct {
        bool held;
        char apart[63];
    } locks[LOCK_COUNT];
} Team;

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define ADD(place, value) __atomic_add_fetch(&(place), value, __ATOMIC_SEQ_CST)

/* ---- Waiting ---- */

/* Now and then it gives way, in case the awaited thread has no CPU. */
static void dawdle(unsigned attempt)
{
    if (attempt % 64 == 63)
        sched_yield();
#if defined __x86_64__
    __builtin_ia32_pause();
#endif
}

/* Gives the value that the word takes after `old`. Whoever changes it calls `announce`. */
static int64_t await_change(Team *team, const int64_t *word, int64_t old)
{
    int64_t value = old, deadline = kz_nanoseconds() + EAGER_NANOSECONDS;
    for (unsigned attempt = 1; attempt % 64 || kz_nanoseconds() < deadline; attempt++) {
        if ((value = LOAD(*word)) != old)
            return value;
        dawdle(attempt);
    }
    pthread_mutex_lock(&team->mutex);
    ADD(team->sleepers, 1);
    while ((value = LOAD(*word)) == old)
        pthread_cond_wait(&team->news, &team->mutex);
    ADD(team->sleepers, -1);
    pthread_mutex_unlock(&team->mutex);
    return value;
}

static void announce(Team *team)
{
    if (LOAD(team->sleepers) == 0)
        return;
    pthread_mutex_lock(&team->mutex);
    pthread_cond_broadcast(&team->news);
    pthread_mutex_unlock(&team->mutex);
}

KZ_API int kz_await_turn(KzContext *context, int64_t part)
{
    Team *team = context->driver;
    for (unsigned attempt = 1; LOAD(team->turn) < part; attempt++) {
        if (LOAD(team->first_failed) < part)
            return KZ_ERROR;
        dawdle(attempt);
    }
    return 0;
}

KZ_API void kz_end_turn(KzContext *context, int64_t part)
{
    STORE(context->driver->turn, part + 1);
}

static bool *lock_of(KzContext *context, const void *address)
{
    uint64_t hash = (uint64_t)(uintptr_t)address * 0x9e3779b97f4a7c15U;
    return &context->driver->locks[(hash >> 32) % LOCK_COUNT].held;
}

KZ_API void kz_lock(KzContext *context, const void *address)
{
    bool *held = lock_of(context, address);
    for (unsigned attempt = 1; __atomic_test_and_set(held, __ATOMIC_ACQUIRE); attempt++)
        dawdle(attempt);
}

KZ_API void kz_unlock(KzContext *context, const void *address)
{
    __atomic_clear(lock_of(context, address), __ATOMIC_RELEASE);
}

/* ---- Forks ---- */

/* Gives -1 if the hand is empty. The fork cannot end while a part that was taken is unfinished. */
static int64_t take_part(Member *member)
{
    uint64_t hand = LOAD(member->hand);
    while ((uint32_t)hand < hand >> 32)
        if (__atomic_compare_exchange_n(&member->hand, &hand, hand + 1, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
            return (uint32_t)hand;
    return -1;
}

static void record_failure(KzContext *context, int64_t part, int status)
{
    Team *team = context->driver;
    pthread_mutex_lock(&team->mutex);
    if (part < LOAD(team->first_failed)) {
        KzBuffer later = team->error;
        team->error = context->error;
        context->error = later;
        team->status = status;
        STORE(team->first_failed, part);
    }
    pthread_mutex_unlock(&team->mutex);
}

static void run_parts(KzContext *context)
{
    Team *team = context->driver;
    context->in_task = true;
    for (int i = 0; i < team->size; i++) {
        Member *member = &team->members[(context->thread + i) % team->size];
        for (int64_t part; (part = take_part(member)) >= 0;) {
            bool wanted = part < LOAD(team->first_failed);
            int status = wanted ? team->task(context, team->captured, part) : 0;
            if (status)
                record_failure(context, part, status);
            if (ADD(team->unfinished, -1) == 0)
                announce(team);
        }
    }
    context->in_task = false;
}

static void *serve(void *argument)
{
    KzContext *context = argument;
    Team *team = context->driver;
    for (int64_t forks = 0; !LOAD(team->disbanded);) {
        run_parts(context);
        forks = await_change(team, &team->forks, forks);
    }
    return NULL;
}

/* Threads that cannot be started leave their parts to the others. */
static void start_helpers(KzContext *context)
{
    Team *team = context->driver;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    for (; team->started < context->helper_count; team->started++) {
        KzContext *helper = &context->helpers[team->started];
        helper->program = context->program;
        helper->config = context->config;
        helper->driver = team;
        helper->thread = team->started + 1;
        if (pthread_create(&team->members[helper->thread].thread, &attributes, serve, helper) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
}

/* Leaves the team without helpers. Those of a parent process may have held its mutex. */
static void reset_team(KzContext *context)
{
    Team *team = context->driver;
    pthread_mutex_init(&team->mutex, NULL);
    pthread_cond_init(&team->news, NULL);
    team->started = team->sleepers = 0;
    kz_adopt(context);
}

static void deal(Team *team, int hands, int64_t parts)
{
    for (int i = 0; i < hands; i++) {
        uint64_t end = (uint64_t)kz_part_start(parts, 1, hands, i + 1);
        STORE(team->members[i].hand, end << 32 | (uint64_t)kz_part_start(parts, 1, hands, i));
    }
}

KZ_API int kz_fork(KzContext *context, KzSharing sharing, KzTask *task, const KzCapture *captured,
                   int64_t parts)
{
    Team *team = context->driver;
    if (parts == 1 || kz_threads(context) == 1) {
        int status = 0;
        for (int64_t part = 0; part < parts && !status; part++)
            status = task(context, captured, part);
        return status;
    }
    if (kz_is_inherited(context)) {
        reset_team(context);
        start_helpers(context);
    }
    for (int i = 0; i < context->helper_count; i++) {
        context->helpers[i].constants = context->constants;
        context->helpers[i].log = context->log;
    }
    team->task = task;
    team->captured = captured;
    STORE(team->first_failed, INT64_MAX);
    STORE(team->turn, 0);
    STORE(team->unfinished, parts);
    deal(team, sharing == KZ_RELAYED ? 1 : team->size, parts);
    ADD(team->forks, 1);
    announce(team);

    run_parts(context);
    for (int64_t left = LOAD(team->unfinished); left > 0;)
        left = await_change(team, &team->unfinished, left);
    if (LOAD(team->first_failed) == INT64_MAX)
        return 0;
    KzBuffer stale = context->error;
    context->error = team->error;
    team->error = stale;
    return team->status;
}

KZ_API int64_t kz_threads(KzContext *context)
{
    return context->in_task ? 1 : context->driver->size;
}

KZ_API int64_t kz_parts(KzContext *context, KzSharing sharing, int64_t points, double work)
{
    static const int PARTS_PER_THREAD[] = {[KZ_EVEN] = 4, [KZ_UNEVEN] = 64, [KZ_COSTLY] = 1, 1};
    int64_t threads = kz_threads(context), least_work = kz_setting(context, 0);
    double affordable = work / (double)(least_work > 0 ? least_work : KZ_LEAST_WORK);
    if (threads == 1 || points < 2 || affordable < 2)
        return 1;
    int64_t parts = threads * PARTS_PER_THREAD[sharing];
    if (sharing == KZ_RELAYED)
        parts = kz_max_i64(parts, kz_min_i64(points / KZ_RELAY_POINTS, KZ_MOST_PARTS));
    parts = kz_min_i64(points, affordable < (double)parts ? (int64_t)affordable : parts);
    return parts > threads ? parts - parts % threads : parts;
}

/* ---- The team ---- */

void futhark_context_config_set_num_threads(KzConfig *cfg, int n)
{
    cfg->threads = n;
}

KZ_API KzDriverKind kz_driver_kind(void)
{
    return KZ_MULTICORE;
}

/* A control group may grant less time than its CPUs have, as containers' often do. */
static int64_t usable_cpus(void)
{
    int64_t cpus = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cpus = CPU_COUNT(&allowed);
    cpus = kz_min_i64(cpus, kz_cpu_quota(""));
#endif
    return kz_max_i64(cpus, 1);
}

KZ_API int kz_driver_open(KzContext *context)
{
    Team *team = context->driver = calloc(1, sizeof *team);
    if (!team)
        return kz_out_of_memory(context);
    reset_team(context);
    int64_t wanted = context->config->threads;
    team->size = (int)kz_min_i64(wanted > 0 ? wanted : usable_cpus(), MOST_THREADS);
    team->members = calloc((size_t)team->size, sizeof(Member));
    context->helpers = calloc((size_t)team->size, sizeof(KzContext));
    if (!team->members || !context->helpers)
        return kz_out_of_memory(context);
    context->helper_count = team->size - 1;
    start_helpers(context);
    kz_log(context, "Running on %d threads", team->started + 1);
    return 0;
}

KZ_API void kz_driver_close(KzContext *context)
{
    Team *team = context->driver;
    if (!team)
        return;
    if (kz_is_inherited(context))
        reset_team(context);
    STORE(team->disbanded, true);
    ADD(team->forks, 1);
    announce(team);
    for (int i = 0; i < team->started; i++)
        pthread_join(team->members[i + 1].thread, NULL);
    for (int i = 0; i < context->helper_count; i++)
        free(context->helpers[i].error.bytes);
    pthread_cond_destroy(&team->news);
    pthread_mutex_destroy(&team->mutex);
    free(context->helpers);
    free(team->error.bytes);
    free(team->members);
    free(team);
}
