/* Expressions at a prompt. Each is lowered as the last constant of a program of its own. A constant
 * that an earlier expression has evaluated is not lowered again: its numbers are written in, and
 * its arrays are free variables of the sizes that they turned out to have.
 *
 * For the debugger, each run of variables remembers the term that it was made for. */
#include "frontend/lower/lower.h"
#include "ir/nest.h"
#include "ir/tables/aliases.h"
#include "support/ambient.h"

/* ---- TermSites ---- */

void site_return(AstLowering *l, const TermSite *site)
{
    LoweredExpression *expression = l->output->expression;
    l->site = site;
    if (!expression)
        return;
    if (expression->sites.count > 0 && LAST(expression->sites).first == ambient->variables)
        LAST(expression->sites).site = site;
    else
        PUSH(expression->sites, {ambient->variables, site});
}

const TermSite *site_enter(AstLowering *l, const Frame *frame, const AstTerm *term)
{
    const TermSite *outer = l->site;
    if (l->output->expression && term->lexical && !location_in_prelude(term->location))
        site_return(l, NEW(TermSite, term->location, term->lexical, frame, l->caller));
    return outer;
}

const TermSite *site_of(const LoweredExpression *lowered, const Stm *stm)
{
    int low = 0, high = stm->pattern.count > 0 ? lowered->sites.count : 0;
    while (low < high) {
        int middle = (low + high) / 2;
        if (lowered->sites.at[middle].first <= stm->pattern.at[0]->id)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? lowered->sites.at[low - 1].site : NULL;
}

void lower_breakpoint(AstLowering *l)
{
    LoweredExpression *expression = l->output->expression;
    if (!expression || !l->site)
        return;
    emit_value(l->b, (Exp){EXP_OPAQUE, .opaque = {operand_size(expression->breakpoints.count)}});
    PUSH(expression->breakpoints, l->site);
}

const TermSite *breakpoint_of(const LoweredExpression *lowered, const Stm *stm)
{
    if (stm->exp.kind == EXP_OPAQUE)
        EACH_INDEX (i, lowered->breakpoints) {
            Location at = lowered->breakpoints.at[i]->location;
            if (operand_is(stm->exp.opaque.value, i) && stm->location.source == at.source &&
                location_compare(stm->location, at) == 0)
                return lowered->breakpoints.at[i];
        }
    return NULL;
}

/* ---- Constants ---- */

static Operand given_leaf(AstLowering *l, Value value)
{
    if (value.shape.count == 0)
        return operand_constant(value.scalar);
    Operands shape = {0};
    EACH (extent, value.shape)
        PUSH(shape, operand_size(extent));
    if (value.scalar.prim == PRIM_UNIT)
        return emit_value(l->b, (Exp){EXP_REPLICATE, .replicate = {shape}});
    Var *array = var_new(NULL, type_array(type_scalar(value.scalar.prim), shape));
    var_set_add(&l->output->constant_vars, array);
    PUSH(l->output->expression->given, array);
    PUSH(l->output->expression->arguments, value);
    return operand_of(array);
}

const Staged *lower_known(AstLowering *l, const Symbol *constant)
{
    const KnownConstant *known =
        l->output->known ? id_map_get(l->output->known, constant->id) : NULL;
    if (!known)
        return NULL;
    Operands leaves = {0};
    EACH (value, known->leaves)
        PUSH(leaves, given_leaf(l, value));
    return staged_like(known->model, leaves);
}

void note_constant(Output *output, const Symbol *constant, const Staged *value)
{
    if (output->expression && !staged_contains(value, STAGED_FUNCTION))
        PUSH(output->expression->constants, {constant, value, staged_leaves(value)});
}

/* ---- Expressions ---- */

static Ty *concrete_type(Typed type, Location location)
{
    type = typed_resolve(type);
    if (type.ty->kind == TY_NAMED)
        user_error(location, "this holds an accumulator, which cannot be read");
    Ty *ty = NEW(Ty, type.ty->kind);
    if (ty->kind == TY_PRIMITIVE)
        ty->primitive = type.ty->primitive;
    else if (ty->kind == TY_RECORD || ty->kind == TY_SUM)
        ty->labels = type.ty->labels;
    for (int i = 0; ty->kind != TY_FUNCTION && i < type.ty->parts.count; i++)
        PUSH(ty->parts, concrete_type(typed_part(type, i), location));
    return ty;
}

/* A size that nothing decides is 0, as such a type is `()`. */
const LoweredExpression *frontend_lower_expression(const Definition *constant, LowerOptions options,
                                                   const IdMap *known, const TermSite *site)
{
    LoweredExpression *lowered = NEW_ARRAY(LoweredExpression, 1);
    Output *output = NEW(Output, options, lore_with(&lore_soacs, &table_aliases),
                         .expression = lowered, .known = known);
    AstLowering l = lowering_new(output, constant->location);
    Frame *frame = frame_new(site ? site->frame : NULL);
    EACH (parameter, constant->parameters)
        if (parameter.is_size)
            frame_bind(frame, parameter.size, staged_leaf(operand_size(0)));
    activity.pass = "lowering";
    lowered->leaves = staged_leaves(lower_definition_body(&l, frame, constant));
    lowered->ty = concrete_type((Typed){constant->ty, frame}, constant->body->location);
    site_return(&l, NULL);
    activity = (struct Activity){0};
    l.b->stms = CONCAT(output->constants, l.b->stms);
    lowered->program =
        NEW(Program, output->lore, body_close(l.b, (Stms){0}, (Operands){0}), output->functions);
    return lowered;
}
