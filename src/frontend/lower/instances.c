/* Monomorphisation: top-level functions as IR functions. A first-order one has an instance for each
 * choice of types, sizes apart:
 *
 *     def first 't (xs: []t) = xs[0]      =>  function first(n, xs: [n]i32) -> (i32)
 *     ... first ints ... first pairs ...      function first'(n, as: [n]f32, bs: [n]f32) -> ...
 *
 * A recursive one that takes functions is specialised to them at each outside call, and takes what
 * they capture as parameters (lambda lifting). */
#include "frontend/lower/lower.h"
#include "ir/copy.h"

struct Instance {
    Function *function; /* takes `captured`, then `params` */
    Vars captured;
    /* Its sizes start with the size parameters and the sizes inside the type arguments. */
    Receiver params;
    const Staged *result; /* a model */
    const Output
        *output; /* an expression at a breakpoint sees those of the program that has stopped */
};

const char *function_name(Output *output, const char *name)
{
    const char *stem = plain_name(name), *unique = stem;
    if (string_map_get(&output->names, stem))
        unique = format("%s_%d", stem, output->names.count);
    while (string_map_get(&output->names, unique))
        unique = format("%s_", unique);
    string_map_put(&output->names, unique, unique);
    return unique;
}

/* ---- Erasing sizes ---- */

/* The type arguments of a call, with a new symbol in place of each size. */
typedef struct {
    Output *output;
    Frame *frame; /* binds the type parameters */
    Text key;
    Symbols symbols; /* the size parameters, then the new symbols whose sizes are known */
    Sizes sizes;     /* what each is to the caller */
} Erasure;

static AstTerm *name_term(Symbol *symbol)
{
    AstTerm *term = term_new(TERM_NAME, (Location){0}, (AstTerms){0});
    term->name = (Reference){symbol->text, .symbol = symbol};
    return term;
}

static void add_size(Erasure *erasure, Symbol *symbol, Size size)
{
    bool known = size_is_known(size);
    text_put(&erasure->key, known ? "n" : "?");
    if (known) {
        PUSH(erasure->symbols, symbol);
        PUSH(erasure->sizes, size);
    }
}

static Ty *erase(Erasure *erasure, Typed type)
{
    type = typed_resolve(type);
    Ty *ty = duplicate(type.ty, sizeof(Ty));
    text_format(&erasure->key, "(%d %d", ty->kind,
                ty->kind == TY_PRIMITIVE ? (int)ty->primitive : 0);
    if (ty->kind == TY_ARRAY) {
        Symbol *symbol = NEW(Symbol, SYMBOL_SIZE, --erasure->output->invented, "size");
        add_size(erasure, symbol, (Size){ty->size, type.frame});
        ty->size = name_term(symbol);
    }
    ty->parts = CLONE(ty->parts);
    EACH_INDEX (i, ty->parts)
        ty->parts.at[i] = erase(erasure, typed_part(type, i));
    text_put(&erasure->key, ")");
    return ty;
}

static Erasure erase_parameters(const AstLowering *l, const Definition *definition,
                                const Frame *frame)
{
    Erasure erasure = {l->output, frame_new(NULL)};
    text_format(&erasure.key, "%d %d", definition->symbol->id, l->checks);
    EACH (parameter, definition->parameters) {
        if (parameter.is_size) {
            add_size(&erasure, parameter.size, (Size){name_term(parameter.size), frame});
            continue;
        }
        Ty *ty = erase(&erasure, (Typed){NEW(Ty, TY_NAMED, .name = parameter.type), frame});
        id_map_put(&erasure.frame->meanings, parameter.type->id, NEW(Typed, ty, erasure.frame));
    }
    return erasure;
}

/* ---- Signatures ---- */

/* A leaf of the slot's type, with a new size for any that is not at hand. */
static Operand receive(Receiver *receiver, Slot slot, Kind kind)
{
    Operands shape = {0};
    EACH (size, slot.shape) {
        Operand value = size_at_hand(size);
        PUSH(shape, operand_prim(value) == PRIM_I64 ? value : receiver_add_size(receiver));
    }
    Type type = type_array(type_scalar(primitive_prim(slot.primitive)), shape);
    if (kind == KIND_ACCUMULATOR)
        type.kind = kind;
    return receiver_add_leaf(receiver, type);
}

