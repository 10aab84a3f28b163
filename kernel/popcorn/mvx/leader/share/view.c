// SPDX-License-Identifier: GPL-2.0
/* Filling a leader's views from their files, and recording each change to them. */

#include <linux/cred.h>
#include <linux/highmem.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "mvx/leader/outbox.h"
#include "mvx/leader/share/view.h"
#include "mvx/leader/turn.h"
#include "mvx/memory/mapped.h"

/* Record a change and make it. Returns 0 or -EINTR. */
static int update(struct mvx_thread *thread, const struct mvx_view *view,
		  enum mvx_view_change change, pgoff_t index, struct page *page,
		  struct mvx_hold *hold)
{
	struct mvx_view_update body = { .index = index, .view = view->id, .change = change };
	struct mvx_draft draft;

	mvx_draft_init(&draft, MVX_REC_VIEW, hold ? MVX_OWED : 0, &body, sizeof(body));
	if (change == MVX_VIEW_PAGE) {
		mvx_draft_add(&draft, page_address(page), PAGE_SIZE);
		mvx_draft_from_file(&draft, file_inode(view->file->file), (loff_t)index << PAGE_SHIFT);
	}
	if (mvx_outbox_write(thread, &draft, hold) < 0)
		return -EINTR;
	return mvx_view_update(thread->process->views, &body, page) ? mvx_out_of_memory(thread) : 0;
}

static enum mvx_view_change compare_page(const struct page *old, const struct page *page)
{
	if (old && old != MVX_NO_PAGE && !memcmp(page_address(old), page_address(page), PAGE_SIZE))
		return MVX_VIEW_SAME;
	return memchr_inv(page_address(page), 0, PAGE_SIZE) ? MVX_VIEW_PAGE : MVX_VIEW_ZEROES;
}

/* Returns 0, -ENODATA past the end of the file, or -EINTR. */
static int read_page(struct mvx_thread *thread, struct mvx_view *view, pgoff_t index)
{
	struct page *page = alloc_page(GFP_KERNEL_ACCOUNT);
	int err;

	if (!page)
		return mvx_out_of_memory(thread);
	err = mvx_mapped_read(view->file, index, page);
	if (!err) {
		view->end = max(view->end, index + 1);
		err = update(thread, view, compare_page(xa_load(&view->pages, index), page), index,
			     page, NULL);
	}
	put_page(page);
	return err;
}

/* The kernel cannot reclaim a view's pages, so they must leave room for all else. */
unsigned long mvx_view_page_limit(void)
{
	unsigned long limit = totalram_pages();
#ifdef CONFIG_MEMCG
	struct mem_cgroup *own = get_mem_cgroup_from_mm(current->mm), *memcg;

	for (memcg = own; memcg; memcg = parent_mem_cgroup(memcg))
		limit = min(limit, READ_ONCE(memcg->memory.max));
	mem_cgroup_put(own);
#endif
	return limit / MVX_VIEW_SHARE;
}

/*
 * Many processes that each kept their share would have all there is. A follower captures
 * a large write only after its last VIEW record, so none may drop the pages of that.
 */
static bool must_drop_pages(const struct mvx_thread *thread)
{
	unsigned long own = thread->process->views->nr_pages, limit = mvx_view_page_limit();
	const struct sc_row *row = thread->in_call ? thread->call.row : NULL;

	if (own < 2 * MVX_MAX_READ_AHEAD || (row && (row->flags & SC_STREAM)))
		return false;
	return own >= limit || (own >= limit / MVX_CROWDED_SHARE && mvx_all_view_pages() >= 2 * limit);
}

static int make_room(struct mvx_thread *thread)
{
	struct mvx_view *view;

	if (!must_drop_pages(thread))
		return 0;
	list_for_each_entry(view, &thread->process->views->list, node)
		if (view->nr_pages && update(thread, view, MVX_VIEW_EMPTY, 0, NULL, NULL))
			return -EINTR;
	return 0;
}

static int await_deferred_writes(struct mvx_thread *thread, const struct mvx_view *view)
{
	const struct mvx_holds *holds = holds_of(thread);

	if (!mvx_backlog_at(holds, mvx_key(view->file->file)).any)
		return 0;
	return mvx_pending_wait(holds, 0);
}

static void fill(struct mvx_thread *thread, struct mvx_view *view, pgoff_t index, pgoff_t end)
{
	int err;

	if (make_room(thread) || await_deferred_writes(thread, view))
		return;
	if (!mvx_view_is_current(view))
		view->version = mvx_mapped_version(view->file);

	view->ahead = index == view->next ? clamp(2 * view->ahead, 1, MVX_MAX_READ_AHEAD) : 1;
	end = min(end, index + view->ahead);
	err = mvx_mapped_touch(view->file, index, false) ? read_page(thread, view, index) : -ENODATA;
	if (err == -ENODATA)
		update(thread, view, MVX_VIEW_MISSING, index, NULL, NULL);
	while (!err && ++index < end && !mvx_view_page(view, index) &&
	       mvx_mapped_touch(view->file, index, true))
		err = read_page(thread, view, index);
	view->next = index;
}

