/* The way back through reductions, scans and histograms. With x' for the adjoint of x:
 *
 *     y = reduce (+) xs  =>  xs'[i] += y'
 *     y = reduce (*) xs  =>  xs'[i] += y' * the product of the others (product.c)
 *     y = reduce max xs  =>  xs'[k] += y', for the first k at which xs[k] == y
 *     ys = scan (+) xs   =>  xs' += scan (+) ys', from the right
 *
 * Any other operator gets a scan from the right over its pullbacks, which needs only associativity.
 * A nest is first restated as maps and lone folds, which only read arrays. Fusion later joins what
 * the way back has no need to keep apart. */
#include "passes/ad/reverse.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_SUM, "reverse-sum");
DEFINE_RULE(RULE_PRODUCT, "reverse-product");
DEFINE_RULE(RULE_EXTREME, "reverse-extreme");
DEFINE_RULE(RULE_PREFIX_SUM, "reverse-prefix-sum");
DEFINE_RULE(RULE_LINEAR, "reverse-linear-scan");

/* ---- Lone folds ---- */

/* Whether the nest has the form that emit_lone_fold gives. */
static bool nest_as_lone(const Nest *nest, LoneFold *lone)
{
    const Var *counter = nest->space.at[0];
    Lambda after = nest->after;
    if (nest->folds.count != 1 || nest->body->results.count != nest_fed_count(nest) ||
        (after.body && !operands_equal(after.body->results, operands_of(after.params))))
        return false;
    *lone = (LoneFold){nest->folds.at[0], counter->limit, .scans = after.body};
    EACH (fed, nest->body->results) {
        const Exp *read = operand_definition(fed, EXP_INDEX);
        if (!read || fed.var->definition->certificates.count > 0)
            return false;
        Operand array = read->index.array;
        Index row = {array, slice_at(operand_shape(array), operands_of(nest->space))};
        if (array.var->id > counter->id ||
            !operand_equal(operand_shape(array).at[0], lone->width) ||
            !exp_equal(read, &(Exp){EXP_INDEX, .index = row}))
            return false;
        PUSH(lone->inputs, array);
    }
    return true;
}

typedef enum { FOLD_SUM, FOLD_PRODUCT, FOLD_EXTREME, FOLD_OTHER } FoldKind;

/* A product of integers wraps, so no factor can be divided out of it. Nor is one if the quotient
 * will be differentiated: that would lose the zeros, and cancel where a factor is small. */
static FoldKind fold_kind(const Sweep *s, Fold fold, ScalarOp *op)
{
    if (lambda_is_sum(s->builder, fold.op))
        return FOLD_SUM;
    if (!lambda_is_scalar_op(fold.op, op))
        return FOLD_OTHER;
    if (*op == SCALAR_MIN || *op == SCALAR_MAX || *op == SCALAR_UMIN || *op == SCALAR_UMAX)
        return FOLD_EXTREME;
    Operand neutral = fold.neutral.at[0];
    bool divides = prim_is_float(operand_prim(neutral)) && !var_set_has(s->active, neutral.var) &&
                   !differentiator_is_nested(s->differentiator);
    return *op == SCALAR_MUL && divides ? FOLD_PRODUCT : FOLD_OTHER;
}

/* Whether the fold gets its kind's own rule, in place of the one for any operator. */
static bool try_special_rule(FoldKind kind, const Stm *stm)
{
    static const char *const RULES[] = {
        [FOLD_SUM] = RULE_SUM, [FOLD_PRODUCT] = RULE_PRODUCT, [FOLD_EXTREME] = RULE_EXTREME};
    return kind != FOLD_OTHER && rule_try(RULES[kind], stm);
}

static Operands emit_either(Builder *b, Operand condition, Operands then, Operands otherwise)
{
    return emit_guarded(b, body_open(b), condition, then, otherwise);
}

static Operand emit_only_if(Builder *b, Operand condition, Operand value)
{
    return emit_select(b, condition, value, emit_zeros(b, operand_type(value)));
}

/* ---- Restating ---- */

/* Folds (value, position) to the extreme value and the first position that has it. */
static Fold fold_of_position(Builder *b, ScalarOp op, Operand neutral)
{
    Fold fold = {.neutral = LIST(Operands, neutral, operand_size(-1)), .commutative = true};
    fold.op.params = vars_like(CONCAT(fold.neutral, fold.neutral));
    const Operand *p = operands_of(fold.op.params).at;
    Stms outer = body_open(b);
    Operand best = emit_binary(b, op, p[0], p[2]);
    Operand left = emit_binary(b, SCALAR_EQ, p[0], best);
    Operand right = emit_binary(b, SCALAR_EQ, p[2], best);
    Operand tied = emit_select(b, right, emit_binary(b, SCALAR_MIN, p[1], p[3]), p[1]);
    fold.op.body = body_close(b, outer, LIST(Operands, best, emit_select(b, left, tied, p[3])));
    return fold;
}

