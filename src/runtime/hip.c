/* The driver for HIP on AMD's GPUs, with hipRTC. */
#include "api/hip.h"

#include <hip/hip_version.h>
#include <hip/hiprtc.h>

#if HIP_VERSION < 50200000
#error "this needs ROCm 5.2 or later"
#endif

/* clang-format off */
#define KZ_API_FUNCTIONS(X) \
    X(initialise, hipInit) X(get_version, hipDriverGetVersion) X(name_error, hipGetErrorString) \
    X(count_devices, hipGetDeviceCount) X(get_device, hipDeviceGet) \
    X(name_device, hipDeviceGetName) X(get_properties, hipGetDeviceProperties) \
    X(get_current_device, hipGetDevice) X(set_current_device, hipSetDevice) \
    X(create_stream, hipStreamCreateWithFlags) X(destroy_stream, hipStreamDestroy) \
    X(synchronise, hipStreamSynchronize) X(get_streams_device, hipGetStreamDeviceId) \
    X(allocate, hipMalloc) X(allocate_managed, hipMallocManaged) X(deallocate, hipFree) \
    X(set_bytes, hipMemsetD8Async) X(set_words, hipMemsetD32Async) \
    X(copy_to_device, hipMemcpyHtoDAsync) X(copy_to_host, hipMemcpyDtoHAsync) \
    X(copy_on_device, hipMemcpyDtoDAsync) \
    X(load_module, hipModuleLoadData) X(unload_module, hipModuleUnload) \
    X(find_kernel, hipModuleGetFunction) X(launch, hipModuleLaunchKernel)

#define KZ_COMPILER_FUNCTIONS(X) \
    X(name_compiler_error, hiprtcGetErrorString) \
    X(create_program, hiprtcCreateProgram) X(destroy_program, hiprtcDestroyProgram) \
    X(compile, hiprtcCompileProgram) \
    X(measure_log, hiprtcGetProgramLogSize) X(get_log, hiprtcGetProgramLog) \
    X(measure_code, hiprtcGetCodeSize) X(get_code, hiprtcGetCode)

#define KZ_VENDOR_FIELDS \
    hipDeviceProp_t properties; \
    bool has_device; \
    int callers_device; /* to be made current again on leaving */
/* clang-format on */

#define KZ_VENDOR "HIP"
#define KZ_ADDRESS hipDeviceptr_t
#define KZ_STREAM hipStream_t
#define KZ_MODULE hipModule_t
#define KZ_FUNCTION hipFunction_t
#define KZ_PROGRAM hiprtcProgram
#define KZ_OUT_OF_MEMORY hipErrorOutOfMemory
#define KZ_INVALID_VALUE hipErrorInvalidValue

#include "stream.h"

static bool load_api(struct KzDriver *driver)
{
    void *library = open_library("amdhip64", HIP_VERSION_MAJOR);
    return library KZ_API_FUNCTIONS(KZ_RESOLVE);
}

/* In ROCm 5 it is part of the runtime. */
static bool load_hiprtc(struct KzDriver *driver)
{
    void *library = open_library(HIP_VERSION_MAJOR > 5 ? "hiprtc" : "amdhip64", HIP_VERSION_MAJOR);
    return library KZ_COMPILER_FUNCTIONS(KZ_RESOLVE);
}

static const char *error_meaning(struct KzDriver *driver, int error)
{
    return driver->name_error(error);
}

/* ---- The device ---- */

/* A default stream serves any device. */
static int choose_streams_device(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    hipStream_t stream = context->config->queue;
    if (!stream || stream == hipStreamPerThread)
        return choose_device(context);
    driver->device = driver->get_streams_device(stream);
    return 0;
}

