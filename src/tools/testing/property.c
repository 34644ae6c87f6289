#include "tools/testing/property.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CANDIDATES = 100, DEFAULT_SIZE = 50, MOST_SHRINKS = 2000, SHRINKER_PATIENCE = 50 };

/* A candidate is kept as its leaves, and sent anew for each call, which may consume it. */
typedef struct {
    Server *server;
    const char *entry, *type;
    const char *generator, *shrinker; /* entry points, or null */
    int64_t size;
    Random random;
    int attempts;
    Dataset candidate, smallest;
    const char *failure, *smallest_failure; /* null if the property holds */
} PropertySearch;

/* What stands in `name(...)` within the attribute, or null. */
static const char *setting(const char *attribute, const char *name)
{
    const char *start =
        strstr(attribute, format("(%s(", name)) ?: strstr(attribute, format(",%s(", name));
    start = start ? start + strlen(name) + 2 : NULL;
    return start ? string_copy(start, strcspn(start, ")")) : NULL;
}

static void read_attributes(PropertySearch *s)
{
    EACH (attribute, ASK(s->server, "attributes", s->entry)) {
        if (!string_starts_with(attribute, "prop("))
            continue;
        s->generator = setting(attribute, "gen") ?: s->generator;
        s->shrinker = setting(attribute, "shrink") ?: s->shrinker;
        if (setting(attribute, "size"))
            s->size = strtoll(setting(attribute, "size"), NULL, 10);
    }
}

/* Calls an entry point on leaves, and then on numbers as text. Sets `failure` if it fails. */
static Dataset call(PropertySearch *s, const char *entry, Dataset leaves, const char *numbers)
{
    Invocation invocation = {s->server, entry, server_prototype(s->server, entry)};
    Text bytes = dataset_encode(leaves, KZ_BINARY);
    text_put(&bytes, numbers);
    server_forget(s->server);
    invocation.arguments = server_restore_bytes(s->server, bytes, invocation.prototype.params);
    s->failure = invocation_try(&invocation).error;
    return s->failure ? (Dataset){0} : server_fetch(s->server, invocation.result);
}

static void judge(void *argument)
{
    PropertySearch *s = argument;
    Dataset verdict = call(s, s->entry, s->candidate, "");
    if (!s->failure && !*verdict.at[0]->bytes)
        s->failure = "";
}

/* ---- Generating ---- */

/* Every dimension has the same length, since the server does not say which must agree. */
static void add_random_leaves(PropertySearch *s, const char *type, int rank, int64_t length)
{
    if (server_is(s->server, type, "array")) {
        rank += server_rank(s->server, type);
        add_random_leaves(s, ASK_LINE(s->server, "elemtype", type), rank, length);
    } else if (server_is(s->server, type, "record")) {
        EACH (field, server_fields(s->server, type))
            add_random_leaves(s, field.type, rank, length);
    } else if (server_is(s->server, type, "primitive") && rank <= KZ_MAX_RANK) {
        KzData *leaf = NEW(KzData, kz_element_named(type, strlen(type)), rank);
        for (int i = 0; i < rank; i++)
            leaf->shape[i] = length;
        PUSH(s->candidate, data_randomise(leaf, (Bounds){0}, &s->random));
    } else {
        fatal_error("values of type %s cannot be made up; name a generator: #[prop(gen(f))]", type);
    }
}

/* Random candidates start small. */
static void generate(PropertySearch *s, int round)
{
    s->candidate = (Dataset){0};
    if (!s->generator)
        return add_random_leaves(s, s->type, 0, s->size * round / (CANDIDATES - 1));
    const char *arguments = format("%" PRId64 " %" PRIu64, s->size, random_draw(&s->random));
    s->candidate = call(s, s->generator, (Dataset){0}, arguments);
    if (s->failure)
        fatal_error("the generator %s failed\n%s", s->generator, s->failure);
}

/* ---- Shrinking ---- */

static bool is_same(Dataset a, Dataset b)
{
    Text left = dataset_encode(a, KZ_BINARY), right = dataset_encode(b, KZ_BINARY);
    return left.length == right.length &&
           memcmp(text_string(&left), text_string(&right), left.length) == 0;
}

/* Keeps the candidate if it is another counterexample. The server may refuse its shapes. */
static bool try_smaller(PropertySearch *s, Dataset candidate)
{
    s->candidate = candidate;
    if (s->attempts++ >= MOST_SHRINKS || is_same(candidate, s->smallest) ||
        attempt_quietly(judge, s) || !s->failure)
        return false;
    s->smallest = candidate;
    s->smallest_failure = s->failure;
    return true;
}

