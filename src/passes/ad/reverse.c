/* Reverse mode: the two sweeps, and the way back through everything but loops and folds. With x'
 * for the adjoint of x:
 *
 *     let y = sin x      let y = sin x        forwards
 *     let z = y * w  =>  let z = y * w
 *                        y' += z' * w         backwards
 *                        w' += y * z'
 *                        x' += cos x * y'
 *
 * Inner scopes are computed again on the way back, in place of a tape, as in Schenck and others,
 * "AD for an Array Language with Nested Parallelism" (SC 2022). Once overwrites are restated
 * (scatter.c), accumulators are only added to. So the adjoint of an accumulator is a plain array,
 * the same for all its successors, which each accumulation reads. */
#include "passes/ad/reverse.h"

#include "ir/tables/aliases.h"

Sweep *sweep_inner(const Sweep *outer)
{
    return NEW(Sweep, outer->differentiator, outer->builder, outer->active, outer->limits,
               outer->in_nest);
}

Var *sweep_bind(Sweep *s, Copier *copier, const Var *param, Operand value, bool varies)
{
    value = emit_coerce(s->builder, value, copy_operands(copier, param->type.shape));
    Var *var = emit_renamed(s->builder, value);
    if (varies)
        activate(s->active, var);
    copier_map(copier, param, operand_of(var));
    return var;
}

/* ---- Forwards ---- */

const Stm *stm_detached(Builder *b, Exp exp)
{
    Stms outer = body_open(b);
    emit(b, exp);
    return body_close(b, outer, (Operands){0})->stms.at[0];
}

void emit_without_consuming(Builder *b, const Stm *stm)
{
    VarSet consumed = {0};
    var_set_add_all(&consumed, stm_consumed(stm));
    Copier *copier = copier_new(b);
    EACH (var, consumed.vars.count ? stm_free_vars(stm) : (Vars){0})
        if (var->type.kind == KIND_ARRAY && var_overlaps(var, &consumed))
            copier_map(copier, var, emit_copy(b, operand_of(var)));
    if (copier->substitution.count == 0) {
        PUSH(b->stms, stm);
        return;
    }
    EACH (var, stm->pattern)
        var->notes = NULL;
    emit_stm(b, NEW(Stm, stm->pattern, copy_exp(copier, &stm->exp), stm->certificates,
                    stm->attributes, stm->location));
}

static const Body *restate(Sweep *s, const Stm *stm)
{
    const Body *restated = restate_overwrites(s, stm);
    if (restated)
        return restated;
    if (stm->exp.kind == EXP_IOTA)
        return restate_iota(s->builder, &stm->exp.iota);
    if (stm->exp.kind == EXP_LOOP)
        return restate_loop(s, stm) ?: restate_padded(s, stm) ?: restate_reads(s, stm);
    return exp_nest(&stm->exp) ? restate_folds(s, stm) : NULL;
}

static Operands advance_body(Sweep *s, Copier *copier, const Body *body);

/* Gives the values of the pattern. */
static Operands advance(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    activity_spread(s->active, (Stms){&stm, 1});
    if (!var_set_has_any(s->active, stm->pattern)) {
        emit_without_consuming(b, stm);
        return operands_of(stm->pattern);
    }
    int first = b->stms.count;
    const Body *restated = restate(s, stm);
    if (restated) {
        certify_from(b, first, stm->certificates);
        Stms outer = body_open(b);
        b->stms = restated->stms;
        Operands results = emit_conform(b, stm->pattern, restated->results);
        certify_from(b, 0, stm->certificates);
        return advance_body(s, copier_new(b), body_close(b, outer, results));
    }
    SweptStm swept = {stm};
    if (stm->exp.kind == EXP_LOOP)
        swept.saved = emit_taping_loop(s, stm);
    else if (exp_nest(&stm->exp) && nest_is_map(exp_nest(&stm->exp)))
        swept.recalling = emit_keeping_map(s, stm);
    else
        emit_without_consuming(b, stm);
    swept.end = b->stms.count;
    PUSH(s->passed, swept);
    return operands_of(stm->pattern);
}

