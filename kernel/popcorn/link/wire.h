/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The framing of a link. A change here needs a new POPCORN_PROTOCOL_VERSION.
 *
 * Each direction is one stream of frames, in which a position counts bytes. Every connection
 * but the first starts with a __le64: the position from which it carries that stream.
 */
#ifndef _POPCORN_LINK_WIRE_H
#define _POPCORN_LINK_WIRE_H

#include <linux/align.h>
#include <linux/build_bug.h>
#include <linux/types.h>

#define LINK_FRAME_ALIGN	8

/**
 * struct link_frame - the header of a message
 * @len: the length of the payload. Padding to LINK_FRAME_ALIGN follows it, so
 *	 that the receiver can pass every payload on where it lies.
 * @type: the message's type, which belongs to the channel.
 * @channel: an &enum link_channel.
 * @reserved: zero.
 */
struct link_frame {
	__le32 len;
	__le16 type;
	u8 channel;
	u8 reserved;
};

static_assert(sizeof(struct link_frame) == LINK_FRAME_ALIGN);

/* The types of LINK_CHANNEL_LINK. Only the first has a payload. */
enum link_message {
	LINK_MESSAGE_HEARTBEAT,	/* a __le64: the position up to which its sender has received */
	LINK_MESSAGE_PING,
	LINK_MESSAGE_PONG,	/* answers that */
	LINK_MESSAGE_GOODBYE,	/* the link will not resume */
};

static inline size_t link_frame_size(u32 len)
{
	return sizeof(struct link_frame) + ALIGN((size_t)len, LINK_FRAME_ALIGN);
}

#endif /* _POPCORN_LINK_WIRE_H */
