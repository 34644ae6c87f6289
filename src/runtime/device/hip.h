/* What HIP lacks of CUDA C. cuda.h follows it, and the host defines KZ_WARP as 32 or 64.
 *
 * A wavefront runs in lock step, so its operations need no mask. The volatile accesses by which
 * blocks signal pass the compute unit's cache, as on NVIDIA's cards. */
#define __shfl_sync(mask, ...) __shfl(__VA_ARGS__)
#define __shfl_up_sync(mask, ...) __shfl_up(__VA_ARGS__)
#define __shfl_down_sync(mask, ...) __shfl_down(__VA_ARGS__)
#define __shfl_xor_sync(mask, ...) __shfl_xor(__VA_ARGS__)
#define __ballot_sync(mask, condition) __ballot(condition)

/* In ROCm 5, hipRTC's sqrtf is an approximation under any options. */
#if __clang_major__ < 18
#define sqrtf(x) ((float)sqrt((double)(x)))
#endif
