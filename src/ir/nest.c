#include "ir/nest.h"

#include "ir/check.h"
#include "ir/derivative.h"
#include "ir/evaluate.h"
#include "ir/interior.h"
#include "ir/product.h"
#include "ir/query.h"
#include "ir/team.h"
#include "ir/tile.h"
#include "ir/transfer.h"
#include "ir/vector.h"
#include "ir/visit.h"

Operands space_shape(Vars space)
{
    Operands shape = {0};
    EACH (counter, space)
        PUSH(shape, counter->limit);
    return shape;
}

bool nest_is_histogram(const Nest *nest)
{
    return nest->folds.count > 0 && nest->folds.at[0].rank > 0;
}

bool nest_is_map(const Nest *nest)
{
    return nest->folds.count == 0 && !nest->after.body;
}

static bool repeats(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_LOOP || stm->exp.kind == EXP_CALL ||
           (stm->exp.kind == EXP_OP && !exp_has(&stm->exp, NATURE_TOTAL));
}

bool nest_is_light(const Nest *nest)
{
    return !body_contains(nest->body, repeats, NULL) &&
           !(nest->after.body && body_contains(nest->after.body, repeats, NULL));
}

Operands nest_neutral(const Nest *nest)
{
    Operands neutral = {0};
    EACH (fold, nest->folds)
        APPEND(neutral, fold.neutral);
    return neutral;
}

int nest_fed_count(const Nest *nest)
{
    int count = 0;
    EACH (fold, nest->folds)
        count += fold.rank + fold.neutral.count;
    return count;
}

static Operands nest_outputs(const Nest *nest)
{
    return nest->after.body ? nest->after.body->results
                            : DROP(nest->body->results, nest_fed_count(nest));
}

Operands nest_successors(const Nest *nest)
{
    return TAKE(nest_outputs(nest), nest->accumulators.count);
}

Operands nest_mapped(const Nest *nest)
{
    return DROP(nest_outputs(nest), nest->accumulators.count);
}

bool nest_gives_rows(const Nest *nest, const Stm *inner)
{
    EACH (row, nest_mapped(nest))
        if (row.var && row.var->definition == inner && operand_is_array(row))
            return true;
    return false;
}

NestLayout nest_layout(const Nest *nest)
{
    int folded = nest_neutral(nest).count, accumulators = nest->accumulators.count;
    if (nest_is_histogram(nest))
        return (NestLayout){0, folded, folded + accumulators};
    return (NestLayout){accumulators, 0, folded + accumulators};
}

/* ---- Operators ---- */

bool operator_component_is(Lambda lambda, int component, ScalarOp *op)
{
    Operands results = lambda.body->results;
    const Exp *exp = operand_definition(results.at[component], EXP_APPLY);
    if (!exp)
        return false;
    Operand left = operand_of(lambda.params.at[component]);
    Operand right = operand_of(lambda.params.at[results.count + component]);
    *op = exp->apply.op;
    return operands_equal(exp->apply.arguments, LIST(Operands, left, right)) ||
           (scalar_op_has(*op, TRAIT_COMMUTES) &&
            operands_equal(exp->apply.arguments, LIST(Operands, right, left)));
}

bool operator_adds(Lambda lambda, int component)
{
    ScalarOp op;
    EACH_INDEX (i, lambda.body->results)
        if (!operator_component_is(lambda, i, &op) || (i == component && op != SCALAR_ADD))
            return false;
    return true;
}

Operands emit_feeding(Copier *c, Lambda op, Operands running, Operands fed)
{
    Operands next = {0};
    EACH_INDEX (i, fed) {
        const Exp *product = operand_definition(fed.at[i], EXP_APPLY);
        if (!product || product->apply.op != SCALAR_SUMMAND || !operator_adds(op, i))
            return copy_apply(c, op, CONCAT(running, fed));
    }
    EACH_INDEX (i, fed) {
        const Stm *product = fed.at[i].var->definition;
        Apply mad = {SCALAR_MAD, CONCAT(product->exp.apply.arguments, SLICE(running, i, i + 1))};
        unsigned attributes = c->builder->attributes;
        c->builder->attributes |= product->attributes & ATTRIBUTE_FAST_MATH;
        APPEND(next,
               emit_certified(c->builder, product->certificates, (Exp){EXP_APPLY, .apply = mad}));
        c->builder->attributes = attributes;
    }
    return next;
}

