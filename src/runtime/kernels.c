/* What all devices have in common: their settings, and how kernels are built and launched. */
#include "api/gpu.h"
#include "driver.h"
#include "profile.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Settings ---- */

void futhark_context_config_set_device(KzConfig *cfg, const char *s)
{
    kz_config_set(cfg, &cfg->device, s);
}

void futhark_context_config_set_unified_memory(KzConfig *cfg, int flag)
{
    cfg->unified_memory = flag;
}

void futhark_context_config_set_default_thread_block_size(KzConfig *cfg, int size)
{
    cfg->sizes.block_threads = size;
}

void futhark_context_config_set_default_group_size(KzConfig *cfg, int size)
{
    cfg->sizes.block_threads = size;
}

void futhark_context_config_set_default_grid_size(KzConfig *cfg, int num)
{
    cfg->sizes.blocks = num;
}

void futhark_context_config_set_default_num_groups(KzConfig *cfg, int num)
{
    cfg->sizes.blocks = num;
}

void futhark_context_config_set_default_threshold(KzConfig *cfg, int num)
{
    cfg->sizes.saturation = num;
}

void futhark_context_config_set_default_tile_size(KzConfig *cfg, int num)
{
    (void)cfg;
    (void)num;
}

const char *futhark_context_config_get_program(KzConfig *cfg)
{
    return kz_config_source(cfg);
}

void futhark_context_config_set_program(KzConfig *cfg, const char *program)
{
    kz_config_set(cfg, &cfg->source, program);
}

/* ---- Sizes ---- */

static int64_t chosen(int64_t setting, int64_t otherwise)
{
    return setting > 0 ? setting : otherwise;
}

static int64_t at_most(int64_t size, int64_t limit)
{
    return size < limit ? size : limit;
}

static int64_t power_of_two_within(int64_t size)
{
    return (int64_t)1 << (63 - __builtin_clzll((uint64_t)size));
}

/* The limits keep every grid within what devices allow, and launch.h from overflowing. */
static void apply_settings(KzDeviceSizes *sizes, const KzDeviceSizes *settings)
{
    enum { USUAL_BLOCK_THREADS = 256, MOST_BLOCKS = 1 << 20, MOST_RESIDENCY = 1 << 24 };
    int64_t threads = chosen(settings->block_threads, USUAL_BLOCK_THREADS);
    sizes->block_threads = power_of_two_within(at_most(threads, sizes->block_threads));
    sizes->tile_threads = sizes->block_threads;
    sizes->blocks = at_most(chosen(settings->blocks, sizes->blocks), MOST_BLOCKS);
    sizes->residency = at_most(chosen(settings->residency, sizes->residency), MOST_RESIDENCY);
    sizes->shared_bytes = at_most(chosen(settings->shared_bytes, INT64_MAX), sizes->shared_bytes);
    sizes->heap_bytes = chosen(settings->heap_bytes, 1 << 30);
    if (settings->shared_bytes > 0)
        sizes->modest_bytes = sizes->shared_bytes;
}

/* Tiles need a whole block or none, so their kernels' limits are kept apart from the others'. */
KZ_API void kz_kernel_limit(KzContext *context, int kernel, int64_t block_threads)
{
    KzDeviceSizes *sizes = &context->sizes;
    int64_t *limit =
        context->program->kernels[kernel].is_tiled ? &sizes->tile_threads : &sizes->block_threads;
    *limit = power_of_two_within(at_most(*limit, block_threads));
}

/* The C API lets a threshold change while the context lives. */
KZ_API const KzDeviceSizes *kz_device_sizes(KzContext *context)
{
    const KzDeviceSizes *settings = &context->config->sizes;
    context->sizes.saturation = chosen(settings->saturation, context->default_sizes.saturation);
    context->sizes.row_width = chosen(settings->row_width, context->default_sizes.row_width);
    return &context->sizes;
}

