/* The share of the machine that Linux's control groups grant, as containers' and services' do. */
#ifndef KZ_QUOTA_H
#define KZ_QUOTA_H

#include "program.h"

/* How many CPUs this process may keep busy, rounded up: the least quota of its own group and that
 * group's ancestors, in version 1 or 2. INT64_MAX if there is none. `root` goes before the name of
 * each file that it reads. */
KZ_API int64_t kz_cpu_quota(const char *root);

/* How many the process can keep busy. A control group may grant less time than its CPUs have, as
 * containers' often do. */
KZ_API int64_t kz_usable_cpus(void);

#endif
