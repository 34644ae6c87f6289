#include "profile.h"

#include "driver.h"
#include "probes.h"

#include <inttypes.h>
#include <stdlib.h>

/* Later events count only towards the totals. */
enum { MOST_LISTED_EVENTS = 1 << 20 };

/* The context's buffers hold arrays of these. */
typedef struct {
    const char *name, *location;
    int64_t count, nanoseconds;
} EventTotal;

typedef struct {
    const char *name, *location;
    int64_t start, end;
} Event;

/* A failure of the wait shows again at the event's end. */
KZ_API int64_t kz_event_begin(KzContext *context)
{
    if (!context->config->profiling || context->profiling_paused || context->in_task)
        return 0;
    kz_driver_wait(context);
    return kz_nanoseconds();
}

static void add_to_total(KzBuffer *totals, Event event)
{
    EventTotal *all = (void *)totals->bytes;
    for (size_t i = 0; i < totals->length / sizeof *all; i++) {
        if (all[i].name == event.name && all[i].location == event.location) {
            all[i].count++;
            all[i].nanoseconds += event.end - event.start;
            return;
        }
    }
    EventTotal first = {event.name, event.location, 1, event.end - event.start};
    kz_buffer_write(totals, &first, sizeof first);
}

KZ_API int kz_event_end(KzContext *context, int64_t start, const char *name, const char *location,
                        int status)
{
    if (status || !start || (status = kz_driver_wait(context)))
        return status;
    Event event = {name, location, start, kz_nanoseconds()};
    add_to_total(&context->event_totals, event);
    if (context->events.length < MOST_LISTED_EVENTS * sizeof event)
        kz_buffer_write(&context->events, &event, sizeof event);
    if (context->config->debugging)
        kz_log(context, "    %s took %" PRId64 " us", name, (event.end - start) / 1000);
    return 0;
}

KZ_API void kz_profile_clear(KzContext *context)
{
    free(kz_buffer_take(&context->event_totals));
    free(kz_buffer_take(&context->events));
    kz_probes_clear(context);
}

static void set_paused(KzContext *context, bool paused)
{
    kz_enter(context);
    context->profiling_paused = paused;
    kz_leave(context, 0);
}

void futhark_context_pause_profiling(KzContext *ctx)
{
    set_paused(ctx, true);
}

void futhark_context_unpause_profiling(KzContext *ctx)
{
    set_paused(ctx, false);
}

/* ---- Reports ---- */

static void write_json_string(KzBuffer *json, const char *string)
{
    kz_buffer_format(json, "\"");
    for (const char *c = string; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == '"' || *c == '\\')
            kz_buffer_format(json, "\\u%04x", *c);
        else
            kz_buffer_write(json, c, 1);
    }
    kz_buffer_format(json, "\"");
}

static void open_item(KzBuffer *json, size_t position, const char *name, const char *location)
{
    kz_buffer_format(json, "%s\n  {\"name\": ", position > 0 ? "," : "");
    write_json_string(json, name);
    kz_buffer_format(json, ", \"location\": ");
    write_json_string(json, location);
}

static void write_totals(KzBuffer *json, const KzBuffer *totals)
{
    const EventTotal *all = (void *)totals->bytes;
    for (size_t i = 0; i < totals->length / sizeof *all; i++) {
        open_item(json, i, all[i].name, all[i].location);
        kz_buffer_format(json, ", \"launches\": %" PRId64 ", \"microseconds\": %" PRId64 "}",
                         all[i].count, all[i].nanoseconds / 1000);
    }
}

/* The host program's locale must not choose the decimal point. */
static void write_events(KzBuffer *json, const KzBuffer *events)
{
    const Event *all = (void *)events->bytes;
    for (size_t i = 0; i < events->length / sizeof *all; i++) {
        int64_t start = all[i].start - all->start, duration = all[i].end - all[i].start;
        open_item(json, i, all[i].name, all[i].location);
        kz_buffer_format(
            json, ", \"start\": %" PRId64 ", \"end\": %" PRId64 ", \"duration\": %" PRId64 ".%03d}",
            start / 1000, (start + duration) / 1000, duration / 1000, (int)(duration % 1000));
    }
}

KZ_API char *kz_report(KzContext *context, bool lists_events)
{
    KzBuffer json = {0};
    size_t peak = kz_peak_bytes(context);
    kz_buffer_format(&json, "{\"peak_bytes\": %zu, \"memory\": {\"%s\": %zu}, \"kernels\": [", peak,
                     kz_has_device(context) ? "device" : "host", peak);
    write_totals(&json, &context->event_totals);
    if (lists_events) {
        kz_buffer_format(&json, "], \"events\": [");
        write_events(&json, &context->events);
    }
    kz_buffer_format(&json, "]");
    kz_probes_report(context, &json);
    kz_buffer_format(&json, "}\n");
    json.failed |= context->event_totals.failed || context->events.failed;
    kz_profile_clear(context);
    if (json.failed)
        kz_out_of_memory(context);
    return kz_buffer_take(&json);
}

char *futhark_context_report(KzContext *ctx)
{
    kz_enter(ctx);
    char *report = kz_report(ctx, true);
    kz_leave(ctx, 0);
    return report;
}
