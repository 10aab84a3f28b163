/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The arbiter: how a compared call runs on each side. A function that returns
 * -EINTR for no reason of its own does so because the thread is being killed.
 */
#ifndef _POPCORN_MVX_ARBITER_H
#define _POPCORN_MVX_ARBITER_H

#include "mvx/stream.h"

/* dispatch.c: both sides */
long mvx_syscall(struct pt_regs *regs, int nr, bool compat);
int mvx_meet_at_call(struct mvx_thread *thread, bool wait);
long mvx_compared_call(struct mvx_thread *thread);
int mvx_agree(struct mvx_thread *thread, const struct mvx_point *point);
int mvx_announce(struct mvx_thread *thread, const struct mvx_point *point);

/* leader.c */
long mvx_lead(struct mvx_thread *thread, bool *more);
int mvx_lead_point(struct mvx_thread *thread, const struct mvx_point *point, bool wait);
int mvx_write_result(struct mvx_thread *thread, long ret, u32 flags,
		     const struct sc_bytes *outputs, unsigned int count);

/* follower.c */
long mvx_follow(struct mvx_thread *thread, bool *more);
int mvx_follow_point(struct mvx_thread *thread, const struct mvx_point *point);
const struct mvx_record *mvx_expect(struct mvx_thread *thread, enum mvx_record_type type);
const struct mvx_record *mvx_wait_for_call(struct mvx_thread *thread,
					   const struct mvx_point *point);
int mvx_out_of_step(struct mvx_thread *thread);

/* directory.c */
long mvx_getdents(struct mvx_thread *thread);

/* memory.c */
long mvx_mmap(struct mvx_thread *thread);
long mvx_mprotect(struct mvx_thread *thread);

/* mmsg.c */
long mvx_mmsg(struct mvx_thread *thread);

/* select.c */
long mvx_select(struct mvx_thread *thread);

/* robust.c */
void mvx_abandon_locks(struct mvx_thread *thread);

/* process.c */
long mvx_lead_clone(struct mvx_thread *thread);
int mvx_follow_fork(struct mvx_thread *thread, const struct mvx_record *record);
long mvx_exit_call(struct mvx_thread *thread);

/* exec_leader.c, exec_follower.c and image.c */
int mvx_lead_exec(struct mvx_thread *thread, struct linux_binprm *bprm);
int mvx_follow_exec(struct mvx_thread *thread, const struct mvx_record *record);
int mvx_follower_commits_exec(struct mvx_thread *thread, struct linux_binprm *bprm);
void mvx_launch_follower(struct mvx_session *session);
bool mvx_is_native_image(const struct linux_binprm *bprm);
void mvx_prepare_image(struct mvx_thread *thread);

#endif /* _POPCORN_MVX_ARBITER_H */
