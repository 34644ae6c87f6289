/* Lowers a nest for several threads. Its points are cut into parts, which tasks run:
 *
 *     map          each part on its own
 *     reduction    each part leaves a total, and the host folds those in order
 *     scan         each part hands a total on to the next (relay.c)
 *
 * Histograms and accumulators are in contention.c. */
#include "backends/cpu/cpu.h"

/* ---- Forking ---- */

static const char *sharing_of(const Fork *f)
{
    if (f->nest->after.body)
        return "KZ_RELAYED";
    if (f->outputs.count > 0 || f->nest->step > MOST_LANES)
        return "KZ_COSTLY";
    return f->work.is_uneven ? "KZ_UNEVEN" : "KZ_EVEN";
}

static Term count_totals(const Fork *f)
{
    return term_add(f->chunks.parts ?: f->partition.parts, term_size(f->nest->after.body != NULL));
}

static void allocate_totals(Lowering *l, Fork *f)
{
    Terms shape = LIST(Terms, count_totals(f));
    EACH (total, stm_totals(f->stm)) {
        Storage storage = total->type.prim == PRIM_UNIT
                              ? (Storage){0}
                              : storage_allocate(l, "totals", total->type.prim, shape);
        PUSH(f->totals, view_dense(total->type.prim, storage, term_size(0), shape));
    }
    if (f->nest->after.body)
        views_store(l, f->totals, term_size(0), lower_operands(l, nest_neutral(f->nest)));
}

static void gather_totals(Lowering *l, const Fork *f, Storages results)
{
    Terms running = views_load(l, f->totals, term_size(0));
    Term part = term_variable("part", IMP_SIZE);
    if (!f->nest->after.body && running.count > 0)
        IMP_FOR (&l->imp, part, term_size(1), count_totals(f), term_size(1))
            lower_fold_step(l, f->nest, running, views_load(l, f->totals, part));
    storages_assign(l, results, storages_of(running));
    views_release(l, f->totals);
}

static void fold_part(Lowering *l, const Fork *f, const Task *task)
{
    if (!f->chunks.parts)
        return views_store(l, f->totals, PART, lower_part_total(l, f->stm, PART, task->points));
    Term chunk = term_variable("chunk", IMP_SIZE);
    IMP_FOR (&l->imp, chunk, task->points.first, task->points.end, term_size(1))
        views_store(l, f->totals, chunk,
                    lower_part_total(l, f->stm, chunk, lower_part(l, f->chunks, chunk)));
}

static void partition_nest(Lowering *l, Fork *f)
{
    f->chunks = lower_chunks(l, f->stm);
    Term width = lower_operand(l, f->nest->space.at[0]->limit), points = f->chunks.parts ?: width;
    f->partition = lower_partition(l, sharing_of(f), points,
                                   f->chunks.parts ? 1 : nest_unit(f->nest), f->work.plain);
    if (f->nest->after.body)
        imp_assign(
            &l->imp, f->partition.parts,
            INTRINSIC(RELAYED_PARTS, f->partition.parts, width, partition_units(f->partition)));
    else
        shared_outputs_fix_parts(l, f->outputs, f->partition, f->work);
}

static void fork_nest(Lowering *l, Fork *f, Storages results)
{
    partition_nest(l, f);
    shared_outputs_prepare(l, f->outputs, f->partition, f->work);
    if (f->leaves_it_inside)
        IMP_IF (&l->imp, f->leaves_it_inside)
            imp_assign(&l->imp, f->partition.parts, term_size(1));
    allocate_totals(l, f);
    IN_TASK(l, task, f->partition)
    {
        if (f->leaves_it_inside)
            l->machine = task->host.machine;
        shared_outputs_enter(l, f->outputs, f->partition);
        (f->nest->after.body ? relay_part : fold_part)(l, f, task);
    }
    shared_outputs_merge(l, f->outputs, f->partition);
    gather_totals(l, f, results);
}

/* ---- Choosing a level ---- */

static bool may_be_wide(const Stm *stm, void *unused)
{
    enum { WIDE = 1024 };
    const Nest *nest = exp_nest(&stm->exp);
    Operand width = nest ? nest->space.at[0]->limit : operand_size(0);
    (void)unused;
    return stm->exp.kind == EXP_CALL || width.var || width.constant.integer >= WIDE;
}

static void lower_on_one_core(Lowering *l, const Stm *stm)
{
    const Machine *team = l->machine;
    l->machine = team->worker;
    lower_serial(l, stm);
    l->machine = team;
}

/* A nest with fewer points than threads runs in order, and leaves them to the nests inside it. A
 * small one has a second copy for that. In a large one the inner nests always ask for parts, and
 * get one when the outer has forked. The level that forks decides the order in which floats are
 * accumulated, so if any are, the threads have no say in it. */
void lower_forked(Lowering *l, const Stm *stm)
{
    enum { FEW_POINTS = 8, MANY_POINTS = 256, SMALL_BODY = 150 };
    Fork f = {stm, exp_nest(&stm->exp)};
    Operand width = f.nest->space.at[0]->limit;
    if ((stm->attributes & ATTRIBUTE_SEQUENTIAL) || f.nest->space.count > 1 ||
        stm_contains(stm, stm_is_trace, NULL))
        return lower_on_one_core(l, stm);
    f.work = nest_work(l, stm);
    if (work_is_slight(f.work.plain) || !find_shared_outputs(l, stm, &f.outputs))
        return lower_on_one_core(l, stm);
    bool has_inner = f.nest->step == 0 && body_contains(f.nest->body, may_be_wide, NULL);
    if (has_inner && (stm->attributes & ATTRIBUTE_SEQUENTIAL_OUTER))
        return lower_serial(l, stm);

    Storages results = storages_declare(l, stm_totals(stm));
    bool may_be_few = has_inner && (width.var || width.constant.integer < MANY_POINTS) &&
                      !(stm->attributes & (ATTRIBUTE_SEQUENTIAL_INNER | ATTRIBUTE_SCHEDULED));
    Term is_few = term_less(lower_operand(l, width),
                            stm_combines_floats(stm) ? term_size(FEW_POINTS) : term_threads());
    if (may_be_few && body_size(f.nest->body) > SMALL_BODY && f.outputs.count == 0)
        f.leaves_it_inside = is_few;
    if (may_be_few && !f.leaves_it_inside) {
        IMP_IF (&l->imp, is_few) {
            lower_serial(l, stm);
            storages_assign(l, results, lower_storages(l, operands_of(stm_totals(stm))));
        }
        IMP_ELSE (&l->imp)
            fork_nest(l, &f, results);
    } else {
        fork_nest(l, &f, results);
    }
    EACH_INDEX (i, results)
        lower_bind(l, stm_totals(stm).at[i], results.at[i]);
}
