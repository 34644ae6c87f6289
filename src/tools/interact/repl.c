/* The prompt: what a line means, and the commands that start with a colon. */
#include "frontend/syntax/lexer.h"
#include "frontend/types/describe.h"
#include "support/cleanup.h"
#include "support/excerpt.h"
#include "support/file.h"
#include "tools/interact/interact.h"
#include "tools/interact/interpreter.h"
#include "tools/interact/line_editor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { REPL_READING, REPL_ABORTING, REPL_QUITTING } ReplState;

typedef struct {
    Interpreter interpreter;
    LineEditor *editor;
    const char *loaded; /* the path, or null */
    int inputs;         /* so far */
    ReplState state;
} Repl;

static const Source *source_typed(const Repl *repl, const char *text)
{
    return NEW(Source, format("[%d]", repl->inputs), text);
}

/* ---- Commands ---- */

static Pause *require_pause(const Repl *repl)
{
    if (!repl->interpreter.pause)
        fatal_error("no evaluation has stopped");
    return repl->interpreter.pause;
}

static void command_load(Repl *repl, const char *path)
{
    if (repl->interpreter.pause)
        fatal_error("nothing can be loaded while an evaluation has stopped; use :abort");
    repl->loaded = *path ? path : repl->loaded;
    interpreter_load(&repl->interpreter, repl->loaded);
}

static void command_type(Repl *repl, const char *expression)
{
    const Definition *constant =
        interpreter_check(&repl->interpreter, source_typed(repl, expression));
    puts(ty_text(constant->ty));
    if (constant->parameters.count > 0)
        printf("-- for any%s\n", parameters_text(constant->parameters));
}

static void command_module_type(Repl *repl, const char *expression)
{
    const Source *source = source_typed(repl, format("module it = %s", expression));
    Interpreter *in = &repl->interpreter;
    const Checked *checked = loader_check_more(
        in->workspace->loader, (ParsedFile){source, parse_file(source)}, interpreter_scope(in));
    puts(module_text(scope_find(checked_require(checked)->scope, NAMESPACE_TERM, "it")->module));
}

static const char *closing_brace(const char *at)
{
    for (int depth = 0; *at; at++)
        if ((depth += (*at == '{') - (*at == '}')) == 0)
            return at;
    fatal_error("a `{` is not closed");
}

static void command_format(Repl *repl, const char *template)
{
    Text text = {0};
    for (const char *open; (open = strchr(template, '{')); template = closing_brace(open) + 1) {
        const char *expression = string_copy(open + 1, (size_t)(closing_brace(open) - open - 1));
        text_write(&text, template, (size_t)(open - template));
        text_put(&text, interpreter_evaluate(&repl->interpreter, source_typed(repl, expression)));
    }
    printf("%s%s\n", text_string(&text), template);
}

static void show_stack(const Pause *pause)
{
    EACH_INDEX (i, pause->frames)
        printf("%s #%d  %s\n", i == pause->chosen ? "->" : "  ", i,
               location_text(pause->frames.at[i].site->location));
}

static void command_frame(Repl *repl, const char *number)
{
    Pause *pause = require_pause(repl);
    char *end;
    long chosen = *number ? strtol(number, &end, 10) : pause->chosen;
    if ((*number && *end) || chosen < 0 || chosen >= pause->frames.count)
        fatal_error("the frames go from 0 to %d", pause->frames.count - 1);
    pause->chosen = (int)chosen;
    show_stack(pause);
}

static void command_unbreak(Repl *repl, const char *unused)
{
    const char *place = location_text(require_pause(repl)->frames.at[0].site->location);
    string_map_put(&repl->interpreter.skipped, place, unused);
}

static void command_nanbreak(Repl *repl, const char *unused)
{
    (void)unused;
    bool pauses = repl->interpreter.pauses_at_nans ^= true;
    printf("Evaluation %s stops where a NaN is made.\n", pauses ? "now" : "no longer");
}

static void command_abort(Repl *repl, const char *unused)
{
    (void)unused;
    require_pause(repl);
    repl->state = REPL_ABORTING;
}

static void command_pwd(Repl *repl, const char *unused)
{
    (void)repl;
    (void)unused;
    char path[PATH_MAX];
    puts(getcwd(path, sizeof path) ?: strerror(errno));
}

static void command_cd(Repl *repl, const char *path)
{
    char absolute[PATH_MAX];
    if (repl->loaded && realpath(repl->loaded, absolute))
        repl->loaded = format("%s", absolute);
    if (chdir(path) != 0)
        fatal_error("cannot go to %s: %s", path, strerror(errno));
}

