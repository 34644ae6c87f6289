/* Lowers statements and bodies, on any machine. The IR's variables become imp's. Branches and loops
 * give no values in imp, so their results are declared first and assigned inside:
 *
 *     let y = if c then a[i] else 0          int32_t y = 0;
 *                                            if (c) { y = a[offset + i]; } else { y = 0; }
 *
 * A failed assertion reports, and leaves the innermost guard. Nests and other Ops go to the
 * Machine. */
#include "backends/imp/lower.h"
#include "ir/interior.h"
#include "ir/tables/memory.h"
#include "ir/vector.h"
#include "runtime/leaf.h"

#include <string.h>

static void define(Lowering *l, const Stm *stm, Term value)
{
    const Var *var = stm->pattern.at[0];
    lower_bind(l, var, (Storage){imp_let(&l->imp, var->name, value)});
}

/* ---- Assertions ---- */

static int failure_number(CodeGenerator *g, const char *template, int values)
{
    const int *known = string_map_get(&g->failure_numbers, template);
    if (known)
        return *known;
    string_map_put(&g->failure_numbers, template, NEW(int, g->failures.count));
    PUSH(g->failures, template);
    g->failure_values = values > g->failure_values ? values : g->failure_values;
    return g->failures.count - 1;
}

/* 0 <= i && i < n takes one comparison without signs. A C compiler cannot tell, since n might be
 * negative for all that it knows. The depth has a limit, since conjunctions may share parts. */
static Term lower_condition(const Lowering *l, Operand condition, int depth)
{
    enum { DEEPEST = 8 };
    const Operand *both = operand_arguments(condition, SCALAR_AND);
    if (!both || !l->machine->is_host || depth == DEEPEST)
        return lower_operand(l, condition);
    const Operand *low = operand_arguments(both[0], SCALAR_LE);
    const Operand *high = operand_arguments(both[1], SCALAR_LT);
    if (!low || !high || !operand_is(low[0], 0) || !operand_equal(low[1], high[0]) ||
        operand_prim(high[0]) != PRIM_I64)
        return term_and(lower_condition(l, both[0], depth + 1),
                        lower_condition(l, both[1], depth + 1));
    Term extent = term_max(lower_operand(l, high[1]), term_size(0));
    return term_apply(SCALAR_ULT, LIST(Terms, lower_operand(l, high[0]), extent));
}

/* A float travels as its bits, and its directive says how many bytes those are. */
static Term lower_reported(const Lowering *l, Operand value, Text *template)
{
    Prim prim = operand_prim(value);
    Term term = lower_operand(l, value);
    if (!prim_is_float(prim)) {
        text_put(template, "%d");
        return term;
    }
    text_format(template, "%%%d", prim_bytes(prim));
    Prim bits = prim == PRIM_F16 ? PRIM_I16 : prim == PRIM_F32 ? PRIM_I32 : PRIM_I64;
    return term_convert(CONVERT_SIGNED, PRIM_I64, term_convert(CONVERT_BITS, bits, term));
}

static void lower_assert(Lowering *l, const Assert *assertion)
{
    Text template = {0};
    Terms values = {0};
    EACH (part, assertion->message) {
        for (const char *c = part.text; *c; c++)
            text_write(&template, *c == '%' ? "%%" : c, *c == '%' ? 2 : 1);
        if (operand_prim(part.value) != PRIM_UNIT)
            PUSH(values, lower_reported(l, part.value, &template));
    }
    IMP_IF (&l->imp, term_not(lower_condition(l, assertion->condition, 0))) {
        l->machine->report(l, failure_number(l->generator, text_string(&template), values.count),
                           values);
        imp_leave(&l->imp, l->guard);
    }
}

/* ---- Traces ---- */

