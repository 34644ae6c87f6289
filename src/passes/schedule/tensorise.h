/* Finding what tensor cores can take. */
#pragma once

#include "ir/product.h"
#include "passes/schedule/axis.h"

/* Whether it is a product in a sum, of two f16s or two i8s, which may have been widened first, or
 * under fast math of two f32s. Gives those numbers, in the place of the factors' arrays. */
bool find_factors(const Stm *stm, Factor factors[2]);

/* The statement that multiplies, if each trip adds a product to the loop's one value; else null. */
const Stm *loop_product(Axis loop);
