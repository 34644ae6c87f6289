/* The driver for OpenCL 1.2 and later, on one in-order queue. */
#include "api/opencl.h"
#include "driver.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 512, MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

struct KzDriver {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program programs[KZ_BUILDS];
    bool is_llvmpipe; /* Mesa's GPU in software, whose faults docs/gpu.md lists */
    char identity[2 * NAME_BYTES + 16];
    cl_kernel kernels[][KZ_BUILDS];
};

/* ---- Errors ---- */

static bool is_exhaustion(cl_int error)
{
    return error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY ||
           error == CL_INVALID_BUFFER_SIZE;
}

static const char *error_meaning(cl_int error)
{
    switch (error) {
    case CL_OUT_OF_RESOURCES:
        return "the device is out of resources, or a kernel has crashed";
    case CL_INVALID_WORK_GROUP_SIZE:
        return "the device does not allow blocks of this size";
    case CL_INVALID_GLOBAL_WORK_SIZE:
        return "the device does not allow so many threads";
    case CL_INVALID_MEM_OBJECT:
        return "a raw array is no buffer of this context";
    case CL_INVALID_BINARY:
        return "the binary is not for this device";
    case CL_INVALID_BUILD_OPTIONS:
        return "a build option is not valid";
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
        return "the device has no compiler";
    default:
        return is_exhaustion(error) ? "out of memory" : "see CL/cl.h for the code";
    }
}

static int checked(KzContext *context, const char *action, cl_int error)
{
    if (error == CL_SUCCESS)
        return 0;
    return kz_error(context, is_exhaustion(error) ? FUTHARK_OUT_OF_MEMORY : KZ_ERROR,
                    "OpenCL error %d in %s: %s", error, action, error_meaning(error));
}

#define KZ_CL(function, ...) checked(context, #function, function(__VA_ARGS__))

/* Leaves `value` as it was if the device does not answer. */
#define KZ_QUERY(device, what, value) clGetDeviceInfo(device, what, sizeof(value), &(value), NULL)

/* ---- Choosing a device ---- */

typedef struct {
    cl_device_id id;
    cl_device_type type;
    char name[NAME_BYTES], platform[NAME_BYTES];
} Candidate;

/* The devices of the platforms that the pattern selects. */
static int find_candidates(const char *pattern, Candidate candidates[MOST_DEVICES])
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    int count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS; i++) {
        Candidate candidate = {0};
        cl_device_id devices[MOST_DEVICES];
        cl_uint device_count = 0;
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, NAME_BYTES, candidate.platform, NULL);
        if (kz_pattern_selects(pattern, candidate.platform, (int)i))
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &device_count);
        for (cl_uint j = 0; j < device_count && count < MOST_DEVICES; j++) {
            candidate.id = devices[j];
            KZ_QUERY(candidate.id, CL_DEVICE_TYPE, candidate.type);
            KZ_QUERY(candidate.id, CL_DEVICE_NAME, candidate.name);
            candidates[count++] = candidate;
        }
    }
    return count;
}

KZ_API void kz_driver_list(FILE *file)
{
    Candidate candidates[MOST_DEVICES];
    int count = find_candidates(NULL, candidates);
    for (int i = 0; i < count; i++)
        fprintf(file, "#%d  %s, on the platform %s\n", i, candidates[i].name,
                candidates[i].platform);
}

/* The first that the configuration allows; if it names no device, a GPU before any other. */
static int choose_device(KzContext *context, cl_device_id *device)
{
    const char *pattern = context->config->device, *platform = context->config->platform;
    Candidate candidates[MOST_DEVICES];
    int count = find_candidates(platform, candidates);
    for (int i = count - 1; i >= 0; i--)
        if (kz_pattern_selects(pattern, candidates[i].name, i))
            *device = candidates[i].id;
    for (int i = count - 1; i >= 0 && !pattern; i--)
        if (candidates[i].type & CL_DEVICE_TYPE_GPU)
            *device = candidates[i].id;
    if (*device)
        return 0;
    if (find_candidates(NULL, candidates) == 0)
        return kz_error(context, KZ_ERROR,
                        "there is no OpenCL device. Install your GPU's OpenCL driver, or PoCL "
                        "(pocl-opencl-icd on Debian) to run on the CPU.");
    return kz_error(context, KZ_ERROR,
                    "no OpenCL device matches '%s' on a platform that matches '%s'. An "
                    "executable's --list-devices shows the choices.",
                    pattern ? pattern : "", platform ? platform : "");
}

