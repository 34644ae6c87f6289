/* What the host code of a GPU program is written with: how many threads a kernel gets.
 *
 * A fold's segment is cut into parts, and each part has a team: some neighbouring threads of one
 * block. A CPU gains nothing from threads that share a block, so there each block is one thread,
 * whose own loops the device's compiler can vectorise. */
#ifndef KZ_LAUNCH_H
#define KZ_LAUNCH_H

/* A `mad` on the host must round as one in a kernel does. */
#define KZ_DRIVES_DEVICE

#include "generated.h"

/* clang-format off */
#define KZ_PASS_NUMBER(variable) {&(variable), sizeof(variable)}
#define KZ_PASS_BLOCK(block) {block, 0}
/* clang-format on */

/* ---- Arithmetic ---- */

KZ_INLINE int64_t kz_divide_up(int64_t a, int64_t b)
{
    return a / b + (a % b > 0);
}

/* The least power of two that is at least `count`, but at most `limit`, which is one too. */
KZ_INLINE int64_t kz_power_covering(int64_t count, int64_t limit)
{
    int64_t power = 1;
    while (power < count && power < limit)
        power *= 2;
    return power;
}

/* The greater magnitude. */
KZ_INLINE int64_t kz_reach(int64_t reach, int64_t value)
{
    return kz_max_i64(reach, value < 0 ? ~value : value);
}

/* Division by multiplication is that of Granlund and Montgomery (1994). For a divisor d, let s be
 * the number of bits in d - 1. */
KZ_INLINE int64_t kz_bits_below(int64_t divisor)
{
    return 64 - kz_clz_i64(kz_sub_i64(divisor, 1));
}

/* For 31-bit dividends: s in the upper half, and 2^(31 + s) / d + 1 in the lower. */
KZ_INLINE int64_t kz_index_reciprocal(int64_t divisor)
{
    if (divisor <= 0 || divisor > INT32_MAX)
        return 0;
    int64_t bits = kz_bits_below(divisor);
    return bits << 32 | (((int64_t)1 << (31 + bits)) / divisor + 1);
}

/* For any dividend: 2^64 * (2^s - d) / d + 1. */
KZ_INLINE int64_t kz_reciprocal(int64_t divisor)
{
    __extension__ unsigned __int128 excess = 1;
    excess = (excess << kz_bits_below(divisor)) - (uint64_t)divisor;
    return divisor == 0 ? 0 : (int64_t)((excess << 64) / (uint64_t)divisor + 1);
}

/* ---- Blocks ---- */

/* The size of a block in which each thread takes this much shared memory. */
KZ_INLINE int64_t kz_plan_block(KzContext *context, int64_t bytes_each)
{
    const KzDeviceSizes *sizes = kz_device_sizes(context);
    int64_t threads = sizes->is_cpu ? 1 : sizes->block_threads;
    while (threads > 1 && (threads + 16) * bytes_each > sizes->modest_bytes)
        threads /= 2;
    return threads;
}

/* The shortest side of a nest that is worth tiles. None is, if a block has too few threads. */
KZ_INLINE int64_t kz_tile_side(KzContext *context)
{
    enum { TILE_THREADS = 256, SIDE = 32 };
    const KzDeviceSizes *sizes = kz_device_sizes(context);
    return sizes->is_cpu || sizes->tile_threads >= TILE_THREADS ? SIDE : (int64_t)1 << 56;
}

/* The most threads that share a row. */
KZ_INLINE int64_t kz_plan_row_threads(KzContext *context)
{
    return kz_min_i64(kz_plan_block(context, 0), 256);
}

/* The size of a block that has a point to itself, and work for this many threads. */
KZ_INLINE int64_t kz_plan_row_block(KzContext *context, int64_t threads)
{
    return kz_power_covering(kz_max_i64(threads, kz_device_sizes(context)->warp_threads),
                             kz_plan_row_threads(context));
}

/* How many threads hold a row of some groups in their registers, at most `rounds` groups each. Few
 * combine their values soonest, but they should read whole lines, and keep the device busy. */
