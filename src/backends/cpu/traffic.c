/* The bytes that a statement must move, however large the caches are: its compulsory traffic. An
 * element of an array from outside counts once if it is read, and once if it is written. What is
 * made and used up inside counts for nothing.
 *
 *     map i < n { reduce j < m { a[i, j] * x[j] } }   =>   4 (n m + m + n)
 *     map i < k { a[r, is[i]] }                       =>   8 k + 4 min(k, m) + 4 k
 *
 * An access touches as many elements as the repetitions that its indices depend on have steps, but
 * no more than its *slab* has: the part of the array that its invariant indices select. Where the
 * steps cannot be told beforehand, it is the whole slab. */
#include "backends/cpu/cpu.h"
#include "ir/tables/memory.h"

#include <math.h>

/* ---- Counts: polynomials in sizes ---- */

typedef struct {
    double coefficient; /* infinite if it cannot be told */
    Vars factors;       /* in order of their ids */
} Monomial;

typedef VEC(Monomial) Count;

static Monomial monomial_times(Monomial m, Operand size)
{
    if (!size.var) {
        m.coefficient =
            size.constant.integer > 0 ? m.coefficient * (double)size.constant.integer : 0;
        return m;
    }
    int before = 0;
    while (before < m.factors.count && m.factors.at[before]->id < size.var->id)
        before++;
    m.factors =
        CONCAT(CONCAT(TAKE(m.factors, before), LIST(Vars, size.var)), DROP(m.factors, before));
    return m;
}

/* The term with the same factors, or null. */
static Monomial *count_term(Count count, Monomial like)
{
    EACH_SLOT (term, count)
        if (operands_equal(operands_of(term->factors), operands_of(like.factors)))
            return term;
    return NULL;
}

/* Adds to it; or takes the greater, where only one of the two will happen. */
static void count_join(Count *count, Monomial more, bool is_alternative)
{
    Monomial *term = count_term(*count, more);
    if (!term)
        return PUSH(*count, more);
    term->coefficient = is_alternative ? fmax(term->coefficient, more.coefficient)
                                       : term->coefficient + more.coefficient;
}

static bool count_covers(Count count, Monomial whole)
{
    EACH (term, count)
        if (isinf(term.coefficient))
            return true;
    const Monomial *like = count_term(count, whole);
    return like && like->coefficient >= whole.coefficient;
}

static Term term_plus(Term a, Term b)
{
    return term_is(a, 0) ? b : term_apply(SCALAR_ADD, LIST(Terms, a, b));
}

/* It wraps, but only for a statement that would run for centuries. */
static Term lower_count(const Lowering *l, Count count, double scale)
{
    Term sum = term_size(0);
    EACH (term, count) {
        Term product = term_size((int64_t)fmin(scale * term.coefficient, 0x1p62));
        if (term_is(product, 0))
            continue;
        EACH (factor, lower_operands(l, operands_of(term.factors))) {
            Term steps = term_convert(CONVERT_SIGNED, PRIM_I64, factor);
            steps = term_apply(SCALAR_MAX, LIST(Terms, steps, term_size(0)));
            product = term_apply(SCALAR_MUL, LIST(Terms, product, steps));
        }
        sum = term_plus(sum, product);
    }
    return sum;
}

/* ---- What values depend on ---- */

/* A bit for each repetition around the statement in hand, from the outermost; and one for data. */
typedef uint64_t Dependence;

enum { MOST_LEVELS = 63 };
static const Dependence ON_DATA = (Dependence)1 << MOST_LEVELS;

typedef struct {
    Operand steps; /* known outside; unit if they cannot be told */
    bool has_lanes;
    Dependence tiles; /* if it goes over a tile, the level that counts those, */
    Operand whole;    /* and the steps of both together */
} Repetition;

/* The part of an array from outside that an array in hand is. */
typedef struct {
    Var *array;
    Operands fixed; /* for each dimension an invariant index, or unit */
    bool is_whole;  /* so that indices into it are the array's own */
    Dependence dependence;
} ArrayPart;

typedef struct {
    ArrayPart origin;
    bool is_written;
    Count touches;
} Slab;

typedef VEC(Slab) Slabs;

