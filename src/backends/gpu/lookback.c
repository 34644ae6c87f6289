/* Scans in one pass, by decoupled look-back (Merrill and Garland, 2016). Each block runs the body
 * on a tile of points and keeps the results in registers. It publishes the tile's total, folds what
 * earlier tiles have published back to one that knows its whole prefix, and then runs `after`.
 * Tiles are handed out by ticket, so a block only ever waits for one that is running. OpenCL does
 * not promise even that much.
 *
 * A warp takes its points in rounds, in each of which every thread takes one group. */
#include "backends/gpu/gpu.h"

/* Each 32 bits of a published value share a word with one of these, so no fence is needed. */
typedef enum { STATE_EMPTY, STATE_TOTAL, STATE_PREFIX } State;

typedef struct {
    TeamPlan plan;
    const Nest *nest;
    int rounds, words;
    Term several_parts;
    ArrayViews totals;
    ArrayView board; /* `words` for each job, and then the next ticket */
    /* In the kernel: */
    ThreadPosition position;
    Term row, place;    /* the size of its row of threads, and where it stands there */
    Term origin;        /* its first point */
    Term whole;         /* all its groups are whole and aligned */
    ArrayViews results; /* of the body, by round and member */
    ArrayViews before;  /* by round, the fold of its warp's earlier points */
} LookBackScan;

static Term round_start(const LookBackScan *s, Term round)
{
    return term_add(s->origin, term_mul(round, term_mul(s->row, term_size(s->plan.grouping.size))));
}

static Term slot_of(const LookBackScan *s, Term round, Term member)
{
    return term_add(term_mul(round, term_size(s->plan.grouping.size)), member);
}

/* Binds the counter to a member of a round's group, and gives whether there is such a point. */
static Term bind_point(Lowering *l, const LookBackScan *s, Term round, Term member)
{
    Term index = imp_let(&l->imp, "i", term_add(round_start(s, round), member));
    lower_bind(l, LAST(s->nest->space), (Storage){index});
    return term_less(index, s->plan.width);
}

/* ---- The body, and `after` ---- */

static void run_bodies(Lowering *l, const LookBackScan *s)
{
    Grouping g = s->plan.grouping;
    ArrayViews loaded =
        kernel_private_like(l, operands_of(g.loaded), term_size((int64_t)s->rounds * g.size));
    Term round = term_counter("round"), member = term_counter("member"), zero = term_size(0);
    IMP_IF (&l->imp, s->whole)
        IMP_UNROLLED (&l->imp, round, s->rounds)
            group_fetch(l, g, round_start(s, round), NULL, loaded, slot_of(s, round, zero));
    IMP_ELSE (&l->imp)
        IMP_UNROLLED (&l->imp, round, s->rounds)
            group_fetch(l, g, round_start(s, round), s->plan.width, loaded,
                        slot_of(s, round, zero));
    IMP_UNROLLED (&l->imp, round, s->rounds) {
        IMP_UNROLLED (&l->imp, member, g.size) {
            Term exists = bind_point(l, s, round, member), slot = slot_of(s, round, member);
            IMP_IF (&l->imp, exists) {
                lower_bind_all(l, g.loaded, views_load(l, loaded, slot));
                lower_stms(l, exp_nest(&g.rest->exp)->body->stms);
                views_store(l, s->results, slot, lower_operands(l, s->nest->body->results));
            }
        }
    }
}

static void run_afters(Lowering *l, const LookBackScan *s, Terms prefix)
{
    Grouping g = s->plan.grouping;
    ArrayViews mapped = kernel_private_like(l, g.size > 1 ? nest_mapped(s->nest) : (Operands){0},
                                            term_size(g.size));
    Terms running = lower_neutral(l, s->nest);
    Term round = term_counter("round"), member = term_counter("member"), one = term_size(1);
    IMP_UNROLLED (&l->imp, round, s->rounds) {
        terms_assign(l, running, prefix);
        lower_fold_step(l, s->nest, running, views_load(l, s->before, round));
        IMP_UNROLLED (&l->imp, member, g.size) {
            Term exists = bind_point(l, s, round, member);
            IMP_IF (&l->imp, exists) {
                Storages results =
                    storages_of(views_load(l, s->results, slot_of(s, round, member)));
                lower_point_end(l, g.stm, results,
                                (FoldState){running, .outputs = views_at(mapped, member)});
            }
        }
        IMP_IF (&l->imp, s->whole)
            group_flush(l, g, round_start(s, round), NULL, mapped);
        IMP_ELSE (&l->imp)
            group_flush(l, g, round_start(s, round), s->plan.width, mapped);
    }
    IMP_IF (&l->imp, term_and(term_equal(term_add(s->position.lane, one), s->position.team),
                              term_equal(term_add(s->position.part, one), s->plan.parts)))
        views_store(l, s->totals, s->position.segment, running);
}

