/* Groups of neighbouring points, whose loads and stores can be wide. */
#include "backends/gpu/gpu.h"
#include "ir/slice.h"
#include "ir/tables/memory.h"

/* What must be aligned if the array's rows are to be. */
static Operands row_starts(Operand array)
{
    const Lmad *lmad = operand_lmad(array);
    Operands shape = operand_shape(array), starts = LIST(Operands, lmad->offset);
    if (lmad->strides.count == 0 && shape.count > 1 + operand_is(shape.at[0], 1))
        PUSH(starts, LAST(shape));
    EACH (stride, lmad->strides)
        if (!operand_is(stride, 1))
            PUSH(starts, stride);
    return starts;
}

Grouping nest_grouping(const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (nest->group.count == 0)
        return (Grouping){stm, 1, .rest = stm};
    Grouping g = {stm, LAST(nest->group)};
    EACH (mapped, operands_of(TAKE_LAST(stm->pattern, nest_mapped(nest).count)))
        APPEND(g.aligned, row_starts(mapped));
    EACH (load, nest->body->stms) {
        if (load->attributes & ATTRIBUTE_GROUPED) {
            APPEND(g.loaded, load->pattern);
            APPEND(g.aligned, row_starts(load->exp.index.array));
        }
    }
    body_slice(nest->body, g.loaded, &g.loading);
    g.rest = stm_with_body(stm, body_without(nest->body, g.loaded));
    return g;
}

Term grouping_is_aligned(const Lowering *l, Grouping g)
{
    Term bits = term_size(0);
    EACH (start, lower_operands(l, g.aligned))
        if (!term_is(start, 0))
            bits = term_apply(SCALAR_OR, LIST(Terms, bits, start));
    return term_equal(term_apply(SCALAR_AND, LIST(Terms, bits, term_size(g.size - 1))),
                      term_size(0));
}

/* Clearing bits that are clear lets the device's compiler see that they are. */
static Term evidently_aligned(Lowering *l, Grouping g, Term value)
{
    return imp_let(&l->imp, "aligned",
                   term_apply(SCALAR_AND, LIST(Terms, value, term_size(-g.size))));
}

/* The places that one point reads or writes. */
typedef ArrayViews Places(Lowering *l, Grouping g);

static Bursts group_bursts(Lowering *l, Grouping g, Term start, Term end, ArrayViews held,
                           Places *places)
{
    Operands aligned = end ? (Operands){0} : g.aligned;
    Terms plain = lower_operands(l, aligned);
    EACH_INDEX (i, aligned)
        if (aligned.at[i].var)
            lower_bind(l, aligned.at[i].var, (Storage){evidently_aligned(l, g, plain.at[i])});
    start = end ? start : evidently_aligned(l, g, start);
    Bursts bursts = {0};
    EACH (own, held)
        PUSH(bursts, burst_open(&l->imp, own, g.size));
    Term member = term_counter("member");
    IMP_UNROLLED (&l->imp, member, g.size) {
        Term index = imp_let(&l->imp, "i", term_add(start, member));
        lower_bind(l, LAST(exp_nest(&g.stm->exp)->space), (Storage){index});
        IMP_IF (&l->imp, end ? term_less(index, end) : term_truth(true)) {
            ArrayViews touched = places(l, g);
            EACH_INDEX (i, bursts)
                burst_add(l, bursts.at[i], member, touched.at[i]);
        }
    }
    EACH_INDEX (i, aligned)
        if (aligned.at[i].var)
            lower_bind(l, aligned.at[i].var, (Storage){plain.at[i]});
    return bursts;
}

static ArrayViews read_places(Lowering *l, Grouping g)
{
    ArrayViews places = {0};
    lower_stms(l, g.loading);
    EACH (var, g.loaded) {
        const Index *load = &var->definition->exp.index;
        PUSH(places, view_slice(l, lower_view(l, load->array), load->slice));
    }
    return places;
}

static ArrayViews written_places(Lowering *l, Grouping g)
{
    return lower_outputs(l, g.stm);
}

void group_fetch(Lowering *l, Grouping g, Term start, Term end, ArrayViews loaded, Term slot)
{
    loaded = CLONE(loaded);
    EACH_SLOT (own, loaded)
        own->offset = view_at(*own, LIST(Terms, slot)).offset;
    if (loaded.count > 0)
        bursts_load(l, group_bursts(l, g, start, end, loaded, read_places));
}

void group_flush(Lowering *l, Grouping g, Term start, Term end, ArrayViews mapped)
{
    if (mapped.count > 0)
        bursts_store(l, group_bursts(l, g, start, end, mapped, written_places));
}

void group_run(Lowering *l, Grouping g, Term start, FoldState state)
{
    const Nest *nest = exp_nest(&g.stm->exp);
    ArrayViews loaded = kernel_private_like(l, operands_of(g.loaded), term_size(g.size));
    ArrayViews mapped = kernel_private_like(l, state.only_folds ? (Operands){0} : nest_mapped(nest),
                                            term_size(g.size));
    group_fetch(l, g, start, NULL, loaded, term_size(0));
    Term member = term_counter("member");
    IMP_UNROLLED (&l->imp, member, g.size) {
        lower_bind(l, LAST(nest->space), (Storage){imp_let(&l->imp, "i", term_add(start, member))});
        lower_bind_all(l, g.loaded, views_load(l, loaded, member));
        state.outputs = views_at(mapped, member);
        lower_point(l, g.rest, state);
    }
    group_flush(l, g, start, NULL, mapped);
}
