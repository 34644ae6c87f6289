/* The consumption of names, functions, calls and updates. */
#include "frontend/types/consumption.h"

/* ---- Using and consuming ---- */

Details copy_hint(const char *hint, Location term)
{
    return CONCAT(detail_hint("%s", hint), detail_fix(FIX_APPLY, term, "copy"));
}

void roots_require_alive(Roots roots, const AstTerm *user)
{
    EACH (root, roots) {
        if (!root->consumed)
            continue;
        const char *subject =
            user->kind == TERM_NAME ? format("`%s`", user->name.text) : "this value";
        Details details = CONCAT(copy_hint("consume a `copy` instead", *root->consumed),
                                 detail_note(*root->consumed, "it is consumed here"));
        if (string_equal(subject, root_text(root)))
            user_error_with(user->location, details, "%s is used after it has been consumed",
                            subject);
        user_error_with(user->location, details,
                        "%s is used after it has been consumed: it shares memory with %s", subject,
                        root_text(root));
    }
}

static void require_consumable(const Tracker *t, const Root *root, Location location)
{
    const char *reason = root_is_global(root)           ? "a global constant"
                         : root->level < t->frame.level ? format("bound outside %s", t->frame.noun)
                         : root->kind == ROOT_OBSERVED  ? "a parameter whose type has no `*`"
                                                        : NULL;
    if (reason)
        user_error_with(location,
                        CONCAT(copy_hint("consume a `copy` instead", location),
                               detail_note(root->location, "it is bound here")),
                        "this consumes %s, which is %s", root_text(root), reason);
}

static void consume(Tracker *t, Roots roots, const AstTerm *term)
{
    roots_require_alive(roots, term);
    EACH (root, roots) {
        require_consumable(t, root, term->location);
        root->consumed = &term->location;
        PUSH(t->killed, root);
        t->deaths++;
    }
}

void tracker_consume_apart(Tracker *t, Leaves leaves, const AstTerm *term)
{
    EACH_INDEX (i, leaves)
        if (leaves_shared(leaves, i))
            user_error_with(term->location, detail_hint("`copy` one of them"),
                            "this value is consumed, but two of its parts share memory with %s",
                            root_text(leaves_shared(leaves, i)));
    consume(t, leaves_roots(leaves), term);
}

/* A function may be called many times, so making one must not use anything up. */
static Leaves track_operand(Tracker *t, AstTerm *term)
{
    int before = t->killed.count;
    Leaves value = tracker_evaluate(t, term);
    if (t->killed.count > before && ty_holds_function(term->ty, false))
        user_error_with(
            term->location, detail_note(*LAST(t->killed)->consumed, "it is consumed here"),
            "this gives a function, so it cannot also consume %s", root_text(LAST(t->killed)));
    return value;
}

/* ---- Names and patterns ---- */

static bool holds_data(Ty *leaf)
{
    return leaf->kind != TY_FUNCTION && ty_has_memory(leaf);
}

static void define(Tracker *t, const Symbol *symbol, Leaves leaves)
{
    id_map_put(&t->locals, symbol->id, NEW(LocalAliases, leaves, t->deaths));
}

/* Gives a root of its own to each leaf that has memory and no root yet. */
static Leaves take_root(Leaves leaves, Ty *ty, RootKind kind, const Symbol *symbol)
{
    Tys types = leaves_types(ty);
    leaves = CLONE(leaves);
    EACH_INDEX (i, leaves)
        if (!leaves.at[i].roots.count && holds_data(types.at[i]))
            leaves.at[i].roots = LIST(Roots, root_new(kind, symbol->text, symbol->location));
    return leaves;
}

static Leaves field_of(Leaves record, Ty *ty, const char *label)
{
    int offset = leaves_offset(ty, label);
    return SLICE(record, offset, offset + leaves_count(ty_part(ty_body(ty), label)));
}

/* A size may be evaluated more than once. */
static void track_sizes(Tracker *t, const Annotation *annotation)
{
    RepeatedBody outer = t->frame;
    t->frame = (RepeatedBody){level_next(), "the size"};
    EACH (size, annotation->sizes)
        tracker_evaluate(t, size);
    t->frame = outer;
}

void tracker_bind(Tracker *t, const Pattern *pattern, Leaves value)
{
    if (pattern->kind == PATTERN_NAME)
        define(t, pattern->symbol, take_root(value, pattern->ty, ROOT_OWNED, pattern->symbol));
    if (pattern->kind == PATTERN_ASCRIBE)
        track_sizes(t, pattern->annotation);
    EACH_INDEX (i, pattern->parts) {
        const Pattern *part = pattern->parts.at[i];
        tracker_bind(
            t, part,
            pattern->kind == PATTERN_RECORD ? field_of(value, pattern->ty, pattern->labels.at[i])
            : pattern->kind == PATTERN_CONSTRUCT ? leaves_spread(part->ty, leaves_roots(value))
                                                 : value);
    }
}

