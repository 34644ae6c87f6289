/* A loop that changes a few elements of an array in each iteration must not save the array each
 * time. All that the way back wants of it is what was read from it. So one run records each read on
 * a tape, which has a dimension for each loop and nest around the read, and the loop is restated:
 *
 *     loop a for i < n do                       loop a for i < n do
 *       let x = a[j]                      =>      let x = recall a[j] as tape[i]
 *       in if c x then scatter a ... else a       in if c x then scatter a ... else a
 *
 * The adjoint of x still goes to a[j], but no value comes from the array, and what would save or
 * copy it is dead code. That holds however it is written: in branches, nests or inner loops. Where
 * the extent of a dimension varies, an earlier run finds the largest. */
#include "ir/tables/aliases.h"
#include "passes/ad/reverse.h"

/* ---- While loops ----
 *
 * A condition can record nothing, so the body works it out. The last parameter then counts the
 * iterations. */

static void rotate_stm(Copier *c, const Stm *stm)
{
    if (stm->exp.kind != EXP_LOOP || !stm->exp.loop.condition)
        return copy_stm(c, stm);
    Builder *b = c->builder;
    int first = b->stms.count;
    Loop loop = copy_exp(c, &stm->exp).loop;
    Lambda test = {loop.params, loop.condition};
    Operand continues = loop_add_param(&loop, emit_apply(b, test, loop.initial).at[0]);
    Operand done = loop_add_param(&loop, operand_size(0));
    loop.condition = body_close(b, body_open(b), LIST(Operands, continues));
    Stms outer = body_open(b);
    b->stms = loop.body->stms;
    Operands next = CONCAT(loop.body->results, emit_apply(b, test, loop.body->results));
    PUSH(next, emit_plus(b, done, operand_size(1)));
    loop.body = body_close(b, outer, next);
    Operands results = emit(b, (Exp){EXP_LOOP, .loop = loop});
    copier_map_all(c, stm->pattern, TAKE(results, stm->pattern.count));
    certify_from(b, first, copy_operands(c, stm->certificates));
}

static const Stm *with_rotated_loops(Builder *b, const Stm *stm)
{
    Copier *copier = copier_new(b);
    copier->statement = rotate_stm;
    return stm_detached(b, copy_exp(copier, &stm->exp));
}

/* ---- Finding the reads ---- */

typedef struct {
    const Stm *stm;
    Vars counters; /* of the loops and nests around it, the outermost loop's first */
    Ints varying;  /* the dimensions of its tape whose extents must be measured */
    Operand tape;  /* an accumulator while a run writes to it */
} Read;

typedef VEC(Read *) Reads;

typedef struct {
    VarSet versions, recalled;
    Reads reads;
    bool escapes; /* its values are used in some other way */
} Survey;

/* One for each counter, and then the shape of what is read. A `while` loop's is unit. */
static Operands read_extents(const Read *read)
{
    return CONCAT(space_shape(read->counters), read->stm->pattern.at[0]->type.shape);
}

static bool note_recalled(const Stm *stm, void *recalled)
{
    const Derivative *recall = exp_as_op(&stm->exp, &op_recall);
    if (recall && recall->point.at[0].var)
        var_set_add(recalled, recall->point.at[0].var);
    return false;
}

static void survey_body(Survey *s, const Body *body, Vars counters);

static void survey_stm(Survey *s, const Stm *stm, Vars counters)
{
    const Exp *exp = &stm->exp;
    const Nest *nest = exp_nest(exp);
    if (!var_set_has_any(&s->versions, stm_free_vars(stm)))
        return;
    if (exp->kind == EXP_INDEX) {
        if (!var_set_has_any(&s->recalled, stm->pattern))
            PUSH(s->reads, NEW(Read, stm, counters));
    } else if (exp->kind == EXP_BRANCH) {
        EACH (arm, exp->branch.arms)
            survey_body(s, arm.body, counters);
    } else if (exp->kind == EXP_LOOP) {
        Var *counter = exp->loop.condition ? LAST(exp->loop.params) : exp->loop.counter;
        survey_body(s, exp->loop.body, CONCAT(counters, LIST(Vars, counter)));
    } else if (nest && !nest->after.body) {
        survey_body(s, nest->body, CONCAT(counters, nest->space));
    } else if (!var_set_has_any(&s->versions, stm->pattern)) {
        s->escapes = true;
    }
}

