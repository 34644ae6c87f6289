/* Every instance of the elementary functions, as functions on arrays. instances.c is built twice:
 * for this processor, and for the least of its kind, which has no fused multiply-add. */
#pragma once

/* X(name, arity, ...) */
#define FUNCTIONS(X, ...)    \
    X(exp, 1, __VA_ARGS__)   \
    X(sinh, 1, __VA_ARGS__)  \
    X(cosh, 1, __VA_ARGS__)  \
    X(tanh, 1, __VA_ARGS__)  \
    X(erf, 1, __VA_ARGS__)   \
    X(erfc, 1, __VA_ARGS__)  \
    X(log, 1, __VA_ARGS__)   \
    X(log2, 1, __VA_ARGS__)  \
    X(log10, 1, __VA_ARGS__) \
    X(log1p, 1, __VA_ARGS__) \
    X(asinh, 1, __VA_ARGS__) \
    X(acosh, 1, __VA_ARGS__) \
    X(atanh, 1, __VA_ARGS__) \
    X(pow, 2, __VA_ARGS__)   \
    X(cbrt, 1, __VA_ARGS__)  \
    X(hypot, 2, __VA_ARGS__) \
    X(sin, 1, __VA_ARGS__)   \
    X(cos, 1, __VA_ARGS__)   \
    X(tan, 1, __VA_ARGS__)   \
    X(sinpi, 1, __VA_ARGS__) \
    X(cospi, 1, __VA_ARGS__) \
    X(tanpi, 1, __VA_ARGS__) \
    X(asin, 1, __VA_ARGS__)  \
    X(acos, 1, __VA_ARGS__)  \
    X(atan, 1, __VA_ARGS__)  \
    X(atan2, 2, __VA_ARGS__)

#define FUNCTION_ENUMERATOR(name, ...) FUNCTION_##name,
enum { FUNCTIONS(FUNCTION_ENUMERATOR, ) FUNCTION_COUNT };

/* The arrays are aligned to 64 bytes, and `count` is a multiple of 16. */
typedef void Mapping(const void *xs, const void *ys, void *results, int count);

typedef struct {
    int bits, vector_bytes;
    Mapping *functions[FUNCTION_COUNT];
} Instance;

/* Each list ends with a zeroed instance, and for each format that for numbers comes first. */
extern const Instance native_instances[], plain_instances[];
