#include "ir/vector.h"

#include "ir/check.h"
#include "ir/evaluate.h"
#include "ir/visit.h"

Type type_vector(Prim prim, int lanes)
{
    return (Type){KIND_VECTOR, prim, .lanes = (short)lanes};
}

bool operand_is_vector(Operand operand)
{
    return operand.var && operand.var->type.kind == KIND_VECTOR;
}

Operand emit_spread(Builder *b, Operand start, Operand step, int lanes)
{
    return emit_value(b, exp_op(&op_spread, &(Spread){lanes, start, step}));
}

Operand emit_splat(Builder *b, Operand value, int lanes)
{
    return operand_is_vector(value) ? value : emit_spread(b, value, (Operand){0}, lanes);
}

Operand emit_any(Builder *b, Operand mask)
{
    return emit_value(b, exp_op(&op_any, &(Unary){mask}));
}

Operand emit_tally(Builder *b, Operand mask)
{
    return emit_value(b, exp_op(&op_tally, &(Unary){mask}));
}

Operand emit_lane(Builder *b, Operand vector, int position)
{
    return emit_value(b, (Exp){EXP_LANE, .lane = {vector, position}});
}

Access access_run(Operand array, Operands indices, Operand start, int lanes)
{
    Access access = {lanes, array, CONCAT(indices, LIST(Operands, start)), {0}, operand_bool(true)};
    EACH_INDEX (i, access.starts)
        PUSH(access.steps, operand_size(i == indices.count));
    return access;
}

const Access *exp_access(const Exp *exp)
{
    return exp_as_op(exp, &op_load) ?: exp_as_op(exp, &op_store);
}

static void visit_lanes(Visitor *v, int *lanes)
{
    visit_word(v, " ");
    visit_number(v, lanes);
    visit_word(v, " of ");
}

static void check_lanes(Checker *checker, int lanes)
{
    check_that(checker, lanes > 1 && lanes <= MOST_LANES && (lanes & (lanes - 1)) == 0,
               "no vector has that many lanes");
}

/* A vector of this type, or a number that stands for one. */
static void check_in_lanes(Checker *checker, Operand value, Prim prim, int lanes)
{
    check_type(checker, operand_is_vector(value) ? type_vector(prim, lanes) : type_scalar(prim),
               value);
}

/* ---- spread, prefix, any and tally ---- */

static void visit_spread(Visitor *v, void *data)
{
    Spread *spread = data;
    visit_lanes(v, &spread->lanes);
    visit_operand(v, &spread->start);
    if (visit_option(v, " by ", operand_prim(spread->step) != PRIM_UNIT))
        visit_operand(v, &spread->step);
}

static Vars spread_signature(const void *data)
{
    const Spread *spread = data;
    return LIST(Vars, var_new(NULL, type_vector(operand_prim(spread->start), spread->lanes)));
}

static void check_spread(Checker *checker, const Stm *stm)
{
    const Spread *spread = stm->exp.op.data;
    check_lanes(checker, spread->lanes);
    check_kind(checker, spread->start, KIND_NUMBER);
    if (operand_prim(spread->step) == PRIM_UNIT)
        return;
    check_that(checker, prim_is_integer(operand_prim(spread->step)), "only integers have steps");
    check_type(checker, operand_type(spread->start), spread->step);
}

static void evaluate_spread(Evaluator *e, const Stm *stm, Value *results)
{
    const Spread *spread = stm->exp.op.data;
    Scalar terms[] = {evaluate_operand(e, spread->start).scalar,
                      evaluate_operand(e, spread->step).scalar};
    results[0] = value_new(terms[0].prim, LIST(Extents, spread->lanes));
    for (int lane = 0; lane < spread->lanes; lane++) {
        value_assign(value_place(results[0], lane), value_scalar(terms[0]));
        if (terms[1].prim != PRIM_UNIT)
            terms[0] = scalar_apply(SCALAR_ADD, terms);
    }
}

const OpInfo op_spread = {.name = "spread",
                          .size = sizeof(Spread),
                          .nature = NATURE_TOTAL,
                          .visit = visit_spread,
                          .signature = spread_signature,
                          .check = check_spread,
                          .evaluate = evaluate_spread};

