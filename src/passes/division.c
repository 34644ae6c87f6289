/* Division by multiplication. With N bits and without signs:
 *
 *     x / 10    =>   umulhi(x, 0xcccccccd) >> 3             Granlund and Montgomery
 *
 *     x % d     =>   q = umulhi(x, (2^N - 1) / d)           Barrett: q is right, or 1 too small
 *                    r = x - q * d
 *                    umin(r, r - d)
 *
 * The pass does this to numbers whose divisor stays the same throughout a loop or nest, and leaves
 * the hoisting to the simplifier. C compilers see to constants. */
#include "passes/division.h"

#include "ir/nest.h"
#include "ir/query.h"
#include "ir/tables/ranges.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_MULTIPLY, "divide-by-multiplying");

__extension__ typedef unsigned __int128 DoubleWord;

bool division_gives_remainder(ScalarOp op)
{
    return op == SCALAR_MOD || op == SCALAR_REM || op == SCALAR_UMOD;
}

bool division_is_unsigned(ScalarOp op)
{
    return op == SCALAR_UDIV || op == SCALAR_UMOD;
}

bool apply_divides_integers(const Apply *apply)
{
    ScalarOp op = apply->op;
    return prim_is_integer(operand_prim(LAST(apply->arguments))) &&
           (division_gives_remainder(op) || op == SCALAR_DIV || op == SCALAR_QUOT ||
            op == SCALAR_UDIV);
}

static ScalarOp unsigned_twin(ScalarOp op)
{
    return division_gives_remainder(op) ? SCALAR_UMOD : SCALAR_UDIV;
}

ScalarOp division_simplest(ScalarOp op, Operand dividend, Operand divisor)
{
    bool has_signs = operand_interval(dividend).min < 0 || operand_interval(divisor).min < 0;
    return has_signs ? op : unsigned_twin(op);
}

/* ---- Without signs ---- */

static int bits_of(Operand value)
{
    return 8 * prim_bytes(operand_prim(value));
}

static Operand like(Operand model, int64_t value)
{
    return operand_integer(operand_prim(model), value);
}

/* By a constant, for dividends up to `most`; or unit if no multiplier of that width is exact. */
static Operand emit_exact_quotient(Builder *b, Operand x, Operand d, DoubleWord most)
{
    if (d.var || operand_is(d, 0))
        return (Operand){0};
    uint64_t divisor = (uint64_t)scalar_convert(CONVERT_UNSIGNED, PRIM_I64, d.constant).integer;
    int shift = 63 - __builtin_clzll(divisor);
    if (divisor & (divisor - 1)) {
        DoubleWord power = (DoubleWord)1 << (bits_of(x) + shift), multiplier = power / divisor + 1;
        if ((multiplier * divisor - power) * most >= power)
            return (Operand){0};
        x = emit_binary(b, SCALAR_UMULHI, x, like(x, (int64_t)multiplier));
    }
    return emit_binary(b, SCALAR_LSHR, x, like(x, shift));
}

/* By a constant next to 2^k, which leaves a remainder of 1 or -1, so that the two digits of a small
 * enough dividend can be added or subtracted. Otherwise unit. */
static Operand emit_folded_remainder(Builder *b, Operand x, Operand d, DoubleWord most)
{
    uint64_t divisor = (uint64_t)d.constant.integer;
    bool is_below = (divisor & (divisor + 1)) == 0, is_above = ((divisor - 1) & (divisor - 2)) == 0;
    if (d.var || d.constant.integer < 3 || !(is_below || is_above))
        return (Operand){0};
    int k = __builtin_ctzll(is_below ? divisor + 1 : divisor - 1);
    if (most >> k >= divisor)
        return (Operand){0};
    Operand low = emit_binary(b, SCALAR_AND, x, like(x, (int64_t)(((uint64_t)1 << k) - 1)));
    Operand high = emit_binary(b, SCALAR_LSHR, x, like(x, k));
    Operand rest = emit_binary(b, is_below ? SCALAR_ADD : SCALAR_SUB, low, high);
    if (is_below)
        return emit_binary(b, SCALAR_UMIN, rest, emit_binary(b, SCALAR_SUB, rest, d));
    Operand excess = emit_select(b, emit_binary(b, SCALAR_ULT, low, high), d, like(d, 0));
    return emit_binary(b, SCALAR_ADD, rest, excess);
}

static Operand emit_rest(Builder *b, Operand x, Operand quotient, Operand d)
{
    return emit_binary(b, SCALAR_SUB, x, emit_binary(b, SCALAR_MUL, quotient, d));
}

static Operand emit_unsigned(Builder *b, ScalarOp op, Operand x, Operand d, DoubleWord most)
{
    Operand folded =
        division_gives_remainder(op) ? emit_folded_remainder(b, x, d, most) : (Operand){0};
    if (operand_prim(folded) != PRIM_UNIT)
        return folded;
    Operand quotient = emit_exact_quotient(b, x, d, most);
    if (operand_prim(quotient) != PRIM_UNIT)
        return division_gives_remainder(op) ? emit_rest(b, x, quotient, d) : quotient;
    quotient = emit_binary(b, SCALAR_UMULHI, x, emit_binary(b, SCALAR_UDIV, like(d, -1), d));
    Operand rest = emit_rest(b, x, quotient, d);
    if (division_gives_remainder(op))
        return emit_binary(b, SCALAR_UMIN, rest, emit_binary(b, SCALAR_SUB, rest, d));
    Operand is_short = emit_binary(b, SCALAR_ULT, emit_binary(b, SCALAR_SUB, d, like(d, 1)), rest);
    return emit_binary(b, SCALAR_ADD, quotient,
                       emit_convert(b, CONVERT_UNSIGNED, operand_prim(x), is_short));
}

