/* f16 in NVIDIA's hardware, ahead of scalar.h. Its sums and products are those of f32, rounded to
 * f16, since an f32 has more than twice the digits. `.rn` keeps ptxas from fusing them, but not
 * from packing the operations of neighbouring points in pairs. Any other operation goes by way of
 * a float. */
#define KZ_HAS_HALVES

struct kz_f16 {
    uint16_t bits;

    kz_f16() = default;

    __device__ kz_f16(float value)
    {
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    }

    __device__ operator float() const
    {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
};

KZ_INLINE kz_f16 kz_from_bits_f16(int16_t bits)
{
    kz_f16 value;
    value.bits = bits;
    return value;
}

KZ_INLINE int16_t kz_to_bits_f16(kz_f16 value)
{
    return value.bits;
}

KZ_INLINE kz_f16 kz_narrow_f16(kz_f16 value)
{
    return value;
}

#define KZ_HALF_OPERATOR(symbol, instruction)                                      \
    KZ_INLINE kz_f16 operator symbol(kz_f16 a, kz_f16 b)                           \
    {                                                                              \
        asm(instruction " %0, %1, %2;" : "=h"(a.bits) : "h"(a.bits), "h"(b.bits)); \
        return a;                                                                  \
    }

KZ_HALF_OPERATOR(+, "add.rn.f16")
KZ_HALF_OPERATOR(-, "sub.rn.f16")
KZ_HALF_OPERATOR(*, "mul.rn.f16")

KZ_INLINE kz_f16 kz_fma_f16(kz_f16 a, kz_f16 b, kz_f16 c)
{
    asm("fma.rn.f16 %0, %1, %2, %3;" : "=h"(a.bits) : "h"(a.bits), "h"(b.bits), "h"(c.bits));
    return a;
}
