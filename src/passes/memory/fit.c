/* Lets the version of a map that has a block for each point be chosen only if the arrays that the
 * block makes fit in the device's shared memory:
 *
 *     if c                                 if c && bytes(m) <= shared_bytes
 *     then segblock { alloc [m] ... }  =>  then segblock { alloc [m] ... }
 *     else ...                             else ...
 *
 * The other arm computes the same, so a stricter condition is always legal. Tiles may take
 * all that there is. Other blocks hide latency only by their number, so they must leave room. */
#include "ir/copy.h"
#include "ir/nest.h"
#include "ir/query.h"
#include "ir/tile.h"
#include "passes/memory/place.h"
#include "passes/pass.h"

/* Every array starts on 16 bytes, and a fold takes an element for each of the block's threads. */
enum { ALIGNMENT = 16, MOST_THREADS = 256, FAR_TOO_MUCH = 1 << 24 };

typedef struct {
    Copier *copier;
    Operand bytes;
} Tally;

static void add_array(Tally *tally, Prim prim, Operands shape)
{
    Builder *b = tally->copier->builder;
    Operand bytes = operand_size(prim_bytes(prim)), cap = operand_size(FAR_TOO_MUCH);
    EACH (extent, copy_operands(tally->copier, shape)) {
        extent = emit_binary(b, SCALAR_UMIN, extent, cap);
        bytes = emit_binary(b, SCALAR_UMIN, emit_binary(b, SCALAR_MUL, bytes, extent), cap);
    }
    bytes = emit_binary(b, SCALAR_ADD, bytes, operand_size(ALIGNMENT));
    tally->bytes = emit_binary(b, SCALAR_ADD, tally->bytes, bytes);
}

static void add_body(Tally *tally, const Body *body)
{
    EACH (stm, body->stms) {
        const Alloc *alloc = exp_as_op(&stm->exp, &op_alloc);
        const Nest *nest = exp_nest(&stm->exp);
        if (alloc)
            add_array(tally, alloc->prim, alloc->shape);
        EACH (neutral, nest ? nest_neutral(nest) : (Operands){0})
            add_array(tally, operand_prim(neutral), LIST(Operands, operand_size(MOST_THREADS)));
        EACH (inner, nest ? (Bodies){0} : exp_bodies(&stm->exp))
            add_body(tally, inner);
    }
}

static void fit_stm(Copier *c, const Stm *stm)
{
    const Stm *kernel = branch_block_version(stm);
    if (!kernel)
        return copy_stm(c, stm);
    Tally tally = {c, operand_size(ALIGNMENT)};
    add_body(&tally, exp_nest(&kernel->exp)->body);
    bool is_tiled = block_tile_threads(exp_nest(&kernel->exp));
    Operand room = emit_tunable(c->builder, is_tiled ? TUNABLE_SHARED_BYTES : TUNABLE_MODEST_BYTES);
    Operand fits = emit_binary(c->builder, SCALAR_LE, tally.bytes, room);
    Exp exp = copy_exp(c, &stm->exp);
    exp.branch.selector = emit_binary(c->builder, SCALAR_AND, exp.branch.selector, fits);
    copy_stm_as(c, stm, exp);
}

static const Program *fit_blocks(const Program *program)
{
    Copier *copier = copier_new(&(Builder){.lore = lore_without_derived(program->lore)});
    copier->statement = fit_stm;
    return copy_program(copier, program);
}

const Pass pass_fit_blocks = {"fit-blocks", "memory(kernels)", NULL, fit_blocks};