static void shrink_by_entry(PropertySearch *s)
{
    for (int misses = 0; misses < SHRINKER_PATIENCE; misses++) {
        Dataset smaller =
            call(s, s->shrinker, s->smallest, format(" %" PRIu64, random_draw(&s->random)));
        if (s->failure)
            fatal_error("the shrinker %s failed\n%s", s->shrinker, s->failure);
        if (try_smaller(s, smaller))
            misses = -1;
    }
}

/* Cuts the rows from `start` on, `count` of them, out of every leaf that has `length` rows. */
static Dataset without_rows(Dataset leaves, int64_t length, int64_t start, int64_t count)
{
    leaves = CLONE(leaves);
    EACH_SLOT (leaf, leaves) {
        if ((*leaf)->rank == 0 || (*leaf)->shape[0] != length)
            continue;
        KzData *cut = duplicate(*leaf, sizeof *cut);
        size_t row = (size_t)(kz_data_bytes(cut) / length);
        Text bytes = {0};
        text_write(&bytes, cut->bytes, row * (size_t)start);
        text_write(&bytes, cut->bytes + row * (size_t)(start + count),
                   row * (size_t)(length - start - count));
        cut->shape[0] -= count;
        cut->bytes = text_string(&bytes);
        *leaf = cut;
    }
    return leaves;
}

static bool drop_rows(PropertySearch *s, int leaf)
{
    int64_t length = s->smallest.at[leaf]->rank > 0 ? s->smallest.at[leaf]->shape[0] : 0;
    for (int64_t count = length; count > 0; count /= 2)
        for (int64_t start = 0; start + count <= length; start += count)
            if (try_smaller(s, without_rows(s->smallest, length, start, count)))
                return true;
    return false;
}

static bool try_element(PropertySearch *s, int leaf, int64_t offset, int64_t bits)
{
    Dataset leaves = CLONE(s->smallest);
    KzData *changed = duplicate(leaves.at[leaf], sizeof *changed);
    char *bytes = string_copy(changed->bytes, (size_t)kz_data_bytes(changed));
    memcpy(bytes + offset, &bits, (size_t)kz_element_bytes(changed->element));
    changed->bytes = bytes;
    leaves.at[leaf] = changed;
    return try_smaller(s, leaves);
}

/* Any element may become 0, and an integer may come nearer to it by ever smaller steps. */
static void shrink_element(PropertySearch *s, int leaf, int64_t offset)
{
    const KzData *data = s->smallest.at[leaf];
    int64_t value = kz_element_integer(data->element, data->bytes + offset);
    if (try_element(s, leaf, offset, 0) || *kz_element_name(data->element) == 'f')
        return;
    int64_t step = data->element == KZ_U64 ? (int64_t)((uint64_t)value / 2) : value / 2;
    for (; step != 0 && s->attempts < MOST_SHRINKS; step /= 2)
        while (value != step && try_element(s, leaf, offset, (int64_t)((uint64_t)value - step)))
            value = (int64_t)((uint64_t)value - step);
}

static void shrink_leaves(PropertySearch *s)
{
    EACH_INDEX (leaf, s->smallest)
        while (s->attempts < MOST_SHRINKS && drop_rows(s, leaf))
            continue;
    EACH_INDEX (leaf, s->smallest) {
        int64_t bytes = kz_data_bytes(s->smallest.at[leaf]);
        int step = kz_element_bytes(s->smallest.at[leaf]->element);
        for (int64_t offset = 0; offset < bytes && s->attempts < MOST_SHRINKS; offset += step)
            shrink_element(s, leaf, offset);
    }
}

/* What a generator makes may have invariants that only its own shrinker can keep. */
static _Noreturn void refute(PropertySearch *s, uint64_t seed)
{
    s->smallest = s->candidate;
    s->smallest_failure = s->failure;
    if (s->shrinker)
        shrink_by_entry(s);
    else if (!s->generator)
        shrink_leaves(s);
    Text shown = dataset_encode(s->smallest, KZ_TEXT);
    fatal_error("with --seed=%" PRIu64 ", the property %s\n%s%s", seed,
                *s->smallest_failure ? "fails on" : "is false of", text_string(&shown),
                s->smallest_failure);
}

void property_test(Subject *subject, const char *entry, uint64_t seed)
{
    Server *server = subject->server;
    server_allow(server, (double)subject->suite->timeout);
    Prototype prototype = server_prototype(server, entry);
    if (prototype.params.count != 1 || !string_equal(prototype.result, "bool"))
        fatal_error("a property must take one argument, which may be a tuple, and give a bool");
    PropertySearch s = {server, entry, prototype.params.at[0], .size = DEFAULT_SIZE,
                        .random = random_seeded(seed)};
    read_attributes(&s);
    for (int round = 0; round < CANDIDATES; round++) {
        generate(&s, round);
        judge(&s);
        if (s.failure)
            refute(&s, seed);
    }
}
