# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: mariadb-server openssl
# options: --tolerate banner,greeting,own-files

serve()
{
	account mysql
	set -- --no-defaults --datadir="$PWD/data" --user=mysql --innodb-log-file-size=4M \
		--innodb-buffer-pool-size=16M --default-storage-engine=Aria
	mariadb-install-db "$@" --skip-test-db --force >/dev/null
	certificate
	chown mysql key.pem
	become mariadbd "$@" --socket="$PWD/socket" --skip-name-resolve \
		--ssl-cert="$PWD/cert.pem" --ssl-key="$PWD/key.pem"
}

work()
{
	await test -S socket
	mariadb -S socket -e "create database d; create user me identified by 'secret';
		grant all on d.* to me require ssl"
	set -- mariadb -h 127.0.0.1 -u me --ssl -N d
	"$@" -psecret -e 'create table t (n int primary key, word text);
		insert into t select seq, md5(seq) from seq_1_to_2000; delete from t where n > 1000;
		update t set word = "even" where n % 2 = 0'
	"$@" -psecret -e 'select sum(n) from t where word = "even"' | has 250500
	if "$@" -pwrong -e 'select 1'; then false; fi
}
