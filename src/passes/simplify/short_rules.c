/* Scalar replacement of aggregates: short arrays of a fixed size, such as [3]f32, become numbers.
 * Those live in registers, and can lie in lanes whichever way the lanes go.
 *
 *     loop p for t < n {                       loop (x, y) = (p[0], p[1]) for t < n {
 *         map i < 2 { p[i] + v[i] } }    =>        (x + v[0], y + v[1]) }
 *
 * Each rule gives its array as a literal, from which the simplifier takes the elements where they
 * are read. A literal that is still needed whole is made only there. */
#include "ir/nest.h"
#include "ir/query.h"
#include "ir/tables/wise.h"
#include "ir/vector.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/simplify/simplify.h"

enum {
    MOST_ELEMENTS = 16,
    MOST_CHOICES = 4, /* among which an index that is no constant picks by `select` */
    MOST_TRIPS = 4,
    MOST_UNROLLED = 256, /* statements */
};

/* ---- Short arrays ---- */

/* How many elements it has; 0 unless it is short. */
static int short_size(Type type)
{
    int64_t size = type.kind == KIND_ARRAY && type.prim != PRIM_UNIT;
    EACH (extent, type.shape) {
        int64_t count = extent.constant.integer;
        if (extent.var || count < 1 || count > MOST_ELEMENTS || (size *= count) > MOST_ELEMENTS)
            return 0;
    }
    return (int)size;
}

static Operand emit_element(Builder *b, Operand array, Operands indices)
{
    if (operand_definition(array, EXP_SCRATCH))
        return operand_constant(scalar_of_integer(operand_prim(array), 0));
    return emit_index(b, array, indices);
}

/* In row-major order. */
static Operands emit_elements(Builder *b, Operand array)
{
    Operands elements = {0};
    for (int i = 0; i < short_size(operand_type(array)); i++)
        PUSH(elements,
             emit_element(b, array, emit_unflatten(b, operand_size(i), operand_shape(array))));
    return elements;
}

static Operand emit_literal(Builder *b, Operands shape, Operands elements)
{
    if (shape.count == 0)
        return elements.at[0];
    Literal literal = {0};
    for (int each = elements.count / (int)shape.at[0].constant.integer; elements.count > 0;
         elements = DROP(elements, each))
        PUSH(literal.rows, emit_literal(b, DROP(shape, 1), TAKE(elements, each)));
    return emit_value(b, (Exp){EXP_LITERAL, .literal = literal});
}

/* The values, with those that are chosen in pieces. */
static Operands emit_apart(Builder *b, Bools chosen, Operands values)
{
    Operands pieces = {0};
    EACH_INDEX (i, values)
        APPEND(pieces, chosen.at[i] ? emit_elements(b, values.at[i]) : SLICE(values, i, i + 1));
    return pieces;
}

/* The inverse, for values like those of `model`. */
static Operands emit_together(Builder *b, Bools chosen, Operands model, Operands pieces)
{
    Operands values = {0};
    EACH_INDEX (i, model) {
        int count = chosen.at[i] ? short_size(operand_type(model.at[i])) : 1;
        PUSH(values, chosen.at[i] ? emit_literal(b, operand_shape(model.at[i]), TAKE(pieces, count))
                                  : pieces.at[0]);
        pieces = DROP(pieces, count);
    }
    return values;
}

/* New variables for those pieces. The copier maps those that stay whole. */
static Vars binders_apart(Copier *c, Bools chosen, Vars vars, Point point)
{
    Vars pieces = {0};
    EACH_INDEX (i, vars) {
        if (!chosen.at[i])
            PUSH(pieces, copy_binder(c, vars.at[i], point));
        for (int k = 0; chosen.at[i] && k < short_size(vars.at[i]->type); k++)
            PUSH(pieces, var_new(vars.at[i]->name, type_scalar(vars.at[i]->type.prim)));
    }
    return pieces;
}

/* Runs the body with the old parameters put together from the new. */
static const Body *body_apart(Copier *c, Lambda old, Bools takes, Vars pieces, Bools gives)
{
    Builder *b = c->builder;
    Stms outer = body_open(b);
    copier_map_all(c, old.params,
                   emit_together(b, takes, operands_of(old.params), operands_of(pieces)));
    Operands results = emit_apart(b, gives, copy_inline(c, old.body));
    return body_close(b, outer, results);
}

