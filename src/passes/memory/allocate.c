/* Explicit memory: gives every array a place, which is a region, an offset and strides (an LMAD).
 *
 *     let a = map i < n { map j < m {...} }      let r = alloc [n, m]
 *     let b = a[k]                           =>  let a @ r = map i < n { map j < m {...} }
 *                                                let b @ r + k * m = a[k]
 *
 * A fresh array gets a region of its own, unless it is to become a row of a nest's result: then it
 * is made right there. A view shares its source's region. Arrays enter and leave functions, and as
 * a rule go round loops (loop_layout.h), in dense form, so that what is inside is compiled for one
 * layout. */
#include "ir/copy.h"
#include "ir/nest.h"
#include "ir/origin.h"
#include "ir/query.h"
#include "ir/slice.h"
#include "ir/tables/aliases.h"
#include "ir/tables/ranges.h"
#include "passes/memory/loop_layout.h"
#include "passes/memory/place.h"
#include "passes/memory/short_circuit.h"
#include "passes/pass.h"
#include "passes/report.h"

typedef struct {
    Copier copier;
    Space space, main_space; /* for new arrays here, and outside a block */
    StringMap headers;       /* the new functions, whose bodies come later */
    VarSet waiting;          /* see short_circuit.h */
    IdMap destinations;      /* from a fresh array to the Lmad where it is wanted */
} Allocator;

typedef VEC(Lmad) Lmads;

static Operand emit_dense(Allocator *a, Operand value)
{
    const Lmad *lmad = operand_lmad(value);
    return lmad && lmad->strides.count > 0 ? emit_placed_copy(a->copier.builder, a->space, value)
                                           : value;
}

/* ---- Boundaries at which the layout is decided beforehand ---- */

static Operand push_unknown(Vars *leading, const char *name, Type type)
{
    PUSH(*leading, var_new(name, type));
    return operand_of(LAST(*leading));
}

/* Places each variable that is not yet placed, and returns them all after the new regions, offsets
 * and strides. Those for which `strided` has no entry are dense. */
static Vars with_unknown_layouts(const Allocator *a, Vars vars, bool at_start, Bools strided)
{
    Vars leading = {0};
    EACH_INDEX (i, vars) {
        Var *var = vars.at[i];
        if (!type_needs_memory(var->type) || operand_lmad(operand_of(var)))
            continue;
        Lmad lmad = {push_unknown(&leading, "region", type_region(a->space)), operand_size(0)};
        if (!at_start)
            lmad.offset = push_unknown(&leading, "offset", type_scalar(PRIM_I64));
        while (i < strided.count && strided.at[i] && lmad.strides.count < var->type.shape.count)
            PUSH(lmad.strides, push_unknown(&leading, "stride", type_scalar(PRIM_I64)));
        var_place(var, lmad);
    }
    return CONCAT(leading, vars);
}

static Vars with_unknown_places(const Allocator *a, Vars vars, bool at_start)
{
    return with_unknown_layouts(a, vars, at_start, (Bools){0});
}

/* The values for all of such a list, given those for its original variables. */
static Operands emit_with_places(Allocator *a, Vars vars, Operands values)
{
    Operands leading = {0}, placed = CLONE(values);
    int count = vars.count - values.count;
    EACH_INDEX (i, values) {
        const Lmad *wanted = operand_lmad(operand_of(vars.at[count + i]));
        if (!wanted || leading.count == count || wanted->region.var != vars.at[leading.count])
            continue;
        if (wanted->strides.count == 0)
            placed.at[i] = emit_dense(a, values.at[i]);
        const Lmad *lmad = operand_lmad(placed.at[i]);
        APPEND(leading, LIST(Operands, lmad->region, lmad->offset));
        if (wanted->strides.count > 0)
            APPEND(leading, emit_strides(a->copier.builder, *lmad, operand_shape(placed.at[i])));
    }
    return CONCAT(leading, placed);
}

