#include "tools/script/script.h"

#include "support/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* ---- Compiling ---- */

static Strings entry_point_options(const char *program, Strings names)
{
    Strings options = {0};
    EACH (declaration, parse_file(source_require(program)))
        if (declaration->kind == DECLARE_VALUE && strings_include(names, declaration->name))
            PUSH(options, format("--entry-point=%s", declaration->name));
    return options;
}

Server *script_server(const ServerRecipe *recipe, const char *program, Strings names)
{
    bool is_source = string_ends_with(program, ".fut");
    if (is_source && !recipe->precompiled)
        recipe_run(recipe, recipe_build(recipe, entry_point_options(program, names), program));
    const char *executable = is_source ? recipe_executable(recipe, program) : as_command(program);
    if (access(executable, X_OK) != 0)
        fatal_error("cannot run %s: %s", executable, strerror(errno));
    Server *server = server_new(CONCAT(LIST(Strings, executable), recipe->program_options));
    server->echoes = recipe->verbose;
    return server;
}

/* ---- Calls ---- */

/* Automatic uncurrying. A tuple of numbers that suits the first parameter is left for that. */
static Items spread(Server *server, Items arguments, Strings types)
{
    if (arguments.count != 1 || types.count == 1)
        return arguments;
    const Item *tuple = item_unpack(server, arguments.at[0]);
    if (!item_is_tuple(tuple) || tuple->parts.count != types.count)
        return arguments;
    bool is_first = types.count > 0 && server_is(server, types.at[0], "record") &&
                    item_unpack(server, tuple->parts.at[0])->kind != ITEM_RECORD;
    return is_first ? arguments : tuple->parts;
}

static _Noreturn void miscount(Items arguments, Strings types)
{
    Strings got = {0};
    EACH (argument, arguments)
        PUSH(got, item_type_text(argument));
    fatal_error("expected %d argument%s (%s), but got %d (%s)", types.count,
                types.count == 1 ? "" : "s", string_join(types, ", "), got.count,
                string_join(got, ", "));
}

/* Any of them may share its memory with a variable, a constant or another argument. */
static Remotes copy_consumed(Server *server, Items arguments, Prototype prototype)
{
    Remotes remotes = {0};
    EACH_INDEX (i, arguments) {
        Remote remote = item_send(server, arguments.at[i], prototype.params.at[i]);
        PUSH(remotes, prototype.consumed.at[i] ? server_copy(server, remote) : remote);
    }
    return remotes;
}

const Item *script_apply(Script *s, const Item *function, Items arguments)
{
    if (function->kind != ITEM_FUNCTION)
        fatal_error("only a function can be applied, not %s", item_type_text(function));
    Prototype prototype = server_prototype(s->server, function->name);
    Items all = CLONE(function->parts);
    Strings awaited = DROP(prototype.params, all.count);
    arguments = spread(s->server, arguments, awaited);
    if (arguments.count > awaited.count)
        miscount(arguments, awaited);
    EACH_INDEX (i, arguments)
        PUSH(all, item_of_remote(item_send(s->server, arguments.at[i], awaited.at[i])));
    if (arguments.count < awaited.count)
        return NEW(Item, ITEM_FUNCTION, all, .name = function->name);
    Remotes remotes = copy_consumed(s->server, all, prototype);
    return item_of_remote(server_call(s->server, function->name, prototype.result, remotes));
}

/* ---- Evaluation ---- */

typedef struct ScriptVariable {
    const char *name;
    const Item *item;
    const struct ScriptVariable *outer;
} ScriptVariable;

static const Item *evaluate(Script *s, const ScriptVariable *locals, const AstTerm *term);

static Items evaluate_all(Script *s, const ScriptVariable *locals, AstTerms terms)
{
    Items items = {0};
    EACH (term, terms)
        PUSH(items, evaluate(s, locals, term));
    return items;
}

static const Item *item_of_numeral(AstNumeral n)
{
    const char *type = n.types & (n.types - 1) ? "" : PRIMITIVE_NAMES[__builtin_ctz(n.types)];
    KzElement element = kz_element_named(type, strlen(type));
    double size = n.fractional || n.huge ? n.real : (double)n.magnitude;
    Number number = {element, n.fractional || n.huge, n.magnitude, n.negative ? -size : size};
    const Item *item = NEW(Item, ITEM_NUMBER, .number = number);
    if (element == KZ_NO_ELEMENT)
        return item;
    const KzData *data = item_data(item, element);
    if (!data)
        fatal_error("this number is out of range for %s", type);
    return item_of_data(data);
}

static const Item *item_of_text(const char *text)
{
    KzReader reader = kz_reader(text, strlen(text));
    const KzData *data = data_read(&reader);
    if (!data)
        fatal_error("%s", reader.complaint);
    return item_of_data(data);
}

