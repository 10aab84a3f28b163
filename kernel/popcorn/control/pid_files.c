// SPDX-License-Identifier: GPL-2.0
/*
 * The files in /proc/PID/popcorn. Their modes let the owner write, which is
 * enough to raise protection.
 */

#include <linux/popcorn_pool.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/seq_file.h>

#include "control/pid_files.h"
#include "isolate/isolate.h"
#include "link/link.h"
#include "mvx/mvx.h"
#include "switch/switch.h"

static const char *const policy_names[MVX_NR_POLICIES] = {
	[MVX_POLICY_NO_LEAK] = "no-leak",
	[MVX_POLICY_STRICT] = "strict",
	[MVX_POLICY_NO_EXEC] = "no-exec",
	[MVX_POLICY_RELAXED] = "relaxed",
};

static const u8 policy_strength[MVX_NR_POLICIES] = {
	[MVX_POLICY_RELAXED] = 0,
	[MVX_POLICY_NO_EXEC] = 1,
	[MVX_POLICY_NO_LEAK] = 2,
	[MVX_POLICY_STRICT] = 3,
};

struct snapshot {
	bool protected;
	bool pending;
	bool started_alone;
	struct mvx_status mvx;
	struct switch_status switching;
};

/* The settings in force, or else those that a session would start with. */
static struct mvx_status mvx_status_of(const struct task_state *state)
{
	struct mvx_status status = {
		.policy = state->settings.policy,
		.options = state->settings.options,
		.contain_limit = state->settings.contain_limit ?: POPCORN_CONTAIN_LIMIT_DEFAULT,
	};

	if (state->thread)
		mvx_get_status(state->thread, &status);
	return status;
}

/* The first thread may have exited and left the others running. */
static struct task_struct *lock_live_thread(struct task_struct *process)
{
	struct task_struct *task;

	for_each_thread(process, task) {
		task_lock(task);
		if (task_state(task))
			return task;
		task_unlock(task);
	}
	return NULL;
}

static struct snapshot take_snapshot(struct task_struct *process)
{
	struct snapshot snapshot = { .mvx.contain_limit = POPCORN_CONTAIN_LIMIT_DEFAULT };
	const struct task_state *state;
	struct task_struct *task;

	switch_get_status(process, &snapshot.switching);
	guard(rcu)();
	task = lock_live_thread(process);
	if (!task)
		return snapshot;
	state = task_state(task);
	snapshot.protected = state->thread;
	snapshot.pending = state->settings.mvx_pending;
	snapshot.started_alone = state->settings.started_alone && !state->thread;
	snapshot.mvx = mvx_status_of(state);
	task_unlock(task);
	if (snapshot.mvx.alone)
		snapshot.protected = false;
	return snapshot;
}

static const char *mode_name(const struct snapshot *snapshot)
{
	return snapshot->protected ? "mvx" : snapshot->switching.on ? "switch" : "off";
}

static const char *role_name(const struct snapshot *snapshot)
{
	if (snapshot->switching.on)
		return snapshot->switching.is_shadow ? "shadow" : "home";
	return !snapshot->protected ? "none" : snapshot->mvx.leads ? "leader" : "follower";
}

static int mode_show(struct seq_file *m, struct task_struct *task)
{
	struct snapshot snapshot = take_snapshot(task);

	seq_printf(m, "%s\n", mode_name(&snapshot));
	return 0;
}

static int ask_for_mvx(struct task_struct *task)
{
	int err;

	if (!IS_ENABLED(CONFIG_POPCORN_MVX))
		return -EINVAL;
	/*
	 * Only the process knows that an exec is coming, and only if it has one
	 * thread. Any other write would seem to protect, and might not.
	 */
	if (task != current || !thread_group_empty(current) || switch_protects_current())
		return -EBUSY;
	if (current_is_protected())
		return take_snapshot(task).mvx.alone ? -EBUSY : 0;
	err = task_state_ensure(current);
	if (err)
		return err;

	/* Or a user's follower could stall and stop a set-user-ID program. */
	if (!ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN))
		task_set_no_new_privs(current);
	task_lock(current);
	task_state(current)->settings.mvx_pending = true;
	task_unlock(current);
	return 0;
}

/* A variant that has run with another cannot be taken out of its session. */
static int turn_off(struct task_struct *process, bool may_lower)
{
	struct task_struct *task;
	struct task_state *state;
	int err = 0;

	guard(rcu)();
	for_each_thread(process, task) {
		task_lock(task);
		state = task_state(task);
		if (state && (state->thread || state->settings.mvx_pending)) {
			if (!may_lower)
				err = -EPERM;
			else if (state->thread)
				err = -EBUSY;
			else
				state->settings.mvx_pending = false;
		}
		task_unlock(task);
	}
	return err;
}

static int mode_write(struct task_struct *task, char *text, bool may_lower)
{
	text = strim(text);
	if (!strcmp(text, "mvx"))
		return ask_for_mvx(task);
	if (!strcmp(text, "switch"))
		return take_snapshot(task).pending ? -EBUSY : switch_turn_on(task);
	if (!strcmp(text, "off"))
		return turn_off(task, may_lower) ?: switch_turn_off(task, may_lower);
	return -EINVAL;
}

static int policy_show(struct seq_file *m, struct task_struct *task)
{
	seq_printf(m, "%s\n", policy_names[take_snapshot(task).mvx.policy]);
	return 0;
}

/* Gives one thread's setting a @value, under its task_lock(). Returns 0 or -EPERM. */
typedef int setter_t(struct task_state *state, u32 value, bool may_lower);

static int set_in_thread(struct task_state *state, setter_t *set, u32 value, bool may_lower)
{
	struct mvx_status status = mvx_status_of(state);

	if (state->thread && (!status.leads || status.alone))
		return -EOPNOTSUPP;
	return set(state, value, may_lower || !(state->thread || state->settings.mvx_pending));
}

