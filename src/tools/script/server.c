#include "tools/script/server.h"

#include "support/cleanup.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Server *server_new(Strings command)
{
    return NEW(Server, command, .deadline = INFINITY);
}

void server_allow(Server *server, double seconds)
{
    server->seconds = seconds;
    server->deadline = seconds > 0 ? clock_seconds() + seconds : INFINITY;
}

/* ---- Commands ---- */

static Process *finish(Server *server)
{
    Process *process = server->process;
    process_close(process);
    server->process = NULL;
    server->variables = (Strings){0};
    return process;
}

static _Noreturn void report_end(const Process *process)
{
    fatal_error("the program ended with status %d\n%s", process->status,
                text_string(&process->errors));
}

static Reply receive(Server *server)
{
    Strings lines = {0};
    int refused = -1;
    for (const char *line; (line = process_receive(server->process, server->deadline));) {
        if (string_equal(line, "%%% OK") && refused < 0)
            return (Reply){lines};
        if (string_equal(line, "%%% OK"))
            return (Reply){TAKE(lines, refused), string_join(DROP(lines, refused), "\n")};
        if (string_equal(line, "%%% FAILURE"))
            refused = lines.count;
        else
            PUSH(lines, line);
    }
    const Process *process = finish(server);
    if (clock_seconds() >= server->deadline)
        fatal_error("the program was killed after %g seconds", server->seconds);
    report_end(process);
}

static bool can_be_sent(const char *word)
{
    return !strpbrk(word, "\"\n");
}

Reply server_try(Server *server, Strings words)
{
    Text line = {0};
    EACH (word, words) {
        if (!can_be_sent(word))
            fatal_error("a server cannot be told of %s, which holds a quote or a newline", word);
        text_format(&line, !*word || strpbrk(word, " \t\r") ? "\"%s\" " : "%s ", word);
    }
    line.bytes[line.length - 1] = '\n';
    if (!server->process) {
        server->process = process_open(server->command);
        receive(server);
    }
    process_send(server->process, line.bytes);
    return receive(server);
}

Strings server_ask(Server *server, Strings words)
{
    Reply reply = server_try(server, words);
    if (reply.refusal)
        fatal_error("%s", reply.refusal);
    return reply.lines;
}

void server_stop(Server *server)
{
    const Process *process = server->process ? finish(server) : NULL;
    if (process && process->status != 0)
        report_end(process);
}

/* ---- Variables ---- */

Remote server_name(Server *server, const char *type)
{
    return (Remote){format("v%d", server->names_used++), type};
}

Remote server_own(Server *server, Remote variable)
{
    PUSH(server->variables, variable.name);
    return variable;
}

Remote server_make(Server *server, const char *command, const char *type, Strings operands)
{
    Remote made = server_name(server, type);
    server_ask(server, CONCAT(LIST(Strings, command, made.name), operands));
    return server_own(server, made);
}

Strings remote_names(Remotes variables)
{
    Strings names = {0};
    EACH (variable, variables)
        PUSH(names, variable.name);
    return names;
}

void server_free(Server *server, Remotes variables)
{
    Strings names = remote_names(variables), kept = {0};
    EACH (name, server->variables)
        if (!strings_include(names, name))
            PUSH(kept, name);
    server->variables = kept;
    if (names.count > 0)
        server_ask(server, CONCAT(LIST(Strings, "free"), names));
}

int server_mark(const Server *server)
{
    return server->variables.count;
}

void server_release(Server *server, int mark, Remotes kept)
{
    Strings made = DROP(server->variables, mark), spared = remote_names(kept);
    Strings words = LIST(Strings, "free");
    server->variables = CLONE(TAKE(server->variables, mark));
    EACH (name, made)
        if (strings_include(spared, name))
            PUSH(server->variables, name);
        else
            PUSH(words, name);
    if (words.count > 1)
        server_ask(server, words);
}

void server_forget(Server *server)
{
    server_release(server, 0, (Remotes){0});
}

/* ---- Values ---- */

/* A complaint about the file names it as `name`, or if that is null gives only the cause. */
static Remotes restore(Server *server, const char *path, const char *name, Strings types)
{
    Remotes variables = {0};
    Strings words = LIST(Strings, "restore", path);
    EACH (type, types) {
        PUSH(variables, server_name(server, type));
        APPEND(words, LIST(Strings, LAST(variables).name, type));
    }
    const char *refusal = server_try(server, words).refusal;
    const char *place = refusal ? strstr(refusal, path) : NULL;
    if (place && name)
        fatal_error("%s%s", name, place + strlen(path));
    if (place)
        fatal_error("%s", place + strlen(path) + strspn(place + strlen(path), ":0123456789 "));
    if (refusal)
        fatal_error("%s", refusal);
    EACH (variable, variables)
        server_own(server, variable);
    return variables;
}

