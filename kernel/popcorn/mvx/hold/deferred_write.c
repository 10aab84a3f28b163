// SPDX-License-Identifier: GPL-2.0
/*
 * Making a deferred write, and what becomes of its error. The first write to a
 * file is never deferred, so a program learns at once of a fault that lasts. If a
 * later one fails, the operator gets an event, and the file has to prove itself
 * again. For a log, the program's next write, sync or close returns the error.
 */

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>

#include "core/event.h"
#include "mvx/hold/defer.h"

/* The table has no references: a wrong guess costs a round trip, or delays an error. */
static const struct file **find_proof(const struct mvx_stream *stream, const struct file *file)
{
	const struct file *const *proven = outbox_of(stream)->holds.proven;
	int i;

	for (i = 0; i < MVX_MAX_PROVEN; i++)
		if (READ_ONCE(proven[i]) == file)
			return (const struct file **)&proven[i];
	return NULL;
}

bool mvx_is_proven(const struct mvx_stream *stream, const struct file *file)
{
	return find_proof(stream, file);
}

/* A write to @file that waited has taken all its bytes. The caller has the turn. */
void mvx_prove(struct mvx_stream *stream, const struct file *file)
{
	struct mvx_holds *holds = &outbox_of(stream)->holds;
	const struct file **slot;

	if (find_proof(stream, file))
		return;
	slot = find_proof(stream, NULL) ?: &holds->proven[holds->nr_proofs++ % MVX_MAX_PROVEN];
	WRITE_ONCE(*slot, file);
}

void mvx_disprove(struct mvx_stream *stream, const struct file *file)
{
	const struct file **slot = find_proof(stream, file);

	if (slot)
		WRITE_ONCE(*slot, NULL);
}

/* Files may have been closed by something other than close(). */
void mvx_forget_closed(struct mvx_stream *stream)
{
	struct mvx_holds *holds = &outbox_of(stream)->holds;
	int i;

	for (i = 0; i < MVX_MAX_PROVEN; i++)
		WRITE_ONCE(holds->proven[i], NULL);
	guard(mutex)(&stream->lock);
	if (holds->failed && file_count(holds->failed) == 1) {
		fput(holds->failed);
		WRITE_ONCE(holds->failed, NULL);
	}
}

static long send_message(struct mvx_hold *hold)
{
	void *address = hold->payload + ALIGN(hold->len, sizeof(long));
	struct kvec vec = { hold->payload + hold->done, hold->len - hold->done };
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	struct sockaddr_storage name;

	if (hold->address_len) {
		msg.msg_name = memcpy(&name, address, hold->address_len);
		msg.msg_namelen = hold->address_len;
	}
	if (hold->control_len) {
		msg.msg_control = address + ALIGN(hold->address_len, sizeof(long));
		msg.msg_controllen = hold->control_len;
	}
	return kernel_sendmsg(sock_from_file(hold->file), &msg, &vec, 1, vec.iov_len);
}

static long write_file(struct mvx_hold *hold)
{
	struct kvec vec = { hold->payload + hold->done, hold->len - hold->done };
	struct file *file = hold->file;
	struct iov_iter iter;
	struct kiocb kiocb;

	iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, vec.iov_len);
	if (hold->effect == MVX_EFFECT_APPEND) {
		guard(mutex)(&file->f_pos_lock);
		return vfs_iter_write(file, &iter, &file->f_pos, RWF_APPEND);
	}
	/* A named pipe honours this as any pipe does, but refuses RWF_NOWAIT. */
	init_sync_kiocb(&kiocb, file);
	kiocb.ki_flags |= IOCB_NOWAIT;
	return file->f_op->write_iter(&kiocb, &iter);
}

void mvx_report_failed_write(struct mvx_stream *stream, const struct mvx_hold *hold, int err)
{
	struct mvx_holds *holds = &outbox_of(stream)->holds;
	struct event *event;

	event = event_begin("write-failed", &stream->session->subject,
			    "a write of %u bytes to %pD2 failed after it had returned: %pe",
			    hold->len - hold->done, hold->file, ERR_PTR(err));
	event_number(event, "errno", -err);
	event_number(event, "bytes", hold->len - hold->done);
	event_end(event);

	mvx_disprove(stream, hold->file);
	if (hold->effect != MVX_EFFECT_APPEND)
		return;
	mapping_set_error(hold->file->f_mapping, err);
	guard(mutex)(&stream->lock);
	if (!holds->failed) {
		WRITE_ONCE(holds->failed, get_file(hold->file));
		holds->error = err;
	}
}

/* For the stream's worker. Returns false if the rest has to wait for room. */
bool mvx_write_deferred(struct mvx_stream *stream, struct mvx_hold *hold)
{
	struct mem_cgroup *own_memcg = set_active_memcg(hold->memcg);
	const struct cred *own = override_creds(hold->cred);
	long ret;

	for (;;) {
		ret = sock_from_file(hold->file) ? send_message(hold) : write_file(hold);
		if (ret <= 0 || ret >= hold->len - hold->done)
			break;
		hold->done += ret;
	}
	revert_creds(own);
	set_active_memcg(own_memcg);

	if (ret == -EAGAIN && hold->effect != MVX_EFFECT_APPEND)
		return false;
	/* A reader that has gone might as well have gone just after the write. */
	if (ret <= 0 && !(hold->local_reader && (ret == -EPIPE || ret == -ECONNRESET)))
		mvx_report_failed_write(stream, hold, ret ?: -EIO);
	return true;
}

/* The error of a deferred write to @file, once; or 0. @file is only compared. */
int mvx_take_write_error(struct mvx_stream *stream, const struct file *file)
{
	struct mvx_holds *holds = &outbox_of(stream)->holds;

	if (likely(!file || READ_ONCE(holds->failed) != file))
		return 0;
	guard(mutex)(&stream->lock);
	if (holds->failed != file)
		return 0;
	fput(holds->failed);
	WRITE_ONCE(holds->failed, NULL);
	return holds->error;
}
