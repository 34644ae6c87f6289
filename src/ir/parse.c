/* Reads what print.c writes. Between tokens, layout and `--` comments are free. */
#include "ir/text.h"
#include "ir/visit.h"
#include "support/map.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A name may be mentioned, by a note, before the variable is bound. */
typedef struct {
    Var *var;
    const char *name;
    const char *mention; /* the first, until it is bound */
} ParsedName;

typedef struct {
    Visitor visitor;
    const Source *source;
    const char *at;
    const Lore *lore;
    StringMap constants, locals;
    VEC(ParsedName *) mentioned;
    const Source *origin; /* of the last location read */
    Location *owner;      /* that of the statement or function being read */
} IrParser;

static _Noreturn void fail_at(const IrParser *p, const char *at, const char *message)
{
    Location location = {p->source, 1, 1};
    for (const char *c = p->source->text; c < at; c++) {
        location.line += *c == '\n';
        location.column = *c == '\n' ? 1 : location.column + 1;
    }
    location.end_line = location.line;
    location.end_column = location.column + 1;
    user_error(location, "%s", message);
}

static const char *past_layout(const char *at)
{
    while (isspace((unsigned char)*at) || string_starts_with(at, "--"))
        at += *at == '-' ? strcspn(at, "\n") : 1;
    return at;
}

static _Noreturn void expected(const IrParser *p, const char *what)
{
    fail_at(p, past_layout(p->at), format("expected %s", what));
}

static bool in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.';
}

static bool parse_option(Visitor *v, const char *text, bool present)
{
    (void)present;
    IrParser *p = (IrParser *)v;
    const char *at = p->at;
    for (text = past_layout(text); *text; text = past_layout(text)) {
        at = past_layout(at);
        do {
            if (*at++ != *text++)
                return false;
        } while (in_name(text[-1]) && in_name(*text));
        if (in_name(text[-1]) && in_name(*at))
            return false;
    }
    p->at = at;
    return true;
}

static bool accept(IrParser *p, const char *text)
{
    return parse_option(&p->visitor, text, false);
}

static void parse_word(Visitor *v, const char *text)
{
    if (!parse_option(v, text, false))
        expected((IrParser *)v, format("`%s`", past_layout(text)));
}

static const char *parse_name(IrParser *p, const char *what)
{
    const char *start = past_layout(p->at), *end = start;
    while (in_name(*end))
        end++;
    if (end == start || isdigit((unsigned char)*start))
        expected(p, what);
    p->at = end;
    return string_copy(start, (size_t)(end - start));
}

static int position_among(const char *name, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (string_equal(name, names[i]))
            return i;
    return -1;
}

static void parse_choice(Visitor *v, unsigned *choice, const char *const *names)
{
    for (*choice = 0; names[*choice]; ++*choice)
        if (parse_option(v, names[*choice], false))
            return;
    expected((IrParser *)v, format("a word such as `%s`", names[*choice - 1]));
}

static void parse_number(Visitor *v, int *number)
{
    IrParser *p = (IrParser *)v;
    const char *start = past_layout(p->at);
    char *end;
    *number = (int)strtol(start, &end, 10);
    if (end == start)
        expected(p, "a number");
    p->at = end;
}

/* The escapes are those of text_quote. */
static char parse_character(IrParser *p)
{
    if (!*p->at || (*p->at == '\\' && !p->at[1]))
        expected(p, "the end of the string");
    char c = *p->at++;
    if (c != '\\')
        return c;
    if (strspn(p->at, "01234567") >= 3) {
        p->at += 3;
        return (char)strtol(string_copy(p->at - 3, 3), NULL, 8);
    }
    c = *p->at++;
    return (char)(c == 'n' ? '\n' : c);
}

static void parse_string(Visitor *v, const char **string)
{
    IrParser *p = (IrParser *)v;
    Text text = {0};
    parse_word(v, "\"");
    while (*p->at != '"')
        text_write(&text, &(char){parse_character(p)}, 1);
    p->at++;
    *string = text_string(&text);
}

static bool accept_constant(IrParser *p, Scalar *constant)
{
    const char *start = past_layout(p->at);
    if (accept(p, "()") || accept(p, "true") || accept(p, "false")) {
        *constant = scalar_of_integer(*start == '(' ? PRIM_UNIT : PRIM_BOOL, *start == 't');
        return true;
    }
    if (!*start || !strchr("+-0123456789", *start))
        return false;
    char *end;
    double real = strtod(start, &end);
    p->at = end;
    Prim prim;
    parse_choice(&p->visitor, &prim, PRIM_NAMES);
    *constant = prim_is_float(prim) ? scalar_of_real(prim, real)
                                    : scalar_of_integer(prim, strtoll(start, NULL, 10));
    return true;
}

static void parse_constant(Visitor *v, Scalar *constant)
{
    if (!accept_constant((IrParser *)v, constant))
        expected((IrParser *)v, "a constant");
}

static ParsedName *symbol_new(IrParser *p, const char *name)
{
    ParsedName *symbol = NEW(ParsedName, var_new(name, type_scalar(PRIM_UNIT)), name, NULL);
    string_map_put(&p->locals, name, symbol);
    return symbol;
}

static void parse_operand(Visitor *v, Operand *operand)
{
    IrParser *p = (IrParser *)v;
    if (accept_constant(p, &operand->constant))
        return;
    const char *mention = past_layout(p->at), *name = parse_name(p, "an operand");
    ParsedName *symbol = string_map_get(&p->locals, name);
    if (!symbol && !(symbol = string_map_get(&p->constants, name))) {
        symbol = symbol_new(p, name);
        symbol->mention = mention;
        PUSH(p->mentioned, symbol);
    }
    operand->var = symbol->var;
}

