#include "passes/schedule/time_tile.h"

#include "ir/tables/ranges.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_TIME_TILE, "time-tile");

static bool is_slow(const Stm *stm, void *unused)
{
    (void)unused;
    const Exp *exp = &stm->exp;
    return exp->kind == EXP_APPLY ? scalar_op_has(exp->apply.op, TRAIT_ELEMENTARY)
                                  : exp->kind == EXP_LOOP && exp->loop.condition;
}

const char *stencil_unfit(const Stencil *s, int most_stms)
{
    EACH (stage, s->stages)
        if (body_size(stage.nest->body) > most_stms ||
            body_contains(stage.nest->body, is_slow, NULL))
            return "its time goes to arithmetic, which tiles would repeat";
    EACH_INDEX (i, s->extents)
        if (LAST(s->stages).reach[i] > 0)
            return NULL;
    return "no point reads its neighbours";
}

/* ---- Steps and trips ---- */

static Operands select_params(const Stencil *s, Operands values, bool grids)
{
    Operands selected = {0};
    EACH_INDEX (i, values)
        if ((s->loop->params.at[i]->type.shape.count > 0) == grids)
            PUSH(selected, values.at[i]);
    return selected;
}

Operands stencil_grids(const Stencil *s, Operands values)
{
    return select_params(s, values, true);
}

Operands stencil_numbers(const Stencil *s, Operands values)
{
    return select_params(s, values, false);
}

Operand emit_step_count(Builder *b, const Stencil *s)
{
    return emit_convert(b, CONVERT_SIGNED, PRIM_I64, s->loop->counter->limit);
}

Operands copy_uniform(Copier *c, const Stencil *s, Operand time, Operands numbers)
{
    const Loop *loop = s->loop;
    copier_map(c, loop->counter,
               emit_convert(c->builder, CONVERT_SIGNED, loop->counter->type.prim, time));
    EACH_INDEX (i, numbers)
        copier_map(c, stencil_numbers(s, operands_of(loop->params)).at[i].var, numbers.at[i]);
    copy_stms(c, s->uniform);
    return copy_operands(c, stencil_numbers(s, loop->body->results));
}

Trip trip_open(Builder *b, const Stencil *s, Operand first_step, Operand depth, Operands state)
{
    Operands grids = {0};
    EACH (grid, stencil_grids(s, state))
        PUSH(grids, emit_blank(b, operand_type(grid)));
    return (Trip){first_step, depth, state, emit_each(b, EXP_OPEN, grids)};
}

/* Every tile has worked the numbers out for itself, and now the host does. */
Operands trip_close(Copier *c, const Stencil *s, Trip trip, Operands written)
{
    Builder *b = c->builder;
    Operands grids = emit_each(b, EXP_CLOSE, written);
    Operands numbers = stencil_numbers(s, trip.state), next = {0};
    if (numbers.count > 0) {
        OpenAxis steps = loop_open(b, "step", trip.depth, numbers);
        Operand time = emit_binary(b, SCALAR_ADD, trip.first_step, steps.index);
        numbers = axis_close(b, steps, copy_uniform(c, s, time, steps.state));
    }
    EACH (value, trip.state) {
        Operands *rest = operand_is_array(value) ? &grids : &numbers;
        PUSH(next, rest->at[0]);
        *rest = DROP(*rest, 1);
    }
    return next;
}

/* ---- The passes ---- */

typedef struct {
    Copier copier;
    TimeTiling *tiling;
    int nests; /* around the statement at hand */
    int tiled; /* loops so far */
} TimeTiler;

static void time_tile_stm(Copier *c, const Stm *stm)
{
    Builder *b = c->builder;
    TimeTiler *t = (TimeTiler *)c;
    t->nests += exp_nest(&stm->exp) != NULL;
    copy_stm(c, stm);
    t->nests -= exp_nest(&stm->exp) != NULL;
    if (!looks_like_stencil(stm, NULL))
        return;
    const Stm *loop = LAST(b->stms);
    const char *name = tuning_name(format("time_tiles_%d", t->tiled));
    Operands results = {0};
    Stms outer = body_open(b);
    const char *refusal = t->nests > 0 ? "it is inside a map" : t->tiling(b, loop, name, &results);
    const Body *tiled = body_close(b, outer, results);
    if (refusal)
        return remark(stm->location, "not-time-tiled", "this loop is not tiled in time: %s",
                      refusal);
    if (!rule_permitted(RULE_TIME_TILE))
        return;
    remark(stm->location, "time-tiled",
           "on a large grid, this loop takes several steps for each trip through memory");
    TRUNCATE(b->stms, b->stms.count - 1);
    APPEND(b->stms, tiled->stms);
    rule_applied(RULE_TIME_TILE, loop, tiled);
    copier_map_all(c, stm->pattern, results);
    t->tiled++;
}

static const Program *tile_in_time(const Program *program, const Lore *lore, TimeTiling *tiling)
{
    if (!program_contains(program, looks_like_stencil, NULL))
        return program;
    TimeTiler t = {*copier_new(NEW(Builder, lore_with(lore, &table_ranges))), tiling};
    t.copier.statement = time_tile_stm;
    const Program *tiled = copy_program(&t.copier, program);
    return t.tiled > 0 ? pass_simplify.run(tiled) : program;
}

static const Program *time_tile_cpu(const Program *program)
{
    return tile_in_time(program, &lore_soacs, emit_wavefronts);
}

/* What `split-edges` has decided for an interior must first be folded. */
static const Program *time_tile_gpu(const Program *program)
{
    if (program_contains(program, looks_like_stencil, NULL))
        program = pass_simplify.run(program);
    return tile_in_time(program, &lore_kernels, emit_time_boxes);
}

const Pass pass_time_tile = {"time-tile", "soacs", NULL, time_tile_cpu};
const Pass pass_time_tile_gpu = {"time-tile-gpu", "kernels", NULL, time_tile_gpu};
