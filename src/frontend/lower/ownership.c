/* Between the source's rules of aliasing and the IR's. The source sees an array of records, or a
 * value of an abstract type, as one thing, and lets an abstract constant pass for a fresh value.
 * The IR sees leaves, which may overlap each other or a constant. Each such leaf is copied:
 *
 *     consuming a value whose leaves are (a, a)  =>  consuming (a, copy a)
 *
 * The simplifier removes the copy if nothing is written. */
#include "frontend/lower/lower.h"
#include "ir/tables/aliases.h"

static Operand own(AstLowering *l, Operand value, const VarSet *taken)
{
    bool shared = operand_is_array(value) && (var_overlaps(value.var, taken) ||
                                              var_overlaps(value.var, &l->output->constant_vars));
    return shared ? emit_copy(l->b, value) : value;
}

Operands own_chosen(AstLowering *l, Operands values, Bools chosen)
{
    bool any = false;
    EACH (is_chosen, chosen)
        any = any || is_chosen;
    if (!any)
        return values;
    VarSet taken = {0};
    EACH_INDEX (i, values)
        if (!chosen.at[i])
            var_set_add_all(&taken, operand_storage(values.at[i]));
    values = CLONE(values);
    EACH_INDEX (i, values) {
        if (chosen.at[i]) {
            values.at[i] = own(l, values.at[i], &taken);
            var_set_add_all(&taken, operand_storage(values.at[i]));
        }
    }
    return values;
}

static const Staged *own_parts(AstLowering *l, const Staged *value, const Ownership *ownership)
{
    Bools chosen = staged_ownership(value, ownership);
    return staged_like(value, own_chosen(l, staged_leaves(value), chosen));
}

const Staged *own_whole(AstLowering *l, const Staged *value)
{
    return own_parts(l, value, &(Ownership){true});
}

/* A call does not tell its caller that a result may be a constant. */
const Staged *own_result(AstLowering *l, const Staged *result, const Ownership *fresh)
{
    Operands leaves = staged_leaves(own_parts(l, result, fresh));
    EACH_SLOT (leaf, leaves)
        *leaf = own(l, *leaf, &(VarSet){0});
    return staged_like(result, leaves);
}

void own_loop_state(AstLowering *l, Loop *loop)
{
    Bools consumed = loop_consumes(loop);
    loop->initial = own_chosen(l, loop->initial, consumed);
    Stms outer = body_open(l->b);
    l->b->stms = loop->body->stms;
    Operands results = own_chosen(l, loop->body->results, consumed);
    loop->body = body_close(l->b, outer, results);
}

void infer_uniqueness(const Function *function)
{
    Operands results = function->body->results;
    Bools shared = ZEROED(Bools, results.count);
    IdMap holders = {0};
    EACH_INDEX (i, results) {
        EACH (var, operand_storage(results.at[i])) {
            bool *holder = id_map_get(&holders, var->id);
            if (holder)
                *holder = true;
            shared.at[i] |= holder || (!var->definition && !var->type.unique);
            id_map_put(&holders, var->id, &shared.at[i]);
        }
    }
    EACH_INDEX (i, results)
        function->signature.at[i]->type.unique = operand_is_array(results.at[i]) && !shared.at[i];
}
