/* SPDX-License-Identifier: GPL-2.0 */
/* Steps on files and on their mappings. */
#ifndef DIFFERENTIAL_FILES_H
#define DIFFERENTIAL_FILES_H

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "record.h"

#define VIEW (8 * PAGE)

#define SEGMENT_FD 199

enum { DATA, LOG, SMALL_LOG, SEGMENT, FILES };

static struct file {
	const char *path;
	int flags;
	/* The first is inherited, and each process opens the second for itself. */
	int fds[2];
	/* Shared, and private. DATA's shared view is inherited; others last for one sequence. */
	unsigned char *views[2];
	/* Shared and writable, for one sequence. */
	unsigned char *stored;
} files[FILES] = {
	[DATA] = { .path = "data", .flags = O_RDWR },
	[LOG] = { .path = "log", .flags = O_RDWR | O_APPEND },
	[SMALL_LOG] = { .path = "small/log", .flags = O_RDWR | O_APPEND },
	[SEGMENT] = { .path = "/proc/self/fd/199", .flags = O_RDWR },
};

/* POSIX leaves open when a private mapping shows a store to a shared one. */
static bool stores_to_files;

static sigjmp_buf after_bus_error;

static void on_bus_error(int number)
{
	siglongjmp(after_bus_error, 1);
}

static unsigned char *view_of(struct file *file, bool private)
{
	private &= !stores_to_files;
	if (!file->views[private])
		file->views[private] = mmap(NULL, VIEW, PROT_READ | (private ? PROT_WRITE : 0),
					    private ? MAP_PRIVATE : MAP_SHARED, file->fds[0], 0);
	NEED(file->views[private] != MAP_FAILED);
	return file->views[private];
}

static void make_files(void)
{
	struct sigaction action = { .sa_handler = on_bus_error, .sa_flags = SA_NODEFER };

	NEED(!sigaction(SIGBUS, &action, NULL));
	NEED(dup2(memfd_create("segment", 0), SEGMENT_FD) == SEGMENT_FD);
	for (struct file *file = files; file < files + FILES; file++)
		NEED((file->fds[0] = open(file->path, file->flags | O_CREAT | O_TRUNC, 0600)) >= 0);
	view_of(&files[DATA], false);
}

static void open_own_files(void)
{
	for (struct file *file = files; file < files + FILES; file++)
		NEED((file->fds[1] = open(file->path, file->flags)) >= 0);
}

static void drop_views(void)
{
	for (int which = 0; which < FILES; which++) {
		for (int private = which == DATA; private < 2; private++) {
			if (files[which].views[private])
				NEED(!munmap(files[which].views[private], VIEW));
			files[which].views[private] = NULL;
		}
		if (files[which].stored)
			NEED(!munmap(files[which].stored, VIEW));
		files[which].stored = NULL;
	}
}

static void empty_file(int which)
{
	note_bytes(inbox, note_call("left", pread(files[which].fds[0], inbox, LARGEST, 0)));
	NEED(!ftruncate(files[which].fds[0], 0));
	if (!(files[which].flags & O_APPEND) &&
	    note_call("position", lseek(files[which].fds[0], 0, SEEK_CUR)))
		NEED(!lseek(files[which].fds[0], 0, SEEK_SET));
}

static off_t roll_offset(void)
{
	return roll(roll(3) ? 200 : 3 * PAGE);
}

static void file_write(int which)
{
	/* Nothing resets the position of a process's own descriptor, which appending ignores. */
	int fd = files[which].fds[(files[which].flags & O_APPEND) && roll(2)];
	size_t len = which == SMALL_LOG && roll(2) ? roll(3 * PAGE) : roll_size();
	unsigned char *bytes = roll_bytes();
	struct iovec parts[] = { { bytes, len / 3 }, { noise, len - len / 3 } };

	if (roll(4))
		note_call("write", write(fd, bytes, len));
	else
		note_call("writev", writev(fd, parts, 2));
}

static void file_pwrite(int which)
{
	size_t len = roll_size();
	off_t offset = roll_offset();

	note_call("pwrite", pwrite(files[which].fds[1], roll_bytes(), len, offset));
}

static void file_read(int which)
{
	int fd = files[which].fds[0];
	size_t len = roll_size();

	if (which == DATA && !roll(3)) {
		note_call("lseek", lseek(fd, roll_offset(), SEEK_SET));
		note_bytes(inbox, note_call("read", read(fd, inbox, len)));
	} else {
		note_bytes(inbox, note_call("pread", pread(fd, inbox, len, roll_offset())));
	}
}

static void file_size(int which)
{
	struct stat status;

	NEED(!(roll(2) ? fstat(files[which].fds[1], &status) : stat(files[which].path, &status)));
	note("size", status.st_size);
}

static void file_resize(int which)
{
	int fd = files[which].fds[1];
	off_t offset = roll_offset();
	off_t len = 1 + roll(2 * PAGE);

	if (roll(3))
		note_call("ftruncate", ftruncate(fd, offset));
	else if (roll(2))
		note_call("fallocate", fallocate(fd, 0, offset, len));
	else
		note_call("punch", fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
					     offset, len));
}

static void touch(volatile unsigned char *at, bool store)
{
	if (sigsetjmp(after_bus_error, 0)) {
		note("SIGBUS", -SIGBUS);
		return;
	}
	if (store)
		*at = roll(256);
	for (int i = 0; i < 64; i++)
		inbox[i] = at[i];
	note_bytes(inbox, 64);
}

static void view_load(int which)
{
	unsigned char *view = view_of(&files[which], !roll(3));

	touch(view + roll_offset(), false);
}

static void view_store(int which)
{
	unsigned char *view = view_of(&files[which], true);

	touch(view + roll_offset(), !stores_to_files);
}

static unsigned char *stored_of(struct file *file)
{
	if (!file->stored)
		file->stored = mmap(NULL, VIEW, PROT_READ | PROT_WRITE, MAP_SHARED, file->fds[0], 0);
	NEED(file->stored != MAP_FAILED);
	return file->stored;
}

/* What is stored past the end of a file, Linux keeps or drops as it happens to. */
static void shared_store(int which)
{
	unsigned char *view = stored_of(&files[which]);
	off_t offset = roll_offset();
	struct stat status;

	NEED(!fstat(files[which].fds[0], &status));
	if (status.st_size && offset / PAGE <= (status.st_size - 1) / PAGE)
		offset %= status.st_size;
	touch(view + offset, true);
}

static void shared_sync(int which)
{
	note_call("msync", msync(stored_of(&files[which]), VIEW, roll(2) ? MS_SYNC : MS_ASYNC));
}

/* The kernel touches the page. One byte, since how much of a failed copy counts is open. */
static void view_as_buffer(int which)
{
	unsigned char *view = view_of(&files[which], roll(2));

	note_call("write", write(files[which == LOG ? DATA : LOG].fds[0], view + roll_offset(), 1));
	empty_file(which == LOG ? DATA : LOG);
}

#endif
