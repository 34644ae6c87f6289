/* A C compiler takes more than linear time over a function, and only one core. So the loops of a
 * large routine become routines of their own:
 *
 *     s = 0                          s = 0
 *     for i < n: s += f(a, i)   =>   status = piece(a, n, &s); if status: leave
 *     ...                            ...
 *                                    piece(a, n, *out): s = *out; for i < n: s += f(a, i); *out = s
 *
 * Numbers, addresses and blocks are copied in and out. Vectors and private arrays are pinned: they
 * must stay in registers, so a piece has all the mentions of one or none. */
#include "backends/imp/outline.h"

#include "support/map.h"

/* Costs. A routine that is called often is cut only if it is LARGE, and then into pieces so long
 * that a call is nothing beside them. */
enum { SMALL = 600, LARGE = 6000, WORTH_A_CALL = 300 };

static void add_cost(Term term, bool declared, void *cost)
{
    enum { ELEMENTARY = 200 };
    (void)declared;
    *(int *)cost += term_elementary_function(term) ? ELEMENTARY : 1;
}

int imp_cost(ImpStms stms)
{
    int cost = 0;
    imp_each_term(stms, add_cost, &cost);
    return cost;
}

/* ---- What statements mention ---- */

typedef struct {
    Term variable;
    int count;
    bool is_declared, is_changed;
} Mention;

typedef struct {
    IdMap by_id;
    VEC(Mention *) mentions; /* in order of appearance */
    bool is_busy;            /* has a loop or a vector */
    bool is_tied;            /* to its routine or its loop, by a parameter or a `break` */
} Census;

static bool is_pinned(Term variable)
{
    ImpType type = variable->type;
    return type.kind == IMP_VECTOR || (type.kind == IMP_ADDRESS && type.space == SPACE_PRIVATE);
}

static Mention *mention_of(Census *census, Term variable)
{
    Mention *mention = id_map_get(&census->by_id, variable->id);
    if (!mention) {
        id_map_put(&census->by_id, variable->id, mention = NEW(Mention, variable));
        PUSH(census->mentions, mention);
    }
    return mention;
}

static bool names_a_parameter(Term term)
{
    if (term->kind == TERM_INTRINSIC)
        return !(INTRINSIC_INFO[term->intrinsic].routines & 1U << ROUTINE_PIECE);
    if (term->kind == TERM_SYMBOL)
        return term->type.kind != IMP_WORD && term->arguments.count == 0;
    return term->kind == TERM_VARIABLE && term->is_output;
}

static void count_term(Term term, bool declared, void *context)
{
    Census *census = context;
    census->is_tied |= names_a_parameter(term);
    census->is_busy |= term->type.kind == IMP_VECTOR;
    if (term->kind == TERM_REFERENCE && term->arguments.at[0]->kind == TERM_VARIABLE)
        mention_of(census, term->arguments.at[0])->is_changed = true;
    if (term->kind == TERM_VARIABLE) {
        mention_of(census, term)->count++;
        mention_of(census, term)->is_declared |= declared;
    }
}

static bool is_loop(const ImpStm *stm)
{
    return stm->kind == STM_FOR || stm->kind == STM_FOREVER;
}

static void count_control(Census *census, ImpStms stms, bool in_loop)
{
    EACH (stm, stms) {
        census->is_busy |= is_loop(stm);
        census->is_tied |= stm->kind == STM_BREAK && !in_loop;
        if (stm->kind == STM_ASSIGN && stm->target->kind == TERM_VARIABLE)
            mention_of(census, stm->target)->is_changed = true;
        count_control(census, stm->body, in_loop || is_loop(stm));
        count_control(census, stm->otherwise, in_loop);
    }
}