static void survey_body(Survey *s, const Body *body, Vars counters)
{
    EACH (stm, body->stms)
        survey_stm(s, stm, counters);
}

/* Whether the extent is the size, give or take a constant. */
static bool is_about(Operand extent, Operand size)
{
    if (!extent.var || !extent.var->definition || extent.var == size.var)
        return operand_equal(extent, size);
    const Exp *exp = &extent.var->definition->exp;
    if (exp->kind == EXP_CONVERT)
        return is_about(exp->convert.value, size);
    return exp->kind == EXP_APPLY && (exp->apply.op == SCALAR_ADD || exp->apply.op == SCALAR_MAX) &&
           !exp->apply.arguments.at[1].var && is_about(exp->apply.arguments.at[0], size);
}

/* A guess at the product of some extents, in which the array's own sizes count as long. */
static double guess_count(Operands extents, const Var *array)
{
    enum { SHORT = 64, LONG = 1024 };
    double count = 1;
    EACH (extent, extents) {
        bool known = !extent.var && operand_prim(extent) != PRIM_UNIT, is_long = false;
        EACH (size, array->type.shape)
            is_long = is_long || is_about(extent, size);
        count *= known ? scalar_real(extent.constant) : is_long ? LONG : SHORT;
    }
    return count;
}

/* None if the array had better be saved whole, or its updates undone. To undo them is enough if
 * only the state at the start of an iteration is read. */
static Reads reads_worth_taping(const Stm *stm, int position)
{
    const Loop *loop = &stm->exp.loop;
    Var *array = loop->params.at[position];
    Survey s = {array_versions(array, loop->body->stms)};
    body_contains(loop->body, note_recalled, &s.recalled);
    survey_body(&s, loop->body, LIST(Vars, loop->counter));
    bool undoable = loop_is_undoable(stm, position);
    double count = 0;
    EACH (read, s.reads) {
        count += guess_count(DROP(read_extents(read), 1), array);
        undoable = undoable && read->stm->exp.index.array.var == array;
    }
    bool in_place = var_set_has(&s.versions, loop->body->results.at[position].var);
    bool pays =
        in_place && !undoable && !s.escapes && count < guess_count(array->type.shape, array);
    return pays ? s.reads : (Reads){0};
}

/* ---- The runs ---- */

typedef struct Runner Runner;

/* Gives the successor of the read's accumulator. */
typedef Operand Recording(Runner *r, const Read *read);

struct Runner {
    Copier copier;
    Reads reads;
    Recording *record;
    bool adds; /* to zeros: reverse mode can go back through that in any loop */
};

static Operands emit_position(Copier *c, const Read *read)
{
    Operands position = {0};
    EACH (counter, copy_operands(c, operands_of(read->counters)))
        PUSH(position, emit_as_size(c->builder, counter));
    return position;
}

/* The least shape of a tape that has room for the read, this time. */
static Operands emit_reach(Copier *c, const Read *read)
{
    Operands reach = {0};
    EACH (index, emit_position(c, read))
        PUSH(reach, emit_plus(c->builder, index, operand_size(1)));
    return CONCAT(reach, copy_operands(c, read->stm->pattern.at[0]->type.shape));
}

static Operand record_reach(Runner *r, const Read *read)
{
    Builder *b = r->copier.builder;
    Operands reach = emit_reach(&r->copier, read), largest = LIST(Operands, read->tape);
    EACH (d, read->varying) {
        Accumulate raise = {largest, LIST(Operands, operand_size(d)), SLICE(reach, d, d + 1),
                            fold_of_op(b, SCALAR_MAX, operand_size(0)).op};
        largest = emit(b, (Exp){EXP_ACCUMULATE, .accumulate = raise});
    }
    return largest.at[0];
}

static Operand record_value(Runner *r, const Read *read)
{
    Builder *b = r->copier.builder;
    Operand value = copy_operand(&r->copier, operand_of(read->stm->pattern.at[0]));
    Operands position = emit_position(&r->copier, read);
    Tabulation each = tabulation_open(b, operand_shape(value));
    Operand element = emit_index(b, value, each.indices);
    Operand next = (r->adds ? emit_add_into : emit_write)(b, read->tape,
                                                          CONCAT(position, each.indices), element);
    return tabulation_close(b, each, LIST(Operands, read->tape), LIST(Operands, next)).at[0];
}

