/* Filters, as the IR has them: scans that count flags, and write each kept element at its rank.
 *
 *     scan (+) 0 for (i < n) { yield (i64(flag), flag, x) }
 *     after (count, flag, x) { accumulate(ys)[if flag then count - 1 else -1] = x }
 *
 * `count` below is a position among the values that the scan folds. What is not found is unit. */
#pragma once

#include "ir/nest.h"

/* The body's flag, if that value is an i64 that counts the points which have it. */
Operand scan_counted_flag(const Nest *scan, int count);

/* What the body gives for a value that `after` takes unchanged. */
Operand scan_carried_value(const Nest *scan, Operand value);

/* What `after` puts in one of the accumulators, if its only write there is at the count's rank. */
Operand scan_kept_value(const Nest *scan, int count, int accumulator);
