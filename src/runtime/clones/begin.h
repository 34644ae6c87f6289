/* What follows, up to end.h, is compiled for a newer processor than the flags say: one with AVX2 if
 * KZ_CLONE_BITS is 256, or with AVX-512 if it is 512. Inline functions from before take on those
 * instructions where they are expanded. Macros that ask for the flags are given other answers. */

/* clang-format off */
#pragma push_macro("KZ_VEX")
#pragma push_macro("KZ_EVEX")
#pragma push_macro("KZ_FUSES")
#pragma push_macro("kz_from_bits_f16")
#pragma push_macro("kz_to_bits_f16")
#undef KZ_VEX
#undef KZ_FUSES
#undef KZ_CLONE_SUFFIX
#define KZ_VEX KZ_YES
#define KZ_FUSES 1
#define kz_mad_f16 kz_fma_f32
#define kz_mad_f32 kz_fma_f32
#define kz_mad_f64 kz_fma_f64
#define kz_from_bits_f16 kz_from_bits_f16c
#define kz_to_bits_f16 kz_to_bits_f16c
#define kz_narrow_f16(value) kz_from_bits_f16c(kz_to_bits_f16c(value))

#if KZ_CLONE_BITS == 256
#define KZ_CLONE_SUFFIX _avx2
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c,bmi,bmi2,lzcnt,movbe,popcnt"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,f16c,bmi,bmi2,lzcnt,movbe,popcnt")
#endif
#else
#undef KZ_EVEX
#define KZ_EVEX KZ_YES
#define KZ_CLONE_SUFFIX _avx512
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512bw,avx512cd,avx512dq,avx512vl,fma,f16c,bmi,bmi2,lzcnt,movbe,popcnt"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512bw,avx512cd,avx512dq,avx512vl,fma,f16c,bmi,bmi2,lzcnt,movbe,popcnt")
#endif
#endif
/* clang-format on */
