// SPDX-License-Identifier: GPL-2.0
/* Making the program's OpenSSL draw the same random numbers in both variants. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "popcorn/openssl.h"

#ifndef PKGLIBDIR
#define PKGLIBDIR "/usr/local/lib/popcorn"
#endif

#define OUR_CONF PKGLIBDIR "/openssl.cnf"

bool openssl_select_provider(void)
{
	const char *original = getenv("OPENSSL_CONF");

	/* Without the file, OpenSSL would silently drop the system's settings. */
	if (access(OUR_CONF, R_OK))
		return true;
	if (original && !strcmp(original, OUR_CONF))
		return true;
	/* An empty name asks for no configuration. */
	if (original ? setenv("POPCORN_OPENSSL_CONF", *original ? original : "/dev/null", 1) :
		       unsetenv("POPCORN_OPENSSL_CONF"))
		return false;
	return !setenv("OPENSSL_CONF", OUR_CONF, 1);
}
