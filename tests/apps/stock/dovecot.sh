# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: dovecot-imapd curl openssl

settings_2_3()
{
	cat <<-END
		ssl_cert = <$PWD/cert.pem
		ssl_key = <$PWD/key.pem
		mail_location = maildir:$PWD/mail
		passdb {
		driver = static
		args = password=secret
		}
		userdb {
		driver = static
		}
	END
}

settings_2_4()
{
	cat <<-END
		dovecot_config_version = 2.4.0
		dovecot_storage_version = 2.4.0
		ssl_server_cert_file = $PWD/cert.pem
		ssl_server_key_file = $PWD/key.pem
		mail_driver = maildir
		mail_path = $PWD/mail
		passdb static {
		password = secret
		}
		userdb static {
		}
	END
}

serve()
{
	account dovecot
	account dovenull
	certificate
	"settings_$(dovecot --version | cut -d. -f1,2 | tr . _)" >conf
	cat >>conf <<-END
		protocols = imap
		listen = 127.0.0.1
		base_dir = $PWD/run
		state_dir = $PWD/state
		log_path = /dev/stderr
		mail_uid = 65534
		mail_gid = 65534
		mail_home = $PWD
	END
	become dovecot -F -c "$PWD/conf"
}

work()
{
	await listens 993
	curl -sSk -u me:secret imaps://127.0.0.1/INBOX -T numbers
	curl -sSk -u me:secret 'imaps://127.0.0.1/INBOX;UID=1' | has 20000
}
