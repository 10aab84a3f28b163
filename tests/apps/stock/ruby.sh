# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: ruby

work()
{
	shielded ruby -rjson -rsecurerandom -e '
		sum = File.readlines("numbers").sum { |line| (line * 20).to_i }
		puts JSON.generate([sum, SecureRandom.hex])' | has '[200010000,"'
}
