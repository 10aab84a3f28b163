// SPDX-License-Identifier: GPL-2.0
/* Sending messages, and checking and handing on those that come. */

#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "switch/page.h"

#define TO_SHADOW	BIT(true)
#define TO_HOME		BIT(false)

static const struct {
	u8 ways;
	bool has_tail;
	u32 size;
} types[SW_NR_TYPES] = {
	[SW_MSG_PAGES]		= { TO_SHADOW | TO_HOME },
	[SW_MSG_WANT]		= { TO_SHADOW | TO_HOME, false, sizeof(struct sw_want) },
	[SW_MSG_CLOSE]		= { TO_SHADOW | TO_HOME, false, sizeof(struct sw_close) },
	[SW_MSG_OPEN]		= { TO_SHADOW, true, sizeof(struct sw_open) },
	[SW_MSG_ARRIVE]		= { TO_SHADOW, false, sizeof(struct sw_arrival) },
	[SW_MSG_RESULT]		= { TO_SHADOW, true, sizeof(struct sw_result) },
	[SW_MSG_DENY]		= { TO_SHADOW, false, sizeof(struct sw_denial) },
	[SW_MSG_COME_HOME]	= { TO_SHADOW },
	[SW_MSG_END]		= { TO_SHADOW },
	[SW_MSG_FORGET]		= { TO_SHADOW, false, sizeof(struct sw_want) },
	[SW_MSG_READY]		= { TO_HOME },
	[SW_MSG_RETURN]		= { TO_HOME, false, sizeof(struct sw_return) },
	[SW_MSG_CALL]		= { TO_HOME, true, sizeof(struct sw_call) },
	[SW_MSG_FORGOTTEN]	= { TO_HOME },
};

/* The records in the outbox go with it. Without a link there is nobody to tell. */
void sw_send(struct sw_process *process, enum sw_type type, u32 thread,
	     const void *body, size_t len)
{
	struct sw_header *header = process->outbox;

	lockdep_assert_held(&process->lock);
	if (!process->link || WARN_ON_ONCE(len > SW_MAX_BODY))
		return;
	*header = (struct sw_header){
		.process = process->id,
		.thread = thread,
		.pages_len = process->outbox_len,
		.to_shadow = !process->is_shadow,
	};
	if (process->is_shadow)
		header->remote_inputs = atomic64_xchg(&process->remote_inputs, 0);
	else
		sw_time_now(&header->time);
	if (len)
		memcpy((void *)(header + 1) + process->outbox_len, body, len);
	link_send(process->link, LINK_CHANNEL_SWITCH, type, header,
		  sizeof(*header) + process->outbox_len + len);
	process->outbox_len = 0;
	WRITE_ONCE(process->congested, link_backlog(process->link) > SW_MAX_BACKLOG);
}

/* Before a large message, so that no process can fill the link that all share. */
void sw_wait_for_room(struct sw_process *process)
{
	while (READ_ONCE(process->congested) && !fatal_signal_pending(current)) {
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
		guard(mutex)(&process->lock);
		process->congested = process->link && link_backlog(process->link) > SW_MAX_BACKLOG;
	}
}

void sw_flush(struct sw_process *process, u32 thread)
{
	if (process->outbox_len)
		sw_send(process, SW_MSG_PAGES, thread, NULL, 0);
}

/* Room for a record with any data. */
struct sw_record *sw_begin_record(struct sw_process *process, u32 thread)
{
	lockdep_assert_held(&process->lock);
	if (process->outbox_len + sizeof(struct sw_record) + SW_MAX_DIFF > SW_PAGE_BATCH)
		sw_flush(process, thread);
	return process->outbox + sizeof(struct sw_header) + process->outbox_len;
}

void sw_end_record(struct sw_process *process, const struct sw_record *record)
{
	process->outbox_len += sizeof(*record) + record->len;
}

/* Answer an OPEN for which there is not even a process. */
void sw_refuse(struct link *link, u32 id, const char *reason)
{
	struct {
		struct sw_header header;
		struct sw_close close;
	} message = { .header.process = id };

	strscpy(message.close.reason, reason);
	link_send(link, LINK_CHANNEL_SWITCH, SW_MSG_CLOSE, &message, sizeof(message));
}

static bool is_page(u64 index)
{
	return index < SW_ADDRESS_LIMIT >> PAGE_SHIFT;
}

static int take_records(struct sw_process *process, const struct sw_header *header)
{
	const struct sw_record *record = (const void *)(header + 1);
	size_t left = header->pages_len, size;
	int err = 0;

	if (!left)
		return 0;
	for (; left && !err; left -= size, record = (const void *)record + size) {
		if (left < sizeof(*record))
			return -EPROTO;
		size = sizeof(*record) + record->len;
		if (size > left || size % 8 || !is_page(record->index))
			return -EPROTO;
		err = sw_page_accept(process, record, header->thread);
	}
	/* Remapping behind the hook's back can cause this, so the link is not to blame. */
	if (err == -EPROTO)
		return -ESTALE;
	WRITE_ONCE(process->nr_records, process->nr_records + 1);
	/* A shadow's first task has better things to do than to wake for every page. */
	if (!process->is_shadow || !list_empty(&process->loans))
		wake_up_all(&process->wait);
	return err;
}

