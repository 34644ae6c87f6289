/* Memory coalescing by transposition. Where each thread goes through its own row again and again,
 * the rows are first copied so that neighbouring threads' elements are neighbours in memory:
 *
 *     segmap i < n {                          let b = transpose (copy (transpose a))
 *         loop t < k {                    =>  segmap i < n {
 *             loop j < m { a[i, j] } } }          loop t < k { loop j < m { b[i, j] } } }
 *
 * Only the layout changes. To go through a row once costs no more than the copy would, so such rows
 * are left. A device that is a CPU wants rows as they are, and skips the copy when the program
 * runs.
 *
 * A loop on the host makes the copy once, ahead of its first trip, if the array comes from outside.
 * The kernel is usually one version of several, so the tests that choose it are repeated there:
 *
 *     loop { if c then segmap { a } }     =>  let b = if c then interleaved a else a
 *                                             loop { if c then segmap { b } }
 *
 * Both arrays have the same elements, so a test that cannot be made ahead is just left out. */
#include "ir/query.h"
#include "ir/tables/access.h"
#include "ir/tables/wise.h"
#include "ir/tunable.h"
#include "passes/kernels/forms.h"
#include "passes/memory/place.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/simplify/trips.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_INTERLEAVE, "interleave-rows");
DEFINE_RULE(RULE_HOIST, "hoist-interleaving");

/* ---- Which rows ---- */

typedef struct {
    const Nest *kernel;
    const Accesses *accesses;
    VarSet outside, chosen;
} RowSearch;

/* The sequential repetitions around a statement, innermost first. */
typedef struct Around {
    const Var *counter; /* null for a `while` */
    const struct Around *outer;
} Around;

static bool reads_own_row(const RowSearch *s, const Index *index)
{
    Vars space = s->kernel->space;
    Operands shape = operand_shape(index->array);
    if (shape.count <= space.count || !var_set_has(&s->outside, index->array.var) ||
        array_unit_dimension(index->array) < space.count)
        return false;
    EACH_INDEX (i, space)
        if (index->slice.at[i].start.var != space.at[i] ||
            !operand_equal(shape.at[i], space.at[i]->limit))
            return false;
    return true;
}

/* Every dimension of the row has a repetition of its own length, and there is one more. */
static bool sweeps_repeatedly(const RowSearch *s, const Stm *load, const Around *around)
{
    Operands row = DROP(operand_shape(load->exp.index.array), s->kernel->space.count);
    int sweeps = 0, others = 0;
    for (; around; around = around->outer) {
        bool along = false;
        EACH (extent, row)
            along = along || (around->counter && operand_equal(extent, around->counter->limit) &&
                              load_stride(s->accesses, load, around->counter) != STRIDE_ZERO);
        *(along ? &sweeps : &others) += 1;
    }
    return sweeps >= row.count && sweeps + others > row.count;
}

static void search_body(RowSearch *s, const Body *body, const Around *around)
{
    EACH (stm, body->stms) {
        const Exp *exp = &stm->exp;
        if (stm_is_load(stm) && !var_set_has(&s->chosen, exp->index.array.var) &&
            reads_own_row(s, &exp->index) && sweeps_repeatedly(s, stm, around))
            var_set_add(&s->chosen, exp->index.array.var);
        const Var *counter = exp_nest(exp)           ? LAST(exp_nest(exp)->space)
                             : exp->kind == EXP_LOOP ? exp->loop.counter
                                                     : NULL;
        EACH (inner, exp_bodies(exp))
            search_body(s, inner,
                        counter || exp->kind == EXP_LOOP ? &(Around){counter, around} : around);
    }
}

/* Of an interleaved row, it would have to copy. */
static bool is_reshape(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_RESHAPE;
}

static Vars arrays_to_interleave(const Stm *stm)
{
    RowSearch s = {exp_nest(&stm->exp)};
    if (s.kernel && stm->exp.op.info != &op_serial && stm->exp.op.info != &op_segblock &&
        !stm_contains(stm, is_reshape, NULL)) {
        var_set_add_all(&s.outside, stm_free_vars(stm));
        s.accesses = body_accesses(s.kernel->body, (Vars){0});
        search_body(&s, s.kernel->body, NULL);
    }
    return s.chosen.vars;
}

/* ---- The copy ---- */

/* The first `count` dimensions become the last. */
static Operand emit_rotation(Builder *b, Operand array, int count)
{
    int rank = operand_shape(array).count;
    Ints order = {0};
    while (order.count < rank)
        PUSH(order, (order.count + count) % rank);
    return emit_value(b, (Exp){EXP_PERMUTE, .permute = {array, order}});
}

static Operand emit_interleaved(Builder *b, Operand array, int points, Operand wanted)
{
    Operand coalesces =
        emit_binary(b, SCALAR_LT, operand_size(0), emit_tunable(b, TUNABLE_COALESCING));
    wanted = emit_binary(b, SCALAR_AND, wanted, coalesces);
    Stms outer = body_open(b);
    Operand copy = emit_copy(b, emit_rotation(b, array, points));
    copy = emit_value(b, (Exp){EXP_OPAQUE, .opaque = {copy}});
    Operand view = emit_rotation(b, copy, operand_shape(array).count - points);
    const Body *then = body_close(b, outer, LIST(Operands, view));
    return emit_if(b, wanted, then, body_close(b, body_open(b), LIST(Operands, array))).at[0];
}

/* ---- Ahead of a loop ---- */

