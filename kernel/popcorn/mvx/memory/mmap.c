// SPDX-License-Identifier: GPL-2.0
/*
 * mmap() and mprotect(). Anonymous memory is each variant's own business, until
 * it becomes executable. A file is mapped through a view; see view.c.
 */

#include <linux/file.h>
#include <linux/major.h>
#include <linux/mm.h>
#include <linux/mman.h>

#include "mvx/call.h"
#include "mvx/calls/private.h"
#include "mvx/memory/mapped.h"
#include "mvx/memory/mapping.h"
#include "mvx/memory/mmap.h"
#include "mvx/memory/view.h"
#include "mvx/report.h"

enum { ARG_ADDRESS, ARG_LEN, ARG_PROT, ARG_FLAGS, ARG_FD, ARG_OFFSET };

#define PLACEMENT_FLAGS	(MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_NORESERVE)
#define UNTRIED_FLAGS	(MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_POPULATE | MAP_LOCKED)
#define DEV_ZERO	MKDEV(MEM_MAJOR, 5)

/* What the leader found behind the descriptor. /dev/zero has no @view. */
struct finding {
	u32 view;
	u32 may_execute;
};

static int meet(struct mvx_thread *thread)
{
	return mvx_meet_at_call(thread, thread->call.args[ARG_PROT] & PROT_EXEC);
}

/* An mprotect(), or an mmap() of anonymous memory. */
long mvx_mprotect(struct mvx_thread *thread)
{
	const struct sc_call *call = &thread->call;
	int err = call->args[ARG_PROT] & PROT_EXEC ? meet(thread) : 0;

	return err ?: sc_native(call->nr, call->args);
}

static bool is_shared(const u64 *args)
{
	return (args[ARG_FLAGS] & MAP_TYPE) != MAP_PRIVATE;
}

/* @file is NULL for anonymous memory. */
static long map(const u64 *args, struct file *file)
{
	u32 flags = (args[ARG_FLAGS] & PLACEMENT_FLAGS) | (file ? 0 : MAP_ANONYMOUS) |
		    (is_shared(args) ? MAP_SHARED : MAP_PRIVATE);

	/* Only here does populating show: it makes the copies that stores would. */
	if (!is_shared(args) && (args[ARG_PROT] & PROT_WRITE))
		flags |= args[ARG_FLAGS] & (MAP_POPULATE | MAP_NONBLOCK);
	return vm_mmap(file, args[ARG_ADDRESS], args[ARG_LEN], args[ARG_PROT], flags,
		       file ? args[ARG_OFFSET] : 0);
}

static long refuse(struct mvx_thread *thread, const char *why)
{
	mvx_report_unsupported(thread, thread->call.nr, "mmap", "%s", why);
	return -ENODEV;
}

/* A stacked file system maps another file than the one that it was given. */
static int open_view(struct mvx_thread *thread, unsigned long trial, struct finding *finding)
{
	struct file *file __free(fput) = NULL;
	struct vm_area_struct *vma;
	struct mvx_mapped *mapped;

	scoped_guard(rwsem_read, &current->mm->mmap_lock) {
		vma = vma_lookup(current->mm, trial);
		if (!vma || !vma->vm_file)
			return -EINTR;
		file = get_file(vma->vm_file);
		finding->may_execute = !!(vma->vm_flags & VM_MAYEXEC);
	}
	if (!file->f_op->read_iter || mvx_is_kernel_file(file))
		return refuse(thread, "a file of the kernel's own cannot be mapped");
	mapped = mvx_mapped_new(thread->session->id, file);
	if (mapped && mvx_view_add(thread->process->views, mapped->id, mapped))
		finding->view = mapped->id;
	mvx_mapped_put(mapped);
	return finding->view ? 0 : -ENOMEM;
}

/* Returns 0, or the call's error. */
static long examine(struct mvx_thread *thread, void *finding)
{
	struct file *file __free(fput) = fget(thread->call.args[ARG_FD]);
	const u64 *args = thread->call.args;
	struct inode *inode;
	unsigned long trial;
	int err;

	if (!file)
		return -EBADF;
	inode = file_inode(file);
	if (!S_ISREG(inode->i_mode) && !(S_ISCHR(inode->i_mode) && inode->i_rdev == DEV_ZERO))
		return refuse(thread, "only regular files can be mapped");
	if (S_ISREG(inode->i_mode) && is_shared(args) && (args[ARG_PROT] & PROT_WRITE) &&
	    (file->f_mode & FMODE_WRITE))
		return refuse(thread, "stores to a shared file mapping cannot be compared");

	/* For the native errors, and the security modules' say. */
	trial = vm_mmap(file, 0, args[ARG_LEN], args[ARG_PROT],
			(u32)args[ARG_FLAGS] & ~UNTRIED_FLAGS, args[ARG_OFFSET]);
	if (IS_ERR_VALUE(trial))
		return trial;
	err = S_ISREG(inode->i_mode) ? open_view(thread, trial, finding) : 0;
	vm_munmap(trial, args[ARG_LEN]);
	return err;
}

static long map_file(struct mvx_thread *thread)
{
	struct mvx_views *views = thread->process->views;
	struct finding finding = {};
	struct file *file;
	long ret;

	ret = mvx_share(thread, examine, &finding, sizeof(finding));
	if (ret < 0)
		return ret;
	if (!finding.view)
		return map(thread->call.args, NULL);

	if (!thread->role->leads && !mvx_view_add(views, finding.view, NULL))
		return mvx_out_of_memory(thread);
	file = mvx_view_file(finding.view, finding.may_execute);
	if (IS_ERR(file))
		return mvx_out_of_memory(thread);
	ret = map(thread->call.args, file);
	fput(file);
	if (IS_ERR_VALUE(ret))
		WRITE_ONCE(views->unmapped, true);
	return ret;
}

/* The thread keeps the turn throughout, so no other sees a part-made mapping. */
long mvx_mmap(struct mvx_thread *thread)
{
	if (thread->call.args[ARG_FLAGS] & MAP_ANONYMOUS)
		return mvx_mprotect(thread);
	return meet(thread) ?: map_file(thread);
}
