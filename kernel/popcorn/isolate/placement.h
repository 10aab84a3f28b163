/* SPDX-License-Identifier: GPL-2.0 */
/* Searching physical memory for a place to start a chunk. */
#ifndef _POPCORN_ISOLATE_PLACEMENT_H
#define _POPCORN_ISOLATE_PLACEMENT_H

#include <linux/popcorn_frames.h>
#include <linux/types.h>

/**
 * struct placement - a search in progress
 * @size: the units that the chunk needs at once, with its guards.
 * @room: the further units that this round asks for.
 * @state: the worst state that this round accepts.
 * @zone: counts the zones of all nodes, in order of preference.
 * @next: the unit to look at next.
 * @node: the NUMA node to try first.
 */
struct placement {
	unsigned long size;
	unsigned long room;
	enum popcorn_frames_state state;
	unsigned int zone;
	unsigned long next;
	int node;
};

void placement_begin(struct placement *search, unsigned long size, unsigned long room);
/* The middle of the next candidate. False when there is none, or current is killed. */
bool placement_next(struct placement *search, unsigned long *index);

#endif /* _POPCORN_ISOLATE_PLACEMENT_H */
