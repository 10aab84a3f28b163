// SPDX-License-Identifier: GPL-2.0
/* Calls that are made away from home act at home. */
#include "cases.h"
#include <arpa/inet.h>
#include <dirent.h>
#include <fenv.h>
#include <poll.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

CASE(identity_is_that_of_home)
{
	struct utsname at_home, away;
	pid_t pid = getpid();

	CHECK(!uname(&at_home));
	go_away();
	CHECK(getpid() == pid && syscall(SYS_gettid) == pid);
	CHECK(!uname(&away) && !memcmp(&away, &at_home, sizeof(away)));
}

/* The flags and the structure differ between the ISAs. */
CASE(files_and_their_flags)
{
	static char large[300000], back[sizeof(large)];
	char folder[] = "/tmp/caseXXXXXX";
	struct stat at_home, away;
	DIR *listing;
	int fd, entries = 0;

	go_away();
	CHECK(mkdtemp(folder) && !chdir(folder));
	fd = open("file", O_RDWR | O_CREAT | O_NOFOLLOW, 0640);
	CHECK(fd >= 0 && (fcntl(fd, F_GETFL) & (O_NOFOLLOW | O_DIRECTORY)) == O_NOFOLLOW);
	CHECK(!symlink("file", "link") && open("link", O_NOFOLLOW) == -1 && errno == ELOOP);
	CHECK(open("file", O_DIRECTORY) == -1 && errno == ENOTDIR);

	memset(large, 'x', sizeof(large));
	CHECK(writev(fd, (struct iovec[]){ { "a", 1 } }, 1) == 1);
	CHECK(writev(fd, (struct iovec[]){ { "b", 1 }, { "", 0 }, { "cd", 2 } }, 3) == 3);
	CHECK(write(fd, large, sizeof(large)) == sizeof(large));
	CHECK(pread(fd, back, sizeof(back), 4) == sizeof(back) && !memcmp(back, large, sizeof(back)));
	CHECK(pread(fd, back, 9, sizeof(large) + 3) == 1 && back[1] == 'x');
	CHECK(preadv(fd, (struct iovec[]){ { back, 1 }, { back + 2, 2 } }, 2, 0) == 3);
	CHECK(!memcmp(back, "axbc", 4));
	CHECK(write(fd, (void *)PAGE, 1) == -1 && errno == EFAULT);
	CHECK(pread(fd, (void *)PAGE, 1, 0) == -1 && errno == EFAULT);

	listing = opendir(".");
	while (readdir(listing))
		entries++;
	CHECK(entries == 4 && !stat("link", &away));
	go_home();
	CHECK(!stat("link", &at_home) && at_home.st_size == sizeof(large) + 4);
	CHECK(away.st_ino == at_home.st_ino && away.st_mode == at_home.st_mode &&
	      away.st_size == at_home.st_size && away.st_nlink == 1 &&
	      away.st_mtim.tv_nsec == at_home.st_mtim.tv_nsec);
	CHECK(!unlink("link") && !unlink("file") && !rmdir(folder));
}

CASE(sockets_and_events)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) }, from;
	struct epoll_event events[2000];
	socklen_t size = sizeof(address);
	int listener, client, server, poller;
	char text[8] = {};

	go_away();
	listener = socket(AF_INET, SOCK_STREAM, 0);
	client = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(!bind(listener, (void *)&address, size) && !listen(listener, 1));
	CHECK(!getsockname(listener, (void *)&address, &size) && address.sin_port);
	CHECK(!connect(client, (void *)&address, size));
	server = accept(listener, (void *)&from, &size);
	CHECK(server >= 0 && size == sizeof(from) && from.sin_family == AF_INET);

	/* One registration from each node, and the events on each. */
	poller = epoll_create1(0);
	CHECK(!epoll_ctl(poller, EPOLL_CTL_ADD, server, &(struct epoll_event){ EPOLLIN, { text } }));
	hop();
	CHECK(!epoll_ctl(poller, EPOLL_CTL_ADD, client, &(struct epoll_event){ EPOLLOUT, { &size } }));
	CHECK(send(client, "hello", 5, 0) == 5);
	for (int side = 0; side < 2; side++, hop()) {
		struct pollfd ready = { server, POLLIN };

		CHECK(poll(&ready, 1, -1) == 1 && ready.revents == POLLIN);
		CHECK(epoll_wait(poller, events, 2000, -1) == 2);
		for (int i = 0; i < 2; i++)
			CHECK(events[i].data.ptr == (events[i].events == EPOLLIN ? text : (char *)&size));
	}
	go_away();
	CHECK(recv(server, text, 1, MSG_TRUNC) == 1 && !text[0]);
	CHECK(recvmsg(server, &(struct msghdr){ .msg_iov = &(struct iovec){ text, 7 }, .msg_iovlen = 1 },
		      0) == 4 && !strcmp(text, "ello"));
}

CASE(calls_that_need_home)
{
	struct semid_ds set;
	pid_t child;
	int id;

	go_away();
	id = semget(IPC_PRIVATE, 3, 0600);
	CHECK(!semctl(id, 0, IPC_STAT, &set) && set.sem_nsems == 3 && !semctl(id, 0, IPC_RMID));
	go_away();
	CHECK(syscall(999) == -1 && errno == ENOSYS);
	go_away();
	CHECK(!posix_spawn(&child, "/proc/self/exe", NULL, NULL,
			   (char *[]){ "cases", "identity_is_that_of_home", NULL }, NULL));
	CHECK(!wait_for(child));
	go_away();
	execl("/proc/self/exe", "cases", "identity_is_that_of_home", NULL);
	CHECK(!"exec");
}

CASE(clocks_never_go_back)
{
	static const clockid_t clocks[] = {
		CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_MONOTONIC_COARSE, CLOCK_BOOTTIME
	};
	long last[4] = {};
	struct timespec now;

	for (int round = 0; round < 200; round++) {
		if (round % 5 == 0)
			hop();
		for (int i = 0; i < 4; i++) {
			CHECK(!clock_gettime(clocks[i], &now));
			CHECK(now.tv_sec * 1000000000 + now.tv_nsec >= last[i]);
			last[i] = now.tv_sec * 1000000000 + now.tv_nsec;
		}
	}
}

CASE(floating_point_state_moves_too)
{
	CHECK(!fesetround(FE_UPWARD) && !feraiseexcept(FE_OVERFLOW));
	for (int side = 0; side < 2; side++) {
		hop();
		CHECK(fegetround() == FE_UPWARD && fetestexcept(FE_OVERFLOW));
		CHECK(OPAQUE(1.0) + 1e-30 > 1.0);
	}
}

#define X86_MKDIRAT 258

/* A filter names calls by home's numbers. */
SCENE(filtered_call)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, current_arch() == ARCH_X86_64 ? X86_MKDIRAT : SYS_mkdirat, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	go_away();
	CHECK(mkdir("/tmp", 0) == -1 && errno == EEXIST);
	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }));
	go_away();
	CHECK(mkdir("/tmp", 0) == -1 && errno == EDOM && is_away());
}

SCENE(exits)
{
	go_away();
	exit((int)strtol(args[0], NULL, 10));
}

SCENE(execs)
{
	go_away();
	execvp(args[0], args);
	CHECK(!"exec");
}
