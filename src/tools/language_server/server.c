/* The methods, and the loop that serves them. */
#include "tools/language_server/server.h"

#include "support/file.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* ---- Beginning and ending ---- */

static void configure(LanguageServer *server, json_t *settings)
{
    const char *backend = json_string_value(json_at(settings, "backend"));
    if (json_is_boolean(json_at(settings, "remarks")))
        server->wants_remarks = json_is_true(json_at(settings, "remarks"));
    if (backend && !backend_find(backend, &server->backend))
        rpc_warn(format("Kenaz has no back end `%s`", backend));
}

static void reconfigure(LanguageServer *server, json_t *params)
{
    configure(server, json_at(params, "settings.kenaz"));
    buffers_reconsider(server, params);
}

static Strings project_folders(json_t *params)
{
    Strings paths = {0};
    json_t *folders = json_at(params, "workspaceFolders");
    for (size_t i = 0; i < json_array_size(folders); i++)
        PUSH(paths, uri_path(json_string_at(json_array_get(folders, i), "uri")));
    const char *root = json_string_value(json_at(params, "rootUri"));
    return paths.count == 0 && root ? LIST(Strings, uri_path(root)) : paths;
}

static json_t *initialise(LanguageServer *server, json_t *params)
{
    server->folders = project_folders(params);
    server->capabilities = json_at(params, "capabilities") ?: json_object();
    configure(server, json_at(params, "initializationOptions"));
    json_t *offered = json_parse(embedded_file("src/tools/language_server/capabilities.json"),
                                 "capabilities.json");
    return json_pack("{so s{ss ss}}", "capabilities", offered, "serverInfo", "name", "kenaz",
                     "version", KENAZ_VERSION);
}

static void watch_files(LanguageServer *server, json_t *params)
{
    (void)params;
    if (json_is_true(
            json_at(server->capabilities, "workspace.didChangeWatchedFiles.dynamicRegistration")))
        rpc_request(&server->connection, "client/registerCapability",
                    json_pack("{s[{ss ss s{s[{ss}]}}]}", "registrations", "id", "sources", "method",
                              "workspace/didChangeWatchedFiles", "registerOptions", "watchers",
                              "globPattern", "**/*.fut"));
}

static json_t *shut_down(LanguageServer *server, json_t *params)
{
    (void)params;
    server->is_shut_down = true;
    return NULL;
}

/* ---- Methods ---- */

/* Each has one of the three. */
typedef struct {
    const char *name;
    json_t *(*on_document)(EditorRequest request);
    json_t *(*on_request)(LanguageServer *server, json_t *params);
    void (*on_notification)(LanguageServer *server, json_t *params);
} RpcMethod;

static const RpcMethod METHODS[] = {
    {"textDocument/hover", answer_hover},
    {"textDocument/inlayHint", answer_inlay_hints},
    {"textDocument/definition", answer_definition},
    {"textDocument/references", answer_references},
    {"textDocument/documentHighlight", answer_highlights},
    {"textDocument/prepareRename", answer_prepare_rename},
    {"textDocument/rename", answer_rename},
    {"textDocument/completion", answer_completion},
    {"textDocument/documentSymbol", answer_symbols},
    {"textDocument/codeAction", answer_code_actions},
    {"textDocument/formatting", answer_formatting},
    {"textDocument/codeLens", answer_code_lenses},
    {"workspace/symbol", .on_request = answer_workspace_symbols},
    {"workspace/executeCommand", .on_request = answer_command},
    {"initialize", .on_request = initialise},
    {"shutdown", .on_request = shut_down},
    {"initialized", .on_notification = watch_files},
    {"textDocument/didOpen", .on_notification = buffer_open},
    {"textDocument/didChange", .on_notification = buffer_change},
    {"textDocument/didClose", .on_notification = buffer_close},
    {"textDocument/didSave", .on_notification = buffers_reconsider},
    {"workspace/didChangeWatchedFiles", .on_notification = buffers_reconsider},
    {"workspace/didChangeConfiguration", .on_notification = reconfigure},
};

static const RpcMethod *method_named(const char *name, bool is_request)
{
    for (int i = 0; i < COUNT_OF(METHODS); i++)
        if (string_equal(METHODS[i].name, name) && is_request == !METHODS[i].on_notification)
            return &METHODS[i];
    return NULL;
}

typedef struct {
    LanguageServer *server;
    const RpcMethod *method;
    json_t *params, *result;
} RpcCall;

static EditorRequest document_request(LanguageServer *server, json_t *params)
{
    Buffer *buffer = buffer_named(server, params);
    Location cursor = source_span(buffer->source);
    if (json_at(params, "position"))
        cursor = position_location(buffer->source, json_at(params, "position"));
    else if (json_at(params, "range"))
        cursor = range_location(buffer->source, json_at(params, "range"));
    return (EditorRequest){server, params, buffer, buffer_checked(server, buffer), cursor};
}

