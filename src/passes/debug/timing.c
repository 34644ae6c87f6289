#include "ir/nest.h"
#include "ir/query.h"
#include "passes/debug/debug.h"
#include "passes/rules.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

typedef struct {
    double milliseconds, megabytes;
} PassCost;

typedef struct {
    Observer observer;
    PassCost start, total;
} Times;

static PassCost cost_so_far(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (PassCost){(double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6,
                      (double)allocated_bytes() / 1e6};
}

static void print_row(const char *label, PassCost cost, const char *rest)
{
    fprintf(stderr, "%-20s %9.2f %9.2f%s\n", label, cost.milliseconds, cost.megabytes, rest);
}

static PassCost take_lap(Times *times)
{
    PassCost now = cost_so_far();
    PassCost lap = {now.milliseconds - times->start.milliseconds,
                    now.megabytes - times->start.megabytes};
    times->total.milliseconds += lap.milliseconds;
    times->total.megabytes += lap.megabytes;
    times->start = now;
    return lap;
}

typedef struct {
    int statements, nests, checks, copies;
} OperationCounts;

static bool count_stm(const Stm *stm, void *argument)
{
    OperationCounts *census = argument;
    census->statements++;
    census->nests += exp_nest(&stm->exp) != NULL;
    census->checks += stm->exp.kind == EXP_ASSERT;
    census->copies += stm->exp.kind == EXP_COPY;
    return false;
}

static void start_step(Observer *observer, const PassRun *step)
{
    (void)step;
    ((Times *)observer)->start = cost_so_far();
}

static void end_step(Observer *observer, const PassRun *step)
{
    PassCost lap = take_lap((Times *)observer);
    OperationCounts census = {0};
    body_contains(step->after->constants, count_stm, &census);
    EACH (function, step->after->functions)
        body_contains(function->body, count_stm, &census);
    if (!step->pass)
        fprintf(stderr, "%-20s %9s %9s %9s %11s %6s %7s %7s\n", "step", "ms", "MB", "rewrites",
                "statements", "nests", "checks", "copies");
    print_row(step->label, lap,
              format(" %9" PRId64 " %11d %6d %7d %7d", rule_control.applied - step->rewrites_before,
                     census.statements, census.nests, census.checks, census.copies));
    start_step(observer, step);
}

Observer *observe_times(void)
{
    return &NEW(Times, {start_step, end_step}, cost_so_far())->observer;
}

void times_add(Observer *times, const char *label)
{
    print_row(label, take_lap((Times *)times), "");
}

void times_finish(Observer *times)
{
    print_row("total", ((Times *)times)->total, "");
}
