/* SPDX-License-Identifier: GPL-2.0 */
/* What the module keeps for each task that it is attached to. */
#ifndef _POPCORN_CORE_TASK_H
#define _POPCORN_CORE_TASK_H

#include <linux/popcorn_hooks.h>
#include <uapi/linux/popcorn.h>

struct linux_binprm;

enum mvx_policy {
	MVX_POLICY_NO_LEAK,
	MVX_POLICY_STRICT,
	MVX_POLICY_NO_EXEC,
	MVX_POLICY_RELAXED,
	MVX_NR_POLICIES
};

/**
 * struct task_settings - protection asked for ahead of an exec
 * @mvx_pending: the next exec starts an MVX session.
 * @started_alone: an exec was to, but found no peer and ran unprotected.
 * @isolate: every exec makes an address space that is physically isolated.
 * @policy: the policy that the session starts with.
 * @timeout_ms: see &struct popcorn_mvx_options.
 * @followers: see &struct popcorn_mvx_options.
 * @options: its @flags.
 * @contain_limit: or 0 for the default.
 * @toggled_rules: see &struct popcorn_mvx_options.
 */
struct task_settings {
	bool mvx_pending;
	bool started_alone;
	bool isolate;
	enum mvx_policy policy;
	u32 timeout_ms;
	u32 followers;
	u32 options;
	u32 contain_limit;
	u32 toggled_rules;
};

/**
 * struct task_state - the module's side of task->popcorn
 * @hooks: the kernel's side.
 * @settings: under task_lock(); children inherit them.
 * @thread: the task's place in an MVX session, or NULL. The task itself
 *	    changes the pointer, under task_lock().
 * @switching: its part in ISA switching, or NULL. Changes under task_lock().
 */
struct task_state {
	struct popcorn_task hooks;
	struct task_settings settings;
	struct mvx_thread *thread;
	struct sw_thread *switching;
};

/* For a task other than current, hold task_lock(). */
static inline struct task_state *task_state(const struct task_struct *task)
{
	struct popcorn_task *hooks = task_popcorn(task);

	return hooks ? container_of(hooks, struct task_state, hooks) : NULL;
}

/**
 * struct engine - one way of protecting a task
 * @protects_current: whether it does so now. Current has a state.
 * @start: take current over at an exec, because its settings ask for that.
 */
struct engine {
	bool (*protects_current)(void);
	int (*start)(struct linux_binprm *bprm);
};

enum engine_id { ENGINE_MVX, ENGINE_SWITCH, NR_ENGINES };

/* Before any task has a state. */
void engine_register(enum engine_id id, const struct engine *engine);
bool current_is_protected(void);
/* Whether an engine is to start at current's next exec, and starting it. */
bool engine_is_pending(void);
int engine_start_pending(struct linux_binprm *bprm);

struct task_settings task_settings(struct task_struct *task);
int task_state_ensure(struct task_struct *task);
struct task_state *task_state_inherit(void);
void task_state_free(struct popcorn_task *hooks);
int task_set_isolate(bool isolate);
int task_set_mvx_options(const struct popcorn_mvx_options *options);

#endif /* _POPCORN_CORE_TASK_H */
