/* Values in Futhark's text and binary data formats and in NumPy's .npy, for executables and the
 * compiler alike. Neither ever calls setlocale, so numbers are spelt the same everywhere. */
#ifndef KZ_DATA_H
#define KZ_DATA_H

#include "buffer.h"
#include "leaf.h"

/* The binary format keeps the rank in one byte. */
enum { KZ_MAX_RANK = 255, KZ_BINARY_VERSION = 2 };

typedef enum { KZ_TEXT, KZ_BINARY, KZ_NPY } KzFormat;

#define KZ_NPY_MARK "\x93NUMPY"

typedef struct {
    KzElement element;
    int rank;
    int64_t shape[KZ_MAX_RANK];
    const char *bytes; /* row-major, and not aligned; of binary input, a part of that input */
    char *owned;       /* for whoever read the value to free, or null */
} KzData;

KZ_API int64_t kz_data_bytes(const KzData *data);

/* One element, by its address: an integer's bits, extended as its type is, or a float's value. */
KZ_API int64_t kz_element_integer(KzElement element, const char *address);
KZ_API double kz_element_real(KzElement element, const char *address);

/* As in "[][]i32", cut short if the rank is absurd. Gives `text`. */
enum { KZ_TYPE_TEXT_BYTES = 64 };
KZ_API const char *kz_type_text(char *text, KzElement element, int rank);

/* ---- Reading ---- */

typedef struct {
    const char *start, *at, *end;
    bool wraps;          /* numbers out of range wrap or overflow, as test blocks rely on */
    char complaint[256]; /* after a failure, about the input at `at` */
} KzReader;

/* The input must be followed by a zero. */
KZ_API KzReader kz_reader(const char *input, size_t length);

/* Skips blanks and comments, and tells whether any input remains. */
KZ_API bool kz_reader_has_more(KzReader *reader);

/* Leaves a complaint, and gives false. */
KZ_API bool kz_complain(KzReader *reader, const char *format, ...) KZ_PRINTF_LIKE(2);

/* Of `at`, counting from 1. */
KZ_API void kz_reader_position(const KzReader *reader, int *line, int *column);

/* What word processors and web pages put in place of ASCII. Some of it cannot be seen. */
typedef struct {
    const char *first, *last; /* in UTF-8, which sorts as code points do */
    const char *description, *remedy;
} KzStray;

/* The one that the text starts with, or null. */
KZ_API const KzStray *kz_stray(const char *text);

/* Reads a value in any format. Where no type is expected, the first element decides it. */
KZ_API bool kz_data_read(KzReader *reader, const KzLeafType *expected, KzData *data);

/* Its part for a value that begins with KZ_NPY_MARK. */
KZ_API bool kz_npy_read(KzReader *reader, const KzLeafType *expected, KzData *data);

/* Reads a type with its sizes, such as `[2][0]i32`, and leaves the value without bytes. */
KZ_API bool kz_data_read_type(KzReader *reader, KzData *data);

/* Reads all of a file into `input`, and from that one value of each type. If it cannot, it says
 * why on standard error. */
KZ_API bool kz_data_read_arguments(FILE *file, const char *name, KzBuffer *input, KzLeafTypes types,
                                   KzData *arguments);

/* ---- Writing ---- */

/* Spells one element with its suffix, so that it reads back the same. Gives the length. */
KZ_API int kz_element_text(char *text, KzElement element, const char *address);

/* Text ends with a newline. Arrays of unit have no spelling, and are left out. */
KZ_API void kz_data_write(FILE *file, const KzData *data, KzFormat format);

#endif