static bool is_same(const Stm *stm, void *other)
{
    return stm == other;
}

static Operands tapes_of(Reads reads)
{
    Operands tapes = {0};
    EACH (read, reads)
        PUSH(tapes, read->tape);
    return tapes;
}

static void set_tapes(Reads reads, Operands tapes)
{
    EACH_INDEX (i, reads)
        reads.at[i]->tape = tapes.at[i];
}

/* A copy of the body that also gives the tapes, after `position` of its own results. */
static const Body *thread_body(Copier *c, const Body *body, Reads reads, int position)
{
    Stms outer = body_open(c->builder);
    Operands results = copy_inline(c, body);
    results = CONCAT(CONCAT(TAKE(results, position), tapes_of(reads)), DROP(results, position));
    return body_close(c->builder, outer, results);
}

/* Completes a copy of the loop, which has no body yet. */
static Loop thread_loop(Copier *c, Loop copy, const Loop *loop, Reads reads)
{
    EACH (read, reads)
        read->tape = loop_add_param(&copy, read->tape);
    copy.body = thread_body(c, loop->body, reads, loop->params.count);
    return copy;
}

static Exp thread_branch(Copier *c, const Branch *branch, Reads reads)
{
    Operands tapes = tapes_of(reads);
    Branch copy = {copy_operand(c, branch->selector),
                   copy_binders(c, branch->signature, POINT_BRANCH_TYPE)};
    APPEND(copy.signature, vars_like(tapes));
    EACH (arm, branch->arms) {
        set_tapes(reads, tapes);
        PUSH(copy.arms, (Arm){arm.value, thread_body(c, arm.body, reads, branch->signature.count)});
    }
    return (Exp){EXP_BRANCH, .branch = copy};
}

static Exp thread_nest(Copier *c, const Nest *nest, Reads reads)
{
    Nest copy = {.folds = copy_folds(c, nest->folds)};
    copy.accumulators = CONCAT(copy_operands(c, nest->accumulators), tapes_of(reads));
    copy.space = copy_binders(c, nest->space, POINT_LAMBDA_PARAM);
    copy.body = thread_body(c, nest->body, reads, nest_fed_count(nest) + nest->accumulators.count);
    return exp_soac(copy);
}

/* Takes the tapes of the reads within through the statement. */
static void thread_stm(Copier *c, const Stm *stm, Reads reads)
{
    const Nest *nest = exp_nest(&stm->exp);
    int position = stm->pattern.count;
    Exp exp = {EXP_LOOP};
    if (nest) {
        position = nest_layout(nest).accumulators + nest->accumulators.count;
        exp = thread_nest(c, nest, reads);
    } else if (stm->exp.kind == EXP_BRANCH) {
        exp = thread_branch(c, &stm->exp.branch, reads);
    } else {
        exp.loop = thread_loop(c, loop_renamed(c, &stm->exp.loop), &stm->exp.loop, reads);
    }
    Operands results = emit_certified(c->builder, copy_operands(c, stm->certificates), exp);
    set_tapes(reads, DROP(results, position));
    copier_map_all(c, stm->pattern,
                   CONCAT(TAKE(results, position), DROP(results, position + reads.count)));
}

static void run_stm(Copier *c, const Stm *stm)
{
    Runner *r = (Runner *)c;
    Reads within = {0};
    EACH (read, r->reads)
        if (stm_contains(stm, is_same, (void *)read->stm))
            PUSH(within, read);
    if (within.count > 0 && stm->exp.kind != EXP_INDEX)
        return thread_stm(c, stm, within);
    copy_stm(c, stm);
    int first = c->builder->stms.count;
    EACH (read, within)
        read->tape = r->record(r, read);
    certify_from(c->builder, first, copy_operands(c, stm->certificates));
}

/* Runs the loop for nothing but what it records in these arrays, one for each read. */
static Operands emit_run(Sweep *s, const Loop *loop, Reads reads, Operands arrays,
                         Recording *record)
{
    Builder *b = s->builder;
    Runner r = {.reads = reads, record, differentiator_is_nested(s->differentiator)};
    copier_init(&r.copier, b);
    r.copier.statement = run_stm;
    set_tapes(reads, emit_each(b, EXP_OPEN, arrays));
    Loop run = thread_loop(&r.copier, loop_rehearsed(&r.copier, loop), loop, reads);
    return emit_each(b, EXP_CLOSE, emit_spared_loop(b, run, reads.count));
}

