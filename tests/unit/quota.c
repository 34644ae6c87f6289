/* The quota of control groups, on made-up trees of /proc and /sys. */
#include "runtime/quota.h"

#include "support/cleanup.h"
#include "support/file.h"
#include "unit.h"

#include <string.h>

static const char UNIFIED[] = "25 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                              "30 25 0:26 / /groups rw shared:4 - cgroup2 cgroup2 rw\n";

static void put(const char *name, const char *text)
{
    const char *path = format("%s/%s", scratch_path("root"), name);
    directory_make(path_beside(path, "."));
    file_write(path, text, strlen(text));
}

static int64_t quota_of(const char *groups, const char *mounts)
{
    put("proc/self/cgroup", groups);
    put("proc/self/mountinfo", mounts);
    return kz_cpu_quota(scratch_path("root"));
}

UNIT(quota, is_the_least_among_a_group_and_its_ancestors)
{
    put("groups/a/cpu.max", "250000 100000\n");
    put("groups/a/b/cpu.max", "max 100000\n");
    put("groups/a/b/c/cpu.max", "800000 100000\n");
    put("groups/a/d/cpu.max", "5000 100000\n");
    cr_assert_eq(quota_of("0::/a/b/c\n", UNIFIED), 3);
    cr_assert_eq(quota_of("0::/a/d\n", UNIFIED), 1);
    cr_assert_eq(quota_of("0::/\n", UNIFIED), INT64_MAX);
    put("groups/cpu.max", "200000 100000\n");
    cr_assert_eq(quota_of("0::/\n", UNIFIED), 2);
}

UNIT(quota, is_found_in_version_1_through_a_mount_of_part_of_the_hierarchy)
{
    static const char MOUNTS[] = "31 25 0:27 /box /sets rw - cgroup cgroup rw,cpuset\n"
                                 "32 25 0:28 /box /cpu\\040time rw - cgroup none rw,cpuacct,cpu\n";
    put("cpu time/cpu.cfs_quota_us", "400000\n");
    put("cpu time/cpu.cfs_period_us", "100000\n");
    put("cpu time/job/cpu.cfs_quota_us", "-1\n");
    put("cpu time/job/cpu.cfs_period_us", "100000\n");
    cr_assert_eq(quota_of("0::/\n3:cpuset:/box\n2:cpuacct,cpu:/box/job\n", MOUNTS), 4);
    cr_assert_eq(quota_of("2:cpuacct,cpu:/boxes\n", MOUNTS), INT64_MAX);
    cr_assert_eq(quota_of("3:cpuset:/box\n", MOUNTS), INT64_MAX);
}

UNIT(quota, is_none_where_files_are_missing_or_odd)
{
    cr_assert_eq(kz_cpu_quota(scratch_path("root")), INT64_MAX);
    put("groups/cpu.max", "100000\n");
    cr_assert_eq(quota_of("0::/\n", UNIFIED), INT64_MAX);
    cr_assert_eq(quota_of("nonsense\n\n0::/", "1 2\n\n - cgroup2 "), INT64_MAX);
}
