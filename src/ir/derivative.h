/* Derivatives: Ops of the `soacs` lore that stand for what passes/ad makes of them. No other pass
 * looks into them, except to optimise their lambdas, and the evaluator cannot run them.
 *
 * The function is applied at the point. The shapes of its results are known outside it. */
#pragma once

#include "ir/lore.h"

typedef struct {
    Operands point;
    Lambda function;
    Operands seed;   /* of a jvp, like the point; of a vjp, like the function's results */
    Lambda pullback; /* of a with_vjp: from the results and their adjoints to the point's */
} Derivative;

/* Each gives the function's results, and then: their tangents; the adjoints of the point; nothing.
 */
extern const OpInfo op_jvp, op_vjp, op_with_vjp;

/* A with_vjp that lasts for one round of the pass. Its function gives values that were kept, in
 * place of the point, which is the same values computed again. */
extern const OpInfo op_recall;

/* The payload of any of these, and otherwise null. */
const Derivative *exp_derivative(const Exp *exp);

/* A test for stm_contains and its like. */
bool stm_is_derivative(const Stm *stm, void *unused);