static const Body *allocate_body_for(Copier *c, const Body *body, Vars vars)
{
    Stms outer = body_open(c->builder);
    Operands results = emit_with_places((Allocator *)c, vars, copy_inline(c, body));
    return body_close(c->builder, outer, results);
}

static void replace(Copier *c, const Stm *stm, Exp exp)
{
    Operands results = emit_certified(c->builder, copy_operands(c, stm->certificates), exp);
    copier_map_all(c, stm->pattern, TAKE_LAST(results, stm->pattern.count));
}

static void allocate_loop(Allocator *a, const Stm *stm)
{
    Copier *c = &a->copier;
    const Loop *old = &stm->exp.loop;
    Operands initial = copy_operands(c, old->initial);
    Bools strided = loop_strided_params(old, c);
    Vars params = copy_binders(c, old->params, POINT_LAMBDA_PARAM);
    EACH_INDEX (i, params)
        if (type_needs_memory(params.at[i]->type) && loop_keeps_in_place(old, i))
            var_place(params.at[i], *operand_lmad(initial.at[i]));
    Loop loop = {with_unknown_layouts(a, params, false, strided)};
    loop.initial = emit_with_places(a, loop.params, initial);
    if (old->condition)
        loop.condition = copy_body(c, old->condition);
    else
        loop.counter = copy_binder(c, old->counter, POINT_LAMBDA_PARAM);
    loop.body = allocate_body_for(c, old->body, loop.params);
    replace(c, stm, (Exp){EXP_LOOP, .loop = loop});
}

static void allocate_call(Allocator *a, const Stm *stm)
{
    Copier *c = &a->copier;
    const Function *callee = string_map_get(&a->headers, stm->exp.call.function);
    Operands arguments = copy_operands(c, stm->exp.call.arguments);
    Call call = {callee->name, emit_with_places(a, callee->params, arguments)};
    EACH (position, stm->exp.call.consumed)
        PUSH(call.consumed, position + call.arguments.count - arguments.count);
    Vars signature = copy_binders(c, stm->exp.call.signature, POINT_RETURN_TYPE);
    call.signature = with_unknown_places(a, signature, false);
    replace(c, stm, (Exp){EXP_CALL, .call = call});
}

/* ---- Boundaries that take any layout ---- */

/* Bodies that give values for the same variables, while they are still being built. */
typedef struct {
    Stms stms;
    Operands results, leading;
} Feeder;

typedef VEC(Feeder) Feeders;

typedef struct {
    Feeders feeders;
    VarSet local; /* bound by the feeders */
    Vars leading;
} PlaceJoin;

static Feeder *join_add(PlaceJoin *join, Copier *c, const Body *body)
{
    Stms outer = body_open(c->builder);
    Operands results = copy_inline(c, body);
    PUSH(join->feeders, (Feeder){body_close(c->builder, outer, results)->stms, results});
    return &LAST(join->feeders);
}

/* What all the feeders agree on, or else a new leading variable that each gives a value for. */
static Operand join_operands(PlaceJoin *join, Operands by_feeder, const char *name)
{
    bool known = !var_set_has(&join->local, by_feeder.at[0].var);
    EACH (operand, by_feeder)
        known = known && operand_equal(operand, by_feeder.at[0]);
    if (known)
        return by_feeder.at[0];
    EACH_INDEX (i, by_feeder)
        PUSH(join->feeders.at[i].leading, by_feeder.at[i]);
    return push_unknown(&join->leading, name, operand_type(by_feeder.at[0]));
}

static Operands join_strides(Builder *b, PlaceJoin *join, int position)
{
    VEC(Operands) by_feeder = {0};
    EACH_SLOT (feeder, join->feeders) {
        Operand array = feeder->results.at[position];
        Stms outer = body_open(b);
        PUSH(by_feeder, emit_strides(b, *operand_lmad(array), operand_shape(array)));
        EACH (stm, body_close(b, outer, (Operands){0})->stms) {
            PUSH(feeder->stms, stm);
            var_set_add_all(&join->local, stm->pattern);
        }
    }
    Operands strides = {0};
    EACH_INDEX (dimension, by_feeder.at[0]) {
        Operands candidates = {0};
        EACH (own, by_feeder)
            PUSH(candidates, own.at[dimension]);
        PUSH(strides, join_operands(join, candidates, "stride"));
    }
    return strides;
}