/* An extreme is the body's value at one point, and the way back visits no other. */
static const Body *restate_extreme(Sweep *s, const Nest *nest, ScalarOp op)
{
    Builder *b = s->builder;
    Operands neutral = nest->folds.at[0].neutral;
    Nest search = {nest->space, LIST(Folds, fold_of_position(b, op, neutral.at[0]))};
    search.body =
        NEW(Body, nest->body->stms, CONCAT(nest->body->results, operands_of(nest->space)));
    Exp exp = exp_soac(search);
    Operand position = emit(b, copy_exp(copier_new(b), &exp)).at[1];
    Operand found = emit_binary(b, SCALAR_LE, operand_size(0), position);
    Operand limit = nest->space.at[0]->limit;
    bool moves = var_set_has(s->active, limit.var);
    Operand gap = moves ? emit_binary(b, SCALAR_SUB, position, limit) : (Operand){0};

    Stms outer = body_open(b), arm = body_open(b);
    if (moves)
        position = emit_plus(b, limit, gap);
    Operands there = emit_apply(b, (Lambda){nest->space, nest->body}, LIST(Operands, position));
    return body_close(b, outer, emit_guarded(b, arm, found, there, neutral));
}

const Body *restate_folds(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    if (nest_is_map(exp_nest(&stm->exp)))
        return NULL;
    Nest nest = nest_with_parted_folds(b, *exp_nest(&stm->exp));
    ScalarOp op;
    FoldKind kind = fold_kind(s, nest.folds.at[0], &op);
    bool histogram = nest_is_histogram(&nest);
    if (kind == FOLD_EXTREME && stm->pattern.count == 1 && !histogram &&
        try_special_rule(kind, stm))
        return restate_extreme(s, &nest, op);
    LoneFold lone;
    bool is_lone = nest_as_lone(&nest, &lone);
    bool by_rows = is_lone && kind == FOLD_OTHER && element_operator(b, lone.fold.op).body;
    if (is_lone && !by_rows)
        return histogram && !try_special_rule(kind, stm) ? restate_histogram(s, lone) : NULL;
    Stms outer = body_open(b);
    return body_close(
        b, outer, by_rows ? emit_interchanged(b, lone) : emit_fission(b, &nest, emit_lone_fold));
}

/* ---- Reductions and histograms, of which the first have one bin and no index ---- */

typedef struct {
    Sweep *sweep;
    LoneFold lone;
    Operand values, result, adjoint;
} FoldAdjoint;

/* What the arrays hold for the bin of the element at the tabulation's point. */
static Operands emit_at_bin(const FoldAdjoint *g, Tabulation each, Operands arrays)
{
    Builder *b = g->sweep->builder;
    Operands bin = emit_index_each(b, TAKE(g->lone.inputs, g->lone.fold.rank), each.indices);
    return emit_rows_or_zeros(b, arrays, bin);
}

/* Folds other values into the same bins. */
static Operands emit_rebinned(const FoldAdjoint *g, Fold fold, Operands destinations,
                              Operands values)
{
    fold.rank = g->lone.fold.rank;
    fold.destinations = destinations;
    Operands inputs = CONCAT(TAKE(g->lone.inputs, fold.rank), values);
    return emit_lone_fold(g->sweep->builder, (LoneFold){fold, g->lone.width, inputs});
}

static void add_tabulated(Sweep *s, Operand target, Tabulation each, Operand element)
{
    Operands tabulated = tabulation_map(s->builder, each, LIST(Operands, element));
    adjoint_add(s, target, (Adjoint){tabulated.at[0], true});
}

static void reverse_sum(const FoldAdjoint *g)
{
    Sweep *s = g->sweep;
    Fold fold = g->lone.fold;
    Tabulation each = tabulation_open(s->builder, LIST(Operands, g->lone.width));
    add_tabulated(s, g->values, each, emit_at_bin(g, each, LIST(Operands, g->adjoint)).at[0]);
    adjoint_add(s, (fold.rank ? fold.destinations : fold.neutral).at[0],
                *adjoint_find(s, g->result.var));
}

