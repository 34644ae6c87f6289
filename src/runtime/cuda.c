/* The driver for CUDA: the host program's context or else the device's primary one, one stream, and
 * NVRTC. Both libraries are loaded by hand, so that a program starts, and can explain itself, where
 * they are missing. */
#include "api/cuda.h"
#include "driver.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdlib.h>
#include <string.h>

#if CUDA_VERSION < 12000
#error "this needs the CUDA toolkit 12 or later"
#endif

/* clang-format off */
#define KZ_CUDA_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorString) \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) \
    X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuCtxGetDevice) \
    X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamGetCtx) \
    X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) X(cuMemsetD8Async) X(cuMemsetD32Async) \
    X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncSetAttribute) \
    X(cuLaunchKernel)

#define KZ_NVRTC_FUNCTIONS(X) \
    X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs) \
    X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram) \
    X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) \
    X(nvrtcGetPTXSize) X(nvrtcGetPTX) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)
/* clang-format on */

/* The headers give each function its type, and through their macros its versioned symbol. */
#define KZ_QUOTED(name) #name
#define KZ_POINTER(name) __typeof__(name) *name;
#define KZ_RESOLVE(name) &&resolve(library, KZ_QUOTED(name), &driver->name)

enum { NAME_BYTES = 256 };

typedef struct {
    CUfunction function;
    int64_t shared_bytes; /* that it has been allowed */
} Kernel;

struct KzDriver {
    KZ_CUDA_FUNCTIONS(KZ_POINTER)
    KZ_NVRTC_FUNCTIONS(KZ_POINTER)
    CUdevice device;
    CUcontext context; /* null until it has been made current */
    CUstream stream;
    CUmodule modules[KZ_BUILDS];
    int architecture; /* 90 for sm_90 */
    bool managed, retains_context, owns_stream;
    char identity[NAME_BYTES + 64];
    Kernel kernels[][KZ_BUILDS];
};

static int checked(KzContext *context, const char *action, CUresult result)
{
    const char *meaning = NULL;
    if (result == CUDA_SUCCESS)
        return 0;
    context->driver->cuGetErrorString(result, &meaning);
    return kz_error(context, result == CUDA_ERROR_OUT_OF_MEMORY ? FUTHARK_OUT_OF_MEMORY : KZ_ERROR,
                    "CUDA error %d in %s: %s", (int)result, action, meaning ? meaning : "unknown");
}

#define KZ_CU(function, ...) checked(context, #function, context->driver->function(__VA_ARGS__))

/* ---- Loading the libraries, which stay loaded ---- */

static bool resolve(void *library, const char *symbol, void *slot)
{
    void *function = dlsym(library, symbol);
    memcpy(slot, &function, sizeof function);
    return function;
}

static bool load_cuda(struct KzDriver *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    return library KZ_CUDA_FUNCTIONS(KZ_RESOLVE);
}

/* NVRTC opens its library of builtins by name. The program's DT_RUNPATH does not apply to that, but
 * a library that is already loaded will do. If it is missing here, NVRTC says so. */
static bool load_nvrtc(struct KzDriver *driver)
{
    char name[64];
    int major = 0, minor = 0;
    sprintf(name, "libnvrtc.so.%d", CUDA_VERSION / 1000);
    void *library = dlopen(name, RTLD_NOW);
    if (!(library KZ_NVRTC_FUNCTIONS(KZ_RESOLVE)))
        return false;
    driver->nvrtcVersion(&major, &minor);
    sprintf(name, "libnvrtc-builtins.so.%d.%d", major, minor);
    dlopen(name, RTLD_NOW);
    return true;
}

/* ---- Choosing a device ---- */

static bool find_device(struct KzDriver *driver, int position, char name[NAME_BYTES])
{
    int count = 0;
    return driver->cuDeviceGetCount(&count) == CUDA_SUCCESS && position < count &&
           driver->cuDeviceGet(&driver->device, position) == CUDA_SUCCESS &&
           driver->cuDeviceGetName(name, NAME_BYTES, driver->device) == CUDA_SUCCESS;
}

KZ_API void kz_driver_list(FILE *file)
{
    struct KzDriver driver;
    char name[NAME_BYTES];
    if (load_cuda(&driver) && driver.cuInit(0) == CUDA_SUCCESS)
        for (int i = 0; find_device(&driver, i, name); i++)
            fprintf(file, "#%d  %s\n", i, name);
}

