/* Maps in which every point goes through the same sequence of elements, as all-pairs problems do.
 * A block's threads each fetch one element into shared memory, and then each go through them all.
 */
#include "backends/gpu/gpu.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "support/remarks.h"

/* ---- Repetitions ---- */

static bool as_inner_loop(const Stm *stm, InnerLoop *r)
{
    const Nest *nest = exp_nest(&stm->exp);
    const Loop *loop = stm->exp.kind == EXP_LOOP ? &stm->exp.loop : NULL;
    EACH (var, stm->pattern)
        if (var->type.kind != KIND_NUMBER)
            return false;
    if (loop && loop->counter && loop->counter->type.prim == PRIM_I64)
        *r = (InnerLoop){stm, {0}, loop->counter, loop->initial, loop->params, loop->body};
    else if (nest && nest->space.count == 1 && !nest->after.body)
        *r = (InnerLoop){stm, {0}, nest->space.at[0], nest_neutral(nest), {0}, nest->body};
    else
        return false;
    return true;
}

bool find_inner_loop(const Stm *map, InnerLoop *r)
{
    enum { SHORTEST = 8 };
    const Nest *nest = exp_nest(&map->exp);
    if (nest->accumulators.count > 0 || operand_prim(nest->threads) != PRIM_UNIT)
        return false;
    EACH (value, nest_mapped(nest))
        if (operand_is_array(value))
            return false;
    EACH_INDEX (i, nest->body->stms) {
        if (!as_inner_loop(nest->body->stms.at[i], r))
            continue;
        VarSet outside = {0};
        var_set_add_all(&outside, stm_free_vars(map));
        r->before = TAKE(nest->body->stms, i);
        Operand limit = r->counter->limit;
        if (limit.var ? var_set_has(&outside, limit.var) : limit.constant.integer >= SHORTEST)
            return true;
    }
    return false;
}

void inner_loop_step(Lowering *l, InnerLoop r, Stms stms, Terms running)
{
    const Nest *nest = exp_nest(&r.stm->exp);
    lower_bind_all(l, r.params, running);
    lower_stms(l, stms);
    if (nest)
        lower_fold_step(l, nest, running, lower_operands(l, r.body->results));
    else
        terms_assign(l, running, lower_operands(l, r.body->results));
}

/* ---- Streams ---- */

typedef struct {
    const Stm *stm;
    InnerLoop inner_loop;
    Vars loaded;
    Stms loading;
} Stream;

/* Loads that depend on the repetition's counter, and on nothing else that the map binds. */
static void choose_loads(Stream *s)
{
    enum { MOST_BYTES = 64, MOST_STMS = 300 };
    const Body *body = s->inner_loop.body;
    if (body_size(body) > MOST_STMS)
        return;
    const Accesses *accesses = body_accesses(body, LIST(Vars, s->inner_loop.counter));
    VarSet common = {0};
    var_set_add_all(&common, CONCAT(stm_free_vars(s->stm), LIST(Vars, s->inner_loop.counter)));
    EACH (stm, body->stms) {
        Stms slice;
        bool suits = stm_is_load(stm) &&
                     load_stride(accesses, stm, s->inner_loop.counter) != STRIDE_ZERO &&
                     body_slice(body, stm->pattern, &slice);
        if (!suits || operands_bytes(operands_of(s->loaded)) >= MOST_BYTES)
            continue;
        EACH (used, body_free_vars(&(Body){slice}))
            suits = suits && var_set_has(&common, used);
        if (suits)
            APPEND(s->loaded, stm->pattern);
    }
    body_slice(body, s->loaded, &s->loading);
}

/* Runs what precedes the repetition, and keeps its numbers and regions for the later phases. */
static void run_prelude(Lowering *l, const Stream *s, Term alive)
{
    Vars kept = {0};
    EACH (stm, s->inner_loop.before)
        EACH (var, stm->pattern)
            if (var->type.kind == KIND_NUMBER || var->type.kind == KIND_REGION)
                PUSH(kept, var);
    Storages storages = storages_declare(l, kept);
    PHASE (l, term_truth(true)) {
        lower_body_into(l, &(Body){s->inner_loop.before, operands_of(kept)}, storages);
        imp_assign(&l->imp, alive, term_truth(true));
    }
    EACH_INDEX (i, kept)
        lower_bind(l, kept.at[i], storages.at[i]);
}

