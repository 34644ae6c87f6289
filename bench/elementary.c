/* Times the elementary functions beside glibc's libmvec, at each width that this processor has, on
 * arguments that stay in the first cache. It prints nanoseconds for each element, ours and theirs.
 */
#include "../tests/elementary/instances.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 1024, REPEATS = 20, ROUNDS = 300 };

#define ROW(name, arity, ...) {#name, arity},
static const struct {
    const char *name;
    int arity;
} NAMED[] = {FUNCTIONS(ROW, )};

typedef union {
    _Alignas(64) float singles[COUNT];
    double doubles[COUNT];
} Batch;

static void *peer; /* of one or two vectors: a second one does no harm */
static int peer_bits;

#define CALLING_PEER(bytes, processor)                                                           \
    __attribute__((target(processor))) static void peer_##bytes(const void *xs, const void *ys,  \
                                                                void *results, int count)        \
    {                                                                                            \
        typedef float Vector __attribute__((vector_size(bytes)));                                \
        Vector (*function)(Vector, Vector) = peer;                                               \
        for (int i = 0, end = count * peer_bits / 8 / (bytes); i < end; i++)                     \
            ((Vector *)results)[i] = function(((const Vector *)xs)[i], ((const Vector *)ys)[i]); \
    }
CALLING_PEER(32, "avx2")
CALLING_PEER(64, "avx512f")

static double seconds(Mapping *mapping, const Batch *xs, const Batch *ys)
{
    static Batch results;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < REPEATS; i++)
        mapping(xs, ys, &results, COUNT);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static void fill(Batch *batch, int bits, double low, double high)
{
    for (int i = 0; i < COUNT; i++) {
        double x = low + (high - low) * drand48();
        if (bits == 32)
            batch->singles[i] = (float)x;
        else
            batch->doubles[i] = x;
    }
}

static void race(void *libmvec, const Instance *instance, int f)
{
    char symbol[40];
    snprintf(symbol, sizeof symbol, "_ZGV%cN%d%s_%s%s", instance->vector_bytes == 64 ? 'e' : 'd',
             8 * instance->vector_bytes / instance->bits, NAMED[f].arity == 2 ? "vv" : "v",
             NAMED[f].name, instance->bits == 32 ? "f" : "");
    peer = dlsym(libmvec, symbol);
    peer_bits = instance->bits;
    Batch xs, ys;
    int is_bounded = f == FUNCTION_asin || f == FUNCTION_acos || f == FUNCTION_atanh;
    fill(&xs, instance->bits, f == FUNCTION_acosh, is_bounded ? 1 : 5);
    fill(&ys, instance->bits, -3, 3);
    double ours = 1, theirs = 1;
    for (int round = 0; peer && round < ROUNDS; round++) {
        double time = seconds(instance->functions[f], &xs, &ys);
        ours = time < ours ? time : ours;
        time = seconds(instance->vector_bytes == 64 ? peer_64 : peer_32, &xs, &ys);
        theirs = time < theirs ? time : theirs;
    }
    double scale = 1e9 / COUNT / REPEATS;
    if (peer)
        printf("  f%d/%d %5.2f %5.2f %4.2fx", instance->bits, 8 * instance->vector_bytes,
               scale * ours, scale * theirs, ours / theirs);
}

int main(void)
{
    void *libmvec = dlopen("libmvec.so.1", RTLD_NOW);
    if (!libmvec) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    for (int f = 0; f < FUNCTION_COUNT; f++) {
        printf("%-6s", NAMED[f].name);
        for (const Instance *instance = native_instances; instance->bits; instance++)
            if (instance->vector_bytes >= 32)
                race(libmvec, instance, f);
        putchar('\n');
    }
    return 0;
}
