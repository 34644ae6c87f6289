/* Goes once over a nest that has just been given lanes, and picks cheaper forms of its vector
 * arithmetic: divisions (division.c), narrow integers (narrow.c), and
 *
 *     s = sin(x)     =>     s, c = sincos x
 *     c = cos(x)
 *
 * That comes before the cost model has its say, so it judges what will run. */
#include "ir/slice.h"
#include "ir/tables/ranges.h"
#include "ir/tables/wise.h"
#include "passes/kernels/forms.h"
#include "passes/rules.h"
#include "passes/vectorise/vectorise.h"

DEFINE_RULE(RULE_DIVIDE, "divide-in-lanes");
DEFINE_RULE(RULE_NARROW, "narrow-lanes");
DEFINE_RULE(RULE_SHARE_ANGLE, "share-angle");

typedef struct {
    Copier copier;
    LowBits low_bits;
    Stms neighbours;   /* of the statement at hand */
    bool is_expanding; /* that is part of what another has become */
} Refiner;

/* ---- Sines and cosines ---- */

static bool is_circular(const Stm *stm)
{
    ScalarOp op = stm->exp.apply.op;
    return stm->exp.kind == EXP_APPLY && (op == SCALAR_SIN || op == SCALAR_COS) &&
           stm->certificates.count == 0 && stm->pattern.at[0]->type.prim != PRIM_F16;
}

/* Each has had its own copy of the angle made safe for the idle lanes. */
static bool have_one_angle(const Stm *a, const Stm *b)
{
    Operand x = a->exp.apply.arguments.at[0], y = b->exp.apply.arguments.at[0];
    const Exp *one = operand_definition(x, EXP_APPLY), *other = operand_definition(y, EXP_APPLY);
    return operand_equal(x, y) ||
           (one && other && y.var->definition->certificates.count == 0 && exp_equal(one, other));
}

static bool is_copied(const Refiner *r, const Stm *stm)
{
    return id_map_get(&r->copier.substitution, stm->pattern.at[0]->id);
}

static bool share_angle(Refiner *r, const Stm *stm)
{
    EACH (other, r->neighbours) {
        if (!is_circular(other) || other->exp.apply.op == stm->exp.apply.op ||
            is_copied(r, other) || !have_one_angle(stm, other) || !rule_try(RULE_SHARE_ANGLE, stm))
            continue;
        Unary angle = {copy_operand(&r->copier, stm->exp.apply.arguments.at[0])};
        Vars both = stm->exp.apply.op == SCALAR_SIN ? CONCAT(stm->pattern, other->pattern)
                                                    : CONCAT(other->pattern, stm->pattern);
        copier_map_all(&r->copier, both, emit(r->copier.builder, exp_op(&op_sincos, &angle)));
        return true;
    }
    return false;
}

/* ---- Integers ---- */

/* Ends a body that was opened for what a statement becomes, and refines that in turn. */
static Operand refine_expansion(Refiner *r, Stms outer, Operands certificates, Operand value)
{
    Builder *b = r->copier.builder;
    Operands result = emit_given(b, certificates, LIST(Operands, value));
    const Body *expansion = body_close(b, outer, result);
    r->is_expanding = true;
    value = copy_inline(&r->copier, expansion).at[0];
    r->is_expanding = false;
    return value;
}

/* The result keeps the range that only the division shows. */
static Operand refine_division(Refiner *r, const Stm *division)
{
    Builder *b = r->copier.builder;
    Stms outer = body_open(b);
    Operand value = emit_division_in_lanes(b, &division->exp.apply);
    value = refine_expansion(r, outer, division->certificates, value);
    const Var *original = division->pattern.at[0];
    const Range *range = note_get(original->notes, &table_ranges);
    if (range && value.var->id > original->id)
        note_set(&value.var->notes, &table_ranges, range);
    return value;
}

/* The arguments, if the operand is this operation and depends on no assertion. */
static const Operand *arguments_of(Operand operand, ScalarOp op)
{
    const Exp *exp = operand_definition(operand, EXP_APPLY);
    bool is_plain = exp && exp->apply.op == op && operand.var->definition->certificates.count == 0;
    return is_plain ? exp->apply.arguments.at : NULL;
}

