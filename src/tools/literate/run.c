#include "tools/literate/directive.h"

#include "tools/script/media.h"

static const KzData *numbers_of(Script *s, const Item *item, const char *what)
{
    const KzData *data = item_data(item_fetch(s->server, item), KZ_NO_ELEMENT);
    if (!data)
        fatal_error("%s is an array of numbers, not %s", what, item_type_text(item));
    return data;
}

/* ---- Videos ---- */

static void add_frames(Script *s, Film *film, const Item *item)
{
    const KzData *frames = item_data(item_fetch(s->server, item), KZ_NO_ELEMENT);
    if (!frames || frames->rank != 3)
        fatal_error("a video is an array of pictures, or (step, state, frames), not %s",
                    item_type_text(item));
    for (int64_t i = 0; i < frames->shape[0]; i++) {
        KzData frame = data_row(frames, i);
        film_add(film, &frame);
    }
}

static Remotes remotes_in(const Item *item)
{
    return item->kind == ITEM_REMOTE ? LIST(Remotes, item->remote) : (Remotes){0};
}

/* Only the state stays in the server from one frame to the next. */
static void unfold_frames(Script *s, Film *film, const Item *step, const Item *state,
                          const Item *count)
{
    const KzData *frames = item_data(item_fetch(s->server, count), KZ_I64);
    if (!frames || frames->rank > 0)
        fatal_error("the number of frames must be an integer, not %s", item_type_text(count));
    int mark = server_mark(s->server);
    while (film->frames < kz_element_integer(KZ_I64, frames->bytes)) {
        const Item *result = script_apply(s, step, LIST(Items, state));
        const Item *pair = item_unpack(s->server, result);
        if (!item_is_tuple(pair) || pair->parts.count != 2)
            fatal_error("given a state, `%s` must give a picture and the next state, not %s",
                        step->name, item_type_text(result));
        film_add(film, numbers_of(s, pair->parts.at[0], "a picture"));
        state = pair->parts.at[1];
        server_release(s->server, mark, remotes_in(state));
    }
}

static Exhibit record_video(const Directive *d, Script *s, const Item *value)
{
    Film film = {0};
    Items parts = value->parts;
    if (item_is_tuple(value) && parts.count == 3 && parts.at[0]->kind == ITEM_FUNCTION)
        unfold_frames(s, &film, parts.at[0], parts.at[1], parts.at[2]);
    else
        add_frames(s, &film, value);
    const char *extension = d->extension ?: "webm";
    return (Exhibit){film_encode(&film, extension, d->rate ?: 30, d->repeat != FLAG_FALSE),
                     format("video.%s", extension)};
}

/* ---- By kind ---- */

Exhibit directive_run(const Directive *d, Script *s)
{
    const Item *value = script_evaluate(s, d->term);
    switch (d->kind) {
    case DIRECTIVE_SHOW: {
        Text text = {0};
        text_put(&text, item_text(item_fetch(s->server, value)));
        return (Exhibit){text};
    }
    case DIRECTIVE_IMG:
        return (Exhibit){image_encode(numbers_of(s, value, "a picture"), d->extension ?: "png"),
                         "img.png"};
    case DIRECTIVE_VIDEO:
        return record_video(d, s, value);
    case DIRECTIVE_AUDIO: {
        const char *extension = d->extension ?: "wav";
        return (Exhibit){audio_encode(numbers_of(s, value, "a sound"), extension, d->rate ?: 44100),
                         format("output.%s", extension)};
    }
    default:
        return plot_draw(d, item_fetch(s->server, value));
    }
}
