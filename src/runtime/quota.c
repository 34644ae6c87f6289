/* The formats are those of cgroups(7) and proc(5). */
#include "quota.h"

#include "buffer.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

/* The text of a file, to be freed; null if it cannot be read. */
static char *text_in_folder(const char *folder, const char *name)
{
    KzBuffer path = {0}, text = {0};
    kz_buffer_format(&path, "%s/%s", folder, name);
    if (path.failed || !kz_buffer_load(&text, path.bytes))
        text.failed = true;
    free(path.bytes);
    return kz_buffer_take(&text);
}

/* Ends the text at the first separator, and moves on past that. */
static char *cut_field(char **rest, char separator)
{
    char *field = *rest, *end = strchr(field, separator);
    *rest = end ? end + 1 : field + strlen(field);
    if (end)
        *end = 0;
    return field;
}

static bool lists_cpu(char *controllers)
{
    while (*controllers)
        if (strcmp(cut_field(&controllers, ','), "cpu") == 0)
            return true;
    return false;
}

/* In the table of mounts, a space or a backslash is a backslash and three octal digits. */
static char *without_octal_escapes(char *path)
{
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = escaped ? (char)((from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7)) : *from;
        from += escaped ? 4 : 1;
    }
    *to = 0;
    return path;
}

/* Version 2 has both numbers in one file. No limit is "max" there, and -1 in version 1. */
static int64_t quota_of_group(const char *folder, int version)
{
    char *first = text_in_folder(folder, version == 2 ? "cpu.max" : "cpu.cfs_quota_us");
    char *second = version == 2 ? NULL : text_in_folder(folder, "cpu.cfs_period_us"), *rest = NULL;
    int64_t quota = first ? strtoll(first, &rest, 10) : 0;
    int64_t period = first ? strtoll(second ? second : rest, NULL, 10) : 0;
    free(first);
    free(second);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
}

/* Of the group at `path` below a mount point, and of those above it. */
static int64_t quota_of_lineage(const char *root, const char *mount, const char *path, int version)
{
    KzBuffer folder = {0};
    int64_t least = INT64_MAX;
    kz_buffer_format(&folder, "%s%s%s/", root, mount, path);
    char *slash = folder.failed ? NULL : strrchr(folder.bytes, '/');
    for (; slash && slash >= folder.bytes + strlen(root) + strlen(mount);
         slash = strrchr(folder.bytes, '/')) {
        *slash = 0;
        int64_t own = quota_of_group(folder.bytes, version);
        least = own < least ? own : least;
    }
    free(folder.bytes);
    return least;
}

/* A mount shows its hierarchy from some group down, which in a container is often the process's:
 *
 *     37 36 0:33 /docker/a1 /sys/fs/cgroup/cpu rw master:7 - cgroup cgroup rw,cpu,cpuacct */
static int64_t quota_through_mount(const char *root, char *line, const char *group, int version)
{
    for (int skipped = 0; skipped < 3; skipped++)
        cut_field(&line, ' ');
    const char *top = without_octal_escapes(cut_field(&line, ' '));
    const char *mount = without_octal_escapes(cut_field(&line, ' '));
    const char *type = version == 2 ? " - cgroup2 " : " - cgroup ";
    size_t shared = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (!strstr(line, type) || (version == 1 && !lists_cpu(strrchr(line, ' ') + 1)) ||
        strncmp(group, top, shared) != 0 || (group[shared] && group[shared] != '/'))
        return INT64_MAX;
    return quota_of_lineage(root, mount, group + shared, version);
}

static int64_t quota_in_hierarchy(const char *root, const char *group, int version)
{
    char *mounts = text_in_folder(root, "proc/self/mountinfo");
    int64_t least = INT64_MAX;
    for (char *rest = mounts; rest && *rest;) {
        int64_t own = quota_through_mount(root, cut_field(&rest, '\n'), group, version);
        least = own < least ? own : least;
    }
    free(mounts);
    return least;
}

/* Each line is NUMBER:CONTROLLERS:GROUP. The controller is in one hierarchy: of version 1 if a
 * line names it, and otherwise of version 2, whose line names none. */
KZ_API int64_t kz_cpu_quota(const char *root)
{
    char *groups = text_in_folder(root, "proc/self/cgroup");
    int64_t quota = INT64_MAX;
    for (char *rest = groups; rest && *rest && quota == INT64_MAX;) {
        char *line = cut_field(&rest, '\n');
        cut_field(&line, ':');
        char *controllers = cut_field(&line, ':');
        int version = *controllers ? 1 : 2;
        if (version == 2 || lists_cpu(controllers))
            quota = quota_in_hierarchy(root, line, version);
    }
    free(groups);
    return quota;
}

KZ_API int64_t kz_usable_cpus(void)
{
    int64_t cpus = kz_system_cpus(), quota = kz_cpu_quota("");
    return cpus < 1 ? 1 : cpus < quota ? cpus : quota;
}
