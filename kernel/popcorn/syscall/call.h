/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One system call on its way through the table:
 *
 *	sc_decode()	registers -> a row and canonical arguments
 *	sc_capture()	arguments -> the window, and fields to compare
 *	sc_run()	the native handler, on the window
 *	sc_collect()	the window -> ISA-neutral outputs
 *	sc_apply()	outputs -> the program's memory
 *
 * A node that does not run the call takes its outputs from the one that did.
 */
#ifndef _POPCORN_SYSCALL_CALL_H
#define _POPCORN_SYSCALL_CALL_H

#include <linux/close_range.h>
#include <linux/signal_types.h>
#include <linux/sockptr.h>
#include <linux/time_types.h>
#include <linux/uio.h>

#include "syscall/table.h"
#include "syscall/window.h"

struct pt_regs;
struct seq_buf;

/* The value of a pointer's field, unless it is 1 + a length. */
#define SC_POINTER_NULL	0
#define SC_POINTER_BAD	U64_MAX

/**
 * struct sc_field - a piece of a call that must be the same on every node
 * @arg: the argument that it is, or is part of.
 * @kind: that argument's &enum sc_kind.
 * @bulk: @data is the payload of a write.
 * @cookie: @value is the call's cookie, which need not be the same.
 * @len: of @data.
 * @value: a scalar, or what a pointer points to.
 * @data: the bytes that the handler reads, or NULL.
 */
struct sc_field {
	u8 arg;
	u8 kind;
	bool bulk;
	bool cookie;
	u32 len;
	u64 value;
	const void *data;
};

/* The ISA-neutral bytes of one output. */
struct sc_bytes {
	const void *data;
	u32 len;
};

/**
 * struct sc_output - a piece of the program's memory that the call may write
 * @kind: an &enum sc_kind, which picks the conversion.
 * @when: an &enum sc_when.
 * @unit: if not 0, the result counts elements of this many bytes.
 * @header: bytes that come before those elements.
 * @size: the most ISA-neutral bytes that it can take.
 * @buffer: where the handler writes.
 * @length: if not NULL, the argument in which the handler says how much it wrote.
 * @used: if not NULL, finds in @buffer how much it wrote after @header.
 * @target: where the program wants it.
 * @nr_segs: for an iovec, how many entries @target has.
 */
struct sc_output {
	u8 kind;
	u8 when;
	u32 unit;
	u32 header;
	u32 size;
	void *buffer;
	const u32 *length;
	size_t (*used)(void *object);
	sockptr_t target;
	u32 nr_segs;
};

/**
 * struct sc_receipt - where a recvmsg() puts what it gets; see capture/receive.c
 * @data: its buffer, as the process sees that.
 * @control: the same for control data.
 * @name: room for the sender's address, or NULL.
 * @name_size: how much.
 * @header: gets the lengths and the flags.
 */
struct sc_receipt {
	struct iovec data;
	struct iovec control;
	void *name;
	int name_size;
	struct user_msghdr *header;
};

/**
 * struct sc_call - a system call of one thread
 * @window: the thread's; the caller sets it.
 * @runs: the handler will run on this node; the caller sets it.
 * @lends: a TCP socket may take the pages of its payload; the caller sets it.
 * @nr: the canonical call's number on this ISA.
 * @row: its row, or its command's. NULL if it has none.
 * @args: the arguments in canonical order.
 * @in_kernel: a bit for each argument that points into @scratch.
 * @scratch: arguments that a legacy spelling lacks.
 * @finish: turns the result into a legacy spelling's.
 * @room: the most that a read or write may move. The caller can raise it, and capture again.
 * @wanted: how many bytes the program asked to move, up to SC_MAX_TRANSFER.
 * @len: how many the handler is asked to.
 * @run_args: what the native handler gets.
 * @nr_fields: how many @fields.
 * @fields: what is compared.
 * @payload: the one of those that has the bytes of a write, or NULL.
 * @page: the first of the pages that have those bytes in place of the window; or NULL.
 * @nr_pages: how many follow one another, each with a reference.
 * @payload_home: where in the window the handler would look for them.
 * @msg_flags: of a send or a receive, or 0.
 * @nr_outputs: how many @outputs.
 * @outputs: what may be written.
 * @address: the socket address that the call reads, if any.
 * @control: the same for control data.
 * @receipt: for a recvmsg().
 * @exec_bytes: the size of the string vectors so far.
 * @cookie: a word that the program gives the kernel only to get it back.
 * @cookie_at: where the handler reads that, which starts as 0; or NULL if it has none.
 */