static int start_cuda(KzContext *context)
{
    static const char ADVICE[] = "Check that `nvidia-smi` shows a GPU and that "
                                 "CUDA_VISIBLE_DEVICES does not hide it; without one, build the "
                                 "program with `kenaz opencl` or `kenaz c`.";
    struct KzDriver *driver = context->driver;
    char name[NAME_BYTES];
    if (!load_cuda(driver))
        return kz_error(context, KZ_ERROR,
                        "cannot load the NVIDIA driver (%s). Install it; without an NVIDIA GPU, "
                        "build the program with `kenaz opencl` or `kenaz c`.",
                        dlerror());
    CUresult result = driver->cuInit(0);
    if (result != CUDA_SUCCESS || !find_device(driver, 0, name))
        return kz_error(context, KZ_ERROR, "there is no CUDA device (cuInit gave %d). %s",
                        (int)result, ADVICE);
    return 0;
}

static int choose_device(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    const char *pattern = context->config->device;
    char name[NAME_BYTES];
    for (int i = 0; find_device(driver, i, name); i++)
        if (kz_pattern_selects(pattern, name, i))
            return 0;
    return kz_error(
        context, KZ_ERROR,
        "no CUDA device matches '%s'. An executable's --list-devices shows the choices.", pattern);
}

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
        int status = KZ_CU(cuStreamGetCtx, config->queue, chosen);
        if (status || !config->device_context || *chosen == config->device_context)
            return status;
        return kz_error(context, KZ_ERROR, "the CUDA stream is not of the given CUDA context");
    }
    if (*chosen)
        return 0;
    int status = choose_device(context);
    if (!status)
        status = KZ_CU(cuDevicePrimaryCtxRetain, chosen, context->driver->device);
    context->driver->retains_context = !status;
    return status;
}

/* A blocking stream stays in order with what the host program does on the default stream. */
static int choose_stream(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    driver->stream = context->config->queue;
    if (context->config->has_queue)
        return 0;
    int status = KZ_CU(cuStreamCreate, &driver->stream, CU_STREAM_DEFAULT);
    driver->owns_stream = !status;
    return status;
}

static int64_t attribute(struct KzDriver *driver, CUdevice_attribute which)
{
    int value = 0;
    driver->cuDeviceGetAttribute(&value, which, driver->device);
    return value;
}

