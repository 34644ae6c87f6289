/* Makes each `segblock` ready for explicit memory, or drops the version of the program that it is.
 * A row that the block reads more than once is copied into shared memory:
 *
 *     segblock i < n {                              segblock i < n {
 *         let s = reduce (+) j < m { a[i, j] }          let row = copy a[i]
 *         map j < m { a[i, j] / s } }           =>      let s = reduce (+) j < m { row[j] }
 *                                                       map j < m { row[j] / s } }
 *
 * Whatever goes through one of its loops or branches is copied in too, since what a block makes
 * lies in shared memory, and OpenCL has no pointer that can point into two spaces. Its single
 * threads may make only small arrays. A block with tiles is ready as it is. */
#include "passes/kernels/blocks.h"

#include "ir/origin.h"
#include "ir/query.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/tile.h"
#include "passes/kernels/forms.h"
#include "passes/memory/place.h"
#include "passes/pass.h"

/* ---- Merging maps ---- */

/* The map that is all that another one does with arrays, or null. */
static const Stm *inner_map(const Nest *outer)
{
    const Stm *last = outer->body->stms.count > 0 ? LAST(outer->body->stms) : NULL;
    const Nest *inner = last ? exp_nest(&last->exp) : NULL;
    if (!inner || !nest_is_map(outer) || !nest_is_map(inner) || outer->accumulators.count > 0 ||
        !operands_equal(outer->body->results, operands_of(last->pattern)))
        return NULL;
    Stms slice;
    return body_slice(&(Body){TAKE(outer->body->stms, outer->body->stms.count - 1)},
                      stm_free_vars(last), &slice) &&
                   last->certificates.count == 0
               ? last
               : NULL;
}

static Nest merge_maps(Nest nest)
{
    for (const Stm *last; (last = inner_map(&nest));) {
        const Nest *inner = exp_nest(&last->exp);
        Stms stms = CONCAT(TAKE(nest.body->stms, nest.body->stms.count - 1), inner->body->stms);
        nest =
            (Nest){CONCAT(nest.space, inner->space), .body = NEW(Body, stms, inner->body->results)};
    }
    return nest;
}

/* ---- What a block can run ---- */

static bool all_known(const VarSet *known, Operands sizes)
{
    EACH (size, sizes)
        if (size.var && !var_set_has(known, size.var))
            return false;
    return true;
}

static bool overtaxes_thread(const Stm *stm, void *unused)
{
    (void)unused;
    const Exp *exp = &stm->exp;
    EACH (var, stm->pattern) {
        if (var->type.kind != KIND_ARRAY || operand_predecessor(operand_of(var)).var != var)
            continue;
        bool is_view = exp_has(exp, NATURE_VIEW) && exp->kind != EXP_RESHAPE;
        if (exp->kind == EXP_LOOP || exp->kind == EXP_BRANCH ||
            !(is_view || type_is_small(var->type)))
            return true;
    }
    return false;
}

bool block_can_run(const VarSet *known, const Body *body)
{
    EACH (stm, body->stms) {
        Exp exp = stm->exp;
        EACH (var, exp.kind == EXP_INDEX ? (Vars){0} : stm->pattern)
            if (var->type.kind == KIND_ARRAY && !all_known(known, var->type.shape))
                return false;
        if (exp_nest(&exp)) {
            Nest nest = merge_maps(*exp_nest(&exp));
            exp = exp_op(&op_serial, &nest);
            if (!all_known(known, space_shape(nest.space)))
                return false;
        }
        bool in_step = exp.kind == EXP_LOOP || exp.kind == EXP_BRANCH;
        EACH (inner, exp_bodies(&exp))
            if (in_step ? !block_can_run(known, inner)
                        : body_contains(inner, overtaxes_thread, NULL))
                return false;
    }
    return true;
}

/* ---- Rows that are read again ---- */

typedef struct {
    const Nest *kernel;
    IdMap readings; /* from an array to the number of times that the point's row of it is read */
    Vars arrays;
} Rereading;

bool block_reads_own_row(const Nest *kernel, const Stm *load)
{
    const Index *index = &load->exp.index;
    Operands shape = operand_shape(index->array);
    if (shape.count != kernel->space.count + 1)
        return false;
    EACH_INDEX (i, kernel->space)
        if (index->slice.at[i].start.var != kernel->space.at[i] ||
            !operand_equal(shape.at[i], kernel->space.at[i]->limit))
            return false;
    return true;
}

static void count_readings(Rereading *r, const Body *body, int times)
{
    EACH (stm, body->stms) {
        const Nest *nest = exp_nest(&stm->exp);
        if (!nest)
            EACH (inner, exp_bodies(&stm->exp))
                count_readings(r, inner, stm->exp.kind == EXP_LOOP ? 2 : times);
        VarSet read = {0};
        EACH (load, nest ? body_loads(nest->body) : (Stms){0})
            if (block_reads_own_row(r->kernel, load) &&
                operand_equal(LAST(operand_shape(load->exp.index.array)), LAST(nest->space)->limit))
                var_set_add(&read, load->exp.index.array.var);
        EACH (array, read.vars) {
            const int *before = id_map_get(&r->readings, array->id);
            int total = (before ? *before : 0) + times * (nest && nest->after.body ? 2 : 1);
            if (total > 1 && (!before || *before <= 1))
                PUSH(r->arrays, array);
            id_map_put(&r->readings, array->id, NEW(int, total));
        }
    }
}

