/* A host program for values.fut, on any back end. Its argument names the check to make. */
#define _GNU_SOURCE
#include "check.h"

#include <pthread.h>

#if !defined _WIN32 && !defined __wasm__
#define HAS_FORK
#include <sys/wait.h>
#include <unistd.h>
#endif

#if defined FUTHARK_BACKEND_cuda || defined FUTHARK_BACKEND_hip || defined FUTHARK_BACKEND_opencl
#define HAS_DEVICE
#include "device.h"
#endif

static int32_t element(struct futhark_i32_1d *array, int64_t i)
{
    int32_t value = 0;
    OK(futhark_index_i32_1d(ctx, &value, array, i));
    OK(futhark_context_sync(ctx));
    return value;
}

static void check_arrays(void)
{
    struct futhark_u8_1d *xs = futhark_new_u8_1d(ctx, (uint8_t[]){1, 2}, 2);
    struct futhark_f16_2d *table;
    uint16_t half = 0x3800, got[4];
    OK(futhark_entry_outer(ctx, &table, xs, half));
    OK(futhark_values_f16_2d(ctx, table, got));
    OK(futhark_context_sync(ctx));
    CHECK(memcmp(got, (uint16_t[]){0x3800, 0x3c00, 0x3c00, 0x4000}, sizeof got) == 0);
    CHECK(futhark_shape_f16_2d(ctx, table)[1] == 2);
    CHECK(futhark_index_f16_2d(ctx, got, table, 0, 2) == 1 && error_has("out of bounds"));
    CHECK(!futhark_new_u8_1d(ctx, NULL, -1) && error_has("negative"));
    OK(futhark_free_f16_2d(ctx, table));
    OK(futhark_free_u8_1d(ctx, xs));
}

static void check_raw_arrays(void)
{
    struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, (int32_t[]){4, 5, 6}, 3);
    struct futhark_i32_1d *view =
        futhark_new_raw_i32_1d(ctx, futhark_values_raw_i32_1d(ctx, xs), 2);
    CHECK(element(view, 1) == 5);
    OK(futhark_free_i32_1d(ctx, view));
    OK(futhark_context_clear_caches(ctx));
    CHECK(element(xs, 2) == 6);
    OK(futhark_free_i32_1d(ctx, xs));
}

static void check_tuples(void)
{
    struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, (int32_t[]){-1, 5}, 2);
    struct futhark_opaque_tup2_i32_arr1d_bool *pair;
    struct futhark_bool_1d *signs;
    int32_t sum;
    bool got[2];
    OK(futhark_entry_summary(ctx, &pair, xs));
    OK(futhark_project_opaque_tup2_i32_arr1d_bool_0(ctx, &sum, pair));
    OK(futhark_project_opaque_tup2_i32_arr1d_bool_1(ctx, &signs, pair));
    OK(futhark_free_opaque_tup2_i32_arr1d_bool(ctx, pair));
    OK(futhark_values_bool_1d(ctx, signs, got));
    OK(futhark_context_sync(ctx));
    CHECK(sum == 4 && !got[0] && got[1]);
    OK(futhark_free_bool_1d(ctx, signs));
    OK(futhark_free_i32_1d(ctx, xs));
}

/* The type {x: i32, y: i32} is named by the MD5 of that text. */
static void check_unnamed_records(void)
{
    struct futhark_opaque_bda45ecc4522eff7bd51d26d27e66014 *record;
    int32_t area;
    OK(futhark_new_opaque_bda45ecc4522eff7bd51d26d27e66014(ctx, &record, 6, 7));
    OK(futhark_entry_area(ctx, &area, record));
    OK(futhark_context_sync(ctx));
    CHECK(area == 42);
    OK(futhark_free_opaque_bda45ecc4522eff7bd51d26d27e66014(ctx, record));
}