static bool may_repeat(ScalarOp op, Scalar neutral)
{
    Scalar identity;
    return op == SCALAR_MIN || op == SCALAR_MAX ||
           (op == SCALAR_ADD && scalar_equal(neutral, scalar_of_integer(neutral.prim, 0))) ||
           (scalar_op_identity(op, neutral.prim, &identity) && scalar_equal(neutral, identity));
}

bool fold_may_restart(Fold fold)
{
    ScalarOp op;
    EACH_INDEX (i, fold.neutral)
        if (fold.neutral.at[i].var || !operator_component_is(fold.op, i, &op) ||
            !may_repeat(op, fold.neutral.at[i].constant))
            return false;
    return true;
}

Operands fold_identities(Fold fold)
{
    Operands identities = CLONE(fold.neutral);
    EACH_INDEX (i, identities) {
        ScalarOp op;
        Scalar identity;
        if (operator_component_is(fold.op, i, &op) &&
            scalar_op_identity(op, operand_prim(identities.at[i]), &identity))
            identities.at[i] = operand_constant(identity);
    }
    return identities;
}

bool nest_may_be_padded(const Nest *nest)
{
    EACH (fold, nest->folds)
        if (fold.rank == 0 && !operator_is_straight(fold.op))
            return false;
    return true;
}

bool lambda_is_scalar_op(Lambda lambda, ScalarOp *op)
{
    return lambda.params.count == 2 && lambda.body->stms.count == 1 &&
           operator_component_is(lambda, 0, op);
}

Lambda lambda_of_scalar_op(ScalarOp op, Prim prim)
{
    Builder b = {&lore_in_kernel};
    Vars params = LIST(Vars, var_new("a", type_scalar(prim)), var_new("b", type_scalar(prim)));
    Operand result = emit_value(&b, (Exp){EXP_APPLY, .apply = {op, operands_of(params)}});
    return (Lambda){params, body_close(&b, (Stms){0}, LIST(Operands, result))};
}

bool operands_have_float(Operands values)
{
    EACH (value, values)
        if (prim_is_float(operand_prim(value)))
            return true;
    return false;
}

bool operator_is_straight(Lambda lambda)
{
    EACH (param, lambda.params)
        if (param->type.kind != KIND_NUMBER)
            return false;
    EACH (stm, lambda.body->stms)
        if (stm->exp.kind != EXP_APPLY && stm->exp.kind != EXP_CONVERT)
            return false;
    return true;
}

/* ---- The hooks of every nest ---- */

static void visit_fold(Visitor *v, Fold *fold)
{
    fold->commutative = visit_option(v, "commutative ", fold->commutative);
    if (visit_option(v, "rank ", fold->rank > 0)) {
        visit_number(v, &fold->rank);
        visit_word(v, " into ");
        visit_operands(v, &fold->destinations);
        visit_word(v, " ");
    }
    visit_operands(v, &fold->neutral);
    visit_word(v, " by ");
    visit_lambda(v, &fold->op);
}

Folds copy_folds(Copier *copier, Folds folds)
{
    folds = CLONE(folds);
    EACH_SLOT (fold, folds)
        visit_fold(&copier->visitor, fold);
    return folds;
}

/* The folds come before the space, whose counters they may not use. */
static void visit_nest(Visitor *v, void *data)
{
    Nest *nest = data;
    VISIT_EACH (v, fold, nest->folds, " fold ", " fold ", "")
        visit_fold(v, fold);
    if (visit_option(v, " into ", nest->accumulators.count > 0))
        visit_operands(v, &nest->accumulators);
    if (visit_option(v, " threads ", operand_prim(nest->threads) != PRIM_UNIT))
        visit_operand(v, &nest->threads);
    if (visit_option(v, " group ", nest->group.count > 0))
        VISIT_EACH (v, size, nest->group, "(", ", ", ")")
            visit_number(v, size);
    if (visit_option(v, " small ", nest->small.count > 0))
        visit_operands(v, &nest->small);
    if (visit_option(v, " step ", nest->step > 0)) {
        visit_number(v, &nest->step);
        visit_word(v, " as ");
        visit_binder(v, &nest->count, POINT_LAMBDA_PARAM);
    }
    visit_word(v, " for ");
    visit_binders(v, &nest->space, POINT_LAMBDA_PARAM);
    visit_body(v, &nest->body);
    if (visit_option(v, " after ", nest->after.body))
        visit_lambda(v, &nest->after);
}

static Operands nest_consumed(const void *data)
{
    const Nest *nest = data;
    Operands consumed = {0};
    EACH (fold, nest->folds)
        APPEND(consumed, fold.destinations);
    return CONCAT(consumed, nest->accumulators);
}

