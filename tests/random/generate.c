/* To make an expression, take a row of the grammar whose type matches, settle its letters, and
 * copy its text, filling the holes likewise. */
#include "generate.h"

#include "grammar.h"
#include "inputs.h"
#include "schedules.h"
#include "scope.h"

#include <ctype.h>
#include <string.h>

/* Roughly how many elements a program may compute at any one place in its text. */
enum { ROOM = 6000 };

/* Each program favours a few neighbouring compounds, so that rare ones come to meet themselves. */
enum { THEME_ROWS = 6, THEME_FACTOR = 30 };

typedef struct {
    Choices *choices;
    const char *suffix;
    Flavour flavour;
    bool is_scheduled;
    bool is_for_policy; /* rather than for random steps */
    Scope top;          /* the parameters of `main` */
    Productions compounds, favoured;
    int theme; /* the first of its rows among them */
    int names;
    Strings declarations;
    Text text;
} Generator;

/* Those that come more often are chosen more often. */
static const char *const INTEGERS[] = {"i32", "i32", "i32", "i64", "i64", "i64",
                                       "u8",  "i8",  "i16", "u16", "u32", "u64"};
static const char *const FLOATS[] = {"f32", "f32", "f64", "f64", "f16"};
static const char *const REORDERED[] = {"r32", "r64"};
static const char *const CONSTANTS[] = {"1", "2", "2", "3", "3", "4", "7", "32"};

/* ---- Settling letters ---- */

/* A position among `count`, the later the likelier. */
static int choose_recent(Generator *g, int count)
{
    return count - 1 - choose(g->choices, choose(g->choices, count) + 1);
}

/* One whose type matches, or null. */
static const Variable *choose_variable(Generator *g, const Scope *scope, const char *pattern,
                                       Letters *letters)
{
    VEC(const Variable *) fitting = {0};
    Variables params = scope->closed ? (Variables){0} : g->top.variables;
    EACH_SLOT (variable, CONCAT(params, scope->variables)) {
        Letters trial = *letters;
        if (match(scope, pattern, variable->type, &trial))
            PUSH(fitting, variable);
    }
    if (fitting.count == 0)
        return NULL;
    const Variable *chosen = fitting.at[choose_recent(g, fitting.count)];
    match(scope, pattern, chosen->type, letters);
    return chosen;
}

static const char *choose_size(Generator *g, const Scope *scope, char letter)
{
    Strings fitting = {0};
    EACH (size, DROP(scope->sizes, scope->hidden))
        if (can_stand_for(scope, letter, size.name) && size.extents[SCALE_LARGE] <= scope->room)
            PUSH(fitting, size.name);
    bool constant = choose(g->choices, 12) == 11 || fitting.count == 0;
    return constant ? CHOOSE_FROM(g->choices, CONSTANTS)
                    : fitting.at[choose(g->choices, fitting.count)];
}

static const char *settle(Generator *g, const Scope *scope, const char *text, Letters *letters);

static const char *choose_like(Generator *g, const Scope *scope, Strings patterns)
{
    return settle(g, scope, patterns.at[choose(g->choices, patterns.count)], &(Letters){0});
}

static const char *choose_meaning(Generator *g, const Scope *scope, char letter)
{
    bool smooth = g->flavour == FLAVOUR_SMOOTH;
    if (smooth && (letter == 'F' || (strchr("TUSAB", letter) && choose(g->choices, 5) < 3)))
        return "r64";
    switch (letter) {
    case 'T':
    case 'U':
        return choose_like(g, scope,
                           LIST(Strings, "I", "S", "S", "S", "S", "S", "(I,I)", "(bool,S)", "(S,T)",
                                "(opt(T))", "[N]S", "[N]S", "[N]T"));
    case 'S':
        return choose_like(g, scope, LIST(Strings, "I", "B", "B", "B", "B", "B", "bool"));
    case 'B':
        return choose_like(g, scope,
                           LIST(Strings, "A", "A", g->flavour == FLAVOUR_PORTABLE ? "A" : "E"));
    case 'A':
        return choose_like(g, scope, LIST(Strings, "I", "I", "I", "I", "I", "F"));
    case 'I':
    case 'J':
        return CHOOSE_FROM(g->choices, INTEGERS);
    case 'D':
    case 'E':
        return CHOOSE_FROM(g->choices, FLOATS);
    case 'F':
        return CHOOSE_FROM(g->choices, REORDERED);
    case 'L':
    case 'O':
    case 'Q':
        return format("top%d%s", ++g->names, g->suffix);
    case 'C':
        return CHOOSE_FROM(g->choices, CONSTANTS);
    default:
        return strchr("NMKPR", letter) ? choose_size(g, scope, letter)
                                       : format("%c%d", tolower(letter), ++g->names);
    }
}

