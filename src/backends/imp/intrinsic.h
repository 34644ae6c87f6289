/* Intrinsics: the functions, macros and variables of the runtime that generated code may name. Each
 * is declared here once. Calls are built from its row (imp.h), and checked against it (check.h).
 *
 *     X(NAME, its name in C, where it may be used, its result, its parameters...)
 *
 * The words in the rows are defined in intrinsic.c. A generic intrinsic is used at some type T. In
 * a name, {type} stands for T, and {space} for the space that the first argument points into. */
#pragma once

#define INTRINSICS(X)                                                                       \
    /* Sizes, addresses and hints: generated.h, scalar.h and device/common.h. */            \
    X(MIN_INDEX, "kz_min_index", ANYWHERE, SIZE, SIZE, SIZE)                                \
    X(MAX_INDEX, "kz_max_index", ANYWHERE, SIZE, SIZE, SIZE)                                \
    X(TIMES, "kz_times", ANYWHERE, SIZE, SIZE, SIZE)                                        \
    X(NARROW_F16, "kz_narrow_f16", ANYWHERE, T, T)                                          \
    X(UNLIKELY, "KZ_UNLIKELY", ANYWHERE, TRUTH, TRUTH)                                      \
    X(LIKELY, "KZ_LIKELY", HOST, TRUTH, TRUTH)                                              \
    X(DISCARD, "(void)", ANYWHERE, VOID, ANY)                                               \
    X(AS_BYTES, "(char *)", HOST, HOST_ADDRESS, POINTER)                                    \
    X(IN_MEMORY, "KZ_IN_MEMORY", HOST, VOID, HOST_ADDRESS, SIZE)                            \
    X(MASKED, "kz_masked", HOST, SIZE, TRUTH, SIZE)                                         \
    X(STORE_IF, "KZ_STORE_IF", HOST, VOID, TRUTH, POINTER, NUMBER)                          \
    X(NOWHERE, "NULL", HOST, HOST_ADDRESS, NOT_CALLED)                                      \
    /* The context and its memory: program.h and generated.h. */                            \
    X(CONTEXT, "kz", HOST, HOST_ADDRESS, NOT_CALLED)                                        \
    X(ADDRESS, "kz_address", HOST, HOST_ADDRESS, HANDLE)                                    \
    X(ALLOCATE, "kz_allocate", HOST, STATUS, KZ, SLOT, SIZE)                                \
    X(RESERVE, "kz_reserve", HOST, STATUS, KZ, SLOT, SIZE)                                  \
    X(ASSIGN, "kz_assign", HOST, VOID, KZ, SLOT, HANDLE)                                    \
    X(RELEASE, "kz_release", HOST, VOID, KZ, SLOT)                                          \
    X(GIVE, "kz_give", HOST, STATUS, KZ, SLOT, HANDLE, SIZE, SIZE)                          \
    X(READ, "kz_read", HOST, STATUS, KZ, POINTER, HANDLE, SIZE, SIZE)                       \
    X(WRITE, "kz_write", HOST, STATUS, KZ, HANDLE, SIZE, POINTER, SIZE)                     \
    X(COPY, "kz_copy", HOST, STATUS, KZ, HANDLE, SIZE, HANDLE, SIZE, SIZE)                  \
    X(MOVE, "kz_move", HOST, VOID, POINTER, POINTER, SIZE)                                  \
    X(FOLLOWS, "kz_follows", HOST, TRUTH, POINTER, POINTER, SIZE)                           \
    X(TRANSPOSE, "kz_transpose", HOST, VOID, POINTER, SIZE, POINTER, SIZE, SIZE, SIZE, INT) \
    X(FAIL, "kz_fail", HOST, STATUS, KZ, INT, POINTER)                                      \
    X(TRACE, "kz_trace", HOST, STATUS, KZ, WORD, INT, INT, POINTER, HANDLE)                 \
    X(PROBE_BEGIN, "KZ_PROBE_BEGIN", HOST, VOID, KZ, INT, SIZE)                             \
    X(PROBE_END, "KZ_PROBE_END", HOST, VOID, KZ, INT)                                       \
    X(REQUIRE_STACK, "kz_require_stack", HOST, STATUS, KZ)                                  \
    X(CHECK_INTERRUPT, "kz_check_interrupt", HOST, STATUS, KZ, POINTER)                     \
    X(SETTING, "kz_setting", HOST, SIZE, KZ, INT)                                           \
    X(TILE_SIZE, "kz_tile_size", HOST, SIZE, KZ, INT, SIZE)                                 \
    X(REACHES, "kz_reaches", HOST, TRUTH, KZ, INT, SIZE)                                    \
    /* Vectors of the type T: vector.h. Many end with the same result, computed plainly. */ \
    X(AS, "KZ_AS", HOST, T, T_NAME, VECTOR)                                                 \
    X(AS_SIGNED, "KZ_AS", HOST, T, T_SIGNED_NAME, T)                                        \
    X(CONVERT, "KZ_CONVERT", HOST, T, T_NAME, VECTOR)                                       \
    X(CONVERT_SIGNED, "KZ_CONVERT", HOST, T, T_SIGNED_NAME, VECTOR)                         \
    X(EXTEND, "KZ_EXTEND", HOST, T, T_IN_FULL, WORD, VECTOR, T)                             \
    X(LOAD_EXTENDED, "KZ_LOAD_EXTENDED", HOST, T, T_IN_FULL, WORD, WORD, POINTER, T)        \
    X(NARROW, "KZ_NARROW", HOST, T, T_IN_FULL, T, T, T)                                     \
    X(TO_DOUBLES, "KZ_TO_DOUBLES", HOST, T, T_IN_FULL, WORD, VECTOR, T)                     \
    X(TO_INTS, "KZ_TO_INTS", HOST, T, T_IN_FULL, VECTOR)                                    \
    X(FROM_LONGS, "KZ_FROM_LONGS", HOST, T, T_IN_FULL, SIZE, VECTOR, T)                     \
    X(LONGS_TO_SINGLES, "KZ_LONGS_TO_SINGLES", HOST, T, T_NAME, INT, SIZE, VECTOR, T)       \
    X(CONVERTS_LONGS, "KZ_CONVERTS_LONGS", HOST, TRUTH, T_SIZES)                            \
    X(PADDED, "KZ_PADDED", HOST, T, T)                                                      \
    X(VECTOR, "KZ_VECTOR", HOST, T, T_NAME, LANE, MORE)                                     \
    X(SPLAT, "KZ_SPLAT", HOST, T, T_NAME, NUMBER)                                           \
    X(LANE, "KZ_LANE", HOST, LANE, T, INT)                                                  \
    X(SHUFFLE, "KZ_SHUFFLE", HOST, T, T_NAME, VECTOR, VECTOR, INT, MORE)                    \
    X(UPPER, "KZ_UPPER", HOST, T, T_NAME, VECTOR, T)                                        \
    X(BLEND, "KZ_BLEND", HOST, T, T_NAME, VECTOR, T, T)                                     \
    X(SELECT, "KZ_SELECT", HOST, T, T_IN_FULL, VECTOR, T, T)                                \
    X(ANY, "KZ_ANY", HOST, TRUTH, T_SIZES, T)                                               \
    X(MASK_BITS, "KZ_MASK_BITS", HOST, SIZE, T_SIZES, T)                                    \
    X(LOAD, "KZ_LOAD", HOST, T, T_NAME, POINTER)                                            \
    X(STORE, "KZ_STORE", HOST, VOID, T_NAME, POINTER, T)                                    \
    X(READABLE, "kz_readable", HOST, HOST_ADDRESS, POINTER, POINTER, SIZE, INT, INT, TRUTH) \
    X(LOAD_WHERE, "KZ_LOAD_WHERE", HOST, T, T_IN_FULL, POINTER, VECTOR)                     \
    X(STORE_WHERE, "KZ_STORE_WHERE", HOST, VOID, T_IN_FULL, POINTER, T, VECTOR, SIZE)       \
    X(PACK, "KZ_PACK", HOST, VOID, T_IN_FULL, POINTER, T, SIZE)                             \
    X(BY_LANES, "KZ_BY_LANES", HOST, T, T_NAME, LANE)                                       \
    X(IN_LANE, "KZ_IN", HOST, LANE, WORD, T)                                                \
    X(EXTREME, "KZ_EXTREME", HOST, T, T_IN_FULL, WORD, WORD, T, T, T)                       \
    X(REAL_EXTREME, "KZ_REAL_EXTREME", HOST, T, T_IN_FULL, WORD, T, T, T)                   \
    X(MUL_HALVES, "KZ_MUL_HALVES", HOST, T, T_IN_FULL, T, T)                                \
    X(UMUL_HALVES, "KZ_UMUL_HALVES", HOST, T, T_IN_FULL, T, T)                              \
    X(UMULHI, "KZ_UMULHI", HOST, T, T_IN_FULL, T, T)                                        \
    X(DOT, "KZ_DOT", HOST, T, T_IN_FULL, T, VECTOR, VECTOR)                                 \
    X(DOTS_BYTES, "KZ_DOTS_BYTES", HOST, TRUTH, T_SIZES)                                    \
    X(DOT_BYTES, "KZ_DOT_BYTES", HOST, T, T_IN_FULL, WORD, T, VECTOR, VECTOR)               \
    X(COUNT_BITS, "KZ_COUNT_BITS", HOST, T, T_IN_FULL, T)                                   \
    X(COUNT_ZEROS, "KZ_COUNT_ZEROS", HOST, T, T_IN_FULL, T)                                 \
    X(TO_HALVES, "KZ_TO_HALVES", HOST, T, T_NAME, INT, VECTOR)                              \
    X(FROM_HALVES, "KZ_FROM_HALVES", HOST, T, T_IN_FULL, VECTOR, VECTOR)                    \
    X(SQRT, "KZ_SQRT", HOST, T, T_IN_FULL, T, T)                                            \
    X(ROUND, "KZ_ROUND", HOST, T, T_IN_FULL, INT, T)                                        \
    X(FMA, "KZ_FMA", HOST, T, T_IN_FULL, T, T, T, T)                                        \
    X(MAD, "KZ_MAD", HOST, T, T_IN_FULL, T, T, T)                                           \
    X(SINCOS, "KZ_SINCOS", HOST, T, T_SIZES, T, POINTER)                                    \
    /* Races: race.h. */                                                                    \
    X(RACE, "KZ_RACE", HOST, HOST_ADDRESS, VOID)                                            \
    X(RACE_BEGIN, "kz_race_begin", HOST, TRUTH, POINTER)                                    \
    X(RACE_END, "kz_race_end", HOST, VOID, POINTER)                                         \
    /* Forks: parts.h and threads.h. */                                                     \
    X(RELAYED_PARTS, "kz_relayed_parts", HOST, SIZE, SIZE, SIZE, SIZE)                      \
    X(CHUNKS, "kz_chunks", HOST, SIZE, SIZE, SIZE, REAL)                                    \
    X(PART_START, "kz_part_start", HOST, SIZE, SIZE, SIZE, SIZE, SIZE)                      \
    X(FIXED_PARTS, "kz_fixed_parts", HOST, SIZE, SIZE, REAL, SIZE, SIZE)                    \
    X(PARTS_APART, "kz_parts_apart", HOST, SIZE, SIZE, REAL, REAL, SIZE)                    \
    X(THREADS, "kz_threads", HOST, SIZE, KZ)                                                \
    X(PARTS, "kz_parts", HOST, SIZE, KZ, WORD, SIZE, REAL)                                  \
    X(CAPTURE, "KZ_CAPTURE", HOST, WORD, WORD, ANY)                                         \
    X(FORK, "kz_fork", HOST, STATUS, KZ, WORD, WORD, POINTER, SIZE)                         \
    X(PART, "part", TASK, SIZE, NOT_CALLED)                                                 \
    X(AWAIT_TURN, "kz_await_turn", TASK, STATUS, KZ, SIZE)                                  \
    X(END_TURN, "kz_end_turn", TASK, VOID, KZ, SIZE)                                        \
    X(LOCK, "kz_lock", TASK, VOID, KZ, POINTER)                                             \
    X(UNLOCK, "kz_unlock", TASK, VOID, KZ, POINTER)                                         \
    X(TASK_READ, "KZ_ATOMIC_READ", TASK, VOID, POINTER, POINTER)                            \
    X(TASK_SWAP, "KZ_ATOMIC_SWAP", TASK, TRUTH, POINTER, POINTER, POINTER)                  \
    X(TASK_ADD, "KZ_ATOMIC_ADD", TASK, VOID, POINTER, NUMBER)                               \
    /* Launches: program.h and launch.h. */                                                 \
    X(RESIDENCY, "kz_device_sizes(kz)->residency", HOST, SIZE, NOT_CALLED)                  \
    X(SHARED_BYTES, "kz_device_sizes(kz)->shared_bytes", HOST, SIZE, NOT_CALLED)            \
    X(HAS_GPU, "!kz_device_sizes(kz)->is_cpu", HOST, SIZE, NOT_CALLED)                      \
    X(MODEST_BYTES, "kz_device_sizes(kz)->modest_bytes", HOST, SIZE, NOT_CALLED)            \
    X(TENSOR_CORES, "kz_device_sizes(kz)->has_tensor_cores", HOST, SIZE, NOT_CALLED)        \
    X(TILE_SIDE, "kz_tile_side", HOST, SIZE, KZ)                                            \
    X(PLAN_BLOCK, "kz_plan_block", HOST, SIZE, KZ, SIZE)                                    \
    X(PLAN_ROW_BLOCK, "kz_plan_row_block", HOST, SIZE, KZ, SIZE)                            \
    X(PLAN_ROW_THREADS, "kz_plan_row_threads", HOST, SIZE, KZ)                              \
    X(PLAN_ROW_TEAM, "kz_plan_row_team", HOST, SIZE, KZ, SIZE, SIZE, SIZE, SIZE)            \
    X(PLAN_GROUP, "kz_plan_group", HOST, SIZE, KZ, SIZE, SIZE, SIZE)                        \
    X(PLAN_RUN, "kz_plan_run", HOST, SIZE, KZ, SIZE, SIZE, SIZE)                            \
    X(PLAN_THREADS, "kz_plan_threads", HOST, SIZE, KZ, SIZE, SIZE)                          \
    X(PLAN_TEAM, "kz_plan_team", HOST, SIZE, KZ, SIZE, SIZE, SIZE, TRUTH, SIZE)             \
    X(PLAN_PARTS, "kz_plan_parts", HOST, SIZE, KZ, SIZE, SIZE, SIZE, TRUTH, SIZE, SIZE)     \
    X(PLAN_STAGING, "kz_plan_staging", HOST, SIZE, KZ, SIZE, SIZE, SIZE, SIZE)              \
    X(POWER_COVERING, "kz_power_covering", HOST, SIZE, SIZE, SIZE)                          \
    X(REACH, "kz_reach", HOST, SIZE, SIZE, SIZE)                                            \
    X(BITS_BELOW, "kz_bits_below", HOST, SIZE, SIZE)                                        \
    X(RECIPROCAL, "kz_reciprocal", HOST, SIZE, SIZE)                                        \
    X(INDEX_RECIPROCAL, "kz_index_reciprocal", HOST, SIZE, SIZE)                            \
    X(NEED_SIGNALS, "kz_need_signals", HOST, STATUS, KZ)                                    \
    X(SIGNALS, "kz_constants(kz)[0].block", HOST, HANDLE, NOT_CALLED)                       \
    X(HEAP_OPEN, "kz_heap_open", HOST, STATUS, KZ)                                          \
    X(HEAP, "kz_heap", HOST, HANDLE, KZ)                                                    \
    X(HEAP_REVIEW, "kz_heap_review", HOST, STATUS, KZ, POINTER)                             \
    X(PASS_NUMBER, "KZ_PASS_NUMBER", HOST, WORD, NUMBER)                                    \
    X(PASS_BLOCK, "KZ_PASS_BLOCK", HOST, WORD, HANDLE)                                      \
    X(LAUNCH, "kz_launch", HOST, STATUS, KZ, INT, SIZE, SIZE, SIZE, SIZE, POINTER, INT)     \
    /* Kernels: device/. */                                                                 \
    X(ON_CPU, "KZ_CPU_DEVICE", DEVICE, TRUTH, NOT_CALLED)                                   \
    X(THREAD, "KZ_THREAD", KERNEL, SIZE, NOT_CALLED)                                        \
    X(THREAD_IN_BLOCK, "KZ_THREAD_IN_BLOCK", KERNEL, SIZE, NOT_CALLED)                      \
    X(BLOCK, "KZ_BLOCK", KERNEL, SIZE, NOT_CALLED)                                          \
    X(NONE_FAILED, "KZ_SOUND", KERNEL, TRUTH, NOT_CALLED)                                   \
    X(FAILURE, "kz_failure", DEVICE, GLOBAL, NOT_CALLED)                                    \
    X(CLAIM, "kz_claim", DEVICE, TRUTH, GLOBAL, INT)                                        \
    X(SHARED_AT, "KZ_SHARED_AT", KERNEL, SHARED, SIZE)                                      \
    X(ADDRESS_OF, "KZ_ADDRESS_OF", KERNEL, GLOBAL, NUMBER)                                  \
    X(BLOCKS_ALIGNED, "KZ_BLOCKS_ALIGNED", KERNEL, TRUTH, NOT_CALLED)                       \
    X(LOAD_WIDE, "KZ_LOAD_WIDE", KERNEL, VOID, WORD, WORD, SIZE, SIZE, POINTER, PLACE)      \
    X(STORE_WIDE, "KZ_STORE_WIDE", KERNEL, VOID, WORD, WORD, SIZE, SIZE, POINTER, PLACE)    \
    X(ADD_INDEX, "kz_add_index", DEVICE, SIZE, SIZE, SIZE)                                  \
    X(SUB_INDEX, "kz_sub_index", DEVICE, SIZE, SIZE, SIZE)                                  \
    X(MUL_INDEX, "kz_mul_index", DEVICE, SIZE, SIZE, SIZE)                                  \
    X(QUOTIENT, "kz_quotient", DEVICE, SIZE, SIZE, SIZE, SIZE)                              \
    X(DIV_BY, "kz_div_by", DEVICE, SIZE, SIZE, SIZE, SIZE, SIZE)                            \
    X(UDIV_BY, "kz_udiv_by", DEVICE, SIZE, SIZE, SIZE, SIZE)                                \
    X(UNORDERED_MIN, "kz_unordered_min", KERNEL, SINGLE, SINGLE, SINGLE)                    \
    X(UNORDERED_MAX, "kz_unordered_max", KERNEL, SINGLE, SINGLE, SINGLE)                    \
    X(QUICK_QUOTIENT, "kz_quick_quotient", KERNEL, SINGLE, SINGLE, SINGLE, SINGLE)          \
    X(LEAST_QUOTIENT, "kz_least_quotient", KERNEL, SINGLE, SINGLE)                          \
    X(RARE_QUOTIENT, "kz_rare_quotient", KERNEL, SINGLE, SINGLE, SINGLE)                    \
    X(IS_SURE, "kz_is_sure", KERNEL, TRUTH, SINGLE, SINGLE)                                 \
    X(BARRIER, "kz_barrier", KERNEL, VOID, VOID)                                            \
    X(FENCE, "kz_fence", KERNEL, VOID, VOID)                                                \
    X(ATOMIC_ADD, "kz_atomic_add_{type}_{space}", KERNEL, VOID, PLACE, T)                   \
    X(ATOMIC_MIN, "kz_atomic_min_{type}_{space}", KERNEL, VOID, PLACE, T)                   \
    X(ATOMIC_MAX, "kz_atomic_max_{type}_{space}", KERNEL, VOID, PLACE, T)                   \
    X(ATOMIC_UMIN, "kz_atomic_umin_{type}_{space}", KERNEL, VOID, PLACE, T)                 \
    X(ATOMIC_UMAX, "kz_atomic_umax_{type}_{space}", KERNEL, VOID, PLACE, T)                 \
    X(ATOMIC_AND, "kz_atomic_and_{type}_{space}", KERNEL, VOID, PLACE, T)                   \
    X(ATOMIC_OR, "kz_atomic_or_{type}_{space}", KERNEL, VOID, PLACE, T)                     \
    X(ATOMIC_XOR, "kz_atomic_xor_{type}_{space}", KERNEL, VOID, PLACE, T)                   \
    X(SWAP, "kz_swap_{type}_{space}", KERNEL, T, PLACE, T, T)                               \
    X(PEEK, "kz_peek_{space}", KERNEL, SIZE, PLACE, INT)                                    \
    X(POKE, "kz_poke_{space}", KERNEL, VOID, PLACE, INT, SIZE)                              \
    X(TRY_LOCK, "kz_try_lock", KERNEL, INT, GLOBAL)                                         \
    X(TRY_UNLOCK, "kz_try_unlock", KERNEL, TRUTH, GLOBAL, INT)                              \
    X(HEAP_RESERVE, "kz_heap_reserve", KERNEL, TRUTH, HANDLE, POINTER, POINTER, SIZE)       \
    X(HEAP_PIECE, "kz_heap_piece", KERNEL, GLOBAL, HANDLE, SIZE)                            \
    /* What only some targets have. */                                                      \
    X(WARP, "KZ_WARP", KERNEL_IF(CAN_SHUFFLE), SIZE, NOT_CALLED)                            \
    X(WARP_BITS, "KZ_WARP_BITS", KERNEL_IF(CAN_SHUFFLE), SIZE, NOT_CALLED)                  \
    X(FROM_BELOW, "kz_from_below", KERNEL_IF(CAN_SHUFFLE), T, T, SIZE, SIZE)                \
    X(FROM_LANE, "kz_from_lane", KERNEL_IF(CAN_SHUFFLE), T, T, SIZE, SIZE)                  \
    X(LAST_LANE_WITH, "kz_last_lane_with", KERNEL_IF(CAN_SHUFFLE), SIZE, TRUTH)             \
    X(COPY_ASYNC, "KZ_COPY_ASYNC", ASYNC_KERNEL, VOID, SIZE, SHARED, GLOBAL)                \
    X(AWAIT_COPIES, "kz_await_copies", ASYNC_KERNEL, VOID, VOID)                            \
    X(LOAD_FRAGMENT, "kz_load_fragment", TENSOR_KERNEL, VOID, POINTER, SHARED)              \
    X(LOAD_TRANSPOSED, "kz_load_transposed", TENSOR_KERNEL, VOID, POINTER, SHARED)          \
    X(FIRST_BYTES, "kz_first_bytes", TENSOR_KERNEL, INT, INT, SIZE)                         \
    X(MMA_REALS, "KZ_MMA_REALS", TENSOR_KERNEL, VOID, WORD, POINTER, MORE)                  \
    X(MMA_INTEGERS, "KZ_MMA_INTEGERS", TENSOR_KERNEL, VOID, WORD, POINTER, MORE)            \
    X(ARRIVE, "kz_arrive", KERNEL_IF(CAN_FENCE_DEVICE), TRUTH, GLOBAL, SIZE)                \
    X(TAKE_TICKET, "kz_take_ticket", KERNEL_IF(CAN_AWAIT_BLOCKS), SIZE, GLOBAL)             \
    X(PUBLISH, "kz_publish", KERNEL_IF(CAN_AWAIT_BLOCKS), VOID, GLOBAL, SIZE, SIZE)         \
    X(POLL, "kz_poll", KERNEL_IF(CAN_AWAIT_BLOCKS), SIZE, GLOBAL)                           \
    X(JOIN_HALVES, "kz_join_halves", KERNEL_IF(CAN_AWAIT_BLOCKS), SIZE, SIZE, SIZE)

#define INTRINSIC_ENUMERATOR(NAME, ...) INTRINSIC_##NAME,
typedef enum { INTRINSIC_NONE, INTRINSICS(INTRINSIC_ENUMERATOR) } Intrinsic;
