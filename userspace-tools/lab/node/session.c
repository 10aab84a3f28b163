// SPDX-License-Identifier: GPL-2.0
/* The commands that the agent runs, and their streams. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include "session.h"

#define EXIT_LAB_ERROR 255
#define CHUNK (64 * 1024)
/* The most that a pipe holds, unless its owner is privileged. */
#define MAX_PIPE_SIZE (1024 * 1024)

/*
 * A session outlives its command for as long as a daemon holds the output
 * open. What the daemon writes is dropped, so that it gets no SIGPIPE.
 */
struct session {
	bool used;
	bool tty;
	uint32_t channel;
	pid_t pid;		/* 0 once the command has ended or lost its client */
	int fds[3];		/* our ends of its streams, or -1 */
	long credit;		/* bytes of output that the client has room for */
	char *input;		/* WINDOW bytes, of which @input_size wait for the command */
	size_t input_size;
	bool input_ended;
};

static struct session sessions[MAX_SESSIONS];

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void release_if_idle(struct session *s)
{
	s->used = s->pid || s->fds[STDOUT_FILENO] >= 0 || s->fds[STDERR_FILENO] >= 0;
}

static void detach(struct session *s)
{
	s->pid = 0;
	close_fd(&s->fds[STDIN_FILENO]);
	if (s->tty)
		close_fd(&s->fds[STDOUT_FILENO]);
	free(s->input);
	s->input = NULL;
	s->input_size = 0;
	release_if_idle(s);
}

static void resize(const struct session *s, uint32_t size)
{
	struct winsize window = { .ws_row = size >> 16, .ws_col = size & 0xffff };

	ioctl(s->fds[STDOUT_FILENO], TIOCSWINSZ, &window);
}

/* Makes our ends of the streams, and @theirs. The caller closes both on failure. */
static int open_streams(struct session *s, int theirs[3])
{
	if (s->tty) {
		if (openpty(&s->fds[STDOUT_FILENO], &theirs[0], NULL, NULL, NULL))
			return -1;
		fcntl(s->fds[STDOUT_FILENO], F_SETFD, FD_CLOEXEC);
		fcntl(s->fds[STDOUT_FILENO], F_SETFL, O_NONBLOCK);
		s->fds[STDIN_FILENO] = fcntl(s->fds[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
		return s->fds[STDIN_FILENO] < 0 ? -1 : 0;
	}
	for (int i = 0; i < 3; i++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC))
			return -1;
		s->fds[i] = ends[i == STDIN_FILENO];
		theirs[i] = ends[i != STDIN_FILENO];
		fcntl(s->fds[i], F_SETFL, O_NONBLOCK);
	}
	return 0;
}

static _Noreturn void execute(bool tty, const int theirs[3], char *words, size_t size)
{
	char **argv = (char **)calloc(size + 1, sizeof(*argv));
	size_t count = 0;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (tty) {
		login_tty(theirs[0]);
	} else {
		setsid();
		for (int i = 0; i < 3; i++)
			dup2(theirs[i], i);
	}
	if (!argv || !size || words[size - 1])
		errx(EXIT_LAB_ERROR, "bad command");
	for (size_t at = 0; at < size; at += strlen(words + at) + 1)
		argv[count++] = words + at;
	program_invocation_short_name = "popcorn-lab";
	execvp(words, argv);
	err(errno == ENOENT ? 127 : 126, "%s", words);
}

static void refuse(uint32_t channel, const char *reason)
{
	char text[256];

	(void)snprintf(text, sizeof(text), "popcorn-lab: cannot start the command: %s\n", reason);
	send_frame(channel, FRAME_STDERR, 0, text, strlen(text));
	send_frame(channel, FRAME_EXIT, EXIT_LAB_ERROR, NULL, 0);
}

static void start(const struct frame *frame, char *words)
{
	int theirs[3] = { -1, -1, -1 };
	struct session *s = sessions;
	int exec_done[2] = { -1, -1 };
	char byte;

	while (s->used) {
		if (++s == sessions + MAX_SESSIONS) {
			refuse(frame->channel, "too many are running on this node; end some");
			return;
		}
	}
	*s = (struct session){
		.used = true,
		.tty = frame->type == FRAME_RUN_TTY,
		.channel = frame->channel,
		.pid = -1,
		.fds = { -1, -1, -1 },
		.credit = WINDOW,
		.input = malloc(WINDOW),
	};
	if (s->input && !open_streams(s, theirs) && !pipe2(exec_done, O_CLOEXEC)) {
		if (s->tty)
			resize(s, frame->value);
		s->pid = fork();
	}
	if (!s->pid)
		execute(s->tty, theirs, words, frame->size);
	if (s->pid < 0) {
		refuse(s->channel, strerror(errno));
		close_fd(&s->fds[STDOUT_FILENO]);
		close_fd(&s->fds[STDERR_FILENO]);
		detach(s);
	}
	for (int i = 0; i < 3; i++)
		close_fd(&theirs[i]);

	/* The next frame may signal the child's process group, which must exist by then. */
	close_fd(&exec_done[1]);
	while (exec_done[0] >= 0 && read(exec_done[0], &byte, 1) > 0)
		continue;
	close_fd(&exec_done[0]);
}

