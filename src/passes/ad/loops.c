/* The way back through a loop: a second loop, which sweeps the iterations last to first. On the way
 * forward each iteration saves its parameters (a checkpoint) on tapes, arrays with a row for each:
 *
 *     loop x for i < n { f x }  =>  loop (x, tape) for i < n { (f x, tape with [i] = x) }
 *                                   loop x' for i < n { vjp f tape[n - 1 - i] x' }
 *
 * An array that the body only updates in place is not saved whole: the tapes get what each update
 * overwrites, and the way back undoes the updates one by one (loops.h has the other ways). A tape
 * that is never read is dead code, so a linear recurrence saves nothing. */
#include "passes/ad/loops.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_UNDO, "undo-updates");

static bool is_accumulator(const Var *var)
{
    return var->type.kind == KIND_ACCUMULATOR;
}

/* The parameters that the shapes of others mention. */
static Vars loop_sizes(const Loop *loop)
{
    VarSet mentioned = {0};
    Vars sizes = {0};
    EACH (param, loop->params)
        var_set_add_all(&mentioned, var_mentions(param));
    EACH (param, loop->params)
        if (var_set_has(&mentioned, param))
            PUSH(sizes, param);
    return sizes;
}

Loop loop_renamed(Copier *copier, const Loop *loop)
{
    Loop copy = {.initial = copy_operands(copier, loop->initial)};
    copy.params = copy_binders(copier, loop->params, POINT_LAMBDA_PARAM);
    if (loop->condition)
        copy.condition = copy_body(copier, loop->condition);
    else
        copy.counter = copy_binder(copier, loop->counter, POINT_LAMBDA_PARAM);
    return copy;
}

Operand loop_add_param(Loop *loop, Operand initial)
{
    APPEND(loop->params, vars_like(LIST(Operands, initial)));
    PUSH(loop->initial, initial);
    return operand_of(LAST(loop->params));
}

Loop loop_for_dry_run(Copier *copier, const Loop *loop)
{
    Loop dry_run = loop_renamed(copier, loop);
    EACH_SLOT (initial, dry_run.initial)
        if (operand_is_accumulator(*initial))
            *initial = emit_sink(copier->builder, operand_type(*initial));
    return dry_run;
}

Operands emit_loop_without_consuming(Builder *b, Loop loop, int count)
{
    const Stm *stm = stm_detached(b, (Exp){EXP_LOOP, .loop = loop});
    emit_without_consuming(b, stm);
    return TAKE_LAST(operands_of(stm->pattern), count);
}

/* Runs the loop for nothing but its number of iterations, and the largest value of each size. */
static Operands emit_dry_run(Builder *b, const Loop *loop, Vars sizes)
{
    Copier *copier = copier_new(b);
    Loop dry_run = loop_for_dry_run(copier, loop);
    Stms outer = body_open(b);
    Operand done = loop_add_param(&dry_run, operand_size(0));
    Operands measures = LIST(Operands, emit_binary(b, SCALAR_ADD, done, operand_size(1)));
    EACH (size, copy_operands(copier, operands_of(sizes)))
        PUSH(measures, emit_binary(b, SCALAR_MAX, loop_add_param(&dry_run, operand_size(0)), size));
    dry_run.body = body_close(b, outer, CONCAT(copy_inline(copier, loop->body), measures));
    return emit_loop_without_consuming(b, dry_run, measures.count);
}

/* A tape needs its length in advance. */
const Body *restate_loop(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    Loop counted = stm->exp.loop;
    if (!counted.condition)
        return NULL;
    counted.counter = var_counter("i", emit_dry_run(b, &counted, (Vars){0}).at[0]);
    counted.condition = NULL;
    Stms outer = body_open(b);
    return body_close(b, outer, emit(b, (Exp){EXP_LOOP, .loop = counted}));
}

const TrimmedLimit *loop_limit(const Sweep *s, const Loop *loop)
{
    const Var *limit = loop->counter->limit.var;
    return limit ? id_map_get(s->limits, limit->id) : NULL;
}

