/* An executable's command line. */
#ifndef KZ_SETTINGS_H
#define KZ_SETTINGS_H

#include "context.h"
#include "data.h"

typedef struct {
    const char *entry;
    KzFormat format; /* of results */
    bool silent;
    int64_t runs; /* or 0 for a single run without a warm-up */
    const char *timings;
    KzConfig config;
} KzSettings;

/* Exits if the command line is wrong, or asks for something other than a run. */
KZ_API KzSettings *kz_settings_parse(int argc, char **argv, bool is_server);

/* Prints a message or report, if there is one, on standard error, and tells whether there was. */
KZ_API bool kz_print_and_free(char *message);

/* Prints "Error: ..." and exits. Only an executable may do that. */
KZ_API __attribute__((noreturn)) void kz_give_up(const char *format, ...) KZ_PRINTF_LIKE(1);

#endif