static Census *census_of(ImpStms stms)
{
    Census *census = NEW(Census, 0);
    imp_each_term(stms, count_term, census);
    count_control(census, stms, false);
    return census;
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
    return mention->count < mention_of(o->whole, mention->variable)->count;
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
static ImpStms take_free_variables(Outliner *o, PieceCall *call, ImpStms stms)
{
    ImpStms copies = {0};
    EACH (mention, census_of(stms)->mentions) {
        Term variable = mention->variable;
        if (mention->is_declared || variable->id == o->status->id)
            continue;
        if (is_pinned(variable)) {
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
static ImpStms give_declared(Outliner *o, PieceCall *call, ImpStms stms, Imp *caller)
{
    Census *census = census_of(stms);
    ImpStms copies = {0};
    EACH (stm, stms) {
        if (stm->kind == STM_DECLARE &&
            is_mentioned_elsewhere(o, mention_of(census, stm->target))) {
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
    ImpStms changed = take_free_variables(o, &call, stms);
    ImpStms declared = give_declared(o, &call, stms, caller);
    ImpStm *own_guard = imp_emit(&piece, (ImpStm){STM_GUARD, .body = CONCAT(stms, declared)});
    redirect_leaves(stms, guard, own_guard);
    APPEND(call.routine->body, changed);
    imp_emit(&piece, (ImpStm){STM_RETURN, .value = o->status});

    imp_assign(caller, o->status, term_call(call.routine, call.arguments));
    IMP_IF (caller, o->status)
        imp_leave(caller, guard);
    return call.routine;
}

/* ---- Choosing the pieces ---- */

/* Statements between two places that no pinned variable crosses. */
typedef struct {
    ImpStms stms;
    int cost;
    bool is_busy, is_tied;
} Stretch;

typedef VEC(Stretch) Stretches;

/* Counts a statement's mentions off those that are left in its list, and gives the change in the
 * number of pinned variables that are live. One that is mentioned outside the list ties it. */
static int pass_over(Outliner *o, Census *list, Census *passed, ImpStms stm, Stretch *stretch)
{
    Census *own = census_of(stm);
    int live = 0;
    EACH (mention, own->mentions) {
        Term variable = mention->variable;
        if (!is_pinned(variable))
            continue;
        const Mention *all = mention_of(list, variable);
        bool is_ours = all->is_declared || id_map_get(&o->arrays, variable->id);
        if (!is_ours || is_mentioned_elsewhere(o, all)) {
            stretch->is_tied = true;
            continue;
        }
        Mention *so_far = mention_of(passed, variable);
        live += so_far->count == 0;
        so_far->count += mention->count;
        live -= so_far->count == all->count;
    }
    APPEND(stretch->stms, stm);
    stretch->cost += imp_cost(stm);
    stretch->is_busy |= own->is_busy;
    stretch->is_tied |= own->is_tied;
    return live;
}

static bool can_move(Stretch stretch)
{
    return stretch.is_busy && !stretch.is_tied;
}

/* Neighbours that can move are joined, as are the loop over whole vectors and the one for the rest.
 */
static Stretches stretches_of(Outliner *o, ImpStms stms)
{
    Census *list = census_of(stms), passed = {0};
    Stretches stretches = {0};
    Stretch next = {0};
    int live = 0;
    EACH_INDEX (i, stms) {
        live += pass_over(o, list, &passed, SLICE(stms, i, i + 1), &next);
        if (live > 0)
            continue;
        if (stretches.count > 0 && can_move(LAST(stretches)) && can_move(next) &&
            LAST(stretches).cost + next.cost <= LARGE) {
            APPEND(LAST(stretches).stms, next.stms);
            LAST(stretches).cost += next.cost;
        } else {
            PUSH(stretches, next);
        }
        next = (Stretch){0};
    }
    return stretches;
}

typedef struct {
    ImpStm *guard; /* the innermost */
    bool runs_once;
} OutlineSite;

/* Of a long branch that runs once, only the loops need go. */
static bool is_worth_moving(Stretch stretch, OutlineSite site)
{
    if (site.runs_once)
        return stretch.stms.count > 1 || stretch.stms.at[0]->kind != STM_IF || stretch.cost < SMALL;
    return WORTH_A_CALL <= stretch.cost && stretch.cost <= LARGE;
}

static void outline_within(Outliner *o, ImpStms *stms, OutlineSite site)
{
    Stretches stretches = stretches_of(o, *stms);
    *stms = (ImpStms){0};
    EACH (stretch, stretches) {
        if (can_move(stretch) && is_worth_moving(stretch, site)) {
            Routine *piece = call_piece(o, stretch.stms, site.guard, &(Imp){stms});
            if (stretch.cost > LARGE)
                APPEND(o->pieces, routine_outline(piece, false));
            PUSH(o->pieces, piece);
            continue;
        }
        APPEND(*stms, stretch.stms);
        if (!stretch.is_busy || (!site.runs_once && stretch.cost < WORTH_A_CALL))
            continue;
        EACH (stm, stretch.stms) {
            OutlineSite inner = {stm->kind == STM_GUARD ? stm : site.guard,
                                 site.runs_once && !is_loop(stm)};
            outline_within(o, &stm->body, inner);
            outline_within(o, &stm->otherwise, inner);
        }
    }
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
    EACH (stm, all)
        if (stm->kind == STM_GUARD)
            outline_within(&o, &stm->body, (OutlineSite){stm, runs_once});
    routine->body = (ImpStms){0};
    EACH (stm, all)
        if (stm->kind != STM_ARRAY || id_map_get(&o.arrays, stm->target->id))
            PUSH(routine->body, stm);
    routine->is_cold = runs_once && !census_of(routine->body)->is_busy;
    return o.pieces;
}
