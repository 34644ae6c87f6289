/* Loop-invariant code motion for assertions:
 *
 *     map i < n {                      let ok = assert (n <= 0 || k < m)
 *         let ok = assert (k < m)  =>  map i < n {
 *         xs[k] given ok                   xs[k] given ok
 *     }                                }
 *
 * This is legal if every iteration of the nest or counted loop makes the same assertion. The body
 * then cannot fail, and is easier to fuse, distribute and vectorise. The moved assertion also
 * passes if there are no iterations. That makes it a weaker fact, so this follows remove-checks. */
#include "ir/copy.h"
#include "ir/nest.h"
#include "ir/tables/wise.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/simplify/simplify.h"

DEFINE_RULE(RULE_HOIST, "hoist");

typedef struct {
    Copier copier;
    bool changed;
} Hoister;

/* A statement that repeats its bodies. */
typedef struct {
    Operand count;
    int first_id; /* of the variables bound inside it */
    VarSet moved;
} RepeatingStm;

static bool is_outside(const RepeatingStm *repetition, const Var *var)
{
    return var->id < repetition->first_id || var_set_has(&repetition->moved, var);
}

static bool is_invariant(const RepeatingStm *repetition, const Stm *stm, bool but_for_tokens)
{
    EACH (var, stm_uses(stm))
        if (!is_outside(repetition, var) && !(but_for_tokens && var->type.kind == KIND_TOKEN))
            return false;
    return true;
}

/* The certificates that alone keep something inside which must not run if they would fail. */
static VarSet anchors(const RepeatingStm *repetition, const Body *body)
{
    VarSet tokens = {0};
    EACH (stm, body->stms)
        if (stm->exp.kind != EXP_APPLY && !stm_hazards(stm) && is_invariant(repetition, stm, true))
            var_set_add_all(&tokens, stm_uses(stm));
    return tokens;
}

static void emit_outside(Builder *b, const RepeatingStm *repetition, const Stm *assertion)
{
    Operand count = repetition->count;
    Operand idle = emit_binary(b, SCALAR_LE, count, operand_integer(operand_prim(count), 0));
    Stm *moved = duplicate(assertion, sizeof *assertion);
    moved->exp.assertion.condition =
        emit_binary(b, SCALAR_OR, assertion->exp.assertion.condition, idle);
    emit_stm(b, moved);
}

/* The arithmetic that moves too is what an inner repetition left to guard its assertions. */
static const Body *hoist_from(Hoister *hoister, RepeatingStm *repetition, const Body *body)
{
    Builder *b = hoister->copier.builder;
    VarSet anchored = anchors(repetition, body);
    Stms kept = {0};
    EACH (stm, body->stms) {
        bool asserts = stm->exp.kind == EXP_ASSERT && !var_set_has(&anchored, stm->pattern.at[0]);
        bool computes = stm->exp.kind == EXP_APPLY && stm->certificates.count == 0 &&
                        !stm_is_watched(stm, NULL);
        if (!(asserts || computes) || !is_invariant(repetition, stm, false) ||
            !rule_permitted(RULE_HOIST)) {
            PUSH(kept, stm);
            continue;
        }
        if (asserts)
            emit_outside(b, repetition, stm);
        else
            PUSH(b->stms, stm);
        var_set_add(&repetition->moved, stm->pattern.at[0]);
        rule_applied(RULE_HOIST, stm, NULL);
        hoister->changed = true;
    }
    Stms outer = body_open(b);
    b->stms = kept;
    return body_close(b, outer, body->results);
}

static void hoist_stm(Copier *c, const Stm *stm)
{
    if (!exp_nest(&stm->exp) && (stm->exp.kind != EXP_LOOP || stm->exp.loop.condition))
        return copy_stm(c, stm);
    Hoister *hoister = (Hoister *)c;
    RepeatingStm repetition = {.first_id = var_new(NULL, type_scalar(PRIM_UNIT))->id};
    Exp exp = copy_exp(c, &stm->exp);
    if (exp.kind == EXP_LOOP) {
        repetition.count = exp.loop.counter->limit;
        exp.loop.body = hoist_from(hoister, &repetition, exp.loop.body);
        return copy_stm_as(c, stm, exp);
    }
    Nest nest = *exp_nest(&exp);
    repetition.count = nest.space.at[0]->limit;
    nest.body = hoist_from(hoister, &repetition, nest.body);
    copy_stm_as(c, stm, exp_soac(nest));
}

static bool is_assertion(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_ASSERT;
}

static const Program *hoist_checks(const Program *program)
{
    if (!program_contains(program, is_assertion, NULL))
        return program;
    Builder builder = {lore_with(lore_without_derived(program->lore), &table_wise)};
    Hoister hoister = {0};
    copier_init(&hoister.copier, &builder);
    hoister.copier.statement = hoist_stm;
    const Program *result = copy_program(&hoister.copier, program);
    return hoister.changed ? program_simplify(result, (SimplifyOptions){0}) : program;
}

const Pass pass_hoist_checks = {"hoist-checks", "soacs", NULL, hoist_checks};
