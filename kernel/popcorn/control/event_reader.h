/* SPDX-License-Identifier: GPL-2.0 */
/* The file operations that make an open /dev/popcorn a stream of events. */
#ifndef _POPCORN_CONTROL_EVENT_READER_H
#define _POPCORN_CONTROL_EVENT_READER_H

#include <linux/fs.h>
#include <linux/poll.h>

int event_reader_open(struct inode *inode, struct file *file);
int event_reader_release(struct inode *inode, struct file *file);
ssize_t event_reader_read(struct file *file, char __user *buf, size_t count, loff_t *pos);
loff_t event_reader_llseek(struct file *file, loff_t offset, int whence);
__poll_t event_reader_poll(struct file *file, poll_table *wait);

#endif /* _POPCORN_CONTROL_EVENT_READER_H */
