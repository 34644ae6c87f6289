/* Module types: evaluating one to a view, and matching a module against that. */
#include "frontend/types/modules.h"
#include "frontend/types/unify.h"

static Module *view_of(Evaluation e, const Scope *scope, const Signature *signature, Seal *seal);

/* ---- Evaluation ---- */

static void include(Evaluation e, Scope *scope, const Declaration *spec, Seal *seal)
{
    const Module *included = view_of(e, scope, spec->signature, seal);
    if (module_is_functor(included))
        user_error(spec->location, "the type of a parametric module cannot be included");
    EACH (binding, included->bindings) {
        bool is_new_type = binding->type && !binding->type->implementation;
        if (!e.trusted && is_new_type && module_find(scope->module, NAMESPACE_TYPE, binding->name))
            warn(spec->location, "this hides the type `%s` that is specified before it",
                 binding->name);
        module_add(scope->module, *binding);
    }
}

static Binding specify(Evaluation e, const Scope *scope, const Declaration *spec, Seal *seal)
{
    Binding binding = {spec->kind == DECLARE_TYPE ? NAMESPACE_TYPE : NAMESPACE_TERM, spec->name,
                       spec->location};
    if (spec->kind == DECLARE_VALUE) {
        binding.value = symbol_declare(scope, spec);
        if (!e.trusted)
            symbol_check(binding.value);
        binding.value->seal = seal;
    } else if (spec->kind == DECLARE_TYPE) {
        binding.type = type_declare(scope, spec);
        binding.type->seal = spec->type ? NULL : seal;
    } else {
        binding.module = view_of(e, scope, spec->signature, seal);
    }
    return binding;
}

static Module *view_of_members(Evaluation e, const Scope *outer, Declarations specs, Seal *seal)
{
    Scope *scope = scope_new(scope_freeze(outer));
    StringMap declared[NAMESPACE_COUNT] = {0};
    scope->module->seal = seal;
    EACH (spec, specs) {
        if (spec->kind == DECLARE_OPEN) {
            include(e, scope, spec, seal);
            continue;
        }
        if (!e.trusted)
            refuse_duplicate(declared, spec);
        Declared *noted = index_declare(evaluation_index(e), scope, spec);
        noted->binding = specify(e, scope, spec, seal);
        noted->symbol = noted->binding.value;
        noted->passed = true;
        module_add(scope->module, noted->binding);
        index_bind(evaluation_index(e), LAST(scope->module->bindings));
    }
    return scope->module;
}

/* Whether `provided` takes every argument that `required` does. */
static bool parameters_fit(AstParameters required, AstParameters provided)
{
    if (required.count != provided.count)
        return false;
    EACH_INDEX (i, required)
        if (required.at[i].is_size != provided.at[i].is_size ||
            required.at[i].lift > provided.at[i].lift)
            return false;
    return true;
}

static TypeName *find_refined(const Scope *scope, const Module *view, const Signature *signature,
                              const Seal *seal)
{
    Location location = signature->refinement->location, rest = location;
    const char *owner = "the module type";
    const Binding *binding = NULL;
    EACH_INDEX (i, signature->path) {
        const char *name = signature->path.at[i];
        Namespace space = i == signature->path.count - 1 ? NAMESPACE_TYPE : NAMESPACE_TERM;
        binding = view ? module_find(view, space, name) : NULL;
        if (!binding)
            user_error(location, "%s has no member `%s` to refine", owner, name);
        WrittenName written = name_within(rest, name);
        index_use(scope->index, written, binding);
        rest = location_span(location_end(written.location), location);
        view = binding->module;
        owner = format("`%s`", name);
    }
    /* After `include a include b with t = t`, the abstract one is hidden behind its synonym. */
    while (binding->type->seal != seal && binding->shadowed)
        binding = binding->shadowed;
    if (binding->type->seal != seal)
        user_error_with(location, detail_note(binding->location, "it is specified here"),
                        "`%s` is not abstract, so it cannot be refined", binding->name);
    return binding->type;
}

