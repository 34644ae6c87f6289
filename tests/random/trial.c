#include "trial.h"

#include "grammar.h"
#include "schedules.h"

#include "driver/evaluation.h"
#include "frontend/frontend.h"
#include "ir/evaluate.h"
#include "ir/vector.h"
#include "support/file.h"
#include "support/process.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { COMPILER_SECONDS = 600, MOST_SLOWDOWN = 1000, SPARE_STEPS = 1000000 };

/* Each forces one version of every nest: a thread to a row, a block to a row, and flat. */
static const char *const VERSIONS[] = {
    "--param default_threshold=1 --param default_row_width=999999999",
    "--param default_threshold=1 --param default_row_width=1",
    "--param default_threshold=999999999 --param default_row_width=999999999",
};

/* With these, a few hundred elements take several blocks, and several rounds of each. A kernel
 * whose threads allocate is launched several times. */
static const char SMALL_GRID[] =
    "--default-thread-block-size=32 --default-num-thread-blocks=3 --param default_heap_size=4096";

/* With this threshold, every nest that has two points forks. */
static const char *const TEAMS[] = {
    "--num-threads=1",
    "--num-threads=2 --param default_threshold=1",
    "--num-threads=7 --param default_threshold=1",
};

typedef struct {
    Observer observer;
    Samples samples;
    const Examiners *examiners;
    const char *path;
    Pipeline pipeline;
    const Program *program, *latest;
    Dataset results; /* of the latest */
    Text inputs[SCALE_COUNT];
    Dataset arguments[SCALE_COUNT], expected[SCALE_COUNT];
    bool fails[SCALE_COUNT]; /* then it may also succeed, having dropped what failed */
    bool vital[SCALE_COUNT]; /* unless that was a vital assertion */
    Fault fault;             /* where one would lie, if it came now */
} Trial;

/* Where two arrays of one type first have floats with other bits, NaNs aside; or null. */
static const char *bit_difference(const KzData *got, const KzData *expected)
{
    int64_t total = kz_data_bytes(got), step = kz_element_bytes(got->element);
    for (int64_t at = 0; at < total && *kz_element_name(got->element) == 'f'; at += step) {
        double a = kz_element_real(got->element, got->bytes + at);
        double b = kz_element_real(got->element, expected->bytes + at);
        if (memcmp(got->bytes + at, expected->bytes + at, (size_t)step) != 0 &&
            !(isnan(a) && isnan(b)))
            return format("is %a at element %" PRId64 ", not %a", a, at / step, b);
    }
    return NULL;
}

static const char *difference_from_expected(const Trial *t, Dataset results)
{
    Dataset expected = t->expected[t->fault.scale];
    const char *difference = dataset_difference(results, expected);
    Ints reordered = {0};
    EACH (sample, t->samples)
        APPEND(reordered, sample.reordered);
    for (int i = 0; i < results.count && !difference; i++) {
        const char *bits = reordered.at[i] ? NULL : bit_difference(results.at[i], expected.at[i]);
        difference = bits ? format("result %d %s", i + 1, bits) : NULL;
    }
    return difference;
}

static void require_expected(const Trial *t, Dataset results, const char *how)
{
    Scale scale = t->fault.scale;
    const char *difference = t->vital[scale] ? "a false assertion is lost, though its value is used"
                             : t->fails[scale] ? NULL
                                               : difference_from_expected(t, results);
    if (difference)
        fail_with((Failure){STATUS_FAULT, format("%s\n%s\n", difference, how)});
}

static void evaluate(void *argument)
{
    Trial *t = argument;
    evaluation_steps.taken = 0;
    t->results =
        entry_evaluate(t->latest, entry_named(t->latest, "main"), t->arguments[t->fault.scale]);
}

/* The message if the program fails, as it may if `may_fail`, and otherwise null. To stray out of an
 * array is never allowed. */
static const char *evaluation_failure(Trial *t, const Program *program, bool may_fail)
{
    t->latest = program;
    Failure failure = attempt(evaluate, t);
    if (failure.status != STATUS_OK && (failure.internal || !may_fail))
        fail_with(failure);
    return failure.status == STATUS_OK ? NULL : failure.message;
}

static void take_standard(Trial *t, Scale scale)
{
    t->fault = (Fault){"evaluator", .scale = scale};
    text_put(&t->inputs[scale], samples_input(t->samples, scale));
    t->arguments[scale] = dataset_decode(t->inputs[scale], "the input");
    if (scale == SCALE_LARGE)
        t->inputs[scale] = dataset_encode(t->arguments[scale], KZ_BINARY);
    evaluation_steps.limit = INT64_MAX;
    const char *message = evaluation_failure(t, t->program, t->examiners->risky);
    t->fails[scale] = message != NULL;
    t->vital[scale] = message && strstr(message, VITAL);
    t->expected[scale] = t->results;
    evaluation_steps.limit = MOST_SLOWDOWN * evaluation_steps.taken + SPARE_STEPS;
}

