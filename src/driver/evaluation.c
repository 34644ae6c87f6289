#include "driver/evaluation.h"

#include "backends/c/boundary.h"
#include "ir/evaluate.h"
#include "passes/ad/differentiate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const Function *entry_named(const Program *program, const char *name)
{
    Text known = {0};
    EACH (function, program_entries(program)) {
        if (string_equal(function->entry->name, name))
            return function;
        text_format(&known, " %s", function->entry->name);
    }
    fatal_error("there is no entry point `%s`; choose one with -e:%s", name,
                known.length ? known.bytes : " the program has none");
}

Dataset arguments_read(const Function *function, const char *path)
{
    bool piped = string_equal(path, "-");
    FILE *file = piped ? stdin : fopen(path, "rb");
    if (!file)
        fatal_error("cannot read %s: %s", path, strerror(errno));
    KzLeafTypes types = leaf_types(function->entry->params);
    KzData *read = NEW_ARRAY(KzData, types.count);
    KzBuffer input = {0};
    if (!kz_data_read_arguments(file, piped ? "<stdin>" : path, &input, types, read))
        fail_with((Failure){STATUS_FAULT, ""});
    Dataset arguments = {0};
    for (KzData *data = read; data < read + types.count; data++) {
        data->bytes = duplicate(data->bytes, (size_t)kz_data_bytes(data));
        free(data->owned);
        data->owned = NULL;
        PUSH(arguments, data);
    }
    free(input.bytes);
    fclose(file);
    return arguments;
}

Value value_of_data(Prim prim, const KzData *data)
{
    if (data->rank == 0)
        return value_scalar(prim == PRIM_UNIT ? (Scalar){0} : scalar_load(prim, data->bytes));
    Extents shape = {(int64_t *)data->shape, data->rank, 0};
    Value value = value_new(prim, CLONE(shape));
    if (kz_data_bytes(data) > 0)
        memcpy(value.block.bytes, data->bytes, (size_t)kz_data_bytes(data));
    return value;
}

const KzData *data_of_value(KzLeafType type, Value value)
{
    if (type.rank > KZ_MAX_RANK)
        fatal_error("the data formats allow at most %d dimensions", KZ_MAX_RANK);
    int64_t *number = NEW(int64_t, 0);
    KzData *data = NEW(KzData, type.element, type.rank, .bytes = (const char *)number);
    if (type.rank == 0)
        scalar_store(value.scalar, number);
    else
        data->bytes = value_copy(value).block.bytes;
    EACH_INDEX (i, value.shape)
        data->shape[i] = value.shape.at[i];
    return data;
}

Dataset entry_evaluate(const Program *program, const Function *function, Dataset arguments)
{
    program = program_for_evaluation(program);
    function = program_function(program, function->name);
    heap_start_collecting();
    Values values = {0};
    EACH (leaf, interface_leaves(function->entry->params))
        PUSH(values, value_of_data(leaf.prim, arguments.at[values.count]));
    KzLeafTypes types = leaf_types(LIST(Interfaces, function->entry->result));
    Dataset results = {0};
    EACH (value, evaluate_entry(evaluator_new(program), function, values))
        PUSH(results, data_of_value(types.at[results.count], value));
    return results;
}

/* ---- Judging ---- */

/* A program that takes this much longer than the original is taken never to end. */
enum { MOST_SLOWDOWN = 100, SPARE_STEPS = 1000000 };

typedef struct {
    Judge judge;
    const char *entry, *path;
    bool started;
    Dataset arguments, expected;
    const char *expected_failure; /* or null */
    const Program *program;
    Dataset results;
} ResultJudge;

static void evaluate(void *argument)
{
    ResultJudge *j = argument;
    evaluation_steps.taken = 0;
    j->results = entry_evaluate(j->program, entry_named(j->program, j->entry), j->arguments);
}

static void take_as_standard(ResultJudge *j)
{
    j->started = true;
    j->arguments = arguments_read(entry_named(j->program, j->entry), j->path);
    Failure failure = attempt(evaluate, j);
    if (failure.internal)
        fail_with(failure);
    j->expected = j->results;
    j->expected_failure = failure.status == STATUS_OK ? NULL : failure.message;
    evaluation_steps.limit = MOST_SLOWDOWN * evaluation_steps.taken + SPARE_STEPS;
    if (j->expected_failure)
        fprintf(stderr, "The program fails on this input, so passes are held to failing too:\n%s",
                failure.message);
}

/* Any of a program's failures may come first. */
static const char *complaint(Judge *judge, const Program *program)
{
    ResultJudge *j = (ResultJudge *)judge;
    j->program = program;
    if (!j->started) {
        take_as_standard(j);
        return NULL;
    }
    Failure failure = attempt(evaluate, j);
    if (failure.status == STATUS_OK)
        return j->expected_failure
                   ? "the program no longer fails, which is right only if nothing used what failed"
                   : dataset_difference(j->results, j->expected);
    if (failure.internal || !j->expected_failure)
        fail_with(failure);
    return NULL;
}

Judge *judge_by_results(const char *entry, const char *path)
{
    return &NEW(ResultJudge, {complaint}, entry, path)->judge;
}
