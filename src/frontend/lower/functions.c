/* Names and applications. A closure gathers arguments until it has all that its definition names,
 * and is then either unfolded in place or called as an IR function:
 *
 *     let twice f x = f (f x)  =>  let t = add(a, k)
 *     in twice (+ k) a             let u = add(t, k)
 *
 * This does the work of defunctionalisation. It always can, since the language allows no function
 * in an array, a branch's result or a loop's state. */
#include "frontend/lower/lower.h"

/* ---- Constants ---- */

typedef struct {
    const Staged *value;
    Frame *frame; /* has the hidden sizes of its type */
} Constant;

/* Each has a builder to itself, so the constants that it uses end up before it. */
static const Constant *lower_constant(Output *output, const Symbol *symbol)
{
    Constant *constant = id_map_get(&output->globals, symbol->id);
    if (constant)
        return constant;
    AstLowering l = lowering_new(output, symbol->location);
    l.constant = symbol;
    constant = NEW(Constant, .frame = frame_new(NULL));
    constant->value = lower_known(&l, symbol);
    if (!constant->value) {
        constant->value = lower_definition_body(&l, constant->frame, symbol->definition);
        note_constant(output, symbol, constant->value);
    }
    bind_unknowns(&l, constant->frame, (Symbols){0}, symbol->scheme.ty, constant->value);
    EACH (leaf, staged_leaves(constant->value))
        operand_suggest_name(leaf, plain_name(symbol->text));
    EACH (stm, l.b->stms) {
        PUSH(output->constants, stm);
        var_set_add_all(&output->constant_vars, stm->pattern);
    }
    id_map_put(&output->globals, symbol->id, constant);
    return constant;
}

/* ---- Saturated applications ---- */

static Frame *enter(AstLowering *l, const Closure *closure)
{
    const Definition *definition = closure->definition;
    Frame *frame = frame_new(closure->frame);
    EACH_INDEX (i, definition->patterns)
        bind_pattern(l, frame, definition->patterns.at[i], closure->arguments.at[i]);
    bind_parameters(l, frame, definition->parameters, definition->ty, closure->type,
                    closure->arguments);
    return frame;
}

static const Staged *run_body(AstLowering *l, const Definition *definition, Frame *frame)
{
    const Trace *outer = l->trace;
    const TermSite *caller = l->caller;
    Trace call = {l->b->location, outer};
    if (!location_in_prelude(definition->location)) {
        l->trace = &call;
        l->caller = l->site;
    }
    const Staged *result = lower_definition_body(l, frame, definition);
    l->trace = outer;
    l->caller = caller;
    return result;
}

static bool deserves_function(const Definition *definition, const Closure *closure,
                              const Frame *frame)
{
    if (closure->frame || definition->patterns.count == 0 ||
        location_in_prelude(definition->location))
        return false;
    EACH (argument, closure->arguments)
        if (staged_contains(argument, STAGED_FUNCTION) ||
            staged_contains(argument, STAGED_ACCUMULATOR))
            return false;
    return !typed_holds_function((Typed){definition->result_ty, frame});
}

static const Staged *run_definition(AstLowering *l, const Closure *closure)
{
    const Definition *definition = closure->definition;
    Frame *frame = enter(l, closure);
    if (definition->recursive || deserves_function(definition, closure, frame))
        return call_instance(l, closure, frame);
    return run_body(l, definition, frame);
}

const Staged *unfold_closure(AstLowering *l, const Closure *closure)
{
    Frame *frame = enter(l, closure);
    if (closure->definition->recursive)
        return call_instance(l, closure, frame);
    return lower_definition_body(l, frame, closure->definition);
}

static const Builtin *builtin_named(Output *output, const char *name)
{
    const Builtin *const tables[] = {SCALAR_BUILTINS, ARRAY_BUILTINS, PARALLEL_BUILTINS,
                                     DERIVATIVE_BUILTINS};
    if (output->builtins.count == 0)
        for (int i = 0; i < COUNT_OF(tables); i++)
            for (const Builtin *builtin = tables[i]; builtin->name; builtin++)
                string_map_put(&output->builtins, builtin->name, builtin);
    const Builtin *builtin = string_map_get(&output->builtins, name);
    if (!builtin)
        internal_error("the intrinsic %s has no lowering", name);
    return builtin;
}

