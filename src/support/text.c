#include "support/text.h"

#include "support/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for `more` bytes and a terminator, and returns where they go. */
static char *extend(Text *text, size_t more)
{
    if (text->length + more >= text->capacity) {
        text->capacity = 2 * (text->length + more) + 16;
        char *bytes = allocate_plain(text->capacity);
        text->bytes = memcpy(bytes, text_string(text), text->length);
    }
    text->length += more;
    text->bytes[text->length] = 0;
    return text->bytes + text->length - more;
}

void text_write(Text *text, const char *bytes, size_t length)
{
    memcpy(extend(text, length), bytes, length);
}

void text_put(Text *text, const char *string)
{
    text_write(text, string, strlen(string));
}

void text_vformat(Text *text, const char *template, va_list arguments)
{
    char brief[256];
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(brief, sizeof brief, template, arguments);
    if (length < sizeof brief)
        text_write(text, brief, length);
    else
        vsnprintf(extend(text, length), length + 1, template, again);
    va_end(again);
}

void text_format(Text *text, const char *template, ...)
{
    va_list arguments;
    va_start(arguments, template);
    text_vformat(text, template, arguments);
    va_end(arguments);
}

void text_newline(Text *text)
{
    size_t spaces = TEXT_INDENT * (size_t)(text->depth < TEXT_DEEPEST ? text->depth : TEXT_DEEPEST);
    text_put(text, "\n");
    memset(extend(text, spaces), ' ', spaces);
}

void text_quote(Text *text, const char *string)
{
    text_put(text, "\"");
    for (const char *c = string; *c; c++) {
        bool trigraph = *c == '?' && c != string && c[-1] == '?';
        if (*c == '\n')
            text_put(text, "\\n");
        else if (*c == '"' || *c == '\\' || trigraph)
            text_format(text, "\\%c", *c);
        else if (*c < ' ' || *c > '~')
            text_format(text, "\\%03o", (unsigned char)*c);
        else
            *extend(text, 1) = *c;
    }
    text_put(text, "\"");
}

const char *text_string(const Text *text)
{
    return text->bytes ? text->bytes : "";
}

const char *format(const char *template, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, template);
    text_vformat(&text, template, arguments);
    va_end(arguments);
    return text_string(&text);
}

char *string_copy(const char *bytes, size_t length)
{
    return memcpy(allocate_plain(length + 1), bytes, length);
}

bool string_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool string_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), tail = strlen(suffix);
    return length >= tail && string_equal(string + length - tail, suffix);
}

const char *string_trimmed(const char *string)
{
    static const char SPACES[] = " \t\n\v\f\r";
    string += strspn(string, SPACES);
    size_t length = strlen(string);
    while (length > 0 && strchr(SPACES, string[length - 1]))
        length--;
    return string_copy(string, length);
}

const char *string_unmarked(const char *string)
{
    static const char MARK[] = "\xef\xbb\xbf";
    return string + (string_starts_with(string, MARK) ? strlen(MARK) : 0);
}

Strings string_split(const char *string, const char *separators)
{
    Strings pieces = {0};
    while (*(string += strspn(string, separators))) {
        size_t length = strcspn(string, separators);
        PUSH(pieces, string_copy(string, length));
        string += length;
    }
    return pieces;
}

const char *string_join(Strings pieces, const char *separator)
{
    Text text = {0};
    EACH_INDEX (i, pieces)
        text_format(&text, "%s%s", i ? separator : "", pieces.at[i]);
    return text_string(&text);
}

int strings_find(Strings strings, const char *string)
{
    EACH_INDEX (i, strings)
        if (string_equal(strings.at[i], string))
            return i;
    return -1;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

Strings strings_sorted(Strings strings)
{
    Strings sorted = CLONE(strings);
    if (sorted.count > 0)
        qsort(sorted.at, (size_t)sorted.count, sizeof *sorted.at, compare_strings);
    return sorted;
}

bool strings_include(Strings strings, const char *string)
{
    return strings_find(strings, string) >= 0;
}

Strings string_lines(const char *string)
{
    Strings lines = {0};
    while (*string) {
        size_t length = strcspn(string, "\n");
        PUSH(lines, string_copy(string, length - (length > 0 && string[length - 1] == '\r')));
        string += length + (string[length] == '\n');
    }
    return lines;
}
