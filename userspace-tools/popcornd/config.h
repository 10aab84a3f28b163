/* SPDX-License-Identifier: GPL-2.0 */
/* What popcornd learns as it starts. None of it changes afterwards. */
#ifndef POPCORND_CONFIG_H
#define POPCORND_CONFIG_H

#include <sys/types.h>

#include "common/nodes.h"

struct config {
	struct nodes nodes;
	struct tls *tls;
	uid_t follower_uid;
	gid_t follower_gid;
	int device;
};

#endif
