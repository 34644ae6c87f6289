/* Runs of a loop that record something at each of some accesses. A tape is an accumulator, which
 * goes through all the loops, branches and nests around its access:
 *
 *     loop a for i < n do                   loop (a, tape) for i < n do
 *       map (\j -> ... a[k] ...)       =>     map (\j -> ... a[k] ... tape[i, j] = entry ...) */
#include "passes/ad/loops.h"

typedef struct TapingRun TapingRun;

/* Gives the successor of the access's tape. */
typedef Operand Recording(TapingRun *run, const ElementUse *access);

struct TapingRun {
    Copier copier;
    ElementUses accesses;
    Recording *record;
    EntryEmitter *entry;
    bool adds; /* to zeros, which a later round can go back through even in a `while` loop */
};

/* ---- Threading ---- */

static bool is_same(const Stm *stm, void *other)
{
    return stm == other;
}

static Operands tapes_of(ElementUses accesses)
{
    Operands tapes = {0};
    EACH (access, accesses)
        PUSH(tapes, access->tape);
    return tapes;
}

static void set_tapes(ElementUses accesses, Operands tapes)
{
    EACH_INDEX (i, accesses)
        accesses.at[i]->tape = tapes.at[i];
}

/* A copy of the body that also gives the tapes, after `position` of its own results. */
static const Body *thread_body(Copier *c, const Body *body, ElementUses accesses, int position)
{
    Stms outer = body_open(c->builder);
    Operands results = copy_inline(c, body);
    results = CONCAT(CONCAT(TAKE(results, position), tapes_of(accesses)), DROP(results, position));
    return body_close(c->builder, outer, results);
}

/* Completes a copy of the loop, which has no body yet. */
static Loop thread_loop(Copier *c, Loop copy, const Loop *loop, ElementUses accesses)
{
    EACH (access, accesses)
        access->tape = loop_add_param(&copy, access->tape);
    copy.body = thread_body(c, loop->body, accesses, loop->params.count);
    return copy;
}

static Exp thread_branch(Copier *c, const Branch *branch, ElementUses accesses)
{
    Operands tapes = tapes_of(accesses);
    Branch copy = {copy_operand(c, branch->selector),
                   copy_binders(c, branch->signature, POINT_BRANCH_TYPE)};
    APPEND(copy.signature, vars_like(tapes));
    EACH (arm, branch->arms) {
        set_tapes(accesses, tapes);
        PUSH(copy.arms,
             (Arm){arm.value, thread_body(c, arm.body, accesses, branch->signature.count)});
    }
    return (Exp){EXP_BRANCH, .branch = copy};
}

static Exp thread_nest(Copier *c, const Nest *nest, ElementUses accesses)
{
    Nest copy = {.folds = copy_folds(c, nest->folds)};
    copy.accumulators = CONCAT(copy_operands(c, nest->accumulators), tapes_of(accesses));
    copy.space = copy_binders(c, nest->space, POINT_LAMBDA_PARAM);
    copy.body =
        thread_body(c, nest->body, accesses, nest_fed_count(nest) + nest->accumulators.count);
    return exp_soac(copy);
}

/* Takes the tapes of the accesses within through the statement. */
static void thread_stm(Copier *c, const Stm *stm, ElementUses accesses)
{
    const Nest *nest = exp_nest(&stm->exp);
    int position = stm->pattern.count;
    Exp exp = {EXP_LOOP};
    if (nest) {
        position = nest_layout(nest).accumulators + nest->accumulators.count;
        exp = thread_nest(c, nest, accesses);
    } else if (stm->exp.kind == EXP_BRANCH) {
        exp = thread_branch(c, &stm->exp.branch, accesses);
    } else {
        exp.loop = thread_loop(c, loop_renamed(c, &stm->exp.loop), &stm->exp.loop, accesses);
    }
    Operands results = emit_certified(c->builder, copy_operands(c, stm->certificates), exp);
    set_tapes(accesses, DROP(results, position));
    copier_map_all(c, stm->pattern,
                   CONCAT(TAKE(results, position), DROP(results, position + accesses.count)));
}

static void run_stm(Copier *c, const Stm *stm)
{
    TapingRun *run = (TapingRun *)c;
    ElementUses within = {0};
    EACH (access, run->accesses)
        if (stm_contains(stm, is_same, (void *)access->stm))
            PUSH(within, access);
    if (within.count > 0 && within.at[0]->stm != stm)
        return thread_stm(c, stm, within);
    copy_stm(c, stm);
    int first = c->builder->stms.count;
    EACH (access, within)
        access->tape = run->record(run, access);
    certify_from(c->builder, first, copy_operands(c, stm->certificates));
}

/* Runs the loop for nothing but what it records in these arrays, one for each access. */
static Operands emit_run(Builder *b, TapingRun run, const Loop *loop, Operands arrays)
{
    copier_init(&run.copier, b);
    run.copier.statement = run_stm;
    set_tapes(run.accesses, emit_each(b, EXP_OPEN, arrays));
    Loop copy = thread_loop(&run.copier, loop_for_dry_run(&run.copier, loop), loop, run.accesses);
    return emit_each(b, EXP_CLOSE, emit_loop_without_consuming(b, copy, arrays.count));
}

