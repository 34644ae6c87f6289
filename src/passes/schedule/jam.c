/* Unroll-and-jam, or register tiling. Several points go through the loops inside a nest together,
 * so that what they have in common is read once, and their sums do not wait for each other.
 *
 *     map i { loop s for k { s + a[i, k] * b[k] } }                     jam(i, 2)
 *
 *     loop I { loop s, t for k { x = b[k]; s + a[2 I, k] * x, t + a[2 I + 1, k] * x } }
 *
 * The points of a nest are independent, so their steps may be interleaved. A last group that is
 * short repeats the last point, and leaves the repeats out of the folds. */
#include "ir/slice.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_JAM, "jam");

typedef struct {
    Builder *builder;
    VEC(Copier *) points;
    VarSet varying; /* from point to point */
    const char *refusal;
} Jammer;

/* Accumulators are threaded through all the points, so those have one between them. */
static bool is_accumulator(Operand value)
{
    return operand_type(value).kind == KIND_ACCUMULATOR;
}

static void map_for_all(Jammer *j, Vars vars, Operands values)
{
    EACH (point, j->points)
        copier_map_all(point, vars, values);
}

/* The values as the first point has them, and then as each other has those that are its own. */
static Operands gather_values(Jammer *j, Operands values)
{
    Operands all = {0};
    EACH (point, j->points)
        EACH (value, values)
            if (point == j->points.at[0] || !is_accumulator(value))
                PUSH(all, copy_operand(point, value));
    return all;
}

/* The reverse. */
static void bind_values(Jammer *j, Vars vars, Operands all)
{
    int next = 0;
    var_set_add_all(&j->varying, vars);
    EACH (point, j->points)
        EACH_INDEX (i, vars)
            copier_map(point, vars.at[i],
                       point == j->points.at[0] || !is_accumulator(operand_of(vars.at[i]))
                           ? all.at[next++]
                           : all.at[i]);
}

static void jam_stms(Jammer *j, Stms stms);

/* A loop over numbers, or a map, that is as long at every point. */
static bool may_be_jammed(const Jammer *j, const Stm *stm, Axis *axis)
{
    if (!stm_is_axis(stm, axis) || var_set_has(&j->varying, axis->counter->limit.var))
        return false;
    EACH (var, axis->state)
        if (var->type.kind == KIND_ARRAY)
            return false;
    return !axis->nest || axis_is_map(*axis);
}

static void jam_axis(Jammer *j, Axis axis)
{
    Builder *b = j->builder;
    OpenAxis open = (axis.nest ? map_open : loop_open)(
        b, axis.counter->name, copy_operand(j->points.at[0], axis.counter->limit),
        gather_values(j, axis.initial));
    map_for_all(j, LIST(Vars, axis.counter), LIST(Operands, open.index));
    bind_values(j, axis.state, open.state);
    jam_stms(j, axis.body->stms);
    Operands results = axis_close(b, open, gather_values(j, axis.body->results));
    certify_from(b, b->stms.count - 1, gather_values(j, axis.stm->certificates));
    bind_values(j, axis.stm->pattern, results);
}

static void jam_accumulation(Jammer *j, const Stm *stm)
{
    Operands accumulators = copy_operands(j->points.at[0], stm->exp.accumulate.accumulators);
    EACH (point, j->points) {
        Exp exp = copy_exp(point, &stm->exp);
        exp.accumulate.accumulators = accumulators;
        j->builder->attributes |= stm->attributes & ATTRIBUTE_IN_BOUNDS;
        accumulators = emit_certified(j->builder, copy_operands(point, stm->certificates), exp);
        j->builder->attributes &= ~ATTRIBUTE_IN_BOUNDS;
    }
    bind_values(j, stm->pattern, accumulators);
}

/* An array that a point makes is its own, since it may be consumed. */
static bool is_common(const Jammer *j, const Stm *stm)
{
    return stm_is_plain(stm) && !var_set_has_any(&j->varying, stm_free_vars(stm));
}

static bool touches_accumulator(const Stm *stm)
{
    EACH (var, CONCAT(stm->pattern, stm_free_vars(stm)))
        if (is_accumulator(operand_of(var)))
            return true;
    return false;
}

static void copy_for_all(Jammer *j, Stms stms)
{
    EACH (point, j->points)
        copy_stms(point, stms);
}

/* A run of arithmetic goes point by point, after what is common to them, so that only one point's
 * temporaries need registers. */
