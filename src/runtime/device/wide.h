/* Wide accesses: a thread moves `count` neighbouring elements at once, between its registers and a
 * place that is aligned to their `bytes`. Those are 2, 4, 8 or 16. */

/* A launch with a block that is not aligned takes the general build. */
#define KZ_BLOCKS_ALIGNED (!KZ_GENERAL)

/* clang-format off */

/* The type of one access. OpenCL has vectors of every type and length, and CUDA only short ones. */
#ifdef __OPENCL_VERSION__
#define KZ_WHOLE(T, count, bytes) KZ_WHOLE_##T(count)
#define KZ_WHOLE_int8_t(count) char##count
#define KZ_WHOLE_int16_t(count) short##count
#define KZ_WHOLE_int32_t(count) int##count
#define KZ_WHOLE_int64_t(count) long##count
#define KZ_WHOLE_float(count) float##count
#define KZ_WHOLE_double(count) double##count
#else
#define KZ_WHOLE(T, count, bytes) KZ_WHOLE_##bytes
#define KZ_WHOLE_2 uchar2
#define KZ_WHOLE_4 uchar4
#define KZ_WHOLE_8 uint2
#define KZ_WHOLE_16 uint4
#endif

/* Oclgrind would make a store of a vector, and then one of each of its elements. */
#ifdef KZ_OCLGRIND
#define KZ_PUT_WHOLE(space, T, count, bytes, whole, place) vstore##count(whole, 0, place)
#else
#define KZ_PUT_WHOLE(space, T, count, bytes, whole, place) \
    *(KZ_SPACE_##space KZ_WHOLE(T, count, bytes) *)(place) = (whole)
#endif

#define KZ_LOAD_WIDE(space, T, count, bytes, own, place) \
    do { \
        union { KZ_WHOLE(T, count, bytes) whole; T at[count]; } kz_wide; \
        kz_wide.whole = *(KZ_SPACE_##space const KZ_WHOLE(T, count, bytes) *)(place); \
        KZ_UNROLLED for (int kz_i = 0; kz_i < (count); kz_i++) \
            ((T *)(own))[kz_i] = kz_wide.at[kz_i]; \
    } while (0)

#define KZ_STORE_WIDE(space, T, count, bytes, own, place) \
    do { \
        union { KZ_WHOLE(T, count, bytes) whole; T at[count]; } kz_wide; \
        KZ_UNROLLED for (int kz_i = 0; kz_i < (count); kz_i++) \
            kz_wide.at[kz_i] = ((T *)(own))[kz_i]; \
        KZ_PUT_WHOLE(space, T, count, bytes, kz_wide.whole, place); \
    } while (0)

/* clang-format on */
