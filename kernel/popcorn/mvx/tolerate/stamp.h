/* SPDX-License-Identifier: GPL-2.0 */
/* Letting a new file hold a figure of the variant that wrote it, and a checksum. */
#ifndef _POPCORN_MVX_TOLERATE_STAMP_H
#define _POPCORN_MVX_TOLERATE_STAMP_H

#include <linux/fs.h>

/* Whether the open() behind @file made it, and it is data: no program, and no log. */
static inline bool mvx_is_new_file(const struct file *file)
{
	return (file->f_mode & FMODE_CREATED) && !(file->f_flags & O_APPEND) &&
	       !(file_inode(file)->i_mode & 0111);
}

#endif /* _POPCORN_MVX_TOLERATE_STAMP_H */
