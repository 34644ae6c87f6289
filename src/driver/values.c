#include "driver/values.h"

#include "runtime/number.h"
#include "runtime/scalar.h"
#include "support/diagnostic.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

bool element_is_float(KzElement element)
{
    return *kz_element_name(element) == 'f';
}

uint64_t float_bits(KzElement element, double real)
{
    return (uint64_t)(element == KZ_F16   ? kz_to_bits_f16(kz_odd_f32(real))
                      : element == KZ_F32 ? kz_to_bits_f32((float)real)
                                          : kz_to_bits_f64(real));
}

static bool reads_back(const char *text, KzElement element, double real)
{
    uint64_t bits;
    kz_number_parse(text, strlen(text), element, &bits);
    return kz_element_real(element, (const char *)&bits) == real;
}

/* For printf's %e. Sixteen always do, and the search for fewer is by halves. */
static int fewest_decimals(KzElement element, double real)
{
    int least = 0, enough = 16;
    while (least < enough) {
        int middle = (least + enough) / 2;
        if (reads_back(format("%.*e", middle, real), element, real))
            enough = middle;
        else
            least = middle + 1;
    }
    return enough;
}

const char *float_text(KzElement element, double real, int least_plain, int most_plain)
{
    if (!isfinite(real))
        return format("%s%s.%s", real < 0 ? "-" : "", kz_element_name(element),
                      isnan(real) ? "nan" : "inf");
    int decimals = fewest_decimals(element, real);
    const char *text = format("%.*e", decimals, real), *mark = strchr(text, 'e');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    if (least_plain <= exponent && exponent <= most_plain)
        return format("%.*f", decimals > exponent ? decimals - exponent : 1, strtod(text, NULL));
    return format("%.*s%se%d", (int)(mark - text), text, decimals ? "" : ".0", exponent);
}

const KzData *data_of_bytes(Text bytes)
{
    return NEW(KzData, KZ_U8, 1, {(int64_t)bytes.length}, text_string(&bytes));
}

KzData data_row(const KzData *array, int64_t index)
{
    KzData row = {array->element, array->rank - 1};
    memcpy(row.shape, array->shape + 1, sizeof *row.shape * (size_t)row.rank);
    row.bytes = array->bytes + index * kz_data_bytes(&row);
    return row;
}

/* ---- Reading and writing ---- */

const KzData *data_read(KzReader *reader)
{
    KzData *data = NEW(KzData, 0);
    if (!kz_data_read(reader, NULL, data))
        return NULL;
    if (data->owned) {
        data->bytes = string_copy(data->owned, (size_t)kz_data_bytes(data));
        free(data->owned);
        data->owned = NULL;
    }
    data->bytes = data->bytes ? data->bytes : "";
    return data;
}

const KzData *data_read_generator(KzReader *reader)
{
    KzData *type = NEW(KzData, 0);
    KzReader ahead = *reader;
    if (!kz_data_read_type(&ahead, type) && type->rank == 0)
        return data_read(reader);
    return kz_data_read_type(reader, type) ? type : NULL;
}

const char *data_type_text(const KzData *data)
{
    Text text = {0};
    for (int i = 0; i < data->rank; i++)
        text_format(&text, "[%" PRId64 "]", data->shape[i]);
    text_put(&text, kz_element_name(data->element));
    return text_string(&text);
}

Dataset dataset_decode(Text bytes, const char *name)
{
    KzReader reader = kz_reader(text_string(&bytes), bytes.length);
    Dataset values = {0};
    while (kz_reader_has_more(&reader)) {
        PUSH(values, data_read(&reader));
        if (!LAST(values)) {
            int line, column;
            kz_reader_position(&reader, &line, &column);
            fatal_error("%s:%d:%d: %s", name, line, column, reader.complaint);
        }
    }
    return values;
}

static const char *file_name(const char *path)
{
    return string_equal(path, "-") ? "<stdin>" : path;
}

Text data_file_bytes(const char *path)
{
    gzFile file = string_equal(path, "-") ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rb");
    path = file_name(path);
    if (!file)
        fatal_error("cannot read %s: %s", path, strerror(errno));
    Text bytes = {0};
    char block[1 << 16];
    int length;
    while ((length = gzread(file, block, sizeof block)) > 0)
        text_write(&bytes, block, (size_t)length);
    if (gzclose(file) != Z_OK || length < 0)
        fatal_error("cannot read %s: it is damaged, or is not a file", path);
    return bytes;
}

Dataset dataset_load(const char *path)
{
    return dataset_decode(data_file_bytes(path), file_name(path));
}

static ssize_t append_to_text(void *text, const char *bytes, size_t length)
{
    text_write(text, bytes, length);
    return (ssize_t)length;
}

Text dataset_encode(Dataset values, KzFormat format)
{
    Text bytes = {0};
    FILE *file = fopencookie(&bytes, "w", (cookie_io_functions_t){.write = append_to_text});
    if (!file)
        fatal_error("out of memory");
    EACH (value, values)
        kz_data_write(file, value, format);
    fclose(file);
    return bytes;
}

/* ---- Random values ---- */

Random random_seeded(uint64_t seed)
{
    return (Random){seed - DEFAULT_SEED};
}

