// SPDX-License-Identifier: GPL-2.0
/*
 * Directory listings. Some programs find their plug-ins by listing a directory,
 * and know them by names such as "_ssl.cpython-311-x86_64-linux-gnu.so". The
 * follower of such a program gets the leader's listing with its own triplet in
 * those names; the paths that it makes of them then match the leader's.
 *
 * Any other program may print or store what it lists, so it gets the same bytes.
 */

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
/* This one needs the others first. */
#include <linux/dirent.h>

#include "mvx/call.h"
#include "mvx/calls/directory.h"
#include "mvx/tolerate/triplet.h"

enum { ARG_FD, ARG_BUFFER, ARG_SIZE };

#define PLUGIN_ENDING	MVX_THIS_TRIPLET ".so"
#define NAME_OFFSET	offsetof(struct linux_dirent64, d_name)

/* The end of a large buffer is kept free, since a name may grow. */
#define LARGE_BUFFER	SZ_16K
#define SPARE_ROOM	SZ_4K

/* The first read-only mapping of a loaded file that ends after *@start. */
static bool next_constants(unsigned long *start, unsigned long *end)
{
	VMA_ITERATOR(vmi, current->mm, *start);
	struct vm_area_struct *vma;

	guard(rwsem_read)(&current->mm->mmap_lock);
	for_each_vma(vmi, vma) {
		if (vma->vm_file && !mvx_view_id(vma) &&
		    (vma->vm_flags & (VM_READ | VM_WRITE | VM_SHARED)) == VM_READ) {
			*start = vma->vm_start;
			*end = vma->vm_end;
			return true;
		}
	}
	return false;
}

static bool has_plugin_ending(unsigned long start, unsigned long end, char *chunk)
{
	size_t len, overlap = strlen(PLUGIN_ENDING) - 1;

	for (; start + overlap < end && !fatal_signal_pending(current); start += len - overlap) {
		len = min(end - start, PAGE_SIZE);
		if (copy_from_user(chunk, (void __user *)start, len))
			break;
		if (strnstr(chunk, PLUGIN_ENDING, len))
			return true;
		cond_resched();
	}
	return false;
}

/* Whether the program or one of its libraries has such an ending among its constants. */
static bool seeks_plugins(struct mvx_process *process, char *chunk)
{
	unsigned long start, end;

	for (start = 0; !process->seeks_plugins && next_constants(&start, &end); start = end)
		process->seeks_plugins = has_plugin_ending(start, end, chunk);
	return process->seeks_plugins;
}

/* The entry at @at, or NULL if there is no whole one. */
static const struct linux_dirent64 *entry_at(const void *listing, size_t len, size_t at)
{
	const struct linux_dirent64 *entry = listing + at;

	if (len - at <= NAME_OFFSET || entry->d_reclen <= NAME_OFFSET ||
	    entry->d_reclen > len - at || !memchr(entry->d_name, 0, entry->d_reclen - NAME_OFFSET))
		return NULL;
	return entry;
}

#define for_each_entry(entry, listing, len, at) \
	for ((at) = 0; ((entry) = entry_at(listing, len, at)); (at) += (entry)->d_reclen)

static bool has_foreign_names(const void *listing, size_t len)
{
	const struct linux_dirent64 *entry;
	size_t at;

	for_each_entry(entry, listing, len, at)
		if (mvx_has_foreign_tag(entry->d_name))
			return true;
	return false;
}

/* @size is that of the program's buffer, and @scratch a page. Returns the new length. */
static long put_renamed(void __user *buffer, size_t size, const void *listing, size_t len,
			struct linux_dirent64 *scratch)
{
	const struct linux_dirent64 *entry, *ours;
	size_t at, done = 0;
	int name_len;

	for_each_entry(entry, listing, len, at) {
		ours = entry;
		if (mvx_has_foreign_tag(entry->d_name)) {
			memset(scratch, 0, PAGE_SIZE);
			memcpy(scratch, entry, NAME_OFFSET);
			name_len = mvx_path_for_this_isa(scratch->d_name, NAME_MAX + 1,
							 entry->d_name);
			scratch->d_reclen = ALIGN(NAME_OFFSET + name_len + 1, sizeof(u64));
			if (name_len > 0 &&
			    done + scratch->d_reclen + len - at - entry->d_reclen <= size)
				ours = scratch;
		}
		if (copy_to_user(buffer + done, ours, ours->d_reclen))
			return -EFAULT;
		done += ours->d_reclen;
	}
	return done;
}

static long rename_entries(struct mvx_thread *thread, size_t size, size_t len)
{
	void *listing __free(kvfree) = kvmalloc(len, GFP_KERNEL_ACCOUNT);
	void *scratch __free(kfree) = kmalloc(PAGE_SIZE, GFP_KERNEL_ACCOUNT);
	void __user *buffer = u64_to_user_ptr(thread->call.args[ARG_BUFFER]);

	if (!listing || !scratch)
		return mvx_out_of_memory(thread);
	if (copy_from_user(listing, buffer, len) || !has_foreign_names(listing, len) ||
	    !seeks_plugins(thread->process, scratch))
		return len;
	return put_renamed(buffer, size, listing, len, scratch);
}

long mvx_getdents(struct mvx_thread *thread)
{
	int size = thread->call.args[ARG_SIZE];
	long ret;

	if (size >= LARGE_BUFFER)
		thread->call.args[ARG_SIZE] = size - SPARE_ROOM;
	ret = mvx_compared_call(thread);
	if (ret <= 0 || thread->role->leads)
		return ret;
	return rename_entries(thread, size, ret);
}