static bool any_chosen(Bools chosen)
{
    EACH (is_chosen, chosen)
        if (is_chosen)
            return true;
    return false;
}

/* ---- Unrolling ---- */

static bool repeats(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_LOOP || stm->exp.kind == EXP_CALL || stm->exp.kind == EXP_OP;
}

static bool is_worth_unrolling(const Rewrite *rw, const Var *counter, Bodies bodies)
{
    int64_t trips = counter->limit.var ? 0 : counter->limit.constant.integer, size = 0;
    if (trips < 1 || trips > MOST_TRIPS || (rw->stm->attributes & ATTRIBUTE_SCHEDULED))
        return false;
    EACH (body, bodies)
        size += body_contains(body, repeats, NULL) ? MOST_UNROLLED : body_size(body);
    return trips * size < MOST_UNROLLED;
}

/* map i < 3 { f i } => a loop, for the next rule */
static bool short_nest(Rewrite *rw, const Exp *exp)
{
    const Nest *nest = exp_nest(exp);
    if (!nest || nest->step > 0 || nest->space.count > 1 ||
        !is_worth_unrolling(rw, nest->space.at[0], exp_bodies(exp)))
        return false;
    EACH (value, nest_mapped(nest))
        if (short_size(type_array(operand_type(value), space_shape(nest->space))) == 0)
            return false;
    return rewrite_to_operands(rw, emit_nest_as_loop(rw->builder, nest));
}

/* loop s for i < 2 { f s i } => f (f s 0) 1 */
static bool short_loop(Rewrite *rw, const Exp *exp)
{
    return !exp->loop.condition && is_worth_unrolling(rw, exp->loop.counter, exp_bodies(exp)) &&
           rewrite_to_operands(rw, emit_unrolled(rw->builder, &exp->loop));
}

/* ---- Reading and writing ---- */

static bool is_spelt_out(Operand array)
{
    const Exp *filled = operand_definition(array, EXP_REPLICATE);
    return operand_definition(array, EXP_LITERAL) || operand_definition(array, EXP_SCRATCH) ||
           operand_definition(array, EXP_CONSTANTS) ||
           (filled && !operand_is_array(filled->replicate.value));
}

/* Whether each dimension is taken whole or at one place, which is known or else one of few. */
static bool is_simple(Operand array, Slice slice)
{
    EACH_INDEX (i, slice) {
        Subscript s = slice.at[i];
        if (s.ranged ? !subscript_is_within(s, operand_shape(array).at[i])
                     : s.start.var && short_size(operand_type(array)) > MOST_CHOICES)
            return false;
    }
    return short_size(operand_type(array)) > 0;
}

/* Whether the slice holds the element, and where. */
static Operand emit_holds(Builder *b, Slice slice, Operands indices, Operands *within)
{
    Operand holds = operand_bool(true);
    EACH_INDEX (i, slice) {
        if (slice.at[i].ranged)
            PUSH(*within, indices.at[i]);
        else
            holds = emit_binary(b, SCALAR_AND, holds,
                                emit_binary(b, SCALAR_EQ, slice.at[i].start, indices.at[i]));
    }
    return holds;
}

/* [a, b] with [i] = x => [if i == 0 then x else a, if i == 1 then x else b] */
static bool update_of_short(Rewrite *rw, const Exp *exp)
{
    const Update *update = &exp->update;
    Builder *b = rw->builder;
    if (!is_spelt_out(update->array) || !is_simple(update->array, update->slice))
        return false;
    Operands shape = operand_shape(update->array), elements = emit_elements(b, update->array);
    EACH_INDEX (i, elements) {
        Operands within = {0};
        Operand holds =
            emit_holds(b, update->slice, emit_unflatten(b, operand_size(i), shape), &within);
        elements.at[i] =
            emit_select(b, holds, emit_index(b, update->value, within), elements.at[i]);
    }
    return rewrite_to_operand(rw, emit_literal(b, shape, elements));
}

