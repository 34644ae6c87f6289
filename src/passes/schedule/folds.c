/* Two rewrites that take the work out of a fold, so that it can be shared while the fold is not.
 *
 *     fold (+) for (j < n) { f(j) }
 *         split-fold    loop s for J { s + fold (+) for (j < min(64, n - 64 J)) { f(64 J + j) } }
 *         separate      xs = map j { f(j) }; fold (+) for j_folded { xs[j_folded] }
 *
 * The first regroups a reduction, as the language allows. The second is loop fission. Both keep the
 * order of the elements. */
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_SPLIT_FOLD, "split-fold");
DEFINE_RULE(RULE_SEPARATE, "separate");

static bool folds(Axis axis)
{
    return axis.nest && axis.nest->folds.count > 0 && axis.state.count == 0;
}

static const char *split_fold(Site *site)
{
    Builder *b = site->builder;
    Axis axis = site->axis;
    if (!axis_only_folds(axis))
        return "it does more than to fold";
    Operand size = site->step->size, extent = emit_extent(b, axis.counter);
    OpenAxis tiles = loop_open(b, site->step->names.at[0], emit_tile_count(b, extent, size),
                               nest_neutral(axis.nest));
    Operands totals = emit_fold_tile(copier_new(b), axis, tiles.index, size), next = {0};
    EACH (fold, axis.nest->folds) {
        int done = next.count, end = done + fold.neutral.count;
        APPEND(next, emit_apply(b, fold.op,
                                CONCAT(SLICE(tiles.state, done, end), SLICE(totals, done, end))));
    }
    site->results = axis_close(b, tiles, next);
    return NULL;
}

Step step_split_fold(const char *axis, const char *tiles, int size)
{
    return (Step){RULE_SPLIT_FOLD,      format("split-fold(%s, %s, %d)", axis, tiles, size),
                  split_fold,           axis,
                  LIST(Strings, tiles), .size = operand_size(size)};
}

/* What only counts, such as the position in an argmin, is worked out again instead. */
static bool is_worth_storing(const Body *body, Operand value)
{
    Stms slice;
    return value.var && (!body_slice(body, LIST(Vars, value.var), &slice) ||
                         body_loads(&(Body){slice}).count > 0);
}

static const char *separate(Site *site)
{
    Builder *b = site->builder;
    Axis axis = site->axis;
    if (!folds(axis))
        return "it is no plain fold";
    Operands fed = TAKE(axis.body->results, nest_fed_count(axis.nest));
    Operands stored = CLONE(nest_mapped(axis.nest));
    Vars sources = {0};
    EACH (value, stored)
        PUSH(sources, value.var);
    int mapped = stored.count;
    EACH (value, fed) {
        if (is_worth_storing(axis.body, value) && vars_find(sources, value.var) < 0) {
            PUSH(stored, value);
            PUSH(sources, value.var);
        }
    }
    Nest map = {axis.nest->space, .body = NEW(Body, axis.body->stms, stored)};
    Operands arrays = emit(b, exp_op(&op_serial, &map));

    Var *counter = var_counter(format("%s_folded", axis.counter->name), axis.counter->limit);
    Nest fold = {LIST(Vars, counter), axis.nest->folds};
    Stms outer = body_open(b), slice;
    fed = CLONE(fed);
    EACH_SLOT (value, fed) {
        if (is_worth_storing(axis.body, *value)) {
            *value =
                emit_index(b, arrays.at[vars_find(sources, value->var)], operands_of(fold.space));
        } else if (value->var) {
            Copier *c = copier_new(b);
            copier_map(c, axis.counter, operand_of(counter));
            body_slice(axis.body, LIST(Vars, value->var), &slice);
            *value = copy_inline(c, &(Body){slice, LIST(Operands, *value)}).at[0];
        }
    }
    fold.body = body_close(b, outer, fed);
    site->results = CONCAT(emit(b, exp_op(&op_serial, &fold)), TAKE(arrays, mapped));
    return NULL;
}

Step step_separate(const char *axis)
{
    return (Step){RULE_SEPARATE, format("separate(%s)", axis), separate, axis};
}
