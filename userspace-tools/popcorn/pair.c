// SPDX-License-Identifier: GPL-2.0
/* popcorn pair: write the nodes file and the key, here and then on each other node. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/file.h"
#include "common/key.h"
#include "common/nodes.h"
#include "common/subprocess.h"
#include "common/text.h"
#include "popcorn/command.h"
#include "popcorn/systemd.h"
#include "popcorn/wait.h"

#define KEY_RANDOM_BYTES 32
#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/="
#define LIST_NAME "the addresses"

struct pairing {
	const char *nodes_path;
	const char *key_path;
	bool join;
	bool force;
	bool trusted;
	struct nodes nodes;
	struct key key;
};

static void parse_list(struct nodes *nodes, char *const addresses[], int count)
{
	char text[POPCORN_MAX_NODES * (POPCORN_ADDRESS_SIZE + 1) + 1], *end = text;
	struct error error;

	if (count > POPCORN_MAX_NODES)
		command_misused(&pair_command, "give at most %d addresses", POPCORN_MAX_NODES);
	for (int i = 0; i < count; i++) {
		const char *address = addresses[i];

		if (!*address || strlen(address) > POPCORN_ADDRESS_SIZE ||
		    strpbrk(address, "# \t\r\n\f\v"))
			command_misused(&pair_command, "\"%.80s\" is not the address of a node", address);
		end = stpcpy(stpcpy(end, address), "\n");
	}
	if (!nodes_parse(LIST_NAME, text, end - text, nodes, &error))
		die(EXIT_USAGE, "%s", error.text);
}

/* Connecting a datagram socket sends nothing, and picks the address that a call would use. */
static void own_address_towards(const struct node *peer, char host[NI_MAXHOST])
{
	struct sockaddr_storage own;
	socklen_t len = sizeof(own);
	struct addrinfo *address;
	int fd, err = node_resolve(peer, &address);

	if (err)
		die(EXIT_FAILURE, "cannot find the address of \"%s\": %s; correct the name, or give the address",
		    peer->host, gai_strerror(err));
	fd = socket(address->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, address->ai_addr, address->ai_addrlen) ||
	    getsockname(fd, (struct sockaddr *)&own, &len) ||
	    getnameinfo((struct sockaddr *)&own, len, host, NI_MAXHOST, NULL, 0, NI_NUMERICHOST))
		die(EXIT_FAILURE, "there is no route to %s; check the address, or give this node's too",
		    peer->host);
	close(fd);
	freeaddrinfo(address);
	if (!strcmp(host, peer->host))
		command_misused(&pair_command, "%s is this node: give the other node's address too", host);
}

static void choose_nodes(struct pairing *pairing, char *const addresses[], int count)
{
	struct nodes *nodes = &pairing->nodes;
	char own[NI_MAXHOST];
	struct error error;

	if (count < 1 + pairing->join)
		command_misused(&pair_command, "give the address of each node");
	parse_list(nodes, addresses, count);
	if (count == 1) {
		own_address_towards(&nodes->node[0], own);
		parse_list(nodes, (char *const[]){ own, addresses[0] }, 2);
	}
	if (!nodes_locate(nodes, &error))
		die(EXIT_FAILURE, "%s", error.text);
	for (unsigned int i = 0; i < nodes->count; i++)
		nodes->node[i].trusted = pairing->trusted;
}

static bool has_same_nodes(const struct pairing *pairing)
{
	const struct nodes *wanted = &pairing->nodes;
	struct error error;
	struct nodes old;

	if (!nodes_load(pairing->nodes_path, &old, &error) || old.count != wanted->count)
		return false;
	for (unsigned int i = 0; i < old.count; i++)
		if (strcmp(old.node[i].address, wanted->node[i].address) != 0 ||
		    old.node[i].trusted != wanted->node[i].trusted)
			return false;
	return true;
}

/* Such a key can stand in a command unquoted. */
static bool is_plain(struct key *key)
{
	key->bytes[key->size] = '\0';
	return key->size >= KEY_MIN_SIZE && strspn(key->bytes, KEY_LETTERS) == key->size;
}

static void make_key(struct key *key)
{
	unsigned char random[KEY_RANDOM_BYTES];

	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		die(EXIT_FAILURE, "cannot draw a key: %m; try again");
	key->size = 0;
	for (size_t i = 0; i < sizeof(random); i++)
		key->size += sprintf(key->bytes + key->size, "%02x", random[i]);
}

static void receive_key(struct key *key)
{
	if (isatty(STDIN_FILENO))
		fputs("Key: ", stderr);
	if (!fgets(key->bytes, KEY_MAX_SIZE, stdin))
		key->bytes[0] = '\0';
	key->size = strcspn(key->bytes, "\r\n");
	if (!is_plain(key))
		die(EXIT_FAILURE, "standard input holds no key; paste the whole command that \"popcorn pair\" printed on the first node");
}

static noreturn void refuse_to_replace(const char *path, const char *what)
{
	die(EXIT_FAILURE, "%s holds %s; add --force to replace it, which ends this node's links",
	    path, what);
}

static bool exists(const char *path)
{
	return !access(path, F_OK) || errno != ENOENT;
}