/* The text without letters. */
static const char *settle(Generator *g, const Scope *scope, const char *text, Letters *letters)
{
    Text settled = {0};
    for (; *text; text++) {
        if (isupper(*text) && !letters->of[(int)*text])
            letters->of[(int)*text] = choose_meaning(g, scope, *text);
        if (isupper(*text))
            text_put(&settled, letters->of[(int)*text]);
        else
            text_write(&settled, text, 1);
    }
    return text_string(&settled);
}

/* ---- Choosing a row ---- */

/* A row's text for use in this scope, or null if it needs a variable that is not there. Arrays
 * tend to get the types of variables, so that those are used. */
static const char *instantiate(Generator *g, const Scope *scope, const char *text, Letters letters)
{
    for (const char *brace = text; (brace = strchr(brace, '{')); brace++) {
        const char *hole = hole_at(brace);
        if (*hole == '?' && !choose_variable(g, scope, hole + 1, &letters))
            return NULL;
        if (*hole == '[' && choose(g->choices, 3) > 0)
            choose_variable(g, scope, hole, &letters);
    }
    return settle(g, scope, text, &letters);
}

static int weight_of(const Generator *g, Productions rows, int row)
{
    bool themed = rows.at == g->compounds.at && row >= g->theme && row < g->theme + THEME_ROWS;
    return rows.at[row].weight * (themed ? THEME_FACTOR : 1);
}

static const char *choose_text(Generator *g, const Scope *scope, Productions rows, const char *type)
{
    Ints weights = ZEROED(Ints, rows.count);
    int total = 0;
    EACH_INDEX (i, rows)
        if (match(scope, rows.at[i].type, type, &(Letters){0}))
            total += weights.at[i] = weight_of(g, rows, i);
    while (total > 0) {
        int row = 0;
        for (int left = choose(g->choices, total); left >= weights.at[row]; row++)
            left -= weights.at[row];
        Letters letters = {0};
        match(scope, rows.at[row].type, type, &letters);
        const char *text = instantiate(g, scope, rows.at[row].text, letters);
        if (text && is_feasible(scope, text))
            return text;
        total -= weights.at[row];
        weights.at[row] = 0;
    }
    return NULL;
}

/* ---- Writing ---- */

static void write_expression(Generator *g, const Scope *scope, const char *type, int fuel);
static void write_text(Generator *g, const Scope *outer, const char *text, int fuel);

static void write_declaration(Generator *g, Scope scope, const char *text, int fuel)
{
    Text user = g->text;
    g->text = (Text){0};
    write_text(g, &scope, text, fuel);
    PUSH(g->declarations, g->text.bytes);
    g->text = user;
}

static void write_constant(Generator *g, const char *type, int fuel)
{
    const char *name = format("c%d%s", ++g->names, g->suffix);
    write_declaration(g, (Scope){.room = ROOM, .closed = true},
                      format("def %s: %s = {%s}", name, type, type), fuel);
    text_put(&g->text, name);
}

static void write_hole(Generator *g, Scope *scope, const char *hole, int fuel)
{
    Scope before = *scope;
    if (*hole == '?') {
        text_put(&g->text, choose_variable(g, scope, hole + 1, &(Letters){0})->name);
    } else if (*hole == '^') {
        write_constant(g, hole + 1, fuel / 2);
    } else if (*hole == '+') {
        PUSH(g->top.variables, (Variable){format("a%d%s", ++g->names, g->suffix), hole + 1});
        text_put(&g->text, LAST(g->top.variables).name);
    } else if (strpbrk(hole, ":<=")) {
        text_format(&g->text, "%s%s", scope_bind(scope, hole),
                    is_expression_hole(hole) ? " = " : "");
    }
    if (is_expression_hole(hole))
        write_expression(g, &before, type_of_expression_hole(hole), fuel);
}

