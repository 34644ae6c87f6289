/* Lists of values, as tests feed them to programs and expect them back. */
#pragma once

#include "runtime/data.h"
#include "support/text.h"

typedef VEC(const KzData *) Dataset;

bool element_is_float(KzElement element);

/* The nearest float of this type, in the low bytes. */
uint64_t float_bits(KzElement element, double real);

/* With the fewest digits that read back as this type, and always a point: 2.0, 0.25, 1.0e-2. It has
 * an exponent unless that is between these two. Infinity is as in `f32.inf`. */
const char *float_text(KzElement element, double real, int least_plain, int most_plain);

/* As a []u8. */
const KzData *data_of_bytes(Text bytes);

/* A view of a row or element, which must be within bounds. */
KzData data_row(const KzData *array, int64_t index);

/* Reads a value of any type into the collector's memory, or gives null and leaves a complaint. */
const KzData *data_read(KzReader *reader);

/* Likewise, but it may be a type with its sizes instead, which gives a value without bytes. */
const KzData *data_read_generator(KzReader *reader);

/* With its sizes, as in [2][3]f32. */
const char *data_type_text(const KzData *data);

/* Every value in `bytes`, which are called `name` in the fatal error if they are malformed. */
Dataset dataset_decode(Text bytes, const char *name);

/* The file may be compressed with gzip; "-" is standard input. */
Text data_file_bytes(const char *path);
Dataset dataset_load(const char *path);

Text dataset_encode(Dataset values, KzFormat format);

/* ---- Random values ---- */

typedef struct {
    uint64_t state;
} Random;

enum { DEFAULT_SEED = 1 };
Random random_seeded(uint64_t seed);
uint64_t random_draw(Random *random);

/* The least and the greatest element, each in its low bytes. Unless they are set, integers come
 * from their whole range, and floats from 0 up to 1. */
typedef struct {
    bool set;
    uint64_t least, most;
} Bounds;

/* From MIN:MAX. They must be finite and in order. */
bool bounds_parse(KzElement element, const char *text, Bounds *bounds);

/* Fills in a value that has no bytes, and gives any other as it is. */
const KzData *data_randomise(const KzData *value, Bounds bounds, Random *random);

/* ---- Comparing ---- */

typedef struct {
    const char *noun;                                      /* for one of the values */
    bool (*report)(void *context, const char *difference); /* whether to go on */
    void *context;
} ValueComparison;

/* Reports the ways in which `got` is not `expected`. Floats need only be close. */
void dataset_compare(Dataset got, Dataset expected, ValueComparison comparison);

/* The first of them, or null. */
const char *dataset_difference(Dataset got, Dataset expected);
