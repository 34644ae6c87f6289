/* Comments that can be evaluated. The result replaces the comment lines that follow:
 *
 *     -- >>> factorial 5
 *     -- 120
 *
 * They see the names that the end of the file does, so those inside a declaration have no lens.
 */
#include "frontend/syntax/comments.h"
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

static bool has_lens(const Checked *checked, int line)
{
    if (!string_starts_with(line_text(checked->source, line), PROMPT))
        return false;
    EACH (declaration, checked->declarations)
        if (declaration->extent.line < line && line < declaration->extent.end_line)
            return false;
    return true;
}

json_t *answer_code_lenses(EditorRequest request)
{
    const Source *source = request.buffer->source;
    json_t *lenses = json_array();
    for (int line = 1; source_line(source, line); line++)
        if (has_lens(request.checked, line))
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

static bool is_old_result(const char *line)
{
    return string_starts_with(line, "-- ") && !string_starts_with(line, PROMPT) &&
           !string_starts_with(line, "-- |") && !opens_test_block(line, "--");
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
    const char *newline = strstr(source->text, "\r\n") ? "\r\n" : "\n";
    Text text = {0};
    EACH (line, TAKE_LAST(lines, lines.count < MOST_LINES ? lines.count : MOST_LINES))
        text_format(&text, "%s%s-- %s", newline, margin, line);
    int last = job.line;
    while (is_old_result(line_text(source, last + 1)))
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
    const Checked *checked = buffer_checked(server, buffer);
    if (!has_lens(checked, line))
        fatal_error("line %d has nothing to evaluate", line);
    job_start(server, (BackgroundJob){NULL, buffer, clock_seconds() + SECONDS, write_result, line},
              evaluate,
              &(LensJob){server, checked, line_text(buffer->source, line) + strlen(PROMPT)});
    return NULL;
}
