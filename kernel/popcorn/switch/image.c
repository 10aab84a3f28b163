// SPDX-License-Identifier: GPL-2.0
/* Reading a binary that can switch, and mapping it where its other half is. */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "switch/image.h"
#include "syscall/native.h"

static bool read_at(struct file *file, void *buffer, size_t size, loff_t position)
{
	return position >= 0 && kernel_read(file, buffer, size, &position) == size;
}

static int read_table(struct sw_image *image)
{
	const struct popcorn_image *table = &image->table;

	for (unsigned int i = 0; i < image->nr_headers; i++) {
		const struct elf64_phdr *header = &image->headers[i];

		if (header->p_type != POPCORN_PT_IMAGE)
			continue;
		if (!read_at(image->file, &image->table, sizeof(*table), header->p_offset))
			return -ENOEXEC;
		if (table->version != POPCORN_IMAGE_VERSION)
			return -EPROTONOSUPPORT;
		if (table->relro > table->data || table->data > SW_ADDRESS_LIMIT ||
		    !PAGE_ALIGNED(table->relro | table->data) || table->rela > table->rela_end ||
		    table->rela_end > table->data ||
		    table->names_end - table->names > SW_MAX_NAMES_SIZE)
			return -ENOEXEC;
		return 0;
	}
	return -ENOEXEC;
}

static int read_path(struct sw_image *image)
{
	char *buffer __free(kfree) = kmalloc(PATH_MAX, GFP_KERNEL);
	char *path = buffer ? file_path(image->file, buffer, PATH_MAX) : ERR_PTR(-ENOMEM);
	static const char deleted[] = " (deleted)";
	size_t len;

	if (IS_ERR(path))
		return PTR_ERR(path);
	/* The other node may well still have its half. */
	len = strlen(path);
	if (len > strlen(deleted) && d_unlinked(image->file->f_path.dentry) &&
	    !strcmp(path + len - strlen(deleted), deleted))
		len -= strlen(deleted);
	image->path = kmemdup_nul(path, len, GFP_KERNEL_ACCOUNT);
	return image->path ? 0 : -ENOMEM;
}

struct sw_image *sw_image_read(struct file *file)
{
	struct sw_image *image;
	struct elf64_hdr elf;
	int err = -ENOEXEC;

	if (!read_at(file, &elf, sizeof(elf), 0) || memcmp(elf.e_ident, ELFMAG, SELFMAG) ||
	    elf.e_ident[EI_CLASS] != ELFCLASS64 || !elf_check_arch(&elf) || elf.e_type != ET_DYN ||
	    elf.e_phentsize != sizeof(struct elf64_phdr) || elf.e_phnum > SW_MAX_PROGRAM_HEADERS)
		return ERR_PTR(-ENOEXEC);

	image = kzalloc(struct_size(image, headers, elf.e_phnum), GFP_KERNEL_ACCOUNT);
	if (!image)
		return ERR_PTR(-ENOMEM);
	kref_init(&image->ref);
	image->file = get_file(file);
	image->entry = elf.e_entry;
	image->nr_headers = elf.e_phnum;
	if (read_at(file, image->headers, flex_array_size(image, headers, elf.e_phnum),
		    elf.e_phoff))
		err = read_table(image) ?: read_path(image);
	if (!err)
		return image;
	sw_image_put(image);
	return ERR_PTR(err);
}

struct sw_image *sw_image_of(struct mm_struct *mm)
{
	struct sw_image *image;
	struct file *file;

	scoped_guard(rcu)
		file = get_file_rcu(&mm->exe_file);
	if (!file)
		return ERR_PTR(-ENOEXEC);
	image = sw_image_read(file);
	fput(file);
	return image;
}

struct sw_image *sw_image_get(struct sw_image *image)
{
	kref_get(&image->ref);
	return image;
}

static void image_release(struct kref *ref)
{
	struct sw_image *image = container_of(ref, struct sw_image, ref);

	fput(image->file);
	kfree(image->path);
	kfree(image);
}

void sw_image_put(struct sw_image *image)
{
	if (!IS_ERR_OR_NULL(image))
		kref_put(&image->ref, image_release);
}

