/* How a nest is cut up where that must depend on its sizes alone, with threads or without. `work`
 * is about how many simple operations all of it takes. */
#ifndef KZ_PARTS_H
#define KZ_PARTS_H

#include "scalar.h"

enum {
    KZ_LEAST_WORK = 1 << 14, /* several times what it costs to hand a part over */
    KZ_WORK_PER_COPIED = 16, /* that pays for each element of the copies that parts combine into */
};

/* Where a part begins: a multiple of `unit`, or else the end. */
KZ_RARE int64_t kz_part_start(int64_t points, int64_t unit, int64_t parts, int64_t part)
{
    if (part == 0 || part >= parts)
        return part == 0 ? 0 : points;
    int64_t units = points / unit;
    return (units / parts * part + kz_min_i64(part, units % parts)) * unit;
}

/* The fewest parts that each stay in a core's own cache. */
KZ_INLINE int64_t kz_cached_parts(int64_t points)
{
    enum { POINTS_EACH = 1 << 14, MOST = 1 << 30 };
    return kz_min_i64(points / POINTS_EACH, MOST);
}

/* For a fold over floats: enough for any team, if each is worth handing over. */
KZ_INLINE int64_t kz_chunks(int64_t points, int64_t unit, double work)
{
    enum { ENOUGH = 512 };
    if (__builtin_expect(work < 2 * KZ_LEAST_WORK || points <= unit, true))
        return 1;
    int64_t most = kz_max_i64(kz_min_i64((points - 1) / unit + 1, ENOUGH), kz_cached_parts(points));
    return work < (double)most * KZ_LEAST_WORK ? (int64_t)(work / KZ_LEAST_WORK) : most;
}

/* For parts that each clear and merge a copy of some elements. If too few could afford that to keep
 * a team busy, it gives `otherwise`. */
KZ_RARE int64_t kz_fixed_parts(int64_t points, double work, int64_t elements, int64_t otherwise)
{
    enum { MOST = 64, FEWEST = 16, MOST_ELEMENTS = 1 << 23 };
    int64_t parts = MOST;
    while (parts > 1 && work < (double)parts * KZ_LEAST_WORK)
        parts /= 2;
    for (parts = kz_max_i64(kz_min_i64(parts, points), 1);; parts /= 2) {
        double copied = (double)(parts - 1) * (double)elements;
        if (copied * KZ_WORK_PER_COPIED <= work && copied <= MOST_ELEMENTS)
            return parts;
        if (parts / 2 < FEWEST)
            return otherwise;
    }
}

#endif
