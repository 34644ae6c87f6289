/* The checks of host.c that only back ends with a device have. */
#pragma once

#include "check.h"

static void check_no_device(void)
{
    struct futhark_context_config *cfg = config_new();
    struct futhark_context *usual = ctx;
    struct futhark_i32_1d *primes = NULL;
    futhark_context_config_set_device(cfg, "#99");
    ctx = futhark_context_new(cfg);
    CHECK(futhark_context_sync(ctx) && error_has("device matches '#99'"));
    CHECK(futhark_entry_constant(ctx, &primes) && !primes && error_has("only be freed"));
    CHECK(!futhark_new_i32_1d(ctx, (int32_t[]){1}, 1));
    OK(futhark_context_clear_caches(ctx));
    free(futhark_context_report(ctx));
    futhark_context_free(ctx);
    futhark_context_config_free(cfg);
    ctx = usual;
}

/* Adds 1 to the first of two numbers in the caller's own buffer. */
#define BUMP_IN_PLACE(buffer)                                                    \
    do {                                                                         \
        struct futhark_i32_1d *xs = futhark_new_raw_i32_1d(ctx, buffer, 2), *ys; \
        OK(futhark_entry_bump(ctx, &ys, xs));                                    \
        CHECK(futhark_values_raw_i32_1d(ctx, ys) == (buffer));                   \
        OK(futhark_free_i32_1d(ctx, xs));                                        \
        OK(futhark_free_i32_1d(ctx, ys));                                        \
    } while (0)

#ifdef FUTHARK_BACKEND_opencl
static void check_callers_queue(void)
{
    struct futhark_context_config *cfg = config_new();
    struct futhark_context *usual = ctx;
    int32_t numbers[] = {4, 9};
    cl_device_id device;
    OK(clGetCommandQueueInfo(futhark_context_get_command_queue(ctx), CL_QUEUE_DEVICE, sizeof device,
                             &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    futhark_context_config_set_command_queue(cfg, queue);
    start(cfg);
    CHECK(futhark_context_get_command_queue(ctx) == queue);
    BUMP_IN_PLACE(buffer);
    finish(cfg);
    ctx = usual;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));
    CHECK(numbers[0] == 5 && numbers[1] == 9);
    OK(clReleaseMemObject(buffer) || clReleaseCommandQueue(queue) || clReleaseContext(context));
}
#endif

#if defined FUTHARK_BACKEND_cuda || defined FUTHARK_BACKEND_hip
/* As a slice of a tensor is. It is long enough for threads to take groups of elements. */
static void check_unaligned_memory(void)
{
    enum { COUNT = 1 << 14 };
    static int32_t numbers[COUNT + 1] = {100, 2, [COUNT] = 3};
    struct futhark_i32_1d *whole = futhark_new_i32_1d(ctx, numbers, COUNT + 1), *sums;
    struct futhark_i32_2d *rest = futhark_new_raw_i32_2d(
        ctx, futhark_values_raw_i32_1d(ctx, whole) + sizeof *numbers, 1, COUNT);
    int32_t sum = 0;
    OK(futhark_entry_row_sums(ctx, &sums, rest) || futhark_index_i32_1d(ctx, &sum, sums, 0));
    CHECK(sum == 2 * COUNT + 3);
    OK(futhark_free_i32_1d(ctx, sums) || futhark_free_i32_2d(ctx, rest));
    OK(futhark_free_i32_1d(ctx, whole));
}
#endif

#ifdef FUTHARK_BACKEND_hip
/* The stream decides the device, and the caller's current device stays as it was. */
static void check_callers_queue(void)
{
    struct futhark_context_config *cfg = config_new();
    struct futhark_context *usual = ctx;
    int32_t numbers[] = {4, 9};
    int count, current;
    hipStream_t stream;
    hipDeviceptr_t buffer;
    OK(hipGetDeviceCount(&count) || hipSetDevice(count - 1));
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking) ||
       hipMalloc(&buffer, sizeof numbers));
    OK(hipMemcpyHtoDAsync(buffer, numbers, sizeof numbers, stream) || hipSetDevice(0));
    futhark_context_config_set_stream(cfg, stream);
    start(cfg);
    CHECK(futhark_context_get_stream(ctx) == stream);
    BUMP_IN_PLACE(buffer);
    finish(cfg);
    ctx = usual;
    OK(hipGetDevice(&current) || hipSetDevice(count - 1));
    OK(hipMemcpyDtoHAsync(numbers, buffer, sizeof numbers, stream) || hipStreamSynchronize(stream));
    OK(hipStreamDestroy(stream) || hipFree(buffer) || hipSetDevice(0));
    CHECK(current == 0 && numbers[0] == 5 && numbers[1] == 9);
}
#endif

#ifdef FUTHARK_BACKEND_cuda
/* Given a stream, a context with its default stream, and then both but of different devices. */
static void check_callers_queue(void)
{
    struct futhark_context *usual = ctx;
    int32_t numbers[] = {4, 9};
    int count;
    CUcontext context;
    CUstream stream;
    CUdeviceptr buffer;
    OK(cuDeviceGetCount(&count) || cuDevicePrimaryCtxRetain(&context, count - 1));
    OK(cuCtxPushCurrent(context) || cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuMemAlloc(&buffer, sizeof numbers));
    OK(cuMemcpyHtoDAsync(buffer, numbers, sizeof numbers, stream) || cuCtxPopCurrent(NULL));
    for (int round = 0; round < 2; round++) {
        struct futhark_context_config *cfg = config_new();
        futhark_context_config_set_stream(cfg, round ? NULL : stream);
        futhark_context_config_set_cuda_context(cfg, round ? context : NULL);
        start(cfg);
        CHECK(futhark_context_get_cuda_context(ctx) == context);
        CHECK(futhark_context_get_stream(ctx) == (round ? NULL : stream));
        BUMP_IN_PLACE(buffer);
        finish(cfg);
    }

    struct futhark_context_config *cfg = config_new();
    futhark_context_config_set_stream(cfg, stream);
    futhark_context_config_set_cuda_context(cfg, futhark_context_get_cuda_context(usual));
    ctx = futhark_context_new(cfg);
    CHECK(error_has("not of the given") == (count > 1));
    futhark_context_free(ctx);
    futhark_context_config_free(cfg);

    ctx = usual;
    OK(cuCtxPushCurrent(context) || cuMemcpyDtoHAsync(numbers, buffer, sizeof numbers, stream));
    OK(cuStreamSynchronize(stream) || cuStreamDestroy(stream) || cuMemFree(buffer));
    OK(cuCtxPopCurrent(NULL) || cuDevicePrimaryCtxRelease(count - 1));
    CHECK(numbers[0] == 6 && numbers[1] == 9);
}
#endif