static void command_quit(Repl *repl, const char *unused)
{
    (void)unused;
    repl->state = REPL_QUITTING;
}

static void command_help(Repl *repl, const char *unused);

static const struct {
    const char *name, *argument;
    void (*run)(Repl *repl, const char *argument);
    const char *help;
} REPL_COMMANDS[] = {
    {":load", "[FILE]", command_load, "Start afresh with this file, or with the last one again"},
    {":type", "EXPRESSION", command_type, "Show its type"},
    {":mtype", "MODULE", command_module_type, "Show its members"},
    {":format", "TEXT", command_format, "Print it, with the value of each {expression}"},
    {":nanbreak", "", command_nanbreak, "Turn stopping where a NaN is made on or off"},
    {":frame", "[N]", command_frame,
     "At a breakpoint, show the calls, and see the names of this one"},
    {":unbreak", "", command_unbreak, "Do not stop at this breakpoint again"},
    {":abort", "", command_abort, "Give up the evaluation that has stopped"},
    {":pwd", "", command_pwd, "Print the working directory"},
    {":cd", "DIRECTORY", command_cd, "Change it"},
    {":help", "", command_help, "Print this"},
    {":quit", "", command_quit, "Leave, as Ctrl-D does"},
};

static void command_help(Repl *repl, const char *unused)
{
    (void)repl;
    (void)unused;
    for (int i = 0; i < COUNT_OF(REPL_COMMANDS); i++)
        printf("%-19s%s\n", format("%s %s", REPL_COMMANDS[i].name, REPL_COMMANDS[i].argument),
               REPL_COMMANDS[i].help);
    puts("An unfinished line goes on in the next. Lines between :{ and :} are taken together.");
}

/* A beginning stands for the first command that has it. */
static void run_command(Repl *repl, const char *line)
{
    const char *name = string_copy(line, strcspn(line, " \t"));
    for (int i = 0; i < COUNT_OF(REPL_COMMANDS) && name[1]; i++)
        if (string_starts_with(REPL_COMMANDS[i].name, name))
            return REPL_COMMANDS[i].run(repl, string_trimmed(line + strlen(name)));
    fatal_error("there is no command `%s`; try :help", name);
}

/* ---- Completion ---- */

static Strings starting_with(Strings words, const char *start, int *typed)
{
    Strings kept = {0};
    *typed = (int)strlen(start);
    EACH (word, words)
        if (string_starts_with(word, start))
            PUSH(kept, word);
    return kept;
}

static Strings complete_path(const char *path, int *typed)
{
    const char *folder = path_beside(path, ".");
    Strings names = {0};
    EACH (name, access(folder, R_OK) == 0 ? directory_list(folder) : (Strings){0})
        if (is_directory(path_beside(path, name)) || string_ends_with(name, ".fut"))
            PUSH(names, format(string_ends_with(name, ".fut") ? "%s" : "%s/", name));
    return starting_with(names, strrchr(format("/%s", path), '/') + 1, typed);
}

static Strings complete(void *context, const char *line, int *typed)
{
    const Repl *repl = context;
    Strings words = {0};
    const char *start = line + strlen(line), *space = strchr(line, ' ');
    if (*line == ':' && !space) {
        for (int i = 0; i < COUNT_OF(REPL_COMMANDS); i++)
            PUSH(words, REPL_COMMANDS[i].name);
        return starting_with(words, line, typed);
    }
    if (string_starts_with(line, ":l") || string_starts_with(line, ":c"))
        return complete_path(space + strspn(space, " "), typed);
    while (start > line && (continues_name(start[-1]) || start[-1] == '.'))
        start--;
    const char *last = strrchr(format(".%s", start), '.') + 1;
    Strings path = string_split(string_copy(start, strlen(start) - strlen(last)), ".");
    EACH (binding, bindings_after_path(interpreter_scope(&repl->interpreter), path))
        PUSH(words, binding->name);
    return starting_with(words, last, typed);
}

/* ---- Inputs ---- */

typedef struct {
    Repl *repl;
    const char *text;
    Declarations declarations;
} ReplInput;

static void parse_as_expression(void *argument)
{
    const ReplInput *input = argument;
    parse_expression(source_typed(input->repl, input->text), "");
}

/* It is declarations if it can be. Otherwise the syntax error is that of the reading which gets
 * further. */
static Diagnostics parse_input(ReplInput *input)
{
    Diagnostics errors = {0};
    input->declarations = parse_recovering(source_typed(input->repl, input->text), &errors);
    if (errors.count == 0)
        return errors;
    input->declarations = (Declarations){0};
    Diagnostics others = attempt(parse_as_expression, input).errors;
    if (others.count == 0 || others.at[0].is_at_end)
        return others;
    return errors.at[0].is_at_end ||
                   location_compare(errors.at[0].location, others.at[0].location) > 0
               ? errors
               : others;
}

