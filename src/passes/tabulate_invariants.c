/* Loop-invariant code motion with array expansion. An elementary function that depends on an inner
 * counter alone has the same values at every outer point, so they are put in a table:
 *
 *     map i < n {                          let t = map k < min(m, 4096) { cos(k * a) }
 *         sum k < m {              =>      map i < n {
 *             xs[i] * cos(k * a) } }           sum k < m {
 *                                                  xs[i] * (k < 4096 ? t[k] : cos(k * a)) } }
 *
 * The table has a limit, since the program itself may have no array that long. One for a branch,
 * which may never be taken, has no more values than the nest has points. */
#include "ir/nest.h"
#include "ir/query.h"
#include "ir/tables/wise.h"
#include "passes/pass.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_TABULATE, "tabulate-invariant");

enum { LONGEST_TABLE = 4096 };

/* A value that depends on nothing of the kernel's but one inner counter. */
typedef struct {
    Var *counter;
    Stms slice; /* that gives it, in order */
} Tabulable;

typedef struct {
    Copier copier;
    const Stm *kernel;
    Builder ahead;
    VarSet outside;
    IdMap tabulables;
    int branches; /* around the statement in hand */
} Tabulator;

static bool is_outside(const Tabulator *t, Operand operand)
{
    return !operand.var || var_set_has(&t->outside, operand.var);
}

static void add_slice(Tabulable *entry, Stms more)
{
    EACH (stm, more) {
        bool is_new = true;
        EACH (known, entry->slice)
            is_new = is_new && known != stm;
        if (is_new)
            PUSH(entry->slice, stm);
    }
}

static bool is_elementary(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_APPLY &&
           scalar_op_is_elementary(stm->exp.apply.op, stm->pattern.at[0]->type.prim);
}

static const Tabulable *find_tabulable(const Tabulator *t, const Stm *stm)
{
    enum { MOST_STMS = 40 };
    bool is_safe_load = stm->exp.kind == EXP_INDEX && stm_hazards(stm) == 0;
    if ((!stm_is_arithmetic(stm) && !is_safe_load) || stm->pattern.at[0]->type.kind != KIND_NUMBER)
        return NULL;
    Tabulable entry = {0};
    EACH (var, stm_free_vars(stm)) {
        const Tabulable *used = id_map_get(&t->tabulables, var->id);
        if (is_outside(t, operand_of(var)))
            continue;
        if (!used || (entry.counter && entry.counter != used->counter))
            return NULL;
        entry.counter = used->counter;
        add_slice(&entry, used->slice);
    }
    PUSH(entry.slice, stm);
    return entry.counter && entry.slice.count <= MOST_STMS ? duplicate(&entry, sizeof entry) : NULL;
}

static Operand emit_table(Tabulator *t, const Tabulable *entry)
{
    Builder *b = &t->ahead;
    Copier *c = copier_new(b);
    Operand length = emit_convert(b, CONVERT_SIGNED, PRIM_I64, entry->counter->limit);
    length = emit_binary(b, SCALAR_MIN, length, operand_size(LONGEST_TABLE));
    if (t->branches > 0) {
        Operand points = emit_product(b, space_shape(exp_nest(&t->kernel->exp)->space));
        length = emit_binary(b, SCALAR_MIN, length, points);
    }
    length = emit_binary(b, SCALAR_MAX, length, operand_size(0));
    Nest map = {LIST(Vars, var_counter(entry->counter->name, length))};
    Stms outer = body_open(b);
    copier_map(
        c, entry->counter,
        emit_convert(b, CONVERT_SIGNED, entry->counter->type.prim, operand_of(map.space.at[0])));
    Operands values =
        copy_inline(c, NEW(Body, entry->slice, operands_of(LAST(entry->slice)->pattern)));
    map.body = body_close(b, outer, values);
    return emit_certified(b, t->kernel->certificates, exp_kernel(map)).at[0];
}

static void copy_from_table(Tabulator *t, const Stm *stm, const Tabulable *entry)
{
    Copier *c = &t->copier;
    Builder *b = c->builder;
    Operand table = emit_table(t, entry);
    Operand position =
        emit_convert(b, CONVERT_SIGNED, PRIM_I64, copy_operand(c, operand_of(entry->counter)));
    int64_t most = operand_bound(entry->counter->limit);
    if (most >= 0 && most <= LONGEST_TABLE && t->branches == 0)
        return copier_map(c, stm->pattern.at[0], emit_index(b, table, LIST(Operands, position)));
    Operand end = t->branches > 0 ? operand_shape(table).at[0] : operand_size(LONGEST_TABLE);
    Operand is_listed = emit_binary(b, SCALAR_LT, position, end);
    Stms outer = body_open(b);
    Operand listed = emit_index(b, table, LIST(Operands, position));
    const Body *quick = body_close(b, outer, LIST(Operands, listed));
    outer = body_open(b);
    copy_stm(c, stm);
    const Body *general = body_close(b, outer, copy_operands(c, operands_of(stm->pattern)));
    copier_map_all(c, stm->pattern, emit_shortcut(b, is_listed, quick, general));
}

static void copy_in_kernel(Copier *c, const Stm *stm)
{
    Tabulator *t = (Tabulator *)c;
    const Nest *nest = exp_nest(&stm->exp);
    Var *counter = nest                        ? nest->space.at[0]
                   : stm->exp.kind == EXP_LOOP ? stm->exp.loop.counter
                                               : NULL;
    if (counter && is_outside(t, counter->limit))
        id_map_put(&t->tabulables, counter->id, NEW(Tabulable, counter));
    const Tabulable *entry = find_tabulable(t, stm);
    if (entry)
        id_map_put(&t->tabulables, stm->pattern.at[0]->id, entry);
    if (entry && is_elementary(stm, NULL) && rule_try(RULE_TABULATE, stm))
        return copy_from_table(t, stm, entry);
    t->branches += stm->exp.kind == EXP_BRANCH;
    copy_stm(c, stm);
    t->branches -= stm->exp.kind == EXP_BRANCH;
}

static bool repeats_elementary(const Stm *stm, void *unused)
{
    return (stm->exp.kind == EXP_LOOP || exp_nest(&stm->exp)) &&
           stm_contains(stm, is_elementary, unused);
}

static bool is_candidate(const Stm *stm, void *unused)
{
    return stm_is_kernel(stm) && !(stm->attributes & ATTRIBUTE_SCHEDULED) &&
           body_contains(exp_nest(&stm->exp)->body, repeats_elementary, unused);
}

/* The kernel is first copied as it is, so that its free variables stand for themselves. */
static void copy_on_host(Copier *c, const Stm *stm)
{
    Builder *b = c->builder;
    copy_stm(c, stm);
    if (!is_candidate(stm, NULL))
        return;
    const Stm *kernel = POP(b->stms);
    Tabulator t = {*copier_new(b), kernel, {b->lore, .location = stm->location}};
    t.copier.statement = copy_in_kernel;
    var_set_add_all(&t.outside, stm_free_vars(kernel));
    Exp exp = copy_exp(&t.copier, &kernel->exp);
    APPEND(b->stms, t.ahead.stms);
    copier_map_all(c, stm->pattern, emit_certified(b, kernel->certificates, exp));
}

static const Program *tabulate_invariants(const Program *program)
{
    if (!program_contains(program, is_candidate, NULL))
        return program;
    Copier *copier = copier_new(NEW(Builder, lore_without_derived(program->lore)));
    copier->statement = copy_on_host;
    return copy_program(copier, program);
}

const Pass pass_tabulate_invariants = {"tabulate-invariants", "kernels", NULL, tabulate_invariants};
