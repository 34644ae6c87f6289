#include "driver.h"
#include "leaf.h"
#include "profile.h"
#include "system.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

KZ_API void kz_enter(KzContext *context)
{
    pthread_mutex_lock(&context->lock);
    if (!kz_has_lost_device(context))
        kz_driver_enter(context);
}

KZ_API int kz_leave(KzContext *context, int status)
{
    int left = kz_has_lost_device(context) ? 0 : kz_driver_leave(context);
    pthread_mutex_unlock(&context->lock);
    return status ? status : left;
}

/* ---- Child processes ---- */

static unsigned generation;

static void count_generation(void)
{
    generation++;
}

static void watch_forks(void)
{
    kz_system_watch_forks(count_generation);
}

KZ_API void kz_adopt(KzContext *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    context->generation = generation;
}

KZ_API bool kz_is_inherited(const KzContext *context)
{
    return context->generation != generation;
}

KZ_API bool kz_has_lost_device(const KzContext *context)
{
    return kz_is_inherited(context) && kz_has_device(context);
}

/* ---- Questions ---- */

KZ_API KzLeaf *kz_constants(KzContext *context)
{
    return context->constants;
}

KZ_API bool kz_has_device(const KzContext *context)
{
    return context->program->kernel_source;
}

KZ_API int64_t kz_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

KZ_API void kz_log(KzContext *context, const char *format, ...)
{
    if (!context->config->logging)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(context->log, format, arguments);
    va_end(arguments);
    fputc('\n', context->log);
}

/* ---- Errors ---- */

KZ_API int kz_error(KzContext *context, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    free(kz_buffer_take(&context->error));
    kz_buffer_format(&context->error, "Error: ");
    kz_buffer_vformat(&context->error, format, arguments);
    kz_buffer_format(&context->error, "\n");
    va_end(arguments);
    return code;
}

KZ_API int kz_out_of_memory(KzContext *context)
{
    return kz_error(context, FUTHARK_OUT_OF_MEMORY, "out of memory");
}

/* The message of why it could not be made says more, if that is still there. */
KZ_API int kz_require_started(KzContext *context)
{
    if (kz_has_lost_device(context))
        return kz_error(context, KZ_ERROR,
                        "a device does not survive a fork, so here the context can only be freed");
    if (!context->stillborn)
        return 0;
    if (context->error.length > 0 || context->error.failed)
        return KZ_ERROR;
    return kz_error(context, KZ_ERROR, "the context could not be made, and can only be freed");
}

/* A directive other than `d` is the size of a float. */
static void write_reported(KzBuffer *message, char directive, int64_t value)
{
    char text[KZ_ELEMENT_TEXT_BYTES];
    KzElement element = directive == '2' ? KZ_F16 : directive == '4' ? KZ_F32 : KZ_F64;
    if (directive == 'd')
        sprintf(text, "%" PRId64, value);
    else
        kz_real_text(text, element, kz_real_of_bits(element, value));
    kz_buffer_format(message, "%s", text);
}

static int report_failure(KzContext *context, int failure, const int64_t *values)
{
    KzBuffer *message = &context->error;
    free(kz_buffer_take(message));
    for (const char *c = context->program->failures[failure]; *c; c++) {
        if (*c == '%' && *++c != '%')
            write_reported(message, *c, *values++);
        else
            kz_buffer_write(message, c, 1);
    }
    kz_buffer_write(message, "\n", 1);
    return FUTHARK_PROGRAM_ERROR;
}

KZ_API int kz_fail(KzContext *context, int failure, const int64_t *values)
{
    int earlier = kz_synchronise(context);
    return earlier ? earlier : report_failure(context, failure, values);
}

/* A stack that cannot be measured is given no reserve. */
static KzStack measure_stack(void)
{
    enum { USUAL_RESERVE = 256 << 10 };
    KzStack stack = kz_system_stack();
    if (stack.bytes == 0)
        return (KzStack){UINTPTR_MAX, 0, 0};
    stack.reserve = stack.bytes / 4 < USUAL_RESERVE ? stack.bytes / 4 : USUAL_RESERVE;
    return stack;
}

KZ_API int kz_check_stack(KzContext *context, KzStack *stack, uintptr_t frame)
{
    if (!stack->end)
        *stack = measure_stack();
    if (frame - stack->end >= stack->reserve)
        return 0;
    return kz_error(context, FUTHARK_OUT_OF_MEMORY,
                    "out of memory: the recursion is too deep for a stack of %zu kB",
                    stack->bytes >> 10);
}

