/* Algebraic simplification and strength reduction, beyond the identities that the builder folds:
 *
 *     (x + y) - y       =>  x
 *     x % 8             =>  x & 7
 *     select(!c, x, y)  =>  select(c, y, x)
 *
 * Integers wrap, so they form a ring and may be reassociated. A rule for floats must give the same
 * bits. Vectors are left alone. */
#include "passes/simplify/simplify.h"

#include <math.h>
#include <stdlib.h>

static bool is_number(const Exp *exp)
{
    return operand_type(LAST(exp->apply.arguments)).kind == KIND_NUMBER;
}

/* The arguments, if the expression applies this operation to numbers. */
static const Operand *applying(const Exp *exp, ScalarOp op)
{
    return exp->apply.op == op && is_number(exp) ? exp->apply.arguments.at : NULL;
}

static bool on_integers(const Exp *exp)
{
    return is_number(exp) && prim_is_integer(operand_prim(LAST(exp->apply.arguments)));
}

static bool to_unary(Rewrite *rw, ScalarOp op, Operand a)
{
    return rewrite_to_operand(rw, emit_unary(rw->builder, op, a));
}

static bool to_binary(Rewrite *rw, ScalarOp op, Operand a, Operand b)
{
    return rewrite_to_operand(rw, emit_binary(rw->builder, op, a, b));
}

/* ---- Integers ---- */

/* c op x => x op c */
static bool constant_to_right(Rewrite *rw, const Exp *exp)
{
    const Operand *x = exp->apply.arguments.at;
    return scalar_op_swaps(exp->apply.op, operand_prim(x[0])) && !x[0].var &&
           to_binary(rw, exp->apply.op, x[1], x[0]);
}

/* x - c => x + -c */
static bool subtract_constant(Rewrite *rw, const Exp *exp)
{
    const Operand *x = applying(exp, SCALAR_SUB);
    return x && on_integers(exp) && !x[1].var &&
           to_binary(rw, SCALAR_ADD, x[0], emit_unary(rw->builder, SCALAR_NEG, x[1]));
}

/* (x op c) op d => x op (c op d) */
static bool gather_constants(Rewrite *rw, const Exp *exp)
{
    ScalarOp op = exp->apply.op;
    const Operand *x = exp->apply.arguments.at, *inner;
    bool associates = scalar_op_has(op, TRAIT_COMMUTES) && !scalar_op_has(op, TRAIT_TEST) &&
                      op != SCALAR_MULHI && op != SCALAR_UMULHI;
    if (!associates || !on_integers(exp) || x[1].var || !(inner = rewrite_arguments(rw, x[0], op)))
        return false;
    return !inner[1].var &&
           to_binary(rw, op, inner[0], emit_binary(rw->builder, op, inner[1], x[1]));
}

/* A sum of variables, each added or subtracted, and a constant. */
enum { DEEPEST_SUM = 3 };

typedef struct {
    Operand terms[2][1 << DEEPEST_SUM]; /* by whether they are subtracted */
    int counts[2];
    uint64_t constant;
    int constants, cancelled;
} SignedTerms;

static void sum_add(SignedTerms *sum, Operand term, bool negative)
{
    if (!term.var) {
        sum->constant +=
            negative ? -(uint64_t)term.constant.integer : (uint64_t)term.constant.integer;
        sum->constants++;
        return;
    }
    Operand *opposite = sum->terms[!negative];
    for (int i = 0; i < sum->counts[!negative]; i++) {
        if (opposite[i].var == term.var) {
            opposite[i] = opposite[--sum->counts[!negative]];
            sum->cancelled++;
            return;
        }
    }
    sum->terms[negative][sum->counts[negative]++] = term;
}

static bool is_additive(const Exp *exp)
{
    return exp && (exp->apply.op == SCALAR_ADD || exp->apply.op == SCALAR_SUB);
}

/* Bit i of `opened` says whether to look into argument i, and the bits above do so in turn. */
static void sum_gather(SignedTerms *sum, const Apply *apply, bool negative, unsigned opened)
{
    EACH_INDEX (i, apply->arguments) {
        Operand term = apply->arguments.at[i];
        bool subtracted = negative != (i == 1 && apply->op == SCALAR_SUB);
        const Exp *inner = operand_definition(term, EXP_APPLY);
        if (opened >> i & 1 && is_additive(inner) && term.var->definition->certificates.count == 0)
            sum_gather(sum, &inner->apply, subtracted, opened >> 2);
        else
            sum_add(sum, term, subtracted);
    }
}

