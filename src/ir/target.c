#include "ir/target.h"

/* OpenCL 1.2 promises the memory and the arguments. */
#define PLAIN_TARGET                                                                               \
    {                                                                                              \
        .vector_bytes = PORTABLE_VECTOR_BYTES, .vector_registers = 16, .cache_bytes = 512 << 10,   \
        .block_threads = 256, .access_bytes = 16, .shared_bytes = 32 << 10, .argument_bytes = 1024 \
    }

Target current_target = PLAIN_TARGET;

void target_use_plain(void)
{
    current_target = (Target)PLAIN_TARGET;
}

int instruction_set_vector_bytes(InstructionSet set)
{
    return PORTABLE_VECTOR_BYTES << set;
}

void target_use_vectors(int vector_bytes)
{
    current_target.vector_bytes = vector_bytes;
    current_target.vector_registers = vector_bytes == 64 ? 32 : 16;
}

void target_use_cuda(void)
{
    current_target.shared_bytes = 48 << 10;
    current_target.argument_bytes = 4096;
    current_target.capabilities = CAN_SHUFFLE | CAN_AWAIT_BLOCKS | CAN_FENCE_DEVICE |
                                  CAN_COPY_ASYNC | CAN_MULTIPLY_MATRICES | CAN_SWAP_64_BITS |
                                  CAN_APPROXIMATE;
}

void target_use_hip(void)
{
    current_target.shared_bytes = 48 << 10;
    current_target.argument_bytes = 4096;
    current_target.capabilities =
        CAN_SHUFFLE | CAN_AWAIT_BLOCKS | CAN_FENCE_DEVICE | CAN_SWAP_64_BITS;
}

bool target_can(Capability capability)
{
    return current_target.capabilities & capability;
}
