/* Usage: check SAMPLES|all [FUNCTION...]
 *
 * Holds the elementary functions to MPFR: each result must be the true value rounded up or down,
 * and the same in every instance. `all` takes every f32 argument of the functions that have one.
 * There the f64 function sifts them, and MPFR judges the close cases and one in each batch. */
#include "instances.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 4096, MOST_COMPLAINTS = 5 };

typedef union {
    _Alignas(64) float singles[BATCH];
    double doubles[BATCH];
} Batch;

static double element(const Batch *batch, int bits, int i)
{
    return bits == 32 ? batch->singles[i] : batch->doubles[i];
}

static bool is_same(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* ---- The judge ---- */

#define ARGUMENTS_1 result, x, MPFR_RNDN
#define ARGUMENTS_2 result, x, y, MPFR_RNDN
#define EXACT(name, arity, ...)                                \
    static int exact_##name(mpfr_t result, mpfr_t x, mpfr_t y) \
    {                                                          \
        (void)y;                                               \
        return (mpfr_##name)(ARGUMENTS_##arity);               \
    }
FUNCTIONS(EXACT, )

#define ROW(name, arity, ...) {#name, arity, exact_##name},
static const struct {
    const char *name;
    int arity;
    int (*exact)(mpfr_t, mpfr_t, mpfr_t);
} JUDGED[] = {FUNCTIONS(ROW, )};

typedef struct {
    int function, bits;
    double worst, worst_x, worst_y; /* the largest error, in units of the last place, and where */
    long faults;
} Trial;

static void complain(Trial *t, double x, double y, double got, const char *why)
{
    if (t->faults++ < MOST_COMPLAINTS)
        printf("f%d.%s %a %a gives %a, %s\n", t->bits, JUDGED[t->function].name, x, y, got, why);
}

static double rounded(const mpfr_t exact, int bits, mpfr_rnd_t mode)
{
    return bits == 32 ? mpfr_get_flt(exact, mode) : mpfr_get_d(exact, mode);
}

static void judge_exactly(Trial *t, double x, double y, double got)
{
    MPFR_DECL_INIT(a, 53);
    MPFR_DECL_INIT(b, 53);
    MPFR_DECL_INIT(exact, 96);
    mpfr_set_d(a, x, MPFR_RNDN);
    mpfr_set_d(b, y, MPFR_RNDN);
    int excess = JUDGED[t->function].exact(exact, a, b);
    if (excess != 0 && mpfr_regular_p(exact)) /* or it might pass for a float that is exact */
        (excess > 0 ? mpfr_nextbelow : mpfr_nextabove)(exact);
    double below = rounded(exact, t->bits, MPFR_RNDD), above = rounded(exact, t->bits, MPFR_RNDU);
    if (!is_same(got, below) && !is_same(got, above))
        complain(t, x, y, got, "which is not next to the true value");
    if (below == above || !isfinite(above - below))
        return;
    mpfr_sub_d(exact, exact, got, MPFR_RNDN);
    mpfr_div_d(exact, exact, above - below, MPFR_RNDN);
    double error = fabs(mpfr_get_d(exact, MPFR_RNDN));
    if (error > t->worst)
        *t = (Trial){t->function, t->bits, error, x, y, t->faults};
}

/* Whether an f32 is plainly no worse than one that has been judged already, given the f64. */
static bool passes_quickly(const Trial *t, double close, float got)
{
    if (is_same(got, (float)close))
        return true;
    float other = nextafterf(got, close > got ? INFINITY : -INFINITY);
    return fabs(close - got) < fmin(t->worst, 0.99) * fabs((double)other - got) &&
           isfinite(other) && got != 0;
}

/* ---- Arguments ---- */

static uint64_t random_bits(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state ^ state >> 32) * 0xd6e8feb86659fd93U;
}

static double uniform(double low, double high)
{
    return low + (high - low) * ldexp((double)(random_bits() >> 11), -53);
}

static double random_argument(int bits)
{
    static const double LANDMARKS[] = {0,         0.5,
                                       1,         2,
                                       3,         10,
                                       27,        1000,
                                       1e10,      M_SQRT2,
                                       M_SQRT1_2, M_LN2 / 2,
                                       M_LN2 / 4, 27 * M_LN2,
                                       M_PI_4,    FLT_MIN,
                                       FLT_MAX,   DBL_MIN,
                                       DBL_MAX,   INFINITY,
                                       NAN,       0x1.6ac5b262ca1ffp849};
    double landmark = LANDMARKS[(random_bits() >> 32) % (sizeof LANDMARKS / sizeof *LANDMARKS)];
    double last = bits == 32 ? 128 : 1024, precision = bits == 32 ? 24 : 53;
    double choices[] = {
        landmark,
        landmark * (1 + uniform(-1, 1) * exp2(uniform(-precision, 0))),
        uniform(0, 1),
        uniform(0, 4),
        uniform(0, last),
        exp2(uniform(-precision, precision + 4)),
        exp2(uniform(-last - precision, last)),
        rint(exp2(uniform(0, 44))) * M_PI_2,
        rint(uniform(0, 64)) / 4,
    };
    uint64_t choice = random_bits() >> 32;
    return (choice % 3 ? 1 : -1) * choices[choice / 3 % (sizeof choices / sizeof *choices)];
}

/* Half of the powers are aimed to fall within range, and some are cubes and fourth powers. */
static void fill_randomly(const Trial *t, Batch *xs, Batch *ys)
{
    for (int i = 0; i < BATCH; i++) {
        double x = random_argument(t->bits), y = random_argument(t->bits);
        if (t->function == FUNCTION_pow && i % 2)
            y = uniform(-1.2, 1) * (t->bits == 32 ? 128 : 1024) / log2(x = fabs(x));
        else if (t->function == FUNCTION_pow && i % 8 == 0)
            y = i % 16 ? 3 : 4;
        if (t->bits == 32)
            xs->singles[i] = (float)x, ys->singles[i] = (float)y;
        else
            xs->doubles[i] = x, ys->doubles[i] = y;
    }
}

/* ---- Trials ---- */

static void compare_instances(Trial *t, const Instance *instances, const Batch *xs, const Batch *ys,
                              const Batch *expected)
{
    Batch got;
    for (const Instance *instance = instances; instance->bits; instance++) {
        if (instance->bits != t->bits)
            continue;
        instance->functions[t->function](xs, ys, &got, BATCH);
        if (memcmp(&got, expected, BATCH * t->bits / 8) == 0)
            continue;
        for (int i = 0; i < BATCH; i++)
            if (!is_same(element(&got, t->bits, i), element(expected, t->bits, i)))
                complain(t, element(xs, t->bits, i), element(ys, t->bits, i),
                         element(&got, t->bits, i),
                         instances == plain_instances ? "in a plain instance alone"
                                                      : "in a native instance alone");
    }
}

static const Instance *widest(const Instance *instances, int bits)
{
    const Instance *found = NULL;
    for (; instances->bits; instances++)
        found = instances->bits == bits ? instances : found;
    return found;
}

static void try_samples(Trial *t, long samples)
{
    Batch xs, ys, got;
    for (long done = 0; done < samples; done += BATCH) {
        fill_randomly(t, &xs, &ys);
        widest(native_instances, t->bits)->functions[t->function](&xs, &ys, &got, BATCH);
        for (int i = 0; i < BATCH; i++)
            judge_exactly(t, element(&xs, t->bits, i), element(&ys, t->bits, i),
                          element(&got, t->bits, i));
        compare_instances(t, native_instances, &xs, &ys, &got);
        compare_instances(t, plain_instances, &xs, &ys, &got);
    }
}

static void try_all(Trial *t)
{
    const Instance plain[] = {*widest(plain_instances, 32), {0}};
    Batch xs, wide, got, close;
    for (uint64_t first = 0; first <= UINT32_MAX; first += BATCH) {
        for (uint32_t i = 0, bits = (uint32_t)first; i < BATCH; i++, bits++) {
            memcpy(&xs.singles[i], &bits, sizeof bits);
            wide.doubles[i] = xs.singles[i];
        }
        widest(native_instances, 32)->functions[t->function](&xs, &xs, &got, BATCH);
        widest(native_instances, 64)->functions[t->function](&wide, &wide, &close, BATCH);
        int chosen = (int)(first / BATCH % BATCH);
        for (int i = 0; i < BATCH; i++)
            if (i == chosen || !passes_quickly(t, close.doubles[i], got.singles[i]))
                judge_exactly(t, xs.singles[i], 0, got.singles[i]);
        compare_instances(t, plain, &xs, &xs, &got);
    }
}

static bool is_among(const char *name, char **names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

int main(int argc, char **argv)
{
    bool takes_all = argc > 1 && strcmp(argv[1], "all") == 0;
    long samples = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    int passed = 0, failed = 0;
    if (!takes_all && samples <= 0) {
        fputs("Usage: check SAMPLES|all [FUNCTION...]\n", stderr);
        return 2;
    }
    for (int f = 0; f < FUNCTION_COUNT; f++) {
        if ((argc > 2 && !is_among(JUDGED[f].name, argv + 2)) || (takes_all && JUDGED[f].arity > 1))
            continue;
        for (int bits = 32; bits <= (takes_all ? 32 : 64); bits += 32) {
            Trial t = {f, bits};
            if (takes_all)
                try_all(&t);
            else
                try_samples(&t, samples);
            printf("f%d.%-6s %.3f ULP at %a %a, %ld faults\n", bits, JUDGED[f].name, t.worst,
                   t.worst_x, t.worst_y, t.faults);
            fflush(stdout);
            *(t.faults ? &failed : &passed) += 1;
        }
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed > 0 || passed == 0;
}