static void visit_prefix(Visitor *v, void *data)
{
    Prefix *prefix = data;
    visit_word(v, " ");
    visit_operand(v, &prefix->count);
    visit_word(v, " of ");
    visit_number(v, &prefix->lanes);
}

static Vars prefix_signature(const void *data)
{
    return LIST(Vars, var_new("active", type_vector(PRIM_BOOL, ((const Prefix *)data)->lanes)));
}

static void check_prefix(Checker *checker, const Stm *stm)
{
    const Prefix *prefix = stm->exp.op.data;
    check_lanes(checker, prefix->lanes);
    check_sizes(checker, LIST(Operands, prefix->count));
}

static void evaluate_prefix(Evaluator *e, const Stm *stm, Value *results)
{
    const Prefix *prefix = stm->exp.op.data;
    results[0] = value_new(PRIM_BOOL, LIST(Extents, prefix->lanes));
    for (int lane = 0; lane < prefix->lanes && lane < evaluate_size(e, prefix->count); lane++)
        value_assign(value_place(results[0], lane), value_scalar(operand_bool(true).constant));
}

const OpInfo op_prefix = {.name = "prefix",
                          .size = sizeof(Prefix),
                          .nature = NATURE_TOTAL,
                          .visit = visit_prefix,
                          .signature = prefix_signature,
                          .check = check_prefix,
                          .evaluate = evaluate_prefix};

static void visit_unary(Visitor *v, void *data)
{
    visit_word(v, " ");
    visit_operand(v, &((Unary *)data)->value);
}

static Vars any_signature(const void *data)
{
    (void)data;
    return LIST(Vars, var_new(NULL, type_scalar(PRIM_BOOL)));
}

static void check_any(Checker *checker, const Stm *stm)
{
    Operand mask = ((const Unary *)stm->exp.op.data)->value;
    check_type(checker, type_vector(PRIM_BOOL, operand_type(mask).lanes), mask);
}

static int count_lanes(Evaluator *e, const Stm *stm)
{
    Value mask = evaluate_operand(e, ((const Unary *)stm->exp.op.data)->value);
    int count = 0;
    for (int lane = 0; lane < mask.shape.at[0]; lane++)
        count += value_lane(mask, lane).scalar.integer != 0;
    return count;
}

static void evaluate_any(Evaluator *e, const Stm *stm, Value *results)
{
    results[0] = value_scalar(operand_bool(count_lanes(e, stm) > 0).constant);
}

const OpInfo op_any = {.name = "any",
                       .size = sizeof(Unary),
                       .nature = NATURE_TOTAL,
                       .visit = visit_unary,
                       .signature = any_signature,
                       .check = check_any,
                       .evaluate = evaluate_any};

static Vars tally_signature(const void *data)
{
    (void)data;
    return LIST(Vars, var_new("tally", type_scalar(PRIM_I64)));
}

static void evaluate_tally(Evaluator *e, const Stm *stm, Value *results)
{
    results[0] = value_scalar(operand_size(count_lanes(e, stm)).constant);
}

const OpInfo op_tally = {.name = "tally",
                         .size = sizeof(Unary),
                         .nature = NATURE_TOTAL,
                         .visit = visit_unary,
                         .signature = tally_signature,
                         .check = check_any,
                         .evaluate = evaluate_tally};

/* ---- sincos ---- */

static Vars sincos_signature(const void *data)
{
    Operand angle = ((const Unary *)data)->value;
    return vars_like(LIST(Operands, angle, angle));
}

static void check_sincos(Checker *checker, const Stm *stm)
{
    Operand angle = ((const Unary *)stm->exp.op.data)->value;
    check_kind(checker, angle, KIND_VECTOR);
    check_that(checker, operand_prim(angle) >= PRIM_F32, "an angle must be an f32 or an f64");
}

static void evaluate_sincos(Evaluator *e, const Stm *stm, Value *results)
{
    Value angles = evaluate_operand(e, ((const Unary *)stm->exp.op.data)->value);
    for (int i = 0; i < 2; i++) {
        results[i] = value_new(angles.scalar.prim, angles.shape);
        for (int lane = 0; lane < angles.shape.at[0]; lane++) {
            Scalar angle = value_lane(angles, lane).scalar;
            value_assign(value_place(results[i], lane),
                         value_scalar(scalar_apply(i ? SCALAR_COS : SCALAR_SIN, &angle)));
        }
    }
}

