/* Copies from global to shared memory that go on while a thread works. Before sm_80 they are made
 * at once. */

KZ_INLINE uint32_t kz_shared_address(const void *place)
{
    return (uint32_t)__cvta_generic_to_shared(place);
}

/* Both places are aligned to the bytes, which are 4, 8 or 16. */
template <int bytes> KZ_INLINE void kz_copy_async(void *to, const void *from)
{
#if __CUDA_ARCH__ >= 800
    if (bytes == 16) /* which alone can bypass the first cache */
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(kz_shared_address(to)),
                     "l"(from));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(kz_shared_address(to)),
                     "l"(from), "n"(bytes));
#else
    if (bytes == 16)
        *(uint4 *)to = *(const uint4 *)from;
    else if (bytes == 8)
        *(uint2 *)to = *(const uint2 *)from;
    else
        *(uint32_t *)to = *(const uint32_t *)from;
#endif
}

#define KZ_COPY_ASYNC(bytes, to, from) kz_copy_async<bytes>(to, from)

/* Waits for the thread's own copies. */
KZ_INLINE void kz_await_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
