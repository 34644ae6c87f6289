/* To be compiled, a computation becomes an entry point. Its constants become the body, since they
 * rest on the parameters, and so each function takes those that it needs:
 *
 *     constants { let n = f(xs) }       =>    function g(n, y) { ... }
 *     function g(y) { ... n ... }             entry main(size, xs) { let n = f(xs) ... g(n, y) }
 */
#include "tools/interact/computation.h"

#include "backends/assemble.h"
#include "backends/c/boundary.h"
#include "driver/build.h"
#include "driver/evaluation.h"
#include "ir/copy.h"
#include "ir/query.h"
#include "passes/ad/differentiate.h"
#include "support/cleanup.h"
#include "support/process.h"
#include "support/progress.h"

#include <poll.h>
#include <stdlib.h>

/* ---- Variables from outside ---- */

static void add_with_sizes(VarSet *set, Var *var)
{
    EACH (size, var->type.shape)
        if (size.var)
            var_set_add(set, size.var);
    var_set_add(set, var);
}

Vars computation_free_vars(const Program *program, Operands results)
{
    VarSet all = {0}, bound = {0};
    Vars free = {0};
    EACH (stm, program->constants->stms)
        var_set_add_all(&bound, stm->pattern);
    EACH (var, CONCAT(body_free_vars(&(Body){program->constants->stms, results}),
                      program_used_constants(program)))
        add_with_sizes(&all, var);
    EACH (var, all.vars)
        if (!var_set_has(&bound, var))
            PUSH(free, var);
    return free;
}

/* ---- As an entry point ---- */

typedef struct {
    Copier copier;
    StringMap extras; /* for each function, the VarSet that it takes besides its own */
} EntryMaker;

static Vars extras_of(const EntryMaker *c, const char *function)
{
    return ((const VarSet *)string_map_get(&c->extras, function))->vars;
}

static void pass_extras(Copier *copier, const Stm *stm)
{
    if (stm->exp.kind != EXP_CALL)
        return copy_stm(copier, stm);
    Exp exp = copy_exp(copier, &stm->exp);
    Operands extras =
        copy_operands(copier, operands_of(extras_of((EntryMaker *)copier, exp.call.function)));
    exp.call.arguments = CONCAT(extras, exp.call.arguments);
    exp.call.consumed = CLONE(exp.call.consumed);
    EACH_SLOT (position, exp.call.consumed)
        *position += extras.count;
    copy_stm_as(copier, stm, exp);
}

typedef struct {
    const EntryMaker *maker;
    VarSet *needed;
    bool has_grown;
} ExtraSearch;

static bool add_callees_extras(const Stm *stm, void *argument)
{
    ExtraSearch *search = argument;
    if (stm->exp.kind == EXP_CALL)
        EACH (var, extras_of(search->maker, stm->exp.call.function))
            search->has_grown |= var_set_add(search->needed, var);
    return false;
}

static void find_extras(EntryMaker *c, Functions functions)
{
    EACH (function, functions) {
        VarSet *used = NEW_ARRAY(VarSet, 1);
        EACH (var, program_used_constants(&(Program){.functions = LIST(Functions, function)}))
            add_with_sizes(used, var);
        string_map_put(&c->extras, function->name, used);
    }
    for (ExtraSearch search = {c, .has_grown = true}; search.has_grown;) {
        search.has_grown = false;
        EACH (function, functions) {
            search.needed = string_map_get(&c->extras, function->name);
            body_contains(function->body, add_callees_extras, &search);
        }
    }
}

static Interface leaf_interface(Type type)
{
    return (Interface){"", "", FORM_PLAIN, type.prim, .rank = type.shape.count};
}

/* Numbers are written in, and so are the sizes of arrays. */
static void receive_arguments(Copier *copier, Computation computation, Function *main, Entry *entry)
{
    Vars sizes = {0}, arrays = {0};
    EACH_INDEX (i, computation.free) {
        const Var *var = computation.free.at[i];
        Value value = computation.arguments.at[i];
        Operands shape = copy_operands(copier, var->type.shape), unknown = {0};
        if (shape.count == 0) {
            copier_map(copier, var, operand_constant(value.scalar));
            continue;
        }
        EACH_INDEX (d, shape) {
            PUSH(sizes, var_new("size", type_scalar(PRIM_I64)));
            PUSH(unknown, operand_of(LAST(sizes)));
        }
        PUSH(arrays, var_new(var->name, type_array(type_scalar(var->type.prim), unknown)));
        PUSH(entry->params, leaf_interface(var->type));
        copier_map(copier, var, emit_coerce(copier->builder, operand_of(LAST(arrays)), shape));
    }
    main->params = CONCAT(sizes, arrays);
}

static bool holds_data(Operand leaf)
{
    return operand_prim(leaf) != PRIM_UNIT;
}

/* Of an array of unit only the sizes cross, and of a token nothing, though it is kept alive. */
static void give_results(Builder *builder, Operands results, Function *main, Entry *entry)
{
    Operands hidden = {0}, shown = {0};
    EACH (result, results) {
        APPEND(shown, holds_data(result) ? LIST(Operands, result) : operand_shape(result));
        APPEND(hidden, operand_shape(result));
        if (!holds_data(result) && result.var)
            PUSH(hidden, result);
    }
    Copier *signature = copier_new(NULL);
    EACH (result, CONCAT(hidden, shown)) {
        PUSH(main->signature, var_new(NULL, copy_type(signature, operand_type(result))));
        if (result.var && !id_map_get(&signature->substitution, result.var->id))
            copier_map(signature, result.var, operand_of(LAST(main->signature)));
    }
    EACH (result, shown) {
        PUSH(entry->result.members, leaf_interface(operand_type(result)));
        LAST(entry->result.members).name = format("%d", entry->result.members.count - 1);
    }
    main->body = body_close(builder, (Stms){0}, CONCAT(hidden, shown));
}