static void check_arrays_of_records(void)
{
    struct futhark_f32_1d *xs = futhark_new_f32_1d(ctx, (float[]){0, 3}, 2);
    struct futhark_f32_1d *ys = futhark_new_f32_1d(ctx, (float[]){0, 4}, 2);
    struct futhark_f32_1d *few = futhark_new_f32_1d(ctx, NULL, 0);
    struct futhark_opaque_arr1d_point *points, *swapped;
    struct futhark_opaque_point *point;
    float x, norm;
    CHECK(futhark_zip_opaque_arr1d_point(ctx, &points, xs, few) == 1 && error_has("shapes"));
    OK(futhark_zip_opaque_arr1d_point(ctx, &points, xs, ys));
    OK(futhark_entry_swap(ctx, &swapped, points));
    OK(futhark_index_opaque_arr1d_point(ctx, &point, swapped, 1));
    OK(futhark_project_opaque_point_x(ctx, &x, point));
    OK(futhark_entry_norm(ctx, &norm, point));
    OK(futhark_context_sync(ctx));
    CHECK(x == 4 && norm == 5);
    OK(futhark_free_opaque_point(ctx, point));
    OK(futhark_free_opaque_arr1d_point(ctx, swapped));
    OK(futhark_free_opaque_arr1d_point(ctx, points));
    OK(futhark_free_f32_1d(ctx, few));
    OK(futhark_free_f32_1d(ctx, ys));
    OK(futhark_free_f32_1d(ctx, xs));
}

static void check_stored_values(void)
{
    struct futhark_opaque_shape *lines[2];
    struct futhark_opaque_arr1d_shape *shapes;
    void *bytes = NULL;
    size_t length, measured;
    int32_t total;
    OK(futhark_entry_line(ctx, &lines[0], 10));
    OK(futhark_entry_line(ctx, &lines[1], 3));
    OK(futhark_new_opaque_arr1d_shape(ctx, &shapes, lines, 2));
    OK(futhark_set_opaque_arr1d_shape(ctx, shapes, lines[0], 1));
    OK(futhark_store_opaque_arr1d_shape(ctx, shapes, NULL, &measured));
    OK(futhark_store_opaque_arr1d_shape(ctx, shapes, &bytes, &length));
    OK(futhark_free_opaque_arr1d_shape(ctx, shapes));
    CHECK(measured == length);
    CHECK(!futhark_restore_opaque_point(ctx, bytes) && error_has("another type"));
    CHECK(!futhark_restore_opaque_point(ctx, "junk") && error_has("no value"));
    shapes = futhark_restore_opaque_arr1d_shape(ctx, bytes);
    OK(futhark_entry_total(ctx, &total, shapes));
    OK(futhark_context_sync(ctx));
    CHECK(total == 20);
    OK(futhark_free_opaque_arr1d_shape(ctx, shapes));
    OK(futhark_free_opaque_shape(ctx, lines[0]));
    OK(futhark_free_opaque_shape(ctx, lines[1]));
    free(bytes);
}

/* The point (1, 2), as each version of the format has stored it. */
static const char POINT_1[] = "kenaz\0\0\1"
                              "\x0b\0\0\0\x80\x3f\x0b\0\0\0\0\x40";
static const char POINT_2[] = "kenaz\0\0\2\x1c\0\0\0\0\0\0\0"
                              "\x0b\0\0\0\x80\x3f\x0b\0\0\0\0\x40";

static void check_stored_formats_last(void)
{
    for (int version = 1; version <= 2; version++) {
        struct futhark_opaque_point *point =
            futhark_restore_opaque_point(ctx, version == 1 ? POINT_1 : POINT_2);
        void *bytes = NULL;
        size_t length;
        float y;
        OK(futhark_project_opaque_point_y(ctx, &y, point));
        OK(futhark_store_opaque_point(ctx, point, &bytes, &length));
        CHECK(y == 2 && length == sizeof POINT_2 - 1 && memcmp(bytes, POINT_2, length) == 0);
        OK(futhark_free_opaque_point(ctx, point));
        free(bytes);
    }
    CHECK(!futhark_restore_opaque_point(ctx, "kenaz\0\0\3") && error_has("format 3"));
}

