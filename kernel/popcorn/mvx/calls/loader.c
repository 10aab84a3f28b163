// SPDX-License-Identifier: GPL-2.0
/*
 * The dynamic loader searches other directories and maps other files on each
 * ISA, so its calls cannot be compared. A call that comes from its code and can
 * only look at files is local. Once the program has made a compared call, and so
 * may have met an attacker, the variants must also agree on the name of each
 * file that the loader gets open, but for the system's copies of GCC's helpers.
 */

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "mvx/call.h"
#include "mvx/calls/loader.h"
#include "mvx/calls/private.h"
#include "mvx/image/preload.h"
#include "mvx/tolerate/triplet.h"

#define LOADER_OPEN_FLAGS	(O_CLOEXEC | O_LARGEFILE)
#define OWN_MAPS		"/proc/self/maps"

/*
 * A plug-in may need one of GCC's helpers on one ISA alone, and the loader looks for it in its
 * cache. A file that is in a chroot, or is a service user's own, could have come from a client.
 */
static bool may_open_alone(const struct mvx_thread *thread, const char *path, struct file *file)
{
	static const char *const paths[] = {
		"/etc/ld.so.cache",
		"/lib/" MVX_THIS_TRIPLET "/libatomic.so.1",
		"/lib/" MVX_THIS_TRIPLET "/libgcc_s.so.1",
		"/usr/lib/" MVX_THIS_TRIPLET "/libatomic.so.1",
		"/usr/lib/" MVX_THIS_TRIPLET "/libgcc_s.so.1",
	};
	kuid_t owner = file_inode(file)->i_uid;

	if (thread->process->jailed ||
	    (uid_eq(owner, current_fsuid()) && !uid_eq(owner, GLOBAL_ROOT_UID)))
		return false;
	return match_string(paths, ARRAY_SIZE(paths), path) >= 0;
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
	if (ret != -ENOMEM || (thread->call.row->flags & SC_REMAPS))
		return ret;
	return mvx_out_of_memory(thread);
}

/* @file may be an error, if @err is one. */
static long install_unless(struct mvx_thread *thread, struct file *file, int err)
{
	if (!err)
		return mvx_private_install(thread, file);
	if (!IS_ERR(file))
		fput(file);
	return err;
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
	if (thread->process->jailed && !thread->role->leads &&
	    !thread->process->loading)
		return -ENOENT;
	/* The program may have read the path from one of the leader's files. */
	err = mvx_path_for_this_isa(path, PATH_MAX, asked);
	if (err < 0)
		return err;

	file = mvx_private_open(path);
	err = PTR_ERR_OR_ZERO(file);
	/* A security module may deny it too. The variants are about to meet in any case. */
	if (thread->process->confined || !thread->process->loading)
		err = thread->role->may_load(thread, path, err);
	if (!err && mvx_is_kernel_file(file))
		err = -EACCES;
	if (!err && !thread->process->loading && !may_open_alone(thread, path, file))
		err = agree_on_library(thread, path);
	return install_unless(thread, file, err);
}

/* Returns whether the loader is looking for the list of preloads, and there is one of ours. */
static bool finds_preloads(struct mvx_thread *thread, long *ret)
{
	const struct sc_call *call = &thread->call;
	char path[sizeof(MVX_PRELOAD_LIST) + 1] = "";
	struct file *list;

	if (!thread->process->loading || (call->nr != __NR_faccessat && call->nr != __NR_openat) ||
	    strncpy_from_user(path, u64_to_user_ptr(call->args[1]), sizeof(path) - 1) < 0 ||
	    strcmp(path, MVX_PRELOAD_LIST))
		return false;
	/* The loader takes a list that it then cannot open for an empty one. */
	*ret = 0;
	if (call->nr == __NR_faccessat)
		return true;
	list = mvx_preload_list(thread);
	if (list)
		*ret = install_unless(thread, list, PTR_ERR_OR_ZERO(list));
	return list;
}