/* One hole gets most of the fuel, which makes for deep nests in small programs. */
static void write_text(Generator *g, const Scope *outer, const char *text, int fuel)
{
    int holes = 0;
    for (const char *brace = text; (brace = strchr(brace, '{')); brace++)
        holes += is_expression_hole(hole_at(brace));
    int favourite = choose(g->choices, holes ?: 1);
    for (Scope scope = *outer; *text; text++) {
        if (*text == '{') {
            const char *hole = hole_at(text);
            bool favoured = is_expression_hole(hole) && favourite-- == 0;
            write_hole(g, &scope, hole, favoured ? fuel * 3 / 4 : fuel / (holes + 1));
            text += strlen(hole) + 1;
        } else if (*text == '`') {
            const char *declaration = quoted_at(text);
            write_declaration(g, scope_closed(outer), declaration, fuel * 3 / 4);
            text += strlen(declaration) + 1;
        } else if (*text == '$') {
            Strings options = string_split(quoted_at(text), ",");
            text_put(&g->text, options.at[choose(g->choices, options.count)]);
            text = strchr(text + 1, '$');
        } else if (*text == ';') {
            scope = *outer;
        } else if (*text == '\n') {
            text_newline(&g->text);
        } else {
            text_write(&g->text, text, 1);
        }
    }
}

static void write_expression(Generator *g, const Scope *scope, const char *type, int fuel)
{
    int span = span_open(g->choices, type);
    bool compound = choose(g->choices, fuel > 0 ? 2 + 2 * fuel : 1) > 0;
    bool risk = g->flavour == FLAVOUR_RISKY &&
                (string_starts_with(type, "vital")
                     ? compound
                     : choose(g->choices, string_starts_with(type, "index") ? 3 : 30) == 2);
    bool curve = g->flavour == FLAVOUR_SMOOTH && (compound || strchr(type, ' ')) &&
                 choose(g->choices, 4) == 3;
    const char *text = risk || curve ? choose_text(g, scope, risk ? RISKS : CURVES, type) : NULL;
    if (!text && !risk && compound && g->is_for_policy) {
        text = choose_text(g, scope, TILED, type);
        fuel = text ? 0 : fuel; /* no policy tiles a term that has nests of its own */
    }
    if (!text && !risk && g->is_scheduled && choose(g->choices, 6) > 0)
        text = choose_text(g, scope, compound ? NESTS : LOADS, type);
    if (!text && compound && !risk && g->favoured.count > 0 && choose(g->choices, 2) > 0)
        text = choose_text(g, scope, g->favoured, type);
    if (!text && compound && !risk)
        text = choose_text(g, scope, g->compounds, type);
    fuel = text && fuel > 0 ? fuel - 1 : 0;
    text = text ?: choose_text(g, scope, ATOMS, type);
    bool bare = *text == '{' ? text[strlen(hole_at(text)) + 2] == 0 : !strpbrk(text, " {");
    text_put(&g->text, bare ? "" : "(");
    g->text.depth++;
    write_text(g, scope, text, fuel);
    g->text.depth--;
    text_put(&g->text, bare ? "" : ")");
    span_close(g->choices, span);
}

/* ---- Programs ---- */

/* The text as Futhark has it. */
static const char *spelt_out(const char *text)
{
    Text spelt = {0};
    for (; *text; text++) {
        if (string_starts_with(text, "<%") || string_starts_with(text, "%>"))
            text_put(&spelt, *text++ == '<' ? "{" : "}");
        else
            text_write(&spelt, is_number_type(text, "r") ? "f" : text, 1);
    }
    return text_string(&spelt);
}

static Ints shape_of(const Scope *top, const char *type, Scale scale)
{
    Ints shape = {0};
    EACH (size, sizes_in(type))
        PUSH(shape, extent_of(top, size, scale));
    return shape;
}