/* Only the elements may change without being noticed. */
static void check_damage_is_noticed(void)
{
    struct futhark_f32_1d *xs = futhark_new_f32_1d(ctx, (float[]){1}, 1);
    struct futhark_opaque_arr1d_point *points;
    void *bytes = NULL;
    size_t length, unnoticed = 0;
    OK(futhark_zip_opaque_arr1d_point(ctx, &points, xs, xs));
    OK(futhark_store_opaque_arr1d_point(ctx, points, &bytes, &length));
    OK(futhark_free_opaque_arr1d_point(ctx, points));
    for (size_t bit = 0; bit < 8 * length; bit++) {
        ((char *)bytes)[bit / 8] ^= 1 << bit % 8;
        points = futhark_restore_opaque_arr1d_point(ctx, bytes);
        unnoticed += points != NULL;
        CHECK(points || error_has("Error"));
        OK(futhark_free_opaque_arr1d_point(ctx, points));
        ((char *)bytes)[bit / 8] ^= 1 << bit % 8;
    }
    CHECK(unnoticed == 2 * 32);
    OK(futhark_free_f32_1d(ctx, xs));
    free(bytes);
}

/* Each part has a block of its own, so that a sanitizer would see a read past its end. */
static void check_truncation_is_noticed(void)
{
    for (size_t length = 0; length < sizeof POINT_2; length++) {
        char *part = memcpy(malloc(length + !length), POINT_2, length);
        struct futhark_opaque_point *point = futhark_restore_sized_opaque_point(ctx, part, length);
        CHECK(length == sizeof POINT_2 - 1 ? point != NULL : !point && error_has("stored"));
        OK(futhark_free_opaque_point(ctx, point));
        free(part);
    }
}

static void check_sums(void)
{
    struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, (int32_t[]){4, 5}, 2), *counts;
    struct futhark_f32_1d *levels = NULL;
    struct futhark_opaque_reading *reading;
    int64_t size;
    bool flag = false;
    OK(futhark_new_opaque_reading_counts(ctx, &reading, xs, true));
    OK(futhark_free_i32_1d(ctx, xs));
    OK(futhark_entry_size(ctx, &size, reading));
    OK(futhark_destruct_opaque_reading_counts(ctx, &counts, &flag, reading));
    CHECK(futhark_variant_opaque_reading(ctx, reading) == 1);
    CHECK(element(counts, 1) == 5 && flag && size == 2);
    CHECK(futhark_destruct_opaque_reading_levels(ctx, &levels, reading) == FUTHARK_PROGRAM_ERROR);
    CHECK(!levels && error_has("#counts, and not #levels"));
    OK(futhark_free_i32_1d(ctx, counts));
    OK(futhark_free_opaque_reading(ctx, reading));
}

static void check_consumption_spares_constants(void)
{
    for (int i = 0; i < 2; i++) {
        struct futhark_i32_1d *primes, *bumped;
        OK(futhark_entry_constant(ctx, &primes));
        OK(futhark_entry_bump(ctx, &bumped, primes));
        CHECK(element(bumped, 0) == 3);
        OK(futhark_free_i32_1d(ctx, bumped));
        OK(futhark_free_i32_1d(ctx, primes));
    }
}

static int gather(int64_t index, int32_t *value)
{
    struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, (int32_t[]){7, 8}, 2), *result = NULL;
    struct futhark_i64_1d *is = futhark_new_i64_1d(ctx, (int64_t[]){0, index}, 2);
    int status = futhark_entry_gather(ctx, &result, xs, is);
    if (!status && !(status = futhark_context_sync(ctx)))
        *value = element(result, 1);
    OK(futhark_free_i32_1d(ctx, result));
    OK(futhark_free_i64_1d(ctx, is));
    OK(futhark_free_i32_1d(ctx, xs));
    return status;
}

static void check_failures_pass(void)
{
    struct futhark_i64_1d *untouched = NULL;
    int32_t value = 0;
    CHECK(gather(-1, &value) == FUTHARK_PROGRAM_ERROR && error_has("Index [-1] out of bounds"));
    CHECK(futhark_entry_count(ctx, &untouched, INT64_MAX / 2) == FUTHARK_OUT_OF_MEMORY);
    CHECK(!untouched && error_has("out of memory") && !futhark_context_get_error(ctx));
    CHECK(futhark_entry_norm(ctx, &(float){0}, NULL) == FUTHARK_PROGRAM_ERROR && error_has("null"));
    CHECK(gather(1, &value) == 0 && value == 8);
}

