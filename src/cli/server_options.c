#include "cli/server_options.h"

#include "backends/backend.h"
#include "driver/options.h"

Suite suite = {{.backend = "c"}, .runner = "", .tuning_extension = "tuning"};

static bool take_backend(void *target, const char *name)
{
    return kz_take_text(target, name) && backend_find(name, &(Backend){0});
}

static bool take_extension(void *target, const char *extension)
{
    return kz_take_text(target, extension + (*extension == '.')) && **(const char **)target &&
           !string_ends_with(format(".%s", extension), ".fut");
}

static bool take_nothing(void *target, const char *argument)
{
    (void)argument;
    return kz_take_text(target, NULL);
}

static bool take_timeout(void *target, const char *seconds)
{
    bool valid = kz_take_count(target, seconds + (*seconds == '-'));
    *(int64_t *)target *= *seconds == '-' ? -1 : 1;
    return valid;
}

static bool take_runs(void *target, const char *count)
{
    return kz_take_count(target, count) && *(int64_t *)target > 0;
}

const KzOption RECIPE_OPTIONS[] = {
    {0, "backend", "NAME", take_backend, &suite.recipe.backend,
     "c, multicore, opencl, cuda or hip; c if unset"},
    {0, "futhark", "PROGRAM", kz_take_text, &suite.recipe.compiler, "Compile with this instead"},
    {0, "pass-compiler-option", "OPTION", take_strings, &suite.recipe.compiler_options,
     "Pass to the compiler"},
    {'p', "pass-option", "OPTION", take_strings, &suite.recipe.program_options,
     "Pass to compiled programs"},
    {0},
};

const KzOption SUITE_OPTIONS[] = {
    {0, "entry-point", "NAME", kz_take_text, &suite.only_entry, "Run only this entry's cases"},
    {0, "dataset", "NAME", kz_take_text, &suite.only_dataset, "Run only the cases of this name"},
    {0, "exclude", "TAG", take_strings, &suite.excluded, "Skip what has this tag"},
    {0, "exclude-case", "TAG", take_strings, &suite.excluded},
    {0, "runner", "COMMAND", kz_take_text, &suite.runner, "Run compiled programs under this"},
    {0, "tuning", "EXTENSION", take_extension, &suite.tuning_extension,
     "Tuning files are FILE.EXTENSION; FILE.tuning if unset"},
    {0, "no-tuning", NULL, take_nothing, &suite.tuning_extension, "Use no tuning files"},
    {0, "cache-extension", "EXTENSION", take_extension, &suite.cache_extension,
     "Keep compiled kernels in FILE.EXTENSION"},
    {0, "timeout", "SECONDS", take_timeout, &suite.timeout, "Fail a case that takes longer"},
    {0, "concurrency", "INT", kz_take_count, &suite.concurrency,
     "Take this many programs at once; one a core if unset"},
    {0},
};

const KzOption MEASURING_OPTIONS[] = {
    {'r', "runs", "INT", take_runs, &suite.runs, "Time at least this many runs; 10 if unset"},
    {0, "spec-file", "FILE", kz_take_text, &suite.spec_file,
     "Take the cases from here, written without `--`"},
    {0, "skip-compilation", NULL, kz_take_flag, &suite.recipe.precompiled,
     "Run the server that lies beside each program"},
    {'v', "verbose", NULL, kz_take_flag, &suite.recipe.verbose, "Say what is being done"},
    {0},
};

const KzOption SCRIPTING_OPTIONS[] = {
    {0, "skip-compilation", NULL, kz_take_flag, &suite.recipe.precompiled,
     "Run the server that lies beside the program"},
    {'v', "verbose", NULL, kz_take_flag, &suite.recipe.verbose,
     "Show progress, warnings and what #[trace] prints"},
    {0},
};