static int set_in_process(struct task_struct *process, setter_t *set, u32 value, bool may_lower)
{
	int err = task_state_ensure(process);
	struct task_struct *task;

	guard(rcu)();
	for_each_thread(process, task) {
		task_lock(task);
		if (task_state(task))
			err = set_in_thread(task_state(task), set, value, may_lower);
		task_unlock(task);
		if (err && err != -ESRCH)
			break;
	}
	return err;
}

static int set_policy(struct task_state *state, u32 policy, bool may_lower)
{
	if (policy_strength[policy] < policy_strength[mvx_status_of(state).policy] && !may_lower)
		return -EPERM;
	state->settings.policy = policy;
	if (state->thread)
		mvx_set_policy(state->thread, policy);
	return 0;
}

static int policy_write(struct task_struct *process, char *text, bool may_lower)
{
	int policy = match_string(policy_names, MVX_NR_POLICIES, strim(text));

	return policy < 0 ? -EINVAL : set_in_process(process, set_policy, policy, may_lower);
}

static int reaction_show(struct seq_file *m, struct task_struct *task)
{
	seq_printf(m, "%s\n", mvx_reaction_name(take_snapshot(task).mvx.options));
	return 0;
}

static int set_reaction(struct task_state *state, u32 flag, bool may_lower)
{
	u32 old = mvx_status_of(state).options & MVX_REACTIONS;

	if (flag && flag != old && old != POPCORN_MVX_REPORT && !may_lower)
		return -EPERM;
	state->settings.options = (state->settings.options & ~MVX_REACTIONS) | flag;
	if (state->thread)
		mvx_set_reaction(state->thread, flag);
	return 0;
}

static int reaction_write(struct task_struct *process, char *text, bool may_lower)
{
	static const u32 flags[] = { 0, POPCORN_MVX_CONTAIN, POPCORN_MVX_REPORT };

	text = strim(text);
	for (int i = 0; i < ARRAY_SIZE(flags); i++)
		if (!strcmp(text, mvx_reaction_name(flags[i])))
			return set_in_process(process, set_reaction, flags[i], may_lower);
	return -EINVAL;
}

static int contain_limit_show(struct seq_file *m, struct task_struct *task)
{
	seq_printf(m, "%u\n", take_snapshot(task).mvx.contain_limit);
	return 0;
}

static int set_contain_limit(struct task_state *state, u32 limit, bool may_lower)
{
	if (limit > mvx_status_of(state).contain_limit && !may_lower)
		return -EPERM;
	state->settings.contain_limit = limit;
	if (state->thread)
		mvx_set_contain_limit(state->thread, limit);
	return 0;
}

static int contain_limit_write(struct task_struct *process, char *text, bool may_lower)
{
	u32 limit;

	if (kstrtou32(strim(text), 10, &limit) || !limit || limit > POPCORN_CONTAIN_LIMIT_MAX)
		return -EINVAL;
	return set_in_process(process, set_contain_limit, limit, may_lower);
}

static int status_show(struct seq_file *m, struct task_struct *task)
{
	struct snapshot snapshot = take_snapshot(task);
	const struct mvx_status *mvx = &snapshot.mvx;

	seq_printf(m, "mode: %s\n", mode_name(&snapshot));
	seq_printf(m, "pending: %s\n",
		   snapshot.pending ? "mvx" : snapshot.switching.pending ? "switch" : "none");
	seq_printf(m, "role: %s\n", role_name(&snapshot));
	seq_printf(m, "node: %d\n", link_this_node());
	if (snapshot.protected) {
		seq_printf(m, "peer: %d\n", mvx->peer);
		seq_printf(m, "timeout_ms: %u\n", mvx->timeout_ms);
	}
	if (snapshot.protected && !mvx->leads)
		seq_printf(m, "leader_pid: %d\n", mvx->leaders_pid);
	else
		seq_printf(m, "policy: %s\n", policy_names[mvx->policy]);
	seq_printf(m, "calls: %llu\n", mvx->calls);
	seq_printf(m, "waits: %llu\n", mvx->waits);
	seq_printf(m, "held: %llu\n", mvx->held);
	if (mvx->leads)
		mvx_show_status(m, mvx);
	else if (snapshot.started_alone)
		seq_puts(m, "unprotected: no-peer\n");
	switch_show_status(m, &snapshot.switching);
	isolate_show_status(m, task);
	return 0;
}

static bool may_lower(void)
{
	if (current->mm && mm_is_pooled(current->mm))
		return false;
	return !current_is_protected() && ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static const struct popcorn_proc_file files[] = {
	{ "mode", mode_show, mode_write },
	{ "policy", policy_show, policy_write },
	{ "on_divergence", reaction_show, reaction_write },
	{ "contain_limit", contain_limit_show, contain_limit_write },
	{ "status", status_show },
#ifdef CONFIG_POPCORN_SWITCH
	{ "rate", switch_rate_show, switch_rate_write },
	{ "per_input", switch_per_input_show, switch_per_input_write },
	{ "probability", switch_probability_show, switch_probability_write },
	{ "points", switch_points_show, switch_points_write },
#endif
#ifdef CONFIG_POPCORN_ISOLATE
	{ "isolate", isolate_setting_show, isolate_setting_write },
	{ "audit", isolate_audit_show },
#endif
};

static const struct popcorn_proc_ops proc_ops = {
	.files = files,
	.nr_files = ARRAY_SIZE(files),
	.may_lower = may_lower,
};

int __init pid_files_init(void)
{
	return popcorn_proc_register(&proc_ops);
}

void pid_files_exit(void)
{
	popcorn_proc_unregister();
}
