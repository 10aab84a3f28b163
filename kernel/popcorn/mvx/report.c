// SPDX-License-Identifier: GPL-2.0
/* Events for refused calls, and finding the code at a program counter. */

#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "mvx/report.h"

/* Once for each @nr in a session, so that a loop cannot flood the log. */
void mvx_report_unsupported(struct mvx_thread *thread, int nr, const char *name,
			    const char *fmt, ...)
{
	struct event_subject subject;
	struct va_format text;
	struct event *event;
	va_list args;

	if (!thread->role->leads || test_and_set_bit(nr, thread->session->reported))
		return;

	event_subject_of(&subject, current);
	va_start(args, fmt);
	text = (struct va_format){ .fmt = fmt, .va = &args };
	event = event_begin("unsupported", &subject, "%s was refused: %pV", name, &text);
	va_end(args);
	event_text(event, "syscall", "%s", name);
	event_number(event, "tree", thread->session->subject.pid);
	event_end(event);
}

void mvx_report_refusal(struct mvx_thread *thread)
{
	const struct sc_call *call = &thread->call;
	const struct sc_row *row = sc_row_by_number(call->nr);

	if (call->row->flags & SC_QUIET)
		return;
	if (row->commands)
		mvx_report_unsupported(thread, call->nr, row->name, "command %#llx: %s",
				       row->key(call->args), call->row->reason);
	else
		mvx_report_unsupported(thread, call->nr, row->name, "%s", row->reason);
}

/* Fill in the file and the offset that @state->pc is at in @task, if any. */
void mvx_locate(struct task_struct *task, struct mvx_variant_state *state)
{
	struct mm_struct *mm = get_task_mm(task);
	struct vm_area_struct *vma;
	const char *path;

	if (!mm)
		return;
	mmap_read_lock(mm);
	vma = vma_lookup(mm, state->pc);
	if (vma && vma->vm_file) {
		path = d_path(file_user_path(vma->vm_file), state->file, sizeof(state->file));
		if (IS_ERR(path))
			snprintf(state->file, sizeof(state->file), "%pD4", vma->vm_file);
		else
			memmove(state->file, path, strlen(path) + 1);
		state->file_offset = state->pc - vma->vm_start + (vma->vm_pgoff << PAGE_SHIFT);
	}
	mmap_read_unlock(mm);
	mmput(mm);
}
