/* SPDX-License-Identifier: MIT */
/* musl's portable barriers are volatile variables, which would cost libm a data frame. */

#define FP_BARRIERS(type, barrier, force_eval)			\
	static inline type barrier(type x)			\
	{							\
		__asm__ volatile("" : "+r"(x));			\
		return x;					\
	}							\
	static inline void force_eval(type x)			\
	{							\
		__asm__ volatile("" : : "r"(x));		\
	}

#define fp_barrierf fp_barrierf
#define fp_force_evalf fp_force_evalf
FP_BARRIERS(float, fp_barrierf, fp_force_evalf)

#define fp_barrier fp_barrier
#define fp_force_eval fp_force_eval
FP_BARRIERS(double, fp_barrier, fp_force_eval)