/* The runtime prints from a dense copy. */
static void lower_trace(Lowering *l, const Traced *traced)
{
    if (traced->is_quiet)
        return;
    if (!l->machine->is_host)
        internal_error("a trace is left in a kernel");
    Prim prim = operand_prim(traced->value);
    Terms shape = lower_operands(l, operand_shape(traced->value));
    Storage copy = storage_allocate(l, "traced", prim, shape);
    view_assign(l, view_dense(prim, copy, term_size(0), shape), traced->value);
    Text label = {0};
    text_quote(&label, traced_heading(traced));
    Term element = term_size(kz_element_named(traced->element, strlen(traced->element)));
    Term extents = term_list("int64_t", shape.count ? shape : LIST(Terms, term_size(0)));
    lower_try(l, INTRINSIC(TRACE, term_word(label.bytes), element, term_size(shape.count), extents,
                           copy.block));
    storage_release(l, copy);
}

/* ---- Operators, and combining into places ---- */

Terms lower_operator(Lowering *l, Lambda op, Terms left, Terms right)
{
    lower_bind_all(l, op.params, CONCAT(left, right));
    lower_stms(l, op.body->stms);
    return lower_operands(l, op.body->results);
}

/* Parameters that are arrays have been placed where the old and new rows lie. */
void lower_combination(Lowering *l, Combination c)
{
    Terms old = {0};
    EACH (place, c.places)
        PUSH(old, place.shape.count ? term_constant((Scalar){0})
                                    : imp_let(&l->imp, "old", view_load(l, place)));
    lower_operator(l, c.op, old, c.values);
    EACH_INDEX (i, c.places)
        view_assign(l, c.places.at[i], c.op.body->results.at[i]);
}

static void combine_at(Lowering *l, Lambda op, ArrayViews arrays, Terms indices, Operands values)
{
    Combination c = {op, .values = lower_operands(l, values)};
    EACH (array, arrays)
        PUSH(c.places, view_at(array, indices));
    if (op.body)
        (l->machine->combine ? l->machine->combine : lower_combination)(l, c);
    else
        EACH_INDEX (i, values)
            view_assign(l, c.places.at[i], values.at[i]);
}

/* Left to guess, gcc lays a run of updates out with a jump to each and a jump back. */
void lower_combination_at(Lowering *l, Lambda op, ArrayViews arrays, Terms indices, Operands values)
{
    if (arrays.count == 0)
        return;
    Term is_within = view_contains(arrays.at[0], indices);
    IMP_IF (&l->imp, l->machine->is_host ? INTRINSIC(LIKELY, is_within) : is_within)
        combine_at(l, op, arrays, indices, values);
}

/* A scatter skips a point by picking the index -1, and a CPU cannot foresee when. */
static bool scatter_without_branch(Lowering *l, const Accumulate *write, ArrayViews arrays)
{
    if (!l->machine->run_in_steps || write->op.body || write->indices.count != 1 ||
        !operand_may_pick(write->indices.at[0], -1))
        return false;
    EACH (array, arrays)
        if (array.shape.count > 1 || array.prim == PRIM_UNIT)
            return false;
    Terms index = lower_operands(l, write->indices);
    Term is_within = imp_let(&l->imp, "is_within", view_contains(arrays.at[0], index));
    index = LIST(Terms, imp_let(&l->imp, "at", INTRINSIC(MASKED, is_within, index.at[0])));
    EACH_INDEX (i, arrays) {
        ArrayView place = view_at(arrays.at[i], index);
        Term value = term_to_stored(lower_operand(l, write->values.at[i]));
        imp_do(&l->imp, INTRINSIC(STORE_IF, is_within, term_reference(view_element(place)), value));
    }
    return true;
}

static void lower_accumulate(Lowering *l, const Stm *stm)
{
    const Accumulate *write = &stm->exp.accumulate;
    ArrayViews arrays = {0};
    EACH (accumulator, write->accumulators)
        PUSH(arrays, lower_view(l, accumulator));
    if (scatter_without_branch(l, write, arrays))
        return;
    (stm->attributes & ATTRIBUTE_IN_BOUNDS ? combine_at : lower_combination_at)(
        l, write->op, arrays, lower_operands(l, write->indices), write->values);
}

/* ---- Control ---- */