static void check_no_failure_is_inherited(void)
{
    struct futhark_i32_1d *xs = futhark_new_i32_1d(ctx, (int32_t[]){0, 5}, 2), *result;
    int32_t value = 0;
    CHECK(futhark_entry_fail_twice(ctx, &result, xs, INT64_MAX / 2) != FUTHARK_SUCCESS);
    free(futhark_context_get_error(ctx));
    CHECK(gather(1, &value) == 0 && value == 8);
    OK(futhark_free_i32_1d(ctx, xs));
}

static void *recurse(void *shared)
{
    int64_t result = 0;
    ctx = shared;
    CHECK(futhark_entry_deep(ctx, &result, INT64_MAX) == FUTHARK_OUT_OF_MEMORY);
    CHECK(error_has("recursion is too deep"));
    CHECK(futhark_entry_deep(ctx, &result, 2) == 0 && result == 3);
    return NULL;
}

static void check_stacks_never_overflow(void)
{
    pthread_t other;
    pthread_attr_t small;
    OK(pthread_attr_init(&small) || pthread_attr_setstacksize(&small, 1 << 19));
    OK(pthread_create(&other, &small, recurse, ctx) || pthread_join(other, NULL));
    OK(pthread_attr_destroy(&small));
    recurse(ctx);
}

/* For a device of 8 MB: the first array waits in the pool, and must give way to the second. */
static void check_pool_gives_way(void)
{
    enum { FIRST = 3000000, SECOND = 7000000 };
    uint8_t *zeros = calloc(SECOND, 1);
    OK(futhark_free_u8_1d(ctx, futhark_new_u8_1d(ctx, zeros, FIRST)));
    struct futhark_u8_1d *second = futhark_new_u8_1d(ctx, zeros, SECOND);
    CHECK(second);
    CHECK(!futhark_new_u8_1d(ctx, zeros, FIRST) && error_has("out of memory"));
    OK(futhark_free_u8_1d(ctx, second));
    free(zeros);
}

static bool holds_mark(void *bytes, size_t length)
{
    bool holds = false;
    for (size_t i = 0; i + 4 <= length; i++)
        holds |= memcmp((const char *)bytes + i, "!!!!", 4) == 0;
    free(bytes);
    return holds;
}

/* The pool is left with marked blocks of the sizes that the blanks take. */
static void check_blanks_hold_nothing(void)
{
    enum { N = 32 };
    uint8_t marks[N * N];
    memset(marks, '!', sizeof marks);
    struct futhark_u8_1d *xs = futhark_new_u8_1d(ctx, marks, N), *spare[8];
    for (int i = 0; i < 8; i++)
        spare[i] = futhark_new_u8_1d(ctx, marks, i % 2 ? N : N * N);
    for (int i = 0; i < 8; i++)
        OK(futhark_free_u8_1d(ctx, spare[i]));
    struct futhark_opaque_secret *one;
    struct futhark_opaque_arr1d_secret *many;
    void *of_one = NULL, *of_many = NULL;
    size_t length;
    OK(futhark_entry_hide(ctx, &one, xs));
    OK(futhark_store_opaque_secret(ctx, one, &of_one, &length));
    CHECK(!holds_mark(of_one, length));
    OK(futhark_entry_hide_each(ctx, &many, xs));
    OK(futhark_store_opaque_arr1d_secret(ctx, many, &of_many, &length));
    CHECK(!holds_mark(of_many, length));
    OK(futhark_free_opaque_secret(ctx, one));
    OK(futhark_free_opaque_arr1d_secret(ctx, many));
    OK(futhark_free_u8_1d(ctx, xs));
}

static void check_small_results_pin_nothing(void)
{
    enum { N = 20000, KEPT = 20 };
    struct futhark_i64_1d *kept[KEPT];
    for (int i = 0; i < KEPT; i++)
        OK(futhark_entry_few(ctx, &kept[i], N));
    char *report = futhark_context_report(ctx);
    CHECK(strtol(strchr(report, ':') + 1, NULL, 10) < KEPT / 2 * N * (long)sizeof(int64_t));
    free(report);
    for (int i = 0; i < KEPT; i++)
        OK(futhark_free_i64_1d(ctx, kept[i]));
}