/* The name that the pattern gives to each leaf, or else the pattern that ignores it. */
static Patterns leaf_patterns(Pattern *pattern)
{
    Patterns patterns = {0};
    if (pattern->kind == PATTERN_ASCRIBE)
        return leaf_patterns(pattern->parts.at[0]);
    if (pattern->kind == PATTERN_RECORD)
        EACH (label, ty_body(pattern->ty)->labels)
            APPEND(patterns, leaf_patterns(pattern->parts.at[labels_find(pattern->labels, label)]));
    else
        for (int count = leaves_count(pattern->ty); count > 0; count--)
            PUSH(patterns, pattern);
    return patterns;
}

Leaves tracker_bind_parameter(Tracker *t, Pattern *pattern, Bools owned)
{
    Tys types = leaves_types(pattern->ty);
    Patterns names = leaf_patterns(pattern);
    Leaves value = ZEROED(Leaves, types.count);
    EACH_INDEX (i, types)
        if (ty_has_memory(types.at[i]))
            value.at[i].roots = LIST(Roots, root_new(owned.at[i] ? ROOT_OWNED : ROOT_OBSERVED,
                                                     names.at[i]->text ? names.at[i]->text : "_",
                                                     names.at[i]->location));
    tracker_bind(t, pattern, value);
    return value;
}

/* A global function has captured nothing that could ever be consumed, and a constant with size
 * parameters is computed anew at each use. */
static Leaves global_value(const AstTerm *term)
{
    Tys types = leaves_types(term->ty);
    Leaves value = ZEROED(Leaves, types.count);
    const Symbol *symbol = term->name.symbol;
    EACH (parameter, symbol->scheme.parameters)
        if (parameter.is_size)
            return value;
    EACH_INDEX (i, types) {
        RootKind kind = ty_holds_array(types.at[i]) ? ROOT_GLOBAL : ROOT_ABSTRACT_GLOBAL;
        if (holds_data(types.at[i]))
            value.at[i].roots = LIST(Roots, root_new(kind, symbol->text, symbol->location));
    }
    return value;
}

static Leaves track_name(Tracker *t, const AstTerm *term)
{
    LocalAliases *local = id_map_get(&t->locals, term->name.symbol->id);
    if (!local)
        return global_value(term);
    Roots roots = leaves_roots(local->leaves);
    if (local->checked != t->deaths)
        roots_require_alive(roots, term);
    local->checked = t->deaths;
    if (roots.count && roots.at[0]->level < t->frame.level)
        PUSH(t->captures, {term, roots});
    return local->leaves;
}

/* ---- Functions ---- */

static void check_promise(const Definition *function, Leaves result, int index, int level)
{
    Location location = value_location(function->body);
    Details hint = copy_hint("return a `copy`, or drop the `*`", location);
    EACH (root, result.at[index].roots)
        if (root->kind != ROOT_OWNED || root->level < level)
            user_error_with(location, CONCAT(hint, detail_note(root->location, "it is bound here")),
                            "the result of %s is declared with `*`, but shares memory with %s",
                            definition_text(function), root_text(root));
    if (leaves_shared(result, index))
        user_error_with(location, hint,
                        "part of the result of %s is declared with `*`, but shares memory with "
                        "another part",
                        definition_text(function));
}

static bool is_fresh(Leaves result, int index, int level)
{
    EACH (root, result.at[index].roots)
        if (root->kind != ROOT_OWNED || root->level < level)
            return false;
    return !leaves_shared(result, index);
}

/* Callers assume that a result aliases at most the arguments and what the function captured. */
static void check_result(Definition *function, Leaves result, int level)
{
    Tys types = leaves_types(function->result_ty);
    Bools fresh = ownership_flatten(function->fresh, function->result_ty);
    EACH_INDEX (i, result) {
        if (types.at[i]->kind == TY_FUNCTION)
            continue;
        EACH (root, result.at[i].roots)
            if (root->kind == ROOT_GLOBAL && ty_holds_array(types.at[i]))
                user_error_with(value_location(function->body),
                                copy_hint("return a `copy`", (Location){0}),
                                "the result of %s shares memory with the global constant %s",
                                definition_text(function), root_text(root));
        if (fresh.at[i])
            check_promise(function, result, i, level);
        if (!function->result)
            fresh.at[i] = ty_has_memory(types.at[i]) && is_fresh(result, i, level);
    }
    if (!function->result)
        function->fresh = ownership_gather(fresh, function->result_ty);
}

