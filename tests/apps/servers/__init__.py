# SPDX-License-Identifier: GPL-2.0
"""Debian's servers: for each, a configuration and a client that checks its answers."""

from .beanstalkd import Beanstalkd
from .bind import Bind
from .lighttpd import Lighttpd
from .memcached import Memcached
from .nginx import Nginx
from .proftpd import Proftpd

SERVERS = {kind.name: kind for kind in (Nginx, Lighttpd, Memcached, Beanstalkd, Proftpd, Bind)}