/* A compute unit has only as much shared memory as one block may take, so half of it is modest. */
static void survey_device(KzContext *context)
{
    const hipDeviceProp_t *has = &context->driver->properties;
    KzCard card = {
        .architecture = has->gcnArchName,
        .block_threads = has->maxThreadsPerBlock,
        .warp_threads = has->warpSize,
        .threads = (int64_t)has->multiProcessorCount * has->maxThreadsPerMultiProcessor,
        .shared_bytes = (int64_t)has->sharedMemPerBlock,
        .modest_bytes = (int64_t)has->sharedMemPerBlock / 2,
        .has_managed_memory = has->managedMemory,
    };
    describe_card(context, card);
}

KZ_API int kz_driver_open(KzContext *context)
{
    int status = start_driver(context, "Install ROCm; without an AMD GPU",
                              "Check that `rocminfo` shows a GPU and that HIP_VISIBLE_DEVICES does "
                              "not hide it");
    struct KzDriver *driver = context->driver;
    if (status || (status = choose_streams_device(context)) ||
        (status = KZ_CALL(get_properties, &driver->properties, driver->device)))
        return status;
    driver->has_device = true;
    kz_driver_enter(context);
    if ((status = choose_stream(context)))
        return status;
    survey_device(context);
    return kz_kernels_prepare(context);
}

KZ_API void kz_driver_close(KzContext *context)
{
    if (!context->driver)
        return;
    release_stream_and_modules(context->driver);
    kz_driver_leave(context);
    free(context->driver);
}

KZ_API void kz_driver_enter(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    if (driver && driver->has_device) {
        driver->get_current_device(&driver->callers_device);
        driver->set_current_device(driver->device);
    }
}

KZ_API int kz_driver_leave(KzContext *context)
{
    if (context->driver && context->driver->has_device)
        context->driver->set_current_device(context->driver->callers_device);
    return 0;
}

KZ_API KzDriverKind kz_driver_kind(void)
{
    return KZ_HIP;
}

/* ---- Kernels ---- */

/* Unless it is told the size of a block, the compiler rations registers for the largest. It rounds
 * divisions correctly and keeps subnormal numbers by default. */
static int compile_image(KzContext *context, KzBuild build, const char *source, KzBuffer *image)
{
    struct KzDriver *driver = context->driver;
    char target[NAME_BYTES + 32], block[48], warp[48];
    if (!load_hiprtc(driver))
        return kz_error(context, KZ_ERROR,
                        "cannot load hipRTC (%s). Install ROCm, and put its lib folder on "
                        "LD_LIBRARY_PATH.",
                        dlerror());
    sprintf(target, "--offload-arch=%s", driver->properties.gcnArchName);
    sprintf(block, "--gpu-max-threads-per-block=%d", (int)context->sizes.block_threads);
    sprintf(warp, "-DKZ_WARP=%d", (int)context->sizes.warp_threads);
    const char *options[] = {target, block, warp, "-ffp-contract=off", NULL};
    return compile_with(context, build, source, options, driver->measure_code, driver->get_code,
                        image);
}

static int submit_launches(KzContext *context)
{
    (void)context;
    return 0;
}

/* A grid's threads are counted in 32 bits. */
KZ_API int kz_driver_launch(KzContext *context, const KzLaunch *launch)
{
    struct KzDriver *driver = context->driver;
    int status = require_blocks(context, launch, UINT32_MAX / launch->block_threads);
    if (status)
        return status;
    void *values[launch->argument_count];
    for (int i = 0; i < launch->argument_count; i++)
        values[i] = (void *)launch->arguments[i].value;
    return checked(context, context->program->kernels[launch->kernel].name,
                   driver->launch(driver->kernels[launch->kernel][launch->build].function,
                                  (unsigned)launch->blocks, 1, 1, (unsigned)launch->block_threads,
                                  1, 1, (unsigned)launch->shared_bytes, driver->stream, values,
                                  NULL));
}

/* ---- The C API ---- */

void futhark_context_config_add_build_option(KzConfig *cfg, const char *opt)
{
    kz_config_add_build_option(cfg, opt);
}
