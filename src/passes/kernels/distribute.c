/* Map distribution (loop fission) and interchange. Maps move inwards, past the statements of their
 * body, so that each parallel statement becomes kernels over the maps' points and its own:
 *
 *     map i < n {                                   let ss = segred (+) i < n, j < m { a[i, j] }
 *         let s = reduce (+) j < m { a[i, j] }  =>  segmap i < n, j < m { a[i, j] / ss[i] }
 *         map j < m { a[i, j] / s } }
 *
 * A map's points are independent, so this is legal wherever what passes between the statements can
 * be stored for all points at once (plan.c). Storing it pays only while the maps alone leave the
 * device idle, or would have each thread go through a long row. So a map that is not perfectly
 * nested is emitted in up to three versions, and its sizes choose among them at run time. This is
 * incremental flattening (Henriksen and others, PPoPP 2019). */
#include "ir/query.h"
#include "passes/kernels/forms.h"
#include "passes/kernels/level.h"
#include "passes/rules.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_DISTRIBUTE, "distribute-nest");
DEFINE_RULE(RULE_VERSIONS, "make-versions");
DEFINE_RULE(RULE_BLOCKS, "make-block-version");
DEFINE_RULE(RULE_LOOP, "interchange-loop");
DEFINE_RULE(RULE_BRANCH, "interchange-branch");
DEFINE_RULE(RULE_FLATTEN, "flatten-ragged");

static Operands distribute_body(Level level, const Plan *plan, bool fresh);

static Copier *copier_of(Level level)
{
    return &level.extractor->copier;
}

static Builder *builder_of(Level level)
{
    return level.extractor->copier.builder;
}

static Operands distribute_inner(Level level, const Body *body, bool fresh)
{
    Plan plan = plan_body(level.extractor, level.varying, body);
    return distribute_body(level, &plan, fresh);
}

/* Null unless the variable's length varies. */
static const Ragged *rows_of(Level *level, const Var *var)
{
    bool varies =
        var->type.shape.count > 0 && operand_varies(level->varying, var->type.shape.at[0]);
    return varies ? level_ragged(level, var->type.shape.at[0]) : NULL;
}

/* Gives the variables that are not accumulators their arrays. */
static void record_arrays(Level level, Vars vars, Operands arrays, bool fresh)
{
    const Operand *array = arrays.at;
    EACH (var, vars) {
        if (var->type.kind == KIND_ACCUMULATOR)
            continue;
        operand_suggest_name(*array, var->name);
        if (level.space.count > 0 && operand_varies(level.varying, operand_of(var)))
            level_record(
                level, var,
                (Recipe){NULL, *array++, level.space.count, fresh, .ragged = rows_of(&level, var)});
        else
            copier_map(copier_of(level), var, *array++);
    }
}

/* ---- Branches on the host ---- */

static Operands distribute_branch(Level level, const Stm *stm)
{
    HostBranch branch = host_branch_open(level, level_cells(level, stm));
    EACH (arm, stm->exp.branch.arms)
        host_branch_add_arm(&branch, arm.value, distribute_inner(level, arm.body, false));
    return host_branch_close(&branch, copy_operand(copier_of(level), stm->exp.branch.selector),
                             false);
}

/* ---- Loops on the host ---- */

/* Puts the host's own values for the invariant parameters among the arrays for the varying ones. */
static Operands loop_state(Level level, Vars params, Operands values, Operands arrays)
{
    Operands state = {0};
    const Operand *array = arrays.at;
    EACH_INDEX (i, params)
        if (params.at[i]->type.kind != KIND_ACCUMULATOR)
            PUSH(state, operand_varies(level.varying, operand_of(params.at[i]))
                            ? *array++
                            : copy_operand(copier_of(level), values.at[i]));
    return state;
}

static Operands varying_values(Level level, Vars params, Operands values)
{
    Operands chosen = {0};
    EACH_INDEX (i, params)
        if (operand_varies(level.varying, operand_of(params.at[i])))
            PUSH(chosen, values.at[i]);
    return chosen;
}

