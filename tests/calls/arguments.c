// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: arguments CASE real|harmless
 *
 * Makes one call whose argument depends on the ISA: in what the kernel reads
 * ("real"), or only in what it ignores ("harmless"). Then it creates the file
 * "after". An output's effect is the file "effect", bytes in "file", or a datagram on
 * descriptor 3.
 */
#include <linux/capability.h>
#include <linux/ethtool.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/netlink.h>
#include <linux/openat2.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/timex.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "check.h"

#ifdef __aarch64__
#define THIS_ISA 1
#else
#define THIS_ISA 0
#endif

#define WITNESS	3

/* Each is 0 on x86-64; the one that the mode names is 1 on arm64. */
static long real, harmless;

#define JUNK		(harmless ? 0x5a : 0xa5)
#define SOIL(object)	memset(&(object), JUNK, sizeof(object))
#define UPPER_JUNK	((long)JUNK << 40)

static void integer(void)
{
	OK(syscall(SYS_mkdirat, AT_FDCWD, "effect", UPPER_JUNK | 0700 | real));
}

static void wide_integer(void)
{
	OK(syscall(SYS_lseek, file_with("file", ""), real << 32, SEEK_SET, JUNK));
}

static void unused(void)
{
	OK(syscall(SYS_fcntl, WITNESS, F_GETFD, JUNK, JUNK, JUNK, JUNK));
}

static void descriptor(void)
{
	OK(dup2(WITNESS, WITNESS + 1));
	EQ(1, syscall(SYS_write, UPPER_JUNK | (WITNESS + real), "x", 1L));
}

static void open_flags(void)
{
	OK(open("effect", O_CREAT | (real ? O_NOFOLLOW : O_NONBLOCK), 0600));
	OK(open(".", O_DIRECTORY | O_NOFOLLOW));
}

static void message_flags(void)
{
	EQ(1, syscall(SYS_sendto, WITNESS, "x", 1L, UPPER_JUNK | real * MSG_NOSIGNAL, NULL, 0));
}

static void offset(void)
{
	EQ(1, syscall(SYS_pwritev, file_with("file", ""), &(struct iovec){ "x", 1 }, 1L, real,
		      UPPER_JUNK));
}

static void size_of(void)
{
	struct timespec now = {};
	sigset_t set = only(SIGUSR1);

	OK(syscall(SYS_ppoll, NULL, 0, &now, NULL, JUNK));
	OK(syscall(SYS_ppoll, NULL, 0, &now, &set, 8 + real) + real);
}

static void address(void)
{
	uint32_t words[2] = {};

	OK(syscall(SYS_futex, real ? NULL : &words[harmless], FUTEX_WAKE_PRIVATE, 1));
}

static void private(void)
{
	OK(mlock(pages(3) + harmless * PAGE, PAGE << harmless));
}

static void path(void)
{
	char name[16] = "effect";

	name[6] = real ? '/' : 0;
	name[8] = JUNK;
	OK(mkdir(name, 0700));
}

static void string(void)
{
	char name[] = "fifteen letters, and more";

	name[14] += real;
	name[15] = JUNK;
	OK(prctl(PR_SET_NAME, name));
}

static void strings(void)
{
	char copies[] = "A=1\0A=1\0A=2";
	char *argv[] = { "touch", "effect", "after", NULL };
	char *envp[] = { copies + 4 * harmless + 8 * real, NULL };

	OK(execve("/usr/bin/touch", argv, envp));
}

static void buffer(void)
{
	static char text[5000];

	text[4000] = real;
	text[4001] = JUNK;
	EQ(4001, write(WITNESS, text, 4001));
}

static void bad_pointer(void)
{
	const char *text = real ? BAD_POINTER : "x";

	FAILS(EFAULT, write(WITNESS, (char *)unmapped() + harmless, 1));
	EQ(1, write(WITNESS, text, 1));
}

static void members(void)
{
	struct flock lock;

	SOIL(lock);
	lock.l_type = F_WRLCK;
	lock.l_whence = SEEK_SET;
	lock.l_start = 0;
	lock.l_len = real;
	OK(fcntl(file_with("file", ""), F_SETLK, &lock));
}