static void lower_arms(Lowering *l, const Stm *stm, Arms arms, Storages targets)
{
    Term selector = lower_operand(l, stm->exp.branch.selector);
    bool was_rare = l->is_rare;
    if (arms.count == 1)
        return lower_body_into(l, arms.at[0].body, targets);
    Term value = term_constant(arms.at[0].value);
    bool plain = value->type.prim == PRIM_BOOL && term_is(value, true);
    IMP_IF (&l->imp, plain ? selector : term_equal(selector, value))
        lower_body_into(l, arms.at[0].body, targets);
    l->is_rare |= (stm->attributes & ATTRIBUTE_SHORTCUT) && !stm_contains(stm, stm_is_nest, NULL);
    IMP_ELSE (&l->imp)
        lower_arms(l, stm, DROP(arms, 1), targets);
    l->is_rare = was_rare;
}

static void lower_branch(Lowering *l, const Stm *stm)
{
    Storages results = storages_declare(l, stm->pattern);
    if (!stm_is_race(stm))
        return lower_arms(l, stm, stm->exp.branch.arms, results);
    Term race = imp_let(&l->imp, "race", term_intrinsic(INTRINSIC_RACE, (ImpType){0}, (Terms){0}));
    lower_bind(l, stm->exp.branch.selector.var, (Storage){INTRINSIC(RACE_BEGIN, race)});
    lower_arms(l, stm, stm->exp.branch.arms, results);
    imp_do(&l->imp, INTRINSIC(RACE_END, race));
}

LoopHint hint_for_loop(const Lowering *l, Term end, int size, LoopHint otherwise)
{
    enum { MOST_AT_ONCE = 16, MOST_STMS = 160 };
    int64_t trips = end->kind == TERM_CONSTANT ? end->constant.integer : 0;
    bool is_short = trips > 0 && trips <= MOST_LANES &&
                    (trips < MOST_AT_ONCE ? trips : MOST_AT_ONCE) * size <= MOST_STMS;
    return is_short && l->machine->run_in_steps && !l->is_rare ? HINT_UNROLLED : otherwise;
}

static bool repeats(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_LOOP || stm->exp.kind == EXP_CALL || exp_nest(&stm->exp);
}

/* Asks the host whether to go on, after as many trips as the runtime has found to take a moment. */
static void lower_poll(Lowering *l)
{
    imp_assign(&l->imp, l->countdown, term_sub(l->countdown, term_size(1)));
    IMP_IF (&l->imp, INTRINSIC(UNLIKELY, term_less(l->countdown, term_size(0)))) {
        lower_try(l, INTRINSIC(CHECK_INTERRUPT, term_reference(l->poll_interval)));
        imp_assign(&l->imp, l->countdown, l->poll_interval);
    }
}

static void lower_trips(Lowering *l, const Stm *stm, Storages state, bool polls)
{
    const Loop *loop = &stm->exp.loop;
    if (loop->condition) {
        IMP_FOREVER (&l->imp) {
            Term goes_on = imp_zeroed(&l->imp, "goes_on", IMP_TRUTH);
            lower_body_into(l, loop->condition, LIST(Storages, {goes_on}));
            imp_break_if(&l->imp, term_not(goes_on));
            if (polls)
                lower_poll(l);
            lower_body_into(l, loop->body, state);
        }
    } else {
        Term counter = lower_counter(l, stm, loop->counter);
        Term end = lower_operand(l, loop->counter->limit);
        LoopHint hint = hint_for_loop(l, end, body_size(loop->body), HINT_NONE);
        IMP_WITHIN (&l->imp, for_, STM_FOR, counter, term_size(0), end, term_size(1),
                    .hint = hint) {
            if (polls && hint == HINT_NONE)
                lower_poll(l);
            lower_body_into(l, loop->body, state);
        }
    }
}

