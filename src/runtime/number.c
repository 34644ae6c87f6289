#include "number.h"

#include "scalar.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* A word taken apart. The longest exact expansion of an f64 has 1,077 characters. */
typedef struct {
    bool negative;
    int base;
    KzElement suffix;
    char text[1100];    /* without sign, underscores and suffix */
    const char *digits; /* in `text`, after any 0x or 0b */
} Numeral;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word(const char *word, size_t length, const char *known)
{
    return length == strlen(known) && memcmp(word, known, length) == 0;
}

/* Removes the suffix. In 0x1f32 there is none: a hexadecimal float has its exponent first. */
static KzElement take_suffix(char *text, size_t length, int base)
{
    for (size_t size = 2; size <= 3 && size < length; size++) {
        char *suffix = text + length - size;
        if (*suffix < 'f' || (*suffix == 'f' && base == 16 && !strpbrk(text, "pP")))
            continue;
        KzElement element = kz_element_named(suffix, size);
        if (element != KZ_NO_ELEMENT) {
            *suffix = 0;
            return element;
        }
    }
    return KZ_NO_ELEMENT;
}

static bool split_numeral(const char *word, size_t length, Numeral *numeral)
{
    char *text = numeral->text;
    size_t kept = 0;
    if (length == 0 || length >= sizeof numeral->text)
        return false;
    numeral->negative = *word == '-';
    for (size_t i = *word == '-' || *word == '+'; i < length; i++)
        if (word[i] != '_' || kept == 0)
            text[kept++] = word[i];
    text[kept] = 0;

    int mark = text[0] == '0' ? text[1] | ' ' : 0;
    numeral->base = mark == 'x' ? 16 : mark == 'b' ? 2 : 10;
    numeral->digits = numeral->base == 10 ? text : text + 2;
    if (kept == 7 && text[0] == 'f' && text[3] == '.') {
        numeral->suffix = kz_element_named(text, 3);
        memmove(text, text + 4, 4);
        return numeral->suffix != KZ_NO_ELEMENT && (!strcmp(text, "nan") || !strcmp(text, "inf"));
    }
    numeral->suffix = take_suffix(text, kept, numeral->base);
    return *numeral->digits && (is_digit(text[0]) || text[0] == '.');
}

static int digit_value(char c)
{
    return is_digit(c) ? c - '0' : (c | ' ') >= 'a' ? (c | ' ') - 'a' + 10 : 99;
}

static KzNumberVerdict parse_magnitude(const Numeral *numeral, uint64_t *magnitude)
{
    bool overflowed = false;
    uint64_t sum = 0;
    for (const char *c = numeral->digits; *c; c++) {
        int digit = digit_value(*c);
        if (digit >= numeral->base)
            return KZ_NUMBER_MALFORMED;
        overflowed |= __builtin_mul_overflow(sum, (uint64_t)numeral->base, &sum);
        overflowed |= __builtin_add_overflow(sum, (uint64_t)digit, &sum);
    }
    *magnitude = sum;
    return overflowed ? KZ_NUMBER_OUT_OF_RANGE : KZ_NUMBER_FINE;
}

/* A hexadecimal or binary numeral spells bits, and so may fill the sign bit too. */
static KzNumberVerdict parse_integer(const Numeral *numeral, KzElement element, uint64_t *bits)
{
    uint64_t magnitude = 0, limit = UINT64_MAX >> (64 - 8 * kz_element_bytes(element));
    KzNumberVerdict verdict = parse_magnitude(numeral, &magnitude);
    bool is_signed = *kz_element_name(element) == 'i';
    if (numeral->negative)
        limit = is_signed ? limit / 2 + 1 : 0;
    else if (is_signed && numeral->base == 10)
        limit /= 2;
    *bits = numeral->negative ? -magnitude : magnitude;
    return verdict == KZ_NUMBER_FINE && magnitude > limit ? KZ_NUMBER_OUT_OF_RANGE : verdict;
}

/* With few enough digits, both they and the power of ten are exact in a long double, and so their
 * quotient is rounded correctly. Rounding it again can go wrong only at an exact midpoint. */
static bool parse_short_decimal(const char *text, KzElement element, double *value)
{
    enum { MOST_DIGITS = LDBL_MANT_DIG == 64 ? 19 : 15 };
    uint64_t digits = 0, scale = 0;
    int count = 0;
    for (; *text; text++) {
        if (*text == '.' && scale == 0) {
            scale = 1;
            continue;
        }
        if (!is_digit(*text) || ++count > MOST_DIGITS)
            return false;
        digits = 10 * digits + (uint64_t)(*text - '0');
        scale *= 10;
    }
    long double quotient = (long double)digits / (long double)(scale ? scale : 1);
    *value = (double)quotient;
    long double mirrored = quotient + (quotient - *value);
    if (count == 0 || (mirrored != *value && mirrored == (double)mirrored))
        return false;
    return element == KZ_F64 || (kz_to_bits_f64(*value) & 0x1fffffff) != 0x10000000;
}

static KzNumberVerdict parse_real(const Numeral *numeral, KzElement element, uint64_t *bits)
{
    double value;
    if (!parse_short_decimal(numeral->text, element, &value)) {
        char *end;
        value = element == KZ_F32 ? strtof(numeral->text, &end) : strtod(numeral->text, &end);
        if (*end)
            return KZ_NUMBER_MALFORMED;
    }
    if (numeral->negative)
        value = -value;
    *bits = (uint64_t)(element == KZ_F64   ? kz_to_bits_f64(value)
                       : element == KZ_F32 ? kz_to_bits_f32((float)value)
                                           : kz_to_bits_f16(kz_odd_f32(value)));
    bool infinite = isinf(element == KZ_F16 ? kz_narrow_f16(kz_odd_f32(value)) : value);
    return infinite && numeral->text[0] != 'i' ? KZ_NUMBER_OUT_OF_RANGE : KZ_NUMBER_FINE;
}

KZ_API KzElement kz_number_element(const char *word, size_t length)
{
    Numeral numeral;
    uint64_t magnitude;
    if (is_word(word, length, "true") || is_word(word, length, "false"))
        return KZ_BOOL;
    if (!split_numeral(word, length, &numeral))
        return KZ_NO_ELEMENT;
    if (numeral.suffix != KZ_NO_ELEMENT)
        return numeral.suffix;
    return parse_magnitude(&numeral, &magnitude) == KZ_NUMBER_MALFORMED ? KZ_F64 : KZ_I32;
}

KZ_API KzNumberVerdict kz_number_parse(const char *word, size_t length, KzElement element,
                                       uint64_t *bits)
{
    Numeral numeral;
    if (element == KZ_BOOL) {
        *bits = is_word(word, length, "true");
        return *bits || is_word(word, length, "false") ? KZ_NUMBER_FINE : KZ_NUMBER_MALFORMED;
    }
    if (!split_numeral(word, length, &numeral))
        return KZ_NUMBER_MALFORMED;
    if (numeral.suffix != KZ_NO_ELEMENT && numeral.suffix != element)
        return KZ_NUMBER_MALFORMED;
    return *kz_element_name(element) == 'f' ? parse_real(&numeral, element, bits)
                                            : parse_integer(&numeral, element, bits);
}
