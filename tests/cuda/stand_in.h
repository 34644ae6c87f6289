/* A stand-in for libcuda, NVRTC and HIP, which runs kernels on the CPU to test those back ends. It
 * is stricter than a GPU: whatever CUDA forbids or leaves undefined, and it can see, ends the
 * process.
 *
 * It reads these variables:
 *   STAND_IN_SEED     chooses the interleaving of threads
 *   STAND_IN_METER    a file for counts of what the program asks of the device
 *   STAND_IN_DEVICES  how many devices there are, each with its primary context; 1 if unset
 *   STAND_IN_CAPABILITY  their generation, such as 86 or 8; 90 if unset
 *   STAND_IN_WARP     under HIP, the lanes of their wavefronts: 32 or 64; 64 if unset
 *   STAND_IN_GRAPHS   if 0, there is no memory to instantiate a graph
 *   STAND_IN_MEMORY   their bytes of memory; 4 GiB if unset */
#pragma once

#include "machine.h"

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Unlike 1, this cannot be taken for a program's own failure. */
enum { MISUSE_STATUS = 70 };

_Noreturn void misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define REQUIRE(condition, complaint) \
    ((condition) ? (void)0 : misuse("%s: %s", __func__, complaint))

uint64_t setting(const char *variable, uint64_t otherwise);
bool starts_with(const char *string, const char *prefix);

/* A compiled image is this line, with the length of the shared object that follows it. */
#define IMAGE_HEADER "// CUDA stand-in "

/* Memory that nothing has written is filled with this. */
enum { GARBAGE = 0xa5 };

/* ---- Device memory ---- */

/* Null if the device is full. */
void *memory_allocate(size_t bytes);
void memory_free(void *address);
size_t memory_in_use(void);

/* Whether the bytes lie within one allocation. */
bool memory_holds(const void *address, size_t bytes);

/* ---- Launches, by themselves or in graphs ---- */

/* Gives the size of each of the kernel's parameters, and then a zero. */
const unsigned char *launch_check(const CUDA_KERNEL_NODE_PARAMS *launch);
void launch_run(const CUDA_KERNEL_NODE_PARAMS *launch, CUstream stream);

int graphs_alive(void);

/* ---- Grids ---- */

enum { MOST_BLOCK_THREADS = 1024, MOST_SHARED_BYTES = 227 << 10 };

extern unsigned warp_lanes;

typedef struct {
    const char *name;
    KernelStart *start;
    void **arguments;
    unsigned blocks, block_threads, shared_bytes;
} Grid;

void grid_run(const Grid *grid);

/* A place that the running thread has for a block from malloc, which ends with it. */
void **grid_thread_local(void);

/* Holds the running thread to device memory, its block's shared memory and its own stack. */
void grid_check_access(const void *address, size_t bytes, size_t alignment, bool writes);

/* ---- Counting ---- */

typedef struct {
    size_t moved_bytes; /* in device memory, by kernels and by copies */
    size_t peak_bytes;
    const char *argument; /* the longest copy from the host */
    size_t argument_bytes, argument_reads;
    size_t accesses;      /* by the running kernel, in any memory */
    _Atomic size_t calls; /* that launch a kernel or a graph, or add or change a node */
} Meter;

extern Meter meter;

void meter_upload(const void *to, size_t bytes);
void meter_access(const void *address, size_t bytes, bool writes);

/* After a grid has run, or with null for a copy on the device. */
void meter_launch(const Grid *grid);
void meter_wait(void);
