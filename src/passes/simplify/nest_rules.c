/* Rules for parallel nests, such as:
 *
 *     map i < n { x }                         =>  replicate n x
 *     map i < n { a[i] }                      =>  copy a
 *     a scan of which only the total is used  =>  a reduction
 *
 * Here x and a must not depend on the point. The rules that turn a nest into a basic operation are
 * for `soacs` alone, since kernel extraction goes the other way. */
#include "ir/copy.h"
#include "ir/nest.h"
#include "ir/tables/wise.h"
#include "passes/simplify/simplify.h"

/* The rules leave alone a nest that runs in steps. */
static const Nest *pointwise(const Exp *exp)
{
    return exp_nest(exp) && exp_nest(exp)->step == 0 ? exp_nest(exp) : NULL;
}

static const Nest *exp_soac_nest(const Exp *exp)
{
    return exp->op.info == &op_screma || exp->op.info == &op_hist ? pointwise(exp) : NULL;
}

/* ---- Mapped values ---- */

/* The outer array whose row at the counter this value is, or else the unit constant. */
static Operand row_source(Rewrite *rw, const Var *counter, Operand value)
{
    const Exp *read = operand_definition(value, EXP_INDEX);
    if (!read || !rewrite_is_outer(rw, read->index.array))
        return (Operand){0};
    Operands shape = operand_shape(read->index.array);
    EACH_INDEX (i, shape) {
        Subscript subscript = read->index.slice.at[i];
        if (!subscript_is_within(subscript, shape.at[i]) ||
            (i == 0 ? subscript.start.var != counter : !subscript.ranged))
            return (Operand){0};
    }
    EACH (certificate, value.var->definition->certificates)
        if (!rewrite_is_outer(rw, certificate))
            return (Operand){0};
    return rewrite_definition(rw, value, EXP_INDEX)->index.array;
}

/* map (\i -> x) => replicate, map (\i -> i) => iota, map (\i -> a[i]) => copy(a) */
static bool trivial_map_result(Rewrite *rw, const Exp *exp)
{
    const Nest *nest = exp_soac_nest(exp);
    if (!nest)
        return false;
    const Var *counter = nest->space.at[0];
    Operands results = operands_of(rw->stm->pattern);
    Operand *result = results.at + nest_layout(nest).mapped, source;
    EACH (value, nest_mapped(nest)) {
        Iota iota = {counter->limit, operand_size(0), operand_size(1)};
        if (rewrite_is_outer(rw, value)) {
            Replicate replicate = {LIST(Operands, counter->limit), value};
            *result = emit_value(rw->builder, (Exp){EXP_REPLICATE, .replicate = replicate});
        } else if (value.var == counter) {
            *result = emit_value(rw->builder, (Exp){EXP_IOTA, .iota = iota});
        } else if ((source = row_source(rw, counter, value)).var) {
            *result = emit_copy(rw->builder, source);
        }
        result++;
    }
    return rewrite_some_results(rw, results);
}

/* A mapped row is copied into its array in any case. */
static bool mapped_copy(Rewrite *rw, const Exp *exp)
{
    if (!pointwise(exp) || pointwise(exp)->after.body)
        return false;
    Nest nest = *pointwise(exp);
    Operands results = CLONE(nest.body->results);
    EACH_SLOT (row, TAKE_LAST(results, nest_mapped(&nest).count)) {
        const Exp *copy = operand_definition(*row, EXP_COPY);
        if (copy && row->var->definition->certificates.count == 0 &&
            rewrite_is_intact(rw, copy->copy.value))
            *row = copy->copy.value;
    }
    if (operands_equal(results, nest.body->results))
        return false;
    nest.body = NEW(Body, nest.body->stms, results, nest.body->notes);
    return rewrite_in_place(rw, exp_like_nest(exp, nest));
}

/* map (\i -> [f i]) => reshape(map f, [n, 1]), as for a matrix product with one column */
static bool mapped_singleton(Rewrite *rw, const Exp *exp)
{
    const Nest *old = exp_soac_nest(exp);
    const Exp *row = old && nest_is_map(old) && old->body->results.count == 1
                         ? operand_definition(old->body->results.at[0], EXP_REPLICATE)
                         : NULL;
    if (!row || !operands_equal(row->replicate.shape, LIST(Operands, operand_size(1))) ||
        operand_is_array(row->replicate.value) ||
        old->body->results.at[0].var->definition->certificates.count > 0)
        return false;
    Nest nest = *old;
    nest.body = NEW(Body, old->body->stms, LIST(Operands, row->replicate.value));
    Reshape column = {emit_value(rw->builder, exp_soac(nest)), rw->stm->pattern.at[0]->type.shape};
    return rewrite_to_exp(rw, (Exp){EXP_RESHAPE, .reshape = column});
}

