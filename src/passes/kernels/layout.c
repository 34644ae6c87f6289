/* Memory coalescing by transposition. Where each thread goes through its own row again and again,
 * the rows are first copied so that neighbouring threads' elements are neighbours in memory:
 *
 *     segmap i < n {                          let b = transpose (copy (transpose a))
 *         loop t < k {                    =>  segmap i < n {
 *             loop j < m { a[i, j] } } }          loop t < k { loop j < m { b[i, j] } } }
 *
 * Only the layout changes. To go through a row once costs no more than the copy would, so such rows
 * are left. A device that is a CPU wants rows as they are, and skips the copy when the program
 * runs. */
#include "ir/query.h"
#include "ir/tables/access.h"
#include "passes/kernels/forms.h"
#include "passes/memory/place.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_INTERLEAVE, "interleave-rows");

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

/* The first `count` dimensions become the last. */
static Operand emit_rotation(Builder *b, Operand array, int count)
{
    int rank = operand_shape(array).count;
    Ints order = {0};
    while (order.count < rank)
        PUSH(order, (order.count + count) % rank);
    return emit_value(b, (Exp){EXP_PERMUTE, .permute = {array, order}});
}

static Operand emit_interleaved(Builder *b, Operand array, int points)
{
    Operand wanted =
        emit_binary(b, SCALAR_LT, operand_size(0), emit_tunable(b, TUNABLE_COALESCING));
    Stms outer = body_open(b);
    Operand copy = emit_copy(b, emit_rotation(b, array, points));
    copy = emit_value(b, (Exp){EXP_OPAQUE, .opaque = {copy}});
    Operand view = emit_rotation(b, copy, operand_shape(array).count - points);
    const Body *then = body_close(b, outer, LIST(Operands, view));
    return emit_if(b, wanted, then, body_close(b, body_open(b), LIST(Operands, array))).at[0];
}

/* Of an interleaved row, it would have to copy. */
static bool is_reshape(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_RESHAPE;
}

static void lay_out_stm(Copier *c, const Stm *stm)
{
    RowSearch s = {exp_nest(&stm->exp)};
    if (s.kernel && stm->exp.op.info != &op_serial && stm->exp.op.info != &op_segblock &&
        !stm_contains(stm, is_reshape, NULL)) {
        var_set_add_all(&s.outside, stm_free_vars(stm));
        s.accesses = body_accesses(s.kernel->body, (Vars){0});
        search_body(&s, s.kernel->body, NULL);
    }
    if (s.chosen.vars.count == 0 || !rule_try(RULE_INTERLEAVE, stm))
        return copy_stm(c, stm);
    Operands plain = copy_operands(c, operands_of(s.chosen.vars));
    EACH_INDEX (i, plain) {
        remark(stm->location, "copy",
               "rows that each thread reads many times are first interleaved");
        copier_map(c, s.chosen.vars.at[i],
                   emit_interleaved(c->builder, plain.at[i], s.kernel->space.count));
    }
    copy_stm(c, stm);
    copier_map_all(c, s.chosen.vars, plain);
}

static const Program *lay_out(const Program *program)
{
    Copier *copier = copier_new(&(Builder){.lore = &lore_kernels});
    copier->statement = lay_out_stm;
    return copy_program(copier, program);
}

const Pass pass_lay_out = {"lay-out", "kernels", NULL, lay_out};