static void mark_unique(Operands leaves, Bools unique)
{
    EACH_INDEX (i, leaves)
        leaves.at[i].var->type.unique = unique.at[i];
}

static bool is_static(const Staged *argument)
{
    return staged_contains(argument, STAGED_FUNCTION);
}

static void declare_param(const AstLowering *l, Frame *frame, Receiver *params,
                          const Pattern *pattern, const Staged *argument)
{
    if (!is_static(argument)) {
        Layout layout = typed_layout(l, (Typed){pattern->ty, frame});
        Operands leaves = staged_leaves(argument);
        EACH_INDEX (i, leaves)
            leaves.at[i] = receive(params, layout.slots.at[i], operand_type(leaves.at[i]).kind);
        argument = staged_like(argument, leaves);
        mark_unique(leaves, staged_ownership(argument, pattern_ownership(pattern)));
    }
    bind_pattern(l, frame, pattern, argument);
}

/* A recursive function's signature is needed before its body, and so comes from its type. */
static Receiver declare_results(const AstLowering *l, Instance *instance,
                                const Definition *definition, const Frame *frame)
{
    Layout layout = typed_layout(l, (Typed){definition->result_ty, frame});
    Receiver results = {0};
    Operands leaves = {0};
    EACH (slot, layout.slots)
        PUSH(leaves, receive(&results, slot, KIND_ARRAY));
    instance->result = staged_like(layout.model, leaves);
    mark_unique(leaves, staged_ownership(instance->result, definition->fresh));
    instance->function->signature = receiver_vars(results);
    return results;
}

void function_finish(AstLowering *l, Function *function, Operands results)
{
    VarSet params = {0};
    var_set_add_all(&params, function->params);
    Receiver signature = {0};
    IdMap returned = {0};
    EACH (result, results) {
        Type type = operand_type(result);
        type.shape = CLONE(type.shape);
        EACH_SLOT (size, type.shape) {
            if (!size->var || var_set_has(&params, size->var))
                continue;
            if (!id_map_get(&returned, size->var->id))
                id_map_put(&returned, size->var->id, receiver_add_size(&signature).var);
            *size = operand_of(id_map_get(&returned, size->var->id));
        }
        receiver_add_leaf(&signature, type);
    }
    function->signature = receiver_vars(signature);
    Operands fitted = receiver_fit(l->b, signature, results);
    function->body = body_close(l->b, (Stms){0}, fitted);
}

/* ---- Bodies ---- */

static Instance *declare_instance(const AstLowering *l, const Closure *closure, Erasure erasure,
                                  Vars captured)
{
    const Definition *definition = closure->definition;
    Instance *instance = NEW(Instance, NEW(Function, .location = definition->location), captured,
                             .output = l->output);
    EACH (symbol, erasure.symbols) {
        Operand size = receiver_add_size(&instance->params);
        size.var->name = plain_name(symbol->text);
        frame_bind(erasure.frame, symbol, staged_leaf(size));
    }
    EACH_INDEX (i, definition->patterns)
        declare_param(l, erasure.frame, &instance->params, definition->patterns.at[i],
                      closure->arguments.at[i]);
    EACH (attribute, definition->attributes)
        instance->function->attributes |= attribute_bit(attribute);
    instance->function->name = function_name(l->output, definition->name);
    instance->function->params = CONCAT(captured, receiver_vars(instance->params));
    return instance;
}

static void define_instance(AstLowering *l, Instance *instance, const Definition *definition,
                            Frame *frame)
{
    if (!definition->recursive) {
        instance->result =
            own_result(l, lower_definition_body(l, frame, definition), definition->fresh);
        function_finish(l, instance->function, staged_leaves(instance->result));
        return infer_uniqueness(instance->function);
    }
    Receiver results = declare_results(l, instance, definition, frame);
    Closure self = {CLOSURE_DEFINED, .definition = definition, .instance = instance};
    frame_bind(frame, definition->symbol, staged_function(self));
    Operands leaves = staged_leaves(
        own_result(l, lower_definition_body(l, frame, definition), definition->fresh));
    Operands fitted = receiver_fit(l->b, results, leaves);
    instance->function->body = body_close(l->b, (Stms){0}, fitted);
}