static Operands advance_body(Sweep *s, Copier *copier, const Body *body)
{
    Builder *b = s->builder;
    EACH (original, body->stms) {
        activity.location = b->location = original->location;
        b->attributes = original->attributes;
        Stms outer = body_open(b);
        copy_stm(copier, original);
        const Stm *stm = body_close(b, outer, (Operands){0})->stms.at[0];
        copier_map_all(copier, original->pattern, advance(s, stm));
    }
    return copy_operands(copier, body->results);
}

/* ---- Backwards: statements without bodies ---- */

static void reverse_apply(Sweep *s, const Apply *apply, Operand result, Operand adjoint)
{
    EACH_INDEX (i, apply->arguments) {
        if (!var_set_has(s->active, apply->arguments.at[i].var) || !apply_varies(apply, i))
            continue;
        RuleCheck check = rule_check_open(s->builder, apply, result);
        Operand term = emit_partial(s->builder, apply, result, i, adjoint);
        adjoint_add(s, apply->arguments.at[i],
                    (Adjoint){rule_check_close(s->builder, check, term)});
    }
}

static void reverse_update(Sweep *s, Update update, Var *result)
{
    Builder *b = s->builder;
    Operand array = update.array, value = update.value;
    update.array = adjoint_take(s, result);
    Operand written = emit_value(b, (Exp){EXP_INDEX, .index = {update.array, update.slice}});
    written = emit_copy(b, written);
    update.value = emit_zeros(b, operand_type(value));
    adjoint_add(s, array, (Adjoint){emit_value(b, (Exp){EXP_UPDATE, .update = update}), true});
    adjoint_add(s, value, (Adjoint){written, true});
}

static void reverse_replicate(Sweep *s, const Replicate *replicate, Operand adjoint)
{
    Builder *b = s->builder;
    Tabulation each = tabulation_open(b, operand_shape(replicate->value));
    Tabulation copies = tabulation_open(b, replicate->shape);
    Operand element = emit_index(b, adjoint, CONCAT(copies.indices, each.indices));
    Operands total = tabulation_sum(b, copies, LIST(Operands, element));
    adjoint_add(s, replicate->value, (Adjoint){tabulation_map(b, each, total).at[0], true});
}

static void reverse_concat(Sweep *s, Operands pieces, Operand adjoint)
{
    Builder *b = s->builder;
    Operand start = operand_size(0);
    EACH (piece, pieces) {
        Slice slice = slice_at(operand_shape(piece), (Operands){0});
        slice.at[0].start = start;
        adjoint_add(s, piece,
                    (Adjoint){emit_value(b, (Exp){EXP_INDEX, .index = {adjoint, slice}})});
        start = emit_binary(b, SCALAR_ADD, start, slice.at[0].count);
    }
}

static void reverse_simple(Sweep *s, Exp exp, Var *result, Adjoint adjoint)
{
    Builder *b = s->builder;
    switch (exp.kind) {
    case EXP_APPLY:
        return reverse_apply(s, &exp.apply, operand_of(result), adjoint.value);
    case EXP_CONVERT:
        adjoint.value =
            emit_convert(b, exp.convert.how, operand_prim(exp.convert.value), adjoint.value);
        return adjoint_add(s, exp.convert.value, adjoint);
    case EXP_TRACE:
        exp.trace.is_quiet = false;
        adjoint.value = emit_derived_trace(s->differentiator, exp.trace, "adjoint", adjoint.value,
                                           (Operands){0});
        return adjoint_add(s, exp.trace.value, adjoint);
    case EXP_INDEX:
        return adjoint_add_at(s, exp.index.array, exp.index.slice, adjoint.value);
    case EXP_UPDATE:
        return reverse_update(s, exp.update, result);
    case EXP_LITERAL:
        EACH_INDEX (i, exp.literal.rows)
            adjoint_add(s, exp.literal.rows.at[i],
                        (Adjoint){emit_index(b, adjoint.value, LIST(Operands, operand_size(i)))});
        return;
    case EXP_REPLICATE:
        return reverse_replicate(s, &exp.replicate, adjoint.value);
    case EXP_CONCAT:
        return reverse_concat(s, exp.concat.arrays, adjoint.value);
    case EXP_RESHAPE: {
        Reshape back = {adjoint.value, operand_shape(exp.reshape.array)};
        adjoint.value = emit_value(b, (Exp){EXP_RESHAPE, .reshape = back});
        return adjoint_add(s, exp.reshape.array, adjoint);
    }
    default:
        return adjoint_add(s, *exp_moved_slots(&exp).at[0], adjoint);
    }
}

