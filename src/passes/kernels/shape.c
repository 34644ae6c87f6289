/* Which versions of a map are worth having. */
#include "ir/query.h"
#include "ir/tables/access.h"
#include "passes/kernels/level.h"
#include "passes/schedule/classify.h"

typedef struct {
    Level level;
    const Nest *map;
    VarSet outside;
    MapShape shape;
    bool serial;  /* some loop outside the nests would keep a whole block on one element */
    bool unknown; /* the host does not know some nest's width */
} ShapeSurvey;

static bool host_knows(const ShapeSurvey *s, Operand operand)
{
    return !operand.var ||
           (var_set_has(&s->outside, operand.var) && !operand_varies(s->level.varying, operand));
}

/* Whether no two of the maps' points read the same place. */
static bool belongs_to_point(const ShapeSurvey *s, const Stm *load)
{
    Operand array = load->exp.index.array;
    bool varies_outside =
        var_set_has(&s->outside, array.var) && operand_varies(s->level.varying, array);
    Vars counters = varies_outside ? s->map->space : s->level.space;
    const Accesses *accesses = body_accesses(s->map->body, counters);
    EACH (counter, counters)
        if (load_stride(accesses, load, counter) == STRIDE_ZERO)
            return false;
    return true;
}

static bool goes_along_rows(const ShapeSurvey *s, const Nest *nest)
{
    enum { MOST_TRIED = 8 };
    if (nest_mapped(nest).count > 0)
        return true;
    const Accesses *accesses = body_accesses(nest->body, LIST(Vars, nest->space.at[0]));
    int tried = 0;
    EACH (load, body_loads(nest->body))
        if (load_stride(accesses, load, nest->space.at[0]) == STRIDE_UNIT && tried++ < MOST_TRIED &&
            belongs_to_point(s, load))
            return true;
    return false;
}

static void survey_body(ShapeSurvey *s, const Body *body)
{
    EACH (stm, body->stms) {
        const Nest *nest = exp_nest(&stm->exp);
        if (!stm_is_parallel(stm) && stm->exp.kind == EXP_LOOP) {
            s->serial = true;
        } else if (!nest) {
            EACH (inner, exp_bodies(&stm->exp))
                survey_body(s, inner);
        } else if (!host_knows(s, nest->space.at[0]->limit)) {
            s->unknown = true;
        } else if (stm_is_parallel(stm)) {
            PUSH(s->shape.widths, nest->space.at[0]->limit);
            s->shape.has_rows = s->shape.has_rows || goes_along_rows(s, nest);
        }
    }
}

/* Distribution then stores at most a few numbers for each point. */
static bool is_one_nest(const Plan *plan)
{
    int kernels = 0;
    EACH_INDEX (i, plan->roles)
        if (plan->roles.at[i] == ROLE_PARALLEL)
            kernels += exp_nest(&plan->body->stms.at[i]->exp) ? 1 : 2;
    return kernels == 1;
}

MapShape map_shape(Level level, const Stm *stm, const Plan *plan)
{
    ShapeSurvey s = {level, exp_nest(&stm->exp)};
    var_set_add_all(&s.outside, stm_free_vars(stm));
    survey_body(&s, s.map->body);
    s.shape.has_rows = s.shape.has_rows && !s.serial;
    s.shape.suits_block = !(stm->attributes & ATTRIBUTE_NO_BLOCKS) && s.shape.widths.count > 0 &&
                          !s.serial && !s.unknown && !is_one_nest(plan);
    s.shape.has_layers =
        s.shape.widths.count > 0 && classify_rows(s.map->body, s.map->space.at[0]) >= ROWS_IN_LOOP;
    return s.shape;
}
