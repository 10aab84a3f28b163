// SPDX-License-Identifier: GPL-2.0
/*
 * A new chunk goes in the middle of the first stretch that is long enough, so
 * that it can grow both ways and leaves room for the chunk before it. Free
 * memory comes first, then memory whose pages can be moved. After that each
 * round settles for a quarter of the room.
 */

#include <linux/mmzone.h>
#include <linux/sched/signal.h>
#include <linux/topology.h>

#include "isolate/placement.h"
#include "isolate/unit.h"

#define ZONES_PER_NODE	(ZONE_NORMAL + 1)

void placement_begin(struct placement *search, unsigned long size, unsigned long room)
{
	*search = (struct placement){
		.size = size,
		.room = room,
		.state = POPCORN_FRAMES_FREE,
		.node = numa_mem_id(),
	};
}

static struct zone *zone_to_search(const struct placement *search)
{
	int node = (search->node + search->zone / ZONES_PER_NODE) % nr_node_ids;

	if (!node_online(node))
		return NULL;
	return &NODE_DATA(node)->node_zones[ZONE_NORMAL - search->zone % ZONES_PER_NODE];
}

static bool search_zone(struct placement *search, const struct zone *zone,
			unsigned long *index)
{
	unsigned long length = search->size + search->room, run = 0;

	search->next = max(search->next, DIV_ROUND_UP(zone->zone_start_pfn, UNIT_PAGES));
	while (search->next < zone_end_pfn(zone) >> UNIT_ORDER) {
		unsigned long unit = search->next++;

		if (unit_is_taken(unit) ||
		    popcorn_frames_survey(unit << UNIT_ORDER, UNIT_ORDER) < search->state) {
			run = 0;
		} else if (++run == length) {
			*index = unit - length / 2;
			return true;
		}
		cond_resched();
	}
	return false;
}

static bool next_round(struct placement *search)
{
	search->zone = 0;
	if (search->state == POPCORN_FRAMES_FREE)
		search->state = POPCORN_FRAMES_MOVABLE;
	else if (search->room)
		search->room /= 4;
	else
		return false;
	return true;
}

bool placement_next(struct placement *search, unsigned long *index)
{
	do {
		for (; search->zone < nr_node_ids * ZONES_PER_NODE; search->zone++) {
			const struct zone *zone = zone_to_search(search);

			if (fatal_signal_pending(current))
				return false;
			if (zone && search_zone(search, zone, index))
				return true;
			search->next = 0;
		}
	} while (next_round(search));
	return false;
}
