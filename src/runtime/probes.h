/* Where the time goes inside an entry point, on a CPU. Generated code has a probe round each
 * outermost nest, copy and loop (program.h), and each probe has one tally, however often it runs.
 * Only the caller's thread keeps tallies, and none of what a nest calls.
 *
 * To read the clock takes longer than a tiny nest does. So once a probe's runs have all been brief
 * for a while, only some are timed, and the others are taken to be like those. Runs and bytes are
 * always counted. */
#ifndef KZ_PROBES_H
#define KZ_PROBES_H

#include "context.h"

/* These go round the call of an entry point that is profiled. The first gives a status. The second
 * ends whatever a failure has left open. */
KZ_API int kz_probes_start(KzContext *context);
KZ_API void kz_probes_stop(KzContext *context);

/* Adds their members to a report's object, if any has run. The first such report takes a moment to
 * measure how fast the context's threads can move memory. */
KZ_API void kz_probes_report(KzContext *context, KzBuffer *json);

KZ_API void kz_probes_clear(KzContext *context);

#endif
