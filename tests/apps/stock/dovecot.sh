# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: dovecot-imapd curl openssl

serve()
{
	account dovecot
	account dovenull
	certificate
	cat >conf <<-END
		protocols = imap
		listen = 127.0.0.1
		base_dir = $PWD/run
		state_dir = $PWD/state
		log_path = /dev/stderr
		ssl_cert = <$PWD/cert.pem
		ssl_key = <$PWD/key.pem
		mail_location = maildir:$PWD/mail
		passdb {
		driver = static
		args = password=secret
		}
		userdb {
		driver = static
		args = uid=65534 gid=65534 home=$PWD
		}
	END
	become dovecot -F -c "$PWD/conf"
}

work()
{
	await listens 993
	curl -sSk -u me:secret imaps://127.0.0.1/INBOX -T numbers
	curl -sSk -u me:secret 'imaps://127.0.0.1/INBOX;UID=1' | has 20000
}
