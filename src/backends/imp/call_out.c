/* The C compiler expands an elementary function at each use, and takes as long over that as over
 * fifty statements. That pays in the innermost loops that have any. Elsewhere, as in the partial
 * step that follows such a loop, it is called through a piece, and equal pieces are one:
 *
 *     a = sin(x)                          piece(x, &a)
 *     for i < n: s += sin(a * i)    =>    for i < n: s += sin(a * i)
 *                                         piece(x, *y): *y = sin(x) */
#include "backends/imp/call_out.h"

/* A routine that gives the term's value through its last parameter. It takes the term's arguments,
 * but for those that the builder made. */
static Routine *piece_for(Term function, Terms given)
{
    Routine *piece = NEW(Routine, ROUTINE_PIECE, term_elementary_function(function));
    struct Term *inside = duplicate(function, sizeof *function);
    inside->arguments = TAKE(function->arguments, function->arguments.count - given.count);
    EACH (argument, given) {
        bool is_output = argument->kind == TERM_REFERENCE;
        PUSH(piece->params, is_output ? term_output("y", argument->arguments.at[0]->type)
                                      : term_variable("x", argument->type));
        PUSH(inside->arguments,
             is_output ? term_reference(LAST(piece->params)) : LAST(piece->params));
    }
    PUSH(piece->params, term_output("y", function->type));
    Imp imp = {&piece->body};
    imp_assign(&imp, LAST(piece->params), inside);
    imp_emit(&imp, (ImpStm){STM_RETURN, .value = term_size(0)});
    return piece;
}

/* The result goes through a variable of its own, since one whose address escapes stays in memory.
 */
static void call_out(Imp *imp, ImpStm *declaration, Routines *pieces)
{
    Term function = declaration->value;
    Terms given =
        function->kind == TERM_APPLY ? function->arguments : TAKE_LAST(function->arguments, 2);
    PUSH(*pieces, piece_for(function, given));
    Term zero = term_size(0);
    declaration->value = function->type.kind == IMP_VECTOR
                             ? imp_let(imp, "result", INTRINSIC_AT(SPLAT, function->type, zero))
                             : imp_zeroed(imp, "result", function->type);
    PUSH(given, term_reference(declaration->value));
    imp_do(imp, term_call(LAST(*pieces), given));
}

static bool is_long_loop(const ImpStm *stm)
{
    return stm->kind == STM_FOREVER || (stm->kind == STM_FOR && stm->hint != HINT_UNROLLED);
}

static bool expands(const ImpStm *stm)
{
    return stm->kind == STM_DECLARE && term_elementary_function(stm->value);
}

static bool expands_in_loop(ImpStms stms, bool in_loop)
{
    EACH (stm, stms)
        if ((in_loop && expands(stm)) || expands_in_loop(stm->body, in_loop || is_long_loop(stm)) ||
            expands_in_loop(stm->otherwise, in_loop))
            return true;
    return false;
}

static void call_out_within(ImpStms *stms, Routines *pieces)
{
    ImpStms old = *stms;
    *stms = (ImpStms){0};
    EACH (stm, old) {
        if (expands(stm))
            call_out(&(Imp){stms}, stm, pieces);
        PUSH(*stms, stm);
        if (is_long_loop(stm) && !expands_in_loop(stm->body, false))
            continue;
        call_out_within(&stm->body, pieces);
        call_out_within(&stm->otherwise, pieces);
    }
}

/* One without such loops may be the body of its caller's. */
Routines routine_call_out(Routine *routine, bool runs_once)
{
    Routines pieces = {0};
    if (runs_once || expands_in_loop(routine->body, false))
        call_out_within(&routine->body, &pieces);
    return pieces;
}
