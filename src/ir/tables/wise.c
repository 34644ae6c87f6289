#include "ir/tables/wise.h"

#include "ir/visit.h"

typedef struct {
    Vars uses;
    unsigned hazards;
    int cost;
} Summary;

static const Summary *summary_of(const Stm *stm)
{
    return note_get(stm->notes, &table_wise);
}

bool stm_has_bodies(const Stm *stm)
{
    return summary_of(stm);
}

bool stm_is_arithmetic(const Stm *stm)
{
    EACH (var, stm->pattern)
        if (var->type.shape.count > 0 || var->type.kind == KIND_REGION)
            return false;
    return exp_has(&stm->exp, NATURE_TOTAL) && !exp_has(&stm->exp, NATURE_DISTINCT) &&
           !stm_is_watched(stm, NULL);
}

bool subscript_is_within(Subscript s, Operand extent)
{
    if (s.ranged)
        return operand_is(s.start, 0) && operand_is(s.stride, 1) && operand_equal(s.count, extent);
    if (s.start.var)
        return var_is_counter(s.start.var) && operand_equal(s.start.var->limit, extent);
    int64_t position = s.start.constant.integer;
    return !extent.var && position >= 0 && position < extent.constant.integer;
}

static unsigned slice_hazards(Operand array, Slice slice)
{
    EACH_INDEX (i, slice)
        if (!subscript_is_within(slice.at[i], operand_shape(array).at[i]))
            return HAZARD_GUARDED;
    return 0;
}

/* Leaves out the hazards of its bodies. */
static unsigned own_hazards(const Exp *exp, bool has_bodies)
{
    if (exp_has(exp, NATURE_DISTINCT))
        return HAZARD_DISTINCT;
    switch (exp->kind) {
    case EXP_ASSERT:
    case EXP_CALL:
        return HAZARD_FAILS;
    case EXP_LOOP:
        return exp->loop.condition ? HAZARD_FAILS : 0;
    case EXP_INDEX:
        return slice_hazards(exp->index.array, exp->index.slice);
    case EXP_UPDATE:
        return slice_hazards(exp->update.array, exp->update.slice);
    case EXP_OP:
        return has_bodies || exp_has(exp, NATURE_TOTAL) ? 0 : HAZARD_FAILS;
    default:
        return 0;
    }
}

static int own_cost(const Stm *stm)
{
    const Exp *exp = &stm->exp;
    switch (exp->kind) {
    case EXP_APPLY:
        return scalar_op_has(exp->apply.op, TRAIT_COSTLY) ? COST_COSTLY : 1;
    case EXP_INDEX:
        return stm->pattern.at[0]->type.shape.count == 0 ? COST_READ : 0;
    case EXP_ASSERT:
    case EXP_BRANCH:
        return 1;
    default:
        return exp_has(exp, NATURE_VIEW) ? 0 : exp_has(exp, NATURE_TOTAL) ? 1 : COST_UNBOUNDED;
    }
}

Vars stm_uses(const Stm *stm)
{
    const Summary *summary = summary_of(stm);
    return summary ? summary->uses : stm_free_vars(stm);
}

unsigned stm_hazards(const Stm *stm)
{
    const Summary *summary = summary_of(stm);
    if (stm_is_watched(stm, NULL))
        return HAZARD_FAILS | HAZARD_DISTINCT;
    return summary ? summary->hazards : own_hazards(&stm->exp, false);
}

int stm_cost(const Stm *stm)
{
    const Summary *summary = summary_of(stm);
    return summary ? summary->cost : own_cost(stm);
}

/* ---- Summarising ---- */

typedef struct {
    Visitor visitor;
    IdMap seen;
    Summary summary;
} Summariser;

static void note_use(Visitor *v, Operand *operand)
{
    Summariser *s = (Summariser *)v;
    if (operand->var && !id_map_get(&s->seen, operand->var->id)) {
        id_map_put(&s->seen, operand->var->id, operand->var);
        PUSH(s->summary.uses, operand->var);
    }
}

static void note_binder(Visitor *v, Var **var, Point point)
{
    id_map_put(&((Summariser *)v)->seen, (*var)->id, *var);
    visit_declaration(v, *var);
    visit_notes(v, &(*var)->notes, point);
}

static void note_stm(Summariser *s, const Stm *stm)
{
    enum { HIGHEST_COST = 1 << 20 };
    const Summary *inner = summary_of(stm);
    if (inner) {
        EACH (var, inner->uses)
            note_use(&s->visitor, &(Operand){var});
        EACH (var, stm->pattern)
            id_map_put(&s->seen, var->id, var);
    } else {
        visit_stm(&s->visitor, stm);
    }
    s->summary.hazards |= stm_hazards(stm);
    if (s->summary.cost < HIGHEST_COST)
        s->summary.cost += stm_cost(stm);
}

static void note_body(Visitor *v, const Body **slot)
{
    Body *body = (Body *)*slot;
    EACH (stm, body->stms)
        note_stm((Summariser *)v, stm);
    visit_operands(v, &body->results);
    visit_notes(v, &body->notes, POINT_BODY);
}

static void infer(Builder *builder, Stm *stm)
{
    (void)builder;
    ExpKind kind = stm->exp.kind;
    bool may_have_bodies =
        kind == EXP_BRANCH || kind == EXP_LOOP || kind == EXP_ACCUMULATE || kind == EXP_OP;
    if (!may_have_bodies || exp_bodies(&stm->exp).count == 0)
        return;
    Summariser s = {{VISIT_READ, note_use, note_binder, note_body},
                    .summary = {.hazards = own_hazards(&stm->exp, true), .cost = own_cost(stm)}};
    visit_stm(&s.visitor, stm);
    note_set(&stm->notes, &table_wise, duplicate(&s.summary, sizeof s.summary));
}

static void visit_note(Visitor *v, void *note, Point point)
{
    static const char *const HAZARDS[] = {" fails", " guarded", " distinct"};
    Summary *summary = note;
    (void)point;
    VISIT_EACH (v, var, summary->uses, "uses {", ", ", "}") {
        Operand operand = operand_of(*var);
        visit_operand(v, &operand);
        *var = operand.var;
    }
    for (int bit = 0; bit < COUNT_OF(HAZARDS); bit++)
        if (visit_option(v, HAZARDS[bit], summary->hazards >> bit & 1))
            summary->hazards |= 1U << bit;
    visit_word(v, " cost ");
    visit_number(v, &summary->cost);
}

const Table table_wise = {
    .name = "wise",
    .size = sizeof(Summary),
    .points = POINT_EXP,
    .derived = true,
    .basis = &table_aliases,
    .visit = visit_note,
    .infer = infer,
};
