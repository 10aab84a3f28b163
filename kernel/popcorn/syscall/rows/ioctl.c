// SPDX-License-Identifier: GPL-2.0
/* The commands of ioctl(), which have the same numbers on both ISAs. */

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/if.h>
#include <linux/sockios.h>
#include <linux/string.h>
#include <linux/termios.h>

#include "syscall/rows/rows.h"

#define IOCTL(cmd, cls, flg, ...)	ROW(#cmd, cmd, cls, flg, FD, INT, __VA_ARGS__)

#define IFREQ_BY_NAME	TIDIED(struct ifreq, SC_READS | SC_WRITES, keep_name)

static void keep_name(void *object)
{
	size_t len = strnlen(object, IFNAMSIZ - 1);

	memset(object + len, 0, sizeof(struct ifreq) - len);
}

static void keep_name_and_flags(void *object)
{
	struct ifreq *request = object;
	short flags = request->ifr_flags;

	keep_name(request);
	request->ifr_flags = flags;
}

static const struct sc_span ifindex_fields[] = {
	SPAN(struct ifreq, ifr_ifindex),
	{}
};

/* All but the byte of padding at the end. */
static const struct sc_span termio_fields[] = {
	{ 0, offsetofend(struct termio, c_cc) },
	{}
};

static const struct sc_row commands[] = {
	IOCTL(FIOCLEX, INPUT, 0),
	IOCTL(FIONCLEX, INPUT, 0),
	IOCTL(FIONREAD, INPUT, 0, OUT(int)),
	/* Other processes may share the open file. */
	IOCTL(FIONBIO, OUTPUT, DOES(SET_BLOCKING), IN(int)),
	IOCTL(FIOASYNC, OUTPUT, 0, IN(int)),
	IOCTL(FIOQSIZE, INPUT, 0, OUT(loff_t)),
	IOCTL(FIGETBSZ, INPUT, 0, OUT(int)),
	IOCTL(FICLONE, OUTPUT, 0, FD),
	IOCTL(FICLONERANGE, OUTPUT, 0, IN(struct file_clone_range)),
	/* Their numbers say long, but the kernel moves an int. */
	IOCTL(FS_IOC_GETFLAGS, INPUT, 0, OUT(int)),
	IOCTL(FS_IOC_SETFLAGS, OUTPUT, 0, IN(int)),
	REFUSE_COMMAND(FS_IOC_FIEMAP, EOPNOTSUPP, SC_QUIET,
		       "many file systems lack it, so callers fall back to lseek"),

	IOCTL(TCGETS, INPUT, 0, OUT(struct termios)),
	IOCTL(TCSETS, OUTPUT, 0, IN(struct termios)),
	IOCTL(TCSETSW, OUTPUT, SC_SLEEPS, IN(struct termios)),
	IOCTL(TCSETSF, OUTPUT, SC_SLEEPS, IN(struct termios)),
	IOCTL(TCGETS2, INPUT, 0, OUT(struct termios2)),
	IOCTL(TCSETS2, OUTPUT, 0, IN(struct termios2)),
	IOCTL(TCSETSW2, OUTPUT, SC_SLEEPS, IN(struct termios2)),
	IOCTL(TCSETSF2, OUTPUT, SC_SLEEPS, IN(struct termios2)),
	IOCTL(TCGETA, INPUT, 0, OUT(struct termio)),
	IOCTL(TCSETA, OUTPUT, 0, IN_FIELDS(struct termio, termio_fields)),
	IOCTL(TCSETAW, OUTPUT, SC_SLEEPS, IN_FIELDS(struct termio, termio_fields)),
	IOCTL(TCSETAF, OUTPUT, SC_SLEEPS, IN_FIELDS(struct termio, termio_fields)),
	IOCTL(TIOCGLCKTRMIOS, INPUT, 0, OUT(struct termios)),
	IOCTL(TIOCSLCKTRMIOS, OUTPUT, 0, IN(struct termios)),
	IOCTL(TCSBRKP, OUTPUT, SC_SLEEPS, INT),
	IOCTL(TCSBRK, OUTPUT, SC_SLEEPS, INT),
	IOCTL(TCXONC, OUTPUT, 0, INT),
	IOCTL(TCFLSH, OUTPUT, 0, INT),
	IOCTL(TIOCOUTQ, INPUT, 0, OUT(int)),
	IOCTL(TIOCGWINSZ, INPUT, 0, OUT(struct winsize)),
	IOCTL(TIOCSWINSZ, OUTPUT, 0, IN(struct winsize)),
	IOCTL(TIOCGPGRP, INPUT, 0, OUT(pid_t)),
	IOCTL(TIOCSPGRP, OUTPUT, 0, IN(pid_t)),
	IOCTL(TIOCGSID, INPUT, 0, OUT(pid_t)),
	IOCTL(TIOCSCTTY, OUTPUT, 0, INT),
	IOCTL(TIOCNOTTY, OUTPUT, 0),
	IOCTL(TIOCEXCL, OUTPUT, 0),
	IOCTL(TIOCNXCL, OUTPUT, 0),
	IOCTL(TIOCGEXCL, INPUT, 0, OUT(int)),
	IOCTL(TIOCGETD, INPUT, 0, OUT(int)),
	IOCTL(TIOCGPTN, INPUT, 0, OUT(int)),
	IOCTL(TIOCGPTLCK, INPUT, 0, OUT(int)),
	IOCTL(TIOCSPTLCK, OUTPUT, 0, IN(int)),
	IOCTL(TIOCGPTPEER, OUTPUT, 0, OFLAGS),
	IOCTL(TIOCPKT, OUTPUT, 0, IN(int)),
	IOCTL(TIOCGPKT, INPUT, 0, OUT(int)),
	REFUSE_COMMAND(TIOCSTI, EIO, 0, "it would type commands for an unprotected shell"),

	IOCTL(SIOCATMARK, INPUT, 0, OUT(int)),
	IOCTL(SIOCOUTQNSD, INPUT, 0, OUT(int)),
	IOCTL(FIOGETOWN, INPUT, 0, OUT(int)),
	IOCTL(FIOSETOWN, OUTPUT, 0, IN(int)),
	IOCTL(SIOCGPGRP, INPUT, 0, OUT(int)),
	IOCTL(SIOCSPGRP, OUTPUT, 0, IN(int)),
	IOCTL(SIOCGSTAMP_OLD, INPUT, 0, OUT(struct __kernel_old_timeval)),
	IOCTL(SIOCGIFCONF, INPUT, 0, IFCONF),
	IOCTL(SIOCGIFNAME, INPUT, 0, INOUT(struct ifreq, SC_ON_SUCCESS, ifindex_fields)),
	IOCTL(SIOCGIFINDEX, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCGIFFLAGS, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCGIFADDR, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCGIFDSTADDR, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCGIFBRDADDR, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCGIFNETMASK, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCGIFMETRIC, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCGIFMTU, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCGIFHWADDR, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCGIFTXQLEN, INPUT, 0, IFREQ_BY_NAME),
	IOCTL(SIOCSIFFLAGS, OUTPUT, 0, TIDIED(struct ifreq, SC_READS, keep_name_and_flags)),
	{}
};

const struct sc_row sc_ioctl_rows[] = {
	MULTIPLEX(ioctl, ENOTTY, by_arg1, commands),
	{}
};