/* [a, b][i] => if i == 1 then b else a */
static bool index_of_short(Rewrite *rw, const Exp *exp)
{
    const Index *index = &exp->index;
    Builder *b = rw->builder;
    if (!operand_definition(index->array, EXP_LITERAL) || index->slice.count > 1 ||
        index->slice.at[0].ranged || !index->slice.at[0].start.var ||
        !is_simple(index->array, index->slice))
        return false;
    Operands elements = rewrite_definition(rw, index->array, EXP_LITERAL)->literal.rows;
    Operand chosen = elements.at[0];
    for (int i = 1; i < elements.count; i++)
        chosen =
            emit_select(b, emit_binary(b, SCALAR_EQ, index->slice.at[0].start, operand_size(i)),
                        elements.at[i], chosen);
    return rewrite_to_operand(rw, chosen);
}

/* copy [a, b] => [a, b] */
static bool copy_of_short(Rewrite *rw, const Exp *exp)
{
    Operand array = exp->copy.value;
    return operand_definition(array, EXP_LITERAL) && short_size(operand_type(array)) > 0 &&
           rewrite_to_operand(rw, emit_literal(rw->builder, operand_shape(array),
                                               emit_elements(rw->builder, array)));
}

/* ---- Loops and branches ---- */

/* Whether it needs an array of that type to lie in memory. */
static bool needs_memory(const Stm *stm, void *type)
{
    const Exp *exp = &stm->exp;
    if (exp->kind != EXP_INDEX && exp->kind != EXP_UPDATE)
        return exp_access(exp) != NULL;
    Slice slice = exp->kind == EXP_INDEX ? exp->index.slice : exp->update.slice;
    return type_equal(operand_type(exp_source(exp)), *(Type *)type) &&
           !is_simple(exp_source(exp), slice);
}

static bool short_loop_params(Rewrite *rw, const Exp *exp)
{
    const Loop *old = &exp->loop;
    Bools chosen = {0};
    EACH (param, old->params)
        PUSH(chosen,
             short_size(param->type) > 0 && !stm_contains(rw->stm, needs_memory, &param->type));
    if (!any_chosen(chosen))
        return false;
    Builder *b = rw->builder;
    Copier *c = copier_new(b);
    Loop loop = {binders_apart(c, chosen, old->params, POINT_LAMBDA_PARAM),
                 emit_apart(b, chosen, old->initial), old->counter};
    if (old->condition)
        loop.condition = body_apart(c, (Lambda){old->params, old->condition}, chosen, loop.params,
                                    LIST(Bools, false));
    loop.body = body_apart(c, (Lambda){old->params, old->body}, chosen, loop.params, chosen);
    Operands pieces = emit(b, (Exp){EXP_LOOP, .loop = loop});
    return rewrite_to_operands(rw, emit_together(b, chosen, operands_of(old->params), pieces));
}

static bool short_branch_results(Rewrite *rw, const Exp *exp)
{
    const Branch *old = &exp->branch;
    Bools chosen = ZEROED(Bools, old->signature.count);
    EACH_INDEX (i, chosen)
        EACH (arm, short_size(old->signature.at[i]->type) > 0 ? old->arms : (Arms){0})
            chosen.at[i] |= operand_definition(arm.body->results.at[i], EXP_LITERAL) != NULL;
    if (!any_chosen(chosen))
        return false;
    Builder *b = rw->builder;
    Copier *c = copier_new(b);
    Branch branch = {old->selector, binders_apart(c, chosen, old->signature, POINT_BRANCH_TYPE),
                     CLONE(old->arms)};
    EACH_SLOT (arm, branch.arms)
        arm->body = body_apart(c, (Lambda){.body = arm->body}, (Bools){0}, (Vars){0}, chosen);
    Operands pieces = emit(b, (Exp){EXP_BRANCH, .branch = branch});
    return rewrite_to_operands(rw, emit_together(b, chosen, operands_of(old->signature), pieces));
}

/* ---- Folds ---- */

static Fold fold_apart(Copier *c, Fold fold, Bools chosen)
{
    Bools both = CONCAT(chosen, chosen);
    Vars params = binders_apart(c, both, fold.op.params, POINT_LAMBDA_PARAM);
    fold.op = (Lambda){params, body_apart(c, fold.op, both, params, chosen)};
    fold.neutral = emit_apart(c->builder, chosen, fold.neutral);
    return fold;
}