static void choose_sizes(Generator *g)
{
    static const int SMALL[] = {1, 2, 0, 2, 3, 3, 3, 4, 4, 5, 5, 5};
    static const int LARGE[][12] = {{1, 2, 5, 17, 31, 32, 33, 65, 255, 256, 257, 1025},
                                    {1, 2, 3, 4, 5, 7, 9, 16, 31, 32, 33, 70},
                                    {1, 2, 2, 3, 3, 4, 5, 5, 6, 8, 11, 17}};
    /* Enough for the policies' tiles, and often one more than a multiple of something. */
    static const int FOR_TILES[] = {1, 3, 4, 8, 9, 9, 13, 16, 17, 17, 19, 33};
    for (int i = 0; i < COUNT_OF(LARGE); i++) {
        Size size = {format("%c%s", "nmk"[i], g -> suffix)};
        size.extents[SCALE_LARGE] = g->is_scheduled ? CHOOSE_FROM(g->choices, FOR_TILES)
                                                    : CHOOSE_FROM(g->choices, LARGE[i]);
        size.extents[SCALE_SMALL] = CHOOSE_FROM(g->choices, SMALL);
        if (size.extents[SCALE_SMALL] > size.extents[SCALE_LARGE])
            size.extents[SCALE_SMALL] = size.extents[SCALE_LARGE];
        PUSH(g->top.sizes, size);
    }
}

static const char *choose_result_type(Generator *g)
{
    Strings patterns = LIST(Strings, "I", "[N]S", "[N]S", "[N]S", "[N][M]S", "[N][M]S", "[N][M]S",
                            "[N][M][K]S", "(S,[N]B)", "([N]S,[N][M]B)");
    if (g->flavour == FLAVOUR_SMOOTH)
        patterns = LIST(Strings, "F", "[N]F", "[N]F", "[N][M]F", "[N][M]F", "[N][M][K]F");
    else if (g->is_for_policy)
        patterns = LIST(Strings, "[N]I", "[N][M]A", "[N][M]A", "[N][M]B", "[N][M][K]I");
    const char *type;
    do
        type = choose_like(g, &g->top, patterns);
    while (cells_of(&g->top, type) > ROOM);
    return type;
}

static void add_params(Sample *sample, const Scope *top, uint64_t state)
{
    ValueSource source = {state, sample->flavour == FLAVOUR_SMOOTH};
    EACH (size, top->sizes) {
        PUSH(sample->params, format("(%s: i64)", size.name));
        for (Scale scale = 0; scale < SCALE_COUNT; scale++)
            PUSH(sample->arguments[scale], format("%di64", size.extents[scale]));
    }
    EACH (param, top->variables) {
        PUSH(sample->params, format("(%s: %s)", param.name, param.type));
        const char *element = strrchr(param.type, ']') ? strrchr(param.type, ']') + 1 : param.type;
        for (Scale scale = 0; scale < SCALE_COUNT; scale++)
            PUSH(sample->arguments[scale],
                 random_value(shape_of(top, param.type, scale), element, &source));
    }
}

/* Binds the two results to the derivative of `w . f(x)` along `d`, where x is the parameters that
 * are r64s, f is the expression that has been written, and d and w are new parameters. */
static const char *derivative_binding(Generator *g, const char *type, Strings results)
{
    Strings pattern = {0}, point = {0}, direction = {0}, stepped = {0}, products = {0};
    PUSH(g->top.variables, (Variable){format("unused%s", g->suffix), "r64"});
    EACH (x, g->top.variables) {
        if (!string_ends_with(x.type, "r64"))
            continue;
        int rank = sizes_in(x.type).count;
        PUSH(g->top.variables, (Variable){format("d%s", x.name), x.type});
        PUSH(pattern, format("%s: %s", x.name, x.type));
        PUSH(point, x.name);
        PUSH(direction, format("d%s", x.name));
        PUSH(stepped, format("step%d h %s d%s", rank, x.name, x.name));
        PUSH(products, format("dot%d %s d%s", rank, x.name, x.name));
    }
    const char *w = format("w%s", g->suffix), *x = string_join(point, ", ");
    const char *weigh = format("dot%d %s", sizes_in(type).count, w);
    PUSH(g->top.variables, (Variable){w, type});
    return format("let (%s) =\n    let f (%s): %s = %s\n    let (y, dy) = jvp2 f (%s) (%s)\n"
                  "    in agree (\\h -> %s (f (%s))) (%s y) (%s dy)\n"
                  "             (let (%s) = vjp f (%s) %s in %s)",
                  string_join(results, ", "), string_join(pattern, ", "), type, g->text.bytes, x,
                  string_join(direction, ", "), weigh, string_join(stepped, ", "), weigh, weigh, x,
                  x, w, string_join(products, " + "));
}

