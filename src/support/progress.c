/* The work may be inside one pass or waiting on a program, so a thread of its own draws the line.
 * That thread is unknown to the collector, and touches none of its memory. */
#include "support/progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { QUIET_TICKS = 8, TICKS_A_SECOND = 4 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    pthread_t painter;
    bool is_running, is_shown;
    char subject[128], activity[128];
} line = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void erase(void)
{
    if (line.is_shown)
        fputs("\r\033[K", stderr);
    line.is_shown = false;
}

/* A line that wrapped could not be erased. */
static void paint(int seconds)
{
    struct winsize terminal = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
    char text[300];
    snprintf(text, sizeof text, "[%d s] %s: %s", seconds, line.subject, line.activity);
    fprintf(stderr, "\r\033[K%.*s", (terminal.ws_col ?: 80) - 1, text);
    line.is_shown = true;
}

static void *keep_painting(void *unused)
{
    enum { SECOND = 1000000000 };
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    pthread_mutex_lock(&line.lock);
    for (int ticks = 0; line.is_running; ticks++) {
        if (ticks >= QUIET_TICKS)
            paint(ticks / TICKS_A_SECOND);
        long nanoseconds = next.tv_nsec + SECOND / TICKS_A_SECOND;
        next = (struct timespec){next.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
        pthread_cond_clockwait(&line.ended, &line.lock, CLOCK_MONOTONIC, &next);
    }
    erase();
    pthread_mutex_unlock(&line.lock);
    return unused;
}

void progress_begin(const char *subject)
{
    if (line.is_running || !isatty(STDERR_FILENO) || string_equal(getenv("TERM") ?: "", "dumb"))
        return;
    snprintf(line.subject, sizeof line.subject, "%s", subject);
    for (char *c = line.subject; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    *line.activity = 0;
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    pthread_mutex_lock(&line.lock);
    line.is_running = pthread_create(&line.painter, NULL, keep_painting, NULL) == 0;
    pthread_mutex_unlock(&line.lock);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

void progress_say(const char *template, ...)
{
    if (!line.is_running)
        return;
    const char *activity = FORMAT_ARGUMENTS(template);
    pthread_mutex_lock(&line.lock);
    snprintf(line.activity, sizeof line.activity, "%s", activity);
    pthread_mutex_unlock(&line.lock);
}

void progress_end(void)
{
    if (!line.is_running)
        return;
    pthread_mutex_lock(&line.lock);
    line.is_running = false;
    pthread_cond_signal(&line.ended);
    pthread_mutex_unlock(&line.lock);
    pthread_join(line.painter, NULL);
}

void progress_interject(const char *text)
{
    pthread_mutex_lock(&line.lock);
    erase();
    fputs(text, stderr);
    pthread_mutex_unlock(&line.lock);
}
