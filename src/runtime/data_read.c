#include "data.h"
#include "number.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Scanning and complaining ---- */

static bool skip_text(KzReader *reader, const char *text)
{
    bool present = *reader->at == *text && strncmp(reader->at, text, strlen(text)) == 0;
    reader->at += present ? strlen(text) : 0;
    return present;
}

/* Files that were joined with `cat` have byte-order marks in the middle too. */
KZ_API bool kz_reader_has_more(KzReader *reader)
{
    for (;;) {
        if (*reader->at == ' ' || (*reader->at >= '\t' && *reader->at <= '\r'))
            reader->at++;
        else if (skip_text(reader, "--"))
            reader->at += strcspn(reader->at, "\r\n");
        else if (!skip_text(reader, "\xef\xbb\xbf"))
            return reader->at < reader->end;
    }
}

KZ_API KzReader kz_reader(const char *input, size_t length)
{
    return (KzReader){input, input, input + length, false, ""};
}

KZ_API void kz_reader_position(const KzReader *reader, int *line, int *column)
{
    *line = *column = 1;
    for (const char *c = reader->start; c < reader->at; c++) {
        bool ends_line = *c == '\n' || (*c == '\r' && c[1] != '\n');
        *line += ends_line;
        *column = ends_line ? 1 : *column + 1;
    }
}

static bool skip_token(KzReader *reader, const char *token)
{
    return kz_reader_has_more(reader) && skip_text(reader, token);
}

static size_t word_length(const char *word)
{
    const char *c = word;
    while ((*c >= '0' && *c <= '9') || ((*c | ' ') >= 'a' && (*c | ' ') <= 'z') || *c == '.' ||
           *c == '_' || *c == '+' || (*c == '-' && c[1] != '-'))
        c++;
    return (size_t)(c - word);
}

KZ_API bool kz_complain(KzReader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->complaint, sizeof reader->complaint, format, arguments);
    va_end(arguments);
    return false;
}

static bool refuse_rank(KzReader *reader)
{
    return kz_complain(reader, "an array has at most %d dimensions", KZ_MAX_RANK);
}

KZ_API const KzStray *kz_stray(const char *text)
{
    static const KzStray STRAYS[] = {
        {"\u00a0", "\u00a0", "a non-breaking space", "use a plain space"},
        {"\u202f", "\u202f", "a non-breaking space", "use a plain space"},
        {"\u2000", "\u200a", "a typographic space", "use a plain space"},
        {"\u200b", "\u200f", "an invisible character", "delete it"},
        {"\ufeff", "\ufeff", "a byte-order mark", "delete it"},
        {"\u2010", "\u2015", "a typographic dash", "use `-`, or `--` for a comment"},
        {"\u2212", "\u2212", "a typographic minus sign", "use `-`"},
        {"\u2018", "\u201b", "a typographic quote", "use `'` or `\"`"},
        {"\u201c", "\u201f", "a typographic quote", "use `\"`"},
        {"\u2026", "\u2026", "a typographic ellipsis", "use `...`"},
        {"\u2192", "\u2192", "a typographic arrow", "use `->`"},
        {"\xff\xfe", "\xff\xfe", "UTF-16 text", "save it as UTF-8"},
        {"\xfe\xff", "\xfe\xff", "UTF-16 text", "save it as UTF-8"},
    };
    for (const KzStray *s = STRAYS; s < STRAYS + sizeof STRAYS / sizeof *s; s++)
        if (strncmp(text, s->first, strlen(s->first)) >= 0 &&
            strncmp(text, s->last, strlen(s->last)) <= 0)
            return s;
    return NULL;
}

/* Whether the input opens with two lines of text that have separators and no brackets. */
static bool is_table(const KzReader *reader)
{
    int rows = 0;
    for (const char *line = reader->start; *line && rows < 2; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "\r\n");
        if (strcspn(line, "[({") < length)
            return false;
        rows += strncmp(line, "--", 2) != 0 && strcspn(line, ",;") < length;
        line += length;
    }
    return rows == 2;
}

