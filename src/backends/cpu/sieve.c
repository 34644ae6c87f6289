/* A vectorised histogram that skips some points by giving them the bin -1, as after a filter. A
 * test for each lane would be a branch that no processor can foresee, so the others are sifted out
 * first:
 *
 *     for each step:                         for each step:
 *         for each lane:               =>        pack the lanes with bin >= 0 into a buffer
 *             if bin >= 0: update it             if that is full: update the bins of all it holds
 *
 * The updates keep their order. */
#include "backends/cpu/cpu.h"

enum { CAPACITY = 128 };

struct Sieve {
    Lowering *l;
    Nest nest; /* with only the folds, fed by variables of its own */
    FoldState state;
    ArrayViews buffers; /* one for each of those */
    Term held;
};

static bool suits_sieve(const Nest *nest)
{
    Operands fed = TAKE(nest->body->results, nest_fed_count(nest));
    EACH (value, fed)
        if (operand_prim(value) == PRIM_UNIT)
            return false;
    EACH (fold, nest->folds) {
        if (fold.rank == 0 || !operand_may_pick(fed.at[0], -1))
            return false;
        fed = DROP(fed, fold.rank + fold.neutral.count);
    }
    return nest->folds.count > 0 && nest->step <= MOST_LANES;
}

Sieve *sieve_open(Lowering *l, const Nest *nest, FoldState state)
{
    if (!suits_sieve(nest))
        return NULL;
    Sieve *s = NEW(Sieve, l, {.folds = nest->folds}, state);
    Operands fed = {0};
    Term size = term_size(CAPACITY + nest->step);
    EACH (value, TAKE(nest->body->results, nest_fed_count(nest))) {
        Prim prim = operand_prim(value);
        Term room = imp_array(&l->imp, "sifted", prim_stored(prim), size, (Terms){0});
        PUSH(s->buffers, view_dense(prim, (Storage){room}, term_size(0), LIST(Terms, size)));
        PUSH(fed, operand_of(var_new("fed", type_scalar(prim))));
    }
    s->nest.body = NEW(Body, .results = fed);
    s->held = imp_zeroed(&l->imp, "held", IMP_SIZE);
    return s;
}

void sieve_flush(Sieve *s)
{
    Lowering *l = s->l;
    Term position = term_variable("i", IMP_SIZE);
    IMP_FOR (&l->imp, position, term_size(0), s->held, term_size(1)) {
        Terms fed = views_load(l, s->buffers, position);
        EACH_INDEX (i, fed)
            lower_bind(l, s->nest.body->results.at[i].var, (Storage){fed.at[i]});
        lower_feed(l, &s->nest, fed, s->state);
    }
    imp_assign(&l->imp, s->held, term_size(0));
}

void sieve_take(Sieve *s, const Nest *nest, Term count)
{
    Lowering *l = s->l;
    Lanes wanted = LIST(Terms, term_truth(false));
    Operands fed = nest->body->results;
    EACH (fold, nest->folds) {
        Lanes own = LANES_APPLY(&l->imp, SCALAR_LT, lanes_constant(PRIM_I64, -1),
                                lower_lanes(l, fed.at[0]));
        wanted = LANES_APPLY(&l->imp, SCALAR_OR, wanted, own);
        fed = DROP(fed, fold.rank + fold.neutral.count);
    }
    wanted = LANES_APPLY(&l->imp, SCALAR_AND, wanted, lower_prefix(l, count, nest->step));
    wanted = lanes_spread_out(&l->imp, wanted, nest->step);
    Term packed = NULL;
    EACH_INDEX (i, s->buffers)
        packed = lanes_pack(&l->imp, lower_lanes(l, nest->body->results.at[i]), nest->step,
                            view_element(view_at(s->buffers.at[i], LIST(Terms, s->held))), wanted);
    imp_assign(&l->imp, s->held, term_add(s->held, packed));
    IMP_IF (&l->imp, term_less(term_size(CAPACITY), s->held))
        sieve_flush(s);
}
