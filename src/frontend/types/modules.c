/* Modules, functors and their declarations. */
#include "frontend/types/modules.h"

static Module *evaluate(Evaluation e, const Scope *scope, const ModuleTerm *term);

NameIndex *evaluation_index(Evaluation e)
{
    return e.trusted ? NULL : e.world->index;
}

/* ---- Functors ---- */

const Scope *scope_with_parameter(const Scope *scope, WrittenName name, Module *view)
{
    Scope *inner = scope_new(scope);
    inner->parameter = view->seal;
    if (name.text) {
        view->seal->module = name.text;
        module_add(inner->module,
                   (Binding){NAMESPACE_TERM, name.text, name.location, .module = view});
        index_bind(scope->index, LAST(inner->module->bindings));
    }
    return inner;
}

Module *modules_apply(Evaluation e, const Module *functor, const Module *argument,
                      Location location)
{
    const ModuleTerm *term = functor->term;
    const Signature *type = functor->signature;
    Evaluation again = {e.world, true};
    Module *parameter =
        signature_evaluate(again, functor->scope, term ? term->signature : type->base);
    signature_match(e, parameter, argument, location);
    parameter->seal->open = true;
    const Scope *scope =
        scope_with_parameter(functor->scope, term ? term->parameter : type->parameter, parameter);
    if (term)
        return evaluate(again, scope, term->body);
    Module *result = signature_evaluate(again, scope, type->result);
    if (functor->implementation)
        signature_match(again, result,
                        modules_apply(again, functor->implementation, parameter, location),
                        location);
    return result;
}

/* The body is checked once, for a parameter that has no implementation. If that fails, so would
 * each application. */
static Module *make_functor(Evaluation e, const Scope *scope, const ModuleTerm *term)
{
    if (!e.trusted) {
        int before = e.world->failures;
        Module *parameter = signature_evaluate(e, scope, term->signature);
        evaluate(e, scope_with_parameter(scope, term->parameter, parameter), term->body);
        if (e.world->failures > before)
            give_up_silently();
    }
    return NEW(Module, .scope = scope_freeze(scope), .term = term);
}

/* ---- Declarations ---- */

/* A list of declarations, while it is being evaluated. */
typedef struct {
    Evaluation e;
    Scope *scope;
    bool is_file;
    Definitions *definitions;
    StringMap declared[NAMESPACE_COUNT];
    Declared *current;
} Members;

static Binding binding_for(const Declaration *declaration)
{
    Namespace space = declaration->kind == DECLARE_TYPE        ? NAMESPACE_TYPE
                      : declaration->kind == DECLARE_SIGNATURE ? NAMESPACE_SIGNATURE
                                                               : NAMESPACE_TERM;
    return (Binding){space, declaration->name, declaration->location, declaration->local};
}

void refuse_duplicate(StringMap declared[NAMESPACE_COUNT], const Declaration *declaration)
{
    StringMap *names = &declared[binding_for(declaration).space];
    const Declaration *earlier = string_map_get(names, declaration->name);
    if (earlier)
        user_error_with(declaration->location,
                        detail_note(earlier->location, "it is first declared here"),
                        "`%s` is declared twice", declaration->name);
    string_map_put(names, declaration->name, declaration);
}

static Symbol *declare_value(Members *m, const Declaration *declaration)
{
    bool is_entry = declaration->definition->entry;
    if (is_entry && !m->is_file)
        user_error_with(declaration->location,
                        detail_hint("define it with `def`, and name it in an `entry` outside"),
                        "an entry point cannot be inside a module");
    Symbol *symbol = m->current->symbol = symbol_declare(m->scope, declaration);
    if (!m->e.trusted)
        symbol_check(symbol);
    if (m->definitions) {
        symbol->definition->entry = is_entry || string_equal(symbol->text, "main");
        if (symbol->definition->entry)
            entry_point_check(symbol->definition);
        PUSH(*m->definitions, symbol->definition);
    }
    return symbol;
}

static void open_module(Members *m, const Declaration *declaration)
{
    const Module *module = evaluate(m->e, m->scope, declaration->module);
    if (module_is_functor(module))
        user_error(declaration->location,
                   "a parametric module must be applied before it is opened");
    EACH (binding, module->bindings) {
        if (binding->local)
            continue;
        Binding copy = *binding;
        copy.local = declaration->local;
        module_add(m->scope->module, copy);
    }
}

