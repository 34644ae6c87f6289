#include "data.h"

#include <inttypes.h>
#include <string.h>

KZ_API int64_t kz_data_bytes(const KzData *data)
{
    return kz_array_bytes(data->element, data->rank, data->shape);
}

KZ_API int64_t kz_element_integer(KzElement element, const char *address)
{
    int bytes = kz_element_bytes(element), spare = 64 - 8 * bytes;
    uint64_t bits = 0;
    memcpy(&bits, address, (size_t)bytes);
    return *kz_element_name(element) == 'i' ? (int64_t)(bits << spare) >> spare : (int64_t)bits;
}

KZ_API double kz_element_real(KzElement element, const char *address)
{
    return kz_real_of_bits(element, kz_element_integer(element, address));
}

KZ_API const char *kz_type_text(char *text, KzElement element, int rank)
{
    enum { MOST_SHOWN = 24 };
    int length = 0;
    for (int i = 0; i < rank && i < MOST_SHOWN; i++)
        length += sprintf(text + length, "[]");
    sprintf(text + length, "%s", kz_element_name(element));
    return text;
}

static char *spell_word(char *text, const char *word)
{
    size_t length = strlen(word);
    return (char *)memcpy(text, word, length + 1) + length;
}

/* Several times faster than printf. Gives the end of what it wrote. */
static char *spell_integer(char *text, int64_t value, bool is_signed)
{
    uint64_t magnitude = (uint64_t)value;
    if (is_signed && value < 0) {
        *text++ = '-';
        magnitude = -magnitude;
    }
    char digits[20];
    int count = 0;
    do
        digits[count++] = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    while (count > 0)
        *text++ = digits[--count];
    return text;
}

KZ_API int kz_element_text(char *text, KzElement element, const char *address)
{
    const char *name = kz_element_name(element);
    if (element == KZ_BOOL)
        return (int)(spell_word(text, *address ? "true" : "false") - text);
    if (*name != 'f') {
        char *end = spell_integer(text, kz_element_integer(element, address), *name == 'i');
        return (int)(spell_word(end, name) - text);
    }
    return kz_real_text(text, element, kz_element_real(element, address));
}

/* Text on its way to a file, which takes a lock for each write. */
typedef struct {
    FILE *file;
    int length;
    char bytes[4096];
} Spool;

/* Gives room for an element. */
static char *spool_end(Spool *spool)
{
    if (spool->length > (int)sizeof spool->bytes - KZ_ELEMENT_TEXT_BYTES) {
        fwrite(spool->bytes, 1, (size_t)spool->length, spool->file);
        spool->length = 0;
    }
    return spool->bytes + spool->length;
}

static void spool_put(Spool *spool, const char *word)
{
    spool->length = (int)(spell_word(spool_end(spool), word) - spool->bytes);
}

/* Writes the row of dimension `depth` that starts at `address`, and gives its end. */
static const char *write_row(Spool *spool, const KzData *data, int depth, const char *address)
{
    if (depth == data->rank) {
        int length = kz_element_text(spool_end(spool), data->element, address);
        spool->length += length;
        return address + kz_element_bytes(data->element);
    }
    spool_put(spool, "[");
    for (int64_t i = 0; i < data->shape[depth]; i++) {
        if (i > 0)
            spool_put(spool, ", ");
        address = write_row(spool, data, depth + 1, address);
    }
    spool_put(spool, "]");
    return address;
}

static void write_empty(FILE *file, const KzData *data)
{
    fputs("empty(", file);
    for (int i = 0; i < data->rank; i++)
        fprintf(file, "[%" PRId64 "]", data->shape[i]);
    fprintf(file, "%s)", kz_element_name(data->element));
}

static void write_text(FILE *file, const KzData *data)
{
    Spool spool = {.file = file};
    if (kz_data_bytes(data) == 0)
        write_empty(file, data);
    else
        write_row(&spool, data, 0, data->bytes);
    spool_put(&spool, "\n");
    fwrite(spool.bytes, 1, (size_t)spool.length, file);
}

static void write_binary_header(FILE *file, const KzData *data)
{
    fprintf(file, "b%c%c%4s", KZ_BINARY_VERSION, data->rank, kz_element_name(data->element));
    fwrite(data->shape, sizeof *data->shape, (size_t)data->rank, file);
}

/* In version 1.0, which npy_read.c describes. It is padded to align the elements. */
static void write_npy_header(FILE *file, const KzData *data)
{
    enum { PREFIX_BYTES = 10, ALIGNMENT = 64, SIZE_BYTES = 21 };
    char header[ALIGNMENT + SIZE_BYTES * KZ_MAX_RANK];
    int bytes = kz_element_bytes(data->element);
    int length = sprintf(header, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                         bytes == 1 ? '|' : '<', *kz_element_name(data->element), bytes);
    for (int i = 0; i < data->rank; i++)
        length += sprintf(header + length, "%s%" PRId64, i > 0 ? ", " : "", data->shape[i]);
    length += sprintf(header + length, "%s), }", data->rank == 1 ? "," : "");
    int padded = ((PREFIX_BYTES + length) / ALIGNMENT + 1) * ALIGNMENT - PREFIX_BYTES;
    fprintf(file, KZ_NPY_MARK "%c%c%c%c%-*s\n", 1, 0, padded & 0xff, padded >> 8, padded - 1,
            header);
}

KZ_API void kz_data_write(FILE *file, const KzData *data, KzFormat format)
{
    if (data->element == KZ_UNIT)
        return;
    if (format == KZ_TEXT) {
        write_text(file, data);
        return;
    }
    (format == KZ_NPY ? write_npy_header : write_binary_header)(file, data);
    if (kz_data_bytes(data) > 0)
        fwrite(data->bytes, 1, (size_t)kz_data_bytes(data), file);
}
