/* Looks a nest over, and chooses how many lanes it would have. */
#include "passes/vectorise/vectoriser.h"

static void survey_data(NestSurvey *s, Operands values)
{
    EACH (value, values) {
        int bytes = prim_bytes(operand_prim(value));
        if (!operand_varies_with(s->divergence.accesses, value, s->divergence.counter) ||
            operand_prim(value) <= PRIM_BOOL)
            continue;
        s->narrowest = s->narrowest && s->narrowest < bytes ? s->narrowest : bytes;
        s->widest = s->widest > bytes ? s->widest : bytes;
    }
}

static void survey_arithmetic(NestSurvey *s, const Stm *stm, int depth)
{
    Operand result = operand_of(stm->pattern.at[0]);
    s->is_costly |= scalar_op_has(stm->exp.apply.op, TRAIT_COSTLY);
    s->loops_over_roots |= depth > 0 && stm->exp.apply.op == SCALAR_SQRT;
    if (!scalar_op_has(stm->exp.apply.op, TRAIT_ELEMENTARY))
        return;
    s->is_elementary = true;
    s->shares_work |= !operand_varies_with(s->divergence.accesses, result, s->divergence.counter);
}

static void survey_body(NestSurvey *s, const Body *body, int depth)
{
    s->depth = s->depth > depth ? s->depth : depth;
    EACH (stm, body->stms) {
        const Exp *exp = &stm->exp;
        s->size++;
        if (exp->kind == EXP_APPLY && prim_is_float(stm->pattern.at[0]->type.prim))
            survey_arithmetic(s, stm, depth);
        if (stm_is_load(stm) || exp->kind == EXP_LOOP ||
            prim_is_float(stm->pattern.at[0]->type.prim))
            survey_data(s, operands_of(stm->pattern));
        if (exp_nest(exp) && !body_contains(exp_nest(exp)->body, stm_is_nest, NULL))
            APPEND(s->widths, space_shape(exp_nest(exp)->space));
        EACH (inner, exp_bodies(exp))
            survey_body(s, inner, depth + (exp->kind == EXP_LOOP || exp_nest(exp)));
    }
}

NestSurvey survey_nest(const Nest *nest)
{
    NestSurvey s = {{body_accesses(nest->body, nest->space), nest->space.at[0]}};
    survey_body(&s, nest->body, 0);
    if (nest->after.body)
        survey_body(&s, nest->after.body, 0);
    survey_data(&s, nest->body->results);
    return s;
}

/* A register of the narrowest data, or two of the widest. A short body that would wait on its own
 * results gets several times that, so that independent chains overlap. So does a longer one with
 * loops in loops, as its time goes to the innermost. Elementary functions, and square
 * roots along a row, are long chains too. A function that all lanes share is spread over more. */
static int choose_lanes(const Stm *stm, const NestSurvey *s)
{
    enum { SHORT_FOLD = 12, SHORT_LOOP = 60, SHORT_LOOPS = 240, MOST_IN_ROW = 16 };
    const Nest *nest = exp_nest(&stm->exp);
    int bytes = s->widest == 0 ? 4 : s->narrowest > s->widest / 2 ? s->narrowest : s->widest / 2;
    int lanes = current_target.vector_bytes / bytes;
    bool is_serial = stm->exp.op.info == &op_serial;
    bool reduces = nest->folds.count > 0 && !nest->after.body && !nest_is_histogram(nest);
    if (s->depth > 0)
        lanes *= s->size <= (s->depth > 1 ? SHORT_LOOPS : SHORT_LOOP) ? 2 : 1;
    else if (reduces && s->size <= SHORT_FOLD && !s->is_costly && s->widest > 0)
        lanes = current_target.vector_bytes / s->widest * (is_serial && s->narrowest > 1 ? 2 : 4);
    bool is_row = is_serial && lanes >= MOST_IN_ROW;
    bool is_slow_row =
        s->loops_over_roots && s->depth == 1 && s->widths.count == 1 && s->size <= SHORT_LOOP;
    if (s->size <= SHORT_LOOPS / 2 &&
        (s->depth > 0 ? s->shares_work || is_slow_row : s->is_elementary && !is_row))
        lanes *= 2;
    Operand width = nest->space.at[0]->limit;
    while (lanes > MOST_LANES || (!width.var && lanes / 2 >= width.constant.integer))
        lanes /= 2;
    return lanes;
}

static const char *size_refusal(const Nest *nest, const NestSurvey *s)
{
    enum { MOST_STMS = 1500, DEEPEST = 6, NARROWEST = 4 };
    Operand width = nest->space.at[0]->limit;
    if (!width.var && width.constant.integer < NARROWEST)
        return "it is too short";
    return s->size > MOST_STMS || s->depth > DEEPEST ? "it is too large" : NULL;
}

/* Twice the lanes cost a loop that waits on itself little more time. */
Version version_widened(const Lore *lore, const Stm *stm, const NestSurvey *s)
{
    enum { MOST_STMS = 240, MOST_NESTED_STMS = 40 };
    const char *refusal = size_refusal(exp_nest(&stm->exp), s);
    if (refusal)
        return (Version){refusal};
    int lanes = choose_lanes(stm, s);
    Version version = nest_widened(lore, stm, lanes);
    Operand width = exp_nest(&stm->exp)->space.at[0]->limit;
    bool has_room = 2 * lanes <= MOST_LANES && (width.var || lanes < width.constant.integer);
    if (version.refusal || !has_room || s->depth == 0 || s->size > MOST_STMS ||
        (s->depth > 1 && s->size > MOST_NESTED_STMS) ||
        !body_contains(version.nest.body, stm_waits_on_itself, NULL))
        return version;
    return nest_widened(lore, stm, 2 * lanes);
}