static int closure_arity(const Closure *closure)
{
    return closure->definition ? closure->definition->patterns.count
           : closure->builtin  ? closure->builtin->arity
                               : 1;
}

static const Staged *run_closure(AstLowering *l, const Closure *closure)
{
    Stageds arguments = closure->arguments;
    switch (closure->kind) {
    case CLOSURE_BUILTIN:
        return closure->builtin->lower(l,
                                       (BuiltinCall){closure->builtin, arguments, closure->type});
    case CLOSURE_SECTION:
        return apply_function(l, closure->function, LIST(Stageds, arguments.at[0], closure->right));
    case CLOSURE_HOLE:
        return lower_hole(l, typed_result(closure->type, arguments), closure->location);
    default:
        return run_definition(l, closure);
    }
}

const Staged *apply_function(AstLowering *l, const Staged *function, Stageds arguments)
{
    if (arguments.count == 0)
        return function;
    Closure closure = *function->closure;
    int wanted = closure_arity(&closure) - closure.arguments.count;
    if (arguments.count < wanted) {
        closure.arguments = CONCAT(closure.arguments, arguments);
        return staged_function(closure);
    }
    closure.arguments = CONCAT(closure.arguments, TAKE(arguments, wanted));
    unsigned outer = l->b->attributes;
    l->b->attributes |= closure.attributes;
    const Staged *result = certify(l, closure.certificates, run_closure(l, &closure));
    l->b->attributes = outer;
    return apply_function(l, result, DROP(arguments, wanted));
}

/* ---- Terms ---- */

/* A value with parameters is a function of them, and so is evaluated at each use. */
static const Staged *instantiate(AstLowering *l, Closure closure, Typed type)
{
    closure.type = type;
    return closure_arity(&closure) == 0 ? run_closure(l, &closure) : staged_function(closure);
}

static const Staged *lower_global(AstLowering *l, const Frame *frame, const Symbol *symbol,
                                  Typed type)
{
    const Definition *definition = symbol->definition;
    const Staged *self = definition->recursive ? frame_find(frame, symbol->id) : NULL;
    if (self)
        return instantiate(l, *self->closure, type);
    if (definition->patterns.count == 0 && definition->parameters.count == 0 &&
        !location_in_prelude(definition->location))
        return lower_constant(l->output, symbol)->value;
    return instantiate(l, (Closure){CLOSURE_DEFINED, .definition = definition}, type);
}

const Staged *lower_name(AstLowering *l, Frame *frame, AstTerm *term)
{
    const Symbol *symbol = symbol_concrete(term->name.symbol);
    Typed type = {term->ty, frame};
    if (symbol->kind == SYMBOL_GLOBAL)
        return lower_global(l, frame, symbol, type);
    if (symbol->kind == SYMBOL_OPERATOR || symbol->kind == SYMBOL_INTRINSIC)
        return staged_function(
            (Closure){CLOSURE_BUILTIN, type, .builtin = builtin_named(l->output, symbol->text)});

    const Staged *value = frame_find(frame, symbol->id);
    if (!value && symbol->kind == SYMBOL_HIDDEN)
        value = frame_find(lower_constant(l->output, symbol->owner)->frame, symbol->id);
    if (!value)
        internal_error("`%s` has no value here", symbol->text);
    return symbol->kind == SYMBOL_FUNCTION ? instantiate(l, *value->closure, type) : value;
}

static bool is_operator(const AstTerm *term, Operator which)
{
    const Symbol *symbol = term->kind == TERM_NAME ? symbol_concrete(term->name.symbol) : NULL;
    return symbol && symbol->kind == SYMBOL_OPERATOR && symbol->builtin == which;
}

const Staged *lower_application(AstLowering *l, Frame *frame, AstTerm *term)
{
    AstTerm *function = size_resolve(term->parts.at[0]);
    AstTerms written = DROP(term->parts, 1);
    if (written.count == 2 && term->infix &&
        (is_operator(function, OPERATOR_AND) || is_operator(function, OPERATOR_OR)))
        return lower_short_circuit(l, frame, written.at[0], written.at[1],
                                   is_operator(function, OPERATOR_OR));
    Stageds arguments = ZEROED(Stageds, written.count);
    EACH_INDEX (step, written) {
        int i = term->infix ? step : written.count - 1 - step;
        arguments.at[i] = lower_term(l, frame, written.at[i]);
    }
    return apply_function(l, lower_term(l, frame, function), arguments);
}