Roots tracker_leave_frame(Tracker *t, RepeatedBody outer, int first_capture)
{
    Roots captured = {0};
    int kept = first_capture;
    EACH (capture, DROP(t->captures, first_capture)) {
        Roots older = capture.roots;
        while (older.count && LAST(older)->level > t->frame.level)
            older = TAKE(older, older.count - 1);
        captured = roots_union(captured, older);
        if (capture.roots.at[0]->level < outer.level)
            t->captures.at[kept++] = capture;
    }
    TRUNCATE(t->captures, kept);
    t->frame = outer;
    return captured;
}

static void check_constant(const Definition *constant)
{
    Tys types = leaves_types(constant->ty);
    Bools fresh = ownership_flatten(constant->fresh, constant->ty);
    EACH_INDEX (i, types)
        if (fresh.at[i] && holds_data(types.at[i]))
            user_error(constant->result->syntax->location,
                       "a constant is shared by all of its uses, so its type cannot have a `*`");
}

static Leaves track_function(Tracker *t, Definition *function)
{
    RepeatedBody outer = t->frame;
    int killed = t->killed.count, first_capture = t->captures.count;
    t->frame = (RepeatedBody){level_next(), "the function"};
    EACH (pattern, function->patterns)
        tracker_bind_parameter(t, pattern,
                               ownership_flatten(pattern_ownership(pattern), pattern->ty));
    if (function->result)
        track_sizes(t, function->result);
    Leaves result = tracker_evaluate(t, function->body);
    if (function->patterns.count)
        check_result(function, result, t->frame.level);
    else
        check_constant(function);
    TRUNCATE(t->killed, killed);
    return LIST(Leaves, {tracker_leave_frame(t, outer, first_capture), function});
}

/* What is not fresh may alias the function, the argument, and the other parts that are not. */
static Leaves result_of_call(Tracker *t, const AstTerm *call, Leaf callee, Ty *function,
                             Roots argument)
{
    const Definition *known = callee.function;
    bool completes = known && callee.given + 1 == known->patterns.count;
    const Ownership *promise = completes ? known->fresh : function->arrow.fresh;
    Ty *result = function->parts.at[1];
    Roots roots = roots_union(callee.roots, argument);
    if (roots.count == 0 && leaves_count(result) > 1)
        roots = LIST(Roots, root_new(ROOT_OWNED, NULL, call->location));
    Leaves leaves = leaves_spread(result, roots);
    Bools fresh = promise ? ownership_flatten(promise, result) : (Bools){0};
    EACH_INDEX (i, fresh)
        if (fresh.at[i])
            leaves.at[i].roots = (Roots){0};
    if (completes && known->name && roots_common(callee.roots, leaves_roots(leaves)))
        PUSH(t->loose_calls, {known, callee.roots});
    if (known && !completes)
        leaves.at[0] = (Leaf){roots, known, callee.given + 1};
    return leaves;
}

typedef VEC(Leaves) LeafLists;

/* The values of the parts, by position. Each must still be alive when the last has been evaluated.
 */
static LeafLists track_parts(Tracker *t, const AstTerm *term,
                             Leaves (*evaluate)(Tracker *, AstTerm *))
{
    LeafLists values = ZEROED(LeafLists, term->parts.count);
    int before = t->killed.count;
    EACH_INDEX (i, values) {
        int position = term_evaluation_position(term, i);
        values.at[position] = evaluate(t, term->parts.at[position]);
    }
    if (t->killed.count > before)
        EACH_INDEX (i, values)
            roots_require_alive(leaves_roots(values.at[i]), term->parts.at[i]);
    return values;
}

static void consume_argument(Tracker *t, const AstTerm *call, LeafLists values, int index)
{
    const AstTerm *argument = call->parts.at[index];
    Roots roots = leaves_roots(values.at[index]);
    EACH_INDEX (i, values) {
        const Root *shared = i == index ? NULL : roots_common(roots, leaves_roots(values.at[i]));
        if (shared)
            user_error_with(
                argument->location,
                CONCAT(copy_hint("`copy` one of them", argument->location),
                       detail_note(call->parts.at[i]->location, "this uses %s too",
                                   root_text(shared))),
                "this argument is consumed, but shares memory with another part of the call");
    }
    tracker_consume_apart(t, values.at[index], argument);
}

