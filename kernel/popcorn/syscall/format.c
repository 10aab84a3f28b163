// SPDX-License-Identifier: GPL-2.0
/* A call as text for a report. Buffers show their length, never their bytes. */

#include <linux/seq_buf.h>

#include "syscall/call.h"

#define MAX_PATH_SHOWN	160

static void format_pointer(struct seq_buf *out, const struct sc_field *field)
{
	if (field->value == SC_POINTER_NULL)
		seq_buf_puts(out, "NULL");
	else if (field->value == SC_POINTER_BAD)
		seq_buf_puts(out, "<bad address>");
	else if (field->kind == SC_PATH)
		seq_buf_printf(out, "\"%.*s\"%s", min_t(int, field->len, MAX_PATH_SHOWN),
			       (const char *)field->data,
			       field->len > MAX_PATH_SHOWN ? "..." : "");
	else
		seq_buf_printf(out, "<%s, %llu bytes>", sc_kind_name(field->kind),
			       max_t(u64, field->value - 1, field->len));
}

static void format_field(struct seq_buf *out, const struct sc_field *field)
{
	switch (field->kind) {
	case SC_INT:
	case SC_LONG:
	case SC_FD:
	case SC_OFFSET:
	case SC_SIZE_OF:
		seq_buf_printf(out, "%lld", field->value);
		break;
	case SC_OFLAGS:
	case SC_MSG_FLAGS:
		seq_buf_printf(out, "%#llx", field->value);
		break;
	case SC_ADDRESS:
	case SC_SIZED_LENGTH:
		seq_buf_puts(out, field->value ? "<address>" : "NULL");
		break;
	default:
		format_pointer(out, field);
	}
}

void sc_format(struct seq_buf *out, const char *name,
	       const struct sc_field *fields, unsigned int count)
{
	int i, arg = 0;

	seq_buf_printf(out, "%s(", name);
	for (i = 0; i < count; i++) {
		if (fields[i].cookie)
			continue;
		if (i)
			seq_buf_puts(out, fields[i].arg < arg ? " " : ", ");
		for (; arg < min_t(int, fields[i].arg, SC_MAX_ARGS); arg++)
			seq_buf_puts(out, "_, ");
		format_field(out, &fields[i]);
		arg = fields[i].arg + 1;
	}
	seq_buf_putc(out, ')');
}
