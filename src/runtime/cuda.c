/* The driver for CUDA, with NVRTC: in the host program's context, or else the device's primary. */
#include "api/cuda.h"

#include <nvrtc.h>

#if CUDA_VERSION < 12000
#error "this needs the CUDA toolkit 12 or later"
#endif

/* clang-format off */
#define KZ_API_FUNCTIONS(X) \
    X(initialise, cuInit) X(get_version, cuDriverGetVersion) X(name_error, cuGetErrorString) \
    X(count_devices, cuDeviceGetCount) X(get_device, cuDeviceGet) \
    X(name_device, cuDeviceGetName) X(get_attribute, cuDeviceGetAttribute) \
    X(retain_context, cuDevicePrimaryCtxRetain) X(release_context, cuDevicePrimaryCtxRelease) \
    X(push_context, cuCtxPushCurrent) X(pop_context, cuCtxPopCurrent) \
    X(get_current_device, cuCtxGetDevice) \
    X(create_stream, cuStreamCreate) X(destroy_stream, cuStreamDestroy) \
    X(synchronise, cuStreamSynchronize) X(get_streams_context, cuStreamGetCtx) \
    X(allocate, cuMemAlloc) X(allocate_managed, cuMemAllocManaged) X(deallocate, cuMemFree) \
    X(set_bytes, cuMemsetD8Async) X(set_words, cuMemsetD32Async) \
    X(copy_to_device, cuMemcpyHtoDAsync) X(copy_to_host, cuMemcpyDtoHAsync) \
    X(copy_on_device, cuMemcpyDtoDAsync) \
    X(load_module, cuModuleLoadData) X(unload_module, cuModuleUnload) \
    X(find_kernel, cuModuleGetFunction) X(set_attribute, cuFuncSetAttribute) \
    X(launch, cuLaunchKernel) \
    X(create_graph, cuGraphCreate) X(destroy_graph, cuGraphDestroy) \
    X(add_node, cuGraphAddKernelNode) X(update_node, cuGraphExecKernelNodeSetParams) \
    X(instantiate, cuGraphInstantiate) X(destroy_executable, cuGraphExecDestroy) \
    X(launch_graph, cuGraphLaunch)

#define KZ_COMPILER_FUNCTIONS(X) \
    X(get_compiler_version, nvrtcVersion) X(name_compiler_error, nvrtcGetErrorString) \
    X(count_architectures, nvrtcGetNumSupportedArchs) X(get_architectures, nvrtcGetSupportedArchs) \
    X(create_program, nvrtcCreateProgram) X(destroy_program, nvrtcDestroyProgram) \
    X(compile, nvrtcCompileProgram) \
    X(measure_log, nvrtcGetProgramLogSize) X(get_log, nvrtcGetProgramLog) \
    X(measure_code, nvrtcGetCUBINSize) X(get_code, nvrtcGetCUBIN) \
    X(measure_ptx, nvrtcGetPTXSize) X(get_ptx, nvrtcGetPTX)

#define KZ_VENDOR_FIELDS \
    CUcontext context; /* null until it has been made current */ \
    bool retains_context; \
    struct KzReplay *replay; \
    int architecture; /* 90 for sm_90 */
/* clang-format on */

#define KZ_VENDOR "CUDA"
#define KZ_ADDRESS CUdeviceptr
#define KZ_STREAM CUstream
#define KZ_MODULE CUmodule
#define KZ_FUNCTION CUfunction
#define KZ_PROGRAM nvrtcProgram
#define KZ_OUT_OF_MEMORY CUDA_ERROR_OUT_OF_MEMORY
#define KZ_INVALID_VALUE CUDA_ERROR_INVALID_VALUE

#include "graphs.h"
#include "stream.h"

static bool load_api(struct KzDriver *driver)
{
    void *library = open_library("cuda", 1);
    return library KZ_API_FUNCTIONS(KZ_RESOLVE);
}

/* NVRTC opens its library of builtins by name. The program's DT_RUNPATH does not apply to that, but
 * a library that is already loaded will do. If it is missing here, NVRTC says so. */
