# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: ffmpeg

work()
{
	# Debian's scripts would have made these the default.
	# shellcheck disable=SC2016
	export LD_LIBRARY_PATH='/usr/$LIB/blas:/usr/$LIB/lapack'
	head -c 92160 numbers >in.raw
	shielded ffmpeg -nostdin -v error -f rawvideo -pix_fmt gray -s 96x96 -i in.raw -c:v ffv1 out.mkv
	shielded ffmpeg -nostdin -v error -i out.mkv -f rawvideo out.raw
	cmp in.raw out.raw
}