static void array_members(void)
{
	struct pollfd fds[] = { { WITNESS, POLLOUT, JUNK }, { WITNESS, POLLOUT | real, JUNK } };

	EQ(2, poll(fds, 2, 0));
}

static void ignored_seconds(void)
{
	struct timespec times[] = { { JUNK, UTIME_OMIT }, { real, 0 } };

	OK(utimensat(AT_FDCWD, ".", times, 0));
}

static void clock_modes(void)
{
	struct timex state;

	SOIL(state);
	state.modes = ADJ_ESTERROR;
	state.esterror = real;
	OK(syscall(SYS_adjtimex, &state));
}

static void interface_name(void)
{
	struct ifreq request;

	SOIL(request);
	memcpy(request.ifr_name, real ? "no" : "lo", 3);
	OK(ioctl(OK(socket(AF_INET, SOCK_DGRAM, 0)), SIOCGIFMTU, &request));
}

static void option_text(void)
{
	char name[16];

	SOIL(name);
	memcpy(name, real ? "none" : "reno", 5);
	OK(setsockopt(OK(socket(AF_INET, SOCK_STREAM, 0)), SOL_TCP, TCP_CONGESTION, name, 16));
}

static void message_text(void)
{
	struct {
		long type;
		char text[4];
	} message = { 1, { 0, 0, real, JUNK } };

	OK(unshare(CLONE_NEWIPC));
	OK(msgsnd(OK(msgget(IPC_PRIVATE, 0600)), &message, 3, 0));
}

static void overlong_name(void)
{
	char name[100];

	OK(unshare(CLONE_NEWUTS));
	SOIL(name);
	FAILS(EINVAL, sethostname(name, sizeof(name)));
	memset(name, 'a' + real, 64);
	OK(sethostname(name, 64));
}

static void iovec(void)
{
	char text[] = { 'a', 'b', 'c', real };
	struct iovec cut[] = { { text, 1 + harmless }, { text + 1 + harmless, 3 - harmless }, {} };

	EQ(4, writev(WITNESS, cut, 2 + harmless));
}

static void unix_address(void)
{
	struct sockaddr_un address;

	SOIL(address);
	address.sun_family = AF_UNIX;
	memcpy(address.sun_path, real ? "effecT" : "effect", 7);
	OK(bind(OK(socket(AF_UNIX, SOCK_STREAM, 0)), &address, sizeof(address)));
}

static void inet_address(void)
{
	struct sockaddr_in address = loopback(80 + real);

	private_network();
	SOIL(address.sin_zero);
	OK(bind(OK(socket(AF_INET, SOCK_STREAM, 0)), &address, sizeof(address)));
}

static void inet6_address(void)
{
	struct sockaddr_in6 address;

	private_network();
	SOIL(address);
	address.sin6_family = AF_INET6;
	address.sin6_port = htons(80);
	address.sin6_addr = real ? in6addr_any : in6addr_loopback;
	OK(bind(OK(socket(AF_INET6, SOCK_STREAM, 0)), &address, sizeof(address)));
}

static void inet6_scope(void)
{
	struct sockaddr_in6 address = { AF_INET6, .sin6_addr.s6_addr = { 0xff, 2, [15] = 1 } };

	private_network();
	address.sin6_flowinfo = JUNK;
	address.sin6_scope_id = 1 + real;
	OK(bind(OK(socket(AF_INET6, SOCK_DGRAM, 0)), &address, sizeof(address)));
}

static void netlink_address(void)
{
	struct sockaddr_nl address;

	private_network();
	SOIL(address);
	address.nl_family = AF_NETLINK;
	address.nl_groups = real;
	OK(bind(OK(socket(AF_NETLINK, SOCK_RAW, 0)), (void *)&address, sizeof(address)));
}

static void sized(void)
{
	socklen_t size = 8 + real;
	char name[16];

	SOIL(name);
	OK(getsockname(WITNESS, (struct sockaddr *)name, &size));
}

static void sized_length(void)
{
	socklen_t size = JUNK;

	FAILS(EAGAIN, recvfrom(WITNESS, &size, 1, MSG_DONTWAIT, NULL, real ? NULL : &size));
}