static void reverse_accumulate(Sweep *s, const Accumulate *accumulate, Vars pattern)
{
    if (!lambda_is_sum(s->builder, accumulate->op))
        user_error(s->builder->location,
                   "reverse mode cannot differentiate an accumulator whose operator is not `+`");
    Operands adjoint = LIST(Operands, adjoint_value(s, pattern.at[0]));
    Operand row = emit_rows_or_zeros(s->builder, adjoint, accumulate->indices).at[0];
    adjoint_add(s, accumulate->values.at[0], (Adjoint){emit_copy(s->builder, row), true});
}

/* ---- Backwards: statements with bodies ---- */

static Seeds seeds_of(const Sweep *s, Vars pattern)
{
    Seeds seeds = {0};
    EACH (var, pattern) {
        const Adjoint *adjoint = adjoint_find(s, var);
        bool shared = adjoint && var->type.kind == KIND_ACCUMULATOR;
        PUSH(seeds, shared ? NEW(Adjoint, adjoint->value) : adjoint);
    }
    return seeds;
}

/* Each arm starts from the adjoints as they are, and gives those that any arm changes. */
static void reverse_branch(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    Vars holders = adjoint_holders(s, stm);
    Arms arms = CLONE(stm->exp.branch.arms);
    VEC(Sweep *) sweeps = {0};
    VarSet changed = {0};
    EACH_SLOT (arm, arms) {
        Sweep *inner = sweep_inner(s);
        EACH (holder, holders)
            id_map_put(&inner->adjoints, holder->id, adjoint_find(s, holder));
        Stms outer = body_open(b);
        sweep_body(inner, copier_new(b), arm->body, seeds_of(s, stm->pattern));
        arm->body = body_close(b, outer, (Operands){0});
        EACH (holder, holders)
            if (adjoint_find(inner, holder) != adjoint_find(s, holder))
                var_set_add(&changed, holder);
        PUSH(sweeps, inner);
    }
    EACH_INDEX (i, arms) {
        Stms outer = body_open(b);
        b->stms = arms.at[i].body->stms;
        Operands results = {0};
        EACH (holder, changed.vars)
            PUSH(results, adjoint_take(sweeps.at[i], holder));
        arms.at[i].body = body_close(b, outer, results);
    }
    Operands results =
        changed.vars.count ? emit_branch(b, stm->exp.branch.selector, arms) : (Operands){0};
    EACH_INDEX (i, changed.vars)
        adjoint_set(s, changed.vars.at[i], adjoint_among(results, i));
}

/* The accumulator that a nest will add to an array's adjoint through. It is opened only if the nest
 * turns out to use it. */
static Operand accumulator_for(const Sweep *s, const Var *holder)
{
    const Adjoint *held = adjoint_find(s, holder);
    if (held && operand_is_accumulator(held->value))
        return held->value;
    Type type = holder->type;
    type.kind = KIND_ACCUMULATOR;
    return operand_of(var_new(holder->name, type));
}