static void declare(void *members)
{
    Members *m = members;
    const Declaration *declaration = m->current->declaration;
    if (declaration->kind == DECLARE_OPEN)
        return open_module(m, declaration);
    if (declaration->broken)
        give_up_silently();
    if (!declaration->local && !m->e.trusted)
        refuse_duplicate(m->declared, declaration);
    Binding binding = binding_for(declaration);
    if (declaration->kind == DECLARE_VALUE) {
        binding.value = declare_value(m, declaration);
    } else if (declaration->kind == DECLARE_TYPE) {
        binding.type = type_declare(m->scope, declaration);
    } else if (declaration->kind == DECLARE_MODULE) {
        binding.module = evaluate(m->e, m->scope, declaration->module);
        if (binding.module->seal && !binding.module->seal->module)
            binding.module->seal->module = declaration->name;
    } else {
        if (!m->e.trusted)
            signature_evaluate(m->e, m->scope, declaration->signature);
        binding.signature = declaration->signature;
        binding.scope = scope_freeze(m->scope);
    }
    m->current->binding = binding;
}

/* After an error the rest goes on. The name is bound without a meaning, unless a heading tells its
 * type. After an `open` that failed, there is no telling which names should exist. */
static void recover(Members *m, Failure failure)
{
    const Declaration *declaration = m->current->declaration;
    if (failure.status != STATUS_BAD_PROGRAM)
        fail_with(failure);
    m->e.world->failures++;
    APPEND(m->e.world->errors, failure.errors);
    if (declaration->kind == DECLARE_OPEN)
        give_up_silently();
    m->current->binding = binding_for(declaration);
    m->current->binding.value = symbol_of_heading(m->scope, declaration);
    m->current->symbol = m->current->symbol ?: m->current->binding.value;
}

static Module *evaluate_members(Members *m, Declarations declarations)
{
    EACH (declaration, declarations) {
        m->current = index_declare(evaluation_index(m->e), m->scope, declaration);
        Failure failure = attempt(declare, m);
        m->current->passed = failure.status == STATUS_OK;
        if (!m->current->passed)
            recover(m, failure);
        if (declaration->kind == DECLARE_OPEN)
            continue;
        module_add(m->scope->module, m->current->binding);
        index_bind(evaluation_index(m->e), LAST(m->scope->module->bindings));
    }
    return m->scope->module;
}

void modules_evaluate_file(Evaluation e, Scope *scope, Declarations file, Definitions *definitions)
{
    evaluate_members(&(Members){e, scope, true, definitions}, file);
}

/* ---- Module expressions ---- */

static Module *evaluate_name(Evaluation e, const Scope *scope, const ModuleTerm *term)
{
    Module *module = scope_lookup(scope, NAMESPACE_TERM, term->path, term->location)->module;
    if (!module)
        user_error(term->location, "`%s` is a value, not a module", LAST(term->path));
    if (module == e.world->intrinsics && !location_in_prelude(term->location))
        user_error(term->location, "`intrinsics` can only qualify a name");
    return module;
}

static Module *evaluate_application(Evaluation e, const Scope *scope, const ModuleTerm *term)
{
    enum { MOST_APPLICATIONS = 20000 };
    const Module *functor = evaluate(e, scope, term->body);
    if (!module_is_functor(functor))
        user_error(term->body->location, "this module takes no parameter");
    if (e.world->applications++ == MOST_APPLICATIONS)
        user_error(term->location, "the program applies parametric modules more than %d times",
                   MOST_APPLICATIONS);
    if (e.world->applications > MOST_APPLICATIONS)
        give_up_silently();
    return modules_apply(e, functor, evaluate(e, scope, term->argument), term->argument->location);
}

static Module *evaluate_ascription(Evaluation e, const Scope *scope, const ModuleTerm *term)
{
    Module *view = signature_evaluate(e, scope, term->signature);
    signature_match(e, view, evaluate(e, scope, term->body), term->signature->location);
    return view;
}

static Module *evaluate(Evaluation e, const Scope *scope, const ModuleTerm *term)
{
    switch (term->kind) {
    case MODULE_NAME:
        return evaluate_name(e, scope, term);
    case MODULE_IMPORT:
        return e.world->import(e.world, term);
    case MODULE_MEMBERS:
        return evaluate_members(&(Members){e, scope_new(scope_freeze(scope))}, term->members);
    case MODULE_APPLY:
        return evaluate_application(e, scope, term);
    case MODULE_FUNCTOR:
        return make_functor(e, scope_freeze(scope), term);
    default:
        return evaluate_ascription(e, scope, term);
    }
}