static void join_place(Builder *b, PlaceJoin *join, Vars vars)
{
    EACH (feeder, join->feeders)
        EACH (stm, feeder.stms)
            var_set_add_all(&join->local, stm->pattern);
    EACH_INDEX (i, vars) {
        if (!type_needs_memory(vars.at[i]->type))
            continue;
        Operands regions = {0}, offsets = {0};
        bool dense = true;
        EACH (feeder, join->feeders) {
            const Lmad *own = operand_lmad(feeder.results.at[i]);
            PUSH(regions, own->region);
            PUSH(offsets, own->offset);
            dense = dense && own->strides.count == 0;
        }
        Lmad lmad = {join_operands(join, regions, "region")};
        lmad.offset = join_operands(join, offsets, "offset");
        lmad.strides = dense ? (Operands){0} : join_strides(b, join, i);
        var_place(vars.at[i], lmad);
    }
}

/* Puts the leading values in after the first `fixed`. */
static Operands splice(Operands values, int fixed, Operands leading)
{
    return CONCAT(CONCAT(TAKE(values, fixed), leading), DROP(values, fixed));
}

static void allocate_branch(Allocator *a, const Stm *stm)
{
    Copier *c = &a->copier;
    Branch branch = stm->exp.branch;
    PlaceJoin join = {0};
    EACH (arm, branch.arms)
        join_add(&join, c, arm.body);
    Vars signature = copy_binders(c, branch.signature, POINT_BRANCH_TYPE);
    join_place(c->builder, &join, signature);
    branch = (Branch){copy_operand(c, branch.selector), CONCAT(join.leading, signature),
                      CLONE(branch.arms)};
    EACH_INDEX (i, branch.arms) {
        Feeder feeder = join.feeders.at[i];
        branch.arms.at[i].body = NEW(Body, feeder.stms, splice(feeder.results, 0, feeder.leading));
    }
    replace(c, stm, (Exp){EXP_BRANCH, .branch = branch});
}

/* ---- Other statements ---- */

/* The places of a statement's results. Leading ones take those of what it consumes. */
static Lmads place_results(Allocator *a, const Stm *stm)
{
    Copier *c = &a->copier;
    Operands consumed = copy_operands(c, exp_consumed(&stm->exp));
    Lmads places = ZEROED(Lmads, stm->pattern.count);
    EACH_INDEX (i, places) {
        const Var *var = stm->pattern.at[i];
        if (!type_needs_memory(var->type))
            continue;
        const Lmad *given = i < consumed.count ? operand_lmad(consumed.at[i])
                                               : id_map_get(&a->destinations, var->id);
        places.at[i] = given ? *given : emit_alloc(c->builder, a->space, copy_type(c, var->type));
    }
    return places;
}

static void emit_placed(Copier *c, const Stm *stm, Exp exp, Lmads places)
{
    Stm *copy =
        NEW(Stm, {0}, exp, copy_operands(c, stm->certificates), stm->attributes, stm->location);
    copy->pattern = copy_binders(c, stm->pattern, POINT_LET);
    EACH_INDEX (i, places)
        if (type_needs_memory(copy->pattern.at[i]->type))
            var_place(copy->pattern.at[i], places.at[i]);
    emit_stm(c->builder, copy);
}

