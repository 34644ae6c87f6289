/* Lowers a vectorised nest, whose body does `step` points at a time. A sum with a step of 8 becomes
 *
 *     sums = splat(0)
 *     for i in first, first + 8, ...: sums += body(i)      the last step under a mask
 *     total += the lanes of sums, by halving
 *
 * An operator that does not commute folds each step's lanes in order instead. A scan takes
 * log2(step) shifts of the vector (Hillis and Steele). Counts, and sums of products of narrow
 * integers, have instructions of their own. */
#include "backends/cpu/cpu.h"

typedef struct {
    Lowering *l;
    const Stm *stm;
    const Nest *nest;
    FoldState state;
    Terms identities;
    Terms totals; /* what is reduced into: the running values, or beside a scan's, its chunk's */
    Term is_totalled;
    bool by_lanes; /* the folds take one lane after another */
    LanesList
        sums; /* for a commutative reduction, each lane's running value; or else empty lists */
    VEC(Packer) packers; /* one for each packed store that follows a scan */
} Stepper;

Terms lower_identities(Lowering *l, Folds folds)
{
    Terms identities = {0};
    EACH (fold, folds)
        APPEND(identities, lower_operands(l, fold_identities(fold)));
    return identities;
}

/* ---- Folding lanes ---- */

static LanesList lanes_of_numbers(Terms numbers)
{
    LanesList list = {0};
    EACH (number, numbers)
        PUSH(list, LIST(Terms, number));
    return list;
}

static LanesList combine(Lowering *l, Lambda op, LanesList left, LanesList right)
{
    LanesList arguments = CONCAT(left, right), results = {0};
    EACH_INDEX (i, arguments)
        lower_bind_lanes(l, op.params.at[i], arguments.at[i]);
    lower_stms(l, op.body->stms);
    EACH (result, op.body->results)
        PUSH(results, lower_lanes(l, result));
    return results;
}

static LanesList every_nth(Lowering *l, LanesList values, int lanes, int first, int step)
{
    Ints positions = {0};
    while (positions.count < lanes / 2)
        PUSH(positions, first + step * positions.count);
    LanesList chosen = {0};
    EACH (value, values)
        PUSH(chosen, lanes_count(value) == 0 ? value
                     : lanes == 2 ? LIST(Terms, imp_let(&l->imp, "lane", lanes_at(value, first)))
                                  : lanes_shuffle(&l->imp, value, positions));
    return chosen;
}

/* running = op(running, values), on numbers. */
static void fold_numbers(Lowering *l, Fold fold, Terms running, LanesList values)
{
    Terms next = {0};
    EACH (value, combine(l, fold.op, lanes_of_numbers(running), values))
        PUSH(next, value.at[0]);
    terms_assign(l, running, next);
}

/* Halves the lanes until one is left. To keep their order, it pairs each with its neighbour. */
static void fold_lanes(Lowering *l, Fold fold, Terms running, LanesList values, int lanes)
{
    for (int step = fold.commutative ? 1 : 2; lanes > 1; lanes /= 2) {
        LanesList left = every_nth(l, values, lanes, 0, step);
        values =
            combine(l, fold.op, left, every_nth(l, values, lanes, step == 1 ? lanes / 2 : 1, step));
    }
    fold_numbers(l, fold, running, values);
}

/* The lanes moved up by some distance, with the identity in those that are left empty. */
static Lanes shifted(Lowering *l, Lanes value, Term identity, int lanes, int distance)
{
    value = lanes_spread_out(&l->imp, value, lanes);
    Lanes before = lanes_as(&l->imp, LIST(Terms, identity), value.at[0]->type, lanes);
    Ints positions = {0};
    while (positions.count < lanes)
        PUSH(positions, lanes - distance + positions.count);
    return lanes_shuffle(&l->imp, CONCAT(before, value), positions);
}

static Terms last_lanes(Lowering *l, LanesList values, int lanes)
{
    Terms last = {0};
    EACH (value, values)
        PUSH(last, lanes_at(lanes_spread_out(&l->imp, value, lanes), lanes - 1));
    return last;
}

/* Each round doubles the lanes that one accounts for. The last lane ends up with the very tree that
 * fold_lanes makes of an operator that does not commute. */
static LanesList scan_lanes(Lowering *l, Fold fold, Terms identities, LanesList values, int lanes)
{
    for (int distance = 1; distance < lanes; distance *= 2) {
        LanesList earlier = {0};
        EACH_INDEX (i, values)
            PUSH(earlier, shifted(l, values.at[i], identities.at[i], lanes, distance));
        values = combine(l, fold.op, earlier, values);
    }
    return values;
}

