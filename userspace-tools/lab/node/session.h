/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LAB_SESSION_H
#define LAB_SESSION_H

#include <poll.h>
#include <sys/types.h>

#include "frame.h"

#define MAX_SESSIONS 256
#define SESSION_POLLFDS (3 * MAX_SESSIONS)

void sessions_receive(const struct frame *frame, char *payload);
void sessions_child_exited(pid_t pid, int status);

/* Fills @fds and returns how many; sessions_pump() then acts on poll()'s answer. */
int sessions_watch(struct pollfd *fds);
void sessions_pump(const struct pollfd *fds, int count);

#endif
