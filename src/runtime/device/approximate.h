/* NVIDIA's approximations, for fast math (passes/approximate.c). Each is one instruction, which
 * takes a subnormal number as zero. */

#define KZ_APPROXIMATION(name, instruction)                            \
    KZ_INLINE float name(float x)                                      \
    {                                                                  \
        asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x)); \
        return x;                                                      \
    }

KZ_APPROXIMATION(kz_approx_reciprocal, "rcp")
KZ_APPROXIMATION(kz_approx_sqrt_f32, "sqrt")
KZ_APPROXIMATION(kz_approx_rsqrt_f32, "rsqrt")
KZ_APPROXIMATION(kz_approx_exp2, "ex2")
KZ_APPROXIMATION(kz_approx_log2, "lg2")

#define kz_approx_div_f32(a, b) ((a)*kz_approx_reciprocal(b))
#define kz_approx_exp_f32(x) kz_approx_exp2((x)*1.44269504F)
#define kz_approx_log_f32(x) (kz_approx_log2(x) * 0.693147181F)