static void jam_stms(Jammer *j, Stms stms)
{
    Stms run = {0};
    EACH (stm, stms) {
        Axis axis;
        if (is_common(j, stm)) {
            copy_stms(j->points.at[0], LIST(Stms, stm));
            map_for_all(j, stm->pattern, copy_operands(j->points.at[0], operands_of(stm->pattern)));
            continue;
        }
        var_set_add_all(&j->varying, stm->pattern);
        if (stm_is_plain(stm) && !operand_is_array(operand_of(stm->pattern.at[0])) &&
            !touches_accumulator(stm)) {
            PUSH(run, stm);
            continue;
        }
        copy_for_all(j, run);
        run = (Stms){0};
        j->builder->location = stm->location;
        if (may_be_jammed(j, stm, &axis))
            jam_axis(j, axis);
        else if (stm->exp.kind == EXP_ACCUMULATE)
            jam_accumulation(j, stm);
        else if (touches_accumulator(stm))
            j->refusal = "its points scatter in different ways";
        else
            copy_for_all(j, LIST(Stms, stm));
        if (j->refusal)
            break;
    }
    copy_for_all(j, run);
}

/* Feeds the folds at one point, if that is real. */
static Operands emit_folding(Builder *b, const Nest *nest, Operands totals, Operands fed,
                             Operand is_real)
{
    Stms outer = body_open(b);
    Operands next = {0};
    EACH (fold, nest->folds) {
        int first = next.count, end = first + fold.neutral.count;
        APPEND(next, emit_feeding(copier_new(b), fold.op, SLICE(totals, first, end),
                                  SLICE(fed, first, end)));
    }
    const Body *feeding = body_close(b, outer, next);
    if (is_real.var && next.count > 0)
        return emit_if(b, is_real, feeding, body_close(b, body_open(b), totals));
    APPEND(b->stms, feeding->stms);
    return next;
}

/* The state is the nest's results so far: accumulators, totals, and mapped arrays. */
static Operands emit_group(Jammer *j, Axis axis, Operand first, bool is_whole, Operands state)
{
    Builder *b = j->builder;
    NestLayout layout = nest_layout(axis.nest);
    Operand last = emit_binary(b, SCALAR_ADD, axis.counter->limit, operand_size(-1));
    Operands indices = {0}, are_real = {0};
    EACH_INDEX (i, j->points) {
        Operand index = emit_binary(b, SCALAR_ADD, first, operand_size(i));
        bool is_sure = is_whole || i == 0;
        PUSH(are_real, is_sure ? operand_bool(true) : emit_binary(b, SCALAR_LE, index, last));
        PUSH(indices, is_sure ? index : emit_binary(b, SCALAR_MIN, index, last));
    }
    bind_values(j, LIST(Vars, axis.counter), indices);
    bind_values(j, axis.state, state);
    jam_stms(j, axis.body->stms);
    if (j->refusal)
        return state;

    Operands totals = SLICE(state, layout.folded, layout.mapped);
    Operands arrays = CLONE(DROP(state, layout.mapped));
    EACH_INDEX (i, j->points) {
        Operands values = copy_operands(j->points.at[i], axis.body->results);
        totals = emit_folding(b, axis.nest, totals, values, are_real.at[i]);
        EACH_INDEX (k, arrays)
            arrays.at[k] = emit_update(b, arrays.at[k], SLICE(indices, i, i + 1),
                                       TAKE_LAST(values, arrays.count).at[k]);
    }
    return CONCAT(CONCAT(copy_operands(j->points.at[0], nest_successors(axis.nest)), totals),
                  arrays);
}

/* Rows are written in place by the maps that make them. */
static bool makes_rows(Axis axis)
{
    EACH (value, nest_mapped(axis.nest))
        if (operand_is_array(value))
            return axis_is_map(axis);
    return false;
}

static const char *jam(Site *site)
{
    Builder *b = site->builder;
    Axis axis = site->axis;
    Operand size = site->step->size, extent = emit_extent(b, axis.counter);
    bool is_whole = !extent.var && extent.constant.integer % size.constant.integer == 0;
    if (!axis.nest || !(is_whole || axis_is_idempotent(axis)))
        return "its points cannot be interleaved and repeated";
    bool in_place = makes_rows(axis) && axis_pass_destinations(b, &axis);

    Jammer j = {b};
    while (j.points.count < size.constant.integer)
        PUSH(j.points, copier_new(b));
    Operands state = CONCAT(axis.initial, nest_neutral(axis.nest));
    EACH (array, DROP(axis.stm->pattern, state.count))
        PUSH(state, emit_blank(b, array->type));
    if (operand_equal(extent, size)) {
        state = emit_group(&j, axis, operand_size(0), true, state);
    } else {
        OpenAxis groups = loop_open(b, axis.counter->name, emit_tile_count(b, extent, size), state);
        Operand first = emit_binary(b, SCALAR_MUL, groups.index, size);
        state = axis_close(b, groups, emit_group(&j, axis, first, is_whole, groups.state));
    }
    site->results = in_place ? emit_destinations(b, site->axis, state) : state;
    return j.refusal;
}

Step step_jam(const char *axis, int points)
{
    return (Step){RULE_JAM, format("jam(%s, %d)", axis, points), jam, axis,
                  .size = operand_size(points)};
}
