/* Lowers a vectorised nest, whose body does `step` points at a time:
 *
 *     for i in first, first + 8, ...: body(i, 8)      whole steps need no mask
 *     body(i, rest)                                   the last one, under a mask
 *
 * A heavy body has only the second form. Its folds are in feed.c. */
#include "backends/cpu/cpu.h"

typedef struct {
    Lowering *l;
    const Stm *stm;
    const Nest *nest;
    FoldFeeder *feeder;
    VEC(Packer) packers; /* one for each packed store that follows a scan */
} Stepper;

/* ---- One step ---- */

static void store_mapped(Stepper *s, Term count, Lanes active)
{
    Lowering *l = s->l;
    Operands values = nest_mapped(s->nest);
    Operands arrays = operands_of(TAKE_LAST(s->stm->pattern, values.count));
    ArrayViews outputs = lower_outputs(l, s->stm);
    EACH_INDEX (i, values) {
        ArrayView place = outputs.at[i];
        if (place.prim == PRIM_UNIT || is_made_within(values.at[i], arrays.at[i]))
            continue;
        if (place.shape.count == 0) {
            lanes_store(&l->imp, lower_lanes(l, values.at[i]), s->nest->step, view_element(place),
                        active);
            continue;
        }
        place.shape = CONCAT(LIST(Terms, count), place.shape);
        lower_rows_store(l, place, values.at[i], s->nest->step);
    }
}

/* Nothing can read an accumulator before the nest is over, so what is stored there may wait. */
static const Store *packed_store(const Stm *stm)
{
    const Store *store = exp_as_op(&stm->exp, &op_store);
    bool may_wait = store && operand_type(store->access.array).kind == KIND_ACCUMULATOR;
    return may_wait && store->kind == STORE_PACKED ? store : NULL;
}

static void lower_after(Stepper *s)
{
    int packed = 0;
    EACH (stm, s->nest->after.body->stms) {
        if (packed_store(stm))
            packer_store(s->l, s->packers.at[packed++], packed_store(stm));
        else
            lower_stms(s->l, LIST(Stms, stm));
    }
}

static void run_step(Stepper *s, Term first, Term count)
{
    Lowering *l = s->l;
    const Nest *nest = s->nest;
    lower_bind(l, nest->space.at[0], (Storage){first});
    lower_bind(l, nest->count, (Storage){count});
    lower_stms(l, nest->body->stms);
    Lanes active = nest->step <= MOST_LANES ? lower_prefix(l, count, nest->step) : (Lanes){0};
    LanesList scanned = feeder_take_vectors(s->feeder, nest, active);
    if (nest->after.body) {
        Storages arguments = CONCAT(storages_of_lanes(scanned),
                                    lower_storages(l, DROP(nest->body->results, scanned.count)));
        EACH_INDEX (i, arguments)
            lower_bind(l, nest->after.params.at[i], arguments.at[i]);
        lower_after(s);
    }
    store_mapped(s, count, active);
    feeder_take_lanes(s->feeder, count);
}

/* ---- Runs ---- */

static bool has_own_loop(const Stm *stm, void *count)
{
    const Loop *loop = &stm->exp.loop;
    return exp_nest(&stm->exp) ||
           (stm->exp.kind == EXP_LOOP && (loop->condition || loop->counter->limit.var != count));
}

/* Whether masks would weigh enough to be worth a second copy of the body, for whole steps. */
static bool is_light(const Nest *nest)
{
    enum { MOST_STMS = 48 };
    return nest->step <= MOST_LANES &&
           body_size(nest->body) + (nest->after.body ? body_size(nest->after.body) : 0) <=
               MOST_STMS &&
           !body_contains(nest->body, has_own_loop, nest->count);
}

static void run_masked_steps(Stepper *s, Term first, Term end)
{
    Imp *imp = &s->l->imp;
    Term step = term_size(s->nest->step);
    Term index = term_variable(s->nest->space.at[0]->name, IMP_SIZE);
    IMP_FOR (imp, index, first, end, step)
        run_step(s, index, imp_let(imp, "count", term_min(term_sub(end, index), step)));
}

/* The whole steps within the interior need no mask. One loop serves the edges on both sides. */
static void run_split_steps(Stepper *s, Interior interior, Term first, Term end)
{
    Imp *imp = &s->l->imp;
    Term step = term_size(s->nest->step), index = term_variable("i", IMP_SIZE);
    Term lower = term_mul(term_div_up(interior.lower.at[0], step), step);
    lower = imp_let(imp, "lower", term_min(term_max(lower, first), end));
    Term upper = term_mul(term_div(term_min(interior.upper.at[0], end), step), step);
    upper = imp_let(imp, "upper", term_max(upper, lower));
    Term edge = term_counter("edge"), is_second = term_less(term_size(0), edge);
    IMP_FOR (imp, edge, term_size(0), term_size(2), term_size(1)) {
        s->nest = exp_nest(&interior.stm->exp);
        IMP_IF (imp, is_second)
            IMP_FOR (imp, index, lower, upper, step)
                run_step(s, index, step);
        s->nest = exp_nest(&interior.edge->exp);
        bool was_rare = s->l->is_rare;
        s->l->is_rare = true;
        run_masked_steps(s, term_select(is_second, upper, first),
                         imp_let(imp, "end", term_select(is_second, end, lower)));
        s->l->is_rare = was_rare;
    }
}

/* A nest is cut only between steps, so a partial step is its last. That step's masks are then the
 * same in every run, and the C compiler makes them once for all rows. */
void lower_run_in_steps(Lowering *l, const Stm *stm, Interior interior, Term first, Term end,
                        FoldState state)
{
    const Nest *nest = exp_nest(&stm->exp);
    Stepper s = {l, stm, nest, feeder_open(l, stm, state)};
    Term step = term_size(nest->step), index = term_variable(nest->space.at[0]->name, IMP_SIZE);
    EACH (after, nest->after.body ? nest->after.body->stms : (Stms){0})
        if (packed_store(after))
            PUSH(s.packers, packer_open(l, packed_store(after)));
    Term limit = lower_operand(l, nest->space.at[0]->limit);
    if (interior.stm) {
        run_split_steps(&s, interior, first, end);
    } else if (is_light(nest) || (nest->step <= MOST_LANES && term_is(term_mod(limit, step), 0))) {
        Term rest = imp_name(&l->imp, "rest", term_mod(limit, step));
        Term whole = imp_name(&l->imp, "whole", term_sub(limit, rest));
        Term stop = end == limit ? whole : imp_name(&l->imp, "stop", term_min(whole, end));
        if (!term_is(whole, 0))
            IMP_FOR (&l->imp, index, first, stop, step)
                run_step(&s, index, step);
        if (!term_is(rest, 0))
            IMP_IF (&l->imp, term_less(whole, end))
                run_step(&s, whole, rest);
    } else {
        run_masked_steps(&s, first, end);
    }
    feeder_close(s.feeder);
    EACH (packer, s.packers)
        packer_flush(l, packer);
}
