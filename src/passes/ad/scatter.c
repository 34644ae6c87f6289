/* Reverse mode for writes to places that the data choose. They are restated as operations that have
 * rules already:
 *
 *     acc[is[j]] = vs[j]  =>  tickets[is[j]] = j
 *                             acc[is[j]] = 0
 *                             acc[is[j]] += vs[j], if tickets[is[j]] == j
 *     hist op is vs       =>  sort by bin, a segmented scan with op, and the last of each bin
 */
#include "passes/ad/reverse.h"

/* ---- Overwrites ----
 *
 * Of the writes to one element, only the one that stays has an adjoint. So the statement runs three
 * times. First each write leaves a ticket, which names it and the iteration that it is in. Then
 * each clears its element. Last, each adds its value if the ticket is its own. To go back through
 * the clearing is to clear the adjoint. No run visits an element that is not written. */

typedef enum { RUN_TICKETS, RUN_CLEARING, RUN_ADDING } ScatterPhase;

typedef struct {
    Copier copier;
    IdMap roots;
    const VarSet *active;
    ScatterPhase run;
    double zero;     /* that clears */
    Copier *tickets; /* from each root to the array of those that stayed; null if all do */
    Operands path;   /* the counters around the statement in hand */
    int writes;      /* so far */
} Ticketer;

static Var *active_root(const Ticketer *t, const Var *var)
{
    Var *root = id_map_get(&t->roots, var->id);
    return var_set_has(t->active, root) ? root : NULL;
}

static bool overwrites(const Stm *stm, void *ticketer)
{
    if (stm->exp.kind == EXP_ACCUMULATE && !stm->exp.accumulate.op.body)
        EACH (var, stm->pattern)
            if (active_root(ticketer, var))
                return true;
    return false;
}

/* Along one counter all are distinct, and across several they are as likely to collide as 64 random
 * bits. */
static Operand emit_ticket(Ticketer *t)
{
    const int64_t mixer = 0x5851f42d4c957f2d;
    Builder *b = t->copier.builder;
    Operand ticket = operand_size(++t->writes);
    EACH (counter, copy_operands(&t->copier, t->path)) {
        ticket = emit_binary(b, SCALAR_MUL, ticket, operand_size(mixer));
        ticket = emit_binary(b, SCALAR_ADD, ticket, emit_as_size(b, counter));
    }
    return ticket;
}

/* The indices, out of bounds unless they are those of a write that stays. */
static Operands emit_if_staying(Ticketer *t, Var *root, Operands indices, Operand ticket)
{
    Builder *b = t->copier.builder;
    if (!t->tickets)
        return indices;
    Operands tickets = LIST(Operands, copy_operand(t->tickets, operand_of(root)));
    Operand stays =
        emit_binary(b, SCALAR_EQ, emit_rows_or_zeros(b, tickets, indices).at[0], ticket);
    indices = CLONE(indices);
    indices.at[0] = emit_select(b, stays, indices.at[0], operand_size(-1));
    return indices;
}

/* A row is written element by element, as each may have another winner. */
static Operand emit_ticketed(Ticketer *t, Var *root, Operand accumulator, Operands indices,
                             Operand value)
{
    Builder *b = t->copier.builder;
    Operand ticket = emit_ticket(t), next;
    Tabulation each = tabulation_open(b, operand_shape(value));
    indices = CONCAT(indices, each.indices);
    if (t->run == RUN_ADDING) {
        indices = emit_if_staying(t, root, indices, ticket);
        next = emit_add_into(b, accumulator, indices, emit_index(b, value, each.indices));
    } else {
        next = emit_write(b, accumulator, indices,
                          t->run == RUN_TICKETS ? ticket : constant_like(value, t->zero));
    }
    return tabulation_close(b, each, LIST(Operands, accumulator), LIST(Operands, next)).at[0];
}

static void ticket_writes(Ticketer *t, const Stm *stm)
{
    Builder *b = t->copier.builder;
    Accumulate write = copy_exp(&t->copier, &stm->exp).accumulate;
    int first = b->stms.count;
    EACH_INDEX (i, stm->pattern) {
        Var *root = active_root(t, stm->pattern.at[i]);
        Operand accumulator = write.accumulators.at[i], value = write.values.at[i];
        copier_map(&t->copier, stm->pattern.at[i],
                   root ? emit_ticketed(t, root, accumulator, write.indices, value)
                        : emit_write(b, accumulator, write.indices, value));
    }
    certify_from(b, first, copy_operands(&t->copier, stm->certificates));
}