/* (x + y) - y => x, (x + 1) - (y + 1) => x - y, and whatever else needs one operation at most */
static bool cancel_terms(Rewrite *rw, const Exp *exp)
{
    static const unsigned OPENINGS[] = {1, 2, 3, 5, 7, 15};
    if (!is_additive(exp) || !on_integers(exp))
        return false;
    for (int i = 0; i < COUNT_OF(OPENINGS); i++) {
        SignedTerms sum;
        sum.counts[0] = sum.counts[1] = sum.constants = sum.cancelled = 0;
        sum.constant = 0;
        sum_gather(&sum, &exp->apply, false, OPENINGS[i]);
        Operand total = operand_integer(rw->stm->pattern.at[0]->type.prim, (int64_t)sum.constant);
        bool has_constant = !operand_is(total, 0) || sum.counts[0] == 0;
        if ((!sum.cancelled && sum.constants < 2) ||
            sum.counts[0] + sum.counts[1] + has_constant > 2)
            continue;
        for (int negative = 0; negative < 2; negative++)
            for (int j = 0; j < sum.counts[negative]; j++)
                total = emit_binary(rw->builder, negative ? SCALAR_SUB : SCALAR_ADD, total,
                                    sum.terms[negative][j]);
        return rewrite_to_operand(rw, total);
    }
    return false;
}

/* x / 2^k => x >> k, x % 2^k => x & (2^k - 1), for division that rounds down */
static bool divide_by_power_of_two(Rewrite *rw, const Exp *exp)
{
    ScalarOp op = exp->apply.op;
    const Operand *x = exp->apply.arguments.at;
    bool divides = op == SCALAR_DIV || op == SCALAR_UDIV;
    if (!(divides || op == SCALAR_MOD || op == SCALAR_UMOD) || !on_integers(exp) || x[1].var)
        return false;
    int64_t divisor = x[1].constant.integer;
    if (divisor <= 0 || (divisor & (divisor - 1)))
        return false;
    Prim prim = operand_prim(x[0]);
    if (!divides)
        return to_binary(rw, SCALAR_AND, x[0], operand_integer(prim, divisor - 1));
    return to_binary(rw, op == SCALAR_DIV ? SCALAR_ASHR : SCALAR_LSHR, x[0],
                     operand_integer(prim, __builtin_ctzll((uint64_t)divisor)));
}

/* x * i64.bool c => select(c, x, 0) */
static bool multiply_by_bool(Rewrite *rw, const Exp *exp)
{
    const Operand *x = applying(exp, SCALAR_MUL);
    for (int i = 0; x && on_integers(exp) && i < 2; i++) {
        const Exp *widening = rewrite_definition(rw, x[i], EXP_CONVERT);
        if (widening && operand_prim(widening->convert.value) == PRIM_BOOL)
            return rewrite_to_operand(rw, emit_select(rw->builder, widening->convert.value, x[!i],
                                                      operand_integer(operand_prim(x[i]), 0)));
    }
    return false;
}

/* x ** 2 => x * x, which for floats is the exact power, rounded */
static bool square(Rewrite *rw, const Exp *exp)
{
    const Operand *x = applying(exp, SCALAR_POW);
    return x && !x[1].var && scalar_real(x[1].constant) == 2 &&
           to_binary(rw, SCALAR_MUL, x[0], x[0]);
}

/* x ** 5 => (x * x) ** 2 * x, for integers */
static bool constant_power(Rewrite *rw, const Exp *exp)
{
    enum { HIGHEST = 64 };
    const Operand *x = applying(exp, SCALAR_POW);
    if (!x || !on_integers(exp) || x[1].var || x[1].constant.integer < 3 ||
        x[1].constant.integer > HIGHEST)
        return false;
    Operand half = operand_integer(operand_prim(x[1]), x[1].constant.integer / 2);
    Operand power = emit_binary(rw->builder, SCALAR_MUL, x[0], x[0]);
    power = emit_binary(rw->builder, SCALAR_POW, power, half);
    return x[1].constant.integer % 2 ? to_binary(rw, SCALAR_MUL, power, x[0])
                                     : rewrite_to_operand(rw, power);
}

