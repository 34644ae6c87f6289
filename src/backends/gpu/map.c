/* Kernels whose threads work alone: maps, and the filling and copying of arrays. A job is a run of
 * points along the last dimension. It is long on a CPU, and on a GPU one point or one group. */
#include "backends/gpu/gpu.h"

/* The corners of a job's points. */
typedef struct {
    Terms first, end;
} JobBox;

/* Opens a kernel, and in it a loop over boxes of this size, which stays open to its end. */
static JobBox open_jobs(Lowering *l, const char *kind, const Stm *stm, Terms shape, Terms size)
{
    Terms counts = {0};
    EACH_INDEX (i, shape)
        PUSH(counts, imp_name(&l->imp, "count", term_div_up(shape.at[i], size.at[i])));
    Term jobs = imp_let(&l->imp, "jobs", term_bytes(1, counts));
    Term threads =
        PLAN(&l->imp, THREADS, jobs, nest_most_threads(l, stm ? exp_nest(&stm->exp) : NULL));
    Term block = PLAN(&l->imp, BLOCK, term_size(0));
    KernelBuilder *k = kernel_open(l, kind, (Launch){threads, block, term_bytes(1, shape), stm});

    l->guard = imp_open(&l->imp, (ImpStm){STM_GUARD});
    imp_open(&l->imp,
             (ImpStm){STM_IF, .value = term_and(term_less(THREAD, threads), k->none_failed)});
    StridedRange range = range_of_member(l, jobs, THREAD, threads, false);
    Term job = term_counter("job");
    imp_open(&l->imp, (ImpStm){STM_FOR, job, range.first, range.end, range.stride});
    JobBox box = {kernel_unflatten(l, job, counts, true)};
    EACH_INDEX (i, shape) {
        Term first = box.first.at[i] =
            imp_name(&l->imp, "first", term_mul(box.first.at[i], size.at[i]));
        Term end = term_add(first, size.at[i]);
        PUSH(box.end,
             term_is(size.at[i], 1) ? end : imp_let(&l->imp, "end", term_min(end, shape.at[i])));
    }
    return box;
}

static Terms job_size(Lowering *l, Terms shape, Term group)
{
    Terms size = {0};
    while (size.count < shape.count - 1)
        PUSH(size, term_size(1));
    PUSH(size, PLAN(&l->imp, RUN, term_bytes(1, shape), LAST(shape), group));
    return size;
}

/* ---- Filling ---- */

static void close_fill(Lowering *l, Points *points)
{
    (void)points;
    kernel_close(l);
}

Points *gpu_open_points(Lowering *l, Terms shape)
{
    JobBox box = open_jobs(l, "fill", NULL, shape, job_size(l, shape, term_size(1)));
    Term index = term_counter("i"), first = LAST(box.first);
    Term end = term_select(ON_CPU, LAST(box.end), term_add(first, term_size(1)));
    imp_open(&l->imp, (ImpStm){STM_FOR, index, first, end, term_size(1)});
    LAST(box.first) = index;
    return NEW(Points, box.first, close_fill);
}

/* ---- Maps ---- */

/* Opens a loop over the box's rows, with all counters but the last bound. */
static void open_rows(Lowering *l, const Nest *nest, JobBox box, int rows, bool whole)
{
    int across = nest->space.count - 2;
    lower_bind_all(l, TAKE(nest->space, across + 1), box.first);
    if (rows == 1)
        return;
    Term row = term_counter("row"), first = box.first.at[across];
    Term count = whole ? term_size(rows) : term_sub(box.end.at[across], first);
    imp_open(&l->imp, (ImpStm){STM_FOR, row, term_size(0), count, term_size(1),
                               .hint = whole ? HINT_UNROLLED : HINT_SHORT_ON_GPU});
    lower_bind(l, nest->space.at[across], (Storage){imp_let(&l->imp, "i", term_add(first, row))});
}

static Term job_is_whole(JobBox box, int rows, int group)
{
    Term whole = term_and(term_not(ON_CPU), term_less(term_size(group - 1),
                                                      term_sub(LAST(box.end), LAST(box.first))));
    int across = box.first.count - 2;
    if (rows == 1)
        return whole;
    return term_and(
        whole, term_less(term_size(rows - 1), term_sub(box.end.at[across], box.first.at[across])));
}

void lower_segmap(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Terms shape = lower_operands(l, space_shape(nest->space));
    Interior interior = lower_interior(l, stm);
    Grouping g = nest_grouping(interior.stm ? interior.stm : stm);
    int rows = nest->group.count > 1 ? nest->group.at[0] : 1;
    Terms size =
        job_size(l, shape, term_select(grouping_is_aligned(l, g), term_size(g.size), term_size(1)));
    if (rows > 1)
        size.at[size.count - 2] = imp_let(
            &l->imp, "rows",
            term_select(term_equal(LAST(size), term_size(g.size)), term_size(rows), term_size(1)));

    JobBox box = open_jobs(l, "map", stm, shape, size);
    if (g.size > 1) {
        Term inside = interior.stm ? box_holds(interior.lower, interior.upper, box.first, box.end)
                                   : term_truth(true);
        IMP_IF (&l->imp, term_and(job_is_whole(box, rows, g.size), inside)) {
            open_rows(l, nest, box, rows, true);
            group_run(l, g, LAST(box.first), (FoldState){0});
        }
        imp_open_else(&l->imp);
    } else {
        LAST(box.end) = term_select(ON_CPU, LAST(box.end), term_add(LAST(box.first), term_size(1)));
    }
    open_rows(l, nest, box, rows, false);
    lower_run(l, stm, interior, LAST(box.first), LAST(box.end), (FoldState){0});
    kernel_close(l);
}
