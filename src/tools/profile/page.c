#include "tools/profile/page.h"

#include "support/escape.h"
#include "support/file.h"
#include "tools/profile/tables.h"

#include <string.h>

/* A line that took time has the anchor of its rank. */
static const char *anchor_of(const Profile *p, SourceLine line)
{
    return format("line-%d", (int)(profile_line(p, line) - p->lines.at));
}

static const char *link_to(const Profile *p, const ProfileRow *row, const char *text)
{
    return format("<a href=\"#%s\">%s</a>", anchor_of(p, row->place), html_escaped(text));
}

static void begin_table(Text *page, const Profile *p, TableKind kind, const char *title,
                        Strings headings)
{
    text_format(page, "<h2>%s</h2>\n<table>\n<tr><th>%s\n", html_escaped(title),
                string_join(CONCAT(table_cells(p, kind, NULL), headings), "<th>"));
}

/* A row's bar shows its share. */
static void begin_row(Text *page, const Profile *p, TableKind kind, const ProfileRow *row)
{
    text_format(page, "<tr class=\"cost\" style=\"--share: %.1f%%\"><td>%s", row_share(p, row),
                string_join(table_cells(p, kind, row), "<td>"));
}

static void write_rows(Text *page, const Profile *p)
{
    begin_table(page, p, TABLE_OF_ROWS, p->threads > 0 ? "Nests, copies and loops" : "Kernels",
                LIST(Strings, "name", "source"));
    EACH_SLOT (row, p->rows) {
        begin_row(page, p, TABLE_OF_ROWS, row);
        text_format(page, "<td>%s<td>%s\n", html_escaped(row->name),
                    row->place.path ? link_to(p, row, row->location) : "");
    }
    text_put(page, "</table>\n");
}

/* One without time of its own says which row has it. */
static void write_line(Text *page, const Profile *p, SourceLine line, const char *code)
{
    const ProfileRow *own = profile_line(p, line), *other = profile_row_computing(p, line);
    if (own) {
        begin_row(page, p, TABLE_OF_LINES, own);
        text_format(page, "<td id=\"%s\">", anchor_of(p, line));
    } else {
        text_format(page, "<tr><td class=\"elsewhere\" colspan=\"%d\">%s<td>",
                    table_cells(p, TABLE_OF_LINES, NULL).count,
                    other ? link_to(p, other, row_whereabouts(other, line.path)) : "");
    }
    text_format(page, "%d<td>%s\n", line.line, html_escaped(code));
}

static void write_source(Text *page, const Profile *p, const char *path)
{
    Strings lines = profiled_source(path);
    begin_table(page, p, TABLE_OF_LINES, path,
                LIST(Strings, "line", lines.count > 0 ? "" : "(the file was not found)"));
    EACH_INDEX (i, lines)
        write_line(page, p, (SourceLine){path, i + 1}, lines.at[i]);
    text_put(page, "</table>\n");
}

const char *profile_page(const Profile *p)
{
    Text page = {0};
    text_format(&page, "%s<title>%s</title>\n<h1>%s</h1>\n<p>%s.\n",
                embedded_file("src/tools/profile/profile.html"), html_escaped(p->title),
                html_escaped(p->title), string_join(profile_headlines(p), ". "));
    write_rows(&page, p);
    Strings shown = {0};
    EACH (row, p->rows) {
        EACH (line, CONCAT(LIST(SourceLines, row.place), row.computed)) {
            if (!line.path || strings_include(shown, line.path))
                continue;
            write_source(&page, p, line.path);
            PUSH(shown, line.path);
        }
    }
    return text_string(&page);
}
