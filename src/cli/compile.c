/* `kenaz c`, `multicore`, `opencl`, `cuda` and `hip`, which differ only in their back end, and
 * `kenaz python`, which takes one. */
#include "backends/assemble.h"
#include "backends/c/api_types.h"
#include "backends/python/python.h"
#include "cli/command.h"
#include "driver/build.h"
#include "support/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *output_name, *depfile, *api_name;
static bool as_library, as_server, as_executable, is_native;
static Artifact artifact = {.backend = BACKEND_MULTICORE, .prefix = USUAL_PREFIX};

/* The runtime's own names begin with kz_. */
static bool take_prefix(void *slot, const char *name)
{
    const char *chosen = string_ends_with(name, "_") ? name : format("%s_", name);
    *(const char **)slot = chosen;
    return isalpha((unsigned char)*name) && string_equal(api_identifier(name), name) &&
           !string_starts_with(chosen, "kz_");
}

static const KzOption OPTIONS[] = {
    {'o', "output", "NAME", kz_take_text, &output_name,
     "Name the result; by default, FILE without .fut"},
    {0, "library", NULL, kz_take_flag, &as_library, "Write NAME.c, NAME.h and NAME.json"},
    {0, "server", NULL, kz_take_flag, &as_server, "Write an executable that takes commands"},
    {0, "executable", NULL, kz_take_flag, &as_executable, "Write an executable, as by default"},
    {0, "prefix", "IDENTIFIER", take_prefix, &artifact.prefix,
     "Begin a library's C names with this instead of futhark"},
    {0, "api", "0.25|0.27", kz_take_text, &api_name,
     "Speak this Futhark's C API and protocol; or set KENAZ_API"},
    {0, "depfile", "FILE", kz_take_text, &depfile, "List the sources for make or ninja"},
    {0},
};

static const KzOption PYTHON_OPTIONS[] = {
    {'o', "output", "NAME", kz_take_text, &output_name,
     "Write NAME.abi3.so and NAME.pyi; by default, FILE without .fut"},
    {0, "backend", "NAME", take_backend, &artifact.backend,
     "c, multicore (the default), opencl, cuda or hip"},
    {0, "native", NULL, kz_take_flag, &is_native, "Build for this processor alone, and sooner"},
    {0, "depfile", "FILE", kz_take_text, &depfile, "List the sources for make or ninja"},
    {0},
};

/* Futhark 0.26 made a tuple of results one result. */
static ApiVersion chosen_api(void)
{
    const char *name = api_name ?: getenv("KENAZ_API") ?: "";
    if (string_equal(name, "0.25") || string_starts_with(name, "0.25."))
        return API_0_25;
    if (*name && !string_equal(name, "0.26") && !string_equal(name, "0.27"))
        fatal_error("%s is `%s`; choose 0.25 or 0.27", api_name ? "--api" : "KENAZ_API", name);
    return API_0_27;
}

static void build(const char *input)
{
    build_file(workspace_new(chosen_options()),
               (BuildRequest){artifact, input, output_name, depfile});
}

static int compile(Backend backend, Strings operands)
{
    const char *input = sole_operand(operands);
    artifact.backend = backend;
    artifact.product = as_library  ? PRODUCT_LIBRARY
                       : as_server ? PRODUCT_SERVER
                                   : PRODUCT_EXECUTABLE;
    artifact.api = chosen_api();
    artifact.is_portable = as_library;
    output_name = output_name ?: path_without_extension(input);
    if (as_library + as_server + as_executable > 1)
        fatal_error("choose one of --library, --server and --executable");
    if (!as_library && artifact.prefix != USUAL_PREFIX)
        fatal_error("--prefix is only for --library");
    build(input);
    return STATUS_OK;
}

static int compile_python(Strings operands)
{
    const char *input = sole_operand(operands);
    output_name = output_name ?: path_without_extension(input);
    artifact.product = PRODUCT_PYTHON;
    artifact.is_portable = !is_native;
    artifact.module = strrchr(format("/%s", output_name), '/') + 1;
    if (!python_is_identifier(artifact.module))
        fatal_error("Python cannot import a module called `%s`; name another with -o",
                    artifact.module);
    build(input);
    return STATUS_OK;
}

static int compile_c(Strings operands)
{
    return compile(BACKEND_C, operands);
}

static int compile_multicore(Strings operands)
{
    return compile(BACKEND_MULTICORE, operands);
}

static int compile_opencl(Strings operands)
{
    return compile(BACKEND_OPENCL, operands);
}

static int compile_cuda(Strings operands)
{
    return compile(BACKEND_CUDA, operands);
}

static int compile_hip(Strings operands)
{
    return compile(BACKEND_HIP, operands);
}

static const KzOption *const TABLES[] = {OPTIONS,         PASS_OPTIONS,    LOWERING_OPTIONS,
                                         WARNING_OPTIONS, VERSION_OPTIONS, NULL};

const Command command_c = {
    "c",
    {"kenaz c", "FILE", "Compile a program for one CPU core",
     "kenaz c dot.fut && echo '[1, 2] [3, 4]' | ./dot", TABLES},
    compile_c,
};

const Command command_multicore = {
    "multicore",
    {"kenaz multicore", "FILE", "Compile a program for all CPU cores",
     "kenaz multicore dot.fut && echo '[1, 2] [3, 4]' | ./dot --num-threads=4", TABLES},
    compile_multicore,
};

const Command command_opencl = {
    "opencl",
    {"kenaz opencl", "FILE", "Compile a program for any OpenCL device",
     "kenaz opencl --library dot.fut && cc host.c dot.c -lOpenCL -lm", TABLES},
    compile_opencl,
};

const Command command_cuda = {
    "cuda",
    {"kenaz cuda", "FILE", "Compile a program for NVIDIA GPUs",
     "kenaz cuda dot.fut && echo '[1, 2] [3, 4]' | ./dot", TABLES},
    compile_cuda,
};

const Command command_hip = {
    "hip",
    {"kenaz hip", "FILE", "Compile a program for AMD GPUs",
     "kenaz hip dot.fut && echo '[1, 2] [3, 4]' | ./dot", TABLES},
    compile_hip,
};

const Command command_python = {
    "python",
    {"kenaz python", "FILE", "Compile a program to a module for Python",
     "kenaz python dot.fut && python3 -c 'import dot; print(dot.main([1, 2], [3, 4]))'",
     OPTION_TABLES(PYTHON_OPTIONS, PASS_OPTIONS, LOWERING_OPTIONS, WARNING_OPTIONS,
                   VERSION_OPTIONS)},
    compile_python,
};
