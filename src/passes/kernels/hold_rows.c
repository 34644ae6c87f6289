/* Rows in registers. A map that has a block for each point gets a version ahead of that one, with a
 * team for each point (ir/team.h), if its nests go along their rows in step:
 *
 *     if c                          if c && m % 4 == 0 && m <= 32 * block_threads
 *     then segblock { ... }     =>  then segteam group (8, 4) { row = copy a[i] ... }
 *     else ...                      else if c then segblock { ... } else ...
 *
 * A row that is read again is copied in first, as it is for a block. A result that is also read, or
 * is given twice, is copied out last. The size of a team is chosen at each launch, so one kernel
 * serves all widths. */
#include "ir/tables/access.h"
#include "ir/target.h"
#include "ir/team.h"
#include "ir/tile.h"
#include "passes/kernels/blocks.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_HOLD, "make-team-version");

/* ---- The kernel ---- */

typedef struct {
    Copier copier;
    const Nest *block;
    IdMap rows; /* from an array to the Var for the point's row of it */
    const Var *counter;
} RowHolder;

static void read_held_row(Copier *c, const Stm *stm)
{
    RowHolder *h = (RowHolder *)c;
    Stm copy = *stm;
    Var *row = stm_is_load(stm) && block_reads_own_row(h->block, stm) &&
                       LAST(stm->exp.index.slice).start.var == h->counter
                   ? id_map_get(&h->rows, stm->exp.index.array.var->id)
                   : NULL;
    if (row)
        copy.exp.index = (Index){operand_of(row), TAKE_LAST(stm->exp.index.slice, 1)};
    if (exp_nest(&stm->exp))
        h->counter = exp_nest(&stm->exp)->space.at[0];
    copy_stm(c, &copy);
}

static Nest team_like(const Stm *kernel)
{
    Builder b = {&lore_kernels, .location = kernel->location};
    RowHolder h = {*copier_new(&b), exp_nest(&kernel->exp)};
    h.copier.statement = read_held_row;
    EACH (array, block_reread_arrays(kernel))
        id_map_put(&h.rows, array->id,
                   emit_row_copy(&b, operand_of(array), operands_of(h.block->space)).var);
    Operands results = CLONE(copy_inline(&h.copier, h.block->body));
    VarSet given = {0}, read = {0};
    EACH (stm, b.stms)
        var_set_add_all(&read, stm_free_vars(stm));
    EACH (result, results)
        if (result.var && !var_set_add(&given, result.var))
            var_set_add(&read, result.var);
    EACH_SLOT (result, results)
        if (operand_shape(*result).count == 1 && var_set_has(&read, result->var))
            *result = emit_row_copy(&b, *result, (Operands){0});
    return (Nest){h.block->space, .accumulators = h.block->accumulators,
                  .body = body_close(&b, (Stms){0}, results)};
}

/* ---- Its sizes ---- */

/* The registers that one element of each row takes, between the nests where they are the most. */
static int held_words(const Body *body)
{
    int most = 1;
    VarSet needed = {0};
    for (int i = body->stms.count - 1; i > 0; i--) {
        var_set_add_all(&needed, stm_free_vars(body->stms.at[i]));
        int words = 0;
        EACH (earlier, TAKE(body->stms, i))
            EACH (var, exp_nest(&earlier->exp) ? earlier->pattern : (Vars){0})
                if (var->type.kind == KIND_ARRAY && var_set_has(&needed, var))
                    words += (prim_bytes(var->type.prim) + 3) / 4;
        most = words > most ? words : most;
    }
    return most;
}

/* As many elements for a thread as registers and code allow, in groups that fill an access with the
 * narrowest of them. None if that would be too few. */
static Ints choose_groups(const Body *body)
{
    enum { MOST_WORDS = 32, MOST_STMS = 2048, FEWEST_SLOTS = 4, LARGEST_GROUP = 8 };
    int slots = MOST_WORDS, size = 1, words = held_words(body), stms = body_size(body);
    while (slots * words > MOST_WORDS || slots * stms > MOST_STMS)
        slots /= 2;
    EACH (stm, body->stms)
        EACH (row, exp_nest(&stm->exp) ? nest_mapped(exp_nest(&stm->exp)) : (Operands){0})
            while (size * prim_bytes(operand_prim(row)) < current_target.access_bytes &&
                   size < slots && size < LARGEST_GROUP)
                size *= 2;
    return slots < FEWEST_SLOTS ? (Ints){0} : LIST(Ints, slots / size, size);
}

