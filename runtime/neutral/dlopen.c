// SPDX-License-Identifier: MIT
/* As musl's for static programs, but the message says what to do. */

#include <dlfcn.h>

#include "dynlink.h"

weak void *dlopen(const char *file, int mode)
{
	__dl_seterr("cannot load %s: a program that popcorn-clang built is static, and has no dlopen(); link the code in",
		    file ? file : "the program itself");
	return NULL;
}
