/* A profile as one HTML file, with no script: its rows, and the source with each line's time. */
#pragma once

#include "tools/profile/report.h"

const char *profile_page(const Profile *profile);