/* ---- Passes ---- */

static void before_pass(Observer *observer, const PassRun *step)
{
    ((Trial *)observer)->fault.stage = step_name(step);
}

/* With schedules, time is spent only on the passes that make them, and on the last. */
static bool is_examined(const Trial *t, const PassRun *step)
{
    return step->pass && (!t->examiners->schedules || step->number == t->pipeline.count ||
                          string_starts_with(step->label, "schedule"));
}

static void after_pass(Observer *observer, const PassRun *step)
{
    Trial *t = (Trial *)observer;
    if (!is_examined(t, step))
        return;
    pipeline_check(step->after);
    if (!evaluation_failure(t, step->after, t->fails[SCALE_SMALL]))
        require_expected(t, t->results, format("after %s", step->label));
}

static void try_pipeline(Trial *t, const char *name)
{
    PassOptions options = {0};
    PUSH(options.observers, &t->observer);
    t->pipeline = pipeline_named(name);
    if (t->examiners->schedules)
        t->pipeline = pipeline_scheduling_randomly(t->pipeline);
    pipeline_run(t->pipeline, t->program, options);
}

/* ---- Other programs ---- */

static Process *run(Strings command, Text input, int64_t seconds, bool may_fail)
{
    Process *process = process_run(command, input, (int)seconds);
    if (process->status != 0 && !(may_fail && process->status == 1))
        fail_with((Failure){STATUS_FAULT,
                            format("status %d from %s\n%s", process->status,
                                   string_join(command, " "), text_string(&process->errors))});
    return process;
}

static void try_command(Trial *t, Strings command)
{
    Process *process =
        run(command, t->inputs[t->fault.scale], t->examiners->seconds, t->fails[t->fault.scale]);
    if (process->status == 0)
        require_expected(t, dataset_decode(process->output, "the output"),
                         string_join(command, " "));
}

static void try_versions(Trial *t, Strings command)
{
    for (int i = 0; i < COUNT_OF(VERSIONS); i++) {
        Strings forced = CONCAT(command, string_split(VERSIONS[i], " "));
        try_command(t, forced);
        if (t->fault.scale == SCALE_LARGE)
            try_command(t, CONCAT(forced, string_split(SMALL_GRID, " ")));
    }
}

static void try_backend(Trial *t, const char *backend)
{
    const char *executable = format("%s/program", t->examiners->scratch);
    t->fault.stage = "compiler";
    const char *width = format("--vector-bits=%d", 8 * current_target.vector_bytes);
    run(LIST(Strings, t->examiners->compiler, backend, "-w", width, t->path), (Text){0},
        COMPILER_SECONDS, false);
    Strings command =
        CONCAT(string_split(t->examiners->runner, " "), LIST(Strings, executable, "-b"));
    if (string_equal(backend, "cuda") || string_equal(backend, "hip"))
        APPEND(command, LIST(Strings, "--cache-file", format("%s.kernels", executable)));
    for (Scale scale = 0; scale < SCALE_COUNT; scale++) {
        t->fault = (Fault){backend, .scale = scale};
        if (string_equal(backend, "c"))
            try_command(t, command);
        else if (string_equal(backend, "multicore"))
            for (int i = 0; i < COUNT_OF(TEAMS); i++)
                try_command(t, CONCAT(command, string_split(TEAMS[i], " ")));
        else
            try_versions(t, command);
    }
}

static void try_everything(void *argument)
{
    Trial *t = argument;
    t->program = frontend_lower(frontend_check(t->path), (LowerOptions){0});
    pipeline_check(t->program);
    take_standard(t, SCALE_SMALL);
    EACH (name, t->examiners->pipelines)
        try_pipeline(t, name);
    t->fault.stage = "peer";
    if (t->examiners->peer)
        try_command(t, CONCAT(string_split(t->examiners->peer, " "), LIST(Strings, t->path)));
    if (t->examiners->backends.count > 0)
        take_standard(t, SCALE_LARGE);
    EACH (backend, t->examiners->backends)
        try_backend(t, backend);
}

Fault samples_try(Samples samples, const Examiners *examiners)
{
    Trial t = {{before_pass, after_pass}, samples, examiners, .fault = {"front end"}};
    const char *program = samples_program(samples);
    t.path = format("%s/program.fut", examiners->scratch);
    file_write(t.path, program, strlen(program));
    Failure failure = attempt(try_everything, &t);
    t.fault.message = failure.message;
    return failure.status == STATUS_OK ? (Fault){0} : t.fault;
}
