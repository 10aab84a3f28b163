// SPDX-License-Identifier: GPL-2.0
/* Walking the SCM_RIGHTS of a captured message. */

#include <linux/socket.h>

#include "syscall/rights.h"

/* Visits them all, and returns whether @visit was true of any. */
bool sc_visit_passed_fds(const struct sc_call *call, bool (*visit)(void *context, int fd),
			 void *context)
{
	const struct sc_bytes *control = &call->control;
	struct msghdr msg = { .msg_control = (void *)control->data, .msg_controllen = control->len };
	struct cmsghdr *cmsg;
	bool any = false;

	for_each_cmsghdr(cmsg, &msg) {
		const int *fds = CMSG_DATA(cmsg);

		if (!CMSG_OK(&msg, cmsg))
			break;
		if (cmsg->cmsg_level != SOL_SOCKET || cmsg->cmsg_type != SCM_RIGHTS)
			continue;
		for (size_t i = 0; i < (cmsg->cmsg_len - sizeof(*cmsg)) / sizeof(*fds); i++)
			any |= visit(context, fds[i]);
	}
	return any;
}