/* ---- Measuring ---- */

static Operands emit_position(Copier *c, const ElementUse *access)
{
    Operands position = {0};
    EACH (counter, copy_operands(c, operands_of(access->counters)))
        PUSH(position, emit_as_size(c->builder, counter));
    return position;
}

/* The least shape of a tape that has room for the entry at this point. */
static Operands emit_reach(Copier *c, const ElementUse *access)
{
    Operands reach = {0};
    EACH (index, emit_position(c, access))
        PUSH(reach, emit_plus(c->builder, index, operand_size(1)));
    return CONCAT(reach, copy_operands(c, access->entry.shape));
}

static Operand record_reach(TapingRun *run, const ElementUse *access)
{
    Builder *b = run->copier.builder;
    Operands reach = emit_reach(&run->copier, access), largest = LIST(Operands, access->tape);
    EACH (d, access->varying) {
        Accumulate raise = {largest, LIST(Operands, operand_size(d)), SLICE(reach, d, d + 1),
                            fold_of_op(b, SCALAR_MAX, operand_size(0)).op};
        largest = emit(b, (Exp){EXP_ACCUMULATE, .accumulate = raise});
    }
    return largest.at[0];
}

/* For each access, an array that has the largest of each extent that varies. */
static Operands emit_measures(Builder *b, const Stm *stm, ElementUses accesses)
{
    VarSet outside = {0};
    var_set_add_all(&outside, stm_free_vars(stm));
    Operands zeros = {0};
    EACH (access, accesses) {
        Operands extents = access_extents(access);
        EACH_INDEX (d, extents)
            if (extents.at[d].var ? !var_set_has(&outside, extents.at[d].var)
                                  : operand_prim(extents.at[d]) == PRIM_UNIT)
                PUSH(access->varying, d);
        Operands rank = LIST(Operands, operand_size(extents.count));
        PUSH(zeros, emit_zeros(b, type_array(type_scalar(PRIM_I64), rank)));
    }
    return emit_run(b, (TapingRun){.accesses = accesses, record_reach}, &stm->exp.loop, zeros);
}

Types emit_tape_types(Sweep *s, const Stm *stm, ElementUses accesses)
{
    Builder *b = s->builder;
    Operands measures = emit_measures(b, stm, accesses);
    Types types = {0};
    EACH_INDEX (i, accesses) {
        Operands shape = CLONE(access_extents(accesses.at[i]));
        EACH (d, accesses.at[i]->varying)
            shape.at[d] = emit_index(b, measures.at[i], LIST(Operands, operand_size(d)));
        EACH_SLOT (extent, shape)
            *extent = emit_as_count(b, *extent);
        shape.at[0] = emit_tape_length(s, &stm->exp.loop);
        PUSH(types, type_array(type_scalar(accesses.at[i]->entry.prim), shape));
    }
    return types;
}

/* ---- Recording and replaying ---- */

static Operand record_entry(TapingRun *run, const ElementUse *access)
{
    Builder *b = run->copier.builder;
    Operand entry = run->entry(&run->copier, access);
    Operands position = emit_position(&run->copier, access);
    Tabulation each = tabulation_open(b, operand_shape(entry));
    Operand element = emit_index(b, entry, each.indices);
    Operand next = (run->adds ? emit_add_into : emit_write)(
        b, access->tape, CONCAT(position, each.indices), element);
    return tabulation_close(b, each, LIST(Operands, access->tape), LIST(Operands, next)).at[0];
}

Operands emit_tapes(Sweep *s, const Loop *loop, ElementUses accesses, Types types,
                    EntryEmitter *entry, bool cleared)
{
    Builder *b = s->builder;
    TapingRun run = {
        .accesses = accesses, record_entry, entry, differentiator_is_nested(s->differentiator)};
    Operands blanks = {0};
    EACH (type, types)
        PUSH(blanks, run.adds || cleared ? emit_filled(b, type, scalar_of_real(type.prim, -0.0))
                                         : emit_blank(b, type));
    return emit_run(b, run, loop, blanks);
}

/* Stays within the tape even if this run should go another way than the one that measured it. */
Operand emit_taped_entry(Copier *c, const ElementUse *access)
{
    Builder *b = c->builder;
    Operands reach = emit_reach(c, access), room = operand_shape(access->tape);
    Operand fits = operand_bool(true);
    EACH (d, access->varying)
        fits = emit_binary(b, SCALAR_AND, fits, emit_binary(b, SCALAR_LE, reach.at[d], room.at[d]));
    Type type = copy_type(c, access->entry);
    Operands blank = LIST(Operands, emit_blank(b, type));
    Stms outer = body_open(b);
    Slice slice = {0};
    EACH (index, emit_position(c, access))
        PUSH(slice, subscript_at(index));
    APPEND(slice, slice_at(type.shape, (Operands){0}));
    Operands entry = emit(b, (Exp){EXP_INDEX, .index = {access->tape, slice}});
    return emit_guarded(b, outer, fits, entry, blank).at[0];
}
