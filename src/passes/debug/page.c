/* The page of `kenaz dev --html`. This file writes its data, which page.js displays:
 *
 *   files:   [{path, lines: [text], notes}]. A "place" numbers the lines of all files in turn.
 *   notes:   {line: [share, label, details]}, if there is a profile.
 *   columns: [{title, added, removed, variables, lines}] for IR, and [{title, code}] for C.
 *   variable: [text, family, details, place, the user's name]. A family is one value through
 * passes. line:    [depth, place, marks, position, piece...]. A piece is text, or a variable's
 * number. */
#include "ir/tables/aliases.h"
#include "ir/tables/ranges.h"
#include "passes/debug/compare.h"
#include "passes/debug/debug.h"
#include "support/file.h"

#include <string.h>

enum { MARK_ADDED = 1, MARK_DOOMED = 2 };

typedef struct {
    const char *title;
    Listing listing;
    ListingDiff comparison; /* with the column before */
} Column;

typedef struct {
    int lines_before, line_count;
} ShownFile;

typedef struct {
    Observer observer;
    const char *function;
    VEC(Column) columns;
    Strings unchanging; /* the steps without a column */
    Text code, files;
    StringMap shown_files;
    int line_count;
    IdMap families;      /* by variable */
    StringMap namesakes; /* families by name and position */
    LineNotes (*notes_of)(const void *context, const char *path);
    const void *context;
} Page;

/* A JSON string that is safe inside a script element. The browser deals with bad UTF-8. */
static void put_string(Text *text, const char *string)
{
    text_put(text, "\"");
    for (const char *c = string; *c; c++) {
        if ((unsigned char)*c < ' ' || strchr("\"\\<", *c))
            text_format(text, "\\u%04x", *c);
        else
            text_write(text, c, 1);
    }
    text_put(text, "\"");
}

static void put_strings(Text *text, Strings strings)
{
    text_put(text, "[");
    EACH_INDEX (i, strings) {
        text_put(text, i ? "," : "");
        put_string(text, strings.at[i]);
    }
    text_put(text, "]");
}

/* ---- Collecting ---- */

static void add_column(Observer *observer, const PassRun *step)
{
    Page *page = (Page *)observer;
    Tables analyses = LIST(Tables, &table_aliases, &table_ranges);
    const Program *viewed = program_viewed(step->after, (DumpOptions){analyses, page->function});
    Column column = {step->label, program_listing(viewed, analyses)};
    column.listing.at[0].pieces.at[0].text =
        format("lore %s", lore_name(lore_without_derived(viewed->lore)));
    if (step->pass) {
        column.comparison = listing_compare(LAST(page->columns).listing, column.listing);
        if (column.comparison.added + column.comparison.removed == 0)
            return PUSH(page->unchanging, step->label);
    }
    PUSH(page->columns, column);
}

Observer *observe_page(const char *function)
{
    return &NEW(Page, {NULL, add_column}, function)->observer;
}

void page_add_code(Observer *page, const char *title, const char *code)
{
    Text *text = &((Page *)page)->code;
    text_format(text, ",\n{\"title\":\"%s\",\"code\":", title);
    put_string(text, code);
    text_put(text, "}");
}

void page_annotate(Observer *page, LineNotes (*notes_of)(const void *context, const char *path),
                   const void *context)
{
    ((Page *)page)->notes_of = notes_of;
    ((Page *)page)->context = context;
}

/* ---- Writing ---- */

static void put_notes(Text *text, LineNotes notes)
{
    text_put(text, ",\"notes\":{");
    EACH_SLOT (note, notes) {
        text_format(text, "%s\"%d\":[%.0f,", note == notes.at ? "" : ",", note->line, note->share);
        put_string(text, note->label);
        text_put(text, ",");
        put_string(text, note->details);
        text_put(text, "]");
    }
    text_put(text, "}");
}

