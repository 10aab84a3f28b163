/* SPDX-License-Identifier: GPL-2.0 */
/* The end of a session. */
#ifndef _POPCORN_MVX_STOP_H
#define _POPCORN_MVX_STOP_H

#include "mvx/thread.h"

void mvx_kill_stream(struct mvx_stream *stream);
bool mvx_stop_begin(struct mvx_session *session);
void mvx_stop_end(struct mvx_session *session, int exit_code);
void mvx_stop_quietly(struct mvx_session *session);
void mvx_stop_if_done(struct mvx_session *session);
bool mvx_fail_begin(struct mvx_session *session);
void mvx_fail_end(struct mvx_session *session, u32 option, const char *kind, int exit_code);

__printf(4, 5)
void __mvx_lose(struct mvx_session *session, const struct link *link, u32 option,
		const char *fmt, ...);
/* This variant cannot go on. */
#define mvx_lose(session, ...)		__mvx_lose(session, NULL, 0, __VA_ARGS__)
/* The one at @link cannot, through no fault of the program. */
#define mvx_lose_peer(session, link, ...) \
	__mvx_lose(session, link, POPCORN_MVX_CONTINUE, __VA_ARGS__)
/* This follower cannot, and an attack could be the cause. */
#define mvx_suspect(session, ...)	__mvx_lose(session, NULL, POPCORN_MVX_REPORT, __VA_ARGS__)

void mvx_lose_silent_peer(struct mvx_session *session, const struct link *link);
int mvx_out_of_memory(struct mvx_thread *thread);
void mvx_stream_retire(struct mvx_stream *stream);

#endif /* _POPCORN_MVX_STOP_H */
