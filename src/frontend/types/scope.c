#include "frontend/types/scope.h"

#include "frontend/types/index.h"
#include "support/ambient.h"

#include <ctype.h>
#include <string.h>

bool module_is_functor(const Module *module)
{
    return module->term || module->signature;
}

void module_add(Module *module, Binding binding)
{
    binding.position = module->bindings.count;
    binding.shadowed = string_map_get(&module->latest[binding.space], binding.name);
    PUSH(module->bindings, duplicate(&binding, sizeof binding));
    string_map_put(&module->latest[binding.space], binding.name, LAST(module->bindings));
}

void module_truncate(Module *module, int count)
{
    while (module->bindings.count > count) {
        const Binding *binding = POP(module->bindings);
        string_map_put(&module->latest[binding->space], binding->name, binding->shadowed);
    }
}

static const Binding *find_visible(const Module *module, int visible, bool from_outside,
                                   Namespace space, const char *name)
{
    const Binding *binding = string_map_get(&module->latest[space], name);
    while (binding && (binding->position >= visible || (from_outside && binding->local)))
        binding = binding->shadowed;
    return binding;
}

const Binding *module_find(const Module *module, Namespace space, const char *name)
{
    return find_visible(module, INT_MAX, true, space, name);
}

Scope *scope_new(const Scope *outer)
{
    return NEW(Scope, outer, NEW_ARRAY(Module, 1), INT_MAX, .index = outer ? outer->index : NULL);
}

const Scope *scope_of_exports(const Scope *outer, const Module *module)
{
    return NEW(Scope, outer, (Module *)module, INT_MAX, true, .index = outer ? outer->index : NULL);
}

const Scope *scope_freeze(const Scope *scope)
{
    Scope *frozen = duplicate(scope, sizeof *scope);
    if (frozen->visible == INT_MAX)
        frozen->visible = scope->module->bindings.count;
    return frozen;
}

const Binding *scope_find(const Scope *scope, Namespace space, const char *name)
{
    const Binding *binding = NULL;
    for (; scope && !binding; scope = scope->outer)
        binding = find_visible(scope->module, scope->visible, scope->from_outside, space, name);
    return binding;
}

const Scope *lexical_scope(const Lexical *lexical)
{
    if (lexical->global)
        return lexical->global;
    const Scope *outer = lexical_scope(lexical->outer);
    if (lexical->opened)
        return scope_of_exports(outer, lexical->opened);
    if (!lexical->outer->local)
        outer = scope_new(outer);
    module_add(outer->module, *lexical->local);
    return outer;
}

Bindings scope_bindings(const Scope *scope)
{
    Bindings bindings = {0};
    for (const Scope *level = scope; level; level = level->outer)
        EACH (binding, level->module->bindings)
            if (scope_find(scope, binding->space, binding->name) == binding)
                PUSH(bindings, binding);
    return bindings;
}

/* ---- Paths to types ---- */

static const Scope *scope_of_members(const Binding *binding)
{
    return binding && binding->module ? scope_of_exports(NULL, binding->module) : NULL;
}

const TypeName *scope_find_type(const Scope *scope, const char *written)
{
    Strings path = string_split(written, ".");
    EACH (name, TAKE(path, path.count - 1))
        scope = scope_of_members(scope_find(scope, NAMESPACE_TERM, name));
    const Binding *binding = scope_find(scope, NAMESPACE_TYPE, LAST(path));
    return binding ? binding->type : NULL;
}

const char *scope_type_path(const Scope *scope, const TypeName *type, const char *written)
{
    typedef struct {
        const Scope *scope;
        const char *prefix;
    } Place;
    VEC(Place) queue = {0};
    IdMap seen = {0};
    if (scope_find_type(scope, written) == type)
        return written;
    PUSH(queue, {scope, ""});
    for (int i = 0; i < queue.count; i++) {
        Place place = queue.at[i];
        EACH (binding, scope_bindings(place.scope)) {
            if (binding->type == type)
                return format("%s%s", place.prefix, binding->name);
            if (!binding->module || id_map_get(&seen, (intptr_t)binding->module))
                continue;
            id_map_put(&seen, (intptr_t)binding->module, binding);
            PUSH(queue, {scope_of_members(binding), format("%s%s.", place.prefix, binding->name)});
        }
    }
    return NULL;
}

/* ---- Suggestions ---- */

