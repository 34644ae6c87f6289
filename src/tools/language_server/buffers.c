/* The documents that the editor has open. */
#include "frontend/files.h"
#include "tools/language_server/server.h"

#include <string.h>

static Buffer *buffer_at(const LanguageServer *server, const char *path)
{
    EACH (buffer, server->buffers)
        if (string_equal(buffer->source->path, path))
            return buffer;
    return NULL;
}

Buffer *buffer_named(const LanguageServer *server, json_t *params)
{
    const char *uri = json_string_at(params, "textDocument.uri");
    Buffer *buffer = buffer_at(server, uri_path(uri));
    if (!buffer)
        fatal_error("%s is not open", uri);
    return buffer;
}

const Checked *buffer_checked(LanguageServer *server, Buffer *buffer)
{
    if (!buffer->checked)
        buffer->checked = loader_check(server->workspace->loader, buffer->source);
    return buffer->checked;
}

const Checked *check_edited(LanguageServer *server, const Checked *checked, TextEdits edits)
{
    return loader_check(server->workspace->loader, source_edited(checked->source, edits));
}

int error_count(const Checked *checked)
{
    int count = 0;
    EACH (diagnostic, checked->diagnostics)
        count += !diagnostic.is_warning;
    return count;
}

/* ---- Text ---- */

/* A zero byte would end the text, and the lexer refuses its stand-in. */
static const char *text_member(json_t *value, const char *path)
{
    const char *string = json_string_at(value, path);
    size_t length = json_string_length(json_at(value, path));
    char *text = string_copy(string, length);
    for (char *zero = text; (zero = memchr(zero, 0, (size_t)(text + length - zero)));)
        *zero = '\1';
    return text;
}

/* The protocol ends a line at a lone carriage return too. No byte moves. */
static const Source *with_line_feeds(const char *path, const char *text)
{
    char *copy = string_copy(text, strlen(text));
    for (char *c = copy; (c = strchr(c, '\r')); c++)
        *c = c[1] == '\n' ? '\r' : '\n';
    return NEW(Source, path, copy);
}

static void set_text(Buffer *buffer, const char *path, const char *text)
{
    const char *rest = string_unmarked(text);
    buffer->text = text;
    buffer->source = with_line_feeds(path, rest == text ? text : format(" %s", rest));
}

static const char *changed_text(const char *text, json_t *change)
{
    const char *inserted = text_member(change, "text");
    if (!json_is_object(json_at(change, "range")))
        return inserted;
    Location range = range_location(with_line_feeds("", text), json_at(change, "range"));
    return format("%.*s%s%s", (int)location_offset(range), text, inserted,
                  text + location_offset(location_end(range)));
}

/* ---- Changes ---- */

static void invalidate(LanguageServer *server, Buffer *buffer)
{
    if (!server->job.line) /* an evaluation needs only its own text to stay the same */
        job_cancel(server, buffer);
    EACH (other, server->buffers)
        if (json_object_get(buffer->remarks, source_real_path(other->source)))
            other->is_published = false;
    *buffer = (Buffer){buffer->uri, buffer->version, buffer->text, buffer->source};
    server->last_change = clock_seconds();
}

/* One that has not passed may be missing the file. */
static bool depends_on(const Buffer *buffer, const Source *source)
{
    if (!buffer->checked || !buffer->checked->passed)
        return true;
    EACH (file, checked_files(buffer->checked))
        if (sources_are_one_file(file->source, source))
            return true;
    return false;
}

static void overlay(LanguageServer *server, const Source *source)
{
    if (!path_in_prelude(source->path))
        loader_overlay(server->workspace->loader, source);
    EACH (buffer, server->buffers)
        if (depends_on(buffer, source))
            invalidate(server, buffer);
}

static void unlist(LanguageServer *server, const Buffer *unwanted)
{
    __auto_type all = server->buffers;
    server->buffers = (__typeof__(all)){0};
    EACH (buffer, all)
        if (buffer != unwanted)
            PUSH(server->buffers, buffer);
}

static void update(LanguageServer *server, Buffer *buffer, json_t *params, const char *text)
{
    json_t *version = json_at(params, "textDocument.version");
    buffer->uri = json_string_at(params, "textDocument.uri");
    buffer->version = json_is_integer(version) ? version : NULL;
    job_cancel(server, buffer);
    set_text(buffer, uri_path(buffer->uri), text);
    unlist(server, buffer);
    PUSH(server->buffers, buffer);
    overlay(server, buffer->source);
}

void buffer_open(LanguageServer *server, json_t *params)
{
    Buffer *buffer = buffer_at(server, uri_path(json_string_at(params, "textDocument.uri")));
    update(server, buffer ?: NEW_ARRAY(Buffer, 1), params,
           text_member(params, "textDocument.text"));
}

void buffer_change(LanguageServer *server, json_t *params)
{
    Buffer *buffer = buffer_named(server, params);
    const char *text = buffer->text;
    json_t *changes = json_at(params, "contentChanges");
    for (size_t i = 0; i < json_array_size(changes); i++)
        text = changed_text(text, json_array_get(changes, i));
    update(server, buffer, params, text);
}

void buffer_close(LanguageServer *server, json_t *params)
{
    Buffer *buffer = buffer_named(server, params);
    job_cancel(server, buffer);
    overlay(server, NEW(Source, buffer->source->path));
    unlist(server, buffer);
    rpc_notify("textDocument/publishDiagnostics",
               json_pack("{ss s[]}", "uri", buffer->uri, "diagnostics"));
}

void buffers_reconsider(LanguageServer *server, json_t *params)
{
    (void)params;
    EACH (buffer, server->buffers)
        invalidate(server, buffer);
}

void buffers_reset(LanguageServer *server)
{
    server->workspace = workspace_new((WorkspaceOptions){WARNINGS_HIDDEN, .indexes = true});
    workspace_enter(server->workspace);
    EACH (buffer, server->buffers) {
        buffer->checked = NULL;
        if (!path_in_prelude(buffer->source->path))
            loader_overlay(server->workspace->loader, buffer->source);
    }
}

/* ---- Naming them to the editor ---- */

static const char *source_uri(const LanguageServer *server, const Source *source)
{
    EACH (buffer, server->buffers)
        if (sources_are_one_file(buffer->source, source))
            return buffer->uri;
    return path_uri(source->path);
}

json_t *location_json(const LanguageServer *server, Location location)
{
    return json_pack("{so so}", "uri", json_text(source_uri(server, location.source)), "range",
                     location_range(location));
}

json_t *workspace_edit(const LanguageServer *server, TextEdits edits)
{
    json_t *changes = json_object();
    EACH (edit, edits) {
        const char *uri = source_uri(server, edit.location.source);
        if (!json_object_get(changes, uri))
            json_object_set_new(changes, uri, json_array());
        json_array_extend(json_object_get(changes, uri), edits_json(LIST(TextEdits, edit)));
    }
    return json_pack("{so}", "changes", changes);
}
