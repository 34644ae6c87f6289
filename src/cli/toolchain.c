#include "cli/toolchain.h"

#include "backends/assemble.h"
#include "ir/vector.h"
#include "support/cleanup.h"
#include "support/file.h"
#include "support/map.h"
#include "support/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A GPU program's host code only launches kernels. The runtime is not tied to one processor,
 * because its cache may lie in a home directory that several machines share. */
static const char CPU_FLAGS[] =
    "-O2 -march=native -fno-math-errno -ffp-contract=off -DKZ_STRICT_FLAGS";
static const char GPU_HOST_FLAGS[] = "-O1";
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
    bool is_native = strstr(environment("CFLAGS", CPU_FLAGS), "-march=native");
    if (is_native && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return 64;
    if (is_native && __builtin_cpu_supports("avx2"))
        return 32;
#endif
    return PORTABLE_VECTOR_BYTES;
}

static const char *cuda_toolkit(void)
{
    const char *usual = environment("CUDA_PATH", "/usr/local/cuda");
    return environment("CUDA_HOME", environment("CUDA_ROOT", usual));
}

/* CC and CFLAGS, to be followed by the files. */
static Strings compiler_command(const char *default_flags)
{
    return CONCAT(words(environment("CC", "cc")), words(environment("CFLAGS", default_flags)));
}

/* Runs a command that reads `source` from standard input, and gives what it made. That lies among
 * the scratch files, where a compiler that fails or is interrupted can harm nothing. */
static Text compile(Strings command, const char *source, const char *advice)
{
    const char *output = scratch_path("compiled");
    Text input = {(char *)source, strlen(source)}, made = {0};
    remove(output);
    Process *compiler = process_run(CONCAT(command, LIST(Strings, "-o", output)), input, 0);
    if (compiler->status != 0)
        fatal_error("the C compiler failed with status %d: %s\n%s%s", compiler->status,
                    string_join(command, " "), text_string(&compiler->errors), advice);
    if (!file_read(output, &made) || made.length == 0)
        fatal_error("the C compiler wrote nothing: %s\nCheck CC and CFLAGS.",
                    string_join(command, " "));
    return made;
}

static const char *const ADVICE[] = {
    [BACKEND_C] = "Check CC and CFLAGS.",
    [BACKEND_MULTICORE] = "Check CC and CFLAGS.",
    [BACKEND_OPENCL] =
        "OpenCL programs need its headers and loader (ocl-icd-opencl-dev on Debian).",
    [BACKEND_CUDA] = "CUDA programs need the toolkit, version 12 or later; set CUDA_HOME to it.",
};

static Strings header_flags(Backend backend)
{
    if (backend != BACKEND_CUDA)
        return (Strings){0};
    return LIST(Strings, format("-I%s/include", cuda_toolkit()));
}

/* NVIDIA's installer puts the toolkit's libraries in lib64, and its wheels and conda in lib. */
static Strings link_flags(Backend backend)
{
    Strings flags = words(backend == BACKEND_OPENCL ? "-lOpenCL -lm -pthread" : "-lm -pthread");
    if (backend == BACKEND_CUDA)
        APPEND(flags, LIST(Strings, "-ldl", "-Xlinker",
                           format("-rpath=%s/lib64:%s/lib", cuda_toolkit(), cuda_toolkit())));
    return flags;
}

/* ---- The cache of runtimes ----
 * An entry is an object file followed by its hash. One that cannot be read, is damaged or cannot
 * be written only costs time. */

typedef struct {
    const char *path; /* null if the user has no cache */
    Text object;
} CacheEntry;

static CacheEntry cache_find(Backend backend, const char *key)
{
    const char *home = environment("HOME", NULL);
    const char *root = environment("XDG_CACHE_HOME", home ? format("%s/.cache", home) : NULL);
    if (!root)
        return (CacheEntry){0};
    CacheEntry entry = {format("%s/kenaz/%s-%016" PRIx64 ".runtime", root, backend_name(backend),
                               hash_bytes(key, strlen(key)))};
    Text stored = {0};
    uint64_t hash;
    if (file_read(entry.path, &stored) && stored.length > sizeof hash) {
        stored.length -= sizeof hash;
        memcpy(&hash, stored.bytes + stored.length, sizeof hash);
        entry.object = hash == hash_bytes(stored.bytes, stored.length) ? stored : (Text){0};
    }
    return entry;
}

static void cache_store(void *argument)
{
    const CacheEntry *entry = argument;
    uint64_t hash = hash_bytes(entry->object.bytes, entry->object.length);
    Text stored = entry->object;
    text_write(&stored, (const char *)&hash, sizeof hash);
    directory_make(path_beside(entry->path, "."));
    file_write(entry->path, stored.bytes, stored.length);
}

/* The path of a copy that is ours alone. */
static const char *compiled_runtime(Backend backend, Product product)
{
    const char *source = assemble_runtime(backend, product), *path = scratch_path("runtime.o");
    Strings command = CONCAT(compiler_command(RUNTIME_FLAGS), header_flags(backend));
    CacheEntry entry = cache_find(backend, format("%s\n%s", string_join(command, "\n"), source));
    if (entry.object.length == 0) {
        entry.object = compile(CONCAT(command, words("-c -x c -")), source, ADVICE[backend]);
        if (entry.path)
            attempt(cache_store, &entry);
    }
    file_write(path, entry.object.bytes, entry.object.length);
    return path;
}

void toolchain_build(Backend backend, Product product, const char *source, const char *output)
{
    Strings command = compiler_command(backend_is_gpu(backend) ? GPU_HOST_FLAGS : CPU_FLAGS);
    APPEND(command, words("-w -pipe -x c - -x none"));
    PUSH(command, compiled_runtime(backend, product));
    Text executable = compile(CONCAT(command, link_flags(backend)), source, ADVICE[backend]);
    draft_commit(draft_write(output, executable.bytes, executable.length, 0777));
}
