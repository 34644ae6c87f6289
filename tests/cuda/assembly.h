#pragma once

#include "runtime/buffer.h"

/* Rewrites each `asm` statement of a preprocessed source as a call of `ptx` (device.hpp):
 *
 *     asm volatile("neg.f16 %0, %1;" : "=h"(a) : "h"(b))    =>    ptx("neg.f16 %0, %1;", (a), (b))
 *
 * So the stand-in runs the very text that NVRTC gets. The real one checks the constraints. */
void assembly_to_calls(KzBuffer *source);