static Operand padded_limit(const Sweep *s, const Loop *loop)
{
    const TrimmedLimit *known = loop_limit(s, loop);
    return known ? known->padded : loop->counter->limit;
}

Operands emit_limited_loop(Sweep *s, const Loop *loop, Operand limit, bool untaped)
{
    if (limit.var)
        id_map_put(s->limits, limit.var->id, NEW(TrimmedLimit, padded_limit(s, loop), untaped));
    Copier *copier = copier_new(s->builder);
    Loop copy = loop_renamed(copier, loop);
    copy.counter->limit = limit;
    copy.body = copy_body(copier, loop->body);
    return emit(s->builder, (Exp){EXP_LOOP, .loop = copy});
}

/* The padded limit is likelier to be the same at all the points of a nest. */
Operand emit_tape_length(const Sweep *s, const Loop *loop)
{
    return emit_as_count(s->builder, padded_limit(s, loop));
}

/* ---- What is saved ---- */

typedef struct {
    Vars whole;        /* the parameters that are saved as they are */
    Vars restored;     /* and those whose updates are undone, or that have journals */
    Stms updates;      /* that are undone, in order */
    Journals journals; /* of each that is restored */
} Checkpoint;

static bool mentions_only(Operands operands, const VarSet *allowed)
{
    EACH (operand, operands)
        if (operand.var && !var_set_has(allowed, operand.var))
            return false;
    return true;
}

/* The results of the updates that lead from a parameter to its next value, if nothing else does,
 * and each writes as much in every iteration. */
static Vars update_chain(const Loop *loop, int position, const VarSet *outside)
{
    Vars chain = {0};
    if (rule_disabled(RULE_UNDO))
        return chain;
    Operand array = loop->body->results.at[position];
    for (const Exp *exp;
         !var_set_has(outside, array.var) && (exp = operand_definition(array, EXP_UPDATE));) {
        EACH (subscript, exp->update.slice)
            if (subscript.ranged &&
                !mentions_only(LIST(Operands, subscript.count, subscript.stride), outside))
                return (Vars){0};
        PUSH(chain, array.var);
        array = exp->update.array;
    }
    bool fits =
        array.var == loop->params.at[position] && mentions_only(operand_shape(array), outside);
    return fits ? chain : (Vars){0};
}

bool loop_is_undoable(const Stm *stm, int position)
{
    VarSet outside = {0};
    var_set_add_all(&outside, stm_free_vars(stm));
    return update_chain(&stm->exp.loop, position, &outside).count > 0;
}

static Checkpoint plan_checkpoint(const Stm *stm, Journals journals)
{
    const Loop *loop = &stm->exp.loop;
    Checkpoint plan = {0};
    VarSet outside = {0}, updated = {0};
    var_set_add_all(&outside, stm_free_vars(stm));
    EACH_INDEX (i, loop->params) {
        Vars chain = update_chain(loop, i, &outside);
        var_set_add_all(&updated, chain);
        if (chain.count > 0 || journals.at[i].count > 0) {
            PUSH(plan.restored, loop->params.at[i]);
            PUSH(plan.journals, journals.at[i]);
        } else if (!is_accumulator(loop->params.at[i])) {
            PUSH(plan.whole, loop->params.at[i]);
        }
    }
    EACH (inner, loop->body->stms)
        if (var_set_has_any(&updated, inner->pattern))
            PUSH(plan.updates, inner);
    return plan;
}

/* The positions in an update's slice that must be saved. */
static Operands update_positions(const Loop *loop, const Stm *update)
{
    Operands positions = {0};
    EACH (subscript, update->exp.update.slice)
        if (subscript.start.var && subscript.start.var != loop->counter)
            PUSH(positions, subscript.start);
    return positions;
}

/* Where a value of this shape lies on its tape, whose rows may be larger. */
static Slice tape_slice(Operand iteration, Operands shape)
{
    return CONCAT(LIST(Slice, subscript_at(iteration)), slice_at(shape, (Operands){0}));
}

/* ---- Forwards ---- */

typedef struct {
    Builder *builder;
    Copier *room; /* from the sizes that vary to their largest values */
    Operand iteration, length;
    Vars tapes;
    Operands next;
} Recorder;