static void ticket_stm(Copier *c, const Stm *stm)
{
    Ticketer *t = (Ticketer *)c;
    Operands path = t->path;
    if (overwrites(stm, t))
        return ticket_writes(t, stm);
    if (stm->exp.kind == EXP_ACCUMULATE && t->run != RUN_ADDING &&
        active_root(t, stm->pattern.at[0]))
        return copier_map_all(c, stm->pattern, copy_operands(c, stm->exp.accumulate.accumulators));
    if (exp_nest(&stm->exp))
        APPEND(t->path, operands_of(exp_nest(&stm->exp)->space));
    else if (stm->exp.kind == EXP_LOOP && !stm->exp.loop.condition)
        PUSH(t->path, operand_of(stm->exp.loop.counter));
    else if (stm->exp.kind == EXP_LOOP && stm_contains(stm, overwrites, t))
        user_error(stm->location, "reverse mode cannot differentiate a `while` loop that writes to "
                                  "an accumulator");
    copy_stm(c, stm);
    t->path = path;
}

static void bind_for_tickets(Visitor *v, Var **var, Point point)
{
    Ticketer *t = (Ticketer *)v;
    Var *copy = copy_binder(&t->copier, *var, point);
    if (t->run == RUN_TICKETS && active_root(t, *var))
        copy->type.prim = PRIM_I64;
    *var = copy;
}

static Ticketer *ticketer_new(const Sweep *s, const Stm *stm, ScatterPhase run)
{
    Ticketer *t = NEW(Ticketer, .roots = accumulator_roots(stm), .active = s->active, .run = run);
    copier_init(&t->copier, s->builder);
    t->copier.statement = ticket_stm;
    t->copier.visitor.binder = bind_for_tickets;
    return t;
}

/* The statement's results that succeed an active accumulator. */
static Vars active_successors(const Ticketer *t, const Stm *stm)
{
    Vars successors = {0};
    EACH (var, stm->pattern)
        if (active_root(t, var))
            PUSH(successors, var);
    return successors;
}

/* Runs the statement with these in place of its active accumulators, and gives their successors.
 * It has no other effect. */
static Operands emit_run(Ticketer *t, const Stm *stm, Operands accumulators)
{
    Builder *b = t->copier.builder;
    Vars successors = active_successors(t, stm);
    Stms outer = body_open(b);
    EACH (var, stm_free_vars(stm))
        if (var->type.kind == KIND_ACCUMULATOR && !active_root(t, var))
            copier_map(&t->copier, var, emit_sink(b, var->type));
    EACH_INDEX (i, successors)
        copier_map(&t->copier, active_root(t, successors.at[i]), accumulators.at[i]);
    ticket_stm(&t->copier, stm);
    EACH (inner, body_close(b, outer, (Operands){0})->stms)
        emit_without_consuming(b, inner);
    return copy_operands(&t->copier, operands_of(successors));
}

static Copier *emit_tickets(const Sweep *s, const Stm *stm, Vars roots)
{
    Builder *b = s->builder;
    Operands blanks = {0};
    EACH (root, roots)
        PUSH(blanks, emit_sink(b, type_array(type_scalar(PRIM_I64), root->type.shape)));
    Operands written = emit_run(ticketer_new(s, stm, RUN_TICKETS), stm, blanks);
    Copier *tickets = copier_new(NULL);
    copier_map_all(tickets, roots, emit_each(b, EXP_CLOSE, written));
    return tickets;
}

/* Adding to a negative zero changes no bit of any float. */
static Operands pass_clearing(Sweep *s, const Stm *stm, Vars roots)
{
    Ticketer *t = ticketer_new(s, stm, RUN_CLEARING);
    t->zero = -0.0;
    Vars cleared = {0};
    EACH (successor, emit_run(t, stm, operands_of(roots))) {
        PUSH(cleared, emit_renamed(s->builder, successor));
        activate(s->active, LAST(cleared));
    }
    PUSH(s->passed, (SweptStm){stm, .cleared = cleared, .end = s->builder->stms.count});
    return operands_of(cleared);
}

void reverse_clearing(Sweep *s, const Stm *stm, Vars cleared)
{
    Builder *b = s->builder;
    Ticketer *t = ticketer_new(s, stm, RUN_CLEARING);
    Operands adjoints = {0};
    EACH (var, cleared)
        PUSH(adjoints, adjoint_take(s, var));
    adjoints = emit_each(b, EXP_CLOSE, emit_run(t, stm, emit_each(b, EXP_OPEN, adjoints)));
    Vars successors = active_successors(t, stm);
    EACH_INDEX (i, successors)
        adjoint_add(s, operand_of(active_root(t, successors.at[i])),
                    (Adjoint){adjoints.at[i], true});
}

