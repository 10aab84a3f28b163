/* SPDX-License-Identifier: GPL-2.0 */
/* The leader's half of MVX. */
#ifndef _POPCORN_MVX_LEADER_ROLE_H
#define _POPCORN_MVX_LEADER_ROLE_H

#include "mvx/role.h"

extern const struct mvx_role mvx_leader_role;

#endif /* _POPCORN_MVX_LEADER_ROLE_H */
