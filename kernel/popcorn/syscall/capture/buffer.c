// SPDX-License-Identifier: GPL-2.0
/* Capturing plain memory: objects, arrays and strings. */

#include <linux/binfmts.h>
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/uaccess.h>

#include "syscall/capture/capture.h"

/* Zero what lies between the members, which are listed in order. */
static void keep_spans(void *object, size_t size, const struct sc_span *span)
{
	size_t end = 0;

	for (; span->size; span++) {
		memset(object + end, 0, span->offset - end);
		end = span->offset + span->size;
	}
	memset(object + end, 0, size - end);
}

/* How many elements to capture, or -EFAULT if there are too many. */
static long element_count(struct sc_call *call, const struct sc_arg *arg)
{
	u64 count, max = arg->limit ?: SC_MAX_BUFFER / arg->size;

	if (!(arg->access & SC_COUNTED))
		return 1;
	count = call->run_args[arg->ref];
	if (arg->access & SC_PER_PAGE) {
		count = DIV_ROUND_UP(count, PAGE_SIZE);
		return count <= max ? count : -EFAULT;
	}
	if (count <= max)
		return count;
	if ((s64)count < 0 || (arg->access & SC_READS))
		return -EFAULT;
	/* A buffer that is only written may as well be shorter. */
	call->run_args[arg->ref] = max;
	return max;
}

static int capture_objects(struct sc_call *call, int i, size_t count)
{
	const struct sc_arg *arg = sc_arg(call, i);
	size_t offset, size = arg->header + count * arg->size;
	struct sc_output *output;
	void *in = NULL, *out;

	if (arg->access & SC_READS) {
		in = sc_take_in(call, size);
		if (!in)
			return -ENOBUFS;
		if (copy_from_sockptr(in, sc_pointer(call, i), size))
			return -EFAULT;
		for (offset = 0; arg->spans && offset < size; offset += arg->size)
			keep_spans(in + offset, arg->size, arg->spans);
		if (arg->tidy)
			arg->tidy(in);
		if (arg->access & SC_TEXT) {
			offset = strnlen(in, size);
			memset(in + offset, 0, size - offset);
		}
		sc_point_at(call, i, in);
	}
	sc_add_field(call, i, 1 + size, in, in ? size : 0);
	if (!(arg->access & SC_WRITES))
		return 0;

	out = sc_take_out(call, size);
	if (!out)
		return -ENOBUFS;
	if (in)
		memcpy(out, in, size);
	else if (!(arg->access & SC_BY_RESULT))
		memset(out, 0, size);
	output = sc_add_output(call, out, size, sc_pointer(call, i));
	output->when = arg->when;
	if (arg->access & SC_BY_RESULT)
		output->unit = arg->size;
	if (size >= sizeof(u32))
		output->used = arg->used;
	output->header = arg->header;
	sc_point_at(call, i, out);
	return 0;
}

int sc_capture_memory(struct sc_call *call, int i)
{
	const struct sc_arg *arg = sc_arg(call, i);
	long count;

	if ((call->row->flags & SC_STREAM) && (arg->access & SC_COUNTED))
		return sc_capture_stream(call, i);

	count = element_count(call, arg);
	return count < 0 ? count : capture_objects(call, i, count);
}

/* The first field is the header, which starts with the version. */
int sc_capture_cap_data(struct sc_call *call, int i)
{
	const u32 *version = call->fields[0].data;
	size_t count = _LINUX_CAPABILITY_U32S_3;

	if (version && *version == _LINUX_CAPABILITY_VERSION_1)
		count = _LINUX_CAPABILITY_U32S_1;
	return capture_objects(call, i, count);
}

int sc_capture_prefixed(struct sc_call *call, int i)
{
	const struct sc_arg *arg = sc_arg(call, i);
	bool reads = arg->access & SC_READS;
	sockptr_t user = sc_pointer(call, i);
	struct sc_output *output;
	u32 length, *object;
	size_t size;

	if (copy_from_sockptr(&length, user, sizeof(length)))
		return -EFAULT;
	/* Every handler refuses a length past this without reading further. */
	size = length > SZ_4K ? 0 : length ?: arg->ref;
	size = max(size + arg->header, sizeof(length));

	object = reads ? sc_take_in(call, size) : sc_take_out(call, size);
	if (!object)
		return -ENOBUFS;
	if (reads) {
		if (copy_from_sockptr(object, user, size))
			return -EFAULT;
		sc_add_field(call, i, 1 + size, object, size);
	} else {
		memset(object, 0, size);
		sc_add_field(call, i, 1ULL + length, NULL, 0);
		/* A buffer that is too short comes back with the length needed. */
		output = sc_add_output(call, object, size, user);
		output->when = SC_ON_OVERFLOW;
		output->header = arg->header;
		output->used = arg->used;
	}
	*object = length;
	sc_point_at(call, i, object);
	return 0;
}

/* A path that is too long stays too long, so the handler still refuses it. */
int sc_capture_string(struct sc_call *call, int i)
{
	size_t max = sc_arg(call, i)->size ?: PATH_MAX;
	char *text = sc_take_in(call, max + 1);
	long len;

	if (!text)
		return -ENOBUFS;
	len = strncpy_from_sockptr(text, sc_pointer(call, i), max);
	if (len < 0)
		return -EFAULT;
	len = strnlen(text, len);
	text[len] = '\0';
	sc_add_field(call, i, 1, text, len);
	sc_point_at(call, i, text);
	return 0;
}

/* The field is the strings end to end, and a new vector points into it. */
int sc_capture_strings(struct sc_call *call, int i)
{
	const char __user *const __user *from = u64_to_user_ptr(call->args[i]);
	struct sc_area *in = &call->window->in;
	size_t n, count, size = 0;
	const char __user *string;
	void __user **vector;
	char *first = NULL, *text;
	long len;

	for (count = 0; ; count++) {
		if (get_user(string, from + count))
			return -EFAULT;
		if (!string)
			break;
		len = strnlen_user(string, MAX_ARG_STRLEN);
		if (!len)
			return -EFAULT;
		call->exec_bytes += len + sizeof(string);
		if (len > MAX_ARG_STRLEN || call->exec_bytes > SC_MAX_EXEC_STRINGS)
			return -E2BIG;

		text = sc_area_take(in, len, 1);
		if (!text)
			return -ENOBUFS;
		/* Anything else means that the string changed under us. */
		if (copy_from_user(text, string, len) || strnlen(text, len) != len - 1)
			return -EFAULT;
		first = first ?: text;
		size += len;
		cond_resched();
	}

	vector = sc_take_in(call, (count + 1) * sizeof(*vector));
	if (!vector)
		return -ENOBUFS;
	for (n = 0, text = first; n < count; n++, text += strlen(text) + 1)
		vector[n] = sc_area_user(in, text);
	vector[count] = NULL;

	sc_add_field(call, i, 1, first, size);
	sc_point_at(call, i, vector);
	return 0;
}
