/* Comments that can be evaluated. The result replaces the comment lines that follow:
 *
 *     -- >>> factorial 5
 *     -- 120
 */
#include "tools/interact/interpreter.h"
#include "tools/language_server/server.h"

#include <string.h>

static const char PROMPT[] = "-- >>>", COMMAND[] = "kenaz.evaluate";

/* Without its indentation or its end; empty if there is no such line. */
static const char *line_text(const Source *source, int line)
{
    const char *text = source_line(source, line) ?: "";
    text += strspn(text, " \t");
    return string_copy(text, strcspn(text, "\r\n"));
}

static Location line_end(const Source *source, int line)
{
    int column = (int)strcspn(source_line(source, line), "\r\n") + 1;
    return (Location){source, line, column, line, column};
}

json_t *answer_code_lenses(EditorRequest request)
{
    const Source *source = request.buffer->source;
    json_t *lenses = json_array();
    for (int line = 1; source_line(source, line); line++)
        if (string_starts_with(line_text(source, line), PROMPT))
            json_array_append_new(lenses, json_pack("{so s{ss ss s[{s{ss} si}]}}", "range",
                                                    location_range(line_end(source, line)),
                                                    "command", "title", "Evaluate", "command",
                                                    COMMAND, "arguments", "textDocument", "uri",
                                                    request.buffer->uri, "line", line));
    return lenses;
}

typedef struct {
    LanguageServer *server;
    const Checked *checked;
    const char *expression;
} LensJob;

static void evaluate(void *argument)
{
    const LensJob *job = argument;
    Interpreter interpreter = {job->server->workspace, BACKEND_MULTICORE, true,
                               .scope = checked_require(job->checked)->scope};
    puts(interpreter_evaluate(&interpreter, NEW(Source, "<expression>", job->expression)));
}

static void write_result(LanguageServer *server, BackgroundJob job)
{
    enum { MOST_LINES = 100 };
    const Source *source = job.buffer->source;
    const char *start = source_line(source, job.line);
    const char *margin = string_copy(start, strspn(start, " \t"));
    Strings lines = string_split(
        format("%s%s", text_string(&job.process->errors), text_string(&job.process->output)),
        "\r\n");
    if (job.process->status > 128)
        PUSH(lines, "stopped, as it took too long or too much memory");
    Text text = {0};
    EACH (line, TAKE_LAST(lines, lines.count < MOST_LINES ? lines.count : MOST_LINES))
        text_format(&text, "\n%s-- %s", margin, line);
    int last = job.line;
    for (const char *next; string_starts_with(next = line_text(source, last + 1), "-- ") &&
                           !string_starts_with(next, PROMPT) && !string_equal(next, "-- ==") &&
                           !string_starts_with(next, "-- |");)
        last++;
    TextEdit edit = {location_span(line_end(source, job.line), line_end(source, last)),
                     text_string(&text)};
    rpc_request(&server->connection, "workspace/applyEdit",
                json_pack("{so}", "edit", workspace_edit(server, LIST(TextEdits, edit))));
}

json_t *answer_command(LanguageServer *server, json_t *params)
{
    enum { SECONDS = 15 };
    if (!string_equal(json_string_at(params, "command"), COMMAND))
        fatal_error("the only command is %s", COMMAND);
    json_t *lens = json_array_get(json_at(params, "arguments"), 0);
    Buffer *buffer = buffer_named(server, lens);
    int line = json_count_at(lens, "line");
    const char *comment = line_text(buffer->source, line);
    if (!string_starts_with(comment, PROMPT))
        fatal_error("line %d has nothing to evaluate", line);
    job_start(server, (BackgroundJob){NULL, buffer, clock_seconds() + SECONDS, write_result, line},
              evaluate,
              &(LensJob){server, buffer_checked(server, buffer), comment + strlen(PROMPT)});
    return NULL;
}
