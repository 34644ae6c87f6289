#include "server.h"

#include "settings.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* ---- Failures ---- */

KZ_API bool kz_refuse(KzServer *server, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("%%% FAILURE\n", server->output);
    vfprintf(server->output, format, arguments);
    fputc('\n', server->output);
    va_end(arguments);
    return false;
}

/* After a failure on the host, one on the device would be blamed on the next command. */
KZ_API bool kz_settle(KzServer *server, int status)
{
    if (!futhark_context_sync(server->context) && !status)
        return true;
    char *message = futhark_context_get_error(server->context);
    if (message)
        kz_refuse(server, "%.*s", (int)strlen(message) - 1, message);
    else
        kz_refuse(server, "out of memory");
    free(message);
    return false;
}

/* ---- Variables ---- */

static int compare_variables(const void *a, const void *b)
{
    return strcmp(((const KzVariable *)a)->name, ((const KzVariable *)b)->name);
}

static KzVariable *find_variable(KzServer *server, const char *name)
{
    KzVariable **node =
        tfind(&(KzVariable){.name = (char *)name}, &server->variables, compare_variables);
    return node ? *node : NULL;
}

KZ_API KzVariable *kz_variable_named(KzServer *server, const char *name)
{
    KzVariable *variable = find_variable(server, name);
    if (!variable)
        kz_refuse(server, "Unknown variable: %s", name);
    return variable;
}

KZ_API KzVariable *kz_variable_new(KzServer *server, const char *name, const KzType *type)
{
    if (find_variable(server, name)) {
        kz_refuse(server, "Variable already exists: %s", name);
        return NULL;
    }
    KzVariable *variable = malloc(sizeof *variable + strlen(name) + 1);
    if (variable)
        *variable =
            (KzVariable){strcpy((char *)(variable + 1), name), type, .next = server->recent};
    if (variable && tsearch(variable, &server->variables, compare_variables))
        return server->recent = variable;
    free(variable);
    kz_refuse(server, "out of memory");
    return NULL;
}

KZ_API void kz_variable_delete(KzServer *server, const char *name)
{
    KzVariable *variable = find_variable(server, name);
    if (!variable)
        return;
    tdelete(variable, &server->variables, compare_variables);
    kz_object_free(server->context, variable->type, variable->slot.object);
    free(variable);
}

KZ_API void *kz_variable_value(KzVariable *variable)
{
    return variable->type->kind == KZ_KIND_PRIMITIVE ? &variable->slot : variable->slot.object;
}

/* ---- Lines ---- */

static const char BLANKS[] = " \t\r\n";

/* Cuts the line up in place, into an array of pointers. */
static bool split_words(KzServer *server, char *line, KzBuffer *words)
{
    while (*(line += strspn(line, BLANKS))) {
        bool quoted = *line == '"';
        char *word = line + quoted;
        line = word + strcspn(word, quoted ? "\"" : BLANKS);
        if (quoted && !*line)
            return kz_refuse(server, "A quotation mark is not closed");
        if (*line)
            *line++ = 0;
        kz_buffer_write(words, &word, sizeof word);
    }
    return !words->failed || kz_refuse(server, "out of memory");
}

static bool takes_operands(const KzCommand *command, int count)
{
    const char *operands = command->operands;
    int words = *operands != 0;
    for (const char *c = operands; *c; c++)
        words += *c == ' ';
    return strstr(operands, "...") ? count >= words - 1 : count == words;
}

static bool run_command(KzServer *server, char **words, int count)
{
    const KzCommand *command = kz_command_named(words[0]);
    if (!command)
        return kz_refuse(server, "Unknown command: %s", words[0]);
    if (!takes_operands(command, count - 1))
        return kz_refuse(server, "Usage: %s %s", command->name, command->operands);
    server->words = words + 1;
    server->word_count = count - 1;
    return command->run(server);
}

static void answer(KzServer *server, char *line)
{
    KzBuffer words = {0};
    server->recent = NULL;
    bool succeeded = split_words(server, line, &words) &&
                     (words.length == 0 || run_command(server, (void *)words.bytes,
                                                       (int)(words.length / sizeof(char *))));
    for (KzVariable *variable; !succeeded && (variable = server->recent);) {
        server->recent = variable->next;
        kz_variable_delete(server, variable->name);
    }
    free(words.bytes);
}

KZ_API bool kz_serve(KzContext *context, const KzInterface *interface, KzFormat format, FILE *input,
                     FILE *output)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    KzServer server = {
        .context = context, .interface = interface, .format = format, .output = output};
    KzBuffer line = {0};
    futhark_context_set_logging_file(context, output);
    while (fputs("%%% OK\n", output) >= 0 && fflush(output) == 0 &&
           kz_buffer_read_line(&line, input))
        answer(&server, line.bytes + (strncmp(line.bytes, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0));
    free(line.bytes);
    while (server.variables)
        kz_variable_delete(&server, (*(KzVariable **)server.variables)->name);
    return feof(input) && !ferror(output);
}

KZ_API int kz_server_main(const KzInterface *interface, int argc, char **argv)
{
    KzSettings *settings = kz_settings_parse(argc, argv, true);
    KzConfig *config = &settings->config;
    KzFormat format = settings->format == KZ_NPY ? KZ_NPY : KZ_BINARY;
    KzContext *context = futhark_context_new(config);
    bool succeeded = !kz_print_and_free(futhark_context_get_error(context)) &&
                     (config->dump_image || kz_serve(context, interface, format, stdin, stdout));
    futhark_context_free(context);
    return succeeded ? 0 : 1;
}