/* The loops inside one share its countdown, but for the innermost, whose trips are too light. */
static void lower_loop(Lowering *l, const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    Storages state = storages_declare(l, loop->params);
    storages_assign(l, state, lower_storages(l, loop->initial));
    bool may_poll = l->polls && l->machine == l->generator->host && l->loop_depth == 0;
    bool is_outermost = may_poll && !l->countdown;
    if (is_outermost) {
        l->countdown = imp_zeroed(&l->imp, "countdown", IMP_SIZE);
        l->poll_interval = imp_zeroed(&l->imp, "interval", IMP_SIZE);
    }
    lower_trips(l, stm, state,
                is_outermost || (may_poll && body_contains(loop->body, repeats, NULL)));
    if (is_outermost)
        l->countdown = NULL;
    EACH_INDEX (i, state)
        lower_bind(l, stm->pattern.at[i], state.at[i]);
}

static void lower_call(Lowering *l, const Stm *stm)
{
    Storages results = storages_declare(l, stm->pattern);
    Terms arguments = {0};
    EACH (storage, results)
        if (!term_is_erased(storage.value))
            PUSH(arguments, term_reference(storage.block ? storage.block : storage.value));
    EACH (storage, lower_storages(l, stm->exp.call.arguments))
        if (!term_is_erased(storage.value))
            PUSH(arguments, storage.block ? storage.block : storage.value);
    l->machine->call(l, string_map_get(&l->generator->functions, stm->exp.call.function),
                     arguments);
    EACH (storage, results)
        storage_refresh(l, storage);
}

/* ---- Statements ---- */

static void lower_alloc(Lowering *l, const Var *region, const Alloc *alloc)
{
    Terms shape = lower_operands(l, alloc->shape);
    if (alloc->space != SPACE_PRIVATE)
        return lower_bind(l, region, storage_allocate(l, region->name, alloc->prim, shape));
    Term count = term_is(term_product(shape), 0) ? term_size(1) : term_product(shape);
    Term room = imp_array(&l->prologue, "local", prim_stored(alloc->prim), count, (Terms){0});
    /* By the second name the outliner sees where the array's contents begin to matter. */
    lower_bind(l, region, (Storage){l->machine->is_host ? imp_let(&l->imp, "local", room) : room});
}

Term lower_param(Lowering *l, TuningParam param)
{
    EACH_INDEX (i, l->generator->params)
        if (string_equal(l->generator->params.at[i].name, param.name))
            return term_link(i);
    PUSH(l->generator->params, param);
    return term_link(l->generator->params.count - 1);
}

Term box_holds(Terms lower, Terms upper, Terms first, Terms end)
{
    Term holds = term_truth(true);
    EACH_INDEX (i, first) {
        holds = term_and(holds, term_not(term_less(first.at[i], lower.at[i])));
        holds = term_and(holds, term_not(term_less(upper.at[i], end.at[i])));
    }
    return holds;
}

/* For a nest that is not run in parts. */
static Term interior_test(Lowering *l, const InteriorBox *box)
{
    Terms first = lower_operands(l, box->indices), end = {0};
    EACH_INDEX (i, first)
        PUSH(end, term_add(first.at[i],
                           i < first.count - 1 ? term_size(1) : lower_operand(l, box->count)));
    return box_holds(lower_operands(l, box->lower), lower_operands(l, box->upper), first, end);
}

static void lower_op(Lowering *l, const Stm *stm)
{
    const Alloc *alloc = exp_as_op(&stm->exp, &op_alloc);
    const Setting *setting = exp_as_op(&stm->exp, &op_setting);
    const TileSize *tile = exp_as_op(&stm->exp, &op_tile_size);
    if (tile)
        define(l, stm,
               INTRINSIC(TILE_SIZE, lower_param(l, (TuningParam){tile->name, "KZ_PARAM_TILE"}),
                         term_size(tile->usual)));
    else if (setting)
        define(l, stm,
               INTRINSIC(SETTING, lower_param(l, (TuningParam){setting->name, "KZ_PARAM_USER"})));
    else if (stm->exp.op.info == &op_race) /* the branch that it steers is what is timed */
        lower_bind(l, stm->pattern.at[0], (Storage){term_truth(true)});
    else if (stm->exp.op.info == &op_interior)
        define(l, stm, interior_test(l, stm->exp.op.data));
    else if (alloc && (l->machine->is_host || alloc->space == SPACE_PRIVATE))
        lower_alloc(l, stm->pattern.at[0], alloc);
    else
        l->machine->op(l, stm);
}

