# SPDX-License-Identifier: GPL-2.0

switch-y += $(addprefix home/,adopt.o connect.o exec.o files.o hooks.o join.o layout.o mode.o)
switch-y += $(addprefix home/,process.o proxy.o serve.o shared.o signal.o thread.o)