static Operands emit_factors(Builder *b, Operand array)
{
    Tabulation each = tabulation_open(b, operand_shape(array));
    return tabulation_map(b, each, emit_factor(b, emit_index(b, array, each.indices)));
}

/* The adjoint of a factor is that of its bin, times the bin's product without it. */
static void reverse_product(const FoldAdjoint *g)
{
    Builder *b = g->sweep->builder;
    Fold fold = g->lone.fold;
    b->attributes &= ~ATTRIBUTE_DEBUG_NANS; /* only a cofactor that overflows is a fault */
    Operands factors = emit_factors(b, g->values), start = {0};
    EACH (destination, fold.destinations)
        start = emit_factors(b, destination);
    Operands bins = emit_rebinned(g, fold_of_factors(b, fold.neutral.at[0]), start, factors);
    Tabulation each = tabulation_open(b, operand_shape(g->adjoint));
    Operands bin = emit_index_each(b, bins, each.indices);
    Operand seed = emit_index(b, g->adjoint, each.indices);
    bins = tabulation_map(b, each, emit_seeded_product(b, bin, seed));

    each = tabulation_open(b, LIST(Operands, g->lone.width));
    Operand x = emit_index(b, g->values, each.indices);
    add_tabulated(g->sweep, g->values, each, emit_cofactor(b, emit_at_bin(g, each, bins), x));
    EACH (destination, fold.destinations) {
        each = tabulation_open(b, operand_shape(destination));
        x = emit_index(b, destination, each.indices);
        bin = emit_index_each(b, bins, each.indices);
        add_tabulated(g->sweep, destination, each, emit_cofactor(b, bin, x));
    }
}

/* Each bin's adjoint goes to the first that has its value: the destination, or else an element. */
static void reverse_extreme_bins(const FoldAdjoint *g)
{
    Builder *b = g->sweep->builder;
    Operand destination = g->lone.fold.destinations.at[0], nobody = operand_size(INT64_MAX);
    Tabulation each = tabulation_open(b, operand_shape(destination));
    Operands pair = emit_index_each(b, LIST(Operands, destination, g->result), each.indices);
    Operand kept = emit_binary(b, SCALAR_EQ, pair.at[0], pair.at[1]);
    Operand share = emit_only_if(b, kept, emit_index(b, g->adjoint, each.indices));
    Operands bins = tabulation_map(
        b, each, LIST(Operands, emit_select(b, kept, operand_size(-1), nobody), share));

    each = tabulation_open(b, LIST(Operands, g->lone.width));
    Operand x = emit_index(b, g->values, each.indices);
    Operand wins =
        emit_binary(b, SCALAR_EQ, x, emit_at_bin(g, each, LIST(Operands, g->result)).at[0]);
    Operands claims =
        tabulation_map(b, each, LIST(Operands, emit_select(b, wins, each.indices.at[0], nobody)));
    Operand winners =
        emit_rebinned(g, fold_of_op(b, SCALAR_MIN, nobody), TAKE(bins, 1), claims).at[0];

    each = tabulation_open(b, LIST(Operands, g->lone.width));
    pair = emit_at_bin(g, each, LIST(Operands, winners, g->adjoint));
    wins = emit_binary(b, SCALAR_EQ, pair.at[0], each.indices.at[0]);
    add_tabulated(g->sweep, g->values, each, emit_only_if(b, wins, pair.at[1]));
    adjoint_add(g->sweep, destination, (Adjoint){bins.at[1], true});
}

/* ---- Scans, and reductions with any operator ----
 *
 * With running values s[i] = op(s[i - 1], x[i]), the adjoint of s[i] is what it gets directly, plus
 * what comes back from s[i + 1]. That is a scan from the right. */

static Operands emit_mirrored(Builder *b, Operands arrays)
{
    Operands mirrored = {0};
    EACH (array, arrays) {
        Slice slice = slice_at(operand_shape(array), (Operands){0});
        slice.at[0].start = emit_binary(b, SCALAR_SUB, slice.at[0].count, operand_size(1));
        slice.at[0].stride = operand_size(-1);
        PUSH(mirrored, emit_value(b, (Exp){EXP_INDEX, .index = {array, slice}}));
    }
    return mirrored;
}

/* The later elements are the operator's left operand. */
static Operands emit_scan_from_right(Builder *b, Fold fold, Operands arrays)
{
    LoneFold scan = {fold, operand_shape(arrays.at[0]).at[0], emit_mirrored(b, arrays), true};
    return emit_mirrored(b, DROP(emit_lone_fold(b, scan), arrays.count));
}

