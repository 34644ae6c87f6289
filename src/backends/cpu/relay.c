/* A scan on several threads (a chained scan). Each part does this:
 *
 *     own = the total of the part
 *     wait for the total of the parts before it, and hand on op(before, own)
 *     scan the part, from `before`
 *
 * A part stays in the cache for its second run. If the scan is cut into chunks (chunks.c), each has
 * a total of its own, and a part hands on the fold of them all.
 *
 * A heavy body runs only the first time, and stashes its results. A segmented scan finds its total
 * from the part's last points alone, if a segment begins among them. */
#include "backends/cpu/cpu.h"
#include "ir/slice.h"
#include "ir/tables/memory.h"

/* One part of a scan. */
typedef struct {
    const Stm *stm;
    ArrayViews totals;
    Partition chunks; /* without floats, each part is one */
    IndexRange own;   /* among the chunks */
    IndexRange points;
    bool has_floats;
} Relay;

static void run_part(Lowering *l, const Stm *stm, IndexRange points, Terms running)
{
    lower_run(l, stm, lower_interior(l, stm), points.first, points.end, (FoldState){running});
}

/* ---- Stashes ---- */

/* An array for what a scan's body gives at each of a part's points, indexed as the whole is. */
static Var *stash_for(Lowering *l, const Nest *nest, Operand value, IndexRange points)
{
    Var *array =
        var_new("stash", type_array(type_scalar(operand_prim(value)), space_shape(nest->space)));
    Var *region = var_new("stash", type_region(SPACE_HOST));
    Var *offset = var_new("offset", type_scalar(PRIM_I64));
    lower_bind(l, region,
               storage_allocate(l, "stash", array->type.prim,
                                LIST(Terms, term_sub(points.end, points.first))));
    lower_bind(l, offset, (Storage){term_sub(term_size(0), points.first)});
    var_place(array, (Lmad){operand_of(region), operand_of(offset)});
    return array;
}

/* Whether it is a number that is known outside, or only loaded. */
static bool is_at_hand(const Body *body, Operand value)
{
    Stms slice;
    body_slice(body, value.var ? LIST(Vars, value.var) : (Vars){0}, &slice);
    EACH (stm, slice)
        if (stm->exp.kind == EXP_OP ? stm->exp.op.info != &op_load && stm->exp.op.info != &op_prefix
                                    : stm->exp.kind != EXP_INDEX)
            return false;
    return slice.count <= 2;
}

/* What a second run needs of the first. A count is made again from its flag. */
static Vars values_to_stash(const Nest *nest)
{
    VarSet values = {0};
    EACH (result, nest->body->results) {
        const Exp *widening = operand_definition(result, EXP_CONVERT);
        bool counts = widening && operand_prim(widening->convert.value) == PRIM_BOOL &&
                      result.var->definition->certificates.count == 0;
        if (!is_at_hand(nest->body, result))
            var_set_add(&values, (counts ? widening->convert.value : result).var);
    }
    return values.vars;
}

static const Body *body_replaying(const Nest *nest, Vars stashed, Vars stashes)
{
    Builder b = {&lore_in_kernel};
    Copier *c = copier_new(&b);
    Operand counter = operand_of(nest->space.at[0]);
    Operand active =
        nest->step
            ? emit_value(&b, exp_op(&op_prefix, &(Prefix){nest->step, operand_of(nest->count)}))
            : counter;
    EACH_INDEX (i, stashes) {
        Access access = access_run(operand_of(stashes.at[i]), (Operands){0}, counter, nest->step);
        access.mask = active;
        copier_map(c, stashed.at[i],
                   nest->step ? emit_value(&b, exp_op(&op_load, &access))
                              : emit_index(&b, access.array, LIST(Operands, counter)));
    }
    Stms rest;
    Vars wanted = body_free_vars(&(Body){.results = nest->body->results});
    body_slice(body_without(nest->body, stashed), wanted, &rest);
    copy_stms(c, rest);
    return body_close(&b, (Stms){0}, copy_operands(c, nest->body->results));
}

/* ---- Segments ---- */

