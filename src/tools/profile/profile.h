/* Shows where profiled runs spent their time. A file of profiles is the JSON of `kenaz bench
 * --profile`, or one report from futhark_context_report or an executable's `-P`. Any other is a
 * fatal error.
 *
 * From the bottom up, the folder is report.h, tables.h, page.h and this. */
#pragma once

#include "passes/debug/debug.h"

typedef struct Profile Profile;

/* Prints a summary of each profile in NAME.json, and writes its files in NAME.prof/. */
void profiles_write(const char *path);

/* The sum of those in the file that have spent time in this program. There must be one. */
const Profile *profile_of_program(const char *path, const char *program);

bool profile_is_of_cpu(const Profile *profile);

/* Puts its times beside the source on a page of observe_page. */
void profile_annotate(const Profile *profile, Observer *page);
