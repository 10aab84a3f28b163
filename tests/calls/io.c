// SPDX-License-Identifier: GPL-2.0
/* Reading, writing, and the commands on descriptors. */
#include <limits.h>
#include <linux/fs.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "check.h"
#include "kselftest_harness.h"

#define DUPFD_QUERY	1027
#define CREATED_QUERY	1028

CASE(vectors_and_positions)
{
	char one[3] = "", two[8] = "-------";
	struct iovec in[] = { { one, 3 }, { NULL, 0 }, { two, 7 } };
	struct iovec out[] = { { "ab", 2 }, { "cd", 2 } };
	int fd = file_with("file", "");

	EQ(1, write(fd, "0", 1));
	EQ(4, writev(fd, out, 2));
	EQ(2, pwritev(fd, out, 1, 5));
	EQ(2, pwritev2(fd, out + 1, 1, 0, RWF_APPEND));
	TRUE(holds(fd, "0abcdabcd"));
	EQ(5, lseek(fd, 0, SEEK_CUR));
	EQ(4, readv(fd, in, 3));
	SAME("abc", one);
	SAME("d------", two);
	EQ(8, preadv(fd, in, 3, 1));
	SAME("dabcd--", two);
	EQ(0, lseek(fd, 0, SEEK_SET));
	EQ(3, preadv2(fd, in, 1, -1, 0));
	SAME("0ab", one);
	EQ(2, read(fd, two, 2));
	SAME("cdb", two);
	EQ(1L << 40, lseek(fd, 1L << 40, SEEK_SET));
}

CASE(bad_arguments_fail_as_they_do_natively)
{
	struct iovec bad = { BAD_POINTER, 1 }, negative = { "x", -1 };
	int fd = file_with("file", "text");
	char byte;

	FAILS(EBADF, write(-1, BAD_POINTER, 1));
	FAILS(EFAULT, write(fd, BAD_POINTER, 1));
	FAILS(EFAULT, pread(fd, BAD_POINTER, 1, 0));
	FAILS(EINVAL, pread(fd, &byte, 1, -1));
	FAILS(EFAULT, writev(fd, &bad, 1));
	FAILS(EFAULT, writev(fd, BAD_POINTER, 1));
	FAILS(EINVAL, writev(fd, &negative, 1));
	FAILS(EINVAL, syscall(SYS_writev, fd, &bad, IOV_MAX + 1));
	EQ(0, write(fd, NULL, 0));
	EQ(0, writev(fd, &bad, 0));
	TRUE(holds(fd, "text"));
}

CASE(a_failed_read_consumes_nothing)
{
	char text[4];
	int fds[2];

	OK(pipe(fds));
	EQ(4, write(fds[1], "text", 4));
	OK(close(fds[1]));
	FAILS(EFAULT, read(fds[0], BAD_POINTER, 4));
	EQ(4, read(fds[0], text, 4));
}

CASE(transfers_longer_than_the_window)
{
	const long size = 150 * PAGE + 3;
	char *from = pages(151), *to = pages(151);
	struct iovec halves[] = { { to, 300001 }, { to + 300001, size - 300001 } };
	int fd = file_with("file", "");

	for (long i = 0; i < size; i += 61)
		from[i] = i % 251;
	EQ(size, write(fd, from, size));
	EQ(size, pread(fd, to, 151 * PAGE, 0));
	EQ(0, memcmp(from, to, size));
	EQ(size, pwritev(fd, halves, 2, 1));
	memset(to, 0, size);
	EQ(size, preadv(fd, halves, 2, 1));
	EQ(0, memcmp(from, to, size));
}

CASE(copies_inside_the_kernel)
{
	int from = file_with("from", "abcdef"), to = file_with("to", ""), one[2], two[2];
	off_t in = 1, out = 2;
	char text[4];

	EQ(2, sendfile(to, from, &in, 2));
	EQ(3, in);
	EQ(2, copy_file_range(from, &in, to, &out, 2, 0));
	TRUE(in == 5 && out == 4 && holds(to, "bcde"));
	OK(pipe(one));
	OK(pipe(two));
	in = 2;
	EQ(3, splice(from, &in, one[1], NULL, 3, 0));
	EQ(5, in);
	EQ(3, tee(one[0], two[1], 3, 0));
	EQ(3, splice(one[0], NULL, to, NULL, 3, 0));
	TRUE(holds(to, "bccde"));
	EQ(3, read(two[0], text, 4));
	SAME("cde", text);
}

CASE(descriptors)
{
	int fd = file_with("file", "text"), fds[2];
	eventfd_t count;

	EQ(1, fcntl(fd, CREATED_QUERY));
	TRUE(holds(OK(dup(fd)), "text"));
	EQ(50, dup3(fd, 50, O_CLOEXEC));
	EQ(FD_CLOEXEC, fcntl(50, F_GETFD));
	EQ(51, fcntl(fd, F_DUPFD, 50));
	EQ(52, fcntl(fd, F_DUPFD_CLOEXEC, 50));
	EQ(1, fcntl(fd, DUPFD_QUERY, 52));
	OK(fcntl(52, F_SETFD, 0));
	EQ(0, fcntl(52, F_GETFD));
	OK(ioctl(52, FIOCLEX));
	EQ(FD_CLOEXEC, fcntl(52, F_GETFD));
	OK(ioctl(52, FIONCLEX));
	EQ(0, fcntl(52, F_GETFD));
	OK(close_range(50, 51, 0));
	FAILS(EBADF, close(51));
	OK(close(52));

	OK(pipe2(fds, O_DIRECT));
	EQ(O_WRONLY | O_DIRECT, fcntl(fds[1], F_GETFL));
	OK(fcntl(fds[1], F_SETFL, O_NONBLOCK));
	EQ(O_WRONLY | O_NONBLOCK, fcntl(fds[1], F_GETFL));
	OK(ioctl(fds[0], FIONBIO, &(int){ 1 }));
	FAILS(EAGAIN, read(fds[0], &count, 1));
	EQ(2 * PAGE, fcntl(fds[0], F_SETPIPE_SZ, 2 * PAGE));
	EQ(2 * PAGE, fcntl(fds[0], F_GETPIPE_SZ));

	fd = OK(eventfd(5, EFD_CLOEXEC));
	OK(eventfd_write(fd, 2));
	OK(eventfd_read(fd, &count));
	EQ(7, count);
}

