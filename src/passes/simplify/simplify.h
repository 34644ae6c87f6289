/* The simplifier: one driver for every lore, and the rules that it applies.
 *
 * A round copies the live part of the program. Each statement is rebuilt from simplified parts and
 * offered to the rules for its kind. If none applies it is merged with an equal statement, or else
 * hoisted as far as it can go. Rounds repeat until one rewrites nothing. Only then is lengthy work
 * hoisted under a guard, where the rules could no longer see through it.
 *
 * A rule emits its replacement with the ordinary builder and names the results. The driver then
 * coerces them to the pattern's types, certifies them, and simplifies the replacement in turn. If
 * the rule declines, whatever it emitted is forgotten. Every rule keeps these invariants:
 *
 *   - it makes progress, so that no sequence of rules is a cycle;
 *   - a result aliases no more than it did, unless nothing claims either array;
 *   - an array that the statement did not use is read only if it is intact;
 *   - floats give the same bits. */
#pragma once

#include "ir/build.h"
#include "passes/simplify/usage.h"

typedef struct Simplifier Simplifier;

typedef struct {
    Simplifier *simplifier;
    Builder *builder;
    const Stm *stm;        /* with the notes of `wise` */
    Operands certificates; /* its own, and those of the definitions looked through */
    Operands results;
} Rewrite;

typedef struct {
    const char *name;
    ExpKind kind;
    bool (*apply)(Rewrite *rw, const Exp *exp);
} Rule;

typedef struct {
    const Rule *rules; /* ended by one without a name */
    bool moves_arrays; /* and so is left out where a table places them */
} RuleSet;

typedef VEC(const RuleSet *) RuleSets;

extern const RuleSet scalar_rules, control_rules, unrolling_rules, index_rules, array_rules,
    nest_rules, hoisting_rules;

/* Those of single passes. */
extern const RuleSet short_array_rules, short_fold_rules, filter_rules, concat_rules,
    late_concat_rules;

RuleSets rule_sets_standard(void);

typedef struct {
    RuleSets extra; /* tried after the standard ones */
    bool fused;     /* of `soacs`: fusion is over */
} SimplifyOptions;

/* The result carries the table `wise`. */
const Program *program_simplify(const Program *program, SimplifyOptions options);

/* ---- For rules: asking ---- */

/* As operand_definition, but the replacement takes on the definition's certificates. */
const Exp *rewrite_definition(Rewrite *rw, Operand operand, ExpKind kind);

/* The arguments of the operand's definition, if that applies this operation. Otherwise null. */
const Operand *rewrite_arguments(Rewrite *rw, Operand operand, ScalarOp op);

Use rewrite_use(const Rewrite *rw, const Var *var);

/* Whether the operand is in scope before the statement; whether the same body binds it. */
bool rewrite_is_outer(const Rewrite *rw, Operand operand);
bool rewrite_is_neighbour(const Rewrite *rw, const Var *var);

bool rewrite_is_function_param(const Rewrite *rw, const Var *var);

/* Whether the operand is sure not to have been consumed yet. */
bool rewrite_is_intact(const Rewrite *rw, Operand operand);

/* Whether a statement in an arm of the branch may run before it instead. */
bool rewrite_may_speculate(const Rewrite *rw, const Stm *stm);

/* ---- For rules: answering. Those that give a bool give true. ---- */

bool rewrite_to_operands(Rewrite *rw, Operands results);
bool rewrite_to_operand(Rewrite *rw, Operand result);
bool rewrite_to_exp(Rewrite *rw, Exp exp);

/* Likewise for an expression with the same results, whose pattern and notes then stay. */
bool rewrite_in_place(Rewrite *rw, Exp exp);

/* Puts the value for a variable that the statement binds, throughout the replacement. A rule that
 * does this may no longer decline. */
void rewrite_substitute(Rewrite *rw, const Var *var, Operand value);

/* Keeps the statement, but for the groups whose value is not the pattern's own variable. Gives
 * false if there are none. */
bool rewrite_some_results(Rewrite *rw, Operands results);

/* A copy of the body for each trip of a `for` loop, whose limit is a constant. */
Operands emit_unrolled(Builder *builder, const Loop *loop);