/* Fills in `before`, and gives the total of the warp's points. */
static Terms scan_rounds(Lowering *l, const LookBackScan *s)
{
    Terms total = lower_neutral(l, s->nest);
    ArrayViews fed = TAKE(s->results, total.count);
    Term round = term_counter("round"), member = term_counter("member"), one = term_size(1);
    IMP_UNROLLED (&l->imp, round, s->rounds) {
        Terms running = views_load(l, fed, slot_of(s, round, term_size(0)));
        PHASE (l, s->position.active)
            IMP_UNROLLED (&l->imp, member, s->plan.grouping.size - 1)
                lower_fold_step(l, s->nest, running,
                                views_load(l, fed, slot_of(s, round, term_add(member, one))));
        warp_scan(l, s->nest, s->position, running, s->row);
        Terms below = warp_shuffle(l, INTRINSIC_FROM_BELOW, running, one, s->row);
        Terms last = warp_shuffle(l, INTRINSIC_FROM_LANE, running, term_sub(s->row, one), s->row);
        views_store(l, s->before, round, total);
        PHASE (l, s->position.active) {
            IMP_IF (&l->imp, term_less(term_size(0), s->place)) {
                Terms before = views_load(l, s->before, round);
                lower_fold_step(l, s->nest, before, below);
                views_store(l, s->before, round, before);
            }
            lower_fold_step(l, s->nest, total, last);
        }
    }
    return total;
}

/* ---- Looking back ---- */

static Term board_word(const LookBackScan *s, Term job, int word)
{
    Term position = term_add(term_mul(job, term_size(s->words)), term_size(word));
    return term_reference(view_element(view_at(s->board, LIST(Terms, position))));
}

static Term high_half(Term word)
{
    return term_apply(SCALAR_LSHR, LIST(Terms, word, term_size(32)));
}

static void publish(Lowering *l, const LookBackScan *s, State state, Terms values)
{
    Terms halves = {0};
    EACH (value, values) {
        PUSH(halves, term_to_bits(value));
        if (prim_bytes(value->type.prim) == 8)
            PUSH(halves, high_half(LAST(halves)));
    }
    IMP_IF (&l->imp, term_equal(s->place, term_size(0)))
        EACH_INDEX (i, halves)
            imp_do(&l->imp, INTRINSIC(PUBLISH, board_word(s, s->position.job, i), term_size(state),
                                      halves.at[i]));
}

/* Waits until all of a job's words have the same state, and assigns that and the values. */
static void await(Lowering *l, const LookBackScan *s, Term job, Term state, Terms values)
{
    IMP_FOREVER (&l->imp) {
        Terms words = {0};
        for (int i = 0; i < s->words; i++)
            PUSH(words, imp_let(&l->imp, "word", INTRINSIC(POLL, board_word(s, job, i))));
        imp_assign(&l->imp, state, high_half(words.at[0]));
        Term ready = term_not(term_equal(state, term_size(STATE_EMPTY)));
        EACH (word, DROP(words, 1))
            ready = term_and(ready, term_equal(high_half(word), state));
        const Term *word = words.at;
        EACH (value, values) {
            Prim prim = value->type.prim;
            Term bits = prim_bytes(prim) == 8 ? INTRINSIC(JOIN_HALVES, word[0], word[1]) : word[0];
            word += prim_bytes(prim) == 8 ? 2 : 1;
            imp_assign(&l->imp, value, term_from_bits(prim, bits));
        }
        imp_break_if(&l->imp, ready);
    }
}

