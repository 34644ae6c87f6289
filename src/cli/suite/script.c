#include "cli/suite/script.h"

#include "cli/suite/block.h"
#include "frontend/syntax/parser.h"
#include "support/file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* A value goes to the server only when a call says which type it is to have. */
typedef struct Item Item;
typedef VEC(const Item *) Items;

struct Item {
    enum { ITEM_DATA, ITEM_REMOTE, ITEM_RECORD, ITEM_ARRAY } kind;
    Text data; /* in either format */
    Remote remote;
    Items parts;
    Strings labels;
};

typedef struct ScriptVariable {
    const char *name;
    const Item *item;
    const struct ScriptVariable *outer;
} ScriptVariable;

typedef struct {
    Server *server;
    const char *program;
    const AstTerm *term;
    Strings types;
    Remotes arguments;
    Location location; /* of what is being worked on, for any failure */
} Script;

static const Item *item_of_remote(Remote remote)
{
    return NEW(Item, ITEM_REMOTE, .remote = remote);
}

static const Item *item_of_text(const char *text)
{
    return NEW(Item, ITEM_DATA, {(char *)text, strlen(text)});
}

/* ---- Sending values ---- */

static const Item *project(Script *s, const Item *record, const char *label)
{
    if (record->kind == ITEM_RECORD && strings_include(record->labels, label))
        return record->parts.at[strings_find(record->labels, label)];
    if (record->kind == ITEM_REMOTE)
        EACH (field, server_fields(s->server, record->remote.type))
            if (string_equal(field.name, label))
                return item_of_remote(server_make(s->server, "project", field.type,
                                                  LIST(Strings, record->remote.name, label)));
    fatal_error("this value has no field `%s`", label);
}

static int field_count(const Script *s, const Item *item)
{
    return item->kind == ITEM_REMOTE   ? server_fields(s->server, item->remote.type).count
           : item->kind == ITEM_RECORD ? item->parts.count
                                       : 1;
}

static Remote send(Script *s, const Item *item, const char *type);

static Remote send_record(Script *s, const Item *record, const char *type)
{
    Remotes fields = server_fields(s->server, type);
    if (fields.count != record->parts.count)
        fatal_error("expected a value of type %s, not one with %d fields", type,
                    record->parts.count);
    Strings operands = LIST(Strings, type);
    EACH (field, fields)
        PUSH(operands, send(s, project(s, record, field.name), field.type).name);
    return server_make(s->server, "new", type, operands);
}

static Remote send_array(Script *s, const Item *array, const char *type)
{
    const char *element = string_join(ASK(s->server, "elemtype", type), "");
    Strings operands = LIST(Strings, type);
    Items level = LIST(Items, array);
    while (level.count > 0 && level.at[0]->kind == ITEM_ARRAY) {
        Items rows = level;
        level = (Items){0};
        EACH (row, rows) {
            if (row->kind != ITEM_ARRAY || row->parts.count != rows.at[0]->parts.count)
                fatal_error("this array is ragged");
            APPEND(level, row->parts);
        }
        PUSH(operands, format("%d", rows.at[0]->parts.count));
    }
    EACH (item, level)
        PUSH(operands, send(s, item, element).name);
    return server_make(s->server, "new_array", type, operands);
}

static Remote send(Script *s, const Item *item, const char *type)
{
    switch (item->kind) {
    case ITEM_DATA:
        return server_restore_bytes(s->server, item->data, LIST(Strings, type)).at[0];
    case ITEM_RECORD:
        return send_record(s, item, type);
    case ITEM_ARRAY:
        return send_array(s, item, type);
    default:
        if (!string_equal(item->remote.type, type))
            fatal_error("expected a value of type %s, not %s", type, item->remote.type);
        return item->remote;
    }
}

static Remotes send_arguments(Script *s, Items items, Strings types)
{
    if (items.count == 1 && types.count != 1 && field_count(s, items.at[0]) == types.count) {
        const Item *tuple = items.at[0];
        items = (Items){0};
        EACH (label, tuple_labels(types.count))
            PUSH(items, project(s, tuple, label));
    }
    if (items.count != types.count)
        fatal_error("expected %d arguments, of types (%s), but got %d", types.count,
                    string_join(types, ", "),
                    items.count == 1 ? field_count(s, items.at[0]) ?: 1 : items.count);
    Remotes arguments = {0};
    EACH_INDEX (i, items)
        PUSH(arguments, send(s, items.at[i], types.at[i]));
    return arguments;
}

