/* Moves small arrays into private memory, which is registers or the stack:
 *
 *     let r = alloc global f32 [3]  =>  let r = alloc private f32 [3]
 *
 * The size must be a small constant, and the region must not enter or leave its function. Regions
 * that meet in a loop or branch form a class, which moves as a whole or not at all, since OpenCL
 * has no pointer that can point into two spaces. This pass follows double buffering directly. */
#include "ir/copy.h"
#include "ir/nest.h"
#include "ir/query.h"
#include "passes/memory/place.h"
#include "passes/pass.h"

typedef struct RegionClass {
    struct RegionClass *parent;
    bool stays;
} RegionClass;

typedef struct {
    Copier copier;
    IdMap classes;
    bool in_function;
    int kernel_depth;
} Privatiser;

static RegionClass *class_of(Privatiser *p, const Var *region)
{
    RegionClass *class = id_map_get(&p->classes, region->id);
    if (!class)
        class = allocate(sizeof *class);
    while (class->parent)
        class = class->parent;
    id_map_put(&p->classes, region->id, class);
    return class;
}

static void keep(Privatiser *p, Operands values)
{
    EACH (value, values)
        if (operand_type(value).kind == KIND_REGION)
            class_of(p, value.var)->stays = true;
}

static void unite(Privatiser *p, Vars vars, Operands values)
{
    EACH_INDEX (i, vars) {
        if (vars.at[i]->type.kind != KIND_REGION)
            continue;
        RegionClass *a = class_of(p, vars.at[i]), *b = class_of(p, values.at[i].var);
        b->stays = a->stays || b->stays;
        if (a != b)
            a->parent = b;
    }
}

/* On the host, only small arrays have been double-buffered. */
static void classify_loop(Privatiser *p, const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    unite(p, loop->params, loop->initial);
    unite(p, loop->params, loop->body->results);
    unite(p, loop->params, operands_of(stm->pattern));
    EACH (param, loop->params) {
        const Lmad *lmad = operand_lmad(operand_of(param));
        if (lmad && operand_type(lmad->region).space == SPACE_HOST && !type_is_small(param->type) &&
            vars_find(loop->params, lmad->region.var) >= 0)
            keep(p, LIST(Operands, lmad->region));
    }
}

static bool may_be_private(const Privatiser *p, const Alloc *alloc)
{
    bool own = p->kernel_depth > 0 || (p->in_function && alloc->space == SPACE_HOST);
    return own && alloc->space != SPACE_SHARED &&
           type_is_small(type_array(type_scalar(alloc->prim), alloc->shape));
}

static void classify(Privatiser *p, const Body *body)
{
    EACH (stm, body->stms) {
        const Exp *exp = &stm->exp;
        const Alloc *alloc = exp_as_op(exp, &op_alloc);
        const Nest *nest = exp_nest(exp);
        if (exp->kind == EXP_LOOP) {
            classify_loop(p, stm);
        } else if (exp->kind == EXP_BRANCH) {
            unite(p, stm->pattern, operands_of(exp->branch.signature));
            EACH (arm, exp->branch.arms)
                unite(p, stm->pattern, arm.body->results);
        } else if (exp->kind == EXP_CALL) {
            keep(p, CONCAT(exp->call.arguments,
                           operands_of(CONCAT(exp->call.signature, stm->pattern))));
        } else if (nest) {
            unite(p, nest->after.params, nest->body->results);
        } else if (!alloc || !may_be_private(p, alloc)) {
            keep(p, operands_of(stm->pattern));
        }
        p->kernel_depth += nest != NULL;
        EACH (inner, exp_bodies(exp))
            classify(p, inner);
        p->kernel_depth -= nest != NULL;
    }
}

static bool moves(Privatiser *p, const Var *var)
{
    return var->type.kind == KIND_REGION && !class_of(p, var)->stays;
}

static void rebind(Visitor *visitor, Var **var, Point point)
{
    bool moved = moves((Privatiser *)visitor, *var);
    *var = copy_binder((Copier *)visitor, *var, point);
    if (moved)
        (*var)->type.space = SPACE_PRIVATE;
}

static void privatise_stm(Copier *c, const Stm *stm)
{
    Exp exp = copy_exp(c, &stm->exp);
    Alloc *alloc = (Alloc *)exp_as_op(&exp, &op_alloc);
    if (alloc && moves((Privatiser *)c, stm->pattern.at[0]))
        alloc->space = SPACE_PRIVATE;
    copy_stm_as(c, stm, exp);
}

static bool is_alloc(const Stm *stm, void *unused)
{
    (void)unused;
    return exp_as_op(&stm->exp, &op_alloc);
}

static const Program *privatise(const Program *program)
{
    if (!program_contains(program, is_alloc, NULL))
        return program;
    Builder builder = {.lore = lore_without_derived(program->lore)};
    Privatiser p = {0};
    copier_init(&p.copier, &builder);
    p.copier.visitor.binder = rebind;
    p.copier.statement = privatise_stm;

    classify(&p, program->constants);
    p.in_function = true;
    EACH (function, program->functions) {
        keep(&p, operands_of(CONCAT(function->params, function->signature)));
        keep(&p, function->body->results);
        classify(&p, function->body);
    }
    return copy_program(&p.copier, program);
}

const Pass pass_privatise = {"privatise", "memory(kernels)", NULL, privatise};
