/* Double buffering. Once an allocation inside a loop stands for one fixed piece of memory, an
 * iteration would overwrite what the one before has handed it. So such a parameter is first copied
 * to a second buffer, and a result that may lie in one of those is copied out of it:
 *
 *     loop xs for t < k {            loop xs for t < k {
 *         let ys @ A = map f xs  =>      let old @ B = copy xs
 *         yield (ys) }                   let ys @ A = map f old
 *                                        yield (ys) }
 *
 * Fixed memory is what `expand` gives threads on a device, and small arrays anywhere. This pass
 * follows allocation directly, while each parameter that moves still has a region of its own. */
#include "ir/copy.h"
#include "ir/nest.h"
#include "ir/query.h"
#include "passes/memory/place.h"
#include "passes/pass.h"

typedef struct {
    Copier copier;
    int kernel_depth;
} DoubleBufferer;

/* Where a region that a loop's body gives may come from. */
typedef struct {
    bool allocated; /* by the body */
    VarSet reached; /* includes the loop's parameters that it may be */
} RegionSources;

static void trace(RegionSources *sources, const VarSet *outside, Operand region)
{
    const Var *var = region.var;
    if (operand_type(region).kind != KIND_REGION || !var_set_add(&sources->reached, region.var) ||
        var_set_has(outside, var) || !var->definition)
        return;
    const Exp *exp = &var->definition->exp;
    if (exp->kind == EXP_BRANCH) {
        EACH (arm, exp->branch.arms)
            trace(sources, outside, arm.body->results.at[var_position(var)]);
    } else if (exp->kind == EXP_LOOP) {
        EACH (any, CONCAT(exp->loop.initial, exp->loop.body->results))
            trace(sources, outside, any);
    } else {
        sources->allocated = true;
    }
}

/* A parameter that needs a second buffer. The numbers are positions among the parameters. */
typedef struct {
    int array, region, offset;
    Ints strides;
    RegionSources sources; /* of its next value */
} BufferedParam;

typedef VEC(BufferedParam) BufferedParams;

static BufferedParams moving_arrays(const DoubleBufferer *d, const Loop *loop)
{
    BufferedParams moving = {0};
    EACH_INDEX (i, loop->params) {
        Var *param = loop->params.at[i];
        const Lmad *lmad = operand_lmad(operand_of(param));
        if (!lmad || param->type.kind != KIND_ARRAY)
            continue;
        bool fixed = operand_type(lmad->region).space == SPACE_HOST ? type_is_small(param->type)
                                                                    : d->kernel_depth > 0;
        BufferedParam carried = {i, vars_find(loop->params, lmad->region.var),
                                 vars_find(loop->params, lmad->offset.var)};
        EACH (stride, lmad->strides)
            PUSH(carried.strides, vars_find(loop->params, stride.var));
        if (fixed && carried.region >= 0 && carried.offset >= 0)
            PUSH(moving, carried);
    }
    return moving;
}

static BufferedParams arrays_to_buffer(const DoubleBufferer *d, const Loop *loop, VarSet *regions)
{
    BufferedParams moving = moving_arrays(d, loop), buffered = {0};
    VarSet outside = {0};
    if (moving.count > 0)
        var_set_add_all(&outside, body_free_vars(loop->body));
    EACH_SLOT (carried, moving)
        trace(&carried->sources, &outside, loop->body->results.at[carried->region]);
    for (int before = -1; before < buffered.count;) {
        before = buffered.count;
        EACH (carried, moving)
            if (carried.sources.allocated ||
                var_set_has_any(&carried.sources.reached, regions->vars))
                if (var_set_add(regions, loop->params.at[carried.region]))
                    PUSH(buffered, carried);
    }
    return buffered;
}

/* Copies the array among a loop's values, and puts the copy and its place in its stead. */
static void move_carried(Builder *b, BufferedParam carried, Operands values)
{
    Space space = operand_type(values.at[carried.region]).space;
    Operand copy = emit_placed_copy(b, space, values.at[carried.array]);
    values.at[carried.array] = copy;
    values.at[carried.region] = operand_lmad(copy)->region;
    values.at[carried.offset] = operand_lmad(copy)->offset;
    if (carried.strides.count == 0)
        return;
    Operands strides = emit_strides(b, *operand_lmad(copy), operand_shape(copy));
    EACH_INDEX (i, strides)
        values.at[carried.strides.at[i]] = strides.at[i];
}

static void buffer_loop(DoubleBufferer *d, const Stm *stm)
{
    Copier *c = &d->copier;
    const Loop *old = &stm->exp.loop;
    VarSet regions = {0};
    BufferedParams buffered = arrays_to_buffer(d, old, &regions);

    Loop loop = {.initial = copy_operands(c, old->initial)};
    loop.params = copy_binders(c, old->params, POINT_LAMBDA_PARAM);
    if (old->condition)
        loop.condition = copy_body(c, old->condition);
    else
        loop.counter = copy_binder(c, old->counter, POINT_LAMBDA_PARAM);

    Stms outer = body_open(c->builder);
    Operands state = operands_of(loop.params);
    EACH (carried, buffered)
        move_carried(c->builder, carried, state);
    copier_map_all(c, old->params, state);
    state = CLONE(copy_inline(c, old->body));
    EACH (carried, buffered)
        if (var_set_has_any(&carried.sources.reached, regions.vars))
            move_carried(c->builder, carried, state);
    loop.body = body_close(c->builder, outer, state);
    copy_stm_as(c, stm, (Exp){EXP_LOOP, .loop = loop});
}

static void buffer_stm(Copier *c, const Stm *stm)
{
    DoubleBufferer *d = (DoubleBufferer *)c;
    if (stm->exp.kind == EXP_LOOP)
        return buffer_loop(d, stm);
    int entered = exp_nest(&stm->exp) != NULL;
    d->kernel_depth += entered;
    copy_stm(c, stm);
    d->kernel_depth -= entered;
}

static bool is_loop(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_LOOP;
}

static const Program *double_buffer(const Program *program)
{
    if (!program_contains(program, is_loop, NULL))
        return program;
    Builder builder = {.lore = lore_without_derived(program->lore)};
    DoubleBufferer d = {0};
    copier_init(&d.copier, &builder);
    d.copier.statement = buffer_stm;
    return copy_program(&d.copier, program);
}

const Pass pass_double_buffer = {"double-buffer", "memory(kernels)", NULL, double_buffer};