/* ---- Certificates ---- */

static bool guards_from_outside(const Rewrite *rw, const Stm *stm)
{
    if (stm->exp.kind != EXP_USE || rewrite_is_outer(rw, stm->exp.use.value))
        return false;
    EACH (certificate, stm->certificates)
        if (!rewrite_is_outer(rw, certificate))
            return false;
    return true;
}

/* map (\i -> f (use i given c)) => map (\i -> f i) given c, so that the counter is in plain view */
static bool guard_whole_nest(Rewrite *rw, const Exp *exp)
{
    if (!exp_soac_nest(exp))
        return false;
    Nest nest = *pointwise(exp);
    Stms kept = {0};
    bool found = false;
    EACH (stm, nest.body->stms) {
        if (!guards_from_outside(rw, stm)) {
            PUSH(kept, stm);
            continue;
        }
        APPEND(rw->certificates, stm->certificates);
        PUSH(kept, NEW(Stm, stm->pattern, stm->exp, .location = stm->location));
        found = true;
    }
    nest.body = NEW(Body, kept, nest.body->results, nest.body->notes);
    return found && rewrite_in_place(rw, exp_soac(nest));
}

/* ---- Folds ---- */

/* reduce (&) ne (\i -> x) => if 0 < n then ne & x else ne, and likewise for `|` */
static bool idempotent_fold(Rewrite *rw, const Exp *exp)
{
    const Nest *nest = exp_soac_nest(exp);
    ScalarOp op;
    if (!nest || nest->folds.count != 1 || nest->body->results.count != 1 || nest->after.body ||
        !lambda_is_scalar_op(nest->folds.at[0].op, &op) || (op != SCALAR_AND && op != SCALAR_OR) ||
        !rewrite_is_outer(rw, nest->body->results.at[0]))
        return false;
    Operand neutral = nest->folds.at[0].neutral.at[0];
    Operand some = emit_binary(rw->builder, SCALAR_LT, operand_size(0), nest->space.at[0]->limit);
    Operand once = emit_binary(rw->builder, op, neutral, nest->body->results.at[0]);
    return rewrite_to_operand(rw, emit_select(rw->builder, some, once, neutral));
}

/* A scan whose running values go unused is a reduction or a map. */
static bool scan_to_reduction(Rewrite *rw, const Exp *exp)
{
    if (!pointwise(exp) || !pointwise(exp)->after.body)
        return false;
    Nest nest = *pointwise(exp);
    int fed = nest_fed_count(&nest);
    VarSet running = {0};
    var_set_add_all(&running, TAKE(nest.after.params, fed));
    if (var_set_has_any(&running, body_free_vars(nest.after.body)))
        return false;
    Builder *b = rw->builder;
    Stms outer = body_open(b);
    APPEND(b->stms, nest.body->stms);
    Operands outputs = emit_apply(b, nest.after, nest.body->results);
    nest.body = body_close(b, outer, CONCAT(TAKE(nest.body->results, fed), outputs));
    nest.after = (Lambda){0};
    return rewrite_in_place(rw, exp_like_nest(exp, nest));
}

typedef struct {
    const Rewrite *rw;
    IdMap partners; /* between left and right parameters */
    int steps;      /* that the search may still take */
} Mirror;

static bool mirrors(Mirror *m, Operand a, Operand b);

static bool apply_mirrors(Mirror *m, const Apply *a, const Apply *b)
{
    const Operand *x = a->arguments.at, *y = b->arguments.at;
    if (a->op != b->op)
        return false;
    if (scalar_op_has(a->op, TRAIT_COMMUTES) && mirrors(m, x[0], y[1]) && mirrors(m, x[1], y[0]))
        return true;
    EACH_INDEX (i, a->arguments)
        if (!mirrors(m, x[i], y[i]))
            return false;
    return true;
}

static bool index_mirrors(Mirror *m, const Index *a, const Index *b)
{
    if (!mirrors(m, a->array, b->array))
        return false;
    EACH_INDEX (i, a->slice)
        if (a->slice.at[i].ranged || b->slice.at[i].ranged ||
            !mirrors(m, a->slice.at[i].start, b->slice.at[i].start))
            return false;
    return true;
}

