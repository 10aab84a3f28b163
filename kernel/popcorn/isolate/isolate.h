/* SPDX-License-Identifier: GPL-2.0 */
/* Physical isolation against Rowhammer: what the rest of the module sees. */
#ifndef _POPCORN_ISOLATE_H
#define _POPCORN_ISOLATE_H

struct seq_file;
struct task_struct;

#ifdef CONFIG_POPCORN_ISOLATE
int isolate_init(void);
void isolate_exit(void);
void isolate_show_status(struct seq_file *m, struct task_struct *process);
#else
static inline int isolate_init(void)
{
	return 0;
}

static inline void isolate_exit(void)
{
}

static inline void isolate_show_status(struct seq_file *m, struct task_struct *process)
{
}
#endif

/* /proc/PID/popcorn/isolate and audit */
int isolate_setting_show(struct seq_file *m, struct task_struct *process);
int isolate_setting_write(struct task_struct *process, char *text, bool may_lower);
int isolate_audit_show(struct seq_file *m, struct task_struct *process);

#endif /* _POPCORN_ISOLATE_H */
