/* libcuda: the functions that the runtime calls, each of which checks that it may be called. Work
 * is done one call at a time. A copy is put off until the next work or wait, and the rest is done
 * at once, which is one of the orders that a stream allows. */
#include "stand_in.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(MISUSE_STATUS);
}

uint64_t setting(const char *variable, uint64_t otherwise)
{
    return getenv(variable) ? strtoull(getenv(variable), NULL, 0) : otherwise;
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* ---- The rules of every call ---- */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool initialised;

/* Each device has its primary context, which is the count of its retains. */
enum { MOST_DEVICES = 8, MOST_PUSHES = 8 };
static int retains[MOST_DEVICES];
static _Thread_local CUdevice pushed[MOST_PUSHES];
static _Thread_local int pushes;
#define CURRENT_DEVICE pushed[pushes - 1]
#define CONTEXT_OF(device) ((CUcontext)&retains[device])

static void unlock(const int *held)
{
    (void)held;
    pthread_mutex_unlock(&lock);
}

/* Each opens a function, and holds the lock until that returns. */
#define AFTER_INIT()                                                               \
    __attribute__((cleanup(unlock), unused)) int held = pthread_mutex_lock(&lock); \
    REQUIRE(initialised, "cuInit has not succeeded")
#define IN_CONTEXT() \
    AFTER_INIT();    \
    REQUIRE(pushes > 0 && retains[CURRENT_DEVICE] > 0, "this thread has no current context")

/* ---- Handles. They are never freed, so a stale one is always recognised. ---- */

typedef enum { DESTROYED, STREAM, MODULE, FUNCTION } Kind;

typedef struct Handle {
    Kind kind;
    void *code;            /* a module's library, or a function's KernelStart */
    struct Handle *module; /* of a function */
    char *name;
    unsigned shared_bytes;      /* that a function may be launched with */
    const unsigned char *sizes; /* of its parameters, and then a zero */
    CUdevice device;
    struct Handle *next;
} Handle;

static Handle *handles;

static void *handle_new(Handle contents)
{
    Handle *handle = malloc(sizeof *handle);
    REQUIRE(handle, "the host is out of memory");
    *handle = contents;
    handle->device = CURRENT_DEVICE;
    handle->next = handles;
    return handles = handle;
}

static Handle *handle_in_any_context(const void *pointer, Kind kind)
{
    for (Handle *handle = handles; handle; handle = handle->next)
        if (handle == pointer && handle->kind == kind)
            return handle;
    return NULL;
}

static Handle *handle_of(const void *pointer, Kind kind)
{
    Handle *handle = handle_in_any_context(pointer, kind);
    return handle && handle->device == CURRENT_DEVICE ? handle : NULL;
}

#define REQUIRE_STREAM(stream) REQUIRE(!(stream) || handle_of(stream, STREAM), "no such stream")

/* ---- Devices and contexts ---- */

static int device_count(void)
{
    uint64_t count = setting("STAND_IN_DEVICES", 1);
    return count < MOST_DEVICES ? (int)count : MOST_DEVICES;
}

#define REQUIRE_DEVICE(device) REQUIRE((device) >= 0 && (device) < device_count(), "no such device")

CUresult cuInit(unsigned flags)
{
    REQUIRE(flags == 0, "the flags must be 0");
    initialised = device_count() > 0;
    return initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = error == CUDA_ERROR_OUT_OF_MEMORY   ? "out of memory"
            : error == CUDA_ERROR_INVALID_IMAGE ? "device kernel image is invalid"
            : error == CUDA_ERROR_NOT_FOUND     ? "named symbol not found"
                                                : NULL;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count)
{
    AFTER_INIT();
    *count = device_count();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    AFTER_INIT();
    REQUIRE_DEVICE(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    AFTER_INIT();
    REQUIRE_DEVICE(device);
    snprintf(name, (size_t)length, "Stand-in %c", 'A' + device);
    return CUDA_SUCCESS;
}

static int capability(void)
{
    int given = (int)setting("STAND_IN_CAPABILITY", 90);
    return given < 20 ? 10 * given : given;
}

/* A kernel may have the first without asking. The others are from the programming guide. */
enum { MODEST_SHARED_BYTES = 48 << 10 };

static int most_shared_bytes(void)
{
    int card = capability();
    return card == 90 || card == 100 ? MOST_SHARED_BYTES
                                     : (card == 80  ? 163
                                        : card > 80 ? 99
                                                    : 64)
                                           << 10;
}

/* An H100 with only two multiprocessors, so that small inputs fill it. */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    const int attributes[][2] = {
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MOST_BLOCK_THREADS},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, (int)warp_lanes},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, MODEST_SHARED_BYTES},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, most_shared_bytes()},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 2},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability() / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability() % 10},
        {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
    };
    AFTER_INIT();
    REQUIRE_DEVICE(device);
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        *value = attributes[i][1];
        if (attributes[i][0] == (int)attribute)
            return CUDA_SUCCESS;
    }
    misuse("the attribute %d is not modelled", (int)attribute);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    AFTER_INIT();
    REQUIRE_DEVICE(device);
    retains[device]++;
    *context = CONTEXT_OF(device);
    return CUDA_SUCCESS;
}