/* ---- Sums of integers ---- */

/* The definition of a value that the body gives, even if that lay in a branch on the interior. */
static const Exp *fed_definition(const Stepper *s, int position, ExpKind kind)
{
    Operand value = s->nest->body->results.at[position];
    EACH (stm, s->nest->body->stms)
        if (stm->exp.kind == EXP_USE && stm->pattern.at[0] == value.var)
            return operand_definition(stm->exp.use.value, kind);
    return operand_definition(value, kind);
}

/* The mask, if the value is 1 in its lanes and 0 in the others; or else unit. */
static Operand fed_flags(const Stepper *s, int position)
{
    const Exp *convert = fed_definition(s, position, EXP_CONVERT);
    const Exp *choice = fed_definition(s, position, EXP_APPLY);
    const Operand *x = choice ? choice->apply.arguments.at : NULL;
    if (convert && operand_prim(convert->convert.value) == PRIM_BOOL)
        return convert->convert.value;
    return x && choice->apply.op == SCALAR_SELECT && operand_is(x[1], 1) && operand_is(x[2], 0)
               ? x[0]
               : (Operand){0};
}

static bool adds_integers(Fold fold, int component)
{
    return prim_is_integer(operand_prim(fold.neutral.at[component])) &&
           operator_adds(fold.op, component);
}

/* Whether a fold, whose values begin at `first`, only counts the lanes of masks. */
static bool is_counting(const Stepper *s, Fold fold, int first)
{
    EACH_INDEX (i, fold.neutral)
        if (!adds_integers(fold, i) || !operand_is_vector(fed_flags(s, first + i)))
            return false;
    return true;
}

/* A filter needs no more of its running count than that. */
static bool only_first_lane_is_read(const Body *body, Var *vector)
{
    EACH (stm, body->stms)
        if (vars_find(stm_free_vars(stm), vector) >= 0 &&
            (stm->exp.kind != EXP_LANE || stm->exp.lane.position != 0))
            return false;
    return vars_find(body_free_vars(&(Body){.results = body->results}), vector) < 0;
}

/* For each lane, how many are set up to there. The sums are no wider than the mask. */
static Lanes running_counts(Lowering *l, Lanes mask, Prim prim, int lanes)
{
    Prim narrow = mask.at[0]->type.prim < prim ? mask.at[0]->type.prim : prim;
    narrow = narrow > PRIM_I32 ? PRIM_I32 : narrow;
    LanesList flags = LIST(LanesList, lanes_convert(&l->imp, CONVERT_UNSIGNED, narrow, mask));
    flags = scan_lanes(l, (Fold){lambda_of_scalar_op(SCALAR_ADD, narrow)},
                       lanes_constant(narrow, 0), flags, lanes);
    return lanes_convert(&l->imp, CONVERT_UNSIGNED, prim, flags.at[0]);
}

static void add_to(Lowering *l, Term total, Term more)
{
    more = term_convert(CONVERT_SIGNED, total->type.prim, more);
    imp_assign(&l->imp, total, term_apply(SCALAR_ADD, LIST(Terms, total, more)));
}

/* A count goes up by the population count of the mask. Gives the running values, in a scan. */
static Lanes count_step(Stepper *s, int position, Lanes active)
{
    Imp *imp = &s->l->imp;
    Lanes mask = LANES_APPLY(imp, SCALAR_AND, active, lower_lanes(s->l, fed_flags(s, position)));
    mask = lanes_spread_out(imp, mask, s->nest->step);
    Term tally = lanes_tally(imp, mask, s->nest->step);
    if (s->totals.count > 0)
        add_to(s->l, s->totals.at[position], tally);
    if (!s->nest->after.body)
        return (Lanes){0};
    Lanes running = SLICE(s->state.running, position, position + 1);
    Lanes own =
        only_first_lane_is_read(s->nest->after.body, s->nest->after.params.at[position])
            ? LIST(Terms, term_convert(CONVERT_UNSIGNED, lanes_prim(running), lanes_at(mask, 0)))
            : running_counts(s->l, mask, lanes_prim(running), s->nest->step);
    Lanes scanned = LANES_APPLY(imp, SCALAR_ADD, running, own);
    add_to(s->l, running.at[0], tally);
    return scanned;
}

