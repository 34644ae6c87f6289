#include "backends/python/python.h"

#include <ctype.h>
#include <string.h>

static const char KEYWORDS[] =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield";

static const char *plain_spelling(const char *name)
{
    char *spelling = string_copy(name, strlen(name));
    for (char *c = spelling; *c; c++)
        *c = isalnum((unsigned char)*c) ? *c : '_';
    return spelling;
}

bool python_is_identifier(const char *name)
{
    return *name && !isdigit((unsigned char)*name) && string_equal(name, plain_spelling(name)) &&
           !strings_include(string_split(KEYWORDS, " "), name);
}

/* Python keeps names such as __doc__ for itself, and alters those such as __x in a class. */
static bool is_available(const char *name, Strings taken)
{
    return python_is_identifier(name) && !string_starts_with(name, "__") &&
           !strings_include(taken, name);
}

/* Those that need no change have the first choice. */
static Strings distinct_identifiers(Strings names, const char *reserved)
{
    Strings chosen = ZEROED(Strings, names.count), taken = LIST(Strings, reserved);
    EACH_INDEX (i, names)
        if (is_available(names.at[i], taken))
            PUSH(taken, chosen.at[i] = names.at[i]);
    EACH_INDEX (i, names) {
        const char *name = plain_spelling(names.at[i]);
        name =
            string_starts_with(name, "__") || string_equal(name, "_") ? format("x%s", name) : name;
        while (!chosen.at[i] && !is_available(name, taken))
            name = format("%s_", name);
        if (!chosen.at[i])
            PUSH(taken, chosen.at[i] = name);
    }
    return chosen;
}

Strings python_entry_names(Functions entries)
{
    Strings names = {0};
    EACH (function, entries)
        PUSH(names, function->entry->name);
    return distinct_identifiers(names, "kenaz");
}

Strings python_param_names(const Entry *entry)
{
    Strings names = {0};
    EACH (param, entry->params) {
        const char *name = *param.name ? param.name : format("argument%d", names.count + 1);
        PUSH(names, name);
    }
    return distinct_identifiers(names, "self");
}

const char *python_doc(const Entry *entry)
{
    Strings paragraphs = {0};
    if (entry->doc)
        PUSH(paragraphs, entry->doc);
    if (entry->type_text)
        PUSH(paragraphs, format("%s : %s", entry->name, entry->type_text));
    return string_join(paragraphs, "\n\n");
}
