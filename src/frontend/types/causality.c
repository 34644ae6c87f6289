/* Some terms cannot be evaluated without the sizes in their types: a polymorphic name, an empty
 * array, a constructor. This follows the order of evaluation, and makes sure that they have them.
 */
#include "frontend/types/steps.h"
#include "frontend/types/unify.h"

typedef struct {
    IdMap known;
    Symbols trail; /* the unknown sizes that have been computed, in that order */
    int own_ids;   /* where they start. An expression at a breakpoint may mention older sizes */
} Timeline;

static void visit(Timeline *t, const AstTerm *term);

static void learn(Timeline *t, Symbol *size)
{
    id_map_put(&t->known, size->id, size);
    PUSH(t->trail, size);
}

/* What was computed in a branch or a body is not there afterwards. */
static void forget(Timeline *t, int since)
{
    while (t->trail.count > since)
        id_map_put(&t->known, POP(t->trail)->id, NULL);
}

static void require(const Timeline *t, Ty *ty, Location location, const char *subject)
{
    EACH (leaf, ty_size_leaves(ty, ANYWHERE)) {
        const Symbol *size = leaf->kind == TERM_NAME ? leaf->name.symbol : NULL;
        if (!size || !size->origin || size->id < t->own_ids || id_map_get(&t->known, size->id))
            continue;
        Details details = detail_fact("its type", ty_text(ty));
        APPEND(details, detail_hint("compute the array of that size first, with `let`"));
        user_error_with(location, CONCAT(details, size_notes(LIST(AstTerms, leaf), false)),
                        "%s needs the size `%s` before it has been computed", subject, size->text);
    }
}

static void visit_function(Timeline *t, const Definition *function)
{
    int since = t->trail.count;
    EACH (pattern, function->patterns)
        require(t, pattern->ty, pattern->location, "this parameter");
    visit(t, function->body);
    forget(t, since);
}

static void visit_parts(Timeline *t, const AstTerm *term)
{
    bool branches = term->kind == TERM_IF || term->kind == TERM_MATCH;
    AstTerms parts = term_evaluation_order(term);
    if (term->kind == TERM_LAMBDA || term->kind == TERM_LET_FUNCTION)
        visit_function(t, term->function);
    EACH_INDEX (i, parts) {
        int since = t->trail.count;
        visit(t, parts.at[i]);
        if ((branches && i > 0) || (term->kind == TERM_LOOP && i == 2))
            forget(t, since);
    }
}

static const char *need_of(const AstTerm *term)
{
    switch (term->kind) {
    case TERM_NAME:
        return term->name.symbol->scheme.parameters.count ? "this name" : NULL;
    case TERM_ARRAY:
        return term->parts.count ? NULL : "this empty array";
    case TERM_HOLE:
        return "this hole";
    case TERM_CONSTRUCT:
        return "this constructor";
    case TERM_COERCE:
        return "this coercion";
    default:
        return NULL;
    }
}

/* A section is a function of the operand that it lacks, and the other may be evaluated inside. */
static void visit(Timeline *t, const AstTerm *term)
{
    if (term->kind == TERM_SECTION || (term->kind == TERM_APPLY && term->left_section))
        require(t, term->ty, term->location, "this section");
    visit_parts(t, term);
    EACH (size, term->unknowns)
        learn(t, size);
    if (term->as_size)
        learn(t, term->as_size);
    if (need_of(term))
        require(t, term->ty, term->location, need_of(term));
}

void causality_check(const Definition *definition)
{
    visit_function(&(Timeline){.own_ids = definition->symbol->id}, definition);
}