/* A thread that has failed may leave a gap in the tile. The others make its checks again. */
static void run_tiles(Lowering *l, const Stream *s, Terms running, Term alive)
{
    InnerLoop r = s->inner_loop;
    Term length = lower_operand(l, r.counter->limit), side = term_size(TILE_THREADS);
    ArrayViews tile = kernel_shared_like(l, operands_of(s->loaded), side);
    Term first = term_counter("first"), step = term_counter("step");
    kernel_assume_small(l->kernel, length);
    IMP_FOR (&l->imp, first, term_size(0), length, side) {
        Term count = imp_let(&l->imp, "count", term_min(side, term_sub(length, first)));
        kernel_barrier(l);
        PHASE (l, term_and(alive, term_less(THREAD_IN_BLOCK, count))) {
            lower_bind(l, r.counter,
                       (Storage){imp_let(&l->imp, "k", term_add(first, THREAD_IN_BLOCK))});
            lower_stms(l, s->loading);
            views_store(l, tile, THREAD_IN_BLOCK, lower_operands(l, operands_of(s->loaded)));
        }
        kernel_barrier(l);
        PHASE (l, alive) {
            imp_assign(&l->imp, alive, term_truth(false));
            IMP_FOR (&l->imp, step, term_size(0), count, term_size(1)) {
                lower_bind(l, r.counter, (Storage){imp_let(&l->imp, "k", term_add(first, step))});
                lower_bind_all(l, s->loaded, views_load(l, tile, step));
                inner_loop_step(l, r, body_without(r.body, s->loaded)->stms, running);
            }
            imp_assign(&l->imp, alive, term_truth(true));
        }
    }
}

/* Threads past the last point repeat it, so that they can help to fetch. */
static void stream_block(Lowering *l, const Stream *s, Terms shape, Term points)
{
    const Nest *nest = exp_nest(&s->stm->exp);
    InnerLoop r = s->inner_loop;
    Term point = imp_let(&l->imp, "point", term_min(THREAD, term_sub(points, term_size(1))));
    Term alive = imp_zeroed(&l->imp, "alive", IMP_TRUTH);
    lower_bind_all(l, nest->space, kernel_unflatten(l, point, shape));
    run_prelude(l, s, alive);
    Terms running = {0};
    EACH (initial, lower_operands(l, r.initial))
        PUSH(running, imp_let(&l->imp, "running", initial));
    run_tiles(l, s, running, alive);
    lower_bind_all(l, r.stm->pattern, running);
    const Body *rest = NEW(Body, DROP(nest->body->stms, r.before.count + 1), nest->body->results);
    PHASE (l, term_and(alive, term_less(THREAD, points)))
        lower_point(l, stm_with_body(s->stm, rest), (FoldState){0});
}

bool tile_stream(Lowering *l, const Stm *stm)
{
    enum { SHORTEST = 64 };
    Stream s = {stm};
    if (find_inner_loop(stm, &s.inner_loop))
        choose_loads(&s);
    if (s.loaded.count == 0)
        return false;
    remark(s.inner_loop.stm->location, "tiled",
           "what every point reads goes through shared memory");
    Terms shape = lower_operands(l, space_shape(exp_nest(&stm->exp)->space));
    Term block = PLAN(&l->imp, TILE,
                      term_size((int64_t)TILE_THREADS * operands_bytes(operands_of(s.loaded))));
    Term length = lower_operand(l, s.inner_loop.counter->limit);
    IMP_IF (&l->imp,
            term_and(term_less(term_size(1), block), term_less(term_size(SHORTEST - 1), length))) {
        Term points = imp_let(&l->imp, "points", term_bytes(1, shape));
        IN_KERNEL (l, "stream", (Launch){points, block, points, stm})
            stream_block(l, &s, shape, points);
    }
    return true;
}
