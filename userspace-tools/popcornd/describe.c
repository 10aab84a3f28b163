// SPDX-License-Identifier: GPL-2.0
/* Saying which version of a program and of its libraries this node has. */

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/device.h"
#include "common/subprocess.h"
#include "common/text.h"
#include "popcornd/describe.h"
#include "popcornd/marks.h"

/* Never the program's own choice of loader, which could be any program. */
#define LOADER \
	(THIS_ISA == POPCORN_ISA_AARCH64 ? "/lib/ld-linux-aarch64.so.1" : "/lib64/ld-linux-x86-64.so.2")
#define DPKG_QUERY "/usr/bin/dpkg-query"
#define ARROW " => "

/* @path is the real one, or NULL if the file is missing. */
struct file {
	const char *name;
	char *path;
	const char *binary_package;
	const char *source;
};

struct files {
	unsigned int count;
	struct file file[DESCRIBE_MAX_FILES];
};

/* Lines are "\tNAME => PATH (ADDRESS)" or "\tNAME => not found". */
static bool add_libraries(struct files *files, char *listing, struct error *error)
{
	for (char *line; (line = strsep(&listing, "\n"));) {
		char *path = strstr(line, ARROW), *end = strrchr(line, '(');

		if (line[0] != '\t' || line[1] == '/' || !path)
			continue;
		if (files->count == DESCRIBE_MAX_FILES)
			return fail(error, "it has over %d libraries; compare them by hand", DESCRIBE_MAX_FILES - 1);
		*path = '\0';
		path += strlen(ARROW);
		if (end > path)
			end[-1] = '\0';
		files->file[files->count++] = (struct file){
			.name = line + 1,
			.path = end > path ? realpath(path, NULL) : NULL,
		};
	}
	return true;
}

/* dpkg may know a file in /usr by its name from before /bin and /lib were links. */
static const char *without_usr(const char *path)
{
	return strncmp(path, "/usr/", strlen("/usr/")) ? path : path + strlen("/usr");
}

/* Lines are "PACKAGE: PATH", among complaints and notes of diversions, which have spaces. */
static void find_binary_packages(struct files *files)
{
	const char *argv[2 * DESCRIBE_MAX_FILES + 3] = { DPKG_QUERY, "--search" }, **next = argv + 2;
	static char *output;
	char *rest;

	for (unsigned int i = 0; i < files->count; i++) {
		if (files->file[i].path) {
			*next++ = files->file[i].path;
			*next++ = without_usr(files->file[i].path);
		}
	}
	spawn_for_output(argv, &output);
	for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		char *space = strchr(line, ' ');

		if (!space || space == line || space[-1] != ':')
			continue;
		space[-1] = '\0';
		for (struct file *file = files->file; file < files->file + files->count; file++)
			if (file->path && !strcmp(without_usr(file->path), without_usr(space + 1)))
				file->binary_package = line;
	}
}

/* A binary package's own version may be that of a rebuild for one ISA. */
static void find_sources(struct files *files)
{
	const char *argv[DESCRIBE_MAX_FILES + 4] = {
		DPKG_QUERY, "--show",
		"--showformat=${binary:Package}\t${source:Package}\t${source:Version}\n",
	}, **next = argv + 3;
	static char *output;
	char *rest;

	for (unsigned int i = 0; i < files->count; i++)
		if (files->file[i].binary_package)
			*next++ = files->file[i].binary_package;
	if (next == argv + 3)
		return;
	spawn_for_output(argv, &output);
	for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		const char *package = strsep(&line, "\t");

		for (struct file *file = files->file; file < files->file + files->count; file++)
			if (file->binary_package && !strcmp(file->binary_package, package))
				file->source = line;
	}
}

static void print_file(const struct file *file)
{
	text_print(stdout, file->name);
	putchar('\t');
	text_print(stdout, file->path ? basename(file->path) : "");
	printf("\t%s\t", file->source ?: "\t");
	if (file->path)
		marks_print(file->path);
	putchar('\n');
}

/* As a follower does, this prefers PATH_ISA, whichever ISA's name it is given. */
static char *find_own_build(const char *path)
{
	const char *suffix = strrchr(path, '_') ?: "";
	bool has_isa = !strcmp(suffix, "_aarch64") || !strcmp(suffix, "_x86-64");
	char *name = format("%.*s_" THIS_ISA_NAME, (int)(strlen(path) - has_isa * strlen(suffix)), path);
	char *real = realpath(name, NULL);

	*strrchr(name, '_') = '\0';
	real = real ?: realpath(name, NULL);
	free(name);
	return real;
}

bool describe_program(const char *path, struct error *error)
{
	static struct files files = { .count = 1 };
	static char *listing;

	files.file[0] = (struct file){ .name = path, .path = find_own_build(path) };
	if (!files.file[0].path || access(files.file[0].path, R_OK))
		return fail(error, "cannot read %s: %m; let the user \"popcorn\" read it", path);

	/* With the variable, and not with --list, the loader goes on after a missing library. */
	spawn_for_output(ARGV("/usr/bin/env", "-i", "LD_TRACE_LOADED_OBJECTS=1", LOADER,
			      files.file[0].path), &listing);
	if (!add_libraries(&files, listing, error))
		return false;
	if (!access(DPKG_QUERY, X_OK)) {
		find_binary_packages(&files);
		find_sources(&files);
	}
	for (unsigned int i = 0; i < files.count; i++)
		print_file(&files.file[i]);
	return !fflush(stdout) || fail(error, "cannot write the output: %m; send it somewhere else");
}