struct sc_call {
	struct sc_window *window;

	bool runs;
	bool lends;
	int nr;
	const struct sc_row *row;
	u64 args[SC_MAX_ARGS];
	u8 in_kernel;
	struct __kernel_timespec scratch[4];
	long (*finish)(struct sc_call *call, long ret);

	size_t room;
	size_t wanted;
	size_t len;

	u64 run_args[SC_MAX_ARGS];
	unsigned int nr_fields;
	struct sc_field fields[SC_MAX_FIELDS];
	struct sc_field *payload;
	struct page *page;
	u32 nr_pages;
	void *payload_home;
	unsigned int msg_flags;
	unsigned int nr_outputs;
	struct sc_output outputs[SC_MAX_OUTPUTS];
	struct sc_bytes address;
	struct sc_bytes control;
	struct sc_receipt receipt;
	size_t exec_bytes;
	u64 cookie;
	void *cookie_at;
};

int sc_decode(struct sc_call *call, struct pt_regs *regs, int nr);
void sc_select(struct sc_call *call, int nr);
int sc_capture(struct sc_call *call);
long sc_run(const struct sc_call *call);
long sc_native(int nr, const u64 *args);
long sc_collect(struct sc_call *call, long ret, struct sc_bytes *bytes);
int sc_check_outputs(const struct sc_call *call, const struct sc_bytes *bytes,
		     unsigned int count);
long sc_apply(const struct sc_call *call, long ret, const struct sc_bytes *bytes);

void sc_bring_payload_home(struct sc_call *call);
void sc_put_pages(struct sc_call *call);

static inline const struct sc_field *sc_payload(const struct sc_call *call)
{
	return call->payload;
}

/* As dup3() does, which closes its second. */
static inline bool sc_replaces_fd(const struct sc_call *call)
{
	return call->row->action == SC_DO_CLOSE_MANY && call->row->args[0].kind == SC_FD;
}

/* Descriptors to be closed: now, or at the next exec. */
struct sc_closing {
	u32 first;
	u32 last;
	bool on_exec;
};

/* For close(), dup3() and close_range(). */
static inline struct sc_closing sc_closed_fds(const struct sc_call *call)
{
	const u64 *args = call->args;

	if (call->row->action == SC_DO_CLOSE)
		return (struct sc_closing){ args[0], args[0] };
	if (sc_replaces_fd(call))
		return (struct sc_closing){ args[1], args[1] };
	return (struct sc_closing){ args[0], args[1], args[2] & CLOSE_RANGE_CLOEXEC };
}

static inline unsigned int sc_msg_flags(const struct sc_call *call)
{
	return call->msg_flags;
}

/* Whether @ret is a code that must not reach user space without a signal. */
static inline bool sc_interrupted(long ret)
{
	return unlikely(ret == -ERESTARTSYS || ret == -ERESTARTNOINTR ||
			ret == -ERESTARTNOHAND || ret == -ERESTART_RESTARTBLOCK);
}


int sc_spread_open_how(struct sc_call *call);
long sc_run_openat2(const struct sc_call *call);
long sc_run_recvmsg(const struct sc_call *call);
u64 sc_open_resolve(const struct sc_call *call);
bool sc_open_is_restricted(const struct sc_call *call);

const char *sc_kind_name(enum sc_kind kind);
void sc_format(struct seq_buf *out, const char *name,
	       const struct sc_field *fields, unsigned int count);

#endif /* _POPCORN_SYSCALL_CALL_H */
