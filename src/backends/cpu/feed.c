/* Feeds the folds of a vectorised nest, a step at a time. A sum with a step of 8 becomes
 *
 *     sums = splat(0)
 *     for each step: sums += its values
 *     total += the lanes of sums, by halving
 *
 * An operator that does not commute folds each step's lanes in order instead. A scan takes
 * log2(step) shifts of the vector (Hillis and Steele). Counts, and sums of products of narrow
 * integers, have instructions of their own. */
#include "backends/cpu/cpu.h"

struct FoldFeeder {
    Lowering *l;
    const Nest *nest; /* as it is in the step at hand */
    FoldState state;
    Terms identities;
    Terms totals; /* what is reduced into: the running values, or beside a scan's, its chunk's */
    bool is_kernel;
    bool by_lanes; /* the folds take one lane after another */
    /* What stands for each total, and for each of a scan's running values, until the run is over;
     * or else empty lists. If the operator commutes, each lane has a total of its own. If not, the
     * value is in the first lane of a short vector, where no choice becomes a branch. */
    LanesList sums, carried;
    Sieve *sieve; /* or null */
};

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

/* The lanes at these positions; or the number at one. */
static LanesList lanes_chosen(Lowering *l, LanesList values, Ints positions)
{
    LanesList chosen = {0};
    EACH (value, values)
        PUSH(chosen, lanes_count(value) == 0 ? value
                     : positions.count == 1
                         ? LIST(Terms, imp_let(&l->imp, "lane", lanes_at(value, positions.at[0])))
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

/* running = op(running, values), on vectors. */
static void fold_vectors(Lowering *l, Fold fold, LanesList running, LanesList values)
{
    storages_assign(l, storages_of_lanes(running),
                    storages_of_lanes(combine(l, fold.op, running, values)));
}

/* Gives numbers. */
static LanesList fold_by_halving(Lowering *l, Fold fold, LanesList values, int lanes)
{
    for (int half = lanes / 2; half > 0; half /= 2) {
        LanesList left = lanes_chosen(l, values, progression(0, 1, half));
        values = combine(l, fold.op, left, lanes_chosen(l, values, progression(half, 1, half)));
    }
    return values;
}

/* The widest type among a fold's values. */
static Prim widest_of(Fold fold)
{
    Prim widest = PRIM_I8;
    EACH (neutral, fold.neutral) {
        Prim own = piece_type(operand_prim(neutral), 1).prim;
        widest = prim_bytes(own) > prim_bytes(widest) ? own : widest;
    }
    return widest;
}

/* As many as the least register holds. Fewer are no quicker. */
static int fewest_lanes(Fold fold, int step)
{
    int lanes = PORTABLE_VECTOR_BYTES / prim_bytes(widest_of(fold));
    return lanes < step ? lanes : step;
}

/* All positions, in the order in which a shuffle of two registers takes them most easily: it stays
 * within the blocks of 16 bytes. */
static Ints positions_by_blocks(Prim prim, int lanes)
{
    int piece = piece_type(prim, lanes).lanes, block = PORTABLE_VECTOR_BYTES / prim_bytes(prim);
    Ints positions = {0};
    for (int pair = 0; piece < lanes && pair < lanes; pair += 2 * piece) {
        for (int first = pair; first < pair + piece; first += block) {
            APPEND(positions, progression(first, 1, block));
            APPEND(positions, progression(first + piece, 1, block));
        }
    }
    return piece < lanes ? positions : progression(0, 1, lanes);
}

static int position_of(Ints ranks, int rank)
{
    int position = 0;
    while (ranks.at[position] != rank)
        position++;
    return position;
}

/* Pairs each value with its neighbour until one is left, and gives that in the first of the fewest
 * lanes. The lanes may be in any order on the way: `ranks` has the place of each among the rest. */
static LanesList fold_in_order(Lowering *l, Fold fold, LanesList values, int lanes)
{
    int fewest = fewest_lanes(fold, lanes);
    for (Ints ranks = progression(0, 1, lanes); ranks.count > 1;) {
        Ints lefts = {0}, rights = {0}, merged = {0};
        EACH (position, positions_by_blocks(widest_of(fold), ranks.count)) {
            if (ranks.at[position] % 2 == 0) {
                PUSH(lefts, position);
                PUSH(rights, position_of(ranks, ranks.at[position] + 1));
                PUSH(merged, ranks.at[position] / 2);
            }
        }
        while (lefts.count < fewest) {
            lefts = CONCAT(lefts, lefts);
            rights = CONCAT(rights, rights);
        }
        LanesList plain = {0};
        EACH (value, values)
            PUSH(plain, lanes_as(&l->imp, value, piece_type(lanes_prim(value), lanes), lanes));
        LanesList left = lanes_chosen(l, plain, lefts);
        values = combine(l, fold.op, left, lanes_chosen(l, plain, rights));
        ranks = merged;
        lanes = lefts.count;
    }
    return values;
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

/* Each round doubles the lanes that one accounts for. The last lane ends up with the very tree that
 * fold_in_order makes. */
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
static const Exp *fed_definition(const FoldFeeder *f, int position, ExpKind kind)
{
    Operand value = f->nest->body->results.at[position];
    EACH (stm, f->nest->body->stms)
        if (stm->exp.kind == EXP_USE && stm->pattern.at[0] == value.var)
            return operand_definition(stm->exp.use.value, kind);
    return operand_definition(value, kind);
}

/* The mask, if the value is 1 in its lanes and 0 in the others; or else unit. */
static Operand fed_flags(const FoldFeeder *f, int position)
{
    const Exp *convert = fed_definition(f, position, EXP_CONVERT);
    const Exp *choice = fed_definition(f, position, EXP_APPLY);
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
static bool is_counting(const FoldFeeder *f, Fold fold, int first)
{
    EACH_INDEX (i, fold.neutral)
        if (!adds_integers(fold, i) || !operand_is_vector(fed_flags(f, first + i)))
            return false;
    return fold.commutative;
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
static Lanes count_step(FoldFeeder *f, int position, Lanes active)
{
    Imp *imp = &f->l->imp;
    Lanes mask = LANES_APPLY(imp, SCALAR_AND, active, lower_lanes(f->l, fed_flags(f, position)));
    mask = lanes_spread_out(imp, mask, f->nest->step);
    Term tally = lanes_tally(imp, mask, f->nest->step);
    if (f->totals.count > 0)
        add_to(f->l, f->totals.at[position], tally);
    if (!f->nest->after.body)
        return (Lanes){0};
    Lanes running = SLICE(f->state.running, position, position + 1);
    Lanes own =
        only_first_lane_is_read(f->nest->after.body, f->nest->after.params.at[position])
            ? LIST(Terms, term_convert(CONVERT_UNSIGNED, lanes_prim(running), lanes_at(mask, 0)))
            : running_counts(f->l, mask, lanes_prim(running), f->nest->step);
    Lanes scanned = LANES_APPLY(imp, SCALAR_ADD, running, own);
    add_to(f->l, running.at[0], tally);
    return scanned;
}

/* A factor that fits a narrower type, as that. */
static Lanes narrow_factor(FoldFeeder *f, Operand factor, Prim prim)
{
    const Exp *exp = operand_definition(factor, EXP_CONVERT);
    Lanes value = lanes_convert(&f->l->imp, exp ? exp->convert.how : CONVERT_SIGNED, prim,
                                lower_lanes(f->l, exp ? exp->convert.value : factor));
    return lanes_spread_out(&f->l->imp, value, f->nest->step);
}

/* `sign` is for bytes alone. */
static void add_products(FoldFeeder *f, Lanes sums, const Operand *factors, Lanes active,
                         const char *sign)
{
    Imp *imp = &f->l->imp;
    Prim prim = sign ? PRIM_I8 : PRIM_I16;
    Lanes a = narrow_factor(f, factors[0], prim), b = narrow_factor(f, factors[1], prim);
    a = LANES_APPLY(imp, SCALAR_SELECT, active, a, lanes_constant(prim, 0));
    EACH_INDEX (i, a) {
        Term sum = sums.at[i];
        imp_assign(imp, sum,
                   sign ? INTRINSIC_AT(DOT_BYTES, sum->type, term_word(sign), sum, a.at[i], b.at[i])
                        : INTRINSIC_AT(DOT, sum->type, sum, a.at[i], b.at[i]));
    }
}

static bool both_fit(const Operand *factors, Prim prim, Conversion how)
{
    return operand_fits(factors[0], prim, how) && operand_fits(factors[1], prim, how);
}

/* A sum of products of i16s, in i32, takes them in pairs, and so into half of its lanes. NEON
 * may be able to take those of bytes in fours. */
static bool dot_step(FoldFeeder *f, Fold fold, int first, Lanes active)
{
    Imp *imp = &f->l->imp;
    const Exp *product = fed_definition(f, first, EXP_APPLY);
    Lanes sums = f->sums.at[first];
    if (fold.neutral.count > 1 || !fold.commutative || !adds_integers(fold, 0) || sums.count < 2 ||
        lanes_prim(sums) != PRIM_I32 || f->nest->after.body || !product ||
        product->apply.op != SCALAR_MUL)
        return false;
    const Operand *factors = product->apply.arguments.at;
    if (!both_fit(factors, PRIM_I16, CONVERT_SIGNED))
        return false;
    const char *sign = both_fit(factors, PRIM_I8, CONVERT_SIGNED)     ? "\"s\""
                       : both_fit(factors, PRIM_I8, CONVERT_UNSIGNED) ? "\"u\""
                                                                      : NULL;
    if (!sign || sums.count < 4 || current_target.vector_bytes != PORTABLE_VECTOR_BYTES) {
        add_products(f, sums, factors, active, NULL);
        return true;
    }
    IMP_IF (imp, INTRINSIC_AT(DOTS_BYTES, sums.at[0]->type))
        add_products(f, sums, factors, active, sign);
    IMP_ELSE (imp)
        add_products(f, sums, factors, active, NULL);
    return true;
}

/* ---- One step ---- */

/* Scans one fold, whose values begin at `first`, and gives the running value at each lane. The next
 * step need not wait for those, as it goes on from the last lane's own. */
static LanesList scan_step(FoldFeeder *f, Fold fold, int first, LanesList fed)
{
    Lowering *l = f->l;
    int end = first + fold.neutral.count, lanes = f->nest->step;
    Terms running = SLICE(f->state.running, first, end);
    LanesList own = scan_lanes(l, fold, SLICE(f->identities, first, end), fed, lanes);
    LanesList carried = SLICE(f->carried, first, end), scanned = {0};
    LanesList before =
        fold.commutative ? lanes_of_numbers(running) : lanes_chosen(l, carried, LIST(Ints, 0));
    EACH (value, combine(l, fold.op, before, own))
        PUSH(scanned, lanes_spread_out(&l->imp, value, lanes));
    int kept = fold.commutative ? 1 : fewest_lanes(fold, lanes);
    LanesList last = lanes_chosen(l, own, progression(lanes - 1, 0, kept));
    if (fold.commutative)
        fold_numbers(l, fold, running, last);
    else
        fold_vectors(l, fold, carried, last);
    if (!fold.commutative && f->totals.count > 0)
        fold_vectors(l, fold, SLICE(f->sums, first, end), last);
    return scanned;
}

/* Whether some lane may change the running values. Only a kernel is long enough for a processor to
 * foresee the answer. */
static Term may_change(FoldFeeder *f, Fold fold, LanesList sums, LanesList fed)
{
    bool is_cheap = fold.commutative && fold.neutral.count == 1;
    Lambda keeps = is_cheap || !f->is_kernel ? (Lambda){0} : operator_keeps_left(fold.op);
    if (!keeps.body)
        return term_truth(true);
    LanesList running = fold.commutative ? sums : lanes_chosen(f->l, sums, LIST(Ints, 0));
    Lanes stays = combine(f->l, keeps, running, fed).at[0];
    return INTRINSIC(UNLIKELY, lanes_any(&f->l->imp, LANES_APPLY(&f->l->imp, SCALAR_NOT, stays)));
}

static void reduce_step(FoldFeeder *f, Fold fold, LanesList sums, LanesList fed)
{
    IMP_IF (&f->l->imp, may_change(f, fold, sums, fed))
        fold_vectors(f->l, fold, sums,
                     fold.commutative ? fed : fold_in_order(f->l, fold, fed, f->nest->step));
}

/* Gives the running values, if it is a scan. */
static LanesList feed_fold(FoldFeeder *f, Fold fold, int first, Lanes active)
{
    Lowering *l = f->l;
    int end = first + fold.neutral.count;
    LanesList fed = {0}, sums = SLICE(f->sums, first, end);
    for (int i = first; i < end; i++)
        PUSH(fed, LANES_APPLY(&l->imp, SCALAR_SELECT, active,
                              lower_lanes(l, f->nest->body->results.at[i]),
                              SLICE(f->identities, i, i + 1)));
    if (!f->nest->after.body) {
        reduce_step(f, fold, sums, fed);
        return (LanesList){0};
    }
    if (fold.commutative && sums.at[0].count > 0)
        fold_vectors(l, fold, sums, fed);
    return scan_step(f, fold, first, fed);
}

LanesList feeder_take_vectors(FoldFeeder *f, const Nest *nest, Lanes active)
{
    LanesList scanned = {0};
    int first = 0;
    f->nest = nest;
    EACH (fold, f->by_lanes ? (Folds){0} : nest->folds) {
        if (is_counting(f, fold, first))
            EACH_INDEX (i, fold.neutral)
                PUSH(scanned, count_step(f, first + i, active));
        else if (!dot_step(f, fold, first, active))
            APPEND(scanned, feed_fold(f, fold, first, active));
        first += fold.neutral.count;
    }
    return scanned;
}

/* ---- Lane by lane ---- */

static void take_each_lane(FoldFeeder *f, Term count)
{
    Lowering *l = f->l;
    Operands results = TAKE(f->nest->body->results, nest_fed_count(f->nest));
    VEC(SpilledVector) spills = {0};
    EACH (result, results)
        PUSH(spills, lower_spill(l, lower_lanes(l, result)));
    int size = 0;
    EACH (fold, f->nest->folds)
        size += 2 + body_size(fold.op.body);
    EACH_POINT (l, lane, LIST(Terms, count)) {
        lane->loops.at[0]->hint = hint_for_loop(l, count, size, HINT_NONE);
        Terms fed = {0};
        EACH_INDEX (i, results) {
            PUSH(fed, imp_name(&l->imp, "fed", spill_at(l, spills.at[i], lane->indices.at[0])));
            lower_bind(l, results.at[i].var, (Storage){LAST(fed)});
        }
        lower_feed(l, f->nest, fed, f->state);
    }
}

/* Whether each histogram gets one bin in all lanes, as it does where keys are sorted. */
static Term hits_one_bin(FoldFeeder *f, Term count)
{
    Imp *imp = &f->l->imp;
    Lanes same = LIST(Terms, term_equal(count, term_size(f->nest->step)));
    Operands fed = f->nest->body->results;
    EACH (fold, f->nest->folds) {
        Lanes bins = lower_lanes(f->l, fed.at[0]);
        Lanes own = LANES_APPLY(imp, SCALAR_EQ, bins, LIST(Terms, lanes_at(bins, 0)));
        same = LANES_APPLY(imp, SCALAR_AND, same, own);
        fed = DROP(fed, 1 + fold.neutral.count);
    }
    return term_not(lanes_any(imp, LANES_APPLY(imp, SCALAR_NOT, same)));
}

/* Updates in turn would each wait for the one before. */
static void take_one_bin(FoldFeeder *f)
{
    Lowering *l = f->l;
    Operands fed = f->nest->body->results;
    EACH_INDEX (i, f->nest->folds) {
        Fold fold = f->nest->folds.at[i];
        Terms bin = LIST(Terms, imp_name(&l->imp, "bin", lanes_at(lower_lanes(l, fed.at[0]), 0)));
        LanesList values = {0};
        EACH (value, SLICE(fed, 1, 1 + fold.neutral.count))
            PUSH(values, lower_lanes(l, value));
        Vars totals = vars_like(fold.neutral);
        values = fold_by_halving(l, fold, values, f->nest->step);
        EACH_INDEX (k, values)
            lower_bind_lanes(l, totals.at[k], values.at[k]);
        lower_combination_at(l, fold.op, f->state.histograms.at[i].bins, bin, operands_of(totals));
        fed = DROP(fed, 1 + fold.neutral.count);
    }
}

static bool may_fold_bins(const FoldFeeder *f)
{
    EACH (fold, f->nest->folds)
        if (fold.rank != 1 || !operator_is_straight(fold.op))
            return false;
    return f->is_kernel && f->nest->step <= MOST_LANES;
}

void feeder_take_lanes(FoldFeeder *f, Term count)
{
    if (f->sieve) {
        sieve_take(f->sieve, f->nest, count);
    } else if (f->by_lanes && may_fold_bins(f)) {
        Term is_one_bin = hits_one_bin(f, count);
        IMP_IF (&f->l->imp, is_one_bin)
            take_one_bin(f);
        IMP_ELSE (&f->l->imp)
            take_each_lane(f, count);
    } else if (f->by_lanes) {
        take_each_lane(f, count);
    }
}

/* ---- Runs ---- */

/* New vectors that hold these numbers; or without lanes, empty lists. */
static LanesList declare_vectors(Lowering *l, Terms numbers, int lanes)
{
    LanesList vectors = ZEROED(LanesList, numbers.count);
    EACH_INDEX (i, lanes > 0 ? numbers : (Terms){0})
        EACH (piece, lanes_spread_out(&l->imp, SLICE(numbers, i, i + 1), lanes))
            PUSH(vectors.at[i], imp_let(&l->imp, "sum", piece));
    return vectors;
}

static void start_fold(FoldFeeder *f, Fold fold)
{
    int first = f->sums.count, end = first + fold.neutral.count, step = f->nest->step;
    bool is_ordered = !fold.commutative && !f->by_lanes;
    int lanes = is_ordered ? fewest_lanes(fold, step) : step;
    bool has_sums = !f->by_lanes && f->totals.count > 0 && !is_counting(f, fold, first);
    bool carries = is_ordered && f->nest->after.body;
    Terms start = has_sums && is_ordered ? f->totals : f->identities;
    APPEND(f->sums, declare_vectors(f->l, SLICE(start, first, end), has_sums ? lanes : 0));
    start = carries ? f->state.running : f->identities;
    APPEND(f->carried, declare_vectors(f->l, SLICE(start, first, end), carries ? lanes : 0));
}

FoldFeeder *feeder_open(Lowering *l, const Stm *stm, FoldState state)
{
    const Nest *nest = exp_nest(&stm->exp);
    FoldFeeder *f = NEW(FoldFeeder, l, nest, state, lower_identities(l, nest->folds),
                        nest->after.body ? state.totals : state.running, stm_is_kernel(stm));
    EACH (fold, nest->folds)
        f->by_lanes = f->by_lanes || fold.rank > 0 || !operator_is_straight(fold.op);
    EACH (fold, nest->folds)
        start_fold(f, fold);
    f->sieve = sieve_open(l, nest, state);
    return f;
}

static void assign_first_lanes(Lowering *l, Terms numbers, int first, LanesList vectors)
{
    EACH_INDEX (i, vectors)
        if (vectors.at[i].count > 0)
            imp_assign(&l->imp, numbers.at[first + i], lanes_at(vectors.at[i], 0));
}

void feeder_close(FoldFeeder *f)
{
    if (f->sieve)
        sieve_flush(f->sieve);
    int first = 0;
    EACH (fold, f->nest->folds) {
        int end = first + fold.neutral.count;
        LanesList sums = SLICE(f->sums, first, end);
        assign_first_lanes(f->l, f->state.running, first, SLICE(f->carried, first, end));
        if (!fold.commutative)
            assign_first_lanes(f->l, f->totals, first, sums);
        else if (sums.at[0].count > 0)
            IMP_IF (&f->l->imp, f->state.is_totalled ?: term_truth(true))
                fold_numbers(f->l, fold, SLICE(f->totals, first, end),
                             fold_by_halving(f->l, fold, sums, f->nest->step));
        first = end;
    }
}