/* The rows `step` away from the tabulation's point, or the neutral element beyond the ends. */
static Operands emit_neighbours(Builder *b, LoneFold lone, Tabulation each, Operands arrays,
                                int step)
{
    Operands index =
        LIST(Operands, emit_binary(b, SCALAR_ADD, each.indices.at[0], operand_size(step)));
    Operand within = emit_within(b, index, LIST(Operands, lone.width));
    Stms outer = body_open(b);
    return emit_guarded(b, outer, within, emit_index_each(b, arrays, index), lone.fold.neutral);
}

/* What each running value gets directly: through the scan's array, and the last as the total. */
static Operands emit_direct_adjoints(Sweep *s, LoneFold lone, Vars pattern)
{
    Builder *b = s->builder;
    int count = lone.inputs.count;
    Tabulation each = tabulation_open(b, LIST(Operands, lone.width));
    Operand next = emit_binary(b, SCALAR_ADD, each.indices.at[0], operand_size(1));
    Operand last = emit_binary(b, SCALAR_EQ, next, lone.width);
    Operands rows = emit_zeros_like(b, lone.fold.neutral);
    for (int i = 0; i < count; i++) {
        const Adjoint *total = adjoint_find(s, pattern.at[i]);
        const Adjoint *running = lone.scans ? adjoint_find(s, pattern.at[count + i]) : NULL;
        if (running)
            rows.at[i] = emit_index(b, running->value, each.indices);
        if (total) {
            Operand both = running ? emit_plus(b, rows.at[i], total->value) : total->value;
            rows.at[i] =
                emit_either(b, last, LIST(Operands, both), LIST(Operands, rows.at[i])).at[0];
        }
    }
    return tabulation_map(b, each, rows);
}

/* With one number to a value, a step is (factor, term), and steps compose as linear functions. */
static Operands emit_linear_recurrence(Sweep *s, LoneFold lone, Operands running, Operands direct)
{
    Builder *b = s->builder;
    Prim prim = operand_prim(lone.fold.neutral.at[0]);
    Fold fold = {.neutral = LIST(Operands, operand_integer(prim, 1), operand_integer(prim, 0))};
    Tabulation each = tabulation_open(b, LIST(Operands, lone.width));
    Operands point = emit_index_each(b, running, each.indices);
    APPEND(point, emit_neighbours(b, lone, each, lone.inputs, 1));
    Operands factors = tabulation_map(
        b, each, emit_pullback(s->differentiator, lone.fold.op, point, 1, TAKE(fold.neutral, 1)));

    fold.op.params = vars_like(CONCAT(fold.neutral, fold.neutral));
    const Operand *p = operands_of(fold.op.params).at;
    Stms outer = body_open(b);
    RuleCheck check = rule_check_open_named(b, "a scan");
    Operand factor = emit_mulz(b, p[0], p[2]);
    Operand term = rule_check_close(b, check, emit_plus(b, p[3], emit_mulz(b, p[2], p[1])));
    fold.op.body = body_close(b, outer, LIST(Operands, factor, term));
    return DROP(emit_scan_from_right(b, fold, CONCAT(factors, direct)), 1);
}

/* A run of steps is summed up by: whether there are any; the running value at its start; the
 * elements that it combines that with, as one; and the adjoint that it gives that value. As the
 * operator is associative, a single pullback takes an adjoint through a whole run. No Jacobian is
 * formed, and the values may be arrays. */
static Fold fold_of_runs(Sweep *s, Fold fold)
{
    Builder *b = s->builder;
    int count = fold.neutral.count;
    Fold runs = {.neutral = LIST(Operands, operand_bool(false))};
    for (int part = 0; part < 3; part++)
        APPEND(runs.neutral, fold.neutral);
    Operands later = operands_of(vars_like(runs.neutral)), earlier = operands_of(vars_like(later));
    EACH (param, CONCAT(later, earlier))
        PUSH(runs.op.params, param.var);

    Stms outer = body_open(b);
    Operands lone = emit_either(b, later.at[0], later, earlier);
    Operand both = emit_binary(b, SCALAR_AND, later.at[0], earlier.at[0]);
    Stms arm = body_open(b);
    Operands joined = TAKE(earlier, 1 + count), step = SLICE(earlier, 1, 1 + 2 * count);
    APPEND(joined, emit_apply(b, fold.op,
                              CONCAT(DROP(step, count), SLICE(later, 1 + count, 1 + 2 * count))));
    EACH (back, emit_pullback(s->differentiator, fold.op, step, count, TAKE_LAST(later, count)))
        PUSH(joined, emit_plus(b, earlier.at[joined.count], back));
    runs.op.body = body_close(b, outer, emit_guarded(b, arm, both, joined, lone));
    return runs;
}