/* Emits a nest that adds to the adjoints of these arrays, and sums up those of these numbers. */
static void emit_reverse_nest(Sweep *s, Nest nest, Vars arrays, Vars numbers)
{
    Builder *b = s->builder;
    Bools opened = ZEROED(Bools, arrays.count);
    EACH_INDEX (i, arrays) {
        const Adjoint *held = adjoint_find(s, arrays.at[i]);
        if (held && operand_is_accumulator(held->value))
            continue;
        opened.at[i] = true;
        Exp open = {EXP_OPEN, .open = {adjoint_take(s, arrays.at[i])}};
        emit_stm(b,
                 NEW(Stm, LIST(Vars, nest.accumulators.at[i].var), open, .location = b->location));
    }
    EACH (number, numbers)
        PUSH(nest.folds, fold_of_sum(b, number->type.prim));
    Operands results = emit(b, exp_soac(nest));
    EACH_INDEX (i, arrays) {
        Exp close = {EXP_CLOSE, .close = {results.at[i]}};
        adjoint_set(s, arrays.at[i],
                    (Adjoint){opened.at[i] ? emit_value(b, close) : results.at[i], true});
    }
    EACH_INDEX (i, numbers)
        adjoint_add(s, operand_of(numbers.at[i]), (Adjoint){results.at[arrays.count + i]});
}

void reverse_map(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    const Nest *map = exp_nest(&stm->exp);
    Vars holders = adjoint_holders(s, stm), arrays = {0}, numbers = {0};
    Sweep *inner = sweep_inner(s);
    inner->in_nest = true;
    EACH (holder, holders)
        if (holder->type.kind == KIND_ARRAY)
            adjoint_set(inner, holder, (Adjoint){accumulator_for(s, holder), true});
    Seeds before = seeds_of(inner, holders), seeds = seeds_of(s, stm->pattern);

    Copier *copier = copier_new(b);
    Nest nest = {copy_binders(copier, map->space, POINT_LAMBDA_PARAM)};
    Stms outer = body_open(b);
    EACH_SLOT (seed, DROP(seeds, map->accumulators.count))
        if (*seed)
            *seed = NEW(Adjoint, emit_index(b, (*seed)->value, operands_of(nest.space)));
    Var *counter = nest.space.at[0];
    if (var_set_has(s->active, counter->limit.var))
        activate(s->active, counter);
    sweep_body(inner, copier, map->body, seeds);
    if (adjoint_find(inner, counter))
        adjoint_add(inner, counter->limit, *adjoint_find(inner, counter));
    Operands terms = {0}, successors = {0};
    EACH_INDEX (i, holders) {
        const Adjoint *after = adjoint_find(inner, holders.at[i]);
        if (after != before.at[i] && before.at[i]) {
            PUSH(arrays, holders.at[i]);
            PUSH(nest.accumulators, before.at[i]->value);
            PUSH(successors, after->value);
        } else if (after != before.at[i]) {
            PUSH(numbers, holders.at[i]);
            PUSH(terms, after->value);
        }
    }
    nest.body = body_close(b, outer, CONCAT(terms, successors));
    if (nest.body->results.count > 0)
        emit_reverse_nest(s, nest, arrays, numbers);
}

static Operands adjoint_values(Sweep *s, Vars vars)
{
    Operands values = {0};
    EACH (var, vars)
        PUSH(values, adjoint_value(s, var));
    return values;
}

/* Whether all the adjoints are numbers that are zero. */
static Operand emit_is_ignored(Sweep *s, Vars results)
{
    Operand ignored = operand_bool(true);
    EACH (result, results) {
        const Adjoint *adjoint = adjoint_find(s, result);
        if (!adjoint)
            continue;
        if (!operand_is_number(adjoint->value))
            return operand_bool(false);
        Operand zero =
            emit_binary(s->builder, SCALAR_EQ, adjoint->value, constant_like(adjoint->value, 0));
        ignored = emit_binary(s->builder, SCALAR_AND, ignored, zero);
    }
    return ignored;
}

