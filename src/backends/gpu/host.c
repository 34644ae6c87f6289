/* The machine that is a GPU's host: it reaches arrays through the runtime, and through kernels. */
#include "backends/gpu/gpu.h"
#include "support/remarks.h"

static Term byte_offset(ArrayView view)
{
    return term_mul(view.offset, term_size(prim_bytes(view.prim)));
}

static Term byte_count(ArrayView view)
{
    return term_mul(term_product(view.shape), term_size(prim_bytes(view.prim)));
}

static Term host_load(Lowering *l, ArrayView place)
{
    remark(activity.location, "wait", "the host waits for the device, to read a number");
    Term stored = imp_zeroed(&l->imp, "read", imp_number(prim_stored(place.prim)));
    lower_try(l, INTRINSIC(READ, term_reference(stored), place.region.block, byte_offset(place),
                           byte_count(place)));
    return term_from_stored(place.prim, stored);
}

static void host_write(Lowering *l, ArrayView to, Term from)
{
    lower_try(l, INTRINSIC(WRITE, to.region.block, byte_offset(to), from, byte_count(to)));
}

static void host_store(Lowering *l, ArrayView place, Term value)
{
    host_write(l, place, term_reference(imp_let(&l->imp, "written", term_to_stored(value))));
}

static bool host_copy(Lowering *l, ArrayView to, ArrayView from)
{
    if (to.strides.count > 0 || from.strides.count > 0)
        return false;
    lower_try(l, INTRINSIC(COPY, to.region.block, byte_offset(to), from.region.block,
                           byte_offset(from), byte_count(to)));
    return true;
}

static void lower_tunable(Lowering *l, const Var *var, Tunable tunable)
{
    static const Intrinsic SIZES[] = {INTRINSIC_RESIDENCY,    INTRINSIC_SHARED_BYTES,
                                      INTRINSIC_HAS_GPU,      INTRINSIC_TILE_SIDE,
                                      INTRINSIC_MODEST_BYTES, INTRINSIC_PLAN_ROW_THREADS,
                                      INTRINSIC_TENSOR_CORES};
    Term size = term_intrinsic(SIZES[tunable], (ImpType){0}, (Terms){0});
    lower_bind(l, var, (Storage){imp_let(&l->imp, var->name, size)});
}

static void lower_threshold(Lowering *l, const Var *var, const Threshold *threshold)
{
    TuningParam param = {threshold->name,
                         threshold->kind == THRESHOLD_WIDTH ? "KZ_PARAM_WIDTH" : "KZ_PARAM_POINTS"};
    Term test = INTRINSIC(REACHES, lower_param(l, param), lower_operand(l, threshold->size));
    lower_bind(l, var, (Storage){imp_let(&l->imp, var->name, test)});
}

static void lower_kernel(Lowering *l, const Stm *stm)
{
    const OpInfo *op = stm->exp.op.info;
    if (op == &op_segmap)
        lower_segmap(l, stm);
    else if (op == &op_segred)
        lower_segred(l, stm);
    else if (op == &op_segscan)
        lower_segscan(l, stm);
    else if (op == &op_seghist)
        lower_seghist(l, stm);
    else if (op == &op_segteam)
        lower_segteam(l, stm);
    else
        lower_segblock(l, stm);
}

static void host_op(Lowering *l, const Stm *stm)
{
    const OpInfo *op = stm->exp.op.info;
    if (stm_contains(stm, stm_allocates_globally, NULL))
        lower_with_heap(l, stm, lower_kernel);
    else if (stm_is_kernel(stm))
        lower_kernel(l, stm);
    else if (op == &op_threshold)
        lower_threshold(l, stm->pattern.at[0], stm->exp.op.data);
    else if (op == &op_tunable)
        lower_tunable(l, stm->pattern.at[0], *(const Tunable *)stm->exp.op.data);
    else
        internal_error("a GPU's host has no %s", op->name);
}

const Machine machine_gpu_host = {
    .is_host = true,
    .worker = &machine_gpu_thread,
    .apply = lower_apply,
    .load = host_load,
    .store = host_store,
    .copy = host_copy,
    .write = host_write,
    .open_points = gpu_open_points,
    .report = host_report,
    .call = host_call,
    .op = host_op,
};
