#include "tools/literate/directive.h"

#include "runtime/options.h"

#include <ctype.h>
#include <string.h>

/* Reads a copy of the comment in which spaces replace each `--`, so that positions stay true. */
typedef struct {
    const Source *source;
    const char *at;
} DirectiveReader;

static const char BLANKS[] = " \t\n";

static Location span(const DirectiveReader *r, const char *begin, size_t length)
{
    int line = 1, column = 1;
    for (const char *c = r->source->text; c < begin; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + 1;
    }
    return (Location){r->source, line, column, line, column + (int)length};
}

/* The text between two places, with blanks for all that comes before it. */
static const char *in_place(const DirectiveReader *r, const char *begin, const char *end)
{
    Location start = span(r, begin, 0);
    Text text = {0};
    for (int line = 1; line < start.line; line++)
        text_put(&text, "\n");
    text_format(&text, "%*s%.*s", start.column - 1, "", (int)(end - begin), begin);
    return text_string(&text);
}

static const char *trimmed(const char *begin, const char *end)
{
    return string_trimmed(string_copy(begin, (size_t)(end - begin)));
}

/* ---- Parameters ---- */

static bool is_extension(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c))
            return false;
    return *text;
}

static bool take_file(Directive *d, const char *name)
{
    const char *dot = strrchr(name, '.');
    d->file = name;
    d->extension = d->extension ?: dot && is_extension(dot + 1) ? dot + 1 : NULL;
    return *name && *name != '.' && !strpbrk(name, "/ \t");
}

static bool take_extension(Directive *d, const char *name)
{
    d->extension = name;
    return is_extension(name);
}

static bool take_rate(Directive *d, const char *number)
{
    return kz_take_count(&d->rate, number) && d->rate > 0;
}

static int flag_named(const char *word)
{
    return strings_find(LIST(Strings, "false", "true"), word) + FLAG_FALSE;
}

static bool take_repeat(Directive *d, const char *word)
{
    return (d->repeat = flag_named(word)) != FLAG_UNSET;
}

static bool take_autoplay(Directive *d, const char *word)
{
    return (d->autoplay = flag_named(word)) != FLAG_UNSET;
}

static bool take_size(Directive *d, const char *pair)
{
    Strings numbers = string_split(pair, "(, )");
    return numbers.count == 2 && kz_take_count(&d->size[0], numbers.at[0]) &&
           kz_take_count(&d->size[1], numbers.at[1]) && d->size[0] > 0 && d->size[1] > 0;
}

static const struct {
    const char *name, *expected;
    bool (*take)(Directive *directive, const char *value);
} PARAMETERS[] = {
    {"file", "a file's name, without a directory, a space or a dot at its start", take_file},
    {"format", "a format such as webm or gif", take_extension},
    {"codec", "a codec such as wav, ogg or mp3", take_extension},
    {"fps", "a positive whole number", take_rate},
    {"sampling_frequency", "a positive whole number", take_rate},
    {"repeat", "true or false", take_repeat},
    {"loop", "true or false", take_repeat},
    {"autoplay", "true or false", take_autoplay},
    {"size", "(WIDTH, HEIGHT)", take_size},
};

static const struct {
    const char *name, *parameters;
} KINDS[] = {
    [DIRECTIVE_SHOW] = {"", ""},
    [DIRECTIVE_IMG] = {":img", "file"},
    [DIRECTIVE_VIDEO] = {":video", "fps, format, repeat, loop, autoplay, file"},
    [DIRECTIVE_AUDIO] = {":audio", "sampling_frequency, codec, file"},
    [DIRECTIVE_PLOT2D] = {":plot2d", "size, file"},
    [DIRECTIVE_GNUPLOT] = {":gnuplot", ""},
};

