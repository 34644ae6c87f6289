/* What the machine that a program is compiled for has: its levels of parallelism and their widths,
 * its memories and their sizes, and what it can do. Passes and back ends ask this, and never for a
 * vendor's name. What differs between the devices that one program may meet is asked when it runs
 * instead (tunable.h). */
#pragma once

#include <stdbool.h>

typedef enum {
    CAN_SHUFFLE = 1,            /* a warp's threads exchange values without memory or a barrier */
    CAN_AWAIT_BLOCKS = 2,       /* a block may wait for an earlier one of the same launch */
    CAN_FENCE_DEVICE = 4,       /* a thread can make its plain writes visible to other blocks */
    CAN_COPY_ASYNC = 8,         /* a thread can copy to shared memory while it works */
    CAN_MULTIPLY_MATRICES = 16, /* a warp can, if the device has tensor cores */
    CAN_SWAP_64_BITS = 32,      /* every device has atomics that wide */
    CAN_APPROXIMATE = 64,       /* a thread has quick approximations of `exp` and the like */
} Capability;

typedef struct {
    /* A CPU's core: */
    int vector_bytes; /* of a register: 16, 32 or 64. A longer vector takes several. */
    int vector_registers;
    int cache_bytes; /* that it has to itself */
    bool is_alone;   /* no other core or device takes any work */

    /* A GPU: */
    int block_threads;  /* in a block that works on a tile */
    int access_bytes;   /* of the widest load or store that a thread has */
    int shared_bytes;   /* that a block is sure of */
    int argument_bytes; /* that a kernel is sure of */
    unsigned capabilities;
} Target;

/* The width that every CPU has. */
enum { PORTABLE_VECTOR_BYTES = 16 };

/* What a CPU's code is compiled for: whatever the C compiler's flags allow, or more. A library has
 * a clone of its code for each, whose vectors are twice as wide as the last one's. */
typedef enum { ISA_GIVEN, ISA_AVX2, ISA_AVX512, ISA_COUNT } InstructionSet;

int instruction_set_vector_bytes(InstructionSet set);

/* Set for each compilation, before the passes run. */
extern Target current_target;

/* A portable CPU with an OpenCL device, as it is at first. The others change part of that. */
void target_use_plain(void);
void target_use_vectors(int vector_bytes);
void target_use_cuda(void);
void target_use_hip(void);

bool target_can(Capability capability);
