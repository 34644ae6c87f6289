/* The passes that apply the GPU's policy, and its schedules for what a kernel only reads. */
#include "ir/slice.h"
#include "ir/tables/aliases.h"
#include "ir/target.h"
#include "passes/pass.h"
#include "passes/schedule/gpu_policy.h"

/* ---- What every point reads ---- */

static Stms common_loads(const PlainKernel *k, const Body *body, Vars counters)
{
    Stms loads = {0};
    EACH (stm, body->stms) {
        bool suits = stm_is_load(stm) &&
                     !operand_varies_with_any(k->nest.accesses, operand_of(stm->pattern.at[0]),
                                              k->nest.parallel);
        EACH (counter, counters)
            suits = suits && load_stride(k->nest.accesses, stm, counter) != STRIDE_ZERO;
        if (suits)
            PUSH(loads, stm);
    }
    return loads;
}

/* A block takes a run of points. A CPU's caches need no such help. */
static const char *split_runs(Schedule *s, const PlainKernel *k, int points_each)
{
    schedule_require(s, operand_size(1), emit_tunable(&s->sizes, TUNABLE_COALESCING));
    schedule_name(s, LAST(k->nest.parallel), "i");
    const char *i = schedule_coalesce(s, schedule_names(s, k->nest.parallel, "i"));
    schedule_add(
        s, step_split(i, "I", operand_size((int64_t)points_each * current_target.block_threads)));
    return i;
}

static bool reads_own_element(const PlainKernel *k)
{
    EACH (stm, k->nest.parallel.count == 1 ? k->nest.point->stms : (Stms){0})
        if (stm_is_load(stm) &&
            load_stride(k->nest.accesses, stm, k->nest.parallel.at[0]) == STRIDE_UNIT)
            return true;
    return false;
}

/* All pairs: each thread fetches one element of a sequence, and then goes through them all. If
 * that takes little work, it does so for two points, which share each load. */
static const Body *tile_stream(const PlainKernel *k)
{
    enum { MOST_BYTES = 64, MOST_STMS = 300, SHORTEST = 64, SHORT_TERM = 48 };
    Axis fold;
    bool found = false;
    EACH (stm, k->nest.folded.count > 0 ? k->nest.point->stms : (Stms){0})
        found = found || (stm_is_axis(stm, &fold) && fold.counter == k->nest.folded.at[0]);
    int bytes = found ? loads_bytes(common_loads(k, fold.body, LIST(Vars, fold.counter))) : 0;
    if (bytes == 0 || bytes > MOST_BYTES || body_size(fold.body) > MOST_STMS ||
        (uint64_t)operand_bound(fold.counter->limit) < SHORTEST)
        return NULL;
    Schedule *s = begin_schedule(k);
    require_side(s, fold.counter->limit, 4);
    Strings along = LIST(Strings, schedule_name(s, fold.counter, "k"));
    schedule_add(s, step_serialise(along.at[0]));
    Strings points = LIST(Strings, split_runs(s, k, body_size(fold.body) <= SHORT_TERM ? 2 : 1));
    if (reads_own_element(k))
        schedule_add(s, step_stage(points.at[0], points, points));
    schedule_add(s, step_split(along.at[0], "K", operand_size(current_target.block_threads)));
    schedule_hoist(s, points, "K");
    schedule_add(s, step_stage(points.at[0], along, along));
    schedule_add(s, step_bind(LIST(Strings, "I"), 0));
    return schedule_follow(s, "has what every point reads go through shared memory");
}

/* As when points are compared with centres. A larger table would leave room for too few blocks. */
static const Body *tile_table(const PlainKernel *k)
{
    enum { MOST_BYTES = 16384 };
    Vars folded = k->nest.folded;
    int bytes = folded.count > 1 ? loads_bytes(common_loads(k, k->nest.term, folded)) : 0;
    if (bytes == 0)
        return NULL;
    Schedule *s = begin_schedule(k);
    require_side(s, schedule_extent(s, k->nest.parallel), 1);
    schedule_require(s, schedule_extent(s, folded), operand_size(MOST_BYTES / bytes));
    Strings table = schedule_names(s, folded, "k");
    schedule_add(s, step_stage(split_runs(s, k, 1), table, table));
    schedule_add(s, step_bind(LIST(Strings, "I"), 0));
    return schedule_follow(s, "keeps a small array that every point reads in shared memory");
}

