/* Automatic differentiation, for those who evaluate a program. Pipelines have pass_differentiate.
 */
#pragma once

#include "ir/lore.h"

/* The program as the evaluator can run it: with code in place of its derivatives, by the plain
 * rules and with no fusion, and with the checks that #[debug_nans] asks for. It is the same program
 * if it needs neither. */
const Program *program_for_evaluation(const Program *program);
bool program_is_evaluable(const Program *program);
