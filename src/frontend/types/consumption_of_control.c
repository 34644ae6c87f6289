/* The consumption of branches, of which one runs, and of loops, whose body runs many times. */
#include "frontend/types/consumption.h"

/* ---- Branches ---- */

/* A root that one branch consumes lives on in the result of another, under a new identity. */
static Roots survivors(Roots roots, int visit)
{
    Roots alive = {0};
    EACH (root, roots) {
        if (root->consumed && root->visit != visit) {
            root->visit = visit;
            root->heir = root_new(ROOT_OWNED, root->name, root->location);
        }
        alive = roots_union(alive, LIST(Roots, root->consumed ? root->heir : root));
    }
    return alive;
}

Leaves tracker_branches(Tracker *t, const AstTerm *term)
{
    Leaves subject = tracker_evaluate(t, term->parts.at[0]),
           result = leaves_spread(term->ty, (Roots){0});
    Roots killed = {0};
    VEC(const Location *) places = {0};
    int before = t->killed.count;
    for (int i = 1; i < term->parts.count; i++) {
        if (term->kind == TERM_MATCH)
            tracker_bind(t, term->cases.at[i - 1], subject);
        Leaves value = tracker_evaluate(t, term->parts.at[i]);
        EACH_INDEX (j, result)
            result.at[j].roots = roots_union(result.at[j].roots, value.at[j].roots);
        while (t->killed.count > before) {
            PUSH(killed, POP(t->killed));
            PUSH(places, LAST(killed)->consumed);
            LAST(killed)->consumed = NULL;
        }
    }
    EACH_INDEX (i, killed) {
        if (!killed.at[i]->consumed)
            PUSH(t->killed, killed.at[i]);
        killed.at[i]->consumed = places.at[i];
        t->deaths++;
    }
    int visit = level_next();
    if (killed.count)
        EACH_SLOT (leaf, result)
            leaf->roots = survivors(leaf->roots, visit);
    return result;
}

/* ---- Loops ---- */

/* A part of the state may be consumed unless it has an annotation without a `*`. */
static Bools may_be_consumed(const Pattern *pattern)
{
    if (pattern->kind == PATTERN_ASCRIBE)
        return ownership_flatten(pattern_ownership(pattern), pattern->ty);
    if (pattern->kind != PATTERN_RECORD)
        return ownership_flatten(&OWN_WHOLE, pattern->ty);
    Bools owned = {0};
    EACH (label, ty_body(pattern->ty)->labels)
        APPEND(owned, may_be_consumed(pattern->parts.at[labels_find(pattern->labels, label)]));
    return owned;
}

/* The loop consumes the parts of its state that the body consumes or, if there are none, those that
 * have a `*`; and those that the body moves into their place. */
static Bools consumed_state(const Pattern *pattern, Leaves state, Leaves next)
{
    const Ownership *declared = pattern_ownership(pattern);
    EACH (root, leaves_roots(state))
        declared = root->consumed ? NULL : declared;
    Bools consumed = ownership_flatten(declared, pattern->ty);
    for (bool changed = true; changed;) {
        changed = false;
        Roots moved = {0};
        EACH_INDEX (i, next)
            if (consumed.at[i])
                moved = roots_union(moved, next.at[i].roots);
        EACH_INDEX (i, state) {
            Roots own = state.at[i].roots;
            if (!consumed.at[i] && own.count && (own.at[0]->consumed || roots_common(own, moved)))
                changed = consumed.at[i] = true;
        }
    }
    return consumed;
}

/* A copy on every trip would be the slow way out, where a `*` is all that is missing. */
static Details hint_for_escape(const Tracker *t, Root *root)
{
    for (int i = t->loose_calls.count - 1; i >= 0; i--)
        if (roots_common(t->loose_calls.at[i].captured, LIST(Roots, root)))
            return detail_hint("put a `*` on the result type of `%s`, if that never returns %s; "
                               "otherwise `copy` the next value",
                               t->loose_calls.at[i].function->name, root_text(root));
    return copy_hint("`copy` the next value", (Location){0});
}

static void check_next_state(const Tracker *t, const AstTerm *loop, Leaves next, int index,
                             Roots own)
{
    Location location = value_location(loop->parts.at[2]);
    EACH (root, next.at[index].roots)
        if (root_is_global(root) || root->level < t->frame.level)
            user_error_with(location, hint_for_escape(t, root),
                            "the loop consumes %s, but its next value shares memory with %s, which "
                            "is bound outside the loop",
                            root_text(own.at[0]), root_text(root));
    if (leaves_shared(next, index))
        user_error_with(location, copy_hint("`copy` the next value", (Location){0}),
                        "the loop consumes %s, but its next value shares memory with another part "
                        "of the state",
                        root_text(own.at[0]));
}

/* A part that is not consumed may end up as anything that can reach it through the state. */
static Leaves final_state(Leaves initial, Leaves state, Leaves next, Bools consumed)
{
    Leaves result = ZEROED(Leaves, state.count);
    for (bool changed = true; changed;) {
        changed = false;
        EACH_INDEX (i, result) {
            if (consumed.at[i] || state.at[i].roots.count == 0)
                continue;
            Roots roots = roots_union(initial.at[i].roots, next.at[i].roots);
            EACH_INDEX (j, state)
                if (roots_common(state.at[j].roots, next.at[i].roots))
                    roots = roots_union(roots, result.at[j].roots);
            changed |= roots.count > result.at[i].roots.count;
            result.at[i].roots = roots;
        }
    }
    return result;
}

static void consume_initial_state(Tracker *t, const AstTerm *loop, Leaves initial, Bools consumed)
{
    Leaves taken = {0}, kept = {0};
    EACH_INDEX (i, initial)
        PUSH(*(consumed.at[i] ? &taken : &kept), initial.at[i]);
    tracker_consume_apart(t, taken, loop->parts.at[0]);
    roots_require_alive(leaves_roots(kept), loop->parts.at[0]);
}

Leaves tracker_loop(Tracker *t, const AstTerm *term)
{
    AstTerm *source = term->parts.at[1];
    Pattern *element = term->loop.element;
    Leaves initial = tracker_evaluate(t, term->parts.at[0]);
    Roots traversed = element ? leaves_roots(tracker_evaluate(t, source)) : (Roots){0};
    if (term->loop.kind == LOOP_EACH && traversed.count == 0)
        traversed = LIST(Roots, root_new(ROOT_OWNED, element->text, element->location));
    RepeatedBody outer = t->frame;
    int killed = t->killed.count, first_capture = t->captures.count;
    t->frame = (RepeatedBody){level_next(), "the loop"};
    Leaves state = tracker_bind_parameter(t, term->loop.state, may_be_consumed(term->loop.state));
    if (element)
        tracker_bind(t, element, leaves_spread(element->ty, traversed));
    else
        tracker_evaluate(t, source);
    Leaves next = tracker_evaluate(t, term->parts.at[2]);
    Bools consumed = consumed_state(term->loop.state, state, next);
    EACH_INDEX (i, state)
        if (consumed.at[i] && state.at[i].roots.count)
            check_next_state(t, term, next, i, state.at[i].roots);
    while (t->killed.count > killed)
        POP(t->killed)->consumed = NULL;
    __auto_type captures = CLONE(DROP(t->captures, first_capture));
    tracker_leave_frame(t, outer, first_capture);
    consume_initial_state(t, term, initial, consumed);
    roots_require_alive(traversed, source);
    EACH (capture, captures)
        roots_require_alive(capture.roots, capture.name);
    EACH (root, leaves_roots(state))
        root->kind = ROOT_OWNED;
    return final_state(initial, state, next, consumed);
}
