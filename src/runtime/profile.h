/* Where a context's time goes. An event is a kernel or a copy on a device, and the call of an entry
 * point elsewhere, inside which probes.h takes over. It is timed on the host, which waits for the
 * device before and after. */
#ifndef KZ_PROFILE_H
#define KZ_PROFILE_H

#include "context.h"

/* Gives 0 unless the context is profiling. */
KZ_API int64_t kz_event_begin(KzContext *context);

/* Passes on the event's status. The strings are constants, and their addresses tell events apart;
 * the location is in the Futhark source, or "". */
KZ_API int kz_event_end(KzContext *context, int64_t start, const char *name, const char *location,
                        int status);

/* As futhark_context_report, which also takes the lock, and lists the events one by one. */
KZ_API char *kz_report(KzContext *context, bool lists_events);

/* Forgets all events. */
KZ_API void kz_profile_clear(KzContext *context);

#endif
