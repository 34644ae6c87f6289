/* Scans in one pass. A team takes a part of a segment in some rounds, in each of which every thread
 * takes one group of points, so that neighbours touch neighbouring memory:
 *
 *   1. each thread runs the body at its points, keeps the results, and folds each group;
 *   2. those totals are scanned in shared memory, where a thread takes consecutive ones, so that it
 *      needs only one scan across the team;
 *   3. the block looks back for what precedes its part;
 *   4. each thread runs `after` at its points.
 *
 * The code for whole groups is unrolled. A segment may end in a ragged one, whose points a loop
 * takes one by one, and whose body runs again in step 4. */
#include "backends/gpu/gpu.h"
#include "ir/filter.h"
#include "ir/slice.h"

typedef struct {
    TeamPlan plan;
    const Nest *nest;
    const Nest *local; /* whose folds serve within a part */
    int rounds;
    bool recomputes; /* the results of the body, from its loads, rather than hold them */
    Compaction compaction;
    Board board;
    ArrayViews totals; /* none if they are not used */
    /* In the kernel: */
    ThreadPosition position;
    Term origin;        /* the thread's first point */
    ArrayViews loaded;  /* by round and member */
    ArrayViews results; /* of the body, likewise */
    ArrayViews groups; /* shared, by round and lane: each one's total, and later what precedes it */
    Terms earlier;     /* the fold of all earlier parts */
} PartScan;

/* A count within one part fits in 32 bits. */
static const Nest *local_nest(const Nest *nest)
{
    Nest *local = NEW(Nest);
    Operands zero = LIST(Operands, operand_constant(scalar_of_integer(PRIM_I32, 0)));
    for (int i = 0; i < nest_fed_count(nest); i++) {
        if (!scan_counted_flag(nest, i).var)
            return nest;
        PUSH(local->folds, (Fold){lambda_of_scalar_op(SCALAR_ADD, PRIM_I32), zero});
    }
    return local;
}

/* Between the values of the nest's folds and those of the local ones. */
static Terms converted_for(const Nest *nest, Terms values)
{
    Terms converted = {0};
    EACH (neutral, nest_neutral(nest))
        PUSH(converted,
             term_convert(CONVERT_UNSIGNED, operand_prim(neutral), values.at[converted.count]));
    return converted;
}

/* ---- A thread's points ---- */

static Term slot_of(const PartScan *s, Term round, Term member)
{
    return term_add(term_mul(round, term_size(s->plan.grouping.size)), member);
}

static Term round_start(const PartScan *s, Term round)
{
    return term_add(s->origin, slot_of(s, term_mul(round, s->position.team), term_size(0)));
}

static Term is_whole(const PartScan *s, Term round)
{
    Term last = term_add(round_start(s, round), term_size(s->plan.grouping.size - 1));
    return term_less(last, s->plan.width);
}

static Term group_of(const PartScan *s, Term round)
{
    Term leader = term_sub(THREAD_IN_BLOCK, s->position.lane);
    return term_add(term_add(term_mul(leader, term_size(s->rounds)), s->position.lane),
                    term_mul(round, s->position.team));
}

/* Binds the counter and the grouped loads, in a whole group. */
static void bind_point(Lowering *l, const PartScan *s, Term round, Term member)
{
    Term index = imp_let(&l->imp, "i", term_add(round_start(s, round), member));
    lower_bind(l, LAST(s->nest->space), (Storage){index});
    lower_bind_all(l, s->plan.grouping.loaded, views_load(l, s->loaded, slot_of(s, round, member)));
}

#define EACH_WHOLE_ROUND(l, s, round)            \
    IMP_UNROLLED (&(l)->imp, round, (s)->rounds) \
        IMP_IF (&(l)->imp, is_whole(s, round))

#define IN_RAGGED_ROUND(l, s, round)                                                      \
    IMP_IF (&(l)->imp, term_not(is_whole(s, term_size((s)->rounds - 1))))                 \
        IMP_ROLLED (&(l)->imp, round, term_size(0), term_size((s)->rounds), term_size(1)) \
            IMP_IF (&(l)->imp, term_not(is_whole(s, round)))

/* ---- The body ---- */

/* Gives its results, with the types in which they are held. */
static Terms run_body(Lowering *l, const PartScan *s, const Body *body)
{
    lower_stms(l, body->stms);
    Terms results = lower_operands(l, body->results), fed = converted_for(s->local, results);
    return CONCAT(fed, DROP(results, fed.count));
}

static void fetch_groups(Lowering *l, const PartScan *s, Term end)
{
    Term round = term_counter("round");
    EACH_WHOLE_ROUND (l, s, round)
        group_fetch(l, s->plan.grouping, round_start(s, round), end, s->loaded,
                    slot_of(s, round, term_size(0)));
}

