#include "harnesses.h"

#include "frontend/frontend.h"
#include "frontend/syntax/ast.h"
#include "ir/check.h"
#include "ir/text.h"
#include "support/ambient.h"
#include "support/cleanup.h"
#include "support/file.h"
#include "tools/testing/block.h"

#include <stdlib.h>
#include <string.h>

static const Source *source_from(const Text *input)
{
    return NEW(Source, "input", input->bytes);
}

static void try_syntax(void *input)
{
    parse_file(source_from(input));
}

static void try_source(void *input)
{
    const char *path = scratch_path("input.fut");
    file_write(path, ((Text *)input)->bytes, ((Text *)input)->length);
    program_check(frontend_lower(frontend_check(path), (LowerOptions){0}));
}

static void check_ir(void *program)
{
    program_check(program);
}

static void reprint_ir(void *text)
{
    const Program *again = program_parse(NEW(Source, "printed", text), vocabulary_standard());
    if (!string_equal(program_text(again), text))
        fatal_error("it prints differently the second time");
}

/* The checker's complaints are internal errors, but here they are only refusals. */
static void try_ir(void *input)
{
    const Program *program = program_parse(source_from(input), vocabulary_standard());
    if (attempt_quietly(check_ir, (void *)program))
        return;
    const char *complaint = attempt_quietly(reprint_ir, (void *)program_text(program));
    if (complaint)
        internal_error("the IR does not survive printing: %s", complaint);
}

static void convert_data(void *text)
{
    Dataset values = dataset_decode(*(Text *)text, "printed");
    values = dataset_decode(dataset_encode(values, KZ_BINARY), "binary");
    Text again = dataset_encode(dataset_decode(dataset_encode(values, KZ_NPY), "npy"), KZ_TEXT);
    if (!string_equal(text_string(&again), text_string(text)))
        fatal_error("it prints differently the second time");
}

/* Each value says which format it is in, so this covers all three. */
static void try_data(void *input)
{
    Text text = dataset_encode(dataset_decode(*(Text *)input, "input"), KZ_TEXT);
    const char *complaint = attempt_quietly(convert_data, &text);
    if (complaint)
        internal_error("the data does not survive printing: %s", complaint);
}

static void try_blocks(void *input)
{
    test_spec_parse(source_from(input), "--");
    test_spec_parse(source_from(input), "");
}

static void (*chosen)(void *input);

void harness_choose(const char *name)
{
    static void (*const HARNESSES[])(void *) = {try_syntax, try_source, try_ir, try_data,
                                                try_blocks};
    int position = strings_find(LIST(Strings, "syntax", "source", "ir", "data", "blocks"), name);
    if (position < 0)
        fatal_error("there is no harness `%s`", name);
    chosen = HARNESSES[position];
    ambient->warning_policy = WARNINGS_HIDDEN;
    heap_start_collecting();
}

/* The copy is malloc's, so that a sanitizer sees any read past its final zero. */
int harness_run(const uint8_t *bytes, size_t length)
{
    Text input = {calloc(1, length + 1), length, length + 1};
    memcpy(input.bytes, bytes, length);
    activity = (struct Activity){0};
    Failure failure = attempt(chosen, &input);
    if (failure.internal) {
        fputs(failure.message, stderr);
        abort();
    }
    free(input.bytes);
    return 0;
}
