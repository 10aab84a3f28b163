# SPDX-License-Identifier: GPL-2.0
# A module of its own, so that no server carries tests. Each file includes the source that it tests.

ifdef CONFIG_KUNIT
obj-m += popcorn_kunit.o
popcorn_kunit-y := $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/kunit/*.c))
endif
