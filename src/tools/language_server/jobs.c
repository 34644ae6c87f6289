/* Work in the background, one job at a time, and the job that finds a program's remarks. */
#include "driver/passes.h"
#include "driver/toolchain.h"
#include "tools/language_server/server.h"

#include <stdio.h>
#include <sys/resource.h>

void job_start(LanguageServer *server, BackgroundJob job, void (*work)(void *), void *argument)
{
    if (server->job.process) {
        server->job.buffer->has_remarks = server->job.buffer->remarks != NULL;
        job_cancel(server, server->job.buffer);
    }
    job.process = process_fork(work, argument);
    server->job = job;
}

void job_finish(LanguageServer *server)
{
    BackgroundJob job = server->job;
    server->job = (BackgroundJob){0};
    (clock_seconds() < job.deadline ? process_close : process_stop)(job.process);
    job.finish(server, job);
}

void job_cancel(LanguageServer *server, const Buffer *buffer)
{
    if (server->job.buffer != buffer)
        return;
    if (server->job.line)
        rpc_warn(format("The evaluation on line %d was stopped", server->job.line));
    process_stop(server->job.process);
    server->job = (BackgroundJob){0};
}

/* ---- Remarks ---- */

enum { SEVERITY_HINT = 4, REMARK_SECONDS = 120, NICENESS = 10 };

typedef struct {
    LanguageServer *server;
    const Checked *checked;
} RemarkJob;

static void run_passes(void *argument)
{
    const RemarkJob *job = argument;
    Workspace *workspace = job->server->workspace;
    Backend backend = job->server->backend;
    passes_begin(workspace, backend, toolchain_vector_bytes());
    ambient->remarks_wanted = true;
    const Program *program = workspace_lower(workspace, job->checked, (Strings){0});
    passes_run(workspace,
               passes_prepare(workspace, program, backend_pipeline(backend), (Pipeline){0}));
}

static void file_under(json_t *by_path, Location location, json_t *diagnostic)
{
    const char *path = source_real_path(location.source);
    if (!json_object_get(by_path, path))
        json_object_set_new(by_path, path, json_array());
    json_array_append_new(json_object_get(by_path, path), diagnostic);
}

/* A remark's term may be many lines long, so only its first word is marked. */
static json_t *remark_json(Remark remark)
{
    Location word = location_start(remark.location);
    const char *line = source_line(word.source, word.line);
    do
        word.end_column++;
    while (continues_name(line[word.end_column - 1]) || line[word.end_column - 1] == '.');
    return json_pack("{so si ss ss so}", "range", location_range(word), "severity", SEVERITY_HINT,
                     "source", "kenaz", "code", remark.kind, "message",
                     json_text(format("%s: %s", remark.kind, remark.message)));
}

/* Lowering and the passes have warnings and errors of their own. */
static void print_remarks(void *argument)
{
    const RemarkJob *job = argument;
    setpriority(PRIO_PROCESS, 0, NICENESS);
    ambient->warnings = (WarningLog){0};
    Failure failure = attempt(run_passes, argument);
    json_t *by_path = json_object();
    EACH (diagnostic, CONCAT(ambient->warnings.listed, failure.errors))
        if (diagnostic.location.source)
            file_under(by_path, diagnostic.location, diagnostic_json(job->server, diagnostic));
    EACH (remark, remarks_made())
        if (remark.location.source->text)
            file_under(by_path, remark.location, remark_json(remark));
    fputs(json_print(by_path, JSON_COMPACT), stdout);
}

static void take_remarks(LanguageServer *server, BackgroundJob job)
{
    Buffer *program = job.buffer;
    program->remarks = json_loads(text_string(&job.process->output), 0, NULL);
    EACH (buffer, server->buffers)
        if (json_object_get(program->remarks, source_real_path(buffer->source)))
            buffer->is_published = false;
}

void remarks_start(LanguageServer *server, Buffer *buffer)
{
    buffer->has_remarks = true;
    const Checked *checked = buffer_checked(server, buffer);
    bool has_entry = false;
    EACH (definition, checked->definitions)
        has_entry |= definition->entry;
    if (checked->passed && has_entry)
        job_start(server,
                  (BackgroundJob){NULL, buffer, clock_seconds() + REMARK_SECONDS, take_remarks},
                  print_remarks, &(RemarkJob){server, checked});
}
