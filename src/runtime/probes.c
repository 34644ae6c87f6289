#include "probes.h"

#include "driver.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BRIEF_NANOSECONDS = 2000,
    BRIEF_BYTES = 1 << 14, /* a run that moves more is always timed */
    PATIENCE = 64,         /* brief runs in a row, after which timing starts to skip some */
    MOST_SKIPPED = 127,
};

typedef struct KzTally {
    int64_t runs, timed;
    double nanoseconds, bytes;             /* with those of the probes inside it, */
    double inner_nanoseconds, inner_bytes; /* which are these */
    bool is_bound;                         /* as its probe is, or one inside it */

    int64_t streak; /* of brief runs that were timed, */
    double streak_nanoseconds, typical;
    int skips; /* that are left before the next is */

    /* While it runs: */
    struct KzTally *outer;
    int64_t depth, start; /* more than 1 in a recursion; 0 if it is not timed */
    double open_bytes;
} ProbeTally;

typedef struct KzProbing {
    ProbeTally *open; /* the innermost; `outside` if there is none */
    int64_t unheeded; /* how many are open in what a nest has called */
    bool is_in_nest;
    int64_t clock_nanoseconds; /* between two readings with nothing in between */
    ProbeTally outside, tallies[];
} Probing;

/* ---- Tallying ---- */

static int64_t clock_cost(void)
{
    enum { TRIES = 32 };
    int64_t least = INT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        int64_t start = kz_nanoseconds(), taken = kz_nanoseconds() - start;
        least = taken < least ? taken : least;
    }
    return least;
}

KZ_API int kz_probes_start(KzContext *context)
{
    if (!context->probing) {
        size_t count = (size_t)context->program->probe_count;
        context->probing = calloc(1, sizeof(Probing) + count * sizeof(ProbeTally));
        if (!context->probing)
            return kz_out_of_memory(context);
        context->probing->open = &context->probing->outside;
        context->probing->clock_nanoseconds = clock_cost();
    }
    context->is_probing = true;
    return 0;
}

KZ_API void kz_probe_begin(KzContext *context, int probe, int64_t bytes)
{
    Probing *p = context->probing;
    ProbeTally *tally = &p->tallies[probe];
    if (p->is_in_nest) {
        p->unheeded++;
        return;
    }
    tally->runs++;
    tally->open_bytes += bytes > 0 ? (double)bytes : 0;
    if (tally->depth++ > 0)
        return;
    tally->outer = p->open;
    p->open = tally;
    tally->is_bound |= context->program->probes[probe].is_bound;
    p->is_in_nest = !context->program->probes[probe].is_loop;
    tally->start = tally->skips > 0 && bytes < BRIEF_BYTES ? 0 : kz_nanoseconds();
}

/* The gaps vary, lest they keep step with a pattern in the runs. */
static double time_run(const Probing *p, ProbeTally *tally)
{
    int64_t taken = kz_nanoseconds() - tally->start - p->clock_nanoseconds;
    double nanoseconds = taken > 0 ? (double)taken : 0;
    bool is_brief = taken < BRIEF_NANOSECONDS;
    tally->timed++;
    tally->streak = is_brief ? tally->streak + 1 : 0;
    tally->streak_nanoseconds = is_brief ? tally->streak_nanoseconds + nanoseconds : 0;
    tally->skips = 0;
    if (tally->streak >= PATIENCE) {
        tally->typical = tally->streak_nanoseconds / (double)tally->streak;
        tally->skips = (int)((uint64_t)tally->streak * 0x9e3779b97f4a7c15U >> 32 & MOST_SKIPPED);
    }
    return nanoseconds;
}

static void close_innermost(Probing *p)
{
    ProbeTally *tally = p->open, *outer = tally->outer;
    tally->skips -= !tally->start;
    double nanoseconds = tally->start ? time_run(p, tally) : tally->typical;
    tally->nanoseconds += nanoseconds;
    tally->bytes += tally->open_bytes;
    outer->inner_nanoseconds += nanoseconds;
    outer->inner_bytes += tally->open_bytes;
    outer->is_bound |= tally->is_bound;
    outer->open_bytes += tally->open_bytes;
    tally->open_bytes = 0;
    tally->depth = 0;
    p->open = outer;
    p->is_in_nest = false;
}

KZ_API void kz_probe_end(KzContext *context, int probe)
{
    Probing *p = context->probing;
    if (p->unheeded > 0)
        p->unheeded--;
    else if (--p->tallies[probe].depth == 0)
        close_innermost(p);
}

