/* Histograms and accumulators that several threads combine into. At run time each is either
 * privatised, so that every part has a copy and the copies are merged after the fork, or updated in
 * place: by an atomic addition, by compare-and-swap, or under a lock. */
#include "backends/cpu/cpu.h"
#include "ir/tables/memory.h"

/* ---- Finding them ---- */

static Var *region_of(Operand array)
{
    return operand_lmad(array) ? operand_lmad(array)->region.var : NULL;
}

/* The statements that combine into one of a nest's accumulators. */
typedef struct {
    Var *region;
    int found;
    ScalarOp op;
    bool has_one_op; /* all apply `op` */
    Ints form;       /* how many arrays the first has, and how many dimensions it leaves whole */
} Updates;

static bool note_update(Updates *u, bool is_scalar_op, ScalarOp op, int arrays, int rank)
{
    if (u->found++ == 0)
        *u = (Updates){u->region, 1, op, true, LIST(Ints, arrays, rank)};
    u->has_one_op = u->has_one_op && is_scalar_op && op == u->op;
    return u->form.at[0] != arrays || u->form.at[1] != rank;
}

/* Whether it is an update that would not exclude the others, or may hide one. */
static bool is_unlike(const Stm *stm, void *updates)
{
    Updates *u = updates;
    const Exp *exp = &stm->exp;
    const Store *store = exp_as_op(exp, &op_store);
    if (store && store->kind == STORE_COMBINED && region_of(store->access.array) == u->region)
        return note_update(u, true, store->op, 1, 0);
    EACH (var, stm->pattern)
        if (var->type.kind == KIND_ACCUMULATOR && region_of(operand_of(var)) &&
            region_of(operand_of(var))->definition == stm)
            return true;
    if (exp->kind != EXP_ACCUMULATE || !exp->accumulate.op.body)
        return false;
    Operands arrays = exp->accumulate.accumulators;
    EACH_INDEX (i, arrays) {
        ScalarOp op = 0;
        bool is_scalar_op = operator_component_is(exp->accumulate.op, i, &op);
        if (region_of(arrays.at[i]) == u->region &&
            note_update(u, is_scalar_op, op, arrays.count,
                        operand_shape(exp->accumulate.values.at[i]).count))
            return true;
    }
    return false;
}

/* A copy takes the place of the whole region, so nothing else that the nest uses may lie there. */
static bool can_be_copied(const Stm *stm, Operands arrays)
{
    EACH (array, arrays) {
        int tenants = 0;
        EACH (used, operands_of(stm_free_vars(stm)))
            tenants += region_of(used) == region_of(array);
        if (!region_of(array) || tenants > 1 || operand_lmad(array)->strides.count > 0)
            return false;
    }
    return true;
}

bool find_shared_outputs(Lowering *l, const Stm *stm, SharedOutputs *outputs)
{
    const Nest *nest = exp_nest(&stm->exp);
    EACH (fold, nest_is_histogram(nest) ? nest->folds : (Folds){0})
        PUSH(*outputs,
             (SharedOutput){fold.destinations, fold.op, lower_identities(l, LIST(Folds, fold))});
    EACH (accumulator, nest->accumulators) {
        Updates updates = {region_of(accumulator)};
        Prim prim = operand_prim(accumulator);
        Scalar identity;
        EACH (body, updates.region ? exp_bodies(&stm->exp) : (Bodies){0})
            if (body_contains(body, is_unlike, &updates))
                return false;
        if (updates.found == 0)
            continue;
        PUSH(*outputs, (SharedOutput){LIST(Operands, accumulator)});
        if (updates.has_one_op && scalar_op_identity(updates.op, prim, &identity)) {
            LAST(*outputs).op = lambda_of_scalar_op(updates.op, prim);
            LAST(*outputs).identities = LIST(Terms, term_constant(identity));
        }
    }
    EACH_SLOT (output, *outputs)
        if (!can_be_copied(stm, output->arrays))
            output->identities = (Terms){0};
    return true;
}

static bool combines_floats(const Stm *stm, void *unused)
{
    const Exp *exp = &stm->exp;
    const Store *store = exp_as_op(exp, &op_store);
    const Nest *nest = exp_nest(exp);
    (void)unused;
    if (store)
        return store->kind == STORE_COMBINED && prim_is_float(operand_prim(store->value));
    if (nest)
        return nest_is_histogram(nest) && operands_have_float(nest_neutral(nest));
    return exp->kind == EXP_ACCUMULATE && exp->accumulate.op.body &&
           operands_have_float(exp->accumulate.values);
}