/* Whether b is what a would be if the operator's operands traded places. */
static bool mirrors(Mirror *m, Operand a, Operand b)
{
    if (m->steps-- <= 0)
        return false;
    if (rewrite_is_outer(m->rw, a) || rewrite_is_outer(m->rw, b))
        return operand_equal(a, b);
    if (var_is_counter(a.var))
        return a.var == b.var && rewrite_is_outer(m->rw, a.var->limit);
    if (!a.var->definition || !b.var->definition)
        return id_map_get(&m->partners, a.var->id) == b.var;
    const Exp *x = &a.var->definition->exp, *y = &b.var->definition->exp;
    if (x->kind != y->kind)
        return false;
    if (x->kind == EXP_APPLY)
        return apply_mirrors(m, &x->apply, &y->apply);
    if (x->kind == EXP_INDEX)
        return index_mirrors(m, &x->index, &y->index);
    if (x->kind == EXP_CONVERT)
        return x->convert.how == y->convert.how && x->convert.to == y->convert.to &&
               mirrors(m, x->convert.value, y->convert.value);
    const Nest *map = pointwise(x);
    if (!map || !nest_is_map(map) || a.var != b.var)
        return false;
    Operand element = map->body->results.at[var_position(a.var)];
    return mirrors(m, element, element);
}

static bool commutes(const Rewrite *rw, Lambda op)
{
    enum { STEPS_PER_RESULT = 64 };
    int count = op.body->results.count;
    Mirror mirror = {rw, .steps = STEPS_PER_RESULT * count};
    EACH_INDEX (i, op.params)
        id_map_put(&mirror.partners, op.params.at[i]->id, op.params.at[(i + count) % (2 * count)]);
    EACH (result, op.body->results)
        if (!mirrors(&mirror, result, result))
            return false;
    return true;
}

/* An operator that reads the same with its operands swapped is commutative. */
static bool commutative_fold(Rewrite *rw, const Exp *exp)
{
    if (!pointwise(exp))
        return false;
    Nest nest = *pointwise(exp);
    bool found = false;
    nest.folds = CLONE(nest.folds);
    EACH_SLOT (fold, nest.folds)
        if (!fold->commutative && commutes(rw, fold->op))
            found = fold->commutative = true;
    return found && rewrite_in_place(rw, exp_like_nest(exp, nest));
}

/* ---- Unrolling ---- */

static Operands emit_fold_step(Builder *b, const Nest *nest, Operands running, Operands fed)
{
    Operands next = {0};
    EACH (fold, nest->folds) {
        int begin = next.count, end = begin + fold.neutral.count;
        APPEND(next,
               emit_apply(b, fold.op, CONCAT(SLICE(running, begin, end), SLICE(fed, begin, end))));
    }
    return next;
}

/* A nest of constant width that is marked #[unroll] becomes copies of its body. */
static bool unroll_nest(Rewrite *rw, const Exp *exp)
{
    const Nest *nest = exp_as_op(exp, &op_screma);
    Operand width = nest ? nest->space.at[0]->limit : operand_size(0);
    if (width.var || width.constant.integer <= 0 || !(rw->stm->attributes & ATTRIBUTE_UNROLL))
        return false;
    Builder *b = rw->builder;
    Copier *copier = copier_new(b);
    Operands running = nest_neutral(nest), accumulators = nest->accumulators;
    VEC(Operands) rows = {NEW_ARRAY(Operands, nest_mapped(nest).count), nest_mapped(nest).count};
    for (int64_t point = 0; point < width.constant.integer; point++) {
        copier_map(copier, nest->space.at[0], operand_size(point));
        EACH_INDEX (i, accumulators)
            copier_map(copier, nest->accumulators.at[i].var, accumulators.at[i]);
        Operands results = copy_inline(copier, nest->body);
        running = emit_fold_step(b, nest, running, results);
        results = DROP(results, running.count);
        if (nest->after.body)
            results = copy_apply(copier, nest->after, CONCAT(running, results));
        accumulators = TAKE(results, accumulators.count);
        EACH_INDEX (i, rows)
            PUSH(rows.at[i], results.at[accumulators.count + i]);
    }
    Operands results = accumulators;
    EACH (total, running)
        PUSH(results, emit_copy(b, total));
    EACH (each, rows)
        PUSH(results, emit_value(b, (Exp){EXP_LITERAL, .literal = {each}}));
    return rewrite_to_operands(rw, results);
}

static const Rule RULES[] = {
    {"guard-whole-nest", EXP_OP, guard_whole_nest},
    {"trivial-map-result", EXP_OP, trivial_map_result},
    {"mapped-copy", EXP_OP, mapped_copy},
    {"mapped-singleton", EXP_OP, mapped_singleton},
    {"idempotent-fold", EXP_OP, idempotent_fold},
    {"scan-to-reduction", EXP_OP, scan_to_reduction},
    {"unroll-nest", EXP_OP, unroll_nest},
    {"commutative-fold", EXP_OP, commutative_fold},
    {0},
};

const RuleSet nest_rules = {RULES, .moves_arrays = true};
