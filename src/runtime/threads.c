/* With host.c, the driver of programs that run on several threads: a team that lasts as long as the
 * context, and works on one fork at a time.
 *
 * A fork engages no more members than it has parts, and each of them calls a few others. Each is
 * dealt a hand of neighbouring parts, so that it meets the same data at every fork. When its own
 * are done it takes from the others, so nobody waits for a thread that is asleep. A hand counts its
 * own unfinished parts, so members write to the same memory only when one takes from another. */
#include "threads.h"

#include "api/multicore.h"
#include "driver.h"
#include "quota.h"
#include "waiter.h"

#include <stdlib.h>

enum {
    MOST_THREADS = 1024,
    CALLED_BY_EACH = 4,
    LOCK_COUNT = 1024,
    LINE_BYTES = 128,
};

typedef struct {
    uint64_t hand; /* the next part that it holds, and in the upper half, the end of them */
    int64_t unfinished, calls;
    char apart[LINE_BYTES];
    KzWaiter waiter;
    char further_apart[LINE_BYTES];
} Member;

typedef struct KzDriver {
    int size, started;
    int at_once;     /* how many members the CPUs can run */
    Member *members; /* the first is whoever calls the C API */
    bool disbanded;
    char apart[LINE_BYTES];

    /* The fork at hand. A member that comes late may find the numbers of the next one. */
    KzTask *task;
    const KzCapture *captured;
    KzLeaf *constants;
    FILE *log;
    int engaged, hands;
    int reach;            /* how many hands a helper looks into */
    int64_t first_failed; /* a part, or INT64_MAX */
    char further_apart[LINE_BYTES];

    int64_t turn;
    pthread_mutex_t failure_mutex;
    int status;
    KzBuffer error;

    struct {
        bool held;
        char apart[63];
    } locks[LOCK_COUNT];
} Team;

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define ADD(place, value) __atomic_add_fetch(&(place), value, __ATOMIC_SEQ_CST)

/* ---- Turns and locks ---- */

