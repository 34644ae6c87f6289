/* Gives marked arithmetic its assertions (nans.h):
 *
 *     let r = a / b #[debug_nans]  =>  let q = a / b
 *                                      let ok = if |q| < inf then () else {
 *                                          assert !(q is NaN, and neither a nor b is)
 *                                          assert !(a and b are finite) }
 *                                      let r = use q given (ok)
 *
 * On a lone core, a nest with checks becomes a loop and the assertions stay where they are. Nothing
 * is then fused or reordered, and the fault that is reported is the first, as in the evaluator. */
#include "passes/nans.h"

#include "ir/query.h"
#include "ir/target.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"

#include <math.h>

static Operands operands_read(const Exp *exp)
{
    return exp->kind == EXP_APPLY ? exp->apply.arguments : LIST(Operands, exp->convert.value);
}

/* ---- Messages ---- */

static const char *operator_sign(ScalarOp op)
{
    switch (scalar_op_exact(op)) {
    case SCALAR_ADD:
        return "+";
    case SCALAR_SUB:
        return "-";
    case SCALAR_MUL:
    case SCALAR_MULZ:
        return "*";
    case SCALAR_DIV:
    case SCALAR_DIVZ:
        return "/";
    case SCALAR_MOD:
        return "%";
    case SCALAR_POW:
        return "**";
    default:
        return NULL;
    }
}

/* As the prelude has it. */
static const char *operation_name(ScalarOp op)
{
    if (operator_sign(op))
        return format("(%s)", operator_sign(op));
    return op == SCALAR_TGAMMA         ? "gamma"
           : op == SCALAR_APPROX_RSQRT ? "rsqrt"
                                       : SCALAR_OP_NAMES[scalar_op_exact(op)];
}

/* A message takes floats and i64s, and the second cannot hold every u64. */
static Operand emit_printable(Builder *b, const Convert *convert)
{
    Prim from = operand_prim(convert->value);
    if (prim_is_float(from))
        return convert->value;
    bool fits = from != PRIM_I64 || convert->how == CONVERT_SIGNED;
    return emit_convert(b, convert->how, fits ? PRIM_I64 : PRIM_F32, convert->value);
}

/* "place: a / b", "place: log(a)" or "place: f16(a)". */
static Message describe(Builder *b, const Exp *exp)
{
    const char *place = location_text(b->location);
    if (exp->kind == EXP_CONVERT) {
        const char *text = format("%s: %s(", place, PRIM_NAMES[exp->convert.to]);
        return LIST(Message, {text, emit_printable(b, &exp->convert)}, {")"});
    }
    Operands x = exp->apply.arguments;
    const char *sign = operator_sign(exp->apply.op);
    if (sign)
        return LIST(Message, {format("%s: ", place), x.at[0]}, {format(" %s ", sign), x.at[1]});
    Message message = {0};
    EACH_INDEX (i, x)
        PUSH(message,
             {i ? ", " : format("%s: %s(", place, operation_name(exp->apply.op)), x.at[i]});
    PUSH(message, {")"});
    return message;
}

/* ---- Assertions ---- */

static Operand emit_is_finite(Builder *b, Operand x)
{
    Operand infinity = operand_constant(scalar_of_real(operand_prim(x), INFINITY));
    return emit_binary(b, SCALAR_LT, emit_unary(b, SCALAR_ABS, x), infinity);
}

static Operand emit_is_number(Builder *b, Operand x)
{
    return emit_binary(b, SCALAR_EQ, x, x);
}

/* Whether `condition` holds, and the test does of each float. */
static Operand emit_all(Builder *b, Operand condition, Operand (*test)(Builder *, Operand),
                        Operands values)
{
    EACH (value, values)
        if (prim_is_float(operand_prim(value)))
            condition = emit_binary(b, SCALAR_AND, condition, test(b, value));
    return condition;
}

