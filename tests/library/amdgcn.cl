/* Enough of OpenCL's library for clang to compile a histogram for an AMD GPU. As in ROCm's own,
 * atomics are relaxed, and mem_fence reaches no further than the block. */
#define SWAP(space) \
    static int __attribute__((overloadable)) swap(volatile space int *place, int old, int value) \
    { \
        __atomic_compare_exchange_n(place, &old, value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return old; \
    }
SWAP(__global)
SWAP(__local)

#define atomic_cmpxchg swap
#define atomic_xor(place, value) __atomic_fetch_xor(place, value, __ATOMIC_RELAXED)
#define mem_fence(flags) __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup")
#define barrier(flags) __builtin_amdgcn_s_barrier()
#define get_local_id(axis) __builtin_amdgcn_workitem_id_x()
#define get_global_id(axis) (256 * __builtin_amdgcn_workgroup_id_x() + get_local_id(axis))
#define mul_hi(a, b) ((ulong)(a) * (b) >> 32)
