#include "frontend/types/index.h"

static bool is_open(const NameIndex *index)
{
    return index && !index->is_complete;
}

/* One place can both use a name and bind it, as in `let xs[i] = x`. */
static int64_t place_key(Location at, bool binds)
{
    return ((int64_t)at.line << 32) + 2 * (int64_t)at.column + binds;
}

const NameOccurrence *index_use_at(const NameIndex *index, Location name)
{
    return id_map_get(&index->by_place, place_key(name, false));
}

static void note(NameIndex *index, NameOccurrence occurrence)
{
    int64_t place = place_key(occurrence.location, occurrence.binds);
    if (!occurrence.location.source)
        return;
    if (!id_map_get(&index->by_place, place)) {
        PUSH(index->occurrences, NEW_ARRAY(NameOccurrence, 1));
        id_map_put(&index->by_place, place, LAST(index->occurrences));
    }
    *(NameOccurrence *)id_map_get(&index->by_place, place) = occurrence;
}

void index_use(NameIndex *index, WrittenName name, const Binding *binding)
{
    if (is_open(index))
        note(index, (NameOccurrence){name.location, binding});
}

void index_bind(NameIndex *index, const Binding *binding)
{
    if (is_open(index))
        note(index, (NameOccurrence){binding_place(binding), binding, true});
}

void index_link(NameIndex *index, const Binding *required, const Binding *provided)
{
    if (is_open(index))
        PUSH(index->links, {required, provided});
}

Declared *index_declare(NameIndex *index, const Scope *scope, const Declaration *declaration)
{
    Declared *declared = NEW(Declared, declaration);
    if (is_open(index)) {
        declared->scope = scope_freeze(scope);
        PUSH(index->declared, declared);
    }
    return declared;
}

Location binding_place(const Binding *binding)
{
    return name_within(binding->location, binding->name).location;
}