/* A factor that fits an i16, as that. */
static Lanes short_factor(Lowering *l, Operand factor, int lanes)
{
    const Exp *exp = operand_definition(factor, EXP_CONVERT);
    Lanes value = lanes_convert(&l->imp, exp ? exp->convert.how : CONVERT_SIGNED, PRIM_I16,
                                lower_lanes(l, exp ? exp->convert.value : factor));
    return lanes_spread_out(&l->imp, value, lanes);
}

/* A sum of products of i16s, in i32, takes them in pairs, and so into half of its lanes. */
static bool dot_step(Stepper *s, Fold fold, int first, Lanes active)
{
    Lowering *l = s->l;
    const Exp *product = fed_definition(s, first, EXP_APPLY);
    Lanes sums = s->sums.at[first];
    if (fold.neutral.count > 1 || !adds_integers(fold, 0) || sums.count < 2 ||
        lanes_prim(sums) != PRIM_I32 || s->nest->after.body || !product ||
        product->apply.op != SCALAR_MUL)
        return false;
    EACH (factor, product->apply.arguments)
        if (!operand_fits(factor, PRIM_I16, CONVERT_SIGNED))
            return false;
    Lanes a = short_factor(l, product->apply.arguments.at[0], s->nest->step);
    Lanes b = short_factor(l, product->apply.arguments.at[1], s->nest->step);
    a = LANES_APPLY(&l->imp, SCALAR_SELECT, active, a, lanes_constant(PRIM_I16, 0));
    EACH_INDEX (i, a)
        imp_assign(&l->imp, sums.at[i],
                   INTRINSIC_AT(DOT, sums.at[i]->type, sums.at[i], a.at[i], b.at[i]));
    return true;
}

/* ---- One step ---- */

static Storages storages_of_lanes(LanesList list)
{
    Storages storages = {0};
    EACH (lanes, list)
        PUSH(storages, storage_of_lanes(lanes));
    return storages;
}

/* Scans one fold, whose values begin at `first`, and gives the running value at each lane. */
static LanesList scan_step(Stepper *s, Fold fold, int first, LanesList fed)
{
    Lowering *l = s->l;
    int end = first + fold.neutral.count, lanes = s->nest->step;
    Terms running = SLICE(s->state.running, first, end);
    LanesList own = scan_lanes(l, fold, SLICE(s->identities, first, end), fed, lanes),
              scanned = {0};
    if (s->totals.count > 0 && !fold.commutative)
        fold_numbers(l, fold, SLICE(s->totals, first, end),
                     lanes_of_numbers(last_lanes(l, own, lanes)));
    EACH (value, combine(l, fold.op, lanes_of_numbers(running), own))
        PUSH(scanned, lanes_spread_out(&l->imp, value, lanes));
    terms_assign(l, running, last_lanes(l, scanned, lanes));
    return scanned;
}

static void add_to_sums(Lowering *l, Fold fold, LanesList sums, LanesList fed)
{
    storages_assign(l, storages_of_lanes(sums), storages_of_lanes(combine(l, fold.op, sums, fed)));
}

/* Whether some lane may change the running values. Only a kernel is long enough for a processor to
 * foresee the answer. */
static Term may_change(Stepper *s, Fold fold, LanesList running, LanesList fed)
{
    bool is_cheap = fold.commutative && fold.neutral.count == 1;
    Lambda keeps = is_cheap || !stm_is_kernel(s->stm) ? (Lambda){0} : operator_keeps_left(fold.op);
    if (!keeps.body)
        return term_truth(true);
    Lanes stays = combine(s->l, keeps, running, fed).at[0];
    return INTRINSIC(UNLIKELY, lanes_any(&s->l->imp, LANES_APPLY(&s->l->imp, SCALAR_NOT, stays)));
}

static void reduce_step(Stepper *s, Fold fold, int first, LanesList fed)
{
    LanesList sums = SLICE(s->sums, first, first + fed.count);
    Terms totals = SLICE(s->totals, first, first + fed.count);
    bool has_sums = sums.at[0].count > 0;
    IMP_IF (&s->l->imp, may_change(s, fold, has_sums ? sums : lanes_of_numbers(totals), fed)) {
        if (has_sums)
            add_to_sums(s->l, fold, sums, fed);
        else
            fold_lanes(s->l, fold, totals, fed, s->nest->step);
    }
}