/* For a block's first warp: the fold of all earlier parts, which it reads a row at a time. */
static Terms look_back(Lowering *l, const LookBackScan *s)
{
    Terms prefix = lower_neutral(l, s->nest);
    Term distance = imp_let(&l->imp, "distance", term_sub(s->row, s->place));
    IMP_FOREVER (&l->imp) {
        Terms values = lower_neutral(l, s->nest);
        Term state = imp_let(&l->imp, "state", term_size(STATE_PREFIX));
        IMP_IF (&l->imp, term_not(term_less(s->position.part, distance)))
            await(l, s, term_sub(s->position.job, distance), state, values);
        Term nearest =
            imp_let(&l->imp, "nearest",
                    INTRINSIC(LAST_LANE_WITH, term_equal(state, term_size(STATE_PREFIX))));
        IMP_IF (&l->imp, term_less(s->place, nearest))
            terms_assign(l, values, lower_operands(l, nest_neutral(s->nest)));
        warp_scan(l, s->nest, s->position, values, s->row);
        values =
            warp_shuffle(l, INTRINSIC_FROM_LANE, values, term_sub(s->row, term_size(1)), s->row);
        PHASE (l, s->position.active)
            lower_fold_step(l, s->nest, values, prefix);
        terms_assign(l, prefix, values);
        imp_break_if(&l->imp, term_less(term_size(-1), nearest));
        imp_assign(&l->imp, distance, term_add(distance, s->row));
    }
    return prefix;
}

/* The fold of all earlier parts. A segment has several only if each has a whole block. */
static Terms earlier_parts(Lowering *l, const LookBackScan *s, TeamScan scanned)
{
    Terms prefix = lower_neutral(l, s->nest);
    ArrayViews found = kernel_shared_like(l, nest_neutral(s->nest), term_size(1));
    IMP_IF (&l->imp, s->several_parts) {
        IMP_IF (&l->imp, term_less(s->position.lane, s->row)) {
            Terms total = lower_neutral(l, s->nest);
            PHASE (l, s->position.active)
                terms_assign(l, total, team_prefix(l, scanned, s->position.team));
            publish(l, s, STATE_TOTAL, total);
            Terms running = look_back(l, s);
            IMP_IF (&l->imp, term_equal(s->place, term_size(0)))
                views_store(l, found, term_size(0), running);
            PHASE (l, s->position.active)
                lower_fold_step(l, s->nest, running, total);
            publish(l, s, STATE_PREFIX, running);
        }
        kernel_barrier(l);
        terms_assign(l, prefix, views_load(l, found, term_size(0)));
    }
    return prefix;
}

/* ---- The kernel ---- */

static void take_tile(Lowering *l, LookBackScan *s)
{
    TeamPlan plan = s->plan;
    Term thread = imp_let(&l->imp, "thread", THREAD), zero = term_size(0), one = term_size(1);
    ArrayView ticket = view_at(kernel_shared(l, PRIM_I64, one), LIST(Terms, zero));
    IMP_IF (&l->imp, s->several_parts) {
        IMP_IF (&l->imp, term_equal(THREAD_IN_BLOCK, zero))
            view_store(l, ticket, INTRINSIC(TAKE_TICKET, board_word(s, plan.jobs, 0)));
        kernel_barrier(l);
        imp_assign(&l->imp, thread,
                   term_add(term_mul(view_load(l, ticket), plan.block), THREAD_IN_BLOCK));
    }
    s->position = team_position(l, plan, thread);
    s->row = warp_row(l, s->position);
    s->place =
        imp_let(&l->imp, "place",
                term_apply(SCALAR_AND, LIST(Terms, s->position.lane, term_sub(s->row, one))));
    Term leader = term_add(term_mul(s->position.part, s->position.team),
                           term_sub(s->position.lane, s->place));
    s->origin =
        imp_let(&l->imp, "origin",
                slot_of(s, term_add(term_mul(leader, term_size(s->rounds)), s->place), zero));
    Term end = term_add(round_start(s, term_size(s->rounds - 1)), term_size(plan.grouping.size));
    s->whole = imp_let(
        &l->imp, "whole",
        term_and(grouping_is_aligned(l, plan.grouping), term_not(term_less(plan.width, end))));
}

