/* The text and binary data formats. */
#include "runtime/data.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The value as it prints, or else "line:column: complaint". */
static const char *reading(const char *input, size_t length, const KzLeafType *type)
{
    static char result[1024];
    KzReader reader = kz_reader(input, length);
    KzData data;
    FILE *file = fmemopen(result, sizeof result, "w");
    if (kz_data_read(&reader, type, &data)) {
        kz_data_write(file, &data, KZ_TEXT);
        free(data.owned);
    } else {
        int line, column;
        kz_reader_position(&reader, &line, &column);
        fprintf(file, "%d:%d: %s", line, column, reader.complaint);
    }
    fclose(file);
    result[strcspn(result, "\n")] = 0;
    return result;
}

#define AS(element, rank) (&(KzLeafType){KZ_##element, rank})
#define GIVES(type, input, expected) \
    cr_expect_str_eq(reading(input, sizeof(input) - 1, type), expected)
#define REFUSES(type, input, part)                                  \
    do {                                                            \
        const char *got = reading(input, sizeof(input) - 1, type);  \
        cr_expect(strstr(got, part), "'%s' lacks '%s'", got, part); \
    } while (0)

Test(text, integers_reach_their_limits_and_no_further)
{
    GIVES(AS(I8, 1), "[-128, 127, 0xff, 0b101, 1_0i8]", "[-128i8, 127i8, -1i8, 5i8, 10i8]");
    GIVES(AS(I64, 0), "-9223372036854775808", "-9223372036854775808i64");
    GIVES(AS(U64, 0), "18446744073709551615", "18446744073709551615u64");
    GIVES(AS(I8, 0), "128", "1:1: 128 is out of range for i8");
    REFUSES(AS(I8, 0), "-129", "out of range");
    REFUSES(AS(U8, 0), "-1", "out of range");
    REFUSES(AS(U64, 0), "18446744073709551616", "out of range");
}

Test(text, floats_have_all_their_spellings)
{
    GIVES(AS(F32, 1), "[1, -0.0, 2.5e-1f32, 0x1.8p1, f32.nan, -f32.inf]",
          "[1f32, -0f32, 0.25f32, 3f32, f32.nan, -f32.inf]");
    GIVES(AS(F64, 0), "0.1", "0.10000000000000001f64");
    GIVES(AS(F16, 0), "65504", "65504f16");
    REFUSES(AS(F16, 0), "65520", "out of range");
    REFUSES(AS(F32, 0), "1e39", "out of range");
    REFUSES(AS(F32, 0), "1.2.3", "found '1.2.3'");
    REFUSES(AS(F32, 0), ".", "found '.'");
}

Test(text, the_first_element_decides_the_type)
{
    GIVES(NULL, "[1, 2]", "[1i32, 2i32]");
    GIVES(NULL, "[[1.5], [2]]", "[[1.5f64], [2f64]]");
    GIVES(NULL, "[1u8, 2]", "[1u8, 2u8]");
    GIVES(NULL, "0x1f32", "7986i32");
    GIVES(NULL, "\"a\\n\"", "[97u8, 10u8]");
    GIVES(NULL, "[empty([0]bool), empty([0]bool)]", "empty([2][0]bool)");
}

Test(text, the_way_a_file_was_saved_does_not_matter)
{
    GIVES(AS(I32, 1), "\xef\xbb\xbf-- sizes\r\n\r\n[\t1, -- one\r\n 2--two\r\n,]", "[1i32, 2i32]");
}

Test(text, mistakes_are_located_and_named)
{
    GIVES(AS(I32, 1), "[1,\n 2.5]", "2:2: expected a value of type i32, found '2.5'");
    GIVES(AS(I32, 1), "[1 2]", "1:4: expected ',' or ']', found '2'");
    GIVES(AS(I32, 1), "[1i64]", "1:2: expected a value of type i32, found '1i64'");
    GIVES(AS(I32, 1), "[[1]]", "1:2: expected a value of type i32, found '['");
    REFUSES(AS(I32, 2), "[[1],\n[1, 2]]", "2:1: the array is ragged");
    REFUSES(AS(I32, 1), "[1,", "the end of the input");
    REFUSES(AS(I32, 1), "[]", "empty([0]i32)");
    REFUSES(AS(I32, 1), "empty([1]i32)", "a size of 0");
    REFUSES(AS(I32, 1), "empty([0]f32)", "found a value of type []f32");
    REFUSES(AS(I32, 1),
            "[1,\xc2\xa0"
            "2]",
            "non-breaking space");
    REFUSES(AS(I32, 0),
            "\xe2\x88\x92"
            "1",
            "typographic minus");
    REFUSES(AS(U8, 1), "\u2018a\u2019", "typographic quote");
    REFUSES(AS(I32, 1), "[1\u200b]", "1:3: expected ',' or ']', found an invisible character");
    REFUSES(AS(F32, 1), "[1, -Infinity]", "as in f64.nan");
    REFUSES(AS(I32, 0), "(1, 2)", "one after another");
    REFUSES(AS(I32, 1), "-- old\r[1,\r\n x]", "3:2: expected");
}