/* For what is right in another notation. */
static const char *advice_on(const KzReader *reader)
{
    const char *at = reader->at;
    if (is_table(reader))
        return "; this looks like CSV: make a .npy file of it, with numpy.loadtxt and numpy.save";
    if (*at == ',')
        return "; commas only separate the elements of arrays, and decimals take a point";
    if (*at == '(' || *at == '{')
        return "; write the members of a tuple or record one after another";
    at += *at == '-';
    if (strncasecmp(at, "nan", 3) == 0 || strncasecmp(at, "inf", 3) == 0)
        return "; write these with their type, as in f64.nan and -f32.inf";
    return "";
}

static bool expected(KzReader *reader, const char *what)
{
    if (!kz_reader_has_more(reader))
        return kz_complain(reader, "expected %s, found the end of the input", what);
    const char *at = reader->at;
    int length = word_length(at) > 40 ? 40 : (int)word_length(at);
    const KzStray *stray = kz_stray(at);
    if (strncmp(at, "PK\3\4", 4) == 0 || strncmp(at, "PK\5\6", 4) == 0)
        return kz_complain(reader,
                           "expected %s, found a zip archive, such as a .npz file; pass "
                           "its arrays in order, as in `unzip -p FILE x.npy y.npy`",
                           what);
    if (strncmp(at, KZ_NPY_MARK, strlen(KZ_NPY_MARK)) == 0)
        return kz_complain(reader, "expected %s, found a .npy array", what);
    if (stray)
        return kz_complain(reader, "expected %s, found %s; %s", what, stray->description,
                           stray->remedy);
    if (*at < ' ' || *at > '~')
        return kz_complain(reader, "expected %s, found the byte 0x%02x", what, (unsigned char)*at);
    return kz_complain(reader, "expected %s, found '%.*s'%s", what, length ? length : 1, at,
                       advice_on(reader));
}

/* ---- The text format ---- */

/* A value being read. Its element type, rank and extents are each fixed by their first evidence,
 * and until then are KZ_NO_ELEMENT or negative. */
typedef struct {
    KzReader *reader;
    KzData *data;
    KzBuffer elements;
} Reading;

static bool expected_row(Reading *reading, int depth)
{
    const KzData *data = reading->data;
    char type[KZ_TYPE_TEXT_BYTES], what[2 * KZ_TYPE_TEXT_BYTES];
    if (data->element == KZ_NO_ELEMENT)
        return expected(reading->reader, "a value");
    snprintf(what, sizeof what, "a value of type %s",
             kz_type_text(type, data->element, data->rank - depth));
    return expected(reading->reader, what);
}

/* Holds the row at `start`, of dimension `depth`, to this element type and total rank. */
static bool settle_type(Reading *reading, const char *start, int depth, KzElement element, int rank)
{
    KzData *data = reading->data;
    char wanted[KZ_TYPE_TEXT_BYTES], found[KZ_TYPE_TEXT_BYTES];
    if (rank > KZ_MAX_RANK)
        return refuse_rank(reading->reader);
    if (data->element == KZ_NO_ELEMENT) {
        data->element = element;
        data->rank = rank;
    }
    if (data->element == element && data->rank == rank)
        return true;
    reading->reader->at = start;
    return kz_complain(reading->reader, "expected a value of type %s, found a value of type %s",
                       kz_type_text(wanted, data->element, data->rank - depth),
                       kz_type_text(found, element, rank - depth));
}

static bool settle_extent(Reading *reading, const char *start, int depth, int64_t extent)
{
    int64_t *known = &reading->data->shape[depth];
    if (*known < 0)
        *known = extent;
    if (*known == extent)
        return true;
    reading->reader->at = start;
    return kz_complain(reading->reader,
                       "the array is ragged: expected a row of length %" PRId64
                       ", like those before, found one of length %" PRId64,
                       *known, extent);
}

static bool read_element(Reading *reading, int depth)
{
    KzReader *reader = reading->reader;
    KzData *data = reading->data;
    size_t length = word_length(reader->at);
    if (data->element == KZ_NO_ELEMENT) {
        data->element = kz_number_element(reader->at, length);
        data->rank = depth;
    }
    if (data->element == KZ_NO_ELEMENT || data->rank != depth)
        return expected_row(reading, depth);

    uint64_t bits;
    KzNumberVerdict verdict = kz_number_parse(reader->at, length, data->element, &bits);
    if (verdict == KZ_NUMBER_MALFORMED)
        return expected_row(reading, depth);
    if (verdict == KZ_NUMBER_OUT_OF_RANGE && !reader->wraps)
        return kz_complain(reader, "%.*s is out of range for %s", length > 40 ? 40 : (int)length,
                           reader->at, kz_element_name(data->element));
    kz_buffer_write(&reading->elements, &bits, (size_t)kz_element_bytes(data->element));
    reader->at += length;
    return true;
}

