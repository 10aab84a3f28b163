// SPDX-License-Identifier: GPL-2.0
/*
 * Private files: regular files that one thread of one variant has open for
 * reading. They are in no descriptor table, so they take none of the program's
 * numbers and no native handler can reach them.
 */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/namei.h>
#include <linux/shmem_fs.h>
#include <linux/uaccess.h>

#include "mvx/calls/private.h"

/* The type is checked first, since merely opening a device can have effects. */
struct file *mvx_private_open(const char *name)
{
	struct file *file;
	struct path path;
	int err;

	err = kern_path(name, LOOKUP_FOLLOW, &path);
	if (err)
		return ERR_PTR(err);
	file = d_is_reg(path.dentry) ? file_open_root(&path, "", O_RDONLY | O_LARGEFILE, 0) :
				       ERR_PTR(-EACCES);
	path_put(&path);
	return file;
}

/* A file in memory that holds the @len bytes at @data. */
struct file *mvx_private_copy(const void *data, size_t len)
{
	struct file *file = shmem_kernel_file_setup("popcorn", 0, VM_NORESERVE);
	loff_t pos = 0;

	if (IS_ERR(file))
		return ERR_PTR(-ENOMEM);
	file->f_mode |= FMODE_LSEEK | FMODE_PREAD;
	if (kernel_write(file, data, len, &pos) == len)
		return file;
	fput(file);
	return ERR_PTR(-ENOMEM);
}

/* Takes over the reference, and returns the file's descriptor. */
int mvx_private_install(struct mvx_thread *thread, struct file *file)
{
	int i;

	for (i = 0; i < MVX_MAX_PRIVATE_FILES; i++) {
		if (!thread->private_files[i]) {
			thread->private_files[i] = file;
			return MVX_FIRST_PRIVATE_FD + i;
		}
	}
	fput(file);
	return -EMFILE;
}

static long private_read(struct file *file, u64 address, size_t len, loff_t *pos)
{
	void __user *buffer = u64_to_user_ptr(address);
	struct iov_iter iter;
	int err;

	err = import_ubuf(ITER_DEST, buffer, len, &iter);
	if (err)
		return err;
	if (file->f_op->read_iter)
		return vfs_iter_read(file, &iter, pos, 0);
	err = rw_verify_area(READ, file, pos, len);
	if (err || !file->f_op->read)
		return err ?: -EINVAL;
	return file->f_op->read(file, buffer, iov_iter_count(&iter), pos);
}

/* Enough for a loader to tell files apart, and for stdio to size its buffer. */
static long private_stat(struct file *file, u64 address)
{
	struct kstat kstat;
	struct stat stat;
	int err;

	err = vfs_getattr(&file->f_path, &kstat, STATX_BASIC_STATS, AT_STATX_SYNC_AS_STAT);
	if (err)
		return err;
	memset(&stat, 0, sizeof(stat));
	stat.st_dev = new_encode_dev(kstat.dev);
	stat.st_ino = kstat.ino;
	stat.st_mode = kstat.mode;
	stat.st_nlink = kstat.nlink;
	stat.st_size = kstat.size;
	stat.st_blksize = kstat.blksize;
	return copy_to_user(u64_to_user_ptr(address), &stat, sizeof(stat)) ? -EFAULT : 0;
}

static long private_mmap(struct file *file, const u64 *args)
{
	if ((args[3] & MAP_TYPE) != MAP_PRIVATE)
		return -EACCES;
	return vm_mmap(file, args[0], args[1], args[2], args[3], args[5]);
}

static long run_on(struct file **slot, const struct sc_call *call, bool may_map)
{
	const u64 *args = call->args;
	struct file *file = *slot;
	loff_t pos;

	switch (call->row->action) {
	case SC_DO_READ:
		return private_read(file, args[1], args[2], &file->f_pos);
	case SC_DO_PREAD:
		pos = args[3];
		return private_read(file, args[1], args[2], &pos);
	case SC_DO_SEEK:
		return vfs_llseek(file, args[1], args[2]);
	case SC_DO_STAT:
		if (call->row->args[1].kind == SC_STAT)
			return private_stat(file, args[1]);
		return args[3] & AT_EMPTY_PATH ? private_stat(file, args[2]) : -ENOTDIR;
	case SC_DO_MMAP:
		return may_map ? private_mmap(file, args) : -EACCES;
	case SC_DO_CLOSE:
		*slot = NULL;
		fput(file);
		return 0;
	default:
		return -EBADF;
	}
}

/* Returns whether the thread's call was on a private file, and has run. */
bool mvx_private_call(struct mvx_thread *thread, bool may_map, long *ret)
{
	const struct sc_call *call = &thread->call;
	unsigned int i;
	u32 fd;

	if (call->row->action == SC_DO_MMAP && !(call->args[3] & MAP_ANONYMOUS))
		fd = call->args[4];
	else if (call->row->args[0].kind == SC_FD)
		fd = call->args[0];
	else
		return false;

	i = fd - MVX_FIRST_PRIVATE_FD;
	if (likely(i >= MVX_MAX_PRIVATE_FILES))
		return false;
	i = array_index_nospec(i, MVX_MAX_PRIVATE_FILES);
	*ret = thread->private_files[i] ?
	       run_on(&thread->private_files[i], call, may_map) : -EBADF;
	return true;
}
