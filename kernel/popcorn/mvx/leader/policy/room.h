/* SPDX-License-Identifier: GPL-2.0 */
/* How much of a large read or write is worth capturing. */
#ifndef _POPCORN_MVX_LEADER_POLICY_ROOM_H
#define _POPCORN_MVX_LEADER_POLICY_ROOM_H

#include "syscall/call.h"

size_t mvx_room_for(const struct sc_call *call);

#endif /* _POPCORN_MVX_LEADER_POLICY_ROOM_H */
