// SPDX-License-Identifier: GPL-2.0
/* Building an event as JSON. The result is ASCII, whatever the text. */

#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/ratelimit.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "core/event.h"
#include "core/event_count.h"
#include "core/event_log.h"

#define EVENT_MAX_DEPTH		8
/* Longer messages are cut. Even at six bytes a character, one always fits. */
#define EVENT_MAX_MESSAGE	768
#define TRUNCATED		",\"truncated\":true"
#define REPLACEMENT_CHARACTER	0xfffd

/**
 * struct event - an event being built
 * @uid: who may read it.
 * @divergence: it is of that kind.
 * @truncated: a field was left out.
 * @depth: how many arrays and objects are open.
 * @skipped: how many more are open but were left out.
 * @closers: the bracket that ends each open one.
 * @json: writes to @text, short of the room that brackets and TRUNCATED need.
 * @text: the fields so far.
 */
struct event {
	kuid_t uid;
	bool divergence;
	bool truncated;
	unsigned int depth;
	unsigned int skipped;
	char closers[EVENT_MAX_DEPTH];
	struct seq_buf json;
	char text[EVENT_MAX_SIZE];
};

void event_subject_of(struct event_subject *subject, struct task_struct *task)
{
	subject->pid = task_tgid_nr(task);
	/* Events hold addresses, which a set-user-ID program hides from its caller. */
	subject->uid = task_euid(task);
	get_task_comm(subject->comm, task);
}

/* Consumes one character, or one byte that does not begin a valid one. */
static u32 utf8_next(const u8 **text)
{
	static const u32 lowest[] = { 0, 0x80, 0x800, 0x10000 };
	const u8 *bytes = (*text)++;
	unsigned int more;
	u32 code;

	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return REPLACEMENT_CHARACTER;

	more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
	code = bytes[0] & (0x3f >> more);
	for (unsigned int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return REPLACEMENT_CHARACTER;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < lowest[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return REPLACEMENT_CHARACTER;
	*text += more;
	return code;
}

static void put_string(struct seq_buf *json, const char *text)
{
	const u8 *next = (const u8 *)text;

	seq_buf_putc(json, '"');
	while (*next && !seq_buf_has_overflowed(json)) {
		u32 code = utf8_next(&next);

		if (code == '"' || code == '\\')
			seq_buf_printf(json, "\\%c", code);
		else if (code >= ' ' && code <= '~')
			seq_buf_putc(json, code);
		else if (code <= 0xffff)
			seq_buf_printf(json, "\\u%04x", code);
		else
			seq_buf_printf(json, "\\u%04x\\u%04x", 0xd800 + ((code - 0x10000) >> 10),
				       0xdc00 + (code & 0x3ff));
	}
	seq_buf_putc(json, '"');
}

/* Returns where the field starts, for field_end(). */
static size_t field_begin(struct event *event, const char *key)
{
	size_t start = event->json.len;

	if (!strchr("[{", event->text[start - 1]))
		seq_buf_putc(&event->json, ',');
	if (key) {
		put_string(&event->json, key);
		seq_buf_putc(&event->json, ':');
	}
	return start;
}

/* Returns whether the field stays. */
static bool field_end(struct event *event, size_t start)
{
	if (!event->skipped && event->json.len + event->depth + 1 < event->json.size)
		return true;
	event->json.len = start;
	event->truncated = true;
	return false;
}

static void put_text_field(struct event *event, const char *key, const char *text)
{
	size_t start = field_begin(event, key);

	put_string(&event->json, text);
	field_end(event, start);
}

void event_text(struct event *event, const char *key, const char *fmt, ...)
{
	va_list args;
	char *text;

	if (!event)
		return;
	va_start(args, fmt);
	text = kvasprintf(GFP_KERNEL | __GFP_NOWARN, fmt, args);
	va_end(args);
	if (text)
		put_text_field(event, key, text);
	else
		event->truncated = true;
	kfree(text);
}

void event_number(struct event *event, const char *key, s64 value)
{
	size_t start;

	if (!event)
		return;
	start = field_begin(event, key);
	seq_buf_printf(&event->json, "%lld", value);
	field_end(event, start);
}

static void event_open(struct event *event, const char *key, const char *brackets)
{
	size_t start;

	if (!event)
		return;
	if (event->skipped || event->depth == EVENT_MAX_DEPTH) {
		event->truncated = true;
		event->skipped++;
		return;
	}
	start = field_begin(event, key);
	seq_buf_putc(&event->json, brackets[0]);
	if (field_end(event, start))
		event->closers[event->depth++] = brackets[1];
	else
		event->skipped++;
}

void event_open_array(struct event *event, const char *key)
{
	event_open(event, key, "[]");
}

void event_open_object(struct event *event, const char *key)
{
	event_open(event, key, "{}");
}

void event_close(struct event *event)
{
	if (!event)
		return;
	if (event->skipped)
		event->skipped--;
	else if (event->depth)
		seq_buf_putc(&event->json, event->closers[--event->depth]);
}

/* A program's text must not pass for a line of its own, or for a kernel fault. */
static void make_fit_for_log(char *text)
{
	static const char * const alarms[] = { "WARNING", "BUG" };

	for (char *c = text; *c; c++) {
		if (*c < ' ' || *c > '~')
			*c = '?';
		for (unsigned int i = 0; i < ARRAY_SIZE(alarms); i++)
			for (size_t len = str_has_prefix(c, alarms[i]); len; len--)
				c[len - 1] = tolower(c[len - 1]);
	}
}

static void copy_to_kernel_log(const char *kind, bool divergence,
			       const struct event_subject *subject, char *message)
{
	/* Two limits, so that a flood of lesser events hides no divergence. */
	static DEFINE_RATELIMIT_STATE(divergences, 5 * HZ, 20);
	static DEFINE_RATELIMIT_STATE(others, 5 * HZ, 20);
	char comm[TASK_COMM_LEN];

	if (!___ratelimit(divergence ? &divergences : &others, KBUILD_MODNAME))
		return;

	strscpy(comm, subject->comm);
	make_fit_for_log(comm);
	make_fit_for_log(message);
	if (subject->pid)
		pr_notice("%s: %s[%d]: %s\n", kind, comm, subject->pid, message);
	else
		pr_info("%s: %s\n", kind, message);
}

struct event *event_begin(const char *kind, const struct event_subject *subject,
			  const char *fmt, ...)
{
	const struct event_subject node = { .uid = GLOBAL_ROOT_UID };
	bool divergence = !strcmp(kind, "divergence");
	char message[EVENT_MAX_MESSAGE];
	struct timespec64 now;
	struct event *event;
	va_list args;

	event_count(kind);
	subject = subject ?: &node;
	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);

	event = kzalloc(sizeof(*event), GFP_KERNEL | __GFP_NOWARN);
	if (event) {
		event->uid = subject->uid;
		event->divergence = divergence;
		seq_buf_init(&event->json, event->text, EVENT_MAX_SIZE - sizeof(TRUNCATED));
		ktime_get_real_ts64(&now);
		event_put_time(&event->json, &now);
		put_text_field(event, "kind", kind);
		event_number(event, "pid", subject->pid);
		put_text_field(event, "comm", subject->comm);
		put_text_field(event, "message", message);
	}
	copy_to_kernel_log(kind, divergence, subject, message);
	return event;
}

void event_end(struct event *event)
{
	if (!event)
		return;
	while (event->skipped || event->depth)
		event_close(event);
	strscpy(event->text + event->json.len, event->truncated ? TRUNCATED : "",
		sizeof(TRUNCATED));
	event_log_add(event->uid, event->divergence, event->text);
	kfree(event);
}
