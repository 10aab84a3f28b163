/* SPDX-License-Identifier: GPL-2.0 */
/* The follower's half of MVX. */
#ifndef _POPCORN_MVX_FOLLOWER_ROLE_H
#define _POPCORN_MVX_FOLLOWER_ROLE_H

#include "mvx/role.h"

extern const struct mvx_role mvx_follower_role;

#endif /* _POPCORN_MVX_FOLLOWER_ROLE_H */
