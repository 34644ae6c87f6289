/* Imp's checker. It finds, with the user's source line and without a C compiler or a device, the
 * faults of lowering that those would find late or not at all:
 *
 *  - a variable that is used outside its scope, or declared again inside it;
 *  - an operand, argument or assigned value of the wrong type, or address of the wrong space;
 *  - a `break` outside a loop, a `leave` outside its guard, a routine that gives no status;
 *  - what belongs elsewhere: the host's intrinsics or vectors in a kernel, a device's memory read
 *    by the host, a shuffle on a target without warps. */
#pragma once

#include "backends/imp/imp.h"

/* A fault is an internal error. */
void routine_check(const Routine *routine);