static Operand emit_refusal(Builder *b, Operand fault, Operands earlier, Message message,
                            const char *outcome)
{
    Assert assertion = {emit_unary(b, SCALAR_NOT, fault),
                        CONCAT(message, LIST(Message, {outcome}))};
    unsigned outer = b->attributes;
    b->attributes = current_target.is_alone ? ATTRIBUTE_DEBUG_NANS : 0;
    Operand certificate =
        emit_certified(b, earlier, (Exp){EXP_ASSERT, .assertion = assertion}).at[0];
    b->attributes = outer;
    return certificate;
}

/* Stops if `suspect`, which implies that the result is not finite, and the operands are blameless.
 * Gives a certificate that stands for the earlier one too. */
static Operand emit_blame(Builder *b, const Exp *exp, Operand result, Operand suspect,
                          const char *context, Operand earlier)
{
    Message message = describe(b, exp);
    Operand nan = emit_unary(b, SCALAR_NOT, emit_is_number(b, result));
    nan = emit_binary(b, SCALAR_AND, suspect, nan);
    nan = emit_all(b, nan, emit_is_number, operands_read(exp));
    earlier =
        emit_refusal(b, nan, LIST(Operands, earlier), message, format(" makes a NaN%s", context));
    Operand infinite = emit_all(b, suspect, emit_is_finite, operands_read(exp));
    return emit_refusal(b, infinite, LIST(Operands, earlier), message,
                        format(" makes an infinity%s", context));
}

/* Closes the open body as what runs if the value is not finite, and gives the value behind it. */
static Operand close_inquiry(Builder *b, Stms outer, Operand certificate, Operand value)
{
    const Body *inquiry = body_close(b, outer, LIST(Operands, certificate));
    const Body *passed = body_close(b, body_open(b), LIST(Operands, {0}));
    Operands checked = emit_if(b, emit_is_finite(b, value), passed, inquiry);
    return emit_given(b, checked, LIST(Operands, value)).at[0];
}

/* ---- Rules of differentiation ---- */

unsigned attributes_derived(unsigned attributes)
{
    return attributes & ATTRIBUTE_DEBUG_NANS ? attributes | ATTRIBUTE_DERIVED : attributes;
}

RuleCheck rule_check_open_named(Builder *b, const char *subject)
{
    RuleCheck check = {b->attributes & ATTRIBUTE_DERIVED ? subject : NULL, b->stms.count,
                       b->attributes, operand_bool(true)};
    b->attributes &= ~ATTRIBUTE_DEBUG_NANS;
    return check;
}

/* A sum is left to the pass, so that a later round still knows a fold over it. An operation inside
 * another rule may be one that is dropped, with its derivative, for not being finite. */
RuleCheck rule_check_open(Builder *b, const Apply *apply, Operand result)
{
    bool is_in_rule = !(b->attributes & ATTRIBUTE_DEBUG_NANS);
    if (!(b->attributes & ATTRIBUTE_DERIVED) || (apply->op == SCALAR_ADD && !is_in_rule))
        return (RuleCheck){.attributes = b->attributes};
    RuleCheck check =
        rule_check_open_named(b, is_in_rule ? "a derivative" : operation_name(apply->op));
    if (is_in_rule)
        check.applies = emit_all(b, check.applies, emit_is_finite,
                                 CONCAT(apply->arguments, LIST(Operands, result)));
    return check;
}

/* For each variable, whether the rule's value may owe it to that one that it is not finite. */
static Operand suspicion_of(const IdMap *suspicions, const Var *var)
{
    const Operand *known = id_map_get(suspicions, var->id);
    return known ? *known : operand_bool(false);
}

static void suspect(Builder *b, IdMap *suspicions, Operand value, Operand condition)
{
    if (!value.var || !prim_is_float(operand_prim(value)))
        return;
    condition =
        emit_binary(b, SCALAR_AND, condition, emit_unary(b, SCALAR_NOT, emit_is_finite(b, value)));
    condition = emit_binary(b, SCALAR_OR, condition, suspicion_of(suspicions, value.var));
    id_map_put(suspicions, value.var->id, duplicate(&condition, sizeof condition));
}