/* 2 ** k => if k < bits then 1 << k else 0, (-1) ** k => -(k & 1) | 1 */
static bool power_of_constant(Rewrite *rw, const Exp *exp)
{
    const Operand *x = applying(exp, SCALAR_POW);
    if (!x || !on_integers(exp) || !(operand_is(x[0], 2) || operand_is(x[0], -1)))
        return false;
    Builder *b = rw->builder;
    Prim prim = operand_prim(x[0]);
    Operand one = operand_integer(prim, 1);
    if (operand_is(x[0], -1))
        return to_binary(rw, SCALAR_OR,
                         emit_unary(b, SCALAR_NEG, emit_binary(b, SCALAR_AND, x[1], one)), one);
    Operand fits = emit_binary(b, SCALAR_ULT, x[1], operand_integer(prim, 8L * prim_bytes(prim)));
    Operand power = emit_binary(b, SCALAR_SHL, one, x[1]);
    return rewrite_to_operand(rw, emit_select(b, fits, power, operand_integer(prim, 0)));
}

/* ---- Floats ---- */

/* x * 1 => x, x ** 1 => x, x / 2^k => x * 2^-k */
static bool scale_exactly(Rewrite *rw, const Exp *exp)
{
    enum { SAFE_EXPONENT = 14 }; /* both powers are normal in every format */
    ScalarOp op = exp->apply.op;
    const Operand *x = exp->apply.arguments.at;
    if ((op != SCALAR_MUL && op != SCALAR_DIV && op != SCALAR_POW) || x[1].var ||
        !prim_is_float(operand_prim(x[1])))
        return false;
    double factor = scalar_real(x[1].constant);
    int exponent;
    if (factor == 1)
        return rewrite_to_operand(rw, x[0]);
    if (op != SCALAR_DIV || frexp(factor, &exponent) != 0.5 || abs(exponent) > SAFE_EXPONENT)
        return false;
    Scalar inverse = scalar_of_real(operand_prim(x[1]), 1 / factor);
    return to_binary(rw, SCALAR_MUL, x[0], operand_constant(inverse));
}

/* ---- Logic ---- */

/* !!x => x, --x => x */
static bool involution(Rewrite *rw, const Exp *exp)
{
    ScalarOp op = exp->apply.op;
    if (op != SCALAR_NOT && op != SCALAR_NEG)
        return false;
    const Operand *inner = rewrite_arguments(rw, exp->apply.arguments.at[0], op);
    return inner && rewrite_to_operand(rw, inner[0]);
}

/* !(x < y) => y <= x, for integers */
static bool negate_comparison(Rewrite *rw, const Exp *exp)
{
    static const ScalarOp CONVERSES[][2] = {{SCALAR_LT, SCALAR_LE},
                                            {SCALAR_LE, SCALAR_LT},
                                            {SCALAR_ULT, SCALAR_ULE},
                                            {SCALAR_ULE, SCALAR_ULT}};
    const Operand *test = applying(exp, SCALAR_NOT);
    for (int i = 0; test && i < COUNT_OF(CONVERSES); i++) {
        const Operand *x = rewrite_arguments(rw, *test, CONVERSES[i][0]);
        if (x)
            return prim_is_integer(operand_prim(x[0])) &&
                   to_binary(rw, CONVERSES[i][1], x[1], x[0]);
    }
    return false;
}

/* select(!c, x, y) => select(c, y, x) */
static bool select_on_negation(Rewrite *rw, const Exp *exp)
{
    const Operand *x = applying(exp, SCALAR_SELECT), *negated;
    return x && (negated = rewrite_arguments(rw, x[0], SCALAR_NOT)) &&
           rewrite_to_operand(rw, emit_select(rw->builder, *negated, x[2], x[1]));
}

