/* Preloaded, this makes every OpenCL device seem to be as the variable PRETEND says. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *pretence;
    cl_device_info question;
    const char *answer;
    size_t bytes;
} ANSWERS[] = {
    {"plain", CL_DEVICE_EXTENSIONS, "", 1},
    {"crowded", CL_DEVICE_TYPE, (const char *)&(const cl_device_type){CL_DEVICE_TYPE_GPU},
     sizeof(cl_device_type)},
    {"old", CL_DEVICE_VERSION, "OpenCL 1.1 ", sizeof "OpenCL 1.1 "},
    {"big-endian", CL_DEVICE_ENDIAN_LITTLE, "\0\0\0", sizeof(cl_bool)},
    {"embedded", CL_DEVICE_PROFILE, "EMBEDDED_PROFILE", sizeof "EMBEDDED_PROFILE"},
};

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info question, size_t room, void *answer,
                       size_t *bytes)
{
    const char *pretence = getenv("PRETEND");
    for (size_t i = 0; pretence && i < sizeof ANSWERS / sizeof *ANSWERS; i++) {
        if (question != ANSWERS[i].question || strcmp(pretence, ANSWERS[i].pretence) != 0)
            continue;
        if (answer && room < ANSWERS[i].bytes)
            return CL_INVALID_VALUE;
        if (answer)
            memcpy(answer, ANSWERS[i].answer, ANSWERS[i].bytes);
        if (bytes)
            *bytes = ANSWERS[i].bytes;
        return CL_SUCCESS;
    }
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    return real(device, question, room, answer, bytes);
}

/* With PRETEND=crowded, a map's kernel allows small blocks only. */
cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info question, size_t room, void *answer,
                                size_t *bytes)
{
    const char *pretence = getenv("PRETEND");
    char name[64] = "";
    __typeof__(clGetKernelWorkGroupInfo) *real = dlsym(RTLD_NEXT, "clGetKernelWorkGroupInfo");
    cl_int error = real(kernel, device, question, room, answer, bytes);
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (pretence && strcmp(pretence, "crowded") == 0 && strncmp(name, "kz_map", 6) == 0)
        *(size_t *)answer = 64;
    return error;
}