Test(text, nesting_is_bounded)
{
    static char brackets[100000];
    memset(brackets, '[', sizeof brackets - 1);
    REFUSES(NULL, brackets, "1:256: an array has at most 255 dimensions");
}

static uint64_t next_bits(void)
{
    static uint64_t bits = 1;
    bits ^= bits << 13;
    bits ^= bits >> 7;
    return bits ^= bits << 17;
}

static uint64_t bits_of_text(const char *text, KzElement element)
{
    KzReader reader = kz_reader(text, strlen(text));
    KzData data;
    uint64_t bits = 0;
    if (!kz_data_read(&reader, &(KzLeafType){element}, &data))
        cr_assert_fail("%s: %s", text, reader.complaint);
    memcpy(&bits, data.bytes, (size_t)kz_element_bytes(element));
    free(data.owned);
    return bits;
}

Test(text, printed_floats_read_back_to_the_same_bits)
{
    char text[KZ_ELEMENT_TEXT_BYTES];
    for (KzElement element = KZ_F16; element <= KZ_F64; element++) {
        for (int i = 0; i < 50000; i++) {
            uint64_t bits = next_bits() >> (64 - 8 * kz_element_bytes(element));
            kz_element_text(text, element, (const char *)&bits);
            if (!strstr(text, "nan") && bits_of_text(text, element) != bits)
                cr_assert_fail("%s reads back differently", text);
        }
    }
}

Test(text, short_decimals_round_as_the_c_library_does)
{
    char text[32];
    for (int i = 0; i < 200000; i++) {
        /* Close to halfway between two floats, where rounding twice would go wrong. */
        float below = 1 + (float)(next_bits() % 1000000) / 1024;
        sprintf(text, "%.*g", 9 + i % 7, ((double)below + nextafterf(below, INFINITY)) / 2);
        uint64_t single = bits_of_text(text, KZ_F32), real = bits_of_text(text, KZ_F64);
        if (kz_element_real(KZ_F32, (const char *)&single) != strtof(text, NULL) ||
            kz_element_real(KZ_F64, (const char *)&real) != strtod(text, NULL))
            cr_assert_fail("%s is rounded wrongly", text);
    }
}

Test(text, so_do_those_near_halfway_between_two_doubles)
{
    char text[32];
    for (int i = 0; i < 50000; i++) {
        double below = 1 + (double)(next_bits() >> 11) / 1e13;
        sprintf(text, "%.*Lg", 16 + i % 5, ((long double)below + nextafter(below, INFINITY)) / 2);
        uint64_t real = bits_of_text(text, KZ_F64);
        if (kz_element_real(KZ_F64, (const char *)&real) != strtod(text, NULL))
            cr_assert_fail("%s is rounded wrongly", text);
    }
}

Test(binary, values_are_read)
{
    GIVES(AS(I16, 0), " b\2\0 i16\xfe\xff", "-2i16");
    GIVES(NULL, "b\2\1  u8\2\0\0\0\0\0\0\0\1\2", "[1u8, 2u8]");
    GIVES(NULL, "b\2\2bool\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x40",
          "empty([0][4611686018427387904]bool)");
}

Test(binary, headers_are_not_believed)
{
    REFUSES(NULL, "b\2\1 i32\0\0\0\0\0\1\0\0\1\2", "expected 4398046511104 bytes");
    REFUSES(NULL, "b\2\1 i64\0\0\0\0\0\0\0\x40", "too large");
    REFUSES(NULL, "b\2\1 i64\xff\xff\xff\xff\xff\xff\xff\xff", "too large");
    REFUSES(NULL, "b\2\xff i32\0\0", "ends within the header");
    REFUSES(NULL, "b\2", "ends within the header");
    REFUSES(NULL, "b\1\0 i32\0\0\0\0", "found version 1");
    REFUSES(NULL, "b\2\0unit", "expected an element type");
    REFUSES(NULL, "b\2\0bool\2", "0 or 1");
    REFUSES(AS(F32, 0), "b\2\0 i32\0\0\0\0",
            "expected a value of type f32, found a value of type i32");
}
