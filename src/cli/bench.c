#include "tools/testing/bench.h"
#include "cli/command.h"
#include "cli/server_options.h"

static BenchOptions options = {&suite, .convergence_seconds = 300};

static const KzOption OPTIONS[] = {
    {0, "json", "FILE", kz_take_text, &options.json_path, "Write every run's time here"},
    {'P', "profile", NULL, kz_take_flag, &options.profiling,
     "Add a profile to that, for `kenaz profile`"},
    {0, "no-convergence-phase", NULL, kz_take_flag, &options.skip_convergence,
     "Do not go on until the mean is known within 2%"},
    {0, "convergence-max-seconds", "INT", kz_take_count, &options.convergence_seconds,
     "Go on for at most this long; 300 if unset"},
    {0, "ignore-files", "REGEX", take_strings, &options.ignored_patterns,
     "Skip the paths that match"},
    {0},
};

static int bench(Strings operands)
{
    return bench_run(&options, operands);
}

const Command command_bench = {
    "bench",
    {"kenaz bench", "FILE|DIRECTORY...", "Time programs on the inputs in their test blocks",
     "kenaz bench --backend=opencl --json=times.json dot.fut",
     OPTION_TABLES(OPTIONS, MEASURING_OPTIONS, RECIPE_OPTIONS, SUITE_OPTIONS)},
    bench,
};