static int take_want(struct sw_process *process, enum sw_type type, u32 id,
		     const struct sw_want *want)
{
	struct sw_thread *thread = xa_load(&process->threads, id);

	if (want->first > want->last || !is_page(want->last) ||
	    (type == SW_MSG_WANT && want->access != SW_READ && want->access != SW_WRITE))
		return -EPROTO;
	if (process->is_shadow)
		return sw_add_errand(process, type, id, want);
	process->stats.page_faults++;
	if (thread && thread->away) {
		thread->want = *want;
		sw_thread_wake(thread);
	}
	return 0;
}

static int take_arrival(struct sw_process *process, u32 id, const struct sw_arrival *arrival)
{
	struct sw_thread *thread = xa_load(&process->threads, id);

	if (!id || !process->ready || arrival->triggers.nr_points > POPCORN_MAX_POINTS ||
	    arrival->triggers.rate > POPCORN_MAX_RATE * 1000)
		return -EPROTO;
	if (!thread)
		thread = sw_order_thread(process, id, arrival);
	if (!thread)
		return -ENOMEM;
	WRITE_ONCE(thread->recalled, false);
	return sw_thread_post(thread, SW_MSG_ARRIVE, arrival, sizeof(*arrival));
}

static int take_for_thread(struct sw_thread *thread, enum sw_type type, const void *body, u32 len)
{
	switch (type) {
	case SW_MSG_DENY:
		sw_deny(thread, body);
		return 0;
	case SW_MSG_COME_HOME:
		WRITE_ONCE(thread->recalled, true);
		sw_poll_raise(thread);
		return 0;
	case SW_MSG_END:
		WRITE_ONCE(thread->ended, true);
		sw_thread_wake(thread);
		return 0;
	default:
		return thread->away ? sw_thread_post(thread, type, body, len) : -EPROTO;
	}
}

static int take_close(struct sw_process *process, const struct sw_close *close)
{
	if (close->signal >= SIGRTMIN || close->reason[sizeof(close->reason) - 1])
		return -EPROTO;
	sw_closed(process, close);
	return 0;
}

static int deliver(struct sw_process *process, enum sw_type type, const struct sw_header *header,
		   const void *body, u32 len)
{
	struct sw_thread *thread;
	int err;

	if (process->is_shadow)
		sw_clock_note(&process->clock, &header->time);
	else if (header->remote_inputs)
		atomic64_add(header->remote_inputs, &process->remote_inputs);
	err = take_records(process, header);
	if (err)
		return err;

	switch (type) {
	case SW_MSG_PAGES:
		return 0;
	case SW_MSG_WANT:
	case SW_MSG_FORGET:
		return take_want(process, type, header->thread, body);
	case SW_MSG_CLOSE:
		return take_close(process, body);
	case SW_MSG_ARRIVE:
		return take_arrival(process, header->thread, body);
	case SW_MSG_READY:
		WRITE_ONCE(process->ready, true);
		wake_up_all(&process->wait);
		return 0;
	case SW_MSG_FORGOTTEN:
		WRITE_ONCE(process->forgetting, false);
		wake_up_all(&process->wait);
		return 0;
	default:
		/* A thread may have been killed while the message was on its way. */
		thread = xa_load(&process->threads, header->thread);
		return thread ? take_for_thread(thread, type, body, len) : 0;
	}
}

static int receive(struct link *link, u16 type, const void *data, u32 len)
{
	const struct sw_header *header = data;
	struct sw_process *process;
	const void *body;
	int err = 0;

	if (type >= SW_NR_TYPES || len < sizeof(*header) || (len | header->pages_len) % 8 ||
	    header->pages_len > len - sizeof(*header) || header->to_shadow > 1 ||
	    !(types[type].ways & BIT(header->to_shadow)))
		return -EPROTO;
	body = data + sizeof(*header) + header->pages_len;
	len -= body - data;
	if (len < types[type].size || len > (types[type].has_tail ? SW_MAX_BODY : types[type].size))
		return -EPROTO;
	if (type == SW_MSG_OPEN)
		return sw_launch_shadow(link, header->process, body, len);

	process = sw_find_pairing(link, header);
	if (!process)
		return 0;
	scoped_guard(mutex, &process->lock) {
		if (process->link == link && process->id == header->process)
			err = deliver(process, type, header, body, len);
		if (err == -ENOMEM)
			sw_fail_locked(process, "node %d ran out of memory", link_this_node());
		else if (err == -ESTALE)
			sw_fail_locked(process, "the nodes disagree on who has a page");
	}
	sw_process_put(process);
	return err == -EPROTO ? err : 0;
}

static const struct link_client client = {
	.receive = receive,
	.down = sw_link_down,
};

static const struct engine engine = { .protects_current = switch_protects_current };

void __init switch_init(void)
{
	engine_register(ENGINE_SWITCH, &engine);
	BUILD_BUG_ON(sizeof(struct popcorn_poll_page) != PAGE_SIZE);
	link_set_client(LINK_CHANNEL_SWITCH, &client);
}

void switch_exit(void)
{
	sw_pairing_exit();
}