/* Goes back from the results to the operands, but not to the one that a selection passes over. */
static void spread_suspicion(Builder *b, IdMap *suspicions, Stms rule)
{
    for (int i = rule.count - 1; i >= 0; i--) {
        const Exp *exp = &rule.at[i]->exp;
        Operand condition = suspicion_of(suspicions, rule.at[i]->pattern.at[0]);
        if (exp->kind != EXP_APPLY || operand_is(condition, false))
            continue;
        Operands x = exp->apply.arguments;
        EACH_INDEX (j, x) {
            Operand taken = exp->apply.op != SCALAR_SELECT ? operand_bool(true)
                            : j == 2                       ? emit_unary(b, SCALAR_NOT, x.at[0])
                                                           : x.at[0];
            suspect(b, suspicions, x.at[j], emit_binary(b, SCALAR_AND, condition, taken));
        }
    }
}

Operand rule_check_close(Builder *b, RuleCheck check, Operand value)
{
    Stms rule = DROP(b->stms, check.first);
    if (check.subject && body_contains(&(Body){rule}, stm_is_watched, NULL)) {
        b->attributes = 0;
        Stms outer = body_open(b);
        IdMap suspicions = {0};
        suspect(b, &suspicions, value, check.applies);
        spread_suspicion(b, &suspicions, rule);
        const char *context = format(", in the derivative of %s", check.subject);
        Operand certificate = {0};
        EACH (stm, rule)
            if (exp_may_make_nan(&stm->exp))
                certificate =
                    emit_blame(b, &stm->exp, operand_of(stm->pattern.at[0]),
                               suspicion_of(&suspicions, stm->pattern.at[0]), context, certificate);
        value = close_inquiry(b, outer, certificate, value);
    }
    b->attributes = check.attributes;
    return value;
}

/* ---- The pass ---- */

bool stm_awaits_check(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->attributes & ATTRIBUTES_OF_NANS && stm->exp.kind != EXP_ASSERT;
}

static bool may_stop(const Stm *stm, void *unused)
{
    return stm_is_watched(stm, unused) || stm->exp.kind == EXP_CALL;
}

static void check_operation(Copier *c, const Stm *stm, const char *context)
{
    Builder *b = c->builder;
    Exp exp = copy_exp(c, &stm->exp);
    Operand result = emit_certified(b, copy_operands(c, stm->certificates), exp).at[0];
    Stms outer = body_open(b);
    Operand certificate = emit_blame(b, &exp, result, operand_bool(true), context, (Operand){0});
    copier_map_all(c, stm->pattern, LIST(Operands, close_inquiry(b, outer, certificate, result)));
}

static void run_in_order(Copier *c, const Stm *stm)
{
    int first = c->builder->stms.count;
    Exp exp = copy_exp(c, &stm->exp);
    copier_map_all(c, stm->pattern, emit_nest_as_loop(c->builder, exp_nest(&exp)));
    certify_from(c->builder, first, copy_operands(c, stm->certificates));
}

static void check_stm(Copier *c, const Stm *stm)
{
    Stm plain = *stm;
    if (stm->exp.kind != EXP_ASSERT || !current_target.is_alone)
        c->builder->attributes = plain.attributes &= ~ATTRIBUTES_OF_NANS;
    if (stm->attributes & ATTRIBUTE_DEBUG_NANS && exp_may_make_nan(&stm->exp))
        check_operation(c, stm, stm->attributes & ATTRIBUTE_DERIVED ? ", in a derivative" : "");
    else if (current_target.is_alone && exp_nest(&stm->exp) && stm_contains(stm, may_stop, NULL))
        run_in_order(c, stm);
    else
        copy_stm(c, &plain);
}

static const Program *check_nans(const Program *program)
{
    if (!program_contains(program, stm_awaits_check, NULL))
        return program;
    Copier *copier = copier_new(&(Builder){lore_without_derived(program->lore)});
    copier->statement = check_stm;
    return copy_program(copier, program);
}

const Pass pass_check_nans = {"check-nans", "soacs", NULL, check_nans};