static void allocate_view(Copier *c, const Stm *stm)
{
    Builder *b = c->builder;
    Exp exp = copy_exp(c, &stm->exp);
    if (exp.kind == EXP_RESHAPE)
        exp.reshape.array = emit_dense((Allocator *)c, exp.reshape.array);
    Lmad lmad = *operand_lmad(exp_source(&exp));
    Operands shape = operand_shape(exp_source(&exp));
    if (exp.kind == EXP_INDEX)
        lmad = emit_lmad_slice(b, lmad, shape, exp.index.slice);
    else if (exp.kind == EXP_PERMUTE)
        lmad = emit_lmad_permute(b, lmad, shape, exp.permute.order);
    emit_placed(c, stm, exp, LIST(Lmads, lmad));
}

/* An operator over arrays sees the old rows, and the new ones, where they lie. */
static void allocate_accumulate(Allocator *a, const Stm *stm)
{
    Copier *c = &a->copier;
    Exp exp = stm->exp;
    Lambda op = exp.accumulate.op;
    exp.accumulate.op = (Lambda){0};
    exp = copy_exp(c, &exp);
    Accumulate *accumulate = &exp.accumulate;
    accumulate->op.params = copy_binders(c, op.params, POINT_LAMBDA_PARAM);
    EACH_INDEX (i, accumulate->values) {
        Operand whole = accumulate->accumulators.at[i], value = accumulate->values.at[i];
        if (!op.body || !operand_lmad(value))
            continue;
        Slice row = slice_at(operand_shape(whole), accumulate->indices);
        var_place(accumulate->op.params.at[i],
                  emit_lmad_slice(c->builder, *operand_lmad(whole), operand_shape(whole), row));
        var_place(accumulate->op.params.at[accumulate->values.count + i], *operand_lmad(value));
    }
    Space outer = a->space;
    a->space = a->main_space;
    accumulate->op.body = op.body ? copy_body(c, op.body) : NULL;
    a->space = outer;
    emit_placed(c, stm, exp, place_results(a, stm));
}

/* The fresh arrays, made by the body, that become this result without moving: on the host, also
 * through a branch or a reshape. Their very sizes must be the result's: one that is coerced has
 * been written before the assertion that they agree. */
static Vars row_makers(const Body *body, Operand result, bool on_host)
{
    Operand origin = operand_origin(result);
    Vars makers = {0};
    if (!operands_equal(operand_shape(origin), operand_shape(result)))
        return makers;
    EACH (stm, body->stms) {
        if (stm != origin.var->definition)
            continue;
        if (exp_has(&stm->exp, NATURE_FRESH) || exp_nest(&stm->exp))
            PUSH(makers, origin.var);
        if (on_host && stm->exp.kind == EXP_RESHAPE && stm->certificates.count == 0)
            APPEND(makers, row_makers(body, stm->exp.reshape.array, true));
        EACH (arm, on_host && stm->exp.kind == EXP_BRANCH ? stm->exp.branch.arms : (Arms){0}) {
            Operand own = arm.body->results.at[var_position(origin.var)];
            if (operands_equal(operand_shape(own), operand_shape(result)))
                APPEND(makers, row_makers(arm.body, own, true));
        }
    }
    return makers;
}

/* On a device, such a row is better kept in the memory of a thread or block until it is done. */
static bool is_worked_on(const Body *body, const Var *row)
{
    return vars_find(body_free_vars(&(Body){body_without(body, row->definition->pattern)->stms}),
                     row) >= 0;
}

/* The place of what a nest's body gives, which has this shape, in the array at `whole`. */
static Lmad emit_row_place(Builder *b, const Nest *nest, Lmad whole, Operands row)
{
    Operands shape = CONCAT(space_shape(nest->space), DROP(row, nest->step > 0));
    Slice slice = slice_at(shape, operands_of(nest->space));
    if (nest->step > 0)
        slice.at[0] = subscript_range(slice.at[0].start, row.at[0], operand_size(1));
    return emit_lmad_slice(b, whole, shape, slice);
}

