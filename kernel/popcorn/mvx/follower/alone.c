// SPDX-License-Identifier: GPL-2.0
/*
 * A query that the follower alone makes. A random draw gets bytes of its own, a clock reads
 * what it last did, and the leader's kernel is asked about files. What describes the CPU, the
 * node or the process is this variant's own, since only code for this ISA wants to know.
 */

#include <linux/fcntl.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "mvx/calls/private.h"
#include "mvx/follower/alone.h"
#include "mvx/follower/share/fetch.h"
#include "mvx/stop.h"
#include "mvx/tolerate/rules.h"
#include "syscall/abi/abi.h"
#include "syscall/lookup.h"

enum { ARG_CLOCK };
enum { ARG_TIME_OF_DAY, ARG_ZONE };
enum { ARG_DRAW_FLAGS = 2 };
enum { ARG_FD, ARG_PATH, ARG_OPEN_FLAGS, ARG_ACCESS = ARG_OPEN_FLAGS };

#define PLAIN_OPEN_FLAGS	(O_CLOEXEC | O_LARGEFILE | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW)
/* By these, our generator for OpenSSL marks the draws that one ISA may make alone. */
#define BLINDING_FLAGS		(GRND_NONBLOCK | GRND_RANDOM)
#define OWN_FOLDER		"/proc/self/"
/* glibc's free() reads this when it first shrinks a thread's heap, and holds that heap's lock. */
#define HEAP_SETTING		"/proc/sys/vm/overcommit_memory"

static long run_here(struct sc_call *call)
{
	struct sc_bytes outputs[SC_MAX_OUTPUTS];
	long ret = sc_collect(call, sc_run(call), outputs);

	return sc_apply(call, ret, outputs);
}

/* The clock that a call reads and does nothing else with, or one that is too high. */
static u32 clock_of(const struct sc_call *call)
{
	if (call->row->action == SC_DO_READ_TIME)
		return call->args[ARG_ZONE] ? U32_MAX : CLOCK_REALTIME;
	return call->row->action == SC_DO_READ_CLOCK ? call->args[ARG_CLOCK] : U32_MAX;
}

static long unit_of(const struct sc_call *call)
{
	return call->row->action == SC_DO_READ_TIME ? NSEC_PER_USEC : 1;
}

/* The thread's call has matched, and the leader's has written @outputs. */
void mvx_note_reading(struct mvx_thread *thread, const struct sc_bytes *outputs)
{
	const struct sc_call *call = &thread->call;
	u32 clock = clock_of(call);

	if (clock <= CLOCK_BOOTTIME && call->nr_outputs && outputs[0].len) {
		memcpy(&thread->process->last_time[clock], outputs[0].data, outputs[0].len);
		thread->process->last_time[clock].tv_nsec *= unit_of(call);
	}
}

/* The latest reading that the leader is known to have had. A loop must still see time pass. */
long mvx_read_clock_alone(struct mvx_thread *thread)
{
	struct mvx_process *process = thread->process;
	struct timespec64 *last, now, coarse = ns_to_timespec64(process->clock);
	struct sc_call *call = &thread->call;
	u32 clock = clock_of(call);

	if (clock > CLOCK_BOOTTIME)
		return run_here(call);
	last = &process->last_time[clock];
	if (clock == CLOCK_MONOTONIC && timespec64_compare(last, &coarse) < 0)
		*last = coarse;
	if (!last->tv_sec && !last->tv_nsec)
		return run_here(call);
	if (!(++process->lone_readings % MVX_CLOCK_READINGS))
		timespec64_add_ns(last, NSEC_PER_MSEC);
	now = (struct timespec64){ last->tv_sec, last->tv_nsec / unit_of(call) };
	return sc_apply(call, 0, &(struct sc_bytes){ &now, sizeof(now) });
}

static bool is_own(const char *path)
{
	if (strstarts(path, OWN_FOLDER))
		return !strchr(path + strlen(OWN_FOLDER), '/');
	return !strcmp(path, "/proc/cpuinfo") ||
	       (strstarts(path, "/sys/devices/system/cpu/") && !strstr(path, ".."));
}

/*
 * Whether @call is a query that one variant typically makes alone, and is better answered
 * than have @theirs passed over. The leader may have waited there, or taken a signal, which this
 * variant has yet to come to. @quiet: it has not waited.
 */
bool mvx_is_likely_alone(const struct sc_call *call, const struct mvx_point *theirs, bool quiet)
{
	const struct sc_row *row = sc_row_by_id(theirs->id);
	const struct sc_field *path = sc_path_of(call);
	u32 flags = call->args[ARG_DRAW_FLAGS];

	if (call->row->action != SC_DO_RANDOM)
		return !quiet && path && (is_own(path->data) || !strcmp(path->data, HEAP_SETTING));
	if (!quiet)
		return flags & GRND_NONBLOCK;
	return flags == BLINDING_FLAGS && row && row->action != SC_DO_RANDOM;
}

/* What the leader would have to be asked, or a negative number. */
static int kind_of(const struct sc_call *call)
{
	switch (call->row->action) {
	case SC_DO_OPEN:
		return (int)call->args[ARG_OPEN_FLAGS] & ~PLAIN_OPEN_FLAGS ||
		       sc_open_is_restricted(call) ? -1 : MVX_ASK_CONTENTS;
	case SC_DO_STAT:
	case SC_DO_STATX:
		return MVX_ASK_STAT;
	case SC_DO_ACCESS:
		return MVX_ASK_ACCESS;
	case SC_DO_READ_LINK:
		return MVX_ASK_LINK;
	default:
		return -1;
	}
}

