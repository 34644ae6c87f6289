/* Strip-mining, and its inverse, loop coalescing. Both keep the order of the points.
 *
 *     for (i < n) f(i)    split      for (I < ceil(n / 64)) for (i < min(64, n - 64 I)) f(64 I + i)
 *                         padded     for (I < ceil(n / 64)) for (i < 64) f(min(64 I + i, n - 1))
 *
 *     for (i < n) for (j < m) f(i, j)    coalesce    for (j < n m) f(j / m, j % m)
 *
 * Padding repeats the last point, so it is for maps that combine nothing. What a repeated point
 * would write at its own index, it writes out of bounds, that is, nowhere. */
#include "ir/slice.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_SPLIT, "split");
DEFINE_RULE(RULE_COALESCE, "coalesce");

static const char FOLDS[] = "it folds, or holds an assertion";

typedef struct {
    Copier copier;
    const Var *counter;
    Operand unclamped;
} Padder;

static void copy_padded(Copier *c, const Stm *stm)
{
    const Padder *p = (Padder *)c;
    Exp exp = copy_exp(c, &stm->exp);
    const Accumulate *write = &stm->exp.accumulate;
    Stm padded = *stm;
    EACH_INDEX (i, exp.kind == EXP_ACCUMULATE ? write->indices : (Operands){0}) {
        if (write->indices.at[i].var == p->counter &&
            operand_equal(operand_shape(write->accumulators.at[0]).at[i], p->counter->limit)) {
            exp.accumulate.indices.at[i] = p->unclamped;
            padded.attributes &= ~ATTRIBUTE_IN_BOUNDS;
        }
    }
    copy_stm_as(c, &padded, exp);
}

static const char *split(Site *site, bool pads)
{
    Builder *b = site->builder;
    Axis axis = site->axis;
    if (!axis_pass_destinations(b, &axis))
        return FOLDS;
    Operand size = site->step->size, extent = emit_extent(b, axis.counter);
    bool divides = !extent.var && !size.var && extent.constant.integer % size.constant.integer == 0;
    if (pads && !divides && !axis_is_idempotent(axis))
        return "its last point cannot be repeated";

    Operand count = emit_tile_count(b, extent, size);
    OpenAxis tiles = axis_open(b, axis, site->step->names.at[0], count, axis.initial);
    Operand first = emit_binary(b, SCALAR_MUL, tiles.index, size);
    if (!pads && !divides)
        size = emit_binary(b, SCALAR_MIN, emit_binary(b, SCALAR_SUB, extent, first), size);
    if (!pads && !divides && !site->step->size.var) /* so that later steps see it has points */
        size = emit_binary(b, SCALAR_MAX, size, operand_size(1));
    OpenAxis points = axis_open(b, axis, axis.counter->name, size, tiles.state);
    Operand index = emit_binary(b, SCALAR_ADD, first, points.index);
    Padder padder = {*copier_new(b), axis.counter, index};
    if (pads && !divides) {
        padder.copier.statement = copy_padded;
        index =
            emit_binary(b, SCALAR_MIN, index, emit_binary(b, SCALAR_ADD, extent, operand_size(-1)));
    }
    Operands state = axis_close(b, points, copy_point(&padder.copier, axis, index, points.state));
    site->results = emit_destinations(b, site->axis, axis_close(b, tiles, state));
    return NULL;
}

static const char *split_exactly(Site *site)
{
    return split(site, false);
}

static const char *split_padded(Site *site)
{
    return split(site, true);
}

Step step_split(const char *axis, const char *tiles, Operand size)
{
    const char *amount =
        size.var ? size.var->name ?: "size" : format("%d", (int)size.constant.integer);
    return (Step){RULE_SPLIT,           format("split(%s, %s, %s)", axis, tiles, amount),
                  split_exactly,        axis,
                  LIST(Strings, tiles), .size = size};
}

Step step_split_padded(const char *axis, const char *tiles, int size)
{
    return (Step){RULE_SPLIT,           format("split(%s, %s, %d padded)", axis, tiles, size),
                  split_padded,         axis,
                  LIST(Strings, tiles), .size = operand_size(size)};
}

/* Two loops must pass their state straight in and out. */
static const char *coalesce(Site *site)
{
    Builder *b = site->builder;
    Axis axis = site->axis, inner;
    if (!axis_pass_destinations(b, &axis))
        return FOLDS;
    if (!body_axis(axis.body, site->step->names.at[0], &inner) || !axis_holds_only(axis, inner) ||
        !axis.nest != !inner.nest || !operands_equal(inner.initial, operands_of(axis.state)))
        return "they are not perfectly nested";
    if (!axis_is_regular_in(axis, inner))
        return "the inner one differs from point to point";
    VarSet state = {0};
    var_set_add_all(&state, axis.nest ? (Vars){0} : axis.state);
    const Body *before = body_without(axis.body, inner.stm->pattern);
    if (var_set_has_any(&state, body_free_vars(&(Body){CONCAT(before->stms, inner.body->stms),
                                                       inner.body->results})))
        return "the inner loop reads the outer one's state";

    Operand width = emit_extent(b, inner.counter);
    Operand count = emit_binary(b, SCALAR_MUL, emit_extent(b, axis.counter), width);
    OpenAxis both = axis_open(b, axis, inner.counter->name, count, axis.initial);
    Operand row = emit_binary(b, SCALAR_UDIV, both.index, width);
    Operand column = emit_binary(b, SCALAR_SUB, both.index, emit_binary(b, SCALAR_MUL, row, width));
    Copier *c = copier_new(b);
    copier_map(c, axis.counter, row);
    copy_stms(c, before->stms);
    Operands next = copy_point(c, inner, column, both.state);
    next = axis_close(b, both, next);
    certify_from(b, b->stms.count - 1, inner.stm->certificates);
    site->results = emit_destinations(b, site->axis, next);
    return NULL;
}

Step step_coalesce(const char *axis, const char *inner)
{
    return (Step){RULE_COALESCE, format("coalesce(%s, %s)", axis, inner), coalesce, axis,
                  LIST(Strings, inner)};
}
