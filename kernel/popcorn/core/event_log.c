// SPDX-License-Identifier: GPL-2.0
/*
 * The events that are kept for readers of /dev/popcorn.
 *
 * Each user has one account for divergences and one for all else. When the log
 * is full the largest account loses its oldest event, so a flood pushes out only
 * its own kind. A marker takes the place of the event that an account lost last,
 * and readers who had not got that far read it as an "events-lost" event.
 */

#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/xarray.h>
#include <uapi/linux/popcorn.h>

#include "core/event_log.h"

/* A line adds the braces and the sequence number. */
static_assert(POPCORN_EVENT_LINE_MAX - EVENT_MAX_SIZE >= 64);

struct record {
	struct list_head node;	/* in its account */
	unsigned long seq;
	kuid_t uid;
	size_t size;
	char fields[];
};

struct account {
	kuid_t uid;
	bool divergences;
	struct list_head records;
	size_t size;
	unsigned long lost;
	unsigned long marker_seq;
	struct timespec64 marker_time;
};

DECLARE_WAIT_QUEUE_HEAD(event_log_readers);

static DEFINE_MUTEX(log_mutex);	/* guards all below */
/* By sequence number: a record, or as a marker the index of an account. */
static DEFINE_XARRAY(entries);
static unsigned long next_seq = 1;
static size_t log_size;
static struct account accounts[EVENT_LOG_ACCOUNTS];
static unsigned int nr_accounts;

void event_put_time(struct seq_buf *json, const struct timespec64 *time)
{
	seq_buf_printf(json, "\"time\":\"%ptT.%06ldZ\"", &time->tv_sec,
		       time->tv_nsec / NSEC_PER_USEC);
}

static struct account *account_find(kuid_t uid, bool divergences)
{
	for (unsigned int i = 0; i < nr_accounts; i++)
		if (uid_eq(accounts[i].uid, uid) && accounts[i].divergences == divergences)
			return &accounts[i];
	return NULL;
}

static struct account *account_of(kuid_t uid, bool divergences)
{
	struct account *account = account_find(uid, divergences);

	/* The last two accounts are shared by the users who come too late. */
	if (!account && nr_accounts >= EVENT_LOG_ACCOUNTS - 2) {
		uid = INVALID_UID;
		account = account_find(uid, divergences);
	}
	if (!account) {
		account = &accounts[nr_accounts++];
		account->uid = uid;
		account->divergences = divergences;
		INIT_LIST_HEAD(&account->records);
	}
	return account;
}

static void evict_one(void)
{
	struct account *account = accounts;
	struct record *record;

	for (unsigned int i = 1; i < nr_accounts; i++)
		if (accounts[i].size > account->size)
			account = &accounts[i];
	record = list_first_entry(&account->records, struct record, node);

	if (account->lost++)
		xa_erase(&entries, account->marker_seq);
	/* Replacing an entry needs no memory. */
	xa_store(&entries, record->seq, xa_mk_value(account - accounts), GFP_KERNEL);
	account->marker_seq = record->seq;
	ktime_get_real_ts64(&account->marker_time);

	list_del(&record->node);
	account->size -= record->size;
	log_size -= record->size;
	kfree(record);
}

static int record_insert(struct record *record, bool divergence)
{
	struct account *account;
	int err;

	guard(mutex)(&log_mutex);
	record->seq = next_seq;
	err = xa_insert(&entries, record->seq, record, GFP_KERNEL);
	if (err)
		return err;
	WRITE_ONCE(next_seq, next_seq + 1);

	account = account_of(record->uid, divergence);
	list_add_tail(&record->node, &account->records);
	account->size += record->size;
	log_size += record->size;
	while (log_size > EVENT_LOG_SIZE)
		evict_one();
	return 0;
}

void event_log_add(kuid_t uid, bool divergence, const char *fields)
{
	size_t len = strlen(fields) + 1;
	size_t size = struct_size_t(struct record, fields, len);
	struct record *record = kmalloc(size, GFP_KERNEL | __GFP_NOWARN);

	if (record) {
		record->uid = uid;
		record->size = size;
		memcpy(record->fields, fields, len);
		if (!record_insert(record, divergence)) {
			wake_up_interruptible(&event_log_readers);
			return;
		}
	}
	kfree(record);
	pr_notice_ratelimited("no memory to keep an event\n");
}

/* The sequence number that the next event will get. */
unsigned long event_log_end(void)
{
	return READ_ONCE(next_seq);
}

/* Moves the cursor to the next entry that its reader may see. */
static void *cursor_seek(struct event_cursor *cursor)
{
	unsigned long seq;
	void *entry;

	lockdep_assert_held(&log_mutex);
	xa_for_each_start(&entries, seq, entry, cursor->seq) {
		kuid_t uid = xa_is_value(entry) ? accounts[xa_to_value(entry)].uid :
						  ((struct record *)entry)->uid;

		if (cursor->admin || uid_eq(uid, cursor->uid)) {
			cursor->seq = seq;
			return entry;
		}
	}
	cursor->seq = next_seq;
	return NULL;
}

bool event_log_has_next(struct event_cursor *cursor)
{
	guard(mutex)(&log_mutex);
	return cursor_seek(cursor);
}

static size_t marker_print(const struct account *account, char *line)
{
	struct seq_buf json;

	seq_buf_init(&json, line, POPCORN_EVENT_LINE_MAX);
	seq_buf_printf(&json, "{\"seq\":%lu,", account->marker_seq);
	event_put_time(&json, &account->marker_time);
	seq_buf_puts(&json, ",\"kind\":\"events-lost\",\"pid\":0,\"comm\":\"\"");
	seq_buf_printf(&json, ",\"message\":\"the log was full, and %lu older %s were dropped\"",
		       account->lost,
		       account->divergences ? "divergences" : "events other than divergences");
	seq_buf_printf(&json, ",\"uid\":%d,\"count\":%lu}\n",
		       from_kuid(&init_user_ns, account->uid), account->lost);
	return seq_buf_used(&json);
}

size_t event_log_next(struct event_cursor *cursor, char *line)
{
	const struct record *record;

	guard(mutex)(&log_mutex);
	record = cursor_seek(cursor);
	if (!record)
		return 0;
	cursor->seq++;
	if (xa_is_value(record))
		return marker_print(&accounts[xa_to_value(record)], line);
	return scnprintf(line, POPCORN_EVENT_LINE_MAX, "{\"seq\":%lu,%s}\n", record->seq,
			 record->fields);
}

void event_log_exit(void)
{
	unsigned long seq;
	void *entry;

	xa_for_each(&entries, seq, entry)
		if (!xa_is_value(entry))
			kfree(entry);
	xa_destroy(&entries);
}
