/* Strong zeros. A value that is computed and then ignored has an adjoint of zero, and one that does
 * not move has a tangent of zero. Either must add nothing, even if the derivative that it meets is
 * infinite or NaN. So the chain rule is written with `mulz` and `divz`, in which zero wins.
 *
 * They are operations, and no selects, for as long as there are rounds to come: at a = 0, the
 * derivative of `if a == 0 then 0 else a * b` is not that of a product. In the end,
 *
 *     mulz(a, b)  =>  let p = a * b in if isnan p && (a == 0 || b == 0) then 0 else p
 *
 * That is several times the work of a product. But plain arithmetic gives the same unless it gives
 * NaN, which then shows in all that is computed from it. So a chain of operations, or a
 * contraction, is computed plainly, and has a *fallback* that computes it again with care:
 *
 *     sum mulz(a[k], b[k])  =>  let s = sum a[k] * b[k] in if isnan s then (sum again) else s */
#include "ir/slope.h"
#include "passes/ad/ad.h"

#include <math.h>

/* Beside such a factor or divisor, plain arithmetic gives the same. */
static bool is_ordinary(Operand x)
{
    return !prim_is_float(operand_prim(x)) ||
           (!x.var && isfinite(scalar_real(x.constant)) && scalar_real(x.constant) != 0);
}

Operand emit_mulz(Builder *builder, Operand a, Operand b)
{
    bool plain = is_ordinary(a) || is_ordinary(b) || operand_equal(a, b);
    return emit_binary(builder, plain ? SCALAR_MUL : SCALAR_MULZ, a, b);
}

Operand emit_divz(Builder *builder, Operand a, Operand b)
{
    return emit_binary(builder, is_ordinary(a) || is_ordinary(b) ? SCALAR_DIV : SCALAR_DIVZ, a, b);
}

/* ---- Expanding ---- */

typedef struct {
    Copier copier;
    int nests;         /* around the statement in hand */
    VarSet weak;       /* results for which plain arithmetic will do */
    bool has_fallback; /* the statement in hand has one, or is in one */
} Expander;

/* Whether it is one of the two, and may differ from the plain operation. */
static bool is_strong(const Exp *exp)
{
    return exp->kind == EXP_APPLY &&
           (exp->apply.op == SCALAR_MULZ || exp->apply.op == SCALAR_DIVZ) &&
           !is_ordinary(exp->apply.arguments.at[0]) && !is_ordinary(exp->apply.arguments.at[1]);
}

static Operand emit_equals(Builder *b, Operand x, double value)
{
    return emit_binary(b, SCALAR_EQ, x, constant_like(x, value));
}

static void expand_operation(Expander *e, const Stm *stm)
{
    Builder *b = e->copier.builder;
    bool divides = stm->exp.apply.op == SCALAR_DIVZ;
    const Operand *x = copy_operands(&e->copier, stm->exp.apply.arguments).at;
    Operand result = emit_binary(b, divides ? SCALAR_DIV : SCALAR_MUL, x[0], x[1]);
    if (is_strong(&stm->exp) && !var_set_has_any(&e->weak, stm->pattern)) {
        Operand wins = divides ? emit_equals(b, emit_unary(b, SCALAR_ABS, x[1]), INFINITY)
                               : emit_equals(b, x[1], 0);
        wins = emit_binary(b, SCALAR_OR, wins, emit_equals(b, x[0], 0));
        Operand nan = emit_unary(b, SCALAR_NOT, emit_binary(b, SCALAR_EQ, result, result));
        wins = emit_binary(b, SCALAR_AND, nan, wins);
        result = emit_select(b, wins, emit_zeros(b, operand_type(result)), result);
    }
    Operands certificates = copy_operands(&e->copier, stm->certificates);
    copier_map_all(&e->copier, stm->pattern, emit_given(b, certificates, LIST(Operands, result)));
}

static bool passes_nan(const Exp *exp)
{
    static const ScalarOp PASSING[] = {SCALAR_ADD, SCALAR_SUB,  SCALAR_NEG, SCALAR_MUL,
                                       SCALAR_DIV, SCALAR_MULZ, SCALAR_DIVZ};
    for (int i = 0; i < COUNT_OF(PASSING); i++)
        if (exp->kind == EXP_APPLY && exp->apply.op == PASSING[i])
            return true;
    return false;
}

static Operand emit_all_numbers(Builder *b, Operands values)
{
    Operand all = operand_bool(true);
    EACH (value, values)
        all = emit_binary(b, SCALAR_AND, all, emit_binary(b, SCALAR_EQ, value, value));
    return all;
}

/* ---- Contractions ---- */

/* The results of the strong operations whose NaN would reach a result of the body. */
static Vars strong_terms(const Body *body)
{
    VarSet reaching = {0};
    Vars strong = {0};
    EACH (result, body->results)
        if (result.var)
            var_set_add(&reaching, result.var);
    for (int i = body->stms.count - 1; i >= 0; i--) {
        const Stm *stm = body->stms.at[i];
        if (!passes_nan(&stm->exp) || !var_set_has_any(&reaching, stm->pattern))
            continue;
        var_set_add_all(&reaching, stm_free_vars(stm));
        if (is_strong(&stm->exp))
            APPEND(strong, stm->pattern);
    }
    return strong;
}