static Operands emit_recurrence(Sweep *s, LoneFold lone, Operands running, Operands direct)
{
    Builder *b = s->builder;
    Tabulation each = tabulation_open(b, LIST(Operands, lone.width));
    Operands next = emit_neighbours(b, lone, each, lone.inputs, 1);
    Operands steps = tabulation_map(b, each, CONCAT(LIST(Operands, operand_bool(true)), next));
    steps = CONCAT(CONCAT(TAKE(steps, 1), running), CONCAT(DROP(steps, 1), direct));
    Fold runs = fold_of_runs(s, lone.fold);
    return TAKE_LAST(emit_scan_from_right(b, runs, steps), direct.count);
}

/* Goes back through every s[i] = op(s[i - 1], x[i]) at once, with s itself held still. This also
 * reaches the neutral element, and whatever is free in the operator. */
static void reverse_steps(Sweep *s, LoneFold lone, Operands running, Operands adjoints)
{
    Builder *b = s->builder;
    Stms outer = body_open(b);
    Tabulation each = tabulation_open(b, LIST(Operands, lone.width));
    Operands point = emit_neighbours(b, lone, each, running, -1);
    APPEND(point, emit_index_each(b, lone.inputs, each.indices));
    tabulation_map(b, each, emit_apply(b, lone.fold.op, point));
    const Stm *steps = body_close(b, outer, (Operands){0})->stms.at[0];
    EACH_INDEX (i, adjoints)
        adjoint_set(s, steps->pattern.at[i], (Adjoint){adjoints.at[i]});
    reverse_map(s, steps);
}

static void reverse_scan(Sweep *s, LoneFold lone, const Stm *stm)
{
    Builder *b = s->builder;
    Vars pattern = stm->pattern;
    int count = lone.inputs.count;
    Operands direct = emit_direct_adjoints(s, lone, pattern), running = {0}, adjoints;
    LoneFold scan = {lone.fold, lone.width, lone.inputs, true};
    EACH (array, DROP(lone.scans ? operands_of(pattern) : emit_lone_fold(b, scan), count))
        PUSH(running, operand_of(emit_renamed(b, array)));
    ScalarOp op;
    if (lambda_is_sum(b, lone.fold.op) && rule_try(RULE_PREFIX_SUM, stm)) {
        Fold sum = {lone.fold.op, emit_zeros_like(b, lone.fold.neutral), true};
        if (!operand_is_array(sum.neutral.at[0])) /* so that it is marked as the derivative's */
            sum.op = fold_of_sum(b, operand_prim(sum.neutral.at[0])).op;
        adjoints = emit_scan_from_right(b, sum, direct);
    } else if (lambda_is_scalar_op(lone.fold.op, &op) && operand_prim(direct.at[0]) != PRIM_BOOL &&
               rule_try(RULE_LINEAR, stm)) {
        adjoints = emit_linear_recurrence(s, lone, running, direct);
    } else {
        adjoints = emit_recurrence(s, lone, running, direct);
    }
    reverse_steps(s, lone, running, adjoints);

    Operand empty = emit_binary(b, SCALAR_EQ, lone.width, operand_size(0));
    EACH_INDEX (i, lone.fold.neutral) {
        Operands total = LIST(Operands, adjoint_value(s, pattern.at[i]));
        Operands zeros = emit_zeros_like(b, total);
        adjoint_add(s, lone.fold.neutral.at[i],
                    (Adjoint){emit_either(b, empty, total, zeros).at[0]});
    }
}

void reverse_fold(Sweep *s, const Stm *stm)
{
    LoneFold lone = {0};
    ScalarOp op;
    nest_as_lone(exp_nest(&stm->exp), &lone);
    FoldKind kind = fold_kind(s, lone.fold, &op);
    bool histogram = lone.fold.rank > 0; /* restate_folds has allowed it its rule */
    if (lone.scans || (!histogram && !try_special_rule(kind, stm)))
        return reverse_scan(s, lone, stm);
    Var *result = stm->pattern.at[0];
    FoldAdjoint g = {s, lone, LAST(lone.inputs), operand_of(result), adjoint_value(s, result)};
    (kind == FOLD_SUM       ? reverse_sum
     : kind == FOLD_PRODUCT ? reverse_product
                            : reverse_extreme_bins)(&g);
}
