#include "leaf.h"

#include "scalar.h"

#include <stdio.h>
#include <string.h>

#define KZ_ELEMENT_ROW(NAME, name, bytes) {#name, bytes},
static const struct {
    const char *name;
    int bytes;
} ELEMENTS[] = {KZ_ELEMENTS(KZ_ELEMENT_ROW)};

KZ_API const char *kz_element_name(KzElement element)
{
    return ELEMENTS[element].name;
}

KZ_API int kz_element_bytes(KzElement element)
{
    return ELEMENTS[element].bytes;
}

KZ_API KzElement kz_element_named(const char *name, size_t length)
{
    for (int i = 0; length > 0 && i < KZ_NO_ELEMENT; i++) {
        const char *known = ELEMENTS[i].name;
        if (*known == *name && strlen(known) == length && memcmp(known, name, length) == 0)
            return i == KZ_UNIT ? KZ_NO_ELEMENT : (KzElement)i;
    }
    return KZ_NO_ELEMENT;
}

KZ_API int kz_real_text(char *text, KzElement element, double value)
{
    const char *name = kz_element_name(element);
    if (isnan(value))
        return sprintf(text, "%s.nan", name);
    if (isinf(value))
        return sprintf(text, "%s%s.inf", value < 0 ? "-" : "", name);
    return sprintf(text, "%.*g%s", element == KZ_F64 ? 17 : 9, value, name);
}

KZ_API double kz_real_of_bits(KzElement element, int64_t bits)
{
    return element == KZ_F16   ? kz_from_bits_f16((int16_t)bits)
           : element == KZ_F32 ? kz_from_bits_f32((int32_t)bits)
                               : kz_from_bits_f64(bits);
}

KZ_API bool kz_leaf_is_erased(KzLeafType type)
{
    return type.element == KZ_UNIT && type.rank == 0;
}

KZ_API int64_t kz_array_bytes(KzElement element, int rank, const int64_t *shape)
{
    int64_t bytes = kz_element_bytes(element);
    for (int i = 0; i < rank; i++) {
        if (shape[i] < 0)
            return -1;
        if (shape[i] == 0)
            bytes = 0;
    }
    for (int i = 0; i < rank; i++)
        if (__builtin_mul_overflow(bytes, shape[i], &bytes))
            return -1;
    return bytes;
}

KZ_API void kz_tidy_bools(char *to, const char *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = from[i] != 0;
}
