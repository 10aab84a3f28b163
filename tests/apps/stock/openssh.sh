# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: openssh-server openssh-client

serve()
{
	account sshd
	mkdir -p /run/sshd
	chown 0 /run/sshd /run
	ssh-keygen -q -N '' -t ecdsa -b 521 -f host
	ssh-keygen -q -N '' -t ed25519 -f user
	become /usr/sbin/sshd -D -e -f /dev/null -p 2222 -h "$PWD/host" -o StrictModes=no \
		-o AuthorizedKeysFile="$PWD/user.pub" -o 'Subsystem=sftp /usr/lib/openssh/sftp-server'
}

work()
{
	await listens 2222
	set -- -F none -i user -o Port=2222 -o StrictHostKeyChecking=no -o UserKnownHostsFile=known
	ssh "$@" 127.0.0.1 'echo $((6 * 7))' | has 42
	ssh "$@" -tt -o KexAlgorithms=ecdh-sha2-nistp521 127.0.0.1 tty </dev/null | has /dev/pts/
	if ssh "$@" -o BatchMode=yes nobody-at-all@127.0.0.1 true; then false; fi
	scp "$@" numbers "127.0.0.1:$PWD/copy"
	cmp numbers copy
}
