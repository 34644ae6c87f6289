#include "backends/c/elementary.h"

#include "support/file.h"

#include <string.h>

/* Vectors call the instance for numbers on huge angles. */
static void note_instance(Term term, bool declared, void *instances)
{
    (void)declared;
    ImpType type = term->type;
    if ((term->kind == TERM_APPLY && scalar_op_is_elementary(term->op, type.prim)) ||
        term_is_intrinsic(term, INTRINSIC_SINCOS))
        ((Instances *)instances)->sizes[type.prim == PRIM_F64] |=
            1 | type.lanes * prim_bytes(type.prim);
}

void instances_add(Instances *instances, const Routine *routine)
{
    imp_each_term(routine->body, note_instance, instances);
}

static void print_file(Text *text, const char *name)
{
    static const char INCLUDE[] = "#include \"";
    EACH (line, string_split(embedded_file(format("src/runtime/elementary/%s", name)), "\n")) {
        if (string_starts_with(line, INCLUDE))
            print_file(text, string_split(line + strlen(INCLUDE), "\"").at[0]);
        else
            text_format(text, "%s\n", line);
    }
}

void instances_print(Text *text, Instances instances)
{
    for (int i = 0; i < COUNT_OF(instances.sizes); i++) {
        for (unsigned size = 1; size <= instances.sizes[i]; size *= 2) {
            if (!(instances.sizes[i] & size))
                continue;
            text_format(text, "#define KZ_REAL_BITS %d\n#define KZ_VECTOR_BYTES %u\n", 32 << i,
                        size & ~1U);
            print_file(text, "elementary.h");
        }
    }
}
