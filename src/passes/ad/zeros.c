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
#include "ir/tables/aliases.h"
#include "passes/ad/ad.h"

#include "passes/rules.h"
#include <math.h>

DEFINE_RULE(RULE_PLAIN_FIRST, "plain-first");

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

typedef enum {
    CARE_OPEN,     /* chains are still to be found */
    CARE_NONE,     /* in a chain that has a fallback */
    CARE_FALLBACK, /* in the fallback */
} Care;

typedef struct {
    Copier copier;
    Care care;
    int nests; /* around the body whose chains are being found */
} ZeroExpander;

static bool is_zero_operation(const Exp *exp)
{
    return exp->kind == EXP_APPLY && (exp->apply.op == SCALAR_MULZ || exp->apply.op == SCALAR_DIVZ);
}

/* Whether it may differ from the plain operation. */
static bool is_strong(const Exp *exp)
{
    return is_zero_operation(exp) && !is_ordinary(exp->apply.arguments.at[0]) &&
           !is_ordinary(exp->apply.arguments.at[1]);
}

static Operand emit_equals(Builder *b, Operand x, double value)
{
    return emit_binary(b, SCALAR_EQ, x, constant_like(x, value));
}

static void expand_operation(ZeroExpander *e, const Stm *stm)
{
    Builder *b = e->copier.builder;
    bool divides = stm->exp.apply.op == SCALAR_DIVZ;
    const Operand *x = copy_operands(&e->copier, stm->exp.apply.arguments).at;
    Operand result = emit_binary(b, divides ? SCALAR_DIV : SCALAR_MUL, x[0], x[1]);
    if (is_strong(&stm->exp) && e->care != CARE_NONE) {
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

/* ---- Chains ---- */

/* Statements with strong operations and what follows from them, so long as plain arithmetic can
 * make a value wrong only by making it NaN. */
typedef struct {
    Stms stms;
    VarSet bound;
    VarSet suspects; /* the values that may then be NaN */
    int strong;      /* about how many strong operations it runs */
    bool is_long;    /* it has more than scalar operations */
} Chain;

static bool note_strong(const Stm *stm, void *strong)
{
    if (is_strong(&stm->exp))
        var_set_add_all(strong, stm->pattern);
    return false;
}

/* Whether the statement may make anything but NaN of a suspect that is NaN, short of ignoring it.
 */
static bool hides_nan(const Stm *stm, void *suspects)
{
    static const ScalarOp PASSING[] = {SCALAR_ADD, SCALAR_SUB,  SCALAR_NEG,  SCALAR_MUL,
                                       SCALAR_DIV, SCALAR_MULZ, SCALAR_DIVZ, SCALAR_SELECT};
    Exp exp = stm->exp;
    if (exp_bodies(&exp).count > 0 || (exp_moved_slots(&exp).count > 0 && exp.kind != EXP_TRACE))
        return false;
    for (int i = 0; i < COUNT_OF(PASSING); i++)
        if (exp.kind == EXP_APPLY && exp.apply.op == PASSING[i])
            return false;
    return exp.kind == EXP_TRACE || var_set_has_any(suspects, stm_free_vars(stm));
}

/* A statement can be in a chain if it can run twice, and its suspect results are numbers. */
static bool chain_extend(Chain *chain, const Stm *stm)
{
    enum { REPEATED = 8 };
    VarSet suspects = {0};
    stm_contains(stm, note_strong, &suspects);
    int strong = suspects.vars.count;
    EACH (var, stm_free_vars(stm))
        if (var_set_has(&chain->suspects, var))
            var_set_add(&suspects, var);
    if (suspects.vars.count == 0 || stm_consumed(stm).count > 0 ||
        stm_contains(stm, stm_is_watched, NULL))
        return false;
    activity_spread(&suspects, (Stms){&stm, 1});
    EACH (var, stm->pattern)
        if (var->type.kind != KIND_NUMBER && var->type.kind != KIND_TOKEN)
            return false;
    if (stm_contains(stm, hides_nan, &suspects))
        return false;
    PUSH(chain->stms, stm);
    var_set_add_all(&chain->bound, stm->pattern);
    EACH (var, stm->pattern)
        if (var_set_has(&suspects, var))
            var_set_add(&chain->suspects, var);
    chain->is_long |= stm->exp.kind != EXP_APPLY;
    chain->strong += stm->exp.kind == EXP_APPLY ? strong : strong * REPEATED;
    return true;
}

static void emit_with_fallback(ZeroExpander *e, Stms stms, Vars outputs)
{
    Builder *b = e->copier.builder;
    e->care = CARE_NONE;
    copy_stms(&e->copier, stms);
    Operands plain = copy_operands(&e->copier, operands_of(outputs));
    Operand usual = operand_bool(true);
    EACH (value, plain)
        usual = emit_binary(b, SCALAR_AND, usual, emit_binary(b, SCALAR_EQ, value, value));
    const Body *quick = body_close(b, body_open(b), plain);

    Vars bound = {0};
    EACH (stm, stms)
        APPEND(bound, stm->pattern);
    Operands values = copy_operands(&e->copier, operands_of(bound));
    e->care = CARE_FALLBACK;
    const Body *careful = copy_body(&e->copier, &(Body){stms, operands_of(outputs)});
    e->care = CARE_OPEN;
    copier_map_all(&e->copier, bound, values);
    copier_map_all(&e->copier, outputs, emit_shortcut(b, usual, quick, careful));
}

/* `last_use` has the position of each variable's last user, and the chain ends before `end`. */
static void expand_chain(ZeroExpander *e, Chain chain, const IdMap *last_use, int end)
{
    Vars outputs = {0};
    EACH (value, chain.suspects.vars) {
        const int *user = id_map_get(last_use, value->id);
        if (user && *user >= end)
            PUSH(outputs, value);
    }
    if (chain.strong >= 2 && outputs.count > 0 && outputs.count <= 2 * chain.strong &&
        rule_try(RULE_PLAIN_FIRST, LAST(chain.stms)))
        emit_with_fallback(e, chain.stms, outputs);
    else
        copy_stms(&e->copier, chain.stms);
}

static IdMap last_uses(const Body *body)
{
    IdMap last_use = {0};
    for (int i = 0; i <= body->stms.count; i++) {
        const int *position = NEW(int, i);
        bool is_end = i == body->stms.count;
        EACH (used, is_end ? body->results : operands_of(stm_free_vars(body->stms.at[i])))
            if (used.var)
                id_map_put(&last_use, used.var->id, position);
    }
    return last_use;
}

/* A chain's statements wait until another needs one of its values, or consumes what it may read. */
static const Body *expand_body(Copier *c, const Body *body)
{
    ZeroExpander *e = (ZeroExpander *)c;
    if (e->care != CARE_OPEN)
        return copy_body(c, body);
    IdMap last_use = last_uses(body);
    Stms outer = body_open(c->builder);
    Chain chain = {0};
    EACH_INDEX (i, body->stms) {
        const Stm *stm = body->stms.at[i];
        if (chain_extend(&chain, stm))
            continue;
        if (var_set_has_any(&chain.bound, stm_free_vars(stm)) ||
            (chain.is_long && stm_consumed(stm).count > 0)) {
            expand_chain(e, chain, &last_use, i);
            chain = (Chain){0};
        }
        copy_stms(c, SLICE(body->stms, i, i + 1));
    }
    expand_chain(e, chain, &last_use, body->stms.count);
    return body_close(c->builder, outer, copy_operands(c, body->results));
}

/* ---- The program ---- */

/* Where maps give parallelism enough, a fallback's nests are loops, which take the least code. */
static void expand_stm(Copier *c, const Stm *stm)
{
    ZeroExpander *e = (ZeroExpander *)c;
    if (is_zero_operation(&stm->exp))
        return expand_operation(e, stm);
    if (!exp_nest(&stm->exp))
        return copy_stm(c, stm);
    if (e->care == CARE_FALLBACK && e->nests >= 2) {
        int first = c->builder->stms.count;
        Exp copy = copy_exp(c, &stm->exp);
        copier_map_all(c, stm->pattern, emit_nest_as_loop(c->builder, exp_nest(&copy)));
        return certify_from(c->builder, first, copy_operands(c, stm->certificates));
    }
    e->nests += e->care == CARE_OPEN;
    copy_stm(c, stm);
    e->nests -= e->care == CARE_OPEN;
}

const Program *program_expand_zeros(const Program *program)
{
    const Lore *lore = lore_without_derived(program->lore);
    ZeroExpander e = {0};
    copier_init(&e.copier, &(Builder){lore});
    e.copier.statement = expand_stm;
    e.copier.body = expand_body;
    return copy_program(&e.copier, program_in_lore(program, lore_with(lore, &table_aliases)));
}