const OpInfo op_sincos = {.name = "sincos",
                          .size = sizeof(Unary),
                          .nature = NATURE_TOTAL,
                          .visit = visit_unary,
                          .signature = sincos_signature,
                          .check = check_sincos,
                          .evaluate = evaluate_sincos};

/* ---- gather ---- */

static void visit_gather(Visitor *v, void *data)
{
    Gather *gather = data;
    visit_lanes(v, &gather->lanes);
    visit_operand(v, &gather->array);
    visit_shape(v, &gather->indices);
}

static Vars gather_signature(const void *data)
{
    const Gather *gather = data;
    return LIST(Vars, var_new(NULL, type_vector(operand_prim(gather->array), gather->lanes)));
}

static void check_gather(Checker *checker, const Stm *stm)
{
    const Gather *gather = stm->exp.op.data;
    check_lanes(checker, gather->lanes);
    check_kind(checker, gather->array, KIND_ARRAY);
    check_that(checker, gather->indices.count == operand_shape(gather->array).count,
               "the ranks differ");
    EACH (index, gather->indices)
        check_in_lanes(checker, index, operand_prim(index) == PRIM_I32 ? PRIM_I32 : PRIM_I64,
                       gather->lanes);
}

static void evaluate_gather(Evaluator *e, const Stm *stm, Value *results)
{
    const Gather *gather = stm->exp.op.data;
    results[0] = value_new(operand_prim(gather->array), LIST(Extents, gather->lanes));
    for (int lane = 0; lane < gather->lanes; lane++) {
        Value place = evaluate_operand(e, gather->array);
        EACH (index, gather->indices) {
            Scalar own = value_lane(evaluate_operand(e, index), lane).scalar;
            place = value_place(place, scalar_convert(CONVERT_UNSIGNED, PRIM_I64, own).integer);
        }
        value_assign(value_place(results[0], lane), value_at(place));
    }
}

const OpInfo op_gather = {.name = "gather",
                          .size = sizeof(Gather),
                          .visit = visit_gather,
                          .signature = gather_signature,
                          .check = check_gather,
                          .evaluate = evaluate_gather};

/* ---- load and store ---- */

static void visit_access(Visitor *v, void *data)
{
    Access *access = data;
    visit_lanes(v, &access->lanes);
    visit_operand(v, &access->array);
    visit_shape(v, &access->starts);
    visit_word(v, " by ");
    visit_shape(v, &access->steps);
    visit_word(v, " where ");
    visit_operand(v, &access->mask);
}

static void check_access(Checker *checker, const Access *access)
{
    int rank = operand_shape(access->array).count;
    check_lanes(checker, access->lanes);
    check_that(checker, rank > 0 && access->starts.count == rank && access->steps.count == rank,
               "the ranks differ");
    check_sizes(checker, CONCAT(access->starts, access->steps));
    check_in_lanes(checker, access->mask, PRIM_BOOL, access->lanes);
}

/* The places of the lanes, as a one-dimensional view. */
static Value evaluate_access(Evaluator *e, const Access *access)
{
    Value array = evaluate_operand(e, access->array);
    uint64_t offset = (uint64_t)array.offset, stride = 0;
    EACH_INDEX (i, array.strides) {
        offset += (uint64_t)array.strides.at[i] * (uint64_t)evaluate_size(e, access->starts.at[i]);
        stride += (uint64_t)array.strides.at[i] * (uint64_t)evaluate_size(e, access->steps.at[i]);
    }
    return (Value){array.scalar, array.block, (int64_t)offset, LIST(Extents, access->lanes),
                   LIST(Extents, (int64_t)stride)};
}

static Vars load_signature(const void *data)
{
    const Access *access = data;
    return LIST(Vars, var_new(NULL, type_vector(operand_prim(access->array), access->lanes)));
}

static void check_load(Checker *checker, const Stm *stm)
{
    check_access(checker, exp_access(&stm->exp));
    check_kind(checker, exp_access(&stm->exp)->array, KIND_ARRAY);
}

