/* Counts for bench/traffic and bench/machine-code, as bench/meter.cpp does under Oclgrind. The file
 * that STAND_IN_METER names gets "NAME BLOCK-THREADS SHARED-BYTES ACCESSES" for each kernel that
 * runs, and on exit "LAUNCHES WAITS PEAK MOVED CALLS PASSES". The last is how many times over
 * kernels have read the largest argument. */
#include "stand_in.h"

#include <stdio.h>
#include <stdlib.h>

Meter meter;

static FILE *file;
static size_t launches, waits;
static bool busy;

__attribute__((constructor)) static void open_file(void)
{
    if (getenv("STAND_IN_METER"))
        file = fopen(getenv("STAND_IN_METER"), "w");
}

__attribute__((destructor)) static void close_file(void)
{
    if (!file)
        return;
    fprintf(file, "%zu %zu %zu %zu %zu %.2f\n", launches, waits, meter.peak_bytes,
            meter.moved_bytes, (size_t)meter.calls,
            (double)meter.argument_reads / (double)(meter.argument_bytes ?: 1));
    fclose(file);
}

void meter_upload(const void *to, size_t bytes)
{
    if (bytes > meter.argument_bytes) {
        meter.argument = to;
        meter.argument_bytes = bytes;
    }
}

void meter_access(const void *address, size_t bytes, bool writes)
{
    meter.moved_bytes += bytes;
    if (!writes && (uintptr_t)address - (uintptr_t)meter.argument < meter.argument_bytes)
        meter.argument_reads += bytes;
}

void meter_launch(const Grid *grid)
{
    if (file && grid)
        fprintf(file, "%s %u %u %zu\n", grid->name, grid->block_threads, grid->shared_bytes,
                meter.accesses);
    meter.accesses = 0;
    launches++;
    busy = true;
}

/* A wait counts only if the device has work, so those for arguments and results do not. */
void meter_wait(void)
{
    waits += busy;
    busy = false;
}