/* ---- Constants ---- */

static const char *numeral_text(AstNumeral n)
{
    if (n.types == ONLY(PRIMITIVE_BOOL))
        return n.magnitude ? "true" : "false";
    const char *suffix = n.types & (n.types - 1) ? "" : PRIMITIVE_NAMES[__builtin_ctz(n.types)];
    const char *sign = n.negative ? "-" : "";
    return n.fractional || n.huge ? format("%s%#.17g%s", sign, n.real, suffix)
                                  : format("%s%" PRIu64 "%s", sign, n.magnitude, suffix);
}

static const Item *item_of_bytes(Text bytes)
{
    KzData data = {KZ_U8, 1, {(int64_t)bytes.length}, text_string(&bytes)};
    return NEW(Item, ITEM_DATA, dataset_encode(LIST(Dataset, &data), KZ_BINARY));
}

static const Item *item_of_file(const char *path)
{
    Items values = {0};
    EACH (value, dataset_load(path))
        PUSH(values, NEW(Item, ITEM_DATA, dataset_encode(LIST(Dataset, value), KZ_BINARY)));
    if (values.count == 1)
        return values.at[0];
    return NEW(Item, ITEM_RECORD, .parts = values, .labels = tuple_labels(values.count));
}

/* To the parser, the type in `empty([0][3]i32)` is `[0]`, indexed and then applied to a name. */
static const char *empty_type_text(const AstTerm *term)
{
    AstTerms parts = term->parts;
    if (term->kind == TERM_NAME)
        return term->name.text;
    if (term->kind == TERM_LITERAL)
        return format("[%s]", numeral_text(term->numeral));
    if (term->kind == TERM_ARRAY && parts.count == 1)
        return empty_type_text(parts.at[0]);
    if ((term->kind != TERM_INDEX && term->kind != TERM_APPLY) || parts.count != 2)
        fatal_error("expected a type with its sizes, as in empty([0]i32)");
    return format("%s%s", empty_type_text(parts.at[0]), empty_type_text(parts.at[1]));
}

/* ---- Evaluation ---- */

static const Item *evaluate(Script *s, const ScriptVariable *locals, const AstTerm *term);

static Items evaluate_all(Script *s, const ScriptVariable *locals, AstTerms terms)
{
    Items items = {0};
    EACH (term, terms)
        PUSH(items, evaluate(s, locals, term));
    return items;
}

static const Item *call_builtin(Script *s, const char *name, AstTerms arguments)
{
    Strings words = {0};
    EACH (argument, arguments)
        if (argument->kind == TERM_STRING)
            PUSH(words, text_string(&argument->bytes));
    int count = words.count == arguments.count ? words.count : 0;
    const char *path = count > 0 ? path_beside(s->program, LAST(words)) : NULL;
    if (string_equal(name, "_loaddata") && count == 1)
        return item_of_file(path);
    if (string_equal(name, "_restore") && count == 2)
        return item_of_remote(server_restore(s->server, path, TAKE(words, 1)).at[0]);
    if (!string_equal(name, "_loadbytes") || count != 1)
        fatal_error(
            "expected $loaddata \"FILE\", $loadbytes \"FILE\" or $restore \"TYPE\" \"FILE\"");
    Text bytes = {0};
    if (!file_read(path, &bytes))
        fatal_error("cannot read %s: %s", path, strerror(errno));
    return item_of_bytes(bytes);
}

static const Item *call(Script *s, const ScriptVariable *locals, const AstTerm *function,
                        AstTerms written)
{
    if (function->kind != TERM_NAME)
        fatal_error("only an entry point can be called, and with all its arguments");
    const char *name = function->name.text;
    if (!strings_include(ASK(s->server, "entry_points"), name)) {
        if (*name == '_')
            return call_builtin(s, name, written);
        if (string_equal(name, "empty") && written.count == 1)
            return item_of_text(format("empty(%s)", empty_type_text(written.at[0])));
        fatal_error("there is no entry point or variable `%s`", name);
    }
    Prototype prototype = server_prototype(s->server, name);
    Remotes arguments = send_arguments(s, evaluate_all(s, locals, written), prototype.params);
    Remote result = server_name(s->server, prototype.result);
    server_ask(s->server,
               CONCAT(LIST(Strings, "call", name, result.name), remote_names(arguments)));
    return item_of_remote(server_own(s->server, result));
}

