/* libamdhip64, hipRTC included: HIP's functions in terms of the stand-ins for CUDA's, which check
 * them. The card is a gfx90a, or with STAND_IN_WARP=32 a gfx1030. */
#include "stand_in.h"

#include <cuda.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <nvrtc.h>
#include <stdio.h>
#include <string.h>

enum { MOST_DEVICES = 8, SHARED_BYTES = 64 << 10 };

static CUcontext contexts[MOST_DEVICES];
static _Thread_local int current_device;

static const char *architecture(void)
{
    return warp_lanes == 64 ? "gfx90a:sramecc+:xnack-" : "gfx1030";
}

static hipError_t leave_device(CUresult result)
{
    cuCtxPopCurrent(NULL);
    return (hipError_t)result;
}

/* The error codes that the stand-in gives have the same numbers in both. */
#define AS_HIP(call) ((hipError_t)(call))
#define ON_DEVICE(call) (cuCtxPushCurrent(contexts[current_device]), leave_device(call))

/* ---- Devices ---- */

hipError_t hipInit(unsigned flags)
{
    int count = 0;
    CUresult result = cuInit(flags);
    if (result == CUDA_SUCCESS)
        cuDeviceGetCount(&count);
    for (int i = 0; i < count; i++)
        cuDevicePrimaryCtxRetain(&contexts[i], i);
    warp_lanes = (unsigned)setting("STAND_IN_WARP", 64);
    return AS_HIP(result);
}

hipError_t hipDriverGetVersion(int *version)
{
    *version = HIP_VERSION;
    return hipSuccess;
}

const char *hipGetErrorString(hipError_t error)
{
    const char *text;
    return cuGetErrorString((CUresult)error, &text) == CUDA_SUCCESS ? text : "unknown error";
}

hipError_t hipGetDeviceCount(int *count)
{
    return AS_HIP(cuDeviceGetCount(count));
}

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal)
{
    return AS_HIP(cuDeviceGet(device, ordinal));
}

hipError_t hipDeviceGetName(char *name, int length, hipDevice_t device)
{
    return AS_HIP(cuDeviceGetName(name, length, device));
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
    *properties = (hipDeviceProp_t){.maxThreadsPerBlock = MOST_BLOCK_THREADS,
                                    .warpSize = (int)warp_lanes,
                                    .multiProcessorCount = 2,
                                    .maxThreadsPerMultiProcessor = 2048,
                                    .sharedMemPerBlock = SHARED_BYTES,
                                    .managedMemory = 1};
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", architecture());
    return hipDeviceGetName(properties->name, sizeof properties->name, device);
}

hipError_t hipGetDevice(int *device)
{
    *device = current_device;
    return hipSuccess;
}

hipError_t hipSetDevice(int device)
{
    return hipDeviceGet(&current_device, device);
}

/* ---- Streams and memory ---- */

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    return ON_DEVICE(cuStreamCreate((CUstream *)stream, flags));
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    return ON_DEVICE(cuStreamDestroy((CUstream)stream));
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    return ON_DEVICE(cuStreamSynchronize((CUstream)stream));
}

int hipGetStreamDeviceId(hipStream_t stream)
{
    CUcontext context;
    int device = 0;
    cuStreamGetCtx((CUstream)stream, &context);
    while (contexts[device] != context)
        device++;
    return device;
}

hipError_t hipMalloc(void **address, size_t bytes)
{
    return ON_DEVICE(cuMemAlloc((CUdeviceptr *)address, bytes));
}

hipError_t hipMallocManaged(void **address, size_t bytes, unsigned flags)
{
    _Static_assert(hipMemAttachGlobal == CU_MEM_ATTACH_GLOBAL, "the flags are passed on");
    return ON_DEVICE(cuMemAllocManaged((CUdeviceptr *)address, bytes, flags));
}

