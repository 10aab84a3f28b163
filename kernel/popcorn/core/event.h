/* SPDX-License-Identifier: GPL-2.0 */
/* Events: JSON objects that readers of /dev/popcorn and the kernel log get. */
#ifndef _POPCORN_CORE_EVENT_H
#define _POPCORN_CORE_EVENT_H

#include <linux/sched.h>
#include <linux/uidgid.h>

/**
 * struct event_subject - the process that an event is about
 * @pid: its id in the initial namespace; 0 for an event about the node.
 * @uid: the user who may read the event, beside administrators.
 * @comm: its name.
 */
struct event_subject {
	pid_t pid;
	kuid_t uid;
	char comm[TASK_COMM_LEN];
};

void event_subject_of(struct event_subject *subject, struct task_struct *task);

/*
 * An event is built field by field, in process context. Every function takes a
 * NULL event, which is what a failed allocation gives, and text is escaped, so
 * it may come from a program or a peer. A field that does not fit is left out.
 * @key is NULL for the elements of an array.
 */
struct event;

/*
 * Starts with "time", "kind", "pid", "comm" and a "message" for people.
 * @subject is NULL for an event about the node.
 */
__printf(3, 4)
struct event *event_begin(const char *kind, const struct event_subject *subject,
			  const char *fmt, ...);
__printf(3, 4)
void event_text(struct event *event, const char *key, const char *fmt, ...);
void event_number(struct event *event, const char *key, s64 value);
void event_open_array(struct event *event, const char *key);
void event_open_object(struct event *event, const char *key);
void event_close(struct event *event);
/* Publishes and frees the event. */
void event_end(struct event *event);

#endif /* _POPCORN_CORE_EVENT_H */
