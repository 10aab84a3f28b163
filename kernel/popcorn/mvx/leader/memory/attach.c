// SPDX-License-Identifier: GPL-2.0
/* Making origins, and attaching address spaces to them. */

#include <linux/file.h>

#include "mvx/leader/memory/attach.h"
#include "mvx/leader/memory/flush.h"
#include "mvx/leader/memory/order.h"
#include "mvx/leader/memory/outside.h"
#include "mvx/memory/mapping.h"
#include "mvx/memory/shared_mapping.h"
#include "mvx/stop.h"
#include "syscall/lookup.h"

static void mark_unwritten(struct mvx_object *object)
{
	struct mvx_origin *origin = origin_of(object);

	if (READ_ONCE(origin->exposure) == MVX_EXPOSED)
		xa_set_mark(&origin->session->objects, object->id, MVX_UNWRITTEN);
}

/* The tree's next output waits until the file is closed: it may be to seal or run that. */
static void unpin(struct mvx_origin *origin)
{
	if (!mvx_origin_unpin(origin))
		return;
	xa_set_mark(&origin->session->objects, origin->object.id, MVX_UNWRITTEN);
	mvx_flush_start(origin, 0);
}

/* Seals go by the count of writable mappings. */
static void attach(struct mvx_object *object, bool writable)
{
	mvx_origin_pin(origin_of(object));
	if (writable)
		mapping_allow_writable(origin_of(object)->inode->i_mapping);
}

static void detach(struct mvx_object *object, bool writable)
{
	if (writable)
		mapping_unmap_writable(origin_of(object)->inode->i_mapping);
	unpin(origin_of(object));
}

static void free_origin(struct mvx_object *object)
{
	struct mvx_origin *origin = origin_of(object);
	struct mvx_session *session = origin->session;

	mvx_mapped_put(origin->file);
	mvx_token_put(origin->token);
	put_cred(origin->cred);
	kfree(origin->name);
	kfree(origin);
	mvx_session_put(session);
}

static const struct mvx_object_ops origin_ops = {
	.attach = attach,
	.detach = detach,
	.dirty = mark_unwritten,
	.free = free_origin,
};

/*
 * The mapper's open file would keep its locks, or its segment, for as long as any other process
 * is attached. One that is open for writing tells views that the file may change; but a memfd's
 * writers do not count, and must not keep it from being run.
 */
struct file *mvx_reopen(struct file *file, bool writes)
{
	int flags = O_LARGEFILE | (writes && file_inode(file)->i_nlink ? O_RDWR : O_RDONLY);
	struct cred *cred;

	/* A server may refuse what it has allowed before. */
	if (!sc_is_local(file_inode(file)->i_sb))
		return get_file(file);

	/* The mapper may have been given a file that it could not open. */
	cred = prepare_kernel_cred(&init_task);
	if (!cred)
		return ERR_PTR(-ENOMEM);
	file = kernel_file_open(&file->f_path, flags, cred);
	put_cred(cred);
	return file;
}

static struct mvx_mapped *watch(struct mvx_session *session, struct file *file)
{
	struct mvx_mapped *mapped;

	file = mvx_reopen(file, true);
	if (IS_ERR(file))
		return NULL;
	mapped = mvx_mapped_new(session->id, file, false);
	fput(file);
	return mapped;
}

static char *name_of(struct file *file)
{
	char *buffer __free(kfree) = kmalloc(PATH_MAX, GFP_KERNEL);
	const char *name = buffer ? d_path(file_user_path(file), buffer, PATH_MAX) : NULL;

	return IS_ERR_OR_NULL(name) ? kasprintf(GFP_KERNEL_ACCOUNT, "%pD4", file) :
				      kstrdup(name, GFP_KERNEL_ACCOUNT);
}

static struct mvx_origin *origin_new(struct mvx_thread *thread, struct file *named,
				     struct file *file)
{
	struct mvx_origin *origin = kzalloc(sizeof(*origin), GFP_KERNEL_ACCOUNT);
	bool viewed = mvx_is_viewed(file_inode(file));

	if (!origin)
		return NULL;
	if (mvx_object_init(&origin->object, 0, &origin_ops)) {
		kfree(origin);
		return NULL;
	}

	kref_get(&thread->session->ref);
	origin->session = thread->session;
	origin->token = mvx_token_get(shared_of(thread)->token) ?: mvx_token_new();
	origin->file = watch(thread->session, file);
	origin->name = name_of(named);
	origin->cred = get_cred(file->f_cred);
	if (!origin->token || !origin->name || !origin->file || !origin->file->watch) {
		mvx_origin_put(origin);
		return NULL;
	}

	origin->object.id = origin->file->id;
	origin->inode = file_inode(file);
	origin->key = mvx_key(named);
	event_subject_of(&origin->mapper, current);
	origin->locked = mvx_has_record_lock(named);
	origin->changes = mvx_mapped_changes(origin->file);
	mvx_mapped_lowest_end(origin->file, &origin->cuts);
	origin->exposure = mvx_is_segment(file) && !viewed ? MVX_SEGMENT : MVX_EXPOSED;
	spin_lock_init(&origin->lock);
	INIT_WORK(&origin->work, mvx_flush_work);
	init_waitqueue_head(&origin->wait);
	return origin;
}