/* The body of a nest, or of its `after`, whose last results are rows of arrays at `places`. */
static const Body *allocate_rows(Allocator *a, const Body *body, const Nest *nest, Lmads places)
{
    Copier *c = &a->copier;
    Stms outer = body_open(c->builder);
    Operands rows = TAKE_LAST(body->results, places.count);
    EACH_INDEX (i, rows) {
        bool on_device = a->main_space == SPACE_GLOBAL;
        if (!type_needs_memory(operand_type(rows.at[i])))
            continue;
        EACH (maker, row_makers(body, rows.at[i], !on_device)) {
            if (id_map_get(&a->destinations, maker->id) || (on_device && is_worked_on(body, maker)))
                continue;
            Lmad row = emit_row_place(c->builder, nest, places.at[i],
                                      copy_operands(c, operand_shape(rows.at[i])));
            id_map_put(&a->destinations, maker->id, duplicate(&row, sizeof row));
        }
    }
    Operands results = copy_inline(c, body);
    return body_close(c->builder, outer, results);
}

/* What a scan's body carries over to its `after` takes its place along. */
static void allocate_carried(Copier *c, const Nest *old, Nest *nest)
{
    PlaceJoin join = {0};
    const Feeder *feeder = join_add(&join, c, old->body);
    Vars params = copy_binders(c, old->after.params, POINT_LAMBDA_PARAM);
    join_place(c->builder, &join, params);
    int fed = nest_fed_count(old);
    nest->body = NEW(Body, feeder->stms, splice(feeder->results, fed, feeder->leading));
    nest->after.params = CONCAT(CONCAT(TAKE(params, fed), join.leading), DROP(params, fed));
}

static void allocate_nest(Allocator *a, const Stm *stm)
{
    Copier *c = &a->copier;
    const Nest *old = exp_nest(&stm->exp);
    Lmads places = place_results(a, stm), mapped = DROP(places, nest_layout(old).mapped);
    Space outer = a->space;
    a->space = stm_shares_points(stm) ? SPACE_SHARED : a->main_space;
    Nest nest = {copy_binders(c, old->space, POINT_LAMBDA_PARAM), copy_folds(c, old->folds),
                 copy_operands(c, old->accumulators), .step = old->step, .group = old->group};
    if (old->step > 0)
        nest.count = copy_binder(c, old->count, POINT_LAMBDA_PARAM);
    if (old->after.body) {
        allocate_carried(c, old, &nest);
        nest.after.body = allocate_rows(a, old->after.body, &nest, mapped);
    } else {
        nest.body = allocate_rows(a, old->body, &nest, mapped);
    }
    a->space = outer;
    emit_placed(c, stm, exp_op(stm->exp.op.info, &nest), places);
}

/* ---- Short-circuiting: building in place ---- */

static void allocate_now(Allocator *a, const Stm *stm);

/* Emits the statements that have waited for this use. They make the array at `place` if that is
 * dense. */
static void stop_waiting(Allocator *a, Operand array, Lmad place)
{
    const Stm *stm = array.var->definition;
    if (stm->exp.kind == EXP_COERCE) {
        stop_waiting(a, stm->exp.coerce.array, place);
    } else if (place.strides.count == 0) {
        remark(stm->location, "in-place",
               "this %s writes straight into the array that it becomes part of", remark_noun(stm));
        id_map_put(&a->destinations, array.var->id, duplicate(&place, sizeof place));
    }
    allocate_now(a, stm);
}

static void allocate_update(Allocator *a, const Stm *stm)
{
    Copier *c = &a->copier;
    Exp part =
        copy_exp(c, &(Exp){EXP_INDEX, .index = {stm->exp.update.array, stm->exp.update.slice}});
    Operand whole = part.index.array;
    stop_waiting(
        a, stm->exp.update.value,
        emit_lmad_slice(c->builder, *operand_lmad(whole), operand_shape(whole), part.index.slice));
    emit_placed(c, stm, copy_exp(c, &stm->exp), LIST(Lmads, *operand_lmad(whole)));
}

