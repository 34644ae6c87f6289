/* The client's side of the server protocol. The program starts when it is first asked something,
 * and again after it has died. That it dies, or overruns its time, is a fatal error. */
#pragma once

#include "driver/values.h"
#include "support/process.h"

typedef struct {
    Strings command;
    Process *process; /* null unless it is running */
    double seconds, deadline;
    Strings variables; /* that have not been freed */
    int names_used;
    bool echoes; /* what `server_call` logs, on standard error */
} Server;

/* One of its variables. */
typedef struct {
    const char *name, *type;
} Remote;

typedef VEC(Remote) Remotes;

typedef struct {
    Strings lines;
    const char *refusal; /* null if the command succeeded */
} Reply;

Server *server_new(Strings command);

/* From now on it has this long for all that it is asked, or no limit unless that is positive. */
void server_allow(Server *server, double seconds);

Reply server_try(Server *server, Strings words);

/* Likewise, but a refusal is a fatal error. */
Strings server_ask(Server *server, Strings words);
#define ASK(server, ...) server_ask(server, LIST(Strings, __VA_ARGS__))
#define ASK_LINE(server, ...) string_join(ASK(server, __VA_ARGS__), "")

/* A name for a command to define. Once it has, `server_own` the name, for `server_forget`. */
Remote server_name(Server *server, const char *type);
Remote server_own(Server *server, Remote variable);

/* Runs `COMMAND NEW OPERAND...`, which makes a variable of this type. */
Remote server_make(Server *server, const char *command, const char *type, Strings operands);

Strings remote_names(Remotes variables);

/* A variable of each type, from bytes in the data formats or from a file of them. A value of an
 * opaque type is the numbers and arrays that it consists of. */
Remotes server_restore_bytes(Server *server, Text bytes, Strings types);
Remotes server_restore(Server *server, const char *path, Strings types);

Dataset server_fetch(Server *server, Remotes variables);

/* One that shares no memory with it. Its type need only match the one that the server knows. */
Remote server_copy(Server *server, Remote variable);

/* An entry point's result, which has this type. */
Remote server_call(Server *server, const char *entry, const char *type, Remotes arguments);

/* An entry point's types, without their asterisks. */
typedef struct {
    Strings params;
    Bools consumed;
    const char *result;
} Prototype;

Prototype server_prototype(Server *server, const char *entry);

/* `kind` is "primitive", "array", "record" or "sum". */
bool server_is(Server *server, const char *type, const char *kind);

int server_rank(Server *server, const char *array_type);

/* The types that a constructor carries. */
Strings server_payload(Server *server, const char *sum_type, const char *constructor);

/* The names and types of a record's fields; none for another type. */
Remotes server_fields(Server *server, const char *type);

/* Whether they have one structure, whatever their names. */
bool server_types_match(Server *server, const char *a, const char *b);

/* Frees these variables, or all. */
void server_free(Server *server, Remotes variables);
void server_forget(Server *server);

/* Frees those that have been made since the mark, but for some. */
int server_mark(const Server *server);
void server_release(Server *server, int mark, Remotes kept);

/* It must end well. */
void server_stop(Server *server);