/* What a statement of an operator still reads, once the flag is known to be true. */
static Vars read_when_set(const Stm *stm, Var *flag)
{
    const Exp *exp = &stm->exp;
    Operands x = exp->kind == EXP_APPLY ? exp->apply.arguments : (Operands){0};
    if (exp->kind == EXP_BRANCH && exp->branch.selector.var == flag &&
        exp->branch.arms.at[0].value.integer)
        return body_free_vars(exp->branch.arms.at[0].body);
    if (x.count > 0 && exp->apply.op == SCALAR_SELECT && x.at[0].var == flag)
        return x.at[1].var ? LIST(Vars, x.at[1].var) : (Vars){0};
    if (x.count > 0 && exp->apply.op == SCALAR_OR && (x.at[0].var == flag || x.at[1].var == flag))
        return (Vars){0};
    return stm_free_vars(stm);
}

/* Whether the operator ignores its left operands once this component is true on the right. */
static bool is_reset_by(Lambda op, int flag)
{
    int count = op.body->results.count;
    VarSet from_left = {0};
    var_set_add_all(&from_left, TAKE(op.params, count));
    EACH (stm, op.body->stms)
        if (var_set_has_any(&from_left, read_when_set(stm, op.params.at[count + flag])))
            var_set_add_all(&from_left, stm->pattern);
    EACH (result, op.body->results)
        if (var_set_has(&from_left, result.var))
            return false;
    return true;
}

/* The component that says whether a segment has begun, or -1. A fold that commutes is totalled
 * lane by lane, which would mix segments up. */
static int segment_flag(Fold fold)
{
    ScalarOp op;
    EACH_INDEX (i, fold.commutative ? (Operands){0} : fold.neutral)
        if (operand_prim(fold.neutral.at[i]) == PRIM_BOOL &&
            operator_component_is(fold.op, i, &op) && op == SCALAR_OR && is_reset_by(fold.op, i))
            return i;
    return -1;
}

static bool is_segmented(const Nest *nest)
{
    EACH (fold, nest->folds)
        if (segment_flag(fold) < 0)
            return false;
    return true;
}

/* Whether no earlier point could change these totals of a segmented nest. */
static Term term_is_settled(const Nest *nest, Terms totals)
{
    Term is_settled = term_truth(true);
    EACH (fold, nest->folds) {
        is_settled = term_and(is_settled, totals.at[segment_flag(fold)]);
        totals = DROP(totals, fold.neutral.count);
    }
    return is_settled;
}

/* Tries the last 512th of the points, and then eight times as many, and so on. The steps are cut as
 * ever, so the bits are the same. */
static Terms total_from_end(Lowering *l, const Stm *stm, IndexRange points)
{
    enum { FIRST_SHARE = 512, GROWTH = 8 };
    const Nest *nest = exp_nest(&stm->exp);
    Terms identities = lower_identities(l, nest->folds), own = lower_running(l, identities);
    Term share = imp_let(&l->imp, "share", term_size(FIRST_SHARE));
    Term length = term_sub(points.end, points.first), unit = term_size(nest_unit(nest));
    IMP_FOREVER (&l->imp) {
        Term skipped = term_mul(term_div(term_sub(length, term_div(length, share)), unit), unit);
        Term first = imp_let(&l->imp, "first", term_add(points.first, skipped));
        run_part(l, stm, (IndexRange){first, points.end}, own);
        imp_break_if(&l->imp, term_is_settled(nest, own));
        imp_break_if(&l->imp, term_equal(share, term_size(1)));
        imp_assign(&l->imp, share, term_div(share, term_size(GROWTH)));
        terms_assign(l, own, identities);
    }
    return own;
}

/* ---- Parts ---- */

/* The reduction that gives a part's totals, and maps these values to their stashes. */
static const Stm *stm_totalling(const Stm *stm, Vars stashed, Vars stashes)
{
    Nest nest = *exp_nest(&stm->exp);
    nest.accumulators = (Operands){0};
    nest.after = (Lambda){0};
    nest.body = NEW(Body, nest.body->stms,
                    CONCAT(TAKE(nest.body->results, nest_fed_count(&nest)), operands_of(stashed)));
    return NEW(Stm, CONCAT(stm_totals(stm), stashes), exp_kernel(nest));
}