static void take_input(void *argument)
{
    ReplInput *input = argument;
    Interpreter *in = &input->repl->interpreter;
    const Source *source = source_typed(input->repl, input->text);
    if (*string_trimmed(input->text) == ':')
        return run_command(input->repl, string_trimmed(input->text));
    Diagnostics errors = parse_input(input);
    if (errors.count > 0)
        user_errors(errors);
    if (input->declarations.count > 0)
        interpreter_declare(
            in, (ParsedFile){input->declarations.at[0]->extent.source, input->declarations});
    else if (lex(source)->kind != TOKEN_END)
        puts(interpreter_evaluate(in, source));
}

static bool is_unfinished(ReplInput *input)
{
    Diagnostics errors =
        *string_trimmed(input->text) == ':' ? (Diagnostics){0} : parse_input(input);
    return errors.count > 0 && errors.at[0].is_at_end;
}

/* An empty line ends what is unfinished, so that its error is shown. */
static LineOutcome read_input(ReplInput *input)
{
    Repl *repl = input->repl;
    const char *prompt = format("[%d]> ", repl->inputs), *line;
    const char *further = format("%*s", (int)strlen(prompt), "| ");
    LineOutcome outcome = line_editor_read(repl->editor, prompt, &input->text);
    bool is_block = outcome == LINE_READ && string_equal(string_trimmed(input->text), ":{");
    Strings lines = is_block ? (Strings){0} : LIST(Strings, input->text);
    while (outcome == LINE_READ && (is_block || is_unfinished(input))) {
        LineOutcome next = line_editor_read(repl->editor, further, &line);
        bool ends = next != LINE_READ || string_equal(string_trimmed(line), is_block ? ":}" : "");
        if (!ends)
            PUSH(lines, line);
        input->text = string_join(lines, "\n");
        if (ends)
            return next == LINE_INTERRUPTED ? next : LINE_READ;
    }
    return outcome;
}

static void report(Failure failure)
{
    fflush(stdout);
    fputs(failure.message, stderr);
}

/* At a breakpoint, an empty line or the end of the input lets the evaluation go on. */
static void converse(Repl *repl)
{
    Pause *pause = repl->interpreter.pause;
    while (repl->state == REPL_READING) {
        ReplInput input = {repl};
        LineOutcome outcome = read_input(&input);
        repl->interpreter.interrupted = false;
        if (outcome == LINE_NONE_LEFT ||
            (outcome == LINE_READ && pause && !*string_trimmed(input.text)))
            return;
        if (outcome == LINE_READ)
            report(attempt(take_input, &input));
        repl->interpreter.pause = pause;
        repl->inputs += outcome == LINE_READ;
        if (repl->state == REPL_ABORTING && !pause)
            repl->state = REPL_READING;
    }
}

static void stop_and_converse(Interpreter *interpreter)
{
    Repl *repl = CONTAINER_OF(interpreter, Repl, interpreter);
    const Pause *pause = interpreter->pause;
    fputs(excerpt_text(pause->frames.at[0].site->location, "note", pause->reason), stdout);
    show_stack(pause);
    puts("An empty line continues.");
    repl->inputs++;
    converse(repl);
    if (repl->state != REPL_READING)
        fail_with((Failure){STATUS_FAULT, ""});
}

/* ---- The commands ---- */

static void load_first(void *argument)
{
    command_load(argument, "");
}

void interact_repl(InteractOptions options)
{
    Repl *repl = NEW(Repl,
                     {workspace_new(options.workspace), options.backend, isatty(STDOUT_FILENO),
                      .on_pause = stop_and_converse},
                     .loaded = options.path);
    interrupts_catch(&repl->interpreter.interrupted);
    repl->editor = line_editor_open(complete, repl);
    if (isatty(STDIN_FILENO))
        puts("Kenaz " KENAZ_VERSION ". Type an expression or a declaration, or :help.");
    interpreter_load(&repl->interpreter, NULL);
    report(attempt(load_first, repl));
    converse(repl);
    line_editor_close(repl->editor);
    puts("Leaving 'kenaz repl'.");
}

void interact_evaluate(InteractOptions options, Strings expressions)
{
    Interpreter interpreter = {workspace_new(options.workspace), options.backend};
    interpreter_load(&interpreter, options.path);
    EACH (expression, expressions)
        puts(interpreter_evaluate(&interpreter, NEW(Source, "<expression>", expression)));
}
