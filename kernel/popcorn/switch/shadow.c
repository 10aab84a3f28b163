// SPDX-License-Identifier: GPL-2.0
/*
 * A shadow process. It execs this ISA's half of the pair, and then replaces its
 * whole address space by one anonymous mapping with the binary's code at home's
 * base. Its first task never leaves the kernel: it gives pages back and makes
 * the other threads.
 */

#include <linux/binfmts.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/launch.h"
#include "switch/arch.h"
#include "switch/page.h"
#include "syscall/call.h"

#define FAULT_SIGNALS	(sigmask(SIGSEGV) | sigmask(SIGBUS) | sigmask(SIGFPE) | \
			 sigmask(SIGILL) | sigmask(SIGTRAP))

/**
 * struct sw_errand - something for the first task to do
 * @node: in the process's errands.
 * @type: of the message that asks for it.
 * @id: the thread that it is for.
 * @want: the pages.
 * @thread: the thread to make, which the errand owns.
 */
struct sw_errand {
	struct list_head node;
	enum sw_type type;
	u32 id;
	struct sw_want want;
	struct sw_thread *thread;
};

static struct sw_errand *add_errand(struct sw_process *process, enum sw_type type, u32 id)
{
	struct sw_errand *errand = kzalloc(sizeof(*errand), GFP_KERNEL);

	lockdep_assert_held(&process->lock);
	if (errand) {
		errand->type = type;
		errand->id = id;
		list_add_tail(&errand->node, &process->errands);
		wake_up_all(&process->wait);
	}
	return errand;
}

int sw_add_errand(struct sw_process *process, enum sw_type type, u32 thread,
		  const struct sw_want *want)
{
	struct sw_errand *errand = add_errand(process, type, thread);

	if (!errand)
		return -ENOMEM;
	errand->want = *want;
	return 0;
}

/* After a failure, the caller drops the errands. */
struct sw_thread *sw_order_thread(struct sw_process *process, u32 id,
				  const struct sw_arrival *arrival)
{
	struct sw_errand *errand = add_errand(process, SW_MSG_ARRIVE, id);
	struct sw_thread *thread = errand ? sw_thread_new(process->group) : NULL;

	if (!thread)
		return NULL;
	errand->thread = thread;
	if (xa_insert(&process->threads, id, thread, GFP_KERNEL))
		return NULL;
	thread->process = sw_process_get(process);
	thread->id = id;
	thread->away = true;
	thread->thread_pointer = arrival->thread_pointer;
	process->base = process->base ?: arrival->base;
	return thread;
}

void sw_drop_errands(struct sw_process *process)
{
	struct sw_errand *errand, *next;

	list_for_each_entry_safe(errand, next, &process->errands, node) {
		list_del(&errand->node);
		/* Without an id, it leaves without taking the lock. */
		if (errand->thread) {
			xa_erase(&process->threads, errand->id);
			errand->thread->id = 0;
		}
		sw_thread_free(errand->thread);
		kfree(errand);
	}
}

/* The runtime looks up at home what the program wants done about a fault. */
static void catch_faults(struct sw_process *process)
{
	struct sighand_struct *sighand = rcu_dereference_protected(current->sighand, true);
	const struct popcorn_image *table = &process->image->table;
	const struct sigaction action = {
		.sa_handler = (__force __sighandler_t)(process->base + table->fault),
		.sa_restorer = (__force __sigrestore_t)(process->base + table->restorer),
		.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTORER,
	};

	guard(spinlock_irq)(&sighand->siglock);
	for (int signr = 1; signr < SIGRTMIN; signr++)
		if (sigmask(signr) & FAULT_SIGNALS)
			sighand->action[signr - 1].sa = action;
}

static int make_thread(struct sw_thread *self, struct sw_thread *thread)
{
	const u64 args[SC_MAX_ARGS] = {
		CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_FILES | CLONE_FS | CLONE_SETTLS,
		[4] = thread->thread_pointer,
	};
	struct sw_process *process = self->process;
	long ret = 0;

	self->spawning = thread;
	if (!process->is_mapped) {
		ret = sw_image_map(process->image, process->base);
		catch_faults(process);
		process->is_mapped = true;
	}
	if (!ret)
		ret = sc_native(__NR_clone, args);
	/* Unless the dup hook has given it to the new task. */
	sw_thread_free(self->spawning);
	self->spawning = NULL;
	return min(ret, 0L);
}

static void run_errand(struct sw_thread *self, const struct sw_errand *errand)
{
	struct sw_process *process = self->process;
	int err;

	if (errand->type == SW_MSG_WANT) {
		sw_serve(process, errand->id, &errand->want);
	} else if (errand->type == SW_MSG_FORGET) {
		sw_discard(process, errand->want.first, errand->want.last);
	} else {
		err = make_thread(self, errand->thread);
		if (err)
			sw_fail(process, "the shadow process on node %d could not start a thread (%pe)",
				link_this_node(), ERR_PTR(err));
	}
}