/* CUDA would tidy up, but a context that a host program shares lives on, and so would the leak. */
CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    AFTER_INIT();
    REQUIRE_DEVICE(device);
    REQUIRE(retains[device] > 0, "the context is not retained");
    if (--retains[device] > 0)
        return CUDA_SUCCESS;
    REQUIRE(pushes == 0 || CURRENT_DEVICE != device, "the context is still current");
    for (const Handle *handle = handles; handle; handle = handle->next)
        REQUIRE(handle->device != device || (handle->kind != STREAM && handle->kind != MODULE),
                "a stream or module has leaked");
    for (int other = 0; other < MOST_DEVICES; other++)
        if (retains[other] > 0)
            return CUDA_SUCCESS;
    REQUIRE(graphs_alive() == 0, "a graph has leaked");
    REQUIRE(memory_in_use() == 0, "device memory has leaked");
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    AFTER_INIT();
    REQUIRE(pushes < MOST_PUSHES, "contexts are pushed and never popped");
    for (int device = 0; device < MOST_DEVICES; device++) {
        if (context == CONTEXT_OF(device) && retains[device] > 0) {
            pushed[pushes++] = device;
            return CUDA_SUCCESS;
        }
    }
    misuse("cuCtxPushCurrent: no such context");
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    IN_CONTEXT();
    if (context)
        *context = CONTEXT_OF(CURRENT_DEVICE);
    pushes--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    IN_CONTEXT();
    *device = CURRENT_DEVICE;
    return CUDA_SUCCESS;
}

/* ---- Streams and memory ---- */

static struct {
    void *to;
    const void *from;
    size_t bytes;
} pending;

/* Before any later work, and any wait. */
static void finish_copy(void)
{
    if (pending.bytes > 0)
        memcpy(pending.to, pending.from, pending.bytes);
    pending.bytes = 0;
}

static CUresult begin_copy(void *to, const void *from, size_t bytes)
{
    finish_copy();
    pending.to = to;
    pending.from = from;
    pending.bytes = bytes;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    IN_CONTEXT();
    REQUIRE(flags == CU_STREAM_DEFAULT || flags == CU_STREAM_NON_BLOCKING, "no such flags");
    *stream = handle_new((Handle){STREAM});
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream)
{
    IN_CONTEXT();
    REQUIRE(handle_of(stream, STREAM), "no such stream");
    handle_of(stream, STREAM)->kind = DESTROYED;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    AFTER_INIT();
    const Handle *handle = handle_in_any_context(stream, STREAM);
    REQUIRE(handle, "no such stream");
    *context = CONTEXT_OF(handle->device);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    IN_CONTEXT();
    REQUIRE_STREAM(stream);
    finish_copy();
    meter_wait();
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    IN_CONTEXT();
    REQUIRE(bytes > 0, "the size is 0");
    *address = (CUdeviceptr)memory_allocate(bytes);
    return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, "no such flags");
    return cuMemAlloc(address, bytes);
}

CUresult cuMemFree(CUdeviceptr address)
{
    IN_CONTEXT();
    finish_copy();
    memory_free((void *)address);
    return CUDA_SUCCESS;
}

