#include "backends/c/api_types.h"

#include "backends/c/boundary.h"
#include "support/map.h"

#include <ctype.h>
#include <md5.h>
#include <string.h>

/* ---- Names, which are those of Futhark's own compiler, so that C hosts link unchanged ---- */

const char *api_identifier(const char *name)
{
    const char *c = name;
    while (isalnum((unsigned char)*c) || *c == '_')
        c++;
    if (*c == 0 && c != name)
        return name;
    return MD5Data((const uint8_t *)name, strlen(name), allocate_plain(MD5_DIGEST_STRING_LENGTH));
}

static int leading_dimensions(const char *name)
{
    int rank = 0;
    while (string_starts_with(name + 2 * rank, "[]"))
        rank++;
    return rank;
}

/* The components of "(a, b, ...)"; fewer than two for any other name. */
static Strings tuple_components(const char *name)
{
    Strings components = {0};
    const char *start = name + 1;
    int depth = 0;
    for (const char *c = start; *name == '(' && *c; c++) {
        if (depth == 0 && (*c == ',' || *c == ')')) {
            PUSH(components, string_copy(start, (size_t)(c - start)));
            start = c + 1 + strspn(c + 1, " ");
        }
        depth += strchr("([{", *c) ? 1 : strchr(")]}", *c) ? -1 : 0;
        if (depth < 0)
            return c[1] ? (Strings){0} : components;
    }
    return (Strings){0};
}

static const char *opaque_name(const char *name)
{
    int rank = leading_dimensions(name);
    Strings components = tuple_components(name);
    if (rank > 0)
        return format("arr%dd_%s", rank, opaque_name(name + 2 * rank));
    if (string_equal(name, "()"))
        return "unit";
    if (components.count < 2)
        return api_identifier(name);
    EACH_SLOT (component, components)
        *component = opaque_name(*component);
    return format("tup%d_%s", components.count, string_join(components, "_"));
}

static const char *array_name(int rank, const char *element)
{
    return rank == 0 ? element : format("[]%s", array_name(rank - 1, element));
}

static const char *number_c_type(KzElement element)
{
    const char *name = kz_element_name(element);
    return element == KZ_BOOL  ? "bool"
           : element == KZ_F32 ? "float"
           : element == KZ_F64 ? "double"
                               : format("%sint%s_t", *name == 'i' ? "" : "u", name + 1);
}

/* ---- Structure ---- */

typedef struct {
    Api api;
    StringMap by_stem;
} ApiCollector;

bool api_is_transparent(const ApiType *type)
{
    return type->value.form == FORM_PLAIN;
}

static KzKind kind_of(Interface value)
{
    return value.rank > 0             ? KZ_KIND_ARRAY
           : value.form == FORM_PLAIN ? KZ_KIND_PRIMITIVE
           : value.form == FORM_SUM   ? KZ_KIND_SUM
                                      : KZ_KIND_RECORD;
}

/* Gives each empty record a leaf, so that an array and its elements have the same number. */
static Interface with_units(Interface value)
{
    value.members = CLONE(value.members);
    EACH_SLOT (member, value.members)
        *member = with_units(*member);
    if (value.form == FORM_RECORD && value.members.count == 0)
        PUSH(value.members, {"", "()", FORM_PLAIN, PRIM_UNIT});
    return value;
}

/* Removes `rank` outer dimensions: all of the value's, or those of an array that encloses it. */
static Interface peel(Interface value, int rank)
{
    value.rank -= rank;
    if (value.rank == 0 && value.element_name)
        value.type_name = value.element_name;
    else if (leading_dimensions(value.type_name) >= rank)
        value.type_name += 2 * rank;
    value.members = CLONE(value.members);
    EACH_SLOT (member, value.members)
        *member = peel(*member, rank);
    return value;
}

static bool same_structure(Interface a, Interface b)
{
    bool same = a.form == b.form && a.rank == b.rank && a.prim == b.prim &&
                a.is_unsigned == b.is_unsigned && a.members.count == b.members.count;
    for (int i = 0; same && i < a.members.count; i++)
        same = string_equal(a.members.at[i].name, b.members.at[i].name) &&
               same_structure(a.members.at[i], b.members.at[i]);
    return same;
}

static ApiType *named_type(const Api *api, Interface value)
{
    ApiType *type = NEW(ApiType, kind_of(value), value, value.type_name, .sizes = value.sizes);
    if (api_is_transparent(type)) {
        const char *element = kz_element_name(leaf_element(value));
        type->name = array_name(value.rank, element);
        type->stem = value.rank ? format("%s_%dd", element, value.rank) : element;
    } else {
        type->stem = format("opaque_%s", opaque_name(type->name));
    }
    type->c_type = type->kind == KZ_KIND_PRIMITIVE
                       ? number_c_type(leaf_element(value))
                       : format("struct %s%s *", api->prefix, type->stem);
    return type;
}

