# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# packages: gunicorn curl

serve()
{
	cat >app.py <<-END
		def app(request, start):
		    start("200 OK", [])
		    return [b"%d" % sum(map(int, request["wsgi.input"].read().split()))]
	END
	become gunicorn -b 127.0.0.1:8000 -w 2 -t 300 app:app
}

work()
{
	await listens 8000
	for _ in 1 2 3; do
		curl -sS --data-binary @numbers 127.0.0.1:8000 | has 200010000
	done
}