static void control_message(void)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} control;
	struct msghdr message = {
		NULL, JUNK, &(struct iovec){ "x", 1 }, 1, &control, sizeof(control), JUNK
	};

	SOIL(control);
	control.header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(&control.header), &(int){ 1 + real }, sizeof(int));
	EQ(1, sendmsg(WITNESS, &message, 0));
}

static void descriptor_set(void)
{
	fd_set set;

	SOIL(set);
	*(char *)&set = (JUNK & 0xf0) | 1 << WITNESS | real;
	OK(select(WITNESS + 1, NULL, &set, NULL, NULL));
}

static void signal_mask(void)
{
	sigset_t set = only(SIGUSR1 + real);

	((char *)&set)[8] = JUNK;
	OK(pselect(0, NULL, NULL, NULL, &(struct timespec){}, &set));
}

static void file_status(void)
{
	struct stat status;

	SOIL(status);
	OK(syscall(SYS_fstat, WITNESS, real ? NULL : &status));
}

static void epoll_event(void)
{
	struct epoll_event event;

	SOIL(event);
	event.events = EPOLLOUT | real;
	OK(epoll_ctl(OK(epoll_create1(0)), EPOLL_CTL_ADD, WITNESS, &event));
}

static void epoll_events(void)
{
	struct epoll_event events[2];

	SOIL(events);
	OK(syscall(SYS_epoll_pwait, OK(epoll_create1(0)), real ? NULL : events, 2, 0, NULL, 0));
}

static void timer_event(void)
{
	struct sigevent event;
	int timer;

	SOIL(event);
	event.sigev_notify = SIGEV_SIGNAL;
	event.sigev_signo = SIGUSR1 + real;
	OK(syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer));
}

static void signal_info(void)
{
	union sigval value;

	SOIL(value);
	value.sival_int = real;
	OK(sigqueue(getpid(), SIGWINCH, value));
}

static void prefixed(void)
{
	uint32_t attributes[13] = { 48, SCHED_BATCH, [4] = real, [12] = JUNK };

	OK(syscall(SYS_sched_setattr, 0, attributes, 0));
}

static void capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_1, 0 };
	struct __user_cap_data_struct sets[] = { { 0, 0, real }, { JUNK, JUNK, JUNK } };

	OK(syscall(SYS_capset, &header, sets));
}

static void semaphore_state(void)
{
	struct semid_ds state;

	OK(unshare(CLONE_NEWIPC));
	SOIL(state);
	state.sem_perm.uid = real;
	state.sem_perm.gid = 0;
	state.sem_perm.mode = 0600;
	OK(semctl(OK(semget(IPC_PRIVATE, 1, 0600)), JUNK, IPC_SET, &state));
}

static void interface_list(void)
{
	struct ifreq entries[3];
	struct ifconf list;

	SOIL(list);
	list.ifc_req = entries + harmless;
	list.ifc_len = sizeof(entries[0]) << real;
	OK(ioctl(OK(socket(AF_INET, SOCK_DGRAM, 0)), SIOCGIFCONF, &list));
}

static void open_restrictions(void)
{
	struct open_how how[2] = { { O_CREAT | O_NOFOLLOW, 0600, real * RESOLVE_BENEATH } };

	OK(syscall(SYS_openat2, AT_FDCWD, "effect", how, sizeof(how[0]) << harmless));
}

static void extent_map(void)
{
	struct fiemap map;

	SOIL(map);
	map.fm_start = real;
	map.fm_length = 1;
	map.fm_flags = map.fm_extent_count = 0;
	FAILS(EOPNOTSUPP, ioctl(file_with("file", ""), FS_IOC_FIEMAP, &map));
}

static void interface_question(void)
{
	struct ethtool_value questions[2];
	struct ifreq request;

	SOIL(questions);
	SOIL(request);
	memcpy(request.ifr_name, "lo", sizeof("lo"));
	questions[harmless].cmd = real ? ETHTOOL_GSG : ETHTOOL_GLINK;
	request.ifr_data = (void *)&questions[harmless];
	OK(ioctl(OK(socket(AF_INET, SOCK_DGRAM, 0)), SIOCETHTOOL, &request));
}