/* Enter it in its session's table and the node's. Returns 0 with it pinned, or an error. */
static int publish(struct mvx_origin *origin)
{
	struct xarray *objects = &origin->session->objects;
	bool mapped;
	int err;

	err = mvx_make_store_queue(origin->session) ?:
	      xa_reserve(objects, origin->object.id, GFP_KERNEL) ?: mvx_origin_publish(origin);
	if (err) {
		xa_release(objects, origin->object.id);
		return err == -EEXIST ? -EBUSY : err;
	}

	xa_store(objects, origin->object.id, mvx_object_get(&origin->object), GFP_KERNEL);
	atomic64_inc(&tree_of(origin->session)->nr_origins);
	err = mvx_check_outsiders(origin, &mapped);
	if (err)
		unpin(origin);
	else if (mapped)
		WRITE_ONCE(origin->exposure, MVX_EXPOSED);
	return err;
}

/* Returns the session's origin for @file, pinned; or an ERR_PTR(). */
static struct mvx_origin *obtain(struct mvx_thread *thread, struct file *named, struct file *file)
{
	struct mvx_origin *origin = mvx_origin_find(file);
	int err = 0;

	if (origin && origin->session == thread->session) {
		/* Those that have it are being killed, and what they have stored goes with them. */
		if (mvx_token_is_tainted(origin->token))
			err = wait_event_killable(origin->wait, !READ_ONCE(origin->file));
		else if (mvx_origin_pin(origin))
			return origin;
	}
	mvx_origin_put(origin);
	if (err)
		return ERR_PTR(-EINTR);

	origin = origin_new(thread, named, file);
	if (!origin)
		return ERR_PTR(-ENOMEM);
	err = publish(origin);
	if (!err)
		return origin;
	mvx_origin_put(origin);
	return ERR_PTR(err);
}

static int join(struct mvx_thread *thread, struct mvx_origin *origin)
{
	return mvx_join_token(thread, origin->token) ?:
	       mvx_record_shared(thread, MVX_SHARED_OPEN, origin->object.id, 0);
}

/**
 * mvx_attach_file - attach current to the object of a file, and to its token
 * @thread: current, in an mmap() or a shmat() that has been recorded.
 * @named: the file that the program has named.
 * @file: the one that Linux would have mapped.
 * @finding: says what is allowed, and gets the ids.
 *
 * Return: 0, or the call's error.
 */
int mvx_attach_file(struct mvx_thread *thread, struct file *named, struct file *file,
		    struct mvx_finding *finding)
{
	struct mvx_origin *origin = obtain(thread, named, file);
	struct mvx_attachment attachment = { .writable = finding->may_write };
	int err;

	if (IS_ERR(origin))
		return PTR_ERR(origin);

	attachment.object = &origin->object;
	attachment.file = thread->call.row->action == SC_DO_SHMAT ? NULL : named;
	finding->view = origin->object.id;
	/* It may have been sealed since the trial. */
	err = attachment.writable ? mapping_map_writable(origin->inode->i_mapping) : 0;
	if (!err) {
		err = join(thread, origin) ?:
		      mvx_shared_attach(shared_of(thread), &finding->attachment, &attachment);
		if (attachment.writable)
			mapping_unmap_writable(origin->inode->i_mapping);
	}
	unpin(origin);
	mvx_origin_put(origin);
	return err;
}

/* Takes over the pin and the reference. Returns 0 or -EINTR. */
static int replace(struct mvx_thread *thread, u32 view, struct mvx_origin *origin)
{
	int err = join(thread, origin) ?:
		  mvx_record_shared(thread, MVX_SHARED_REPLACE, view, origin->object.id);

	if (!err && mvx_replace_view(thread->process->views, view, &origin->object))
		err = mvx_out_of_memory(thread);
	unpin(origin);
	mvx_origin_put(origin);
	return err;
}

/* For an mprotect(). Returns 0, or the call's error. */
int mvx_upgrade_view(struct mvx_thread *thread, const struct mvx_view *view)
{
	struct mvx_origin *origin = obtain(thread, view->file->file, view->file->file);

	return IS_ERR(origin) ? PTR_ERR(origin) : replace(thread, view->id, origin);
}

static int replace_if_stored_to(struct mvx_thread *thread, const struct mvx_view *view)
{
	struct mvx_origin *origin = mvx_origin_find(view->file->file);
	struct mvx_shared_view found;

	if (origin && origin->session == thread->session && !mvx_token_is_tainted(origin->token) &&
	    mvx_find_shared_view(0, ULONG_MAX, view->id, &found) && mvx_origin_pin(origin))
		return replace(thread, view->id, origin);
	mvx_origin_put(origin);
	return 0;
}

/*
 * A view would show the tree's stores only once they are written. So one that is shared makes
 * way for the object. The thread has the turn, and no token. Returns 0 or -EINTR.
 */
int mvx_replace_stale_views(struct mvx_thread *thread)
{
	struct mvx_tree *tree = tree_of(thread->session);
	const struct mvx_view *view;
	int err = 0;

	if (mutex_lock_killable(&tree->attach_lock))
		return -EINTR;

	shared_of(thread)->origins_seen = atomic64_read(&tree->nr_origins);
	list_for_each_entry(view, &thread->process->views->list, node)
		err = err ?: replace_if_stored_to(thread, view);
	mutex_unlock(&tree->attach_lock);
	return err;
}
