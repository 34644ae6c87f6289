#include "support/excerpt.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char BOLD[] = "1", RED[] = "1;31", YELLOW[] = "1;33", CYAN[] = "1;36";

bool shows_colours(int descriptor)
{
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && isatty(descriptor);
}

static const char *painted(const char *colour, const char *string)
{
    if (!shows_colours(STDERR_FILENO))
        return string;
    return format("\033[%sm%s\033[0m", colour, string);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* What goes below `line` to mark its bytes from `begin` up to `end`, or at least the first. */
static const char *underline(const char *line, int begin, int end, const char *colour)
{
    Text margin = {0}, marks = {0};
    for (int i = 0; i < begin; i++)
        if (!continues_character(line[i]))
            text_put(&margin, line[i] == '\t' ? "\t" : " ");
    for (int i = begin; i == begin || i < end; i++)
        if (!continues_character(line[i]))
            text_put(&marks, "^");
    return format("%s%s", text_string(&margin), painted(colour, text_string(&marks)));
}

static int at_most(int value, int limit)
{
    return value < limit ? value : limit;
}

/* Of a very long line, only the neighbourhood of the span's start is shown. */
static void write_excerpt(Text *text, Location location, const char *colour)
{
    enum { REACH = 160 };
    const char *line = source_line(location.source, location.line);
    if (!line)
        return;
    int length = (int)strcspn(line, "\r\n");
    int begin = at_most(location.column - 1, length);
    int first = begin > REACH ? begin - REACH / 4 : 0, last = at_most(length, begin + REACH);
    while (first < begin && continues_character(line[first]))
        first++;
    while (last < length && continues_character(line[last]))
        last++;
    int end = location.end_line > location.line ? last : at_most(location.end_column - 1, last);
    text_format(text, "%5d | %.*s\n      | %s\n", location.line, last - first, line + first,
                underline(line + first, begin - first, end - first, colour));
}

const char *excerpt_text(Location location, const char *label, const char *message)
{
    const char *colour = string_equal(label, "note")      ? CYAN
                         : string_equal(label, "warning") ? YELLOW
                                                          : RED;
    Text text = {0};
    text_format(&text, "%s: %s: %s\n",
                painted(BOLD, location.source ? location_text(location) : "kenaz"),
                painted(colour, label), message);
    if (location.source)
        write_excerpt(&text, location, colour);
    return text_string(&text);
}

/* Whether the position is between two bytes of one word. */
static bool splits_word(const char *string, int position)
{
    return position > 0 && isalnum((unsigned char)string[position - 1]) &&
           isalnum((unsigned char)string[position]);
}

static const char *marked_line(const char *label, const char *string, int prefix, int suffix)
{
    const char *line = format("%10s: %s\n", label, string);
    int end = (int)strlen(string) - suffix;
    return end > prefix ? format("%s%12s%s\n", line, "", underline(string, prefix, end, RED))
                        : line;
}

static const char *difference_text(const char *expected, const char *found)
{
    int left = (int)strlen(expected), right = (int)strlen(found), prefix = 0, suffix = 0;
    while (expected[prefix] && expected[prefix] == found[prefix])
        prefix++;
    while (splits_word(expected, prefix) || splits_word(found, prefix))
        prefix--;
    while (prefix + suffix < at_most(left, right) &&
           expected[left - suffix - 1] == found[right - suffix - 1])
        suffix++;
    while (splits_word(expected, left - suffix) || splits_word(found, right - suffix))
        suffix--;
    if (prefix == 0 && suffix == 0)
        prefix = left + right;
    return format("%s%s", marked_line("expected", expected, prefix, suffix),
                  marked_line("found", found, prefix, suffix));
}

static const char *detail_text(Detail detail)
{
    switch (detail.kind) {
    case DETAIL_HINT:
        return format("      %s: %s\n", painted(CYAN, "hint"), detail.text);
    case DETAIL_NOTE:
        return excerpt_text(detail.location, "note", detail.text);
    case DETAIL_FACT:
        return format("%10s: %s\n", detail.label, detail.text);
    case DETAIL_DIFFERENCE:
        return difference_text(detail.label, detail.text);
    default:
        return "";
    }
}

const char *diagnostic_text(Diagnostic diagnostic)
{
    const char *label = diagnostic.is_warning ? "warning" : "error";
    Text text = {0};
    text_put(&text, excerpt_text(diagnostic.location, label, diagnostic.message));
    EACH (detail, diagnostic.details)
        text_put(&text, detail_text(detail));
    return text_string(&text);
}
