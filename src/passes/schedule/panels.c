/* Panels: the copies in shared memory of arrays that a block makes, for the threads that do not
 * hold their elements. */
#include "ir/target.h"
#include "ir/transfer.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/binder.h"

Held *find_held(const BlockBinder *s, Operand array, Operands *indices)
{
    Held *held = id_map_get(&s->held, array.var->id);
    const Exp *exp = array.var->definition ? &array.var->definition->exp : NULL;
    if (held || !exp)
        return held;
    if (exp->kind == EXP_USE || exp->kind == EXP_COERCE)
        return find_held(s, exp_source(exp), indices);
    if (exp->kind != EXP_INDEX)
        return NULL;
    Operands fixed = {0};
    EACH_INDEX (i, exp->index.slice) {
        Subscript subscript = exp->index.slice.at[i];
        if (!subscript.ranged && fixed.count == i)
            PUSH(fixed, subscript.start);
        else if (!subscript.ranged || !operand_is(subscript.start, 0) ||
                 !operand_is(subscript.stride, 1))
            return NULL;
    }
    *indices = CONCAT(fixed, *indices);
    return find_held(s, exp->index.array, indices);
}

/* ---- Shapes. Rows are longer than they need be, to spread a column over the banks. ---- */

static Panel panel_new(const Held *held, bool is_transposed, int padding)
{
    Ints shape = held->layout.shape;
    Operands padded = LIST(Operands, operand_size(shape.at[is_transposed]));
    if (shape.count > 1)
        PUSH(padded, operand_size(shape.at[!is_transposed] + padding));
    Type type = type_array(type_scalar(operand_prim(held->tile)), padded);
    return (Panel){held, var_new("panel", type), is_transposed};
}

static int access_elements(const Held *held)
{
    return current_target.access_bytes / prim_bytes(operand_prim(held->tile));
}

/* Rows that squares read, or that are written in runs, stay aligned. */
Operand stored_array(BlockBinder *s, Held *held)
{
    if (!held->stored.array) {
        held->stored = panel_new(held, held->is_transposed, access_elements(held));
        if (panel_run(held->stored) <= 1)
            held->stored = panel_new(held, held->is_transposed,
                                     s->totals.count > 0 && held->layout.kind == IN_TURNS ? 4 : 1);
        PUSH(*held->unstored, held->stored);
    }
    return operand_of(held->stored.array);
}

/* It lies as the tile does, unless tensor cores cannot read that. Across the depth, a warp reads
 * eight f32s of each of four rows. */
Operand factor_array(Held *held, int depth)
{
    Prim prim = operand_prim(held->tile);
    bool is_across = depth == held->is_transposed;
    Panel panel = panel_new(held, is_across && prim == PRIM_I8,
                            access_elements(held) * (is_across && prim == PRIM_F32 ? 2 : 1));
    if (!held->factor.array || held->factor.is_transposed != panel.is_transposed)
        PUSH(*held->unstored, held->factor = panel);
    return operand_of(held->factor.array);
}

/* ---- Storing ---- */

static void bind_panel(Builder *b, Panel panel, Exp exp)
{
    emit_stm(b, NEW(Stm, LIST(Vars, panel.array), exp, .location = b->location));
}

static Operands emit_blanks(Builder *b, Panels panels)
{
    Operands blanks = {0};
    EACH (panel, panels)
        PUSH(blanks, emit_blank(b, panel.array->type));
    return blanks;
}

/* From registers. They have one number of slots, and share one wait for the other threads. */
static void emit_stores(Builder *b, Panels panels)
{
    Operands places = emit_each(b, EXP_OPEN, emit_blanks(b, panels)), next = {0};
    OpenTile tile = tile_open(b, layout_slots(panels.at[0].held->layout));
    EACH_INDEX (i, panels) {
        const Held *held = panels.at[i].held;
        Operands point = emit_held_point(b, tile, held->layout);
        if (panels.at[i].is_transposed)
            point = LIST(Operands, point.at[1], point.at[0]);
        Accumulate write = {SLICE(places, i, i + 1), point,
                            LIST(Operands, emit_element(b, tile, held->tile))};
        APPEND(next, emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write}));
    }
    next = tile_close(b, tile, places, next);
    EACH_INDEX (i, panels)
        bind_panel(b, panels.at[i], (Exp){EXP_CLOSE, .close = {next.at[i]}});
}

static void emit_fills(BlockBinder *s, Panels panels)
{
    Builder *b = s->copier.builder;
    Operands places = emit_each(b, EXP_OPEN, emit_await(b, emit_blanks(b, panels)));
    Vars arrays = {0};
    EACH_INDEX (i, panels) {
        places.at[i] = emit_fill(&s->copier, panels.at[i], places.at[i]);
        PUSH(arrays, panels.at[i].array);
    }
    places = emit_each(b, EXP_CLOSE, places);
    emit_stm(b, NEW(Stm, arrays, exp_op(&op_await, &places), .location = b->location));
}

/* A factor's tile would take too many registers. Any other is better read in runs than copied
 * element by element. */
static bool is_filled(Panel panel)
{
    const Held *held = panel.held;
    if (panel.array != held->stored.array)
        return held->maps.count > 0;
    return panel_run(panel) > (layout_run(held->layout) > 1);
}

void store_panels(BlockBinder *s)
{
    Panels filled = {0}, waiting = {0};
    EACH (panel, *s->unstored)
        PUSH(*(is_filled(panel) ? &filled : &waiting), panel);
    *s->unstored = (Panels){0};
    if (filled.count > 0)
        emit_fills(s, filled);
    while (waiting.count > 0) {
        Panels alike = {0}, others = {0};
        int slots = layout_slots(waiting.at[0].held->layout);
        EACH (panel, waiting)
            PUSH(*(layout_slots(panel.held->layout) == slots ? &alike : &others), panel);
        emit_stores(s->copier.builder, alike);
        waiting = others;
    }
}