CASE(space_and_caches)
{
	uint64_t range[2] = {}, cached[5], hint = RWH_WRITE_LIFE_SHORT;
	int fd = file_with("file", "text"), number;
	loff_t size;

	OK(fallocate(fd, 0, 0, 3 * PAGE));
	EQ(3 * PAGE, status_of("file").st_size);
	OK(ftruncate(fd, 3));
	TRUE(holds(fd, "tex"));
	OK(fsync(fd));
	OK(fdatasync(fd));
	OK(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE));
	OK(syncfs(fd));
	OK(syscall(SYS_sync));
	EQ(0, posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL));
	EQ(0, posix_fadvise(fd, PAGE, 0, POSIX_FADV_DONTNEED));
	EQ(EINVAL, posix_fadvise(fd, 0, 0, 99));
	OK(readahead(fd, 0, PAGE));
	OK(syscall(NR_CACHESTAT, fd, range, cached, 0));
	EQ(1, cached[0]);
	OK(fcntl(fd, F_SET_RW_HINT, &hint));
	OK(fcntl(fd, F_GET_RW_HINT, &range[0]));
	EQ(hint, range[0]);

	OK(ioctl(fd, FIONREAD, &number));
	EQ(3, number);
	OK(ioctl(fd, FIGETBSZ, &number));
	EQ(PAGE, number);
	OK(ioctl(fd, FIOQSIZE, &size));
	EQ(PAGE, size);
	OK(ioctl(fd, FS_IOC_SETFLAGS, &(int){ FS_NODUMP_FL }));
	OK(ioctl(fd, FS_IOC_GETFLAGS, &number));
	EQ(FS_NODUMP_FL, number);

	/* tmpfs cannot clone, and says so only once it has found the source. */
	number = file_with("clone", "");
	FAILS(EOPNOTSUPP, ioctl(number, FICLONE, fd));
	FAILS(EOPNOTSUPP, ioctl(number, FICLONERANGE, &(struct file_clone_range){ .src_fd = fd }));
	FAILS(EBADF, ioctl(number, FICLONERANGE, &(struct file_clone_range){ .src_fd = 99 }));
}

CASE(locks)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = 2, .l_len = 3 }, seen = lock;
	int one = file_with("file", ""), two = OK(open("file", O_RDWR));

	OK(flock(one, LOCK_EX));
	FAILS(EWOULDBLOCK, flock(two, LOCK_SH | LOCK_NB));

	OK(fcntl(one, F_SETLKW, &lock));
	OK(fcntl(two, F_OFD_GETLK, &seen));
	TRUE(seen.l_type == F_WRLCK && seen.l_pid == getpid() && seen.l_len == 3);
	FAILS(EAGAIN, fcntl(two, F_OFD_SETLK, &lock));
	OK(fcntl(one, F_SETLK, &(struct flock){ .l_type = F_UNLCK }));
	OK(fcntl(two, F_OFD_SETLKW, &lock));
	seen = (struct flock){ .l_type = F_RDLCK };
	OK(fcntl(one, F_GETLK, &seen));
	TRUE(seen.l_type == F_WRLCK && seen.l_pid == -1 && seen.l_start == 2);
}

CASE(notices_by_signal)
{
	struct f_owner_ex owner = { F_OWNER_TID, gettid() };
	sigset_t set = block(SIGRTMIN), io = block(SIGIO);
	int fds[2], fd = file_with("file", "");
	siginfo_t info;

	OK(fcntl(fd, F_SETLEASE, F_WRLCK));
	EQ(F_WRLCK, fcntl(fd, F_GETLEASE));
	OK(fcntl(fd, F_SETLEASE, F_UNLCK));

	OK(pipe(fds));
	OK(fcntl(fds[0], F_SETOWN_EX, &owner));
	EQ(gettid(), syscall(SYS_fcntl, fds[0], F_GETOWN));
	OK(fcntl(fds[0], F_SETOWN, getpid()));
	OK(fcntl(fds[0], F_GETOWN_EX, &owner));
	EQ(F_OWNER_PID, owner.type);
	OK(fcntl(fds[0], F_SETSIG, SIGRTMIN));
	EQ(SIGRTMIN, fcntl(fds[0], F_GETSIG));
	OK(ioctl(fds[0], FIOASYNC, &(int){ 1 }));
	EQ(1, write(fds[1], "x", 1));
	EQ(SIGRTMIN, sigwaitinfo(&set, &info));
	EQ(fds[0], info.si_fd);

	OK(fcntl(OK(open(".", O_RDONLY)), F_NOTIFY, DN_CREATE));
	file_with("new", "");
	EQ(SIGIO, sigwaitinfo(&io, NULL));
}

CASE(seals)
{
	int fd = OK(memfd_create("sealed", MFD_ALLOW_SEALING));

	OK(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE));
	EQ(F_SEAL_WRITE, fcntl(fd, F_GET_SEALS));
	FAILS(EPERM, write(fd, "x", 1));
}

TEST_HARNESS_MAIN
