// SPDX-License-Identifier: GPL-2.0
/* Capturing structs that hold pointers, or whose layout depends on the ISA. */

#include <linux/poll.h>
#include <linux/signal.h>
#include <linux/uaccess.h>

#include "syscall/abi/abi.h"
#include "syscall/capture/capture.h"

/* An output of @size native bytes, which are @neutral_size on the wire. */
static struct sc_output *add_converted(struct sc_call *call, int i, size_t size,
				       size_t neutral_size)
{
	void *buffer = sc_take_out(call, size);
	struct sc_output *output;

	if (!buffer)
		return NULL;
	/* waitid() sets only some members. Arrays are written whole. */
	if (sc_arg(call, i)->kind != SC_EPOLL_EVENTS)
		memset(buffer, 0, size);
	sc_add_field(call, i, 1 + neutral_size, NULL, 0);
	sc_point_at(call, i, buffer);
	output = sc_add_output(call, buffer, neutral_size, sc_pointer(call, i));
	output->kind = sc_arg(call, i)->kind;
	return output;
}

int sc_capture_stat(struct sc_call *call, int i)
{
	if (!add_converted(call, i, sizeof(struct stat), sizeof(struct sc_stat)))
		return -ENOBUFS;
	return 0;
}

int sc_capture_fdset(struct sc_call *call, int i)
{
	u64 bits = call->run_args[sc_arg(call, i)->ref];
	unsigned long *in, *out;
	size_t size;

	if (bits > SC_MAX_BUFFER * BITS_PER_BYTE)
		return -EINVAL;
	size = BITS_TO_LONGS(bits) * sizeof(long);
	in = sc_take_in(call, size);
	out = sc_take_out(call, size);
	if (!in || !out)
		return -ENOBUFS;
	if (copy_from_sockptr(in, sc_pointer(call, i), size))
		return -EFAULT;
	if (bits)
		in[BIT_WORD(bits - 1)] &= BITMAP_LAST_WORD_MASK(bits);
	memcpy(out, in, size);

	sc_add_field(call, i, 1 + size, in, size);
	sc_add_output(call, out, size, sc_pointer(call, i));
	sc_point_at(call, i, out);
	return 0;
}

int sc_capture_sigset_pair(struct sc_call *call, int i)
{
	struct {
		sigset_t __user *set;
		size_t size;
	} *pair = sc_take_in(call, sizeof(*pair));
	sigset_t *set = sc_take_in(call, sizeof(*set));

	if (!pair || !set)
		return -ENOBUFS;
	if (copy_from_sockptr(pair, sc_pointer(call, i), sizeof(*pair)))
		return -EFAULT;

	/* A pair without a set means what no pair means. */
	if (!pair->set) {
		sc_add_field(call, i, SC_POINTER_NULL, NULL, 0);
		call->run_args[i] = 0;
		return 0;
	}
	if (pair->size != sizeof(*set))
		return -EINVAL;
	if (copy_from_user(set, pair->set, sizeof(*set)))
		return -EFAULT;
	pair->set = sc_user_view(call, set);
	sc_add_field(call, i, 1 + sizeof(*set), set, sizeof(*set));
	sc_point_at(call, i, pair);
	return 0;
}

static void add_cookie(struct sc_call *call, int i, u64 value, void *at)
{
	call->cookie = value;
	call->cookie_at = memset(at, 0, sizeof(value));
	sc_add_field(call, i, value, NULL, 0)->cookie = true;
}

/* The last argument of epoll_ctl(epoll_fd, op, fd, event). */
int sc_capture_epoll_event(struct sc_call *call, int i)
{
	struct epoll_event *event = sc_take_in(call, sizeof(*event));

	if (!event)
		return -ENOBUFS;
	if (copy_from_sockptr(event, sc_pointer(call, i), sizeof(*event)))
		return -EFAULT;

	sc_add_field(call, i, 1 + sizeof(event->events), event, sizeof(event->events));
	add_cookie(call, i, event->data, (void *)event + offsetof(struct epoll_event, data));
	sc_point_at(call, i, event);
	return 0;
}

int sc_capture_epoll_events(struct sc_call *call, int i)
{
	u64 *count = &call->run_args[sc_arg(call, i)->ref];
	struct sc_output *output;

	if ((s64)*count <= 0)
		return -EFAULT;
	*count = min_t(u64, *count, SC_MAX_EPOLL_EVENTS);
	output = add_converted(call, i, *count * sizeof(struct epoll_event),
			       *count * sizeof(struct sc_epoll_event));
	if (!output)
		return -ENOBUFS;
	output->unit = sizeof(struct sc_epoll_event);
	return 0;
}

int sc_capture_sigevent(struct sc_call *call, int i)
{
	struct sigevent user, *event = sc_take_in(call, sizeof(*event));

	if (!event)
		return -ENOBUFS;
	if (copy_from_sockptr(&user, sc_pointer(call, i), sizeof(user)))
		return -EFAULT;

	call->cookie = (unsigned long)user.sigev_value.sival_ptr;
	memset(event, 0, sizeof(*event));
	event->sigev_notify = user.sigev_notify;
	if (user.sigev_notify != SIGEV_NONE)
		event->sigev_signo = user.sigev_signo;
	if (user.sigev_notify & SIGEV_THREAD_ID)
		event->sigev_notify_thread_id = user.sigev_notify_thread_id;
	sc_add_field(call, i, 1 + sizeof(*event), event, sizeof(*event));
	sc_point_at(call, i, event);
	return 0;
}

int sc_capture_siginfo(struct sc_call *call, int i)
{
	siginfo_t user, *info;

	if (sc_arg(call, i)->access & SC_WRITES) {
		if (!add_converted(call, i, sizeof(*info), sizeof(kernel_siginfo_t)))
			return -ENOBUFS;
		return 0;
	}

	info = sc_take_in(call, sizeof(*info));
	if (!info)
		return -ENOBUFS;
	if (copy_from_sockptr(&user, sc_pointer(call, i), sizeof(user)))
		return -EFAULT;

	memset(info, 0, sizeof(*info));
	info->si_signo = user.si_signo;
	info->si_errno = user.si_errno;
	info->si_code = user.si_code;
	info->si_pid = user.si_pid;
	info->si_uid = user.si_uid;
	sc_add_field(call, i, 1 + sizeof(*info), info, offsetof(siginfo_t, si_value));
	add_cookie(call, i, (unsigned long)user.si_ptr, &info->si_value);
	sc_point_at(call, i, info);
	return 0;
}

int sc_capture_semid_ds(struct sc_call *call, int i)
{
	struct semid64_ds user, *set;

	if (sc_arg(call, i)->access & SC_WRITES) {
		if (!add_converted(call, i, sizeof(*set), sizeof(struct sc_semid_ds)))
			return -ENOBUFS;
		return 0;
	}

	set = sc_take_in(call, sizeof(*set));
	if (!set)
		return -ENOBUFS;
	if (copy_from_sockptr(&user, sc_pointer(call, i), sizeof(user)))
		return -EFAULT;

	memset(set, 0, sizeof(*set));
	set->sem_perm.uid = user.sem_perm.uid;
	set->sem_perm.gid = user.sem_perm.gid;
	set->sem_perm.mode = user.sem_perm.mode;
	sc_add_field(call, i, 1 + sizeof(set->sem_perm), set, sizeof(set->sem_perm));
	sc_point_at(call, i, set);
	return 0;
}
