#include "ir/derivative.h"

#include "ir/check.h"
#include "ir/visit.h"

static void visit_derivative(Visitor *v, void *data)
{
    Derivative *derivative = data;
    visit_word(v, " at ");
    visit_operands(v, &derivative->point);
    if (visit_option(v, " along ", derivative->seed.count > 0))
        visit_operands(v, &derivative->seed);
    visit_word(v, " of ");
    visit_lambda(v, &derivative->function);
    if (visit_option(v, " back ", derivative->pullback.body))
        visit_lambda(v, &derivative->pullback);
}

static Vars with_vjp_signature(const void *data)
{
    return vars_like(((const Derivative *)data)->function.body->results);
}

static Vars recall_signature(const void *data)
{
    return with_vjp_signature(data);
}

static Vars jvp_signature(const void *data)
{
    return CONCAT(with_vjp_signature(data), with_vjp_signature(data));
}

static Vars vjp_signature(const void *data)
{
    return CONCAT(with_vjp_signature(data), vars_like(((const Derivative *)data)->point));
}

static void check_derivative(Checker *checker, const Stm *stm)
{
    const Derivative *d = stm->exp.op.data;
    const OpInfo *info = stm->exp.op.info;
    Operands results = d->function.body->results;
    check_fits(checker, d->function.params, d->point);
    EACH (value, CONCAT(d->point, results))
        check_element(checker, value);
    check_that(checker, (info == &op_with_vjp) == (d->pullback.body != NULL),
               "a pullback belongs to a with_vjp");
    if (info != &op_with_vjp)
        return check_alike(checker, info == &op_jvp ? d->point : results, d->seed);
    check_fits(checker, d->pullback.params, CONCAT(results, results));
    check_alike(checker, d->point, d->pullback.body->results);
}

static void refuse_evaluation(Evaluator *evaluator, const Stm *stm, Value *results)
{
    (void)evaluator;
    (void)results;
    internal_error("a %s is evaluated before it is differentiated", exp_keyword(&stm->exp));
}

#define DERIVATIVE_OP(keyword)                                                                     \
    {                                                                                              \
        .name = #keyword, .size = sizeof(Derivative), .visit = visit_derivative,                   \
        .signature = keyword##_signature, .check = check_derivative, .evaluate = refuse_evaluation \
    }

const OpInfo op_jvp = DERIVATIVE_OP(jvp);
const OpInfo op_vjp = DERIVATIVE_OP(vjp);
const OpInfo op_with_vjp = DERIVATIVE_OP(with_vjp);
const OpInfo op_recall = DERIVATIVE_OP(recall);

const Derivative *exp_derivative(const Exp *exp)
{
    return exp->kind == EXP_OP && exp->op.info->visit == visit_derivative ? exp->op.data : NULL;
}

bool stm_is_derivative(const Stm *stm, void *unused)
{
    (void)unused;
    return exp_derivative(&stm->exp);
}
