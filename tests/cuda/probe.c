/* Usage: probe KERNEL|MISTAKE < SOURCE
 * Drives the stand-in directly. It launches a kernel on 8 blocks of 64 threads, with 256 shared
 * bytes and a pointer to 4 zeroed ints, and prints those; or it makes a mistake of that name. */
#include "runtime/buffer.h"

#include <cuda.h>
#include <nvrtc.h>
#include <stdlib.h>
#include <string.h>

static CUmodule load_module(void)
{
    KzBuffer text = {0};
    nvrtcProgram program;
    CUmodule module;
    size_t bytes;
    kz_buffer_read(&text, stdin);
    nvrtcCreateProgram(&program, text.bytes, "probe.cu", 0, NULL, NULL);
    if (nvrtcCompileProgram(program, 1, (const char *[]){"--gpu-architecture=sm_90"}) !=
        NVRTC_SUCCESS) {
        nvrtcGetProgramLogSize(program, &bytes);
        nvrtcGetProgramLog(program, kz_buffer_extend(&text, bytes));
        fputs(text.bytes + text.length - bytes, stderr);
        exit(1);
    }
    nvrtcGetCUBINSize(program, &bytes);
    char *image = kz_buffer_extend(&text, bytes);
    nvrtcGetCUBIN(program, image);
    cuModuleLoadData(&module, image);
    return module;
}

static void make_mistake(const char *name, CUdeviceptr memory)
{
    int words[5] = {0};
    if (strcmp(name, "no-context") == 0 && cuCtxPopCurrent(NULL) == CUDA_SUCCESS)
        cuMemFree(memory);
    if (strcmp(name, "double-free") == 0 && cuMemFree(memory) == CUDA_SUCCESS)
        cuMemFree(memory);
    if (strcmp(name, "leak") == 0 && cuCtxPopCurrent(NULL) == CUDA_SUCCESS)
        cuDevicePrimaryCtxRelease(0);
    if (strcmp(name, "empty-allocation") == 0)
        cuMemAlloc(&memory, 0);
    if (strcmp(name, "long-copy") == 0)
        cuMemcpyHtoDAsync(memory, words, sizeof words, NULL);
    if (strcmp(name, "overlapping-copy") == 0)
        cuMemcpyDtoDAsync(memory, memory + 4, 8, NULL);
    if (strcmp(name, "stray-stream") == 0)
        cuStreamSynchronize((CUstream)words);
}

int main(int argc, char **argv)
{
    CUcontext context;
    CUdeviceptr memory;
    CUfunction kernel;
    int words[4] = {0};
    if (argc != 2 || cuInit(0) != CUDA_SUCCESS)
        return 1;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxPushCurrent(context);
    cuMemAlloc(&memory, sizeof words);
    cuMemcpyHtoDAsync(memory, words, sizeof words, NULL);
    make_mistake(argv[1], memory);
    if (cuModuleGetFunction(&kernel, load_module(), argv[1]) != CUDA_SUCCESS)
        return 1;
    cuLaunchKernel(kernel, 8, 1, 1, 64, 1, 1, strcmp(argv[1], "greedy") == 0 ? 49 << 10 : 256, NULL,
                   (void *[]){&memory}, NULL);
    cuMemcpyDtoHAsync(words, memory, sizeof words, NULL);
    cuStreamSynchronize(NULL);
    printf("%d %d %d %d\n", words[0], words[1], words[2], words[3]);
    return 0;
}