static int make_queue(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    cl_platform_id platform = NULL;
    cl_int error;
    int status = choose_device(context, &driver->device);
    if (status)
        return status;
    clGetDeviceInfo(driver->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    driver->context = clCreateContext(properties, 1, &driver->device, NULL, NULL, &error);
    if (error != CL_SUCCESS)
        return checked(context, "clCreateContext", error);
    driver->queue = clCreateCommandQueue(driver->context, driver->device, 0, &error);
    return checked(context, "clCreateCommandQueue", error);
}

static int adopt_queue(KzContext *context, cl_command_queue queue)
{
    struct KzDriver *driver = context->driver;
    cl_command_queue_properties properties;
    int status = KZ_CL(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties,
                       &properties, NULL);
    if (status)
        return status;
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return kz_error(context, KZ_ERROR, "the OpenCL command queue must execute in order");
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &driver->device, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &driver->context, NULL);
    clRetainContext(driver->context);
    clRetainCommandQueue(queue);
    driver->queue = queue;
    return 0;
}

static int require_extension(KzContext *context, const char *extension, const char *purpose)
{
    struct KzDriver *driver = context->driver;
    KzBuffer names = {0};
    size_t bytes = 0;
    clGetDeviceInfo(driver->device, CL_DEVICE_EXTENSIONS, 0, NULL, &bytes);
    if (!kz_buffer_extend(&names, bytes))
        return kz_out_of_memory(context);
    clGetDeviceInfo(driver->device, CL_DEVICE_EXTENSIONS, bytes, names.bytes, NULL);
    bool present = strstr(names.bytes, extension);
    free(names.bytes);
    if (present)
        return 0;
    return kz_error(context, KZ_ERROR,
                    "the program uses %s, which %s lacks. Choose another device.", purpose,
                    driver->identity);
}

/* The host and the kernels share bytes as they are, clEnqueueFillBuffer came with 1.2, and only
 * the full profile promises 64-bit integers. */
static int require_basics(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    char version[NAME_BYTES] = "", profile[NAME_BYTES] = "";
    cl_bool is_little_endian = CL_TRUE;
    KZ_QUERY(driver->device, CL_DEVICE_VERSION, version);
    KZ_QUERY(driver->device, CL_DEVICE_ENDIAN_LITTLE, is_little_endian);
    KZ_QUERY(driver->device, CL_DEVICE_PROFILE, profile);
    if (!is_little_endian || strncmp(version, "OpenCL 1.0 ", 11) == 0 ||
        strncmp(version, "OpenCL 1.1 ", 11) == 0)
        return kz_error(context, KZ_ERROR,
                        "%s is no little-endian device with OpenCL 1.2. Choose another device.",
                        driver->identity);
    if (strcmp(profile, "EMBEDDED_PROFILE") == 0)
        return require_extension(context, "cles_khr_int64", "64-bit integers");
    return 0;
}

/* A block has one dimension, which may have a lower limit than the block as a whole. */
static int64_t most_block_threads(cl_device_id device)
{
    enum { MOST_DIMENSIONS = 16 };
    size_t whole = 1, each[MOST_DIMENSIONS] = {SIZE_MAX};
    KZ_QUERY(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, whole);
    KZ_QUERY(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, each);
    return (int64_t)(whole < each[0] ? whole : each[0]);
}

/* A GPU hides latency behind some thousands of threads for each compute unit. A CPU runs one block
 * at a time on each, and needs only enough blocks to even out the load. */