typedef struct {
    VarSet outside, lane_counts;
    IdMap dependences, origins;
    VEC(Repetition) levels;
    Slabs slabs;
    bool (*is_apart)(const Stm *, void *);
    bool is_scheduled, is_bound;
} TrafficSurvey;

static Dependence dependence_of(const TrafficSurvey *s, Operands values)
{
    Dependence all = 0;
    EACH (value, values) {
        if (!value.var || var_set_has(&s->outside, value.var))
            continue;
        const Dependence *known = id_map_get(&s->dependences, value.var->id);
        all |= known ? *known : ~(Dependence)0;
    }
    return all;
}

static void depend(TrafficSurvey *s, const Var *var, Dependence dependence)
{
    id_map_put(&s->dependences, var->id, NEW(Dependence, dependence));
}

/* Something known outside that the size does not exceed, or unit. */
static Operand size_bound(const TrafficSurvey *s, Operand size)
{
    if (!size.var || var_set_has(&s->outside, size.var))
        return size;
    if (var_set_has(&s->lane_counts, size.var))
        return operand_size(1); /* the nest's own counter stands for every lane */
    const Operand *least = operand_arguments(size, SCALAR_MIN);
    for (int i = 1; least && i >= 0; i--)
        if (operand_prim(size_bound(s, least[i])) != PRIM_UNIT)
            return size_bound(s, least[i]);
    const Operand *most = operand_arguments(size, SCALAR_MAX);
    if (most && (operand_is(most[1], 0) || operand_is(most[1], 1)))
        return size_bound(s, most[0]);
    return operand_bound(size) >= 0 ? operand_size(operand_bound(size)) : (Operand){0};
}

/* min(whole - tile * size, size) */
static void find_tiles(const TrafficSurvey *s, Repetition *level, Operand limit)
{
    const Operand *least = operand_arguments(limit, SCALAR_MIN);
    const Operand *rest = least ? operand_arguments(least[0], SCALAR_SUB) : NULL;
    const Operand *start = rest ? operand_arguments(rest[1], SCALAR_MUL) : NULL;
    if (!start || !start[0].var || !var_is_counter(start[0].var) ||
        !operand_equal(start[1], least[1]))
        return;
    level->tiles = dependence_of(s, LIST(Operands, start[0]));
    level->whole = size_bound(s, rest[0]);
}

static void open_level(TrafficSurvey *s, const Var *counter, bool has_lanes)
{
    if (counter && s->levels.count < MOST_LEVELS)
        depend(s, counter, (Dependence)1 << s->levels.count);
    PUSH(s->levels, {counter ? size_bound(s, counter->limit) : (Operand){0}, has_lanes});
    if (counter)
        find_tiles(s, &LAST(s->levels), counter->limit);
}

/* ---- Origins ---- */

static const ArrayPart *origin_of(const TrafficSurvey *s, Operand array)
{
    if (operand_shape(array).count == 0)
        return NULL;
    if (!var_set_has(&s->outside, array.var))
        return id_map_get(&s->origins, array.var->id);
    return NEW(ArrayPart, array.var, ZEROED(Operands, operand_shape(array).count), true);
}

static void inherit_origins(TrafficSurvey *s, Vars heirs, Operands arrays)
{
    EACH_INDEX (i, arrays)
        if (origin_of(s, arrays.at[i]))
            id_map_put(&s->origins, heirs.at[i]->id, origin_of(s, arrays.at[i]));
}

static ArrayPart origin_sliced(const TrafficSurvey *s, ArrayPart origin, Slice slice)
{
    origin.fixed = CLONE(origin.fixed);
    EACH_INDEX (i, slice) {
        Dependence own = dependence_of(s, LIST(Operands, slice.at[i].start));
        origin.dependence |= own;
        if (origin.is_whole && !own && !slice.at[i].ranged)
            origin.fixed.at[i] = slice.at[i].start;
    }
    origin.is_whole = false;
    return origin;
}

/* ---- Touching ---- */

static void slabs_join(Slabs *slabs, Slab more, bool is_alternative)
{
    EACH_SLOT (slab, *slabs) {
        if (slab->origin.array == more.origin.array && slab->is_written == more.is_written &&
            operands_equal(slab->origin.fixed, more.origin.fixed)) {
            EACH (term, more.touches)
                count_join(&slab->touches, term, is_alternative);
            return;
        }
    }
    PUSH(*slabs, more);
}