const Body *restate_overwrites(Sweep *s, const Stm *stm)
{
    Ticketer *t = ticketer_new(s, stm, RUN_ADDING);
    if (t->roots.count == 0 || !stm_contains(stm, overwrites, t))
        return NULL;
    Vars roots = {0};
    EACH (successor, active_successors(t, stm))
        PUSH(roots, active_root(t, successor));
    if (stm->exp.kind != EXP_ACCUMULATE)
        t->tickets = emit_tickets(s, stm, roots);
    copier_map_all(&t->copier, roots, pass_clearing(s, stm, roots));
    Stms outer = body_open(s->builder);
    ticket_stm(&t->copier, stm);
    return body_close(s->builder, outer, copy_operands(&t->copier, operands_of(stm->pattern)));
}

/* ---- Histograms with any operator ----
 *
 * The elements are sorted by bin and scanned, each bin on its own. The last of a bin is its total.
 */

/* Moves the positions whose key has this bit behind the others, and otherwise keeps their order. */
static Operand emit_split(Builder *b, Operand keys, Operand order, Operand bit)
{
    Operands shape = operand_shape(order);
    Tabulation each = tabulation_open(b, shape);
    Operand key = emit_index(b, keys, LIST(Operands, emit_index(b, order, each.indices)));
    Operand set =
        emit_binary(b, SCALAR_AND, emit_binary(b, SCALAR_LSHR, key, bit), operand_size(1));
    Operands sets = tabulation_map(b, each, LIST(Operands, set));
    Operands counts =
        emit_lone_fold(b, (LoneFold){fold_of_sum(b, PRIM_I64), shape.at[0], sets, true});
    Operand last_clear =
        emit_binary(b, SCALAR_SUB, shape.at[0], emit_plus(b, counts.at[0], operand_size(1)));

    Operands moved = LIST(Operands, emit_sink(b, operand_type(order)));
    each = tabulation_open(b, shape);
    const Operand *x =
        emit_index_each(b, LIST(Operands, sets.at[0], counts.at[1], order), each.indices).at;
    Operand clear = emit_binary(b, SCALAR_EQ, x[0], operand_size(0));
    Operand front = emit_binary(b, SCALAR_SUB, each.indices.at[0], x[1]);
    Operand place = emit_select(b, clear, front, emit_plus(b, last_clear, x[1]));
    Operand next = emit_write(b, moved.at[0], LIST(Operands, place), x[2]);
    return emit_each(b, EXP_CLOSE, tabulation_close(b, each, moved, LIST(Operands, next))).at[0];
}

/* The positions of the keys, which are at most `largest`, in a stable order of the keys. */
static Operand emit_sorted_order(Builder *b, Operand keys, Operand largest)
{
    Iota iota = {operand_shape(keys).at[0], operand_size(0), operand_size(1)};
    Operands initial = emit(b, (Exp){EXP_IOTA, .iota = iota});
    Operand bits = emit_binary(b, SCALAR_SUB, operand_size(64), emit_unary(b, SCALAR_CLZ, largest));
    Loop loop = {vars_like(initial), initial, var_counter("bit", bits)};
    Stms outer = body_open(b);
    Operand next = emit_split(b, keys, operand_of(loop.params.at[0]), operand_of(loop.counter));
    loop.body = body_close(b, outer, LIST(Operands, next));
    return emit_value(b, (Exp){EXP_LOOP, .loop = loop});
}

/* For each element, the row-major position of its bin; `beyond` if it has none. */
static Operand emit_keys(Builder *b, LoneFold lone, Operands bins, Operand beyond)
{
    Tabulation each = tabulation_open(b, LIST(Operands, lone.width));
    Operands bin = emit_index_each(b, TAKE(lone.inputs, bins.count), each.indices);
    Operand key = operand_size(0);
    EACH_INDEX (d, bin)
        key = emit_plus(b, emit_binary(b, SCALAR_MUL, key, bins.at[d]), bin.at[d]);
    key = emit_select(b, emit_within(b, bin, bins), key, beyond);
    return tabulation_map(b, each, LIST(Operands, key)).at[0];
}