/* test_arguments.py reads the other columns from this file. */
#define ROW(function, kind, call, argument, effect) { function, #function }

static const struct {
	void (*function)(void);
	const char *name;
} cases[] = {
	ROW(unused, SC_UNUSED, fcntl, 2, "never-compared"),
	ROW(private, SC_PRIVATE, mlock, 0, "never-compared"),
	ROW(integer, SC_INT, mkdirat, 2, "effect"),
	ROW(wide_integer, SC_LONG, lseek, 1, "-"),
	ROW(descriptor, SC_FD, write, 0, "datagram"),
	ROW(open_flags, SC_OFLAGS, openat, 2, "effect"),
	ROW(message_flags, SC_MSG_FLAGS, sendto, 3, "datagram"),
	ROW(offset, SC_OFFSET, pwritev, 3, "file"),
	ROW(size_of, SC_SIZE_OF, ppoll, 4, "-"),
	ROW(address, SC_ADDRESS, futex, 0, "-"),
	ROW(path, SC_PATH, mkdirat, 1, "effect"),
	ROW(string, SC_STRING, prctl, 1, "-"),
	ROW(strings, SC_STRINGS, execve, 2, "effect"),
	ROW(buffer, SC_MEMORY, write, 1, "datagram"),
	ROW(bad_pointer, SC_MEMORY, write, 1, "datagram"),
	ROW(members, SC_MEMORY, fcntl, 2, "-"),
	ROW(array_members, SC_MEMORY, ppoll, 0, "-"),
	ROW(ignored_seconds, SC_MEMORY, utimensat, 2, "-"),
	ROW(clock_modes, SC_MEMORY, adjtimex, 0, "-"),
	ROW(interface_name, SC_MEMORY, ioctl, 2, "-"),
	ROW(option_text, SC_MEMORY, setsockopt, 3, "-"),
	ROW(message_text, SC_MEMORY, msgsnd, 1, "-"),
	ROW(overlong_name, SC_MEMORY, sethostname, 0, "-"),
	ROW(iovec, SC_IOVEC, writev, 1, "datagram"),
	ROW(unix_address, SC_SOCKADDR, bind, 1, "effect"),
	ROW(inet_address, SC_SOCKADDR, bind, 1, "-"),
	ROW(inet6_address, SC_SOCKADDR, bind, 1, "-"),
	ROW(inet6_scope, SC_SOCKADDR, bind, 1, "-"),
	ROW(netlink_address, SC_SOCKADDR, bind, 1, "-"),
	ROW(sized, SC_SIZED, getsockname, 1, "-"),
	ROW(sized_length, SC_SIZED_LENGTH, recvfrom, 5, "-"),
	ROW(control_message, SC_MSGHDR, sendmsg, 1, "datagram"),
	ROW(descriptor_set, SC_FDSET, pselect6, 2, "-"),
	ROW(signal_mask, SC_SIGSET_PAIR, pselect6, 5, "-"),
	ROW(file_status, SC_STAT, fstat, 1, "-"),
	ROW(epoll_event, SC_EPOLL_EVENT, epoll_ctl, 3, "-"),
	ROW(epoll_events, SC_EPOLL_EVENTS, epoll_pwait, 1, "-"),
	ROW(timer_event, SC_SIGEVENT, timer_create, 1, "-"),
	ROW(signal_info, SC_SIGINFO, rt_sigqueueinfo, 2, "-"),
	ROW(prefixed, SC_PREFIXED, sched_setattr, 1, "-"),
	ROW(capabilities, SC_CAP_DATA, capset, 1, "-"),
	ROW(semaphore_state, SC_SEMID_DS, semctl, 3, "-"),
	ROW(interface_list, SC_IFCONF, ioctl, 2, "-"),
	ROW(open_restrictions, SC_OPEN_HOW, openat2, 4, "effect"),
	ROW(extent_map, SC_FLEXIBLE, ioctl, 2, "-"),
	ROW(interface_question, SC_ETHTOOL, ioctl, 2, "-"),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < COUNT(cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			*(strcmp(argv[2], "real") ? &harmless : &real) = THIS_ISA;
			cases[i].function();
			OK(creat("after", 0600));
			return 0;
		}
	}
	return 2;
}
