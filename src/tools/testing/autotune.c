#include "tools/testing/autotune.h"

#include "driver/output.h"
#include "support/file.h"
#include "tools/testing/subject.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef VEC(int64_t) Limits;

/* The values of a knob under which a run goes as it did. */
typedef struct {
    int64_t least, most;
} KnobRange;

typedef VEC(KnobRange) KnobRanges;

static const KnobRange ANY_VALUE = {0, INT64_MAX};
enum { UNSET = -1 };

typedef struct {
    const char *name;
    int64_t value;
    int64_t original;  /* does as the default on every case; UNSET if no case first reached it */
    Limits candidates; /* for a threshold, values at which some comparison changes */
} Knob;

typedef struct {
    const TestCase *test;
    KnobRanges spans; /* for each knob that was known then */
    double time;      /* of the fastest run, since noise only adds; infinite if it failed */
} Sample;

typedef struct {
    const Suite *suite;
    Subject *subject;
    TestCases cases;
    VEC(Knob) knobs;
    VEC(Sample) samples;
    Sample sample;   /* being taken */
    double patience; /* in seconds, for it; 0 for the suite's timeout */
} Tuner;

/* ---- Measuring ---- */

static int knob_named(Tuner *t, const char *name)
{
    EACH_INDEX (i, t->knobs)
        if (string_equal(t->knobs.at[i].name, name))
            return i;
    PUSH(t->knobs, {name, UNSET, UNSET});
    return t->knobs.count - 1;
}

/* A loop may compare thousands of sizes, which a few candidates must represent. */
static void add_candidate(Knob *knob, int64_t value)
{
    enum { PLENTY = 16 };
    EACH (known, knob->candidates)
        if (known == value ||
            (knob->candidates.count >= PLENTY && known / 2 <= value && value / 2 <= known))
            return;
    PUSH(knob->candidates, value);
}

static KnobRange *span_being_taken(Tuner *t, int knob)
{
    while (t->sample.spans.count <= knob)
        PUSH(t->sample.spans, ANY_VALUE);
    return &t->sample.spans.at[knob];
}

/* "Took NAME = SIZE (default USUAL)." */
static void note_tile_size(Tuner *t, Strings words)
{
    enum { MOST_FACTOR = 4 };
    int index = knob_named(t, words.at[1]);
    int64_t size = strtoll(words.at[3], NULL, 10), usual = (int32_t)strtol(words.at[5], NULL, 10);
    *span_being_taken(t, index) = (KnobRange){size, size};
    add_candidate(&t->knobs.at[index], usual);
    for (int factor = 2; factor <= MOST_FACTOR; factor *= 2) {
        add_candidate(&t->knobs.at[index], usual * factor);
        add_candidate(&t->knobs.at[index], usual / factor ?: 1);
    }
}

/* "Compared NAME <= SIZE: true." */
static void note_comparison(Tuner *t, Strings words)
{
    int index = knob_named(t, words.at[1]);
    int64_t size = strtoll(words.at[3], NULL, 10), above = size + (size < INT64_MAX);
    KnobRange *span = span_being_taken(t, index);
    if (string_starts_with(words.at[4], "true"))
        span->most = size < span->most ? size : span->most;
    else
        span->least = above > span->least ? above : span->least;
    add_candidate(&t->knobs.at[index], size);
    add_candidate(&t->knobs.at[index], above);
}

static void measure(void *argument)
{
    Tuner *t = argument;
    Server *server = t->subject->server;
    Invocation *invocation = invocation_new(t->subject, t->sample.test, true);
    EACH (knob, t->knobs)
        if (knob.value != UNSET)
            ASK(server, "set_tuning_param", knob.name, format("%" PRId64, knob.value));
    if (t->patience > 0)
        server_allow(server, t->patience);
    EACH (line, invocation_run(invocation).log) {
        Strings words = string_split(line, " ");
        if (words.count == 5 && string_equal(words.at[0], "Compared"))
            note_comparison(t, words);
        else if (words.count == 6 && string_equal(words.at[0], "Took"))
            note_tile_size(t, words);
    }
    double fastest = INFINITY;
    for (int64_t i = 0; i < (t->suite->runs ?: 10); i++)
        fastest = fmin(fastest, (double)invocation_run(invocation).microseconds);
    t->sample.time = fastest;
}

