/* Command lines, for executables and the compiler alike: one table gives both parser and help. */
#ifndef KZ_OPTIONS_H
#define KZ_OPTIONS_H

#include "program.h"

/* A table of options ends with a zeroed row. */
typedef struct {
    char letter; /* or 0 */
    const char *name;
    const char *argument; /* what the help calls it, in brackets if it is optional; or null */
    bool (*take)(void *target, const char *argument); /* false if the argument will not do */
    void *target;
    const char *help; /* null for another spelling of an option */
} KzOption;

KZ_API bool kz_take_flag(void *target, const char *argument);  /* into a bool */
KZ_API bool kz_take_text(void *target, const char *argument);  /* into a const char * */
KZ_API bool kz_take_count(void *target, const char *argument); /* into an int64_t, from 0 up */

/* Options without an argument that choose a KzFormat. */
KZ_API bool kz_take_binary(void *target, const char *argument);
KZ_API bool kz_take_npy(void *target, const char *argument);

typedef struct {
    const char *name;     /* as the user types it */
    const char *operands; /* what follows the options */
    const char *summary;
    const char *example;
    const KzOption *const *tables; /* ended by a null */
} KzUsage;

/* Takes the options, moves the operands to the end of `argv`, and gives the index of the first.
 * Exits after --help, and after complaining of a bad option. */
KZ_API int kz_parse_options(const KzUsage *usage, int argc, char **argv);

#endif
