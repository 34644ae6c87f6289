#include "support/json.h"

#include "support/diagnostic.h"

#include <string.h>

json_t *json_parse(const char *text, const char *name)
{
    json_error_t error;
    json_t *value = json_loads(utf8_mended(text), 0, &error);
    if (!value)
        fatal_error("%s:%d:%d: this is not JSON: %s", name, error.line, error.column, error.text);
    return value;
}

static void leave_to_collector(void *memory)
{
    (void)memory;
}

void json_use_collector(void)
{
    json_set_alloc_funcs(allocate, leave_to_collector);
}

static int append(const char *bytes, size_t length, void *text)
{
    text_write(text, bytes, length);
    return 0;
}

const char *json_print(json_t *value, size_t flags)
{
    Text text = {0};
    if (json_dump_callback(value, append, &text, flags) != 0)
        internal_error("a value cannot be written as JSON");
    json_decref(value);
    text_put(&text, "\n");
    return text_string(&text);
}

/* Of the character that starts here, or 0 if jansson does not take it for one. */
static size_t character_length(const char *at)
{
    unsigned char first = (unsigned char)*at;
    if (first < 0x80)
        return 1;
    size_t length = strnlen(at, first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2);
    json_t *character = json_stringn(at, length);
    json_decref(character);
    return character ? length : 0;
}

const char *utf8_mended(const char *string)
{
    Text text = {0};
    for (size_t length; *string; string += length ?: 1) {
        if ((length = character_length(string)))
            text_write(&text, string, length);
        else
            text_put(&text, "\xef\xbf\xbd");
    }
    return text_string(&text);
}

json_t *json_text(const char *string)
{
    return json_string(utf8_mended(string));
}

json_t *json_strings(Strings strings)
{
    json_t *array = json_array();
    EACH (string, strings)
        json_array_append_new(array, json_string(string));
    return array;
}