/* ---- With signs. A sign is 0, or all ones for a negative number. ---- */

static Operand emit_sign(Builder *b, Operand value)
{
    return operand_interval(value).min >= 0
               ? like(value, 0)
               : emit_binary(b, SCALAR_ASHR, value, like(value, bits_of(value) - 1));
}

static Operand emit_negated_by(Builder *b, Operand value, Operand sign)
{
    return emit_binary(b, SCALAR_SUB, emit_binary(b, SCALAR_XOR, value, sign), sign);
}

static Operand emit_truncating(Builder *b, ScalarOp op, Operand x, Operand d, DoubleWord most)
{
    Operand x_sign = emit_sign(b, x), d_sign = emit_sign(b, d);
    Operand size = emit_negated_by(b, x, x_sign);
    size = emit_unsigned(b, op, size, emit_negated_by(b, d, d_sign), most);
    return emit_negated_by(b, size,
                           op == SCALAR_REM ? x_sign : emit_binary(b, SCALAR_XOR, x_sign, d_sign));
}

/* Both are negated if the divisor is negative. Then, for a negative x, x / d is ~(~x / d). The
 * least integer negates to itself, and so has to be told from one that is negative. */
static Operand emit_flooring(Builder *b, ScalarOp op, Operand x, Operand d, DoubleWord most)
{
    Operand d_sign = emit_sign(b, d), size = emit_negated_by(b, d, d_sign);
    Operand y = emit_negated_by(b, x, d_sign), sign = y;
    if (!operand_is(d_sign, 0)) {
        Operand both = emit_binary(b, SCALAR_AND, x, d_sign);
        sign = emit_binary(b, SCALAR_AND, y, emit_unary(b, SCALAR_NOT, both));
    }
    sign = emit_sign(b, sign);
    Operand result = emit_unsigned(b, op, emit_binary(b, SCALAR_XOR, y, sign), size, most);
    result = emit_binary(b, SCALAR_XOR, result, sign);
    if (op == SCALAR_DIV)
        return result;
    result = emit_binary(b, SCALAR_ADD, result, emit_binary(b, SCALAR_AND, size, sign));
    return emit_negated_by(b, result, d_sign);
}

Operand emit_division_by_multiplying(Builder *b, ScalarOp op, Operand dividend, Operand divisor)
{
    Interval values = operand_interval(dividend);
    DoubleWord half = (DoubleWord)1 << (bits_of(dividend) - 1);
    op = division_simplest(op, dividend, divisor);
    if (division_is_unsigned(op))
        return emit_unsigned(b, op, dividend, divisor,
                             values.min >= 0 ? (DoubleWord)values.max : 2 * half - 1);
    bool floors = op == SCALAR_DIV || op == SCALAR_MOD;
    return (floors ? emit_flooring : emit_truncating)(b, op, dividend, divisor, half);
}

/* ---- The pass ---- */

typedef struct {
    Copier copier;
    VarSet invariant; /* what the innermost loop or nest takes from outside */
    VarSet carried;   /* what comes of a loop's parameters */
} Divider;

static bool divides_by_variable(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_APPLY && apply_divides_integers(&stm->exp.apply) &&
           stm->pattern.at[0]->type.kind == KIND_NUMBER && LAST(stm->exp.apply.arguments).var;
}

/* With signs, the way round takes longer than a recent processor's division, and gains only by
 * overlapping others. It cannot if each trip of a loop waits for the last one's result. */
static bool gains_by_multiplying(const Divider *d, const Stm *stm)
{
    const Apply *apply = &stm->exp.apply;
    return divides_by_variable(stm, NULL) &&
           var_set_has(&d->invariant, apply->arguments.at[1].var) &&
           (division_is_unsigned(apply->op) ||
            !var_set_has(&d->carried, apply->arguments.at[0].var));
}

static void copy_dividing(Copier *c, const Stm *stm)
{
    Divider *d = (Divider *)c;
    const Operand *x = stm->exp.apply.arguments.at;
    if (stm->exp.kind == EXP_LOOP)
        var_set_add_all(&d->carried, stm->exp.loop.params);
    else if (var_set_has_any(&d->carried, stm_free_vars(stm)))
        var_set_add_all(&d->carried, stm->pattern);
    if (gains_by_multiplying(d, stm) && rule_try(RULE_MULTIPLY, stm)) {
        Operand result = emit_division_by_multiplying(c->builder, stm->exp.apply.op,
                                                      copy_operand(c, x[0]), copy_operand(c, x[1]));
        Operands certificates = copy_operands(c, stm->certificates);
        return copier_map_all(c, stm->pattern,
                              emit_given(c->builder, certificates, LIST(Operands, result)));
    }
    VarSet outer = d->invariant;
    if (stm->exp.kind == EXP_LOOP || exp_nest(&stm->exp)) {
        d->invariant = (VarSet){0};
        var_set_add_all(&d->invariant, stm_free_vars(stm));
    }
    copy_stm(c, stm);
    d->invariant = outer;
}

static const Program *divide_by_invariants(const Program *program)
{
    if (!program_contains(program, divides_by_variable, NULL))
        return program;
    Divider divider = {0};
    copier_init(&divider.copier,
                NEW(Builder, lore_with(lore_without_derived(program->lore), &table_ranges)));
    divider.copier.statement = copy_dividing;
    return copy_program(&divider.copier, program);
}

const Pass pass_divide_by_invariants = {"divide-by-invariants", NULL, NULL, divide_by_invariants};
