/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of MVX. They fire on the leader. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM popcorn

#if !defined(_POPCORN_MVX_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _POPCORN_MVX_TRACE_H

#include <linux/tracepoint.h>

/* A thread has waited for its followers. */
TRACE_EVENT(mvx_wait,
	    TP_PROTO(const char *call, int fd, u64 ns),
	    TP_ARGS(call, fd, ns),
	    TP_STRUCT__entry(__string(call, call)
			     __field(int, fd)
			     __field(u64, ns)),
	    TP_fast_assign(__assign_str(call);
			   __entry->fd = fd;
			   __entry->ns = ns;),
	    TP_printk("call=%s fd=%d us=%llu", __get_str(call), __entry->fd,
		      __entry->ns / NSEC_PER_USEC)
);

DECLARE_EVENT_CLASS(mvx_progress,
		    TP_PROTO(u64 session, u32 stream, u64 bytes, unsigned int holds),
		    TP_ARGS(session, stream, bytes, holds),
		    TP_STRUCT__entry(__field(u64, session)
				     __field(u64, bytes)
				     __field(u32, stream)
				     __field(unsigned int, holds)),
		    TP_fast_assign(__entry->session = session;
				   __entry->bytes = bytes;
				   __entry->stream = stream;
				   __entry->holds = holds;),
		    TP_printk("session=%llu stream=%u bytes=%llu holds=%u", __entry->session,
			      __entry->stream, __entry->bytes, __entry->holds)
);

/* A batch is sent, with so many bytes and holds. */
DEFINE_EVENT(mvx_progress, mvx_batch,
	     TP_PROTO(u64 session, u32 stream, u64 bytes, unsigned int holds),
	     TP_ARGS(session, stream, bytes, holds)
);

/* A confirmation has come, and so many bytes and holds are still waiting. */
DEFINE_EVENT(mvx_progress, mvx_confirm,
	     TP_PROTO(u64 session, u32 stream, u64 bytes, unsigned int holds),
	     TP_ARGS(session, stream, bytes, holds)
);

#endif /* _POPCORN_MVX_TRACE_H */

/* From the module's include directory. */
#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH ../mvx/leader
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
