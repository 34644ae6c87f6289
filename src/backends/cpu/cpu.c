/* The two machines, and how they copy and fill arrays, and choose between numbers. */
#include "backends/cpu/cpu.h"

/* ---- One core ---- */

static void move_bytes(Lowering *l, ArrayView to, Term from)
{
    Term bytes = term_mul(term_product(to.shape), term_size(prim_bytes(to.prim)));
    imp_do(&l->imp, INTRINSIC(MOVE, term_reference(view_element(to)), from, bytes));
}

static int unit_dimension(ArrayView view)
{
    for (int i = view.shape.count - 1; i >= 0; i--)
        if (term_is(view_stride(view, i), 1))
            return i;
    return -1;
}

/* For each point of the other dimensions, the matrix of these two. */
static void copy_transposing(Lowering *l, ArrayView to, ArrayView from, int rows, int columns)
{
    Terms others = CLONE(to.shape);
    others.at[rows] = others.at[columns] = term_size(1);
    EACH_POINT (l, points, others)
        imp_do(&l->imp,
               INTRINSIC(TRANSPOSE, term_reference(view_element(view_at(to, points->indices))),
                         view_stride(to, rows),
                         term_reference(view_element(view_at(from, points->indices))),
                         view_stride(from, columns), to.shape.at[rows], to.shape.at[columns],
                         term_size(prim_bytes(to.prim))));
}

static bool cpu_copy(Lowering *l, ArrayView to, ArrayView from)
{
    int columns = unit_dimension(to), rows = unit_dimension(from);
    bool dense = to.strides.count == 0 && from.strides.count == 0;
    bool transposes = rows >= 0 && columns >= 0 && rows != columns;
    if (dense)
        move_bytes(l, to, term_reference(view_element(from)));
    else if (transposes)
        copy_transposing(l, to, from, rows, columns);
    return dense || transposes;
}

/* Whether the value comes from an array's element, or from a fold's flag, in a few steps. */
static bool follows_data(const Var *var, int steps)
{
    const Stm *stm = var->definition;
    if (!stm || stm->exp.kind == EXP_INDEX)
        return stm || var->type.prim == PRIM_BOOL;
    ExpKind kind = stm->exp.kind;
    if (steps > 0 && (kind == EXP_APPLY || kind == EXP_CONVERT || kind == EXP_USE))
        EACH (used, stm_free_vars(stm))
            if (used->type.kind == KIND_NUMBER && follows_data(used, steps - 1))
                return true;
    return false;
}

/* C compilers turn a few `?:` on one condition into a branch, which a processor cannot foresee if
 * it follows the data. So integers are then chosen by a mask. */
static Term cpu_apply(Lowering *l, const Stm *stm)
{
    enum { FURTHEST = 5 };
    const Apply *apply = &stm->exp.apply;
    Prim prim = stm->pattern.at[0]->type.prim;
    const Var *condition = apply->op == SCALAR_SELECT ? apply->arguments.at[0].var : NULL;
    if (!condition || !prim_is_integer(prim) || !follows_data(condition, FURTHEST))
        return lower_apply(l, stm);
    Terms x = lower_operands(l, apply->arguments);
    Term mask = term_apply(SCALAR_NEG, LIST(Terms, term_convert(CONVERT_UNSIGNED, prim, x.at[0])));
    Term change = term_apply(SCALAR_AND, LIST(Terms, mask, term_apply(SCALAR_XOR, DROP(x, 1))));
    return term_apply(SCALAR_XOR, LIST(Terms, x.at[2], change));
}

/* A CPU has no blocks, so what concerns those is 0. */
static void lower_cpu_tunable(Lowering *l, const Stm *stm, Term threads)
{
    Tunable tunable = *(const Tunable *)stm->exp.op.data;
    Term value = tunable == TUNABLE_RESIDENCY ? threads : term_size(0);
    lower_bind(l, stm->pattern.at[0], (Storage){imp_let(&l->imp, "size", value)});
}

static void cpu_op(Lowering *l, const Stm *stm)
{
    if (stm->exp.op.info == &op_tunable)
        return lower_cpu_tunable(l, stm, term_size(1));
    (exp_nest(&stm->exp) ? lower_serial : lower_vector_op)(l, stm);
}

/* ---- Several cores ---- */

/* The rows of a view that fall to a task. */
static ArrayView view_part(ArrayView view, const Task *task)
{
    Terms shape = CLONE(view.shape);
    shape.at[0] = term_sub(task->points.end, task->points.first);
    return (ArrayView){view.prim, view.region,
                       view_at(view, LIST(Terms, task->points.first)).offset, shape, view.strides};
}

/* Memory is slower than arithmetic, but a vector's worth of it moves at once. */
static Term work_of_moving(Terms shape)
{
    return term_real(term_div(term_product(shape), term_size(4)));
}

static bool multicore_copy(Lowering *l, ArrayView to, ArrayView from)
{
    enum { ROWS_TOGETHER = 16 };
    Term work = work_of_moving(to.shape);
    if (work_is_slight(work))
        return cpu_copy(l, to, from);
    IN_TASK(l, task, lower_partition(l, "KZ_EVEN", to.shape.at[0], ROWS_TOGETHER, work))
    view_copy(l, view_part(to, task), view_part(from, task));
    return true;
}

typedef struct {
    Points points;
    Task *task;
} TaskPoints;

static void close_shared_points(Lowering *l, Points *points)
{
    imp_close(&l->imp, points->loops.at[0]);
    task_close(l, ((TaskPoints *)points)->task);
}

static Points *multicore_open_points(Lowering *l, Terms shape)
{
    Term work = work_of_moving(shape);
    if (work_is_slight(work))
        return direct_open_points(l, shape);
    Task *task = task_open(l, lower_partition(l, "KZ_EVEN", shape.at[0], 1, work));
    TaskPoints *shared = NEW(TaskPoints, *direct_open_points(l, shape), task);
    shared->points.loops.at[0]->value = task->points.first;
    shared->points.loops.at[0]->limit = task->points.end;
    shared->points.close = close_shared_points;
    return &shared->points;
}

static void multicore_op(Lowering *l, const Stm *stm)
{
    if (stm->exp.op.info == &op_tunable)
        return lower_cpu_tunable(l, stm, term_threads());
    (exp_nest(&stm->exp) ? lower_forked : lower_vector_op)(l, stm);
}

#define ANY_CPU                                                                                    \
    .is_host = true, .has_pointers = true, .apply = cpu_apply, .load = direct_load,                \
    .store = direct_store, .write = move_bytes, .combine = combine_on_cpu, .report = host_report,  \
    .call = host_call, .run_in_steps = lower_run_in_steps, .fold_in_chunks = lower_fold_in_chunks, \
    .probed = lower_probed

const Machine machine_cpu = {ANY_CPU, .copy = cpu_copy, .open_points = direct_open_points,
                             .op = cpu_op};

const Machine machine_multicore = {ANY_CPU, .worker = &machine_cpu, .copy = multicore_copy,
                                   .open_points = multicore_open_points, .op = multicore_op};
