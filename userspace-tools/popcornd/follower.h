/* SPDX-License-Identifier: GPL-2.0 */
/* Making the unprivileged processes that the module turns into followers. */
#ifndef POPCORND_FOLLOWER_H
#define POPCORND_FOLLOWER_H

#include "popcornd/config.h"

#define FOLLOWER_USER "popcorn"

bool follower_find_user(struct config *config, struct error *error);
bool follower_drop_privileges(const struct config *config);
/* Takes one ticket, if there is one. The caller reaps the process. */
void follower_launch(const struct config *config, int daemon);

#endif