Term lower_apply(Lowering *l, const Stm *stm)
{
    return term_apply(stm->exp.apply.op, lower_operands(l, stm->exp.apply.arguments));
}

/* Whether an i64 is plainly its own low half, read in this way. */
static bool is_low_half(Operand value, Conversion how)
{
    const Exp *exp = operand_definition(value, EXP_APPLY);
    Operand second = exp ? LAST(exp->apply.arguments) : value;
    if (operand_fits(value, PRIM_I32, how))
        return true;
    if (!exp || second.var || how != CONVERT_UNSIGNED)
        return false;
    return exp->apply.op == SCALAR_AND
               ? operand_fits(second, PRIM_I32, how)
               : exp->apply.op == SCALAR_LSHR && (second.constant.integer & 32);
}

static Lanes apply_in_lanes(Lowering *l, const Apply *apply, LanesList x)
{
    const Operand *factors = apply->arguments.at;
    bool is_long_product = apply->op == SCALAR_MUL && lanes_prim(x.at[0]) == PRIM_I64;
    for (Conversion how = CONVERT_SIGNED; is_long_product && how <= CONVERT_UNSIGNED; how++)
        if (is_low_half(factors[0], how) && is_low_half(factors[1], how))
            return lanes_multiply_halves(&l->imp, x.at[0], x.at[1], how == CONVERT_SIGNED);
    return lanes_apply(&l->imp, apply->op, x);
}

/* A fold's operator is written for numbers, so what tells is the storage, and not the types. */
static bool lower_in_lanes(Lowering *l, const Stm *stm, Operands operands)
{
    const Exp *exp = &stm->exp;
    bool has_lanes = stm->pattern.at[0]->type.kind == KIND_VECTOR;
    LanesList x = {0};
    EACH (operand, l->machine->run_in_steps ? operands : (Operands){0}) {
        PUSH(x, lower_lanes(l, operand));
        has_lanes = has_lanes || lanes_count(LAST(x)) > 0;
    }
    if (has_lanes)
        lower_bind_lanes(l, stm->pattern.at[0],
                         exp->kind == EXP_APPLY
                             ? apply_in_lanes(l, &exp->apply, x)
                             : lanes_convert(&l->imp, exp->convert.how, exp->convert.to, x.at[0]));
    return has_lanes;
}

/* In a fold's operator, adds the summand that a parameter stands for without rounding it. */
static bool lower_unrounded_sum(Lowering *l, const Stm *stm)
{
    Operands x = stm->exp.apply.arguments;
    for (int i = 0; stm->exp.apply.op == SCALAR_ADD && i < x.count; i++) {
        if (!x.at[i].var || x.at[i].var->definition)
            continue;
        Lanes a = {0}, b = {0}, pieces = lower_lanes(l, x.at[i]);
        EACH (piece, pieces) {
            if (piece->kind == TERM_VARIABLE && piece->summand) {
                PUSH(a, piece->summand->arguments.at[0]);
                PUSH(b, piece->summand->arguments.at[1]);
            }
        }
        if (a.count < pieces.count)
            continue;
        Lanes sum = LANES_APPLY(&l->imp, SCALAR_MAD, a, b, lower_lanes(l, x.at[!i]));
        lower_bind_lanes(l, stm->pattern.at[0], sum);
        return true;
    }
    return false;
}

