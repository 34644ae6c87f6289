/* The cost model: cycles on a typical core, to within a factor of two. It judges code that has
 * been made already, so it knows nothing of how. */
#include "ir/tables/access.h"
#include "passes/vectorise/vectorise.h"

#include <math.h>

enum { SHORT_LOOP = 4 };

typedef struct {
    double trips;
    IdMap counts; /* from the `count` of a nest to its step */
} Model;

static double size_of(const Model *m, Operand size, int depth)
{
    enum { DEEPEST = 4 };
    const int *step = size.var ? id_map_get(&m->counts, size.var->id) : NULL;
    const Exp *exp = depth < DEEPEST ? operand_definition(size, EXP_APPLY) : NULL;
    if (!size.var || step)
        return step ? *step : (double)size.constant.integer;
    if (!exp || exp->apply.arguments.count < 2)
        return m->trips;
    Operands x = TAKE_LAST(exp->apply.arguments, 2);
    double a = size_of(m, x.at[0], depth + 1), b = size_of(m, x.at[1], depth + 1);
    switch (exp->apply.op) {
    case SCALAR_MIN: /* which cuts only a nest's last step short */
        return x.at[1].var && id_map_get(&m->counts, x.at[1].var->id) ? b : fmin(a, b);
    case SCALAR_MAX:
    case SCALAR_SELECT:
        return fmax(a, b);
    case SCALAR_ADD:
        return x.at[1].var ? m->trips : fmax(a + b, 1);
    case SCALAR_UDIV:
        return x.at[1].var ? m->trips : fmax(floor(a / b), 1);
    default:
        return m->trips;
    }
}

static double elements_of(const Model *m, Operand array)
{
    double elements = 1;
    EACH (extent, operand_shape(array))
        elements *= fmax(size_of(m, extent, 0), 0);
    return elements;
}

/* How many registers hold that many numbers. A mask is about as wide as an i32. */
static double registers(Prim prim, int lanes)
{
    return ceil((double)(prim == PRIM_BOOL ? 4 : prim_bytes(prim)) * lanes /
                current_target.vector_bytes);
}

static bool has_vector_form(ScalarOp op, Prim prim)
{
    switch (op) {
    case SCALAR_MOD:
    case SCALAR_TGAMMA:
    case SCALAR_LGAMMA:
    case SCALAR_LDEXP:
    case SCALAR_NEXTAFTER:
        return false;
    case SCALAR_FMA:
        return prim != PRIM_F16;
    default:
        return prim_is_float(prim) || !scalar_op_has(op, TRAIT_COSTLY);
    }
}

/* How many instructions a register of integers takes. AVX-512 has one for most that AVX2 lacks. */
static int integer_instructions(ScalarOp op, Prim prim)
{
    bool is_long = prim == PRIM_I64, has_more = current_target.vector_bytes == 64;
    switch (op) {
    case SCALAR_MUL:
        return prim == PRIM_I8 ? 6 : !is_long ? 1 : has_more ? 2 : 5;
    case SCALAR_MULHI:
    case SCALAR_UMULHI:
        return (is_long ? 12 : prim == PRIM_I16 ? 1 : 5) + (op == SCALAR_MULHI ? 5 : 0);
    case SCALAR_POPC:
    case SCALAR_CTZ:
        return has_more ? 2 : 6;
    case SCALAR_CLZ:
        return (has_more ? 1 : 7) + (is_long ? 5 : 0);
    case SCALAR_MIN:
    case SCALAR_MAX:
    case SCALAR_UMIN:
    case SCALAR_UMAX:
    case SCALAR_ABS:
    case SCALAR_ASHR:
        return is_long && !has_more ? 3 : 1;
    default:
        return 1;
    }
}

/* With `lanes`, even if the operands are numbers, as those of a fold's operator are. An f16 is
 * computed as an f32, and rounded. */
static double apply_time(const Apply *apply, int lanes)
{
    Prim prim = operand_prim(LAST(apply->arguments));
    bool divides = prim_is_float(prim) && (apply->op == SCALAR_DIV || apply->op == SCALAR_SQRT);
    bool is_costly = scalar_op_has(apply->op, TRAIT_COSTLY);
    double one = divides ? 4 : !is_costly ? 0.5 : prim_is_float(prim) ? 20 : 8;
    double rounding = prim == PRIM_F16 ? 2 : 0;
    if (lanes == 0)
        return one + rounding;
    if (!has_vector_form(apply->op, prim))
        return lanes * (one + rounding + 2);
    double each = divides               ? current_target.vector_bytes / 4.0
                  : prim_is_float(prim) ? 1.5 * one
                                        : 0.4 + 0.35 * integer_instructions(apply->op, prim);
    return registers(prim == PRIM_F16 ? PRIM_F32 : prim, lanes) * (each + rounding);
}

