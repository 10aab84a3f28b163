// SPDX-License-Identifier: GPL-2.0
/* Floating point in software, a block cipher, and compression. */

#include <string.h>

#include "kernels.h"

#define DIGITS 4
#define BLOCKS 1000
#define TEXT 5000
#define SYMBOLS 64

/* A positive number: a fraction of 16-bit digits, most significant first, times 2^exponent. */
struct real {
	int exponent;
	uint16_t digit[DIGITS];
};

static void shift_right(struct real *x, unsigned int carry)
{
	for (int i = 0; i < DIGITS; i++) {
		unsigned int both = carry << 16 | x->digit[i];

		x->digit[i] = both >> 1;
		carry = both & 1;
	}
	x->exponent++;
}

static void add_digits(struct real *sum, const struct real *x)
{
	unsigned int carry = 0;

	for (int i = DIGITS; i--; carry >>= 16) {
		carry += sum->digit[i] + x->digit[i];
		sum->digit[i] = carry;
	}
	if (carry)
		shift_right(sum, 1);
}

static void add(struct real *sum, struct real x)
{
	while (x.exponent < sum->exponent)
		shift_right(&x, 0);
	while (sum->exponent < x.exponent)
		shift_right(sum, 0);
	add_digits(sum, &x);
}

static struct real multiply(const struct real *a, const struct real *b)
{
	struct real product = { a->exponent + b->exponent - 16 * DIGITS, { 0 } }, term = *a;

	term.exponent = product.exponent;
	for (int bit = 0; bit < 16 * DIGITS; bit++, term.exponent++)
		if (b->digit[DIGITS - 1 - bit / 16] >> bit % 16 & 1)
			add(&product, term);
	return product;
}

uint64_t fp_emulation(void)
{
	struct real total = { 0, { 0x8000 } }, factors[2];

	for (int i = 0; i < 500; i++) {
		for (int j = 0; j < 2; j++) {
			factors[j].exponent = (int)(next_random() % 8);
			for (int k = 0; k < DIGITS; k++)
				factors[j].digit[k] = next_random() | (k ? 0 : 0x8000);
		}
		add(&total, multiply(&factors[0], &factors[1]));
	}
	return total.exponent + total.digit[0] + total.digit[DIGITS - 1];
}

/* Multiplication modulo 65537, with 0 standing for 65536. */
static uint16_t times(uint16_t a, uint16_t b)
{
	uint32_t product = (uint32_t)a * b;
	uint16_t low = product, high = product >> 16;

	return product ? low - high + (low < high) : 1 - a - b;
}

static void encipher(uint16_t *block, const uint16_t *key)
{
	uint16_t a = block[0], b = block[1], c = block[2], d = block[3];

	for (int round = 0; round < 8; round++, key += 6) {
		uint16_t e, f, swapped;

		a = times(a, key[0]);
		b += key[1];
		c += key[2];
		d = times(d, key[3]);
		e = times(a ^ c, key[4]);
		f = times((b ^ d) + e, key[5]);
		e += f;
		a ^= f;
		d ^= e;
		swapped = b ^ e;
		b = c ^ f;
		c = swapped;
	}
	block[0] = times(a, key[0]);
	block[1] = c + key[1];
	block[2] = b + key[2];
	block[3] = times(d, key[3]);
}

uint64_t idea(void)
{
	static uint16_t data[BLOCKS][4];
	uint16_t key[52];

	for (int i = 0; i < 52; i++)
		key[i] = next_random();
	for (int i = 0; i < BLOCKS; i++) {
		data[i][0] ^= i;
		encipher(data[i], key);
	}
	return data[BLOCKS / 2][1];
}

struct node {
	int weight, parent, child[2];
};

/* Returns the root. */
static int build_tree(struct node *tree)
{
	for (int made = SYMBOLS; made < 2 * SYMBOLS - 1; made++) {
		for (int side = 0; side < 2; side++) {
			int lightest = -1;

			for (int i = 0; i < made; i++)
				if (!tree[i].parent &&
				    (lightest < 0 || tree[i].weight < tree[lightest].weight))
					lightest = i;
			tree[lightest].parent = made;
			tree[made].child[side] = lightest;
			tree[made].weight += tree[lightest].weight;
		}
	}
	return 2 * SYMBOLS - 2;
}

uint64_t huffman(void)
{
	static unsigned char text[TEXT], packed[2 * TEXT];
	struct node tree[2 * SYMBOLS] = { { 0 } };
	int root, bits = 0, wrong = 0;

	for (int i = 0; i < TEXT; i++) {
		uint32_t random = next_random();

		text[i] = (random & random >> 8) % SYMBOLS;
		tree[text[i]].weight++;
	}
	root = build_tree(tree);
	memset(packed, 0, sizeof(packed));
	for (int i = 0; i < TEXT; i++) {
		char path[SYMBOLS];
		int length = 0;

		for (int at = text[i]; at != root; at = tree[at].parent)
			path[length++] = (char)(tree[tree[at].parent].child[1] == at);
		for (; length--; bits++)
			packed[bits / 8] |= path[length] << bits % 8;
	}
	for (int i = 0, bit = 0; i < TEXT; i++) {
		int at = root;

		for (; at >= SYMBOLS; bit++)
			at = tree[at].child[packed[bit / 8] >> bit % 8 & 1];
		wrong += at != text[i];
	}
	return bits + wrong;
}
