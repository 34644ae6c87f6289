/* The evaluator: runs the IR in any lore. It is `kenaz run`, and the oracle for generated code. */
#pragma once

#include "ir/lore.h"
#include "ir/value.h"

#include <stdio.h>

/* Evaluates the program's constants. Where the program fails, here or in evaluate_entry, it leaves
 * through fail_with, with the message that a compiled program would print. */
Evaluator *evaluator_new(const Program *program);

/* Sees each statement before it runs, and null for a body that has none. It is usually the first
 * member of a larger struct. */
typedef struct Watcher {
    void (*before)(struct Watcher *watcher, Evaluator *evaluator, const Stm *stm);
    FILE *traces;
    bool peeks; /* whether it may call evaluator_peek */
} Watcher;

/* Likewise under a watcher, and with values for the program's free variables. */
Evaluator *evaluator_watched(const Program *program, Watcher *watcher, Vars free, Values values);

/* For a watcher: the call that is under way this many levels out, or null; and the value that a
 * variable has outside so many calls, or null if it has none yet or has been consumed. */
const Stm *evaluator_call(const Evaluator *evaluator, int level);
const Value *evaluator_peek(const Evaluator *evaluator, int levels, const Var *var);

/* Takes and gives the leaves of an entry point's parameters and result. */
Values evaluate_entry(Evaluator *evaluator, const Function *function, Values leaves);

/* Counts the bodies that are evaluated. Passing the limit is a fatal error. */
extern struct EvaluationSteps {
    int64_t taken, limit;
} evaluation_steps;

/* ---- For the hooks of Ops and tables ---- */

Value evaluate_operand(Evaluator *evaluator, Operand operand);
Values evaluate_operands(Evaluator *evaluator, Operands operands);
int64_t evaluate_size(Evaluator *evaluator, Operand operand);
Extents evaluate_shape(Evaluator *evaluator, Operands shape);
void evaluate_bind(Evaluator *evaluator, const Var *var, Value value);
Values evaluate_body(Evaluator *evaluator, const Body *body);
Values evaluate_lambda(Evaluator *evaluator, Lambda lambda, Values arguments);

/* Combines `values` into the places of `arrays` at `indices`, or writes them there if the operator
 * has no body. If the indices are out of bounds, it only gives false. */
bool evaluate_accumulation(Evaluator *evaluator, Lambda op, Values arrays, Values indices,
                           Values values);

/* Begins a kernel. Its narrow statements have 32 bits if these sizes are small. */
void evaluate_assume_small(Evaluator *evaluator, Operands sizes);

/* The `evaluate` hook of every nest. */
void evaluate_nest(Evaluator *evaluator, const Stm *stm, Value *results);
