// SPDX-License-Identifier: GPL-2.0
/* sendmmsg() and recvmmsg(), as a series of calls on one message each. */

#include <linux/socket.h>
#include <linux/uaccess.h>

#include "mvx/call.h"
#include "mvx/calls/mmsg.h"
#include "mvx/report.h"
#include "mvx/signal.h"

enum { ARG_FD, ARG_VECTOR, ARG_COUNT, ARG_FLAGS, ARG_TIMEOUT };

long mvx_mmsg(struct mvx_thread *thread)
{
	struct sc_call *call = &thread->call;
	struct mmsghdr __user *entry = u64_to_user_ptr(call->args[ARG_VECTOR]);
	u32 done = 0, count = min_t(u32, call->args[ARG_COUNT], UIO_MAXIOV);
	bool receives = call->row->class == SC_INPUT;
	u32 flags = call->args[ARG_FLAGS];
	long ret = 0;

	if (receives && call->args[ARG_TIMEOUT]) {
		mvx_report_unsupported(thread, call->nr, "recvmmsg",
				       "a timeout is not supported; use SO_RCVTIMEO");
		return -EINVAL;
	}

	while (done < count && !mvx_signal_is_armed(thread)) {
		call->args[1] = (unsigned long)&entry[done].msg_hdr;
		call->args[2] = flags & ~MSG_WAITFORONE;
		sc_select(call, receives ? __NR_recvmsg : __NR_sendmsg);
		ret = mvx_compared_call(thread);
		if (ret >= 0 && put_user(ret, &entry[done].msg_len))
			ret = -EFAULT;
		if (ret < 0)
			break;
		done++;
		if (receives && (flags & MSG_WAITFORONE))
			flags |= MSG_DONTWAIT;
		/* Bytes of a later message must not follow a short send. */
		if (!receives && (ret < call->wanted || ret == SC_MAX_TRANSFER))
			break;
	}
	return done ?: ret;
}
