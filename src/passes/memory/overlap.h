/* The test of overlap between what a statement reads and a slice of an array.
 *
 * Every read of the array's storage is traced back through views to a slice of the array itself.
 * Two slices are disjoint if, in some dimension, one provably ends before the other starts:
 *
 *     a[i + 1, :]  against  map (\j -> a[i, j] + a[i, n - 1 - j])      disjoint
 *     a[m:2 * m]   against  map (\j -> a[j]) for j < m                 disjoint
 *     a[1:m + 1]   against  map (\j -> a[j]) for j < m                 may overlap */
#pragma once

#include "ir/ir.h"

/* False only if the statement uses nothing of the array's storage but single elements outside the
 * slice, which is within bounds. It may not so much as copy a disjoint row: back ends take two
 * arrays in one region for a part that is already in its whole, and skip the copy.
 *
 * The program carries the tables `aliases` and `ranges`. */
bool stm_may_overlap(const Stm *stm, Operand array, Slice slice);