static ApiType *collect_type(ApiCollector *c, Interface value);

static int leaf_count(Interface value)
{
    return leaf_types(LIST(Interfaces, value)).count;
}

/* A nameless member is the leaf of an empty record, and no field. */
static ApiFields collect_fields(ApiCollector *c, Interfaces members, int first_leaf)
{
    ApiFields fields = {0};
    EACH (member, members) {
        if (*member.name)
            PUSH(fields, {member.name, collect_type(c, member), first_leaf});
        first_leaf += leaf_count(member);
    }
    return fields;
}

static void collect_variants(ApiCollector *c, ApiType *sum)
{
    int first_leaf = 0;
    EACH (member, sum->value.members) {
        if (member.form == FORM_CONSTRUCTOR)
            PUSH(sum->variants, {member.name, collect_fields(c, member.members, first_leaf)});
        first_leaf += leaf_count(member);
    }
}

/* The value's type, which joins the collection if it is new. */
static ApiType *collect_type(ApiCollector *c, Interface value)
{
    ApiType *type = named_type(&c->api, value), *known = string_map_get(&c->by_stem, type->stem);
    if (known && same_structure(known->value, value))
        return known;
    if (known) { /* a shadowed name, for another type */
        value.type_name = format("%s'", value.type_name);
        return collect_type(c, value);
    }
    string_map_put(&c->by_stem, type->stem, type);
    if (type->kind == KZ_KIND_ARRAY)
        type->element = collect_type(c, peel(value, value.rank));
    if (type->kind == KZ_KIND_SUM)
        collect_variants(c, type);
    if (value.form == FORM_RECORD)
        type->fields = collect_fields(c, value.members, 0);
    PUSH(c->api.types, type);
    return type;
}

/* Sizes are no part of a type's name, so its uses may differ in them. Two stay equal, and one stays
 * a number, only if every use agrees. */
static void reconcile_sizes(ApiCollector *c, Interface value)
{
    if (value.form == FORM_SUM) {
        ApiType *sum = collect_type(c, peel(value, value.rank));
        sum->sizes = CLONE(sum->sizes);
        EACH_INDEX (i, sum->sizes)
            if (!string_equal(sum->sizes.at[i], value.sizes.at[i]))
                sum->sizes.at[i] = format("%s or %s", sum->sizes.at[i], value.sizes.at[i]);
    }
    EACH (member, value.members)
        reconcile_sizes(c, member);
}

/* ---- Entry points ---- */

/* A parameter is consumed if any array in it is. A result is unique if all of them are. */
static ApiField collect_value(ApiCollector *c, Interface value, bool is_result)
{
    value = with_units(value);
    ApiField field = {value.name, collect_type(c, value)};
    reconcile_sizes(c, value);
    KzLeafTypes leaves = leaf_types(LIST(Interfaces, value));
    bool some = false, all = true;
    EACH_INDEX (i, leaves) {
        KzLeafType leaf = leaves.at[i];
        some |= leaf.rank > 0 && leaf.unique;
        all &= leaf.rank == 0 || leaf.unique;
    }
    field.unique = is_result ? some && all : some;
    return field;
}

/* One result, but for the tuples that Futhark 0.25 gives member by member. */
static ApiFields collect_results(ApiCollector *c, const Entry *entry)
{
    Interface result = entry->result;
    bool is_split = c->api.version == API_0_25 && result.rank == 0 && interface_is_tuple(result) &&
                    !entry->is_result_whole;
    ApiFields results = {0};
    EACH (value, is_split ? result.members : LIST(Interfaces, result)) {
        value.unique |= result.unique;
        PUSH(results, collect_value(c, value, true));
    }
    return results;
}

static void collect_primitives(ApiCollector *c)
{
    for (Prim prim = PRIM_BOOL; prim <= PRIM_F64; prim++) {
        collect_type(c, (Interface){"", "", FORM_PLAIN, prim});
        if (prim_is_integer(prim))
            collect_type(c, (Interface){"", "", FORM_PLAIN, prim, true});
    }
}

Api api_of_program(const Program *program, StringLists tuning_params, Artifact artifact)
{
    ApiCollector c = {{.prefix = artifact.prefix, .version = artifact.api}};
    collect_primitives(&c);
    EACH (function, program_entries(program)) {
        ApiFunction about = {function->entry,
                             .tuning_params = tuning_params.at[c.api.functions.count]};
        EACH (param, about.entry->params)
            PUSH(about.params, collect_value(&c, param, false));
        about.results = collect_results(&c, about.entry);
        PUSH(c.api.functions, about);
    }
    return c.api;
}
