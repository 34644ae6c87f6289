/* What the runtime needs of an operating system besides C99 and POSIX threads, and is spelt in
 * different ways on Linux, macOS, Windows and Emscripten. */
#ifndef KZ_SYSTEM_H
#define KZ_SYSTEM_H

#include "program.h"

/* The calling thread's stack, without a reserve. It has no bytes if it cannot be measured. */
KZ_API KzStack kz_system_stack(void);

/* Has `action` run in each child that the process forks. */
KZ_API void kz_system_watch_forks(void (*action)(void));

KZ_API int kz_system_process_number(void);

/* Those on which the process may run. */
KZ_API int64_t kz_system_cpus(void);

/* Null if there is not so much. */
KZ_API void *kz_system_allocate(size_t bytes, size_t alignment, bool prefers_huge_pages);
KZ_API void kz_system_free(void *start);

/* Gives the system the whole pages among some bytes that will not be read again. */
KZ_API void kz_system_discard(const char *bytes, int64_t count);

/* Whether the path names something other than a file, such as a pipe or a link. */
KZ_API bool kz_system_is_special(const char *path);

/* As rename, over any file that is there. */
KZ_API bool kz_system_replace(const char *from, const char *to);

KZ_API void kz_system_make_folder(const char *path, int mode);

/* Keeps the standard streams from changing line ends. */
KZ_API void kz_system_use_binary_streams(void);

#endif
