# SPDX-License-Identifier: GPL-2.0
#
# popcorn and popcornd, for one ISA. O is the directory for the objects.

O ?= ../build/tools
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now

FLAGS := $(if $(SYSROOT),--sysroot=$(SYSROOT)) -std=gnu11 -D_GNU_SOURCE \
	-Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes \
	-I. -I../kernel/popcorn/include/uapi

objects = $(patsubst %.c,$(O)/%.o,$(wildcard $(1)/*.c common/*.c))

.PHONY: all install
.DELETE_ON_ERROR:

all: $(O)/bin/popcorn $(O)/sbin/popcornd

$(O)/bin/popcorn: LDLIBS += -ljson-c
$(O)/bin/popcorn: $(call objects,popcorn)
$(O)/sbin/popcornd: LDLIBS += -lssl -lcrypto
$(O)/sbin/popcornd: $(call objects,popcornd)

$(O)/bin/popcorn $(O)/sbin/popcornd:
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

install: all
	install -C -D $(O)/bin/popcorn "$(DESTDIR)$(PREFIX)/bin/popcorn"
	install -C -D $(O)/sbin/popcornd "$(DESTDIR)$(PREFIX)/sbin/popcornd"

-include $(wildcard $(O)/*/*.d)
