// SPDX-License-Identifier: GPL-2.0
/*
 * A server may log how it was built, which differs between the ISAs. With this rule the leader's
 * line goes out. It applies only until the tree first takes input from a socket, so a remote
 * attacker has had no way in.
 */

#include <linux/fs.h>
#include <net/sock.h>

#include "mvx/tolerate/banner.h"
#include "mvx/tolerate/relaxed.h"

#define STDOUT_FILENO	1
#define STDERR_FILENO	2

/* Whether @ours, which is @call, and @theirs are writes that differ in their bytes alone. */
bool mvx_is_same_write(const struct sc_call *call, const struct mvx_point *ours,
		       const struct mvx_point *theirs, u32 *their_len)
{
	const struct sc_field *payload = sc_payload(call);

	if (ours->fields != call->fields || ours->id != theirs->id ||
	    ours->nr_fields != theirs->nr_fields || !mvx_is_plain_write(call))
		return false;
	for (int i = 0; i < ours->nr_fields; i++) {
		const struct sc_field *own = &ours->fields[i], *other = &theirs->fields[i];
		bool is_length = own->arg == call->row->args[payload->arg].ref && own->arg;

		if (own->arg != other->arg || own->kind != other->kind)
			return false;
		if (own == payload)
			*their_len = other->len;
		else if (other->len || (!is_length && own->value != other->value))
			return false;
	}
	return true;
}

/* Whether a write to @file is short, and goes where messages do. */
bool mvx_is_log(const struct sc_call *call, struct file *file)
{
	const struct socket *sock = sock_from_file(file);
	int fd = call->args[0];

	if (call->wanted > MVX_MAX_BANNER_WRITE)
		return false;
	if (sock)
		return sock->sk->sk_family == AF_UNIX;
	return fd == STDOUT_FILENO || fd == STDERR_FILENO || (file->f_flags & O_APPEND);
}
