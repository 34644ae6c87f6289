/* libnvrtc: compiles kernels with g++, after device.hpp, into a shared object for driver.c. */
#include "assembly.h"
#include "stand_in.h"

#include <ctype.h>
#include <cuda.h>
#include <nvrtc.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct _nvrtcProgram {
    KzBuffer source, log, image;
    bool is_virtual; /* compiled for a compute_NN, and so without a cubin */
};

/* ---- Running g++ ---- */

/* Its standard streams are temporary files, so that even the linker can write to them. */
static bool run_compiler(const char *const *arguments, const KzBuffer *input, KzBuffer *output,
                         KzBuffer *log)
{
    FILE *files[] = {tmpfile(), tmpfile(), tmpfile()};
    if (!files[0] || !files[1] || !files[2])
        return false;
    fwrite(input->bytes, 1, input->length, files[0]);
    rewind(files[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, fileno(files[i]), i);
    pid_t child;
    int status = 1;
    if (posix_spawnp(&child, *arguments, &actions, NULL, (char *const *)arguments, environ) == 0)
        waitpid(child, &status, 0);
    else
        kz_buffer_format(log, "cannot run %s\n", *arguments);
    posix_spawn_file_actions_destroy(&actions);
    rewind(files[1]);
    rewind(files[2]);
    bool complete = kz_buffer_read(output, files[1]) && kz_buffer_read(log, files[2]);
    for (int i = 0; i < 3; i++)
        fclose(files[i]);
    return complete && status == 0;
}

/* Gives each kernel of the preprocessed source its KernelStart and its sizes. */
static void add_starts(KzBuffer *source)
{
    static const char MARK[] = "visibility(\"default\")))";
    KzBuffer starts = {0};
    for (const char *at = source->bytes; (at = strstr(at, MARK));) {
        const char *end = at = strchr(at + strlen(MARK), '(');
        while (isspace((unsigned char)end[-1]))
            end--;
        const char *name = end;
        while (isalnum((unsigned char)name[-1]) || name[-1] == '_')
            name--;
        kz_buffer_format(&starts,
                         "extern \"C\" void machine_start_%1$.*2$s(void **arguments)"
                         "{ start_kernel(%1$.*2$s, arguments); }\n"
                         "extern \"C\" auto *const machine_sizes_%1$.*2$s = sizes_of(%1$.*2$s);\n",
                         name, (int)(end - name));
    }
    kz_buffer_format(source, "%s", starts.bytes ? starts.bytes : "");
    free(starts.bytes);
}

/* With -nostdlib the sanitizer's calls go to the stand-in for libcuda. */
static bool compile(nvrtcProgram program, const char *const *preprocessor)
{
    /* clang-format off */
    static const char *const COMPILER[] = {
        "g++", "-O1", "-fwrapv", "-fno-strict-aliasing", "-fno-exceptions", "-Werror=attributes",
        "-fsanitize=thread", "--param=tsan-distinguish-volatile=1",
        "--param=tsan-instrument-func-entry-exit=0",
        "-pipe", "-shared", "-fPIC", "-nostdlib", "-o", "/proc/self/fd/1", "-x", "c++-cpp-output", "-",
        "-x", "none", STAND_IN_LIBCUDA, "-lm", "-lc", "-lgcc", NULL};
    /* clang-format on */
    KzBuffer source = {0}, library = {0};
    bool compiled = run_compiler(preprocessor, &program->source, &source, &program->log);
    if (compiled) {
        assembly_to_calls(&source);
        add_starts(&source);
        compiled = run_compiler(COMPILER, &source, &library, &program->log);
    }
    if (compiled) {
        kz_buffer_format(&program->image, IMAGE_HEADER "%zu\n", library.length);
        kz_buffer_write(&program->image, library.bytes, library.length);
    }
    free(source.bytes);
    free(library.bytes);
    return compiled;
}

/* ---- The API ---- */

const char *nvrtcGetErrorString(nvrtcResult result)
{
    return result == NVRTC_ERROR_COMPILATION      ? "NVRTC_ERROR_COMPILATION"
           : result == NVRTC_ERROR_INVALID_OPTION ? "NVRTC_ERROR_INVALID_OPTION"
                                                  : "NVRTC_ERROR unknown";
}

nvrtcResult nvrtcVersion(int *major, int *minor)
{
    *major = CUDA_VERSION / 1000;
    *minor = CUDA_VERSION % 1000 / 10;
    return NVRTC_SUCCESS;
}

static const int ARCHITECTURES[] = {75, 80, 86, 89, 90, 100, 120};

nvrtcResult nvrtcGetNumSupportedArchs(int *count)
{
    *count = sizeof ARCHITECTURES / sizeof *ARCHITECTURES;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *architectures)
{
    memcpy(architectures, ARCHITECTURES, sizeof ARCHITECTURES);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                               int header_count, const char *const *headers,
                               const char *const *header_names)
{
    if (!source || header_count != 0 || headers || header_names)
        return NVRTC_ERROR_INVALID_INPUT;
    *program = calloc(1, sizeof **program);
    if (!*program)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    kz_buffer_format(&(*program)->source, "#line 1 \"%s\"\n%s", name ? name : "program", source);
    kz_buffer_extend(&(*program)->log, 0);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program)
{
    free((*program)->source.bytes);
    free((*program)->log.bytes);
    free((*program)->image.bytes);
    free(*program);
    *program = NULL;
    return NVRTC_SUCCESS;
}

static bool names_architecture(const char *option, const char *kind, int *generation)
{
    for (size_t i = 0; i < sizeof ARCHITECTURES / sizeof *ARCHITECTURES; i++) {
        char known[48];
        sprintf(known, "--gpu-architecture=%s_%d", kind, ARCHITECTURES[i]);
        if (strcmp(option, known) == 0) {
            *generation = ARCHITECTURES[i];
            return true;
        }
    }
    return false;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options)
{
    static const char *const PREPROCESSOR[] = {"g++",
                                               "-E",
                                               "-nostdinc",
                                               "-D__CUDACC_RTC__",
                                               "-D__CUDACC__",
                                               "-include",
                                               STAND_IN_DEVICE_HEADER,
                                               "-x",
                                               "c++",
                                               "-"};
    size_t used = sizeof PREPROCESSOR / sizeof *PREPROCESSOR;
    const char *arguments[used + (size_t)count + 2];
    char architecture[32];
    int generation = ARCHITECTURES[0];
    memcpy(arguments, PREPROCESSOR, sizeof PREPROCESSOR);
    for (int i = 0; i < count; i++) {
        if (starts_with(options[i], "-D"))
            arguments[used++] = options[i];
        else if (names_architecture(options[i], "compute", &generation))
            program->is_virtual = true;
        else if (!names_architecture(options[i], "sm", &generation) &&
                 strcmp(options[i], "--fmad=false") != 0 &&
                 !starts_with(options[i], "--maxrregcount="))
            return NVRTC_ERROR_INVALID_OPTION;
    }
    sprintf(architecture, "-D__CUDA_ARCH__=%d0", generation);
    arguments[used++] = architecture;
    arguments[used] = NULL;
    return compile(program, arguments) ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

/* Each result ends with a zero, which counts towards its size. */
#define RESULT(Name, member, available)                                                 \
    nvrtcResult nvrtcGet##Name##Size(nvrtcProgram program, size_t *bytes)               \
    {                                                                                   \
        *bytes = program->member.bytes && (available) ? program->member.length + 1 : 0; \
        return NVRTC_SUCCESS;                                                           \
    }                                                                                   \
    nvrtcResult nvrtcGet##Name(nvrtcProgram program, char *to)                          \
    {                                                                                   \
        if (program->member.bytes && (available))                                       \
            memcpy(to, program->member.bytes, program->member.length + 1);              \
        return NVRTC_SUCCESS;                                                           \
    }

RESULT(ProgramLog, log, true)
RESULT(PTX, image, true)
RESULT(CUBIN, image, !program->is_virtual)
