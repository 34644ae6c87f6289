#include "backends/c/boundary.h"

Functions program_entries(const Program *program)
{
    Functions entries = {0};
    EACH (function, program->functions)
        if (function->entry)
            PUSH(entries, function);
    return entries;
}

KzElement leaf_element(Interface leaf)
{
    static const KzElement ELEMENTS[][2] = {
        [PRIM_UNIT] = {KZ_UNIT, KZ_UNIT}, [PRIM_BOOL] = {KZ_BOOL, KZ_BOOL},
        [PRIM_I8] = {KZ_I8, KZ_U8},       [PRIM_I16] = {KZ_I16, KZ_U16},
        [PRIM_I32] = {KZ_I32, KZ_U32},    [PRIM_I64] = {KZ_I64, KZ_U64},
        [PRIM_F16] = {KZ_F16, KZ_F16},    [PRIM_F32] = {KZ_F32, KZ_F32},
        [PRIM_F64] = {KZ_F64, KZ_F64},
    };
    return ELEMENTS[leaf.prim][leaf.is_unsigned];
}

bool interface_is_tuple(Interface value)
{
    bool is_numbered = value.form == FORM_RECORD && value.members.count != 1;
    EACH_INDEX (i, value.members)
        is_numbered &= string_equal(value.members.at[i].name, format("%d", i));
    return is_numbered;
}

typedef VEC(KzLeafType) LeafTypes;

static void collect_types(LeafTypes *types, Interfaces values, bool unique)
{
    EACH (value, values) {
        if (value.form == FORM_PLAIN)
            PUSH(*types, {leaf_element(value), value.rank, unique || value.unique});
        else
            collect_types(types, value.members, unique || value.unique);
    }
}

KzLeafTypes leaf_types(Interfaces values)
{
    LeafTypes types = {0};
    collect_types(&types, values, false);
    return (KzLeafTypes){types.at, types.count};
}

const char *leaf_types_text(Interfaces values)
{
#define ELEMENT_SYMBOL(NAME, ...) "KZ_" #NAME,
    static const char *const SYMBOLS[] = {KZ_ELEMENTS(ELEMENT_SYMBOL)};
    KzLeafTypes types = leaf_types(values);
    Strings rows = {0};
    for (int i = 0; i < types.count; i++)
        PUSH(rows, format("{%s, %d, %s}", SYMBOLS[types.at[i].element], types.at[i].rank,
                          types.at[i].unique ? "true" : "false"));
    if (rows.count == 0)
        return "{NULL, 0}";
    return format("{(const KzLeafType[]){%s}, %d}", string_join(rows, ", "), rows.count);
}
