// SPDX-License-Identifier: GPL-2.0
/*
 * mmap(), mprotect(), madvise() and msync(). Anonymous memory is each variant's own business,
 * until it becomes executable. A file is mapped through a view, or an object if stores are to
 * reach it; see view.c and object.c.
 */

#include <linux/file.h>
#include <linux/mm.h>

#include "mvx/call.h"
#include "mvx/memory/mapping.h"
#include "mvx/memory/mmap.h"
#include "mvx/memory/shared_mapping.h"
#include "mvx/parallel.h"

#define PLACEMENT_FLAGS	(MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_NORESERVE)

static int meet_if_executable(struct mvx_thread *thread)
{
	return thread->call.args[MMAP_ARG_PROT] & PROT_EXEC ? mvx_meet_at_call(thread, true) : 0;
}

/*
 * One node may have huge pages to spare when the other has none, so MAP_HUGETLB gives ordinary
 * ones. The program will still unmap a whole number of the size that it asked for.
 */
static u64 anonymous_length(const u64 *args, u32 flags)
{
	unsigned int shift = (flags >> MAP_HUGE_SHIFT) & MAP_HUGE_MASK;

	if (!(flags & MAP_HUGETLB) || args[MMAP_ARG_LEN] > TASK_SIZE)
		return args[MMAP_ARG_LEN];
	return ALIGN(args[MMAP_ARG_LEN], BIT_ULL(shift ?: PMD_SHIFT));
}

static long map_anonymous_private(struct mvx_thread *thread, u32 flags)
{
	u64 args[SC_MAX_ARGS];

	memcpy(args, thread->call.args, sizeof(args));
	args[MMAP_ARG_LEN] = anonymous_length(args, flags);
	args[MMAP_ARG_FLAGS] &= ~MAP_HUGETLB;
	return sc_native(thread->call.nr, args);
}

/* Populating would only make it faster. */
static long map_anonymous_shared(struct mvx_thread *thread, u32 flags)
{
	struct mvx_shared *shared = shared_of(thread);
	const u64 *args = thread->call.args;
	u64 len = anonymous_length(args, flags);
	struct file *file;
	long ret;

	if (len > TASK_SIZE)
		return -ENOMEM;
	if (mvx_is_parallel(thread))
		return mvx_refuse_to_share(thread);
	if (thread->role->leads && !shared->token) {
		shared->token = mvx_token_new();
		if (!shared->token)
			return mvx_out_of_memory(thread);
	}

	file = mvx_anonymous_file(PAGE_ALIGN(len), !(flags & MAP_NORESERVE));
	if (IS_ERR(file))
		return PTR_ERR(file);
	ret = vm_mmap(file, args[MMAP_ARG_ADDRESS], len, args[MMAP_ARG_PROT],
		      flags & ~(MAP_ANONYMOUS | MAP_HUGETLB | MAP_POPULATE), 0);
	fput(file);
	return ret;
}

/* The leader has attached the object already. */
static int attach(struct mvx_thread *thread, struct mvx_finding *finding)
{
	struct mvx_attachment attachment = {
		.object = mvx_object_find(&thread->session->objects, finding->view),
		.writable = finding->may_write,
	};
	int err;

	if (!attachment.object)
		return -ENOENT;

	finding->attachment = 0;
	err = mvx_shared_attach(shared_of(thread), &finding->attachment, &attachment);
	mvx_object_put(attachment.object);
	return err;
}

/* Returns the file to map, NULL for /dev/zero, or the call's result as an ERR_PTR(). */
struct file *mvx_find_mapping(struct mvx_thread *thread, struct mvx_finding *finding)
{
	struct mvx_views *views = thread->process->views;
	long ret = mvx_share(thread, thread->role->examine_mapping, finding, sizeof(*finding));
	struct file *file;

	if (ret < 0 || !finding->view)
		return ERR_PTR(ret);
	if (!thread->role->leads && (finding->attachment ? attach(thread, finding) :
				     !mvx_view_add(views, finding->view, NULL)))
		return ERR_PTR(mvx_out_of_memory(thread));

	file = finding->attachment ?
	       mvx_attachment_file(&views->shared, finding->attachment, finding->may_execute) :
	       mvx_view_file(finding->view, finding->may_write, finding->may_execute);
	return IS_ERR(file) ? ERR_PTR(mvx_out_of_memory(thread)) : file;
}