bool stm_combines_floats(const Stm *stm)
{
    return stm_contains(stm, combines_floats, NULL);
}

/* ---- Copies ---- */

void shared_outputs_fix_parts(Lowering *l, SharedOutputs outputs, Partition partition,
                              WorkEstimate work)
{
    Term elements = term_size(0);
    bool has_float = false;
    EACH (c, outputs) {
        if (c.identities.count == 0)
            return;
        has_float = has_float || operands_have_float(c.arrays);
        EACH (array, c.arrays)
            elements = term_add(elements, term_product(lower_view(l, array).shape));
    }
    if (has_float)
        imp_assign(&l->imp, partition.parts,
                   INTRINSIC(FIXED_PARTS, partition_units(partition), work.plain, elements,
                             partition.parts));
}

/* The distance between copies, in elements. Threads that wrote to one cache line would contend. */
static Term copy_pitch(const SharedOutput *c, int i)
{
    enum { LINE_BYTES = 128 };
    Term line = term_size(LINE_BYTES / (prim_bytes(operand_prim(c->arrays.at[i])) ?: 1));
    return term_mul(term_div_up(c->elements, line), line);
}

static void choose_copies(Lowering *l, SharedOutput *c, Term parts, WorkEstimate work)
{
    bool can_be = c->identities.count > 0;
    c->elements = imp_name(&l->imp, "elements", term_product(lower_view(l, c->arrays.at[0]).shape));
    Term each = can_be ? term_mul(c->elements, term_size(c->arrays.count)) : term_size(INT64_MAX);
    Term apart = imp_let(&l->imp, "apart",
                         INTRINSIC(PARTS_APART, parts, work.plain, work.with_atomics, each));
    Term is_apart = term_less(term_size(0), apart);
    c->is_copied = can_be ? imp_let(&l->imp, "is_copied", is_apart) : term_truth(false);
    imp_assign(&l->imp, parts, term_select(is_apart, apart, parts));
}

void shared_outputs_prepare(Lowering *l, SharedOutputs outputs, Partition partition,
                            WorkEstimate work)
{
    Term others = term_sub(partition.parts, term_size(1));
    EACH_SLOT (c, outputs)
        choose_copies(l, c, partition.parts, work);
    EACH_SLOT (c, outputs) {
        Term count = term_select(c->is_copied, others, term_size(0));
        EACH (array, c->arrays)
            PUSH(c->originals,
                 region_of(array) ? lower_storage(l, operand_of(region_of(array))) : (Storage){0});
        EACH_INDEX (i, c->identities)
            PUSH(c->copies, storage_allocate(l, "copies", operand_prim(c->arrays.at[i]),
                                             LIST(Terms, count, copy_pitch(c, i))));
    }
}

/* The elements of the copy that belongs to a part. */
static ArrayView copy_for(const SharedOutput *c, int i, Term part)
{
    return view_dense(operand_prim(c->arrays.at[i]), c->copies.at[i],
                      term_mul(term_sub(part, term_size(1)), copy_pitch(c, i)),
                      LIST(Terms, c->elements));
}

/* The region's address is set so that the array's own offset leads to the copy. */
static void enter_copy(Lowering *l, const SharedOutput *c, int i, Term address)
{
    ArrayView copy = copy_for(c, i, PART);
    EACH_POINT (l, points, copy.shape)
        view_store(l, view_at(copy, points->indices), c->identities.at[i]);
    copy.offset = term_sub(copy.offset, lower_view(l, c->arrays.at[i]).offset);
    imp_assign(&l->imp, address, INTRINSIC(AS_BYTES, term_reference(view_element(copy))));
}

void shared_outputs_enter(Lowering *l, SharedOutputs outputs, Partition partition)
{
    EACH_SLOT (c, outputs) {
        Term contended = term_and(term_less(term_size(1), partition.parts), term_not(c->is_copied));
        contended = imp_let(&l->imp, "contended", contended);
        EACH_INDEX (i, c->arrays) {
            Storage storage = c->originals.at[i];
            if (!storage.value)
                continue;
            storage.value = imp_let(&l->imp, "own", storage.value);
            storage.contended = contended;
            if (c->copies.count > 0)
                IMP_IF (&l->imp, term_and(c->is_copied, term_less(term_size(0), PART)))
                    enter_copy(l, c, i, storage.value);
            lower_bind(l, region_of(c->arrays.at[i]), storage);
        }
    }
}