/* type ::= ("[" size "]")* element */
KZ_API bool kz_data_read_type(KzReader *reader, KzData *data)
{
    *data = (KzData){KZ_NO_ELEMENT, 0, {0}, NULL, NULL};
    while (skip_token(reader, "[")) {
        if (data->rank == KZ_MAX_RANK)
            return refuse_rank(reader);
        uint64_t extent;
        size_t length = kz_reader_has_more(reader) ? word_length(reader->at) : 0;
        if (kz_number_parse(reader->at, length, KZ_I64, &extent) != KZ_NUMBER_FINE ||
            extent > INT64_MAX)
            return expected(reader, "a size");
        reader->at += length;
        data->shape[data->rank++] = (int64_t)extent;
        if (!skip_token(reader, "]"))
            return expected(reader, "']'");
    }
    size_t length = kz_reader_has_more(reader) ? word_length(reader->at) : 0;
    data->element = kz_element_named(reader->at, length);
    if (data->element == KZ_NO_ELEMENT)
        return expected(reader, "an element type, such as i32");
    reader->at += length;
    return true;
}

/* empty ::= "empty" "(" type ")" */
static bool read_empty(Reading *reading, const char *start, int depth)
{
    KzReader *reader = reading->reader;
    KzData type;
    if (!skip_token(reader, "("))
        return expected(reader, "'('");
    if (!kz_data_read_type(reader, &type))
        return false;
    if (kz_data_bytes(&type) != 0)
        return kz_complain(reader, "expected a size of 0 in the type of an empty array");
    if (!skip_token(reader, ")"))
        return expected(reader, "')'");
    bool fits = settle_type(reading, start, depth, type.element, depth + type.rank);
    for (int i = 0; fits && i < type.rank; i++)
        fits = settle_extent(reading, start, depth + i, type.shape[i]);
    return fits;
}

/* string ::= '"' (byte | "\" escape)* '"' */
static bool read_string(Reading *reading, const char *start, int depth)
{
    static const char ESCAPES[] = "nrt\\\"'", MEANINGS[] = "\n\r\t\\\"'";
    KzReader *reader = reading->reader;
    int64_t length = 0;
    for (; !skip_text(reader, "\""); reader->at++, length++) {
        const char *byte = reader->at;
        if (*byte == 0 || *byte == '\n')
            return kz_complain(reader, "expected '\"' before the end of the line");
        if (skip_text(reader, "\\")) {
            const char *escape = memchr(ESCAPES, *reader->at, sizeof ESCAPES - 1);
            if (!escape)
                return expected(reader, "one of n r t \\ \" ' after a backslash");
            byte = &MEANINGS[escape - ESCAPES];
        }
        kz_buffer_write(&reading->elements, byte, 1);
    }
    return settle_type(reading, start, depth, KZ_U8, depth + 1) &&
           settle_extent(reading, start, depth, length);
}

/* row ::= element | string | empty | "[" row ("," row)* ","? "]" */
static bool read_row(Reading *reading, int depth)
{
    KzReader *reader = reading->reader;
    kz_reader_has_more(reader);
    const char *start = reader->at;
    if (skip_text(reader, "empty"))
        return read_empty(reading, start, depth);
    if (skip_text(reader, "\""))
        return read_string(reading, start, depth);
    if (depth == KZ_MAX_RANK && *start == '[')
        return refuse_rank(reader);
    if (depth == reading->data->rank || !skip_text(reader, "["))
        return read_element(reading, depth);
    if (skip_token(reader, "]")) {
        reader->at = start;
        return kz_complain(reader, "expected an empty array with its type, as in empty([0]i32)");
    }

    int64_t count = 0;
    for (bool closed = false; !closed; count++) {
        if (!read_row(reading, depth + 1))
            return false;
        bool separated = skip_token(reader, ",");
        closed = skip_token(reader, "]");
        if (!separated && !closed)
            return expected(reader, "',' or ']'");
    }
    return settle_extent(reading, start, depth, count);
}