/* An index that is not a numeral is fetched from the server. */
static const char *index_text(Script *s, const Item *item)
{
    Remote index = send(s, item, item->kind == ITEM_REMOTE ? item->remote.type : "i64");
    Dataset values = server_fetch(s->server, LIST(Remotes, index));
    if (values.count != 1 || values.at[0]->rank > 0 || *index.type == 'f')
        fatal_error("an index must be an integer");
    return format("%" PRId64, kz_element_integer(values.at[0]->element, values.at[0]->bytes));
}

static const Item *index_into(Script *s, const Item *array, Items indices)
{
    if (array->kind != ITEM_REMOTE)
        fatal_error("only an array that an entry point gave can be indexed");
    Strings operands = LIST(Strings, array->remote.name);
    EACH (index, indices)
        PUSH(operands, index_text(s, index));
    const char *element = string_join(ASK(s->server, "elemtype", array->remote.type), "");
    return item_of_remote(server_make(s->server, "index", element, operands));
}

static const ScriptVariable *bind(Script *s, const ScriptVariable *locals, const Pattern *pattern,
                                  const Item *item)
{
    if (pattern->kind == PATTERN_NAME)
        return NEW(ScriptVariable, pattern->text, item, locals);
    if (pattern->kind != PATTERN_RECORD && pattern->kind != PATTERN_WILDCARD)
        fatal_error("a script can bind only names, and tuples and records of them");
    EACH_INDEX (i, pattern->parts)
        locals = bind(s, locals, pattern->parts.at[i], project(s, item, pattern->labels.at[i]));
    return locals;
}

static const Item *evaluate_by_kind(Script *s, const ScriptVariable *locals, const AstTerm *term)
{
    AstTerms parts = term->parts;
    switch (term->kind) {
    case TERM_LITERAL:
        return item_of_text(numeral_text(term->numeral));
    case TERM_STRING:
        return item_of_bytes(term->bytes);
    case TERM_NAME:
        for (; locals; locals = locals->outer)
            if (string_equal(locals->name, term->name.text))
                return locals->item;
        return call(s, NULL, term, (AstTerms){0});
    case TERM_APPLY:
        return call(s, locals, parts.at[0], DROP(parts, 1));
    case TERM_RECORD:
        return NEW(Item, ITEM_RECORD, .parts = evaluate_all(s, locals, parts),
                   .labels = term->labels);
    case TERM_ARRAY:
        return NEW(Item, ITEM_ARRAY, .parts = evaluate_all(s, locals, parts));
    case TERM_PROJECT:
        return project(s, evaluate(s, locals, parts.at[0]), term->text);
    case TERM_INDEX: {
        Items items = evaluate_all(s, locals, parts);
        return index_into(s, items.at[0], DROP(items, 1));
    }
    case TERM_LET:
        return evaluate(s, bind(s, locals, term->let.pattern, evaluate(s, locals, parts.at[0])),
                        parts.at[1]);
    default:
        fatal_error("a script cannot do this; put it in an entry point");
    }
}

static const Item *evaluate(Script *s, const ScriptVariable *locals, const AstTerm *term)
{
    Location outer = s->location;
    s->location = term->location;
    const Item *item = evaluate_by_kind(s, locals, term);
    s->location = outer;
    return item;
}

/* ---- Scripts ---- */

/* The lexer knows no `$`, so outside strings each becomes an underscore. */
static const AstTerm *parse_script(const Source *script)
{
    char *text = string_copy(script->text, strlen(script->text));
    for (char *c = text; *c; c += script_token_length(c))
        *c = *c == '$' ? '_' : *c;
    Source *source = NEW(Source, script->path, text);
    Parser parser = {lex(source)};
    source->text = script->text;
    if (parser.next->kind == TOKEN_END)
        user_error(parser.next->location, "the script is empty");
    const AstTerm *term = parse_term(&parser);
    if (parser.next->kind != TOKEN_END)
        parser_fail(&parser, "the end of the script");
    return term;
}

static void run(void *argument)
{
    Script *s = argument;
    s->arguments = send_arguments(s, LIST(Items, evaluate(s, NULL, s->term)), s->types);
}

Remotes script_arguments(Server *server, const Source *script, const char *program, Strings types)
{
    const AstTerm *term = parse_script(script);
    Script s = {server, program, term, types, .location = term->location};
    const char *complaint = attempt_quietly(run, &s);
    if (complaint)
        user_error(s.location, "%s", complaint);
    return s.arguments;
}