/* Stores the totals of a part's chunks, and gives those of them that matter. */
static IndexRange total_chunks(Lowering *l, const Stm *stm, Relay relay)
{
    const Nest *nest = exp_nest(&stm->exp);
    Term one = term_size(1);
    if (!is_segmented(nest) || nest_mapped(nest).count > 0) {
        Term chunk = term_variable("chunk", IMP_SIZE);
        IMP_FOR (&l->imp, chunk, relay.own.first, relay.own.end, one) {
            Terms total = lower_running(l, lower_identities(l, nest->folds));
            run_part(l, stm, lower_part(l, relay.chunks, chunk), total);
            views_store(l, relay.totals, term_add(chunk, one), total);
        }
        return relay.own;
    }
    Term chunk = imp_let(&l->imp, "chunk", relay.own.end);
    IMP_FOREVER (&l->imp) {
        imp_assign(&l->imp, chunk, term_sub(chunk, one));
        Terms total = total_from_end(l, stm, lower_part(l, relay.chunks, chunk));
        views_store(l, relay.totals, term_add(chunk, one), total);
        imp_break_if(&l->imp, term_is_settled(nest, total));
        imp_break_if(&l->imp, term_equal(chunk, relay.own.first));
    }
    return (IndexRange){chunk, relay.own.end};
}

/* Totals a part, waits for the totals of those before, and hands them on with its own. */
static void relay_totals(Lowering *l, Relay relay, const Stm *totalling, Terms running)
{
    IndexRange chunks = total_chunks(l, totalling, relay);
    lower_try(l, INTRINSIC(AWAIT_TURN, PART));
    terms_assign(l, running, views_load(l, relay.totals, term_size(0)));
    Terms sum = lower_running(l, running);
    Term chunk = term_variable("chunk", IMP_SIZE);
    IMP_FOR (&l->imp, chunk, chunks.first, chunks.end, term_size(1))
        lower_fold_step(l, exp_nest(&relay.stm->exp), sum,
                        views_load(l, relay.totals, term_add(chunk, term_size(1))));
    views_store(l, relay.totals, term_size(0), sum);
    imp_do(&l->imp, INTRINSIC(END_TURN, PART));
}

static void scan_part(Lowering *l, Relay relay, const Stm *stm, Terms running)
{
    if (relay.has_floats)
        scan_chunks(l, stm, relay.chunks, relay.own, running);
    else
        run_part(l, stm, relay.points, running);
}

static void relay_with_stashes(Lowering *l, Relay relay, Terms running)
{
    const Nest *nest = exp_nest(&relay.stm->exp);
    Vars stashed = values_to_stash(nest), stashes = {0};
    EACH (value, operands_of(stashed))
        PUSH(stashes, stash_for(l, nest, value, relay.points));
    relay_totals(l, relay, stm_totalling(relay.stm, stashed, stashes), running);
    scan_part(l, relay, stm_with_body(relay.stm, body_replaying(nest, stashed, stashes)), running);
}

/* A segmented scan seldom runs much of its body twice. */
static bool is_worth_stashing(const Nest *nest, double work_of_body)
{
    enum { SLIGHT = 16, FOR_EACH = 6, IF_SEGMENTED = 4 };
    Vars values = values_to_stash(nest);
    EACH (value, values)
        if (value->type.kind != (nest->step ? KIND_VECTOR : KIND_NUMBER) ||
            value->type.prim == PRIM_UNIT)
            return false;
    int bearable = (SLIGHT + FOR_EACH * values.count) * (is_segmented(nest) ? IF_SEGMENTED : 1);
    return values.count > 0 && work_of_body > bearable;
}

void relay_part(Lowering *l, const Fork *f, const Task *task)
{
    Relay relay = {f->stm, f->totals, f->chunks, task->points, task->points, f->chunks.parts};
    if (relay.has_floats) {
        relay.points = lower_parts(l, f->chunks, task->points);
    } else {
        relay.chunks = f->partition;
        relay.own = (IndexRange){PART, term_add(PART, term_size(1))};
    }
    Terms running = lower_neutral(l, f->nest);
    Term is_relayed = term_less(term_size(1), f->partition.parts);
    if (is_worth_stashing(f->nest, f->work.of_body)) {
        IMP_IF (&l->imp, is_relayed)
            relay_with_stashes(l, relay, running);
        IMP_ELSE (&l->imp)
            scan_part(l, relay, f->stm, running);
    } else {
        IMP_IF (&l->imp, is_relayed)
            relay_totals(l, relay, stm_totalling(f->stm, (Vars){0}, (Vars){0}), running);
        scan_part(l, relay, f->stm, running);
    }
    IMP_IF (&l->imp, term_equal(term_add(PART, term_size(1)), f->partition.parts))
        views_store(l, f->totals, term_size(0), running);
}
