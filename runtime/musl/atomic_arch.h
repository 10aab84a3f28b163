/* SPDX-License-Identifier: MIT */
/* musl's atomic operations as compiler built-ins. musl derives the rest. */

#define a_barrier a_barrier
static inline void a_barrier(void)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

#define a_cas a_cas
static inline int a_cas(volatile int *p, int expected, int desired)
{
	/* musl relies on a barrier even when nothing is stored. */
	if (!__atomic_compare_exchange_n(p, &expected, desired, 0,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		a_barrier();
	return expected;
}

#define a_cas_p a_cas_p
static inline void *a_cas_p(volatile void *p, void *expected, void *desired)
{
	if (!__atomic_compare_exchange_n((void *volatile *)p, &expected, desired, 0,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		a_barrier();
	return expected;
}

#define a_swap a_swap
static inline int a_swap(volatile int *p, int value)
{
	return __atomic_exchange_n(p, value, __ATOMIC_SEQ_CST);
}

#define a_fetch_add a_fetch_add
static inline int a_fetch_add(volatile int *p, int value)
{
	return __atomic_fetch_add(p, value, __ATOMIC_SEQ_CST);
}

#define a_store a_store
static inline void a_store(volatile int *p, int value)
{
	__atomic_store_n(p, value, __ATOMIC_RELEASE);
	a_barrier();
}

#define a_crash a_crash
static inline void a_crash(void)
{
	__builtin_trap();
}

#define a_ctz_32 a_ctz_32
static inline int a_ctz_32(uint32_t x)
{
	return __builtin_ctzg(x, 32);
}

#define a_ctz_64 a_ctz_64
static inline int a_ctz_64(uint64_t x)
{
	return __builtin_ctzg(x, 64);
}

#define a_clz_32 a_clz_32
static inline int a_clz_32(uint32_t x)
{
	return __builtin_clzg(x, 32);
}

#define a_clz_64 a_clz_64
static inline int a_clz_64(uint64_t x)
{
	return __builtin_clzg(x, 64);
}
