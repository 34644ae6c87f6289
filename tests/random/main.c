/* Tries the programs of a range of seeds in batches. A batch that fails is halved until the guilty
 * program stands alone, and that is shrunk and saved with its input. */
#include "schedules.h"
#include "trial.h"

#include "driver/options.h"
#include "ir/vector.h"
#include "passes/pass.h"
#include "support/ambient.h"
#include "support/file.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t first_seed = 1, seed_count = 100, batch_size = 10, shrink_seconds = 30;
static int64_t vector_bits = 128, fuel = 32;
static const char *favoured;
static const char *failures_directory = ".";
static bool only_print, smooth, for_cuda;
static Examiners examiners = {.runner = "", .seconds = 600};

static const KzOption OPTIONS[] = {
    {0, "seed", "N", kz_take_count, &first_seed, "Start from this seed; 1 by default"},
    {0, "count", "N", kz_take_count, &seed_count, "Try this many programs; 100 by default"},
    {0, "fuel", "N", kz_take_count, &fuel, "Make larger or smaller programs; 32 by default"},
    {0, "batch", "N", kz_take_count, &batch_size, "Compile this many as one; 10 by default"},
    {0, "pipeline", "seq,gpu", take_list, &examiners.pipelines,
     "Evaluate after each of its passes"},
    {0, "cuda", NULL, kz_take_flag, &for_cuda, "Run those passes as for CUDA, and not OpenCL"},
    {0, "backend", "c,multicore", take_list, &examiners.backends, "Compile with $KENAZ, and run"},
    {0, "vector-bits", "N", kz_take_count, &vector_bits, "Vectorise for this width"},
    {0, "runner", "COMMAND", kz_take_text, &examiners.runner, "Run executables under this"},
    {0, "timeout", "SECONDS", kz_take_count, &examiners.seconds, "Stop one after this long"},
    {0, "peer", "COMMAND", kz_take_text, &examiners.peer, "Compare with `COMMAND FILE < INPUT`"},
    {0, "risky", NULL, kz_take_flag, &examiners.risky, "Let programs fail; one to a batch"},
    {0, "smooth", NULL, kz_take_flag, &smooth, "Check derivatives in both modes, and numerically"},
    {0, "favour", "TEXT", kz_take_text, &favoured, "Prefer the grammar's rows that hold this"},
    {0, "schedules", NULL, kz_take_flag, &examiners.schedules, "Give nests random schedules"},
    {0, "shrink", "SECONDS", kz_take_count, &shrink_seconds, "Spend this long on each failure"},
    {0, "failures", "DIR", kz_take_text, &failures_directory, "Save them here"},
    {0, "print", NULL, kz_take_flag, &only_print, "Only print the programs"},
    {0},
};

static const KzUsage USAGE = {"kenaz-random", "", "Test Kenaz on random programs",
                              "kenaz-random --count=500 --pipeline=seq --backend=c",
                              OPTION_TABLES(OPTIONS)};

static Flavour flavour(void)
{
    if (examiners.peer && !examiners.risky && !smooth)
        return FLAVOUR_PORTABLE;
    return examiners.risky ? FLAVOUR_RISKY : smooth ? FLAVOUR_SMOOTH : FLAVOUR_PLAIN;
}

static SampleOptions sample_options(void)
{
    return (SampleOptions){flavour(), (int)fuel, examiners.schedules, favoured};
}

static Samples samples_of(int64_t seed, int64_t count)
{
    Samples samples = {0};
    for (int64_t i = seed; i < seed + count; i++)
        PUSH(samples, sample_generate(&(Choices){.state = (uint64_t)i}, format("_%" PRId64, i),
                                      sample_options()));
    return samples;
}

static void report(const char *name, Samples samples, Fault fault)
{
    const char *path = format("%s/%s", failures_directory, name);
    const char *program = samples_program(samples), *input = samples_input(samples, fault.scale);
    directory_make(failures_directory);
    file_write(format("%s.fut", path), program, strlen(program));
    file_write(format("%s.in", path), input, strlen(input));
    printf("FAIL %s.fut, in %s: %s\n", path, fault.stage, fault.message);
}

