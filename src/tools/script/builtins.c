/* The functions that read and write files, which no entry point can. */
#include "driver/output.h"
#include "support/file.h"
#include "tools/script/media.h"
#include "tools/script/script.h"

#include <string.h>

static const char *string_of(Script *s, const Item *item)
{
    const KzData *data = item_data(item_fetch(s->server, item), KZ_NO_ELEMENT);
    if (!data || data->element != KZ_U8 || data->rank != 1)
        fatal_error("expected a string, not %s", item_type_text(item));
    return string_copy(data->bytes, (size_t)data->shape[0]);
}

static const char *path_of(Script *s, const Item *item)
{
    return path_beside(s->neighbour, string_of(s, item));
}

static const Item *load_data(Script *s, const Item *const *arguments)
{
    Items values = {0};
    EACH (value, dataset_load(path_of(s, arguments[0])))
        PUSH(values, item_of_data(value));
    return values.count == 1 ? values.at[0] : item_of_tuple(values);
}

static const Item *load_bytes(Script *s, const Item *const *arguments)
{
    return item_of_data(data_of_bytes(media_file_bytes(path_of(s, arguments[0]))));
}

static const Item *load_image(Script *s, const Item *const *arguments)
{
    return item_of_data(image_load(path_of(s, arguments[0])));
}

static const Item *load_audio(Script *s, const Item *const *arguments)
{
    return item_of_data(audio_load(path_of(s, arguments[0])));
}

static const Item *restore(Script *s, const Item *const *arguments)
{
    Strings type = LIST(Strings, string_of(s, arguments[0]));
    return item_of_remote(server_restore(s->server, path_of(s, arguments[1]), type).at[0]);
}

static const Item *store(Script *s, const Item *const *arguments)
{
    if (!s->may_store)
        fatal_error("only `kenaz script` has $store");
    const char *path = path_of(s, arguments[0]);
    output_check(path, LIST(Strings, s->server->command.at[0]));
    Text bytes = dataset_encode(item_leaves(s->server, arguments[1]), KZ_BINARY);
    file_write(path, text_string(&bytes), bytes.length);
    return item_of_tuple((Items){0});
}

static const struct {
    const char *name, *parameters;
    const Item *(*run)(Script *s, const Item *const *arguments);
} BUILTINS[] = {
    {"$loaddata", "\"FILE\"", load_data},       {"$loadbytes", "\"FILE\"", load_bytes},
    {"$loadimg", "\"FILE\"", load_image},       {"$loadaudio", "\"FILE\"", load_audio},
    {"$restore", "\"TYPE\" \"FILE\"", restore}, {"$store", "\"FILE\" VALUE", store},
};

const Item *builtin_call(Script *s, const char *name, Items arguments)
{
    Strings known = {0};
    for (int i = 0; i < COUNT_OF(BUILTINS); i++) {
        PUSH(known, BUILTINS[i].name);
        if (!string_equal(name, BUILTINS[i].name))
            continue;
        if (arguments.count != string_split(BUILTINS[i].parameters, " ").count)
            fatal_error("expected %s %s", name, BUILTINS[i].parameters);
        return BUILTINS[i].run(s, arguments.at);
    }
    fatal_error("there is no %s; the built-in functions are %s", name, string_join(known, ", "));
}
