/* The description is {backend, stub, entries}. An entry point is {name, doc, params, result,
 * sizes}. A value is as an Interface:
 *
 *     name, type, rank, members
 *     form        "plain", "record", "tuple", "sum" or "constructor"
 *     element     of a plain one
 *     abstract    its type's name, if it is to be a handle */
#include "backends/c/boundary.h"
#include "backends/python/python.h"
#include "support/json.h"

static json_t *describe_value(Interface value, const char *name)
{
    static const char *const FORMS[] = {[FORM_PLAIN] = "plain",
                                        [FORM_RECORD] = "record",
                                        [FORM_SUM] = "sum",
                                        [FORM_CONSTRUCTOR] = "constructor"};
    json_t *members = json_array();
    EACH (member, value.members)
        json_array_append_new(members, describe_value(member, member.name));
    const char *element = value.form == FORM_PLAIN ? kz_element_name(leaf_element(value)) : NULL;
    return json_pack("{so so ss si so ss* so*}", "name", json_text(name), "type",
                     json_text(value.type_name), "form",
                     interface_is_tuple(value) ? "tuple" : FORMS[value.form], "rank", value.rank,
                     "members", members, "element", element, "abstract",
                     value.abstract_name ? json_text(value.abstract_name) : NULL);
}

/* A number has a name only if it may be a size. */
static json_t *describe_sizes(const Entry *entry)
{
    json_t *leaves = json_array();
    KzLeafTypes types = leaf_types(entry->params);
    EACH_INDEX (i, entry->sizes) {
        bool is_named = types.at[i].rank > 0 || types.at[i].element == KZ_I64;
        json_array_append_new(leaves, json_strings(is_named ? entry->sizes.at[i] : (Strings){0}));
    }
    return leaves;
}

static json_t *describe_entry(const Entry *entry, const char *name)
{
    json_t *params = json_array();
    Strings names = python_param_names(entry);
    EACH_INDEX (i, names)
        json_array_append_new(params, describe_value(entry->params.at[i], names.at[i]));
    return json_pack("{ss so so so so}", "name", name, "doc", json_text(python_doc(entry)),
                     "params", params, "result", describe_value(entry->result, ""), "sizes",
                     describe_sizes(entry));
}

const char *python_description(const Program *program, const char *backend)
{
    json_t *list = json_array();
    Functions entries = program_entries(program);
    Strings names = python_entry_names(entries);
    EACH_INDEX (i, entries)
        json_array_append_new(list, describe_entry(entries.at[i]->entry, names.at[i]));
    return json_print(
        json_pack("{ss ss so}", "backend", backend, "stub", python_stub(program), "entries", list),
        JSON_COMPACT);
}
