# SPDX-License-Identifier: GPL-2.0

switch-y += $(addprefix shadow/,away.o clock.o hooks.o jobs.o launch.o process.o serve.o)
switch-y += $(addprefix shadow/,thread.o worker.o)
