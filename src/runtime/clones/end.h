/* Undoes begin.h. */
#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#undef KZ_CLONE_BITS
#undef KZ_CLONE_SUFFIX
#undef kz_mad_f16
#undef kz_mad_f32
#undef kz_mad_f64
#undef kz_narrow_f16
#pragma pop_macro("KZ_VEX")
#pragma pop_macro("KZ_EVEX")
#pragma pop_macro("KZ_FUSES")
#pragma pop_macro("kz_from_bits_f16")
#pragma pop_macro("kz_to_bits_f16")
