# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: redis-server
# options: --tolerate stamps

serve()
{
	become redis-server --bind 127.0.0.1 --appendonly yes
}

work()
{
	await listens 6379
	redis-cli -x set key <numbers | has OK
	redis-benchmark -q -n 200 -c 4 -r 50 -t incr,lpush,sadd,zadd >/dev/null
	redis-cli eval 'return redis.call("llen", "mylist")' 0 | has 200
	redis-cli bgsave | has started
	await test -s dump.rdb
	redis-cli get key | head -n 20000 | cmp - numbers
	redis-check-rdb dump.rdb | has 'RDB looks OK'
}