static void allocate_concat(Allocator *a, const Stm *stm)
{
    Copier *c = &a->copier;
    Lmads places = place_results(a, stm);
    Operands shape = copy_operands(c, stm->pattern.at[0]->type.shape);
    Slice rows = slice_at(shape, (Operands){0});
    EACH (part, stm->exp.concat.arrays) {
        rows.at[0].count = copy_operand(c, operand_shape(part).at[0]);
        if (var_set_has(&a->waiting, part.var))
            stop_waiting(a, part, emit_lmad_slice(c->builder, places.at[0], shape, rows));
        rows.at[0].start = emit_binary(c->builder, SCALAR_ADD, rows.at[0].start, rows.at[0].count);
    }
    emit_placed(c, stm, copy_exp(c, &stm->exp), places);
}

/* ---- Any statement ---- */

static void allocate_now(Allocator *a, const Stm *stm)
{
    Copier *c = &a->copier;
    const Exp *exp = &stm->exp;
    if (exp->kind == EXP_UPDATE && var_set_has(&a->waiting, exp->update.value.var)) {
        allocate_update(a, stm);
    } else if (exp->kind == EXP_CONCAT) {
        allocate_concat(a, stm);
    } else if (exp->kind == EXP_LOOP) {
        allocate_loop(a, stm);
    } else if (exp->kind == EXP_BRANCH) {
        allocate_branch(a, stm);
    } else if (exp->kind == EXP_CALL) {
        allocate_call(a, stm);
    } else if (exp->kind == EXP_ACCUMULATE) {
        allocate_accumulate(a, stm);
    } else if (exp_nest(exp)) {
        allocate_nest(a, stm);
    } else if (exp_has(exp, NATURE_VIEW) && type_needs_memory(stm->pattern.at[0]->type)) {
        allocate_view(c, stm);
    } else {
        Lmads places = place_results(a, stm);
        emit_placed(c, stm, copy_exp(c, exp), places);
    }
}

static void allocate_stm(Copier *c, const Stm *stm)
{
    Allocator *a = (Allocator *)c;
    if (!var_set_has_any(&a->waiting, stm->pattern))
        allocate_now(a, stm);
}

/* ---- Programs ---- */

static const Program *allocate_in(const Program *program, Space space)
{
    Builder builder = {.lore = lore_with(&lore_kernels, &table_memory)};
    program = program_in_lore(program,
                              lore_with(lore_with(&lore_kernels, &table_aliases), &table_ranges));
    Allocator a = {.space = space, .main_space = space, .waiting = program_short_circuits(program)};
    Copier *c = &a.copier;
    copier_init(c, &builder);
    c->statement = allocate_stm;

    Program *result = NEW(Program, builder.lore);
    EACH (old, program->functions) {
        Function *header = duplicate(old, sizeof *old);
        header->params =
            with_unknown_places(&a, copy_binders(c, old->params, POINT_FUNCTION_PARAM), old->entry);
        string_map_put(&a.headers, old->name, header);
    }
    result->constants = copy_body(c, program->constants);
    EACH (old, program->functions) {
        Function *function = string_map_get(&a.headers, old->name);
        activity.function = old->name;
        builder.location = old->location;
        EACH (param, function->params) /* may be sized by constants, which had no copies yet */
            param->type = copy_type(c, param->type);
        function->signature =
            with_unknown_places(&a, copy_binders(c, old->signature, POINT_RETURN_TYPE), false);
        function->body = allocate_body_for(c, old->body, function->signature);
        PUSH(result->functions, function);
    }
    activity.function = NULL;
    return result;
}

static const Program *allocate_host(const Program *program)
{
    return allocate_in(program, SPACE_HOST);
}

static const Program *allocate_device(const Program *program)
{
    return allocate_in(program, SPACE_GLOBAL);
}

const Pass pass_allocate_host = {"allocate-host", "kernels", "memory(kernels)", allocate_host};
const Pass pass_allocate_device = {"allocate-device", "kernels", "memory(kernels)",
                                   allocate_device};
