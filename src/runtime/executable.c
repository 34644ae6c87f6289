/* The main function of an executable: read the arguments, time the runs, print the result. */
#include "entry.h"
#include "profile.h"
#include "settings.h"
#include "system.h"
#include "trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const KzSettings *settings;
    const KzEntry *entry;
    KzContext *context;
    KzBuffer input;
    KzData *arguments;
    KzLeaf *params, *results;
    FILE *timings;
} Execution;

static const KzEntry *find_entry(const KzEntry *entries, const char *name)
{
    KzBuffer known = {0};
    for (; entries->name; entries++) {
        if (strcmp(entries->name, name) == 0) {
            free(known.bytes);
            return entries;
        }
        kz_buffer_format(&known, " %s", entries->name);
    }
    kz_give_up("there is no entry point `%s`; choose one with -e:%s", name,
               known.bytes ? known.bytes : " the program has none");
}

typedef struct {
    KzBlock *to;
    const char *from;
} ArgumentMove;

/* Goes piece by piece, so that the array is never in memory twice. */
static int move_pieces(KzContext *context, void *data, int64_t first, int64_t end)
{
    enum { PIECE_BYTES = 1 << 20 };
    const ArgumentMove *move = data;
    int status = 0;
    for (int64_t done = first; !status && done < end; done += PIECE_BYTES) {
        int64_t piece = end - done < PIECE_BYTES ? end - done : PIECE_BYTES;
        status = kz_write(context, move->to, done, move->from + done, piece);
        kz_system_discard(move->from + done, piece);
    }
    return status;
}

static int move_argument(KzContext *context, KzLeafType type, KzLeaf *leaf, const KzData *argument)
{
    int status = kz_leaf_allocate(context, type, leaf, argument->shape);
    ArgumentMove move = {leaf->block, argument->bytes};
    return status ? status : kz_share_bytes(context, kz_data_bytes(argument), move_pieces, &move);
}

/* What a run consumes has to be loaded again for the next. */
static int load_params(Execution *run, bool only_consumed)
{
    KzLeafTypes types = run->entry->params;
    int status = 0;
    for (int i = 0; !status && i < types.count; i++) {
        const KzData *argument = &run->arguments[i];
        if (only_consumed && !types.at[i].unique)
            continue;
        if (types.at[i].rank == 0 || (types.at[i].unique && run->settings->runs > 0))
            status = kz_leaf_write(run->context, types.at[i], &run->params[i], argument->shape,
                                   argument->bytes);
        else
            status = move_argument(run->context, types.at[i], &run->params[i], argument);
    }
    return status;
}

/* The last run's results go back to the pool first, for this run to use. */
static int run_once(Execution *run, bool first, FILE *timings)
{
    KzContext *context = run->context;
    for (int i = 0; i < run->entry->results.count; i++)
        kz_release(context, &run->results[i].block);
    int status = load_params(run, !first);
    if (status || (status = kz_synchronise(context)))
        return status;

    int64_t start = kz_nanoseconds();
    status = kz_entry_run(context, run->entry, run->results, run->params);
    if (status || (status = kz_synchronise(context)))
        return status;
    if (timings)
        fprintf(timings, "%" PRId64 "\n", (kz_nanoseconds() - start) / 1000);
    return 0;
}

static int run_all(Execution *run)
{
    int64_t runs = run->settings->runs;
    if (runs == 0)
        return run_once(run, true, run->timings);
    run->context->profiling_paused = true;
    int status = run_once(run, true, NULL);
    run->context->profiling_paused = false;
    for (int64_t i = 0; !status && i < runs; i++)
        status = run_once(run, false, run->timings);
    return status;
}

static int execute(Execution *run)
{
    KzLeafTypes params = run->entry->params, results = run->entry->results;
    kz_enter(run->context);
    run->params = kz_leaves_new(params);
    run->results = kz_leaves_new(results);
    int status = run->params && run->results ? run_all(run) : kz_out_of_memory(run->context);
    for (int i = 0; !status && !run->settings->silent && i < results.count; i++)
        status = kz_leaf_print(run->context, results.at[i], &run->results[i], stdout,
                               run->settings->format);
    kz_leaves_free(run->context, run->params, params.count);
    kz_leaves_free(run->context, run->results, results.count);
    return kz_leave(run->context, status);
}

static bool read_and_execute(Execution *run)
{
    KzLeafTypes params = run->entry->params;
    run->arguments = calloc((size_t)params.count + 1, sizeof(KzData));
    if (!run->arguments)
        kz_give_up("out of memory");
    bool succeeded =
        kz_data_read_arguments(stdin, "<stdin>", &run->input, params, run->arguments) &&
        !execute(run);
    kz_print_and_free(futhark_context_get_error(run->context));
    if (succeeded && run->settings->config.profiling)
        kz_print_and_free(kz_report(run->context, false));
    for (int i = 0; i < params.count; i++)
        free(run->arguments[i].owned);
    free(run->arguments);
    free(run->input.bytes);
    return succeeded;
}

static void finish_file(FILE *file, const char *name)
{
    if (file && (ferror(file) || fclose(file) != 0))
        kz_give_up("cannot write to %s: %s", name, strerror(errno));
}

KZ_API int kz_main(const KzEntry *entries, int argc, char **argv)
{
    KzSettings *settings = kz_settings_parse(argc, argv, false);
    Execution run = {.settings = settings};
    if (!settings->config.dump_image)
        run.entry = find_entry(entries, settings->entry);
    if (settings->timings && !(run.timings = fopen(settings->timings, "w")))
        kz_give_up("cannot write to %s: %s", settings->timings, strerror(errno));

    run.context = futhark_context_new(&settings->config);
    bool succeeded = !kz_print_and_free(futhark_context_get_error(run.context)) &&
                     (!run.entry || read_and_execute(&run));
    futhark_context_free(run.context);
    finish_file(run.timings, settings->timings);
    finish_file(stdout, "standard output");
    return succeeded ? 0 : 1;
}