typedef enum { TOUCH_READ = 1, TOUCH_WRITE = 2, TOUCH_BOTH = 3 } Touch;

/* An access to a slice of an array; or if it has several lanes, to as many elements. */
static void touch(TrafficSurvey *s, Operand array, Slice slice, int lanes, Touch how)
{
    if (!origin_of(s, array))
        return;
    ArrayPart origin = origin_sliced(s, *origin_of(s, array), slice);
    Operands sizes = {0};
    EACH (extent, slice_shape(slice))
        PUSH(sizes, size_bound(s, extent));
    Dependence left = origin.dependence;
    for (int i = s->levels.count - 1; i >= 0; i--) {
        Repetition level = s->levels.at[i];
        if (i < MOST_LEVELS && !(left >> i & 1))
            continue;
        PUSH(sizes, left & level.tiles ? level.whole : level.steps);
        left &= ~level.tiles;
        lanes = level.has_lanes ? 1 : lanes;
    }
    Monomial touches = {lanes};
    EACH (size, sizes)
        touches =
            operand_prim(size) == PRIM_UNIT ? (Monomial){INFINITY} : monomial_times(touches, size);
    s->is_bound |= origin.dependence & ON_DATA || (isinf(touches.coefficient) && !s->is_scheduled);
    for (Touch each = TOUCH_READ; each <= TOUCH_WRITE; each++)
        if (how & each)
            slabs_join(&s->slabs, (Slab){origin, each == TOUCH_WRITE, LIST(Count, touches)}, false);
}

static void touch_at(TrafficSurvey *s, Operands arrays, Operands indices, Touch how)
{
    EACH (array, arrays)
        touch(s, array, slice_at(operand_shape(array), indices), 1, how);
}

static void read_whole(TrafficSurvey *s, Operands arrays)
{
    touch_at(s, arrays, (Operands){0}, TOUCH_READ);
}

static void touch_lanes(TrafficSurvey *s, const Access *access, Touch how)
{
    Slice slice = {0};
    EACH_INDEX (i, access->starts)
        PUSH(slice, operand_is(access->steps.at[i], 0)
                        ? subscript_at(access->starts.at[i])
                        : subscript_range(access->starts.at[i], operand_size(1), operand_size(1)));
    touch(s, access->array, slice, access->lanes, how);
}

/* ---- Statements ---- */

static void survey_stm(TrafficSurvey *s, const Stm *stm);

static void survey_body(TrafficSurvey *s, const Body *body)
{
    EACH (stm, body->stms) {
        if (!s->is_apart || !s->is_apart(stm, NULL))
            survey_stm(s, stm);
        bool loads =
            stm->exp.kind == EXP_INDEX || exp_access(&stm->exp) || exp_as_op(&stm->exp, &op_gather);
        Operands used = {0};
        EACH (var, stm_free_vars(stm))
            if (var->type.kind != KIND_TOKEN && var->type.kind != KIND_REGION)
                PUSH(used, operand_of(var));
        Dependence dependence = dependence_of(s, used);
        EACH (var, stm->pattern)
            depend(s, var,
                   dependence | (loads && dependence && !var->type.shape.count ? ON_DATA : 0));
    }
}

static void survey_branch(TrafficSurvey *s, const Stm *stm)
{
    Slabs before = s->slabs, either = {0};
    EACH (arm, stm->exp.branch.arms) {
        s->slabs = (Slabs){0};
        survey_body(s, arm.body);
        inherit_origins(s, stm->pattern, arm.body->results);
        EACH (slab, s->slabs)
            slabs_join(&either, slab, true);
    }
    s->slabs = before;
    EACH (slab, either)
        slabs_join(&s->slabs, slab, false);
}

static void survey_loop(TrafficSurvey *s, const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    inherit_origins(s, loop->params, loop->initial);
    inherit_origins(s, stm->pattern, loop->initial);
    open_level(s, loop->counter, false);
    EACH (body, exp_bodies(&stm->exp))
        survey_body(s, body);
    TRUNCATE(s->levels, s->levels.count - 1);
}