/* Those who are further back look less often, or they would slow the one whose turn it is. */
KZ_API int kz_await_turn(KzContext *context, int64_t part)
{
    Team *team = context->driver;
    unsigned attempt = 0;
    for (int64_t ahead; (ahead = part - LOAD(team->turn)) > 0;) {
        if (LOAD(team->first_failed) < part)
            return KZ_ERROR;
        while (ahead-- > 0)
            kz_dawdle(++attempt);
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
        kz_dawdle(attempt);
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
    pthread_mutex_lock(&team->failure_mutex);
    if (part < LOAD(team->first_failed)) {
        KzBuffer later = team->error;
        team->error = context->error;
        context->error = later;
        team->status = status;
        STORE(team->first_failed, part);
    }
    pthread_mutex_unlock(&team->failure_mutex);
}

static void run_part(KzContext *context, int64_t part)
{
    Team *team = context->driver;
    context->constants = team->constants;
    context->log = team->log;
    if (part >= LOAD(team->first_failed))
        return;
    int status = context->is_interrupted ? kz_check_interrupt(context, &(int64_t){0}) : 0;
    if (!status)
        status = team->task(context, team->captured, part);
    if (status)
        record_failure(context, part, status);
}

/* Runs what is left in its own hand, and in the next few. */
static void run_hands(KzContext *context, int reach)
{
    Team *team = context->driver;
    int hands = LOAD(team->hands);
    for (int i = 0; i < reach && i < hands; i++) {
        Member *holder = &team->members[(context->thread + i) % hands];
        for (int64_t part; (part = take_part(holder)) >= 0;) {
            run_part(context, part);
            if (ADD(holder->unfinished, -1) == 0)
                kz_waiter_wake(&team->members[0].waiter);
        }
    }
}

static void call_member(Member *member)
{
    ADD(member->calls, 1);
    kz_waiter_wake(&member->waiter);
}

/* The members form a tree. */
static void call_children(Team *team, int parent)
{
    int first = parent * CALLED_BY_EACH + 1;
    for (int i = first; i < first + CALLED_BY_EACH && i < LOAD(team->engaged); i++)
        call_member(&team->members[i]);
}

static void *serve(void *argument)
{
    KzContext *context = argument;
    Team *team = context->driver;
    Member *self = &team->members[context->thread];
    kz_waiter_arrive(&self->waiter);
    for (int64_t calls = 0;;) {
        calls = kz_waiter_await(&self->waiter, &self->calls, calls);
        if (LOAD(team->disbanded))
            return NULL;
        call_children(team, context->thread);
        run_hands(context, LOAD(team->reach));
    }
}

/* Threads that cannot be started leave their parts to the others. */
static void start_helpers(KzContext *context)
{
    Team *team = context->driver;
    for (; team->started < context->helper_count; team->started++) {
        KzContext *helper = &context->helpers[team->started];
        helper->program = context->program;
        helper->config = context->config;
        helper->driver = team;
        helper->thread = team->started + 1;
        helper->in_task = true;
        if (!kz_waiter_start(&team->members[helper->thread].waiter, serve, helper))
            break;
    }
}

/* Leaves the team without helpers. Those of a parent process may have held its mutexes. */
static void reset_team(KzContext *context)
{
    Team *team = context->driver;
    pthread_mutex_init(&team->failure_mutex, NULL);
    for (int i = 0; i < team->size; i++)
        kz_waiter_init(&team->members[i].waiter);
    team->started = 0;
    kz_adopt(context);
}

/* A relayed part waits for those before it, so unless all can run at once, they are in one hand and
 * begin in order. A helper may search for as long as its own share of the parts pays for. */
static void deal(Team *team, KzSharing sharing, int64_t parts)
{
    int engaged = (int)kz_min_i64(parts, team->size);
    int hands = sharing == KZ_RELAYED && parts > team->at_once ? 1 : engaged;
    STORE(team->first_failed, INT64_MAX);
    STORE(team->turn, 0);
    STORE(team->engaged, engaged);
    STORE(team->hands, hands);
    STORE(team->reach, (int)(parts / engaged) + 1);
    for (int i = 0; i < hands; i++) {
        int64_t first = kz_part_start(parts, 1, hands, i);
        int64_t end = kz_part_start(parts, 1, hands, i + 1);
        STORE(team->members[i].unfinished, end - first);
        STORE(team->members[i].hand, (uint64_t)end << 32 | (uint64_t)first);
    }
}

/* Whoever forks looks into every hand, in order, so no part is left behind or awaited in vain. */
static void join(KzContext *context)
{
    Team *team = context->driver;
    context->in_task = true;
    run_hands(context, team->hands);
    context->in_task = false;
    STORE(team->engaged, 0);
    for (Member *holder = team->members; holder < team->members + team->hands; holder++)
        for (int64_t left = LOAD(holder->unfinished); left > 0;)
            left = kz_waiter_await(&team->members[0].waiter, &holder->unfinished, left);
}

KZ_API int kz_fork(KzContext *context, KzSharing sharing, KzTask *task, const KzCapture *captured,
                   int64_t parts)
{
    Team *team = context->driver;
    if (parts <= 1 || kz_threads(context) == 1) {
        int status = 0;
        for (int64_t part = 0; part < parts && !status; part++)
            status = task(context, captured, part);
        return status;
    }
    if (kz_is_inherited(context)) {
        reset_team(context);
        start_helpers(context);
    }
    team->task = task;
    team->captured = captured;
    team->constants = context->constants;
    team->log = context->log;
    deal(team, sharing, parts);
    call_children(team, 0);
    join(context);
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
    parts = kz_min_i64(points, affordable < (double)parts ? (int64_t)affordable : parts);
    return parts > threads ? parts - parts % threads : parts;
}

/* ---- Large copies ---- */

typedef struct {
    KzByteAction *action;
    void *data;
    int64_t bytes, parts;
} ByteJob;

static int run_byte_job(KzContext *context, const KzCapture *captured, int64_t part)
{
    enum { PAGE_BYTES = 4096 };
    const ByteJob *job = captured->as_pointer;
    int64_t first = kz_part_start(job->bytes, PAGE_BYTES, job->parts, part);
    int64_t end = kz_part_start(job->bytes, PAGE_BYTES, job->parts, part + 1);
    return job->action(context, job->data, first, end);
}

/* The bytes are dealt as a nest over them would be. */
static int share_bytes(KzContext *context, int64_t bytes, KzByteAction *action, void *data)
{
    enum { LEAST_BYTES = 1 << 20 };
    ByteJob job = {action, data, bytes,
                   kz_parts(context, KZ_EVEN, bytes / LEAST_BYTES, (double)bytes)};
    return kz_fork(context, KZ_EVEN, run_byte_job, &(KzCapture){.as_pointer = &job}, job.parts);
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

KZ_API int kz_driver_open(KzContext *context)
{
    Team *team = context->driver = calloc(1, sizeof *team);
    if (!team)
        return kz_out_of_memory(context);
    int64_t wanted = context->config->threads, cpus = kz_usable_cpus();
    int size = (int)kz_min_i64(wanted > 0 ? wanted : cpus, MOST_THREADS);
    team->at_once = (int)kz_min_i64(size, cpus);
    team->members = calloc((size_t)size, sizeof(Member));
    context->helpers = calloc((size_t)size, sizeof(KzContext));
    team->size = team->members && context->helpers ? size : 0;
    reset_team(context);
    if (team->size == 0)
        return kz_out_of_memory(context);
    context->helper_count = team->size - 1;
    context->share_bytes = share_bytes;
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
    for (int i = 1; i <= team->started; i++)
        call_member(&team->members[i]);
    for (int i = 1; i <= team->started; i++)
        kz_waiter_join(&team->members[i].waiter);
    for (int i = 0; i < team->size; i++) {
        kz_waiter_destroy(&team->members[i].waiter);
        free(context->helpers[i].error.bytes);
    }
    pthread_mutex_destroy(&team->failure_mutex);
    free(context->helpers);
    free(team->error.bytes);
    free(team->members);
    free(team);
}
