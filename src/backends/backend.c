#include "backends/backend.h"

#include "backends/cpu/cpu.h"
#include "backends/gpu/gpu.h"

const BackendInfo BACKENDS[] = {
    [BACKEND_C] = {"c", &machine_cpu, "vector.h", "host.c race.c transpose.c one_core.c",
                   "api/common.h", "unsigned char *"},
    [BACKEND_MULTICORE] = {"multicore", &machine_multicore, "threads.h",
                           "host.c race.c transpose.c quota.c waiter.c threads.c",
                           "api/multicore.h", "unsigned char *"},
    [BACKEND_OPENCL] = {"opencl", &machine_gpu_host, "launch.h", "kernels.c heap.c opencl.c",
                        "api/opencl.h", "cl_mem", &dialect_opencl, "device/opencl.h"},
    [BACKEND_CUDA] =
        {"cuda", &machine_gpu_host, "launch.h", "kernels.c heap.c cuda.c", "api/cuda.h",
         "CUdeviceptr", &dialect_cuda,
         "device/cuda.h device/halves.h device/approximate.h device/async.h device/matrix.h",
         target_use_cuda},
    [BACKEND_HIP] = {"hip", &machine_gpu_host, "launch.h", "kernels.c heap.c hip.c", "api/hip.h",
                     "hipDeviceptr_t", &dialect_cuda, "device/hip.h device/cuda.h", target_use_hip},
};

const char *backend_name(Backend backend)
{
    return BACKENDS[backend].name;
}

bool backend_find(const char *name, Backend *backend)
{
    for (*backend = 0; (int)*backend < COUNT_OF(BACKENDS); ++*backend)
        if (string_equal(name, BACKENDS[*backend].name))
            return true;
    return false;
}

bool backend_is_gpu(Backend backend)
{
    return BACKENDS[backend].dialect;
}

void backend_use_target(Backend backend)
{
    target_use_plain();
    current_target.is_alone = backend == BACKEND_C;
    if (BACKENDS[backend].use_target)
        BACKENDS[backend].use_target();
}