static const char *written(Text bytes)
{
    const char *path = scratch_path("arguments");
    file_write(path, text_string(&bytes), bytes.length);
    return path;
}

Remotes server_restore_bytes(Server *server, Text bytes, Strings types)
{
    return restore(server, written(bytes), NULL, types);
}

Remotes server_restore(Server *server, const char *path, Strings types)
{
    bool direct = can_be_sent(path) && !string_ends_with(path, ".gz");
    return restore(server, direct ? path : written(data_file_bytes(path)), path, types);
}

Dataset server_fetch(Server *server, Remotes variables)
{
    const char *path = scratch_path("results");
    server_ask(server, CONCAT(LIST(Strings, "store", path), remote_names(variables)));
    Dataset values = dataset_load(path);
    remove(path);
    return values;
}

Remote server_copy(Server *server, Remote variable)
{
    const char *path = scratch_path("copy");
    ASK(server, "store", path, variable.name);
    Remote copy = restore(server, path, NULL, LIST(Strings, variable.type)).at[0];
    remove(path);
    return copy;
}

Remote server_call(Server *server, const char *entry, const char *type, Remotes arguments)
{
    Remote result = server_name(server, type);
    Strings words = CONCAT(LIST(Strings, "call", entry, result.name), remote_names(arguments));
    Reply reply = server_try(server, words);
    EACH (line, reply.lines)
        if (server->echoes && !string_starts_with(line, "runtime: "))
            fprintf(stderr, "%s\n", line);
    if (reply.refusal)
        fatal_error("%s", reply.refusal);
    return server_own(server, result);
}

/* ---- Types ---- */

bool server_is(Server *server, const char *type, const char *kind)
{
    return string_equal(ASK_LINE(server, "kind", type), kind);
}

int server_rank(Server *server, const char *array_type)
{
    return (int)strtol(ASK_LINE(server, "rank", array_type), NULL, 10);
}

Strings server_payload(Server *server, const char *sum_type, const char *constructor)
{
    Strings lines = ASK(server, "variants", sum_type), types = {0};
    int position = strings_find(lines, constructor);
    if (position < 0)
        fatal_error("the type %s has no constructor #%s", sum_type, constructor);
    while (++position < lines.count && string_starts_with(lines.at[position], "- "))
        PUSH(types, lines.at[position] + 2);
    return types;
}

Prototype server_prototype(Server *server, const char *entry)
{
    Prototype prototype = {0};
    EACH (type, ASK(server, "inputs", entry)) {
        PUSH(prototype.params, type + (*type == '*'));
        PUSH(prototype.consumed, *type == '*');
    }
    const char *result = ASK_LINE(server, "output", entry);
    prototype.result = result + (*result == '*');
    return prototype;
}

Remotes server_fields(Server *server, const char *type)
{
    Reply reply = server_try(server, LIST(Strings, "fields", type));
    Remotes fields = {0};
    EACH (line, reply.lines) {
        size_t length = strcspn(line, " ");
        PUSH(fields, {string_copy(line, length), line + length + (line[length] != 0)});
    }
    return fields;
}

/* As a sum's variants are listed: a line for each label, and after it "- TYPE" for each part. */
static Strings outline_of(Server *server, const char *type)
{
    if (server_is(server, type, "sum"))
        return ASK(server, "variants", type);
    if (server_is(server, type, "array"))
        return LIST(Strings, format("[%d]", server_rank(server, type)),
                    format("- %s", ASK_LINE(server, "elemtype", type)));
    Strings lines = LIST(Strings, server_is(server, type, "record") ? "{}" : format("(%s)", type));
    EACH (field, server_fields(server, type))
        APPEND(lines, LIST(Strings, field.name, format("- %s", field.type)));
    return lines;
}

bool server_types_match(Server *server, const char *a, const char *b)
{
    Strings left = outline_of(server, a), right = outline_of(server, b);
    bool match = left.count == right.count;
    for (int i = 0; match && i < left.count; i++)
        match = string_equal(left.at[i], right.at[i]) ||
                (string_starts_with(left.at[i], "- ") && string_starts_with(right.at[i], "- ") &&
                 server_types_match(server, left.at[i] + 2, right.at[i] + 2));
    return match;
}
