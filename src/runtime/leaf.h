/* The types of the numbers and arrays that cross a program's boundary. */
#ifndef KZ_LEAF_H
#define KZ_LEAF_H

#include "program.h"

/* X(NAME, name, bytes) */
#define KZ_ELEMENTS(X) \
    X(UNIT, unit, 0)   \
    X(BOOL, bool, 1)   \
    X(I8, i8, 1)       \
    X(I16, i16, 2)     \
    X(I32, i32, 4)     \
    X(I64, i64, 8)     \
    X(U8, u8, 1)       \
    X(U16, u16, 2)     \
    X(U32, u32, 4)     \
    X(U64, u64, 8)     \
    X(F16, f16, 2)     \
    X(F32, f32, 4)     \
    X(F64, f64, 8)

#define KZ_ELEMENT_ENUMERATOR(NAME, name, bytes) KZ_##NAME,
typedef enum { KZ_ELEMENTS(KZ_ELEMENT_ENUMERATOR) KZ_NO_ELEMENT } KzElement;

/* As in the source language. Its first letter tells integers, naturals and floats apart. */
KZ_API const char *kz_element_name(KzElement element);
KZ_API int kz_element_bytes(KzElement element);

/* Never unit, which has no spelling in data; KZ_NO_ELEMENT if there is none of this name. */
KZ_API KzElement kz_element_named(const char *name, size_t length);

enum { KZ_ELEMENT_TEXT_BYTES = 40 };

/* Spells a float with its suffix, so that it reads back the same. Gives the length. */
KZ_API int kz_real_text(char *text, KzElement element, double value);
KZ_API double kz_real_of_bits(KzElement element, int64_t bits);

typedef struct {
    KzElement element;
    int rank;
    bool unique;
} KzLeafType;

typedef struct {
    const KzLeafType *at;
    int count;
} KzLeafTypes;

/* A unit that is in no array. Entry points neither take nor give one. */
KZ_API bool kz_leaf_is_erased(KzLeafType type);

/* The size of a row-major array, or -1 if an extent is negative or the size overflows. */
KZ_API int64_t kz_array_bytes(KzElement element, int rank, const int64_t *shape);

/* Copies bytes as bools. The blank payload of a sum may hold any, but a reader would refuse those
 * above 1, and a program that indexes by a bool relies on there being none. */
KZ_API void kz_tidy_bools(char *to, const char *from, int64_t count);

#endif
