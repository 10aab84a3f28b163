# SPDX-License-Identifier: GPL-2.0
#
# The README's two commands on a host that is not Debian. See Documentation/building.rst.

FROM debian:12

RUN apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates make python3

WORKDIR /popcorn-shield
COPY . .
RUN make setup

VOLUME /root/.cache/popcorn-shield
CMD ["sh", "-c", "make demo && make test"]
