# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: postfix curl openssl

serve()
{
	account postfix
	account postdrop
	certificate
	mkdir -p etc queue data mail
	chown postfix data
	chown nobody mail
	cp /usr/share/postfix/master.cf.dist etc/master.cf
	cp -r /etc/postfix/postfix-files* etc
	cat >etc/main.cf <<-END
		compatibility_level = 3.6
		myhostname = test.example
		mydestination =
		alias_maps =
		queue_directory = $PWD/queue
		data_directory = $PWD/data
		inet_protocols = ipv4
		smtpd_peername_lookup = no
		smtpd_tls_security_level = may
		smtpd_tls_chain_files = $PWD/key.pem $PWD/cert.pem
		virtual_mailbox_domains = example.org
		virtual_mailbox_base = $PWD/mail
		virtual_mailbox_maps = static:box
		virtual_uid_maps = static:65534
		virtual_gid_maps = static:65534
	END
	mkdir queue/pid
	for name in incoming active deferred defer bounce trace corrupt hold flush saved private \
		public maildrop; do
		install -d -o postfix "queue/$name"
	done
	become /usr/lib/postfix/sbin/master -c "$PWD/etc" -d
}

work()
{
	await listens 25
	curl -sSk --ssl-reqd --crlf smtp://127.0.0.1 --mail-from a@example.com \
		--mail-rcpt b@example.org -T numbers
	await grep -q 20000 mail/box
}