static void survey_device(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    char name[NAME_BYTES] = "", version[NAME_BYTES] = "";
    cl_device_type type = 0;
    cl_uint units = 1;
    cl_ulong shared_bytes = 0, largest_block = 0;
    KZ_QUERY(driver->device, CL_DEVICE_NAME, name);
    KZ_QUERY(driver->device, CL_DRIVER_VERSION, version);
    KZ_QUERY(driver->device, CL_DEVICE_TYPE, type);
    KZ_QUERY(driver->device, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    KZ_QUERY(driver->device, CL_DEVICE_LOCAL_MEM_SIZE, shared_bytes);
    KZ_QUERY(driver->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest_block);
    context->largest_block = (size_t)largest_block;
    sprintf(driver->identity, "%s (driver %s)", name, version);
    driver->is_llvmpipe = strncmp(name, "llvmpipe", strlen("llvmpipe")) == 0;

    /* A simulator such as Oclgrind claims every type, and stands for a GPU. */
    bool is_cpu = (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU);
    int64_t threads = (int64_t)units * (is_cpu ? 256 : 2048);
    /* NVIDIA's driver keeps a few bytes of local memory for itself. */
    context->sizes = (KzDeviceSizes){.block_threads = most_block_threads(driver->device),
                                     .warp_threads = 32,
                                     .blocks = 8 * (int64_t)units,
                                     .saturation = threads / 4,
                                     .row_width = is_cpu ? INT64_MAX : 32,
                                     .residency = is_cpu ? 8 * threads : threads,
                                     .shared_bytes = (int64_t)shared_bytes - 64,
                                     .modest_bytes = (int64_t)shared_bytes - 64,
                                     .is_cpu = is_cpu};
}

KZ_API int kz_driver_open(KzContext *context)
{
    const KzProgram *program = context->program;
    size_t kernel_bytes = sizeof(cl_kernel[KZ_BUILDS]) * (size_t)program->kernel_count;
    context->driver = calloc(1, sizeof(struct KzDriver) + kernel_bytes);
    if (!context->driver)
        return kz_out_of_memory(context);
    void *queue = context->config->queue;
    int status = queue ? adopt_queue(context, queue) : make_queue(context);
    if (status)
        return status;
    survey_device(context);
    status = require_basics(context);
    if (!status && program->needs_f64)
        status = require_extension(context, "cl_khr_fp64", "f64");
    if (!status && program->needs_64_bit_atomics)
        status = require_extension(context, "cl_khr_int64_base_atomics", "64-bit atomics");
    return status ? status : kz_kernels_prepare(context);
}

static void release_program(KzContext *context, KzBuild build)
{
    struct KzDriver *driver = context->driver;
    for (int i = 0; i < context->program->kernel_count; i++) {
        if (driver->kernels[i][build])
            clReleaseKernel(driver->kernels[i][build]);
        driver->kernels[i][build] = NULL;
    }
    if (driver->programs[build])
        clReleaseProgram(driver->programs[build]);
    driver->programs[build] = NULL;
}

KZ_API void kz_driver_close(KzContext *context)
{
    struct KzDriver *driver = context->driver;
    if (!driver)
        return;
    for (KzBuild build = 0; build < KZ_BUILDS; build++)
        release_program(context, build);
    if (driver->queue)
        clReleaseCommandQueue(driver->queue);
    if (driver->context)
        clReleaseContext(driver->context);
    free(driver);
}

KZ_API void kz_driver_enter(KzContext *context)
{
    (void)context;
}

KZ_API int kz_driver_leave(KzContext *context)
{
    (void)context;
    return 0;
}

KZ_API KzDriverKind kz_driver_kind(void)
{
    return KZ_OPENCL;
}

KZ_API const char *kz_driver_identity(KzContext *context)
{
    return context->driver->identity;
}

/* ---- Memory ---- */

/* A driver may put off finding the memory until it is first used, which is too late to recover. */
KZ_API int kz_driver_allocate(KzContext *context, void **address, size_t bytes)
{
    static const char BYTE = 0;
    struct KzDriver *driver = context->driver;
    cl_int error;
    cl_mem memory = clCreateBuffer(driver->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    if (memory)
        error = clEnqueueWriteBuffer(driver->queue, memory, CL_FALSE, 0, 1, &BYTE, 0, NULL, NULL);
    if (memory && error != CL_SUCCESS)
        clReleaseMemObject(memory);
    *address = memory;
    if (is_exhaustion(error) || error == CL_OUT_OF_RESOURCES)
        return FUTHARK_OUT_OF_MEMORY;
    return checked(context, "clCreateBuffer", error);
}

KZ_API void kz_driver_free(KzContext *context, void *address)
{
    (void)context;
    clReleaseMemObject(address);
}

KZ_API int kz_driver_read(KzContext *context, void *to, void *from, size_t offset, size_t bytes)
{
    return KZ_CL(clEnqueueReadBuffer, context->driver->queue, from, CL_FALSE, offset, bytes, to, 0,
                 NULL, NULL);
}

/* A fill copies its pattern at once, so one element can be written without waiting. */
KZ_API int kz_driver_write(KzContext *context, void *to, size_t offset, const void *from,
                           size_t bytes)
{
    cl_command_queue queue = context->driver->queue;
    if (bytes <= 8 && (bytes & (bytes - 1)) == 0 && offset % bytes == 0)
        return KZ_CL(clEnqueueFillBuffer, queue, to, from, bytes, offset, bytes, 0, NULL, NULL);
    return KZ_CL(clEnqueueWriteBuffer, queue, to, CL_TRUE, offset, bytes, from, 0, NULL, NULL);
}

KZ_API int kz_driver_copy(KzContext *context, void *to, size_t to_offset, void *from,
                          size_t from_offset, size_t bytes)
{
    return KZ_CL(clEnqueueCopyBuffer, context->driver->queue, from, to, from_offset, to_offset,
                 bytes, 0, NULL, NULL);
}

KZ_API int kz_driver_wait(KzContext *context)
{
    return KZ_CL(clFinish, context->driver->queue);
}

/* ---- Kernels ---- */

static char *build_options(KzContext *context, KzBuild build)
{
    const KzBuffer *extra = &context->config->build_options;
    KzBuffer options = {0};
    cl_device_fp_config single = 0;
    KZ_QUERY(context->driver->device, CL_DEVICE_SINGLE_FP_CONFIG, single);
    kz_buffer_format(&options, "-w -DKZ_CPU_DEVICE=%d -DKZ_GENERAL=%d", context->sizes.is_cpu,
                     build == KZ_GENERAL_BUILD);
    if (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        kz_buffer_format(&options, " -cl-fp32-correctly-rounded-divide-sqrt");
    if (context->driver->is_llvmpipe)
        kz_buffer_format(&options, " -DKZ_LLVMPIPE");
    if (strstr(context->driver->identity, "Oclgrind"))
        kz_buffer_format(&options, " -DKZ_OCLGRIND");
    for (size_t at = 0; at < extra->length; at += strlen(extra->bytes + at) + 1)
        kz_buffer_format(&options, " %s", extra->bytes + at);
    return kz_buffer_take(&options);
}

static int report_build_log(KzContext *context, KzBuild build)
{
    struct KzDriver *driver = context->driver;
    KzBuffer log = {0};
    size_t bytes = 0;
    clGetProgramBuildInfo(driver->programs[build], driver->device, CL_PROGRAM_BUILD_LOG, 0, NULL,
                          &bytes);
    if (!kz_buffer_extend(&log, bytes))
        return kz_out_of_memory(context);
    clGetProgramBuildInfo(driver->programs[build], driver->device, CL_PROGRAM_BUILD_LOG, bytes,
                          log.bytes, NULL);
    kz_error(context, KZ_ERROR, "%s cannot build the kernels:\n%s", driver->identity, log.bytes);
    free(log.bytes);
    return KZ_ERROR;
}

static int make_kernel(KzContext *context, KzBuild build, int kernel)
{
    struct KzDriver *driver = context->driver;
    const char *name = context->program->kernels[kernel].name;
    size_t most_threads = 0;
    cl_int error;
    driver->kernels[kernel][build] = clCreateKernel(driver->programs[build], name, &error);
    if (error != CL_SUCCESS)
        return checked(context, "clCreateKernel", error);
    if (driver->is_llvmpipe) /* It would say 32 of every kernel, and has no such limit. */
        return 0;
    clGetKernelWorkGroupInfo(driver->kernels[kernel][build], driver->device,
                             CL_KERNEL_WORK_GROUP_SIZE, sizeof most_threads, &most_threads, NULL);
    if (most_threads > 0)
        kz_kernel_limit(context, kernel, (int64_t)most_threads);
    return 0;
}

static int build_program(KzContext *context, KzBuild build)
{
    struct KzDriver *driver = context->driver;
    char *options = build_options(context, build);
    if (!options)
        return kz_out_of_memory(context);
    cl_int error = clBuildProgram(driver->programs[build], 1, &driver->device, options, NULL, NULL);
    free(options);
    int status = error == CL_BUILD_PROGRAM_FAILURE ? report_build_log(context, build)
                                                   : checked(context, "clBuildProgram", error);
    for (int i = 0; !status && i < context->program->kernel_count; i++)
        status = make_kernel(context, build, i);
    return status;
}

/* In a host program's context the program has a slot for every device, and a binary in ours.
 * Rusticl takes the room that it is offered for the number of slots, so that must be exact. */
static int append_binary(KzContext *context, KzBuild build, KzBuffer *image)
{
    cl_program program = context->driver->programs[build];
    size_t sizes[MOST_DEVICES] = {0}, bytes = 0, ours = 0;
    char *binaries[MOST_DEVICES] = {0};
    int status =
        KZ_CL(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &bytes);
    if (status)
        return status;
    size_t slots = bytes / sizeof *sizes;
    while (ours + 1 < slots && sizes[ours] == 0)
        ours++;
    binaries[ours] = kz_buffer_extend(image, sizes[ours]);
    if (image->failed)
        return kz_out_of_memory(context);
    return KZ_CL(clGetProgramInfo, program, CL_PROGRAM_BINARIES, slots * sizeof *binaries, binaries,
                 NULL);
}

KZ_API int kz_driver_compile(KzContext *context, KzBuild build, const char *source, KzBuffer *image)
{
    struct KzDriver *driver = context->driver;
    cl_int error;
    release_program(context, build);
    driver->programs[build] = clCreateProgramWithSource(driver->context, 1, &source, NULL, &error);
    int status = checked(context, "clCreateProgramWithSource", error);
    if (!status)
        status = build_program(context, build);
    return !status && image ? append_binary(context, build, image) : status;
}

KZ_API int kz_driver_load(KzContext *context, KzBuild build, const char *image, size_t bytes)
{
    struct KzDriver *driver = context->driver;
    const unsigned char *binary = (const unsigned char *)image;
    cl_int error;
    driver->programs[build] = clCreateProgramWithBinary(driver->context, 1, &driver->device, &bytes,
                                                        &binary, NULL, &error);
    int status = checked(context, "clCreateProgramWithBinary", error);
    return status ? status : build_program(context, build);
}

KZ_API int kz_driver_launch(KzContext *context, const KzLaunch *launch)
{
    enum { SHARED_POSITION = 2 };
    cl_kernel function = context->driver->kernels[launch->kernel][launch->build];
    size_t local = (size_t)launch->block_threads, global = (size_t)launch->blocks * local;
    size_t shared = launch->shared_bytes > 0 ? (size_t)launch->shared_bytes : 8; /* never empty */
    cl_int error = clSetKernelArg(function, SHARED_POSITION, shared, NULL);
    for (int i = 0; i < launch->argument_count && error == CL_SUCCESS; i++)
        error = clSetKernelArg(function, (cl_uint)(i + (i >= SHARED_POSITION)),
                               launch->arguments[i].bytes, launch->arguments[i].value);
    if (error == CL_SUCCESS)
        error = clEnqueueNDRangeKernel(context->driver->queue, function, 1, NULL, &global, &local,
                                       0, NULL, NULL);
    return checked(context, context->program->kernels[launch->kernel].name, error);
}

/* ---- The C API ---- */

void futhark_context_config_set_platform(KzConfig *cfg, const char *s)
{
    kz_config_set(cfg, &cfg->platform, s);
}

void futhark_context_config_select_device_interactively(KzConfig *cfg)
{
    char choice[16] = "#";
    kz_driver_list(stdout);
    printf("Which device? #");
    fflush(stdout);
    if (scanf(" %9[0-9]", choice + 1) != 1)
        return;
    kz_config_set(cfg, &cfg->platform, NULL);
    kz_config_set(cfg, &cfg->device, choice);
}

void futhark_context_config_set_command_queue(KzConfig *cfg, cl_command_queue queue)
{
    cfg->queue = queue;
}

cl_command_queue futhark_context_get_command_queue(KzContext *ctx)
{
    return ctx->driver ? ctx->driver->queue : NULL;
}

cl_program futhark_context_get_program(KzContext *ctx)
{
    return ctx->driver ? ctx->driver->programs[!ctx->is_built[KZ_USUAL_BUILD]] : NULL;
}

void futhark_context_config_add_build_option(KzConfig *cfg, const char *opt)
{
    kz_config_add_build_option(cfg, opt);
}

void futhark_context_config_dump_binary_to(KzConfig *cfg, const char *path)
{
    kz_config_set(cfg, &cfg->dump_image, path);
}

void futhark_context_config_load_binary_from(KzConfig *cfg, const char *path)
{
    kz_config_set(cfg, &cfg->load_image, path);
}