/* Counts insertions, deletions, changes and swaps of neighbours. Case makes no difference. */
static int edit_distance(const char *a, const char *b)
{
    int rows = (int)strlen(a) + 1, columns = (int)strlen(b) + 1;
    int(*cost)[columns] = allocate_plain((size_t)rows * sizeof *cost);
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < columns; j++) {
            int best = i + j;
            if (i && j) {
                best = cost[i - 1][j - 1] + (tolower(a[i - 1]) != tolower(b[j - 1]));
                best = cost[i - 1][j] < best ? cost[i - 1][j] + 1 : best;
                best = cost[i][j - 1] < best ? cost[i][j - 1] + 1 : best;
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = cost[i - 2][j - 2] < best ? cost[i - 2][j - 2] + 1 : best;
            cost[i][j] = best;
        }
    }
    return cost[rows - 1][columns - 1];
}

Details spelling_hint(WrittenName written, Strings candidates)
{
    const char *name = written.text;
    enum { LONGEST = 200 };
    const char *best = NULL;
    int limit = (int)strlen(name) / 3 + 1;
    EACH (candidate, candidates) {
        if (strlen(name) > LONGEST || strlen(candidate) > LONGEST)
            continue;
        int distance = edit_distance(name, candidate);
        if (distance < limit) {
            best = candidate;
            limit = distance;
        }
    }
    if (!best)
        return (Details){0};
    Details hint = detail_hint("did you mean `%s`?", best);
    return written.location.source ? CONCAT(hint, detail_fix(FIX_RENAME, written.location, best))
                                   : hint;
}

/* None once a file has had many errors, since each search takes time in proportion to the file. */
static Strings visible_names(const Scope *scope, Namespace space)
{
    enum { MOST_SEARCHES = 100 };
    Strings names = {0};
    if (++ambient->warnings.spellings_sought > MOST_SEARCHES)
        return names;
    EACH (binding, scope_bindings(scope))
        if (binding->space == space)
            PUSH(names, binding->name);
    return names;
}

/* ---- Lookups that must succeed ---- */

static const char *const NAMESPACE_NOUNS[NAMESPACE_COUNT] = {"name", "type", "module type"};

void give_up_silently(void)
{
    user_errors((Diagnostics){0});
}

bool binding_is_broken(const Binding *binding)
{
    return !binding->value && !binding->module && !binding->type && !binding->signature;
}

static const Binding *use(const Scope *scope, WrittenName name, const Binding *binding)
{
    index_use(scope->index, name, binding);
    if (binding_is_broken(binding))
        give_up_silently();
    return binding;
}

const Binding *module_member(const Scope *scope, const Module *module, const char *path,
                             Namespace space, WrittenName name, Location location)
{
    if (!module)
        user_error(location, "`%s` is a value, not a module", path);
    if (module_is_functor(module))
        user_error(location, "`%s` is a parametric module, and has no members until it is applied",
                   path);
    const Binding *binding = module_find(module, space, name.text);
    if (!binding) {
        bool is_local = find_visible(module, INT_MAX, false, space, name.text);
        user_error_with(
            location,
            is_local ? detail_hint("it is local to the module")
                     : spelling_hint(name, visible_names(scope_of_exports(NULL, module), space)),
            "the module `%s` has no %s `%s`", path, NAMESPACE_NOUNS[space], name.text);
    }
    return use(scope, name, binding);
}

static const Binding *lookup_name(const Scope *scope, Namespace space, WrittenName name,
                                  Location location)
{
    const Binding *binding = scope_find(scope, space, name.text);
    if (!binding)
        user_error_with(location, spelling_hint(name, visible_names(scope, space)),
                        "unknown %s `%s`", NAMESPACE_NOUNS[space], name.text);
    return use(scope, name, binding);
}

const Binding *scope_lookup(const Scope *scope, Namespace space, Strings path, Location location)
{
    const Binding *binding = NULL;
    Location rest = location;
    EACH_INDEX (i, path) {
        WrittenName name = name_within(rest, path.at[i]);
        Namespace here = i == path.count - 1 ? space : NAMESPACE_TERM;
        binding = binding ? module_member(scope, binding->module, string_join(TAKE(path, i), "."),
                                          here, name, location)
                          : lookup_name(scope, here, name, location);
        rest = location_span(location_end(name.location), location);
    }
    return binding;
}