static void record(Recorder *r, Operand value)
{
    Type type = type_array(copy_type(r->room, operand_type(value)), LIST(Operands, r->length));
    PUSH(r->tapes, var_new("tape", type));
    Update write = {operand_of(LAST(r->tapes)), tape_slice(r->iteration, operand_shape(value)),
                    value};
    PUSH(r->next, emit_value(r->builder, (Exp){EXP_UPDATE, .update = write}));
}

static const Body *emit_taping_body(Recorder *r, Copier *copier, const Loop *loop, Checkpoint plan)
{
    Builder *b = r->builder;
    Stms outer = body_open(b), updates = plan.updates;
    r->iteration = emit_as_size(b, copy_operand(copier, operand_of(loop->counter)));
    EACH (param, plan.whole)
        record(r, copy_operand(copier, operand_of(param)));
    EACH_INDEX (i, plan.restored) {
        Operand array = copy_operand(copier, operand_of(plan.restored.at[i]));
        EACH (journal, plan.journals.at[i])
            record(r, emit_overwritten(b, array, journal, r->iteration));
    }
    EACH (stm, loop->body->stms) {
        if (updates.count > 0 && updates.at[0] == stm) {
            updates = DROP(updates, 1);
            EACH (position, update_positions(loop, stm))
                record(r, copy_operand(copier, position));
            Exp read = {EXP_INDEX, .index = {stm->exp.update.array, stm->exp.update.slice}};
            Operands certificates = copy_operands(copier, stm->certificates);
            record(r, emit_certified(b, certificates, copy_exp(copier, &read)).at[0]);
        }
        copy_stm(copier, stm);
    }
    return body_close(b, outer, CONCAT(copy_operands(copier, loop->body->results), r->next));
}

Saved emit_taping_loop(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    const Loop *loop = &stm->exp.loop;
    Copier *copier = copier_new(b);
    Loop taping = loop_renamed(copier, loop);
    Recorder r = {b, copier_new(NULL)};
    r.length = emit_tape_length(s, loop);
    Vars sizes = loop_sizes(loop);
    int first = b->stms.count;
    Operands largest = sizes.count ? DROP(emit_dry_run(b, loop, sizes), 1) : (Operands){0};
    EACH_INDEX (i, sizes)
        copier_map(r.room, copy_operand(copier, operand_of(sizes.at[i])).var, largest.at[i]);
    Journals journals = emit_journals(s, stm);
    Checkpoint plan = plan_checkpoint(stm, journals);
    if (plan.updates.count > 0)
        rule_note(RULE_UNDO, stm);
    taping.body = emit_taping_body(&r, copier, loop, plan);
    APPEND(taping.params, r.tapes);
    EACH (tape, r.tapes)
        PUSH(taping.initial, emit_blank(b, tape->type));

    Vars tapes = vars_like(operands_of(r.tapes));
    Stms outer = body_open(b);
    EACH (var, stm->pattern)
        var->notes = NULL;
    emit_stm(b, NEW(Stm, CONCAT(stm->pattern, tapes), {EXP_LOOP, .loop = taping},
                    .attributes = stm->attributes, .location = stm->location));
    emit_without_consuming(b, body_close(b, outer, (Operands){0})->stms.at[0]);
    certify_from(b, first, stm->certificates);
    return (Saved){operands_of(tapes), journals};
}

/* ---- Backwards ---- */

typedef struct {
    Sweep *outer;
    const Stm *stm;
    const Loop *loop;
    Checkpoint plan;
    Operands tapes;
    Bools carried; /* for each parameter, whether its adjoint goes round */

    /* Of the attempt in hand: */
    Sweep *inner;
    Copier *copier; /* from the forward loop's binders to their values in this iteration */
    Loop back;
    Operands next;
} BackwardLoop;

static Operand emit_replay(Builder *b, Operand tape, Operand iteration, Operands shape)
{
    return emit_value(b, (Exp){EXP_INDEX, .index = {tape, tape_slice(iteration, shape)}});
}

