/* NumPy's .npy format, as numpy.lib.format specifies it:
 *
 *     mark major minor length header element*
 *
 * The length is the header's, and takes 2 bytes in version 1, and 4 in versions 2 and 3. The header
 * is a Python literal such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }. */
#include "data.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at, *end; /* of what is still to be read */
    char descr[24];
    bool has_fields; /* in place of a `descr` */
    bool is_fortran;
} NpyHeader;

/* ---- The header ---- */

static bool npy_accept(NpyHeader *header, const char *token)
{
    size_t length = strlen(token);
    while (header->at < header->end && *header->at && strchr(" \t\r\n", *header->at))
        header->at++;
    if ((size_t)(header->end - header->at) < length || memcmp(header->at, token, length) != 0)
        return false;
    header->at += length;
    return true;
}

static bool npy_string(NpyHeader *header, char *text, size_t room)
{
    npy_accept(header, "u"); /* from Python 2, as is the L after a size */
    if (!npy_accept(header, "'") && !npy_accept(header, "\""))
        return false;
    const char *first = header->at,
               *quote = memchr(first, first[-1], (size_t)(header->end - first));
    if (!quote || (size_t)(quote - first) >= room)
        return false;
    for (; header->at < quote; header->at++)
        *text++ = (char)(*header->at >= ' ' && *header->at <= '~' ? *header->at : '?');
    *text = 0;
    header->at++;
    return true;
}

static bool npy_size(NpyHeader *header, int64_t *size)
{
    const char *first = header->at;
    for (*size = 0; header->at < header->end && *header->at >= '0' && *header->at <= '9';)
        if (__builtin_mul_overflow(*size, 10, size) ||
            __builtin_add_overflow(*size, *header->at++ - '0', size))
            return false;
    bool has_digits = header->at > first;
    npy_accept(header, "L");
    return has_digits;
}

static bool npy_shape(NpyHeader *header, KzData *data)
{
    if (!npy_accept(header, "("))
        return false;
    for (data->rank = 0; !npy_accept(header, ")");) {
        if (data->rank == KZ_MAX_RANK || !npy_size(header, &data->shape[data->rank++]))
            return false;
        if (!npy_accept(header, ","))
            return npy_accept(header, ")");
    }
    return true;
}

/* Gives a bit for the key, or 0 if the item is malformed. */
static unsigned npy_item(NpyHeader *header, KzData *data)
{
    char key[16];
    if (!npy_string(header, key, sizeof key) || !npy_accept(header, ":"))
        return 0;
    if (strcmp(key, "descr") == 0) {
        header->has_fields = npy_accept(header, "[");
        return !header->has_fields && npy_string(header, header->descr, sizeof header->descr);
    }
    if (strcmp(key, "shape") == 0)
        return npy_shape(header, data) ? 2 : 0;
    header->is_fortran = npy_accept(header, "True");
    return strcmp(key, "fortran_order") == 0 && (header->is_fortran || npy_accept(header, "False"))
               ? 4
               : 0;
}

static bool npy_dictionary(NpyHeader *header, KzData *data)
{
    enum { ALL_KEYS = 7 };
    unsigned keys = 0;
    if (!npy_accept(header, "{"))
        return false;
    for (bool closed = false; !closed;) {
        unsigned key = npy_item(header, data);
        bool separated = npy_accept(header, ",");
        closed = npy_accept(header, "}");
        if (!key || (!separated && !closed))
            return false;
        keys |= key;
    }
    return keys == ALL_KEYS && npy_accept(header, "") && header->at == header->end;
}

static bool npy_header(KzReader *reader, NpyHeader *header, KzData *data)
{
    const char *version = reader->at + strlen(KZ_NPY_MARK), *field = version + 2;
    bool has_version = reader->end - version >= 2;
    if (has_version && (version[0] < 1 || version[0] > 3 || version[1] != 0))
        return kz_complain(reader, "expected version 1.0, 2.0 or 3.0 of .npy, found %d.%d",
                           (unsigned char)version[0], (unsigned char)version[1]);
    int width = *version == 1 ? 2 : 4;
    uint32_t length = 0;
    if (has_version && reader->end - field >= width)
        memcpy(&length, field, (size_t)width);
    if (!has_version || reader->end - field < width + (int64_t)length)
        return kz_complain(reader, "the input ends within the header of a .npy array");
    *header = (NpyHeader){.at = field + width, .end = field + width + length};
    if (npy_dictionary(header, data))
        return true;
    return kz_complain(reader, header->has_fields
                                   ? "this .npy array has named fields; save each field by itself"
                                   : "the header of this .npy array is damaged");
}

/* ---- The type ---- */

static const char *npy_kind(const NpyHeader *header)
{
    return header->descr + (*header->descr && strchr("<>|=", *header->descr));
}

