/* libFuzzer's entry to what a compiled program parses: a server's commands, or with HARNESS=stored,
 * stored values. It includes the library of tests/library/values.fut, to reach its tables. Any
 * input may be refused; a crash, a leak or a broken round trip is a finding. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- The runtime's world: little memory, and no real files ---- */

static int allocate_little(void **address, size_t alignment, size_t bytes)
{
    return bytes > 1 << 16 ? ENOMEM : posix_memalign(address, alignment, bytes);
}

typedef struct {
    char *bytes;
    size_t length;
} Contents;

static Contents given, written;

/* A name that begins with `o` reads what was last written, and any other what the input gives. */
static FILE *open_in_memory(const char *path, const char *mode)
{
    Contents contents = *path == 'o' ? written : given;
    if (*mode == 'r')
        return contents.bytes ? fmemopen(contents.bytes, contents.length, mode) : NULL;
    free(written.bytes);
    return open_memstream(&written.bytes, &written.length);
}

#define posix_memalign allocate_little
#define fopen open_in_memory

// NOLINTBEGIN(bugprone-suspicious-include)
#include "values.c"

#include "runtime/commands.c"
#include "runtime/data_read.c"
#include "runtime/data_write.c"
#include "runtime/npy_read.c"
#include "runtime/number.c"
#include "runtime/options.c"
#include "runtime/server.c"
#include "runtime/settings.c"
#include "runtime/trace.c"
#include "runtime/value_file.c"
// NOLINTEND(bugprone-suspicious-include)

static void insist(bool holds)
{
    if (!holds)
        abort();
}

/* ---- Commands, and after a line of dashes, the contents of their files ---- */

static void try_commands(KzContext *context, Contents input)
{
    static const char RULE[] = "\n---\n";
    char *rule = memmem(input.bytes, input.length, RULE, strlen(RULE));
    size_t length = rule ? (size_t)(rule - input.bytes) : input.length;
    given = rule ? (Contents){rule + strlen(RULE), input.length - length - strlen(RULE)} : input;
    Contents answers;
    FILE *in = fmemopen(input.bytes, length, "r");
    FILE *out = open_memstream(&answers.bytes, &answers.length);
    insist(kz_serve(context, &(KzInterface){kz_types, kz_functions}, KZ_BINARY, in, out));
    fclose(in);
    fclose(out);
    free(answers.bytes);
    free(written.bytes);
    written = (Contents){0};
}

/* ---- Stored values ---- */

static void use_value(KzContext *context, const KzType *type, void *value);

static void use_and_free(KzContext *context, const KzType *type, KzSlot slot)
{
    if (slot.object && type->kind != KZ_KIND_PRIMITIVE)
        use_value(context, type, slot.object);
    kz_object_free(context, type, slot.object);
}

/* Takes it apart, all the way down. */
static void use_parts(KzContext *context, const KzType *type, void *value)
{
    enum { MOST_PARTS = 8 };
    KzSlot slots[MOST_PARTS] = {{0}};
    void *outs[MOST_PARTS];
    for (int i = 0; i < MOST_PARTS; i++)
        outs[i] = &slots[i];
    int variant = type->kind == KZ_KIND_SUM ? kz_sum_variant(type, value) : -1;
    KzFields parts = variant < 0 ? type->fields : type->variants[variant].payload;
    if (variant < 0)
        kz_record_project(context, type, value, 0, parts.count, outs);
    else
        kz_sum_destruct(context, type, variant, value, outs);
    for (int i = 0; i < parts.count; i++)
        use_and_free(context, parts.at[i].type, slots[i]);
}

static void use_value(KzContext *context, const KzType *type, void *value)
{
    static const int64_t FIRST[KZ_MAX_RANK];
    KzSlot slot = {0};
    for (const KzFunction *function = kz_functions; function->entry; function++)
        if (function->params.count == 1 && function->params.at->type == type &&
            kz_function_call(context, function, (void *[]){&slot}, (const void *[]){value}) == 0)
            kz_object_free(context, function->results.at[0].type, slot.object);
    if (type->kind == KZ_KIND_ARRAY && kz_array_index(context, type, &slot, value, FIRST) == 0)
        use_and_free(context, type->element, slot);
    if (type->kind == KZ_KIND_SUM || type->fields.count > 0)
        use_parts(context, type, value);
}

static Contents stored_again(KzContext *context, const KzType *type, Contents bytes)
{
    Contents again = {0};
    void *value = kz_object_restore(context, type, bytes.bytes, &bytes.length);
    insist(!value || !kz_object_store(context, type, value, (void **)&again.bytes, &again.length));
    use_and_free(context, type, (KzSlot){value});
    return again;
}

static void try_stored(KzContext *context, Contents input)
{
    for (const KzType *const *type = kz_types; *type; type++) {
        if ((*type)->kind == KZ_KIND_PRIMITIVE)
            continue;
        Contents once = stored_again(context, *type, input);
        Contents twice = stored_again(context, *type, once);
        insist(once.length == twice.length &&
               (!once.bytes || memcmp(once.bytes, twice.bytes, once.length) == 0));
        free(once.bytes);
        free(twice.bytes);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const char *harness = getenv("HARNESS");
    KzConfig *config = futhark_context_config_new();
    KzContext *context = futhark_context_new(config);
    bool is_stored = harness && strcmp(harness, "stored") == 0;
    (is_stored ? try_stored : try_commands)(context, (Contents){(char *)bytes, length});
    insist(futhark_context_sync(context) == 0);
    futhark_context_free(context);
    futhark_context_config_free(config);
    return 0;
}
