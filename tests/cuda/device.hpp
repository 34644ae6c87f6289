// CUDA C for the CPU: comes before a program's kernels. Each function has only the overloads that
// CUDA gives it, so that what NVRTC would refuse does not compile here either.
#include "machine.h"

#ifdef __HIP__
#undef __CUDA_ARCH__
#else
#define WARP_LANES 32
#endif

// nvrtc.c finds the kernels by this attribute.
#define __global__ __attribute__((noinline, visibility("default")))
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

// The one declaration of shared memory comes to declare a function. Any other is an error.
#define __shared__ __attribute__((const))
#define kz_shared_memory (*machine_shared_memory())

#define threadIdx (machine_thread_index())
#define blockIdx (machine_block_index())
#define blockDim (machine_block_size())
#define gridDim (machine_grid_size())
#define warpSize WARP_LANES
#define __syncthreads() machine_barrier(__LINE__)
#define __threadfence() machine_yield()
#define __threadfence_block() machine_yield()
#define __nanosleep(time) machine_yield()

typedef __SIZE_TYPE__ size_t;

// Only moved whole. As vectors they are one access, whose alignment is checked.
typedef unsigned char uchar2 __attribute__((vector_size(2)));
typedef unsigned char uchar4 __attribute__((vector_size(4)));
typedef unsigned uint2 __attribute__((vector_size(8)));
typedef unsigned uint4 __attribute__((vector_size(16)));

// ---- Starting kernels ----

template <int... Positions> struct Sequence {
};

template <class... Params, int... Positions>
__attribute__((no_sanitize_thread)) void start_with(void (*kernel)(Params...), void **arguments,
                                                    Sequence<Positions...>)
{
    kernel(*(Params *)arguments[Positions]...);
}

template <class... Params> void start_kernel(void (*kernel)(Params...), void **arguments)
{
    start_with(kernel, arguments, Sequence<__integer_pack(sizeof...(Params))...>());
}

template <class... Params> constexpr unsigned char SIZES[] = {sizeof(Params)..., 0};

template <class... Params> constexpr const unsigned char *sizes_of(void (*)(Params...))
{
    return SIZES<Params...>;
}

// ---- Inline PTX, which assembly.c has turned into calls of this ----

template <class... Operands>
__attribute__((no_sanitize_thread)) void ptx(const char *text, const Operands &...operands)
{
    void *places[] = {(void *)&operands..., nullptr};
    machine_ptx(text, places);
}

inline size_t __cvta_generic_to_shared(const void *place)
{
    return (const char *)place - (const char *)machine_shared_memory();
}

// ---- Atomics. Threads change only at machine_yield, so plain code is atomic. ----

#define ATOMIC(name, T, update)        \
    inline T name(T *address, T value) \
    {                                  \
        machine_yield();               \
        T old = *address;              \
        *address = (T)(update);        \
        return old;                    \
    }
#define ATOMIC_32(name, update) ATOMIC(name, int, update) ATOMIC(name, unsigned, update)
#define ATOMIC_WORDS(name, update) ATOMIC_32(name, update) ATOMIC(name, unsigned long long, update)
#define ATOMIC_ALL(name, update) ATOMIC_WORDS(name, update) ATOMIC(name, long long, update)

ATOMIC_WORDS(atomicAdd, old + value)
ATOMIC(atomicAdd, float, old + value)
ATOMIC(atomicAdd, double, old + value)
ATOMIC_32(atomicSub, old - value)
ATOMIC_WORDS(atomicExch, value)
ATOMIC(atomicExch, float, value)
ATOMIC_ALL(atomicMin, value < old ? value : old)
ATOMIC_ALL(atomicMax, value > old ? value : old)
ATOMIC_ALL(atomicAnd, old &value)
ATOMIC_ALL(atomicOr, old | value)
ATOMIC_ALL(atomicXor, old ^ value)

#define ATOMIC_SWAP(T)                                  \
    inline T atomicCAS(T *address, T expected, T value) \
    {                                                   \
        machine_yield();                                \
        T old = *address;                               \
        *address = old == expected ? value : old;       \
        return old;                                     \
    }

ATOMIC_SWAP(int)
ATOMIC_SWAP(unsigned)
ATOMIC_SWAP(unsigned short)
ATOMIC_SWAP(unsigned long long)

// ---- Warps ----

// A lane reads from `source` within its group of `width` lanes, or keeps its own value.
template <class T> T shuffle(Lanes mask, T value, int source, int width, bool keeps_own)
{
    unsigned long long bits = 0, values[WARP_LANES];
    __builtin_memcpy(&bits, &value, sizeof value);
    machine_exchange(mask, bits, values);
    int group = threadIdx.x % WARP_LANES / width * width;
    if (!keeps_own)
        __builtin_memcpy(&value, &values[(group + source) & (WARP_LANES - 1)], sizeof value);
    return value;
}

