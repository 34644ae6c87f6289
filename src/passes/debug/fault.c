/* Turns an internal error into something that can be reported and reproduced. */
#include "ir/text.h"
#include "passes/debug/debug.h"
#include "passes/rules.h"
#include "support/ambient.h"
#include "support/file.h"
#include "support/remarks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Observer observer;
    Compilation compilation;
    const Pass *pass;       /* under way; null before the first and after the last */
    const Program *program; /* what it, or `finish`, was given */
    const char *saved;
} Witness;

static void note_step(Observer *observer, const PassRun *step)
{
    Witness *w = (Witness *)observer;
    w->pass = step->pass;
    w->program = step->before;
}

static void run(void *argument)
{
    Witness *w = argument;
    Compilation c = w->compilation;
    PUSH(c.options.observers, &w->observer);
    const Program *result = pipeline_run(c.pipeline, c.input, c.options);
    w->pass = NULL;
    w->program = result;
    if (c.finish)
        c.finish(c.context, result);
}

static const char *new_temporary(void)
{
    char *path = (char *)format("%s/kenaz-XXXXXX.kir", getenv("TMPDIR") ?: "/tmp");
    int file = mkstemps(path, (int)strlen(".kir"));
    if (file < 0)
        fatal_error("cannot write %s: %s", path, strerror(errno));
    close(file);
    return path;
}

static void save(void *argument)
{
    Witness *w = argument;
    const char *text = pipeline_dump(w->program, (Tables){0});
    w->saved = w->compilation.fault_path ?: new_temporary();
    file_write(w->saved, text, strlen(text));
}

/* As a shell would need it typed. */
static const char *quoted(const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./";
    if (!word[strspn(word, PLAIN)])
        return word;
    Text text = {0};
    for (; *word; word++)
        text_format(&text, *word == '\'' ? "'\\%c'" : "%c", *word);
    return format("'%s'", text_string(&text));
}

static const char *reproduction(Witness *w)
{
    Failure failure = attempt(save, w);
    if (failure.status != STATUS_OK)
        return format("The program at that point could not be saved:\n%s", failure.message);
    Strings command = w->compilation.finish_command;
    if (w->pass)
        command = CONCAT(LIST(Strings, "kenaz", "dev", format("--passes=%s", w->pass->name)),
                         w->compilation.pass_arguments);
    Text text = {0};
    EACH (word, command)
        text_format(&text, " %s", quoted(word));
    return format("This is a fault in Kenaz. To reproduce it:\n %s %s\n", text_string(&text),
                  quoted(w->saved));
}

const Program *compilation_run(Compilation compilation)
{
    Witness *w = NEW(Witness, {note_step}, compilation);
    Failure failure = attempt(run, w);
    if (failure.internal && !compilation.options.check) {
        Witness *careful =
            NEW(Witness, {note_step}, {compilation.pipeline, compilation.input, {true}});
        careful->compilation.pass_arguments = compilation.pass_arguments;
        careful->compilation.fault_path = compilation.fault_path;
        ambient->remarks_wanted = false;
        rule_control.applied = 0;
        rule_control.watch = NULL;
        Failure earlier = attempt(run, careful);
        if (earlier.internal) {
            failure = earlier;
            w = careful;
        }
    }
    if (failure.internal && w->program)
        failure.message = format("%s%s", failure.message, reproduction(w));
    if (failure.status != STATUS_OK)
        fail_with(failure);
    return w->program;
}