KZ_INLINE int64_t kz_plan_row_team(KzContext *context, int64_t block, int64_t rows, int64_t groups,
                                   int64_t rounds)
{
    enum { GROUPS_IN_LINE = 8 };
    int64_t busy = kz_device_sizes(context)->saturation / kz_max_i64(rows, 1);
    int64_t wanted = kz_min_i64(kz_max_i64(busy, GROUPS_IN_LINE), groups);
    return kz_power_covering(kz_max_i64(wanted, kz_divide_up(groups, rounds)), block);
}

/* ---- Maps ---- */

/* How many points of a row a GPU's thread takes at a time: a group if there is work to spare. */
KZ_INLINE int64_t kz_plan_group(KzContext *context, int64_t points, int64_t width, int64_t group)
{
    const KzDeviceSizes *sizes = kz_device_sizes(context);
    return !sizes->is_cpu && width >= group && points / group >= sizes->saturation ? group : 1;
}

/* Likewise for any thread of a map. */
KZ_INLINE int64_t kz_plan_run(KzContext *context, int64_t points, int64_t width, int64_t group)
{
    const KzDeviceSizes *sizes = kz_device_sizes(context);
    if (!sizes->is_cpu)
        return kz_plan_group(context, points, width, group);
    return kz_max_i64(1, kz_min_i64(width, kz_divide_up(points, 4 * sizes->blocks)));
}

/* How many threads share some jobs; never more than `most`. */
KZ_INLINE int64_t kz_plan_threads(KzContext *context, int64_t jobs, int64_t most)
{
    enum { WAVES = 32 };
    const KzDeviceSizes *sizes = kz_device_sizes(context);
    return kz_min_i64(kz_min_i64(jobs, most),
                      sizes->is_cpu ? 4 * sizes->blocks : WAVES * sizes->residency);
}

/* ---- Folds. Widths are counted in the runs that threads take. ---- */

/* The least number of runs that makes another thread worthwhile. A light one holds no loop. */
KZ_INLINE int64_t kz_grain(KzContext *context, bool light)
{
    return !light ? 1 : kz_device_sizes(context)->is_cpu ? 8192 : 4;
}

KZ_INLINE int64_t kz_plan_team(KzContext *context, int64_t block, int64_t segments, int64_t width,
                               bool light, int64_t most)
{
    int64_t team = 1, worthwhile = width / kz_grain(context, light);
    while (team < block && 2 * team <= worthwhile && segments <= most / (2 * team))
        team *= 2;
    return team;
}

#define KZ_SIGNALS_OF_A_KIND 65536

/* Where order matters, a GPU's thread takes a `stretch` of runs so short that what its block reads
 * stays in the cache until every thread has had its share. Elsewhere that is 0. */
KZ_INLINE int64_t kz_plan_parts(KzContext *context, int64_t team, int64_t segments, int64_t width,
                                bool light, int64_t most, int64_t stretch)
{
    const KzDeviceSizes *sizes = kz_device_sizes(context);
    if (segments <= 0 || segments > KZ_SIGNALS_OF_A_KIND)
        return 1;
    int64_t parts = kz_divide_up(sizes->blocks * kz_plan_block(context, 0) / team, segments);
    if (stretch > 0 && !sizes->is_cpu)
        parts = kz_max_i64(parts, width / (team * stretch));
    int64_t worthwhile = width / (team * kz_grain(context, light));
    return kz_max_i64(1, kz_min_i64(kz_min_i64(parts, worthwhile), most / team / segments));
}

/* How many bins of a histogram each block should keep in shared memory: all, or none. */
KZ_INLINE int64_t kz_plan_staging(KzContext *context, int64_t bins, int64_t bin_bytes,
                                  int64_t bytes_taken, int64_t points_per_block)
{
    int64_t room = kz_device_sizes(context)->modest_bytes - bytes_taken;
    return bins <= points_per_block && (bins + 16) * bin_bytes <= room ? bins : 0;
}

/* Sees to it that the context's first constant is a table of locks, and then one of tickets. */
KZ_INLINE int kz_need_signals(KzContext *context)
{
    static int32_t zeros[2 * KZ_SIGNALS_OF_A_KIND];
    KzBlock **table = &kz_constants(context)[0].block;
    if (*table)
        return 0;
    int status = kz_allocate(context, table, sizeof zeros);
    if (!status && (status = kz_write(context, *table, 0, zeros, sizeof zeros)))
        kz_release(context, table);
    return status;
}

#endif
