#include "ir/tables/aliases.h"

#include "ir/visit.h"

/* Every note is a list of variables, and an empty one is left out. */
static Vars noted(const Note *notes)
{
    const Vars *vars = note_get(notes, &table_aliases);
    return vars ? *vars : (Vars){0};
}

static void note_vars(const Note **notes, Vars vars)
{
    if (vars.count > 0)
        note_set(notes, &table_aliases, duplicate(&vars, sizeof vars));
}

Vars var_aliases(const Var *var)
{
    return noted(var->notes);
}

Vars stm_consumed(const Stm *stm)
{
    return noted(stm->notes);
}

Vars body_consumed(const Body *body)
{
    return noted(body->notes);
}

static bool has_storage(const Var *var)
{
    return var && var->type.shape.count > 0;
}

/* Pushing shares the list's block, so a chain of views takes linear space. */
Vars operand_storage(Operand operand)
{
    if (!has_storage(operand.var))
        return (Vars){0};
    Vars storage = var_aliases(operand.var);
    PUSH(storage, operand.var);
    return storage;
}

bool var_overlaps(const Var *var, const VarSet *set)
{
    return var && set->vars.count > 0 &&
           (var_set_has(set, var) || var_set_has_any(set, var_aliases(var)));
}

static void add_bound(VarSet *set, const Body *body)
{
    EACH (stm, body->stms)
        EACH (var, stm->pattern)
            if (has_storage(var))
                var_set_add(set, var);
}

/* ---- Consumption ---- */

Bools loop_consumes(const Loop *loop)
{
    Bools consumes = ZEROED(Bools, loop->params.count);
    VarSet consumed = {0};
    var_set_add_all(&consumed, body_consumed(loop->body));
    for (int known = 0; known < consumed.vars.count;) {
        known = consumed.vars.count;
        EACH_INDEX (i, loop->params) {
            if (!consumes.at[i] && var_set_has(&consumed, loop->params.at[i])) {
                consumes.at[i] = true;
                var_set_add_all(&consumed, operand_storage(loop->body->results.at[i]));
            }
        }
    }
    return consumes;
}

static VarSet consumed_by(const Exp *exp)
{
    VarSet consumed = {0};
    if (exp->kind == EXP_LOOP) {
        Bools consumes = loop_consumes(&exp->loop);
        EACH_INDEX (i, consumes)
            if (consumes.at[i])
                var_set_add_all(&consumed, operand_storage(exp->loop.initial.at[i]));
        return consumed;
    }
    EACH (operand, exp_consumed(exp))
        var_set_add_all(&consumed, operand_storage(operand));
    if (exp->kind == EXP_BRANCH)
        EACH (arm, exp->branch.arms)
            var_set_add_all(&consumed, body_consumed(arm.body));
    return consumed;
}

static void infer_body(Body *body)
{
    VarSet consumed = {0}, bound = {0};
    EACH (stm, body->stms)
        var_set_add_all(&consumed, stm_consumed(stm));
    if (consumed.vars.count == 0)
        return;
    add_bound(&bound, body);
    Vars outside = {0};
    EACH (var, consumed.vars)
        if (!var_set_has(&bound, var))
            PUSH(outside, var);
    note_vars(&body->notes, outside);
}

/* ---- Aliases ---- */

/* Gathers the aliases of a pattern from the storage that each of its variables may get. */
typedef struct {
    Vars pattern;
    Vars *outside;    /* the aliases of each variable that are bound before the statement, */
    VarSet *siblings; /* and those that are in the pattern */
    VarSet consumed;  /* by the statement */
    VarSet inner;     /* bound inside the statement */
    IdMap recipients; /* from storage that only the pattern reaches, to the Ints that get it */
} Sharing;

/* Along a chain of branches or loops the lists grow long, but one usually begins the other. */
static Vars vars_union(Vars a, Vars b)
{
    int common = 0;
    while (common < a.count && common < b.count && a.at[common] == b.at[common])
        common++;
    if (common == a.count || common == b.count)
        return common == b.count ? a : b;
    VarSet both = {0};
    var_set_add_all(&both, a);
    var_set_add_all(&both, b);
    return both.vars;
}

static void receive(Sharing *sharing, int result, const Var *storage)
{
    Ints *recipients = id_map_get(&sharing->recipients, storage->id);
    if (!recipients)
        id_map_put(&sharing->recipients, storage->id, recipients = NEW(Ints, 0));
    EACH (other, *recipients) {
        if (other != result) {
            var_set_add(&sharing->siblings[result], sharing->pattern.at[other]);
            var_set_add(&sharing->siblings[other], sharing->pattern.at[result]);
        }
    }
    PUSH(*recipients, result);
}