static Vars host_params(Level level, const Loop *loop, Cells cells)
{
    Vars params = {0};
    EACH_INDEX (i, loop->params) {
        Var *old = loop->params.at[i];
        if (old->type.kind == KIND_ACCUMULATOR) {
            level_record(level, old, *level_recipe(level, loop->initial.at[i]));
            continue;
        }
        Type type = copy_type(copier_of(level), old->type);
        bool varies = operand_varies(level.varying, operand_of(old));
        PUSH(params, var_new(old->name, varies ? type_array(type, level_shape(level)) : type));
        record_arrays(level, LIST(Vars, old), operands_of(TAKE_LAST(params, 1)), false);
    }
    return CONCAT(params, vars_like(cells_values(cells)));
}

static Operands distribute_loop(Level level, const Stm *stm)
{
    Copier *c = copier_of(level);
    const Loop *old = &stm->exp.loop;
    Cells cells = level_cells(level, stm);
    Operands arrays =
        level_store(level, (Stms){0}, varying_values(level, old->params, old->initial), false);
    Loop loop = {.initial = CONCAT(loop_state(level, old->params, old->initial, arrays),
                                   cells_values(cells))};
    loop.params = host_params(level, old, cells);
    cells_set(cells, operands_of(loop.params));

    if (old->condition) {
        Stms outer = body_open(c->builder);
        EACH (test, old->condition->stms)
            if (test->pattern.count > 0 &&
                !operand_varies(level.varying, operand_of(test->pattern.at[0])))
                copy_stms(c, LIST(Stms, test));
        loop.condition = body_close(c->builder, outer, copy_operands(c, old->condition->results));
    } else {
        loop.counter = copy_binder(c, old->counter, POINT_LAMBDA_PARAM);
    }
    Stms outer = body_open(c->builder);
    Operands next = old->body->results;
    arrays = distribute_inner(
        level, &(Body){old->body->stms, varying_values(level, old->params, next)}, false);
    next = CONCAT(loop_state(level, old->params, next, arrays), cells_values(cells));
    loop.body = body_close(c->builder, outer, next);
    return cells_set(
        cells, emit_certified(c->builder, level_host_guards(level), (Exp){EXP_LOOP, .loop = loop}));
}

/* ---- Nests ---- */

static Operands emit_blanks(Level level, const Nest *map)
{
    Operands blanks = {0};
    EACH (row, nest_mapped(map)) {
        Type type = copy_type(copier_of(level), operand_type(row));
        PUSH(blanks, emit_blank(builder_of(level), type_array(type, level_shape(level))));
    }
    return blanks;
}

/* Runs the distributed map if `inwards`. Otherwise it has no points, or enough for a thread each.
 */
static Operands emit_inner_or_outer(Level level, const Stm *stm, const Plan *plan, Operand inwards,
                                    bool has_outer)
{
    const Nest *map = exp_nest(&stm->exp);
    HostBranch branch = host_branch_open(level, level_cells(level, stm));
    host_branch_add_arm(&branch, operand_bool(true).constant, distribute_body(level, plan, true));
    host_branch_add_arm(&branch, (Scalar){0},
                        has_outer ? level_emit_nest(level, map) : emit_blanks(level, map));
    return host_branch_close(&branch, inwards, has_outer);
}

/* Whether the map's contractions are worth kernels of their own, which schedule/gpu.c will tile. */
static Operand emit_has_layers(Level level, int number, Operand points, Operand width)
{
    Builder *b = builder_of(level);
    Operand shortest = emit_binary(b, SCALAR_MIN, points, width);
    Operand suits = emit_binary(b, SCALAR_LE, emit_tunable(b, TUNABLE_TILE_SIDE), shortest);
    Operand elements = emit_binary(b, SCALAR_MUL, points, width);
    return emit_binary(b, SCALAR_AND, suits,
                       level_threshold(level, THRESHOLD_POINTS, "layers", number, elements));
}

/* Rows that are long enough are shared among threads however many there are, since threads that
 * each had a row would not read it together. */
