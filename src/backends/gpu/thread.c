/* The machine that is one thread of a kernel. It runs inner nests in order, and has its share of
 * the blocks that the host has made. The first thread to fail records why, for the host to report.
 */
#include "backends/gpu/gpu.h"
#include "ir/tables/memory.h"
#include "ir/tile.h"
#include "ir/transfer.h"
#include "support/remarks.h"

#include <ctype.h>

/* ---- Arithmetic ---- */

/* By a divisor of the host's, which works out how to multiply instead. */
static Term divide_by_argument(Lowering *l, const Stm *stm, Term divisor)
{
    Imp *host = &l->kernel->host.imp;
    ScalarOp op = stm->exp.apply.op;
    Term value = lower_operand(l, stm->exp.apply.arguments.at[0]);
    if (stm->attributes & ATTRIBUTE_NARROW) {
        Term quotient = kernel_divide(l, value, divisor);
        return op == SCALAR_UDIV
                   ? quotient
                   : INTRINSIC(SUB_INDEX, value, INTRINSIC(MUL_INDEX, quotient, divisor));
    }
    Term reciprocal = imp_let(host, "reciprocal", INTRINSIC(RECIPROCAL, divisor));
    Term bits = imp_let(host, "bits", INTRINSIC(BITS_BELOW, divisor));
    Term quotient = op == SCALAR_DIV || op == SCALAR_MOD
                        ? INTRINSIC(DIV_BY, value, divisor, reciprocal, bits)
                        : INTRINSIC(UDIV_BY, value, reciprocal, bits);
    if (op == SCALAR_DIV || op == SCALAR_UDIV)
        return quotient;
    return term_apply(SCALAR_SUB,
                      LIST(Terms, value, term_apply(SCALAR_MUL, LIST(Terms, quotient, divisor))));
}

/* Null if the operation has no narrow form. */
static Term apply_narrowly(ScalarOp op, Term a, Term b)
{
    static const Intrinsic NARROW[] = {[SCALAR_ADD] = INTRINSIC_ADD_INDEX,
                                       [SCALAR_SUB] = INTRINSIC_SUB_INDEX,
                                       [SCALAR_MUL] = INTRINSIC_MUL_INDEX,
                                       [SCALAR_MIN] = INTRINSIC_MIN_INDEX,
                                       [SCALAR_MAX] = INTRINSIC_MAX_INDEX};
    if ((int)op < COUNT_OF(NARROW) && NARROW[op] != INTRINSIC_NONE)
        return term_intrinsic(NARROW[op], (ImpType){0}, LIST(Terms, a, b));
    return op == SCALAR_LT ? term_less(a, b) : op == SCALAR_LE ? term_not(term_less(b, a)) : NULL;
}

/* Whether it is all that the operator of one of the nest's commutative folds does. */
static bool commutes_by(const Stm *stm, void *operation)
{
    const Nest *nest = exp_nest(&stm->exp);
    EACH (fold, nest && !nest->after.body ? nest->folds : (Folds){0})
        if (fold.commutative && fold.op.body->stms.count == 1 &&
            fold.op.body->stms.at[0] == operation)
            return true;
    return false;
}

Term thread_apply(Lowering *l, const Stm *stm)
{
    ScalarOp op = stm->exp.apply.op;
    const Operand *x = stm->exp.apply.arguments.at;
    bool divides = op == SCALAR_DIV || op == SCALAR_MOD || op == SCALAR_UDIV || op == SCALAR_UMOD;
    Term divisor = divides && x[1].var ? id_map_get(&l->kernel->arguments, x[1].var->id) : NULL;
    if (divisor && operand_prim(x[1]) == PRIM_I64)
        return divide_by_argument(l, stm, divisor);
    const Stm *kernel = l->kernel->launch.stm;
    if ((op == SCALAR_MIN || op == SCALAR_MAX) && operand_prim(x[0]) == PRIM_F32 && kernel &&
        stm_contains(kernel, commutes_by, (void *)stm))
        return term_intrinsic(op == SCALAR_MIN ? INTRINSIC_UNORDERED_MIN : INTRINSIC_UNORDERED_MAX,
                              (ImpType){0}, lower_operands(l, stm->exp.apply.arguments));
    Term narrow = stm->attributes & ATTRIBUTE_NARROW
                      ? apply_narrowly(op, lower_operand(l, x[0]), lower_operand(l, x[1]))
                      : NULL;
    return narrow ?: lower_apply(l, stm);
}

/* ---- Failures and calls ---- */