static int64_t nearest_within(KnobRange span)
{
    return span.most < INT64_MAX ? span.most : span.least;
}

static KnobRange span_of(Sample sample, int knob)
{
    return knob < sample.spans.count ? sample.spans.at[knob] : ANY_VALUE;
}

/* A knob that has been set cannot be unset, so each gets a value as soon as it is known. */
static void initialise_new_knobs(Tuner *t)
{
    EACH_INDEX (i, t->knobs) {
        if (t->knobs.at[i].value != UNSET)
            continue;
        KnobRange all = ANY_VALUE;
        EACH (sample, t->samples) {
            KnobRange span = span_of(sample, i);
            all = (KnobRange){span.least > all.least ? span.least : all.least,
                              span.most < all.most ? span.most : all.most};
        }
        t->knobs.at[i].value = nearest_within(all);
    }
}

static const char *settings_text(const Tuner *t)
{
    Text text = {0};
    EACH (knob, t->knobs)
        if (knob.value != UNSET)
            text_format(&text, " %s=%" PRId64, knob.name, knob.value);
    return text_string(&text);
}

/* A run that ends before it has shown its comparisons is taken to have made those that earlier
 * runs of the case made. */
static void presume_spans(Tuner *t)
{
    EACH_INDEX (i, t->knobs) {
        KnobRange span = ANY_VALUE;
        EACH (earlier, t->samples)
            if (earlier.test == t->sample.test &&
                (span_of(earlier, i).least > 0 || span_of(earlier, i).most < INT64_MAX))
                span = (KnobRange){t->knobs.at[i].value, t->knobs.at[i].value};
        PUSH(t->sample.spans, span);
    }
}

/* Gives the reason if it fails. */
static const char *take_sample(Tuner *t, const TestCase *test, double patience)
{
    t->sample = (Sample){test, .time = INFINITY};
    t->patience = patience;
    const char *complaint = attempt_quietly(measure, t);
    if (complaint && t->sample.spans.count == 0)
        presume_spans(t);
    PUSH(t->samples, t->sample);
    if (t->suite->recipe.verbose)
        fprintf(stderr, "%s, %s%s: %s\n", test->entry, test->name, settings_text(t),
                complaint ?: format("%.0f μs", t->sample.time));
    return complaint;
}

static bool applies(const Tuner *t, Sample sample)
{
    EACH_INDEX (i, sample.spans)
        if (t->knobs.at[i].value < sample.spans.at[i].least ||
            t->knobs.at[i].value > sample.spans.at[i].most)
            return false;
    return true;
}

/* A version that is much slower than the first is not waited for, though its kernels may first
 * have to be compiled. */
static double time_of(Tuner *t, int index)
{
    enum { SLOWDOWN = 4, SPARE_SECONDS = 10 };
    const TestCase *test = &t->cases.at[index];
    EACH (sample, t->samples)
        if (sample.test == test && applies(t, sample))
            return sample.time;
    double seconds = t->samples.at[index].time * 1e-6 * (double)((t->suite->runs ?: 10) + 1);
    take_sample(t, test, t->suite->timeout < 0 ? 0 : SLOWDOWN * seconds + SPARE_SECONDS);
    initialise_new_knobs(t);
    return t->sample.time;
}

/* ---- Searching ---- */

/* Each case counts by its ratio, so that the large do not drown the small. */
static double cost(Tuner *t)
{
    double sum = 0;
    EACH_INDEX (i, t->cases)
        sum += log1p(time_of(t, i));
    return sum;
}

