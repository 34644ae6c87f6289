/* A C compiler takes more than linear time over a function, and only one core. So the loops of a
 * large routine become routines of their own:
 *
 *     s = 0                          s = 0
 *     for i < n: s += f(a, i)   =>   status = piece(a, n, &s); if status: leave
 *     ...                            ...
 *                                    piece(a, n, *out): s = *out; for i < n: s += f(a, i); *out = s
 *
 * Numbers, addresses and blocks are copied in and out. Vectors and private arrays are pinned: they
 * should stay in registers, so a piece has all the mentions of one or none.
 *
 * Code that runs once, or in a driver (census.h), is cold: it loses every loop that can move, and
 * then needs no optimising. */
#include "backends/imp/outline.h"

#include "backends/imp/census.h"

#include <inttypes.h>

/* Costs. Cold code is cut unless it is SMALL. Other code is cut only if it is LARGE, and then into
 * pieces so long that a call is nothing beside them. */
enum { SMALL = 600, LARGE = 6000, WORTH_A_CALL = 300 };

/* ---- Rows with constant indices ---- */

typedef struct {
    Imp *outside;
    Census *census;
    StringMap hoisted; /* by the constant and the variable's id */
} RowHoister;

static bool is_product_of_sizes(Term term)
{
    return term->type.kind == IMP_NUMBER && term->type.prim == PRIM_I64 &&
           (term->kind == TERM_INFIX ? string_equal(term->text, "*")
                                     : term->kind == TERM_APPLY && term->op == SCALAR_MUL);
}

static Term hoist_row_start(Term term, void *context)
{
    RowHoister *h = context;
    const Term *x = term->arguments.at;
    if (!is_product_of_sizes(term) || x[0]->kind != TERM_CONSTANT || x[1]->kind != TERM_VARIABLE)
        return term;
    const Mention *extent = census_mention(h->census, x[1]);
    if (extent->is_declared || extent->is_changed)
        return term;
    const char *key = format("%" PRId64 " %d", x[0]->constant.integer, x[1]->id);
    if (!string_map_get(&h->hoisted, key))
        string_map_put(&h->hoisted, key,
                       imp_let(h->outside, "row", term_apply(SCALAR_MUL, term->arguments)));
    return string_map_get(&h->hoisted, key);
}

void imp_hoist_row_starts(Imp *outside, ImpStms stms)
{
    imp_rewrite_terms(stms, hoist_row_start, &(RowHoister){outside, census_of(stms)});
}

/* ---- Making a piece ---- */

typedef struct {
    Term status;
    Census *whole; /* of the routine as it was, without the declarations of `arrays` */
    IdMap arrays;  /* the prologue's STM_ARRAYs that no piece has taken */
    Routines pieces;
} Outliner;

static bool is_mentioned_elsewhere(Outliner *o, const Mention *mention)
{
    return mention->count < census_mention(o->whole, mention->variable)->count;
}

static bool is_private(Term variable)
{
    return variable->type.kind == IMP_ADDRESS && variable->type.space == SPACE_PRIVATE;
}

/* Whether the statements may leave the address of a private array for later ones. */
static bool gives_private_address(Outliner *o, const Census *census)
{
    EACH (mention, census->mentions)
        if (is_private(mention->variable) &&
            (mention->is_declared ? is_mentioned_elsewhere(o, mention) : mention->is_changed))
            return true;
    return false;
}

static void redirect_leaves(ImpStms stms, const ImpStm *from, ImpStm *to)
{
    EACH (stm, stms) {
        if (stm->kind == STM_LEAVE && stm->guard == from) {
            stm->guard = to;
            to->left = true;
        }
        redirect_leaves(stm->body, from, to);
        redirect_leaves(stm->otherwise, from, to);
    }
}

/* A piece and its call, while they are made. */
typedef struct {
    Routine *routine;
    Terms arguments;
} PieceCall;

static Term add_output(PieceCall *call, Term variable)
{
    PUSH(call->routine->params, term_output(variable->text, variable->type));
    PUSH(call->arguments, term_reference(variable));
    return LAST(call->routine->params);
}

/* Gives the assignments that copy out what the statements change. They run after a failure too, so
 * that the caller releases the right blocks. */