static void evaluate_load(Evaluator *e, const Stm *stm, Value *results)
{
    const Access *access = exp_access(&stm->exp);
    Value places = evaluate_access(e, access), mask = evaluate_operand(e, access->mask);
    results[0] = value_new(places.scalar.prim, places.shape);
    for (int lane = 0; lane < access->lanes; lane++)
        if (value_lane(mask, lane).scalar.integer)
            value_assign(value_place(results[0], lane), value_row(places, lane));
}

const OpInfo op_load = {.name = "load",
                        .size = sizeof(Access),
                        .visit = visit_access,
                        .signature = load_signature,
                        .check = check_load,
                        .evaluate = evaluate_load};

static void visit_store(Visitor *v, void *data)
{
    Store *store = data;
    visit_access(v, &store->access);
    visit_word(v, " = ");
    visit_operand(v, &store->value);
    if (visit_option(v, " packed", store->kind == STORE_PACKED)) {
        store->kind = STORE_PACKED;
    } else if (visit_option(v, " by ", store->kind == STORE_COMBINED)) {
        store->kind = STORE_COMBINED;
        visit_choice(v, &store->op, SCALAR_OP_NAMES);
    }
}

static Operands store_consumed(const void *data)
{
    return LIST(Operands, ((const Store *)data)->access.array);
}

static Vars store_signature(const void *data)
{
    return vars_like(store_consumed(data));
}

static void check_store(Checker *checker, const Stm *stm)
{
    const Store *store = stm->exp.op.data;
    check_access(checker, &store->access);
    check_in_lanes(checker, store->value, operand_prim(store->access.array), store->access.lanes);
    if (store->kind == STORE_COMBINED)
        check_kind(checker, store->access.array, KIND_ACCUMULATOR);
}

static void evaluate_store(Evaluator *e, const Stm *stm, Value *results)
{
    const Store *store = stm->exp.op.data;
    Value places = evaluate_access(e, &store->access), values = evaluate_operand(e, store->value);
    Value mask = evaluate_operand(e, store->access.mask);
    for (int lane = 0, stored = 0; lane < store->access.lanes; lane++) {
        if (!value_lane(mask, lane).scalar.integer)
            continue;
        Value place = value_place(places, store->kind == STORE_PACKED ? stored++ : lane);
        Scalar value = value_lane(values, lane).scalar;
        if (store->kind == STORE_COMBINED)
            value = scalar_apply(store->op, (Scalar[]){value_at(place).scalar, value});
        value_assign(place, value_scalar(value));
    }
    results[0] = evaluate_operand(e, store->access.array);
}

const OpInfo op_store = {.name = "store",
                         .size = sizeof(Store),
                         .visit = visit_store,
                         .signature = store_signature,
                         .consumed = store_consumed,
                         .check = check_store,
                         .evaluate = evaluate_store};

/* ---- Questions ---- */

/* What the variable is one of, or holds a copy of. */
static Operands var_sources(const Var *var)
{
    const Exp *exp = &var->definition->exp;
    const Store *store = exp_as_op(exp, &op_store);
    const Spread *spread = exp_as_op(exp, &op_spread);
    Operands sources = {0};
    if (store || spread)
        return LIST(Operands, store ? store->value : spread->start);
    if (exp->kind == EXP_USE || exp->kind == EXP_INDEX)
        return LIST(Operands, exp->kind == EXP_USE ? exp->use.value : exp->index.array);
    if (exp->kind == EXP_CONVERT && exp->convert.how == CONVERT_SIGNED)
        return LIST(Operands, exp->convert.value);
    if (exp->kind == EXP_APPLY && exp->apply.op == SCALAR_SELECT)
        return DROP(exp->apply.arguments, 1);
    EACH (arm, exp->kind == EXP_BRANCH ? exp->branch.arms : (Arms){0})
        PUSH(sources, arm.body->results.at[var_position(var)]);
    return sources;
}

bool operand_may_pick(Operand integer, int64_t value)
{
    enum { MOST_VISITS = 32 };
    Operands found = LIST(Operands, integer);
    for (int i = 0; i < found.count && i < MOST_VISITS; i++) {
        if (operand_is(found.at[i], value))
            return i > 0;
        if (found.at[i].var && found.at[i].var->definition)
            APPEND(found, var_sources(found.at[i].var));
    }
    return false;
}
