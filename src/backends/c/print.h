/* Prints imp as host C, OpenCL C or CUDA C.
 *
 * The rest of the folder, from the bottom up: elementary.c, spelling.c, boundary.c, api_types.c,
 * api_tables.c and api.c. */
#pragma once

#include "backends/imp/imp.h"

typedef struct Dialect {
    const char *qualifiers[SPACE_PRIVATE + 1]; /* of a pointer into each space */
    const char *block;                         /* the type of an IMP_BLOCK */
    const char *exclusive;                     /* what C99 calls `restrict` */
    bool has_index; /* the type kz_index, which may be narrower than a size */
    /* For each kind of routine: what precedes its name, and the parameters it always has. */
    struct {
        const char *prefix, *params;
    } routines[ROUTINE_DEVICE_FUNCTION + 1];
    bool is_cpp;          /* where a jump may not pass a declaration */
    bool marks_extension; /* of a sign, with KZ_EXTENDED */
    bool has_half;        /* the type kz_f16, which may be other than float */
    /* Adds a position in shared memory term by term. NVRTC then sees which are constant in an
     * unrolled loop, where it would widen each sum to 64 bits and work out each address. */
    bool displaces;
} Dialect;

extern const Dialect dialect_host, dialect_opencl, dialect_cuda;

/* What the names in a clone end with, as in runtime/clones/begin.h. */
extern const char *const CLONE_SUFFIXES[ISA_COUNT];

/* Of a number that is no f16. */
const char *c_type_name(Prim prim);

void print_prototype(Text *text, const Dialect *dialect, const Routine *routine);

/* Names are numbered afresh in each routine, so equal routines print alike. */
void print_routine(Text *text, const Dialect *dialect, const Routine *routine);

/* A host routine without its own name or those of its variables, and the numbers that it looks for
 * in its table of links. Those include the links of its tasks and pieces. */
typedef struct {
    const char *text;
    Ints links;
} RoutineCode;

RoutineCode routine_code(const Routine *routine);