static void share(Sharing *sharing, int result, Vars storage)
{
    Vars outside = {0};
    EACH_INDEX (i, storage) {
        Var *var = storage.at[i];
        if (var_set_has(&sharing->inner, var) || var_overlaps(var, &sharing->consumed))
            receive(sharing, result, var);
        else if (outside.count == i)
            outside = TAKE(storage, i + 1);
        else
            PUSH(outside, var);
    }
    sharing->outside[result] = vars_union(sharing->outside[result], outside);
}

static void share_branch(Sharing *sharing, const Branch *branch)
{
    EACH (arm, branch->arms) {
        sharing->recipients = (IdMap){0};
        add_bound(&sharing->inner, arm.body);
        EACH_INDEX (i, sharing->pattern)
            share(sharing, i, operand_storage(arm.body->results.at[i]));
    }
}

/* A result gets all the storage that its parameter may have in some iteration. */
static void share_param(Sharing *sharing, const Loop *loop, const IdMap *positions, int result)
{
    VarSet params = {0};
    var_set_add(&params, loop->params.at[result]);
    for (int next = 0; next < params.vars.count; next++) {
        int position = *(const int *)id_map_get(positions, params.vars.at[next]->id);
        Vars passed = operand_storage(loop->body->results.at[position]);
        receive(sharing, result, params.vars.at[next]);
        share(sharing, result, operand_storage(loop->initial.at[position]));
        share(sharing, result, passed);
        EACH (var, passed)
            if (id_map_get(positions, var->id))
                var_set_add(&params, var);
    }
}

/* What comes of a consumed parameter is fresh. */
static void share_loop(Sharing *sharing, const Loop *loop)
{
    IdMap positions = {0};
    EACH_INDEX (i, loop->params)
        id_map_put(&positions, loop->params.at[i]->id, NEW(int, i));
    var_set_add_all(&sharing->inner, loop->params);
    add_bound(&sharing->inner, loop->body);
    Bools consumes = loop_consumes(loop);
    EACH_INDEX (i, loop->params)
        if (has_storage(loop->params.at[i]) && !consumes.at[i])
            share_param(sharing, loop, &positions, i);
}

/* A result that is not unique may be any argument that survives, or any other such result. */
static void share_call(Sharing *sharing, const Call *call)
{
    Var *made_by_callee = var_new(NULL, type_scalar(PRIM_UNIT));
    var_set_add(&sharing->inner, made_by_callee);
    Vars storage = {0};
    EACH (argument, call->arguments)
        storage = vars_union(storage, operand_storage(argument));
    PUSH(storage, made_by_callee);
    EACH_INDEX (i, call->signature)
        if (has_storage(call->signature.at[i]) && !call->signature.at[i]->type.unique)
            share(sharing, i, storage);
}

static void infer_shared(const Stm *stm, VarSet consumed)
{
    int count = stm->pattern.count;
    Sharing sharing = {stm->pattern, NEW_ARRAY(Vars, count), NEW_ARRAY(VarSet, count), consumed};
    if (stm->exp.kind == EXP_BRANCH)
        share_branch(&sharing, &stm->exp.branch);
    else if (stm->exp.kind == EXP_LOOP)
        share_loop(&sharing, &stm->exp.loop);
    else
        share_call(&sharing, &stm->exp.call);
    EACH_INDEX (i, stm->pattern) {
        APPEND(sharing.outside[i], sharing.siblings[i].vars);
        note_vars(&stm->pattern.at[i]->notes, sharing.outside[i]);
    }
}

static void infer(Builder *builder, Stm *stm)
{
    (void)builder;
    const Exp *exp = &stm->exp;
    VarSet consumed = consumed_by(exp);
    note_vars(&stm->notes, consumed.vars);

    bool gives_storage = false;
    EACH (var, stm->pattern)
        gives_storage = gives_storage || has_storage(var);
    if (!gives_storage || exp->kind == EXP_OP)
        return;
    if (exp_has(exp, NATURE_VIEW))
        note_vars(&stm->pattern.at[0]->notes, operand_storage(exp_source(exp)));
    else if (exp->kind == EXP_BRANCH || exp->kind == EXP_LOOP || exp->kind == EXP_CALL)
        infer_shared(stm, consumed);
}

static void visit_note(Visitor *v, void *note, Point point)
{
    if (point != POINT_LET)
        visit_word(v, "consumes ");
    VISIT_EACH (v, var, *(Vars *)note, "{", ", ", "}") {
        Operand operand = operand_of(*var);
        visit_operand(v, &operand);
        *var = operand.var;
    }
}

const Table table_aliases = {
    .name = "aliases",
    .size = sizeof(Vars),
    .points = POINT_LET | POINT_EXP | POINT_BODY,
    .derived = true,
    .visit = visit_note,
    .infer = infer,
    .infer_body = infer_body,
    .check_program = check_consumption,
};
