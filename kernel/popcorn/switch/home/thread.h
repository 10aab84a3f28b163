/* SPDX-License-Identifier: GPL-2.0 */
/* The lifetime of a thread's state at home, and calling threads back. */
#ifndef _POPCORN_SWITCH_HOME_THREAD_H
#define _POPCORN_SWITCH_HOME_THREAD_H

#include "switch/home/home.h"

struct sw_home_thread *sw_home_thread_new(struct sw_group *group);
void sw_home_thread_free(struct sw_home_thread *thread);
void sw_home_thread_leave(struct sw_home_thread *thread);
void sw_home_thread_unpin_poll(struct sw_home_thread *thread);
void sw_home_thread_set_away(struct sw_home_thread *thread, bool away);

void sw_call_home(struct sw_process *process, bool interrupt);
int sw_gather(struct sw_process *process);

#endif /* _POPCORN_SWITCH_HOME_THREAD_H */