static void make_call(void *argument)
{
    RpcCall *call = argument;
    if (call->method->on_document)
        call->result = call->method->on_document(document_request(call->server, call->params));
    else if (call->method->on_request)
        call->result = call->method->on_request(call->server, call->params);
    else
        call->method->on_notification(call->server, call->params);
}

/* After an internal error, what the workspace has kept is not to be trusted. A failure that no
 * request awaits goes to the editor's log. */
static void survive(LanguageServer *server, Failure failure, json_t *id)
{
    if (failure.status == STATUS_OK)
        return;
    if (failure.internal)
        buffers_reset(server);
    const char *message =
        failure.errors.count ? failure.errors.at[0].message : failure_phrase(failure);
    if (id)
        rpc_refuse(id, failure.internal ? RPC_INTERNAL_ERROR : RPC_REQUEST_FAILED, message);
    else
        rpc_notify("window/logMessage",
                   json_pack("{si so}", "type", 1, "message", json_text(message)));
}

static void serve_request(RpcCall call, const char *name, json_t *id)
{
    LanguageServer *server = call.server;
    bool is_first = string_equal(name, "initialize");
    if (!server->capabilities && !is_first)
        return rpc_refuse(id, RPC_NOT_INITIALISED, "the first request must be `initialize`");
    if (server->is_shut_down || (server->capabilities && is_first))
        return rpc_refuse(id, RPC_INVALID_REQUEST, "it is too late for this request");
    if (!call.method)
        return rpc_refuse(id, RPC_METHOD_NOT_FOUND, format("there is no request `%s`", name));
    Failure failure = attempt(make_call, &call);
    if (failure.status == STATUS_OK)
        rpc_reply(id, call.result);
    survive(server, failure, id);
}

/* Gives whether to go on. */
static bool serve(LanguageServer *server, json_t *message)
{
    const char *name = json_string_value(json_at(message, "method"));
    json_t *id = json_at(message, "id");
    RpcCall call = {server, method_named(name ?: "", id != NULL), json_at(message, "params")};
    if (!name && !json_at(message, "result") && !json_at(message, "error"))
        rpc_refuse(id, RPC_INVALID_REQUEST, "the message has no method");
    else if (name && id)
        serve_request(call, name, id);
    else if (call.method && server->capabilities)
        survive(server, attempt(make_call, &call), NULL);
    return !name || !string_equal(name, "exit");
}

/* ---- Between messages ---- */

/* Remarks wait for a pause in the typing. */
static const double PAUSE_SECONDS = 0.3;

static Buffer *awaiting_diagnostics(const LanguageServer *server)
{
    Buffer *latest = NULL;
    EACH (buffer, server->buffers)
        latest = buffer->is_published ? latest : buffer;
    return latest;
}

static Buffer *awaiting_remarks(const LanguageServer *server)
{
    Buffer *latest = NULL;
    EACH (buffer, server->buffers)
        latest = buffer->has_remarks || !server->wants_remarks ? latest : buffer;
    return latest;
}

static double next_chore_time(const LanguageServer *server)
{
    return server->is_shut_down           ? INFINITY
           : awaiting_diagnostics(server) ? 0
           : server->job.process          ? server->job.deadline
           : awaiting_remarks(server)     ? server->last_change + PAUSE_SECONDS
                                          : INFINITY;
}

static void do_chore(void *argument)
{
    LanguageServer *server = argument;
    if (awaiting_diagnostics(server))
        diagnostics_publish(server, awaiting_diagnostics(server));
    else if (server->job.process)
        job_finish(server);
    else
        remarks_start(server, awaiting_remarks(server));
}

/* Input comes first, so that a burst of edits is checked once. */
static void await_event(LanguageServer *server)
{
    const Process *job = server->is_shut_down ? NULL : server->job.process;
    struct pollfd files[] = {{STDIN_FILENO, POLLIN}, {job ? job->socket : -1, POLLIN}};
    double due = next_chore_time(server), wait = fmax(0, due - clock_seconds());
    poll(files, COUNT_OF(files), isinf(wait) ? -1 : (int)ceil(1000 * wait));
    if (files[0].revents)
        rpc_fill(&server->connection);
    else if (files[1].revents || clock_seconds() >= due)
        survive(server, attempt(do_chore, server), NULL);
}

int language_server_run(void)
{
    heap_start_collecting();
    json_use_collector();
    LanguageServer *server =
        NEW(LanguageServer, .wants_remarks = true, .backend = BACKEND_MULTICORE);
    buffers_reset(server);
    for (;;) {
        json_t *message = rpc_next(&server->connection);
        if (message ? !serve(server, message) : server->connection.is_closed)
            return server->is_shut_down ? STATUS_OK : STATUS_FAULT;
        if (!message)
            await_event(server);
    }
}