static void survey_nest(TrafficSurvey *s, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    int outer = s->levels.count;
    inherit_origins(s, DROP(stm->pattern, nest_layout(nest).accumulators), nest->accumulators);
    if (nest->step > 0) {
        var_set_add(&s->lane_counts, nest->count);
        depend(s, nest->count, 0);
    }
    EACH (counter, nest->space)
        open_level(s, counter, nest->step > 0);
    survey_body(s, nest->body);
    if (nest->after.body)
        survey_body(s, nest->after.body);
    read_whole(s, nest_mapped(nest));
    Operands fed = nest->body->results,
             segment = operands_of(TAKE(nest->space, nest->space.count - 1));
    EACH (fold, nest->folds) {
        touch_at(s, fold.destinations, CONCAT(segment, TAKE(fed, fold.rank)), TOUCH_BOTH);
        read_whole(s, SLICE(fed, fold.rank, fold.rank + fold.neutral.count));
        fed = DROP(fed, fold.rank + fold.neutral.count);
    }
    TRUNCATE(s->levels, outer);
}

static void survey_op(TrafficSurvey *s, const Stm *stm)
{
    const Store *store = exp_as_op(&stm->exp, &op_store);
    const Gather *gather = exp_as_op(&stm->exp, &op_gather);
    if (exp_nest(&stm->exp)) {
        survey_nest(s, stm);
    } else if (store) {
        touch_lanes(s, &store->access, store->kind == STORE_COMBINED ? TOUCH_BOTH : TOUCH_WRITE);
        inherit_origins(s, stm->pattern, LIST(Operands, store->access.array));
    } else if (gather) {
        touch(s, gather->array, slice_at(operand_shape(gather->array), gather->indices),
              gather->lanes, TOUCH_READ);
    } else if (exp_access(&stm->exp)) {
        touch_lanes(s, exp_access(&stm->exp), TOUCH_READ);
    }
}

static void survey_view(TrafficSurvey *s, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    const ArrayPart *source = origin_of(s, exp_source(exp));
    if (!source)
        return;
    ArrayPart view = exp->kind == EXP_INDEX ? origin_sliced(s, *source, exp->index.slice) : *source;
    view.is_whole &= exp->kind != EXP_RESHAPE && exp->kind != EXP_PERMUTE;
    id_map_put(&s->origins, stm->pattern.at[0]->id, duplicate(&view, sizeof view));
}

static void survey_stm(TrafficSurvey *s, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    if (exp_has(exp, NATURE_IN_PLACE))
        inherit_origins(s, stm->pattern, exp_consumed(exp));
    switch (exp->kind) {
    case EXP_BRANCH:
        return survey_branch(s, stm);
    case EXP_LOOP:
        return survey_loop(s, stm);
    case EXP_OP:
        return survey_op(s, stm);
    case EXP_UPDATE:
        touch(s, exp->update.array, exp->update.slice, 1, TOUCH_WRITE);
        return read_whole(s, LIST(Operands, exp->update.value));
    case EXP_ACCUMULATE:
        touch_at(s, exp->accumulate.accumulators, exp->accumulate.indices,
                 exp->accumulate.op.body ? TOUCH_BOTH : TOUCH_WRITE);
        return read_whole(s, exp->accumulate.values);
    case EXP_CALL: /* which has probes of its own, unless it is in a nest */
        EACH (argument, s->is_apart ? (Operands){0} : exp->call.arguments)
            s->is_bound |= origin_of(s, argument) != NULL;
        return read_whole(s, s->is_apart ? (Operands){0} : exp->call.arguments);
    default:
        if (exp->kind == EXP_INDEX && stm->pattern.at[0]->type.shape.count == 0)
            touch(s, exp->index.array, exp->index.slice, 1, TOUCH_READ);
        else if (exp_has(exp, NATURE_VIEW))
            survey_view(s, stm);
        else if (exp_has(exp, NATURE_FRESH))
            read_whole(s, operands_of(stm_free_vars(stm)));
    }
}

/* ---- Adding up ---- */

/* Of the dimensions that are not fixed. */
static Monomial slab_size(ArrayPart origin)
{
    Monomial size = {1};
    EACH_INDEX (i, origin.fixed)
        if (operand_prim(origin.fixed.at[i]) == PRIM_UNIT)
            size = monomial_times(size, origin.array->type.shape.at[i]);
    return size;
}