static void refine(const Module *view, const Scope *scope, const Signature *signature, Seal *seal)
{
    static Seal always_open = {true};
    TypeName *name = find_refined(scope, view, signature, seal);
    const TypeName *refinement = type_declare(scope, signature->refinement);
    Details note = detail_note(name->location, "it is specified here");
    if (!parameters_fit(name->parameters, refinement->parameters))
        user_error_with(refinement->location, note, "`%s` is specified with other parameters",
                        name->text);

    name->parameters = refinement->parameters;
    name->implementation = refinement->implementation;
    name->lift = refinement->least_lift < name->lift ? refinement->least_lift : name->lift;
    name->seal = &always_open;
}

static Module *view_of(Evaluation e, const Scope *scope, const Signature *signature, Seal *seal)
{
    if (signature->kind == SIGNATURE_MEMBERS)
        return view_of_members(e, scope, signature->members, seal);
    if (signature->kind == SIGNATURE_NAME) {
        const Binding *named =
            scope_lookup(scope, NAMESPACE_SIGNATURE, signature->path, signature->location);
        return view_of((Evaluation){e.world, true}, named->scope, named->signature, seal);
    }
    if (signature->kind == SIGNATURE_REFINE) {
        Module *view = view_of(e, scope, signature->base, seal);
        refine(view, scope, signature, seal);
        return view;
    }
    scope = scope_freeze(scope);
    if (!e.trusted) {
        Module *parameter = signature_evaluate(e, scope, signature->base);
        signature_evaluate(e, scope_with_parameter(scope, signature->parameter, parameter),
                           signature->result);
    }
    return NEW(Module, .seal = seal, .scope = scope, .signature = signature);
}

Module *signature_evaluate(Evaluation e, const Scope *scope, const Signature *signature)
{
    return view_of(e, scope, signature, NEW_ARRAY(Seal, 1));
}

/* ---- Matching ---- */

typedef struct {
    Evaluation e;
    Location location;
    const char *prefix; /* the path of the modules that are being matched */
} Match;

static void match_modules(Match m, Module *view, const Module *module);

/* An error is placed at the member that is at fault, if the user wrote it. */
static Location place_of(Match m, const Binding *provided)
{
    return location_in_prelude(provided->location) ? m.location : provided->location;
}

static Details match_notes(Match m, const Binding *required)
{
    return CONCAT(detail_note(required->location, "it is specified here"),
                  detail_note(m.location, "the module is matched against its type here"));
}

/* Unifies, and adds the notes to any error. */
typedef struct {
    Solver solver;
    Location location;
    Ty *expected, *found;
    const char *subject;
} SpecificationMatch;

static void compare(void *comparison)
{
    SpecificationMatch *c = comparison;
    unify(&c->solver, c->location, c->expected, c->found, "%s", c->subject);
}

static void require_fit(Match m, const Binding *required, const Binding *provided,
                        SpecificationMatch c)
{
    c.location = place_of(m, provided);
    c.subject =
        format(required->type ? "the definition of `%s%s`" : "`%s%s`", m.prefix, required->name);
    Failure failure = attempt(compare, &c);
    if (failure.status != STATUS_OK)
        fail_adding(failure, match_notes(m, required));
}

static void check_abstract_type(Match m, const Binding *required, const Binding *provided)
{
    const TypeName *name = required->type;
    Lift lift = provided->type->lift;
    if (lift > name->lift)
        user_error_with(
            place_of(m, provided), match_notes(m, required),
            "the type `%s%s` is lifted with `%s`, which its specification does not allow", m.prefix,
            name->text, lift == LIFT_SIZES ? "~" : "^");
    EACH (parameter, name->parameters)
        if (parameter.is_size && !ty_witnesses(name->implementation, parameter.size))
            user_error_with(place_of(m, provided), match_notes(m, required),
                            "the type `%s%s` is abstract, so each of its size parameters must be "
                            "the size of an array in it",
                            m.prefix, name->text);
}