/* ---- The binary format ---- */

/* "b" version rank type[4] extent[8 * rank] element* */
static bool read_binary(Reading *reading)
{
    enum { HEADER_BYTES = 7 };
    KzReader *reader = reading->reader;
    KzData *data = reading->data;
    const char *start = reader->at;
    int64_t left = reader->end - start - HEADER_BYTES;
    if (left < 0 || left < 8 * (int64_t)(unsigned char)start[2])
        return kz_complain(reader, "the input ends within the header of a binary value");
    if (start[1] != KZ_BINARY_VERSION)
        return kz_complain(reader, "expected version %d of the binary format, found version %d",
                           KZ_BINARY_VERSION, start[1]);

    int rank = (unsigned char)start[2];
    size_t padding = start[3] != ' ' ? 0 : start[4] != ' ' ? 1 : 2;
    KzElement element = kz_element_named(start + 3 + padding, 4 - padding);
    if (element == KZ_NO_ELEMENT)
        return kz_complain(reader, "expected an element type in the header of a binary value");
    if (!settle_type(reading, start, 0, element, rank))
        return false;

    size_t shape_bytes = sizeof *data->shape * (size_t)rank;
    memcpy(data->shape, start + HEADER_BYTES, shape_bytes);
    data->bytes = start + HEADER_BYTES + shape_bytes;
    left -= (int64_t)shape_bytes;
    int64_t bytes = kz_data_bytes(data);
    if (bytes < 0)
        return kz_complain(reader, "the shape of a binary value is too large for any array");
    if (bytes > left)
        return kz_complain(reader, "expected %" PRId64 " bytes of binary data, found only %" PRId64,
                           bytes, left);
    for (int64_t i = 0; element == KZ_BOOL && i < bytes; i++)
        if (data->bytes[i] & ~1)
            return kz_complain(reader, "expected 0 or 1 in each byte of a binary bool value");
    reader->at = data->bytes + bytes;
    return true;
}

/* ---- Values and arguments ---- */

KZ_API bool kz_data_read(KzReader *reader, const KzLeafType *expected, KzData *data)
{
    Reading reading = {reader, data, {0}};
    data->element = expected ? expected->element : KZ_NO_ELEMENT;
    data->rank = expected ? expected->rank : KZ_MAX_RANK;
    data->bytes = data->owned = NULL;
    memset(data->shape, -1, sizeof data->shape);
    if (data->rank > KZ_MAX_RANK || (data->element == KZ_UNIT && data->rank > 0))
        return kz_complain(reader, "a value of this type can only be passed to a library");
    if (data->element == KZ_UNIT)
        return true;
    if (kz_reader_has_more(reader) && *reader->at == 'b' && (unsigned char)reader->at[1] < '\t')
        return read_binary(&reading);
    if (strncmp(reader->at, KZ_NPY_MARK, strlen(KZ_NPY_MARK)) == 0)
        return kz_npy_read(reader, expected, data);

    if (read_row(&reading, 0) &&
        (!reading.elements.failed || kz_complain(reader, "out of memory"))) {
        data->bytes = data->owned = reading.elements.bytes;
        return true;
    }
    free(reading.elements.bytes);
    return false;
}

KZ_API bool kz_data_read_arguments(FILE *file, const char *name, KzBuffer *input, KzLeafTypes types,
                                   KzData *arguments)
{
    if (types.count == 0)
        return true;
    if (!kz_buffer_read(input, file)) {
        fprintf(stderr, "Error: cannot read %s: %s\n", name, strerror(errno));
        return false;
    }
    KzReader reader = kz_reader(input->bytes, input->length);
    int done = 0, line, column;
    while (done < types.count && kz_data_read(&reader, &types.at[done], &arguments[done]))
        done++;
    if (done == types.count &&
        (!kz_reader_has_more(&reader) || expected(&reader, "the end of the input")))
        return true;
    kz_reader_position(&reader, &line, &column);
    fprintf(stderr, "%s:%d:%d: error: %s (%s argument %d of %d)\n", name, line, column,
            reader.complaint, done < types.count ? "in" : "after", done + (done < types.count),
            types.count);
    return false;
}
