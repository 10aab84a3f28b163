# SPDX-License-Identifier: GPL-2.0

switch-y += $(addprefix trigger/,draw.o poll.o settings.o trigger.o)
