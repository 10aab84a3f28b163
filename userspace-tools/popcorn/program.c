// SPDX-License-Identifier: GPL-2.0
/* Finding the file that a command name stands for on this node. */

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/device.h"
#include "common/text.h"
#include "popcorn/program.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
/* As much of a file as the kernel looks at. */
#define HEAD_SIZE 256
#define THIS_MACHINE (THIS_ISA == POPCORN_ISA_AARCH64 ? EM_AARCH64 : EM_X86_64)

static int check_file(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
	return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) ? errno : 0;
}

static bool is_absent(int err)
{
	return err == ENOENT || err == ENOTDIR || err == ENAMETOOLONG;
}

/* Tries both names in a directory of len bytes, which is none if len is 0. */
static int try_names(const char *directory, int len, const char *name, char path[PATH_MAX])
{
	static const char *const suffixes[] = { "_" THIS_ISA_NAME, "" };
	int err = ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes) && is_absent(err); i++) {
		int used = snprintf(path, PATH_MAX, "%.*s%s%s%s", len, directory, len ? "/" : "", name,
				    suffixes[i]);

		err = used < PATH_MAX ? check_file(path) : ENAMETOOLONG;
	}
	return err;
}

/* Without a match, path is the first file that exists but cannot be executed. */
static int search(const char *name, char path[PATH_MAX])
{
	const char *next = getenv("PATH") ?: DEFAULT_PATH;
	char candidate[PATH_MAX];
	int result = ENOENT;

	do {
		int len = strcspn(next, ":");
		int err = len ? try_names(next, len, name, candidate) :
				try_names(".", 1, name, candidate);

		/* A directory that may not be searched says nothing about the program. */
		if (!err || (result == ENOENT && err == EACCES && !access(candidate, F_OK))) {
			memcpy(path, candidate, PATH_MAX);
			result = err;
		}
		next += len;
	} while (result && *next++);
	return result;
}

int program_find(const char *name, char path[PATH_MAX], struct error *error)
{
	bool is_path = strchr(name, '/');
	int err = !*name ? ENOENT : is_path ? try_names("", 0, name, path) : search(name, path);

	if (!err)
		return 0;
	if (is_absent(err)) {
		error_set(error, "%s: %s; check the name%s", name,
			  is_path ? strerror(err) : "command not found", is_path ? "" : " and PATH");
		return EXIT_NOT_FOUND;
	}
	error_set(error, "%s: %s; name a file that this user may execute", path, strerror(err));
	return EXIT_CANNOT_EXECUTE;
}

static bool is_native(const Elf64_Ehdr *elf)
{
	return elf->e_ident[EI_CLASS] == ELFCLASS64 && elf->e_machine == THIS_MACHINE;
}

enum program_kind program_kind(const char *path)
{
	union {
		Elf64_Ehdr elf;
		char text[HEAD_SIZE];
	} head = {};
	ssize_t len = text_read_file(path, head.text, sizeof(head.text));

	if (len < 0)
		return PROGRAM_UNREADABLE;
	if (!memcmp(head.text, ELFMAG, SELFMAG))
		return is_native(&head.elf) ? PROGRAM_NATIVE : PROGRAM_FOREIGN;
	if (!strncmp(head.text, "#!", 2))
		return PROGRAM_SCRIPT;
	return (ssize_t)strlen(head.text) == len ? PROGRAM_TEXT : PROGRAM_DATA;
}

void program_interpreter(char path[PATH_MAX])
{
	char head[HEAD_SIZE] = "";
	const char *name = head + strlen("#!");

	text_read_file(path, head, sizeof(head));
	name += strspn(name, " \t");
	snprintf(path, PATH_MAX, "%.*s", (int)strcspn(name, " \t\n"), name);
}