inline Lanes ballot(Lanes mask, int predicate)
{
    unsigned long long values[WARP_LANES];
    Lanes present = machine_exchange(mask, predicate != 0, values), votes = 0;
    for (int lane = 0; lane < WARP_LANES; lane++)
        votes |= (values[lane] & 1) << lane;
    return votes & present;
}

// HIP's operations take no mask, and here the whole wavefront must come to them.
#ifdef __HIP__
#define SHUFFLE(name, ...) name(__VA_ARGS__, int width = WARP_LANES)
#define MASK ~0ULL
#else
#define SHUFFLE(name, ...) name##_sync(unsigned mask, __VA_ARGS__, int width = WARP_LANES)
#define MASK mask
#endif

#define SHUFFLES(T)                                                                         \
    inline T SHUFFLE(__shfl, T value, int lane)                                             \
    {                                                                                       \
        return shuffle(MASK, value, lane & (width - 1), width, false);                      \
    }                                                                                       \
    inline T SHUFFLE(__shfl_up, T value, unsigned delta)                                    \
    {                                                                                       \
        int source = (int)(threadIdx.x % width) - (int)delta;                               \
        return shuffle(MASK, value, source, width, source < 0);                             \
    }                                                                                       \
    inline T SHUFFLE(__shfl_down, T value, unsigned delta)                                  \
    {                                                                                       \
        int source = (int)(threadIdx.x % width) + (int)delta;                               \
        return shuffle(MASK, value, source, width, source >= width);                        \
    }                                                                                       \
    inline T SHUFFLE(__shfl_xor, T value, int flip)                                         \
    {                                                                                       \
        int lane = threadIdx.x % WARP_LANES, source = (lane ^ flip) - lane / width * width; \
        return shuffle(MASK, value, source, width, source >= width);                        \
    }

SHUFFLES(int)
SHUFFLES(unsigned)
SHUFFLES(long)
SHUFFLES(unsigned long)
SHUFFLES(long long)
SHUFFLES(unsigned long long)
SHUFFLES(float)
SHUFFLES(double)

#ifdef __HIP__
inline unsigned long long __ballot(int predicate)
{
    return ballot(MASK, predicate);
}
#else
inline unsigned __ballot_sync(unsigned mask, int predicate)
{
    return ballot(mask, predicate);
}

inline int __any_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

inline int __all_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, !predicate) == 0;
}

inline void __syncwarp(unsigned mask = 0xffffffff)
{
    __ballot_sync(mask, 0);
}
#endif

// ---- Bits and mathematics ----

// clang-format off
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

#define REINTERPRET(name, To, From) inline To name(From x) { return __builtin_bit_cast(To, x); }
REINTERPRET(__float_as_int, int, float) REINTERPRET(__int_as_float, float, int)
REINTERPRET(__float_as_uint, unsigned, float) REINTERPRET(__uint_as_float, float, unsigned)
REINTERPRET(__double_as_longlong, long long, double)
REINTERPRET(__longlong_as_double, double, long long)

#define MATH_1(name) \
    extern "C" double name(double); extern "C" float name##f(float); \
    inline float name(float a) { return name##f(a); }
#define MATH_2(name) \
    extern "C" double name(double, double); extern "C" float name##f(float, float); \
    inline float name(float a, float b) { return name##f(a, b); }

MATH_1(fabs) MATH_1(floor) MATH_1(ceil) MATH_1(trunc) MATH_1(rint) MATH_1(round)
MATH_1(sqrt) MATH_1(cbrt) MATH_1(exp) MATH_1(exp2) MATH_1(expm1)
MATH_1(log) MATH_1(log2) MATH_1(log10) MATH_1(log1p)
MATH_1(sin) MATH_1(cos) MATH_1(tan) MATH_1(asin) MATH_1(acos) MATH_1(atan)
MATH_1(sinh) MATH_1(cosh) MATH_1(tanh) MATH_1(asinh) MATH_1(acosh) MATH_1(atanh)
MATH_1(tgamma) MATH_1(lgamma) MATH_1(erf) MATH_1(erfc)
MATH_2(pow) MATH_2(fmod) MATH_2(atan2) MATH_2(hypot)
MATH_2(nextafter) MATH_2(copysign)
// Unlike the C library's, these pass over a signalling NaN too.
inline float fminf(float a, float b) { return a < b || b != b ? a : b; }
inline float fmaxf(float a, float b) { return a > b || b != b ? a : b; }
extern "C" double ldexp(double, int), fma(double, double, double);
extern "C" float ldexpf(float, int), fmaf(float, float, float);
inline float ldexp(float a, int b) { return ldexpf(a, b); }
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
// clang-format on
