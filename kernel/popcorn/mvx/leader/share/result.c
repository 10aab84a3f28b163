// SPDX-License-Identifier: GPL-2.0
/* RESULT records, and the pieces that go ahead of a large one. */

#include <linux/fs.h>
#include <linux/time_namespace.h>

#include "mvx/leader/memory/access.h"
#include "mvx/leader/outbox.h"
#include "mvx/leader/share/replica.h"
#include "mvx/leader/share/result.h"

static u64 coarse_clock(void)
{
	struct timespec64 now;

	ktime_get_coarse_ts64(&now);
	timens_add_monotonic(&now);
	return timespec64_to_ns(&now);
}

static int write_record(struct mvx_thread *thread, long ret, u32 flags,
			const struct sc_bytes *outputs, unsigned int count)
{
	struct mvx_result body = { .ret = ret, .clock = coarse_clock(), .nr_outputs = count };
	struct mvx_draft draft;

	if (!(flags & MVX_TIMELESS))
		mvx_begin_stretch(thread, body.clock);
	if (unlikely(mvx_is_alone(thread->session)))
		return 0;
	mvx_draft_init(&draft, MVX_REC_RESULT, flags, &body, sizeof(body));
	for (int i = 0; i < count; i++) {
		body.len[i] = outputs[i].len;
		mvx_draft_add(&draft, outputs[i].data, outputs[i].len);
	}
	return mvx_outbox_write(thread, &draft, NULL) < 0 ? -EINTR : 0;
}

/* For what is not the thread's captured call. @bytes may be NULL. */
int mvx_write_result(struct mvx_thread *thread, long ret, u32 flags, const struct sc_bytes *bytes)
{
	return mvx_check_memory(thread) ?: write_record(thread, ret, flags, bytes, !!bytes);
}

static int write_data(struct mvx_thread *thread, const struct sc_bytes *piece)
{
	struct mvx_data body = { .len = piece->len };
	struct mvx_draft draft;

	mvx_draft_init(&draft, MVX_REC_DATA, 0, &body, sizeof(body));
	mvx_draft_add(&draft, piece->data, piece->len);
	return mvx_outbox_write(thread, &draft, NULL) < 0 ? -EINTR : 0;
}

/* Returns 1 if @bytes have been sent, 0 if the RESULT is to have them, or -EINTR. */
static int write_pieces(struct mvx_thread *thread, const struct sc_bytes *bytes)
{
	const struct mvx_plan *plan = &leader_of(thread)->plan;
	const struct sc_call *call = &thread->call;
	struct sc_bytes piece;
	loff_t start = 0;
	int sent = 0;

	if (plan->replica)
		start = call->row->action == SC_DO_READ ?
			READ_ONCE(plan->file->f_pos) - bytes->len : call->run_args[3];
	for (u32 at = 0; at < bytes->len && sent >= 0; at += piece.len) {
		piece = (struct sc_bytes){ bytes->data + at, min(bytes->len - at, MVX_MAX_PIECE) };
		sent = plan->replica ? mvx_name_source(thread, &piece, start + at) : 0;
		if (!sent && bytes->len > MVX_MAX_PIECE)
			sent = write_data(thread, &piece) ?: 1;
		cond_resched();
	}
	return sent;
}

/* For that call, after mvx_check_memory(). */
int mvx_write_outputs(struct mvx_thread *thread, long ret, u32 flags, struct sc_bytes *outputs)
{
	const struct sc_call *call = &thread->call;
	int sent = 0;

	/* What a read has read is its first output. */
	if (call->nr_outputs && call->len && !mvx_is_alone(thread->session) &&
	    (leader_of(thread)->plan.replica || outputs[0].len > MVX_MAX_PIECE))
		sent = write_pieces(thread, outputs);
	if (sent < 0)
		return sent;
	if (sent)
		outputs[0].len = 0;
	return write_record(thread, ret, flags | (sent ? MVX_IN_PIECES : 0), outputs,
			    call->nr_outputs);
}