/* In a function, the status tells the caller to leave too. */
static void note_failure(Lowering *l)
{
    l->kernel->failures++;
    if (l->kernel->failed)
        imp_do(&l->imp,
               term_intrinsic(INTRINSIC_ATOMIC_OR, imp_number(PRIM_I32),
                              LIST(Terms, term_reference(l->kernel->failed), term_size(1))));
    if (l->status)
        imp_assign(&l->imp, l->status, term_size(1));
}

void thread_report(Lowering *l, int failure, Terms values)
{
    IMP_IF (&l->imp, INTRINSIC(CLAIM, INTRINSIC(FAILURE), term_size(failure)))
        EACH_INDEX (i, values)
            imp_assign(&l->imp, term_element(PRIM_I64, INTRINSIC(FAILURE), term_size(1 + i)),
                       values.at[i]);
    note_failure(l);
}

/* A C identifier that only this number gives. */
static const char *routine_name(const char *hint, int number)
{
    enum { LONGEST = 40 };
    char *name = (char *)format("kz_%d_%.*s", number, LONGEST, hint);
    for (char *c = name; *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? *c : '_');
    return name;
}

/* A function that threads call uses no arrays, and so has no need of a real kernel. */
static const KernelBuilder *thread_function(CodeGenerator *g, const Function *function)
{
    Device *device = g->device;
    KernelBuilder *frame = string_map_get(&device->functions, function->name);
    if (!frame) {
        frame =
            NEW(KernelBuilder, .routine = {ROUTINE_DEVICE_FUNCTION,
                                           routine_name(function->name, device->functions.count)});
        string_map_put(&device->functions, function->name, frame);
        lower_function(&(Lowering){g, &machine_gpu_thread, .kernel = frame}, function,
                       &frame->routine);
        device_define(g, &frame->routine);
    }
    return frame;
}

void thread_call(Lowering *l, const Function *callee, Terms arguments)
{
    const KernelBuilder *frame = thread_function(l->generator, callee);
    Term call = term_call(&frame->routine, arguments);
    if (frame->failures == 0)
        return imp_do(&l->imp, call);
    IMP_IF (&l->imp, call) {
        note_failure(l);
        imp_leave(&l->imp, l->guard);
    }
}

/* ---- Ops ---- */

/* On a GPU the threads' shares are interleaved, so that threads in step touch neighbours. */
static void lower_share(Lowering *l, const Var *part, const Share *share)
{
    Term threads = nest_most_threads(l, exp_nest(&l->kernel->launch.stm->exp));
    Term apart = term_select(ON_CPU, term_product(lower_operands(l, share->shape)), term_size(1));
    Term first = term_element(prim_stored(share->prim), lower_operand(l, share->region),
                              term_mul(THREAD, apart));
    Storage storage = {imp_let(&l->imp, part->name, INTRINSIC(ADDRESS_OF, first))};
    storage.pitch = imp_let(&l->imp, "pitch", term_select(ON_CPU, term_size(1), threads));
    PUSH(l->kernel->own, storage.value);
    lower_bind(l, part, storage);
}

static void lower_inner_nest(Lowering *l, const Stm *stm)
{
    remark(
        stm->location, "sequential",
        "where the maps around it have a thread for each point, this runs in order in that thread");
    lower_serial(l, stm);
}

/* Inside a `tile`, a tile's storage holds the slots of one thread. */
static void lower_element(Lowering *l, Var *var, const TileElement *element)
{
    ArrayView place = view_dense(var->type.prim, lower_storage(l, element->tile),
                                 lower_operand(l, element->slot), (Terms){0});
    lower_bind(l, var, (Storage){imp_let(&l->imp, var->name, view_load(l, place))});
}

static void thread_op(Lowering *l, const Stm *stm)
{
    if (exp_nest(&stm->exp))
        lower_inner_nest(l, stm);
    else if (stm->exp.op.info == &op_share)
        lower_share(l, stm->pattern.at[0], stm->exp.op.data);
    else if (stm->exp.op.info == &op_alloc)
        lower_heap_alloc(l, stm->pattern.at[0], stm->exp.op.data);
    else if (stm->exp.op.info == &op_transfer)
        lower_transfer(l, stm);
    else if (stm->exp.op.info == &op_element)
        lower_element(l, stm->pattern.at[0], stm->exp.op.data);
    else
        internal_error("a thread has no %s", stm->exp.op.info->name);
}

const Machine machine_gpu_thread = {
    .has_pointers = true,
    .apply = thread_apply,
    .load = direct_load,
    .store = direct_store,
    .open_points = direct_open_points,
    .combine = thread_combine,
    .report = thread_report,
    .call = thread_call,
    .op = thread_op,
};