/* select(c, x, false) => c & x, and its three relatives */
static bool select_of_bools(Rewrite *rw, const Exp *exp)
{
    const Operand *x = applying(exp, SCALAR_SELECT);
    if (!x || operand_prim(x[1]) != PRIM_BOOL || (x[1].var && x[2].var))
        return false;
    bool first_known = !x[1].var, known = operand_is(x[first_known ? 1 : 2], true);
    Operand test = first_known == known ? x[0] : emit_unary(rw->builder, SCALAR_NOT, x[0]);
    return to_binary(rw, known ? SCALAR_OR : SCALAR_AND, test, x[first_known ? 2 : 1]);
}

/* select(c, j, k) == l => select(c, j == l, k == l), for constants such as the tags of sums */
static bool test_of_select(Rewrite *rw, const Exp *exp)
{
    const Operand *x = exp->apply.arguments.at, *choice;
    ScalarOp op = exp->apply.op;
    if (!scalar_op_has(op, TRAIT_TEST) || x[1].var ||
        !(choice = rewrite_arguments(rw, x[0], SCALAR_SELECT)) || choice[1].var || choice[2].var)
        return false;
    Operand then = emit_binary(rw->builder, op, choice[1], x[1]);
    Operand otherwise = emit_binary(rw->builder, op, choice[2], x[1]);
    return rewrite_to_operand(rw, emit_select(rw->builder, choice[0], then, otherwise));
}

/* x == false => !x, and likewise where x has been converted from a bool */
static bool test_of_bool(Rewrite *rw, const Exp *exp)
{
    const Operand *x = applying(exp, SCALAR_EQ);
    if (!x || !(operand_is(x[1], 0) || operand_is(x[1], 1)))
        return false;
    const Exp *widening = rewrite_definition(rw, x[0], EXP_CONVERT);
    Operand flag = widening ? widening->convert.value : x[0];
    if (operand_prim(flag) != PRIM_BOOL)
        return false;
    return operand_is(x[1], 1) ? rewrite_to_operand(rw, flag) : to_unary(rw, SCALAR_NOT, flag);
}

/* ---- Conversions ---- */

/* Widening an integer or bool loses nothing, so a second conversion may start from the original. */
static bool convert_twice(Rewrite *rw, const Exp *exp)
{
    const Convert *outer = &exp->convert;
    const Exp *first = rewrite_definition(rw, outer->value, EXP_CONVERT);
    if (!first)
        return false;
    const Convert *inner = &first->convert;
    Prim from = operand_prim(inner->value);
    if (inner->how == CONVERT_BITS || outer->how == CONVERT_BITS)
        return inner->how == outer->how && outer->to == from && from != PRIM_F16 &&
               inner->to != PRIM_F16 && rewrite_to_operand(rw, inner->value);
    bool widens = prim_is_integer(inner->to) && !prim_is_float(from) && from < inner->to;
    bool agrees = outer->how == inner->how || inner->how == CONVERT_UNSIGNED || from == PRIM_BOOL ||
                  outer->to <= inner->to;
    return widens && agrees &&
           rewrite_to_operand(rw, emit_convert(rw->builder, inner->how, outer->to, inner->value));
}

static const Rule RULES[] = {
    {"constant-to-right", EXP_APPLY, constant_to_right},
    {"subtract-constant", EXP_APPLY, subtract_constant},
    {"gather-constants", EXP_APPLY, gather_constants},
    {"cancel-terms", EXP_APPLY, cancel_terms},
    {"divide-by-power-of-two", EXP_APPLY, divide_by_power_of_two},
    {"multiply-by-bool", EXP_APPLY, multiply_by_bool},
    {"square", EXP_APPLY, square},
    {"constant-power", EXP_APPLY, constant_power},
    {"power-of-constant", EXP_APPLY, power_of_constant},
    {"scale-exactly", EXP_APPLY, scale_exactly},
    {"involution", EXP_APPLY, involution},
    {"negate-comparison", EXP_APPLY, negate_comparison},
    {"select-on-negation", EXP_APPLY, select_on_negation},
    {"select-of-bools", EXP_APPLY, select_of_bools},
    {"test-of-select", EXP_APPLY, test_of_select},
    {"test-of-bool", EXP_APPLY, test_of_bool},
    {"convert-twice", EXP_CONVERT, convert_twice},
    {0},
};

const RuleSet scalar_rules = {RULES};
