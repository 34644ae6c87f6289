#include "ir/interior.h"

#include "ir/check.h"
#include "ir/evaluate.h"
#include "ir/query.h"

static void visit_interior(Visitor *v, void *data)
{
    InteriorBox *box = data;
    visit_word(v, " ");
    visit_shape(v, &box->indices);
    visit_word(v, " take ");
    visit_operand(v, &box->count);
    visit_word(v, " from ");
    visit_shape(v, &box->lower);
    visit_word(v, " to ");
    visit_shape(v, &box->upper);
}

static Vars interior_signature(const void *data)
{
    (void)data;
    return LIST(Vars, var_new("inside", type_scalar(PRIM_BOOL)));
}

static void check_interior(Checker *checker, const Stm *stm)
{
    const InteriorBox *box = stm->exp.op.data;
    int rank = box->indices.count;
    check_that(checker, rank > 0 && box->lower.count == rank && box->upper.count == rank,
               "it needs two bounds for each index");
    check_sizes(checker, CONCAT(CONCAT(box->indices, LIST(Operands, box->count)),
                                CONCAT(box->lower, box->upper)));
}

static void evaluate_interior(Evaluator *e, const Stm *stm, Value *results)
{
    const InteriorBox *box = stm->exp.op.data;
    bool inside = true;
    EACH_INDEX (i, box->indices) {
        __int128 index = evaluate_size(e, box->indices.at[i]);
        int64_t count = i == box->indices.count - 1 ? evaluate_size(e, box->count) : 1;
        inside = inside && evaluate_size(e, box->lower.at[i]) <= index &&
                 index + count <= evaluate_size(e, box->upper.at[i]);
    }
    results[0] = value_scalar(operand_bool(inside).constant);
}

const OpInfo op_interior = {.name = "interior",
                            .size = sizeof(InteriorBox),
                            .nature = NATURE_TOTAL,
                            .visit = visit_interior,
                            .signature = interior_signature,
                            .check = check_interior,
                            .evaluate = evaluate_interior};

/* The body with an arm in the place of the branch, and its selector a constant. */
static const Body *body_taking(const Body *body, const Stm *branch, bool inside)
{
    const Body *arm = branch->exp.branch.arms.at[!inside].body;
    Stms stms = {0};
    EACH (stm, body->stms) {
        bool is_test = stm == branch->exp.branch.selector.var->definition;
        if (stm == branch)
            APPEND(stms, arm->stms);
        else if (!is_test)
            PUSH(stms, stm);
        EACH_INDEX (i, is_test || stm == branch ? stm->pattern : (Vars){0})
            PUSH(stms,
                 NEW(Stm, SLICE(stm->pattern, i, i + 1),
                     {EXP_USE, .use = {is_test ? operand_bool(inside) : arm->results.at[i]}}));
    }
    return NEW(Body, stms, body->results);
}

static bool is_box_of(const InteriorBox *box, const Nest *nest)
{
    Vars outside = lambda_free_vars((Lambda){nest->space, nest->body});
    EACH (bound, CONCAT(box->lower, box->upper))
        if (bound.var && vars_find(outside, bound.var) < 0)
            return false;
    return operands_equal(box->indices, operands_of(nest->space)) &&
           operand_equal(box->count, nest->step > 0 ? operand_of(nest->count) : operand_size(1));
}

InteriorSplit nest_interior(const Nest *nest)
{
    EACH (stm, nest->body->stms) {
        const Exp *test = stm->exp.kind == EXP_BRANCH
                              ? operand_definition(stm->exp.branch.selector, EXP_OP)
                              : NULL;
        const InteriorBox *box = test ? exp_as_op(test, &op_interior) : NULL;
        if (box && is_box_of(box, nest))
            return (InteriorSplit){box, body_taking(nest->body, stm, true),
                                   body_taking(nest->body, stm, false)};
    }
    return (InteriorSplit){0};
}
