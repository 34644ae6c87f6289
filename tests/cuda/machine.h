/* What a kernel that is compiled for the CPU asks of the machine that runs it. This is C and C++,
 * and like NVRTC it has no system headers. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum { MOST_LANES = 64 };

/* A bit for each lane of a warp. */
typedef unsigned long long Lanes;

typedef struct {
    unsigned x, y, z;
} Triple;

/* For one thread these never change. */
Triple machine_thread_index(void) __attribute__((const));
Triple machine_block_index(void) __attribute__((const));
Triple machine_block_size(void) __attribute__((const));
Triple machine_grid_size(void) __attribute__((const));
long long (*machine_shared_memory(void))[] __attribute__((const));

/* May let other threads run. */
void machine_yield(void);

/* Waits for every thread of the block that has not returned. All must wait at the same line. */
void machine_barrier(int line);

/* Waits for the lanes of `mask` that have not returned, and gives each of them everyone's value.
 * The other lanes' values are garbage. Returns the lanes that took part. */
Lanes machine_exchange(Lanes mask, unsigned long long value, unsigned long long *values);

/* Runs an instruction of PTX, given the places of the operands that it numbers. */
void machine_ptx(const char *text, void *const *operands);

/* A module has one of these, called machine_start_NAME, for each kernel. Its
 * machine_sizes_NAME points to the size of each parameter, and then a zero. */
typedef void KernelStart(void **arguments);

#ifdef __cplusplus
}
#endif