/* A file joins the page when it is first mentioned. 0 is no place. */
static int place_of(Page *page, Location location)
{
    const Source *source = location.source;
    if (!source)
        return 0;
    ShownFile *file = string_map_get(&page->shown_files, source->path);
    if (!file) {
        const Source *readable = source->text ? source : source_read(source->path);
        Strings lines = string_lines(readable ? readable->text : "");
        file = NEW(ShownFile, page->line_count, lines.count);
        string_map_put(&page->shown_files, source->path, file);
        page->line_count += lines.count;
        text_put(&page->files, page->files.length ? ",\n{\"path\":" : "{\"path\":");
        put_string(&page->files, source->path);
        text_put(&page->files, ",\"lines\":");
        put_strings(&page->files, lines);
        if (page->notes_of)
            put_notes(&page->files, page->notes_of(page->context, source->path));
        text_put(&page->files, "}");
    }
    return location.line <= file->line_count ? file->lines_before + location.line : 0;
}

/* A variable belongs with its ancestor, or else with those of the same name and position. */
static int family_of(Page *page, const Column *column, const Var *var, Location location)
{
    const Var *ancestor = id_map_get(&column->comparison.ancestors, var->id);
    const char *key = format("%s %s", var->name ?: "", location_text(location));
    const int *family = ancestor ? id_map_get(&page->families, ancestor->id) : NULL;
    if (!family && var->name)
        family = string_map_get(&page->namesakes, key);
    family = family ?: NEW(int, page->families.count);
    id_map_put(&page->families, var->id, family);
    string_map_put(&page->namesakes, key, family);
    return *family;
}

/* Gives their numbers, by id. */
static IdMap write_variables(Page *page, Text *text, const Column *column)
{
    IdMap numbers = {0};
    EACH (line, column->listing) {
        EACH (piece, line.pieces) {
            if (!piece.details)
                continue;
            text_format(text, "%s[\"%s\",%d,", numbers.count ? "," : "", piece.text,
                        family_of(page, column, piece.var, line.location));
            put_string(text, piece.details);
            text_format(text, ",%d,\"%s\"]", place_of(page, line.location), piece.var->name ?: "");
            id_map_put(&numbers, piece.var->id, NEW(int, numbers.count));
        }
    }
    return numbers;
}

static void write_line(Page *page, Text *text, ListedLine line, int marks, const IdMap *numbers)
{
    text_format(text, "[%d,%d,%d,", line.depth, place_of(page, line.location), marks);
    put_string(text, line.position ?: "");
    EACH (piece, line.pieces) {
        const int *number = piece.var ? id_map_get(numbers, piece.var->id) : NULL;
        text_put(text, ",");
        if (number)
            text_format(text, "%d", *number);
        else
            put_string(text, piece.text);
    }
    text_put(text, "]");
}

static void write_column(Page *page, Text *text, const Column *column)
{
    bool first = column == page->columns.at, last = column == &LAST(page->columns);
    text_format(text, "%s{\"title\":\"%s\",\"added\":%d,\"removed\":%d,\"variables\":[",
                first ? "" : ",\n", column->title, column->comparison.added,
                column->comparison.removed);
    IdMap numbers = write_variables(page, text, column);
    text_put(text, "],\"lines\":[");
    EACH_INDEX (i, column->listing) {
        int marks = (!first && column->comparison.twins.at[i] < 0 ? MARK_ADDED : 0) |
                    (!last && !column[1].comparison.survives.at[i] ? MARK_DOOMED : 0);
        text_put(text, i ? "," : "");
        write_line(page, text, column->listing.at[i], marks, &numbers);
    }
    text_put(text, "]}");
}

static const char *page_data(Page *page, const char *title)
{
    Text text = {0};
    text_put(&text, "{\"title\":");
    put_string(&text, title);
    text_put(&text, ",\"unchanging\":");
    put_strings(&text, page->unchanging);
    text_put(&text, ",\"columns\":[\n");
    EACH_SLOT (column, page->columns)
        write_column(page, &text, column);
    text_format(&text, "%s],\n\"files\":[%s]}", text_string(&page->code),
                text_string(&page->files));
    return text_string(&text);
}

const char *page_text(Observer *page, const char *title)
{
    return format(
        "%s<style>\n%s</style>\n"
        "<script id=\"data\" type=\"application/json\">%s</script>\n<script>\n%s</script>\n",
        embedded_file("src/passes/debug/page.html"), embedded_file("src/passes/debug/page.css"),
        page_data((Page *)page, title), embedded_file("src/passes/debug/page.js"));
}