static void write_input(struct session *s)
{
	if (s->fds[STDIN_FILENO] < 0)
		return;
	if (s->input_size) {
		ssize_t done = write(s->fds[STDIN_FILENO], s->input, s->input_size);

		if (done < 0) {
			if (errno != EAGAIN)
				close_fd(&s->fds[STDIN_FILENO]);
			return;
		}
		s->input_size -= (size_t)done;
		memmove(s->input, s->input + done, s->input_size);
		send_frame(s->channel, FRAME_ACK, done, NULL, 0);
	}
	if (!s->input_size && s->input_ended)
		close_fd(&s->fds[STDIN_FILENO]);
}

/* Returns the number of bytes read. */
static size_t read_output(struct session *s, int stream)
{
	static char data[CHUNK];
	ssize_t got;

	if (s->fds[stream] < 0)
		return 0;
	got = read(s->fds[stream], data, sizeof(data));
	if (got <= 0) {
		if (!got || errno != EAGAIN) {
			close_fd(&s->fds[stream]);
			release_if_idle(s);
		}
		return 0;
	}
	if (s->pid) {
		send_frame(s->channel, stream == STDOUT_FILENO ? FRAME_STDOUT : FRAME_STDERR, 0,
			   data, got);
		s->credit -= got;
	}
	return (size_t)got;
}

/* A terminal sends these to a whole job; kill(1) sends the others to one process. */
static void deliver(const struct session *s, int number)
{
	bool job = number == SIGINT || number == SIGQUIT || number == SIGHUP;

	kill(job ? -s->pid : s->pid, number);
	send_frame(s->channel, FRAME_SIGNAL, number, NULL, 0);
}

void sessions_receive(const struct frame *frame, char *payload)
{
	struct session *s = sessions;

	if (frame->type == FRAME_RUN || frame->type == FRAME_RUN_TTY) {
		start(frame, payload);
		return;
	}
	while (!s->pid || s->channel != frame->channel) {
		if (++s == sessions + MAX_SESSIONS)
			return;
	}
	switch (frame->type) {
	case FRAME_STDIN:
		if (frame->size > (size_t)WINDOW - s->input_size)
			break;
		memcpy(s->input + s->input_size, payload, frame->size);
		s->input_size += frame->size;
		s->input_ended = !frame->size;
		write_input(s);
		break;
	case FRAME_ACK:
		s->credit += frame->value;
		break;
	case FRAME_SIGNAL:
		deliver(s, (int)frame->value);
		break;
	case FRAME_RESIZE:
		resize(s, frame->value);
		break;
	case FRAME_HANGUP:
		kill(-s->pid, SIGKILL);
		detach(s);
		break;
	default:
		break;
	}
}

void sessions_child_exited(pid_t pid, int status)
{
	for (struct session *s = sessions; s < sessions + MAX_SESSIONS; s++) {
		if (s->pid != pid)
			continue;
		/* Bounded, as something left in the background may write for ever. */
		for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
			size_t total = 0, got;

			while (total < (size_t)MAX_PIPE_SIZE && (got = read_output(s, stream)))
				total += got;
		}
		send_frame(s->channel, FRAME_EXIT,
			   WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), NULL,
			   0);
		detach(s);
	}
}

int sessions_watch(struct pollfd *fds)
{
	int count = MAX_SESSIONS;

	while (count && !sessions[count - 1].used)
		count--;
	for (int i = 0; i < 3 * count; i++) {
		const struct session *s = &sessions[i / 3];
		bool input = i % 3 == STDIN_FILENO;
		bool wanted = input ? s->input_size > 0 : !s->pid || s->credit > 0;

		fds[i].fd = s->used && wanted ? s->fds[i % 3] : -1;
		fds[i].events = input ? POLLOUT : POLLIN;
	}
	return 3 * count;
}

void sessions_pump(const struct pollfd *fds, int count)
{
	for (int i = 0; i < count; i++) {
		if (!fds[i].revents)
			continue;
		if (i % 3 == STDIN_FILENO)
			write_input(&sessions[i / 3]);
		else
			read_output(&sessions[i / 3], i % 3);
	}
}