/* The operator on (whether a segment starts within, value). */
static Fold fold_of_segments(Builder *b, Fold fold)
{
    Fold segmented = {.neutral = CONCAT(LIST(Operands, operand_bool(false)), fold.neutral)};
    segmented.op.params = vars_like(CONCAT(segmented.neutral, segmented.neutral));
    Operands left = operands_of(TAKE(segmented.op.params, segmented.neutral.count));
    Operands right = operands_of(DROP(segmented.op.params, left.count));
    Stms outer = body_open(b);
    Operand joins = emit_unary(b, SCALAR_NOT, right.at[0]);
    Stms arm = body_open(b);
    Operands joined = emit_apply(b, fold.op, CONCAT(DROP(left, 1), DROP(right, 1)));
    segmented.op.body =
        body_close(b, outer, emit_guarded(b, arm, joins, CONCAT(TAKE(left, 1), joined), right));
    return segmented;
}

typedef struct {
    LoneFold lone;
    Operands bins; /* their shape */
    Operand keys, order;
} Sorted;

/* The inputs of the element at the tabulation's point, after whether it ends its bin on one side.
 */
static Operands emit_sorted_element(Builder *b, const Sorted *sorted, Tabulation each, int side)
{
    Operands element = LIST(Operands, emit_index(b, sorted->order, each.indices));
    Operand key = emit_index(b, sorted->keys, element);
    Operands beside = LIST(Operands, emit_plus(b, each.indices.at[0], operand_size(side)));
    Operand inner = emit_within(b, beside, operand_shape(sorted->order));
    Stms outer = body_open(b);
    Operand other =
        emit_index(b, sorted->keys, LIST(Operands, emit_index(b, sorted->order, beside)));
    Operand differs = emit_unary(b, SCALAR_NOT, emit_binary(b, SCALAR_EQ, key, other));
    Operands ends =
        emit_guarded(b, outer, inner, LIST(Operands, differs), LIST(Operands, operand_bool(true)));
    return CONCAT(ends, emit_index_each(b, sorted->lone.inputs, element));
}

/* An element that has no bin is a segment of its own, so that the operator never sees it. */
static Operands emit_segment_scan(Builder *b, const Sorted *sorted)
{
    Fold fold = sorted->lone.fold;
    LoneFold scan = {fold_of_segments(b, fold), sorted->lone.width, .scans = true};
    Tabulation each = tabulation_open(b, LIST(Operands, scan.width));
    Operands element = emit_sorted_element(b, sorted, each, -1);
    Operand valid = emit_within(b, SLICE(element, 1, 1 + fold.rank), sorted->bins);
    Operand starts = emit_binary(b, SCALAR_OR, element.at[0], emit_unary(b, SCALAR_NOT, valid));
    scan.inputs =
        tabulation_map(b, each, CONCAT(LIST(Operands, starts), DROP(element, 1 + fold.rank)));
    return TAKE_LAST(emit_lone_fold(b, scan), fold.neutral.count);
}

/* What the elements of each bin come to. */
static Operands emit_bin_totals(Builder *b, const Sorted *sorted)
{
    Operands running = emit_segment_scan(b, sorted), totals = {0};
    EACH (neutral, sorted->lone.fold.neutral)
        PUSH(totals, emit_value(b, (Exp){EXP_REPLICATE, .replicate = {sorted->bins, neutral}}));
    Accumulate write = {emit_each(b, EXP_OPEN, totals)};
    Tabulation each = tabulation_open(b, LIST(Operands, sorted->lone.width));
    Operands element = emit_sorted_element(b, sorted, each, 1);
    write.indices = CLONE(SLICE(element, 1, 1 + sorted->bins.count));
    write.indices.at[0] = emit_select(b, element.at[0], write.indices.at[0], operand_size(-1));
    write.values = emit_index_each(b, running, each.indices);
    Operands next = emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write});
    return emit_each(b, EXP_CLOSE, tabulation_close(b, each, write.accumulators, next));
}

const Body *restate_histogram(Sweep *s, LoneFold lone)
{
    Builder *b = s->builder;
    Sorted sorted = {lone, TAKE(operand_shape(lone.fold.destinations.at[0]), lone.fold.rank)};
    Operand beyond = emit_product(b, sorted.bins);
    sorted.keys = emit_keys(b, lone, sorted.bins, beyond);
    sorted.order = emit_sorted_order(b, sorted.keys, beyond);

    Stms outer = body_open(b);
    Operands arrays = CONCAT(lone.fold.destinations, emit_bin_totals(b, &sorted));
    Tabulation each = tabulation_open(b, sorted.bins);
    Operands combined = emit_apply(b, lone.fold.op, emit_index_each(b, arrays, each.indices));
    return body_close(b, outer, tabulation_map(b, each, combined));
}
