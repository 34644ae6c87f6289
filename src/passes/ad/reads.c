/* All that the way back wants of an array that a loop changes is what was read from it. If that is
 * little, one run records each read on a tape, and the loop is restated:
 *
 *     loop a for i < n do                       loop a for i < n do
 *       let x = a[j]                      =>      let x = recall a[j] as tape[i]
 *       in if c x then scatter a ... else a       in if c x then scatter a ... else a
 *
 * The adjoint of x still goes to a[j], but no value comes from the array, and what would save or
 * copy it is dead code. That holds however it is written: in branches, nests or inner loops. If
 * only the sizes can tell whether the tapes are smaller, the program gets both loops and a test. */
#include "passes/ad/loops.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_TAPE_READS, "tape-reads");

typedef struct {
    Copier copier;
    ElementUses reads;
    Operands arrays; /* as they start */
    bool unsure;
} Replay;

static bool is_handed_on(const Loop *loop, const ArrayUses *uses)
{
    EACH (next, loop->body->results)
        if (var_set_has(&uses->versions, next.var))
            return true;
    return false;
}

/* To undo updates is enough if only the state at the start of an iteration is read. */
static void choose_reads(Replay *r, const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    VarSet chosen = {0};
    EACH (i, loop_changed_arrays(loop)) {
        Var *array = loop->params.at[i];
        ArrayUses uses = loop_array_uses(loop, i);
        bool undoable = loop_is_undoable(stm, i);
        EACH (read, uses.reads)
            undoable = undoable && read->stm->exp.index.array.var == array;
        TapeSize room = accesses_tape_size(uses.reads, array);
        if (undoable || uses.read_otherwise || room == TAPE_LARGER || !is_handed_on(loop, &uses))
            continue;
        r->unsure |= room == TAPE_UNKNOWN;
        PUSH(r->arrays, loop->initial.at[i]);
        EACH (read, uses.reads)
            if (var_set_add(&chosen, read->stm->pattern.at[0]))
                PUSH(r->reads, read);
    }
}

static Operand emit_value_read(Copier *c, const ElementUse *read)
{
    return copy_operand(c, operand_of(read->stm->pattern.at[0]));
}

static void replay_stm(Copier *c, const Stm *stm)
{
    copy_stm(c, stm);
    EACH (read, ((Replay *)c)->reads) {
        if (read->stm != stm)
            continue;
        int first = c->builder->stms.count;
        Operand kept = emit_taped_entry(c, read);
        copier_map(c, stm->pattern.at[0],
                   emit_recalled(c->builder, emit_value_read(c, read), kept));
        certify_from(c->builder, first, copy_operands(c, stm->certificates));
    }
}

/* Whether one iteration's entries are fewer than the elements that the arrays start with. */
static Operand emit_pays(Builder *b, const Replay *r, Types types)
{
    Operand entries = operand_size(0), elements = operand_size(0);
    EACH (type, types)
        entries = emit_plus(b, entries, emit_product(b, DROP(type.shape, 1)));
    EACH (array, r->arrays)
        elements = emit_plus(b, elements, emit_product(b, operand_shape(array)));
    return emit_binary(b, SCALAR_LT, entries, elements);
}

/* Unless it pays, the tapes are empty and the loop that fills them does not run. */
static void record_reads(Sweep *s, const Replay *r, const Loop *loop, Types types, Operand pays)
{
    Builder *b = s->builder;
    Operands blanks = {0};
    EACH_SLOT (type, types) {
        type->shape.at[0] = emit_select(b, pays, type->shape.at[0], operand_size(0));
        PUSH(blanks, emit_blank(b, *type));
    }
    Stms outer = body_open(b);
    Operands tapes = emit_tapes(s, loop, r->reads, types, emit_value_read, false);
    tapes = emit_guarded(b, outer, pays, tapes, blanks);
    EACH_INDEX (i, tapes)
        r->reads.at[i]->tape = tapes.at[i];
}

const Body *restate_reads(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    const Loop *loop = &stm->exp.loop;
    const TrimmedLimit *known = loop_limit(s, loop);
    if ((known && known->untaped) || loop_changed_arrays(loop).count == 0)
        return NULL;
    const Stm *normal = loop_normalised(b, stm);
    Replay r = {0};
    choose_reads(&r, normal);
    if (r.reads.count == 0 || !rule_try(RULE_TAPE_READS, stm))
        return NULL;
    Types types = emit_tape_types(s, normal, r.reads);
    Operand pays = r.unsure ? emit_pays(b, &r, types) : operand_bool(true);
    record_reads(s, &r, &normal->exp.loop, types, pays);
    Operand limit = operand_of(emit_renamed(b, loop->counter->limit));

    copier_init(&r.copier, b);
    r.copier.statement = replay_stm;
    Stms outer = body_open(b);
    const Body *taped = body_close(b, outer, emit(b, copy_exp(&r.copier, &normal->exp)));
    if (!r.unsure)
        return taped;
    outer = body_open(b);
    const Body *untaped = body_close(b, outer, emit_limited_loop(s, loop, limit, true));
    outer = body_open(b);
    return body_close(b, outer, emit_if(b, pays, taped, untaped));
}