/* Leaves the two knobs, which may be one, at their best. A gain must stand out from noise. */
static bool improve_pair(Tuner *t, int first, int second)
{
    static const double LEAST_GAIN = 0.05;
    double best = cost(t);
    int64_t chosen[] = {t->knobs.at[first].value, t->knobs.at[second].value};
    bool improved = false;
    EACH (x, first == second ? LIST(Limits, 0) : t->knobs.at[first].candidates) {
        EACH (y, t->knobs.at[second].candidates) {
            t->knobs.at[first].value = x;
            t->knobs.at[second].value = y;
            double trial = cost(t);
            if (trial < best - LEAST_GAIN) {
                best = trial;
                chosen[0] = t->knobs.at[first].value;
                chosen[1] = y;
                improved = true;
            }
        }
    }
    t->knobs.at[first].value = chosen[0];
    t->knobs.at[second].value = chosen[1];
    return improved;
}

static void search(Tuner *t)
{
    for (bool improved = true; improved;) {
        improved = false;
        for (int i = 0; i < t->knobs.count; i++)
            improved |= improve_pair(t, i, i);
        for (int i = 0; i + 1 < t->knobs.count; i++)
            improved |= improve_pair(t, i, i + 1);
    }
}

/* ---- The tuning file ---- */

/* Other lines of the file stay, and knobs that were as good left alone are left alone. */
static void write_settings(const Tuner *t, const char *path)
{
    const Source *old = source_read(path);
    Text text = {0}, changes = {0};
    Strings changed = {0};
    EACH (knob, t->knobs) {
        if (knob.value == knob.original)
            continue;
        PUSH(changed, knob.name);
        text_format(&changes, "%s=%" PRId64 "\n", knob.name, knob.value);
    }
    EACH (line, string_lines(old ? old->text : "")) {
        Strings words = string_split(line, "= \t");
        if (words.count > 0 && !strings_include(changed, words.at[0]))
            text_format(&text, "%s\n", line);
    }
    output_write(path, format("%s%s", text_string(&text), text_string(&changes)));
    printf("Wrote %s%s%s", path, changed.count ? ":\n" : "; no other settings did better.\n",
           text_string(&changes));
}

static void measure_as_it_is(Tuner *t)
{
    EACH_SLOT (test, t->cases) {
        const char *complaint = take_sample(t, test, 0);
        if (complaint)
            fatal_error("%s:%d (%s): %s", test->location.source->path, test->location.line,
                        test->entry, complaint);
    }
    initialise_new_knobs(t);
    EACH_SLOT (knob, t->knobs)
        knob->original = knob->value;
}

void autotune_program(Suite suite, const char *path)
{
    if (!suite.tuning_extension)
        fatal_error("--no-tuning leaves nowhere to write the result");
    const char *output = format("%s.%s", path, suite.tuning_extension);
    suite.timeout = suite.timeout ?: 60;
    heap_start_collecting();
    Tuner t = {&suite, subject_with(subject_new(&suite, path), LIST(Strings, "--log")),
               suite_benchmarks(&suite, path)};
    if (t.cases.count == 0)
        fatal_error("%s has no cases to tune for; a test block gives them", path);
    output_check(output, LIST(Strings, path));
    if (!suite.recipe.precompiled)
        require_status(process_run(recipe_build(&suite.recipe, (Strings){0}, path), (Text){0}, 0),
                       STATUS_OK, "the compiler");
    measure_as_it_is(&t);
    if (t.knobs.count == 0) {
        printf("Nothing to tune: with --backend=%s these cases meet no threshold or tile size.\n",
               suite.recipe.backend);
        return;
    }
    search(&t);
    EACH_INDEX (i, t.cases)
        printf("%-40s %10.0fμs, and now %10.0fμs\n",
               format("%s, %s:", t.cases.at[i].entry, t.cases.at[i].name), t.samples.at[i].time,
               time_of(&t, i));
    write_settings(&t, output);
    subject_stop(t.subject);
}
