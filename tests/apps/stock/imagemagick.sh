# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: imagemagick-6.q16

work()
{
	head -c 27648 numbers >in.rgb
	convert-im6.q16 -size 96x96 -depth 8 in.rgb in.png
	shielded convert-im6.q16 in.png -resize 50% out.jpg
	shielded convert-im6.q16 out.jpg out.png
	convert-im6.q16 in.png -resize 50% plain.jpg
	compare-im6.q16 -metric AE out.png plain.jpg null:
}
