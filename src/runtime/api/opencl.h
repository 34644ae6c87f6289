/* The part of Futhark's C API that only OpenCL has. Link with -lOpenCL. */
#ifndef FUTHARK_API_OPENCL
#define FUTHARK_API_OPENCL

#include "gpu.h"

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#endif
#ifdef __APPLE__
#ifndef CL_SILENCE_DEPRECATION
#define CL_SILENCE_DEPRECATION
#endif
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The first platform whose name contains `s`, or with "#k" the k-th, counting from 0. */
void futhark_context_config_set_platform(struct futhark_context_config *cfg, const char *s);

/* Lists the devices on standard output, and reads a choice from standard input. */
void futhark_context_config_select_device_interactively(struct futhark_context_config *cfg);

/* The queue, which must execute in order, decides the device. */
void futhark_context_config_set_command_queue(struct futhark_context_config *cfg,
                                              cl_command_queue queue);
cl_command_queue futhark_context_get_command_queue(struct futhark_context *ctx);
cl_program futhark_context_get_program(struct futhark_context *ctx);

void futhark_context_config_add_build_option(struct futhark_context_config *cfg, const char *opt);
void futhark_context_config_dump_binary_to(struct futhark_context_config *cfg, const char *path);
void futhark_context_config_load_binary_from(struct futhark_context_config *cfg, const char *path);

#ifdef __cplusplus
}
#endif

#endif