/* A parameter of the way back that has the type of one of the way forward. */
static Operand carry(BackwardLoop *r, Copier *shapes, const Var *model, Operand initial)
{
    PUSH(r->back.params, var_new(model->name, copy_type(shapes, model->type)));
    PUSH(r->back.initial, initial);
    return operand_of(LAST(r->back.params));
}

static Var *result_of(const BackwardLoop *r, const Var *param)
{
    int position = 0;
    while (r->loop->params.at[position] != param)
        position++;
    return r->stm->pattern.at[position];
}

static Operand next_of(const BackwardLoop *r, const Var *param)
{
    return r->loop->body->results.at[var_position(result_of(r, param))];
}

/* Takes the restored arrays from the end of an iteration to its start. */
static void undo_updates(BackwardLoop *r, Copier *undoing, Stms updates, Operands tapes,
                         Operand iteration)
{
    if (updates.count == 0)
        return;
    Builder *b = r->outer->builder;
    const Stm *stm = updates.at[0];
    Operands positions = update_positions(r->loop, stm);
    undo_updates(r, undoing, DROP(updates, 1), DROP(tapes, positions.count + 1), iteration);
    EACH_INDEX (i, positions)
        copier_map(undoing, positions.at[i].var,
                   emit_replay(b, tapes.at[i], iteration, (Operands){0}));
    Update undo = {operand_of(stm->pattern.at[0]), stm->exp.update.slice};
    undo = copy_exp(undoing, &(Exp){EXP_UPDATE, .update = undo}).update;
    undo.value = emit_replay(b, tapes.at[positions.count], iteration, slice_shape(undo.slice));
    copier_map(undoing, stm->exp.update.array.var,
               emit_value(b, (Exp){EXP_UPDATE, .update = undo}));
}

/* Binds the counter and the parameters to what they were. The restored arrays go round first. */
static void recall_iteration(BackwardLoop *r, Operands restored)
{
    Builder *b = r->outer->builder;
    Operand last = emit_binary(b, SCALAR_SUB, r->back.counter->limit, operand_size(1));
    Operand iteration = emit_binary(b, SCALAR_SUB, last, operand_of(r->back.counter));
    Operand counter = emit_convert(b, CONVERT_SIGNED, r->loop->counter->type.prim, iteration);
    Copier *undoing = copier_new(b);
    copier_map(undoing, r->loop->counter, counter);
    copier_map(r->copier, r->loop->counter, counter);
    EACH_INDEX (i, r->plan.whole) {
        const Var *param = r->plan.whole.at[i];
        Operands shape = copy_operands(r->copier, param->type.shape);
        sweep_bind(r->inner, r->copier, param, emit_replay(b, r->tapes.at[i], iteration, shape),
                   var_set_has(r->outer->active, param));
    }
    Operands tapes = DROP(r->tapes, r->plan.whole.count);
    EACH_INDEX (i, restored) {
        const Var *param = r->plan.restored.at[i];
        Operand array = restored.at[i];
        EACH (journal, r->plan.journals.at[i]) {
            Operand elements = emit_index(b, tapes.at[0], LIST(Operands, iteration));
            array = emit_put_back(b, array, journal, iteration, elements);
            tapes = DROP(tapes, 1);
        }
        copier_map(undoing, r->plan.journals.at[i].count ? param : next_of(r, param).var, array);
    }
    undo_updates(r, undoing, r->plan.updates, tapes, iteration);
    EACH (param, r->plan.restored) {
        PUSH(r->next, copy_operand(undoing, operand_of(param)));
        sweep_bind(r->inner, r->copier, param, LAST(r->next), var_set_has(r->outer->active, param));
    }
}

/* Adds the parameters for the loop's own state: the restored arrays, the sizes, and the adjoints
 * that are carried. Returns the last of these as seeds. */