static void lower_by_kind(Lowering *l, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    activity.location = stm->location;
    switch (exp->kind) {
    case EXP_TRACE:
        lower_trace(l, &exp->trace);
        /* fall through */
    case EXP_USE:
    case EXP_OPAQUE:
        if (operand_type(exp->use.value).kind == KIND_NUMBER)
            return define(l, stm, lower_operand(l, exp->use.value));
        if (operand_type(exp->use.value).kind == KIND_VECTOR)
            return lower_bind_lanes(l, stm->pattern.at[0], lower_lanes(l, exp->use.value));
        return storages_assign(l, storages_declare(l, stm->pattern),
                               LIST(Storages, lower_storage(l, exp->use.value)));
    case EXP_APPLY:
        if (!lower_unrounded_sum(l, stm) && !lower_in_lanes(l, stm, exp->apply.arguments))
            define(l, stm, l->machine->apply(l, stm));
        return;
    case EXP_CONVERT:
        if (!lower_in_lanes(l, stm, LIST(Operands, exp->convert.value)))
            define(l, stm,
                   term_convert(exp->convert.how, exp->convert.to,
                                lower_operand(l, exp->convert.value)));
        return;
    case EXP_LANE:
        return define(l, stm, lanes_at(lower_lanes(l, exp->lane.vector), exp->lane.position));
    case EXP_ASSERT:
        return lower_assert(l, &exp->assertion);
    case EXP_INDEX:
        if (stm->pattern.at[0]->type.kind == KIND_NUMBER)
            define(l, stm,
                   view_load(l, view_slice(l, lower_view(l, exp->index.array), exp->index.slice)));
        return;
    case EXP_UPDATE:
        if (is_made_within(exp->update.value, exp->update.array))
            return;
        return view_assign(l, view_slice(l, lower_view(l, exp->update.array), exp->update.slice),
                           exp->update.value);
    case EXP_ACCUMULATE:
        return lower_accumulate(l, stm);
    case EXP_BRANCH:
        return lower_branch(l, stm);
    case EXP_LOOP:
        return lower_loop(l, stm);
    case EXP_CALL:
        return lower_call(l, stm);
    case EXP_OP:
        return lower_op(l, stm);
    default:
        /* What remains is either fresh or wholly described by its note. */
        if (exp_has(exp, NATURE_FRESH))
            lower_fresh(l, stm);
    }
}

static void lower_stm(Lowering *l, const Stm *stm)
{
    if (l->has_probes && l->machine->probed)
        return l->machine->probed(l, stm, lower_by_kind);
    lower_by_kind(l, stm);
}

void lower_stms(Lowering *l, Stms stms)
{
    EACH (stm, stms)
        lower_stm(l, stm);
}

/* ---- The lifetimes of blocks ---- */

typedef VEC(Vars) LastUses;

static void note_last_uses(VarSet *own, VarSet *dead, Operands used, Vars *last_uses)
{
    EACH (operand, used) {
        Var *region = operand_lmad(operand) ? operand_lmad(operand)->region.var : operand.var;
        if (var_set_has(own, region) && var_set_add(dead, region))
            PUSH(*last_uses, region);
    }
}

/* For each statement, and then for the results, the body's regions that it is the last to use. */
static LastUses find_last_uses(const Lowering *l, const Body *body)
{
    LastUses last_uses = ZEROED(LastUses, body->stms.count + 1);
    VarSet own = {0}, dead = {0};
    if (l->machine->is_host && l->loop_depth == 0)
        EACH (stm, body->stms)
            EACH (var, stm->pattern)
                if (var->type.kind == KIND_REGION)
                    var_set_add(&own, var);
    note_last_uses(&own, &dead, body->results, &LAST(last_uses));
    for (int i = body->stms.count - 1; i >= 0 && dead.vars.count < own.vars.count; i--) {
        const Stm *stm = body->stms.at[i];
        note_last_uses(&own, &dead, operands_of(CONCAT(stm->pattern, stm_free_vars(stm))),
                       &last_uses.at[i]);
    }
    return last_uses;
}

void lower_body_into(Lowering *l, const Body *body, Storages targets)
{
    LastUses last_uses = find_last_uses(l, body);
    EACH_INDEX (i, last_uses) {
        if (i < body->stms.count)
            lower_stm(l, body->stms.at[i]);
        else
            storages_assign(l, targets, lower_storages(l, body->results));
        EACH (region, operands_of(last_uses.at[i]))
            storage_release(l, lower_storage(l, region));
    }
}