static bool is_loaders_own(const struct mvx_thread *thread)
{
	const struct sc_call *call = &thread->call;

	if (call->row->action == SC_DO_MPROTECT)
		return thread->process->loading && call->row->class != SC_REFUSED;
	return (call->row->flags & SC_SEARCHES) &&
	       (call->row->args[0].kind != SC_FD || (int)call->args[0] == AT_FDCWD);
}

static bool only_reads(const struct sc_call *call)
{
	return !((int)call->args[2] & ~LOADER_OPEN_FLAGS) && !sc_open_is_restricted(call);
}

static bool run_locally(struct mvx_thread *thread, struct pt_regs *regs, int nr, long *ret)
{
	const struct sc_call *call = &thread->call;
	bool in_loader = mvx_in_loader(thread, regs);

	if (mvx_private_call(thread, in_loader, ret))
		return true;
	if (likely(!in_loader))
		return false;
	if (finds_preloads(thread, ret))
		return true;

	if (call->row->action == SC_DO_OPEN) {
		if ((int)call->args[0] != AT_FDCWD || !only_reads(call))
			return false;
		*ret = open_library(thread, u64_to_user_ptr(call->args[1]));
		return true;
	}
	if (!is_loaders_own(thread))
		return false;
	*ret = popcorn_native_syscall(regs, nr);
	return true;
}

/*
 * The loader of a set-id program starts by asking whether the standard descriptors are open. For
 * one that is not, it opens a device and looks at that.
 */
static bool checks_descriptor(struct mvx_thread *thread, struct pt_regs *regs)
{
	const struct sc_call *call = &thread->call;

	if (!thread->process->loading || !mvx_in_loader(thread, regs))
		return false;
	if (call->row->action == SC_DO_OPEN)
		return ((int)call->args[2] & ~(O_WRONLY | O_LARGEFILE)) == O_NOFOLLOW;
	return (u32)call->args[0] <= 2 && (call->row->action == SC_DO_STAT ||
					   (call->nr == __NR_fcntl && (int)call->args[1] == F_GETFD));
}

/* Returns whether the call was the loader's or on a private file, and has run. */
bool mvx_loader_call(struct mvx_thread *thread, struct pt_regs *regs, int nr, long *ret)
{
	if (checks_descriptor(thread, regs)) {
		*ret = mvx_compared_call(thread);
		/* No attacker speaks through that answer, and the preloads are yet to come. */
		thread->process->loading = true;
		return true;
	}
	if (!run_locally(thread, regs, nr, ret))
		return false;
	*ret = stop_if_out_of_memory(thread, *ret);
	return true;
}

/* A program reads this to find its own stack, which no other variant has. */
static bool opens_own_maps(const struct sc_call *call)
{
	const struct sc_field *path = &call->fields[1];

	return path->data && !strcmp(path->data, OWN_MAPS) && only_reads(call);
}

static long leaders_error(struct mvx_thread *thread, void *err)
{
	return *(int *)err;
}

static long open_own_maps(struct mvx_thread *thread)
{
	struct mvx_point point = mvx_point_of(&thread->call);
	struct file *file;
	int err;

	err = mvx_announce(thread, &point);
	if (err)
		return err;
	file = thread->process->jailed ? ERR_PTR(-ENOENT) : mvx_private_open(OWN_MAPS);
	err = stop_if_out_of_memory(thread, PTR_ERR_OR_ZERO(file));
	/* The leader's sandbox has a say. */
	return install_unless(thread, file, mvx_share(thread, leaders_error, &err, 0) ?: err);
}

long mvx_open(struct mvx_thread *thread)
{
	int err = mvx_capture(thread);

	if (err)
		return err;
	return opens_own_maps(&thread->call) ? open_own_maps(thread) : mvx_captured_call(thread);
}

long mvx_chroot(struct mvx_thread *thread)
{
	long ret = mvx_compared_call(thread);

	thread->process->jailed |= !ret;
	return ret;
}
