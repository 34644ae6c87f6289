#include "backends/units.h"

#include "backends/c/elementary.h"
#include "backends/c/print.h"
#include "backends/imp/census.h"
#include "support/map.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* ---- Names ---- */

static uint32_t hash_string(const char *text)
{
    return (uint32_t)hash_mix(0, hash_bytes(text, strlen(text)));
}

/* Leaves out the digits, by which the compiler tells apart functions of one name. */
static const char *stem_of(const char *hint)
{
    enum { LONGEST = 40 };
    Text stem = {0};
    for (; *hint && stem.length < LONGEST; hint++)
        if (isalpha((unsigned char)*hint) || *hint == '_')
            text_write(&stem, hint, 1);
    return text_string(&stem);
}

static const char *new_name(StringMap *taken, const Routine *routine, const char *hint,
                            const char *code)
{
    const char *usual = format("kz_%s_%08" PRIx32 "%s", stem_of(hint), hash_string(code),
                               CLONE_SUFFIXES[routine->instruction_set]);
    const char *name = usual;
    for (int twin = 2; string_map_get(taken, name); twin++)
        name = format("%s_%d", usual, twin);
    string_map_put(taken, name, name);
    return name;
}

/* Functions may call each other in a circle, so their names are made while no routine has one. An
 * entry point's name in the source is enough to tell it from the others. */
static void name_functions(StringMap *taken, Routines routines)
{
    Strings names = {0};
    EACH (routine, routines) {
        PUSH(names, routine->name);
        routine->name = "";
    }
    EACH_INDEX (i, routines) {
        const Routine *routine = routines.at[i];
        if (routine->kind == ROUTINE_ENTRY)
            names.at[i] = new_name(taken, routine, names.at[i], names.at[i]);
        else if (routine->kind == ROUTINE_FUNCTION)
            names.at[i] = new_name(taken, routine, names.at[i], routine_code(routine).text);
    }
    EACH_INDEX (i, routines)
        routines.at[i]->name = names.at[i];
}

/* Floats gain from multiply-adds and rounding, and must all have the first or none. */
static void note_useful_set(Term term, bool declared, void *context)
{
    InstructionSet *useful = context;
    (void)declared;
    bool counts_bits =
        term->kind == TERM_APPLY &&
        (term->op == SCALAR_POPC || term->op == SCALAR_CLZ || term->op == SCALAR_CTZ);
    if (term->type.kind == IMP_VECTOR)
        *useful = ISA_AVX512;
    else if (*useful == ISA_GIVEN && (prim_is_float(term->type.prim) || counts_bits))
        *useful = ISA_AVX2;
}

/* Routines are one if this is equal. A clone thus shares with the one before it whatever its
 * further instructions are of no use to. */
static const char *identity_of(const Routine *routine, const char *code)
{
    InstructionSet useful = ISA_GIVEN;
    imp_each_term(routine->body, note_useful_set, &useful);
    Text identity = {0};
    text_format(&identity, "%d",
                useful < routine->instruction_set ? useful : routine->instruction_set);
    EACH (link, routine_is_given_links(routine) ? (Ints){0} : routine->links)
        text_format(&identity, " %d", link);
    text_put(&identity, code);
    return text_string(&identity);
}

Routines routines_link(Routines routines)
{
    StringMap taken = {0}, names = {0}; /* by identity */
    Routines distinct = {0};
    name_functions(&taken, routines);
    EACH (routine, routines) {
        RoutineCode code = routine_code(routine);
        routine->links = code.links;
        const char *identity = identity_of(routine, code.text);
        const char *twin = string_map_get(&names, identity);
        if (twin) {
            routine->name = twin;
            continue;
        }
        if (routine_is_given_links(routine))
            routine->name = new_name(&taken, routine, routine->name, code.text);
        string_map_put(&names, identity, routine->name);
        PUSH(distinct, routine);
    }
    return distinct;
}

Routines routines_for(Routines routines, InstructionSet set)
{
    Routines chosen = {0};
    EACH (routine, routines)
        if (routine->instruction_set == set)
            PUSH(chosen, routine);
    return chosen;
}

/* ---- Text ---- */

void print_links(Text *text, Routines routines)
{
    enum { PER_LINE = 16 };
    EACH (routine, routines) {
        if (routine_is_given_links(routine))
            continue;
        print_prototype(text, &dialect_host, routine);
        text_format(text, "KZ_API const int %s_links[] = {", routine->name);
        EACH_INDEX (i, routine->links)
            text_format(text, "%s%d,", i % PER_LINE ? " " : "\n    ", routine->links.at[i]);
        text_put(text, " 0};\n\n");
    }
}

typedef struct {
    Text *text;
    StringMap declared;
} Declarer;

static void declare_mentioned(Term term, bool declared, void *context)
{
    Declarer *d = context;
    (void)declared;
    if ((term->kind != TERM_CALL && term->kind != TERM_ROUTINE) ||
        string_map_get(&d->declared, term->callee->name))
        return;
    string_map_put(&d->declared, term->callee->name, term->callee);
    print_prototype(d->text, &dialect_host, term->callee);
}

void print_declarations(Text *text, Routines routines)
{
    Declarer declarer = {text};
    EACH (routine, routines) {
        imp_each_term(routine->body, declare_mentioned, &declarer);
        if (!routine_is_given_links(routine))
            text_format(text, "extern const int %s_links[];\n", routine->name);
    }
    text_put(text, "\n");
}

void print_routines(Text *text, Routines routines)
{
    Instances instances = {0};
    EACH (routine, routines)
        instances_add(&instances, routine);
    instances_print(text, instances);
    EACH (routine, routines)
        print_routine(text, &dialect_host, routine);
}

/* ---- Groups ---- */

static int routine_cost(const Routine *routine)
{
    enum { COLD_DISCOUNT = 4 };
    return imp_cost(routine->body) / (routine->is_cold || routine->is_driver ? COLD_DISCOUNT : 1);
}

/* Content-defined chunking: once a group costs `least`, each routine ends it or not by its own
 * hash. So after a change the cuts soon fall where they did before. */
static RoutineGroups groups_of(Routines routines, bool is_cold, int least)
{
    RoutineGroups groups = {0};
    bool is_open = false;
    EACH (routine, routines) {
        if (routine->is_cold != is_cold)
            continue;
        int cost = routine_cost(routine);
        if (!is_open)
            PUSH(groups, {0});
        PUSH(LAST(groups).routines, routine);
        LAST(groups).cost += cost;
        is_open =
            LAST(groups).cost < least || (int)(hash_string(routine->name) % least) >= 2 * cost;
    }
    return groups;
}

/* To start the C compiler costs about 300. A small program has small groups even so, lest cores
 * stay idle. All its groups change when it grows out of that, but it is still quick to build. */
RoutineGroups routines_group(Routines routines)
{
    enum { SMALL_PROGRAM = 12000, SMALL_GROUP = 1000, LARGE_GROUP = 3000 };
    int total = 0;
    EACH (routine, routines)
        total += routine_cost(routine);
    int least = total < SMALL_PROGRAM ? SMALL_GROUP : LARGE_GROUP;
    RoutineGroups hot = groups_of(routines, false, least);
    return CONCAT(hot, groups_of(routines, true, least));
}
