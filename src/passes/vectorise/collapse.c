/* Loop collapsing: makes one map of a map of maps that goes through its arrays in the order in
 * which they lie. Its vectors then run on from row to row, however short the rows are.
 *
 *     map for (i < n)                       reshape (map for (k < n * m)
 *         map for (j < m)           =>          f(flat_a[k + m], flat_b[k]))
 *             f(a[i + 1, j], b[i, j])
 *
 * It is legal if the counters only name elements of dense arrays, whose rows they cover. */
#include "ir/nest.h"
#include "ir/origin.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "passes/pass.h"
#include "passes/report.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_COLLAPSE, "collapse-maps");

typedef struct {
    Copier copier;
    VarSet params;
} Collapser;

/* Perfectly nested maps, as one body over all their counters. */
typedef struct {
    const VarSet *params;
    Vars space;
    Stms stms;
    Operands results, certificates;
    VarSet outside;
    VarSet positional; /* the counters, and what is computed from them alone */
    const Accesses *accesses;
} Box;

static bool is_outside(const Box *box, Operand operand)
{
    return !operand.var || var_set_has(&box->outside, operand.var);
}

static bool enter_map(Box *box, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (!nest || !nest_is_map(nest) || nest->accumulators.count > 0 || stm->attributes)
        return false;
    EACH (operand, CONCAT(space_shape(nest->space), stm->certificates))
        if (!is_outside(box, operand))
            return false;
    APPEND(box->space, nest->space);
    APPEND(box->certificates, stm->certificates);
    box->results = nest->body->results;
    EACH (inner, nest->body->stms) {
        if (stm_is_plain(inner))
            PUSH(box->stms, inner);
        else
            return inner == LAST(nest->body->stms) &&
                   operands_equal(box->results, operands_of(inner->pattern)) &&
                   enter_map(box, inner);
    }
    return true;
}

/* How much an index exceeds the first counter by, if that is fixed. */
static bool find_shift(const Box *box, Operand index, Sum *shift)
{
    Affine affine = operand_affine(box->accesses, index);
    return !affine.clamped && affine_follows(affine, box->space.at[0], &box->outside, shift);
}

/* The dimension at which a load starts to follow the counters, through whole rows; or -1. */
static int first_followed(const Box *box, const Stm *stm)
{
    const Index *load = &stm->exp.index;
    int first = stm_is_load(stm) ? load->slice.count - box->space.count : -1;
    if (first < 0 || !is_outside(box, load->array) || !array_is_dense(load->array, box->params))
        return -1;
    EACH_INDEX (i, load->slice) {
        Operand start = load->slice.at[i].start;
        bool follows = i < first ? !var_set_has(&box->positional, start.var)
                       : i == first
                           ? find_shift(box, start, &(Sum){0})
                           : start.var == box->space.at[i - first] &&
                                 operand_equal(start.var->limit, operand_shape(load->array).at[i]);
        if (!follows)
            return -1;
    }
    return first;
}

/* Whether the counters serve only to name the elements of such loads. There has to be one, which
 * shows that an i64 can count the points. */
static bool only_follows(Box *box)
{
    bool has_load = false;
    var_set_add_all(&box->positional, box->space);
    EACH (stm, box->stms) {
        bool follows = first_followed(box, stm) >= 0;
        has_load = has_load || follows;
        if (follows || !var_set_has_any(&box->positional, stm_free_vars(stm)))
            continue;
        if (stm->certificates.count > 0 ||
            !find_shift(box, operand_of(stm->pattern.at[0]), &(Sum){0}))
            return false;
        var_set_add_all(&box->positional, stm->pattern);
    }
    EACH (result, box->results)
        if (operand_type(result).kind != KIND_NUMBER || var_set_has(&box->positional, result.var))
            return false;
    return has_load;
}

/* `ahead` takes what the load needs before the nest. */
static void copy_load(Copier *c, Builder *ahead, const Box *box, const Stm *stm, Operand position)
{
    int first = first_followed(box, stm);
    Index load = copy_exp(c, &stm->exp).index;
    Operands shape = operand_shape(load.array);
    Operand row = emit_product(ahead, DROP(shape, first + 1));
    Sum rows;
    find_shift(box, stm->exp.index.slice.at[first].start, &rows);
    Operand shift = emit_binary(ahead, SCALAR_MUL, emit_sum(ahead, c, rows), row);
    shape = CONCAT(TAKE(shape, first),
                   LIST(Operands, emit_binary(ahead, SCALAR_MUL, shape.at[first], row)));
    load.array = emit_value(ahead, (Exp){EXP_RESHAPE, .reshape = {load.array, shape}});
    load.slice =
        CONCAT(TAKE(load.slice, first),
               LIST(Slice, subscript_at(emit_binary(c->builder, SCALAR_ADD, position, shift))));
    copy_stm_as(c, stm, (Exp){EXP_INDEX, .index = load});
}

static void emit_collapsed(Copier *c, const Box *box, const Stm *stm)
{
    Builder *b = c->builder, ahead = *b;
    Operands shape = copy_operands(c, space_shape(box->space));
    Nest flat = {LIST(Vars, var_counter("i", emit_product(&ahead, shape)))};
    body_open(b);
    EACH (step, box->stms) {
        b->location = step->location;
        if (!var_set_has_any(&box->positional, stm_free_vars(step)))
            copy_stm(c, step);
        else if (stm_is_load(step))
            copy_load(c, &ahead, box, step, operand_of(flat.space.at[0]));
    }
    b->location = stm->location;
    flat.body = body_close(b, ahead.stms, copy_operands(c, box->results));
    Operands arrays =
        emit_certified(b, copy_operands(c, box->certificates), exp_like_nest(&stm->exp, flat));
    EACH_INDEX (i, arrays)
        copier_map(c, stm->pattern.at[i],
                   emit_value(b, (Exp){EXP_RESHAPE, .reshape = {arrays.at[i], shape}}));
}

static void collapse_stm(Copier *c, const Stm *stm)
{
    Box box = {&((Collapser *)c)->params};
    if (!exp_nest(&stm->exp) || !body_contains(exp_nest(&stm->exp)->body, stm_is_nest, NULL))
        return copy_stm(c, stm);
    var_set_add_all(&box.outside, stm_free_vars(stm));
    if (!enter_map(&box, stm) || box.space.count < 2)
        return copy_stm(c, stm);
    box.accesses = body_accesses(&(Body){box.stms}, box.space);
    if (!only_follows(&box) || !rule_try(RULE_COLLAPSE, stm))
        return copy_stm(c, stm);
    remark(stm->location, "collapsed",
           "this map and those in it run as one, over all the elements");
    emit_collapsed(c, &box, stm);
}

static const Program *collapse(const Program *program)
{
    if (!program_contains(program, stm_is_nest, NULL))
        return program;
    Collapser collapser = {0};
    copier_init(&collapser.copier, NEW(Builder, &lore_kernels));
    collapser.copier.statement = collapse_stm;
    EACH (function, program->functions)
        var_set_add_all(&collapser.params, function->params);
    return copy_program(&collapser.copier, program);
}

const Pass pass_collapse = {"collapse", "kernels", NULL, collapse};
