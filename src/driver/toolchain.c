#include "driver/toolchain.h"

#include "backends/assemble.h"
#include "ir/vector.h"
#include "support/cache.h"
#include "support/cleanup.h"
#include "support/file.h"
#include "support/process.h"
#include "support/progress.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct Toolchain {
    Artifact artifact;
    Pool running;
    int units_begun;
    const char *identity; /* of the C compiler and the processor; null if it will not say */
};

/* ---- Commands ---- */

/* A GPU program's host code only launches kernels. */
static const char CPU_FLAGS[] = "-fno-math-errno -ffp-contract=off -DKZ_STRICT_FLAGS";
static const char NATIVE_FLAG[] = "-march=native";
static const char GPU_HOST_FLAGS[] = "-O1";
static const char COLD_GPU_HOST_FLAGS[] = "-O0";
static const char RUNTIME_FLAGS[] = "-O2";

static const char *environment(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && value[strspn(value, " \t")] ? value : otherwise;
}

static Strings words(const char *text)
{
    return string_split(text, " \t\n");
}

int toolchain_vector_bytes(void)
{
#ifdef __x86_64__
    bool is_native = strstr(environment("CFLAGS", NATIVE_FLAG), NATIVE_FLAG);
    if (is_native && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return 64;
    if (is_native && __builtin_cpu_supports("avx2"))
        return 32;
#endif
    return PORTABLE_VECTOR_BYTES;
}

/* The folder of the vendor's headers and libraries, if the back end has one. */
static const char *toolkit_of(Backend backend)
{
    const char *cuda = environment("CUDA_PATH", "/usr/local/cuda");
    if (backend == BACKEND_CUDA)
        return environment("CUDA_HOME", environment("CUDA_ROOT", cuda));
    if (backend == BACKEND_HIP)
        return environment("HIP_PATH", environment("ROCM_PATH", "/opt/rocm"));
    return NULL;
}

static const char *const ADVICE[] = {
    [BACKEND_C] = "Check CC and CFLAGS.",
    [BACKEND_MULTICORE] = "Check CC and CFLAGS.",
    [BACKEND_OPENCL] =
        "OpenCL programs need its headers and loader (ocl-icd-opencl-dev on Debian).",
    [BACKEND_CUDA] = "CUDA programs need the toolkit, version 12 or later; set CUDA_HOME to it.",
    [BACKEND_HIP] =
        ("HIP programs need ROCm 5.2 or later (libamdhip64-dev on Debian); if it is not "
         "in /opt/rocm or /usr, set HIP_PATH to it."),
};

/* Python's stable interface is the same in every release since 3.11, so any of those will do. */
static const char *python_headers(void)
{
    const char *python = environment("PYTHON", "python3");
    Strings query =
        LIST(Strings, python, "-c", "import sysconfig; print(sysconfig.get_path('include'))");
    Strings lines = string_lines(text_string(&process_run(query, (Text){0}, 0)->output));
    if (lines.count == 0 || access(format("%s/Python.h", lines.at[0]), R_OK) != 0)
        fatal_error("%s has no Python.h. Install it (python3-dev on Debian), or set PYTHON to "
                    "another interpreter.",
                    python);
    return lines.at[0];
}

static Strings header_flags(Artifact artifact)
{
    Strings flags = {0};
    if (toolkit_of(artifact.backend))
        PUSH(flags, format("-I%s/include", toolkit_of(artifact.backend)));
    if (artifact.product == PRODUCT_PYTHON)
        PUSH(flags, format("-I%s", python_headers()));
    return flags;
}

/* ---- Systems ---- */

/* What a program needs on a system, known by a macro that its C compilers predefine. Windows and
 * Emscripten would give it a stack of 2 MB or less. */
typedef struct {
    const char *macro;
    const char *flags, *opencl_flags;
} System;

static const System SYSTEMS[] = {
    {"__APPLE__", "", "-framework OpenCL"},
    {"_WIN32", "-Wl,--stack,16777216 -Wl,-Bstatic -lpthread -Wl,-Bdynamic", "-lOpenCL"},
    {"__EMSCRIPTEN__",
     "-sENVIRONMENT=node -sSINGLE_FILE -sNODERAWFS -sEXIT_RUNTIME -sALLOW_MEMORY_GROWTH "
     "-sTOTAL_STACK=8MB -sINITIAL_MEMORY=32MB",
     "-lOpenCL"},
    {NULL, "-lm -pthread", "-lOpenCL"},
};

static const System *system_of(const Toolchain *t)
{
    const System *system = SYSTEMS;
    while (system->macro && !strstr(t->identity ?: "", format("#define %s ", system->macro)))
        system++;
    return system;
}

/* NVIDIA's installer puts the toolkit's libraries in lib64, and its wheels and conda in lib. */
static Strings link_flags(const Toolchain *t)
{
    Backend backend = t->artifact.backend;
    const System *system = system_of(t);
    Strings flags =
        CONCAT(words(backend == BACKEND_OPENCL ? system->opencl_flags : ""), words(system->flags));
    const char *toolkit = toolkit_of(backend);
    if (t->artifact.product == PRODUCT_PYTHON)
        PUSH(flags, "-shared");
    if (toolkit)
        APPEND(flags, LIST(Strings, "-ldl", "-Xlinker",
                           format("-rpath=%s/lib64:%s/lib", toolkit, toolkit)));
    return flags;
}

/* ---- Running the C compiler ---- */

/* CC and CFLAGS, to be followed by the files. */
static Strings compiler_command(const Toolchain *t, const char *default_flags)
{
    Strings command =
        CONCAT(words(environment("CC", "cc")), words(environment("CFLAGS", default_flags)));
    bool is_shared = t->artifact.product == PRODUCT_PYTHON;
    return CONCAT(command, words(is_shared ? "-fPIC -fvisibility=hidden" : ""));
}

static Strings program_command(const Toolchain *t, bool is_cold)
{
    const char *on_cpu = format("%s %s %s", is_cold ? "-O0" : "-O2",
                                t->artifact.is_portable ? "" : NATIVE_FLAG, CPU_FLAGS);
    const char *beside_gpu = is_cold ? COLD_GPU_HOST_FLAGS : GPU_HOST_FLAGS;
    Strings command =
        compiler_command(t, backend_is_gpu(t->artifact.backend) ? beside_gpu : on_cpu);
    return CONCAT(command, words("-w -pipe"));
}

/* Outputs lie among the scratch files, where a compiler that fails or is interrupted can harm
 * nothing. */
static void start(Toolchain *t, Strings command, const char *source, const char *output)
{
    pool_start(&t->running, CONCAT(command, LIST(Strings, "-o", output)),
               (Text){(char *)source, strlen(source)}, output);
}

/* What a finished command has made. */
static Text outcome(const Toolchain *t, const Process *compiler, Strings command)
{
    Text made = {0};
    if (compiler->status != 0)
        fatal_error("the C compiler failed with status %d: %s\n%s%s", compiler->status,
                    string_join(command, " "), text_string(&compiler->errors),
                    ADVICE[t->artifact.backend]);
    if (!file_read(compiler->task, &made) || made.length == 0)
        fatal_error("the C compiler wrote nothing: %s\nCheck CC and CFLAGS.",
                    string_join(command, " "));
    return made;
}

/* ---- Which compiler, for which processor ----
 * Its predefined macros give its version, the C library's, and all that -march=native means on this
 * machine. The size and date of its file tell apart builds of one version. */

Toolchain *toolchain_open(Artifact artifact)
{
    Toolchain *t = NEW(Toolchain, artifact);
    start(t, CONCAT(program_command(t, false), words("-dM -E -x c -")), "#include <stdint.h>\n",
          scratch_path("macros"));
    return t;
}

static const char *program_stamp(const char *name)
{
    Strings paths = strchr(name, '/') ? LIST(Strings, name) : (Strings){0};
    EACH (folder, string_split(environment("PATH", ""), ":"))
        PUSH(paths, format("%s/%s", folder, name));
    struct stat file;
    EACH (path, paths)
        if (stat(path, &file) == 0)
            return format("%lld %lld\n", (long long)file.st_size, (long long)file.st_mtime);
    return "";
}

static const char *await_identity(Toolchain *t)
{
    const Process *probe = pool_wait(&t->running);
    Text identity = {0};
    if (probe->status != 0 || !file_read(probe->task, &identity))
        return NULL;
    EACH (word, words(environment("CC", "cc")))
        text_put(&identity, program_stamp(word));
    return text_string(&identity);
}

/* ---- Compiling ---- */

typedef struct {
    Strings command;
    const char *source;
    int cost;
    const char *kind;   /* of its entry in the cache */
    const char *key;    /* null if it is not to be cached */
    const char *object; /* a file that is ours alone */
} CompileJob;

typedef VEC(CompileJob) CompileJobs;

static bool take_from_cache(const Toolchain *t, CompileJob *job)
{
    if (!t->identity)
        return false;
    job->key = cache_key(CONCAT(job->command, LIST(Strings, t->identity, job->source)), job->kind);
    Text object = cache_load(job->key);
    if (object.length > 0)
        file_write(job->object, object.bytes, object.length);
    return object.length > 0;
}

static void finish_one(Toolchain *t, CompileJobs jobs)
{
    progress_say("in the C compiler: %d of %d units done", t->units_begun - t->running.count,
                 jobs.count);
    const Process *compiler = pool_wait(&t->running);
    EACH (job, jobs) {
        if (job.object != compiler->task)
            continue;
        Text object = outcome(t, compiler, job.command);
        if (job.key)
            cache_store(job.key, object);
    }
}

static int costliest_first(const void *a, const void *b)
{
    int first = ((const CompileJob *)a)->cost, second = ((const CompileJob *)b)->cost;
    return (first < second) - (first > second);
}

/* Gives the object files, in the order of the jobs. */
static Strings compile_all(Toolchain *t, CompileJobs jobs)
{
    Strings objects = {0};
    EACH_SLOT (job, jobs) {
        job->object = scratch_path(format("%d.o", objects.count));
        PUSH(objects, job->object);
    }
    qsort(jobs.at, (size_t)jobs.count, sizeof *jobs.at, costliest_first);
    int cores = cores_available();
    EACH_SLOT (job, jobs) {
        if (!take_from_cache(t, job)) {
            if (t->running.count == cores)
                finish_one(t, jobs);
            start(t, CONCAT(job->command, words("-c -x c -")), job->source, job->object);
        }
        t->units_begun++;
    }
    while (t->running.count > 0)
        finish_one(t, jobs);
    return objects;
}

void toolchain_build(Toolchain *t, TranslationUnits units, const char *output)
{
    t->identity = await_identity(t);
    CompileJobs jobs = {0};
    EACH (unit, units)
        PUSH(jobs, {program_command(t, unit.is_cold), unit.text, unit.cost, "unit"});
    PUSH(jobs, {CONCAT(compiler_command(t, RUNTIME_FLAGS), header_flags(t->artifact)),
                assemble_runtime(t->artifact), INT_MAX, "runtime"});
    Strings link = program_command(t, false);
    APPEND(link, compile_all(t, jobs));
    APPEND(link, link_flags(t));
    progress_say("linking");
    start(t, link, "", scratch_path("linked.exe")); /* or MinGW would add that */
    Text executable = outcome(t, pool_wait(&t->running), link);
    draft_commit(draft_write(output, executable.bytes, executable.length, 0777));
}
