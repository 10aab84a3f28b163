// SPDX-License-Identifier: GPL-2.0
/* The file operations that make an open /dev/popcorn a stream of events. */

#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "control/event_reader.h"
#include "core/event_log.h"
#include "core/task.h"

/* The bytes from @start to @end of @line are taken from the log but unread. */
struct event_reader {
	struct mutex lock;	/* guards the rest */
	struct event_cursor cursor;
	size_t start;
	size_t end;
	char line[POPCORN_EVENT_LINE_MAX];
};

int event_reader_open(struct inode *inode, struct file *file)
{
	struct event_reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);

	if (!reader)
		return -ENOMEM;
	mutex_init(&reader->lock);
	reader->cursor.uid = current_euid();
	reader->cursor.admin = !current_is_protected() &&
			       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
	file->private_data = reader;
	return 0;
}

int event_reader_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

/* Reads from one line. With nothing to read, *@end is the end of the log. */
static ssize_t read_line(struct event_reader *reader, char __user *buf, size_t count,
			 unsigned long *end)
{
	ssize_t ret;

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	if (reader->start == reader->end) {
		reader->start = 0;
		reader->end = event_log_next(&reader->cursor, reader->line);
	}
	*end = reader->cursor.seq;

	ret = min(count, reader->end - reader->start);
	if (copy_to_user(buf, reader->line + reader->start, ret))
		ret = -EFAULT;
	else
		reader->start += ret;
	mutex_unlock(&reader->lock);
	return ret;
}

ssize_t event_reader_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	unsigned long end;
	ssize_t ret;

	/* The events of a protected process would tell it its follower's addresses. */
	if (current_is_protected())
		return -EPERM;
	if (!count)
		return 0;

	for (;;) {
		ret = read_line(file->private_data, buf, count, &end);
		if (ret)
			return ret;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(event_log_readers, event_log_end() != end))
			return -ERESTARTSYS;
	}
}

loff_t event_reader_llseek(struct file *file, loff_t offset, int whence)
{
	struct event_reader *reader = file->private_data;

	if (offset || (whence != SEEK_SET && whence != SEEK_END))
		return -ESPIPE;
	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	reader->cursor.seq = whence == SEEK_END ? event_log_end() : 0;
	reader->start = reader->end;
	mutex_unlock(&reader->lock);
	return 0;
}

__poll_t event_reader_poll(struct file *file, poll_table *wait)
{
	struct event_reader *reader = file->private_data;
	bool ready;

	poll_wait(file, &event_log_readers, wait);
	if (mutex_lock_killable(&reader->lock))
		return EPOLLERR;
	ready = reader->start < reader->end || event_log_has_next(&reader->cursor);
	mutex_unlock(&reader->lock);
	return ready ? EPOLLIN | EPOLLRDNORM : 0;
}
