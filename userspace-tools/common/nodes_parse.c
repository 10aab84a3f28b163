// SPDX-License-Identifier: GPL-2.0
/* The syntax of the nodes file: one "ADDRESS[:PORT] [trusted]" a line. */

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "common/nodes.h"
#include "common/text.h"

#define SPACES " \t\f\v"
#define NO_BREAK_SPACE "\xc2\xa0"
#define DOS_END_OF_FILE '\x1a'
#define MAX_LABEL 63

static bool is_host_name(const char *name)
{
	const char *label = name;
	struct in_addr number;

	/* The resolver would take "10.1" or "010.0.0.1" for some other address. */
	if (strlen(name) > NODES_MAX_HOST || inet_aton(name, &number))
		return false;
	for (;;) {
		size_t len = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");

		if (!len || len > MAX_LABEL || label[0] == '-' || label[len - 1] == '-')
			return false;
		if (!label[len] || !strcmp(label + len, "."))
			return strspn(label, "0123456789") < len;
		if (label[len] != '.')
			return false;
		label += len + 1;
	}
}

static bool set_ipv4(struct node *node, const struct in_addr *address)
{
	in_addr_t value = ntohl(address->s_addr);

	return value != INADDR_ANY && value != INADDR_BROADCAST && !IN_MULTICAST(value) &&
	       inet_ntop(AF_INET, address, node->host, sizeof(node->host));
}

static bool set_ipv6(struct node *node, const struct in6_addr *address)
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		return set_ipv4(node, &(struct in_addr){ address->s6_addr32[3] });
	/* A link-local address needs an interface, whose name differs between nodes. */
	return !IN6_IS_ADDR_UNSPECIFIED(address) && !IN6_IS_ADDR_MULTICAST(address) &&
	       !IN6_IS_ADDR_LINKLOCAL(address) &&
	       inet_ntop(AF_INET6, address, node->host, sizeof(node->host));
}

static bool set_host(struct node *node, char *host, bool bracketed)
{
	struct in6_addr ipv6;
	struct in_addr ipv4;

	if (inet_pton(AF_INET6, host, &ipv6) == 1)
		return set_ipv6(node, &ipv6);
	if (bracketed)
		return false;
	if (inet_pton(AF_INET, host, &ipv4) == 1)
		return set_ipv4(node, &ipv4);

	for (char *c = host; *c; c++)
		*c = tolower((unsigned char)*c);
	if (!is_host_name(host))
		return false;
	node->is_name = true;
	memcpy(node->host, host, strlen(host) + 1);
	return true;
}

/* Cuts the port off "HOST:PORT" or "[HOST]:PORT". Returns the host, or NULL. */
static char *split_address(char *word, const char **port)
{
	char *end;

	*port = NULL;
	if (word[0] == '[') {
		end = strchr(word, ']');
		if (!end || (end[1] && end[1] != ':'))
			return NULL;
		if (end[1])
			*port = end + 2;
		*end = '\0';
		return word + 1;
	}

	/* With more colons than one it is a bare IPv6 address. */
	end = strchr(word, ':');
	if (end && end == strrchr(word, ':')) {
		*port = end + 1;
		*end = '\0';
	}
	return word;
}

static bool parse_address(const char *word, struct node *node, struct error *error)
{
	unsigned long number = NODES_DEFAULT_PORT;
	char copy[POPCORN_ADDRESS_SIZE + 1];
	const char *port = NULL;
	char *host = NULL;

	if (snprintf(copy, sizeof(copy), "%s", word) < (int)sizeof(copy))
		host = split_address(copy, &port);
	if (!host || !set_host(node, host, word[0] == '['))
		return fail(error, "\"%.80s\" is not the address of a node; write it like 10.0.0.1, "
			    "[fd00::1]:%d or node1.example.org", word, NODES_DEFAULT_PORT);
	if (port && (!text_to_number(port, 65535, &number) || !number))
		return fail(error, "\"%.80s\" is not a port; write a number from 1 to 65535", port);

	node->port = number;
	if (node->port == NODES_DEFAULT_PORT)
		snprintf(node->address, sizeof(node->address), "%s", node->host);
	else
		snprintf(node->address, sizeof(node->address),
			 strchr(node->host, ':') ? "[%s]:%u" : "%s:%u", node->host, node->port);
	return true;
}

static void blank_out(char *line, const char *what)
{
	while ((line = strstr(line, what)))
		memset(line, ' ', strlen(what));
}

static bool parse_line(char *line, unsigned int number, struct nodes *nodes, struct error *error)
{
	struct node node = { .line = number };
	char *word, *rest;

	line[strcspn(line, "#")] = '\0';
	blank_out(line, UTF8_BOM);
	blank_out(line, NO_BREAK_SPACE);
	word = strtok_r(line, SPACES, &rest);
	if (!word)
		return true;
	if (!parse_address(word, &node, error))
		return false;

	word = strtok_r(NULL, SPACES, &rest);
	if (word && !strcasecmp(word, "trusted")) {
		node.trusted = true;
		word = strtok_r(NULL, SPACES, &rest);
	}
	if (word)
		return fail(error, "\"%.80s\" does not belong here; write one \"ADDRESS[:PORT] [trusted]\" a line",
			    word);

	for (unsigned int i = 0; i < nodes->count; i++)
		if (!strcmp(nodes->node[i].address, node.address))
			return fail(error, "%s is a duplicate of line %u; list each node once",
				    node.address, nodes->node[i].line);
	if (nodes->count == POPCORN_MAX_NODES)
		return fail(error, "this is one node too many; list at most %d", POPCORN_MAX_NODES);
	nodes->node[nodes->count++] = node;
	return true;
}

/*
 * Turns UTF-16 with a byte order mark into one byte a character. Only comments
 * can hold more than ASCII and spaces, so the rest need not survive.
 */
static size_t narrow_utf16(char *text, size_t len)
{
	const unsigned char *bytes = (unsigned char *)text;
	size_t narrow = 0;
	bool big;

	if (len < 2 || len % 2 || (memcmp(text, "\xff\xfe", 2) != 0 && memcmp(text, "\xfe\xff", 2) != 0))
		return len;
	big = bytes[0] == 0xfe;
	for (size_t i = 2; i < len; i += 2) {
		unsigned int code = bytes[i + big] | bytes[i + !big] << 8;

		text[narrow++] = code < 0x80 ? code : code == 0xa0 ? ' ' : '?';
	}
	text[narrow] = '\0';
	return narrow;
}

bool nodes_parse(const char *path, char *text, size_t len, struct nodes *nodes,
		 struct error *error)
{
	char *line = text, *end = text + narrow_utf16(text, len);
	struct error cause;

	if (end > text && end[-1] == DOS_END_OF_FILE)
		*--end = '\0';
	*nodes = (struct nodes){ .path = path };

	for (unsigned int number = 1; line < end; number++) {
		char *stop = line + strcspn(line, "\r\n");
		char *next = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);

		if (!*stop && stop < end)
			return fail(error, "%s: line %u: there is a NUL byte here; save the file as UTF-8 text",
				    path, number);
		*stop = '\0';
		if (!parse_line(line, number, nodes, &cause))
			return fail(error, "%s: line %u: %s", path, number, cause.text);
		line = next;
	}
	if (!nodes->count)
		return fail(error, "%s lists no node; write each node's address on a line", path);
	return true;
}
