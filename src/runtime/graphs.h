/* The part of cuda.c that replays runs of launches as graphs.
 *
 * A launch costs the host some microseconds, which is longer than a small kernel runs. So launches
 * are held back in a batch, which goes to the stream before anything else does, and before the
 * context is left. A batch whose kernels have come in that order several times becomes a graph, a
 * chain of them. From then on it takes one call, and one for each launch whose arguments have
 * changed. Nothing is reordered, so memory is reused and failures are seen just as without graphs.
 *
 * The compiler marks no loops. A batch ends where its first launch comes round again. */
#ifndef KZ_GRAPHS_H
#define KZ_GRAPHS_H

#include "stream.h"

enum { MOST_BATCHED = 256, BATCH_WORDS = 4096, MOST_GRAPHS = 32 };

typedef struct {
    int count;
    CUDA_KERNEL_NODE_PARAMS launches[MOST_BATCHED];
    int starts[MOST_BATCHED + 1]; /* of each one's arguments among the words, and then their end */
    int64_t words[BATCH_WORDS];
} KzBatch;

typedef struct {
    KzBatch batch; /* as it was last launched */
    int sightings;
    CUgraph graph; /* null until it is worth making */
    CUgraphExec executable;
    CUgraphNode nodes[MOST_BATCHED];
} KzGraph;

struct KzReplay {
    KzBatch held;
    const char *names[MOST_BATCHED];
    void *addresses[BATCH_WORDS]; /* of the held words */
    int status; /* once a batch has been lost, nothing runs until the context is left */
    unsigned oldest;
    KzGraph graphs[MOST_GRAPHS];
};

/* ---- Batches ---- */

static size_t argument_bytes(const KzBatch *batch, int i)
{
    return sizeof *batch->words * (size_t)(batch->starts[i + 1] - batch->starts[i]);
}

/* Whether the batch's launch at a position is this one, with these arguments. */
static bool launch_is(const KzBatch *batch, int i, const CUDA_KERNEL_NODE_PARAMS *launch,
                      const int64_t *words)
{
    const CUDA_KERNEL_NODE_PARAMS *own = &batch->launches[i];
    return own->func == launch->func && own->gridDimX == launch->gridDimX &&
           own->blockDimX == launch->blockDimX && own->sharedMemBytes == launch->sharedMemBytes &&
           memcmp(&batch->words[batch->starts[i]], words, argument_bytes(batch, i)) == 0;
}

static bool has_same_kernels(const KzBatch *a, const KzBatch *b)
{
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->launches[i].func == b->launches[i].func;
    return same;
}

static void copy_batch(KzBatch *to, const KzBatch *from)
{
    size_t count = (size_t)(to->count = from->count);
    memcpy(to->launches, from->launches, sizeof *to->launches * count);
    memcpy(to->starts, from->starts, sizeof *to->starts * (count + 1));
    memcpy(to->words, from->words, sizeof *to->words * (size_t)from->starts[count]);
}

/* ---- Graphs ---- */

static void forget_graph(struct KzDriver *driver, KzGraph *graph)
{
    if (graph->executable)
        driver->destroy_executable(graph->executable);
    if (graph->graph)
        driver->destroy_graph(graph->graph);
    graph->executable = NULL;
    graph->graph = NULL;
    graph->sightings = 0;
}

static KzGraph *graph_for(struct KzDriver *driver, const KzBatch *batch)
{
    struct KzReplay *replay = driver->replay;
    for (int i = 0; i < MOST_GRAPHS; i++)
        if (has_same_kernels(&replay->graphs[i].batch, batch))
            return &replay->graphs[i];
    KzGraph *graph = &replay->graphs[replay->oldest++ % MOST_GRAPHS];
    forget_graph(driver, graph);
    copy_batch(&graph->batch, batch);
    return graph;
}

static int make_graph(KzContext *context, KzGraph *graph, const KzBatch *batch)
{
    int status = KZ_CALL(create_graph, &graph->graph, 0);
    for (int i = 0; !status && i < batch->count; i++)
        status = KZ_CALL(add_node, &graph->nodes[i], graph->graph,
                         i > 0 ? &graph->nodes[i - 1] : NULL, i > 0, &batch->launches[i]);
    kz_log(context, "Making a graph of %d launches", batch->count);
    return status ? status : KZ_CALL(instantiate, &graph->executable, graph->graph, 0);
}

