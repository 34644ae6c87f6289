/* Futhark's server protocol: one context, some variables, and a command on each line. server.c
 * keeps those, and commands.c has the commands. */
#ifndef KZ_SERVER_H
#define KZ_SERVER_H

#include "context.h"
#include "data.h"
#include "object.h"

/* Both lists end with a zeroed row. */
typedef struct {
    const KzType *const *types;
    const KzFunction *functions;
} KzInterface;

/* The whole of a server executable. */
KZ_API int kz_server_main(const KzInterface *interface, int argc, char **argv);

/* Answers commands until the input ends. False if reading or writing has failed. */
KZ_API bool kz_serve(KzContext *context, const KzInterface *interface, KzFormat format, FILE *input,
                     FILE *output);

/* ---- For commands. A function that gives a bool or a pointer has refused if that is zero. ---- */

typedef struct KzVariable {
    char *name;
    const KzType *type;
    KzSlot slot;
    bool consumed;
    struct KzVariable *next; /* among those that one command makes */
} KzVariable;

typedef struct {
    KzContext *context;
    const KzInterface *interface;
    KzFormat format; /* in which it stores values */
    FILE *output;
    void *variables;    /* a tree, of <search.h> */
    KzVariable *recent; /* those of this command, which are deleted if it fails */
    char **words;       /* that follow the command's name */
    int word_count;
} KzServer;

typedef struct {
    const char *name;
    const char *operands; /* a word for each that it needs; "..." at the end allows more */
    bool (*run)(KzServer *server);
} KzCommand;

/* Null if there is none. */
KZ_API const KzCommand *kz_command_named(const char *name);

/* Reports the command's failure, and gives false. */
KZ_API bool kz_refuse(KzServer *server, const char *format, ...) KZ_PRINTF_LIKE(2);

/* Waits for the device. Refuses with the context's message if either has failed. */
KZ_API bool kz_settle(KzServer *server, int status);

/* A variable for the command to fill in, whose name must be new. */
KZ_API KzVariable *kz_variable_new(KzServer *server, const char *name, const KzType *type);
KZ_API KzVariable *kz_variable_named(KzServer *server, const char *name);
KZ_API void kz_variable_delete(KzServer *server, const char *name); /* if it exists */

/* Its value, as the functions of object.h take it. */
KZ_API void *kz_variable_value(KzVariable *variable);

#endif
