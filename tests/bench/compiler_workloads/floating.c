// SPDX-License-Identifier: GPL-2.0
/* Floating point. Checksums are coarse, since the two libms may round differently. */

#include <math.h>

#include "kernels.h"

#define STEPS 200
#define INPUTS 35
#define HIDDEN 8
#define OUTPUTS 8
#define PATTERNS 26
#define ORDER 101

static double fraction(void)
{
	return next_random() / 4294967296.0;
}

static double integrate(double (*wave)(double), double frequency)
{
	double sum = 0;

	for (int i = 0; i <= STEPS; i++) {
		double x = 2.0 * i / STEPS;

		sum += pow(x + 1, x) * wave(frequency * x) * (i % STEPS ? 1 : 0.5);
	}
	return sum * 2 / STEPS;
}

/* Fourier coefficients of (x + 1)^x, by the trapezoid rule. */
uint64_t fourier(void)
{
	double base = M_PI + fraction() / 100, power = 0;

	for (int n = 1; n <= 50; n++)
		power += fabs(integrate(cos, base * n)) + fabs(integrate(sin, base * n));
	return (uint64_t)(power * 100);
}

static void forward(const double *in, int inputs, const double *weights, double *out, int outputs)
{
	for (int i = 0; i < outputs; i++) {
		double sum = 0;

		for (int j = 0; j < inputs; j++)
			sum += weights[i * inputs + j] * in[j];
		out[i] = 1 / (1 + exp(-sum));
	}
}

static void adjust(const double *in, int inputs, double *weights, const double *error, int outputs)
{
	for (int i = 0; i < outputs; i++)
		for (int j = 0; j < inputs; j++)
			weights[i * inputs + j] += 0.09 * error[i] * in[j];
}

/* Back-propagation, through one hidden layer. */
uint64_t neural_net(void)
{
	static double patterns[PATTERNS][INPUTS], first[HIDDEN * INPUTS], second[OUTPUTS * HIDDEN];
	double hidden[HIDDEN], out[OUTPUTS], hidden_error[HIDDEN], error[OUTPUTS], loss = 0;

	for (int i = 0; i < PATTERNS * INPUTS; i++)
		patterns[i / INPUTS][i % INPUTS] = next_random() % 2;
	for (int i = 0; i < HIDDEN * INPUTS; i++)
		first[i] = second[i % (OUTPUTS * HIDDEN)] = fraction() - 0.5;
	for (int step = 0; step < 100 * PATTERNS; step++) {
		int pattern = step % PATTERNS;

		forward(patterns[pattern], INPUTS, first, hidden, HIDDEN);
		forward(hidden, HIDDEN, second, out, OUTPUTS);
		for (int i = 0; i < OUTPUTS; i++) {
			double miss = (pattern >> i & 1) - out[i];

			loss += miss * miss;
			error[i] = miss * out[i] * (1 - out[i]);
		}
		for (int j = 0; j < HIDDEN; j++) {
			double sum = 0;

			for (int i = 0; i < OUTPUTS; i++)
				sum += error[i] * second[i * HIDDEN + j];
			hidden_error[j] = sum * hidden[j] * (1 - hidden[j]);
		}
		adjust(hidden, HIDDEN, second, error, OUTPUTS);
		adjust(patterns[pattern], INPUTS, first, hidden_error, HIDDEN);
	}
	return (uint64_t)loss;
}

/* With partial pivoting; then solves for one right-hand side, kept as the last column. */
uint64_t lu_decomposition(void)
{
	static double a[ORDER][ORDER + 1];
	double x[ORDER];

	for (int i = 0; i < ORDER; i++)
		for (int j = 0; j <= ORDER; j++)
			a[i][j] = fraction() - 0.5;
	for (int k = 0; k < ORDER; k++) {
		int pivot = k;

		for (int i = k + 1; i < ORDER; i++)
			if (fabs(a[i][k]) > fabs(a[pivot][k]))
				pivot = i;
		for (int j = 0; j <= ORDER; j++) {
			double kept = a[k][j];

			a[k][j] = a[pivot][j];
			a[pivot][j] = kept;
		}
		for (int i = k + 1; i < ORDER; i++) {
			double factor = a[i][k] /= a[k][k];

			for (int j = k + 1; j <= ORDER; j++)
				a[i][j] -= factor * a[k][j];
		}
	}
	for (int i = ORDER; i--;) {
		double rest = a[i][ORDER];

		for (int j = i + 1; j < ORDER; j++)
			rest -= a[i][j] * x[j];
		x[i] = rest / a[i][i];
	}
	return (uint64_t)(fabs(x[0]) * 100);
}