#define REQUIRE_ON_DEVICE(address, bytes) \
    REQUIRE(memory_holds((void *)(address), bytes), "`" #address "` is not within an allocation")
#define REQUIRE_ON_HOST(address) \
    REQUIRE((address) && !memory_holds(address, 1), "`" #address "` is not host memory")

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    IN_CONTEXT();
    REQUIRE_STREAM(stream);
    REQUIRE_ON_DEVICE(to, bytes);
    REQUIRE_ON_HOST(from);
    meter_upload((void *)to, bytes);
    return begin_copy((void *)to, from, bytes);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    IN_CONTEXT();
    REQUIRE_STREAM(stream);
    REQUIRE_ON_HOST(to);
    REQUIRE_ON_DEVICE(from, bytes);
    return begin_copy(to, (void *)from, bytes);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    IN_CONTEXT();
    REQUIRE_STREAM(stream);
    REQUIRE_ON_DEVICE(to, bytes);
    REQUIRE_ON_DEVICE(from, bytes);
    REQUIRE(to + bytes <= from || from + bytes <= to, "the ranges overlap");
    meter.moved_bytes += 2 * bytes;
    meter_launch(NULL);
    return begin_copy((void *)to, (void *)from, bytes);
}

static CUresult fill(CUdeviceptr to, const void *value, size_t bytes, size_t count, CUstream stream)
{
    IN_CONTEXT();
    REQUIRE_STREAM(stream);
    REQUIRE_ON_DEVICE(to, bytes * count);
    REQUIRE(to % bytes == 0, "the address is misaligned");
    finish_copy();
    for (size_t i = 0; i < count; i++)
        memcpy((char *)to + i * bytes, value, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream)
{
    return fill(to, &value, sizeof value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    return fill(to, &value, sizeof value, count, stream);
}

/* ---- Modules and kernels ---- */

/* The file stays open, since the dynamic linker tells libraries apart by their paths. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    IN_CONTEXT();
    if (!starts_with(image, IMAGE_HEADER))
        return CUDA_ERROR_INVALID_IMAGE;
    char *end, path[32];
    ssize_t bytes = strtol((const char *)image + strlen(IMAGE_HEADER), &end, 10);
    int file = memfd_create("module", MFD_CLOEXEC);
    REQUIRE(write(file, end + 1, (size_t)bytes) == bytes, "the host is out of memory");
    sprintf(path, "/proc/self/fd/%d", file);
    void *library = dlopen(path, RTLD_NOW);
    REQUIRE(library, dlerror());
    *module = handle_new((Handle){MODULE, library});
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    IN_CONTEXT();
    REQUIRE(handle_of(module, MODULE), "no such module");
    handle_of(module, MODULE)->kind = DESTROYED;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    IN_CONTEXT();
    Handle *owner = handle_of(module, MODULE);
    REQUIRE(owner, "no such module");
    char symbol[strlen(name) + 32];
    sprintf(symbol, "machine_start_%s", name);
    /* A kernel that is not extern "C" has a mangled name, as on a GPU. */
    if (!dlsym(owner->code, symbol) || !dlsym(owner->code, name))
        return CUDA_ERROR_NOT_FOUND;
    void *start = dlsym(owner->code, symbol);
    sprintf(symbol, "machine_sizes_%s", name);
    const unsigned char *const *sizes = dlsym(owner->code, symbol);
    *function =
        handle_new((Handle){FUNCTION, start, owner, strdup(name), MODEST_SHARED_BYTES, *sizes});
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    IN_CONTEXT();
    Handle *kernel = handle_of(function, FUNCTION);
    REQUIRE(kernel, "no such function");
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "it is not modelled");
    REQUIRE(value >= 0 && value <= most_shared_bytes(), "more shared memory than the card has");
    kernel->shared_bytes = (unsigned)value;
    return CUDA_SUCCESS;
}

const unsigned char *launch_check(const CUDA_KERNEL_NODE_PARAMS *launch)
{
    IN_CONTEXT();
    const Handle *kernel = handle_of(launch->func, FUNCTION);
    REQUIRE(kernel && kernel->module->kind == MODULE, "no such function");
    REQUIRE(launch->gridDimY == 1 && launch->gridDimZ == 1 && launch->blockDimY == 1 &&
                launch->blockDimZ == 1 && !launch->extra,
            "only one dimension and plain arguments are modelled");
    REQUIRE(launch->gridDimX >= 1 && launch->gridDimX <= INT32_MAX,
            "the number of blocks is out of range");
    REQUIRE(launch->blockDimX >= 1 && launch->blockDimX <= MOST_BLOCK_THREADS,
            "the block size is out of range");
    REQUIRE(launch->sharedMemBytes <= kernel->shared_bytes,
            "more shared memory than has been asked for");
    return kernel->sizes;
}

void launch_run(const CUDA_KERNEL_NODE_PARAMS *launch, CUstream stream)
{
    launch_check(launch);
    IN_CONTEXT();
    REQUIRE_STREAM(stream);
    const Handle *kernel = (const Handle *)launch->func;
    finish_copy();
    grid_run(&(Grid){kernel->name, (KernelStart *)kernel->code, launch->kernelParams,
                     launch->gridDimX, launch->blockDimX, launch->sharedMemBytes});
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    launch_run(&(CUDA_KERNEL_NODE_PARAMS){function, grid_x, grid_y, grid_z, block_x, block_y,
                                          block_z, shared_bytes, arguments, extra},
               stream);
    meter.calls++;
    return CUDA_SUCCESS;
}
