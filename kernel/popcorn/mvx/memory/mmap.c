// SPDX-License-Identifier: GPL-2.0
/*
 * mmap() and mprotect(). Anonymous memory is each variant's own business, until
 * it becomes executable. A mapped file could change under one variant alone, so
 * each maps a copy of what the leader read.
 */

#include <linux/file.h>
#include <linux/major.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "mvx/call.h"
#include "mvx/memory/mmap.h"
#include "mvx/report.h"

enum { ARG_ADDRESS, ARG_LEN, ARG_PROT, ARG_FLAGS, ARG_FD, ARG_OFFSET };

/* In place of a size: the descriptor is /dev/zero's. */
#define SOURCE_ZERO	(MVX_MAX_SNAPSHOT + 1L)

#define PLACEMENT_FLAGS	(MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_NORESERVE)
#define DEV_ZERO	MKDEV(MEM_MAJOR, 5)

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
	return vm_mmap(file, args[ARG_ADDRESS], args[ARG_LEN], args[ARG_PROT],
		       (args[ARG_FLAGS] & PLACEMENT_FLAGS) | (file ? 0 : MAP_ANONYMOUS) |
		       (is_shared(args) ? MAP_SHARED : MAP_PRIVATE), 0);
}

static long refuse(struct mvx_thread *thread, const char *why)
{
	mvx_report_unsupported(thread, thread->call.nr, "mmap", "%s", why);
	return -ENODEV;
}

/* Returns how many of the file's bytes are mapped, SOURCE_ZERO, or the call's error. */
static long examine(struct mvx_thread *thread, void *unused)
{
	struct file *file __free(fput) = fget(thread->call.args[ARG_FD]);
	const u64 *args = thread->call.args;
	struct inode *inode;
	unsigned long trial;
	s64 size;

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
			args[ARG_FLAGS] & (MAP_TYPE | MAP_NORESERVE), args[ARG_OFFSET]);
	if (IS_ERR_VALUE(trial))
		return trial;
	vm_munmap(trial, args[ARG_LEN]);

	if (!S_ISREG(inode->i_mode))
		return SOURCE_ZERO;
	size = clamp_t(s64, i_size_read(inode) - args[ARG_OFFSET], 0, PAGE_ALIGN(args[ARG_LEN]));
	if (size > MVX_MAX_SNAPSHOT)
		return refuse(thread, "a mapping may cover at most 1 GiB of a file");
	return size;
}

/* Not by a write, which the process's limit on file sizes would apply to. */
static int fill(struct file *copy, size_t at, const struct sc_bytes *bytes)
{
	struct page *page;
	size_t done, len;

	for (done = 0; done < bytes->len; done += len, at += len) {
		page = shmem_read_mapping_page(copy->f_mapping, at >> PAGE_SHIFT);
		if (IS_ERR(page))
			return PTR_ERR(page);
		len = min(bytes->len - done, PAGE_SIZE - offset_in_page(at));
		memcpy_to_page(page, offset_in_page(at), bytes->data + done, len);
		set_page_dirty_lock(page);
		put_page(page);
	}
	return 0;
}

struct part {
	u64 at;
	u64 len;
	u8 bytes[];
};

static long read_part(struct mvx_thread *thread, void *data)
{
	struct file *file __free(fput) = fget(thread->call.args[ARG_FD]);
	struct part *part = data;
	loff_t pos = thread->call.args[ARG_OFFSET] + part->at;
	struct kvec vec = { memset(part->bytes, 0, part->len), part->len };
	struct iov_iter iter;
	long got;

	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, vec.iov_len);
	do {
		got = file ? vfs_iter_read(file, &iter, &pos, 0) : -EBADF;
	} while (got > 0 && iov_iter_count(&iter));
	return sc_interrupted(got) ? -EINTR : min(got, 0L);
}

static int share_contents(struct mvx_thread *thread, struct file *copy, size_t size)
{
	struct part *part __free(kvfree) =
		kvmalloc(sizeof(*part) + min_t(size_t, size, SC_MAX_BUFFER), GFP_KERNEL_ACCOUNT);
	size_t at, len;
	int err = 0;

	for (at = 0; part && !err && at < size; at += len) {
		len = min_t(size_t, size - at, SC_MAX_BUFFER);
		*part = (struct part){ at, len };
		err = mvx_share(thread, read_part, part, sizeof(*part) + len);
		if (!err && fill(copy, at, &(struct sc_bytes){ part->bytes, len }))
			return mvx_out_of_memory(thread);
	}
	return part ? err : mvx_out_of_memory(thread);
}

/* Or mprotect() could make a shared mapping writable, and its stores would be lost. */
static long map_read_only(struct mvx_thread *thread, struct file *copy)
{
	struct file *reader = dentry_open(&copy->f_path, O_RDONLY | O_LARGEFILE, current_cred());
	long address;

	if (IS_ERR(reader))
		return mvx_out_of_memory(thread);
	address = map(thread->call.args, reader);
	fput(reader);
	return address;
}

static long map_file(struct mvx_thread *thread)
{
	struct file *copy;
	long size, ret;

	size = mvx_share(thread, examine, NULL, 0);
	if (size < 0)
		return size;
	if (size == SOURCE_ZERO)
		return map(thread->call.args, NULL);

	/* A file, so that dropped pages come back and the end raises SIGBUS. */
	copy = shmem_kernel_file_setup("popcorn", size, VM_NORESERVE);
	if (IS_ERR(copy))
		return mvx_out_of_memory(thread);
	ret = share_contents(thread, copy, size);
	ret = ret ?: map_read_only(thread, copy);
	fput(copy);
	return ret;
}

/* The thread keeps the turn throughout, so no other sees a part-made mapping. */
long mvx_mmap(struct mvx_thread *thread)
{
	if (thread->call.args[ARG_FLAGS] & MAP_ANONYMOUS)
		return mvx_mprotect(thread);
	return meet(thread) ?: map_file(thread);
}
