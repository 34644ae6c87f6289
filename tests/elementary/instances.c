#include "instances.h"

#include "runtime/vector.h"

/* NOLINTBEGIN(readability-duplicate-include) */
#define KZ_REAL_BITS 32
#define KZ_VECTOR_BYTES 0
#include "runtime/elementary/elementary.h"
#define KZ_REAL_BITS 32
#define KZ_VECTOR_BYTES 16
#include "runtime/elementary/elementary.h"
#ifdef __AVX2__
#define KZ_REAL_BITS 32
#define KZ_VECTOR_BYTES 32
#include "runtime/elementary/elementary.h"
#endif
#ifdef __AVX512F__
#define KZ_REAL_BITS 32
#define KZ_VECTOR_BYTES 64
#include "runtime/elementary/elementary.h"
#endif
#define KZ_REAL_BITS 64
#define KZ_VECTOR_BYTES 0
#include "runtime/elementary/elementary.h"
#define KZ_REAL_BITS 64
#define KZ_VECTOR_BYTES 16
#include "runtime/elementary/elementary.h"
#ifdef __AVX2__
#define KZ_REAL_BITS 64
#define KZ_VECTOR_BYTES 32
#include "runtime/elementary/elementary.h"
#endif
#ifdef __AVX512F__
#define KZ_REAL_BITS 64
#define KZ_VECTOR_BYTES 64
#include "runtime/elementary/elementary.h"
#endif
/* NOLINTEND(readability-duplicate-include) */

typedef float kz_f32;
typedef double kz_f64;

#define ARGUMENTS_1(T) ((const T *)xs)[i]
#define ARGUMENTS_2(T) ((const T *)xs)[i], ((const T *)ys)[i]
#define MAPPING(name, arity, type, Element)                                               \
    static void name##_##type(const void *xs, const void *ys, void *results, int count)   \
    {                                                                                     \
        (void)ys;                                                                         \
        for (size_t i = 0; i < count * sizeof(Element) / sizeof(kz_##type); i++)          \
            ((kz_##type *)results)[i] = kz_##name##_##type(ARGUMENTS_##arity(kz_##type)); \
    }
#define MAPPING_NAME(name, arity, type, Element) name##_##type,

/* X(type, Element, vector bytes) */
#define PORTABLE(X) X(f32, float, 0) X(f64, double, 0) X(v16_f32, float, 16) X(v16_f64, double, 16)
#if defined __AVX512F__
#define TYPES(X) \
    PORTABLE(X)  \
    X(v32_f32, float, 32) X(v32_f64, double, 32) X(v64_f32, float, 64) X(v64_f64, double, 64)
#elif defined __AVX2__
#define TYPES(X) PORTABLE(X) X(v32_f32, float, 32) X(v32_f64, double, 32)
#else
#define TYPES PORTABLE
#endif

#define MAPPINGS(type, Element, bytes) FUNCTIONS(MAPPING, type, Element)
#define INSTANCE(type, Element, bytes) \
    {8 * sizeof(Element), bytes, {FUNCTIONS(MAPPING_NAME, type, Element)}},

TYPES(MAPPINGS)

const Instance INSTANCES[] = {TYPES(INSTANCE){0}};