/* Polls come about once a millisecond. To ask the host may mean waiting for its own lock. */
KZ_API int kz_check_interrupt(KzContext *context, int64_t *interval)
{
    enum { POLL_NANOSECONDS = 1000000, ASK_NANOSECONDS = 100000000 };
    int64_t now = kz_nanoseconds();
    *interval = now - context->polled < POLL_NANOSECONDS ? 2 * *interval + 1 : *interval / 2;
    context->polled = now;
    if (!context->is_interrupted || now - context->asked < ASK_NANOSECONDS)
        return 0;
    context->asked = now;
    return context->is_interrupted(context) ? kz_error(context, KZ_ERROR, "interrupted") : 0;
}

KZ_API int kz_synchronise(KzContext *context)
{
    if (!context->failure_unread)
        return kz_driver_wait(context);
    int64_t *record = context->failure_copy;
    size_t bytes = sizeof *record * (size_t)(1 + context->program->failure_values);
    int status = kz_driver_read(context, record, context->failure->address, 0, bytes);
    int waited = kz_driver_wait(context); /* in any case, for what the caller is reading */
    if (status || (status = waited))
        return status;
    context->failure_unread = false;
    if (record[0] == 0)
        return 0;

    /* Clearing the record lets the next call start afresh. */
    int failure = (int32_t)record[0] - 1;
    record[0] = 0;
    status = kz_driver_write(context, context->failure->address, 0, record, sizeof *record);
    return status ? status : report_failure(context, failure, record + 1);
}

char *futhark_context_get_error(KzContext *ctx)
{
    static const char LOST[] = "Error: out of memory\n";
    if (!ctx)
        return strdup(LOST);
    pthread_mutex_lock(&ctx->lock);
    bool lost = ctx->error.failed;
    char *message = kz_buffer_take(&ctx->error);
    if (lost)
        ctx->error.failed = !(message = strdup(LOST));
    pthread_mutex_unlock(&ctx->lock);
    return message;
}

/* ---- The life of a context ---- */

static int start_context(KzContext *context)
{
    if (context->config->incomplete)
        return kz_out_of_memory(context);
    int status = kz_driver_open(context);
    if (status)
        return status;
    context->constants = calloc((size_t)context->program->constant_count, sizeof(KzLeaf));
    if (!context->constants)
        return kz_out_of_memory(context);
    status = context->program->initialise(context);
    return status ? status : kz_synchronise(context);
}

KzContext *futhark_context_new(KzConfig *cfg)
{
    KzContext *context = cfg ? calloc(1, sizeof *context) : NULL;
    if (!context)
        return NULL;
    context->program = kz_linked_program();
    context->config = cfg;
    context->log = stderr;
    pthread_mutex_init(&context->lock, NULL);
    kz_adopt(context);
    kz_enter(context);
    context->stillborn = kz_leave(context, start_context(context));
    return context;
}

void futhark_context_free(KzContext *ctx)
{
    if (!ctx)
        return;
    bool has_driver = !kz_has_lost_device(ctx);
    if (has_driver)
        kz_driver_enter(ctx);
    for (int i = 0; ctx->constants && i < ctx->program->constant_count; i++)
        kz_release(ctx, &ctx->constants[i].block);
    kz_release(ctx, &ctx->failure);
    kz_release(ctx, &ctx->heap);
    kz_pool_drain(ctx);
    if (has_driver)
        kz_driver_close(ctx);
    kz_profile_clear(ctx);
    pthread_mutex_destroy(&ctx->lock);
    free(ctx->constants);
    free(ctx->failure_copy);
    free(ctx->error.bytes);
    free(ctx);
}

int futhark_context_sync(KzContext *ctx)
{
    kz_enter(ctx);
    int status = kz_require_started(ctx);
    return kz_leave(ctx, status ? status : kz_synchronise(ctx));
}

int futhark_context_clear_caches(KzContext *ctx)
{
    kz_enter(ctx);
    kz_pool_drain(ctx);
    kz_profile_clear(ctx);
    ctx->pool.peak_bytes = ctx->pool.used_bytes;
    for (int i = 0; i < ctx->helper_count; i++)
        ctx->helpers[i].pool.peak_bytes = 0;
    return kz_leave(ctx, 0);
}

void futhark_context_set_logging_file(KzContext *ctx, FILE *f)
{
    kz_enter(ctx);
    ctx->log = f;
    kz_leave(ctx, 0);
}
