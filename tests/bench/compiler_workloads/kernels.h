/* SPDX-License-Identifier: GPL-2.0 */
/* One kernel for each of nbench's ten categories. Each does a round, and returns a checksum. */

#include <stdint.h>

uint64_t numeric_sort(void);
uint64_t string_sort(void);
uint64_t bitfield(void);
uint64_t fp_emulation(void);
uint64_t assignment(void);
uint64_t idea(void);
uint64_t huffman(void);
uint64_t fourier(void);
uint64_t neural_net(void);
uint64_t lu_decomposition(void);

uint32_t next_random(void);
