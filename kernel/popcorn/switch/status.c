// SPDX-License-Identifier: GPL-2.0
/* Switching's part of /proc/PID/popcorn/status. */

#include <linux/sched/mm.h>
#include <linux/seq_file.h>

#include "switch/process.h"

static void read_counts(struct sw_process *process, struct switch_status *status)
{
	u64 now;

	guard(mutex)(&process->lock);
	now = ktime_get_ns();
	*status = process->stats;
	status->on = process->link;
	status->home_pid = process->open ? process->open->pid : 0;
	status->inputs = atomic64_read(&process->inputs);
	status->remote_inputs = atomic64_read(&process->remote_inputs);
	status->total_ms = (process->on_ns + (process->on_since ? now - process->on_since : 0)) /
			   NSEC_PER_MSEC;
	status->remote_ms = (process->away_ns +
			     (status->threads_away ? now - process->away_since : 0)) / NSEC_PER_MSEC;
}

void switch_get_status(struct task_struct *task, struct switch_status *status)
{
	struct sw_group *group __free(sw_group_put) = sw_group_find(task);
	struct sw_process *process;
	struct mm_struct *mm;

	*status = (struct switch_status){ .peer = -1 };
	mm = group ? sw_get_mm(group->pid) : NULL;
	if (!mm)
		return;
	process = sw_process_of(mm);
	if (process && process->group == group)
		read_counts(process, status);
	mmput(mm);
	/* While it is being turned off, it is on until the shadow has gone. */
	status->on = READ_ONCE(group->settings.on) || group->is_shadow ||
		     (status->on && status->total_ms);
	status->pending = READ_ONCE(group->settings.pending);
	status->is_shadow = group->is_shadow;
}

static void show_share(struct seq_file *m, const char *what, u64 remote, u64 total)
{
	enum link_isa other = LINK_OTHER_ISA;
	unsigned int percent = total ? DIV_ROUND_CLOSEST_ULL(100 * min(remote, total), total) : 0;

	seq_printf(m, "remote_%s_percent: %u\n", what, percent);
	for (int isa = 0; isa < LINK_NR_ISAS; isa++)
		seq_printf(m, "%s_percent_%s: %u\n", what, isa == LINK_ISA_AARCH64 ? "aarch64" : "x86_64",
			   !total ? 0 : isa == other ? percent : 100 - percent);
}

/* The counts stay after switching has been turned off. */
void switch_show_status(struct seq_file *m, const struct switch_status *status)
{
	if (status->on && status->peer >= 0)
		seq_printf(m, "peer: %d\n", status->peer);
	if (status->is_shadow) {
		seq_printf(m, "home_pid: %d\n", status->home_pid);
		return;
	}
	seq_printf(m, "switches: %llu\n", status->switches);
	seq_printf(m, "remote_ms: %llu\n", status->remote_ms);
	seq_printf(m, "inputs: %llu\n", status->inputs);
	seq_printf(m, "remote_inputs: %llu\n", status->remote_inputs);
	if (!status->on && !status->total_ms)
		return;
	seq_printf(m, "switching_ms: %llu\n", status->total_ms);
	show_share(m, "time", status->remote_ms, status->total_ms);
	show_share(m, "input", status->remote_inputs, status->inputs);
	seq_printf(m, "threads_away: %u\n", status->threads_away);
	seq_printf(m, "pages_moved: %llu\n", status->pages_sent + status->pages_received);
	seq_printf(m, "page_faults: %llu\n", status->page_faults);
	seq_printf(m, "forwarded_calls: %llu\n", status->forwarded);
}
