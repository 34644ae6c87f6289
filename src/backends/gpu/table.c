/* Maps in which every point reads a small array many times, as when points are compared with
 * centres. Each block first copies the array into shared memory. */
#include "backends/gpu/gpu.h"
#include "ir/tables/access.h"
#include "ir/tables/memory.h"
#include "support/remarks.h"

typedef struct {
    Visitor visitor;
    const Nest *map;
    VarSet outside;
    VarSet swept;    /* arrays that are loaded within two repetitions, */
    VarSet rejected; /* and those with a use that is no load, or that differs between points */
    int depth;       /* of repetitions */
} TableSearch;

static void reject(Visitor *visitor, Operand *operand)
{
    if (operand_is_array(*operand))
        var_set_add(&((TableSearch *)visitor)->rejected, operand->var);
}

static void search_body(Visitor *visitor, const Body **body)
{
    TableSearch *s = (TableSearch *)visitor;
    EACH (stm, (*body)->stms) {
        int repeats = stm->exp.kind == EXP_LOOP || exp_nest(&stm->exp);
        s->depth += repeats;
        if (!stm_is_load(stm))
            visit_exp(visitor, (Exp *)&stm->exp);
        else if (s->depth >= 2 && var_set_has(&s->outside, stm->exp.index.array.var))
            var_set_add(&s->swept, stm->exp.index.array.var);
        s->depth -= repeats;
    }
    visit_operands(visitor, (Operands *)&(*body)->results);
}

static Vars find_tables(const Stm *stm)
{
    TableSearch s = {{VISIT_READ, reject, NULL, search_body}, exp_nest(&stm->exp)};
    var_set_add_all(&s.outside, stm_free_vars(stm));
    search_body(&s.visitor, (const Body **)&s.map->body);
    EACH (counter, s.swept.vars.count > 0 ? s.map->space : (Vars){0}) {
        const Accesses *accesses = body_accesses(s.map->body, LIST(Vars, counter));
        EACH (load, body_loads(s.map->body))
            if (load_stride(accesses, load, counter) != STRIDE_ZERO)
                var_set_add(&s.rejected, load->exp.index.array.var);
    }
    Vars tables = {0};
    EACH (array, s.swept.vars)
        if (!var_set_has(&s.rejected, array))
            PUSH(tables, array);
    return tables;
}

/* Gives an array for the copy. */
static Var *stage_table(Lowering *l, Var *array, Term count)
{
    ArrayView from = lower_view(l, operand_of(array)), to = kernel_shared(l, from.prim, count);
    Term position = term_counter("at");
    PHASE (l, term_truth(true))
        IMP_FOR (&l->imp, position, THREAD_IN_BLOCK, count, term_size(TILE_THREADS))
            views_store(
                l, LIST(ArrayViews, to), position,
                LIST(Terms, view_load(l, view_at(from, lower_unflatten(l, position, from.shape)))));
    Var *region = var_new("table", type_region(SPACE_SHARED)),
        *copy = var_new(array->name, array->type);
    lower_bind(l, region, to.region);
    var_place(copy, (Lmad){operand_of(region), operand_size(0)});
    return copy;
}

static void run_with_tables(Lowering *l, const Stm *stm, Vars tables, Terms counts, Term points)
{
    const Nest *nest = exp_nest(&stm->exp);
    Copier *copier =
        copier_new(&(Builder){.lore = lore_without_derived(l->generator->program->lore)});
    EACH_INDEX (i, tables)
        copier_map(copier, tables.at[i], operand_of(stage_table(l, tables.at[i], counts.at[i])));
    kernel_barrier(l);
    PHASE (l, term_less(THREAD, points)) {
        lower_bind_all(l, nest->space,
                       kernel_unflatten(l, THREAD, lower_operands(l, space_shape(nest->space))));
        lower_point(l, stm_with_body(stm, copy_body(copier, nest->body)), (FoldState){0});
    }
}

/* Larger tables would leave room for too few blocks. */
bool tile_table(Lowering *l, const Stm *stm)
{
    enum { MOST_BYTES = 16384 };
    const Nest *nest = exp_nest(&stm->exp);
    Vars tables = operand_prim(nest->threads) == PRIM_UNIT ? find_tables(stm) : (Vars){0};
    if (tables.count == 0)
        return false;
    remark(stm->location, "tiled",
           "arrays that every point reads are kept in shared memory if they are small");
    Terms counts = {0};
    Term bytes = term_size(0);
    EACH (table, tables) {
        PUSH(counts,
             imp_let(&l->imp, "count", term_bytes(1, lower_operands(l, table->type.shape))));
        bytes = term_add(bytes,
                         term_add(term_mul(LAST(counts), term_size(prim_bytes(table->type.prim))),
                                  term_size(16)));
    }
    Term block = PLAN(&l->imp, TILE, bytes);
    IMP_IF (&l->imp,
            term_and(term_less(term_size(1), block), term_less(bytes, term_size(MOST_BYTES)))) {
        Term points =
            imp_let(&l->imp, "points", term_bytes(1, lower_operands(l, space_shape(nest->space))));
        IN_KERNEL (l, "table", (Launch){points, block, points, stm})
            run_with_tables(l, stm, tables, counts, points);
    }
    return true;
}
