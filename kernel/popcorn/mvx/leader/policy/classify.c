// SPDX-License-Identifier: GPL-2.0
/* What a call can do, where that depends on its arguments and its files. */

#include <linux/audit.h>
#include <linux/file.h>
#include <linux/filelock.h>
#include <asm/unistd.h>

#include "mvx/leader/policy/classify.h"
#include "syscall/lookup.h"

static bool has_lease(const struct inode *inode)
{
	const struct file_lock_context *locks = locks_inode_context(inode);

	return locks && !list_empty_careful(&locks->flc_lease);
}

/* Opening a FIFO or a device has effects even if it is only for reading. */
static bool opens_quietly(const struct inode *inode, umode_t needed)
{
	/* So can a file that /proc or /sys keeps from other users. */
	if (S_ISREG(inode->i_mode) && (inode->i_sb->s_iflags & SB_I_NOEXEC))
		needed |= 0004;
	return is_file_or_directory(inode) && (inode->i_mode & needed) == needed &&
	       !has_lease(inode);
}

bool mvx_opens_quietly(const struct inode *inode)
{
	return opens_quietly(inode, 0);
}

static bool looks_up_quietly(const struct sc_call *call)
{
	struct path path;
	int err = sc_look_up(call, &path, NULL);

	if (!err)
		path_put(&path);
	return err != -EREMOTE;
}

static bool open_is_input(const struct sc_call *call, umode_t needed, struct path *found)
{
	int flags = call->run_args[2], err;
	bool harmless, exact;
	struct path path;

	if (flags & (O_ACCMODE | O_CREAT | O_TRUNC | __O_TMPFILE | O_PATH))
		return (flags & O_PATH) && looks_up_quietly(call);
	err = sc_look_up(call, &path, &exact);
	if (err)
		return err != -EREMOTE;
	harmless = opens_quietly(d_inode(path.dentry), needed);
	/* An audit record needs the names of the kernel's own walk. */
	if (found && harmless && exact && audit_dummy_context())
		*found = path;
	else
		path_put(&path);
	return harmless;
}

/* As mvx_is_input(). If the file is known exactly, @found gets a reference to it. */
bool mvx_open_is_input(const struct sc_call *call, struct path *found)
{
	return open_is_input(call, 0, found);
}

/* Closing flushes writes and drops locks. */
static bool close_is_input(const struct file *file)
{
	return !file || (is_file_or_directory(file_inode(file)) &&
			 !(file->f_mode & FMODE_WRITE) &&
			 !locks_inode_context(file_inode(file)));
}

/* One reference is the descriptor's, and one the plan's. */
bool mvx_is_unshared(struct file *file)
{
	return file_count(file) == 2;
}

/*
 * Other processes may read or write through the same open file. A write of this one's is agreed
 * only after the seek before it, and a device may act on one.
 */
static bool seek_is_input(const struct sc_call *call, struct file *file)
{
	const struct inode *inode = file ? file_inode(file) : NULL;

	if (!file || (!call->args[1] && (int)call->args[2] == SEEK_CUR))
		return true;
	return mvx_is_unshared(file) && (!(file->f_mode & FMODE_WRITE) ||
					 (S_ISREG(inode->i_mode) && sc_is_local(inode->i_sb)));
}

/* Whether the call only says if a socket that no other process has is to block. */
static bool sets_own_blocking(const struct sc_call *call, struct file *file)
{
	if (!file || !S_ISSOCK(file_inode(file)->i_mode) || !mvx_is_unshared(file))
		return false;
	return call->row->action == SC_DO_SET_BLOCKING ||
	       !(((u32)call->args[2] ^ file->f_flags) & ~(O_NONBLOCK | O_ACCMODE | O_LARGEFILE));
}

/* Whether the file's code is this kernel's own, and no driver's. */
static bool answers_quietly(const struct file *file)
{
	const struct inode *inode = file_inode(file);

	return sc_is_local(inode->i_sb) && !S_ISCHR(inode->i_mode) && !S_ISBLK(inode->i_mode);
}

static bool input_stays_one(const struct sc_call *call, struct file *file)
{
	if (!(call->row->flags & (SC_TUNES_FILE | SC_ASKS_FILE)))
		return !sc_path_of(call) || looks_up_quietly(call);
	/* Another thread could open a missing descriptor before the call runs. */
	if (!file)
		return (int)call->args[0] < 0;
	return call->row->flags & SC_TUNES_FILE ? mvx_is_unshared(file) : answers_quietly(file);
}

/* Whether mvx_is_input() goes by what the call's path or descriptor leads to. */
bool mvx_depends_on_target(const struct sc_call *call)
{
	return (call->row->flags & (SC_TUNES_FILE | SC_ASKS_FILE)) || sc_path_of(call);
}

bool mvx_is_input(const struct sc_call *call, struct file *file)
{
	switch (call->row->action) {
	case SC_DO_OPEN:
		return open_is_input(call, 0, NULL);
	case SC_DO_CLOSE:
		return close_is_input(file);
	case SC_DO_SEEK:
		return seek_is_input(call, file);
	case SC_DO_SET_FLAGS:
	case SC_DO_SET_BLOCKING:
		return sets_own_blocking(call, file);
	default:
		return call->row->class == SC_INPUT && input_stays_one(call, file);
	}
}

/* Whether the call changes what a descriptor, a position or a path means to another thread. */
bool mvx_redirects(const struct sc_call *call, const struct file *file)
{
	if (call->row->flags & SC_REDIRECTS)
		return true;
	if (call->row->action == SC_DO_CLOSE)
		return others_use_descriptors();
	return file && (call->row->flags & SC_STREAM) && call->row->class == SC_INPUT &&
	       (file->f_mode & FMODE_LSEEK);
}

/* Whether an input consumes nothing at @file, and changes nothing that others have. */
bool mvx_leaves_file_alone(const struct sc_call *call, struct file *file)
{
	const struct inode *inode = file_inode(file);

	if (!sc_is_local(inode->i_sb))
		return false;
	switch (call->row->action) {
	case SC_DO_READ:
	case SC_DO_LIST:
		return mvx_is_unshared(file) && !(file->f_mode & FMODE_WRITE) &&
		       mvx_opens_quietly(inode);
	case SC_DO_PREAD:
		return !(file->f_mode & FMODE_WRITE) && mvx_opens_quietly(inode);
	case SC_DO_SEEK:
		return is_file_or_directory(inode);
	default:
		return true;
	}
}

/* Whether a query opens only what every user may read, and moves nobody else's position. */
bool mvx_is_public(const struct sc_call *call, struct file *file)
{
	if (call->row->action == SC_DO_OPEN)
		return open_is_input(call, 0004, NULL);
	return mvx_is_input(call, file) && (!file || mvx_is_unshared(file));
}

bool mvx_is_privileged(const struct sc_call *call)
{
	/* A file can be made with its set-id bits. */
	return call->row->class == SC_CONTROL || (call->row->flags & SC_GRANTS) ||
	       (call->row->action == SC_DO_OPEN && (call->run_args[3] & (S_ISUID | S_ISGID)));
}
