/* The meaning of every nest: its points, one after another in row-major order. */
#include "ir/evaluate.h"
#include "ir/nest.h"

typedef struct {
    Evaluator *evaluator;
    const Nest *nest;
    Values running; /* the folds' values so far */
} Walk;

/* The views of each array at one position of its outer dimension. */
static Values places_at(Values arrays, int64_t position)
{
    Values places = CLONE(arrays);
    EACH_SLOT (place, places)
        *place = value_place(*place, position);
    return places;
}

static void assign_all(Values places, Values values)
{
    EACH_INDEX (i, places)
        value_assign(places.at[i], values.at[i]);
}

/* Gives what remains of a point's results. */
static Values feed_folds(Walk *walk, Values folded, Values results)
{
    Evaluator *e = walk->evaluator;
    Values running = {0};
    int done = 0;
    EACH (fold, walk->nest->folds) {
        int count = fold.neutral.count;
        Values fed = SLICE(results, fold.rank, fold.rank + count);
        if (fold.rank > 0)
            evaluate_accumulation(e, fold.op, SLICE(folded, done, done + count),
                                  TAKE(results, fold.rank), fed);
        else
            APPEND(running, evaluate_lambda(e, fold.op,
                                            CONCAT(SLICE(walk->running, done, done + count), fed)));
        results = DROP(results, fold.rank + count);
        done += count;
    }
    walk->running = running;
    return results;
}

static void run_point(Walk *walk, Values folded, Values mapped)
{
    Evaluator *e = walk->evaluator;
    Values results = feed_folds(walk, folded, evaluate_body(e, walk->nest->body));
    if (walk->nest->after.body)
        results = evaluate_lambda(e, walk->nest->after, CONCAT(walk->running, results));
    assign_all(mapped, TAKE_LAST(results, mapped.count));
}

static Values lanes_at(Values vectors, int64_t lane)
{
    Values values = {0};
    EACH (vector, vectors)
        PUSH(values, value_lane(vector, lane));
    return values;
}

static void run_step(Walk *walk, Values folded, Values mapped, int64_t first, int64_t count)
{
    Evaluator *e = walk->evaluator;
    const Nest *nest = walk->nest;
    evaluate_bind(e, nest->count, value_scalar(scalar_of_integer(PRIM_I64, count)));
    Values results = evaluate_body(e, nest->body), running = {0};
    int fed = nest_fed_count(nest);
    EACH (value, nest->after.body ? walk->running : running)
        PUSH(running, value_new(value.scalar.prim, LIST(Extents, nest->step)));
    for (int64_t lane = 0; lane < count; lane++) {
        feed_folds(walk, folded, lanes_at(TAKE(results, fed), lane));
        assign_all(places_at(running, lane), walk->running);
    }
    if (nest->after.body)
        results = evaluate_lambda(e, nest->after, CONCAT(running, DROP(results, fed)));
    for (int64_t lane = 0; lane < count; lane++)
        assign_all(places_at(mapped, first + lane),
                   lanes_at(TAKE_LAST(results, mapped.count), lane));
}

static void run_level(Walk *walk, int level, Values folded, Values mapped)
{
    const Nest *nest = walk->nest;
    const Var *counter = nest->space.at[level];
    bool innermost = level == nest->space.count - 1;
    if (innermost)
        walk->running = evaluate_operands(walk->evaluator, nest_neutral(nest));
    int64_t limit = evaluate_size(walk->evaluator, counter->limit), step = nest->step ?: 1;
    for (int64_t i = 0; i < limit; i += step) {
        evaluate_bind(walk->evaluator, counter, value_scalar(scalar_of_integer(PRIM_I64, i)));
        if (nest->step > 0)
            run_step(walk, folded, mapped, i, limit - i < step ? limit - i : step);
        else if (innermost)
            run_point(walk, folded, places_at(mapped, i));
        else
            run_level(walk, level + 1, places_at(folded, i), places_at(mapped, i));
    }
    if (innermost && !nest_is_histogram(nest))
        assign_all(folded, walk->running);
}

/* Unlike value_new, a place to write to even if the type is a number's. */
static Value place_for(Evaluator *e, const Nest *nest, Type type)
{
    Extents shape =
        evaluate_shape(e, type.kind == KIND_TILE ? space_shape(nest->space) : type.shape);
    return value_dense(type.prim, block_new(extents_product(shape), prim_bytes(type.prim)), 0,
                       shape);
}

void evaluate_nest(Evaluator *e, const Stm *stm, Value *results)
{
    const Nest *nest = exp_nest(&stm->exp);
    NestLayout layout = nest_layout(nest);
    Values places = evaluate_operands(e, exp_consumed(&stm->exp));
    EACH (var, DROP(stm->pattern, places.count))
        PUSH(places, place_for(e, nest, var->type));
    Values folded = SLICE(places, layout.folded, layout.folded + nest_neutral(nest).count);
    if (stm_is_kernel(stm))
        evaluate_assume_small(e, nest->small);
    run_level(&(Walk){e, nest}, 0, folded, DROP(places, layout.mapped));
    EACH_INDEX (i, places)
        results[i] = value_at(places.at[i]);
}