static Seeds carry_state(BackwardLoop *r)
{
    Builder *b = r->outer->builder;
    Copier *shapes = copier_new(NULL);
    EACH (param, r->plan.restored)
        carry(r, shapes, param, emit_copy(b, operand_of(result_of(r, param))));
    EACH (size, loop_sizes(r->loop))
        copier_map(shapes, size, carry(r, shapes, size, operand_of(result_of(r, size))));
    Seeds seeds = ZEROED(Seeds, r->loop->params.count);
    EACH_INDEX (i, seeds) {
        Var *param = r->loop->params.at[i], *result = r->stm->pattern.at[i];
        if (r->carried.at[i])
            seeds.at[i] =
                NEW(Adjoint, carry(r, shapes, param, adjoint_take(r->outer, result)), true);
        else if (adjoint_find(r->outer, result))
            seeds.at[i] = NEW(Adjoint, adjoint_value(r->outer, result));
    }
    return seeds;
}

/* Gives the next values of what carry_state added. Returns false if an adjoint that was not carried
 * should have been, as it now will be. */
static bool advance_state(BackwardLoop *r)
{
    bool enough = true;
    APPEND(r->next, copy_operands(r->copier, operands_of(loop_sizes(r->loop))));
    EACH_INDEX (i, r->carried) {
        Var *param = copy_operand(r->copier, operand_of(r->loop->params.at[i])).var;
        if (r->carried.at[i])
            PUSH(r->next, adjoint_take(r->inner, param));
        else if (!is_accumulator(param) && adjoint_find(r->inner, param))
            enough = !(r->carried.at[i] = true);
    }
    return enough;
}

/* Emits the loop, with parameters for the adjoints of those holders that its body adds to. */
static void finish_backward_loop(BackwardLoop *r, Stms outer, Vars holders, Seeds entering)
{
    Builder *b = r->outer->builder;
    int state = r->back.params.count;
    Vars changed = {0};
    EACH_INDEX (i, holders) {
        if (adjoint_find(r->inner, holders.at[i]) == entering.at[i])
            continue;
        PUSH(changed, holders.at[i]);
        PUSH(r->back.params, entering.at[i]->value.var);
        PUSH(r->next, adjoint_take(r->inner, holders.at[i]));
    }
    r->back.body = body_close(b, outer, emit_conform(b, r->back.params, r->next));
    EACH (holder, changed)
        PUSH(r->back.initial, adjoint_take(r->outer, holder));
    if (r->next.count == 0)
        return;
    Operands results = emit(b, (Exp){EXP_LOOP, .loop = r->back});
    EACH_INDEX (i, changed)
        adjoint_set(r->outer, changed.at[i], adjoint_among(results, state + i));
    for (int i = r->carried.count - 1; i >= 0; i--)
        if (r->carried.at[i])
            adjoint_add(r->outer, r->loop->initial.at[i], adjoint_among(results, --state));
}

/* Emits nothing unless it succeeds. */
static bool try_backward_loop(BackwardLoop *r)
{
    Builder *b = r->outer->builder;
    int first = b->stms.count;
    r->inner = sweep_inner(r->outer);
    r->copier = copier_new(b);
    r->back = (Loop){.counter = var_counter("i", emit_as_count(b, r->loop->counter->limit))};
    r->next = (Operands){0};
    Seeds seeds = carry_state(r), entering = {0};
    Vars holders = adjoint_holders(r->outer, r->stm);
    EACH (holder, holders) {
        const Adjoint *held = adjoint_find(r->outer, holder);
        Var *param = var_new(holder->name, held ? operand_type(held->value) : holder->type);
        adjoint_set(r->inner, holder, (Adjoint){operand_of(param), true});
        PUSH(entering, adjoint_find(r->inner, holder));
    }
    Stms outer = body_open(b);
    recall_iteration(r, operands_of(TAKE(r->back.params, r->plan.restored.count)));
    sweep_body(r->inner, r->copier, r->loop->body, seeds);
    if (!advance_state(r)) {
        b->stms = TAKE(outer, first);
        return false;
    }
    finish_backward_loop(r, outer, holders, entering);
    return true;
}

/* An adjoint that is always zero is not carried. */
void reverse_loop(Sweep *s, const Stm *stm, Saved saved)
{
    BackwardLoop r = {s, stm, &stm->exp.loop, plan_checkpoint(stm, saved.journals), saved.tapes};
    EACH (result, stm->pattern)
        PUSH(r.carried, !is_accumulator(result) && adjoint_find(s, result));
    while (!try_backward_loop(&r))
        continue;
}
