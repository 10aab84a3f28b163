/* SPDX-License-Identifier: GPL-2.0 */
/* Pipes and socket pairs whose ends all belong to one tree. */
#ifndef _POPCORN_MVX_LEADER_SHARE_CHANNEL_H
#define _POPCORN_MVX_LEADER_SHARE_CHANNEL_H

#include <linux/fs.h>

struct sock;

/* The end at which bytes are read: one of these, with a reference. */
struct mvx_channel {
	struct inode *pipe;
	struct sock *sk;
};

void mvx_channel_adopt(struct file *file, u64 session);
void mvx_channel_disown(struct file *file);
bool mvx_channel_is_private(struct file *file, u64 session);

bool mvx_channel_get(struct mvx_channel *channel, struct file *writer);
void mvx_channel_put(struct mvx_channel *channel);
bool mvx_channel_ends_at(const struct mvx_channel *channel, struct file *reader);
bool mvx_channel_is_closed(const struct mvx_channel *channel);
size_t mvx_channel_peek(struct file *reader, void *buffer, size_t len);

void mvx_pipe_guard(struct inode *pipe, const struct file_operations *guard);
int mvx_pipe_open(struct inode *pipe, struct file *file);

#endif /* _POPCORN_MVX_LEADER_SHARE_CHANNEL_H */
