/* The driver that CUDA and HIP share: one stream, memory by its address, and modules that a second
 * library compiles. Both libraries are loaded by hand, so that a program starts, and can explain
 * itself, where they are missing.
 *
 * The two APIs differ mostly in their names, so this is a template. Its includer first defines:
 *
 *     KZ_VENDOR                                                   "CUDA" or "HIP"
 *     KZ_ADDRESS, KZ_STREAM, KZ_MODULE, KZ_FUNCTION, KZ_PROGRAM   its types
 *     KZ_OUT_OF_MEMORY, KZ_INVALID_VALUE                          its error codes
 *     KZ_API_FUNCTIONS(X), KZ_COMPILER_FUNCTIONS(X)               rows of X(our name, its name)
 *     KZ_VENDOR_FIELDS                                            what else its KzDriver holds
 *
 * and afterwards the functions that are declared here, and the rest of driver.h. */
#ifndef KZ_STREAM_H
#define KZ_STREAM_H

#include "driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The headers give each function its type, and through their macros its versioned symbol. */
#define KZ_QUOTED(name) #name
#define KZ_POINTER(ours, theirs) \
    __typeof__(theirs) *ours;    \
    const char *ours##_symbol;
#define KZ_RESOLVE(ours, theirs) \
    &&resolve(library, driver->ours##_symbol = KZ_QUOTED(theirs), &driver->ours)

enum { NAME_BYTES = 256 };

struct KzDriver {
    KZ_API_FUNCTIONS(KZ_POINTER)
    KZ_COMPILER_FUNCTIONS(KZ_POINTER)
    KZ_VENDOR_FIELDS
    int device;
    KZ_STREAM stream;
    KZ_MODULE modules[KZ_BUILDS];
    bool managed, owns_stream;
    char identity[2 * NAME_BYTES + 64];
    struct KzLoadedKernel {
        KZ_FUNCTION function;
        int64_t shared_bytes; /* that it has asked for */
    } kernels[][KZ_BUILDS];
};

static bool load_api(struct KzDriver *driver);
static const char *error_meaning(struct KzDriver *driver, int error);

/* Puts on the stream whatever launches have been held back. */
static int submit_launches(KzContext *context);

/* Appends machine code for the device. */
static int compile_image(KzContext *context, KzBuild build, const char *source, KzBuffer *image);

static int checked(KzContext *context, const char *action, int error)
{
    if (!error)
        return 0;
    return kz_error(context, error == KZ_OUT_OF_MEMORY ? FUTHARK_OUT_OF_MEMORY : KZ_ERROR,
                    KZ_VENDOR " error %d in %s: %s", error, action,
                    error_meaning(context->driver, error));
}

#define KZ_CALL(function, ...) \
    checked(context, context->driver->function##_symbol, context->driver->function(__VA_ARGS__))

/* For a function whose last argument is the stream. */
#define KZ_QUEUE(function, ...) \
    (submit_launches(context) ? KZ_ERROR : KZ_CALL(function, __VA_ARGS__, context->driver->stream))

static bool resolve(void *library, const char *symbol, void *slot)
{
    void *function = dlsym(library, symbol);
    memcpy(slot, &function, sizeof function);
    return function;
}

/* It stays loaded. */
static void *open_library(const char *stem, int version)
{
    char name[64];
    sprintf(name, "lib%s.so.%d", stem, version);
    return dlopen(name, RTLD_NOW);
}

/* ---- Devices ---- */

static bool find_device(struct KzDriver *driver, int position, char name[NAME_BYTES])
{
    int count = 0;
    return !driver->count_devices(&count) && position < count &&
           !driver->get_device(&driver->device, position) &&
           !driver->name_device(name, NAME_BYTES, driver->device);
}

KZ_API void kz_driver_list(FILE *file)
{
    struct KzDriver driver;
    char name[NAME_BYTES];
    if (load_api(&driver) && !driver.initialise(0))
        for (int i = 0; find_device(&driver, i, name); i++)
            fprintf(file, "#%d  %s\n", i, name);
}

/* Makes the context's driver. The two pieces of advice are for a missing library and device. */
static int start_driver(KzContext *context, const char *to_install, const char *to_check)
{
    size_t each = sizeof(struct KzLoadedKernel[KZ_BUILDS]);
    struct KzDriver *driver = context->driver =
        calloc(1, sizeof *driver + each * (size_t)context->program->kernel_count);
    static const char OTHERWISE[] = "build the program with `kenaz opencl` or `kenaz c`.";
    char name[NAME_BYTES];
    if (!driver)
        return kz_out_of_memory(context);
    if (!load_api(driver))
        return kz_error(context, KZ_ERROR, "cannot load " KZ_VENDOR " (%s). %s, %s", dlerror(),
                        to_install, OTHERWISE);
    int error = driver->initialise(0);
    if (error || !find_device(driver, 0, name))
        return kz_error(context, KZ_ERROR,
                        "there is no " KZ_VENDOR " device (error %d). %s; without one, %s", error,
                        to_check, OTHERWISE);
    return 0;
}

static int choose_device(KzContext *context)
{
    const char *pattern = context->config->device;
    char name[NAME_BYTES];
    for (int i = 0; find_device(context->driver, i, name); i++)
        if (kz_pattern_selects(pattern, name, i))
            return 0;
    return kz_error(context, KZ_ERROR,
                    "no " KZ_VENDOR " device matches '%s'. An executable's --list-devices shows "
                    "the choices.",
                    pattern);
}

/* A blocking stream stays in order with what the host program does on the default stream. */
static int choose_stream(KzContext *context)
{
    enum { BLOCKING = 0 };
    struct KzDriver *driver = context->driver;
    driver->stream = context->config->queue;
    int status = context->config->has_queue ? 0 : KZ_CALL(create_stream, &driver->stream, BLOCKING);
    driver->owns_stream = !context->config->has_queue && !status;
    context->device_number = driver->device;
    context->stream = driver->stream;
    return status;
}

typedef struct {
    const char *architecture;
    int64_t block_threads, warp_threads;
    int64_t threads; /* that all its multiprocessors hold at once */
    int64_t shared_bytes, modest_bytes;
    bool has_managed_memory;
} KzCard;

static void describe_card(KzContext *context, KzCard card)
{
    struct KzDriver *driver = context->driver;
    int64_t unified = context->config->unified_memory;
    char name[NAME_BYTES] = "";
    int version = 0;
    context->sizes = (KzDeviceSizes){.block_threads = card.block_threads,
                                     .warp_threads = card.warp_threads,
                                     .blocks = card.threads / 256,
                                     .saturation = card.threads / 4,
                                     .row_width = 32,
                                     .residency = card.threads,
                                     .shared_bytes = card.shared_bytes,
                                     .modest_bytes = card.modest_bytes};
    driver->managed = unified == 1 || (unified == 2 && card.has_managed_memory);
    driver->get_version(&version);
    driver->name_device(name, NAME_BYTES, driver->device);
    sprintf(driver->identity, "%s (%s, driver %d)", name, card.architecture, version);
}

static void release_stream_and_modules(struct KzDriver *driver)
{
    for (int build = 0; build < KZ_BUILDS; build++)
        if (driver->modules[build])
            driver->unload_module(driver->modules[build]);
    if (driver->owns_stream)
        driver->destroy_stream(driver->stream);
}

KZ_API const char *kz_driver_identity(KzContext *context)
{
    return context->driver->identity;
}

/* ---- Memory ---- */

static KZ_ADDRESS on_device(void *address, size_t offset)
{
    return (KZ_ADDRESS)((char *)address + offset);
}

KZ_API int kz_driver_allocate(KzContext *context, void **address, size_t bytes)
{
    enum { FOR_ANY_STREAM = 1 };
    struct KzDriver *driver = context->driver;
    KZ_ADDRESS memory = 0;
    int error = driver->managed ? driver->allocate_managed(&memory, bytes, FOR_ANY_STREAM)
                                : driver->allocate(&memory, bytes);
    *address = (void *)(uintptr_t)memory;
    /* Only the size can be invalid, and it is not 0. */
    if (error == KZ_OUT_OF_MEMORY || error == KZ_INVALID_VALUE)
        return FUTHARK_OUT_OF_MEMORY;
    return checked(context, driver->allocate_symbol, error);
}

KZ_API void kz_driver_free(KzContext *context, void *address)
{
    context->driver->deallocate(on_device(address, 0));
}

KZ_API int kz_driver_read(KzContext *context, void *to, void *from, size_t offset, size_t bytes)
{
    return KZ_QUEUE(copy_to_host, to, on_device(from, offset), bytes);
}

static int set_bytes(KzContext *context, void *to, size_t offset, const char *from, size_t bytes)
{
    size_t step = (((uintptr_t)to + offset) | bytes) % 4 == 0 ? 4 : 1;
    int status = 0;
    for (size_t at = 0; !status && at < bytes; at += step) {
        uint32_t word = 0;
        memcpy(&word, from + at, step);
        status = step == 4 ? KZ_QUEUE(set_words, on_device(to, offset + at), word, 1)
                           : KZ_QUEUE(set_bytes, on_device(to, offset + at), (uint8_t)word, 1);
    }
    return status;
}

/* A copy may read its source long after the call, even from pageable memory. A memset takes its
 * value at once, so one element can be written without waiting. */
KZ_API int kz_driver_write(KzContext *context, void *to, size_t offset, const void *from,
                           size_t bytes)
{
    if (bytes <= 8)
        return set_bytes(context, to, offset, from, bytes);
    int status = KZ_QUEUE(copy_to_device, on_device(to, offset), (void *)from, bytes);
    return status ? status : kz_driver_wait(context);
}

KZ_API int kz_driver_copy(KzContext *context, void *to, size_t to_offset, void *from,
                          size_t from_offset, size_t bytes)
{
    return KZ_QUEUE(copy_on_device, on_device(to, to_offset), on_device(from, from_offset), bytes);
}

KZ_API int kz_driver_wait(KzContext *context)
{
    int status = submit_launches(context);
    return status ? status : KZ_CALL(synchronise, context->driver->stream);
}

/* ---- Kernels ---- */

/* Compiles with the vendor's options, which end with a null, then the runtime's and the user's. */
static int run_compiler(KzContext *context, KzBuild build, KZ_PROGRAM program,
                        const char *const *vendors)
{
    enum { MOST_OPTIONS = 16 };
    const KzBuffer *extra = &context->config->build_options;
    const char *options[MOST_OPTIONS + extra->length];
    int count = 0;
    while (*vendors)
        options[count++] = *vendors++;
    options[count++] = "-DKZ_CPU_DEVICE=0";
    options[count++] = build == KZ_GENERAL_BUILD ? "-DKZ_GENERAL=1" : "-DKZ_GENERAL=0";
    for (size_t at = 0; at < extra->length; at += strlen(extra->bytes + at) + 1)
        options[count++] = extra->bytes + at;
    return context->driver->compile(program, count, options);
}

static int report_compile_log(KzContext *context, KZ_PROGRAM program, int error)
{
    struct KzDriver *driver = context->driver;
    KzBuffer log = {0};
    size_t bytes = 0;
    driver->measure_log(program, &bytes);
    if (!kz_buffer_extend(&log, bytes))
        return kz_out_of_memory(context);
    driver->get_log(program, log.bytes);
    kz_error(context, KZ_ERROR, "cannot compile the kernels for %s: %s\n%s", driver->identity,
             driver->name_compiler_error(error), log.bytes);
    free(log.bytes);
    return KZ_ERROR;
}

/* `measure` and `get` give the code in the form that is wanted. */
static int compile_with(KzContext *context, KzBuild build, const char *source,
                        const char *const *options,
                        __typeof__(context->driver->measure_code) measure,
                        __typeof__(context->driver->get_code) get, KzBuffer *image)
{
    struct KzDriver *driver = context->driver;
    KZ_PROGRAM program;
    size_t bytes = 0;
    if (driver->create_program(&program, source, "kernels.cu", 0, NULL, NULL))
        return kz_out_of_memory(context);
    int error = run_compiler(context, build, program, options);
    if (!error)
        error = measure(program, &bytes);
    int status = kz_buffer_extend(image, bytes) ? 0 : kz_out_of_memory(context);
    if (!status && (error || (error = get(program, image->bytes))))
        status = report_compile_log(context, program, error);
    driver->destroy_program(&program);
    return status;
}

KZ_API int kz_driver_compile(KzContext *context, KzBuild build, const char *source, KzBuffer *image)
{
    KzBuffer scratch = {0};
    image = image ? image : &scratch;
    int status = compile_image(context, build, source, image);
    if (!status)
        status = kz_driver_load(context, build, image->bytes, image->length);
    free(scratch.bytes);
    return status;
}

KZ_API int kz_driver_load(KzContext *context, KzBuild build, const char *image, size_t bytes)
{
    struct KzDriver *driver = context->driver;
    KZ_MODULE *module = &driver->modules[build];
    (void)bytes; /* an image knows its own end */
    if (*module)
        driver->unload_module(*module);
    int status = KZ_CALL(load_module, module, image);
    if (status)
        *module = NULL;
    for (int i = 0; !status && i < context->program->kernel_count; i++) {
        struct KzLoadedKernel *kernel = &driver->kernels[i][build];
        kernel->shared_bytes = 0;
        status =
            KZ_CALL(find_kernel, &kernel->function, *module, context->program->kernels[i].name);
    }
    return status;
}

static int require_blocks(KzContext *context, const KzLaunch *launch, int64_t most)
{
    if (launch->blocks <= most)
        return 0;
    return kz_error(context, KZ_ERROR, "%s needs more blocks than " KZ_VENDOR " allows",
                    context->program->kernels[launch->kernel].name);
}

/* ---- The C API ---- */

void futhark_context_config_set_stream(KzConfig *cfg, KZ_STREAM stream)
{
    cfg->queue = stream;
    cfg->has_queue = true;
}

KZ_STREAM futhark_context_get_stream(KzContext *ctx)
{
    return ctx->driver ? ctx->driver->stream : NULL;
}

#endif
