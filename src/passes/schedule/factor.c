/* Splitting along the sum, as in split-K products (Halide's rfactor). Parts of a fold become points
 * of their own, around the maps that it is in:
 *
 *     map i { g(fold (+) for k < n { f(i, k) }) }
 *
 *     parts = map P { map i { fold (+) for k < min(size, n - size P) { f(i, size P + k) } } }
 *     map i_after { g(fold (+) for P_folded { parts[P_folded, i] }) }
 *
 * That regroups a reduction, as the language allows, and keeps the order of its elements. */
#include "ir/slice.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_FACTOR, "factor");

/* The maps from the site in, and last the fold. Each is the first of its body to do much. */
static bool find_path(Axis axis, const char *fold, Axes *path)
{
    PUSH(*path, axis);
    if (path->count > 1 && !axis_is_regular_in(path->at[0], axis))
        return false;
    if (axis_is_named(axis, fold))
        return axis_only_folds(axis);
    Axis inner;
    EACH (stm, axis_is_map(axis) ? axis.body->stms : (Stms){0})
        if (!stm_is_plain(stm))
            return stm_is_axis(stm, &inner) && find_path(inner, fold, path);
    return false;
}

static Operands emit_part(Copier *c, Axes path, Operand part, Operand size)
{
    Builder *b = c->builder;
    Axis axis = path.at[0];
    Operands totals;
    if (path.count == 1) {
        totals = emit_fold_tile(c, axis, part, size);
    } else {
        OpenAxis map = map_open(b, axis.counter->name, axis.counter->limit, (Operands){0});
        copier_map(c, axis.counter, map.index);
        for (int i = 0; axis.body->stms.at[i] != path.at[1].stm; i++)
            copy_stms(c, SLICE(axis.body->stms, i, i + 1));
        totals = axis_close(b, map, emit_part(c, DROP(path, 1), part, size));
    }
    certify_from(b, b->stms.count - 1, axis.stm->certificates);
    return totals;
}

typedef struct {
    Copier copier;
    Axes path;
    Operands parts;
} PartJoiner;

static void join_parts(Copier *c, const Stm *stm)
{
    const PartJoiner *j = (PartJoiner *)c;
    Builder *b = c->builder;
    if (stm != LAST(j->path).stm)
        return copy_stm(c, stm);
    Var *part = var_counter("part", operand_shape(j->parts.at[0]).at[0]);
    Nest fold = {LIST(Vars, part), copy_folds(c, LAST(j->path).nest->folds)};
    Operands indices = operands_of(fold.space);
    EACH (map, TAKE(j->path, j->path.count - 1))
        PUSH(indices, copy_operand(c, operand_of(map.counter)));
    Stms outer = body_open(b);
    fold.body = body_close(b, outer, emit_index_each(b, j->parts, indices));
    copier_map_all(c, stm->pattern, emit(b, exp_op(&op_serial, &fold)));
}

static void rename_map(Visitor *visitor, Var **var, Point point)
{
    const PartJoiner *j = (PartJoiner *)visitor;
    Var *old = *var;
    *var = copy_binder((Copier *)visitor, old, point);
    EACH (map, j->path)
        if (map.counter == old)
            (*var)->name = name_after(old->name);
}

static const char *factor(Site *site)
{
    Builder *b = site->builder;
    Axis axis = site->axis;
    PartJoiner j = {*copier_new(b)};
    if (!axis_is_map(axis) || !find_path(axis, site->step->names.at[0], &j.path))
        return "the fold is not all that its maps begin with";
    Operand size = site->step->size, extent = emit_extent(b, LAST(j.path).counter);
    OpenAxis parts =
        map_open(b, site->step->names.at[1], emit_tile_count(b, extent, size), (Operands){0});
    j.parts = axis_close(b, parts, emit_part(copier_new(b), j.path, parts.index, size));
    j.copier.statement = join_parts;
    j.copier.visitor.binder = rename_map;
    site->results =
        copy_inline(&j.copier, &(Body){LIST(Stms, axis.stm), operands_of(axis.stm->pattern)});
    return NULL;
}

Step step_factor(const char *axis, const char *fold, const char *parts, Operand size)
{
    return (Step){RULE_FACTOR,
                  format("factor(%s, %s, %s)", axis, fold, parts),
                  factor,
                  axis,
                  LIST(Strings, fold, parts),
                  .size = size};
}
