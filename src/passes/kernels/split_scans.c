/* Takes out of a scan's body whatever could come out differently a second time.
 *
 *     scan for i < n                       keep = map for i < n
 *         keep = sum(rows[i]) > 0     =>       sum(rows[i]) > 0
 *         yield (keep, rows[i])            scan for i < n
 *     after ...                                yield (keep[i], rows[i])
 *                                          after ...
 *
 * A parallel scan may run its body twice: to total the parts, and to scan them. A fold or scatter
 * inside it may go in another order each time, and a filter would then count one number of elements
 * and write another. Plain arithmetic has one value, and stays where it is. */
#include "ir/query.h"
#include "ir/slice.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"

/* A call may hide a fold. */
static bool may_differ(const Stm *stm, void *unused)
{
    const Nest *nest = exp_nest(&stm->exp);
    (void)unused;
    return stm->exp.kind == EXP_CALL || stm->exp.kind == EXP_ACCUMULATE ||
           (nest && nest->folds.count > 0);
}

/* The body's results that may differ, but for arrays whose shapes vary, and for those shapes. */
static Vars results_to_store(const Stm *stm)
{
    const Body *body = exp_nest(&stm->exp)->body;
    VarSet outside = {0}, tainted = {0}, extents = {0}, stored = {0};
    var_set_add_all(&outside, stm_free_vars(stm));
    EACH (own, body->stms)
        if (stm_contains(own, may_differ, NULL) || var_set_has_any(&tainted, stm_free_vars(own)))
            var_set_add_all(&tainted, own->pattern);
    EACH (result, body->results)
        if (result.var)
            var_set_add_all(&extents, var_mentions(result.var));
    EACH (result, body->results) {
        Type type = operand_type(result);
        bool is_storable = type.kind == KIND_NUMBER || type.kind == KIND_ARRAY;
        EACH (extent, type.shape)
            is_storable = is_storable && (!extent.var || var_set_has(&outside, extent.var));
        if (is_storable && var_set_has(&tainted, result.var) && !var_set_has(&extents, result.var))
            var_set_add(&stored, result.var);
    }
    return stored.vars;
}

/* Emits what the body needs for some of its values, at another counter. */
static Copier *copy_slice(Builder *b, const Nest *nest, Vars wanted, Vars counters)
{
    Copier *c = copier_new(b);
    Stms slice;
    copier_map_all(c, nest->space, operands_of(counters));
    body_slice(nest->body, wanted, &slice);
    copy_stms(c, slice);
    return c;
}

static Operands emit_storing(Builder *b, const Stm *stm, Vars stored)
{
    const Nest *scan = exp_nest(&stm->exp);
    Nest map = {LIST(Vars, var_counter("i", scan->space.at[0]->limit))};
    Stms outer = body_open(b);
    Copier *c = copy_slice(b, scan, stored, map.space);
    map.body = body_close(b, outer, copy_operands(c, operands_of(stored)));
    return emit_certified(b, stm->certificates, exp_soac(map));
}

static const Body *body_reading(Builder *b, const Nest *scan, Vars stored, Operands arrays)
{
    VarSet is_stored = {0};
    Vars others = {0};
    var_set_add_all(&is_stored, stored);
    EACH (result, scan->body->results)
        if (result.var && !var_set_has(&is_stored, result.var))
            PUSH(others, result.var);
    Stms outer = body_open(b);
    Copier *c = copy_slice(b, scan, others, scan->space);
    copier_map_all(c, stored, emit_index_each(b, arrays, operands_of(scan->space)));
    return body_close(b, outer, copy_operands(c, scan->body->results));
}

static void split_stm(Copier *c, const Stm *stm)
{
    Stm copy = {.exp = copy_exp(c, &stm->exp), copy_operands(c, stm->certificates)};
    const Nest *nest = exp_nest(&copy.exp);
    Vars stored = nest && nest->after.body ? results_to_store(&copy) : (Vars){0};
    if (stored.count > 0) {
        Nest scan = *nest;
        scan.body = body_reading(c->builder, nest, stored, emit_storing(c->builder, &copy, stored));
        copy.exp = exp_soac(scan);
    }
    copy_stm_as(c, stm, copy.exp);
}

static bool is_scan(const Stm *stm, void *unused)
{
    (void)unused;
    return exp_nest(&stm->exp) && exp_nest(&stm->exp)->after.body;
}

static const Program *split_scans(const Program *program)
{
    if (!program_contains(program, is_scan, NULL))
        return program;
    Copier *copier = copier_new(&(Builder){.lore = &lore_soacs});
    copier->statement = split_stm;
    return copy_program(copier, program);
}

const Pass pass_split_scans = {"split-scans", "soacs", NULL, split_scans};