static bool is_builtin(const AstTerm *term)
{
    return term->kind == TERM_NAME && *term->name.text == '$';
}

static const Item *look_up(Script *s, const ScriptVariable *locals, const char *name)
{
    for (; locals; locals = locals->outer)
        if (string_equal(locals->name, name))
            return locals->item;
    if (!strings_include(ASK(s->server, "entry_points"), name))
        fatal_error("there is no entry point or variable `%s`", name);
    return script_apply(s, NEW(Item, ITEM_FUNCTION, .name = name), (Items){0});
}

static _Noreturn void refuse_term(void)
{
    fatal_error("a script cannot do this; put it in a function of the program");
}

static const Item *call(Script *s, const ScriptVariable *locals, const AstTerm *term)
{
    const AstTerm *head = term->parts.at[0];
    if (term->infix || term->left_section)
        refuse_term();
    if (empty_array_text(term))
        return item_of_text(empty_array_text(term));
    const Item *function = is_builtin(head) ? NULL : evaluate(s, locals, head);
    Items arguments = evaluate_all(s, locals, DROP(term->parts, 1));
    return function ? script_apply(s, function, arguments)
                    : builtin_call(s, head->name.text, arguments);
}

static const ScriptVariable *bind(Script *s, const ScriptVariable *locals, const Pattern *pattern,
                                  const Item *item)
{
    if (pattern->kind == PATTERN_NAME)
        return NEW(ScriptVariable, pattern->text, item, locals);
    if (pattern->kind == PATTERN_WILDCARD)
        return locals;
    if (pattern->kind != PATTERN_RECORD)
        fatal_error("a script can bind only names, and tuples and records of them");
    const Item *record = item_unpack(s->server, item);
    if (record->kind != ITEM_RECORD || record->parts.count != pattern->parts.count)
        fatal_error("a pattern of %d parts does not match %s", pattern->parts.count,
                    item_type_text(item));
    EACH_INDEX (i, pattern->parts)
        locals = bind(s, locals, pattern->parts.at[i],
                      item_field(s->server, record, pattern->labels.at[i]));
    return locals;
}

static const Item *evaluate_by_kind(Script *s, const ScriptVariable *locals, const AstTerm *term)
{
    AstTerms parts = term->parts;
    switch (term->kind) {
    case TERM_LITERAL:
        return item_of_numeral(term->numeral);
    case TERM_STRING:
        return item_of_data(data_of_bytes(term->bytes));
    case TERM_NAME:
        return is_builtin(term) ? builtin_call(s, term->name.text, (Items){0})
                                : look_up(s, locals, term->name.text);
    case TERM_APPLY:
        return call(s, locals, term);
    case TERM_RECORD:
        return NEW(Item, ITEM_RECORD, evaluate_all(s, locals, parts), .labels = term->labels);
    case TERM_ARRAY:
        return NEW(Item, ITEM_ARRAY, evaluate_all(s, locals, parts));
    case TERM_CONSTRUCT:
        return NEW(Item, ITEM_SUM, evaluate_all(s, locals, parts), .name = term->text);
    case TERM_PROJECT:
        return item_field(s->server, evaluate(s, locals, parts.at[0]), term->text);
    case TERM_INDEX: {
        Items items = evaluate_all(s, locals, parts);
        return item_index(s->server, items.at[0], DROP(items, 1));
    }
    case TERM_LET:
        return evaluate(s, bind(s, locals, term->let.pattern, evaluate(s, locals, parts.at[0])),
                        parts.at[1]);
    default:
        refuse_term();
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

const Item *script_evaluate(Script *s, const AstTerm *term)
{
    s->location = term->location;
    return evaluate(s, NULL, term);
}

void script_locate_failure(Script *s, void (*action)(void *), void *argument)
{
    const char *complaint = attempt_quietly(action, argument);
    if (complaint)
        user_error(s->location, "%s", complaint);
}

/* ---- Arguments for a test ---- */

typedef struct {
    Script script;
    const AstTerm *term;
    Prototype prototype;
    Remotes arguments;
} ScriptInput;

static void make_input(void *argument)
{
    ScriptInput *input = argument;
    Server *server = input->script.server;
    Strings types = input->prototype.params;
    int mark = server_mark(server);
    Items items = spread(server, LIST(Items, script_evaluate(&input->script, input->term)), types);
    if (items.count != types.count)
        miscount(items, types);
    input->arguments = copy_consumed(server, items, input->prototype);
    server_release(server, mark, input->arguments);
}

Remotes script_arguments(Script script, const Source *source, Prototype prototype)
{
    ScriptInput input = {script, script_parse(source), prototype};
    script_locate_failure(&input.script, make_input, &input);
    return input.arguments;
}
