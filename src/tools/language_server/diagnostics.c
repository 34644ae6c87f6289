/* Errors, warnings and remarks, as the editor is told of them. */
#include "frontend/files.h"
#include "tools/language_server/server.h"

enum { SEVERITY_ERROR = 1, SEVERITY_WARNING = 2 };

static const char *detail_line(Detail detail)
{
    switch (detail.kind) {
    case DETAIL_HINT:
        return format("\nhint: %s", detail.text);
    case DETAIL_FACT:
        return format("\n%s: %s", detail.label, detail.text);
    case DETAIL_DIFFERENCE:
        return format("\nexpected: %s\nfound: %s", detail.label, detail.text);
    default:
        return "";
    }
}

json_t *diagnostic_json(const LanguageServer *server, Diagnostic diagnostic)
{
    Text message = {0};
    json_t *related = json_array();
    text_put(&message, diagnostic.message);
    EACH (detail, diagnostic.details) {
        text_put(&message, detail_line(detail));
        if (detail.kind == DETAIL_NOTE)
            json_array_append_new(related, json_pack("{so so}", "location",
                                                     location_json(server, detail.location),
                                                     "message", json_text(detail.text)));
    }
    return json_pack("{so si ss so so}", "range", location_range(diagnostic.location), "severity",
                     diagnostic.is_warning ? SEVERITY_WARNING : SEVERITY_ERROR, "source", "kenaz",
                     "message", json_text(text_string(&message)), "relatedInformation", related);
}

/* One that lies in another file is shown where its notes lead back to this one. */
static Diagnostic brought_home(Diagnostic diagnostic, const Source *source)
{
    Location place = diagnostic.location;
    if (place.source == source)
        return diagnostic;
    diagnostic.location = location_start(source_span(source));
    EACH (detail, diagnostic.details)
        if (detail.location.source == source)
            diagnostic.location = detail.location;
    diagnostic.details = CONCAT(detail_note(place, "the fault is here"), diagnostic.details);
    return diagnostic;
}

static Diagnostics errors_of_import(const Checked *checked, const ModuleTerm *import)
{
    Details notes = {0};
    EACH (imported, checked->imports)
        if (!imported->passed && string_equal(imported->source->path, import_path(import)))
            EACH (file, checked_files(imported))
                EACH (error, file->diagnostics)
                    if (!error.is_warning)
                        APPEND(notes, detail_note(error.location, "%s", error.message));
    if (notes.count == 0)
        return (Diagnostics){0};
    const char *message = format("what this imports has errors, first at %s: %s",
                                 location_text(notes.at[0].location), notes.at[0].text);
    return LIST(Diagnostics, {import->location, message, notes});
}

/* A library has no entry points, so its remarks come from all the open programs that use it. */
static json_t *remarks_about(const LanguageServer *server, const Buffer *buffer)
{
    json_t *distinct = json_array();
    StringMap seen = {0};
    EACH (program, server->buffers) {
        json_t *remarks = json_object_get(program->remarks, source_real_path(buffer->source));
        for (size_t i = 0; i < json_array_size(remarks); i++) {
            json_t *remark = json_array_get(remarks, i);
            const char *key = json_print(remark, JSON_COMPACT);
            if (!string_map_get(&seen, key))
                json_array_append(distinct, remark);
            string_map_put(&seen, key, remark);
        }
    }
    return distinct;
}

void diagnostics_publish(LanguageServer *server, Buffer *buffer)
{
    buffer->is_published = true;
    const Checked *checked = buffer_checked(server, buffer);
    Diagnostics diagnostics = checked->diagnostics;
    EACH (import, file_imports((ParsedFile){checked->source, checked->declarations}))
        APPEND(diagnostics, errors_of_import(checked, import));
    json_t *list = json_array();
    EACH (diagnostic, diagnostics)
        json_array_append_new(list,
                              diagnostic_json(server, brought_home(diagnostic, checked->source)));
    json_array_extend(list, remarks_about(server, buffer));
    rpc_notify("textDocument/publishDiagnostics",
               json_pack("{ss so* so}", "uri", buffer->uri, "version", buffer->version,
                         "diagnostics", list));
}