/* ---- Shrinking ---- */

typedef struct {
    Subject subject;
    Samples latest, smallest;
    Fault fault;
} Culprit;

static int64_t generate_culprit(Subject *subject, Choices *choices)
{
    Culprit *c = (Culprit *)subject;
    c->latest = LIST(Samples, sample_generate(choices, "", sample_options()));
    return ((int64_t)strlen(samples_program(c->latest)) << 32) +
           (int64_t)strlen(samples_input(c->latest, c->fault.scale));
}

static bool fails_alike(Subject *subject)
{
    Culprit *c = (Culprit *)subject;
    Fault fault = samples_try(c->latest, &examiners);
    if (!fault.stage || !string_equal(fault.stage, c->fault.stage))
        return false;
    c->smallest = c->latest;
    c->fault = fault;
    return true;
}

static void shrink_and_report(int64_t seed, Fault fault)
{
    Culprit c = {{generate_culprit, fails_alike}, .fault = fault};
    Choices choices = {.state = (uint64_t)seed};
    generate_culprit(&c.subject, &choices);
    c.smallest = c.latest;
    choices_shrink(choices, &c.subject, shrink_seconds);
    report(format("seed-%" PRId64, seed), c.smallest, c.fault);
}

/* ---- The campaign ---- */

/* Gives how many fail. Programs that fail only together count as one. */
static int64_t try_seeds(int64_t seed, int64_t count)
{
    Samples samples = samples_of(seed, count);
    Fault fault = samples_try(samples, &examiners);
    if (!fault.stage)
        return 0;
    if (count == 1) {
        shrink_and_report(seed, fault);
        return 1;
    }
    int64_t failed = try_seeds(seed, count / 2);
    failed += try_seeds(seed + count / 2, count - count / 2);
    if (failed == 0)
        report(format("seeds-%" PRId64 "-to-%" PRId64, seed, seed + count - 1), samples, fault);
    return failed ?: 1;
}

static void report_crash(int signal)
{
    internal_error("%s", strsignal(signal));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int run_campaign(void)
{
    examiners.compiler = getenv("KENAZ") ?: "kenaz";
    examiners.scratch = mkdtemp((char *)format("%s/kenaz-XXXXXX", getenv("TMPDIR") ?: "/tmp"));
    if (!examiners.scratch)
        fatal_error("cannot make a temporary directory: %s", strerror(errno));
    if (for_cuda)
        target_use_cuda();
    ambient->warning_policy = WARNINGS_HIDDEN;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report_crash, .sa_flags = SA_NODEFER},
              NULL);
    int64_t failed = 0;
    for (int64_t done = 0; done < seed_count; done += batch_size) {
        int64_t left = seed_count - done;
        failed += try_seeds(first_seed + done, left < batch_size ? left : batch_size);
        fflush(stdout);
    }
    nftw(examiners.scratch, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    if (examiners.schedules && examiners.pipelines.count > 0)
        puts(schedules_tally());
    printf("%" PRId64 " passed, %" PRId64 " failed\n", seed_count - failed, failed);
    return failed ? STATUS_FAULT : STATUS_OK;
}

static int run(int argc, char **argv)
{
    if (kz_parse_options(&USAGE, argc, argv) != argc || batch_size == 0)
        fatal_error("there must be no operands, and a batch must not be empty; try --help");
    EACH (name, examiners.pipelines)
        pipeline_named(name);
    if (vector_bits != 128 && vector_bits != 256 && vector_bits != 512)
        fatal_error("vectors have 128, 256 or 512 bits");
    target_use_vectors((int)vector_bits / 8);
    batch_size = examiners.risky ? 1 : batch_size;
    if (!only_print)
        return run_campaign();
    fputs(samples_program(samples_of(first_seed, seed_count)), stdout);
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    return run_with_heap(run, argc, argv);
}