static void parse_notes(IrParser *p, const Note **notes, Point point)
{
    for (bool more = true; more;) {
        more = false;
        EACH (table, p->lore->tables) {
            if (table->points & point && accept(p, format("#%s(", table->name))) {
                void *data = allocate(table->size);
                table->visit(&p->visitor, data, point);
                parse_word(&p->visitor, ")");
                note_set(notes, table, data);
                more = true;
            }
        }
    }
}

static void parse_binder(Visitor *v, Var **var, Point point)
{
    IrParser *p = (IrParser *)v;
    const char *name = parse_name(p, "a variable");
    ParsedName *symbol = string_map_get(&p->locals, name);
    if (!symbol || !symbol->mention)
        symbol = symbol_new(p, name);
    symbol->mention = NULL;
    *var = symbol->var;
    visit_declaration(v, *var);
    parse_notes(p, &(*var)->notes, point);
}

/* [@ [path :] line : column] */
static void parse_location(IrParser *p)
{
    Visitor *v = &p->visitor;
    if (!accept(p, "@"))
        return;
    if (*past_layout(p->at) == '"' || !p->origin) {
        Source *origin = NEW(Source, NULL, NULL);
        parse_string(v, &origin->path);
        parse_word(v, ":");
        p->origin = origin;
    }
    int line, column;
    parse_number(v, &line);
    parse_word(v, ":");
    parse_number(v, &column);
    *p->owner = (Location){p->origin, line, column, line, column + 1};
}

static Exp parse_keyword(IrParser *p)
{
    const char *start = past_layout(p->at), *keyword = parse_name(p, "an expression");
    int position = position_among(keyword, EXP_KEYWORDS);
    if (position >= 0)
        return (Exp){(ExpKind)position};
    if ((position = position_among(keyword, SCALAR_OP_NAMES)) >= 0)
        return (Exp){EXP_APPLY, .apply = {(ScalarOp)position}};
    for (const Lore *lore = p->lore; lore; lore = lore->inner)
        EACH (info, lore_ops(lore))
            if (string_equal(keyword, info->name))
                return (Exp){EXP_OP, .op = {info}};
    fail_at(p, start, format("the lore %s has no `%s`", lore_name(p->lore), keyword));
}

/* let {variable} = keyword fields [given certificates] attributes notes location */
static const Stm *parse_stm(IrParser *p)
{
    Visitor *v = &p->visitor;
    Stm *stm = allocate(sizeof *stm);
    Location *outer = p->owner;
    p->owner = &stm->location;
    VISIT_EACH (v, var, stm->pattern, "let", ",", "=") {
        parse_binder(v, var, POINT_LET);
        (*var)->definition = stm;
    }
    stm->exp = parse_keyword(p);
    visit_exp(v, &stm->exp);
    if (accept(p, "given"))
        visit_operands(v, &stm->certificates);
    visit_attributes(v, &stm->attributes);
    parse_notes(p, &stm->notes, POINT_EXP);
    parse_location(p);
    p->owner = outer;
    return stm;
}

/* "{" location {statement} yield operands notes "}" */
static void parse_body(Visitor *v, const Body **slot)
{
    IrParser *p = (IrParser *)v;
    Body *body = allocate(sizeof *body);
    parse_word(v, "{");
    parse_location(p);
    while (!accept(p, "yield"))
        PUSH(body->stms, parse_stm(p));
    visit_operands(v, &body->results);
    parse_notes(p, &body->notes, POINT_BODY);
    parse_word(v, "}");
    *slot = body;
}

/* name | table ( lore ) */
static const Lore *parse_lore(IrParser *p, Vocabulary vocabulary)
{
    const char *start = past_layout(p->at), *name = parse_name(p, "a lore");
    EACH (lore, vocabulary.lores)
        if (string_equal(name, lore->name))
            return lore;
    const Table *table = vocabulary_table(vocabulary, name);
    if (!table)
        fail_at(p, start, format("there is no lore or table `%s`", name));
    parse_word(&p->visitor, "(");
    const Lore *inner = parse_lore(p, vocabulary);
    parse_word(&p->visitor, ")");
    return lore_with(inner, table);
}

/* [entry interface] function name fields */
static const Function *parse_function(IrParser *p)
{
    Visitor *v = &p->visitor;
    Function *function = allocate(sizeof *function);
    p->locals = (StringMap){0};
    p->owner = &function->location;
    if (accept(p, "entry")) {
        Entry *entry = allocate(sizeof *entry);
        visit_entry(v, entry);
        function->entry = entry;
    }
    parse_word(v, "function");
    parse_string(v, &function->name);
    visit_function(v, function);
    return function;
}

/* lore LORE [constants body] {function} */
const Program *program_parse(const Source *source, Vocabulary vocabulary)
{
    static const Spelling SPELLING = {parse_word,   parse_option, parse_choice,
                                      parse_number, parse_string, parse_constant};
    IrParser *p = NEW(IrParser, {VISIT_PARSE, parse_operand, parse_binder, parse_body, &SPELLING},
                      source, source->text, .owner = NEW(Location, 0));
    parse_word(&p->visitor, "lore");
    p->lore = parse_lore(p, vocabulary);
    Program *program = NEW(Program, p->lore, allocate(sizeof(Body)));
    if (accept(p, "constants"))
        parse_body(&p->visitor, &program->constants);
    p->constants = p->locals;
    while (*past_layout(p->at))
        PUSH(program->functions, parse_function(p));
    EACH (symbol, p->mentioned)
        if (symbol->mention)
            fail_at(p, symbol->mention, format("nothing binds `%s`", symbol->name));
    return program;
}
