# SPDX-License-Identifier: GPL-2.0

popcorn-$(CONFIG_POPCORN_SWITCH) += switch/away.o switch/clock.o switch/diff.o switch/fault.o
popcorn-$(CONFIG_POPCORN_SWITCH) += switch/group.o switch/home.o switch/hooks.o switch/image.o
popcorn-$(CONFIG_POPCORN_SWITCH) += switch/layout.o switch/loan.o switch/marshal.o switch/message.o
popcorn-$(CONFIG_POPCORN_SWITCH) += switch/mode.o switch/page.o switch/pairing.o switch/poll.o
popcorn-$(CONFIG_POPCORN_SWITCH) += switch/process.o switch/serve.o switch/settings.o
popcorn-$(CONFIG_POPCORN_SWITCH) += switch/shadow.o switch/signal.o switch/status.o switch/thread.o
popcorn-$(CONFIG_POPCORN_SWITCH) += switch/trigger.o
