/* Loop distribution and code sinking, for the steps of a stencil (stencil.h) on a GPU. Each stage
 * becomes a perfect nest, and so one kernel with a thread for each point, which `split-edges` and
 * time tiling then work on.
 *
 *     map i { up = (i - 1) % n                  x = map i { map j { f(a[(i - 1) % n, j]) } }
 *             x = map j { f(a[up, j]) }   =>    y = map i { map j { g(x[i, j + 1]) } }
 *             y = map j { g(x[j + 1]) } }
 *
 * It is legal if what is sunk checks nothing, since a row may have no points. */
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/tables/ranges.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/schedule/stencil.h"

DEFINE_RULE(RULE_PERFECT, "perfect-stencil");

typedef struct {
    Copier copier;
    Stencil stencil;
    Operands fields; /* as this step has made them */
    Operands point;
} Sinker;

static bool can_sink(const Stencil *s)
{
    EACH (stage, s->stages) {
        for (int axis = 0; axis < s->extents.count - 1; axis++)
            if (body_contains(&(Body){stage.stms[axis]}, stm_gives_token, NULL))
                return false;
        if (!body_is_plain(stage.nest->body))
            return false;
    }
    return s->extents.count > 1;
}

static Operand copy_grid(Sinker *s, Operand value)
{
    const FieldRef *ref = stencil_ref(&s->stencil, value);
    return ref && ref->age == 0 ? s->fields.at[ref->field] : copy_operand(&s->copier, value);
}

/* A row lacks the first of its field's subscripts. */
static void read_whole_grids(Copier *c, const Stm *stm)
{
    Sinker *s = (Sinker *)c;
    if (!stm_is_load(stm) || !stencil_ref(&s->stencil, stm->exp.index.array))
        return copy_stm(c, stm);
    Slice own = copy_exp(c, &stm->exp).index.slice, slice = {0};
    EACH (index, TAKE(s->point, s->point.count - own.count))
        PUSH(slice, subscript_at(index));
    Index load = {copy_grid(s, stm->exp.index.array), CONCAT(slice, own)};
    copy_stm_as(c, stm, (Exp){EXP_INDEX, .index = load});
}

static const Body *copy_step(Sinker *s)
{
    Copier *c = &s->copier;
    Builder *b = c->builder;
    Stms outer = body_open(b);
    copy_stms(c, s->stencil.uniform);
    EACH (stage, s->stencil.stages) {
        Tabulation map = tabulation_open(b, s->stencil.extents);
        s->point = map.indices;
        copier_map_all(c, stage.counters, map.indices);
        EACH_INDEX (axis, map.indices)
            copy_stms(c, stage.stms[axis]);
        b->location = stage.location;
        Operands values = copy_operands(c, stage.nest->body->results);
        APPEND(s->fields, tabulation_close(b, map, (Operands){0}, values));
        certify_from(b, b->stms.count - 1, copy_operands(c, stage.certificates));
    }
    Operands results = {0};
    EACH (result, s->stencil.loop->body->results)
        PUSH(results, copy_grid(s, result));
    return body_close(b, outer, results);
}

static void perfect_stm(Copier *c, const Stm *stm)
{
    Builder *b = c->builder;
    c->statement = exp_nest(&stm->exp) ? copy_stm : perfect_stm;
    copy_stm(c, stm);
    c->statement = perfect_stm;
    if (!looks_like_stencil(stm, NULL))
        return;
    Sinker s = {*copier_new(b)};
    if (stencil_find(LAST(b->stms), loop_rank(&stm->exp.loop), &s.stencil) ||
        !can_sink(&s.stencil) || !rule_try(RULE_PERFECT, stm))
        return;
    s.copier.statement = read_whole_grids;
    Stm *loop = duplicate(LAST(b->stms), sizeof *loop);
    loop->exp.loop.body = copy_step(&s);
    TRUNCATE(b->stms, b->stms.count - 1);
    emit_stm(b, loop);
}

static const Program *perfect_stencils(const Program *program)
{
    if (!program_contains(program, looks_like_stencil, NULL))
        return program;
    Copier *copier = copier_new(NEW(Builder, lore_with(&lore_soacs, &table_ranges)));
    copier->statement = perfect_stm;
    return program_in_lore(copy_program(copier, program), program->lore);
}

const Pass pass_perfect_stencils = {"perfect-stencils", "soacs", NULL, perfect_stencils};
