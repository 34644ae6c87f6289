/* Loop distribution and interchange, by which a map sinks into its own body.
 *
 *     map i { t = loop k { f }; g(t) }
 *         distribute     ts = map i { loop k { f } }; map i_after { g(ts[i]) }
 *         interchange    ts = loop k { map i { f } }; map i_after { g(ts[i]) }
 *
 * Both are legal because a map's points are independent. What passes from one map to the next is
 * stored, so its shape must be the same at all points; cheap statements are run again instead. */
#include "ir/slice.h"
#include "ir/tables/aliases.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_DISTRIBUTE, "distribute");
DEFINE_RULE(RULE_INTERCHANGE, "interchange");

static const char NOT_INSIDE[] = "the one is not right inside the other";

/* Whether there can be an array of the variable's values at all the points of the axis. */
static bool may_be_stored(Axis axis, const Var *var)
{
    VarSet outside = {0};
    var_set_add_all(&outside, stm_free_vars(axis.stm));
    EACH (size, var_mentions(var))
        if (!var_set_has(&outside, size))
            return false;
    return var->type.kind == KIND_NUMBER || var->type.kind == KIND_ARRAY ||
           var->type.kind == KIND_TOKEN;
}

static bool updates_in_place(const Body *body)
{
    EACH (stm, body->stms)
        EACH (var, stm_consumed(stm))
            if (var->type.kind == KIND_ARRAY)
                return true;
    return false;
}

/* ---- Distribution ---- */

typedef struct {
    Builder *builder;
    Axis axis;
    int done; /* how many statements have had their turn */
    Vars stored;
    Operands arrays; /* for each of those */
} Distribution;

/* Runs the statements from `done` up to `end` at an index. */
static Copier *copy_part(Distribution *d, Operand index, int end)
{
    Copier *c = copier_new(d->builder);
    copier_map(c, d->axis.counter, index);
    copier_map_all(c, d->stored, emit_index_each(d->builder, d->arrays, LIST(Operands, index)));
    Stms stms = d->axis.body->stms;
    EACH_INDEX (i, TAKE(stms, end))
        if (i >= d->done || stm_is_cheap(stms.at[i]))
            copy_stms(c, SLICE(stms, i, i + 1));
    return c;
}

/* A map for the statements up to `end`, unless all are cheap. */
static bool emit_part(Distribution *d, const char *name, int end)
{
    const Body *body = d->axis.body;
    Body others = {.results = body->results};
    Vars made = {0}, kept = {0};
    EACH_INDEX (i, body->stms) {
        if (i >= end || stm_is_cheap(body->stms.at[i]))
            PUSH(others.stms, body->stms.at[i]);
        else if (i >= d->done)
            APPEND(made, body->stms.at[i]->pattern);
    }
    VarSet wanted = {0};
    var_set_add_all(&wanted, body_free_vars(&others));
    EACH (var, made) {
        if (var->type.kind == KIND_ACCUMULATOR ||
            (var_set_has(&wanted, var) && !may_be_stored(d->axis, var)))
            return false;
        if (var_set_has(&wanted, var))
            PUSH(kept, var);
    }
    if (kept.count > 0) {
        OpenAxis map = map_open(d->builder, name, d->axis.counter->limit, (Operands){0});
        Operands values = copy_operands(copy_part(d, map.index, end), operands_of(kept));
        APPEND(d->arrays, axis_close(d->builder, map, values));
        APPEND(d->stored, kept);
    }
    d->done = end;
    return true;
}

/* The last part has the folds and accumulators, and maps what is not in an array already. */
static Operands emit_last_part(Distribution *d)
{
    Builder *b = d->builder;
    Nest nest = *d->axis.nest;
    Operands mapped = nest_mapped(&nest), ready = ZEROED(Operands, mapped.count);
    Operands rest = TAKE(nest.body->results, nest.body->results.count - mapped.count);
    VarSet taken = {0};
    EACH_INDEX (i, mapped) {
        int position = mapped.at[i].var ? vars_find(d->stored, mapped.at[i].var) : -1;
        if (position >= 0 && var_set_add(&taken, mapped.at[i].var))
            ready.at[i] = d->arrays.at[position];
        else
            rest = CONCAT(rest, SLICE(mapped, i, i + 1));
    }
    if (rest.count == 0)
        return ready;
    nest.space = LIST(Vars, var_counter(name_after(d->axis.counter->name), d->axis.counter->limit));
    Stms outer = body_open(b);
    Copier *c = copy_part(d, operand_of(nest.space.at[0]), nest.body->stms.count);
    nest.body = body_close(b, outer, copy_operands(c, rest));
    Operands made = emit(b, exp_op(&op_serial, &nest));
    int next = nest_layout(&nest).mapped;
    EACH_SLOT (array, ready)
        *array = array->var ? *array : made.at[next++];
    return CONCAT(TAKE(made, nest_layout(&nest).mapped), ready);
}

