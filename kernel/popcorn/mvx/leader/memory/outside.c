// SPDX-License-Identifier: GPL-2.0
/*
 * A tree's stores are not in the file until they have been compared. So whoever reads it
 * waits for that. An atomic instruction on the tree's own pages excludes nobody who has
 * the file's, so of a tree and another process, only the first may map it to store to.
 */

#include <linux/fs.h>
#include <linux/ratelimit.h>

#include "mvx/leader/memory/flush.h"
#include "mvx/leader/memory/outside.h"

/* One of the two is current. Returns the error for its call. */
static int refuse(const struct mvx_origin *origin, const struct event_subject *other,
		  const char *why)
{
	const struct event_subject *protected = &origin->mapper;
	static DEFINE_RATELIMIT_STATE(limit, HZ, MVX_MAX_CONFLICT_RATE);
	struct event *event;

	ratelimit_set_flags(&limit, RATELIMIT_MSG_ON_RELEASE);
	if (!__ratelimit(&limit))
		return -EBUSY;

	event = event_begin("sharing-refused", protected,
			    "%s (%d) cannot share %s with %s (%d), which is outside its protected tree: %s",
			    protected->comm, protected->pid, origin->name, other->comm, other->pid,
			    why);
	event_text(event, "file", "%s", origin->name);
	event_number(event, "other_pid", other->pid);
	event_text(event, "other_comm", "%s", other->comm);
	event_number(event, "refused_pid", task_tgid_nr(current));
	event_end(event);
	return -EBUSY;
}

#define BOTH_STORE	"both would store to it; run both in one tree, or neither"
#define DIFFERS		"what it holds differs between the variants"

static int refuse_current(const struct mvx_origin *origin, const char *why)
{
	struct event_subject outsider;

	event_subject_of(&outsider, current);
	return refuse(origin, &outsider, why);
}

/* Current, if it is in the tree of @origin. */
static struct mvx_thread *insider(const struct mvx_origin *origin)
{
	struct mvx_thread *thread = task_state(current) ? mvx_current() : NULL;

	return thread && thread->session == origin->session ? thread : NULL;
}

/* The tree's own worker makes deferred writes, which the token's holder may be waiting for. */
static int hook_access(struct file *file)
{
	struct mvx_origin *origin __free(origin) = mvx_origin_find(file);
	const struct mvx_thread *thread;
	int err;

	if (!origin || !mvx_object_is_dirty(&origin->object) || (current->flags & PF_KTHREAD))
		return 0;

	thread = insider(origin);
	if (thread)
		return leader_of(thread)->has_token ? 0 : mvx_flush(origin, MVX_FLUSH_INSIST);

	/* No output has told of what is being stored, or means anything in a lock file. */
	if (READ_ONCE(origin->exposure) != MVX_SEGMENT)
		return mvx_flush(origin, MVX_FLUSH_IF_IDLE) == -EINTR ? -EINTR : 0;

	err = mvx_flush(origin, 0);
	return err == -EBUSY ? refuse_current(origin, DIFFERS) : err;
}

static int hook_mapped(struct file *file, bool shared)
{
	struct mvx_origin *origin __free(origin) = mvx_origin_find(file);
	int err;

	if (!origin || insider(origin))
		return 0;

	if (!shared || !(file->f_mode & FMODE_WRITE)) {
		err = READ_ONCE(origin->exposure) == MVX_EXPOSED ?
		      mvx_flush(origin, MVX_FLUSH_IF_IDLE) : mvx_flush(origin, MVX_FLUSH_EXPOSE);
		return err == -EBUSY ? refuse_current(origin, DIFFERS) : err;
	}

	if (READ_ONCE(origin->nr_attached))
		return refuse_current(origin, BOTH_STORE);
	err = mvx_flush(origin, READ_ONCE(origin->exposure) == MVX_LOCK_FILE ? MVX_FLUSH_CLOSE : 0);
	if (err == -EINTR || !READ_ONCE(origin->file))
		return err;
	return refuse_current(origin, err ? DIFFERS : BOTH_STORE);
}

const struct popcorn_file_ops mvx_file_hooks = {
	.access = hook_access,
	.mapped = hook_mapped,
};

static void describe_user_of(const struct mm_struct *mm, struct event_subject *subject)
{
	struct task_struct *task, *found = NULL;

	scoped_guard(rcu) {
		for_each_process(task)
			if (!found && READ_ONCE(task->mm) == mm)
				found = get_task_struct(task);
	}
	if (found) {
		event_subject_of(subject, found);
		put_task_struct(found);
	}
}

/**
 * mvx_check_outsiders - find out who else maps a file
 * @origin: the file's, which current has just published.
 * @mapped: set if anybody does.
 *
 * Return: 0, or -EBUSY after an event if somebody may store to it.
 */
int mvx_check_outsiders(const struct mvx_origin *origin, bool *mapped)
{
	struct address_space *mapping = origin->file->file->f_mapping;
	struct event_subject other = { .comm = "a process" };
	const struct mm_struct *writer = NULL;
	struct vm_area_struct *vma;
	struct rb_node *node;

	i_mmap_lock_read(mapping);
	*mapped = mapping_mapped(mapping);
	for (node = rb_first_cached(&mapping->i_mmap); node && !writer; node = rb_next(node)) {
		vma = rb_entry(node, struct vm_area_struct, shared.rb);
		if (vma_is_shared_maywrite(vma))
			writer = vma->vm_mm;
	}
	i_mmap_unlock_read(mapping);
	if (!writer)
		return 0;

	describe_user_of(writer, &other);
	return refuse(origin, &other, BOTH_STORE);
}
