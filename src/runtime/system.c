/* This comes last in the runtime, so that the macros of windows.h touch nothing else. */
#include "system.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#ifdef _WIN32
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <direct.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <windows.h>
#else
#include <unistd.h>
#endif
#ifdef __linux__
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#endif
#ifdef __EMSCRIPTEN__
#include <emscripten/stack.h>
#endif

/* ---- Threads and processes ---- */

#if defined __linux__

/* Of the first thread's stack, musl tells only how far it has grown. */
static KzStack with_room_to_grow(KzStack stack)
{
#ifndef __GLIBC__
    enum { ARGUMENT_BYTES = 256 << 10, UNLIMITED_BYTES = 1 << 30 };
    struct rlimit limit;
    if (getpid() != syscall(SYS_gettid) || getrlimit(RLIMIT_STACK, &limit) != 0)
        return stack;
    size_t bytes = limit.rlim_cur < UNLIMITED_BYTES ? (size_t)limit.rlim_cur : UNLIMITED_BYTES;
    if (bytes > stack.bytes + ARGUMENT_BYTES)
        return (KzStack){stack.end + stack.bytes + ARGUMENT_BYTES - bytes, 0,
                         bytes - ARGUMENT_BYTES};
#endif
    return stack;
}

KZ_API KzStack kz_system_stack(void)
{
    pthread_attr_t attributes;
    void *end;
    size_t bytes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return (KzStack){0, 0, 0};
    pthread_attr_getstack(&attributes, &end, &bytes);
    pthread_attr_destroy(&attributes);
    return with_room_to_grow((KzStack){(uintptr_t)end, 0, bytes});
}

#else

KZ_API KzStack kz_system_stack(void)
{
#if defined __APPLE__
    size_t bytes = pthread_get_stacksize_np(pthread_self());
    return (KzStack){(uintptr_t)pthread_get_stackaddr_np(pthread_self()) - bytes, 0, bytes};
#elif defined _WIN32
    MEMORY_BASIC_INFORMATION frame;
    if (!VirtualQuery(__builtin_frame_address(0), &frame, sizeof frame))
        return (KzStack){0, 0, 0};
    uintptr_t end = (uintptr_t)frame.AllocationBase;
    return (KzStack){end, 0, (uintptr_t)frame.BaseAddress + frame.RegionSize - end};
#elif defined __EMSCRIPTEN__
    uintptr_t end = emscripten_stack_get_end();
    return (KzStack){end, 0, emscripten_stack_get_base() - end};
#else
    return (KzStack){0, 0, 0};
#endif
}

#endif

KZ_API void kz_system_watch_forks(void (*action)(void))
{
#if defined _WIN32 || defined __wasm__
    (void)action;
#else
    pthread_atfork(NULL, NULL, action);
#endif
}

KZ_API int kz_system_process_number(void)
{
#if defined _WIN32
    return (int)GetCurrentProcessId();
#elif defined __wasm__
    return 1;
#else
    return (int)getpid();
#endif
}

KZ_API int64_t kz_system_cpus(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
#ifdef _WIN32
    return pthread_num_processors_np();
#else
    return sysconf(_SC_NPROCESSORS_ONLN);
#endif
}

/* ---- Memory ---- */

KZ_API void *kz_system_allocate(size_t bytes, size_t alignment, bool prefers_huge_pages)
{
    void *start;
#ifdef _WIN32
    start = _aligned_malloc(bytes, alignment);
#else
    if (posix_memalign(&start, alignment, bytes) != 0)
        return NULL;
#endif
#ifdef __linux__
    if (prefers_huge_pages)
        madvise(start, bytes, MADV_HUGEPAGE);
#else
    (void)prefers_huge_pages;
#endif
    return start;
}

KZ_API void kz_system_free(void *start)
{
#ifdef _WIN32
    _aligned_free(start);
#else
    free(start);
#endif
}

KZ_API void kz_system_discard(const char *bytes, int64_t count)
{
#ifdef __linux__
    int64_t page = sysconf(_SC_PAGESIZE), skipped = (int64_t)(-(uintptr_t)bytes % (uintptr_t)page);
    if (count - skipped >= page)
        madvise((char *)bytes + skipped, (size_t)((count - skipped) / page * page), MADV_DONTNEED);
#else
    (void)bytes;
    (void)count;
#endif
}

/* ---- Files ---- */

#ifdef _WIN32

KZ_API bool kz_system_is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

KZ_API bool kz_system_replace(const char *from, const char *to)
{
    errno = EACCES;
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING);
}

KZ_API void kz_system_make_folder(const char *path, int mode)
{
    (void)mode;
    _mkdir(path);
}

KZ_API void kz_system_use_binary_streams(void)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
}

#else

KZ_API bool kz_system_is_special(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

KZ_API bool kz_system_replace(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

KZ_API void kz_system_make_folder(const char *path, int mode)
{
    mkdir(path, (mode_t)mode);
}

KZ_API void kz_system_use_binary_streams(void)
{
}

#endif
