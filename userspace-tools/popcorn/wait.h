/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for a link. */
#ifndef POPCORN_WAIT_H
#define POPCORN_WAIT_H

#include "common/error.h"

#define WAIT_DEFAULT_S 60

/* Returns once any peer is linked. The error says why none was. */
bool wait_for_peer(unsigned long seconds, struct error *error);

#endif
