/* Tensor cores, from sm_80 on. A warp multiplies 16 rows by 8 columns, each 32 bytes deep, and adds
 * that to sums of which each thread has four. A fragment is 16 rows or columns of that depth, and
 * lies in four words of each thread: ir/product.h says which. Older cards compile the kernels that
 * use these, but never run them. */

#if __CUDA_ARCH__ >= 800
#define KZ_MATRIX_ASM(...) asm volatile(__VA_ARGS__)
#else
#define KZ_MATRIX_ASM(...) (void)0
#endif

/* clang-format off */

/* Eight threads give the rows of each word's matrix, which are 16 bytes long. */
#define KZ_FRAGMENT_LOAD(name, variant) \
    KZ_INLINE void name(char *fragment, const void *row) \
    { \
        int32_t *words = (int32_t *)fragment; \
        KZ_MATRIX_ASM("ldmatrix.sync.aligned.m8n8.x4" variant ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                      : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) \
                      : "r"(kz_shared_address(row)) : "memory"); \
    }

#define KZ_MULTIPLY(shape, types, T, constraint, sums, rows, columns) \
    KZ_MATRIX_ASM("mma.sync.aligned." shape ".row.col." types \
                  " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                  : constraint(((T *)(sums))[0]), constraint(((T *)(sums))[1]), \
                    constraint(((T *)(sums))[2]), constraint(((T *)(sums))[3]) \
                  : "r"(((int32_t *)(rows))[0]), "r"(((int32_t *)(rows))[1]), \
                    "r"(((int32_t *)(rows))[2]), "r"(((int32_t *)(rows))[3]), \
                    "r"(((int32_t *)(columns))[0]), "r"(((int32_t *)(columns))[1]))

#define KZ_MULTIPLY_REALS(shape, types, ...) KZ_MULTIPLY(shape, types, float, "+f", __VA_ARGS__)
#define KZ_MULTIPLY_INTEGERS(shape, types, ...) KZ_MULTIPLY(shape, types, int32_t, "+r", __VA_ARGS__)

KZ_FRAGMENT_LOAD(kz_load_fragment, "")
KZ_FRAGMENT_LOAD(kz_load_fragment_transposed, ".trans")

/* clang-format on */
