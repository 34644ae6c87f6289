/* The part of Futhark's C API that only HIP has. Its runtime and hipRTC are loaded when a context
 * is made, so it is neither necessary nor harmful to link with them. */
#ifndef FUTHARK_API_HIP
#define FUTHARK_API_HIP

#include "gpu.h"

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif
#include <hip/hip_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* By default the work runs on a blocking stream of its own. Any but a default stream decides the
 * device. It stays yours, and must outlive the context. */
void futhark_context_config_set_stream(struct futhark_context_config *cfg, hipStream_t stream);
hipStream_t futhark_context_get_stream(struct futhark_context *ctx);

/* For hipRTC. */
void futhark_context_config_add_build_option(struct futhark_context_config *cfg, const char *opt);

#ifdef __cplusplus
}
#endif

#endif