static bool npy_element(KzReader *reader, const NpyHeader *header, KzData *data)
{
    const char *kind = npy_kind(header), *contents = "elements that Futhark has no type for";
    const char *remedy = "convert it with astype";
    for (data->element = KZ_BOOL; data->element < KZ_NO_ELEMENT; data->element++)
        if (kind[0] == *kz_element_name(data->element) &&
            kind[1] == '0' + kz_element_bytes(data->element) && !kind[2])
            return true;
    if (*kind == 'O') {
        contents = "pickled Python objects";
        remedy = "save numbers, in rows of one length";
    } else if (*kind == 'c') {
        contents = "complex numbers";
        remedy = "save its real and imag as two arrays";
    } else if (*kind == 'U' || *kind == 'S') {
        contents = "strings";
        remedy = "save their bytes as uint8, or convert them with astype";
    }
    return kz_complain(reader, "this .npy array holds %s (dtype %s); %s", contents, header->descr,
                       remedy);
}

/* No number is converted, since that might lose digits. */
static bool npy_require_type(KzReader *reader, KzLeafType expected, const KzData *data)
{
    if (data->element == expected.element && data->rank == expected.rank)
        return true;
    char wanted[KZ_TYPE_TEXT_BYTES], found[KZ_TYPE_TEXT_BYTES], remedy[64] = "reshape it";
    const char *name = kz_element_name(expected.element);
    const char *family = *name == 'f'   ? "float"
                         : *name == 'i' ? "int"
                         : *name == 'u' ? "uint"
                                        : "b";
    if (data->element != expected.element)
        snprintf(remedy, sizeof remedy, "convert it with astype(\"%s%s\")", family, name + 1);
    return kz_complain(reader, "expected a value of type %s, found a .npy array of type %s; %s",
                       kz_type_text(wanted, expected.element, expected.rank),
                       kz_type_text(found, data->element, data->rank), remedy);
}

/* ---- The elements ---- */

/* Copies them from Fortran's order, in which the first index moves fastest. */
static void npy_transpose(const KzData *data, char *to)
{
    int64_t width = kz_element_bytes(data->element), total = kz_data_bytes(data), from = 0;
    int64_t index[KZ_MAX_RANK], strides[KZ_MAX_RANK];
    for (int d = 0; d < data->rank; d++) {
        index[d] = 0;
        strides[d] = d == 0 ? width : strides[d - 1] * data->shape[d - 1];
    }
    for (int64_t done = 0; done < total; done += width) {
        memcpy(to + done, data->bytes + from, (size_t)width);
        for (int d = data->rank - 1; d >= 0; d--) {
            from += strides[d];
            if (++index[d] < data->shape[d])
                break;
            from -= strides[d] * data->shape[d];
            index[d] = 0;
        }
    }
}

static void npy_swap_bytes(char *bytes, int64_t total, int width)
{
    for (char *element = bytes; element < bytes + total; element += width) {
        for (int i = 0; i < width / 2; i++) {
            char byte = element[i];
            element[i] = element[width - 1 - i];
            element[width - 1 - i] = byte;
        }
    }
}

/* Gives the value bytes of its own, unless those in the input will do. */
static bool npy_normalise(KzReader *reader, const NpyHeader *header, KzData *data)
{
    int64_t total = kz_data_bytes(data);
    bool is_swapped = *header->descr == '>';
    if (total == 0 || !(header->is_fortran || is_swapped || data->element == KZ_BOOL))
        return true;
    char *bytes = malloc((size_t)total);
    if (!bytes)
        return kz_complain(reader, "out of memory");
    if (header->is_fortran)
        npy_transpose(data, bytes);
    else
        memcpy(bytes, data->bytes, (size_t)total);
    if (is_swapped)
        npy_swap_bytes(bytes, total, kz_element_bytes(data->element));
    if (data->element == KZ_BOOL)
        kz_tidy_bools(bytes, bytes, total);
    data->bytes = data->owned = bytes;
    return true;
}

KZ_API bool kz_npy_read(KzReader *reader, const KzLeafType *expected, KzData *data)
{
    NpyHeader header = {0};
    if (!npy_header(reader, &header, data) || !npy_element(reader, &header, data) ||
        (expected && !npy_require_type(reader, *expected, data)))
        return false;
    int64_t bytes = kz_data_bytes(data), left = reader->end - header.end;
    if (bytes < 0)
        return kz_complain(reader, "the shape of this .npy array is too large for any array");
    if (bytes > left)
        return kz_complain(
            reader, "this .npy array is cut short: it has %" PRId64 " of its %" PRId64 " bytes",
            left, bytes);
    data->bytes = header.end;
    if (!npy_normalise(reader, &header, data))
        return false;
    reader->at = header.end + bytes;
    return true;
}
