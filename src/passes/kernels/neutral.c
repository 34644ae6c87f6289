/* Keeps two neutral elements from meeting in an operator that may not expect it.
 *
 *     fold (0, 0) by \(n, a, m, b) ->             fold (0, 0) by \(n, a, m, b) ->
 *         (n + m, (n*a + m*b) / (n + m))    =>        if (n, a) == (0, 0) && (m, b) == (0, 0)
 *                                                     then (n, a)
 *                                                     else (n + m, (n*a + m*b) / (n + m))
 *
 * By the law of neutral elements that is the same operator. But a running mean gives NaN there, and
 * gets away with it in sequence, where the left operand soon holds data. In parallel every lane,
 * thread and bin starts from the neutral element, and some get no data. The test is on values, so
 * it also covers elements that a program has masked out by making them neutral. */
#include "ir/query.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"

/* ---- Operators that need no guard ---- */

/* Folds constants, and inlines the arm that one chooses. */
static void evaluate_stm(Copier *c, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    if (exp->kind == EXP_BRANCH) {
        Operand selector = copy_operand(c, exp->branch.selector);
        EACH (arm, selector.var ? (Arms){0} : exp->branch.arms)
            if (arm.value.prim == PRIM_UNIT || scalar_equal(arm.value, selector.constant))
                return copier_map_all(c, stm->pattern, copy_inline(c, arm.body));
    }
    copier_map_all(c, stm->pattern, emit(c->builder, copy_exp(c, exp)));
}

/* Whether the value is `wanted`, or a choice among such values. */
static bool is_always(Operand value, Operand wanted)
{
    if (operand_equal(value, wanted))
        return true;
    const Exp *exp = operand_definition(value, EXP_APPLY);
    if (!exp || (exp->apply.op != SCALAR_SELECT && exp->apply.op != SCALAR_MIN &&
                 exp->apply.op != SCALAR_MAX))
        return false;
    Operands choices = TAKE_LAST(exp->apply.arguments, 2);
    return is_always(choices.at[0], wanted) && is_always(choices.at[1], wanted);
}

/* Whether two neutral elements plainly give a third, and cannot fail. */
static bool needs_no_guard(Fold fold)
{
    Builder b = {&lore_soacs};
    Copier *c = copier_new(&b);
    c->statement = evaluate_stm;
    Operands results = copy_apply(c, fold.op, CONCAT(fold.neutral, fold.neutral));
    EACH_INDEX (i, results) {
        ScalarOp op;
        if (!is_always(results.at[i], fold.neutral.at[i]) &&
            !(operator_component_is(fold.op, i, &op) && scalar_op_has(op, TRAIT_COMMUTES)))
            return false;
    }
    return operator_is_straight((Lambda){.body = body_close(&b, (Stms){0}, results)});
}

/* ---- The guard ---- */

static Operand emit_is_nan(Builder *b, Operand value)
{
    return emit_unary(b, SCALAR_NOT, emit_binary(b, SCALAR_EQ, value, value));
}

static Operand emit_same(Builder *b, Operand value, Operand neutral);

static Operand emit_same_rows(Builder *b, Operand array, Operand neutral)
{
    Fold all = {lambda_of_scalar_op(SCALAR_AND, PRIM_BOOL), LIST(Operands, operand_bool(true)),
                true};
    Nest nest = {LIST(Vars, var_counter("i", operand_shape(array).at[0])), LIST(Folds, all)};
    Stms outer = body_open(b);
    Operands rows = emit_index_each(b, LIST(Operands, array, neutral), operands_of(nest.space));
    Operand same = emit_same(b, rows.at[0], rows.at[1]);
    nest.body = body_close(b, outer, LIST(Operands, same));
    return emit_value(b, exp_soac(nest));
}

/* Equality, under which a NaN is the same as any other. */
static Operand emit_same(Builder *b, Operand value, Operand neutral)
{
    if (operand_is_array(value))
        return emit_same_rows(b, value, neutral);
    Operand equal = emit_binary(b, SCALAR_EQ, value, neutral);
    if (!prim_is_float(operand_prim(neutral)))
        return equal;
    Operand is_nan = emit_is_nan(b, neutral);
    if (operand_is(is_nan, false))
        return equal;
    return emit_binary(b, SCALAR_OR, equal,
                       emit_binary(b, SCALAR_AND, is_nan, emit_is_nan(b, value)));
}

static Operand emit_all_neutral(Builder *b, Operands values, Operands neutral)
{
    Operand all = operand_bool(true);
    EACH_INDEX (i, values)
        if (operand_prim(values.at[i]) != PRIM_UNIT)
            all = emit_binary(b, SCALAR_AND, all,
                              emit_same(b, values.at[i], neutral.at[i % neutral.count]));
    return all;
}

/* Arithmetic alone cannot fail, so it gets no branch, which would keep it out of vectors. */
Lambda operator_guarded(Builder *b, Fold fold)
{
    Vars params = vars_like(operands_of(fold.op.params));
    Operands arguments = operands_of(params), results = {0};
    Stms outer = body_open(b);
    Operand idle = emit_all_neutral(b, arguments, fold.neutral);
    if (operator_is_straight(fold.op)) {
        EACH (result, emit_apply(b, fold.op, arguments))
            PUSH(results, operand_prim(result) == PRIM_UNIT
                              ? result
                              : emit_select(b, idle, arguments.at[results.count], result));
    } else {
        const Body *kept = body_close(b, body_open(b), TAKE(arguments, fold.neutral.count));
        Stms enclosing = body_open(b);
        Operands combined = emit_apply(b, fold.op, arguments);
        results = emit_if(b, idle, kept, body_close(b, enclosing, combined));
    }
    return (Lambda){params, body_close(b, outer, results)};
}

/* A fold over arrays runs in sequence, or by doubling, which guards it then. */
static bool wants_guard(Fold fold)
{
    return !nest_folds_arrays(&(Nest){.folds = {&fold, 1}}) && !needs_no_guard(fold);
}

static bool has_unguarded_fold(const Stm *stm, void *unused)
{
    (void)unused;
    EACH (fold, exp_nest(&stm->exp) ? exp_nest(&stm->exp)->folds : (Folds){0})
        if (wants_guard(fold))
            return true;
    return false;
}

static void guard_stm(Copier *c, const Stm *stm)
{
    Exp exp = copy_exp(c, &stm->exp);
    if (exp_nest(&exp)) {
        Nest nest = *exp_nest(&exp);
        nest.folds = CLONE(nest.folds);
        EACH_SLOT (fold, nest.folds)
            if (wants_guard(*fold))
                fold->op = operator_guarded(c->builder, *fold);
        exp = exp_like_nest(&exp, nest);
    }
    copy_stm_as(c, stm, exp);
}

static const Program *guard_neutral(const Program *program)
{
    if (!program_contains(program, has_unguarded_fold, NULL))
        return program;
    Copier *copier = copier_new(&(Builder){.lore = &lore_soacs});
    copier->statement = guard_stm;
    return copy_program(copier, program);
}

const Pass pass_guard_neutral = {"guard-neutral", "soacs", NULL, guard_neutral};
