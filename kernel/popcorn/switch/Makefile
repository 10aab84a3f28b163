# SPDX-License-Identifier: GPL-2.0

switch-y := group.o image.o marshal.o message.o pairing.o process.o status.o switch.o thread.o

include $(foreach part,trigger pages home shadow,$(src)/switch/$(part)/Makefile)

popcorn-$(CONFIG_POPCORN_SWITCH) += $(addprefix switch/,$(switch-y))