/* A launch of the graph that is still queued keeps the arguments that it had. */
static int update_graph(KzContext *context, KzGraph *graph, const KzBatch *batch)
{
    int status = 0;
    for (int i = 0; !status && i < batch->count; i++)
        if (!launch_is(&graph->batch, i, &batch->launches[i], &batch->words[batch->starts[i]]))
            status = KZ_CALL(update_node, graph->executable, graph->nodes[i], &batch->launches[i]);
    return status;
}

static int launch_as_graph(KzContext *context, KzGraph *graph, const KzBatch *batch)
{
    int status = (graph->executable ? update_graph : make_graph)(context, graph, batch);
    copy_batch(&graph->batch, batch);
    if (status || (status = KZ_CALL(launch_graph, graph->executable, context->driver->stream)))
        forget_graph(context->driver, graph);
    return status;
}

/* ---- Launching ---- */

static int launch_singly(KzContext *context, const KzBatch *batch)
{
    struct KzDriver *driver = context->driver;
    int status = 0;
    for (int i = 0; !status && i < batch->count; i++) {
        const CUDA_KERNEL_NODE_PARAMS *launch = &batch->launches[i];
        status = checked(context, driver->replay->names[i],
                         driver->launch(launch->func, launch->gridDimX, 1, 1, launch->blockDimX, 1,
                                        1, launch->sharedMemBytes, driver->stream,
                                        launch->kernelParams, NULL));
    }
    return status;
}

/* To make a graph costs as much as to launch its kernels a few times, and to update and launch a
 * short one saves nothing. */
static int submit_launches(KzContext *context)
{
    enum { LEAST_LAUNCHES = 5, LEAST_SIGHTINGS = 3 };
    struct KzReplay *replay = context->driver->replay;
    if (!replay)
        return 0;
    KzBatch *batch = &replay->held;
    if (!replay->status) {
        KzGraph *graph = batch->count >= LEAST_LAUNCHES ? graph_for(context->driver, batch) : NULL;
        replay->status = graph && (graph->executable || ++graph->sightings >= LEAST_SIGHTINGS)
                             ? launch_as_graph(context, graph, batch)
                             : launch_singly(context, batch);
    }
    batch->count = 0;
    return replay->status;
}

/* Buffers that take turns come round only after some trips, and a batch of that many needs no
 * update. Arguments that hold a loop's counter never do. */
static bool comes_round(const KzBatch *batch, const CUDA_KERNEL_NODE_PARAMS *next,
                        const int64_t *words)
{
    enum { ENOUGH = 16, PLENTY = 64 };
    return (batch->count >= ENOUGH && launch_is(batch, 0, next, words)) ||
           (batch->count >= PLENTY && batch->launches[0].func == next->func);
}

/* No argument is wider than a word. */
static int hold_launch(KzContext *context, CUfunction function, const KzLaunch *launch)
{
    struct KzReplay *replay = context->driver->replay;
    KzBatch *batch = &replay->held;
    CUDA_KERNEL_NODE_PARAMS next = {function, (unsigned)launch->blocks,        1,
                                    1,        (unsigned)launch->block_threads, 1,
                                    1,        (unsigned)launch->shared_bytes};
    int count = launch->argument_count;
    int64_t words[count], most = context->config->sizes.graph_size;
    memset(words, 0, sizeof words);
    for (int i = 0; i < count; i++)
        memcpy(&words[i], launch->arguments[i].value, launch->arguments[i].bytes);
    if (count > BATCH_WORDS)
        return kz_error(context, KZ_ERROR, "a kernel has more arguments than CUDA allows");
    if (batch->starts[batch->count] + count > BATCH_WORDS || comes_round(batch, &next, words))
        submit_launches(context);

    int start = batch->starts[batch->count];
    for (int i = 0; i < count; i++) {
        batch->words[start + i] = words[i];
        replay->addresses[start + i] = &batch->words[start + i];
    }
    next.kernelParams = &replay->addresses[start];
    replay->names[batch->count] = context->program->kernels[launch->kernel].name;
    batch->launches[batch->count++] = next;
    batch->starts[batch->count] = start + count;
    bool is_full = batch->count == MOST_BATCHED || (most > 0 && batch->count >= most);
    return is_full ? submit_launches(context) : replay->status;
}

/* On leaving the context. */
static int finish_launches(KzContext *context)
{
    int status = submit_launches(context);
    if (status)
        context->driver->replay->status = 0;
    return status;
}

static void release_graphs(struct KzDriver *driver)
{
    for (int i = 0; driver->replay && i < MOST_GRAPHS; i++)
        forget_graph(driver, &driver->replay->graphs[i]);
    free(driver->replay);
    driver->replay = NULL;
}

#endif
