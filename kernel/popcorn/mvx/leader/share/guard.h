/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping outsiders from a pipe in which differing bytes wait. */
#ifndef _POPCORN_MVX_LEADER_SHARE_GUARD_H
#define _POPCORN_MVX_LEADER_SHARE_GUARD_H

#include <linux/fs.h>

extern const struct file_operations mvx_guarded_fops;

#endif /* _POPCORN_MVX_LEADER_SHARE_GUARD_H */
