/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the agent and the host say to each other. popcorn_lab/frames.py is the
 * other half. Each running command has a channel, which the host numbers.
 */
#ifndef LAB_FRAME_H
#define LAB_FRAME_H

#include <stdint.h>

/* The bytes of input, or of output, that may be sent and not yet acknowledged. */
#define WINDOW (512 * 1024)
#define MAX_PAYLOAD (1024 * 1024)

enum frame_type {
	FRAME_READY,	/* from the agent, once */
	FRAME_RUN,	/* the arguments, each ended by a NUL */
	FRAME_RUN_TTY,	/* the same, on a new terminal; value as for FRAME_RESIZE */
	FRAME_STDIN,	/* an empty one is the end of the input */
	FRAME_STDOUT,
	FRAME_STDERR,
	FRAME_ACK,	/* value: bytes consumed */
	FRAME_SIGNAL,	/* value: the signal; the agent echoes the frame */
	FRAME_RESIZE,	/* value: rows << 16 | columns */
	FRAME_EXIT,	/* value: the status, as a shell gives it */
	FRAME_HANGUP,	/* the client is gone */
};

/* Little-endian, like both ISAs, and followed by @size bytes. */
struct frame {
	uint32_t channel;
	uint32_t type;
	uint32_t value;
	uint32_t size;
};

void send_frame(uint32_t channel, enum frame_type type, uint32_t value, const void *payload,
		uint32_t size);

#endif
