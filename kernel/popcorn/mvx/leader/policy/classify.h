/* SPDX-License-Identifier: GPL-2.0 */
/* What a call can do. @file is its first descriptor, or NULL. */
#ifndef _POPCORN_MVX_LEADER_POLICY_CLASSIFY_H
#define _POPCORN_MVX_LEADER_POLICY_CLASSIFY_H

#include <linux/fdtable.h>
#include <linux/fs.h>

#include "syscall/call.h"

static inline bool is_file_or_directory(const struct inode *inode)
{
	return S_ISREG(inode->i_mode) || S_ISDIR(inode->i_mode);
}

/* A vfork() child is in its parent's stream, but has its own descriptors. */
static inline bool others_use_descriptors(void)
{
	return atomic_read(&current->files->count) > 1;
}

bool mvx_is_input(const struct sc_call *call, struct file *file);
bool mvx_open_is_input(const struct sc_call *call, struct path *found);
bool mvx_depends_on_target(const struct sc_call *call);
bool mvx_is_unshared(struct file *file);
bool mvx_redirects(const struct sc_call *call, const struct file *file);
bool mvx_opens_quietly(const struct inode *inode);
bool mvx_leaves_file_alone(const struct sc_call *call, struct file *file);
bool mvx_is_public(const struct sc_call *call, struct file *file);
bool mvx_is_privileged(const struct sc_call *call);

#endif /* _POPCORN_MVX_LEADER_POLICY_CLASSIFY_H */
