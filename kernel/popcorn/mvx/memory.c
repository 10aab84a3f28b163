// SPDX-License-Identifier: GPL-2.0
/*
 * mmap() and mprotect(). Anonymous memory is each variant's own business, until
 * it becomes executable. A mapped file could change under one variant alone, so
 * each gets an anonymous copy of what the leader read.
 */

#include <linux/file.h>
#include <linux/major.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/uaccess.h>

#include "arbiter.h"
#include "inbox.h"
#include "report.h"

enum { ARG_ADDRESS, ARG_LEN, ARG_PROT, ARG_FLAGS, ARG_FD, ARG_OFFSET };

/* What the leader finds behind the descriptor. */
enum source { SOURCE_FILE, SOURCE_ZERO };

#define PLACEMENT_FLAGS	(MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_NORESERVE)
#define DEV_ZERO	MKDEV(MEM_MAJOR, 5)

static int meet(struct mvx_thread *thread)
{
	struct sc_call *call = &thread->call;
	struct mvx_point point;
	int err;

	err = mvx_capture(thread);
	if (err)
		return err;
	point = mvx_point_of(call);
	if (call->args[ARG_PROT] & PROT_EXEC)
		return mvx_agree(thread, &point);
	return mvx_announce(thread, &point);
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

static long map_anonymous(const u64 *args, unsigned long prot)
{
	return vm_mmap(NULL, args[ARG_ADDRESS], args[ARG_LEN], prot,
		       (args[ARG_FLAGS] & PLACEMENT_FLAGS) | MAP_ANONYMOUS |
		       (is_shared(args) ? MAP_SHARED : MAP_PRIVATE), 0);
}

static long refuse(struct mvx_thread *thread, const char *why)
{
	mvx_report_unsupported(thread, __NR_mmap, "mmap", "%s", why);
	return -ENODEV;
}

/* Returns an &enum source, or the call's error. */
static long examine(struct mvx_thread *thread, struct file *file)
{
	const u64 *args = thread->call.args;
	struct inode *inode;
	unsigned long trial;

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
	if (min_t(s64, args[ARG_LEN], i_size_read(inode) - args[ARG_OFFSET]) > MVX_MAX_SNAPSHOT)
		return refuse(thread, "a mapping may cover at most 1 GiB of a file");
	return SOURCE_FILE;
}

/* @address may be this variant's error, in which case the bytes are dropped. */
static int fill(long address, size_t at, const struct sc_bytes *bytes)
{
	if (IS_ERR_VALUE(address))
		return 0;
	return copy_to_user((void __user *)address + at, bytes->data, bytes->len) ?
	       -ENOMEM : 0;
}

/* Each RESULT is the next part of the file; the last is 0 or an error. */
static int send_contents(struct mvx_thread *thread, struct file *file, long address)
{
	const u64 *args = thread->call.args;
	size_t at, len = min_t(u64, PAGE_ALIGN(args[ARG_LEN]), MVX_MAX_SNAPSHOT);
	size_t room = min_t(size_t, len, SC_MAX_BUFFER);
	void *buffer __free(kvfree) = kvmalloc(room, GFP_KERNEL_ACCOUNT);
	struct sc_bytes bytes = { buffer };
	loff_t pos = args[ARG_OFFSET];
	struct iov_iter iter;
	struct kvec vec;
	long got;

	for (at = 0; ; at += got) {
		vec = (struct kvec){ buffer, min(room, len - at) };
		iov_iter_kvec(&iter, ITER_DEST, &vec, 1, vec.iov_len);
		got = buffer ? vfs_iter_read(file, &iter, &pos, 0) : -ENOMEM;
		bytes.len = max(got, 0L);
		if (got > 0)
			got = fill(address, at, &bytes) ?: got;
		if (sc_interrupted(got))
			got = -EINTR;
		if (mvx_write_result(thread, got, 0, &bytes, got > 0))
			return -EINTR;
		if (got <= 0)
			return got;
	}
}

/* Returns the RESULT's value. Its output, if any, goes to @at of @address. */
static long receive_part(struct mvx_thread *thread, long address, size_t at)
{
	const struct mvx_record *record = mvx_expect(thread, MVX_REC_RESULT);
	struct sc_bytes outputs[SC_MAX_OUTPUTS];
	const struct mvx_result *result;
	long ret;

	if (IS_ERR(record))
		return PTR_ERR(record);
	result = mvx_body(record);
	ret = result->ret;
	if (result->nr_outputs) {
		mvx_read_outputs(record, outputs);
		if (ret != outputs[0].len || at + ret > PAGE_ALIGN(thread->call.args[ARG_LEN]))
			return mvx_out_of_step(thread);
		if (fill(address, at, outputs))
			return mvx_out_of_memory(thread);
	}
	mvx_inbox_consume(thread);
	return ret;
}

static int receive_contents(struct mvx_thread *thread, long address)
{
	size_t at = 0;
	long got;

	while ((got = receive_part(thread, address, at)) > 0)
		at += got;
	return got;
}

static int protect(const u64 *args, unsigned long address)
{
	const u64 native[SC_MAX_ARGS] = { address, args[ARG_LEN], args[ARG_PROT] };
	struct vm_area_struct *vma;
	int err;

	err = sc_native(__NR_mprotect, native);
	if (err || !is_shared(args))
		return err;

	/* A later store would seem to reach the file, and be lost. */
	mmap_write_lock(current->mm);
	vma = vma_lookup(current->mm, address);
	if (vma && vma_is_shared_maywrite(vma)) {
		mapping_unmap_writable(vma->vm_file->f_mapping);
		vm_flags_clear(vma, VM_MAYWRITE);
	}
	mmap_write_unlock(current->mm);
	return 0;
}

/* @file is NULL on a follower. */
static long map_file(struct mvx_thread *thread, struct file *file)
{
	const u64 *args = thread->call.args;
	bool leads = thread->session->leads;
	long source, address;
	int err;

	source = leads ? examine(thread, file) : receive_part(thread, -EINVAL, 0);
	if (leads && mvx_write_result(thread, source, 0, NULL, 0))
		return -EINTR;
	if (source < 0)
		return source;
	if (source == SOURCE_ZERO)
		return map_anonymous(args, args[ARG_PROT]);

	address = map_anonymous(args, PROT_READ | PROT_WRITE);
	err = leads ? send_contents(thread, file, address) :
		      receive_contents(thread, address);
	if (IS_ERR_VALUE(address))
		return address;
	err = err ?: protect(args, address);
	if (err)
		vm_munmap(address, args[ARG_LEN]);
	return err ?: address;
}

/* The thread keeps the turn throughout, so no other sees a part-made mapping. */
long mvx_mmap(struct mvx_thread *thread)
{
	const struct sc_call *call = &thread->call;
	struct file *file;
	long ret;

	if (call->args[ARG_FLAGS] & MAP_ANONYMOUS)
		return mvx_mprotect(thread);

	ret = meet(thread);
	if (ret)
		return ret;
	file = thread->session->leads ? fget(call->args[ARG_FD]) : NULL;
	ret = map_file(thread, file);
	if (file)
		fput(file);
	return ret;
}