/* Zero wins against the NaN of a user's pullback too. */
static void reverse_custom(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    const Derivative *custom = exp_derivative(&stm->exp);
    Operands arguments = CONCAT(operands_of(stm->pattern), adjoint_values(s, stm->pattern));
    Operands adjoints = emit_apply(b, custom->pullback, arguments);
    EACH_INDEX (i, adjoints) {
        Operand x = adjoints.at[i];
        if (exp_as_op(&stm->exp, &op_with_vjp) && operand_is_number(x) &&
            prim_is_float(operand_prim(x))) {
            Operand nan = emit_unary(b, SCALAR_NOT, emit_binary(b, SCALAR_EQ, x, x));
            Operand wins = emit_binary(b, SCALAR_AND, nan, emit_is_ignored(s, stm->pattern));
            x = emit_select(b, wins, constant_like(x, 0), x);
        }
        adjoint_add(s, custom->point.at[i], (Adjoint){x});
    }
}

static Sweep *sweep_new(Differentiator *d)
{
    return NEW(Sweep, d, differentiator_builder(d), allocate(sizeof(VarSet)),
               allocate(sizeof(IdMap)));
}

static Operands pull_back(Sweep *s, Lambda lambda, Operands point, Bools varied, Operands seed);

/* It takes the arguments, the results, of which it needs only the sizes, and their adjoints. */
static void derive_reverse(Differentiator *d, Function *derived, const Function *callee,
                           Bools active)
{
    Builder *b = differentiator_builder(d);
    Copier *copier = copier_new(b);
    Vars params = copy_binders(copier, callee->params, POINT_FUNCTION_PARAM), sizes = {0};
    Vars seed = copy_binders(copier, callee->signature, POINT_FUNCTION_PARAM);
    EACH (result, seed)
        if (type_equal(result->type, type_scalar(PRIM_I64)))
            PUSH(sizes, result);
    seed = vars_like(operands_of(seed));
    derived->params = CONCAT(CONCAT(params, sizes), seed);
    EACH (param, derived->params)
        param->type.unique = false;
    EACH_INDEX (i, active)
        if (active.at[i])
            PUSH(derived->signature, var_new(NULL, params.at[i]->type));
    Stms outer = body_open(b);
    Operands results = pull_back(sweep_new(d), (Lambda){callee->params, callee->body},
                                 operands_of(params), active, operands_of(seed));
    results = emit_conform(b, derived->signature, DROP(results, seed.count));
    derived->body = body_close(b, outer, results);
}

static void reverse_call(Sweep *s, const Call *call, Vars pattern)
{
    Bools active = activity_of(s->active, call->arguments);
    Operands arguments = call->arguments;
    EACH (argument, arguments)
        if (operand_is_accumulator(argument))
            user_error(s->builder->location, "reverse mode cannot differentiate a call that takes "
                                             "an accumulator, unless it is inlined");
    EACH (result, pattern)
        if (type_equal(result->type, type_scalar(PRIM_I64)))
            PUSH(arguments, operand_of(result));
    APPEND(arguments, adjoint_values(s, pattern));
    const Function *derived =
        derived_function(s->differentiator, call, "vjp", active, derive_reverse);
    const Operand *adjoint = emit_call(s->builder, derived, arguments).at;
    EACH_INDEX (i, active)
        if (active.at[i])
            adjoint_add(s, call->arguments.at[i], (Adjoint){*adjoint++});
}

static void pass_accumulators(Sweep *s, const Stm *stm)
{
    IdMap roots = accumulator_roots(stm);
    EACH (var, stm->pattern) {
        Var *root = id_map_get(&roots, var->id);
        if (root && adjoint_find(s, var))
            adjoint_add(s, operand_of(root), *adjoint_find(s, var));
    }
}