/* Gives the running values, if it is a scan. */
static LanesList feed_fold(Stepper *s, Fold fold, int first, Lanes active)
{
    Lowering *l = s->l;
    int end = first + fold.neutral.count;
    LanesList fed = {0}, sums = SLICE(s->sums, first, end);
    for (int i = first; i < end; i++)
        PUSH(fed, LANES_APPLY(&l->imp, SCALAR_SELECT, active,
                              lower_lanes(l, s->nest->body->results.at[i]),
                              SLICE(s->identities, i, i + 1)));
    if (!s->nest->after.body) {
        reduce_step(s, fold, first, fed);
        return (LanesList){0};
    }
    if (sums.at[0].count > 0)
        add_to_sums(l, fold, sums, fed);
    return scan_step(s, fold, first, fed);
}

static LanesList feed_at_once(Stepper *s, Lanes active)
{
    LanesList scanned = {0};
    int first = 0;
    EACH (fold, s->nest->folds) {
        if (is_counting(s, fold, first))
            EACH_INDEX (i, fold.neutral)
                PUSH(scanned, count_step(s, first + i, active));
        else if (!dot_step(s, fold, first, active))
            APPEND(scanned, feed_fold(s, fold, first, active));
        first += fold.neutral.count;
    }
    return scanned;
}

static void feed_by_lanes(Stepper *s, Term count)
{
    Lowering *l = s->l;
    Operands results = TAKE(s->nest->body->results, nest_fed_count(s->nest));
    VEC(SpilledVector) spills = {0};
    EACH (result, results)
        PUSH(spills, lower_spill(l, lower_lanes(l, result)));
    int size = 0;
    EACH (fold, s->nest->folds)
        size += 2 + body_size(fold.op.body);
    EACH_POINT (l, lane, LIST(Terms, count)) {
        lane->loops.at[0]->hint = hint_for_loop(l, count, size, HINT_NONE);
        Terms fed = {0};
        EACH_INDEX (i, results) {
            PUSH(fed, imp_name(&l->imp, "fed", spill_at(l, spills.at[i], lane->indices.at[0])));
            lower_bind(l, results.at[i].var, (Storage){LAST(fed)});
        }
        lower_feed(l, s->nest, fed, s->state);
    }
}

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
    LanesList scanned = s->by_lanes ? (LanesList){0} : feed_at_once(s, active);
    if (nest->after.body) {
        Storages arguments = CONCAT(storages_of_lanes(scanned),
                                    lower_storages(l, DROP(nest->body->results, scanned.count)));
        EACH_INDEX (i, arguments)
            lower_bind(l, nest->after.params.at[i], arguments.at[i]);
        lower_after(s);
    }
    store_mapped(s, count, active);
    if (s->by_lanes)
        feed_by_lanes(s, count);
}

/* ---- Runs ---- */

static void start_sums(Stepper *s)
{
    Imp *imp = &s->l->imp;
    EACH (fold, s->nest->folds)
        s->by_lanes = s->by_lanes || fold.rank > 0 || !operator_is_straight(fold.op);
    EACH (fold, s->nest->folds) {
        bool has_sums = fold.commutative && !s->by_lanes && s->totals.count > 0 &&
                        !is_counting(s, fold, s->sums.count);
        EACH_INDEX (i, fold.neutral) {
            Lanes identity = SLICE(s->identities, s->sums.count, s->sums.count + 1), sum = {0};
            if (has_sums)
                EACH (piece, lanes_spread_out(imp, identity, s->nest->step))
                    PUSH(sum, imp_let(imp, "sum", piece));
            PUSH(s->sums, sum);
        }
    }
}

static void finish_sums(Stepper *s)
{
    int first = 0;
    EACH (fold, s->nest->folds) {
        int end = first + fold.neutral.count;
        if (s->sums.at[first].count > 0)
            IMP_IF (&s->l->imp, s->is_totalled)
                fold_lanes(s->l, fold, SLICE(s->totals, first, end), SLICE(s->sums, first, end),
                           s->nest->step);
        first = end;
    }
}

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
    Stepper s = {l,
                 stm,
                 nest,
                 state,
                 lower_identities(l, nest->folds),
                 nest->after.body ? state.totals : state.running,
                 state.is_totalled ?: term_truth(true)};
    Term step = term_size(nest->step), index = term_variable(nest->space.at[0]->name, IMP_SIZE);
    start_sums(&s);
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
    finish_sums(&s);
    EACH (packer, s.packers)
        packer_flush(l, packer);
}