/* reduce (map2 (+)) [0, 0] rows => a reduction over pairs; and likewise a scan */
static bool short_folds(Rewrite *rw, const Exp *exp)
{
    const Nest *old = exp_as_op(exp, &op_screma);
    Bools chosen = {0};
    EACH (neutral, old ? nest_neutral(old) : (Operands){0}) {
        PUSH(chosen, operand_is_array(neutral));
        EACH (extent, operand_shape(neutral))
            if (short_size(operand_type(neutral)) == 0 || extent.constant.integer > MOST_TRIPS)
                return false;
    }
    if (!any_chosen(chosen))
        return false;
    Builder *b = rw->builder;
    Copier *c = copier_new(b);
    Nest nest = *old;
    nest.folds = CLONE(old->folds);
    Bools own = chosen, fed = CONCAT(chosen, ZEROED(Bools, old->body->results.count));
    EACH_SLOT (fold, nest.folds) {
        int count = fold->neutral.count;
        *fold = fold_apart(c, *fold, TAKE(own, count));
        own = DROP(own, count);
    }
    nest.body = body_apart(c, (Lambda){.body = old->body}, (Bools){0}, (Vars){0}, fed);
    if (old->after.body) {
        nest.after.params = binders_apart(c, fed, old->after.params, POINT_LAMBDA_PARAM);
        nest.after.body = body_apart(c, old->after, fed, nest.after.params,
                                     ZEROED(Bools, old->after.body->results.count));
    }
    Operands pieces = emit(b, exp_soac(nest));
    Bools totals = CONCAT(ZEROED(Bools, old->accumulators.count), fed);
    totals = CONCAT(totals, ZEROED(Bools, rw->stm->pattern.count));
    return rewrite_to_operands(rw, emit_together(b, totals, operands_of(rw->stm->pattern), pieces));
}

/* ---- The passes ---- */

static const Rule RULES[] = {
    {"short-nest", EXP_OP, short_nest},
    {"short-loop", EXP_LOOP, short_loop},
    {"update-of-short", EXP_UPDATE, update_of_short},
    {"index-of-short", EXP_INDEX, index_of_short},
    {"copy-of-short", EXP_COPY, copy_of_short},
    {"short-loop-params", EXP_LOOP, short_loop_params},
    {"short-branch-results", EXP_BRANCH, short_branch_results},
    {0},
};

const RuleSet short_array_rules = {RULES, .moves_arrays = true};
const RuleSet short_fold_rules = {(const Rule[]){{"short-folds", EXP_OP, short_folds}, {0}}, true};

static bool is_short(const Stm *stm, void *unused)
{
    (void)unused;
    const Nest *nest = exp_nest(&stm->exp);
    const Var *counter = nest                        ? nest->space.at[0]
                         : stm->exp.kind == EXP_LOOP ? stm->exp.loop.counter
                                                     : NULL;
    EACH (var, stm->pattern)
        if (short_size(var->type) > 0 && !exp_has(&stm->exp, NATURE_VIEW))
            return true;
    return counter && !counter->limit.var && counter->limit.constant.integer <= MOST_TRIPS;
}

static bool folds_arrays(const Stm *stm, void *unused)
{
    (void)unused;
    return exp_as_op(&stm->exp, &op_screma) && nest_folds_arrays(exp_nest(&stm->exp));
}

static const Program *scalarise(const Program *program)
{
    SimplifyOptions options = {LIST(RuleSets, &short_array_rules)};
    return program_contains(program, is_short, NULL) ? program_simplify(program, options) : program;
}

static const Program *scalarise_folds(const Program *program)
{
    SimplifyOptions options = {LIST(RuleSets, &short_fold_rules)};
    return program_contains(program, folds_arrays, NULL) ? program_simplify(program, options)
                                                         : program;
}

const Pass pass_scalarise_folds = {"scalarise-folds", "soacs", NULL, scalarise_folds};
const Pass pass_scalarise = {"scalarise", "kernels", NULL, scalarise};
