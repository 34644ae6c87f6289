/* What kernels are written with, in OpenCL C 1.2. scalar.h and common.h follow it. */
#pragma OPENCL FP_CONTRACT OFF

/* Whether fma() is quick. Few compilers say so in the standard way. */
#if defined FP_FAST_FMAF || defined __NV_CL_C_VERSION || defined __AMDGCN__ || defined __FMA__
#define KZ_FUSES 1
#else
#define KZ_FUSES 0
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KZ_HAS_F64 1
#else
#define KZ_HAS_F64 0
#endif

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define KZ_HAS_WIDE_ATOMICS 1
#else
#define KZ_HAS_WIDE_ATOMICS 0
#endif

/* The language fixes these widths, and its char has a sign. */
#define KZ_INTEGERS(bits, Base) \
    typedef Base int##bits##_t; \
    typedef u##Base uint##bits##_t
KZ_INTEGERS(8, char);
KZ_INTEGERS(16, short);
KZ_INTEGERS(32, int);
KZ_INTEGERS(64, long);

#define KZ_INLINE static inline
#define KZ_ALWAYS_INLINED
#define KZ_TABLE static __constant
#define KZ_MATH_f32(function) function
#define KZ_POPCOUNT(x) popcount(x)
#define KZ_LEADING_ZEROS(x) clz(x)
#define KZ_SPACE_global __global
#define KZ_SPACE_shared __local

/* Oclgrind cannot run the funnel shift that its optimiser makes in the reduction of a huge angle.
 */
#ifdef KZ_OCLGRIND
#define KZ_RARE static __attribute__((optnone))
#else
#define KZ_RARE static
#endif

#define KZ_THREAD ((kz_index)get_global_id(0))
#define KZ_THREAD_IN_BLOCK (KZ_CPU_DEVICE ? 0 : (kz_index)get_local_id(0))
#define KZ_BLOCK ((kz_index)get_group_id(0))

#define KZ_HIGH_PRODUCT(a, b) mul_hi(a, b)
#if KZ_CPU_DEVICE && defined(__SIZEOF_INT128__)
#define KZ_WIDE_HIGH_PRODUCT(a, b) ((unsigned __int128)(a) * (b) >> 64)
#else
#define KZ_WIDE_HIGH_PRODUCT(a, b) mul_hi(a, b)
#endif

/* Mesa 22.3 miscompiles the comparison of a constant with a number whose sign it has extended. */
#ifdef KZ_LLVMPIPE
#define KZ_EXTENDED(bits, x) \
    ((((x) & ((1L << (bits)) - 1)) ^ 1L << ((bits)-1)) - (1L << ((bits)-1)))
#else
#define KZ_EXTENDED(bits, x) (x)
#endif

#define KZ_HUNGRY

/* On a CPU a block is one thread, which has nothing to wait for. */
#if KZ_CPU_DEVICE
#define kz_barrier() (void)0
#else
#define kz_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

/* OpenCL 1.2 orders memory only within a block, and some compilers take it at its word. */
#if defined(__NV_CL_C_VERSION)
#define kz_fence() asm volatile("membar.gl;" ::: "memory")
#elif defined(__AMDGCN__) && __clang_major__ >= 11
#define kz_fence() __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent")
#elif defined(KZ_LLVMPIPE)
/* It takes a fence for a barrier. Its atomics are in order, and a lock guards nothing else. */
#define kz_fence() (void)0
#elif KZ_CPU_DEVICE && defined(__clang__)
#define kz_fence() __sync_synchronize()
#else
#define kz_fence() mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)
#endif

#define KZ_ATOMIC_ADD atomic_add
#define KZ_ATOMIC_MIN atomic_min
#define KZ_ATOMIC_MAX atomic_max
#define KZ_ATOMIC_AND atomic_and
#define KZ_ATOMIC_OR atomic_or
#define KZ_ATOMIC_XOR atomic_xor
#define KZ_ATOMIC_SWAP atomic_cmpxchg
#define KZ_ATOMIC_WIDE_ADD atom_add
#define KZ_ATOMIC_WIDE_SWAP atom_cmpxchg
#define KZ_HAS_FLOAT_ATOMICS 0

#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define KZ_ATOMIC_WIDE_MIN atom_min
#define KZ_ATOMIC_WIDE_MAX atom_max
#define KZ_ATOMIC_WIDE_AND atom_and
#define KZ_ATOMIC_WIDE_OR atom_or
#define KZ_ATOMIC_WIDE_XOR atom_xor
#endif