/* The type of what one of the body's results holds for a single point. */
static Type point_type(const Nest *nest, Operand value)
{
    Type type = operand_type(value);
    if (nest->step == 0)
        return type;
    return type.shape.count > 0 ? type_peel(type, 1) : type_scalar(type.prim);
}

static Vars nest_signature(const void *data)
{
    const Nest *nest = data;
    Operands shape = space_shape(nest->space);
    Vars results = vars_like(nest_consumed(nest));
    if (!nest_is_histogram(nest))
        EACH (neutral, nest_neutral(nest))
            PUSH(results,
                 var_new(NULL, type_array(operand_type(neutral), TAKE(shape, shape.count - 1))));
    EACH (value, nest_mapped(nest))
        PUSH(results, var_new(NULL, type_array(point_type(nest, value), shape)));
    return results;
}

static Vars tile_signature(const void *data)
{
    const Nest *nest = data;
    Vars results = vars_like(nest->accumulators);
    int slots = (int)LAST(nest->space)->limit.constant.integer;
    EACH (value, nest_mapped(nest))
        PUSH(results, var_new(NULL, type_tile(operand_prim(value), slots)));
    return results;
}

/* Returns what remains of the body's results. */
static Operands check_fold(Checker *checker, const Nest *nest, const Fold *fold, Operands fed)
{
    check_that(checker, (fold->rank > 0) == nest_is_histogram(nest), "histograms mix with folds");
    check_that(checker, fed.count >= fold->rank + fold->neutral.count, "too few results");
    EACH_INDEX (i, TAKE(fed, fold->rank + fold->neutral.count)) {
        Type type =
            operand_type(i < fold->rank ? operand_size(0) : fold->neutral.at[i - fold->rank]);
        check_type(checker, nest->step ? type_vector(type.prim, nest->step) : type, fed.at[i]);
    }
    check_operator(checker, fold->op, fold->neutral);

    int expected = fold->rank ? fold->neutral.count : 0;
    check_that(checker, fold->destinations.count == expected, "wrong number of destinations");
    EACH_INDEX (i, fold->destinations) {
        Type type = operand_type(fold->destinations.at[i]);
        int outer = nest->space.count - 1 + fold->rank;
        check_that(checker, type.kind == KIND_ARRAY && type.shape.count >= outer, "too few bins");
        check_type(checker, type_peel(type, outer), fold->neutral.at[i]);
    }
    return DROP(fed, fold->rank + fold->neutral.count);
}

static void check_mapped(Checker *checker, const Nest *nest, Operand value)
{
    if (nest->step > 0 && operand_is_vector(value))
        return check_type(checker, type_vector(operand_prim(value), nest->step), value);
    check_element(checker, value);
    if (nest->step > 0 && operand_is_array(value))
        check_that(checker, operand_shape(value).at[0].var == nest->count, "not a row for each");
}

static void check_nest(Checker *checker, const Stm *stm)
{
    const Nest *nest = stm->exp.op.data;
    const OpInfo *info = stm->exp.op.info;
    bool soac = info == &op_screma || info == &op_hist;
    check_that(checker, soac || nest->step ? nest->space.count == 1 : nest->space.count > 0,
               "wrong space");
    EACH (counter, nest->space)
        check_that(checker, var_is_counter(counter), "a space is made of counters");
    check_sizes(checker, CONCAT(space_shape(nest->space), nest->small));
    EACH (size, nest->group)
        check_that(checker, __builtin_popcount(size) == 1, "a group's sizes are powers of two");
    if (info == &op_segteam)
        check_that(checker, nest->group.count == 2 && team_can_run(nest), "no team can run this");
    else
        check_that(checker, nest->group.count <= nest->space.count, "a group has too many sizes");
    if (info == &op_tile)
        check_tile(checker, nest);
    check_that(checker,
               info == &op_serial || info == &op_tile || info == &op_segteam ||
                   (info == &op_segblock && nest_is_map(nest)) ||
                   info == (soac ? exp_soac : exp_kernel)(*nest).op.info,
               "the nest's parts are those of another Op");

    Operands rest = nest->body->results;
    EACH_SLOT (fold, nest->folds)
        rest = check_fold(checker, nest, fold, rest);
    EACH (neutral, nest_neutral(nest))
        check_that(checker, soac || !operand_is_array(neutral), "a kernel folds over arrays");
    if (nest->after.body) {
        check_that(checker, !nest_is_histogram(nest), "a histogram cannot be scanned");
        check_fits(checker, nest->after.params, nest->body->results);
    }
    check_that(checker, nest_outputs(nest).count >= nest->accumulators.count, "too few results");
    EACH (accumulator, CONCAT(nest->accumulators, nest_successors(nest)))
        check_kind(checker, accumulator, KIND_ACCUMULATOR);
    EACH (value, nest_mapped(nest))
        check_mapped(checker, nest, value);
}

