// SPDX-License-Identifier: GPL-2.0
/* Taking a call's outputs from the window, and giving them to the program. */

#include <linux/file.h>
#include <linux/net.h>
#include <linux/poll.h>
#include <linux/uaccess.h>
#include <net/sock.h>
/* This one needs the others first. */
#include <linux/eventpoll.h>

#include "syscall/abi/abi.h"
#include "syscall/call.h"

static bool was_written(enum sc_when when, long ret)
{
	switch (when) {
	case SC_ON_SUCCESS:
		return ret >= 0;
	case SC_ON_POSITIVE:
		return ret > 0;
	case SC_ON_INTERRUPT:
		return ret == -EINTR || sc_interrupted(ret);
	case SC_ON_OVERFLOW:
		return ret >= 0 || ret == -EOVERFLOW;
	default:
		return true;
	}
}

/* With MSG_TRUNC, TCP counts the bytes that it drops and writes none. */
static bool discards_input(const struct sc_call *call)
{
	struct socket *sock;
	bool discards;
	int err;

	if (!(sc_msg_flags(call) & MSG_TRUNC))
		return false;
	sock = sockfd_lookup(call->args[0], &err);
	if (!sock)
		return false;
	discards = sk_is_tcp(sock->sk);
	sockfd_put(sock);
	return discards;
}

static u32 written_length(const struct sc_call *call,
			  const struct sc_output *output, long ret)
{
	if (!was_written(output->when, ret))
		return 0;
	if (output->length)
		return min(READ_ONCE(*output->length), output->size);
	if (output->used && output->when == SC_ON_OVERFLOW && ret < 0)
		return output->header;
	if (output->used)
		return min_t(size_t, output->header + output->used(output->buffer), output->size);
	if (!output->unit)
		return output->size;
	if (ret < 0 || discards_input(call))
		return 0;
	ret = min_t(u64, ret, (output->size - output->header) / output->unit);
	return output->header + ret * output->unit;
}

static void pack_epoll_events(void *buffer, unsigned int count)
{
	const struct epoll_event *from = buffer;
	struct sc_epoll_event *to = buffer;
	struct epoll_event event;

	while (count--) {
		event = *from++;
		*to++ = (struct sc_epoll_event){ (__force u32)event.events, event.data };
	}
}

/* Out of line, so that other calls have no such structs to clear. */
static noinline void pack_output(const struct sc_output *output, u32 len)
{
	struct semid64_ds semid __uninitialized;
	struct stat native __uninitialized;

	if (output->kind == SC_STAT) {
		memcpy(&native, output->buffer, sizeof(native));
		sc_stat_pack(output->buffer, &native);
	} else if (output->kind == SC_SEMID_DS) {
		memcpy(&semid, output->buffer, sizeof(semid));
		sc_semid_pack(output->buffer, &semid);
	} else if (output->kind == SC_EPOLL_EVENTS) {
		pack_epoll_events(output->buffer, len / output->unit);
	}
}

/**
 * sc_collect - find what the native handler wrote, and make it ISA-neutral
 * @call: a call that has run.
 * @ret: its result.
 * @bytes: filled in, for each output.
 *
 * Return: the ISA-neutral result.
 */
long sc_collect(struct sc_call *call, long ret, struct sc_bytes *bytes)
{
	for (int i = 0; i < call->nr_outputs; i++) {
		const struct sc_output *output = &call->outputs[i];

		bytes[i].data = output->buffer;
		bytes[i].len = written_length(call, output, ret);
		if (bytes[i].len && output->kind != SC_MEMORY && output->kind != SC_IOVEC)
			pack_output(output, bytes[i].len);
	}

	if ((call->row->flags & SC_RET_OFLAGS) && ret >= 0)
		return sc_oflags_pack(ret);
	return ret;
}

/* Whether outputs from another node fit this call. Returns 0 or -EPROTO. */
int sc_check_outputs(const struct sc_call *call, const struct sc_bytes *bytes,
		     unsigned int count)
{
	int i;

	if (count != call->nr_outputs)
		return -EPROTO;
	for (i = 0; i < count; i++) {
		const struct sc_output *output = &call->outputs[i];
		u32 unit = output->length || output->used ? 1 : output->unit ?: output->size;

		if (bytes[i].len && (bytes[i].len > output->size || bytes[i].len % unit))
			return -EPROTO;
	}
	return 0;
}

static int put_segments(const struct sc_output *output, const struct sc_bytes *bytes)
{
	struct iov_iter iter;

	iov_iter_init(&iter, ITER_DEST, output->target.kernel, output->nr_segs, bytes->len);
	return !copy_to_iter_full(bytes->data, bytes->len, &iter);
}

static int put_epoll_events(const struct sc_output *output, const struct sc_bytes *bytes)
{
	struct epoll_event __user *to = output->target.user;
	const struct sc_epoll_event *from = bytes->data;
	unsigned int count = bytes->len / sizeof(*from);

	for (; count && to; count--, from++)
		to = epoll_put_uevent((__force __poll_t)from->events, from->key, to);
	return !to;
}

static noinline int put_siginfo(const struct sc_output *output, const struct sc_bytes *bytes)
{
	union {
		kernel_siginfo_t kernel;
		siginfo_t user;
	} info;

	memset(&info, 0, sizeof(info));
	memcpy(&info.kernel, bytes->data, sizeof(info.kernel));
	return copy_to_sockptr(output->target, &info, sizeof(info));
}

static noinline int put_stat(const struct sc_output *output, const struct sc_bytes *bytes)
{
	struct stat native;

	sc_stat_unpack(&native, bytes->data);
	return copy_to_sockptr(output->target, &native, sizeof(native));
}

static noinline int put_semid(const struct sc_output *output, const struct sc_bytes *bytes)
{
	struct semid64_ds semid;

	sc_semid_unpack(&semid, bytes->data);
	return copy_to_sockptr(output->target, &semid, sizeof(semid));
}

/* Returns 0 unless the program's memory could not be written. */
static int put_output(const struct sc_output *output, const struct sc_bytes *bytes)
{
	switch (output->kind) {
	case SC_IOVEC:
		return put_segments(output, bytes);
	case SC_EPOLL_EVENTS:
		return put_epoll_events(output, bytes);
	case SC_SIGINFO:
		return put_siginfo(output, bytes);
	case SC_STAT:
		return put_stat(output, bytes);
	case SC_SEMID_DS:
		return put_semid(output, bytes);
	default:
		return copy_to_sockptr(output->target, bytes->data, bytes->len);
	}
}

/**
 * sc_apply - give the program what a call wrote
 * @call: a captured call.
 * @ret: the ISA-neutral result.
 * @bytes: from sc_collect(), or checked by sc_check_outputs().
 *
 * Return: the result that the program gets.
 */
long sc_apply(const struct sc_call *call, long ret, const struct sc_bytes *bytes)
{
	if (ret >= 0 && (call->row->flags & SC_RET_OFLAGS))
		ret = sc_oflags_unpack(ret);
	for (int i = 0; i < call->nr_outputs; i++) {
		if (!bytes[i].len || !put_output(&call->outputs[i], &bytes[i]))
			continue;
		/* Native calls do not let a timeout that is read-only fail them. */
		if (call->outputs[i].when != SC_ALWAYS)
			ret = -EFAULT;
	}
	return ret;
}
