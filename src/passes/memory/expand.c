/* Array expansion. An allocation inside a kernel becomes a share of one that the host makes for all
 * threads:
 *
 *     segmap i < n {             let all = alloc [threads, m]
 *         let r = alloc [m]  =>  segmap i < n {
 *         ... }                      let r = share all [m]
 *                                    ... }
 *
 * The host must be able to compute the sizes, or they must be short. Any other allocation stays,
 * and is served by a heap (backends/gpu/heap.c). */
#include "ir/copy.h"
#include "ir/nest.h"
#include "ir/query.h"
#include "passes/memory/place.h"
#include "passes/pass.h"

typedef struct {
    Copier copier;
    const Nest *kernel; /* null on the host */
    Builder host;       /* collects what goes before the kernel */
    VarSet known;       /* the kernel's variables whose values the host has, or can have */
    VarSet computed;    /* those of them that the kernel computes */
    IdMap recomputed;   /* their Operands on the host */
    Operand threads;    /* unit until something is allocated */
} AllocationExpander;

static bool host_can_size(const AllocationExpander *x, Operand size)
{
    return !size.var || var_set_has(&x->known, size.var) || size_is_short(size);
}

/* Scalar operations are total, so they can be repeated without their certificates. */
static Operand on_host(AllocationExpander *x, Operand operand)
{
    if (!var_set_has(&x->computed, operand.var))
        return copy_operand(&x->copier, operand);
    const Operand *known = id_map_get(&x->recomputed, operand.var->id);
    if (known)
        return *known;
    Exp exp = operand.var->definition->exp;
    if (exp.kind == EXP_APPLY) {
        exp.apply.arguments = CLONE(exp.apply.arguments);
        EACH_SLOT (argument, exp.apply.arguments)
            *argument = on_host(x, *argument);
    } else {
        Operand *value = exp.kind == EXP_CONVERT ? &exp.convert.value : &exp.use.value;
        *value = on_host(x, *value);
    }
    Operand value = emit_value(&x->host, exp);
    id_map_put(&x->recomputed, operand.var->id, duplicate(&value, sizeof value));
    return value;
}

/* No more than there are points or than is worthwhile, but one for each segment of a fold. */
static Operand emit_threads(AllocationExpander *x)
{
    Builder *b = &x->host;
    Operands shape = copy_operands(&x->copier, space_shape(x->kernel->space));
    Operand residency = emit_tunable(b, TUNABLE_RESIDENCY);
    Operand threads = emit_binary(b, SCALAR_MIN, emit_product(b, shape), residency);
    if (nest_is_map(x->kernel))
        return threads;
    return emit_binary(b, SCALAR_MAX, threads, emit_product(b, TAKE(shape, shape.count - 1)));
}

static void expand_alloc(AllocationExpander *x, const Stm *stm, const Alloc *alloc)
{
    if (operand_prim(x->threads) == PRIM_UNIT)
        x->threads = emit_threads(x);
    EACH (extent, alloc->shape)
        if (!host_can_size(x, extent))
            return copy_stm(&x->copier, stm);
    Share share = {.prim = alloc->prim};
    EACH (extent, alloc->shape)
        PUSH(share.shape,
             size_is_short(extent) ? operand_size(operand_bound(extent)) : on_host(x, extent));
    Type all =
        type_array(type_scalar(alloc->prim), CONCAT(LIST(Operands, x->threads), share.shape));
    share.region = emit_alloc(&x->host, SPACE_GLOBAL, all).region;
    copy_stm_as(&x->copier, stm, exp_op(&op_share, &share));
}

static void expand_kernel(AllocationExpander *x, const Stm *stm)
{
    Builder *b = x->copier.builder;
    *x = (AllocationExpander){x->copier, exp_nest(&stm->exp), {b->lore, .location = b->location}};
    var_set_add_all(&x->known, stm_free_vars(stm));
    Exp exp = copy_exp(&x->copier, &stm->exp);
    ((Nest *)exp_nest(&exp))->threads = x->threads;
    APPEND(b->stms, x->host.stms);
    copy_stm_as(&x->copier, stm, exp);
    *x = (AllocationExpander){x->copier};
}

static void expand_stm(Copier *c, const Stm *stm)
{
    AllocationExpander *x = (AllocationExpander *)c;
    if (!x->kernel)
        return exp_nest(&stm->exp) ? expand_kernel(x, stm) : copy_stm(c, stm);
    Operands used = exp_host_operands(&stm->exp);
    bool is_known = used.count > 0;
    EACH (operand, used)
        is_known = is_known && (!operand.var || var_set_has(&x->known, operand.var));
    if (is_known) {
        var_set_add_all(&x->known, stm->pattern);
        var_set_add_all(&x->computed, stm->pattern);
    }
    const Alloc *alloc = exp_as_op(&stm->exp, &op_alloc);
    if (alloc && alloc->space == SPACE_GLOBAL)
        expand_alloc(x, stm, alloc);
    else
        copy_stm(c, stm);
}

static const Program *expand(const Program *program)
{
    Builder builder = {.lore = lore_without_derived(program->lore)};
    AllocationExpander x = {0};
    copier_init(&x.copier, &builder);
    x.copier.statement = expand_stm;
    return copy_program(&x.copier, program);
}

const Pass pass_expand = {"expand", "memory(kernels)", NULL, expand};