#define NEST_OP(keyword)                                                                           \
    {                                                                                              \
        .name = (keyword), .size = sizeof(Nest), .visit = visit_nest, .signature = nest_signature, \
        .consumed = nest_consumed, .check = check_nest, .evaluate = evaluate_nest                  \
    }

const OpInfo op_screma = NEST_OP("screma");
const OpInfo op_hist = NEST_OP("hist");
const OpInfo op_segmap = NEST_OP("segmap");
const OpInfo op_segred = NEST_OP("segred");
const OpInfo op_segscan = NEST_OP("segscan");
const OpInfo op_seghist = NEST_OP("seghist");
const OpInfo op_segblock = NEST_OP("segblock");
const OpInfo op_segteam = NEST_OP("segteam");
const OpInfo op_serial = NEST_OP("serial");

/* It is distinct so that it stays in its block, and at the place that a schedule has given it. */
const OpInfo op_tile = {.name = "tile",
                        .size = sizeof(Nest),
                        .nature = NATURE_DISTINCT,
                        .visit = visit_nest,
                        .signature = tile_signature,
                        .consumed = nest_consumed,
                        .check = check_nest,
                        .evaluate = evaluate_nest};

const Nest *exp_nest(const Exp *exp)
{
    return exp->kind == EXP_OP && exp->op.info->visit == visit_nest ? exp->op.data : NULL;
}

bool stm_is_nest(const Stm *stm, void *unused)
{
    (void)unused;
    return exp_nest(&stm->exp);
}

bool stm_is_kernel(const Stm *stm)
{
    const OpInfo *info = exp_nest(&stm->exp) ? stm->exp.op.info : NULL;
    return info && info != &op_screma && info != &op_hist && info != &op_serial && info != &op_tile;
}

bool stm_shares_points(const Stm *stm)
{
    return exp_as_op(&stm->exp, &op_segblock) || exp_as_op(&stm->exp, &op_segteam);
}

Exp exp_soac(Nest nest)
{
    return exp_op(nest_is_histogram(&nest) ? &op_hist : &op_screma, &nest);
}

Exp exp_kernel(Nest nest)
{
    const OpInfo *info = nest_is_histogram(&nest) ? &op_seghist
                         : nest.after.body        ? &op_segscan
                         : nest.folds.count       ? &op_segred
                                                  : &op_segmap;
    return exp_op(info, &nest);
}

const Stm *stm_with_nest(const Stm *stm, Nest nest)
{
    Stm *variant = duplicate(stm, sizeof *stm);
    variant->exp = exp_op(stm->exp.op.info, &nest);
    return variant;
}

Exp exp_like_nest(const Exp *model, Nest nest)
{
    const OpInfo *info = model->op.info;
    if (info == &op_serial || info == &op_segblock || info == &op_segteam || info == &op_tile)
        return exp_op(info, &nest);
    return info == &op_screma || info == &op_hist ? exp_soac(nest) : exp_kernel(nest);
}

const Stm *branch_block_version(const Stm *stm)
{
    if (stm->exp.kind == EXP_BRANCH)
        EACH (inner, stm->exp.branch.arms.at[0].body->stms)
            if (exp_as_op(&inner->exp, &op_segblock))
                return inner;
    return NULL;
}

/* ---- Lores ---- */

const Lore lore_soacs = {.name = "soacs",
                         .ops = (const OpInfo *const[]){&op_screma, &op_hist, &op_jvp, &op_vjp,
                                                        &op_with_vjp, &op_tunable, &op_tile_size,
                                                        &op_setting, &op_interior, NULL}};

const Lore lore_in_kernel = {
    .name = "in_kernel",
    .ops =
        (const OpInfo *const[]){&op_serial, &op_spread, &op_prefix, &op_any, &op_tally, &op_race,
                                &op_load, &op_gather, &op_store, &op_sincos, &op_interior, &op_tile,
                                &op_element, &op_product, &op_transfer, &op_await, NULL}};

const Lore lore_kernels = {
    .name = "kernels",
    .ops = (const OpInfo *const[]){&op_segmap, &op_segred, &op_segscan, &op_seghist, &op_segblock,
                                   &op_segteam, &op_tunable, &op_threshold, &op_tile_size,
                                   &op_setting, NULL},
    .inner = &lore_in_kernel,
};
