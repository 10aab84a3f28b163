# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: php-fpm libfcgi-bin

serve()
{
	cat >conf <<-END
		error_log = $PWD/log
		[www]
		user = nobody
		group = nogroup
		listen = 127.0.0.1:9000
		pm = static
		pm.max_children = 2
	END
	echo '<?php echo json_encode([array_sum(file("numbers")), bin2hex(random_bytes(8))]);' >a.php
	become /usr/sbin/php-fpm[0-9]* -F -y conf -d zend_extension=opcache
}

work()
{
	await listens 9000
	for _ in 1 2 3 4; do
		SCRIPT_FILENAME=$PWD/a.php REQUEST_METHOD=GET cgi-fcgi -bind -connect 127.0.0.1:9000 |
			has '[200010000,"'
	done
}
