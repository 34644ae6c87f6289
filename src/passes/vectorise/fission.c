/* Loop fission (Allen and Kennedy): what a `for` loop computes from its counter alone needs no
 * earlier trip, and so can go to a map, which gets lanes.
 *
 *     loop s for i < n {                 loop s for tile < ceil(n / 256) {
 *         f(s, exp(xs[i])) }      =>         let ys = map j < count { exp(xs[first + j]) }
 *                                            loop s for j < count { f(s, ys[j]) } }
 *
 * The loop's body stays whole but for those values, and the simplifier drops what only they used.
 * With too few trips to repay a map, the loop runs as it was. */
#include "ir/slice.h"
#include "ir/tables/aliases.h"
#include "passes/kernels/forms.h"
#include "passes/vectorise/vectorise.h"

enum { FEWEST_TRIPS = 8 };

typedef struct {
    VarSet free;   /* of the loop's parameters */
    VarSet heavy;  /* of those: what rests on a costly operation or a repetition */
    Stms stms;     /* that bind the first */
    VarSet values; /* the heavy numbers that the rest of the body uses */
} Independent;

static bool is_heavy(const Stm *stm, void *unused)
{
    const Exp *exp = &stm->exp;
    (void)unused;
    return exp->kind == EXP_LOOP || exp_nest(exp) ||
           (exp->kind == EXP_APPLY && scalar_op_has(exp->apply.op, TRAIT_COSTLY));
}

static bool keeps_its_place(const Stm *stm, void *unused)
{
    (void)unused;
    return exp_has(&stm->exp, NATURE_DISTINCT) || stm->exp.kind == EXP_CALL ||
           (stm->exp.kind == EXP_OP && stm->exp.op.info != &op_serial);
}

static void note_values(Independent *part, Vars used)
{
    EACH (var, used)
        if (var_set_has(&part->heavy, var) && var->type.kind == KIND_NUMBER)
            var_set_add(&part->values, var);
}

static Independent find_independent(const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    Independent part = {0};
    var_set_add_all(&part.free, CONCAT(stm_free_vars(stm), LIST(Vars, loop->counter)));
    EACH (inner, loop->body->stms) {
        Vars used = stm_free_vars(inner);
        bool is_free =
            stm_consumed(inner).count == 0 && !stm_contains(inner, keeps_its_place, NULL);
        EACH (var, used)
            is_free = is_free && var_set_has(&part.free, var);
        if (!is_free) {
            note_values(&part, used);
            continue;
        }
        PUSH(part.stms, inner);
        var_set_add_all(&part.free, inner->pattern);
        if (var_set_has_any(&part.heavy, used) || stm_contains(inner, is_heavy, NULL))
            var_set_add_all(&part.heavy, inner->pattern);
    }
    note_values(&part, body_free_vars(&(Body){.results = loop->body->results}));
    return part;
}

/* Copies the loop's body to a point of a tile. */
typedef struct {
    Copier copier;
    const Var *counter;
    Operand trip; /* that as an i64 */
    IdMap stored; /* values that the map has made */
} TileCopier;

static void copy_in_tile(Copier *c, const Stm *stm)
{
    const TileCopier *t = (TileCopier *)c;
    const Convert *convert = &stm->exp.convert;
    if (stm->exp.kind == EXP_CONVERT && convert->value.var == t->counter &&
        convert->to == PRIM_I64 && stm->certificates.count == 0)
        return copier_map(c, stm->pattern.at[0], t->trip);
    copy_stm(c, stm);
    EACH (var, stm->pattern) {
        const Operand *stored = id_map_get(&t->stored, var->id);
        if (stored)
            copier_map(c, var, *stored);
    }
}

static void enter_point(TileCopier *t, const Loop *loop, Operand first, Var *point)
{
    Builder *b = t->copier.builder;
    t->copier.statement = copy_in_tile;
    t->counter = loop->counter;
    t->trip = emit_binary(b, SCALAR_ADD, first, operand_of(point));
    copier_map(&t->copier, loop->counter,
               emit_convert(b, CONVERT_SIGNED, loop->counter->type.prim, t->trip));
}

static Operands emit_remainder(Builder *b, const Loop *old, Vars values, Operands arrays,
                               Operand first, Operands state)
{
    TileCopier r = {*copier_new(b)};
    Loop loop = {copy_binders(&r.copier, old->params, POINT_LAMBDA_PARAM), state,
                 var_counter(old->counter->name, operand_shape(arrays.at[0]).at[0])};
    Stms outer = body_open(b);
    enter_point(&r, old, first, loop.counter);
    Operands stored = emit_index_each(b, arrays, LIST(Operands, operand_of(loop.counter)));
    EACH_INDEX (i, values)
        id_map_put(&r.stored, values.at[i]->id, &stored.at[i]);
    Operands next = copy_inline(&r.copier, old->body);
    loop.body = body_close(b, outer, next);
    return emit(b, (Exp){EXP_LOOP, .loop = loop});
}

bool loop_is_fissile(const Stm *stm)
{
    const Var *counter = stm->exp.loop.counter;
    return counter && (counter->limit.var || counter->limit.constant.integer >= FEWEST_TRIPS) &&
           !(stm->attributes & ATTRIBUTE_SCHEDULED) && find_independent(stm).values.vars.count > 0;
}

Fission loop_fission(const Lore *lore, const Stm *stm, bool is_in_kernel)
{
    enum { TILE = 256, TILE_FOR_THREADS = 8192 };
    const Loop *old = &stm->exp.loop;
    Independent part = find_independent(stm);
    Builder b = {lore, .location = stm->location};
    TileCopier t = {*copier_new(&b)};
    Copier *c = &t.copier;
    Operand size = operand_size(is_in_kernel ? TILE : TILE_FOR_THREADS);
    Operand trips = emit_convert(&b, CONVERT_SIGNED, PRIM_I64, old->counter->limit);
    Operand is_long = emit_binary(&b, SCALAR_LE, operand_size(FEWEST_TRIPS), trips);
    Stms ahead = body_open(&b);
    Loop tiles = {copy_binders(c, old->params, POINT_LAMBDA_PARAM), old->initial,
                  var_counter("tile", emit_tile_count(&b, trips, size))};
    Stms outermost = body_open(&b);
    Operand first = emit_binary(&b, SCALAR_MUL, operand_of(tiles.counter), size);
    Operand count = emit_binary(&b, SCALAR_MIN, emit_binary(&b, SCALAR_SUB, trips, first), size);

    Nest map = {LIST(Vars, var_counter(old->counter->name, count))};
    Stms outer = body_open(&b), needed;
    enter_point(&t, old, first, map.space.at[0]);
    body_slice(&(Body){part.stms}, part.values.vars, &needed);
    Operands values = copy_inline(c, NEW(Body, needed, operands_of(part.values.vars)));
    map.body = body_close(&b, outer, values);
    Operands arrays = emit(&b, is_in_kernel ? exp_op(&op_serial, &map) : exp_kernel(map));
    Fission fission = {.map = LAST(b.stms)};
    Operands next =
        emit_remainder(&b, old, part.values.vars, arrays, first, operands_of(tiles.params));
    tiles.body = body_close(&b, outermost, next);
    Operands results = emit_certified(&b, stm->certificates, (Exp){EXP_LOOP, .loop = tiles});
    const Body *split = body_close(&b, ahead, results);
    results =
        emit_shortcut(&b, is_long, split, NEW(Body, LIST(Stms, stm), operands_of(stm->pattern)));
    fission.body = body_close(&b, (Stms){0}, results);
    return fission;
}