KZ_API void kz_probes_stop(KzContext *context)
{
    Probing *p = context->probing;
    while (p->open != &p->outside)
        close_innermost(p);
    p->unheeded = 0;
    context->is_probing = false;
}

KZ_API void kz_probes_clear(KzContext *context)
{
    free(context->probing);
    context->probing = NULL;
}

/* ---- The machine's bandwidth ----
 *
 * The C library's loops are as fast as it has, whatever flags this file is compiled with. */

static int fill_bytes(KzContext *context, void *start, int64_t first, int64_t end)
{
    (void)context;
    memset((char *)start + first, 1, (size_t)(end - first));
    return 0;
}

static int search_bytes(KzContext *context, void *start, int64_t first, int64_t end)
{
    (void)context;
    return memchr((char *)start + first, 0, (size_t)(end - first)) != NULL;
}

static int copy_halves(KzContext *context, void *start, int64_t first, int64_t end)
{
    (void)context;
    int64_t half = (end - first) / 2;
    memcpy((char *)start + first, (char *)start + first + half, (size_t)half);
    return 0;
}

/* In bytes a second: the best of a few trips through a block that no cache holds. It is 0 if there
 * is no room for one. */
static double measure_bandwidth(KzContext *context)
{
    enum { LEAST_MEGABYTES = 256, MEGABYTES_EACH = 16, MOST_MEGABYTES = 1024 };
    static KzByteAction *const TRIPS[] = {fill_bytes, search_bytes, copy_halves, search_bytes,
                                          copy_halves};
    int64_t megabytes = LEAST_MEGABYTES + (int64_t)MEGABYTES_EACH * context->helper_count;
    int64_t bytes = (megabytes < MOST_MEGABYTES ? megabytes : MOST_MEGABYTES) << 20;
    void *block;
    if (kz_driver_allocate(context, &block, (size_t)bytes))
        return 0;
    bool (*is_interrupted)(KzContext *) = context->is_interrupted;
    context->is_interrupted = NULL;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < sizeof TRIPS / sizeof *TRIPS; i++) {
        int64_t start = kz_nanoseconds();
        kz_share_bytes(context, bytes, TRIPS[i], block);
        int64_t taken = kz_nanoseconds() - start;
        least = taken < least ? taken : least;
    }
    context->is_interrupted = is_interrupted;
    kz_driver_free(context, block);
    return least > 0 ? 1e9 * (double)bytes / (double)least : 0;
}

/* ---- Reports ---- */

/* The host program's locale must not choose the decimal point. */
static void write_microseconds(KzBuffer *json, const char *key, double nanoseconds)
{
    int64_t whole = nanoseconds > 0 ? (int64_t)nanoseconds : 0;
    kz_buffer_format(json, ", \"%s\": %" PRId64 ".%03d", key, whole / 1000, (int)(whole % 1000));
}

/* Bytes may be more than an integer of the reader's holds, so they have a point. */
static void write_tally(KzBuffer *json, const KzProbe *probe, const ProbeTally *tally)
{
    kz_buffer_format(json, "\n  {%s, \"runs\": %" PRId64 ", \"timed_runs\": %" PRId64,
                     probe->description, tally->runs, tally->timed);
    write_microseconds(json, "microseconds", tally->nanoseconds);
    write_microseconds(json, "own_microseconds", tally->nanoseconds - tally->inner_nanoseconds);
    kz_buffer_format(json, ", \"bytes\": %.0f.0, \"own_bytes\": %.0f.0", tally->bytes,
                     tally->bytes - tally->inner_bytes);
    kz_buffer_format(json, ", \"bytes_are_a_bound\": %s}", tally->is_bound ? "true" : "false");
}

KZ_API void kz_probes_report(KzContext *context, KzBuffer *json)
{
    const Probing *p = context->probing;
    if (!p)
        return;
    if (context->bandwidth == 0 && p->outside.inner_bytes > 0)
        context->bandwidth = measure_bandwidth(context);
    kz_buffer_format(json, ", \"threads\": %d, \"bytes_per_second\": %.0f, \"probes\": [",
                     context->helper_count + 1, context->bandwidth);
    for (int i = 0, written = 0; i < context->program->probe_count; i++) {
        if (p->tallies[i].runs == 0)
            continue;
        kz_buffer_format(json, "%s", written++ > 0 ? "," : "");
        write_tally(json, &context->program->probes[i], &p->tallies[i]);
    }
    kz_buffer_format(json, "]");
}
