/* The interface to whatever holds a program's arrays. A runtime has exactly one driver:
 * one_core.c, threads.c, opencl.c, cuda.c or hip.c. A driver does its work in the order in which it
 * is asked. */
#ifndef KZ_DRIVER_H
#define KZ_DRIVER_H

#include "context.h"

typedef enum { KZ_HOST, KZ_MULTICORE, KZ_OPENCL, KZ_CUDA, KZ_HIP } KzDriverKind;

KZ_API KzDriverKind kz_driver_kind(void);

/* One line for each device, which starts with the "#k" that selects it. */
KZ_API void kz_driver_list(FILE *file);

/* A device's driver chooses one, sets the context's `driver` and `sizes`, and ends by calling
 * kz_kernels_prepare. It gives `block_threads` and `shared_bytes` the device's limits, and the
 * other sizes but `tile_threads` what suits it. kz_driver_close undoes as much as was done, even
 * after a failure. */
KZ_API int kz_driver_open(KzContext *context);
KZ_API void kz_driver_close(KzContext *context);

/* Bracket a thread's use of the context. Opening the driver also enters, and closing it leaves.
 * A driver may hold launches back until then, so leaving can fail. */
KZ_API void kz_driver_enter(KzContext *context);
KZ_API int kz_driver_leave(KzContext *context);

/* Gives FUTHARK_OUT_OF_MEMORY without a message, as the caller may yet recover. */
KZ_API int kz_driver_allocate(KzContext *context, void **address, size_t bytes);
KZ_API void kz_driver_free(KzContext *context, void *address);

/* These move at least one byte. What is read arrives by the next kz_driver_wait. A write is done
 * with its source when it returns. */
KZ_API int kz_driver_read(KzContext *context, void *to, void *from, size_t offset, size_t bytes);
KZ_API int kz_driver_write(KzContext *context, void *to, size_t offset, const void *from,
                           size_t bytes);
KZ_API int kz_driver_copy(KzContext *context, void *to, size_t to_offset, void *from,
                          size_t from_offset, size_t bytes);
KZ_API int kz_driver_wait(KzContext *context);

/* ---- Only for devices ---- */

/* Applies the configuration's sizes, and builds the kernels through the functions below. */
KZ_API int kz_kernels_prepare(KzContext *context);

/* Tells devices and their drivers apart, as far as compiled kernels are concerned. */
KZ_API const char *kz_driver_identity(KzContext *context);

/* Either makes one build's kernels ready, and reports their limits to kz_kernel_limit. The first
 * also appends their compiled image to `image`, unless that is null. */
KZ_API int kz_driver_compile(KzContext *context, KzBuild build, const char *source,
                             KzBuffer *image);
KZ_API int kz_driver_load(KzContext *context, KzBuild build, const char *image, size_t bytes);

/* Notes that the kernel's blocks can have no more than so many threads. */
KZ_API void kz_kernel_limit(KzContext *context, int kernel, int64_t block_threads);

/* Every argument is `bytes` at `value`. The first two are the runtime's own. */
typedef struct {
    KzBuild build;
    int kernel;
    int64_t blocks, block_threads, shared_bytes;
    const KzArgument *arguments;
    int argument_count;
} KzLaunch;

KZ_API int kz_driver_launch(KzContext *context, const KzLaunch *launch);

#endif
