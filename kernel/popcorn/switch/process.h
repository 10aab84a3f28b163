/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One address space on one of its two nodes.
 *
 * The locks, in order:
 *
 *	sw_group.changing
 *	sw_process.connecting
 *	sw_process.layout
 *	the mmap lock, or a VMA's
 *	sw_process.lock
 *
 * The link's receiver takes the last one alone. So its holder never waits for
 * the peer, for I/O or for user space.
 */
#ifndef _POPCORN_SWITCH_PROCESS_H
#define _POPCORN_SWITCH_PROCESS_H

#include <linux/popcorn_pager.h>
#include <linux/rwsem.h>
#include <linux/wait.h>
#include <linux/xarray.h>

#include "link/link.h"
#include "switch/clock.h"
#include "switch/group.h"
#include "switch/switch.h"

/**
 * struct sw_process - home's or the shadow's half of an address space
 * @pager: the kernel's side.
 * @ref: held by the address space, by threads, and while there is a @link.
 * @is_shadow: which half.
 * @mm: set once, with a reference to the structure alone.
 * @group: the thread group that made it. A vfork child is of another.
 * @image: its binary.
 * @base: where that is; 0 until a thread has left home.
 * @connecting: at home, held while a shadow is made or ended.
 * @layout: at home, held for writing while mappings change, and for reading
 *	    while pages leave.
 * @wait: for a change in anything that follows.
 * @lock: covers all that follows, and orders the messages.
 * @link: to the other half, or NULL.
 * @id: home's name for the pairing.
 * @ready: the shadow has started.
 * @reason: why there is no @link any more.
 * @outbox: the message being built; it is empty whenever @lock is free.
 * @outbox_len: of its records.
 * @congested: the link had too much left to send after the last message.
 * @pages: each &struct sw_page, by index.
 * @travellers: the pages that move with their threads.
 * @nr_travellers: how many.
 * @loans: the shared pages that are away, oldest first.
 * @nr_records: how many have come.
 * @has_leased: at home, the shadow may have copies that @pages does not list.
 * @faults: each &struct sw_fault.
 * @forgetting: at home, a FORGET has no answer yet.
 * @threads: each &struct sw_thread, by id.
 * @next_thread: for their ids.
 * @has_shared_files: at home, an mprotect() could ground the process.
 * @grounded: a mapping cannot be lent, so no thread may leave.
 * @stats: @total_ms and @remote_ms are not kept here.
 * @on_ns: the time spent switching, less the present stretch.
 * @on_since: when that stretch began, or 0.
 * @away_ns: the same for the time with a thread away.
 * @away_since: see @away_ns.
 * @inputs: counted without the lock.
 * @remote_inputs: the same. A shadow counts what it has not told home yet.
 * @sockets: descriptors that input has come from. Only a hint.
 * @open: what a shadow was asked to be.
 * @is_mapped: a shadow has its code in place.
 * @errands: what a shadow's first task is to do.
 * @clock: a shadow's view of home's clocks.
 */
struct sw_process {
	struct popcorn_pager pager;
	struct kref ref;
	bool is_shadow;
	struct mm_struct *mm;
	struct sw_group *group;
	struct sw_image *image;
	unsigned long base;
	struct mutex connecting;
	struct rw_semaphore layout;
	wait_queue_head_t wait;

	struct mutex lock;
	struct link *link;
	u32 id;
	bool ready;
	char reason[POPCORN_REASON_SIZE];
	void *outbox;
	size_t outbox_len;
	bool congested;

	struct xarray pages;
	struct list_head travellers;
	unsigned int nr_travellers;
	struct list_head loans;
	u64 nr_records;
	bool has_leased;
	struct list_head faults;
	bool forgetting;

	struct xarray threads;
	u32 next_thread;
	bool has_shared_files;
	bool grounded;

	struct switch_status stats;
	u64 on_ns;
	u64 on_since;
	u64 away_ns;
	u64 away_since;
	atomic64_t inputs;
	atomic64_t remote_inputs;
	DECLARE_BITMAP(sockets, SW_KNOWN_SOCKETS);

	struct sw_open *open;
	bool is_mapped;
	struct list_head errands;
	struct sw_clock clock;
};

static inline struct sw_process *sw_process_of(struct mm_struct *mm)
{
	struct popcorn_pager *pager = mm_popcorn_pager(mm);

	return pager ? container_of(pager, struct sw_process, pager) : NULL;
}

/* process.c */
struct sw_process *sw_process_new(struct sw_group *group, struct sw_image *image);
int sw_process_attach(struct sw_process *process, struct mm_struct *mm);
struct sw_process *sw_process_obtain(struct sw_group *group, struct sw_image *image,
				     struct mm_struct *mm);
struct sw_process *sw_process_get(struct sw_process *process);
void sw_process_put(struct sw_process *process);
void sw_process_set_on(struct sw_process *process, bool on);

/* pairing.c */
int sw_other_node(const struct sw_process *process);
int sw_connect(struct sw_process *process);
int sw_pair(struct sw_process *process, struct link *link);
struct sw_process *sw_find_pairing(struct link *link, const struct sw_header *header);
void sw_disconnect(struct sw_process *process);
void sw_closed(struct sw_process *process, const struct sw_close *close);
__printf(2, 3) void sw_fail_locked(struct sw_process *process, const char *fmt, ...);
__printf(2, 3) void sw_fail(struct sw_process *process, const char *fmt, ...);
void sw_fail_by_signal(struct sw_process *process, int signr);
void sw_link_down(struct link *link);
void sw_pairing_exit(void);

/* message.c */
#define SW_OUTBOX_SIZE	(sizeof(struct sw_header) + SW_PAGE_BATCH + SW_MAX_BODY)

struct sw_record *sw_begin_record(struct sw_process *process, u32 thread);
void sw_end_record(struct sw_process *process, const struct sw_record *record);
void sw_send(struct sw_process *process, enum sw_type type, u32 thread,
	     const void *body, size_t len);
void sw_flush(struct sw_process *process, u32 thread);
void sw_wait_for_room(struct sw_process *process);
void sw_refuse(struct link *link, u32 id, const char *reason);

/* shadow.c */
int sw_launch_shadow(struct link *link, u32 id, const struct sw_open *open, size_t len);
int sw_add_errand(struct sw_process *process, enum sw_type type, u32 thread,
		  const struct sw_want *want);
struct sw_thread *sw_order_thread(struct sw_process *process, u32 id,
				  const struct sw_arrival *arrival);
void sw_drop_errands(struct sw_process *process);

#endif /* _POPCORN_SWITCH_PROCESS_H */
