/* Destination-passing style. A map that writes each value where it belongs has no result whose
 * layout depends on the order of its points, or on the shape of their tiles.
 *
 *     map i { map j { f(i, j) } }
 *
 *     out = open(scratch); map i into out { map j into out { out[i, j] = f(i, j) } }; close(out)
 */
#include "passes/kernels/forms.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_PASS_DESTINATIONS, "pass-destinations");

static bool makes_rows_by(Axis map, Axis *rows)
{
    return map.state.count == 0 && map.body->stms.count > 0 &&
           stm_is_axis(LAST(map.body->stms), rows) && axis_is_map(*rows) &&
           rows->state.count == 0 &&
           operands_equal(map.body->results, operands_of(rows->stm->pattern));
}

static void emit_writing(Builder *b, Axis map, Operands destinations, Operands indices)
{
    Nest nest = {map.nest->space, .accumulators = CONCAT(map.initial, destinations)};
    Stms outer = body_open(b);
    Operands next = nest_successors(map.nest);
    indices = CONCAT(indices, operands_of(nest.space));
    Axis rows;
    if (makes_rows_by(map, &rows)) {
        APPEND(b->stms, TAKE(map.body->stms, map.body->stms.count - 1));
        emit_writing(b, rows, destinations, indices);
        next = operands_of(LAST(b->stms)->pattern);
    } else {
        APPEND(b->stms, map.body->stms);
        EACH_INDEX (i, destinations) {
            Accumulate write = {SLICE(destinations, i, i + 1), indices,
                                SLICE(nest_mapped(map.nest), i, i + 1)};
            b->attributes |= ATTRIBUTE_IN_BOUNDS;
            next = CONCAT(next, emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write}));
            b->attributes &= ~ATTRIBUTE_IN_BOUNDS;
        }
    }
    nest.body = body_close(b, outer, next);
    emit_certified(b, map.stm->certificates, exp_op(&op_serial, &nest));
}

bool axis_pass_destinations(Builder *b, Axis *axis)
{
    Operands arrays = {0};
    if (axis->nest && !axis_is_map(*axis))
        return false;
    EACH (array, DROP(axis->stm->pattern, axis->state.count)) {
        if (array->type.prim == PRIM_UNIT)
            return false;
        PUSH(arrays, emit_blank(b, array->type));
    }
    if (arrays.count == 0)
        return true;
    emit_writing(b, *axis, emit_each(b, EXP_OPEN, arrays), (Operands){0});
    return stm_is_axis(POP(b->stms), axis);
}

Operands emit_destinations(Builder *b, Axis original, Operands state)
{
    int own = original.state.count;
    return CONCAT(TAKE(state, own), emit_each(b, EXP_CLOSE, DROP(state, own)));
}

static const char *pass_destinations(Site *site)
{
    Axis axis = site->axis;
    if (!axis_pass_destinations(site->builder, &axis))
        return "it folds, or holds an assertion";
    PUSH(site->builder->stms, axis.stm);
    site->results = emit_destinations(site->builder, site->axis, operands_of(axis.stm->pattern));
    return NULL;
}

Step step_pass_destinations(const char *axis)
{
    return (Step){RULE_PASS_DESTINATIONS, format("pass-destinations(%s)", axis), pass_destinations,
                  axis};
}