KZ_API bool kz_reaches(KzContext *context, int param, int64_t size)
{
    const KzParam *about = &context->program->params[param];
    const KzDeviceSizes *sizes = kz_device_sizes(context);
    int64_t least = kz_setting(context, param);
    if (least <= 0)
        least = about->kind == KZ_PARAM_WIDTH ? sizes->row_width : sizes->saturation;
    kz_log(context, "Compared %s <= %" PRId64 ": %s.", about->name, size,
           least <= size ? "true" : "false");
    return least <= size;
}

/* ---- Building ---- */

/* On a CPU wide indices cost nothing. */
static KzBuild first_build(const KzContext *context)
{
    return context->sizes.is_cpu ? KZ_GENERAL_BUILD : KZ_USUAL_BUILD;
}

/* FNV-1a. */
static uint64_t hash_more(uint64_t hash, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3;
    return hash;
}

/* A cache file is an image followed by this hash, of the image and all that went into it. */
static uint64_t cache_seal(KzContext *context, const char *image, size_t bytes)
{
    const KzConfig *config = context->config;
    const char *identity = kz_driver_identity(context);
    /* The block size in use would not do, since loading the kernels may lower it. */
    uint64_t hash = 0xcbf29ce484222325 ^ (uint64_t)config->sizes.block_threads;
    hash = hash_more(hash, identity, strlen(identity) + 1);
    hash = hash_more(hash, config->source, strlen(config->source) + 1);
    hash = hash_more(hash, config->build_options.bytes, config->build_options.length);
    return hash_more(hash, image, bytes);
}

static bool load_cache(KzContext *context, const char *path)
{
    KzBuffer cache = {0};
    uint64_t seal;
    bool loaded = kz_buffer_load(&cache, path) && cache.length > sizeof seal;
    if (loaded) {
        size_t bytes = cache.length - sizeof seal;
        seal = cache_seal(context, cache.bytes, bytes);
        loaded = memcmp(&seal, cache.bytes + bytes, sizeof seal) == 0 &&
                 kz_driver_load(context, first_build(context), cache.bytes, bytes) == 0;
    }
    kz_log(context, "%s the kernels in %s", loaded ? "Found" : "Did not find", path);
    free(kz_buffer_take(&context->error));
    free(cache.bytes);
    return loaded;
}

static void save_cache(KzContext *context, KzBuffer *image, const char *path)
{
    uint64_t seal = cache_seal(context, image->bytes, image->length);
    kz_buffer_write(image, &seal, sizeof seal);
    if (!kz_buffer_save(image, path))
        kz_log(context, "Cannot write %s: %s", path, strerror(errno));
}

static int load_kernels(KzContext *context, const char *path)
{
    KzBuffer image = {0};
    int status = kz_buffer_load(&image, path)
                     ? kz_driver_load(context, first_build(context), image.bytes, image.length)
                     : kz_error(context, KZ_ERROR, "cannot read %s: %s", path, strerror(errno));
    free(image.bytes);
    return status;
}

static int compile_kernels(KzContext *context, const char *source, const char *cache)
{
    const char *dump = context->config->dump_image;
    if (cache && !dump && load_cache(context, cache))
        return 0;

    KzBuffer image = {0};
    int status =
        kz_driver_compile(context, first_build(context), source, cache || dump ? &image : NULL);
    if (!status && dump && !kz_buffer_save(&image, dump))
        status = kz_error(context, KZ_ERROR, "cannot write %s: %s", dump, strerror(errno));
    if (!status && cache && !dump)
        save_cache(context, &image, cache);
    free(image.bytes);
    return status;
}

/* A CPU's driver has a cache of its own, and to give an image would compile even idle kernels. */
static int build_kernels(KzContext *context)
{
    const KzConfig *config = context->config;
    const char *source = kz_config_source(context->config);
    if (!source)
        return kz_out_of_memory(context);
    if (config->load_image)
        return load_kernels(context, config->load_image);
    if (config->cache_file || !config->cache_directory || context->sizes.is_cpu)
        return compile_kernels(context, source, config->cache_file);
    KzBuffer name = {0};
    kz_buffer_format(&name, "%s/kernels-%016" PRIx64, config->cache_directory,
                     cache_seal(context, "", 0));
    char *path = kz_buffer_take(&name);
    int status = compile_kernels(context, source, path);
    free(path);
    return status;
}