static Leaves track_call(Tracker *t, const AstTerm *call)
{
    LeafLists values = track_parts(t, call, track_operand);
    Leaves result = values.at[0];
    Ty *function = ty_body(call->parts.at[0]->ty);
    if (call->kind == TERM_SECTION)
        function = ty_body(function->parts.at[1]);
    for (int i = 1; i < values.count; i++, function = ty_body(function->parts.at[1])) {
        if (function->arrow.consumed)
            consume_argument(t, call, values, i);
        Roots argument = function->arrow.consumed ? (Roots){0} : leaves_roots(values.at[i]);
        if (call->kind == TERM_SECTION)
            return LIST(Leaves, {roots_union(result.at[0].roots, argument)});
        result = result_of_call(t, call, result.at[0], function, argument);
    }
    return result;
}

/* ---- Updates ---- */

static Leaves splice(Leaves whole, int offset, Leaves part)
{
    whole = CLONE(whole);
    EACH_INDEX (i, part)
        whole.at[offset + i] = part.at[i];
    return whole;
}

static Leaves track_update(Tracker *t, const AstTerm *term)
{
    AstTerm *target = term->parts.at[0], *value = term->parts.at[2];
    AstTerms steps = path_steps(term->parts.at[1]);
    int offset = 0;
    for (int i = 0; i < steps.count && steps.at[i]->kind == TERM_PROJECT; i++)
        offset += leaves_offset(steps.at[i]->parts.at[0]->ty, steps.at[i]->text);
    if (!update_is_in_place(term)) {
        Leaves record = tracker_evaluate(t, target);
        record = splice(record, offset, tracker_evaluate(t, value));
        roots_require_alive(leaves_roots(record), target);
        return record;
    }
    EACH (step, steps)
        EACH (subscript, DROP(step->parts, 1))
            tracker_evaluate(t, subscript);
    Roots written = leaves_roots(tracker_evaluate(t, value));
    Leaves whole = tracker_evaluate(t, target);
    roots_require_alive(written, value);
    if (roots_common(written, whole.at[offset].roots))
        user_error_with(value->location, copy_hint("write a `copy` of it", value->location),
                        "this value shares memory with the array that it is written to");
    consume(t, whole.at[offset].roots, target);
    whole = splice(whole, offset, ZEROED(Leaves, 1));
    roots_require_alive(leaves_roots(whole), target);
    return whole;
}

/* ---- Terms ---- */

static Leaves track_record(Tracker *t, const AstTerm *term)
{
    LeafLists values = track_parts(t, term, tracker_evaluate);
    Leaves leaves = {0};
    EACH (label, ty_body(term->ty)->labels)
        APPEND(leaves, values.at[labels_find(term->labels, label)]);
    return leaves;
}

Leaves tracker_evaluate(Tracker *t, AstTerm *term)
{
    AstTerm **parts = term->parts.at;
    Roots roots = {0};
    switch (term->kind) {
    case TERM_OMITTED:
    case TERM_SLICE:
        track_parts(t, term, tracker_evaluate);
        return (Leaves){0};
    case TERM_NAME:
        return track_name(t, term);
    case TERM_RECORD:
        return track_record(t, term);
    case TERM_PROJECT:
        return field_of(tracker_evaluate(t, parts[0]), parts[0]->ty, term->text);
    case TERM_UPDATE:
        return track_update(t, term);
    case TERM_APPLY:
    case TERM_SECTION:
        return track_call(t, term);
    case TERM_ASCRIBE:
    case TERM_COERCE:
        track_sizes(t, term->annotation);
        return tracker_evaluate(t, parts[0]);
    case TERM_ASSERT:
        tracker_evaluate(t, parts[0]);
        return tracker_evaluate(t, parts[1]);
    case TERM_ATTRIBUTE:
        return tracker_evaluate(t, parts[0]);
    case TERM_IF:
    case TERM_MATCH:
        return tracker_branches(t, term);
    case TERM_LET:
        tracker_bind(t, term->let.pattern, track_operand(t, parts[0]));
        return tracker_evaluate(t, parts[1]);
    case TERM_LET_FUNCTION:
        define(t, term->function->symbol, track_function(t, term->function));
        return tracker_evaluate(t, parts[0]);
    case TERM_LAMBDA:
        return track_function(t, term->function);
    case TERM_LOOP:
        return tracker_loop(t, term);
    case TERM_INDEX:
    case TERM_CONSTRUCT:
        EACH (value, track_parts(t, term, tracker_evaluate))
            roots = roots_union(roots, leaves_roots(value));
        return leaves_spread(term->ty, roots);
    default:
        track_parts(t, term, tracker_evaluate);
        return leaves_spread(term->ty, roots);
    }
}

void consumption_check(Definition *definition)
{
    track_function(&(Tracker){0}, definition);
    Ty *last = definition->ty;
    for (int i = 1; i < definition->patterns.count; i++)
        last = last->parts.at[1];
    if (definition->patterns.count)
        last->arrow.fresh = definition->fresh;
}