static void survey_device(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    char name[NAME_BYTES] = "";
    int version = 0;
    int64_t unified = context->config->unified_memory;
    int64_t units = attribute(driver, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    int64_t threads = units * attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    context->sizes = (KzDeviceSizes){
        .block_threads = attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .warp_threads = attribute(driver, CU_DEVICE_ATTRIBUTE_WARP_SIZE),
        .blocks = threads / 256,
        .saturation = threads / 4,
        .row_width = 32,
        .residency = threads,
        .shared_bytes = attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .modest_bytes = attribute(driver, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
    };
    driver->architecture = 10 * attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    driver->managed =
        unified == 1 || (unified == 2 && attribute(driver, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY));
    driver->cuDriverGetVersion(&version);
    driver->cuDeviceGetName(name, NAME_BYTES, driver->device);
    sprintf(driver->identity, "%s (sm_%d, driver %d)", name, driver->architecture, version);
}

KZ_API int kz_driver_open(KzContext *context)
{
    size_t kernel_bytes = sizeof(Kernel[KZ_BUILDS]) * (size_t)context->program->kernel_count;
    struct KzDriver *driver = context->driver = calloc(1, sizeof *driver + kernel_bytes);
    CUcontext chosen;
    if (!driver)
        return kz_out_of_memory(context);
    int status = start_cuda(context);
    if (status || (status = choose_context(context, &chosen)) ||
        (status = KZ_CU(cuCtxPushCurrent, chosen)))
        return status;
    driver->context = chosen;
    if ((status = KZ_CU(cuCtxGetDevice, &driver->device)) || (status = choose_stream(context)))
        return status;
    survey_device(context);
    return kz_kernels_prepare(context);
}

KZ_API void kz_driver_close(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    if (!driver)
        return;
    for (int build = 0; build < KZ_BUILDS; build++)
        if (driver->modules[build])
            driver->cuModuleUnload(driver->modules[build]);
    if (driver->owns_stream)
        driver->cuStreamDestroy(driver->stream);
    kz_driver_leave(context);
    if (driver->retains_context)
        driver->cuDevicePrimaryCtxRelease(driver->device);
    free(driver);
}

KZ_API void kz_driver_enter(KzContext *context)
{
    if (context->driver && context->driver->context)
        context->driver->cuCtxPushCurrent(context->driver->context);
}

KZ_API void kz_driver_leave(KzContext *context)
{
    CUcontext left;
    if (context->driver && context->driver->context)
        context->driver->cuCtxPopCurrent(&left);
}

KZ_API KzDriverKind kz_driver_kind(void)
{
    return KZ_CUDA;
}

KZ_API const char *kz_driver_identity(KzContext *context)
{
    return context->driver->identity;
}

/* ---- Memory ---- */

static CUdeviceptr on_device(void *address, size_t offset)
{
    return (CUdeviceptr)(uintptr_t)address + offset;
}

KZ_API int kz_driver_allocate(KzContext *context, void **address, size_t bytes)
{
    struct KzDriver *driver = context->driver;
    CUdeviceptr memory = 0;
    CUresult result = driver->managed
                          ? driver->cuMemAllocManaged(&memory, bytes, CU_MEM_ATTACH_GLOBAL)
                          : driver->cuMemAlloc(&memory, bytes);
    *address = (void *)(uintptr_t)memory;
    /* Only the size can be invalid, and it is not 0. */
    if (result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_INVALID_VALUE)
        return FUTHARK_OUT_OF_MEMORY;
    return checked(context, "cuMemAlloc", result);
}

KZ_API void kz_driver_free(KzContext *context, void *address)
{
    context->driver->cuMemFree(on_device(address, 0));
}

KZ_API int kz_driver_read(KzContext *context, void *to, void *from, size_t offset, size_t bytes)
{
    return KZ_CU(cuMemcpyDtoHAsync, to, on_device(from, offset), bytes, context->driver->stream);
}

static int set_bytes(KzContext *context, CUdeviceptr to, const char *from, size_t bytes)
{
    CUstream stream = context->driver->stream;
    size_t step = (to | bytes) % 4 == 0 ? 4 : 1;
    int status = 0;
    for (size_t at = 0; !status && at < bytes; at += step) {
        uint32_t word = 0;
        memcpy(&word, from + at, step);
        status = step == 4 ? KZ_CU(cuMemsetD32Async, to + at, word, 1, stream)
                           : KZ_CU(cuMemsetD8Async, to + at, (unsigned char)word, 1, stream);
    }
    return status;
}

/* A copy may read its source long after the call, even from pageable memory. A memset takes its
 * value at once, so one element can be written without waiting. */
KZ_API int kz_driver_write(KzContext *context, void *to, size_t offset, const void *from,
                           size_t bytes)
{
    CUdeviceptr place = on_device(to, offset);
    if (bytes <= 8)
        return set_bytes(context, place, from, bytes);
    int status = KZ_CU(cuMemcpyHtoDAsync, place, from, bytes, context->driver->stream);
    return status ? status : kz_driver_wait(context);
}

KZ_API int kz_driver_copy(KzContext *context, void *to, size_t to_offset, void *from,
                          size_t from_offset, size_t bytes)
{
    return KZ_CU(cuMemcpyDtoDAsync, on_device(to, to_offset), on_device(from, from_offset), bytes,
                 context->driver->stream);
}

KZ_API int kz_driver_wait(KzContext *context)
{
    return KZ_CU(cuStreamSynchronize, context->driver->stream);
}

/* ---- Kernels ---- */

/* The newest architecture that NVRTC knows and the device runs; else the oldest that it knows. */
static int best_architecture(struct KzDriver *driver)
{
    int count = 0, best = driver->architecture;
    driver->nvrtcGetNumSupportedArchs(&count);
    int ascending[count + 1];
    driver->nvrtcGetSupportedArchs(ascending);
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

static int report_compile_log(KzContext *context, nvrtcProgram program, nvrtcResult result)
{
    struct KzDriver *driver = context->driver;
    KzBuffer log = {0};
    size_t bytes = 0;
    driver->nvrtcGetProgramLogSize(program, &bytes);
    if (!kz_buffer_extend(&log, bytes))
        return kz_out_of_memory(context);
    driver->nvrtcGetProgramLog(program, log.bytes);
    kz_error(context, KZ_ERROR, "NVRTC cannot compile the kernels for %s: %s\n%s", driver->identity,
             driver->nvrtcGetErrorString(result), log.bytes);
    free(log.bytes);
    return KZ_ERROR;
}

/* Registers are rationed so that every kernel can be launched with a full block. */
static nvrtcResult run_nvrtc(KzContext *context, KzBuild build, nvrtcProgram program, bool as_ptx)
{
    enum { REGISTERS_PER_BLOCK = 65536, MOST_REGISTERS = 255 };
    const KzBuffer *extra = &context->config->build_options;
    int count = 0, registers = REGISTERS_PER_BLOCK / context->sizes.block_threads;
    char target[48], ration[48];
    const char *options[5 + extra->length];
    sprintf(target, "--gpu-architecture=%s_%d", as_ptx ? "compute" : "sm",
            best_architecture(context->driver));
    sprintf(ration, "--maxrregcount=%d", registers);
    options[count++] = target;
    options[count++] = "--fmad=false";
    options[count++] = "-DKZ_CPU_DEVICE=0";
    options[count++] = build == KZ_GENERAL_BUILD ? "-DKZ_GENERAL=1" : "-DKZ_GENERAL=0";
    if (registers < MOST_REGISTERS)
        options[count++] = ration;
    for (size_t at = 0; at < extra->length; at += strlen(extra->bytes + at) + 1)
        options[count++] = extra->bytes + at;
    return context->driver->nvrtcCompileProgram(program, count, options);
}

/* Machine code loads even on a driver that is older than NVRTC, and so is the first choice. PTX is
 * for reading, and for a device that is newer than NVRTC. */
static int compile_image(KzContext *context, KzBuild build, nvrtcProgram program, KzBuffer *image)
{
    struct KzDriver *driver = context->driver;
    bool as_ptx = context->config->dump_image || best_architecture(driver) != driver->architecture;
    size_t bytes = 0;
    nvrtcResult result = run_nvrtc(context, build, program, as_ptx);
    if (result == NVRTC_SUCCESS)
        result = (as_ptx ? driver->nvrtcGetPTXSize : driver->nvrtcGetCUBINSize)(program, &bytes);
    if (!kz_buffer_extend(image, bytes))
        return kz_out_of_memory(context);
    if (result == NVRTC_SUCCESS)
        result = (as_ptx ? driver->nvrtcGetPTX : driver->nvrtcGetCUBIN)(program, image->bytes);
    if (result != NVRTC_SUCCESS)
        return report_compile_log(context, program, result);
    /* A dump is text, but a cached image needs its terminator. */
    image->length -= context->config->dump_image != NULL;
    return 0;
}

KZ_API int kz_driver_compile(KzContext *context, KzBuild build, const char *source, KzBuffer *image)
{
    struct KzDriver *driver = context->driver;
    KzBuffer scratch = {0};
    nvrtcProgram program;
    int status = require_nvrtc(context);
    if (status)
        return status;
    if (driver->nvrtcCreateProgram(&program, source, "kernels.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
        return kz_out_of_memory(context);
    image = image ? image : &scratch;
    status = compile_image(context, build, program, image);
    driver->nvrtcDestroyProgram(&program);
    if (!status)
        status = kz_driver_load(context, build, image->bytes, image->length);
    free(scratch.bytes);
    return status;
}

KZ_API int kz_driver_load(KzContext *context, KzBuild build, const char *image, size_t bytes)
{
    struct KzDriver *driver = context->driver;
    CUmodule *module = &driver->modules[build];
    (void)bytes; /* an image knows its own end */
    if (*module)
        driver->cuModuleUnload(*module);
    int status = KZ_CU(cuModuleLoadData, module, image);
    if (status)
        *module = NULL;
    for (int i = 0; !status && i < context->program->kernel_count; i++) {
        Kernel *kernel = &driver->kernels[i][build];
        kernel->shared_bytes = context->default_sizes.modest_bytes;
        status = KZ_CU(cuModuleGetFunction, &kernel->function, *module,
                       context->program->kernels[i].name);
    }
    return status;
}

/* A kernel gets more than a modest amount only by asking. */
static int allow_shared_bytes(KzContext *context, Kernel *kernel, int64_t bytes)
{
    if (bytes <= kernel->shared_bytes)
        return 0;
    int status = KZ_CU(cuFuncSetAttribute, kernel->function,
                       CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes);
    if (!status)
        kernel->shared_bytes = bytes;
    return status;
}

KZ_API int kz_driver_launch(KzContext *context, const KzLaunch *launch)
{
    struct KzDriver *driver = context->driver;
    Kernel *kernel = &driver->kernels[launch->kernel][launch->build];
    const char *name = context->program->kernels[launch->kernel].name;
    if (launch->blocks > INT32_MAX)
        return kz_error(context, KZ_ERROR, "%s needs more blocks than CUDA allows", name);
    int status = allow_shared_bytes(context, kernel, launch->shared_bytes);
    if (status)
        return status;
    void *values[launch->argument_count];
    for (int i = 0; i < launch->argument_count; i++)
        values[i] = (void *)launch->arguments[i].value;
    return checked(context, name,
                   driver->cuLaunchKernel(kernel->function, (unsigned)launch->blocks, 1, 1,
                                          (unsigned)launch->block_threads, 1, 1,
                                          (unsigned)launch->shared_bytes, driver->stream, values,
                                          NULL));
}

/* ---- The C API ---- */

void futhark_context_config_set_cuda_context(KzConfig *cfg, CUcontext context)
{
    cfg->device_context = context;
}

void futhark_context_config_set_stream(KzConfig *cfg, CUstream stream)
{
    cfg->queue = stream;
    cfg->has_queue = true;
}

CUcontext futhark_context_get_cuda_context(KzContext *ctx)
{
    return ctx->driver ? ctx->driver->context : NULL;
}

CUstream futhark_context_get_stream(KzContext *ctx)
{
    return ctx->driver ? ctx->driver->stream : NULL;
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
