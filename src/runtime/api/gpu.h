/* The part of Futhark's C API that OpenCL, CUDA and HIP share. */
#ifndef FUTHARK_API_GPU
#define FUTHARK_API_GPU

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The first device whose name contains `s`, or with "#k" the k-th, counting from 0. */
void futhark_context_config_set_device(struct futhark_context_config *cfg, const char *s);

/* On CUDA and HIP: 0 for never, which is the default; 1 for always; 2 where the device has it. */
void futhark_context_config_set_unified_memory(struct futhark_context_config *cfg, int flag);

/* The block size is rounded down to a power of two that the device allows. */
void futhark_context_config_set_default_thread_block_size(struct futhark_context_config *cfg,
                                                          int size);
void futhark_context_config_set_default_group_size(struct futhark_context_config *cfg, int size);
void futhark_context_config_set_default_grid_size(struct futhark_context_config *cfg, int num);
void futhark_context_config_set_default_num_groups(struct futhark_context_config *cfg, int num);
void futhark_context_config_set_default_threshold(struct futhark_context_config *cfg, int num);

/* No kernel depends on a tile size, so this has no effect. */
void futhark_context_config_set_default_tile_size(struct futhark_context_config *cfg, int num);

/* The source of the kernels. The configuration keeps its own copy. */
const char *futhark_context_config_get_program(struct futhark_context_config *cfg);
void futhark_context_config_set_program(struct futhark_context_config *cfg, const char *program);

#ifdef __cplusplus
}
#endif

#endif
