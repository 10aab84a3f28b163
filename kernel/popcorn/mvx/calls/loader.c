// SPDX-License-Identifier: GPL-2.0
/*
 * The dynamic loader searches other directories and maps other files on each
 * ISA, so its calls cannot be compared. A call that comes from its code and can
 * only look at files is local. Once the program has made a compared call, and so
 * may have met an attacker, the variants must also agree on the name of each
 * file that the loader gets open.
 */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "mvx/arbiter.h"
#include "mvx/calls/loader.h"
#include "mvx/tolerate/triplet.h"

#define LOADER_OPEN_FLAGS	(O_CLOEXEC | O_LARGEFILE)
#define OWN_MAPS		"/proc/self/maps"

/* @base is where the loader is mapped, or 0 in a static program. */
void mvx_find_loader(struct mvx_process *process, unsigned long base)
{
	VMA_ITERATOR(vmi, current->mm, base);
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma, *first;

	guard(rwsem_read)(&mm->mmap_lock);
	first = base ? vma_lookup(mm, base) : NULL;
	if (!first || !first->vm_file)
		return;
	for_each_vma(vmi, vma) {
		if (vma->vm_file == first->vm_file && (vma->vm_flags & VM_EXEC)) {
			process->loader_start = vma->vm_start;
			process->loader_end = vma->vm_end;
			return;
		}
	}
}

static int agree_on_library(struct mvx_thread *thread, const char *path)
{
	const char *name = kbasename(path);
	struct sc_field field = {
		.kind = SC_PATH,
		.value = 1,
		.data = name,
		.len = strlen(name),
	};
	struct mvx_point point = { MVX_CALL_LIBRARY, 1, &field };

	return mvx_agree(thread, &point);
}

/*
 * A variant that alone got this error would go its own way, and seem to be under
 * attack. From a call on mappings it also means a limit or a bad address, which
 * every variant meets.
 */
static long stop_if_out_of_memory(struct mvx_thread *thread, long ret)
{
	if (ret != -ENOMEM || thread->call.nr == __NR_mmap || thread->call.nr == __NR_mprotect)
		return ret;
	return mvx_out_of_memory(thread);
}

static long open_library(struct mvx_thread *thread, const char __user *user_path)
{
	char *asked __free(kfree) = strndup_user(user_path, PATH_MAX);
	char *path __free(kfree) = kmalloc(PATH_MAX, GFP_KERNEL);
	struct file *file;
	int err;

	if (IS_ERR(asked))
		return PTR_ERR(asked);
	if (!path)
		return -ENOMEM;
	/* A follower cannot enter the leader's root, and most hold no libraries. */
	if (thread->process->jailed && !thread->session->leads &&
	    !thread->process->loading)
		return -ENOENT;
	/* The program may have read the path from one of the leader's files. */
	err = mvx_path_for_this_isa(path, PATH_MAX, asked);
	if (err < 0)
		return err;

	file = mvx_private_open(path);
	if (IS_ERR(file))
		return PTR_ERR(file);
	/* Reading a file of /proc or /sys can have effects. */
	if (file_inode(file)->i_sb->s_iflags & SB_I_NOEXEC)
		err = -EACCES;
	else
		err = thread->process->loading ? 0 : agree_on_library(thread, path);
	if (err) {
		fput(file);
		return err;
	}
	return mvx_private_install(thread, file);
}

static bool run_locally(struct mvx_thread *thread, struct pt_regs *regs, int nr, long *ret)
{
	const struct sc_call *call = &thread->call;
	bool in_loader = mvx_in_loader(thread, regs);

	if (mvx_private_call(thread, in_loader, ret))
		return true;
	if (likely(!in_loader))
		return false;

	switch (call->nr) {
	case __NR_openat:
		if ((int)call->args[0] != AT_FDCWD || ((int)call->args[2] & ~LOADER_OPEN_FLAGS))
			return false;
		*ret = open_library(thread, u64_to_user_ptr(call->args[1]));
		return true;
	case __NR_mprotect:
		if (!thread->process->loading)
			return false;
		break;
	case __NR_newfstatat:
	case __NR_faccessat:
	case __NR_readlinkat:
		if ((int)call->args[0] != AT_FDCWD)
			return false;
		break;
	case __NR_getcwd:
	case __NR_uname:
		break;
	default:
		return false;
	}
	*ret = popcorn_native_syscall(regs, nr);
	return true;
}

/* Returns whether the call was the loader's or on a private file, and has run. */
bool mvx_loader_call(struct mvx_thread *thread, struct pt_regs *regs, int nr, long *ret)
{
	if (!run_locally(thread, regs, nr, ret))
		return false;
	*ret = stop_if_out_of_memory(thread, *ret);
	return true;
}

/* A program reads this to find its own stack, which no other variant has. */
bool mvx_opens_own_maps(const struct sc_call *call)
{
	const struct sc_field *path = &call->fields[1];

	return call->nr == __NR_openat && path->data && !strcmp(path->data, OWN_MAPS) &&
	       !((int)call->args[2] & ~LOADER_OPEN_FLAGS);
}

long mvx_open_own_maps(struct mvx_thread *thread)
{
	struct mvx_point point = mvx_point_of(&thread->call);
	struct file *file;
	int err;

	err = mvx_announce(thread, &point);
	if (err)
		return err;
	if (thread->process->jailed)
		return -ENOENT;
	file = mvx_private_open(OWN_MAPS);
	if (IS_ERR(file))
		return stop_if_out_of_memory(thread, PTR_ERR(file));
	return mvx_private_install(thread, file);
}
