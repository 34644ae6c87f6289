/* Each series goes to gnuplot as a file with a column for each of its arrays. */
#include "support/cleanup.h"
#include "support/file.h"
#include "tools/literate/directive.h"
#include "tools/script/media.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Between single quotes, gnuplot substitutes and runs nothing. */
static const char *quoted(const char *string)
{
    Text text = {0};
    for (const char *c = string; *c; c++)
        text_format(&text, *c == '\'' ? "'%c" : "%c", *c);
    return format("'%s'", text_string(&text));
}

static Dataset columns_of(const Item *series)
{
    Dataset columns = {0};
    EACH (part,
          item_is_tuple(series) && series->parts.count > 0 ? series->parts : LIST(Items, series)) {
        const KzData *column = item_data(part, KZ_NO_ELEMENT);
        if (!column || column->rank != 1 || column->element == KZ_BOOL)
            fatal_error("a series to plot is a tuple of arrays of numbers, not %s",
                        item_type_text(series));
        PUSH(columns, column);
        if (column->shape[0] != columns.at[0]->shape[0])
            fatal_error("the arrays of a series must have one length, unlike in %s",
                        item_type_text(series));
    }
    return columns;
}

/* Gives the file's path, quoted. gnuplot leaves out a point that is not a number. */
static const char *write_table(Dataset columns, int position)
{
    Text table = {0};
    for (int64_t i = 0; i < columns.at[0]->shape[0]; i++) {
        EACH (column, columns) {
            const char *address = column->bytes + i * kz_element_bytes(column->element);
            double real = number_at(column->element, address).real;
            text_format(&table, "%.17g ", isfinite(real) ? real : NAN);
        }
        text_put(&table, "\n");
    }
    const char *path = scratch_path(format("series-%d", position));
    file_write(path, text_string(&table), table.length);
    return quoted(path);
}

static bool is_labelled(const Item *value)
{
    return value->kind == ITEM_RECORD && !item_is_tuple(value);
}

static const char *plot_command(const Item *value)
{
    Strings curves = {0};
    EACH (series, is_labelled(value) ? value->parts : LIST(Items, value)) {
        Dataset columns = columns_of(series);
        if (columns.count != 2)
            fatal_error(":plot2d takes a pair of arrays, or a record of pairs, not %s",
                        item_type_text(value));
        const char *title = is_labelled(value) ? value->labels.at[curves.count] : "";
        PUSH(curves, format("%s using 1:2 with lines title %s noenhanced",
                            write_table(columns, curves.count), quoted(title)));
    }
    return format("set key outside\nplot %s\n", string_join(curves, ", "));
}

static const char *assignments(const Item *value)
{
    if (!is_labelled(value))
        fatal_error(":gnuplot takes a record of series, not %s", item_type_text(value));
    Text text = {0};
    EACH_INDEX (i, value->parts) {
        const char *name = value->labels.at[i];
        if (strchr(name, '\'') || isdigit((unsigned char)*name))
            fatal_error("a variable of gnuplot cannot have the name `%s`", name);
        text_format(&text, "; %s = %s", name, write_table(columns_of(value->parts.at[i]), i));
    }
    return text_string(&text);
}

static const char *terminal_for(const char *extension)
{
    static const struct {
        const char *extension, *terminal;
    } FORMATS[] = {
        {"gif", "gif"}, {"jpeg", "jpeg"}, {"jpg", "jpeg"}, {"pdf", "pdfcairo"}, {"svg", "svg"},
    };
    for (int i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(extension, FORMATS[i].extension) == 0)
            return FORMATS[i].terminal;
    return "png";
}

/* The setup is an argument, so that gnuplot's messages count only the lines of the commands. */
Exhibit plot_draw(const Directive *d, const Item *value)
{
    const char *terminal = terminal_for(d->extension ?: "png");
    double unit = string_equal(terminal, "pdfcairo") ? 96 : 1; /* an inch, in pixels */
    const char *setup =
        format("set terminal %s size %.9g,%.9g%s", terminal, (double)(d->size[0] ?: 640) / unit,
               (double)(d->size[1] ?: 480) / unit, d->commands ? assignments(value) : "");
    Text commands = {0};
    text_put(&commands, d->commands ?: plot_command(value));
    Strings command = LIST(Strings, "gnuplot", "--default-settings", "-e", setup, "/dev/stdin");
    Text picture = media_tool_run(command, commands, "draw this");
    if (picture.length == 0)
        fatal_error("gnuplot drew nothing; use `plot` or `splot`, and no `set output`");
    return (Exhibit){picture, string_starts_with(picture.bytes, "<?xml") ? "plot.svg" : "plot.png"};
}
