#include "context.h"
#include "system.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

KzConfig *futhark_context_config_new(void)
{
    return calloc(1, sizeof(KzConfig));
}

void futhark_context_config_free(KzConfig *cfg)
{
    if (!cfg)
        return;
    free(cfg->params);
    free(cfg->device);
    free(cfg->platform);
    free(cfg->source);
    free(cfg->cache_directory);
    free(cfg->cache_file);
    free(cfg->load_image);
    free(cfg->dump_image);
    free(cfg->build_options.bytes);
    free(cfg);
}

void futhark_context_config_set_debugging(KzConfig *cfg, int flag)
{
    cfg->debugging = cfg->logging = cfg->profiling = flag;
}

void futhark_context_config_set_profiling(KzConfig *cfg, int flag)
{
    cfg->profiling = flag;
}

void futhark_context_config_set_logging(KzConfig *cfg, int flag)
{
    cfg->logging = flag;
}

void futhark_context_config_set_cache_file(KzConfig *cfg, const char *fname)
{
    kz_config_set(cfg, &cfg->cache_file, fname);
}

KZ_API void kz_config_set(KzConfig *config, char **slot, const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    config->incomplete |= text && !copy;
    free(*slot);
    *slot = copy;
}

KZ_API void kz_config_add_build_option(KzConfig *config, const char *option)
{
    kz_buffer_write(&config->build_options, option, strlen(option) + 1);
    config->incomplete |= config->build_options.failed;
}

KZ_API void kz_config_use_cache(KzConfig *config)
{
    const char *root = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    KzBuffer path = {0};
    if (!kz_linked_program()->kernel_source)
        return;
    if (root && *root)
        kz_buffer_format(&path, "%s", root);
    else if (home && *home)
        kz_buffer_format(&path, "%s/.cache", home);
    if (!path.bytes)
        return;
    kz_system_make_folder(path.bytes, 0700);
    kz_buffer_format(&path, "/kenaz");
    kz_system_make_folder(path.bytes, 0777);
    config->cache_directory = kz_buffer_take(&path);
}

KZ_API const char *kz_config_source(KzConfig *config)
{
    if (!config->source) {
        KzBuffer source = {0};
        kz_buffer_extend(&source, 0);
        for (const char *const *piece = kz_linked_program()->kernel_source; *piece; piece++)
            kz_buffer_write(&source, *piece, strlen(*piece));
        config->source = kz_buffer_take(&source);
    }
    return config->source;
}

KZ_API bool kz_pattern_selects(const char *pattern, const char *name, int position)
{
    char *end;
    if (!pattern || *pattern != '#')
        return !pattern || strstr(name, pattern);
    return strtol(pattern + 1, &end, 10) == position && end > pattern + 1 && *end == 0;
}

/* ---- Tuning parameters ---- */

static const struct {
    const char *name, *kind;
    size_t offset;
} TUNING_PARAMS[] = {
    {"default_thread_block_size", "thread_block_size", offsetof(KzDeviceSizes, block_threads)},
    {"default_grid_size", "grid_size", offsetof(KzDeviceSizes, blocks)},
    {"default_threshold", "threshold", offsetof(KzDeviceSizes, saturation)},
    {"default_row_width", "threshold", offsetof(KzDeviceSizes, row_width)},
    {"default_residency", "residency", offsetof(KzDeviceSizes, residency)},
    {"default_shared_memory", "shared_memory", offsetof(KzDeviceSizes, shared_bytes)},
    {"default_heap_size", "heap_size", offsetof(KzDeviceSizes, heap_bytes)},
    {"default_graph_size", "graph_size", offsetof(KzDeviceSizes, graph_size)},
    /* The last two are OpenCL's words for the first two, and are not listed. */
    {"default_group_size", NULL, offsetof(KzDeviceSizes, block_threads)},
    {"default_num_groups", NULL, offsetof(KzDeviceSizes, blocks)},
};

/* The program's own parameters follow these. */
static int common_param_count(void)
{
    int count = 0;
    while (kz_linked_program()->kernel_source && TUNING_PARAMS[count].kind)
        count++;
    return count;
}

int futhark_get_tuning_param_count(void)
{
    return common_param_count() + kz_linked_program()->param_count;
}

const char *futhark_get_tuning_param_name(int i)
{
    int own = i - common_param_count();
    if (i < 0 || i >= futhark_get_tuning_param_count())
        return NULL;
    return own < 0 ? TUNING_PARAMS[i].name : kz_linked_program()->params[own].name;
}

const char *futhark_get_tuning_param_class(int i)
{
    if (i < 0 || i >= futhark_get_tuning_param_count())
        return NULL;
    int own = i - common_param_count();
    if (own < 0)
        return TUNING_PARAMS[i].kind;
    KzParamKind kind = kz_linked_program()->params[own].kind;
    return kind == KZ_PARAM_USER ? "user" : kind == KZ_PARAM_TILE ? "tile_size" : "threshold";
}

KZ_API int64_t kz_setting(KzContext *context, int param)
{
    return context->config->params ? context->config->params[param] - 1 : -1;
}

KZ_API int64_t kz_tile_size(KzContext *context, int param, int64_t usual)
{
    int64_t size = kz_setting(context, param);
    size = size <= 0 ? usual : size < INT32_MAX ? size : INT32_MAX;
    kz_log(context, "Took %s = %" PRId64 " (default %" PRId64 ").",
           context->program->params[param].name, size, usual);
    return size;
}

static int set_own_param(KzConfig *config, int param, int64_t value)
{
    if (!config->params)
        config->params = calloc((size_t)kz_linked_program()->param_count, sizeof(int64_t));
    if (!config->params)
        return KZ_ERROR;
    config->params[param] = value < INT64_MAX ? value + 1 : value;
    return 0;
}

int futhark_context_config_set_tuning_param(KzConfig *cfg, const char *param_name, size_t new_value)
{
    const KzProgram *program = kz_linked_program();
    if ((int64_t)new_value < 0)
        return KZ_ERROR;
    for (int i = 0; i < program->param_count; i++)
        if (strcmp(param_name, program->params[i].name) == 0)
            return set_own_param(cfg, i, (int64_t)new_value);
    for (size_t i = 0; program->kernel_source && i < sizeof TUNING_PARAMS / sizeof *TUNING_PARAMS;
         i++) {
        if (strcmp(param_name, TUNING_PARAMS[i].name) == 0) {
            *(int64_t *)((char *)&cfg->sizes + TUNING_PARAMS[i].offset) = (int64_t)new_value;
            return 0;
        }
    }
    return KZ_ERROR;
}