hipError_t hipFree(void *address)
{
    return ON_DEVICE(cuMemFree((CUdeviceptr)address));
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void *from, size_t bytes, hipStream_t stream)
{
    return ON_DEVICE(cuMemcpyHtoDAsync((CUdeviceptr)to, from, bytes, (CUstream)stream));
}

hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t bytes, hipStream_t stream)
{
    return ON_DEVICE(cuMemcpyDtoHAsync(to, (CUdeviceptr)from, bytes, (CUstream)stream));
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes,
                              hipStream_t stream)
{
    return ON_DEVICE(
        cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, (CUstream)stream));
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count,
                            hipStream_t stream)
{
    return ON_DEVICE(cuMemsetD8Async((CUdeviceptr)to, value, count, (CUstream)stream));
}

hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream)
{
    return ON_DEVICE(cuMemsetD32Async((CUdeviceptr)to, (unsigned)value, count, (CUstream)stream));
}

/* ---- Modules and kernels ---- */

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    return ON_DEVICE(cuModuleLoadData((CUmodule *)module, image));
}

hipError_t hipModuleUnload(hipModule_t module)
{
    return ON_DEVICE(cuModuleUnload((CUmodule)module));
}

/* It may have all the shared memory without asking. */
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name)
{
    CUfunction *found = (CUfunction *)function;
    return ON_DEVICE(cuModuleGetFunction(found, (CUmodule)module, name)
                         ?: cuFuncSetAttribute(*found,
                                               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                               SHARED_BYTES));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void **arguments, void **extra)
{
    if ((uint64_t)grid_x * block_x > UINT32_MAX)
        misuse("hipModuleLaunchKernel: the grid has 2^32 threads");
    return ON_DEVICE(cuLaunchKernel((CUfunction)function, grid_x, grid_y, grid_z, block_x, block_y,
                                    block_z, shared_bytes, (CUstream)stream, arguments, extra));
}

/* ---- hipRTC ---- */

const char *hiprtcGetErrorString(hiprtcResult result)
{
    return nvrtcGetErrorString((nvrtcResult)result);
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram *program, const char *source, const char *name,
                                 int header_count, const char **headers, const char **header_names)
{
    return (hiprtcResult)nvrtcCreateProgram((nvrtcProgram *)program, source, name, header_count,
                                            headers, header_names);
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram *program)
{
    return (hiprtcResult)nvrtcDestroyProgram((nvrtcProgram *)program);
}

/* Without the option against it, hipRTC would fuse what g++ here does not. */
hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char **options)
{
    const char *passed[count + 2];
    char target[64];
    int used = 0, required = 0;
    sprintf(target, "--offload-arch=%s", architecture());
    passed[used++] = "-D__HIP__";
    passed[used++] = warp_lanes == 64 ? "-DWARP_LANES=64" : "-DWARP_LANES=32";
    for (int i = 0; i < count; i++) {
        if (strcmp(options[i], target) == 0 || strcmp(options[i], "-ffp-contract=off") == 0)
            required++;
        else if (starts_with(options[i], "-D"))
            passed[used++] = options[i];
        else if (!starts_with(options[i], "--gpu-max-threads-per-block="))
            return HIPRTC_ERROR_INVALID_OPTION;
    }
    if (required != 2)
        misuse("hiprtcCompileProgram: the options lack %s or -ffp-contract=off", target);
    return (hiprtcResult)nvrtcCompileProgram((nvrtcProgram)program, used, passed);
}

#define RESULT(Name, Nvidias)                                                       \
    hiprtcResult hiprtcGet##Name##Size(hiprtcProgram program, size_t *bytes)        \
    {                                                                               \
        return (hiprtcResult)nvrtcGet##Nvidias##Size((nvrtcProgram)program, bytes); \
    }                                                                               \
    hiprtcResult hiprtcGet##Name(hiprtcProgram program, char *to)                   \
    {                                                                               \
        return (hiprtcResult)nvrtcGet##Nvidias((nvrtcProgram)program, to);          \
    }

RESULT(ProgramLog, ProgramLog)
RESULT(Code, CUBIN)
