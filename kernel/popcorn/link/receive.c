// SPDX-License-Identifier: GPL-2.0
/* Receiving: one thread a link reads all that has come, and hands it on in place. */

#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "link/internal.h"
#include "link/wire.h"

#define INBOX_MIN_SIZE	SZ_256K

/* The bytes from @start to @end of @data are unread, and a frame begins at @start. */
struct inbox {
	u8 *data;
	size_t size;
	size_t start;
	size_t end;
};

static const struct link_client own_client = { .receive = link_receive_own };

/* Changes only while there are no links. */
static const struct link_client *clients[LINK_NR_CHANNELS] = {
	[LINK_CHANNEL_LINK] = &own_client,
};

void link_set_client(enum link_channel channel, const struct link_client *client)
{
	clients[channel] = client;
}

void link_tell_clients_down(struct link *link)
{
	for (int i = 0; i < LINK_NR_CHANNELS; i++)
		if (clients[i] && clients[i]->down)
			clients[i]->down(link);
}

static bool frame_is_valid(const struct link_frame *frame)
{
	return le32_to_cpu(frame->len) <= LINK_MAX_PAYLOAD && !frame->reserved &&
	       frame->channel < LINK_NR_CHANNELS && clients[frame->channel];
}

/* Delivers every whole frame, and returns the known size of the next one. */
static size_t inbox_deliver(struct link *link, struct inbox *inbox)
{
	while (inbox->end - inbox->start >= sizeof(struct link_frame) && link_is_up(link)) {
		const struct link_frame *frame = (void *)(inbox->data + inbox->start);
		u16 type = le16_to_cpu(frame->type);
		u32 len = le32_to_cpu(frame->len);
		int err;

		if (!frame_is_valid(frame)) {
			link_fail(link, "the peer sent a malformed frame (channel %u, %u bytes)",
				  frame->channel, len);
			break;
		}
		if (inbox->end - inbox->start < link_frame_size(len))
			return link_frame_size(len);

		err = clients[frame->channel]->receive(link, type, frame + 1, len);
		if (err)
			link_fail(link, "the peer sent a malformed message (channel %u, type %u, %pe)",
				  frame->channel, type, ERR_PTR(err));
		inbox->start += link_frame_size(len);
	}
	return sizeof(struct link_frame);
}

/* Makes room for the next frame to reach @need bytes. */
static bool inbox_make_room(struct inbox *inbox, size_t need)
{
	size_t len = inbox->end - inbox->start;
	u8 *data = inbox->data;

	if (len && inbox->start + need <= inbox->size)
		return true;

	if (need > inbox->size) {
		size_t size = round_up(need, INBOX_MIN_SIZE);

		data = kvmalloc(size, GFP_KERNEL | __GFP_NOWARN);
		if (!data)
			return false;
		inbox->size = size;
	}
	if (len)
		memmove(data, inbox->data + inbox->start, len);
	if (data != inbox->data)
		kvfree(inbox->data);
	inbox->data = data;
	inbox->start = 0;
	inbox->end = len;
	return true;
}

static void inbox_fill(struct link *link, struct inbox *inbox)
{
	struct kvec vec = { inbox->data + inbox->end, inbox->size - inbox->end };
	struct msghdr msg = {};
	int ret;

	/* Without room for control data, any TLS record but data is an error. */
	ret = kernel_recvmsg(link->sock, &msg, &vec, 1, vec.iov_len, 0);
	if (ret > 0) {
		inbox->end += ret;
		WRITE_ONCE(link->heard, jiffies);
	} else if (!ret || ret == -ECONNRESET) {
		link_fail(link, LINK_CAUSE_CLOSED);
	} else if (ret != -EAGAIN) {
		link_fail(link, "receiving failed (%pe)", ERR_PTR(ret));
	}
}

/* Returns when the link is down. */
void link_receive(struct link *link)
{
	size_t need = sizeof(struct link_frame);
	struct inbox inbox = {};

	while (link_is_up(link)) {
		if (!inbox_make_room(&inbox, need)) {
			link_fail(link, "no memory to receive a message");
			break;
		}
		inbox_fill(link, &inbox);
		need = inbox_deliver(link, &inbox);
		cond_resched();
	}
	kvfree(inbox.data);
}