static void fold_whole_groups(Lowering *l, const PartScan *s, ArrayViews totals)
{
    Grouping g = s->plan.grouping;
    Term round = term_counter("round"), member = term_counter("member");
    IMP_IF (&l->imp, grouping_is_aligned(l, g))
        fetch_groups(l, s, NULL);
    IMP_ELSE (&l->imp)
        fetch_groups(l, s, s->plan.width);
    EACH_WHOLE_ROUND (l, s, round) {
        Terms total = lower_neutral(l, s->local);
        IMP_UNROLLED (&l->imp, member, g.size) {
            bind_point(l, s, round, member);
            Terms results = run_body(l, s, exp_nest(&g.rest->exp)->body);
            views_store(l, s->results, slot_of(s, round, member), results);
            IMP_IF (&l->imp, term_equal(member, term_size(0)))
                terms_assign(l, total, TAKE(results, total.count));
            IMP_ELSE (&l->imp)
                lower_fold_step(l, s->local, total, results);
        }
        views_store(l, totals, round, total);
    }
}

static void fold_ragged_group(Lowering *l, const PartScan *s)
{
    Term round = term_counter("round"), index = term_counter("i");
    IN_RAGGED_ROUND (l, s, round) {
        Terms total = lower_neutral(l, s->local);
        lower_bind(l, LAST(s->nest->space), (Storage){index});
        IMP_ROLLED (&l->imp, index, round_start(s, round), s->plan.width, term_size(1))
            lower_fold_step(l, s->local, total, run_body(l, s, s->nest->body));
        views_store(l, s->groups, group_of(s, round), total);
    }
}

/* Fills in `groups`, and gives whether the thread has come through without a failure. */
static Term fold_groups(Lowering *l, const PartScan *s)
{
    Operands neutral = nest_neutral(s->local);
    ArrayViews totals = kernel_private_like(l, neutral, term_size(s->rounds));
    Term round = term_counter("round"), intact = imp_zeroed(&l->imp, "intact", IMP_TRUTH);
    IMP_UNROLLED (&l->imp, round, s->rounds)
        views_store(l, totals, round, lower_operands(l, neutral));
    PHASE (l, s->position.active) {
        fold_whole_groups(l, s, totals);
        imp_assign(&l->imp, intact, term_truth(true));
    }
    IMP_UNROLLED (&l->imp, round, s->rounds)
        views_store(l, s->groups, group_of(s, round), views_load(l, totals, round));
    if (s->plan.grouping.size > 1)
        PHASE (l, intact)
            fold_ragged_group(l, s);
    kernel_barrier(l);
    return intact;
}

/* ---- The groups' totals ---- */

/* Folds in the thread's consecutive groups. If it `scans`, each gets what precedes it. */
static void run_groups(Lowering *l, const PartScan *s, Terms running, bool scans)
{
    Term step = term_counter("step");
    IMP_UNROLLED (&l->imp, step, s->rounds) {
        Term group = term_add(term_mul(THREAD_IN_BLOCK, term_size(s->rounds)), step);
        Terms total = views_load(l, s->groups, group);
        if (scans)
            views_store(l, s->groups, group, running);
        lower_fold_step(l, s->local, running, total);
    }
}

/* Gives the fold of all earlier parts. A segment has several only if each has a whole block. */
static Terms scan_groups(Lowering *l, const PartScan *s, TeamScan scanned)
{
    ThreadPosition position = s->position;
    ArrayViews found = kernel_shared_like(l, nest_neutral(s->nest), term_size(1));
    Term row = warp_row(l, position);
    IMP_IF (&l->imp, term_and(s->board.is_used, term_less(position.lane, row))) {
        Terms total = lower_neutral(l, s->nest);
        PHASE (l, position.active)
            terms_assign(l, total, converted_for(s->nest, team_prefix(l, scanned, position.team)));
        Terms earlier = board_exchange(l, &s->board, position, total);
        IMP_IF (&l->imp, term_equal(position.lane, term_size(0)))
            views_store(l, found, term_size(0), earlier);
    }
    PHASE (l, position.active)
        run_groups(l, s, team_prefix(l, scanned, position.lane), true);
    kernel_barrier(l);
    Terms earlier = lower_neutral(l, s->nest);
    IMP_IF (&l->imp, s->board.is_used)
        terms_assign(l, earlier, views_load(l, found, term_size(0)));
    return earlier;
}

/* ---- After ---- */

/* The nest without those loads in `after` that repeat grouped ones. It binds their values. */
static const Stm *without_repeated_loads(Lowering *l, const Stm *stm, Vars loaded)
{
    Nest nest = *exp_nest(&stm->exp);
    Vars repeated = {0};
    EACH (again, nest.after.body->stms) {
        EACH (var, loaded) {
            if (exp_equal(&again->exp, &var->definition->exp)) {
                lower_bind(l, again->pattern.at[0], lower_storage(l, operand_of(var)));
                APPEND(repeated, again->pattern);
            }
        }
    }
    nest.after.body = body_without(nest.after.body, repeated);
    return stm_with_nest(stm, nest);
}

