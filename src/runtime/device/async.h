/* Copies from global to shared memory that go on while a thread works. Before sm_80 they are made
 * at once. */

KZ_INLINE uint32_t kz_shared_address(const void *place)
{
    return (uint32_t)__cvta_generic_to_shared(place);
}

/* Copies the first `present` bytes, and fills the rest with zeros. Both places are aligned. */
template <int bytes> KZ_INLINE void kz_copy_async(char *to, const char *from, int present)
{
#if __CUDA_ARCH__ >= 800
    if (bytes == 16) /* which alone can bypass the first cache */
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(kz_shared_address(to)),
                     "l"(from), "r"(present));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(kz_shared_address(to)),
                     "l"(from), "n"(bytes), "r"(present));
#else
    typedef struct __align__(bytes)
    {
        char at[bytes];
    }
    Whole;
    if (present == bytes)
        *(Whole *)to = *(const Whole *)from;
    else
        for (int i = 0; i < bytes; i++)
            to[i] = i < present ? from[i] : 0;
#endif
}

#define KZ_COPY_ASYNC(bytes, to, from, present) \
    kz_copy_async<bytes>((char *)(to), (const char *)(from), present)

/* A batch is what a thread has begun to copy since the last one ended. To wait is to let only so
 * many of the latest batches be unfinished. */
#if __CUDA_ARCH__ >= 800
#define KZ_END_BATCH() asm volatile("cp.async.commit_group;")
#define KZ_AWAIT_BATCHES(left) asm volatile("cp.async.wait_group %0;" ::"n"(left) : "memory")
#else
#define KZ_END_BATCH() (void)0
#define KZ_AWAIT_BATCHES(left) (void)0
#endif