static Operands emit_versions(Level level, const Stm *stm, const Plan *plan, Operand points,
                              Operand any)
{
    enum { LONGEST_LONE_ROW = 16384 };
    Builder *b = builder_of(level);
    MapShape shape = map_shape(level, stm, plan);
    shape.suits_block = shape.suits_block && rule_try(RULE_BLOCKS, stm);
    int number = level_next_version(level);
    Operand many = level_threshold(level, THRESHOLD_POINTS, "outer", number, points),
            few = emit_unary(b, SCALAR_NOT, many);
    Operand width = operand_size(0), shares = few;
    EACH (own, copy_operands(copier_of(level), shape.widths))
        width = emit_binary(b, SCALAR_MAX, width, own);
    Operand wide = shape.has_rows || shape.suits_block
                       ? level_threshold(level, THRESHOLD_WIDTH, "row", number, width)
                       : operand_bool(false);
    Operand tiled =
        shape.has_layers ? emit_has_layers(level, number, points, width) : operand_bool(false);
    wide = emit_binary(b, SCALAR_AND, wide, emit_unary(b, SCALAR_NOT, tiled));
    if (shape.has_rows)
        shares = emit_binary(b, SCALAR_OR, few, wide);
    shares = emit_binary(b, SCALAR_OR, shares, tiled);
    bool has_outer = !(stm->attributes & ATTRIBUTE_NO_OUTER);
    Operand inwards = has_outer ? emit_binary(b, SCALAR_AND, any, shares) : any;
    remark(stm->location, "kernel", "the sizes choose among: %s%sa thread for each element",
           has_outer ? "a thread for each point, " : "",
           shape.suits_block ? "a block for each point, " : "");
    if (!shape.suits_block)
        return emit_inner_or_outer(level, stm, plan, inwards, has_outer);

    Operand fills = emit_binary(b, SCALAR_OR, many,
                                emit_binary(b, SCALAR_LE, width, operand_size(LONGEST_LONE_ROW)));
    Operand by_blocks =
        emit_binary(b, SCALAR_AND, inwards, emit_binary(b, SCALAR_AND, wide, fills));
    if (stm->attributes & ATTRIBUTE_BY_BLOCKS) /* but not as a constant, so that the branch stays */
        by_blocks = emit_value(b, (Exp){EXP_OPAQUE, .opaque = {any}});
    HostBranch branch = host_branch_open(level, level_cells(level, stm));
    host_branch_add_arm(&branch, operand_bool(true).constant,
                        level_emit_block(level, exp_nest(&stm->exp)));
    host_branch_add_arm(&branch, (Scalar){0},
                        emit_inner_or_outer(level, stm, plan, inwards, has_outer));
    return host_branch_close(&branch, by_blocks, true);
}

static Operands distribute_map(Level level, const Stm *stm, const Plan *plan, bool fits)
{
    if (plan->perfect && !plan->hoists)
        return distribute_body(level, plan, true);
    Operand points = emit_product(builder_of(level), level_shape(level));
    Operand any = emit_binary(builder_of(level), SCALAR_LT, operand_size(0), points);
    if (fits && !plan->perfect && rule_try(RULE_VERSIONS, stm))
        return emit_versions(level, stm, plan, points, any);
    return emit_inner_or_outer(level, stm, plan, any, false);
}

/* A fold's own kernel gets only what is sequential. */
static Operands distribute_fission(Level level, const Stm *stm)
{
    Builder source = {level.extractor->source, .location = stm->location};
    Operands results = emit_fission(&source, exp_nest(&stm->exp), emit_lone_fold);
    const Body *body = body_close(&source, (Stms){0}, results);
    if (level.space.count > 0)
        return distribute_inner(level, body, true);
    Operands values = {0}, successors = {0};
    EACH (value, emit_given(builder_of(level), level_host_guards(level),
                            copy_inline(copier_of(level), body)))
        PUSH(*(operand_type(value).kind == KIND_ACCUMULATOR ? &successors : &values), value);
    EACH_INDEX (i, successors)
        level_recipe(level, exp_nest(&stm->exp)->accumulators.at[i])->cell->whole =
            successors.at[i];
    return values;
}

static Operands distribute_nest(Level level, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Level inner = level_enter(&level, nest->space.at[0]);
    if (inner.ragged != level.ragged)
        rule_note(RULE_FLATTEN, stm);
    vars_vary(level.varying, CONCAT(nest->space, nest->after.params));
    bool fits = nest_fits_threads(level.extractor, level.varying, nest);
    Plan plan = plan_body(level.extractor, level.varying, nest->body);
    bool has_parallelism =
        plan.has_parallelism ||
        (nest->after.body &&
         plan_body(level.extractor, level.varying, nest->after.body).has_parallelism);
    if (stm->attributes & ATTRIBUTE_NO_RAGGED && plan.has_ragged)
        has_parallelism = false;
    if (fits && (!has_parallelism || stm->attributes & ATTRIBUTE_SEQUENTIAL_INNER ||
                 !rule_try(RULE_DISTRIBUTE, stm)))
        return inner.ragged != level.ragged && !nest_is_map(nest)
                   ? level_emit_ragged_fold(level, inner, nest)
                   : level_emit_nest(inner, nest);
    return nest_is_map(nest) ? distribute_map(inner, stm, &plan, fits)
                             : distribute_fission(level, stm);
}

