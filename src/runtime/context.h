/* Configurations and contexts, as the rest of the runtime sees them. */
#ifndef KZ_CONTEXT_H
#define KZ_CONTEXT_H

#include "api/common.h"
#include "buffer.h"

#include <pthread.h>

/* The error code of whatever the C API gives none to. */
enum { KZ_ERROR = 1 };

/* ---- Configurations ---- */

typedef struct futhark_context_config {
    bool debugging, logging, profiling;
    bool incomplete;     /* a setter ran out of memory, and had no way to say so */
    KzDeviceSizes sizes; /* zero where the device decides */
    int64_t *params;     /* the program's, each plus one, or zero; null until one is set */
    int64_t unified_memory, threads;
    char *device, *platform;       /* patterns for kz_pattern_selects, or null */
    char *source;                  /* of the kernels; null until it is asked for */
    char *cache_directory;         /* in which to keep kernels if no file is named; or null */
    char *cache_file;              /* like the next two, a path or null */
    char *load_image, *dump_image; /* of compiled kernels */
    KzBuffer build_options;        /* each ended by a zero */
    void *queue, *device_context;  /* the host program's own, or null */
    bool has_queue;                /* even if it is null, as CUDA's default stream is */
} KzConfig;

/* Gives one of the configuration's strings a copy of `text`, which may be null. */
KZ_API void kz_config_set(KzConfig *config, char **slot, const char *text);
KZ_API void kz_config_add_build_option(KzConfig *config, const char *option);

/* Has any kernels kept in the user's cache folder, which it makes. A library never does so. */
KZ_API void kz_config_use_cache(KzConfig *config);

/* Null if memory has run out. */
KZ_API const char *kz_config_source(KzConfig *config);

/* Whether the pattern selects the candidate of this name and position. Null selects all. */
KZ_API bool kz_pattern_selects(const char *pattern, const char *name, int position);

/* ---- Contexts ---- */

enum { KZ_SIZE_CLASSES = 512 };

typedef struct {
    KzBlock *idle[KZ_SIZE_CLASSES];
    size_t idle_bytes, used_bytes, peak_bytes;
    unsigned staggered; /* how many blocks the host has placed */
} KzPool;

/* Kernels are built on the assumption that sizes are below 10^9 and blocks are aligned, and a
 * second time for the launches that break it. */
typedef enum { KZ_USUAL_BUILD, KZ_GENERAL_BUILD, KZ_BUILDS } KzBuild;

/* Does some job for the bytes from `first` up to `end`, and gives a status. */
typedef int KzByteAction(KzContext *context, void *data, int64_t first, int64_t end);

struct futhark_context {
    bool is_probing; /* first, where generated code looks for it */
    const KzProgram *program;
    KzConfig *config;
    pthread_mutex_t lock;
    KzBuffer error;
    FILE *log;
    KzLeaf *constants;
    KzPool pool;

    KzContext *helpers; /* of the other threads that run tasks; see threads.h */
    int helper_count;
    int thread; /* 0, or a helper's number */
    bool in_task;
    int (*share_bytes)(KzContext *context, int64_t bytes, KzByteAction *action, void *data);
    unsigned generation; /* of the process whose threads and device it has */

    bool (*is_interrupted)(KzContext *context); /* the host's test, or null */
    int64_t polled, asked; /* when a loop last polled, and the host was asked */

    struct KzDriver *driver;
    int device_number; /* these two are CUDA's or HIP's, for other libraries */
    void *stream;
    KzDeviceSizes sizes, default_sizes;
    size_t largest_block;  /* that the device promises, if it has a limit for one */
    KzBlock *failure;      /* where kernels record one; see kz_launch */
    int64_t *failure_copy; /* of the same size, on the host */
    KzBlock *heap;         /* while a kernel's threads have one */
    int64_t heap_lines;    /* that sufficed last time, or 0 */
    bool failure_unread;   /* a kernel may have written to it */
    bool is_built[KZ_BUILDS];
    bool stillborn; /* futhark_context_new has failed */

    bool profiling_paused;
    KzBuffer events, event_totals; /* see profile.h */
    struct KzProbing *probing;     /* see probes.h */
    double bandwidth;              /* in bytes a second; 0 until it has been measured */
};

/* Every function of the C API works between these two. The second passes its status on. */
KZ_API void kz_enter(KzContext *context);
KZ_API int kz_leave(KzContext *context, int status);

/* Refuses a context that could not be made, or whose device is another process's. */
KZ_API int kz_require_started(KzContext *context);

KZ_API bool kz_has_device(const KzContext *context);

/* A child that fork() makes inherits the context, but neither its threads nor its device. kz_adopt
 * says that the context now belongs to this process. */
KZ_API void kz_adopt(KzContext *context);
KZ_API bool kz_is_inherited(const KzContext *context);
KZ_API bool kz_has_lost_device(const KzContext *context);

/* Leaves a message in the context, and gives `code`. */
KZ_API int kz_error(KzContext *context, int code, const char *format, ...) KZ_PRINTF_LIKE(3);
KZ_API int kz_out_of_memory(KzContext *context);

/* Prints a line, if logging is on. */
KZ_API void kz_log(KzContext *context, const char *format, ...) KZ_PRINTF_LIKE(2);

/* Of a clock that never jumps. */
KZ_API int64_t kz_nanoseconds(void);

/* Waits for the device, and reports a kernel's failure if there was one. */
KZ_API int kz_synchronise(KzContext *context);

/* Covers an array's bytes with calls of `action`. Where there are threads, each gets the bytes that
 * a nest would give it, since a page is placed near whichever touches it first. */
KZ_API int kz_share_bytes(KzContext *context, int64_t bytes, KzByteAction *action, void *data);

/* A block of the host program's own memory, with one reference; or null. */
KZ_API KzBlock *kz_borrow(void *address, size_t bytes);

/* As kz_release, for a block that work on another stream may still use. It does not join the pool
 * but goes back to the driver, which waits for all streams. */
KZ_API void kz_release_unpooled(KzContext *context, KzBlock **slot);

/* Frees the blocks that wait in the pool, and in those of idle helpers. */
KZ_API void kz_pool_drain(KzContext *context);

/* The most that has been in use at once, supposing that all threads peaked together. */
KZ_API size_t kz_peak_bytes(const KzContext *context);

#endif