static long map_file(struct mvx_thread *thread)
{
	const u64 *args = thread->call.args;
	bool shared = mvx_maps_shared(args);
	u32 flags = (args[MMAP_ARG_FLAGS] & PLACEMENT_FLAGS) | (shared ? MAP_SHARED : MAP_PRIVATE);
	struct mvx_finding finding = {};
	struct file *file = mvx_find_mapping(thread, &finding);
	long ret;

	if (IS_ERR(file))
		return PTR_ERR(file);
	if (!file && shared)
		return map_anonymous_shared(thread, flags);

	/* Only here does populating show: it makes the copies that stores would. */
	if (!shared && (args[MMAP_ARG_PROT] & PROT_WRITE))
		flags |= args[MMAP_ARG_FLAGS] & (MAP_POPULATE | MAP_NONBLOCK);
	ret = vm_mmap(file, args[MMAP_ARG_ADDRESS], args[MMAP_ARG_LEN], args[MMAP_ARG_PROT],
		      flags | (file ? 0 : MAP_ANONYMOUS), file ? args[MMAP_ARG_AT] : 0);
	if (file)
		fput(file);
	if (IS_ERR_VALUE(ret))
		WRITE_ONCE(thread->process->views->unmapped, true);
	return ret;
}

/* The thread keeps the turn throughout, so no other sees a part-made mapping. */
long mvx_mmap(struct mvx_thread *thread)
{
	const u64 *args = thread->call.args;
	u32 flags = args[MMAP_ARG_FLAGS];

	if (!(flags & MAP_ANONYMOUS))
		return mvx_meet_at_call(thread, args[MMAP_ARG_PROT] & PROT_EXEC) ?:
		       map_file(thread);
	if ((flags & MAP_TYPE) != MAP_SHARED || offset_in_page(args[MMAP_ARG_AT]))
		return meet_if_executable(thread) ?: map_anonymous_private(thread, flags);
	return meet_if_executable(thread) ?: map_anonymous_shared(thread, flags);
}

/* The view whose mapping an mprotect() is to make writable next, or 0. */
u32 mvx_view_to_upgrade(const struct mvx_thread *thread)
{
	const u64 *args = thread->call.args;
	unsigned long start = untagged_addr(args[MMAP_ARG_ADDRESS]);
	struct mvx_shared_view found;

	if (!(args[MMAP_ARG_PROT] & PROT_WRITE) || list_empty(&thread->process->views->list))
		return 0;
	return mvx_find_shared_view(start, start + args[MMAP_ARG_LEN], 0, &found) ? found.view : 0;
}

/* The leader's records put an object in the place of each such view. */
long mvx_mprotect(struct mvx_thread *thread)
{
	long err = 0;

	while (!err && mvx_view_to_upgrade(thread))
		err = mvx_meet_at_call(thread, false) ?:
		      mvx_share(thread, thread->role->examine_mapping, NULL, 0);
	return err ?: meet_if_executable(thread) ?: sc_native(thread->call.nr, thread->call.args);
}

/* Find the next mapping of an object from *@address up to @end, and move past it. */
bool mvx_next_attachment(unsigned long *address, unsigned long end, u32 *id)
{
	VMA_ITERATOR(vmi, current->mm, *address);
	struct vm_area_struct *vma;

	if (*address >= end)
		return false;

	guard(rwsem_read)(&current->mm->mmap_lock);
	for_each_vma_range(vmi, vma, end) {
		*id = mvx_attachment_id(vma);
		*address = vma->vm_end;
		if (*id)
			return true;
	}
	return false;
}

/* Only MADV_HUGEPAGE comes here. An object's mapping must keep VM_NOHUGEPAGE. */
long mvx_madvise(struct mvx_thread *thread)
{
	const u64 *args = thread->call.args;
	unsigned long address = untagged_addr(args[MMAP_ARG_ADDRESS]);
	u32 id;

	if (mvx_next_attachment(&address, address + args[MMAP_ARG_LEN], &id))
		return 0;
	return sc_native(thread->call.nr, args);
}

/* It is local, unless there are stores to a file that it could be about. */
long mvx_msync(struct mvx_thread *thread)
{
	const u64 *args = thread->call.args;
	unsigned long address = untagged_addr(args[MMAP_ARG_ADDRESS]);
	long ret = sc_native(thread->call.nr, args);
	u32 id;

	if (ret == -EINVAL || !mvx_next_attachment(&address, address + args[MMAP_ARG_LEN], &id))
		return ret;
	return mvx_meet_at_call(thread, true) ?:
	       mvx_share(thread, thread->role->sync_mapping, NULL, 0) ?: ret;
}
