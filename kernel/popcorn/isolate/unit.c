// SPDX-License-Identifier: GPL-2.0
/* Taking units from the system, finding them by address, and giving them back. */

#include <linux/popcorn_frames.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "isolate/unit.h"

static_assert(UNIT_ORDER <= POPCORN_FRAMES_MAX_ORDER && UNIT_PAGES <= BITS_PER_LONG);

/* Its lock nests inside an arena's. */
static DEFINE_XARRAY_FLAGS(units, XA_FLAGS_LOCK_IRQ);

static void free_frames(const struct unit *unit)
{
	unsigned int i;

	for (i = 0; i < UNIT_PAGES; i++)
		__free_page(unit_page(unit, i));
}

/**
 * unit_claim - take a unit from the system
 * @arena: its owner.
 * @index: which one.
 * @payer: whom to charge.
 *
 * Return: a guard with one hold; -EBUSY if this unit cannot be had; or the error
 * that any other would meet too.
 */
struct unit *unit_claim(struct arena *arena, unsigned long index, const struct payer *payer)
{
	struct unit *unit;
	int err;

	if (unit_is_taken(index))
		return ERR_PTR(-EBUSY);
	unit = kmalloc(sizeof(*unit), GFP_KERNEL);
	if (!unit)
		return ERR_PTR(-ENOMEM);
	*unit = (struct unit){
		.arena = arena,
		.index = index,
		.list = LIST_HEAD_INIT(unit->list),
		.idle = UNIT_ALL_PAGES,
		.stale = UNIT_ALL_PAGES,
		.holds = 1,
	};

	err = charge_unit(&unit->charge, payer);
	if (err)
		goto err_free;
	err = popcorn_frames_claim(index << UNIT_ORDER, UNIT_ORDER);
	if (err)
		goto err_uncharge;
	err = xa_insert_irq(&units, index, unit, GFP_KERNEL);
	if (err)
		goto err_frames;
	return unit;

err_frames:
	free_frames(unit);
err_uncharge:
	uncharge_unit(&unit->charge);
err_free:
	kfree(unit);
	return ERR_PTR(err);
}

/* Under the arena's lock: from now on nobody finds @unit. */
void unit_unlist(struct unit *unit)
{
	unsigned long flags;

	xa_lock_irqsave(&units, flags);
	__xa_erase(&units, unit->index);
	xa_unlock_irqrestore(&units, flags);
}

/* Every page that was ever used was cleared when it came back. */
void unit_release(struct unit *unit)
{
	free_frames(unit);
	uncharge_unit(&unit->charge);
	kfree_rcu(unit, rcu);
}

bool unit_is_taken(unsigned long index)
{
	return xa_load(&units, index);
}

/* The unit at @index if @arena owns it, which lasts while its lock is held. */
struct unit *unit_find(const struct arena *arena, unsigned long index)
{
	struct unit *unit;

	guard(rcu)();
	unit = xa_load(&units, index);
	return unit && unit->arena == arena ? unit : NULL;
}

/* A unit stays for as long as one of its pages is in use. */
struct unit *unit_of_used_page(const struct page *page)
{
	return xa_load(&units, page_to_pfn(page) >> UNIT_ORDER);
}
