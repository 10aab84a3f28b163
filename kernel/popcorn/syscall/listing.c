// SPDX-License-Identifier: GPL-2.0
/*
 * The table as text, in debugfs. Tests check it against the kernel's own list of
 * calls, and the manual's coverage page is made from it. Each line has these
 * columns, between tabs:
 *
 *	call, command, number, class, used, error, quiet, argument kinds, reason
 *
 * A write clears the marks in the "used" column.
 */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <asm/syscall.h>

#include "syscall/call.h"

static struct dentry *listing;

static const char *class_name(const struct sc_row *row)
{
	static const char *const names[] = {
		[SC_REFUSED]	= "refused",
		[SC_LOCAL]	= "local",
		[SC_INPUT]	= "input",
		[SC_OUTPUT]	= "output",
		[SC_CONTROL]	= "control",
	};

	if (row->respell)
		return "legacy";
	return row->commands ? "multiplexed" : names[row->class];
}

static void show_row(struct seq_file *m, const struct sc_row *call, const struct sc_row *row)
{
	int i;

	seq_printf(m, "%s\t%s\t%llu\t%s\t%d\t%d\t%d\t", call->name,
		   row == call ? "" : row->name, row->number, class_name(row),
		   READ_ONCE(*row->used), row->error, !!(row->flags & SC_QUIET));
	for (i = 0; i < SC_MAX_ARGS; i++)
		seq_printf(m, "%s%s", i ? "," : "", sc_kind_name(row->args[i].kind));
	seq_printf(m, "\t%s\n", row->reason ?: "");
}

/* A call's own row, then its commands. */
static const struct sc_row *next_row(const struct sc_row *call, const struct sc_row *row)
{
	row = row == call ? call->commands : row + 1;
	return row && row->name ? row : NULL;
}

static int listing_show(struct seq_file *m, void *unused)
{
	const struct sc_row *call, *row;
	int nr;

	for (nr = 0; nr < NR_syscalls; nr++) {
		call = sc_row_by_number(nr);
		for (row = call; row; row = next_row(call, row))
			show_row(m, call, row);
	}
	return 0;
}

static ssize_t listing_write(struct file *file, const char __user *text, size_t size,
			     loff_t *position)
{
	const struct sc_row *call, *row;
	int nr;

	for (nr = 0; nr < NR_syscalls; nr++) {
		call = sc_row_by_number(nr);
		for (row = call; row; row = next_row(call, row))
			WRITE_ONCE(*row->used, false);
	}
	return size;
}
DEFINE_SHOW_STORE_ATTRIBUTE(listing);

void __init sc_listing_init(void)
{
	listing = debugfs_create_file("popcorn_calls", 0600, NULL, NULL, &listing_fops);
}

void sc_listing_exit(void)
{
	debugfs_remove(listing);
}