/* SplitMix64. */
uint64_t random_draw(Random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static double real_of(KzElement element, uint64_t bits)
{
    return kz_element_real(element, (const char *)&bits);
}

static uint64_t extended(KzElement element, uint64_t bits)
{
    return (uint64_t)kz_element_integer(element, (const char *)&bits);
}

bool bounds_parse(KzElement element, const char *text, Bounds *bounds)
{
    const char *colon = strchr(text, ':');
    uint64_t least, most;
    if (!colon ||
        kz_number_parse(text, (size_t)(colon - text), element, &least) != KZ_NUMBER_FINE ||
        kz_number_parse(colon + 1, strlen(colon + 1), element, &most) != KZ_NUMBER_FINE)
        return false;
    *bounds = (Bounds){true, extended(element, least), extended(element, most)};
    if (element_is_float(element))
        return isfinite(real_of(element, least)) && isfinite(real_of(element, most)) &&
               real_of(element, least) <= real_of(element, most);
    return element == KZ_U64 ? least <= most : (int64_t)bounds->least <= (int64_t)bounds->most;
}

/* The fraction has no more bits than the type, so that it never rounds up to 1. */
static uint64_t random_float(KzElement element, Bounds bounds, uint64_t bits)
{
    int precision = element == KZ_F16 ? 11 : element == KZ_F32 ? 24 : 53;
    double x = (double)(bits >> (64 - precision)) / (double)(INT64_C(1) << precision);
    if (bounds.set) {
        double least = real_of(element, bounds.least), most = real_of(element, bounds.most);
        x = fmax(least, fmin(most, (1 - x) * least + x * most));
    }
    return float_bits(element, x);
}

static uint64_t random_integer(KzElement element, Bounds bounds, uint64_t bits)
{
    if (!bounds.set)
        return element == KZ_BOOL ? bits >> 63 : bits;
    unsigned __int128 choices = (unsigned __int128)(bounds.most - bounds.least) + 1;
    return bounds.least + (uint64_t)(choices * bits >> 64);
}

const KzData *data_randomise(const KzData *value, Bounds bounds, Random *random)
{
    if (value->bytes)
        return value;
    int64_t total = kz_data_bytes(value), step = kz_element_bytes(value->element);
    if (total < 0)
        fatal_error("%s is too large for any array", data_type_text(value));
    KzData *data = duplicate(value, sizeof *value);
    char *bytes = allocate_plain((size_t)total);
    __auto_type draw = element_is_float(value->element) ? random_float : random_integer;
    for (int64_t at = 0; at < total; at += step) {
        uint64_t element = draw(value->element, bounds, random_draw(random));
        memcpy(bytes + at, &element, (size_t)step);
    }
    data->bytes = bytes;
    return data;
}

/* ---- Comparing ---- */

/* The tolerance is both relative and absolute. */
static bool elements_agree(KzElement element, const char *got, const char *expected)
{
    static const double TOLERANCE = 0.002;
    if (!element_is_float(element))
        return kz_element_integer(element, got) == kz_element_integer(element, expected);
    double a = kz_element_real(element, got), b = kz_element_real(element, expected);
    if (!isfinite(a) || !isfinite(b))
        return a == b || (isnan(a) && isnan(b));
    return fabs(a - b) <= TOLERANCE * (1 + fabs(b));
}

static const char *element_at(const KzData *data, int64_t offset)
{
    char *text = allocate_plain(KZ_ELEMENT_TEXT_BYTES);
    kz_element_text(text, data->element, data->bytes + offset);
    return text;
}

static const char *index_of(const KzData *data, int64_t position)
{
    const char *index = "";
    for (int i = data->rank - 1; i >= 0; position /= data->shape[i--])
        index = format("%s[%" PRId64 "]%s", i ? "" : " at ", position % data->shape[i], index);
    return index;
}

/* Tells whether to go on. */
static bool compare_values(const KzData *got, const KzData *expected, ValueComparison c,
                           const char *name)
{
    const char *type = data_type_text(got), *expected_type = data_type_text(expected);
    if (!string_equal(type, expected_type))
        return c.report(c.context, format("%s is of type %s, not %s", name, type, expected_type));
    int64_t total = kz_data_bytes(got), step = kz_element_bytes(got->element);
    for (int64_t at = 0; at < total; at += step)
        if (!elements_agree(got->element, got->bytes + at, expected->bytes + at) &&
            !c.report(c.context, format("%s is %s%s, not %s", name, element_at(got, at),
                                        index_of(got, at / step), element_at(expected, at))))
            return false;
    return true;
}

void dataset_compare(Dataset got, Dataset expected, ValueComparison c)
{
    if (got.count != expected.count) {
        c.report(c.context, format("there are %d %ss, not %d", got.count, c.noun, expected.count));
        return;
    }
    EACH_INDEX (i, got)
        if (!compare_values(got.at[i], expected.at[i], c, format("%s %d", c.noun, i + 1)))
            return;
}

static bool keep_first(void *first, const char *difference)
{
    *(const char **)first = difference;
    return false;
}

const char *dataset_difference(Dataset got, Dataset expected)
{
    const char *first = NULL;
    dataset_compare(got, expected, (ValueComparison){"result", keep_first, &first});
    return first;
}
