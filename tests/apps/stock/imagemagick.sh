# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: imagemagick

work()
{
	convert=$(ls /usr/bin/convert-im[0-9].q16)
	compare=$(ls /usr/bin/compare-im[0-9].q16)
	head -c 27648 numbers >in.rgb
	"$convert" -size 96x96 -depth 8 in.rgb in.png
	shielded "$convert" in.png -resize 50% out.jpg
	shielded "$convert" out.jpg out.png
	"$convert" in.png -resize 50% plain.jpg
	"$compare" -metric AE out.png plain.jpg null:
}