static ImpStms take_free_variables(Outliner *o, PieceCall *call, const Census *census)
{
    ImpStms copies = {0};
    bool takes_arrays = !gives_private_address(o, census);
    EACH (mention, census->mentions) {
        Term variable = mention->variable;
        if (mention->is_declared || variable->id == o->status->id)
            continue;
        if (takes_arrays && id_map_get(&o->arrays, variable->id)) {
            PUSH(call->routine->body, id_map_get(&o->arrays, variable->id));
            id_map_put(&o->arrays, variable->id, NULL);
        } else if (mention->is_changed) {
            Term output = add_output(call, variable);
            imp_emit(&(Imp){&call->routine->body}, (ImpStm){STM_DECLARE, variable, output});
            imp_assign(&(Imp){&copies}, output, variable);
        } else {
            PUSH(call->routine->params, variable);
            PUSH(call->arguments, variable);
        }
    }
    return copies;
}

/* Gives the assignments that copy out what the statements declare for later ones. */
static ImpStms give_declared(Outliner *o, PieceCall *call, ImpStms stms, Census *census,
                             Imp *caller)
{
    ImpStms copies = {0};
    EACH (stm, stms) {
        if (stm->kind == STM_DECLARE &&
            is_mentioned_elsewhere(o, census_mention(census, stm->target))) {
            imp_emit(caller, (ImpStm){STM_DECLARE, stm->target, term_size(0)});
            imp_assign(&(Imp){&copies}, add_output(call, stm->target), stm->target);
        }
    }
    return copies;
}

static Routine *call_piece(Outliner *o, ImpStms stms, ImpStm *guard, Imp *caller)
{
    PieceCall call = {NEW(Routine, ROUTINE_PIECE, "piece", .status = o->status)};
    Imp piece = {&call.routine->body};
    imp_emit(&piece, (ImpStm){STM_DECLARE, o->status, term_size(0)});
    imp_hoist_row_starts(caller, stms);
    Census *census = census_of(stms);
    ImpStms changed = take_free_variables(o, &call, census);
    ImpStms declared = give_declared(o, &call, stms, census, caller);
    ImpStm *own_guard = imp_emit(&piece, (ImpStm){STM_GUARD, .body = CONCAT(stms, declared)});
    redirect_leaves(stms, guard, own_guard);
    APPEND(call.routine->body, changed);
    imp_emit(&piece, (ImpStm){STM_RETURN, .value = o->status});

    imp_assign(caller, o->status, term_call(call.routine, call.arguments));
    IMP_IF (caller, o->status)
        imp_leave(caller, guard);
    return call.routine;
}

/* ---- Stretches ---- */

/* Statements between two places that no pinned variable crosses. */
typedef struct {
    Surveys surveys;
    int cost, orders;
    bool is_busy, is_tied;
} Stretch;

typedef VEC(Stretch) Stretches;

typedef struct {
    Outliner *outliner;
    bool pins_arrays; /* or else those of the prologue may go by their address */
    Census *list;     /* of all the statements */
    Census passed;
    int live; /* pinned variables */
    Stretch open;
} StretchFinder;

static bool is_pinned(const StretchFinder *f, Term variable)
{
    return variable->type.kind == IMP_VECTOR || (f->pins_arrays && is_private(variable)) ||
           census_mention(f->outliner->whole, variable)->is_array;
}

/* A pinned variable that is mentioned outside the list ties the stretch. */
static void pass_pinned(StretchFinder *f, const Mention *mention)
{
    const Mention *all = census_mention(f->list, mention->variable);
    bool is_ours = all->is_declared || id_map_get(&f->outliner->arrays, mention->variable->id);
    if (!is_ours || is_mentioned_elsewhere(f->outliner, all)) {
        f->open.is_tied = true;
        return;
    }
    Mention *so_far = census_mention(&f->passed, mention->variable);
    f->live += so_far->count == 0;
    so_far->count += mention->count;
    f->live -= so_far->count == all->count;
}

static void stretch_extend(Stretch *stretch, Stretch more)
{
    APPEND(stretch->surveys, more.surveys);
    stretch->cost += more.cost;
    stretch->orders += more.orders;
    stretch->is_busy |= more.is_busy;
    stretch->is_tied |= more.is_tied;
}

static bool can_move(Stretch stretch)
{
    return stretch.is_busy && !stretch.is_tied;
}