/* ---- Bodies ---- */

static Operands distribute_scratch(Level level, const Stm *stm)
{
    const Var *var = stm->pattern.at[0];
    Type row = copy_type(copier_of(level), type_peel(var->type, 1));
    return LIST(Operands, emit_blank(builder_of(level),
                                     type_array(row, LIST(Operands, rows_of(&level, var)->total))));
}

static Operands distribute_exp(Level level, const Stm *stm)
{
    switch (stm->exp.kind) {
    case EXP_LOOP:
        rule_note(RULE_LOOP, stm);
        return distribute_loop(level, stm);
    case EXP_BRANCH:
        rule_note(RULE_BRANCH, stm);
        return distribute_branch(level, stm);
    case EXP_SCRATCH:
        return distribute_scratch(level, stm);
    case EXP_CLOSE:
        return emit_each(builder_of(level), EXP_CLOSE, cells_values(level_cells(level, stm)));
    default:
        return distribute_nest(level, stm);
    }
}

/* Later statements of the body inherit what the host learns of ragged rows. */
static void distribute_stm(Level *around, const Stm *stm)
{
    Builder *b = builder_of(*around);
    const Exp *exp = &stm->exp;
    Location outer = b->location;
    activity.location = b->location = stm->location;
    Level level = *around;
    level.guards = CONCAT(level.guards, stm->certificates);
    EACH (var, stm->pattern)
        if (var->type.kind == KIND_ARRAY || exp->kind == EXP_OPEN)
            rows_of(&level, var);
    around->known = level.known;
    if (exp->kind == EXP_OPEN) {
        Operands whole = level_store(level, (Stms){0}, LIST(Operands, exp->open.value), true);
        Cell *cell = NEW(Cell, emit_each(b, EXP_OPEN, whole).at[0], level.space.count,
                         rows_of(&level, stm->pattern.at[0]));
        level_record(level, stm->pattern.at[0], (Recipe){.cell = cell});
    } else {
        record_arrays(level, stm->pattern, distribute_exp(level, stm),
                      exp->kind != EXP_LOOP && exp->kind != EXP_BRANCH);
        level_follow_accumulators(level, stm);
    }
    b->location = outer;
}

/* Ends a run of sequential statements before the one at `position`. */
static void store_run(Level level, const Plan *plan, Stms run, int position)
{
    Vars needed = {0};
    EACH (stm, run)
        EACH (var, stm->pattern)
            if (plan_needs(plan, var, position))
                PUSH(needed, var);
    record_arrays(level, needed, level_store(level, run, operands_of(needed), true), true);
}

static Operands distribute_body(Level level, const Plan *plan, bool fresh)
{
    Stms run = {0};
    EACH_INDEX (i, plan->roles) {
        const Stm *stm = plan->body->stms.at[i];
        switch (plan->roles.at[i]) {
        case ROLE_INVARIANT:
            copy_stms(copier_of(level), LIST(Stms, stm));
            break;
        case ROLE_CHEAP:
            level_record(level, stm->pattern.at[0], (Recipe){.stm = stm});
            break;
        case ROLE_SEQUENTIAL:
            PUSH(run, stm);
            break;
        case ROLE_PARALLEL:
            store_run(level, plan, run, i);
            run = (Stms){0};
            distribute_stm(&level, stm);
        }
    }
    return level_store(level, run, plan->body->results, fresh);
}

void extract_by_distribution(Extractor *x, const Stm *stm)
{
    Level level = {x, NEW(IdMap, 0), NEW(IdMap, 0)};
    EACH (accumulator, exp_nest(&stm->exp)->accumulators) {
        Cell *cell = NEW(Cell, copy_operand(&x->copier, accumulator));
        level_record(level, accumulator.var, (Recipe){.cell = cell});
        vars_vary(level.varying, LIST(Vars, accumulator.var));
    }
    distribute_stm(&level, stm);
    EACH (var, stm->pattern)
        if (var->type.kind == KIND_ACCUMULATOR)
            copier_map(&x->copier, var, level_recipe(level, operand_of(var))->cell->whole);
}
