/* Memory coalescing. A GPU's memory is quick if a thread reads and writes many bytes at once, and
 * neighbouring threads touch neighbouring places.
 *
 *     segmap for (i < n) {             segmap group (4) for (i < n) {
 *         x = index a[i]       =>          x = index a[i] #[grouped]
 *
 * A thread then takes a group of neighbouring points: it makes their grouped loads, computes, and
 * makes their stores. A stencil's group has several rows, whose points find their neighbours in
 * registers. It is legal because those loads need only arithmetic, which cannot fail.
 *
 * A fold whose segments are neighbours in memory, as when columns are summed, is marked `across`:
 * neighbouring threads take neighbouring segments. */
#include "ir/interior.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/target.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/schedule/classify.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_GROUP, "group-points");
DEFINE_RULE(RULE_ACROSS, "fold-across");

enum { MOST_HELD_BYTES = 192, MOST_STMS = 600, STENCIL_ROWS = 4 };

typedef struct {
    Copier copier;
    bool in_thread;
    VarSet grouped;
} Grouper;

static bool only_computes(Stms stms)
{
    EACH (stm, stms)
        if (stm->exp.kind == EXP_ASSERT || stm->exp.kind == EXP_BRANCH)
            return false;
    return true;
}

static Vars neighbouring_loads(const Body *body, Var *counter)
{
    const Accesses *accesses = body_accesses(body, LIST(Vars, counter));
    VarSet outside = {0};
    Vars loaded = {0};
    var_set_add_all(&outside, body_free_vars(body));
    EACH (stm, body->stms) {
        Stms slice;
        if (stm_is_load(stm) && load_stride(accesses, stm, counter) == STRIDE_UNIT &&
            var_set_has(&outside, stm->exp.index.array.var) &&
            body_slice(body, stm->pattern, &slice) && only_computes(slice))
            APPEND(loaded, stm->pattern);
    }
    return loaded;
}

/* Enough points for the narrowest element to fill an access, if registers and code allow. */
static int group_size(const Nest *nest, Vars loaded)
{
    Operands moved = CONCAT(operands_of(loaded), nest_mapped(nest));
    int size = 1;
    int stms = body_size(nest->body) + (nest->after.body ? body_size(nest->after.body) : 0);
    EACH (value, moved) {
        if (operand_type(value).kind != KIND_NUMBER)
            return 1;
        while (size * prim_bytes(operand_prim(value)) < current_target.access_bytes &&
               2 * size * operands_bytes(moved) <= MOST_HELD_BYTES && 2 * size * stms <= MOST_STMS)
            size *= 2;
    }
    return size;
}

/* Only its interior is grouped, if a map has one. */
static Ints choose_group(Grouper *g, const Stm *stm)
{
    Nest nest = *exp_nest(&stm->exp);
    const Body *inside = exp_as_op(&stm->exp, &op_segmap) ? nest_interior(&nest).inside : NULL;
    nest.body = inside ?: nest.body;
    if (!nest_is_light(&nest))
        return (Ints){0};
    Vars loaded = neighbouring_loads(nest.body, LAST(nest.space));
    int size = group_size(&nest, loaded), rows = inside && nest.space.count > 1 ? STENCIL_ROWS : 1;
    if (size == 1 || !rule_try(RULE_GROUP, stm))
        return (Ints){0};
    var_set_add_all(&g->grouped, loaded);
    if (exp_as_op(&stm->exp, &op_segmap))
        remark(stm->location, "kernel", "a thread takes %d points at a time", rows * size);
    return rows > 1 ? LIST(Ints, rows, size) : LIST(Ints, size);
}

static bool lies_across(const Nest *nest)
{
    int count = nest->space.count;
    if (nest_is_map(nest) || count < 2)
        return false;
    LoopNest seen = {body_accesses(nest->body, nest->space)};
    Stms loads = body_loads(nest->body);
    return !loads_run_along(&seen, loads, LAST(nest->space)) &&
           loads_run_along(&seen, loads, nest->space.at[count - 2]);
}

/* A block shares out a nest with several counters point by point. */
static void group_stm(Copier *c, const Stm *stm)
{
    Grouper *g = (Grouper *)c;
    const Nest *nest = g->in_thread ? NULL : exp_nest(&stm->exp);
    Stm marked = *stm;
    if (stm_is_load(stm) && var_set_has(&g->grouped, stm->pattern.at[0]))
        marked.attributes |= ATTRIBUTE_GROUPED;
    if (!nest || stm_shares_points(stm))
        return copy_stm(c, &marked);
    bool is_dealt =
        stm->exp.op.info != &op_tile && (stm->exp.op.info != &op_serial || nest->space.count == 1);
    Ints group = is_dealt ? choose_group(g, stm) : (Ints){0};
    if (lies_across(nest) && rule_try(RULE_ACROSS, stm))
        marked.attributes |= ATTRIBUTE_ACROSS;
    g->in_thread = true;
    Exp exp = copy_exp(c, &stm->exp);
    g->in_thread = false;
    if (is_dealt)
        ((Nest *)exp_nest(&exp))->group = group;
    copy_stm_as(c, &marked, exp);
}

static const Program *group_accesses(const Program *program)
{
    Grouper g = {*copier_new(NEW(Builder, lore_without_derived(program->lore)))};
    g.copier.statement = group_stm;
    return copy_program(&g.copier, program);
}

const Pass pass_group_accesses = {"group-accesses", "memory(kernels)", NULL, group_accesses};
