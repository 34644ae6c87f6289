#include "tools/testing/runner.h"

#include "tools/testing/trial.h"

#include <unistd.h>

typedef struct {
    Pool workers;
    bool plain;
    int total, passed, failed, skipped;
    double shown; /* when progress last was */
} TestProgress;

/* On a terminal, one line that the next output replaces. */
static void show_progress(TestProgress *p)
{
    const char *line = format("%d passed, %d failed, %d to go", p->passed, p->failed,
                              p->total - p->passed - p->failed - p->skipped);
    if (!p->plain) {
        printf("\r\033[K%s", line);
    } else if (clock_seconds() > p->shown + 60) {
        printf("(%s)\n", line);
        p->shown = clock_seconds();
    }
    fflush(stdout);
}

static void finish_worker(TestProgress *p)
{
    show_progress(p);
    const Process *worker = pool_wait(&p->workers);
    printf("%s%s%s", p->plain ? "" : "\r\033[K", text_string(&worker->output),
           text_string(&worker->errors));
    if (worker->status == VERDICT_PASSED) {
        p->passed++;
    } else if (worker->status == VERDICT_SKIPPED) {
        p->skipped++;
    } else {
        p->failed++;
        if (worker->output.length == 0)
            printf("FAIL %s: testing ended with status %d\n", worker->task, worker->status);
    }
}

Status runner_run(const Suite *suite, Strings paths, Strings options, bool plain)
{
    Strings programs = suite_programs(paths);
    TestProgress p = {.plain = plain || !isatty(STDOUT_FILENO),
                      .total = programs.count,
                      .shown = clock_seconds()};
    EACH (program, programs) {
        if (p.workers.count == suite_concurrency(suite))
            finish_worker(&p);
        Strings command = LIST(Strings, process_own_path(), "test", "--worker", program);
        pool_start(&p.workers, CONCAT(command, options), (Text){0}, program);
    }
    while (p.workers.count > 0)
        finish_worker(&p);
    printf("%d passed, %d failed", p.passed, p.failed);
    printf(p.skipped ? ", %d skipped\n" : "\n", p.skipped);
    return p.failed > 0 ? STATUS_FAULT : STATUS_OK;
}
