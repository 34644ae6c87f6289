/* A parameter's type is as wide as what the module takes, and a result's is exact. The stub's own
 * names are private, so that an entry point called `list` or `float` hides none of them. */
#include "backends/c/boundary.h"
#include "backends/python/python.h"
#include "support/file.h"
#include "support/json.h"

const char PYTHON_BANNER[] = "# Written by Kenaz ";

/* JSON's literals are Python's too. */
static const char *python_string(const char *text)
{
    return string_lines(json_print(json_text(text), JSON_ENCODE_ANY)).at[0];
}

static const char *scalar_type(KzElement element)
{
    const char *name = kz_element_name(element);
    if (element == KZ_BOOL)
        return "_np.bool_";
    return format("_np.%s%s", *name == 'f' ? "float" : *name == 'i' ? "int" : "uint", name + 1);
}

static const char *tuple_type(Strings members)
{
    return format("_builtins.tuple[%s]", members.count ? string_join(members, ", ") : "()");
}

static const char *param_type(Interface value)
{
    if (value.abstract_name)
        return "_Handle";
    if (value.form == FORM_PLAIN && value.rank > 0)
        return "_ArrayLike";
    if (value.form == FORM_PLAIN) {
        const char *literal = value.prim == PRIM_BOOL       ? "bool"
                              : prim_is_integer(value.prim) ? "int"
                                                            : "float";
        return format("_builtins.%s | %s", literal, scalar_type(leaf_element(value)));
    }
    if (value.rank > 0 || value.form == FORM_SUM)
        return "_Any";
    Strings members = {0};
    EACH (member, value.members)
        PUSH(members, param_type(member));
    return interface_is_tuple(value) ? tuple_type(members) : "_Mapping[_builtins.str, _Any]";
}

/* ---- Results. `records` has the fields of each _RecordN. ---- */

static const char *result_type(Strings *records, Interface value, int peeled);

static Strings member_types(Strings *records, Interface value, int peeled)
{
    Strings types = {0};
    EACH (member, value.members)
        PUSH(types, result_type(records, member, peeled));
    return types;
}

static const char *sum_type(Strings *records, Interface sum, int peeled)
{
    Strings variants = {0};
    EACH (constructor, DROP(sum.members, 1)) {
        Strings name = LIST(Strings, format("_Literal[%s]", python_string(constructor.name)));
        PUSH(variants, tuple_type(CONCAT(name, member_types(records, constructor, sum.rank))));
    }
    const char *type = string_join(variants, " | ");
    for (int d = peeled; d < sum.rank; d++)
        type = format("_builtins.list[%s]", type);
    return type;
}

static const char *record_type(Strings *records, Interface record, int peeled)
{
    Strings fields = member_types(records, record, peeled);
    if (interface_is_tuple(record))
        return tuple_type(fields);
    EACH_INDEX (i, fields)
        fields.at[i] = format("%s: %s", python_string(record.members.at[i].name), fields.at[i]);
    const char *text = string_join(fields, ", ");
    if (!strings_include(*records, text))
        PUSH(*records, text);
    return format("_Record%d", strings_find(*records, text));
}

/* `peeled` counts the dimensions of enclosing arrays of sums, which are lists. */
static const char *result_type(Strings *records, Interface value, int peeled)
{
    if (value.abstract_name)
        return "_Handle";
    if (value.form == FORM_SUM)
        return sum_type(records, value, peeled);
    if (value.form == FORM_RECORD && value.members.count == 1 && !*value.members.at[0].name)
        return value.rank > peeled ? "_NDArray[_np.void]" : tuple_type((Strings){0});
    if (value.form == FORM_RECORD)
        return record_type(records, value, peeled);
    const char *scalar = scalar_type(leaf_element(value));
    return value.rank > peeled ? format("_NDArray[%s]", scalar) : scalar;
}

/* ---- Entry points ---- */

static bool consumes(const Entry *entry)
{
    KzLeafTypes leaves = leaf_types(entry->params);
    bool some = false;
    EACH_INDEX (i, leaves)
        some |= leaves.at[i].unique && leaves.at[i].rank > 0;
    return some;
}

/* One that consumes has a second way to be called, and so a class. */
static void write_entry(Text *text, Strings *records, const Entry *entry, const char *name)
{
    Strings params = python_param_names(entry);
    EACH_INDEX (i, params)
        params.at[i] = format("%s: %s", params.at[i], param_type(entry->params.at[i]));
    const char *list = string_join(params, ", "), *doc = python_string(python_doc(entry));
    const char *result = result_type(records, entry->result, 0);
    if (!consumes(entry)) {
        text_format(text, "\ndef %s(%s) -> %s:\n    %s\n", name, list, result, doc);
        return;
    }
    text_format(text, "\nclass _Entry_%s:\n", name);
    EACH (method, LIST(Strings, "__call__", "in_place"))
        text_format(text, "    def %s(self, %s) -> %s:\n        %s\n", method, list, result, doc);
    text_format(text, "\n%s: _Entry_%s\n", name, name);
}

const char *python_stub(const Program *program)
{
    Text head = {0}, body = {0};
    Strings records = {0};
    Functions entries = program_entries(program);
    Strings names = python_entry_names(entries);
    EACH_INDEX (i, entries)
        write_entry(&body, &records, entries.at[i]->entry, names.at[i]);
    text_format(&head, "%s%s.\n%s", PYTHON_BANNER, KENAZ_VERSION,
                embedded_file("src/runtime/python/prologue.pyi"));
    EACH_INDEX (i, records)
        text_format(&head, "\n_Record%d = _TypedDict(\"_Record%d\", {%s})\n", i, i, records.at[i]);
    return format("%s%s", text_string(&head), text_string(&body));
}
