// SPDX-License-Identifier: GPL-2.0
/* Parse the nodes file on standard input, and print "HOST PORT [trusted]" for each node. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/nodes.h"
#include "common/text.h"

int main(void)
{
	static char input[NODES_MAX_FILE_SIZE + 1];
	ssize_t len = text_read(STDIN_FILENO, input, sizeof(input));
	/* Of just the right size, so that a sanitizer sees any overrun. */
	char *text = len < 0 ? NULL : malloc(len + 1);
	struct nodes nodes;
	struct error error;
	bool ok;

	if (!text)
		return 2;
	ok = nodes_parse("nodes", memcpy(text, input, len + 1), len, &nodes, &error);
	free(text);
	if (!ok) {
		fprintf(stderr, "%s\n", error.text);
		return 1;
	}
	for (unsigned int i = 0; i < nodes.count; i++)
		printf("%s %u%s\n", nodes.node[i].host, nodes.node[i].port,
		       nodes.node[i].trusted ? " trusted" : "");
	return 0;
}
