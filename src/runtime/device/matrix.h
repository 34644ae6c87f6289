/* Tensor cores, from sm_80 on: see backends/gpu/product.c. Older cards compile the kernels that use
 * them, but never run those. */

#if __CUDA_ARCH__ >= 800
#define KZ_MATRIX_ASM(...) asm volatile(__VA_ARGS__)
#else
#define KZ_MATRIX_ASM(...) asm volatile("trap;")
#endif

/* clang-format off */

/* Eight threads give the rows of each word's matrix, which are 16 bytes long. */
#define KZ_FRAGMENT_LOAD(name, variant) \
    KZ_INLINE void name(void *fragment, const void *row) \
    { \
        int32_t *words = (int32_t *)fragment; \
        KZ_MATRIX_ASM("ldmatrix.sync.aligned.m8n8.x4" variant ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                      : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) \
                      : "r"(kz_shared_address(row)) : "memory"); \
    }

#define KZ_MMA(variant, T, constraint, sums, rows, columns) \
    KZ_MATRIX_ASM("mma.sync.aligned." variant \
                  " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                  : constraint(((T *)(sums))[0]), constraint(((T *)(sums))[1]), \
                    constraint(((T *)(sums))[2]), constraint(((T *)(sums))[3]) \
                  : "r"(((int32_t *)(rows))[0]), "r"(((int32_t *)(rows))[1]), \
                    "r"(((int32_t *)(rows))[2]), "r"(((int32_t *)(rows))[3]), \
                    "r"(((int32_t *)(columns))[0]), "r"(((int32_t *)(columns))[1]))

#define KZ_MMA_REALS(variant, ...) KZ_MMA(variant, float, "+f", __VA_ARGS__)
#define KZ_MMA_INTEGERS(variant, ...) KZ_MMA(variant, int32_t, "+r", __VA_ARGS__)

KZ_FRAGMENT_LOAD(kz_load_fragment, "")
KZ_FRAGMENT_LOAD(kz_load_transposed, ".trans")

/* clang-format on */

/* Any count will do. */
KZ_INLINE int32_t kz_first_bytes(int32_t word, int32_t count)
{
    return count >= 4 ? word : count <= 0 ? 0 : word & ((1 << 8 * count) - 1);
}
