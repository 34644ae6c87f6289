/* libcuda's graphs, of kernels alone. A node copies its arguments when it is given them. Nodes run
 * in an order that their dependencies allow, and where there is a choice the newest runs first. */
#include "stand_in.h"

#include <cuda.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 512, MOST_DEPENDENCIES = 4 };

struct CUgraphNode_st {
    CUgraph graph;
    int position;
    CUDA_KERNEL_NODE_PARAMS params;
    int64_t *words;
    int dependencies[MOST_DEPENDENCIES];
    size_t dependency_count;
};

/* An executable graph is a copy, which outlives its source. Handles are never freed, so a stale one
 * is always recognised. */
struct CUgraph_st {
    bool is_alive;
    CUgraph source;
    int count;
    struct CUgraphNode_st *nodes;
};

static atomic_int alive;

int graphs_alive(void)
{
    return alive;
}

static CUgraph graph_new(CUgraph source)
{
    CUgraph graph = malloc(sizeof *graph);
    struct CUgraphNode_st *nodes = calloc(MOST_NODES, sizeof *nodes);
    REQUIRE(graph && nodes, "the host is out of memory");
    *graph = (struct CUgraph_st){true, source, 0, nodes};
    alive++;
    return graph;
}

static void graph_free(CUgraph graph)
{
    for (int i = 0; i < graph->count; i++) {
        free(graph->nodes[i].words);
        free(graph->nodes[i].params.kernelParams);
    }
    graph->is_alive = false;
    alive--;
}

#define REQUIRE_GRAPH(graph) REQUIRE((graph)->is_alive && !(graph)->source, "no such graph")
#define REQUIRE_EXECUTABLE(graph) \
    REQUIRE((graph)->is_alive && (graph)->source, "no such executable graph")

static void set_params(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params)
{
    const unsigned char *sizes = launch_check(params);
    size_t count = strlen((const char *)sizes);
    int64_t *words = calloc(count + 1, sizeof *words);
    void **addresses = calloc(count + 1, sizeof *addresses);
    REQUIRE(words && addresses, "the host is out of memory");
    for (size_t i = 0; i < count; i++) {
        REQUIRE(sizes[i] <= sizeof *words, "only arguments of up to a word are modelled");
        addresses[i] = memcpy(&words[i], params->kernelParams[i], sizes[i]);
    }
    free(node->words);
    free(node->params.kernelParams);
    node->words = words;
    node->params = *params;
    node->params.kernelParams = addresses;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    REQUIRE(flags == 0, "the flags must be 0");
    *graph = graph_new(NULL);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    REQUIRE_GRAPH(graph);
    graph_free(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *added, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *params)
{
    REQUIRE_GRAPH(graph);
    REQUIRE(graph->count < MOST_NODES && count <= MOST_DEPENDENCIES, "so many are not modelled");
    CUgraphNode node = *added = &graph->nodes[graph->count];
    *node = (struct CUgraphNode_st){graph, graph->count++, .dependency_count = count};
    for (size_t i = 0; i < count; i++) {
        REQUIRE(dependencies[i]->graph == graph, "a dependency is not in the graph");
        node->dependencies[i] = dependencies[i]->position;
    }
    set_params(node, params);
    meter.calls++;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags)
{
    REQUIRE_GRAPH(graph);
    REQUIRE(flags == 0, "no flags are modelled");
    if (!setting("STAND_IN_GRAPHS", 1))
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUgraph copy = graph_new(graph);
    for (; copy->count < graph->count; copy->count++) {
        CUgraphNode node = &copy->nodes[copy->count];
        *node = graph->nodes[copy->count];
        node->words = NULL;
        node->params.kernelParams = NULL;
        set_params(node, &graph->nodes[copy->count].params);
    }
    *executable = (CUgraphExec)copy;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    REQUIRE_EXECUTABLE((CUgraph)executable);
    graph_free((CUgraph)executable);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *params)
{
    CUgraph graph = (CUgraph)executable;
    REQUIRE_EXECUTABLE(graph);
    REQUIRE(node->graph == graph->source && node->graph->is_alive && node->position < graph->count,
            "the node is not in the graph that was instantiated");
    set_params(&graph->nodes[node->position], params);
    meter.calls++;
    return CUDA_SUCCESS;
}

static void run_node(CUgraph graph, int position, bool *has_run, CUstream stream)
{
    const struct CUgraphNode_st *node = &graph->nodes[position];
    if (has_run[position])
        return;
    has_run[position] = true;
    for (size_t i = 0; i < node->dependency_count; i++)
        run_node(graph, node->dependencies[i], has_run, stream);
    launch_run(&node->params, stream);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    CUgraph graph = (CUgraph)executable;
    bool has_run[MOST_NODES] = {0};
    REQUIRE_EXECUTABLE(graph);
    for (int position = graph->count - 1; position >= 0; position--)
        run_node(graph, position, has_run, stream);
    meter.calls++;
    return CUDA_SUCCESS;
}
