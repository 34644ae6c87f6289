#include "settings.h"

#include "driver.h"
#include "options.h"
#include "system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static KzSettings settings = {.entry = "main"};
static bool list_params, list_devices;
static const char *source_to_dump, *source_to_load;
static int64_t unused_size;

KZ_API void kz_give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("Error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

KZ_API bool kz_print_and_free(char *message)
{
    bool present = message;
    if (present)
        fputs(message, stderr);
    free(message);
    return present;
}

static char *load_text(const char *path)
{
    KzBuffer text = {0};
    if (!kz_buffer_load(&text, path))
        kz_give_up("cannot read %s: %s", path, strerror(errno));
    if (strncmp(text.bytes, "\xef\xbb\xbf", 3) == 0)
        memset(text.bytes, ' ', 3);
    return text.bytes;
}

static bool take_runs(void *runs, const char *argument)
{
    return kz_take_count(runs, argument) && *(int64_t *)runs > 0;
}

typedef enum { PARAM_SET, PARAM_UNKNOWN, PARAM_MALFORMED } ParamOutcome;

/* NAME=INT */
static ParamOutcome set_param(KzConfig *config, const char *assignment)
{
    char name[1024], digits[32], excess;
    int64_t value;
    if (sscanf(assignment, " %1023[^= \t] = %31s %c", name, digits, &excess) != 2 ||
        !kz_take_count(&value, digits))
        return PARAM_MALFORMED;
    return futhark_context_config_set_tuning_param(config, name, (size_t)value) ? PARAM_UNKNOWN
                                                                                : PARAM_SET;
}

static bool take_param(void *config, const char *assignment)
{
    return set_param(config, assignment) == PARAM_SET;
}

/* Thresholds come and go with the compiler, so a file may well name some that there are not. */
static bool take_tuning(void *config, const char *path)
{
    char *text = load_text(path), *rest = text;
    int line_end = strchr(text, '\n') ? '\n' : '\r';
    int number = 1;
    for (char *line; (line = rest); number++) {
        if ((rest = strchr(line, line_end)))
            *rest++ = 0;
        line += strspn(line, " \t\r");
        ParamOutcome outcome = *line ? set_param(config, line) : PARAM_SET;
        if (outcome == PARAM_MALFORMED)
            kz_give_up("%s:%d: expected NAME=INT", path, number);
        if (outcome == PARAM_UNKNOWN)
            fprintf(stderr, "Warning: %s:%d: ignored, as --print-params lists no such name\n", path,
                    number);
    }
    free(text);
    return true;
}

static bool take_build_option(void *config, const char *option)
{
    kz_config_add_build_option(config, option);
    return true;
}

static const KzOption RUN_OPTIONS[] = {
    {'e', "entry-point", "NAME", kz_take_text, &settings.entry, "Run this instead of main"},
    {'b', "binary-output", NULL, kz_take_binary, &settings.format, "Print in the binary format"},
    {'n', "no-print-result", NULL, kz_take_flag, &settings.silent, "Do not print the result"},
    {'r', "runs", "INT", take_runs, &settings.runs, "Run this many times, after a warm-up"},
    {'t', "write-runtime-to", "FILE", kz_take_text, &settings.timings,
     "Write each run's time in microseconds"},
    {0},
};

static const KzOption COMMON_OPTIONS[] = {
    {0, "npy", NULL, kz_take_npy, &settings.format, "Write values in NumPy's format"},
    {'L', "log", NULL, kz_take_flag, &settings.config.logging, "Log to standard error"},
    {'D', "debugging", NULL, kz_take_flag, &settings.config.debugging,
     "Log and profile, and wait for every kernel"},
    {'P', "profile", NULL, kz_take_flag, &settings.config.profiling,
     "Report peak memory and the kernels' times"},
    {0, "print-params", NULL, kz_take_flag, &list_params, "List the tuning parameters"},
    {0, "param", "NAME=INT", take_param, &settings.config, "Set a tuning parameter"},
    {0, "tuning", "FILE", take_tuning, &settings.config, "Set one from each line of a file"},
    {0, "cache-file", "FILE", kz_take_text, &settings.config.cache_file,
     "Keep compiled kernels here between runs"},
    {0},
};

static const KzOption MULTICORE_OPTIONS[] = {
    {0, "num-threads", "INT", kz_take_count, &settings.config.threads,
     "Use this many threads; by default, one for each CPU"},
    {0},
};

static const KzOption GPU_OPTIONS[] = {
    {'d', "device", "NAME", kz_take_text, &settings.config.device,
     "Use the device whose name contains this, or #k"},
    {0, "list-devices", NULL, kz_take_flag, &list_devices, "List the devices"},
    {0, "default-thread-block-size", "INT", kz_take_count, &settings.config.sizes.block_threads,
     "The threads in a block"},
    {0, "default-num-thread-blocks", "INT", kz_take_count, &settings.config.sizes.blocks,
     "The blocks that fill the device"},
    {0, "default-threshold", "INT", kz_take_count, &settings.config.sizes.saturation,
     "The threads that keep the device busy"},
    {0, "default-group-size", "INT", kz_take_count, &settings.config.sizes.block_threads, NULL},
    {0, "default-num-groups", "INT", kz_take_count, &settings.config.sizes.blocks, NULL},
    {0, "default-grid-size", "INT", kz_take_count, &settings.config.sizes.blocks, NULL},
    {0, "default-tile-size", "INT", kz_take_count, &unused_size, NULL},
    {0, "unified-memory", "0|1|2", kz_take_count, &settings.config.unified_memory,
     "On CUDA and HIP: use it never, always, or if possible"},
    {0},
};

static const KzOption OPENCL_OPTIONS[] = {
    {'p', "platform", "NAME", kz_take_text, &settings.config.platform,
     "Use the platform whose name contains this, or #k"},
    {0, "build-option", "OPTION", take_build_option, &settings.config, "Pass to clBuildProgram"},
    {0, "dump-opencl", "FILE", kz_take_text, &source_to_dump, "Write the kernels' source and stop"},
    {0, "load-opencl", "FILE", kz_take_text, &source_to_load, "Use this source for the kernels"},
    {0, "dump-opencl-binary", "FILE", kz_take_text, &settings.config.dump_image,
     "Write the compiled kernels and stop"},
    {0, "load-opencl-binary", "FILE", kz_take_text, &settings.config.load_image,
     "Use these compiled kernels"},
    {0},
};

static const KzOption CUDA_OPTIONS[] = {
    {0, "nvrtc-option", "OPTION", take_build_option, &settings.config, "Pass to NVRTC"},
    {0, "dump-cuda", "FILE", kz_take_text, &source_to_dump, "Write the kernels' source and stop"},
    {0, "load-cuda", "FILE", kz_take_text, &source_to_load, "Use this source for the kernels"},
    {0, "dump-ptx", "FILE", kz_take_text, &settings.config.dump_image, "Write the PTX and stop"},
    {0, "load-ptx", "FILE", kz_take_text, &settings.config.load_image, "Use this PTX"},
    {0},
};

static const KzOption HIP_OPTIONS[] = {
    {0, "build-option", "OPTION", take_build_option, &settings.config, "Pass to hipRTC"},
    {0, "dump-hip", "FILE", kz_take_text, &source_to_dump, "Write the kernels' source and stop"},
    {0, "load-hip", "FILE", kz_take_text, &source_to_load, "Use this source for the kernels"},
    {0, "dump-hip-binary", "FILE", kz_take_text, &settings.config.dump_image,
     "Write the compiled kernels and stop"},
    {0, "load-hip-binary", "FILE", kz_take_text, &settings.config.load_image,
     "Use these compiled kernels"},
    {0},
};

/* A server lacks the first table. */
static const KzOption *const OPTIONS_OF_DRIVER[][5] = {
    [KZ_HOST] = {RUN_OPTIONS, COMMON_OPTIONS},
    [KZ_MULTICORE] = {RUN_OPTIONS, COMMON_OPTIONS, MULTICORE_OPTIONS},
    [KZ_OPENCL] = {RUN_OPTIONS, COMMON_OPTIONS, GPU_OPTIONS, OPENCL_OPTIONS},
    [KZ_CUDA] = {RUN_OPTIONS, COMMON_OPTIONS, GPU_OPTIONS, CUDA_OPTIONS},
    [KZ_HIP] = {RUN_OPTIONS, COMMON_OPTIONS, GPU_OPTIONS, HIP_OPTIONS},
};

static void dump_source(const char *path)
{
    const char *source = kz_config_source(&settings.config);
    if (!source || !kz_buffer_save(&(KzBuffer){(char *)source, strlen(source), 0, false}, path))
        kz_give_up("cannot write %s: %s", path, strerror(errno));
}

static KzUsage usage_of(const char *name, bool is_server)
{
    static char example[256];
    const KzOption *const *tables = OPTIONS_OF_DRIVER[kz_driver_kind()];
    if (is_server) {
        snprintf(example, sizeof example, "echo entry_points | %s", name);
        return (KzUsage){name, "< COMMANDS",
                         "Serve a Futhark program to commands in standard input", example,
                         tables + 1};
    }
    snprintf(example, sizeof example, "echo '[1, 2, 3]' | %s -r 10 -t /dev/stderr", name);
    return (KzUsage){name, "< ARGUMENTS", "Run a Futhark program on values in standard input",
                     example, tables};
}

KZ_API KzSettings *kz_settings_parse(int argc, char **argv, bool is_server)
{
    kz_system_use_binary_streams();
    KzUsage usage = usage_of(argv[0], is_server);
    int first = kz_parse_options(&usage, argc, argv);
    if (first < argc)
        kz_give_up("unexpected '%s': the program's arguments go on standard input", argv[first]);

    if (settings.config.debugging)
        futhark_context_config_set_debugging(&settings.config, true);
    kz_config_use_cache(&settings.config);
    if (source_to_load)
        settings.config.source = load_text(source_to_load);
    if (source_to_dump)
        dump_source(source_to_dump);
    if (list_devices)
        kz_driver_list(stdout);
    for (int i = 0; list_params && i < futhark_get_tuning_param_count(); i++)
        printf("%s (%s)\n", futhark_get_tuning_param_name(i), futhark_get_tuning_param_class(i));
    if (source_to_dump || list_devices || list_params)
        exit(0);
    return &settings;
}
