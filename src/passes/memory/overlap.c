#include "passes/memory/overlap.h"

#include "ir/tables/aliases.h"
#include "ir/tables/prove.h"
#include "ir/vector.h"
#include "ir/visit.h"

typedef struct {
    Visitor visitor;
    Operand array;
    Slice written;
    VarSet storage;  /* of the array */
    Context context; /* assumes that the written slice is within bounds */
    bool overlaps;
} OverlapTest;

/* ---- Slices ---- */

/* Stands for positions of which nothing is known. */
static const Subscript ANYWHERE = {.ranged = true};

static bool is_interval(Subscript subscript)
{
    return !subscript.ranged || operand_is(subscript.stride, 1);
}

static bool ends_before(const OverlapTest *t, Subscript first, Subscript second)
{
    Proof proof = {&t->context, GROUND_ASSERTION};
    Sum count = first.ranged ? operand_sum(first.count) : sum_constant(1), gap;
    return sum_combine(operand_sum(second.start), 1, operand_sum(first.start), -1, &gap) &&
           sum_combine(gap, 1, count, -1, &gap) && prove_not_negative(&proof, gap);
}

static bool misses_written(const OverlapTest *t, Slice read)
{
    EACH_INDEX (i, read) {
        Subscript a = read.at[i], b = t->written.at[i];
        if (is_interval(a) && is_interval(b) && (ends_before(t, a, b) || ends_before(t, b, a)))
            return true;
    }
    return false;
}

/* ---- Reads ---- */

/* The same elements at the same indices, under their first name. */
static Operand without_renaming(Operand array)
{
    const Exp *exp = operand_definition(array, EXP_COERCE) ?: operand_definition(array, EXP_USE);
    return exp ? without_renaming(exp_source(exp)) : array;
}

/* Whether the slice of a view is apart from what is written. Of a view of a slice, all is read. */
static bool is_apart(const OverlapTest *t, Operand view, Slice slice)
{
    view = without_renaming(view);
    if (view.var == t->array.var)
        return misses_written(t, slice);
    const Exp *exp = view.var->definition ? &view.var->definition->exp : NULL;
    return exp && exp_has(exp, NATURE_VIEW) &&
           is_apart(t, exp_source(exp), exp->kind == EXP_INDEX ? exp->index.slice : (Slice){0});
}

static void test_read(OverlapTest *t, Operand view, Slice slice)
{
    t->overlaps = t->overlaps || (var_overlaps(view.var, &t->storage) && !is_apart(t, view, slice));
}

/* The indices of a vector's lanes are known where all lanes agree. */
static Slice slice_of_lanes(Operands starts, Operands steps)
{
    Slice slice = {0};
    EACH_INDEX (i, starts) {
        bool agree = steps.count ? operand_is(steps.at[i], 0) : !operand_is_vector(starts.at[i]);
        PUSH(slice, agree ? subscript_at(starts.at[i]) : ANYWHERE);
    }
    return slice;
}

/* To take a view reads nothing, but for a reshape, which may copy. */
static void test_stm(OverlapTest *t, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    const Access *load = exp_as_op(exp, &op_load);
    const Gather *gather = exp_as_op(exp, &op_gather);
    if (load)
        test_read(t, load->array, slice_of_lanes(load->starts, load->steps));
    else if (gather)
        test_read(t, gather->array, slice_of_lanes(gather->indices, (Operands){0}));
    else if (exp->kind == EXP_INDEX && stm->pattern.at[0]->type.shape.count == 0)
        test_read(t, exp->index.array, exp->index.slice);
    else if (!exp_has(exp, NATURE_VIEW) || exp->kind == EXP_RESHAPE || exp->kind == EXP_TRACE)
        visit_exp(&t->visitor, (Exp *)exp);
}

static void test_other_use(Visitor *visitor, Operand *operand)
{
    OverlapTest *t = (OverlapTest *)visitor;
    t->overlaps = t->overlaps || var_overlaps(operand->var, &t->storage);
}

static void test_body(Visitor *visitor, const Body **body)
{
    EACH (stm, (*body)->stms)
        test_stm((OverlapTest *)visitor, stm);
    visit_operands(visitor, (Operands *)&(*body)->results);
}

bool stm_may_overlap(const Stm *stm, Operand array, Slice slice)
{
    OverlapTest t = {{VISIT_READ, test_other_use, NULL, test_body}, without_renaming(array), slice};
    var_set_add_all(&t.storage, operand_storage(array));
    Reason checked = {GROUND_ASSERTION};
    EACH_INDEX (i, slice) {
        Operand start = slice.at[i].start;
        context_assume_order(&t.context, operand_size(0), 0, start, checked);
        context_assume_order(&t.context, start, 1, operand_shape(array).at[i], checked);
    }
    test_stm(&t, stm);
    return t.overlaps;
}