/* How many elements apart the lanes are, or infinity if that is not known. */
static double access_stride(const Access *access)
{
    Operands shape = operand_shape(access->array);
    int unit = array_unit_dimension(access->array);
    double stride = 0, row = unit == shape.count - 1 ? 1 : INFINITY;
    for (int i = shape.count - 1; i >= 0; i--) {
        Operand step = access->steps.at[i];
        if (!operand_is(step, 0))
            stride +=
                step.var ? INFINITY : fabs((double)step.constant.integer) * (i == unit ? 1 : row);
        row = shape.at[i].var ? INFINITY : row * (double)shape.at[i].constant.integer;
    }
    return stride;
}

static double access_time(const Access *access)
{
    double stride = access_stride(access);
    return stride <= LONGEST_PICKED_STRIDE
               ? (2 * fmax(stride, 1) - 1) * registers(operand_prim(access->array), access->lanes)
               : 1.5 * access->lanes + 8;
}

static double copy_time(const Model *m, Operand from)
{
    bool in_order = array_unit_dimension(from) == operand_shape(from).count - 1;
    return 10 + elements_of(m, from) *
                    (in_order ? 2.0 * prim_bytes(operand_prim(from)) / current_target.vector_bytes
                              : 0.7);
}

static double stm_time(Model *m, const Stm *stm, int lanes);

static double body_time(Model *m, const Body *body, int lanes)
{
    double time = 0;
    EACH (stm, body ? body->stms : (Stms){0})
        time += stm_time(m, stm, lanes);
    return time;
}

static double trip_time(Model *m, const Loop *loop)
{
    return 0.5 + body_time(m, loop->condition, 0) + body_time(m, loop->body, 0);
}

static double branch_time(Model *m, const Stm *stm)
{
    Arms arms = stm->exp.branch.arms;
    double longest = 0;
    EACH (arm, stm->attributes & ATTRIBUTE_SHORTCUT ? TAKE(arms, 1) : arms)
        longest = fmax(longest, body_time(m, arm.body, 0));
    return 1 + longest;
}

/* An index that was chosen by a test is often out of bounds, and nobody can foresee when. */
static double accumulation_time(Model *m, const Accumulate *accumulate)
{
    enum { MISPREDICTION = 8 };
    double time = 2 + body_time(m, accumulate->op.body, 0);
    EACH (index, accumulate->indices) {
        const Exp *choice = operand_definition(index, EXP_APPLY);
        time += choice && choice->apply.op == SCALAR_SELECT ? MISPREDICTION : 0;
    }
    return time;
}

/* Of one run of the body. A scalar fold is held up by its own latency. */
static double fold_time(Model *m, const Nest *nest, Fold fold)
{
    double scalar = body_time(m, fold.op.body, 0) + (fold.rank > 0 ? 3 : 0);
    if (nest->step == 0)
        return scalar + (prim_is_float(operand_prim(fold.neutral.at[0])) ? 2 : 0.5);
    if (fold.rank > 0 || !operator_is_straight(fold.op))
        return nest->step * (scalar + 1);
    double wide = body_time(m, fold.op.body, nest->step);
    if (fold.commutative && !nest->after.body)
        return wide;
    double shuffled =
        wide + fold.neutral.count * registers(operand_prim(fold.neutral.at[0]), nest->step);
    return shuffled * (nest->after.body ? log2(nest->step) + 1 : 3);
}

static double step_time(Model *m, const Nest *nest)
{
    if (nest->step > 0)
        id_map_put(&m->counts, nest->count->id, &nest->step);
    double time = 0.5 + body_time(m, nest->body, 0) + body_time(m, nest->after.body, 0);
    EACH (fold, nest->folds)
        time += fold_time(m, nest, fold);
    EACH (value, nest_mapped(nest)) {
        bool is_view =
            value.var && value.var->definition && exp_has(&value.var->definition->exp, NATURE_VIEW);
        time += !operand_is_array(value) ? registers(operand_prim(value), nest->step ?: 1)
                : is_view                ? copy_time(m, value)
                                         : 0;
    }
    return time;
}

static double nest_time(Model *m, const Nest *nest)
{
    double points = fmax(size_of(m, nest->space.at[0]->limit, 0), 0);
    if (nest->step == 0)
        return points * step_time(m, nest);
    double time = 6 + ceil(points / nest->step) * step_time(m, nest);
    EACH (fold, nest->folds)
        time += log2(nest->step) * (body_time(m, fold.op.body, 0) + 3 * fold.neutral.count);
    return time;
}

