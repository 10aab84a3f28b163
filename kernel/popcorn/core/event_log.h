/* SPDX-License-Identifier: GPL-2.0 */
/* The events that are kept for readers of /dev/popcorn. */
#ifndef _POPCORN_CORE_EVENT_LOG_H
#define _POPCORN_CORE_EVENT_LOG_H

#include <linux/seq_buf.h>
#include <linux/sizes.h>
#include <linux/time64.h>
#include <linux/uidgid.h>
#include <linux/wait.h>

#define EVENT_MAX_SIZE		8192
#define EVENT_LOG_SIZE		SZ_2M
#define EVENT_LOG_ACCOUNTS	128

/**
 * struct event_cursor - a reader's place in the log
 * @seq: the lowest sequence number that it has not passed.
 * @uid: the user whose events it sees.
 * @admin: it sees everyone's.
 */
struct event_cursor {
	unsigned long seq;
	kuid_t uid;
	bool admin;
};

/* Woken for each new event. */
extern struct wait_queue_head event_log_readers;

/* Writes the "time" field. */
void event_put_time(struct seq_buf *json, const struct timespec64 *time);
/* @fields is a JSON object without its braces. */
void event_log_add(kuid_t uid, bool divergence, const char *fields);
unsigned long event_log_end(void);
bool event_log_has_next(struct event_cursor *cursor);
/* @line has room for POPCORN_EVENT_LINE_MAX bytes. Returns 0 at the end. */
size_t event_log_next(struct event_cursor *cursor, char *line);
void event_log_exit(void);

#endif /* _POPCORN_CORE_EVENT_LOG_H */