/* ---- Reading against the layout ---- */

static const Body *tile_transposition(const PlainKernel *k)
{
    const LoopNest *nest = &k->nest;
    Var *across = find_transposition(nest), *along = LAST(nest->parallel);
    if (!across)
        return NULL;
    int bytes = 0;
    EACH (load, nest->loads)
        if (load_stride(nest->accesses, load, across) == STRIDE_UNIT)
            bytes += loads_bytes(LIST(Stms, load));
    Schedule *s = begin_schedule(k);
    require_side(s, across->limit, 1);
    require_side(s, along->limit, 1);
    const char *i = schedule_name(s, across, "i"), *j = schedule_name(s, along, "j");
    Strings batch = arrange(s, k, LIST(Strings, i, j));
    split_squares(s, i, j, bytes <= 4 ? 64 : 32);
    schedule_add(s, step_stage(i, LIST(Strings, i, j), LIST(Strings, j, i)));
    schedule_add(s, step_bind(CONCAT(batch, LIST(Strings, "I", "J")), 0));
    return schedule_follow(s, "runs in squares, which are transposed in shared memory");
}

/* ---- The passes ---- */

typedef VEC(Strategy *) Strategies;

typedef struct {
    Copier copier;
    Strategies strategies;  /* the best first */
    bool outranks_versions; /* a schedule comes ahead of all the versions of its map */
    StringMap thresholds;
} GpuPolicy;

/* Of a map in several versions, the one with a thread for each point. Else the statement itself. */
static const Stm *general_version(const Stm *stm)
{
    if (stm->exp.kind != EXP_BRANCH || !(stm->attributes & ATTRIBUTE_SHORTCUT))
        return stm;
    const Body *last = LAST(stm->exp.branch.arms).body;
    return last->stms.count == 1 &&
                   operands_equal(last->results, operands_of(last->stms.at[0]->pattern))
               ? general_version(last->stms.at[0])
               : stm;
}

static void plan_stm(Copier *c, const Stm *stm)
{
    GpuPolicy *p = (GpuPolicy *)c;
    const Stm *kernel = p->outranks_versions ? general_version(stm) : stm;
    if (!exp_as_op(&kernel->exp, &op_segmap) || kernel->attributes & ATTRIBUTE_SCHEDULED ||
        kernel->pattern.count == 0)
        return copy_stm(c, stm);
    const Body *plain = NEW(Body, LIST(Stms, stm), operands_of(stm->pattern));
    PlainKernel k = {c->builder->lore, kernel, classify_nest(kernel, (Vars){0}), &p->thresholds,
                     plain};
    for (int i = p->strategies.count - 1; i >= 0; i--)
        k.otherwise = p->strategies.at[i](&k) ?: k.otherwise;
    if (k.otherwise == plain)
        copy_stm(c, stm);
    else
        copy_scheduled(c, stm, k.otherwise);
}

static const Program *plan_with(const Program *program, Strategies strategies,
                                bool outranks_versions)
{
    const Lore *lore = lore_with(&lore_kernels, &table_aliases);
    GpuPolicy p = {*copier_new(NEW(Builder, lore)), strategies, outranks_versions};
    p.copier.statement = plan_stm;
    if (!lore_carries(program->lore, &table_aliases))
        program = program_in_lore(program, lore);
    return copy_program(&p.copier, program);
}

/* Rows and split sums are tried ahead of all the versions that extraction has made of a map. */
static const Program *schedule_gpu(const Program *program)
{
    program = plan_with(program,
                        LIST(Strategies, tile_short_products, tile_long_products, tile_short_rows,
                             tile_long_rows, tile_split_contraction),
                        true);
    return plan_with(
        program,
        LIST(Strategies, tile_large_contraction, tile_small_product, tile_small_contraction),
        false);
}

/* These come after `lay-out`, whose copies they speed up, and whose rows they leave in place. */
static const Program *stage_reads(const Program *program)
{
    return plan_with(program, LIST(Strategies, tile_stream, tile_table, tile_transposition), false);
}

const Pass pass_schedule_gpu = {"schedule-gpu", "kernels", NULL, schedule_gpu};
const Pass pass_stage_reads = {"stage-reads", "kernels", NULL, stage_reads};
