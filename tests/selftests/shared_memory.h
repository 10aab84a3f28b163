/* SPDX-License-Identifier: GPL-2.0 */
/* Each kind of memory that processes can share. */
#ifndef POPCORN_SHARED_MEMORY_H
#define POPCORN_SHARED_MEMORY_H

#include <sys/shm.h>

#include "as_on_linux.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)

static inline void *share(int fd, size_t len)
{
	void *memory = mmap(NULL, len, READ_WRITE, MAP_SHARED, fd, 0);

	TRUE(memory != MAP_FAILED);
	return memory;
}

static inline int sized(int fd, size_t len)
{
	OK(ftruncate(OK(fd), len));
	return fd;
}

/* It keeps its name, so it is no mere segment of memory. */
static inline int named_file(const char *path, size_t len)
{
	return sized(open(path, O_RDWR | O_CREAT | O_TRUNC, 0600), len);
}

static inline char byte_at(int fd, off_t offset)
{
	char byte;

	EQ(1, pread(fd, &byte, 1, offset));
	return byte;
}

static inline void *attach(int id, int flags)
{
	void *memory = shmat(id, NULL, flags);

	TRUE(memory != MAP_FAILED);
	return memory;
}

/* Calls @function on a page of each kind that may hold addresses. */
static inline void on_each_segment(void (*function)(void *page))
{
	int fd, id = OK(shmget(IPC_PRIVATE, PAGE, 0600));
	void *page = attach(id, 0);

	OK(shmctl(id, IPC_RMID, NULL));
	function(page);
	OK(shmdt(page));

	function(shared_page());
	function(share(OK(open("/dev/zero", O_RDWR)), PAGE));
	function(share(sized(memfd_create("shared", 0), PAGE), PAGE));

	fd = sized(shm_open("/popcorn-test", O_RDWR | O_CREAT | O_TRUNC, 0600), PAGE);
	function(share(fd, PAGE));
	OK(shm_unlink("/popcorn-test"));
}

static inline pid_t start_child(void (*function)(void *), void *argument)
{
	pid_t child = OK(fork());

	if (!child) {
		function(argument);
		_exit(0);
	}
	return child;
}

/* One of this process's counts, or the leader's. */
static inline long count_of(const char *key)
{
	const char *line = strstr(read_file("/proc/self/popcorn/status"), key);

	return line ? atol(line + strlen(key) + 1) : 0;
}

#endif /* POPCORN_SHARED_MEMORY_H */
