/* Strings, and the writer behind everything that the compiler prints. */
#pragma once

#include "support/vec.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* A growing string. A zeroed one is empty. */
typedef struct {
    char *bytes;
    size_t length;
    size_t capacity;
    int depth; /* of indentation, for text_newline */
} Text;

void text_write(Text *text, const char *bytes, size_t length);
void text_put(Text *text, const char *string);
void text_format(Text *text, const char *template, ...) PRINTF_LIKE(2);
void text_vformat(Text *text, const char *template, va_list arguments);

/* Ends the line, and indents the next by `depth` times TEXT_INDENT spaces. Indentation stops
 * growing at TEXT_DEEPEST, or else deep nesting would make the text quadratic. */
enum { TEXT_INDENT = 4, TEXT_DEEPEST = 32 };
void text_newline(Text *text);

/* Writes `string` as a C string literal, whatever bytes it holds. */
void text_quote(Text *text, const char *string);

/* What has been written so far, with a terminating zero. */
const char *text_string(const Text *text);

const char *format(const char *template, ...) PRINTF_LIKE(1);

/* In a function with such arguments: `format` of them. */
#define FORMAT_ARGUMENTS(template)                  \
    ({                                              \
        Text text_ = {0};                           \
        va_list arguments_;                         \
        va_start(arguments_, template);             \
        text_vformat(&text_, template, arguments_); \
        va_end(arguments_);                         \
        text_string(&text_);                        \
    })

char *string_copy(const char *bytes, size_t length);
bool string_equal(const char *a, const char *b);
bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);

/* Without the white space at its ends. */
const char *string_trimmed(const char *string);

/* What follows its byte-order mark, or all of it. */
const char *string_unmarked(const char *string);

/* The pieces between any of the bytes in `separators`, without the empty ones. */
Strings string_split(const char *string, const char *separators);
const char *string_join(Strings pieces, const char *separator);

/* The position of a string in a list, or -1. */
int strings_find(Strings strings, const char *string);
bool strings_include(Strings strings, const char *string);

/* A copy, in the order of strcmp. */
Strings strings_sorted(Strings strings);

/* Every line, empty or not, without its LF or CRLF. */
Strings string_lines(const char *string);
