# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: git

work()
{
	# shellcheck disable=SC2016
	shielded sh -ec '
		git init -q one && cp numbers one && cd one && git add .
		git -c user.name=a -c user.email=a@example.org commit -qm first && git gc -q
		cd .. && git clone -q "file://$PWD/one" two && git -C two fsck'
	cmp numbers two/numbers
}