static void merge_copies(Lowering *l, const SharedOutput *c, Term parts)
{
    Term part = term_variable("from", IMP_SIZE), index = term_variable("i", IMP_SIZE);
    Term work = term_real(term_mul(c->elements, parts));
    bool is_plain = lambda_is_scalar_op(c->op, &(ScalarOp){0});
    IN_TASK(l, task, lower_partition(l, "KZ_EVEN", c->elements, MOST_LANES, work))
    {
        IMP_FOR (&l->imp, part, term_size(1), parts, term_size(1)) {
            IMP_FOR (&l->imp, index, task->points.first, task->points.end, term_size(1)) {
                Combination merge = {c->op};
                EACH_INDEX (i, c->arrays) {
                    ArrayView whole = lower_view(l, c->arrays.at[i]);
                    whole.shape = LIST(Terms, c->elements);
                    PUSH(merge.places, view_at(whole, LIST(Terms, index)));
                    APPEND(merge.values,
                           views_load(l, LIST(ArrayViews, copy_for(c, i, part)), index));
                }
                IMP_IF (&l->imp, is_plain ? term_truth(true)
                                          : term_not(term_untouched(merge.values, c->identities)))
                    lower_combination(l, merge);
            }
        }
    }
}

void shared_outputs_merge(Lowering *l, SharedOutputs outputs, Partition partition)
{
    EACH_SLOT (c, outputs)
        EACH_INDEX (i, c->arrays)
            if (c->originals.at[i].value)
                lower_bind(l, region_of(c->arrays.at[i]), c->originals.at[i]);
    EACH_SLOT (c, outputs) {
        if (c->copies.count > 0)
            IMP_IF (&l->imp, term_and(c->is_copied, term_less(term_size(1), partition.parts)))
                merge_copies(l, c, partition.parts);
        EACH (copy, c->copies)
            storage_release(l, copy);
    }
}

/* ---- Contending ---- */

static void combine_by_swapping(Lowering *l, Combination c)
{
    ArrayView place = c.places.at[0];
    Term address = term_reference(view_element(place));
    Term old = imp_zeroed(&l->imp, "old", imp_number(prim_stored(place.prim)));
    imp_do(&l->imp, INTRINSIC(TASK_READ, address, term_reference(old)));
    IMP_FOREVER (&l->imp) {
        Term seen = imp_let(&l->imp, "seen", term_from_stored(place.prim, old));
        Term next = term_to_stored(lower_operator(l, c.op, LIST(Terms, seen), c.values).at[0]);
        next = imp_let(&l->imp, "next", next);
        imp_break_if(&l->imp,
                     INTRINSIC(TASK_SWAP, address, term_reference(old), term_reference(next)));
    }
}

/* An operator that fails still lets go. */
static void combine_under_lock(Lowering *l, Combination c, ArrayView key)
{
    Term address = term_reference(view_element(key));
    imp_do(&l->imp, INTRINSIC(LOCK, address));
    GUARDED (l)
        lower_combination(l, c);
    imp_do(&l->imp, INTRINSIC(UNLOCK, address));
    IMP_IF (&l->imp, l->status)
        imp_leave(&l->imp, l->guard);
}

static void combine_contended(Lowering *l, Combination c, ArrayView key)
{
    ScalarOp op;
    if (c.places.count > 1 || key.shape.count > 0)
        combine_under_lock(l, c, key);
    else if (prim_is_integer(key.prim) && lambda_is_scalar_op(c.op, &op) && op == SCALAR_ADD)
        imp_do(&l->imp, INTRINSIC(TASK_ADD, term_reference(view_element(key)), c.values.at[0]));
    else
        combine_by_swapping(l, c);
}

void combine_on_cpu(Lowering *l, Combination c)
{
    Term contended = NULL;
    ArrayView key;
    EACH (place, c.places) {
        if (!place.region.contended)
            continue;
        key = contended ? key : place;
        contended = contended
                        ? term_apply(SCALAR_OR, LIST(Terms, contended, place.region.contended))
                        : place.region.contended;
    }
    if (!contended)
        return lower_combination(l, c);
    IMP_IF (&l->imp, INTRINSIC(UNLIKELY, contended))
        combine_contended(l, c, key);
    IMP_ELSE (&l->imp)
        lower_combination(l, c);
}
