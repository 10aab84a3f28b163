// SPDX-License-Identifier: GPL-2.0
/*
 * When a thread moves. Each node decides for the threads that are on it, by
 * draws from the kernel's random source.
 *
 * The rate flips the node that a thread is meant to be on, whether or not the
 * thread runs. So a server that was idle wakes on either node, rather than always
 * on the one where it did not fall asleep.
 */

#include <linux/int_log.h>
#include <linux/math64.h>
#include <linux/random.h>

#include "switch/thread.h"

/* After this many flips, a fair coin is as good. */
#define MAX_FLIPS	16
#define LOG_SHIFT	24
#define LN_2		11629080	/* << LOG_SHIFT */

static bool happens(u32 chance)
{
	return chance && get_random_u32_below(SW_CERTAIN) < chance;
}

static u64 draw_exponential(u64 mean)
{
	u32 minus_log2 = (32 << LOG_SHIFT) - intlog2(get_random_u32() | 1);

	return mul_u64_u32_shr(mul_u64_u32_shr(mean, LN_2, LOG_SHIFT), minus_log2, LOG_SHIFT);
}

static ktime_t draw_stay(const struct sw_thread *thread)
{
	return draw_exponential(1000ULL * NSEC_PER_SEC / thread->triggers.rate);
}

/* How many tries fail before one with @chance succeeds. */
static s64 draw_skip(u32 chance)
{
	const u64 scale = 1024;
	s64 count = 0;

	if (!chance)
		return S64_MAX;
	/* For a small chance, -1 / ln(1 - p) is all but 1 / p - 1 / 2. */
	if (chance < SW_CERTAIN / 16)
		return draw_exponential(scale * SW_CERTAIN / chance - scale / 2) / scale;
	while (!happens(chance))
		count++;
	return count;
}

static enum hrtimer_restart stay_is_over(struct hrtimer *timer)
{
	struct sw_thread *thread = container_of(timer, struct sw_thread, timer);

	WRITE_ONCE(thread->due, true);
	sw_poll_raise(thread);
	return HRTIMER_NORESTART;
}

void sw_trigger_init(struct sw_thread *thread)
{
	hrtimer_init(&thread->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	thread->timer.function = stay_is_over;
}

void sw_end_stay(struct sw_thread *thread)
{
	hrtimer_cancel(&thread->timer);
	thread->due = false;
}

/* Stays have no memory, so a new one may begin at any time. */
void sw_begin_stay(struct sw_thread *thread)
{
	sw_end_stay(thread);
	thread->leaves = false;
	thread->poll->skip = draw_skip(thread->triggers.probability);
	if (thread->triggers.rate) {
		thread->deadline = ktime_get() + draw_stay(thread);
		hrtimer_start(&thread->timer, thread->deadline, HRTIMER_MODE_ABS);
	}
	sw_poll_update(thread);
}

/* Or a server with a thread or a process for each client would greet them all at home. */
void sw_trigger_shuffle(struct sw_thread *thread)
{
	thread->leaves = thread->triggers.rate && happens(SW_CERTAIN / 2);
	sw_poll_update(thread);
}

static void catch_up(struct sw_thread *thread)
{
	ktime_t now;

	if (!READ_ONCE(thread->due))
		return;
	WRITE_ONCE(thread->due, false);
	now = ktime_get();
	for (int flips = 0; thread->deadline <= now; flips++) {
		thread->leaves = !thread->leaves;
		if (flips == MAX_FLIPS) {
			thread->leaves = happens(SW_CERTAIN / 2);
			thread->deadline = now;
		}
		thread->deadline += draw_stay(thread);
	}
	thread->for_input = false;
	hrtimer_start(&thread->timer, thread->deadline, HRTIMER_MODE_ABS);
}

/* The thread has just read from a socket. */
void sw_trigger_input(struct sw_thread *thread)
{
	struct sw_process *process = thread->process;

	catch_up(thread);
	if (thread->triggers.per_input) {
		thread->for_input = happens(thread->triggers.per_input);
		thread->leaves = thread->for_input != process->is_shadow;
	}
	if (process->is_shadow ? !thread->leaves && !READ_ONCE(thread->recalled) :
				 thread->leaves && !READ_ONCE(process->grounded))
		atomic64_inc(&process->remote_inputs);
	sw_poll_update(thread);
}

long sw_trigger_wish(struct sw_thread *thread, int node)
{
	if (node < 0 || node != sw_other_node(thread->process))
		return node == link_this_node() ? 0 : -EHOSTUNREACH;
	catch_up(thread);
	thread->leaves = true;
	thread->for_input = false;
	sw_poll_update(thread);
	return 0;
}

static bool entry_says_leave(const struct sw_thread *thread, u64 where)
{
	const struct sw_triggers *triggers = &thread->triggers;

	if ((where & POPCORN_DEPART_SAMPLED) &&
	    (thread->knows_skip ? triggers->probability : happens(triggers->probability)))
		return true;
	for (u32 i = 0; i < triggers->nr_points; i++) {
		const struct sw_point *point = &triggers->points[i];

		if (point->function + 1 == (u32)where)
			return point->chance == SW_POINT_HOME ? thread->process->is_shadow :
								happens(point->chance);
	}
	return false;
}

/* The thread has stopped at @where, as in POPCORN_REQUEST_DEPART. Returns whether it moves. */
bool sw_trigger_decide(struct sw_thread *thread, u64 where)
{
	catch_up(thread);
	if (entry_says_leave(thread, where) ||
	    (thread->process->is_shadow && READ_ONCE(thread->recalled)))
		thread->leaves = true;
	thread->knows_skip = true;
	if (thread->leaves)
		return true;
	thread->poll->skip = draw_skip(thread->triggers.probability);
	sw_poll_update(thread);
	return false;
}