static bool load_nvrtc(struct KzDriver *driver)
{
    char name[64];
    int major = 0, minor = 0;
    void *library = open_library("nvrtc", CUDA_VERSION / 1000);
    if (!(library KZ_COMPILER_FUNCTIONS(KZ_RESOLVE)))
        return false;
    driver->get_compiler_version(&major, &minor);
    sprintf(name, "libnvrtc-builtins.so.%d.%d", major, minor);
    dlopen(name, RTLD_NOW);
    return true;
}

static const char *error_meaning(struct KzDriver *driver, int error)
{
    const char *meaning = NULL;
    driver->name_error(error, &meaning);
    return meaning ? meaning : "unknown";
}

/* ---- The device ---- */

/* Any other stream belongs to one context. */
static bool is_default_stream(CUstream stream)
{
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

static int choose_context(KzContext *context, CUcontext *chosen)
{
    const KzConfig *config = context->config;
    *chosen = config->device_context;
    if (!is_default_stream(config->queue)) {
        int status = KZ_CALL(get_streams_context, config->queue, chosen);
        if (status || !config->device_context || *chosen == config->device_context)
            return status;
        return kz_error(context, KZ_ERROR, "the CUDA stream is not of the given CUDA context");
    }
    if (*chosen)
        return 0;
    int status = choose_device(context);
    if (!status)
        status = KZ_CALL(retain_context, chosen, context->driver->device);
    context->driver->retains_context = !status;
    return status;
}

static int64_t attribute(struct KzDriver *driver, CUdevice_attribute which)
{
    int value = 0;
    driver->get_attribute(&value, which, driver->device);
    return value;
}

static void survey_device(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    char architecture[16];
    driver->architecture = 10 * attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    sprintf(architecture, "sm_%d", driver->architecture);
    KzCard card = {
        .architecture = architecture,
        .block_threads = attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .warp_threads = attribute(driver, CU_DEVICE_ATTRIBUTE_WARP_SIZE),
        .threads = attribute(driver, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                   attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        .shared_bytes = attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .modest_bytes = attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
        .has_managed_memory = attribute(driver, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY),
    };
    describe_card(context, card);
    context->sizes.has_tensor_cores = driver->architecture >= 80;
}

KZ_API int kz_driver_open(KzContext *context)
{
    CUcontext chosen;
    int status = start_driver(context, "Install NVIDIA's driver; without an NVIDIA GPU",
                              "Check that `nvidia-smi` shows a GPU and that CUDA_VISIBLE_DEVICES "
                              "does not hide it");
    if (status || (status = choose_context(context, &chosen)) ||
        (status = KZ_CALL(push_context, chosen)))
        return status;
    context->driver->context = chosen;
    if ((status = KZ_CALL(get_current_device, &context->driver->device)) ||
        (status = choose_stream(context)))
        return status;
    survey_device(context);
    context->driver->replay = calloc(1, sizeof(struct KzReplay));
    return context->driver->replay ? kz_kernels_prepare(context) : kz_out_of_memory(context);
}

KZ_API void kz_driver_close(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    if (!driver)
        return;
    release_graphs(driver);
    release_stream_and_modules(driver);
    kz_driver_leave(context);
    if (driver->retains_context)
        driver->release_context(driver->device);
    free(driver);
}

KZ_API void kz_driver_enter(KzContext *context)
{
    if (context->driver && context->driver->context)
        context->driver->push_context(context->driver->context);
}

KZ_API int kz_driver_leave(KzContext *context)
{
    CUcontext left;
    if (!context->driver || !context->driver->context)
        return 0;
    int status = finish_launches(context);
    context->driver->pop_context(&left);
    return status;
}

KZ_API KzDriverKind kz_driver_kind(void)
{
    return KZ_CUDA;
}

/* ---- Kernels ---- */

/* The newest architecture that NVRTC knows and the device runs; else the oldest that it knows. */
static int best_architecture(struct KzDriver *driver)
{
    int count = 0, best = driver->architecture;
    driver->count_architectures(&count);
    int ascending[count + 1];
    driver->get_architectures(ascending);
    for (int i = 0; i < count && (i == 0 || ascending[i] <= driver->architecture); i++)
        best = ascending[i];
    return best;
}

static int require_nvrtc(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    if (!load_nvrtc(driver))
        return kz_error(
            context, KZ_ERROR,
            "cannot load NVRTC (%s). Install the CUDA toolkit, and put its lib64 folder "
            "on LD_LIBRARY_PATH.",
            dlerror());
    if (best_architecture(driver) <= driver->architecture)
        return 0;
    return kz_error(context, KZ_ERROR,
                    "%s is too old for CUDA %d, which needs sm_%d or later. Build the program with "
                    "`kenaz opencl`%s.",
                    driver->identity, CUDA_VERSION / 1000, best_architecture(driver),
                    driver->architecture >= 50 ? ", or with CUDA_HOME set to CUDA 12" : "");
}

/* Machine code loads even on a driver that is older than NVRTC, and so is the first choice. PTX is
 * for reading, and for a device that is newer than NVRTC. Registers are rationed so that every
 * kernel can be launched with a full block. */
static int compile_image(KzContext *context, KzBuild build, const char *source, KzBuffer *image)
{
    enum { REGISTERS_PER_BLOCK = 65536, MOST_REGISTERS = 255 };
    struct KzDriver *driver = context->driver;
    int status = require_nvrtc(context);
    if (status)
        return status;
    bool as_ptx = context->config->dump_image || best_architecture(driver) != driver->architecture;
    int registers = REGISTERS_PER_BLOCK / context->sizes.block_threads;
    char target[48], ration[48];
    sprintf(target, "--gpu-architecture=%s_%d", as_ptx ? "compute" : "sm",
            best_architecture(driver));
    sprintf(ration, "--maxrregcount=%d", registers);
    const char *options[] = {target, "--fmad=false", registers < MOST_REGISTERS ? ration : NULL,
                             NULL};
    status = compile_with(context, build, source, options,
                          as_ptx ? driver->measure_ptx : driver->measure_code,
                          as_ptx ? driver->get_ptx : driver->get_code, image);
    /* A dump is text, but a cached image needs its terminator. */
    image->length -= !status && context->config->dump_image;
    return status;
}

/* A kernel gets more than a modest amount only by asking. */
static int allow_shared_bytes(KzContext *context, struct KzLoadedKernel *kernel, int64_t bytes)
{
    if (bytes <= context->default_sizes.modest_bytes || bytes <= kernel->shared_bytes)
        return 0;
    int status = KZ_CALL(set_attribute, kernel->function,
                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes);
    if (!status)
        kernel->shared_bytes = bytes;
    return status;
}

KZ_API int kz_driver_launch(KzContext *context, const KzLaunch *launch)
{
    struct KzLoadedKernel *kernel = &context->driver->kernels[launch->kernel][launch->build];
    int status = require_blocks(context, launch, INT32_MAX);
    if (status || (status = allow_shared_bytes(context, kernel, launch->shared_bytes)))
        return status;
    return hold_launch(context, kernel->function, launch);
}

/* ---- The C API ---- */

void futhark_context_config_set_cuda_context(KzConfig *cfg, CUcontext context)
{
    cfg->device_context = context;
}

CUcontext futhark_context_get_cuda_context(KzContext *ctx)
{
    return ctx->driver ? ctx->driver->context : NULL;
}

void futhark_context_config_add_nvrtc_option(KzConfig *cfg, const char *opt)
{
    kz_config_add_build_option(cfg, opt);
}

void futhark_context_config_dump_ptx_to(KzConfig *cfg, const char *path)
{
    kz_config_set(cfg, &cfg->dump_image, path);
}

void futhark_context_dump_ptx_to(KzConfig *cfg, const char *path)
{
    futhark_context_config_dump_ptx_to(cfg, path);
}

void futhark_context_config_load_ptx_from(KzConfig *cfg, const char *path)
{
    kz_config_set(cfg, &cfg->load_image, path);
}