static const Program *as_entry_point(Computation computation)
{
    const Program *open = computation.program;
    Builder builder = {open->lore};
    EntryMaker c = {0};
    copier_init(&c.copier, &builder);
    c.copier.statement = pass_extras;
    Program *closed = NEW(Program, open->lore, body_close(&builder, (Stms){0}, (Operands){0}));
    find_extras(&c, open->functions);
    EACH (function, open->functions)
        PUSH(closed->functions,
             copy_function_closed(&c.copier, function, extras_of(&c, function->name)));
    Entry *entry = NEW(Entry, "main", .result = {"", "results", FORM_RECORD});
    Function *main = NEW(Function, "prompt'", .entry = entry);
    receive_arguments(&c.copier, computation, main, entry);
    copy_stms(&c.copier, open->constants->stms);
    give_results(&builder, copy_operands(&c.copier, computation.results), main, entry);
    PUSH(closed->functions, main);
    return closed;
}

static Values array_arguments(Computation computation)
{
    Values arrays = {0};
    EACH (argument, computation.arguments)
        if (argument.shape.count > 0)
            PUSH(arrays, argument);
    return arrays;
}

/* Undoes what give_results did. */
static Values results_from(Computation computation, Values shown)
{
    Values results = {0};
    EACH (result, computation.results) {
        int count = holds_data(result) ? 1 : operand_shape(result).count;
        Extents shape = {0};
        EACH (size, TAKE(shown, count))
            PUSH(shape, size.scalar.integer);
        PUSH(results, holds_data(result) ? shown.at[0] : value_new(PRIM_UNIT, shape));
        shown = DROP(shown, count);
    }
    return results;
}

/* ---- Evaluating ---- */

Values computation_evaluate(Computation computation, Watcher *watcher, bool as_it_is)
{
    if (as_it_is || program_is_evaluable(computation.program))
        return evaluate_operands(evaluator_watched(computation.program, watcher, computation.free,
                                                   computation.arguments),
                                 computation.results);
    const Program *program = program_for_evaluation(as_entry_point(computation));
    Evaluator *evaluator = evaluator_watched(program, watcher, (Vars){0}, (Values){0});
    return results_from(computation, evaluate_entry(evaluator, entry_named(program, "main"),
                                                    array_arguments(computation)));
}

/* ---- Compiling ---- */

enum { STATUS_NOT_BUILT = 3 };

typedef struct {
    Computation computation;
    Workspace *workspace;
    Backend backend;
} CompiledRun;

static void build_executable(void *argument)
{
    const CompiledRun *run = argument;
    Artifact artifact = {run->backend, PRODUCT_EXECUTABLE, .prefix = USUAL_PREFIX};
    build_program(run->workspace, as_entry_point(run->computation), artifact,
                  scratch_path("expression"));
}

static void build_and_run(void *argument)
{
    const CompiledRun *run = argument;
    Failure failure = attempt(build_executable, argument);
    if (failure.status != STATUS_OK)
        fail_with((Failure){(Status)STATUS_NOT_BUILT, failure.message});
    Dataset input = {0};
    EACH (array, array_arguments(run->computation)) {
        Interface leaf = {.prim = array.scalar.prim};
        PUSH(input, data_of_value((KzLeafType){leaf_element(leaf), array.shape.count}, array));
    }
    Process *process = process_run(LIST(Strings, scratch_path("expression"), "-b"),
                                   dataset_encode(input, KZ_BINARY), 0);
    fwrite(text_string(&process->output), 1, process->output.length, stdout);
    if (process->status > 128)
        text_format(&process->errors, "the program ended on the signal %d\n",
                    process->status - 128);
    fail_with(
        (Failure){process->status == 0 ? STATUS_OK : STATUS_FAULT, text_string(&process->errors)});
}

static void await(Process *process, const volatile sig_atomic_t *interrupted)
{
    enum { PATIENCE_MS = 100 };
    progress_begin("the expression");
    progress_say("compiling and running");
    while (!*interrupted && poll(&(struct pollfd){process->socket, POLLIN}, 1, PATIENCE_MS) <= 0)
        ;
    progress_end();
    (*interrupted ? process_stop : process_close)(process);
}

bool computation_run_compiled(Computation computation, Workspace *workspace, Backend backend,
                              const volatile sig_atomic_t *interrupted, Values *results)
{
    Process *process = process_fork(build_and_run, &(CompiledRun){computation, workspace, backend});
    await(process, interrupted);
    if (*interrupted)
        fatal_error("interrupted");
    if (process->status != STATUS_OK && process->status != STATUS_NOT_BUILT)
        fail_with((Failure){STATUS_FAULT, text_string(&process->errors)});
    fputs(text_string(&process->errors), stderr);
    if (process->status == STATUS_NOT_BUILT)
        return false;
    Dataset output = dataset_decode(process->output, "the results");
    Values shown = {0};
    EACH (result, computation.results)
        for (int i = holds_data(result) ? 1 : operand_shape(result).count; i > 0; i--)
            PUSH(shown, value_of_data(holds_data(result) ? operand_prim(result) : PRIM_I64,
                                      output.at[shown.count]));
    *results = results_from(computation, shown);
    return true;
}