KZ_API int kz_kernels_prepare(KzContext *context)
{
    KzDeviceSizes *sizes = &context->sizes;
    int64_t words = 1 + context->program->failure_values, start = kz_nanoseconds();
    context->default_sizes = *sizes;
    apply_settings(sizes, &context->config->sizes);
    context->failure_copy = calloc((size_t)words, sizeof(int64_t));
    if (!context->failure_copy)
        return kz_out_of_memory(context);

    bool needed = context->program->kernel_count > 0 || context->config->dump_image;
    int status = needed ? build_kernels(context) : 0;
    if (status || (status = kz_allocate(context, &context->failure, 8 * words)))
        return status;
    context->is_built[first_build(context)] = true;
    kz_log(context, "Built %d kernels in %" PRId64 " ms, for %s", context->program->kernel_count,
           (kz_nanoseconds() - start) / 1000000, kz_driver_identity(context));
    kz_log(context, "Using %" PRId64 " blocks of %" PRId64 " threads and %" PRId64 " shared bytes",
           sizes->blocks, sizes->block_threads, sizes->shared_bytes);
    return kz_write(context, context->failure, 0, context->failure_copy, 8 * words);
}

/* ---- Launching ---- */

static bool suits_usual_build(const KzKernel *kernel, int64_t reach, const KzArgument *arguments,
                              int count)
{
    for (int i = 0; i < count; i++) {
        const KzBlock *block = arguments[i].bytes ? NULL : arguments[i].value;
        if (block && (block->bytes / (size_t)kernel->narrowest > INT32_MAX ||
                      (kz_driver_kind() != KZ_OPENCL && (uintptr_t)block->address % 16 != 0)))
            return false;
    }
    return reach < 1000000000;
}

static int require_build(KzContext *context, KzBuild build)
{
    if (context->is_built[build])
        return 0;
    const char *source = kz_config_source(context->config);
    if (!source)
        return kz_out_of_memory(context);
    kz_log(context, "Building the kernels again, with 64-bit indices");
    int status = kz_driver_compile(context, build, source, NULL);
    context->is_built[build] = !status;
    return status;
}

KZ_API int kz_launch(KzContext *context, int kernel, int64_t blocks, int64_t block_threads,
                     int64_t shared_bytes, int64_t reach, const KzArgument *arguments,
                     int argument_count)
{
    static void *const NOWHERE = NULL;
    const KzKernel *about = &context->program->kernels[kernel];
    if (blocks <= 0)
        return 0;
    bool is_usual = suits_usual_build(about, reach, arguments, argument_count);
    KzBuild build = is_usual ? first_build(context) : KZ_GENERAL_BUILD;
    int status = require_build(context, build);
    if (status)
        return status;

    int32_t may_have_failed = context->failure_unread;
    KzArgument all[2 + argument_count];
    all[0] = (KzArgument){&context->failure->address, sizeof(void *)};
    all[1] = (KzArgument){&may_have_failed, sizeof may_have_failed};
    for (int i = 0; i < argument_count; i++) {
        const KzBlock *block = arguments[i].bytes ? NULL : arguments[i].value;
        KzArgument address = {block ? &block->address : &NOWHERE, sizeof(void *)};
        all[2 + i] = arguments[i].bytes ? arguments[i] : address;
    }
    context->failure_unread |= about->can_fail;

    if (context->config->debugging)
        kz_log(context, "Launching %s (%s) on %" PRId64 " blocks of %" PRId64 " threads%s",
               about->name, about->location, blocks, block_threads,
               is_usual ? "" : ", with 64-bit indices");
    int64_t start = kz_event_begin(context);
    KzLaunch launch = {build, kernel, blocks, block_threads, shared_bytes, all, 2 + argument_count};
    status = kz_driver_launch(context, &launch);
    return kz_event_end(context, start, about->name, about->location, status);
}
