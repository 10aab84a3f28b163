// SPDX-License-Identifier: GPL-2.0
/*
 * differential FIRST COUNT [trace]: runs the random sequences of calls that have these seeds,
 * and prints a digest of each one's results. With "trace" it also prints every result, in lines
 * that sort into their order. tests/differential/stage sets up what it needs.
 *
 * Forks are dear, so three processes run a whole batch of sequences. Each works out every
 * sequence from its seed, and makes the steps that are its own. A sequence leaves everything
 * as it found it, so it gives the same results alone.
 */

#include <stdlib.h>
#include <sys/wait.h>

#include "differential/baton.h"
#include "differential/files.h"

/* A member's digests for a batch fit one atomic write to a pipe. */
#define BATCH 500
#define FEWEST_STEPS 3
#define MOST_STEPS 16
/* Each output costs a round trip, so few sequences are long. */
#define USUAL_STEPS 5
#define ONE_LONG_IN 16
#define STEPS_PER_FORK 1000

enum topic { ON_FILES, ON_CHANNELS, ON_EPOLL, ON_SIGNALS, ON_STORES };

#define ACTION(function, topic, weight) { #function, function, topic, weight }

static const struct action {
	const char *name;
	void (*run)(int object);
	enum topic topic;
	unsigned int weight;
} actions[] = {
	ACTION(file_write, ON_FILES, 30),
	ACTION(file_pwrite, ON_FILES, 8),
	ACTION(file_read, ON_FILES, 10),
	ACTION(file_size, ON_FILES, 6),
	ACTION(file_resize, ON_FILES, 10),
	ACTION(view_load, ON_FILES, 22),
	ACTION(view_store, ON_FILES, 6),
	ACTION(view_as_buffer, ON_FILES, 2),
	ACTION(shared_store, ON_STORES, 40),
	ACTION(shared_sync, ON_STORES, 4),
	ACTION(channel_send, ON_CHANNELS, 40),
	ACTION(channel_receive, ON_CHANNELS, 20),
	ACTION(channel_look, ON_CHANNELS, 10),
	ACTION(channel_break, ON_CHANNELS, 1),
	ACTION(watch, ON_EPOLL, 4),
	ACTION(watch_change, ON_EPOLL, 8),
	ACTION(watch_borrowed, ON_EPOLL, 3),
	ACTION(watch_wait, ON_EPOLL, 40),
	ACTION(signal_queue, ON_SIGNALS, 10),
	ACTION(signal_take, ON_SIGNALS, 8),
	ACTION(signal_timer, ON_SIGNALS, 3),
};

struct step {
	const struct action *action;
	/* Roles count from the member that holds the baton when the sequence starts. */
	int role, object, means;
	bool in_child;
};

/* What a sequence has to undo: a bit for each object. */
struct used {
	unsigned int files, channels, watched, borrowed;
};

static int me, holder;

static bool shares_memory(unsigned long seed)
{
	return seed / BATCH % 2;
}

static bool is_on_file(const struct action *action)
{
	return action->topic == ON_FILES || action->topic == ON_STORES;
}

static const struct action *roll_action(unsigned int topics)
{
	for (;;) {
		const struct action *action = &actions[roll(COUNT(actions))];

		if (topics & 1 << action->topic && roll(40) < action->weight)
			return action;
	}
}

/* Few topics and objects a sequence, so that its steps bear on each other. */
static int plan(unsigned long seed, struct step *steps)
{
	static const unsigned int mixes[] = {
		1 << ON_FILES, 1 << ON_FILES, 1 << ON_FILES, 1 << ON_CHANNELS,
		1 << ON_CHANNELS | 1 << ON_EPOLL, 1 << ON_CHANNELS | 1 << ON_EPOLL,
		1 << ON_FILES | 1 << ON_CHANNELS | 1 << ON_SIGNALS, 1 << ON_SIGNALS,
		1 << ON_FILES | 1 << ON_STORES, 1 << ON_FILES | 1 << ON_STORES,
	};
	int count, members, object, role = 0;
	unsigned int topics;

	dice = mix(seed);
	topics = mixes[roll(COUNT(mixes))];
	stores_to_files = topics & 1 << ON_STORES;
	count = roll(ONE_LONG_IN) ? USUAL_STEPS : MOST_STEPS;
	count = FEWEST_STEPS + roll(count - FEWEST_STEPS + 1);
	members = 1 + roll(MEMBERS);
	object = roll(FILES * CHANNELS);
	for (struct step *step = steps; step < steps + count; step++) {
		if (step > steps && !roll(2))
			role = roll(members);
		step->role = role;
		step->action = roll_action(topics);
		if (step == steps && topics & 1 << ON_EPOLL)
			while (step->action->run != watch && step->action->run != watch_borrowed)
				step->action = roll_action(topics);
		step->object = (object + !roll(8)) % (is_on_file(step->action) ? FILES : CHANNELS);
		step->means = roll(shares_memory(seed) ? MEANS : BY_FUTEX);
		step->in_child = !roll(STEPS_PER_FORK);
	}
	return count;
}

static void mark_used(struct used *used, const struct step *step)
{
	unsigned int bit = 1 << step->object;

	if (is_on_file(step->action))
		used->files |= bit;
	else if (step->action->run == channel_send)
		used->channels |= bit;
	else if (step->action->run == watch)
		used->watched |= bit;
	else if (step->action->run == watch_borrowed)
		used->borrowed |= bit;
}