static void pack_stat(struct sc_stat *to, const struct statx *from)
{
	*to = (struct sc_stat){
		.dev = new_encode_dev(MKDEV(from->stx_dev_major, from->stx_dev_minor)),
		.ino = from->stx_ino,
		.rdev = new_encode_dev(MKDEV(from->stx_rdev_major, from->stx_rdev_minor)),
		.size = from->stx_size,
		.blocks = from->stx_blocks,
		.atime = from->stx_atime.tv_sec,
		.atime_nsec = from->stx_atime.tv_nsec,
		.mtime = from->stx_mtime.tv_sec,
		.mtime_nsec = from->stx_mtime.tv_nsec,
		.ctime = from->stx_ctime.tv_sec,
		.ctime_nsec = from->stx_ctime.tv_nsec,
		.mode = from->stx_mode,
		.nlink = from->stx_nlink,
		.uid = from->stx_uid,
		.gid = from->stx_gid,
		.blksize = from->stx_blksize,
	};
}

static long install(struct mvx_thread *thread, struct file *file)
{
	if (file == ERR_PTR(-ENOMEM))
		return mvx_out_of_memory(thread);
	return IS_ERR(file) ? PTR_ERR(file) : mvx_private_install(thread, file);
}

static long apply_answer(struct mvx_thread *thread, int kind, struct sc_bytes bytes)
{
	const struct sc_call *call = &thread->call;
	struct sc_stat stat;

	if (kind == MVX_ASK_ACCESS)
		return 0;
	if (kind == MVX_ASK_CONTENTS)
		return install(thread, mvx_private_copy(bytes.data, bytes.len));
	if (!call->nr_outputs)
		return -EFAULT;
	if (kind == MVX_ASK_LINK) {
		bytes.len = min(bytes.len, call->outputs[0].size);
		return sc_apply(call, bytes.len, &bytes);
	}
	if (bytes.len != sizeof(struct statx))
		return -EREMOTE;
	if (call->row->action == SC_DO_STAT) {
		pack_stat(&stat, bytes.data);
		bytes = (struct sc_bytes){ &stat, sizeof(stat) };
	}
	return sc_apply(call, 0, &bytes);
}

static long ask_leader(struct mvx_thread *thread, int kind, const char *path)
{
	u32 room = sizeof(struct mvx_answer) + (kind == MVX_ASK_CONTENTS ? MVX_MAX_ANSWER : PATH_MAX);
	struct mvx_answer *answer __free(kvfree) = kvmalloc(room, GFP_KERNEL_ACCOUNT);
	struct mvx_msg_ask *ask __free(kfree) = kzalloc(sizeof(*ask), GFP_KERNEL_ACCOUNT);
	const struct sc_call *call = &thread->call;
	int len;

	if (!answer || !ask)
		return mvx_out_of_memory(thread);
	ask->fd = call->args[ARG_FD];
	ask->kind = kind;
	ask->access = call->args[ARG_ACCESS] & (MAY_READ | MAY_WRITE | MAY_EXEC);
	ask->follows = sc_follows_last(call);
	/* Another task does the looking. */
	if (strstarts(path, OWN_FOLDER))
		len = snprintf(ask->path, PATH_MAX, "/proc/%d/%s", thread->process->pid,
			       path + strlen(OWN_FOLDER));
	else
		len = snprintf(ask->path, PATH_MAX, "%s", path);
	if (len >= PATH_MAX)
		return -ENAMETOOLONG;
	len = mvx_ask(thread, ask, answer, room);
	if (len < 0)
		return len;
	if (answer->error)
		return answer->error > EHWPOISON ? -EREMOTE : -(long)answer->error;
	return apply_answer(thread, kind, (struct sc_bytes){ answer->data, len - sizeof(*answer) });
}

/* Returns -EREMOTE if the call needs a partner after all. */
static long answer_query(struct mvx_thread *thread)
{
	struct sc_call *call = &thread->call;
	const struct sc_field *path = sc_path_of(call);
	bool has_fd = call->row->args[ARG_FD].kind == SC_FD && (int)call->args[ARG_FD] >= 0;
	int kind = kind_of(call);

	if (call->row->action == SC_DO_READ_CLOCK || call->row->action == SC_DO_READ_TIME)
		return mvx_read_clock_alone(thread);
	if (call->row->action == SC_DO_REAP)
		return -EREMOTE;
	if (!path && !has_fd)
		return call->row->action == SC_DO_OPEN && kind < 0 ? -EREMOTE : run_here(call);
	if (kind < 0)
		return -EREMOTE;
	if (!path || !is_own(path->data))
		return ask_leader(thread, kind, path ? path->data : "");
	return kind == MVX_ASK_CONTENTS ? install(thread, mvx_private_open(path->data)) :
					  run_here(call);
}

/* The leader has made no such query. Returns whether it needs no partner, and so has run. */
bool mvx_answer_alone(struct mvx_thread *thread, bool strict, long *ret)
{
	struct sc_call *call = &thread->call;

	if (call->row->action == SC_DO_RANDOM) {
		if (!mvx_use_rule(thread->session, POPCORN_RULE_DRAWS))
			return false;
		*ret = run_here(call);
		return true;
	}
	if (strict || !mvx_has_rule(thread->session, POPCORN_RULE_QUERIES))
		return false;
	*ret = answer_query(thread);
	return *ret != -EREMOTE && mvx_use_rule(thread->session, POPCORN_RULE_QUERIES);
}