static void scan_tile(Lowering *l, LookBackScan *s)
{
    int slots = s->rounds * s->plan.grouping.size;
    Operands neutral = nest_neutral(s->nest);
    take_tile(l, s);
    team_bind_segment(l, s->nest, s->position);
    s->results = kernel_private_like(l, s->nest->body->results, term_size(slots));
    s->before = kernel_private_like(l, neutral, term_size(s->rounds));
    Term slot = term_counter("slot"), intact = imp_zeroed(&l->imp, "intact", IMP_TRUTH);
    IMP_UNROLLED (&l->imp, slot, slots)
        views_store(l, TAKE(s->results, neutral.count), slot, lower_operands(l, neutral));
    PHASE (l, s->position.active) {
        run_bodies(l, s);
        imp_assign(&l->imp, intact, term_truth(true));
    }
    TeamScan scanned = team_share_rows(l, s->nest, s->position, scan_rounds(l, s), s->row);
    Terms prefix = earlier_parts(l, s, scanned);
    PHASE (l, intact) {
        lower_fold_step(l, s->nest, prefix,
                        team_prefix(l, scanned, term_sub(s->position.lane, s->place)));
        run_afters(l, s, prefix);
    }
}

/* As many as the registers, and the patience of the device's compiler, allow. */
static int choose_rounds(const Nest *nest, int group)
{
    enum { MOST_HELD_BYTES = 256, MOST_POINTS = 32, MOST_STMS = 500, MOST_ROUNDS = 8 };
    int bytes = 0, rounds = 1, stms = body_size(nest->body) + body_size(nest->after.body);
    EACH (result, nest->body->results)
        bytes += prim_bytes(operand_prim(result)) > 4 ? 8 : 4;
    EACH (fold, nest->folds)
        stms += 3 * body_size(fold.op.body);
    for (int points = 2 * group;
         nest_is_light(nest) && rounds < MOST_ROUNDS && points <= MOST_POINTS &&
         points * bytes <= MOST_HELD_BYTES && points * stms <= MOST_STMS;
         points *= 2)
        rounds *= 2;
    return rounds;
}

static void divide_into_tiles(Lowering *l, LookBackScan *s, const Stm *stm)
{
    Terms shape = lower_operands(l, space_shape(s->nest->space));
    TeamPlan plan = {stm, nest_grouping(stm),
                     imp_name(&l->imp, "segments", term_product(TAKE(shape, shape.count - 1))),
                     LAST(shape)};
    s->rounds = choose_rounds(s->nest, plan.grouping.size);
    Term threads =
        imp_let(&l->imp, "threads",
                term_div_up(plan.width, term_size((int64_t)s->rounds * plan.grouping.size)));
    plan.block =
        PLAN(&l->imp, BLOCK, term_size(2 * (int64_t)operands_bytes(nest_neutral(s->nest))));
    plan.team = imp_let(&l->imp, "team", INTRINSIC(POWER_COVERING, threads, plan.block));
    plan.parts = imp_let(&l->imp, "parts", term_max(term_div_up(threads, plan.team), term_size(1)));
    plan.jobs = imp_name(&l->imp, "jobs", term_mul(plan.segments, plan.parts));
    s->plan = plan;
    s->several_parts = term_less(term_size(1), plan.parts);
}

bool lower_scan_by_looking_back(Lowering *l, const Stm *stm)
{
    LookBackScan s = {.nest = exp_nest(&stm->exp)};
    if (!target_can(CAN_AWAIT_BLOCKS) || !target_can(CAN_SHUFFLE) ||
        operand_prim(s.nest->threads) != PRIM_UNIT || stm->attributes & ATTRIBUTE_ACROSS)
        return false;
    EACH (result, s.nest->body->results)
        if (operand_type(result).kind != KIND_NUMBER)
            return false;
    EACH (neutral, nest_neutral(s.nest))
        s.words += prim_bytes(operand_prim(neutral)) == 8 ? 2 : 1;

    divide_into_tiles(l, &s, stm);
    Term words = term_add(term_mul(s.plan.jobs, term_size(s.words)), term_size(1));
    Terms shape =
        LIST(Terms, imp_let(&l->imp, "words", term_select(s.several_parts, words, term_size(0))));
    s.board =
        view_dense(PRIM_I64, storage_allocate(l, "board", PRIM_I64, shape), term_size(0), shape);
    EACH_POINT (l, points, shape)
        view_store(l, view_at(s.board, points->indices), term_size(STATE_EMPTY));
    s.totals = totals_open(l, s.plan);
    IN_KERNEL (l, "scan", team_plan_launch(s.plan))
        scan_tile(l, &s);
    totals_close(l, stm, s.totals);
    storage_release(l, s.board.region);
    return true;
}