static void run_after(Lowering *l, const PartScan *s, Terms results, FoldState state)
{
    Terms fed = converted_for(s->nest, results);
    lower_point_end(l, without_repeated_loads(l, s->compaction.rest, s->plan.grouping.loaded),
                    storages_of(CONCAT(fed, DROP(results, fed.count))), state);
    if (s->compaction.values.count > 0)
        IMP_IF (&l->imp, term_less(term_size(0), fed.at[0]))
            compaction_keep(l, &s->compaction, state.running.at[0]);
}

/* The fold of all earlier parts, and of so much of this one. */
static Terms running_with(Lowering *l, const PartScan *s, Terms within)
{
    Terms running = lower_running(l, s->earlier);
    lower_fold_step(l, s->nest, running, converted_for(s->nest, within));
    return running;
}

static Terms running_at_end(Lowering *l, const PartScan *s, TeamScan scanned)
{
    return running_with(l, s, team_prefix(l, scanned, s->position.team));
}

static void finish_whole_groups(Lowering *l, const PartScan *s)
{
    Grouping g = s->plan.grouping;
    ArrayViews mapped = kernel_private_like(l, g.size > 1 ? nest_mapped(s->nest) : (Operands){0},
                                            term_size(g.size));
    Term round = term_counter("round"), member = term_counter("member");
    EACH_WHOLE_ROUND (l, s, round) {
        Terms running = running_with(l, s, views_load(l, s->groups, group_of(s, round)));
        IMP_UNROLLED (&l->imp, member, g.size) {
            bind_point(l, s, round, member);
            run_after(l, s,
                      s->recomputes ? run_body(l, s, exp_nest(&g.rest->exp)->body)
                                    : views_load(l, s->results, slot_of(s, round, member)),
                      (FoldState){running, .outputs = views_at(mapped, member)});
        }
        IMP_IF (&l->imp, grouping_is_aligned(l, g))
            group_flush(l, g, round_start(s, round), NULL, mapped);
        IMP_ELSE (&l->imp)
            group_flush(l, g, round_start(s, round), s->plan.width, mapped);
    }
}

static void finish_ragged_group(Lowering *l, const PartScan *s)
{
    Term round = term_counter("round"), index = term_counter("i");
    IN_RAGGED_ROUND (l, s, round) {
        Terms running = running_with(l, s, views_load(l, s->groups, group_of(s, round)));
        lower_bind(l, LAST(s->nest->space), (Storage){index});
        IMP_ROLLED (&l->imp, index, round_start(s, round), s->plan.width, term_size(1))
            run_after(l, s, run_body(l, s, s->nest->body), (FoldState){running});
    }
}

/* ---- The kernel ---- */

/* A body's results, with the types in which they are held. */
static Operands held_results(const PartScan *s)
{
    return CONCAT(nest_neutral(s->local), DROP(s->nest->body->results, nest_fed_count(s->nest)));
}

static void take_part(Lowering *l, PartScan *s)
{
    Term rounds = term_size(s->rounds), zero = term_size(0), slots = slot_of(s, rounds, zero);
    ThreadPosition position = s->position = board_take_job(l, &s->board);
    Term earlier = term_mul(term_mul(position.part, position.team), rounds);
    s->origin = imp_let(&l->imp, "origin", slot_of(s, term_add(earlier, position.lane), zero));
    team_bind_segment(l, s->nest, position);
    s->loaded = kernel_private_like(l, operands_of(s->plan.grouping.loaded), slots);
    s->results = kernel_private_like(l, held_results(s), slots);
    s->groups = kernel_shared_like(l, nest_neutral(s->local), term_mul(s->plan.block, rounds));
}

static void scan_part(Lowering *l, PartScan *s)
{
    take_part(l, s);
    ThreadPosition position = s->position;
    Term intact = fold_groups(l, s);
    Terms running = lower_neutral(l, s->local);
    PHASE (l, position.active)
        run_groups(l, s, running, false);
    TeamScan scanned = team_scan(l, s->local, position, running);
    s->earlier = scan_groups(l, s, scanned);
    bool compacts = s->compaction.values.count > 0;
    if (compacts)
        compaction_open(l, &s->compaction, slot_of(s, s->groups.at[0].shape.at[0], term_size(0)),
                        s->earlier.at[0]);
    PHASE (l, intact) {
        finish_whole_groups(l, s);
        if (s->plan.grouping.size > 1)
            finish_ragged_group(l, s);
    }
    if (compacts)
        kernel_barrier(l);
    PHASE (l, position.active) {
        Term ends = term_and(term_equal(position.lane, term_size(0)),
                             term_equal(term_add(position.part, term_size(1)), s->plan.parts));
        if (compacts)
            compaction_close(l, &s->compaction, position, running_at_end(l, s, scanned).at[0]);
        if (s->totals.count > 0)
            IMP_IF (&l->imp, ends)
                views_store(l, s->totals, position.segment, running_at_end(l, s, scanned));
    }
}