/* Run again with the same addresses, the command changes nothing. */
static void choose_key(struct pairing *pairing)
{
	struct error error;
	struct key old;

	if (pairing->join)
		receive_key(&pairing->key);
	else
		make_key(&pairing->key);
	if (pairing->force || !exists(pairing->key_path))
		return;
	if (!key_load(pairing->key_path, &old, &error))
		die(EXIT_FAILURE, "%s", error.text);
	if (!is_plain(&old))
		refuse_to_replace(pairing->key_path, "a key that cannot be printed");
	if (pairing->join && strcmp(old.bytes, pairing->key.bytes) != 0)
		refuse_to_replace(pairing->key_path, "another key");
	pairing->key = old;
}

static void write_files(const struct pairing *pairing, bool with_nodes)
{
	char text[POPCORN_MAX_NODES * (POPCORN_ADDRESS_SIZE + sizeof(" trusted\n"))], *end = text;
	char *key = format("%s\n", pairing->key.bytes);
	struct error error;

	*end = '\0';
	for (unsigned int i = 0; i < pairing->nodes.count; i++)
		end += sprintf(end, "%s%s\n", pairing->nodes.node[i].address,
			       pairing->trusted ? " trusted" : "");
	if (!file_replace(pairing->key_path, key, 0600, &error) ||
	    (with_nodes && !file_replace(pairing->nodes_path, text, 0644, &error)))
		die(EXIT_FAILURE, "%s", error.text);
	free(key);
	fprintf(stderr, "This is node %u in %s, with the key in %s.\n", pairing->nodes.self,
		pairing->nodes_path, pairing->key_path);
}

/* The key goes through the shell's own echo, so that no list of processes shows it. */
static void print_command(const struct pairing *pairing)
{
	fputs("Run this as root on each other node. It holds the key, so keep it secret:\n", stderr);
	printf("echo %s | popcorn pair --join%s%s", pairing->key.bytes,
	       pairing->force ? " --force" : "", pairing->trusted ? " --trusted" : "");
	for (unsigned int i = 0; i < pairing->nodes.count; i++) {
		const char *address = pairing->nodes.node[i].address;

		printf(address[0] == '[' ? " '%s'" : " %s", address);
	}
	putchar('\n');
	fflush(stdout);
}

static void start_popcornd(const struct pairing *pairing)
{
	struct error error;

	if (!systemd_is_running() || strcmp(pairing->nodes_path, NODES_PATH) != 0 ||
	    strcmp(pairing->key_path, KEY_PATH) != 0) {
		fputs("Start popcornd, or restart it, to use these files.\n", stderr);
		return;
	}
	if (spawn(ARGV("systemctl", "restart", "popcornd.service")))
		die(EXIT_FAILURE, "popcornd did not start; \"popcorn check\" says why");
	if (!pairing->join)
		return;
	if (!wait_for_peer(WAIT_DEFAULT_S, &error))
		die(EXIT_FAILURE, "the files are in place, but %s", error.text);
	fputs("The nodes are linked.\n", stderr);
}

static int pair_main(int argc, char **argv)
{
	struct pairing pairing = { .nodes_path = NODES_PATH, .key_path = KEY_PATH };
	bool same_nodes;
	int option;

	while ((option = command_next_option(&pair_command, argc, argv)) != -1) {
		pairing.join |= option == 'j';
		pairing.force |= option == 'f';
		pairing.trusted |= option == 't';
		if (option == 'n' || option == 'k')
			*(option == 'n' ? &pairing.nodes_path : &pairing.key_path) = optarg;
	}
	choose_nodes(&pairing, argv + optind, argc - optind);
	if (geteuid())
		die(EXIT_FAILURE, "the key must belong to root; run this as root");

	same_nodes = has_same_nodes(&pairing);
	if (!same_nodes && !pairing.force && exists(pairing.nodes_path))
		refuse_to_replace(pairing.nodes_path, "another list");
	choose_key(&pairing);
	write_files(&pairing, !same_nodes);
	start_popcornd(&pairing);
	if (!pairing.join)
		print_command(&pairing);
	return EXIT_SUCCESS;
}

const struct command pair_command = {
	.name = "pair",
	.help = "Usage: popcorn pair [OPTION]... ADDRESS...\n"
		"\n"
		"Write the list of nodes and a new key, start popcornd, and print the command\n"
		"to run on each other node. Give every node's IPv4 address, IPv6 address or\n"
		"host name, with :PORT if need be; or just the other node's.\n"
		"\n"
		"  --join        take the first node's key from standard input\n"
		"  --trusted     do not encrypt the link: it is a private cable or a tunnel\n"
		"  --force       replace the list and the key that this node has\n"
		"  --nodes FILE  the list of nodes (default: " NODES_PATH ")\n"
		"  --key FILE    the shared secret (default: " KEY_PATH ")\n",
	.options = (const struct option[]){
		{ "join", no_argument, NULL, 'j' },
		{ "trusted", no_argument, NULL, 't' },
		{ "force", no_argument, NULL, 'f' },
		{ "nodes", required_argument, NULL, 'n' },
		{ "key", required_argument, NULL, 'k' },
		COMMON_OPTIONS
	},
	.usage_status = EXIT_USAGE,
	.main = pair_main,
};