static void retreat(Sweep *s, const Stm *stm, SweptStm swept)
{
    const Exp *exp = &stm->exp;
    if (swept.cleared.count > 0)
        return reverse_clearing(s, stm, swept.cleared);
    if (exp->kind == EXP_ACCUMULATE)
        reverse_accumulate(s, &exp->accumulate, stm->pattern);
    else if (exp->kind == EXP_BRANCH)
        reverse_branch(s, stm);
    else if (exp->kind == EXP_LOOP)
        reverse_loop(s, stm, swept.saved);
    else if (exp->kind == EXP_CALL)
        reverse_call(s, &exp->call, stm->pattern);
    else if (exp_nest(exp))
        (nest_is_map(exp_nest(exp)) ? reverse_map : reverse_fold)(s, stm);
    else if (exp_derivative(exp))
        reverse_custom(s, stm);
    else
        return reverse_simple(s, *exp, stm->pattern.at[0], *adjoint_find(s, stm->pattern.at[0]));
    pass_accumulators(s, stm);
}

/* ---- Both ways ---- */

static bool has_adjoint(const Sweep *s, Vars vars)
{
    EACH (var, vars)
        if (adjoint_find(s, var))
            return true;
    return false;
}

Operands sweep_body(Sweep *s, Copier *copier, const Body *body, Seeds seeds)
{
    Builder *b = s->builder;
    const Builder outer = *b;
    EACH (var, body_free_vars(body))
        if (var->type.kind == KIND_ACCUMULATOR)
            copier_map(copier, var, emit_sink(b, copy_type(copier, var->type)));
    Operands results = advance_body(s, copier, body);
    Demand demand = {.forward = b->stms.count, .back = b->stms.count};
    EACH_INDEX (i, s->wanted)
        if (s->wanted.at[i] && results.at[i].var)
            var_set_add(&demand.read, results.at[i].var);
    b->attributes = attributes_derived(outer.attributes & ATTRIBUTES_OF_NANS);
    EACH_INDEX (i, seeds)
        if (seeds.at[i])
            adjoint_add(s, results.at[i], *seeds.at[i]);
    while (s->passed.count > 0) {
        SweptStm swept = POP(s->passed);
        if (!has_adjoint(s, swept.cleared.count ? swept.cleared : swept.stm->pattern))
            continue;
        activity.location = b->location = swept.stm->location;
        b->attributes = attributes_derived(swept.stm->attributes);
        int first = b->stms.count;
        retreat(s, swept_stm_choose(s, &demand, swept), swept);
        certify_from(b, first, swept.stm->certificates);
    }
    b->location = outer.location;
    b->attributes = outer.attributes;
    return results;
}

/* The lambda's results, and then the adjoints of the parameters that vary. */
static Operands pull_back(Sweep *s, Lambda lambda, Operands point, Bools varied, Operands seed)
{
    Copier *copier = copier_new(s->builder);
    Vars inputs = {0};
    EACH_INDEX (i, point) {
        Var *input = sweep_bind(s, copier, lambda.params.at[i], point.at[i], varied.at[i]);
        if (varied.at[i])
            PUSH(inputs, input);
    }
    Seeds seeds = {0};
    EACH (value, seed)
        PUSH(seeds, NEW(Adjoint, value));
    Operands results = sweep_body(s, copier, lambda.body, seeds);
    return CONCAT(results, adjoint_values(s, inputs));
}

static Bools leading(int count, int of)
{
    Bools chosen = {0};
    while (chosen.count < of)
        PUSH(chosen, chosen.count < count);
    return chosen;
}

Operands emit_pullback(Differentiator *d, Lambda lambda, Operands point, int varied, Operands seed)
{
    return TAKE_LAST(pull_back(sweep_new(d), lambda, point, leading(varied, point.count), seed),
                     varied);
}

Operands emit_vjp(Differentiator *d, const Derivative *vjp, Bools wanted)
{
    int count = vjp->point.count;
    Sweep *s = sweep_new(d);
    s->wanted = wanted;
    return pull_back(s, vjp->function, vjp->point, leading(count, count), vjp->seed);
}