/* ---- On the host ---- */

/* For each thread. */
static int shared_bytes(const PartScan *s, int rounds)
{
    return (rounds + 2) * operands_bytes(nest_neutral(s->local)) +
           rounds * s->plan.grouping.size * operands_bytes(s->compaction.values);
}

static int register_bytes(Operands values)
{
    int bytes = 0;
    EACH (value, values)
        bytes += prim_bytes(operand_prim(value)) > 4 ? 8 : 4;
    return bytes;
}

/* If that takes only a little arithmetic, and saves registers. */
static bool should_recompute(const PartScan *s)
{
    enum { MOST_STMS = 16 };
    Grouping g = s->plan.grouping;
    const Body *rest = exp_nest(&g.rest->exp)->body;
    EACH (stm, rest->stms)
        if (stm->exp.kind != EXP_APPLY && stm->exp.kind != EXP_CONVERT)
            return false;
    return rest->stms.count <= MOST_STMS &&
           register_bytes(operands_of(g.loaded)) < register_bytes(held_results(s));
}

/* As many as registers, shared memory, and the patience of the device's compiler allow. */
static int choose_rounds(const PartScan *s)
{
    enum { MOST_HELD_BYTES = 192, MOST_SHARED_BYTES = 160 };
    enum { MOST_POINTS = 32, MOST_STMS = 700, MOST_ROUNDS = 8 };
    const Nest *nest = s->nest;
    int rounds = 1, stms = body_size(nest->body) + body_size(nest->after.body);
    int bytes = register_bytes(operands_of(s->plan.grouping.loaded));
    if (!s->recomputes && bytes < register_bytes(held_results(s)))
        bytes = register_bytes(held_results(s));
    EACH (fold, nest->folds)
        stms += 2 * body_size(fold.op.body);
    for (int points = 2 * s->plan.grouping.size;
         nest_is_light(nest) && rounds < MOST_ROUNDS && points <= MOST_POINTS &&
         points * bytes <= MOST_HELD_BYTES && points * stms <= MOST_STMS &&
         shared_bytes(s, 2 * rounds) <= MOST_SHARED_BYTES;
         points *= 2)
        rounds *= 2;
    return rounds;
}

static void divide_into_parts(Lowering *l, PartScan *s, const Stm *stm)
{
    Terms shape = lower_operands(l, space_shape(s->nest->space));
    TeamPlan *plan = &s->plan;
    *plan = (TeamPlan){stm, nest_grouping(stm),
                       imp_name(&l->imp, "segments", term_product(TAKE(shape, shape.count - 1))),
                       LAST(shape)};
    s->recomputes = should_recompute(s);
    s->rounds = choose_rounds(s);
    Term threads =
        imp_let(&l->imp, "threads",
                term_div_up(plan->width, term_size((int64_t)s->rounds * plan->grouping.size)));
    plan->block = PLAN(&l->imp, BLOCK, term_size(shared_bytes(s, s->rounds)));
    plan->team = imp_let(&l->imp, "team", INTRINSIC(POWER_COVERING, threads, plan->block));
    plan->parts =
        imp_let(&l->imp, "parts", term_max(term_div_up(threads, plan->team), term_size(1)));
    plan->jobs = imp_name(&l->imp, "jobs", term_mul(plan->segments, plan->parts));
}

bool lower_scan_in_one_pass(Lowering *l, const Stm *stm)
{
    PartScan s = {.nest = exp_nest(&stm->exp)};
    if (!target_can(CAN_AWAIT_BLOCKS) || !target_can(CAN_SHUFFLE) ||
        operand_prim(s.nest->threads) != PRIM_UNIT || stm->attributes & ATTRIBUTE_ACROSS)
        return false;
    EACH (result, s.nest->body->results)
        if (operand_type(result).kind != KIND_NUMBER)
            return false;

    s.local = local_nest(s.nest);
    s.compaction = compaction_find(l, stm);
    divide_into_parts(l, &s, stm);
    s.board = board_open(l, s.plan);
    if (var_set_has_any(&l->used, stm_totals(stm)))
        s.totals = totals_open(l, s.plan);
    IN_KERNEL (l, "scan", team_plan_launch(s.plan))
        scan_part(l, &s);
    totals_close(l, stm, s.totals);
    storage_release(l, s.board.words.region);
    return true;
}
