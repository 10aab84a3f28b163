/* SPDX-License-Identifier: GPL-2.0 */
/* popcornd's main loop, which never blocks on the network. */
#ifndef POPCORND_SERVE_H
#define POPCORND_SERVE_H

#include "popcornd/listener.h"

/* Call before anyone can know the process id, so that no request to stop is lost. */
void serve_hold_signals(void);
/* Returns true when told to stop. Links and followers carry on. */
bool serve(const struct config *config, int daemon, struct listener *listener, struct error *error);

#endif