/* A handler that reads the program's memory, as futex() does, runs without the turn. */
void mvx_lead_page(struct mvx_thread *thread, u32 id, pgoff_t index, pgoff_t end)
{
	bool had_turn = mvx_has_turn(thread);
	struct mvx_view *view;

	if (mvx_turn_take(thread, MVX_TURN_NO_SIGNALS))
		return;
	view = mvx_view_find(thread->process->views, id);
	if (view && !mvx_view_page(view, index))
		fill(thread, view, index, end);
	if (!had_turn)
		mvx_turn_give(thread);
}

static int check_view(struct mvx_thread *thread, struct mvx_view *view)
{
	u64 version = mvx_mapped_version(view->file);
	pgoff_t end = mvx_mapped_end(view->file);
	pgoff_t lowest = min(end, mvx_mapped_lowest_end(view->file, &view->cuts));

	if (lowest < view->end && update(thread, view, MVX_VIEW_CUT, lowest, NULL, NULL))
		return -EINTR;
	view->end = end;
	if (!mvx_view_is_current(view) || (version && version == view->version))
		return 0;
	return update(thread, view, MVX_VIEW_DOUBT, 0, NULL, NULL);
}

int __mvx_check_views(struct mvx_thread *thread)
{
	struct mvx_views *views = thread->process->views;
	struct mvx_view *view;

	list_for_each_entry(view, &views->list, node)
		if (check_view(thread, view))
			return -EINTR;
	return 0;
}

static void put_mapped(struct mvx_hold *hold)
{
	mvx_mapped_put(xchg((struct mvx_mapped **)hold->payload, NULL));
}

/* The last close of a file can take long, so it is left to the worker like a write. */
static long put_mapped_late(struct mvx_hold *hold)
{
	put_mapped(hold);
	return 1;
}

/* A follower that is behind may yet ask for a page of a view that the leader has closed. */
static const struct mvx_hold_kind keeps_file = { .write = put_mapped_late, .free = put_mapped };

static int close_view(struct mvx_thread *thread, const struct mvx_view *view)
{
	struct mvx_hold *hold = mvx_hold_new(holds_of(thread), NULL, 0, sizeof(view->file));

	if (!hold)
		return mvx_out_of_memory(thread);
	if (view->segment.anchor)
		mvx_drop_anchor(view->segment.anchor);
	hold->kind = &keeps_file;
	hold->file = get_file(view->file->file);
	hold->cred = get_current_cred();
	*(struct mvx_mapped **)hold->payload = mvx_mapped_get(view->file);
	return update(thread, view, MVX_VIEW_CLOSE, 0, NULL, hold);
}

void mvx_lead_unmapped(struct mvx_thread *thread)
{
	struct mvx_views *views = thread->process->views;
	struct mvx_view *view, *next;

	/* A thread that is being killed may have lost the turn. */
	if (!mvx_has_turn(thread))
		return;
	WRITE_ONCE(views->unmapped, false);
	mvx_shared_sweep(&views->shared);
	list_for_each_entry_safe(view, next, &views->list, node)
		if (!mvx_view_is_mapped(view) && close_view(thread, view))
			return;
}

/* A follower's request for a page that the leader has not touched. */
struct page_request {
	struct work_struct work;
	struct mvx_session *session;
	unsigned int follower;
	struct mvx_msg_fetch msg;
};

static void send_page(struct work_struct *work)
{
	struct page_request *request __free(kfree) = container_of(work, struct page_request, work);
	struct mvx_msg_data *reply __free(kvfree) = kvmalloc(sizeof(*reply) + PAGE_SIZE, GFP_KERNEL);
	struct mvx_session *session = request->session;
	struct mvx_mapped *mapped = mvx_mapped_find(session->id, request->msg.id);
	struct page *page = alloc_page(GFP_KERNEL);
	size_t len;

	if (reply && page) {
		len = mapped && !mvx_mapped_read(mapped, request->msg.at, page) ? PAGE_SIZE : 0;
		*reply = (struct mvx_msg_data){ request->msg.msg, request->msg.tag };
		memcpy_from_page((void *)(reply + 1), page, 0, len);
		link_send(session->links[request->follower], LINK_CHANNEL_MVX, MVX_MSG_DATA, reply,
			  sizeof(*reply) + len);
	} else {
		mvx_lose(session, "the leader's node is out of memory");
	}
	if (page)
		put_page(page);
	mvx_mapped_put(mapped);
	atomic_dec(&tree_of(session)->fetches);
	mvx_session_put(session);
}

/* The link's receiver cannot wait for a disk. Returns 0, -ENOMEM or -EPROTO. */
int mvx_serve_page(struct mvx_session *session, unsigned int follower,
		   const struct mvx_msg_fetch *msg)
{
	struct page_request *request;

	if (atomic_read(&tree_of(session)->fetches) >= MVX_MAX_FETCHES)
		return -EPROTO;
	request = kmalloc(sizeof(*request), GFP_KERNEL);
	if (!request)
		return -ENOMEM;
	*request = (struct page_request){ .session = session, .follower = follower, .msg = *msg };
	atomic_inc(&tree_of(session)->fetches);
	kref_get(&session->ref);
	INIT_WORK(&request->work, send_page);
	queue_work(mvx_write_queue, &request->work);
	return 0;
}