/* Sums of floats and nothing else, which may be long, and may be run twice. */
static bool is_sum_of_floats(Builder *b, const Nest *nest)
{
    enum { SHORTEST = 8 };
    Operand width = nest->space.at[0]->limit;
    if (nest->after.body || nest->body->results.count != nest->folds.count ||
        (!width.var && width.constant.integer < SHORTEST))
        return false;
    EACH (fold, nest->folds)
        if (!operand_is_number(fold.neutral.at[0]) ||
            !prim_is_float(operand_prim(fold.neutral.at[0])) || !lambda_is_sum(b, fold.op))
            return false;
    EACH (stm, nest->body->stms)
        if (!stm_is_plain(stm))
            return false;
    return true;
}

static void expand_contraction(Expander *e, const Stm *stm, Vars terms)
{
    Copier *c = &e->copier;
    Builder *b = c->builder;
    Operands certificates = copy_operands(c, stm->certificates);
    bool had_fallback = e->has_fallback;
    e->has_fallback = true;
    var_set_add_all(&e->weak, terms);
    Operands sums = emit_certified(b, certificates, copy_exp(c, &stm->exp));
    e->weak = (VarSet){0};
    Operand usual = emit_all_numbers(b, sums);
    const Body *quick = body_close(b, body_open(b), sums);

    Stms outer = body_open(b);
    Exp careful = copy_exp(c, &stm->exp);
    Operands again = emit_nest_as_loop(b, exp_nest(&careful));
    certify_from(b, 0, certificates);
    copier_map_all(c, stm->pattern, emit_shortcut(b, usual, quick, body_close(b, outer, again)));
    e->has_fallback = had_fallback;
}

/* ---- Chains ---- */

/* Strong operations and what follows from them, so long as a wrong value can only be NaN. */
typedef struct {
    Stms stms;
    VarSet values;
    int strong;
} Chain;

static bool extends_chain(const Stm *stm)
{
    const Exp *exp = &stm->exp;
    return passes_nan(exp) || (exp->kind == EXP_APPLY && exp->apply.op == SCALAR_SELECT);
}

/* `last_use` has the place in the body of each variable's last user, and the chain ends at `end`.
 */
static void expand_chain(Expander *e, Chain chain, const IdMap *last_use, const Stm *const *end)
{
    Copier *c = &e->copier;
    Builder *b = c->builder;
    Vars outputs = {0};
    EACH (value, chain.values.vars) {
        const Stm *const *user = id_map_get(last_use, value->id);
        if (user && user >= end)
            PUSH(outputs, value);
    }
    if (chain.strong < 2 || 2 * chain.strong < outputs.count || outputs.count == 0)
        return copy_stms(c, chain.stms);
    e->weak = chain.values;
    copy_stms(c, chain.stms);
    e->weak = (VarSet){0};
    Operands plain = copy_operands(c, operands_of(outputs));
    Operand usual = emit_all_numbers(b, plain);
    const Body *quick = body_close(b, body_open(b), plain);
    const Body *careful = copy_body(c, &(Body){chain.stms, operands_of(outputs)});
    copier_map_all(c, outputs, emit_shortcut(b, usual, quick, careful));
}

/* The statements of a chain wait until some other needs one of its values. */
static const Body *expand_body(Copier *c, const Body *body)
{
    Expander *e = (Expander *)c;
    if (e->has_fallback)
        return copy_body(c, body);
    const Stm *const *end = body->stms.at + body->stms.count;
    IdMap last_use = {0};
    EACH_SLOT (slot, body->stms)
        EACH (var, stm_free_vars(*slot))
            id_map_put(&last_use, var->id, slot);
    EACH (result, body->results)
        if (result.var)
            id_map_put(&last_use, result.var->id, end);

    Stms outer = body_open(c->builder);
    Chain chain = {0};
    EACH_SLOT (slot, body->stms) {
        const Stm *stm = *slot;
        bool follows = var_set_has_any(&chain.values, stm_free_vars(stm));
        if (is_strong(&stm->exp) || (follows && extends_chain(stm))) {
            PUSH(chain.stms, stm);
            var_set_add_all(&chain.values, stm->pattern);
            chain.strong += is_strong(&stm->exp);
            continue;
        }
        if (follows) {
            expand_chain(e, chain, &last_use, slot);
            chain = (Chain){0};
        }
        copy_stms(c, (Stms){slot, 1});
    }
    expand_chain(e, chain, &last_use, end);
    return body_close(c->builder, outer, copy_operands(c, body->results));
}

/* ---- The program ---- */

static void expand_stm(Copier *c, const Stm *stm)
{
    Expander *e = (Expander *)c;
    const Exp *exp = &stm->exp;
    if (exp->kind == EXP_APPLY && (exp->apply.op == SCALAR_MULZ || exp->apply.op == SCALAR_DIVZ))
        return expand_operation(e, stm);
    const Nest *nest = exp_nest(exp);
    bool contracts = nest && e->nests >= 2 && is_sum_of_floats(c->builder, nest);
    Vars terms = contracts ? strong_terms(nest->body) : (Vars){0};
    if (terms.count > 0)
        return expand_contraction(e, stm, terms);
    e->nests += nest != NULL;
    copy_stm(c, stm);
    e->nests -= nest != NULL;
}

const Program *program_expand_zeros(const Program *program)
{
    Expander e = {0};
    copier_init(&e.copier, &(Builder){lore_without_derived(program->lore)});
    e.copier.statement = expand_stm;
    e.copier.body = expand_body;
    return copy_program(&e.copier, program);
}