static Productions all_compounds(void)
{
    VEC(Production) rows = {0};
    EACH_INDEX (i, COMPOUNDS)
        PUSH(rows, COMPOUNDS.at[i]);
    EACH_INDEX (i, SPECIALITIES)
        PUSH(rows, SPECIALITIES.at[i]);
    return (Productions){rows.at, rows.count};
}

static Productions rows_holding(Productions all, const char *part)
{
    VEC(Production) rows = {0};
    EACH_INDEX (i, all)
        if (part && strstr(all.at[i].text, part))
            PUSH(rows, all.at[i]);
    return (Productions){rows.at, rows.count};
}

Sample sample_generate(Choices *choices, const char *suffix, SampleOptions options)
{
    Flavour flavour = options.flavour;
    bool is_for_policy = options.is_scheduled && choose(choices, 6) == 5;
    const char *schedule =
        options.is_scheduled ? format("%s\n    ", schedule_comment(choices, is_for_policy)) : "";
    Generator g = {choices,
                   suffix,
                   flavour,
                   options.is_scheduled,
                   is_for_policy,
                   {.room = ROOM},
                   .text = {.depth = 1}};
    uint64_t data_seed = (uint64_t)choose(choices, 1 << 20);
    choose_sizes(&g);
    g.compounds = COMPOUNDS;
    if (flavour != FLAVOUR_PORTABLE)
        g.compounds = all_compounds();
    g.favoured = rows_holding(g.compounds, options.favoured);
    g.theme = choose(choices, g.compounds.count);
    const char *type = choose_result_type(&g);
    Sample sample = {.results = LIST(Strings, format("first%s", suffix)), .flavour = flavour};
    if (*type == '(' || flavour == FLAVOUR_SMOOTH)
        PUSH(sample.results, format("second%s", suffix));
    EACH (result, string_split(flavour == FLAVOUR_SMOOTH ? "r64,r64" : type, ","))
        PUSH(sample.reordered, strchr(result, 'r') != NULL);
    Scope scope = g.top;
    bool vital = flavour == FLAVOUR_RISKY && choose(choices, 4) == 3;
    write_expression(&g, &scope, vital ? format("vital %s", type) : type,
                     options.fuel / (1 + choose(choices, 5)));
    sample.binding =
        flavour == FLAVOUR_SMOOTH
            ? derivative_binding(&g, type, sample.results)
            : format("let (%s): %s = %s", string_join(sample.results, ", "), type, g.text.bytes);
    sample.binding = format("%s%s", schedule, sample.binding);
    sample.declarations = g.declarations;
    add_params(&sample, &g.top, data_seed);
    return sample;
}

const char *samples_program(Samples samples)
{
    Strings definitions = LIST(Strings, PREAMBLE), params = {0}, bindings = {0}, results = {0};
    if (samples.at[0].flavour == FLAVOUR_SMOOTH)
        PUSH(definitions, SMOOTH_PREAMBLE);
    EACH (sample, samples) {
        PUSH(params, string_join(sample.params, " "));
        APPEND(definitions, sample.declarations);
        PUSH(bindings, sample.binding);
        APPEND(results, sample.results);
    }
    return spelt_out(format("%s\n\nentry main %s =\n    %s\n    in (%s)\n",
                            string_join(definitions, "\n"), string_join(params, "\n        "),
                            string_join(bindings, "\n    "), string_join(results, ", ")));
}

const char *samples_input(Samples samples, Scale scale)
{
    Strings arguments = {0};
    EACH (sample, samples)
        APPEND(arguments, sample.arguments[scale]);
    return string_join(arguments, "\n");
}