static bool is_all_fixed(Operands fixed, bool are_fixed)
{
    EACH (index, fixed)
        if ((operand_prim(index) != PRIM_UNIT) != are_fixed)
            return false;
    return true;
}

/* Whether another slab, all of which is touched, holds this one. */
static bool is_subsumed(Slabs slabs, const Slab *slab)
{
    EACH_SLOT (other, slabs)
        if (other != slab && other->origin.array == slab->origin.array &&
            other->is_written == slab->is_written && is_all_fixed(other->origin.fixed, false) &&
            count_covers(other->touches, slab_size(other->origin)))
            return true;
    return false;
}

/* The lesser of `touches` and `size`, times some bytes. */
typedef struct {
    Count touches;
    Monomial size;
    double bytes;
} Lesser;

typedef struct {
    Count plain;
    VEC(Lesser) lessers;
} ByteSum;

static bool counts_equal(Count a, Count b)
{
    EACH (term, a)
        if (!count_term(b, term) || count_term(b, term)->coefficient != term.coefficient)
            return false;
    return a.count == b.count;
}

static void tally_slab(ByteSum *tally, const Slab *slab)
{
    Lesser more = {slab->touches, slab_size(slab->origin),
                   prim_bytes(slab->origin.array->type.prim)};
    if (count_covers(more.touches, more.size) || is_all_fixed(slab->origin.fixed, true)) {
        more.size.coefficient *= more.bytes;
        return count_join(&tally->plain, more.size, false);
    }
    EACH_SLOT (lesser, tally->lessers) {
        if (counts_equal(lesser->touches, more.touches) &&
            counts_equal(LIST(Count, lesser->size), LIST(Count, more.size))) {
            lesser->bytes += more.bytes;
            return;
        }
    }
    PUSH(tally->lessers, more);
}

static void tally_array(ByteSum *tally, Operand array, int times)
{
    Monomial bytes = {times * prim_bytes(operand_prim(array))};
    EACH (extent, operand_shape(array))
        bytes = monomial_times(bytes, extent);
    if (operand_shape(array).count > 0)
        count_join(&tally->plain, bytes, false);
}

/* The arrays that it makes. A part of a concatenation may be in its place already. */
static void tally_results(ByteSum *tally, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (stm->exp.kind == EXP_CONCAT) {
        EACH (part, stm->exp.concat.arrays)
            tally_array(tally, part, is_made_within(part, operand_of(stm->pattern.at[0])) ? 0 : 2);
    } else if (nest || exp_has(&stm->exp, NATURE_FRESH)) {
        Vars made = nest ? CONCAT(stm_totals(stm), DROP(stm->pattern, nest_layout(nest).mapped))
                         : stm->pattern;
        EACH (result, operands_of(made))
            tally_array(tally, result, 1);
    }
}

/* The tiles of a schedule add up to the arrays, though their sizes vary. */
static bool is_scheduled(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->attributes & ATTRIBUTE_SCHEDULED;
}

Traffic stm_traffic(const Lowering *l, const Stm *stm, bool (*is_apart)(const Stm *, void *))
{
    TrafficSurvey s = {.is_apart = is_apart, .is_scheduled = stm_contains(stm, is_scheduled, NULL)};
    EACH (var, stm_free_vars(stm))
        var_set_add_all(&s.outside, CONCAT(LIST(Vars, var), var_mentions(var)));
    if (stm->exp.kind != EXP_CONCAT)
        survey_stm(&s, stm);
    ByteSum tally = {0};
    tally_results(&tally, stm);
    EACH_SLOT (slab, s.slabs)
        if (!is_subsumed(s.slabs, slab))
            tally_slab(&tally, slab);
    Term bytes = lower_count(l, tally.plain, 1);
    EACH (lesser, tally.lessers) {
        Term touched = lower_count(l, lesser.touches, lesser.bytes);
        Term whole = lower_count(l, LIST(Count, lesser.size), lesser.bytes);
        bytes = term_plus(bytes, term_apply(SCALAR_MIN, LIST(Terms, touched, whole)));
    }
    return (Traffic){bytes, s.is_bound};
}
