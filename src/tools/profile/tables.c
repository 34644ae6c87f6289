#include "tools/profile/tables.h"

#include "support/map.h"

#include <string.h>

/* ---- Cells ---- */

double row_share(const Profile *p, const ProfileRow *row)
{
    return p->microseconds > 0 ? 100 * row->own.microseconds / p->microseconds : 0;
}

static const char *bytes_text(double bytes)
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1000;
    return format("%.3g %s", bytes, UNITS[unit]);
}

/* Its bytes, their rate, and that as a share of the machine's. */
static Strings traffic_cells(const Profile *p, const ProfileRow *row)
{
    ProfileCost cost = row->total;
    Strings cells = LIST(Strings, "", "", "");
    double rate = 1e6 * cost.bytes / cost.microseconds;
    if (cost.bytes > 0)
        cells.at[0] = format("%s%s", row->is_bound ? "≤ " : "", bytes_text(cost.bytes));
    if (cost.bytes > 0 && cost.microseconds > 0)
        cells.at[1] = format("%.1f", rate / 1e9);
    if (*cells.at[1] && p->bytes_per_second > 0)
        cells.at[2] = format("%.0f%%", 100 * rate / p->bytes_per_second);
    return cells;
}

Strings table_cells(const Profile *p, TableKind kind, const ProfileRow *row)
{
    bool has_total = p->threads > 0 && kind == TABLE_OF_ROWS;
    const char *about = row && row->is_sampled ? "~" : "";
    Strings cells = LIST(Strings, row ? format("%.1f%%", row_share(p, row)) : "share");
    PUSH(cells, row ? format("%s%.0f", about, row->own.microseconds) : has_total ? "own μs" : "μs");
    if (has_total)
        PUSH(cells, row ? format("%s%.0f", about, row->total.microseconds) : "total μs");
    PUSH(cells, row ? format("%.0f", row->own.runs) : p->threads > 0 ? "runs" : "launches");
    if (p->threads > 0)
        APPEND(cells, row ? traffic_cells(p, row) : LIST(Strings, "bytes", "GB/s", "bandwidth"));
    return cells;
}

Strings profile_headlines(const Profile *p)
{
    Strings lines = LIST(Strings, format("%.0f μs in all, and at most %.0f bytes in use",
                                         p->microseconds, p->peak_bytes));
    if (p->bytes_per_second > 0)
        PUSH(lines, format("Memory's bandwidth is %.1f GB/s on %d thread%s",
                           p->bytes_per_second / 1e9, p->threads, p->threads == 1 ? "" : "s"));
    return lines;
}

const char *row_whereabouts(const ProfileRow *row, const char *path)
{
    return string_equal(row->place.path, path)
               ? format("in the %s at line %d", row->name, row->place.line)
               : format("in the %s at %s:%d", row->name, row->place.path, row->place.line);
}

/* ---- Text ---- */

static int characters(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static void put_row(Text *text, Strings cells, const char *what, const char *more)
{
    static const int WIDTHS[] = {6, 12}, USUAL_WIDTH = 9;
    EACH_INDEX (i, cells) {
        int room = (i < COUNT_OF(WIDTHS) ? WIDTHS[i] : USUAL_WIDTH) - characters(cells.at[i]);
        text_format(text, "%*s%s ", room > 0 ? room : 0, "", cells.at[i]);
    }
    text_format(text, " %s%s%s\n", what, *more ? "  " : "", more);
}

/* All of them, unless the line has a path. */
static void put_rows(Text *text, const Profile *p, SourceLine line)
{
    put_row(text, table_cells(p, TABLE_OF_ROWS, NULL), p->threads > 0 ? "what" : "kernel", "");
    EACH_SLOT (row, p->rows)
        if (!line.path || (row->place.path && profile_line(p, row->place) == profile_line(p, line)))
            put_row(text, table_cells(p, TABLE_OF_ROWS, row), row->name, row->location);
}

const char *line_details(const Profile *p, SourceLine line)
{
    Text text = {0};
    put_rows(&text, p, line);
    return text_string(&text);
}

/* `files` has the lines of those that have been read. */
static const char *code_at(StringMap *files, SourceLine place)
{
    if (!string_map_get(files, place.path)) {
        Strings read = profiled_source(place.path);
        string_map_put(files, place.path, duplicate(&read, sizeof read));
    }
    Strings lines = *(const Strings *)string_map_get(files, place.path);
    const char *code = place.line > 0 && place.line <= lines.count ? lines.at[place.line - 1] : "";
    return code + strspn(code, " \t");
}

const char *profile_summary(const Profile *p)
{
    Text text = {0};
    text_format(&text, "%s\n%s\n\n", p->title, string_join(profile_headlines(p), "\n"));
    put_rows(&text, p, (SourceLine){0});
    text_put(&text, "\n");
    put_row(&text, table_cells(p, TABLE_OF_LINES, NULL), "line", "");
    StringMap files = {0};
    EACH_SLOT (line, p->lines)
        put_row(&text, table_cells(p, TABLE_OF_LINES, line), line->location,
                code_at(&files, line->place));
    return text_string(&text);
}

const char *report_timeline(const json_t *report)
{
    Text text = {0};
    text_put(&text, "   start, μs  duration, μs  event\n");
    const json_t *events = json_object_get(report, "events");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        text_format(&text, "%12.0f %13.1f  %s  %s\n", member_number(event, "start"),
                    member_number(event, "duration"), member_text(event, "name"),
                    member_text(event, "location"));
    }
    return text_string(&text);
}
