/* A tile whose slots come in runs of neighbours. A run's loads and stores in global memory are
 * bursts (wide.c), even those inside a branch. To that end its slots are lowered twice, on a
 * machine that intercepts them:
 *
 *     for (m < 4) note where each load is;   load them;
 *     for (m < 4) compute from what was loaded, and note each store;   store them;
 *
 * The first pass makes its loads too, for the indices and branches that need them, and the device's
 * compiler drops the rest. The tile has no loop, so each slot makes an access at most once. */
#include "backends/gpu/gpu.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/tables/memory.h"
#include "ir/tile.h"

typedef struct {
    Machine machine;
    Imp *before; /* the loop over the run's members */
    Term member;
    int run;
    Bursts loads, stores;
    int loads_met;
} RunMachine;

static bool is_in_block(ArrayView place)
{
    return place.region.value->type.kind == IMP_BLOCK;
}

/* Gives the member's own element. */
static ArrayView note_access(Lowering *l, Bursts *bursts, ArrayView place)
{
    RunMachine *m = (RunMachine *)l->machine;
    Term count = term_size(m->run);
    Term room = imp_array(m->before, "held", prim_stored(place.prim), count, (Terms){0});
    ArrayView own = view_dense(place.prim, (Storage){room}, term_size(0), LIST(Terms, count));
    PUSH(*bursts, burst_open(m->before, own, m->run));
    burst_add(l, LAST(*bursts), m->member, place);
    return view_at(own, LIST(Terms, m->member));
}

static Term note_load(Lowering *l, ArrayView place)
{
    if (is_in_block(place))
        note_access(l, &((RunMachine *)l->machine)->loads, place);
    return direct_load(l, place);
}

static void skip_store(Lowering *l, ArrayView place, Term value)
{
    (void)l, (void)place, (void)value;
}

static Term take_loaded(Lowering *l, ArrayView place)
{
    RunMachine *m = (RunMachine *)l->machine;
    if (is_in_block(place))
        place = view_at(m->loads.at[m->loads_met++]->own, LIST(Terms, m->member));
    return direct_load(l, place);
}

static void note_store(Lowering *l, ArrayView place, Term value)
{
    if (is_in_block(place))
        place = note_access(l, &((RunMachine *)l->machine)->stores, place);
    direct_store(l, place, value);
}

static void run_members(Lowering *l, RunMachine *m, const Stm *stm, Term first, ArrayViews outputs)
{
    const Machine *thread = l->machine;
    Imp before = l->imp;
    ImpStms members = {0};
    l->machine = &m->machine;
    l->imp.into = &members;
    m->before = &before;
    m->member = term_counter("member");
    IMP_UNROLLED (&l->imp, m->member, m->run) {
        Term slot = imp_let(&l->imp, "slot", term_add(first, m->member));
        lower_bind(l, LAST(exp_nest(&stm->exp)->space), (Storage){slot});
        lower_point(l, stm, (FoldState){.outputs = views_at(outputs, slot)});
    }
    l->machine = thread;
    l->imp = before;
    APPEND(*l->imp.into, members);
}

/* Only a number that is written, and not combined, can wait. */
static bool forbids_runs(const Stm *stm, void *unused)
{
    (void)unused;
    const Exp *exp = &stm->exp;
    if (exp->kind != EXP_ACCUMULATE)
        return exp->kind != EXP_BRANCH && !stm_is_plain(stm);
    EACH (value, exp->accumulate.values)
        if (operand_is_array(value))
            return true;
    return exp->accumulate.op.body;
}

static bool is_global(Operand array)
{
    return operand_lmad(array) && operand_type(operand_lmad(array)->region).space == SPACE_GLOBAL;
}

bool lower_slots_in_runs(Lowering *l, const Stm *stm, ArrayViews outputs)
{
    const Nest *tile = exp_nest(&stm->exp);
    bool loads = false, stores = false;
    EACH (load, body_loads(tile->body))
        loads = loads || is_global(load->exp.index.array);
    EACH (accumulator, tile->accumulators)
        stores = stores || is_global(accumulator);
    if (tile->group.count == 0 || !(loads || stores) ||
        body_contains(tile->body, forbids_runs, NULL))
        return false;

    RunMachine m = {*l->machine, .run = LAST(tile->group)};
    Term run = term_counter("run"), first = term_mul(run, term_size(m.run));
    IMP_UNROLLED (&l->imp, run, tile_slots(tile) / m.run) {
        m.machine.load = note_load;
        m.machine.store = skip_store;
        if (loads)
            run_members(l, &m, stm, first, outputs);
        bursts_load(l, m.loads);
        m.machine.load = take_loaded;
        m.machine.store = note_store;
        run_members(l, &m, stm, first, outputs);
        bursts_store(l, m.stores);
    }
    return true;
}