/* A team of several warps combines its folds in shared memory, with an element for each thread. */
static Operand emit_fits(Builder *b, const Nest *team, Operand width)
{
    enum { ALIGNMENT = 16 };
    int rounds = team->group.at[0], size = team->group.at[1], bytes = 0;
    EACH (stm, team->body->stms)
        bytes += exp_nest(&stm->exp) ? operands_bytes(nest_neutral(exp_nest(&stm->exp))) : 0;
    Operand threads = emit_tunable(b, TUNABLE_ROW_THREADS);
    Operand most = emit_binary(b, SCALAR_MUL, threads, operand_size((int64_t)rounds * size));
    Operand suits = emit_binary(b, SCALAR_ULE, width, most);
    Operand excess = emit_binary(b, SCALAR_AND, width, operand_size(size - 1));
    suits = emit_binary(b, SCALAR_AND, suits, emit_binary(b, SCALAR_EQ, excess, operand_size(0)));
    Operand elements = emit_binary(b, SCALAR_ADD, threads, operand_size(ALIGNMENT));
    Operand shared = emit_binary(b, SCALAR_MUL, elements, operand_size(bytes));
    Operand fits = emit_binary(b, SCALAR_LE, shared, emit_tunable(b, TUNABLE_MODEST_BYTES));
    return emit_binary(b, SCALAR_AND, suits, fits);
}

/* ---- The version ---- */

typedef struct {
    Copier copier;
    StringMap thresholds;
} TeamVersioner;

/* Null unless the branch chooses a block for each point, and a team could do as well. */
static const Stm *team_version(const Stm *stm)
{
    const Stm *block = branch_block_version(stm);
    if (!block || block_tile_threads(exp_nest(&block->exp)) ||
        !operand_is(operand_constant(stm->exp.branch.arms.at[0].value), true))
        return NULL;
    Nest team = team_like(block);
    if (!team_can_run(&team))
        return NULL;
    Var *width = team_width(&team).var;
    team.group = choose_groups(team.body);
    if (team.group.count == 0 || (width && vars_find(stm_free_vars(stm), width) < 0))
        return NULL;
    Stm *version = duplicate(block, sizeof *block);
    version->exp = exp_op(&op_segteam, &team);
    return version;
}

static const Body *body_with(const Body *body, const Stm *old, const Stm *new)
{
    Stms stms = {0};
    EACH (stm, body->stms)
        PUSH(stms, stm == old ? new : stm);
    return NEW(Body, stms, body->results);
}

static void hold_rows_stm(Copier *c, const Stm *stm)
{
    const Stm *version = team_version(stm);
    if (!version || !rule_try(RULE_HOLD, stm))
        return copy_stm(c, stm);
    Builder *b = c->builder;
    const Nest *team = exp_nest(&version->exp);
    remark(stm->location, "kernel", "if its rows fit, each thread holds up to %d of their elements",
           team->group.at[0] * team->group.at[1]);
    const Branch *old = &stm->exp.branch;
    Operand width = copy_operand(c, team_width(team)), fits = emit_fits(b, team, width);
    Operand wide = emit_numbered_threshold(b, &((TeamVersioner *)c)->thresholds, THRESHOLD_WIDTH,
                                           "team", width);
    Operand suits = emit_binary(b, SCALAR_AND, fits, wide);
    Branch branch = {emit_binary(b, SCALAR_AND, copy_operand(c, old->selector), suits)};
    const Body *first = body_with(old->arms.at[0].body, branch_block_version(stm), version);
    PUSH(branch.arms, (Arm){old->arms.at[0].value, copy_body(c, first)});
    Stms outer = body_open(b);
    copy_stm(c, stm);
    PUSH(branch.arms,
         (Arm){.body = body_close(b, outer, copy_operands(c, operands_of(stm->pattern)))});
    branch.signature = copy_binders(c, old->signature, POINT_BRANCH_TYPE);
    copy_stm_as(c, stm, (Exp){EXP_BRANCH, .branch = branch});
}

static const Program *hold_rows(const Program *program)
{
    TeamVersioner v = {*copier_new(&(Builder){.lore = &lore_kernels})};
    v.copier.statement = hold_rows_stm;
    return copy_program(&v.copier, program);
}

const Pass pass_hold_rows = {"hold-rows", "kernels", NULL, hold_rows};
