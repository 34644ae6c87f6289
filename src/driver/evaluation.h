/* Running an entry point in the evaluator, on data as executables take and give it. */
#pragma once

#include "driver/values.h"
#include "ir/value.h"
#include "passes/debug/debug.h"

/* That there is none is a fatal error. */
const Function *entry_named(const Program *program, const char *name);

/* From a file, or from standard input if the path is "-". */
Dataset arguments_read(const Function *function, const char *path);

Value value_of_data(Prim prim, const KzData *data);
const KzData *data_of_value(KzLeafType type, Value value);

Dataset entry_evaluate(const Program *program, const Function *function, Dataset arguments);

/* Holds every program to what the first that it sees gives for these arguments. */
Judge *judge_by_results(const char *entry, const char *path);