/* What to say of a file for which sw_image_read() gave @err. */
const char *sw_image_problem(int err)
{
	switch (err) {
	case -ENOEXEC:
		return "was not built for switching; build it with popcorn-clang, without -fno-popcorn-align";
	case -EPROTONOSUPPORT:
		return "is from a newer popcorn-clang; upgrade the module";
	default:
		return "could not be read";
	}
}

/* The names, ended by an empty one. The caller frees them with kvfree(). */
char *sw_image_names(const struct sw_image *image)
{
	u64 start = image->table.names, size = image->table.names_end - start;
	char *names = kvzalloc(size + 2, GFP_KERNEL_ACCOUNT);

	if (!names)
		return ERR_PTR(-ENOMEM);
	for (unsigned int i = 0; i < image->nr_headers; i++) {
		const struct elf64_phdr *header = &image->headers[i];
		u64 offset = start - header->p_vaddr;

		if (header->p_type == PT_LOAD && offset <= header->p_filesz &&
		    read_at(image->file, names, size, header->p_offset + offset))
			return names;
	}
	kvfree(names);
	return ERR_PTR(-ENOEXEC);
}

unsigned long sw_image_base(const struct sw_image *image, struct mm_struct *mm)
{
	const unsigned long *auxv = mm->saved_auxv;

	for (size_t i = 0; i + 1 < ARRAY_SIZE(mm->saved_auxv) && auxv[i] != AT_NULL; i += 2)
		if (auxv[i] == AT_ENTRY)
			return auxv[i + 1] - image->entry;
	return 0;
}

static int map_segment(const struct sw_image *image, const struct elf64_phdr *header,
		       unsigned long base)
{
	unsigned long skew = offset_in_page(header->p_vaddr), prot = PROT_READ;

	if (header->p_filesz > image->table.data - header->p_vaddr)
		return -ENOEXEC;
	if (header->p_flags & PF_X)
		prot |= PROT_EXEC;
	else if (header->p_flags & PF_W)
		prot |= PROT_WRITE;
	return PTR_ERR_OR_ZERO((void *)vm_mmap(image->file, base + header->p_vaddr - skew,
					       header->p_filesz + skew, prot,
					       MAP_PRIVATE | MAP_FIXED, header->p_offset - skew));
}

/* The writable data comes from home, relocated already. */
static int relocate(const struct popcorn_image *table, unsigned long base)
{
	struct elf64_rela rela;
	u64 at, value;

	for (at = table->rela; at + sizeof(rela) <= table->rela_end; at += sizeof(rela)) {
		if (copy_from_user(&rela, u64_to_user_ptr(base + at), sizeof(rela)))
			return -EFAULT;
		value = base + rela.r_addend;
		if (rela.r_offset >= table->relro && rela.r_offset < table->data &&
		    copy_to_user(u64_to_user_ptr(base + rela.r_offset), &value, sizeof(value)))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

static int seal_segment(const struct sw_image *image, const struct elf64_phdr *header,
			unsigned long base)
{
	unsigned long skew = offset_in_page(header->p_vaddr);

	if ((header->p_flags & (PF_W | PF_X)) != PF_W)
		return 0;
	return sc_mprotect(base + header->p_vaddr - skew, header->p_filesz + skew, PROT_READ);
}

static int for_own_segments(const struct sw_image *image, unsigned long base,
			    int (*action)(const struct sw_image *image,
					  const struct elf64_phdr *header, unsigned long base))
{
	int err = 0;

	for (unsigned int i = 0; i < image->nr_headers && !err; i++) {
		const struct elf64_phdr *header = &image->headers[i];

		if (header->p_type == PT_LOAD && header->p_filesz &&
		    header->p_vaddr < image->table.data)
			err = action(image, header, base);
	}
	return err;
}

/* Map, in current, all of the binary that is not writable data. */
int sw_image_map(const struct sw_image *image, unsigned long base)
{
	if (!PAGE_ALIGNED(base) || base > SW_ADDRESS_LIMIT - image->table.data)
		return -EINVAL;
	return for_own_segments(image, base, map_segment) ?:
	       relocate(&image->table, base) ?:
	       for_own_segments(image, base, seal_segment);
}