static double stm_time(Model *m, const Stm *stm, int lanes)
{
    enum { CALL_TIME = 50 };
    const Exp *exp = &stm->exp;
    Operand result = operand_of(stm->pattern.at[0]);
    lanes = lanes ?: result.var->type.lanes;
    switch (exp->kind) {
    case EXP_APPLY:
        return apply_time(&exp->apply, lanes);
    case EXP_CONVERT:
        return lanes ? fmax(registers(exp->convert.to, lanes),
                            registers(operand_prim(exp->convert.value), lanes))
                     : 0.5;
    case EXP_BRANCH:
        return branch_time(m, stm);
    case EXP_LOOP:
        return (exp->loop.condition ? m->trips : fmax(size_of(m, exp->loop.counter->limit, 0), 0)) *
               trip_time(m, &exp->loop);
    case EXP_UPDATE:
        return operand_is_array(exp->update.value) ? copy_time(m, exp->update.value) : 1;
    case EXP_COPY:
        return copy_time(m, exp->copy.value);
    case EXP_ACCUMULATE:
        return accumulation_time(m, &exp->accumulate);
    case EXP_CALL:
        return CALL_TIME;
    case EXP_OP:
        if (exp_as_op(exp, &op_sincos))
            return 1.25 * apply_time(&(Apply){SCALAR_SIN, LIST(Operands, result)}, lanes);
        return exp_nest(exp)                ? nest_time(m, exp_nest(exp))
               : exp_access(exp)            ? access_time(exp_access(exp))
               : exp_as_op(exp, &op_gather) ? 2.0 * lanes
                                            : 0.5;
    default:
        if (exp_has(exp, NATURE_FRESH) && exp->kind != EXP_SCRATCH)
            return copy_time(m, result);
        return stm_is_load(stm) || exp->kind == EXP_ASSERT ? 0.5 : 0;
    }
}

double nest_point_time(const Nest *nest, double trips)
{
    Operand width = nest->space.at[0]->limit;
    Model model = {trips};
    return width.var ? step_time(&model, nest) / (nest->step ?: 1)
                     : nest_time(&model, nest) / (double)width.constant.integer;
}

double body_run_time(const Body *body)
{
    return body_time(&(Model){SHORT_LOOP}, body, 0);
}

double loop_trip_time(const Loop *loop)
{
    return trip_time(&(Model){SHORT_LOOP}, loop);
}

/* ---- Latency ---- */

static double stm_latency(const Stm *stm)
{
    const Exp *exp = &stm->exp;
    if (exp->kind != EXP_APPLY)
        return exp->kind == EXP_USE ? 0 : 6;
    ScalarOp op = exp->apply.op;
    if (scalar_op_has(op, TRAIT_COSTLY))
        return op == SCALAR_DIV || op == SCALAR_SQRT ? 13 : 60;
    if (op == SCALAR_MULHI || op == SCALAR_UMULHI)
        return 6;
    return op == SCALAR_MUL || prim_is_float(operand_prim(LAST(exp->apply.arguments))) ? 4 : 1;
}

/* The longest chain from a parameter to its own next value. */
static double carried_latency(const Loop *loop, int position)
{
    IdMap ready = {0};
    id_map_put(&ready, loop->params.at[position]->id, NEW(double, 0));
    EACH (stm, loop->body->stms) {
        double start = -1;
        EACH (used, stm_free_vars(stm))
            start = fmax(start, *(const double *)(id_map_get(&ready, used->id) ?: &start));
        EACH (var, start < 0 ? (Vars){0} : stm->pattern)
            id_map_put(&ready, var->id, NEW(double, start + stm_latency(stm)));
    }
    Operand next = loop->body->results.at[position];
    const double *end = next.var ? id_map_get(&ready, next.var->id) : NULL;
    return end ? *end : 0;
}

bool stm_waits_on_itself(const Stm *stm, void *unused)
{
    enum { MODEL_SLACK = 2 }; /* the model's times are longer than a processor's best */
    const Loop *loop = &stm->exp.loop;
    (void)unused;
    if (stm->exp.kind != EXP_LOOP || loop->condition)
        return false;
    double latency = 0;
    EACH_INDEX (i, loop->params) {
        if (loop->params.at[i]->type.kind != KIND_VECTOR)
            return false;
        latency = fmax(latency, carried_latency(loop, i));
    }
    return MODEL_SLACK * latency > loop_trip_time(loop);
}
