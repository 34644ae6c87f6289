#include "tools/interact/line_editor.h"

#include "support/file.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct LineEditor {
    EditLine *terminal; /* null if there is none */
    History *history;
    const char *history_path; /* null if the user has no home */
    const char *prompt;
    bool is_dropped; /* the line, by Ctrl-C */
    bool is_after_return;
    Completer *complete;
    void *context;
};

static LineEditor *editor_of(EditLine *terminal)
{
    LineEditor *editor = NULL;
    el_get(terminal, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *current_prompt(EditLine *terminal)
{
    return editor_of(terminal)->prompt;
}

/* Writes what all the candidates share, or else lists them. */
static unsigned char complete_word(EditLine *terminal, int key)
{
    (void)key;
    const LineEditor *editor = editor_of(terminal);
    const LineInfo *info = el_line(terminal);
    const char *line = string_copy(info->buffer, (size_t)(info->cursor - info->buffer));
    if (!line[strspn(line, " ")])
        return el_insertstr(terminal, "  ") == 0 ? CC_REFRESH : CC_ERROR;
    int typed;
    Strings candidates = editor->complete(editor->context, line, &typed);
    if (candidates.count == 0)
        return CC_ERROR;
    const char *first = candidates.at[0];
    size_t shared = strlen(first);
    EACH (candidate, candidates)
        while (strncmp(candidate, first, shared) != 0)
            shared--;
    if ((int)shared > typed)
        el_insertstr(terminal, string_copy(first + typed, shared - (size_t)typed));
    else if (candidates.count > 1)
        printf("\n%s\n", string_join(candidates, "  "));
    return CC_REDISPLAY;
}

/* As a key, since a signal could come between two reads and be missed. */
static unsigned char drop_line(EditLine *terminal, int key)
{
    (void)key;
    editor_of(terminal)->is_dropped = true;
    return CC_EOF;
}

static const char *history_path(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state)
        return format("%s/kenaz/history", state);
    return home && *home ? format("%s/.local/state/kenaz/history", home) : NULL;
}

LineEditor *line_editor_open(Completer *complete, void *context)
{
    enum { LINES_KEPT = 1000 };
    LineEditor *editor =
        NEW(LineEditor, .history_path = history_path(), .complete = complete, .context = context);
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return editor;
    setlocale(LC_CTYPE, "");
    HistEvent event;
    editor->history = history_init();
    history(editor->history, &event, H_SETSIZE, LINES_KEPT);
    history(editor->history, &event, H_SETUNIQUE, 1);
    if (editor->history_path)
        history(editor->history, &event, H_LOAD, editor->history_path);
    EditLine *terminal = editor->terminal = el_init("kenaz", stdin, stdout, stderr);
    el_set(terminal, EL_CLIENTDATA, editor);
    el_set(terminal, EL_PROMPT, current_prompt);
    el_set(terminal, EL_EDITOR, "emacs");
    el_set(terminal, EL_SIGNAL, 1);
    el_set(terminal, EL_HIST, history, editor->history);
    el_set(terminal, EL_ADDFN, "complete", "Complete a name", complete_word);
    el_set(terminal, EL_BIND, "^I", "complete", NULL);
    el_set(terminal, EL_ADDFN, "drop-line", "Start the line again", drop_line);
    el_set(terminal, EL_SETTY, "-d", "-intr", NULL);
    el_set(terminal, EL_BIND, "^C", "drop-line", NULL);
    el_set(terminal, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_source(terminal, NULL);
    return editor;
}

void line_editor_close(LineEditor *editor)
{
    if (editor->terminal) {
        el_end(editor->terminal);
        history_end(editor->history);
    }
}

static void save_history(void *argument)
{
    const LineEditor *editor = argument;
    directory_make(path_beside(editor->history_path, "."));
    history(editor->history, &(HistEvent){0}, H_SAVE, editor->history_path);
}

static const char *read_edited(LineEditor *editor)
{
    int length;
    editor->is_dropped = false;
    const char *line = el_gets(editor->terminal, &length);
    if (line && line[strspn(line, " \n")]) {
        history(editor->history, &(HistEvent){0}, H_ENTER, line);
        if (editor->history_path)
            attempt(save_history, editor);
    }
    if (!line)
        putchar('\n');
    errno = editor->is_dropped ? EINTR : length < 0 ? errno : 0;
    return line;
}

/* A carriage return ends a line too. A zero byte would end the text, and the lexer refuses its
 * stand-in. */
static const char *read_plainly(LineEditor *editor)
{
    Text line = {0};
    fputs(editor->prompt, stdout);
    fflush(stdout);
    errno = 0;
    int byte = getchar();
    if (byte == '\n' && editor->is_after_return)
        byte = getchar();
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getchar())
        text_write(&line, &(char){(char)(byte ?: 1)}, 1);
    editor->is_after_return = byte == '\r';
    clearerr(stdin);
    return byte == EOF && (line.length == 0 || errno == EINTR) ? NULL : text_string(&line);
}

LineOutcome line_editor_read(LineEditor *editor, const char *prompt, const char **line)
{
    editor->prompt = prompt;
    const char *text = editor->terminal ? read_edited(editor) : read_plainly(editor);
    if (!text)
        return errno == EINTR ? LINE_INTERRUPTED : LINE_NONE_LEFT;
    text = string_unmarked(text);
    size_t length = strlen(text);
    while (length > 0 && strchr("\r\n", text[length - 1]))
        length--;
    *line = string_copy(text, length);
    return LINE_READ;
}
