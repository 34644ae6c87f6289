/* Delinearisation. A nest over a flattened array of folds gets that array's counters back, so that
 * fusion joins the two row by row and the policies still see which counter moves which load.
 *
 *     c = map i { map j { fold k { ... } } }         c = map i { map j { fold k { ... } } }
 *     flat = reshape c to [n * m]               =>
 *     fold (+) for (p < n * m) { f(flat[p]) }        fold (+) i { fold (+) j { f(c[i, j]) } }
 *
 * Every row starts from the neutral elements, so those must truly be neutral. */
#include "ir/tables/access.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/schedule/axis.h"

DEFINE_RULE(RULE_DELINEARISE, "delinearise");

typedef struct {
    Copier copier;
    VarSet results; /* of the nests that have got their counters back */
    /* While one does: */
    Axis flat;
    Operands shape, indices;
} Unflattener;

/* The reshape that flattens an array, if the statement reads that at the axis's own counter. */
static const Stm *flattening_read(Copier *c, Axis axis, const Stm *stm)
{
    const Index *load = &stm->exp.index;
    if (!stm_is_load(stm) || load->slice.count != 1 ||
        load->slice.at[0].start.var != axis.counter ||
        !operand_equal(operand_shape(load->array).at[0], axis.counter->limit))
        return NULL;
    Operand flat = copy_operand(c, load->array);
    const Exp *view = operand_definition(flat, EXP_RESHAPE);
    return view && operand_shape(view->reshape.array).count > 1 ? flat.var->definition : NULL;
}

/* Only a counted fold that reads arrays can be part of a contraction. */
static bool folds_loads(const Stm *stm, void *unused)
{
    Axis axis;
    return stm_folds(stm, unused) && stm_is_axis(stm, &axis) && body_loads(axis.body).count > 0;
}

/* Gives the shape of such an array that holds folds, or no shape. */
static Operands find_shape(Unflattener *u, Axis axis)
{
    EACH (fold, axis.nest->folds)
        if (!fold_may_restart(fold))
            return (Operands){0};
    EACH (stm,
          axis.state.count == 0 && !nest_is_histogram(axis.nest) ? axis.body->stms : (Stms){0}) {
        const Stm *view = flattening_read(&u->copier, axis, stm);
        const Var *array = view ? view->exp.reshape.array.var : NULL;
        const Nest *maker = array && array->definition ? exp_nest(&array->definition->exp) : NULL;
        if (maker &&
            (var_set_has(&u->results, array) || body_contains(maker->body, folds_loads, NULL)))
            return array->type.shape;
    }
    return (Operands){0};
}

static void copy_reading_in_rows(Copier *c, const Stm *stm)
{
    const Unflattener *u = (Unflattener *)c;
    const Stm *view = flattening_read(c, u->flat, stm);
    if (!view || !operands_equal(operand_shape(view->exp.reshape.array), u->shape))
        return copy_stm(c, stm);
    Index load = {view->exp.reshape.array, slice_at(u->shape, u->indices)};
    Operands certificates = CONCAT(copy_operands(c, stm->certificates), view->certificates);
    copier_map_all(c, stm->pattern,
                   emit_certified(c->builder, certificates, (Exp){EXP_INDEX, .index = load}));
}

static Operands emit_nests(Unflattener *u, Operand position)
{
    Builder *b = u->copier.builder;
    if (u->indices.count == u->shape.count)
        return copy_point(&u->copier, u->flat, position, (Operands){0});
    Operand extent = u->shape.at[u->indices.count];
    Nest nest = {LIST(Vars, var_counter(u->flat.counter->name, extent)),
                 copy_folds(&u->copier, u->flat.nest->folds)};
    Stms outer = body_open(b);
    PUSH(u->indices, operand_of(nest.space.at[0]));
    position = emit_binary(b, SCALAR_MUL, position, extent);
    Operands results = emit_nests(u, emit_binary(b, SCALAR_ADD, position, LAST(u->indices)));
    nest.body = body_close(b, outer, results);
    return emit_certified(b, copy_operands(&u->copier, u->flat.stm->certificates), exp_soac(nest));
}

static void unflatten_stm(Copier *c, const Stm *stm)
{
    Unflattener *u = (Unflattener *)c;
    if (!stm_is_axis(stm, &u->flat) || !u->flat.nest ||
        (u->shape = find_shape(u, u->flat)).count == 0 || !rule_try(RULE_DELINEARISE, stm))
        return copy_stm(c, stm);
    u->indices = (Operands){0};
    c->statement = copy_reading_in_rows;
    Operands results = emit_nests(u, operand_size(0));
    c->statement = unflatten_stm;
    EACH_INDEX (i, results) {
        Reshape flat = {results.at[i], copy_operands(c, stm->pattern.at[i]->type.shape)};
        var_set_add(&u->results, flat.array.var);
        copier_map(c, stm->pattern.at[i],
                   flat.shape.count ? emit_value(c->builder, (Exp){EXP_RESHAPE, .reshape = flat})
                                    : flat.array);
    }
}

static bool flattens_nest(const Stm *stm, void *unused)
{
    const Var *array = stm->exp.kind == EXP_RESHAPE ? stm->exp.reshape.array.var : NULL;
    return array && stm->exp.reshape.shape.count == 1 && array->definition &&
           stm_contains(array->definition, folds_loads, unused);
}

static const Program *unflatten(const Program *program)
{
    if (!program_contains(program, flattens_nest, NULL))
        return program;
    Unflattener u = {*copier_new(NEW(Builder, &lore_soacs))};
    u.copier.statement = unflatten_stm;
    return pass_simplify.run(copy_program(&u.copier, program));
}

const Pass pass_unflatten = {"unflatten", "soacs", NULL, unflatten};
