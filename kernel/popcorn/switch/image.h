/* SPDX-License-Identifier: GPL-2.0 */
/* A binary that can switch. */
#ifndef _POPCORN_SWITCH_IMAGE_H
#define _POPCORN_SWITCH_IMAGE_H

#include <linux/elf.h>
#include <linux/kref.h>

#include "switch/wire.h"

/**
 * struct sw_image - what is known of the file; it never changes
 * @ref: processes share it across fork.
 * @file: the binary.
 * @path: its name when it was first looked at.
 * @entry: its entry point, as linked.
 * @table: what the compiler says of it.
 * @nr_headers: how many @headers.
 * @headers: its program headers.
 */
struct sw_image {
	struct kref ref;
	struct file *file;
	char *path;
	u64 entry;
	struct popcorn_image table;
	unsigned int nr_headers;
	struct elf64_phdr headers[];
};

struct sw_image *sw_image_read(struct file *file);
struct sw_image *sw_image_of(struct mm_struct *mm);
struct sw_image *sw_image_get(struct sw_image *image);
void sw_image_put(struct sw_image *image);
DEFINE_FREE(sw_image_put, struct sw_image *, sw_image_put(_T))
const char *sw_image_problem(int err);

char *sw_image_names(const struct sw_image *image);
unsigned long sw_image_base(const struct sw_image *image, struct mm_struct *mm);
int sw_image_map(const struct sw_image *image, unsigned long base);

#endif /* _POPCORN_SWITCH_IMAGE_H */