static Instance *lower_instance(const AstLowering *caller, const Closure *closure, Erasure erasure,
                                Vars captured, Functions *finished)
{
    AstLowering l = lowering_new(caller->output, closure->definition->location);
    l.checks = caller->checks;
    l.finished = finished;
    Instance *instance = declare_instance(&l, closure, erasure, captured);
    define_instance(&l, instance, closure->definition, erasure.frame);
    return instance;
}

/* ---- Specialisation ---- */

/* What the body uses of its caller's, each after its sizes. */
static Vars captured_by(const Output *output, const Instance *instance)
{
    VarSet own = {0}, captured = {0};
    var_set_add_all(&own, receiver_vars(instance->params));
    EACH (var, body_free_vars(instance->function->body)) {
        if (var_set_has(&own, var) || var_set_has(&output->constant_vars, var))
            continue;
        EACH (size, var->type.shape)
            if (size.var && !var_set_has(&output->constant_vars, size.var))
                var_set_add(&captured, size.var);
        var_set_add(&captured, var);
    }
    return captured.vars;
}

/* The function, with variables of its own in place of those that it captures. */
static const Function *close_function(const AstLowering *l, const Instance *instance)
{
    Function open = *instance->function;
    open.params = DROP(open.params, instance->captured.count);
    Copier *copier = copier_new(NEW(Builder, l->output->lore));
    return copy_function_closed(copier, &open, instance->captured);
}

/* The recursive calls must pass on what is captured, and that is known only from the body. So the
 * body is lowered once to find out, and again in earnest. */
static const Instance *specialise(AstLowering *l, const Closure *closure, const Frame *frame)
{
    Vars captured = {0};
    for (;;) {
        Functions inner = {0};
        Erasure erasure = erase_parameters(l, closure->definition, frame);
        Instance *instance = lower_instance(l, closure, erasure, captured, &inner);
        Vars needed = captured_by(l->output, instance);
        if (needed.count <= captured.count) {
            APPEND(*l->finished, inner);
            PUSH(*l->finished, close_function(l, instance));
            return instance;
        }
        captured = needed;
    }
}

/* ---- Calls ---- */

static const Instance *find_instance(AstLowering *l, const Closure *closure, const Frame *frame,
                                     Erasure erasure)
{
    if (closure->instance && closure->instance->output == l->output)
        return closure->instance;
    EACH (argument, closure->arguments)
        if (is_static(argument) || staged_contains(argument, STAGED_ACCUMULATOR))
            return specialise(l, closure, frame);
    const char *key = text_string(&erasure.key);
    const Instance *instance = string_map_get(&l->output->instances, key);
    if (!instance) {
        instance = lower_instance(l, closure, erasure, (Vars){0}, &l->output->functions);
        PUSH(l->output->functions, instance->function);
        string_map_put(&l->output->instances, key, instance);
    }
    return instance;
}

const Staged *call_instance(AstLowering *l, const Closure *closure, const Frame *frame)
{
    Erasure erasure = erase_parameters(l, closure->definition, frame);
    const Instance *instance = find_instance(l, closure, frame, erasure);
    site_return(l, l->site);
    Operands leaves = {0};
    EACH (argument, closure->arguments)
        if (!is_static(argument))
            APPEND(leaves, staged_leaves(argument));
    Bools consumed = {0};
    EACH (param, instance->params.leaves)
        PUSH(consumed, param->type.unique);
    leaves = own_chosen(l, leaves, consumed);
    Operands sizes = receiver_sizes(instance->params, leaves);
    EACH_INDEX (i, sizes)
        if (operand_prim(sizes.at[i]) == PRIM_UNIT)
            sizes.at[i] = lower_size(l, erasure.sizes.at[i]);
    Operands arguments = CONCAT(operands_of(instance->captured), sizes);
    Operands results = emit_call(l->b, instance->function, CONCAT(arguments, leaves));
    int count = staged_leaves(instance->result).count;
    return staged_like(instance->result, TAKE_LAST(results, count));
}