static bool has_errands(struct sw_process *process)
{
	return !list_empty_careful(&process->errands);
}

static void run_errands(struct sw_thread *self)
{
	struct sw_process *process = self->process;
	struct sw_errand *errand;
	struct sw_page *loan;
	s64 left = 0;

	while (!fatal_signal_pending(current)) {
		scoped_guard(mutex, &process->lock) {
			errand = list_first_entry_or_null(&process->errands, struct sw_errand, node);
			if (errand)
				list_del_init(&errand->node);
			loan = list_first_entry_or_null(&process->loans, struct sw_page, node);
			if (loan)
				left = loan->lent_at + SW_LOAN_NS - ktime_get_ns();
		}
		if (loan && left <= 0)
			sw_return_loans(process);
		if (errand)
			run_errand(self, errand);
		else if (!loan)
			wait_event_state(process->wait,
					 has_errands(process) || !list_empty_careful(&process->loans),
					 SW_IDLE);
		else if (left > 0)
			wait_event_hrtimeout(process->wait, has_errands(process), left);
		kfree(errand);
	}
}

static int clear_address_space(struct sw_process *process)
{
	struct mm_struct *mm = current->mm;
	unsigned long address;
	int err;

	set_dumpable(mm, SUID_DUMP_DISABLE);
	scoped_guard(spinlock, &mm->arg_lock) {
		mm->arg_end = mm->arg_start;
		mm->env_end = mm->env_start;
	}
	err = vm_munmap(0, TASK_SIZE);
	if (err)
		return err;
	address = vm_mmap(NULL, SW_LOWEST_ADDRESS, SW_ADDRESS_LIMIT - SW_LOWEST_ADDRESS,
			  PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, 0);
	return IS_ERR_VALUE(address) ? address : sw_process_attach(process, mm);
}

static void be_first_task(struct sw_thread *self)
{
	struct sw_process *process = self->process;
	int err = clear_address_space(process);

	scoped_guard(mutex, &process->lock) {
		if (err)
			sw_fail_locked(process, "node %d cannot reserve an address space (%pe); its vm.overcommit_memory must not be 2",
				       link_this_node(), ERR_PTR(err));
		process->ready = true;
		sw_send(process, SW_MSG_READY, 0, NULL, 0);
	}
	run_errands(self);
}

static void hook_start(void)
{
	struct sw_thread *thread = sw_current();

	if (!thread->id) {
		be_first_task(thread);
		return;
	}
	scoped_guard(mutex, &thread->process->lock)
		thread->task = current;
	sw_await_arrival(thread, current_pt_regs());
}

static struct popcorn_task *hook_dup(void)
{
	struct sw_thread *self = sw_current();
	struct task_state *state = self->spawning ? task_state_inherit() : NULL;

	if (!state)
		return ERR_PTR(-ENOMEM);
	state->switching = self->spawning;
	self->spawning = NULL;
	return &state->hooks;
}

/* It is there so that the new thread gets its start hook. */
static void hook_forked(struct task_struct *child)
{
}

static void hook_exit(void)
{
	struct sw_thread *thread = sw_current();

	if (!READ_ONCE(thread->ended))
		sw_fail(thread->process, "the shadow process on node %d was killed",
			link_this_node());
}

static void hook_free(struct popcorn_task *hooks)
{
	sw_thread_free(container_of(hooks, struct task_state, hooks)->switching);
	task_state_free(hooks);
}

/* The file is about to get the process's memory and the use of its privileges. */
static int hook_exec(struct linux_binprm *bprm)
{
	struct sw_process *process = sw_current()->process;
	uid_t owner = from_kuid(&init_user_ns, file_inode(bprm->file)->i_uid);
	struct sw_image *image = sw_image_read(bprm->file);
	const struct sw_open *open = process->open;
	const char *problem = NULL;

	if (IS_ERR(image))
		problem = sw_image_problem(PTR_ERR(image));
	else if (memcmp(image->table.pair_id, open->pair_id, sizeof(open->pair_id)))
		problem = "is from another build; copy both halves of the pair again";
	else if (owner && owner != open->owner)
		problem = "belongs to another user; make root its owner";
	if (!problem) {
		process->image = image;
		return 0;
	}
	if (!IS_ERR(image))
		sw_image_put(image);
	sw_fail(process, "on node %d, %.120s %s", link_this_node(), bprm->filename, problem);
	return -EPERM;
}

/* The runtime's handler could not run, as after a stack overflow. */
static bool hook_fatal_signal(int signr, const struct ksignal *ksig)
{
	if (signr < SIGRTMIN && (sigmask(signr) & FAULT_SIGNALS))
		sw_fail_by_signal(sw_current()->process, signr);
	return false;
}

