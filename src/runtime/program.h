/* What generated code and the runtime ask of each other. A function that returns an int gives 0,
 * or else an error code of the C API after leaving a message in the context.
 *
 * A program keeps all its arrays in one kind of memory: the host's, or a device's. */
#ifndef KZ_PROGRAM_H
#define KZ_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A library defines this as `static`, so that it exports only the C API. */
#ifndef KZ_API
#define KZ_API
#endif

typedef struct futhark_context KzContext;

/* ---- Memory ---- */

/* A counted block. Blocks that nothing refers to wait in the context's pool. */
typedef struct KzBlock {
    void *address; /* aligned for any type; on a device, its cl_mem or CUdeviceptr */
    size_t bytes;  /* at least those asked for */
    int references;
    int owner;            /* the thread that counts them; the others only borrow the block */
    bool borrowed;        /* the memory is the host program's, and never joins the pool */
    struct KzBlock *next; /* in the pool */
} KzBlock;

/* A slot is null or holds one reference. All three first give up what the slot holds. A negative
 * size stands for one that overflowed. */
KZ_API int kz_allocate(KzContext *context, KzBlock **slot, int64_t bytes);
KZ_API void kz_assign(KzContext *context, KzBlock **slot, KzBlock *block); /* which may be null */
KZ_API void kz_release(KzContext *context, KzBlock **slot);

/* As kz_allocate, but keeps the slot's block if that is large enough and nothing else has it. */
KZ_API int kz_reserve(KzContext *context, KzBlock **slot, int64_t bytes);

/* Offsets are in bytes. kz_read waits for the device, and reports a kernel's failure if there was
 * one. kz_write is done with `from` when it returns. The ranges of kz_copy do not overlap. */
KZ_API int kz_read(KzContext *context, void *to, const KzBlock *from, int64_t offset,
                   int64_t bytes);
KZ_API int kz_write(KzContext *context, KzBlock *to, int64_t offset, const void *from,
                    int64_t bytes);
KZ_API int kz_copy(KzContext *context, KzBlock *to, int64_t to_offset, const KzBlock *from,
                   int64_t from_offset, int64_t bytes);

/* Writes a line to the log: the label, and the row-major array of KzElements in the block. */
KZ_API int kz_trace(KzContext *context, const char *label, int element, int rank,
                    const int64_t *shape, const KzBlock *block);

/* ---- Failures ---- */

/* Reports the program's failure of this number, unless a kernel has failed earlier. */
KZ_API int kz_fail(KzContext *context, int failure, const int64_t *values);

/* A thread's stack, which is zeroed until it has been measured. */
typedef struct {
    uintptr_t end;  /* its lowest address */
    size_t reserve; /* the bytes there that are kept for the runtime and the driver */
    size_t bytes;
} KzStack;

/* Measures the calling thread's stack if need be, and fails if `frame` lies in its reserve. */
KZ_API int kz_check_stack(KzContext *context, KzStack *stack, uintptr_t frame);

/* Fails if the host wants the call to stop. `interval` starts at 0, and counts the trips of a loop
 * that may pass before the next poll. */
KZ_API int kz_check_interrupt(KzContext *context, int64_t *interval);

/* ---- Probes ---- */

typedef struct {
    const char *description; /* members of a JSON object */
    bool is_loop;            /* and so may have others inside it */
    bool is_bound;           /* it may move fewer bytes than it says */
} KzProbe;

/* Round a statement that moves so many bytes; see probes.h. A context starts with the flag. */
#define KZ_IS_PROBING(context) __builtin_expect(*(const bool *)(context), false)
#define KZ_PROBE_BEGIN(context, probe, bytes) \
    (KZ_IS_PROBING(context) ? kz_probe_begin(context, probe, bytes) : (void)0)
#define KZ_PROBE_END(context, probe) \
    (KZ_IS_PROBING(context) ? kz_probe_end(context, probe) : (void)0)

KZ_API void kz_probe_begin(KzContext *context, int probe, int64_t bytes);
KZ_API void kz_probe_end(KzContext *context, int probe);

/* ---- Kernels ---- */

typedef struct {
    int64_t block_threads; /* a power of two; a kernel may have reason to take fewer */
    int64_t warp_threads;  /* that run in lock step: KZ_WARP in the kernels, or else a guess */
    int64_t tile_threads;  /* the most that the block of a tiled kernel may have */
    int64_t blocks;        /* enough to fill the device, for kernels that choose their number */
    int64_t saturation;    /* how many threads keep it busy */
    int64_t row_width;     /* the shortest row that is worth sharing among threads */
    int64_t residency;     /* how many threads it is worth setting memory aside for */
    int64_t shared_bytes;  /* that a block may ask for */
    int64_t modest_bytes;  /* as many of those as leave room for other blocks beside it */
    int64_t heap_bytes;    /* beyond which fewer threads run, sooner than have a larger heap */
    int64_t graph_size;    /* the most launches that CUDA replays as one, if the user has said */
    bool is_cpu, has_tensor_cores;
} KzDeviceSizes;