static void match_types(Match m, const Binding *required, const Binding *provided, bool checks)
{
    TypeName *name = required->type;
    if (!parameters_fit(name->parameters, provided->type->parameters))
        user_error_with(place_of(m, provided), match_notes(m, required),
                        "the type `%s%s` is specified with other parameters", m.prefix, name->text);
    Ty *actual = ty_named_over(provided->type, name->parameters);
    if (!name->implementation) {
        name->implementation = actual;
        if (!m.e.trusted)
            check_abstract_type(m, required, provided);
    } else if (checks) {
        SpecificationMatch forth = {
            {UNIFY_SIZES}, .expected = name->implementation, .found = actual};
        SpecificationMatch back = {
            {UNIFY_SIZES}, .expected = actual, .found = name->implementation};
        require_fit(m, required, provided, forth);
        require_fit(m, required, provided, back);
    }
}

static AstTerm *note_hidden_size(void *found, Symbol *binder)
{
    *(bool *)found = true;
    return size_of_symbol(binder);
}

static void check_value(Match m, const Binding *required, const Binding *provided)
{
    SpecificationMatch c = {{UNIFY_SPECIFICATION},
                            .expected = symbol_force(required->value)->scheme.ty};
    bool hides_size = false;
    ty_open(c.expected, note_hidden_size, &hides_size);
    if (hides_size)
        user_error_with(place_of(m, provided), match_notes(m, required),
                        "`%s%s` has an abstract type that hides a size, so it must be a function",
                        m.prefix, required->name);
    c.found =
        solver_instance(&c.solver, &symbol_force(provided->value)->scheme, (Tys){0}, m.location);
    require_fit(m, required, provided, c);
}

/* The functor must take all that its type admits, and then give all that its type promises. */
static void check_functor(Match m, const Module *view, const Module *functor)
{
    const Signature *type = view->signature;
    Evaluation again = {m.e.world, true};
    Module *parameter = signature_evaluate(again, view->scope, type->base);
    const Scope *scope = scope_with_parameter(view->scope, type->parameter, parameter);
    Module *promised = signature_evaluate(again, scope, type->result);
    signature_match(m.e, promised, modules_apply(m.e, functor, parameter, m.location), m.location);
}

static _Noreturn void report_missing(Match m, const Binding *required, const Module *module)
{
    Strings candidates = {0};
    EACH (binding, module->bindings)
        if (binding->space == required->space && !binding->local &&
            !string_equal(binding->name, required->name))
            PUSH(candidates, binding->name);
    const char *noun = required->type ? "type" : required->module ? "module" : "value";
    user_error_with(m.location,
                    CONCAT(spelling_hint((WrittenName){required->name}, candidates),
                           detail_note(required->location, "it is specified here")),
                    "the module lacks the %s `%s%s`, which its type requires", noun, m.prefix,
                    required->name);
}

/* A specification that a later one hides is connected too, since others may refer to it. */
static void match_member(Match m, const Module *view, const Binding *required, const Module *module)
{
    const Binding *provided = module_find(module, required->space, required->name);
    bool visible = module_find(view, required->space, required->name) == required;
    if (provided)
        index_link(m.e.world->index, required, provided);
    if (provided && binding_is_broken(provided))
        give_up_silently();
    if (!provided || !provided->module != !required->module) {
        if (visible)
            report_missing(m, required, module);
    } else if (required->type) {
        match_types(m, required, provided, visible && !m.e.trusted);
    } else if (required->module) {
        m.prefix = format("%s%s.", m.prefix, required->name);
        match_modules(m, required->module, provided->module);
    } else {
        required->value->implementation = provided->value;
        if (visible && !m.e.trusted)
            check_value(m, required, provided);
    }
}

static void match_modules(Match m, Module *view, const Module *module)
{
    if (module_is_functor(view) != module_is_functor(module))
        user_error(m.location, "the module%s is %s, but its type says otherwise",
                   *m.prefix ? format(" `%s`", string_join(string_split(m.prefix, "."), ".")) : "",
                   module_is_functor(module) ? "parametric" : "not parametric");
    if (module_is_functor(view) && !m.e.trusted)
        check_functor(m, view, module);
    view->implementation = module;
    EACH (required, view->bindings)
        match_member(m, view, required, module);
}

void signature_match(Evaluation e, Module *view, const Module *module, Location location)
{
    view->seal->open = true;
    match_modules((Match){e, location, ""}, view, module);
    view->seal->open = false;
}
