/* What the words in the table of intrinsics mean. */
#include "backends/imp/imp.h"

/* clang-format off */

/* Where one may be used. */
#define TASK 1 << ROUTINE_TASK, 0
#define HOST 1 << ROUTINE_FUNCTION | 1 << ROUTINE_ENTRY | 1 << ROUTINE_PIECE | TASK
#define KERNEL_IF(capability) 1 << ROUTINE_KERNEL, capability
#define KERNEL KERNEL_IF(0)
#define ASYNC_KERNEL KERNEL_IF(CAN_COPY_ASYNC)
#define TENSOR_KERNEL KERNEL_IF(CAN_MULTIPLY_MATRICES)
#define DEVICE 1 << ROUTINE_DEVICE_FUNCTION | KERNEL
#define ANYWHERE ~0U, 0

/* Results and parameters. */
#define VOID {FORMAL_NONE}
#define TRUTH {FORMAL_FIXED, {IMP_NUMBER, PRIM_BOOL}}
#define INT {FORMAL_FIXED, {IMP_NUMBER, PRIM_I32}}
#define STATUS INT
#define SIZE {FORMAL_FIXED, {IMP_NUMBER, PRIM_I64}}
#define SINGLE {FORMAL_FIXED, {IMP_NUMBER, PRIM_F32}}
#define REAL {FORMAL_FIXED, {IMP_NUMBER, PRIM_F64}}
#define WORD {FORMAL_FIXED, {IMP_WORD}}
#define HANDLE {FORMAL_FIXED, {IMP_BLOCK, .space = SPACE_GLOBAL}}
#define HOST_ADDRESS {FORMAL_FIXED, {IMP_ADDRESS, .space = SPACE_HOST}}
#define GLOBAL {FORMAL_FIXED, {IMP_ADDRESS, .space = SPACE_GLOBAL}}
#define SHARED {FORMAL_FIXED, {IMP_ADDRESS, .space = SPACE_SHARED}}
#define NUMBER {FORMAL_KIND, {IMP_NUMBER}}
#define VECTOR {FORMAL_KIND, {IMP_VECTOR}}
#define POINTER {FORMAL_KIND, {IMP_ADDRESS}}
#define T {FORMAL_GENERIC}
#define LANE {FORMAL_LANE}
#define SLOT {FORMAL_SLOT}
#define PLACE {FORMAL_PLACE}
#define ANY {FORMAL_ANY}
#define MORE {FORMAL_MORE}
#define NOT_CALLED {FORMAL_NOT_CALLED}

/* Parameters for which the builder makes the argument. */
#define KZ {FORMAL_CONTEXT}
#define T_NAME {FORMAL_TYPE_NAME}
#define T_SIGNED_NAME {FORMAL_SIGNED_NAME}
#define T_SIZES {FORMAL_BYTES}, {FORMAL_LANE_BYTES}
#define T_IN_FULL T_SIZES, T_NAME

#define ROW(NAME, name, where, result, ...) \
    [INTRINSIC_##NAME] = {name, where, result, {__VA_ARGS__}},

/* clang-format on */

const IntrinsicInfo INTRINSIC_INFO[] = {INTRINSICS(ROW)};