static int count_to(int64_t n)
{
    struct futhark_i64_1d *counts = NULL;
    int64_t last = 0;
    int status = futhark_entry_count(ctx, &counts, n);
    CHECK(status || (futhark_index_i64_1d(ctx, &last, counts, n - 1) == 0 &&
                     futhark_context_sync(ctx) == 0 && last == n));
    OK(futhark_free_i64_1d(ctx, counts));
    return status;
}

#ifdef HAS_FORK
/* One child only frees the context, and the other uses it first. An alarm ends one that hangs. */
static void check_forks(void)
{
    enum { N = 100000, PATIENCE = 60 };
    OK(count_to(N));
    for (int uses = 0, status; uses < 2; uses++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(PATIENCE);
#ifdef HAS_DEVICE
            CHECK(!uses || (count_to(N) && error_has("fork")));
#else
            CHECK(!uses || count_to(N) == 0);
#endif
            futhark_context_free(ctx);
            _exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    OK(count_to(N));
}
#endif

static void *gather_often(void *shared)
{
    ctx = shared;
    for (int32_t i = 0, value = 0; i < 50; i++)
        CHECK(gather(i % 2, &value) == 0 && value == 7 + i % 2);
    return NULL;
}

static void check_threads(void)
{
    pthread_t other;
    OK(pthread_create(&other, NULL, gather_often, ctx));
    gather_often(ctx);
    OK(pthread_join(other, NULL));
}

static void *fail_often(void *device)
{
    struct futhark_context_config *cfg = config_new();
    int32_t value;
#ifdef HAS_DEVICE
    futhark_context_config_set_device(cfg, device);
#endif
    start(cfg);
    for (int i = 0; i < 20; i++)
        CHECK(gather(-1, &value) == FUTHARK_PROGRAM_ERROR && error_has("out of bounds"));
    finish(cfg);
    return device;
}

static void check_contexts_are_independent(void)
{
    pthread_t others[2];
    OK(pthread_create(&others[0], NULL, fail_often, NULL));
    OK(pthread_create(&others[1], NULL, fail_often, getenv("OTHER_DEVICE")));
    gather_often(ctx);
    OK(pthread_join(others[0], NULL));
    OK(pthread_join(others[1], NULL));
    CHECK(!futhark_context_get_error(ctx));
}

#define ROW(name)           \
    {                       \
#name, check_##name \
    }
static const struct {
    const char *name;
    void (*make)(void);
} CHECKS[] = {
    ROW(arrays),
    ROW(raw_arrays),
    ROW(tuples),
    ROW(unnamed_records),
    ROW(arrays_of_records),
    ROW(stored_values),
    ROW(stored_formats_last),
    ROW(damage_is_noticed),
    ROW(truncation_is_noticed),
    ROW(sums),
    ROW(consumption_spares_constants),
    ROW(failures_pass),
    ROW(no_failure_is_inherited),
    ROW(stacks_never_overflow),
    ROW(pool_gives_way),
    ROW(blanks_hold_nothing),
    ROW(small_results_pin_nothing),
    ROW(threads),
    ROW(contexts_are_independent),
#ifdef HAS_FORK
    ROW(forks),
#endif
#ifdef HAS_DEVICE
    ROW(no_device),
    ROW(callers_queue),
#endif
#if defined FUTHARK_BACKEND_cuda || defined FUTHARK_BACKEND_hip
    ROW(unaligned_memory),
#endif
};

int main(int argc, char **argv)
{
    struct futhark_context_config *cfg = config_new();
    int made = 0;
    start(cfg);
    for (size_t i = 0; argc == 2 && i < sizeof CHECKS / sizeof *CHECKS; i++) {
        if (strcmp(argv[1], CHECKS[i].name) == 0) {
            CHECKS[i].make();
            made++;
        }
    }
    CHECK(made == 1);
    finish(cfg);
    return 0;
}