/* Neighbours that can move are joined, such as a loop over whole vectors and the step after it. */
static Stretches stretches_of(Outliner *o, Surveys surveys, bool pins_arrays)
{
    StretchFinder f = {o, pins_arrays, census_of_surveys(surveys)};
    Stretches found = {0};
    EACH (own, surveys) {
        stretch_extend(&f.open, (Stretch){LIST(Surveys, own), own->cost, own->orders, own->is_busy,
                                          own->names_a_parameter || own->breaks});
        EACH (mention, own->open)
            if (is_pinned(&f, mention.variable))
                pass_pinned(&f, &mention);
        if (f.live > 0)
            continue;
        if (found.count > 0 && can_move(LAST(found)) && can_move(f.open) &&
            LAST(found).cost + f.open.cost <= LARGE)
            stretch_extend(&LAST(found), f.open);
        else
            PUSH(found, f.open);
        f.open = (Stretch){0};
    }
    return found;
}

/* A small array that outlives many nests is not worth keeping them together. */
static Stretches cold_stretches_of(Outliner *o, Surveys surveys)
{
    enum { MANY_ORDERS = 20 };
    Stretches found = {0};
    EACH (stretch, stretches_of(o, surveys, true))
        APPEND(found, stretch.is_tied || stretch.orders >= MANY_ORDERS
                          ? stretches_of(o, stretch.surveys, false)
                          : LIST(Stretches, stretch));
    return found;
}

/* ---- Choosing the pieces ---- */

typedef struct {
    ImpStm *guard; /* the innermost */
    bool is_cold;
} OutlineSite;

/* Of a driver or a long branch in cold code, only the loops inside need go. */
static bool is_worth_moving(Stretch stretch, OutlineSite site)
{
    if (!site.is_cold)
        return WORTH_A_CALL <= stretch.cost && stretch.cost <= LARGE;
    bool is_branch = stretch.surveys.count == 1 && stretch.surveys.at[0]->stm->kind == STM_IF;
    return stretch.orders < DRIVER_ORDERS && !(is_branch && stretch.cost >= SMALL);
}

/* Gives what stands in the place of the surveyed statements. */
static ImpStms outline_within(Outliner *o, Surveys surveys, OutlineSite site)
{
    ImpStms stms = {0};
    EACH (stretch, site.is_cold ? cold_stretches_of(o, surveys) : stretches_of(o, surveys, true)) {
        ImpStms own = {0};
        EACH (survey, stretch.surveys)
            PUSH(own, survey->stm);
        if (can_move(stretch) && is_worth_moving(stretch, site)) {
            Routine *piece = call_piece(o, own, site.guard, &(Imp){&stms});
            if (stretch.cost > LARGE)
                APPEND(o->pieces, routine_outline(piece, false));
            PUSH(o->pieces, piece);
            continue;
        }
        APPEND(stms, own);
        if (!stretch.is_busy || (!site.is_cold && stretch.cost < WORTH_A_CALL))
            continue;
        EACH (survey, stretch.surveys) {
            ImpStm *stm = survey->stm;
            bool is_cold = site.is_cold && (!imp_is_loop(stm) || stretch.orders >= DRIVER_ORDERS);
            OutlineSite inner = {stm->kind == STM_GUARD ? stm : site.guard, is_cold};
            stm->body = outline_within(o, survey->body, inner);
            stm->otherwise = outline_within(o, survey->otherwise, inner);
        }
    }
    return stms;
}

Routines routine_outline(Routine *routine, bool runs_once)
{
    if (imp_cost(routine->body) < (runs_once ? SMALL : LARGE))
        return (Routines){0};
    Outliner o = {routine->status};
    ImpStms all = routine->body, others = {0};
    EACH (stm, all) {
        if (stm->kind == STM_ARRAY)
            id_map_put(&o.arrays, stm->target->id, stm);
        else
            PUSH(others, stm);
    }
    o.whole = census_of(others);
    bool is_cold =
        runs_once || (routine->kind == ROUTINE_FUNCTION && o.whole->orders >= DRIVER_ORDERS);
    EACH (stm, all)
        if (stm->kind == STM_GUARD && o.whole->is_busy)
            stm->body =
                outline_within(&o, surveys_of(stm->body, o.whole), (OutlineSite){stm, is_cold});
    routine->body = (ImpStms){0};
    EACH (stm, all)
        if (stm->kind != STM_ARRAY || id_map_get(&o.arrays, stm->target->id))
            PUSH(routine->body, stm);
    const Census *left = is_cold && o.pieces.count > 0 ? census_of(routine->body) : o.whole;
    is_cold = is_cold && !left->is_busy;
    routine->is_driver = is_cold && left->orders >= DRIVER_ORDERS;
    routine->is_cold = is_cold && !routine->is_driver;
    return o.pieces;
}