static const struct popcorn_task_ops shadow_ops = {
	.owner = THIS_MODULE,
	.dup = hook_dup,
	.forked = hook_forked,
	.start = hook_start,
	.exit = hook_exit,
	.free = hook_free,
	.syscall = sw_away_syscall,
	.exec = hook_exec,
	.fatal_signal = hook_fatal_signal,
};

/* @memory has room for a vector of one argument, and then its text. */
static long exec_path(unsigned long memory, const char *path)
{
	const unsigned long vector[2] = { memory + sizeof(vector), 0 };
	const u64 args[SC_MAX_ARGS] = { vector[0], memory, memory + sizeof(vector[0]) };

	if (copy_to_user((void __user *)memory, vector, sizeof(vector)) ||
	    copy_to_user((void __user *)vector[0], path, strlen(path) + 1))
		return -EFAULT;
	return sc_native(__NR_execve, args);
}

/* NAME_ISA where that exists, else NAME. */
static long exec_other_half(struct sw_process *process)
{
	char *path __free(kfree) = NULL;
	const char *theirs = link_isa_name(LINK_OTHER_ISA);
	const char *name = process->open->path;
	int len = strlen(name), stem = len - strlen(theirs) - 1;
	unsigned long memory;
	long err;

	if (stem > 0 && name[stem] == '_' && !strcmp(name + stem + 1, theirs))
		len = stem;
	path = kasprintf(GFP_KERNEL, "%.*s_%s", len, name, link_isa_name(LINK_THIS_ISA));
	memory = vm_mmap(NULL, 0, 2 * PATH_MAX, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, 0);
	err = !path || IS_ERR_VALUE(memory) ? -ENOMEM : exec_path(memory, path);
	if (err == -ENOENT) {
		path[len] = '\0';
		err = exec_path(memory, path);
		/* That is home's half, on a file system that the nodes share. */
		err = err == -ENOEXEC ? -ENOENT : err;
	}
	if (err == -ENOMEM)
		sw_fail(process, "node %d ran out of memory", link_this_node());
	else if (err)
		sw_fail(process, "node %d cannot run %.*s_%s (%pe); put it there, for anyone to run",
			link_this_node(), min(len, 120), name, link_isa_name(LINK_THIS_ISA),
			ERR_PTR(err));
	return err;
}

static long become_shadow(struct sw_process *process)
{
	struct sw_thread *self;
	long err;

	err = task_state_ensure(current);
	if (!err && (process->open->flags & SW_OPEN_ISOLATED))
		err = task_set_isolate(true);
	self = err ? NULL : sw_thread_new(process->group);
	if (!self)
		return err ?: -ENOMEM;
	self->process = sw_process_get(process);

	scoped_guard(mutex, &process->lock) {
		process->group->pid = get_pid(task_tgid(current));
		if (!process->link)
			send_sig(SIGKILL, current, 1);
	}
	task_lock(current);
	task_state(current)->switching = self;
	WRITE_ONCE(task_popcorn(current)->ops, &shadow_ops);
	task_unlock(current);
	return exec_other_half(process);
}

static void launch_abandoned(void *context, int err)
{
	struct sw_process *process = context;

	if (err == -ENOENT)
		sw_fail(process, "popcornd is not running on node %d; start it there",
			link_this_node());
	else if (err)
		sw_fail(process, "node %d could not start a shadow process (%pe)",
			link_this_node(), ERR_PTR(err));
	sw_process_put(process);
}

static long launch_entered(void *context)
{
	long err = become_shadow(context);

	launch_abandoned(context, err);
	return err;
}

static const struct launch_ops launch_ops = {
	.enter = launch_entered,
	.abandon = launch_abandoned,
};

static struct sw_process *new_shadow(u32 id, const struct sw_open *open, size_t len)
{
	struct sw_group *group __free(sw_group_put) = sw_group_new();
	struct sw_process *process;

	if (!group)
		return NULL;
	group->is_shadow = true;
	process = sw_process_new(group, NULL);
	if (process) {
		process->id = id;
		process->open = kmemdup(open, len, GFP_KERNEL);
	}
	return process;
}

/* Act on an OPEN, in the link's receiver. */
int sw_launch_shadow(struct link *link, u32 id, const struct sw_open *open, size_t len)
{
	size_t room = len - sizeof(*open);
	struct sw_process *process;
	int err;

	if (room > PATH_MAX || strnlen(open->path, room) == room || !open->tick_ns)
		return -EPROTO;
	process = new_shadow(id, open, len);
	if (!process || !process->open || sw_pair(process, link)) {
		sw_refuse(link, id, "the other node is out of memory");
		sw_process_put(process);
		return 0;
	}
	err = launch_request(&launch_ops, process);
	if (err)
		launch_abandoned(process, err);
	return 0;
}