/* 0 <= i && i < n  =>  i < max(n, 0), without signs */
static bool refine_bounds_test(Refiner *r, const Stm *stm)
{
    Copier *c = &r->copier;
    const Operand *both = arguments_of(operand_of(stm->pattern.at[0]), SCALAR_AND);
    const Operand *lower = both ? arguments_of(both[0], SCALAR_LE) : NULL;
    const Operand *upper = both ? arguments_of(both[1], SCALAR_LT) : NULL;
    if (!lower || !upper || !operand_is(lower[0], 0) || !operand_equal(lower[1], upper[0]) ||
        !prim_is_integer(operand_prim(upper[1])) || operand_is_vector(upper[1]) ||
        !rule_try(RULE_NARROW, stm))
        return false;
    Stms outer = body_open(c->builder);
    Operand limit = emit_binary(c->builder, SCALAR_MAX, copy_operand(c, upper[1]), lower[0]);
    Operand test = emit_binary(c->builder, SCALAR_ULT, copy_operand(c, upper[0]), limit);
    copier_map(c, stm->pattern.at[0], refine_expansion(r, outer, (Operands){0}, test));
    return true;
}

/* A check that fails stores the vectors that its message needs. They are best widened only then. */
static void refine_store(Refiner *r, const Stm *stm)
{
    Exp exp = copy_exp(&r->copier, &stm->exp);
    Store store = *(const Store *)exp.op.data;
    const Exp *widening = operand_definition(store.value, EXP_CONVERT);
    if (widening && operand_fits(store.value, PRIM_I32, widening->convert.how))
        store.value =
            emit_certified(r->copier.builder, store.value.var->definition->certificates, *widening)
                .at[0];
    copy_stm_as(&r->copier, stm, exp_op(&op_store, &store));
}

static void refine_stm(Copier *c, const Stm *stm)
{
    Refiner *r = (Refiner *)c;
    Builder *b = c->builder;
    if (exp_as_op(&stm->exp, &op_store))
        return refine_store(r, stm);
    if (stm->pattern.count != 1 || stm->pattern.at[0]->type.kind != KIND_VECTOR)
        return copy_stm(c, stm);
    if (is_circular(stm) && (is_copied(r, stm) || share_angle(r, stm)))
        return;
    if (!r->is_expanding && refine_bounds_test(r, stm))
        return;
    copy_stm(c, stm);
    const Stm *copy = LAST(b->stms);
    if (copy->exp.kind == EXP_APPLY && is_division_in_lanes(&copy->exp.apply) && !r->is_expanding &&
        rule_try(RULE_DIVIDE, stm))
        return copier_map(c, stm->pattern.at[0], refine_division(r, copy));
    low_bits_add(&r->low_bits, b, copy);
    Operand narrowed = emit_narrowly(&r->low_bits, b, copy);
    if (narrowed.var && rule_try(RULE_NARROW, stm))
        copier_map(c, stm->pattern.at[0], narrowed);
}

/* ---- Bodies ---- */

static bool may_drop(const Stm *stm)
{
    return stm_is_arithmetic(stm) || exp_as_op(&stm->exp, &op_gather);
}

static const Body *refine_body(Copier *c, const Body *body)
{
    Refiner *r = (Refiner *)c;
    Stms outer = body_open(c->builder), around = r->neighbours;
    r->neighbours = body->stms;
    Operands results = copy_inline(c, body);
    r->neighbours = around;
    c->builder->stms = stms_without_dead(c->builder->stms, results, may_drop);
    return body_close(c->builder, outer, results);
}

static Copier *refiner_new(const Lore *lore)
{
    Refiner *r = NEW(Refiner, 0);
    copier_init(&r->copier, NEW(Builder, lore_with(lore, &table_ranges)));
    r->copier.statement = refine_stm;
    r->copier.body = refine_body;
    return &r->copier;
}

const Body *body_refined(const Lore *lore, const Body *body)
{
    return refine_body(refiner_new(lore), body);
}

Nest nest_refined(const Lore *lore, const Stm *stm, Nest nest)
{
    Exp exp = exp_like_nest(&stm->exp, nest);
    exp = copy_exp(refiner_new(lore), &exp);
    return *exp_nest(&exp);
}