/* parameter ::= name (":" | "=") the rest of the line */
static void parse_parameter(DirectiveReader *r, Directive *d)
{
    const char *allowed = KINDS[d->kind].parameters, *end = strchrnul(r->at, '\n');
    const char *name = string_copy(r->at, strcspn(r->at, ":= \t\n"));
    Location location = span(r, r->at, strlen(name));
    if (!strings_include(string_split(allowed, ", "), name))
        user_error(location,
                   *allowed ? "expected a parameter: %s" : "this directive has no parameters%s",
                   allowed);
    r->at += strlen(name) + strspn(r->at + strlen(name), " \t");
    if (*r->at != ':' && *r->at != '=')
        user_error(location, "expected `%s: VALUE`", name);
    r->at += 1 + strspn(r->at + 1, " \t");
    const char *value = trimmed(r->at, end);
    for (int i = 0; i < COUNT_OF(PARAMETERS); i++)
        if (string_equal(PARAMETERS[i].name, name) && !PARAMETERS[i].take(d, value))
            user_error(span(r, r->at, strlen(value)), "expected %s", PARAMETERS[i].expected);
    r->at = end;
}

/* ---- Directives ---- */

static bool has_more(DirectiveReader *r)
{
    r->at += strspn(r->at, BLANKS);
    return *r->at;
}

static size_t keyword_length(const char *text)
{
    size_t length = *text == ':';
    while (length > 0 && isalnum((unsigned char)text[length]))
        length++;
    return length;
}

static bool accept(DirectiveReader *r, const char *keyword)
{
    bool present = has_more(r) && keyword_length(r->at) == strlen(keyword) &&
                   string_starts_with(r->at, keyword);
    r->at += present ? strlen(keyword) : 0;
    return present;
}

static DirectiveKind parse_kind(DirectiveReader *r)
{
    for (int kind = 0; kind < COUNT_OF(KINDS); kind++)
        if (accept(r, KINDS[kind].name))
            return (DirectiveKind)kind;
    user_error(span(r, r->at, keyword_length(r->at)),
               "expected a script, or :img, :video, :audio, :plot2d, :gnuplot, :brief or :covert");
}

/* Without the three columns of each later line that held `-- `. */
static const char *prompt_text(const char *begin, const char *end)
{
    Strings lines = string_lines(trimmed(begin, end));
    EACH_SLOT (line, DROP(lines, 1))
        *line += strspn(*line, " ") < 3 ? strspn(*line, " ") : 3;
    return format("> %s", string_join(lines, "\n"));
}

static DirectiveReader reader_of(const char *path, int first, Strings lines)
{
    Text text = {0};
    for (int line = 1; line < first; line++)
        text_put(&text, "\n");
    EACH_INDEX (i, lines)
        text_format(&text, "%s  %s", i > 0 ? "\n" : "", lines.at[i] + 2);
    return (DirectiveReader){NEW(Source, path, text.bytes), strchr(text.bytes, '>') + 1};
}

/* directive ::= ">" (":brief" | ":covert")* [kind] script [";" (parameter* | gnuplot's commands)]
 */
const Directive *directive_parse(const char *path, int first, Strings lines)
{
    DirectiveReader r = reader_of(path, first, lines);
    bool brief = false, covert = false;
    for (const char *before = NULL; before != r.at;) {
        before = r.at;
        brief |= accept(&r, ":brief");
        covert |= accept(&r, ":covert");
    }
    const char *start = r.at, *end = strchr(start, 0);
    Directive *d = NEW(Directive, *start ? parse_kind(&r) : DIRECTIVE_SHOW);
    const char *script = r.at;
    while (*r.at && *r.at != ';')
        r.at += script_token_length(r.at);
    d->term = script_parse(NEW(Source, path, in_place(&r, script, r.at)));
    d->prompt = covert ? NULL : prompt_text(start, brief ? r.at : end);
    r.at += *r.at == ';';
    if (d->kind != DIRECTIVE_GNUPLOT)
        while (has_more(&r))
            parse_parameter(&r, d);
    else if (has_more(&r))
        d->commands = in_place(&r, r.at, end);
    else
        user_error(d->term->location, "expected `;` after this, and then gnuplot's commands");
    return d;
}
