/* What kernels are written with, in CUDA C or, after hip.h, in HIP. scalar.h and common.h follow
 * it. */

/* NVRTC has no <stdint.h>. */
#define KZ_INTEGERS(bits, Base)        \
    typedef signed Base int##bits##_t; \
    typedef unsigned Base uint##bits##_t
KZ_INTEGERS(8, char);
KZ_INTEGERS(16, short);
KZ_INTEGERS(32, int);
KZ_INTEGERS(64, long long);

extern __shared__ __align__(16) long long kz_shared_memory[];

#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)

#define KZ_INLINE static __device__ __forceinline__
#define KZ_ALWAYS_INLINED
#define KZ_RARE static __device__ __noinline__
#define KZ_TABLE static __device__ const
#define KZ_FUSES 1
#define KZ_HAS_F64 1
#define KZ_HAS_WIDE_ATOMICS 1
#define KZ_MATH_f32(function) function##f
#define KZ_UNORDERED(extreme, a, b) f##extreme##f(a, b)
#define KZ_POPCOUNT(x) __popcll(x)
#define KZ_LEADING_ZEROS(x) __clzll(x)
#define KZ_SPACE_global
#define KZ_SPACE_shared

#define KZ_THREAD (KZ_BLOCK * (kz_index)blockDim.x + KZ_THREAD_IN_BLOCK)
#define KZ_THREAD_IN_BLOCK ((kz_index)threadIdx.x)
#define KZ_BLOCK ((kz_index)blockIdx.x)

#define KZ_HIGH_PRODUCT(a, b) __umulhi(a, b)
#define KZ_WIDE_HIGH_PRODUCT(a, b) __umul64hi(a, b)
#define KZ_HUNGRY __launch_bounds__(256, 2)

#define kz_barrier() __syncthreads()
#define kz_fence() __threadfence()

#define KZ_ATOMIC_ADD atomicAdd
#define KZ_ATOMIC_MIN atomicMin
#define KZ_ATOMIC_MAX atomicMax
#define KZ_ATOMIC_AND atomicAnd
#define KZ_ATOMIC_OR atomicOr
#define KZ_ATOMIC_XOR atomicXor
#define KZ_ATOMIC_SWAP atomicCAS
#define KZ_ATOMIC_WIDE_ADD atomicAdd
#define KZ_ATOMIC_WIDE_SWAP atomicCAS
#define KZ_HAS_FLOAT_ATOMICS 1

#ifndef __HIP__ /* ROCm 5 has no signed ones */
#define KZ_ATOMIC_WIDE_MIN atomicMin
#define KZ_ATOMIC_WIDE_MAX atomicMax
#define KZ_ATOMIC_WIDE_AND atomicAnd
#define KZ_ATOMIC_WIDE_OR atomicOr
#define KZ_ATOMIC_WIDE_XOR atomicXor
#endif

/* ---- Warps. A row is a power of two of neighbouring lanes. ---- */

#ifndef KZ_WARP
#define KZ_WARP 32
#endif
#define KZ_BALLOT(condition) __ballot_sync(0xffffffff, condition)

template <class T> KZ_INLINE T kz_from_below(T value, int distance, int row)
{
    return (T)__shfl_up_sync(0xffffffff, +value, distance, row);
}

template <class T> KZ_INLINE T kz_from_lane(T value, int lane, int row)
{
    return (T)__shfl_sync(0xffffffff, +value, lane, row);
}

/* ---- Signals between blocks ---- */

KZ_INLINE int64_t kz_take_ticket(int64_t *counter)
{
    return (int64_t)atomicAdd((uint64_t *)counter, 1ULL);
}

/* Whether this is the last of `count` to arrive, and so sees what the others wrote before they
 * did. It leaves the counter at zero. */
KZ_INLINE bool kz_arrive(int32_t *counter, int64_t count)
{
    __threadfence();
    if (atomicAdd(counter, 1) < count - 1)
        return false;
    atomicExch(counter, 0);
    __threadfence();
    return true;
}

/* An aligned word of 64 bits is written and read whole. */
KZ_INLINE void kz_publish(int64_t *word, int64_t state, int64_t half)
{
    *(volatile int64_t *)word = state << 32 | (uint32_t)half;
}

KZ_INLINE int64_t kz_poll(int64_t *word)
{
    return *(volatile int64_t *)word;
}

KZ_INLINE int64_t kz_join_halves(int64_t low, int64_t high)
{
    return (int64_t)((uint64_t)high << 32 | (uint32_t)low);
}
