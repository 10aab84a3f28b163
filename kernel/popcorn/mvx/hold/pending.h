/* SPDX-License-Identifier: GPL-2.0 */
/* A session's held effects that one of its own calls could miss. */
#ifndef _POPCORN_MVX_HOLD_PENDING_H
#define _POPCORN_MVX_HOLD_PENDING_H

#include <linux/fs.h>
#include <linux/hashtable.h>

#include "mvx/hold/hold.h"

#define MVX_APPEND_BITS	6
#define MVX_POLLED_BITS	15

/**
 * struct mvx_pending - the holds of all streams that have a key
 * @lock: covers all but the last four. A stream's lock comes first.
 * @list: oldest first.
 * @count: how many.
 * @last: the number of the newest.
 * @nr_stored: how many of them are writes to files.
 * @nr_polled: how many ends could show in an epoll set.
 * @ends: by key.
 * @wait: for holds to go.
 * @blocked: the streams whose workers wait for that too.
 * @watches_files: the tree uses inotify.
 * @lost: one of its writes has failed after it returned.
 * @appends: by the hash of a file, the calls that are appending to it.
 * @polled: a bit for the hash of each key that has ever been in one of its epoll sets.
 */
struct mvx_pending {
	spinlock_t lock;	/* see above */
	struct list_head list;
	unsigned int count;
	u64 last;
	unsigned int nr_stored;
	unsigned int nr_polled;
	DECLARE_HASHTABLE(ends, 8);
	wait_queue_head_t wait;
	struct list_head blocked;
	bool watches_files;
	bool lost;
	atomic_t appends[BIT(MVX_APPEND_BITS)];
	DECLARE_BITMAP(polled, BIT(MVX_POLLED_BITS));
};

/**
 * struct mvx_backlog - what is pending at one file
 * @count: the holds that are on their way to it.
 * @bytes: their payloads.
 * @file_end: the size that they bring a log to, or 0.
 * @ends: one of them is a close or a shutdown.
 * @foreign: one of them is another stream's.
 * @shows: polling the file could tell that something is missing.
 * @any: something is on its way to it, or from it.
 */
struct mvx_backlog {
	unsigned int count;
	size_t bytes;
	loff_t file_end;
	bool ends;
	bool foreign;
	bool shows;
	bool any;
};

void mvx_pending_init(struct mvx_pending *pending);

static inline bool mvx_any_pending(const struct mvx_holds *holds)
{
	return READ_ONCE(holds->pending->count);
}

/* The stream's next output comes after all that the tree has made. The caller has the turn. */
static inline void mvx_follow_pending(struct mvx_holds *holds)
{
	if (mvx_any_pending(holds))
		holds->follows = READ_ONCE(holds->pending->last);
}

static inline atomic_t *mvx_appends_to(struct mvx_pending *pending, const struct file *file)
{
	return &pending->appends[hash_ptr(file_inode(file), MVX_APPEND_BITS)];
}

/* No pointer is as small as this. The ports are in host order. */
static inline unsigned long mvx_port_key(u8 protocol, u16 own, u16 peers)
{
	return (unsigned long)protocol << 32 | (unsigned long)own << 16 | peers;
}

unsigned long mvx_key(struct file *file);
bool mvx_may_be_loopback(const struct sock *sk);
struct mvx_backlog mvx_backlog_at(const struct mvx_holds *holds, unsigned long key);
bool mvx_is_sole_user(const struct mvx_output *output, unsigned long to);

void mvx_pending_add(struct mvx_hold *hold);
void mvx_pending_remove(struct mvx_hold *hold);
void mvx_pending_set_stuck(struct mvx_holds *holds, bool stuck);
bool mvx_pending_are_done(struct mvx_pending *pending, u64 last);
bool mvx_pending_block(struct mvx_holds *holds, u64 last);
int mvx_pending_wait(const struct mvx_holds *holds, unsigned long blocked_on);

void mvx_note_polled(struct mvx_pending *pending, struct file *file);
void mvx_note_unpolled(struct mvx_pending *pending, struct file *file);

#endif /* _POPCORN_MVX_HOLD_PENDING_H */
