// SPDX-License-Identifier: GPL-2.0
/*
 * The inodes of pipes and sockets have no use for their private pointer. So those that a tree has
 * made keep its id there, until one of their descriptors may have left it.
 */

#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/pipe_fs_i.h>
#include <net/af_unix.h>

#include "mvx/leader/share/channel.h"

static bool is_pipe(const struct file *file)
{
	return file_inode(file)->i_sb->s_magic == PIPEFS_MAGIC && !(file->f_mode & FMODE_PATH);
}

static struct sock *unix_sock_of(struct file *file)
{
	struct socket *sock = sock_from_file(file);

	return sock && sock->sk->sk_family == AF_UNIX ? sock->sk : NULL;
}

static void set_owner(struct file *file, u64 session)
{
	if (is_pipe(file) || unix_sock_of(file))
		WRITE_ONCE(file_inode(file)->i_private, (void *)session);
}

void mvx_channel_adopt(struct file *file, u64 session)
{
	set_owner(file, session);
}

void mvx_channel_disown(struct file *file)
{
	set_owner(file, 0);
}

static bool is_owned(const struct inode *inode, u64 session)
{
	return READ_ONCE(inode->i_private) == (void *)session;
}

static bool peer_is_owned(struct sock *sk, u64 session)
{
	struct sock *peer = unix_peer_get(sk);
	bool owned;

	if (!peer)
		return false;
	read_lock_bh(&peer->sk_callback_lock);
	owned = peer->sk_socket && is_owned(SOCK_INODE(peer->sk_socket), session);
	read_unlock_bh(&peer->sk_callback_lock);
	sock_put(peer);
	return owned;
}

bool mvx_channel_is_private(struct file *file, u64 session)
{
	const struct pipe_inode_info *pipe = file->private_data;

	if (likely(!is_owned(file_inode(file), session)))
		return false;
	/* Whoever opens it through /proc is counted. */
	if (is_pipe(file))
		return READ_ONCE(pipe->r_counter) == 1;
	return unix_sock_of(file) && peer_is_owned(unix_sock_of(file), session);
}

/* Find where the bytes that are written to the private @writer go. */
bool mvx_channel_get(struct mvx_channel *channel, struct file *writer)
{
	channel->pipe = is_pipe(writer) ? igrab(file_inode(writer)) : NULL;
	channel->sk = unix_sock_of(writer) ? unix_peer_get(unix_sock_of(writer)) : NULL;
	return channel->pipe || channel->sk;
}

void mvx_channel_put(struct mvx_channel *channel)
{
	iput(channel->pipe);
	if (channel->sk)
		sock_put(channel->sk);
}

bool mvx_channel_ends_at(const struct mvx_channel *channel, struct file *reader)
{
	return channel->sk ? channel->sk == unix_sock_of(reader) : channel->pipe == file_inode(reader);
}

bool mvx_channel_is_closed(const struct mvx_channel *channel)
{
	return channel->sk ? sock_flag(channel->sk, SOCK_DEAD) : !READ_ONCE(channel->pipe->i_pipe);
}

static size_t peek_pipe(struct pipe_inode_info *pipe, void *to, size_t len)
{
	size_t done = 0, step;

	pipe_lock(pipe);
	for (unsigned int slot = pipe->tail; slot != pipe->head && done < len; slot++) {
		struct pipe_buffer *buffer = pipe_buf(pipe, slot);

		step = min_t(size_t, len - done, buffer->len);
		memcpy(to + done, page_address(buffer->page) + buffer->offset, step);
		done += step;
	}
	pipe_unlock(pipe);
	return done;
}

/* Copy the next bytes that @reader has, up to @len. Returns how many. */
size_t mvx_channel_peek(struct file *reader, void *buffer, size_t len)
{
	struct kvec vec = { buffer, len };
	struct msghdr msg = {};

	if (is_pipe(reader))
		return peek_pipe(reader->private_data, buffer, len);
	return max(kernel_recvmsg(sock_from_file(reader), &msg, &vec, 1, len,
				  MSG_PEEK | MSG_DONTWAIT), 0);
}

/* The same for every pipe, and not exported. */
static const struct file_operations *pipe_fops;

/* From now on @pipe is opened by @guard, or if that is NULL as any other. */
void mvx_pipe_guard(struct inode *pipe, const struct file_operations *guard)
{
	if (guard && pipe->i_fop != guard)
		WRITE_ONCE(pipe_fops, pipe->i_fop);
	/* Whoever finds the guard finds what it stands for. */
	smp_store_release(&pipe->i_fop, guard ?: pipe_fops);
}

/* For a guard that lets @file through. */
int mvx_pipe_open(struct inode *pipe, struct file *file)
{
	replace_fops(file, fops_get(READ_ONCE(pipe_fops)));
	return file->f_op->open(pipe, file);
}
