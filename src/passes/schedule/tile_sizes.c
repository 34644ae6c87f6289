/* Tile sizes that users may tune. A policy asks for one beside the nest, which may be inside
 * another. Only the host knows it, so it is then moved out, and numbered within its function:
 *
 *     segmap i { rows = tile_size "main.rows_" default 256; ... }
 *
 *     rows = tile_size "main.rows_0" default 256; segmap i { ... }
 *
 * What a policy asks about the machine moves with it. */
#include "passes/schedule/policy.h"

Operand schedule_tile_size(Schedule *s, const char *role, int usual)
{
    const char *name = tuning_name(format("%s_", role));
    Operand size = emit_tile_size(&s->sizes, name, usual);
    size.var->name = role;
    return size;
}

typedef struct {
    Copier copier;
    Strings names; /* so far, without their numbers */
} Placer;

static bool is_unplaced(const Stm *stm, void *unused)
{
    (void)unused;
    const TileSize *size = exp_as_op(&stm->exp, &op_tile_size);
    return size ? string_ends_with(size->name, "_") : exp_as_op(&stm->exp, &op_tunable) != NULL;
}

/* As a test for stm_contains, it never ends the search. */
static bool place(const Stm *stm, void *context)
{
    Placer *p = context;
    if (!is_unplaced(stm, NULL) || id_map_get(&p->copier.substitution, stm->pattern.at[0]->id))
        return false;
    const TileSize *size = exp_as_op(&stm->exp, &op_tile_size);
    if (!size) {
        copier_map(&p->copier, stm->pattern.at[0], emit_value(p->copier.builder, stm->exp));
        return false;
    }
    int number = 0;
    EACH (name, p->names)
        number += string_equal(name, size->name);
    PUSH(p->names, size->name);
    const char *name = format("%s%d", size->name, number);
    copier_map(&p->copier, stm->pattern.at[0],
               emit_tile_size(p->copier.builder, name, size->usual));
    return false;
}

static void copy_placing(Copier *c, const Stm *stm)
{
    if (exp_nest(&stm->exp) || is_unplaced(stm, NULL))
        stm_contains(stm, place, c);
    if (!is_unplaced(stm, NULL))
        copy_stm(c, stm);
}

const Program *program_with_tile_sizes_placed(const Program *program)
{
    if (!program_contains(program, is_unplaced, NULL))
        return program;
    Placer p = {*copier_new(NEW(Builder, program->lore))};
    p.copier.statement = copy_placing;
    return copy_program(&p.copier, program);
}
