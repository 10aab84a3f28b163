// SPDX-License-Identifier: GPL-2.0
/*
 * A call must have room for all that Linux would move. It should have little more:
 * programs offer huge buffers for a few bytes, and offer the same bytes again and
 * again to a socket that takes a few.
 */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/pipe_fs_i.h>
#include <net/sock.h>

#include "mvx/leader/policy/room.h"
#include "mvx/limits.h"

static size_t pipe_size(const struct file *file)
{
	const struct pipe_inode_info *pipe = file->private_data;

	return READ_ONCE(pipe->max_usage) * PAGE_SIZE;
}

static size_t room_to_read(const struct sc_call *call, struct file *file)
{
	const struct socket *sock = sock_from_file(file);
	const struct inode *inode = file_inode(file);

	/* The file may grow, by the tree's deferred writes among others. */
	if (S_ISREG(inode->i_mode))
		return i_size_read(inode) + MVX_MAX_HELD_BYTES;
	if (S_ISFIFO(inode->i_mode))
		return pipe_size(file);
	if (!sock || (sc_msg_flags(call) & (MSG_WAITALL | MSG_TRUNC)))
		return SIZE_MAX;
	/* The largest datagram, whose sender's buffer is its limit, is smaller than the last. */
	return max3(2UL * READ_ONCE(sock->sk->sk_rcvbuf), 1UL * READ_ONCE(sock->sk->sk_rcvlowat),
		    1UL * SC_MAX_KEPT_WINDOW - SC_MAX_BUFFER);
}

static size_t room_to_write(const struct sc_call *call, struct file *file)
{
	const struct socket *sock = sock_from_file(file);

	if (!(file->f_flags & O_NONBLOCK) && !(sc_msg_flags(call) & MSG_DONTWAIT))
		return SIZE_MAX;
	if (S_ISFIFO(file_inode(file)->i_mode))
		return max(pipe_size(file), MVX_MIN_WRITE_ROOM);
	if (sock && sock->type == SOCK_STREAM)
		return max(2UL * READ_ONCE(sock->sk->sk_sndbuf), MVX_MIN_WRITE_ROOM);
	return SIZE_MAX;
}

/* @call has been captured once. Returns a multiple of SC_MAX_BUFFER. */
size_t mvx_room_for(const struct sc_call *call)
{
	bool has_fd = call->row->args[0].kind == SC_FD;
	struct file *file __free(fput) = has_fd ? fget(call->args[0]) : NULL;
	size_t room = has_fd ? 0 : SIZE_MAX;

	if (file)
		room = sc_payload(call) ? room_to_write(call, file) : room_to_read(call, file);
	return round_up(clamp(room, 1, call->wanted), SC_MAX_BUFFER);
}
