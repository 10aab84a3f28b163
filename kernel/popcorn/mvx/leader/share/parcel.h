/* SPDX-License-Identifier: GPL-2.0 */
/* Carrying each variant's own bytes through a private pipe. */
#ifndef _POPCORN_MVX_LEADER_SHARE_PARCEL_H
#define _POPCORN_MVX_LEADER_SHARE_PARCEL_H

#include "mvx/leader/state.h"

void mvx_parcels_init(struct mvx_parcels *parcels, const struct file_operations *guard);
void mvx_parcels_destroy(struct mvx_parcels *parcels);

bool mvx_is_private_write(const struct mvx_thread *thread, struct file *file);
struct mvx_hold *mvx_hold_private_write(struct mvx_thread *thread, struct file *file);
bool mvx_pack_parcel(struct mvx_stream *stream, unsigned int follower,
		     const struct mvx_msg_mismatch *account, struct sc_bytes theirs);
bool mvx_before_channels(struct mvx_thread *thread);
int mvx_after_channels(struct mvx_thread *thread, long ret, const struct sc_bytes *outputs);

bool mvx_parcel_waits_in(struct mvx_session *session, const struct inode *pipe, u32 *writer);
bool mvx_has_had_parcels_from(const struct mvx_stream *stream, const struct mvx_stream *sender);
void mvx_inherit_senders(struct mvx_stream *child, const struct mvx_stream *parent);
void mvx_spoil_parcels_from(const struct mvx_stream *sender);

#endif /* _POPCORN_MVX_LEADER_SHARE_PARCEL_H */