Vars block_reread_arrays(const Stm *kernel)
{
    Rereading r = {exp_nest(&kernel->exp)};
    count_readings(&r, r.kernel->body, 1);
    Vars free = stm_free_vars(kernel), arrays = {0};
    EACH (array, r.arrays)
        if (vars_find(free, array) >= 0)
            PUSH(arrays, array);
    return arrays;
}

Operand emit_row_copy(Builder *b, Operand array, Operands point)
{
    Nest map = {LIST(Vars, var_counter("j", LAST(operand_shape(array))))};
    Stms outer = body_open(b);
    Operand element = emit_index(b, array, CONCAT(point, operands_of(map.space)));
    map.body = body_close(b, outer, LIST(Operands, element));
    return emit_value(b, exp_op(&op_serial, &map));
}

/* ---- Rewriting ---- */

typedef struct {
    Copier copier;
    const Nest *kernel; /* the segblock, in the source, or null */
    VarSet outside;     /* what is free in its copy */
    IdMap rows;         /* from an array to the Var for the point's row of it */
    bool in_thread;
} Stager;

static Operand in_shared_memory(Stager *s, Operand value)
{
    if (!operand_is_array(value))
        return value;
    Operand root = value;
    while (!var_set_has(&s->outside, root.var) && root.var->definition &&
           exp_has(&root.var->definition->exp, NATURE_VIEW))
        root = exp_source(&root.var->definition->exp);
    return var_set_has(&s->outside, root.var) ? emit_copy(s->copier.builder, value) : value;
}

static const Body *stage_body(Copier *c, const Body *body)
{
    Stager *s = (Stager *)c;
    Stms outer = body_open(c->builder);
    Operands results = CLONE(copy_inline(c, body));
    if (s->kernel && !s->in_thread)
        EACH_SLOT (result, results)
            *result = in_shared_memory(s, *result);
    return body_close(c->builder, outer, results);
}

static void stage_kernel(Stager *s, const Stm *stm)
{
    Copier *c = &s->copier;
    s->kernel = exp_nest(&stm->exp);
    EACH (used, copy_operands(c, operands_of(stm_free_vars(stm))))
        if (used.var)
            var_set_add(&s->outside, used.var);
    Nest nest = {copy_binders(c, s->kernel->space, POINT_LAMBDA_PARAM),
                 .accumulators = copy_operands(c, s->kernel->accumulators)};
    Stms outer = body_open(c->builder);
    EACH (array, block_reread_arrays(stm)) {
        Operand whole = copy_operand(c, operand_of(array));
        id_map_put(&s->rows, array->id,
                   emit_row_copy(c->builder, whole, operands_of(nest.space)).var);
    }
    Operands results = copy_inline(c, s->kernel->body);
    nest.body = body_close(c->builder, outer, results);
    copy_stm_as(c, stm, exp_op(&op_segblock, &nest));
    *s = (Stager){*c};
}

static void stage_in_block(Stager *s, const Stm *stm)
{
    Copier *c = &s->copier;
    Exp exp = stm->exp;
    Var *row = stm_is_load(stm) && block_reads_own_row(s->kernel, stm)
                   ? id_map_get(&s->rows, exp.index.array.var->id)
                   : NULL;
    if (row)
        exp.index = (Index){operand_of(row), TAKE_LAST(exp.index.slice, 1)};
    bool was_in_thread = s->in_thread;
    if (exp_nest(&exp) && !s->in_thread) {
        Nest nest = merge_maps(*exp_nest(&exp));
        exp = exp_op(&op_serial, &nest);
    }
    s->in_thread = s->in_thread || (exp.kind != EXP_LOOP && exp.kind != EXP_BRANCH);
    exp = copy_exp(c, &exp);
    if (exp.kind == EXP_LOOP && !s->in_thread)
        EACH_SLOT (initial, exp.loop.initial)
            *initial = in_shared_memory(s, *initial);
    s->in_thread = was_in_thread;
    copy_stm_as(c, stm, exp);
}

static void stage_stm(Copier *c, const Stm *stm)
{
    Stager *s = (Stager *)c;
    const Stm *kernel = branch_block_version(stm);
    VarSet known = {0};
    if (kernel && block_tile_threads(exp_nest(&kernel->exp)))
        kernel = NULL;
    if (kernel)
        var_set_add_all(&known, stm_free_vars(stm));
    if (kernel && !block_can_run(&known, exp_nest(&kernel->exp)->body)) {
        Operands results = copy_inline(c, LAST(stm->exp.branch.arms).body);
        results = emit_conform(c->builder, copy_binders(c, stm->pattern, POINT_LET), results);
        copier_map_all(c, stm->pattern,
                       emit_given(c->builder, copy_operands(c, stm->certificates), results));
    } else if (s->kernel) {
        stage_in_block(s, stm);
    } else if (exp_as_op(&stm->exp, &op_segblock) && !block_tile_threads(exp_nest(&stm->exp))) {
        stage_kernel(s, stm);
    } else {
        copy_stm(c, stm);
    }
}

static const Program *stage_blocks(const Program *program)
{
    Stager s = {0};
    copier_init(&s.copier, &(Builder){.lore = &lore_kernels});
    s.copier.statement = stage_stm;
    s.copier.body = stage_body;
    return copy_program(&s.copier, program);
}

const Pass pass_stage_blocks = {"stage-blocks", "kernels", NULL, stage_blocks};