/* For each read, an array that has the largest of each extent that varies. */
static Operands emit_measures(Sweep *s, const Stm *stm, Reads reads)
{
    VarSet outside = {0};
    var_set_add_all(&outside, stm_free_vars(stm));
    Operands zeros = {0};
    EACH (read, reads) {
        Operands extents = read_extents(read);
        EACH_INDEX (d, extents)
            if (extents.at[d].var ? !var_set_has(&outside, extents.at[d].var)
                                  : operand_prim(extents.at[d]) == PRIM_UNIT)
                PUSH(read->varying, d);
        Operands rank = LIST(Operands, operand_size(extents.count));
        PUSH(zeros, emit_zeros(s->builder, type_array(type_scalar(PRIM_I64), rank)));
    }
    return emit_run(s, &stm->exp.loop, reads, zeros, record_reach);
}

static Operand emit_blank_tape(Sweep *s, const Loop *loop, const Read *read, Operand measures)
{
    Builder *b = s->builder;
    Operands shape = read_extents(read);
    EACH (d, read->varying)
        shape.at[d] = emit_index(b, measures, LIST(Operands, operand_size(d)));
    EACH_SLOT (extent, shape)
        *extent = emit_as_count(b, *extent);
    shape.at[0] = emit_tape_length(s, loop);
    Type type = type_array(type_scalar(read->stm->pattern.at[0]->type.prim), shape);
    return differentiator_is_nested(s->differentiator)
               ? emit_filled(b, type, scalar_of_real(type.prim, -0.0))
               : emit_blank(b, type);
}

/* ---- The restatement ---- */

/* Stays within the tape even if this run should go another way than the one that measured it. */
static Operand emit_replayed(Copier *c, const Read *read, Operand computed)
{
    Builder *b = c->builder;
    Operands reach = emit_reach(c, read), room = operand_shape(read->tape);
    Operand fits = operand_bool(true);
    EACH (d, read->varying)
        fits = emit_binary(b, SCALAR_AND, fits, emit_binary(b, SCALAR_LE, reach.at[d], room.at[d]));
    Operands blank = LIST(Operands, emit_blank(b, operand_type(computed)));
    Stms outer = body_open(b);
    Slice slice = {0};
    EACH (index, emit_position(c, read))
        PUSH(slice, subscript_at(index));
    APPEND(slice, slice_at(operand_shape(computed), (Operands){0}));
    Operands kept = emit(b, (Exp){EXP_INDEX, .index = {read->tape, slice}});
    return emit_guarded(b, outer, fits, kept, blank).at[0];
}

static void replay_stm(Copier *c, const Stm *stm)
{
    copy_stm(c, stm);
    EACH (read, ((Runner *)c)->reads) {
        if (read->stm != stm)
            continue;
        int first = c->builder->stms.count;
        Operand computed = copy_operand(c, operand_of(stm->pattern.at[0]));
        Operand kept = emit_replayed(c, read, computed);
        copier_map(c, stm->pattern.at[0], emit_recalled(c->builder, computed, kept));
        certify_from(c->builder, first, copy_operands(c, stm->certificates));
    }
}

const Body *restate_reads(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    if (stm_consumed(stm).count == 0)
        return NULL;
    stm = with_rotated_loops(b, stm);
    const Loop *loop = &stm->exp.loop;
    Bools consumes = loop_consumes(loop);
    Reads reads = {0};
    VarSet found = {0};
    EACH_INDEX (i, loop->params) {
        Type type = loop->params.at[i]->type;
        if (consumes.at[i] && type.kind == KIND_ARRAY && type.prim != PRIM_UNIT)
            EACH (read, reads_worth_taping(stm, i))
                if (var_set_add(&found, read->stm->pattern.at[0]))
                    PUSH(reads, read);
    }
    if (reads.count == 0)
        return NULL;

    Operands tapes = emit_measures(s, stm, reads);
    EACH_INDEX (i, reads)
        tapes.at[i] = emit_blank_tape(s, loop, reads.at[i], tapes.at[i]);
    set_tapes(reads, emit_run(s, loop, reads, tapes, record_value));

    Runner replay = {.reads = reads};
    copier_init(&replay.copier, b);
    replay.copier.statement = replay_stm;
    Stms outer = body_open(b);
    return body_close(b, outer, emit(b, copy_exp(&replay.copier, &stm->exp)));
}