/* An array whose first `points` dimensions number the threads. */
typedef struct {
    Var *array;
    int points;
    Operand interleaved;
} Interleaving;

typedef VEC(Interleaving) Interleavings;

typedef struct {
    Copier copier;
    Interleavings ahead; /* of the loops around the statement */
} LayoutPass;

static const Interleaving *find_interleaving(Interleavings all, const Var *array, int points)
{
    EACH_SLOT (one, all)
        if (one->array == array && one->points == points)
            return one;
    return NULL;
}

static bool gather_interleavings(const Stm *stm, void *found)
{
    Interleavings *all = found;
    EACH (array, arrays_to_interleave(stm))
        if (!find_interleaving(*all, array, exp_nest(&stm->exp)->space.count))
            PUSH(*all, {array, exp_nest(&stm->exp)->space.count});
    return false;
}

static Interleavings interleavings_within(const Stm *stm)
{
    Interleavings all = {0};
    stm_contains(stm, gather_interleavings, &all);
    return all;
}

static bool is_known_ahead(const Stm *stm, const VarSet *known)
{
    if (!stm_is_arithmetic(stm) && !exp_as_op(&stm->exp, &op_threshold))
        return false;
    EACH (var, stm_free_vars(stm))
        if (!var_set_has(known, var))
            return false;
    return true;
}

static Operand emit_may_want(Copier *c, const Body *body, Interleaving rows, VarSet *known);

static Operand emit_stm_may_want(Copier *c, const Stm *stm, Interleaving rows, VarSet *known)
{
    const Branch *branch = &stm->exp.branch;
    Builder *b = c->builder;
    if (exp_nest(&stm->exp))
        return operand_bool(true);
    if (stm->exp.kind == EXP_BRANCH && var_set_has(known, branch->selector.var)) {
        Arms arms = CLONE(branch->arms);
        EACH_SLOT (arm, arms) {
            Stms outer = body_open(b);
            Operand wanted = emit_may_want(c, arm->body, rows, known);
            arm->body = body_close(b, outer, LIST(Operands, wanted));
        }
        return emit_branch(b, copy_operand(c, branch->selector), arms).at[0];
    }
    Operand wanted = operand_bool(false);
    EACH (inner, exp_bodies(&stm->exp))
        wanted = emit_binary(b, SCALAR_OR, wanted, emit_may_want(c, inner, rows, known));
    return wanted;
}

/* Whether the body may come to a kernel that wants these rows, as far as `known` variables tell. */
static Operand emit_may_want(Copier *c, const Body *body, Interleaving rows, VarSet *known)
{
    Operand wanted = operand_bool(false);
    EACH (stm, body->stms) {
        if (is_known_ahead(stm, known)) {
            copy_stm(c, stm);
            var_set_add_all(known, stm->pattern);
        } else if (find_interleaving(interleavings_within(stm), rows.array, rows.points)) {
            wanted =
                emit_binary(c->builder, SCALAR_OR, wanted, emit_stm_may_want(c, stm, rows, known));
        }
    }
    return wanted;
}

static void lay_out_loop(LayoutPass *p, const Stm *stm)
{
    Copier *c = &p->copier;
    Builder *b = c->builder;
    int outer = p->ahead.count;
    EACH (rows, interleavings_within(stm)) {
        VarSet known = {0};
        var_set_add_all(&known, stm_free_vars(stm));
        if (!var_set_has(&known, rows.array) ||
            find_interleaving(p->ahead, rows.array, rows.points) || !rule_try(RULE_HOIST, stm))
            continue;
        remark(stm->location, "copy", "the rows of `%s` are interleaved once, ahead of this loop",
               rows.array->name);
        Operand runs = emit_all_positive(b, copy_operands(c, exp_trip_counts(&stm->exp)));
        Operand wanted = emit_binary(b, SCALAR_AND, runs, emit_stm_may_want(c, stm, rows, &known));
        rows.interleaved =
            emit_interleaved(b, copy_operand(c, operand_of(rows.array)), rows.points, wanted);
        PUSH(p->ahead, rows);
    }
    copy_stm(c, stm);
    p->ahead.count = outer;
}

/* ---- The pass ---- */

static void lay_out_stm(Copier *c, const Stm *stm)
{
    LayoutPass *p = (LayoutPass *)c;
    if (stm->exp.kind == EXP_LOOP)
        return lay_out_loop(p, stm);
    Vars arrays = arrays_to_interleave(stm);
    if (arrays.count == 0 || !rule_try(RULE_INTERLEAVE, stm))
        return copy_stm(c, stm);
    int points = exp_nest(&stm->exp)->space.count;
    Operands plain = copy_operands(c, operands_of(arrays));
    EACH_INDEX (i, plain) {
        const Interleaving *made = find_interleaving(p->ahead, arrays.at[i], points);
        remark(stm->location, "copy",
               "rows that each thread reads many times are first interleaved");
        copier_map(c, arrays.at[i],
                   made ? made->interleaved
                        : emit_interleaved(c->builder, plain.at[i], points, operand_bool(true)));
    }
    copy_stm(c, stm);
    copier_map_all(c, arrays, plain);
}

static const Program *lay_out(const Program *program)
{
    LayoutPass p = {0};
    copier_init(&p.copier, &(Builder){.lore = &lore_kernels});
    p.copier.statement = lay_out_stm;
    return copy_program(&p.copier, program);
}

const Pass pass_lay_out = {"lay-out", "kernels", NULL, lay_out};
