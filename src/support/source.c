#include "support/source.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void find_lines(Source *source)
{
    source->is_ascii = true;
    PUSH(source->lines, source->text);
    for (const char *at = source->text; *at; at++) {
        source->is_ascii &= !(*at & 0x80);
        if (*at == '\n')
            PUSH(source->lines, at + 1);
    }
}

const char *source_line(const Source *source, int line)
{
    if (source->lines.count == 0 && source->text)
        find_lines((Source *)source);
    return 1 <= line && line <= source->lines.count ? source->lines.at[line - 1] : NULL;
}

static const char *resolved_path(const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        return format("%s", real);
    const char *slash = strrchr(path, '/');
    return slash ? format("%s%s", resolved_path(string_copy(path, (size_t)(slash - path))), slash)
                 : path;
}

const char *source_real_path(const Source *source)
{
    if (!source->real_path)
        ((Source *)source)->real_path = resolved_path(source->path);
    return source->real_path;
}

bool sources_are_one_file(const Source *a, const Source *b)
{
    return string_equal(source_real_path(a), source_real_path(b));
}

const char *location_text(Location location)
{
    if (!location.source)
        return "<unknown>";
    return format("%s:%d:%d", location.source->path, location.line, location.column);
}

const char *location_quote(Location location)
{
    const char *begin = source_line(location.source, location.line) + location.column - 1;
    const char *end = source_line(location.source, location.end_line) + location.end_column - 1;
    return string_copy(begin, (size_t)(end - begin));
}

Location location_span(Location first, Location last)
{
    first.end_line = last.end_line;
    first.end_column = last.end_column;
    return first;
}

Location location_start(Location at)
{
    return (Location){at.source, at.line, at.column, at.line, at.column};
}

Location location_end(Location at)
{
    return (Location){at.source, at.end_line, at.end_column, at.end_line, at.end_column};
}

int location_compare(Location a, Location b)
{
    return a.line - b.line ?: a.column - b.column;
}

bool location_contains(Location outer, Location inner)
{
    return location_compare(outer, inner) <= 0 &&
           location_compare(location_end(inner), location_end(outer)) <= 0;
}
