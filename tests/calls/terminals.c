// SPDX-License-Identifier: GPL-2.0
/* Terminals, on a pseudo-terminal of the test's own. */
#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <poll.h>

#include "check.h"
#include "kselftest_harness.h"

static int master, slave;

static int number_from(int fd, unsigned long command)
{
	int number = -1;

	OK(ioctl(fd, command, &number));
	return number;
}

static void open_terminal(void)
{
	master = OK(open("/dev/ptmx", O_RDWR | O_NOCTTY));
	EQ(1, number_from(master, TIOCGPTLCK));
	OK(ioctl(master, TIOCSPTLCK, &(int){ 0 }));
	slave = OK(ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY));
}

CASE(settings)
{
	static const unsigned long setters[] = { TCSETS, TCSETSW, TCSETSF };
	static const unsigned long setters2[] = { TCSETS2, TCSETSW2, TCSETSF2 };
	struct winsize size = { .ws_row = 24, .ws_col = 80, .ws_xpixel = 640 }, seen;
	struct termios2 modes2;
	struct termios modes;
	struct stat status;

	open_terminal();
	OK(fstat(slave, &status));
	EQ(status.st_rdev & 0xff, number_from(master, TIOCGPTN));
	OK(ioctl(slave, TCGETS, &modes));
	for (int i = 0; i < 3; i++) {
		modes.c_cc[VMIN] = 10 + i;
		OK(ioctl(slave, setters[i], &modes));
		OK(ioctl(slave, TCGETS2, &modes2));
		EQ(10 + i, modes2.c_cc[VMIN]);
		modes2.c_cc[VTIME] = 20 + i;
		OK(ioctl(slave, setters2[i], &modes2));
		OK(ioctl(slave, TCGETS, &modes));
		EQ(20 + i, modes.c_cc[VTIME]);
	}
	OK(ioctl(master, TIOCSWINSZ, &size));
	OK(ioctl(slave, TIOCGWINSZ, &seen));
	EQ(0, memcmp(&size, &seen, sizeof(size)));
	EQ(N_TTY, number_from(slave, TIOCGETD));
	OK(ioctl(slave, TIOCEXCL));
	EQ(1, number_from(slave, TIOCGEXCL));
	OK(ioctl(slave, TIOCNXCL));
	EQ(0, number_from(slave, TIOCGEXCL));
	FAILS(ENOTTY, ioctl(file_with("file", ""), TCGETS, &modes));
}

CASE(old_and_locked_settings)
{
	static const unsigned long setters[] = { TCSETA, TCSETAW, TCSETAF };
	struct termios modes, locked = { .c_lflag = ECHO };
	struct termio old;

	open_terminal();
	OK(ioctl(slave, TIOCSLCKTRMIOS, &locked));
	OK(ioctl(slave, TIOCGLCKTRMIOS, &modes));
	EQ(ECHO, modes.c_lflag);
	OK(ioctl(slave, TCGETA, &old));
	old.c_lflag &= ~ECHO;
	for (int i = 0; i < 3; i++) {
		old.c_cc[VMIN] = 10 + i;
		OK(ioctl(slave, setters[i], &old));
		OK(ioctl(slave, TCGETS, &modes));
		TRUE(modes.c_cc[VMIN] == 10 + i && (modes.c_lflag & ECHO));
	}
}

CASE(queues)
{
	char byte;

	open_terminal();
	EQ(3, write(master, "ab\n", 3));
	EQ(1, poll(&(struct pollfd){ slave, POLLIN, 0 }, 1, -1));
	EQ(3, number_from(slave, FIONREAD));
	OK(ioctl(slave, TCFLSH, TCIFLUSH));
	EQ(0, number_from(slave, FIONREAD));
	OK(ioctl(slave, TCSBRK, 1));
	OK(ioctl(slave, TCSBRKP, 1));
	EQ(0, number_from(slave, TIOCOUTQ));
	OK(ioctl(master, TIOCPKT, &(int){ 1 }));
	EQ(1, number_from(master, TIOCGPKT));
	OK(ioctl(slave, TCXONC, TCOOFF));
	EQ(1, read(master, &byte, 1));
	EQ(TIOCPKT_STOP, byte);
}

static void control_terminal(void)
{
	pid_t session = OK(setsid());

	signal(SIGHUP, SIG_IGN);
	OK(ioctl(slave, TIOCSCTTY, 0));
	EQ(session, number_from(slave, TIOCGSID));
	OK(ioctl(slave, TIOCSPGRP, &session));
	EQ(session, number_from(slave, TIOCGPGRP));
	OK(ioctl(slave, TIOCNOTTY));
	FAILS(ENXIO, open("/dev/tty", O_RDWR));
	OK(ioctl(slave, TIOCSCTTY, 0));
	OK(vhangup());
	FAILS(EIO, write(slave, "x", 1));
}

CASE(sessions)
{
	open_terminal();
	in_child(control_terminal);
}

TEST_HARNESS_MAIN