KZ_API const KzDeviceSizes *kz_device_sizes(KzContext *context);

/* `bytes` at `value`; if `bytes` is 0, then `value` is a KzBlock, or null. */
typedef struct {
    const void *value;
    size_t bytes;
} KzArgument;

/* Queues a kernel on a one-dimensional grid, or does nothing if there are no blocks. The runtime
 * puts these arguments before the given ones:
 *
 *   - a device pointer to int64_t[1 + failure_values], all zero until a thread fails. That thread
 *     swaps its failure's number plus 1 into the first 32 bits, and puts its values in the rest;
 *   - an int32_t, true if a kernel that can fail has run since the host last read that buffer;
 *   - on OpenCL only, a __local pointer to the shared memory. CUDA's is dynamic.
 *
 * `reach` is the greatest magnitude among the sizes that the kernel would keep in 32 bits. The
 * source is built with KZ_CPU_DEVICE and KZ_GENERAL defined as 0 or 1: see device/common.h. */
KZ_API int kz_launch(KzContext *context, int kernel, int64_t blocks, int64_t block_threads,
                     int64_t shared_bytes, int64_t reach, const KzArgument *arguments,
                     int argument_count);

/* For a kernel whose threads allocate: open the heap, launch with it, and review. That waits for
 * the device. If the heap has sufficed, it closes it and sets `threads` to 0. Otherwise there is a
 * new heap, for another launch with at most that many threads. */
KZ_API int kz_heap_open(KzContext *context);
KZ_API KzBlock *kz_heap(KzContext *context);
KZ_API int kz_heap_review(KzContext *context, int64_t *threads);

typedef struct {
    const char *name;
    const char *location; /* in the Futhark source */
    bool can_fail;
    bool is_tiled; /* its block has a fixed size */
    int narrowest; /* the bytes of the smallest element that it touches */
} KzKernel;

/* ---- Tuning parameters of the program's own ---- */

/* The first two are thresholds, which choose between versions of a nest. By default they are the
 * device's `saturation` and `row_width`. */
typedef enum { KZ_PARAM_POINTS, KZ_PARAM_WIDTH, KZ_PARAM_TILE, KZ_PARAM_USER } KzParamKind;

typedef struct {
    const char *name;
    KzParamKind kind;
} KzParam;

/* -1 if the user has not set it. */
KZ_API int64_t kz_setting(KzContext *context, int param);
KZ_API bool kz_reaches(KzContext *context, int param, int64_t size);

/* From 1 to INT32_MAX, whatever the user has set. */
KZ_API int64_t kz_tile_size(KzContext *context, int param, int64_t usual);

/* ---- Programs ---- */

/* A number, or a row-major array at the start of its block. */
typedef struct {
    union {
        bool as_bool;
        int8_t as_i8;
        int16_t as_i16, as_f16;
        int32_t as_i32;
        int64_t as_i64;
        float as_f32;
        double as_f64;
    } scalar;
    KzBlock *block; /* null for a number, and for an array of unit */
    int64_t *shape;
} KzLeaf;

/* Takes and gives the leaves of an entry point's interface. It borrows the parameters' blocks,
 * and overwrites those that it consumes. The caller gives each result a null block and room for
 * its shape, and owns the reference that it gets. That block may also be a parameter's, a
 * constant's or another result's. Kernels may still be running on return. */
typedef int KzEntryFunction(KzContext *context, KzLeaf *results, const KzLeaf *params);

typedef struct {
    int constant_count;
    int (*initialise)(KzContext *context); /* computes the constants */

    /* Messages in which "%d" stands for the next value, and "%%" for a percent sign. With "%2",
     * "%4" or "%8" the value is the bits of a float of so many bytes. */
    const char *const *failures;
    int failure_values; /* the most that one of them takes */

    const KzParam *params;
    int param_count;

    const KzProbe *probes;
    int probe_count;

    const char *const *kernel_source; /* in pieces, ended by a null; null without a device */
    const KzKernel *kernels;
    int kernel_count;
    bool needs_f64, needs_64_bit_atomics; /* on the device */
} KzProgram;

/* The generated code that this runtime is linked with. */
KZ_API const KzProgram *kz_linked_program(void);

/* The program's constants, which start out zeroed. The context releases their blocks. */
KZ_API KzLeaf *kz_constants(KzContext *context);

#endif