static const char *distribute(Site *site)
{
    Axis axis = site->axis, inner;
    if (!axis.nest || !body_axis(axis.body, site->step->names.at[0], &inner))
        return NOT_INSIDE;
    if (updates_in_place(axis.body))
        return "it updates an array in place";
    int position = 0;
    while (axis.body->stms.at[position] != inner.stm)
        position++;
    Distribution d = {site->builder, axis};
    bool writes_in_place = inner.nest && inner.state.count > 0;
    if (!emit_part(&d, format("%s_before", axis.counter->name), position) ||
        !(writes_in_place || emit_part(&d, axis.counter->name, position + 1)))
        return "what passes between its parts cannot be stored";
    site->results = emit_last_part(&d);
    return NULL;
}

Step step_distribute(const char *axis, const char *inner)
{
    return (Step){RULE_DISTRIBUTE, format("distribute(%s, %s)", axis, inner), distribute, axis,
                  LIST(Strings, inner)};
}

/* ---- Interchange ---- */

/* The map, with the body of `inner` at one index in the place of `inner` itself. A loop's state is
 * in arrays. */
static Operands emit_sunk(Builder *b, Axis axis, Axis inner, Operand index, Operands state)
{
    OpenAxis map =
        map_open(b, axis.counter->name, axis.counter->limit, inner.nest ? state : (Operands){0});
    Copier *c = copier_new(b);
    copier_map(c, axis.counter, map.index);
    copy_stms(c, body_without(axis.body, inner.stm->pattern)->stms);
    if (!inner.nest)
        state = emit_index_each(b, state, LIST(Operands, map.index));
    return axis_close(b, map, copy_point(c, inner, index, state));
}

static Operand emit_initial(Builder *b, Axis axis, Axis loop, Operand value)
{
    const Exp *filled = operand_definition(value, EXP_REPLICATE);
    Replicate all = {CONCAT(space_shape(axis.nest->space), operand_shape(value)),
                     filled ? filled->replicate.value : value};
    if (!all.value.var)
        return emit_value(b, (Exp){EXP_REPLICATE, .replicate = all});
    OpenAxis map =
        map_open(b, format("%s_before", axis.counter->name), axis.counter->limit, (Operands){0});
    Copier *c = copier_new(b);
    copier_map(c, axis.counter, map.index);
    copy_stms(c, body_without(axis.body, loop.stm->pattern)->stms);
    return axis_close(b, map, LIST(Operands, copy_operand(c, value))).at[0];
}

/* As axis_holds_only, but the map may leave some of a loop's results unused. */
static bool holds_only_part(Axis axis, Axis inner)
{
    EACH (result, axis.body->results)
        if (vars_find(inner.stm->pattern, result.var) < 0)
            return false;
    Axis whole = axis;
    whole.body = &(Body){axis.body->stms, operands_of(inner.stm->pattern)};
    return axis_holds_only(inner.nest ? axis : whole, inner);
}

static const char *interchange(Site *site)
{
    Builder *b = site->builder;
    const char *name = site->step->names.at[0];
    Axis axis = site->axis, inner;
    if (!axis_is_map(axis) || !body_axis(axis.body, name, &inner))
        return NOT_INSIDE;
    if (inner.nest && !(axis_is_map(inner) && axis_pass_destinations(b, &axis) &&
                        body_axis(axis.body, name, &inner) &&
                        operands_equal(inner.initial, operands_of(axis.state))))
        return "the inner one's results cannot be written in place";
    if (!holds_only_part(axis, inner))
        return "they are not perfectly nested";
    if (!axis_is_regular_in(axis, inner))
        return "the inner one differs from point to point";

    Operands initial = axis.initial;
    EACH_INDEX (i, inner.nest ? (Vars){0} : inner.state) {
        if (!may_be_stored(axis, inner.state.at[i]) || updates_in_place(inner.body))
            return "the loop's state cannot be stored";
        PUSH(initial, emit_initial(b, axis, inner, inner.initial.at[i]));
    }
    OpenAxis outer = (inner.nest ? map_open : loop_open)(b, name, inner.counter->limit, initial);
    Operands state = axis_close(b, outer, emit_sunk(b, axis, inner, outer.index, outer.state));
    certify_from(b, b->stms.count - 1, inner.stm->certificates);
    if (inner.nest)
        site->results = emit_destinations(b, site->axis, state);
    VarSet given = {0};
    EACH (result, inner.nest ? (Operands){0} : axis.body->results) {
        Operand array = state.at[var_position(result.var)];
        PUSH(site->results, var_set_add(&given, result.var) ? array : emit_copy(b, array));
    }
    return NULL;
}

Step step_interchange(const char *axis, const char *inner)
{
    return (Step){RULE_INTERCHANGE, format("interchange(%s, %s)", axis, inner), interchange, axis,
                  LIST(Strings, inner)};
}