static void undo(const struct used *used)
{
	for (int object = 0; object < CHANNELS; object++) {
		if (used->watched & 1 << object)
			control(EPOLL_CTL_DEL, channels[object].in);
		if (used->borrowed & 1 << object)
			control_borrowed(EPOLL_CTL_DEL, object);
		if (used->channels & 1 << object)
			empty_channel(object);
	}
	for (int object = 0; object < FILES; object++)
		if (used->files & 1 << object)
			empty_file(object);
}

static void begin_step(unsigned long seed, int index, int role, const char *name, int object)
{
	dice = mix(seed << 8 | (index + 1));
	digest = dice;
	note(NULL, 0);
	if (tracing)
		snprintf(trace_prefix, sizeof(trace_prefix), "%lu step %02d process %d %s(%d):",
			 seed, index, role, name, object);
}

/* Here it is an exit that hands over. */
static void run_in_child(const struct step *step)
{
	int status;
	pid_t child;

	fflush(stdout);
	NEED((child = fork()) >= 0);
	if (!child) {
		step->action->run(step->object);
		exit(digest & 0xff);
	}
	NEED(waitpid(child, &status, 0) == child);
	note("by_exit", status);
}

/* Returns this member's part of the digest. */
static uint64_t run_sequence(unsigned long seed)
{
	struct step steps[MOST_STEPS];
	int count = plan(seed, steps), first = holder;
	int my_role = (me + MEMBERS - first) % MEMBERS;
	struct used used = {};
	uint64_t sum = 0;

	for (int index = 0; index < count; index++) {
		const struct step *step = &steps[index];
		int actor = (first + step->role) % MEMBERS;

		mark_used(&used, step);
		begin_step(seed, index, step->role, step->action->name, step->object);
		if (me == holder && me != actor)
			give_baton(actor, step->means);
		if (me == actor) {
			if (me != holder)
				take_baton(me, step->means);
			if (step->in_child)
				run_in_child(step);
			else
				step->action->run(step->object);
			sum += digest;
		}
		holder = actor;
	}
	begin_step(seed, count, my_role, "undo", 0);
	if (me == holder)
		undo(&used);
	drop_signals();
	drop_views();
	fflush(stdout);
	return sum + digest;
}

static void run_member(unsigned long first, int count, int roster, int results)
{
	uint64_t sums[BATCH];

	NEED(read(roster, member_pids, sizeof(member_pids)) == sizeof(member_pids));
	open_own_files();
	for (int i = 0; i < count; i++)
		sums[i] = run_sequence(first + i);
	NEED(write(results, sums, count * sizeof(*sums)) == (ssize_t)(count * sizeof(*sums)));
	exit(0);
}

/* If one fails, the others would wait for it for ever. */
static void wait_for_members(void)
{
	for (int left = MEMBERS; left; left--) {
		int status;
		pid_t pid = wait(&status);

		NEED(pid > 0);
		for (int i = 0; i < MEMBERS; i++) {
			if (member_pids[i] == pid)
				member_pids[i] = 0;
			else if (status && member_pids[i])
				kill(member_pids[i], SIGKILL);
		}
		if (status)
			errx(2, "a process ended with status %#x", status);
	}
}

static void run_batch(unsigned long first, int count)
{
	uint64_t sums[MEMBERS][BATCH];
	int roster[2], results[2];

	/* Processes that touch shared memory are ordered under MVX, which could hide a race. */
	futexes = !shares_memory(first) ? NULL :
		  mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	NEED(futexes != MAP_FAILED && !pipe(roster) && !pipe(results));
	for (me = 0; me < MEMBERS; me++) {
		NEED((member_pids[me] = fork()) >= 0);
		if (!member_pids[me])
			run_member(first, count, roster[0], results[1]);
	}
	for (int i = 0; i < MEMBERS; i++)
		NEED(write(roster[1], member_pids, sizeof(member_pids)) == sizeof(member_pids));
	wait_for_members();
	for (int i = 0; i < MEMBERS; i++)
		NEED(read(results[0], sums[i], count * 8L) == count * 8L);
	for (int i = 0; i < count; i++)
		printf("%lu %016lx\n", first + i, sums[0][i] + sums[1][i] + sums[2][i]);
	fflush(stdout);
	for (int i = 0; i < 2; i++)
		NEED(!close(roster[i]) && !close(results[i]));
	NEED(!futexes || !munmap(futexes, PAGE));
}

int main(int argc, char **argv)
{
	unsigned long seed, end;

	if (argc < 3 || argc > 4 || (argc == 4 && strcmp(argv[3], "trace") != 0))
		errx(2, "usage: differential FIRST COUNT [trace]");
	seed = strtoul(argv[1], NULL, 10);
	end = seed + strtoul(argv[2], NULL, 10);
	tracing = argc == 4;

	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = roll(256);
	make_files();
	make_channels();
	make_epoll();
	make_signals();
	make_bells();
	while (seed < end) {
		unsigned long count = BATCH - seed % BATCH;

		if (count > end - seed)
			count = end - seed;
		run_batch(seed, count);
		seed += count;
	}
	return 0;
}
