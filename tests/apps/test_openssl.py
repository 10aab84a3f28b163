# SPDX-License-Identifier: GPL-2.0
"""The OpenSSL provider that protected programs get, and the settings that it must keep."""

import ssl

import pytest

from apps.protection import matrix, protected
from apps.servers.web import certificate

PORT = 4433
SYSTEM_CONF = "/etc/ssl/openssl.cnf"
PRELOAD = "/usr/lib/popcorn/preload.so"
ONE_CIPHER = "ECDHE-RSA-AES128-GCM-SHA256"
# Its first section has an unusual name, and it asks for a generator of its own.
SETTINGS = f"""
config_diagnostics = 1
openssl_conf = mine
[mine]
providers = my_providers
ssl_conf = my_ssl
random = my_random
[my_providers]
default = on
legacy = on
[on]
activate = 1
[my_random]
random = HASH-DRBG
digest = SHA256
[my_ssl]
system_default = my_defaults
[my_defaults]
CipherString = {ONE_CIPHER}
Ciphersuites =
"""


@pytest.fixture
def openssl(leading, policy):
    """Runs openssl protected, with more in the environment of "popcorn run"."""
    leading.lab.add("openssl")

    def run(*arguments, environment=(), before=()):
        command = protected(policy, *before, "openssl", *arguments)
        return leading.run("env", *environment, *command).stdout

    return run


def providers(openssl, **options):
    lines = openssl("list", "-providers", **options).splitlines()
    return {line.strip() for line in lines if ":" not in line}


def assert_settings_apply(openssl, **options):
    assert providers(openssl, **options) == {"default", "legacy", "popcorn"}
    assert openssl("ciphers", **options) == f"{ONE_CIPHER}\n"
    assert len(openssl("rand", "-hex", "16", **options)) == 33


@matrix(sample=0)
@pytest.mark.parametrize("provider", [True, False], ids=["provider", "control"])
def test_tls_needs_the_provider(request, leading, policy, openssl, tmp_path, provider):
    lab = leading.lab
    leading.write("/tmp/key.pem", certificate(tmp_path, "ec", lab.address))
    if not provider:
        for node in lab:
            node.run("mv", PRELOAD, f"{PRELOAD}.off")
            request.addfinalizer(lambda node=node: node.run("mv", f"{PRELOAD}.off", PRELOAD))
    serve = ["openssl", "s_server", "-www", "-naccept", "1", "-port", PORT, "-cert", "/tmp/key.pem"]
    server = leading.spawn(*protected(policy, "env", "-i", *serve), port=PORT)

    url = f"https://{lab.address}:{PORT}/"
    client = lab.client("curl", "-sS", "--cacert", tmp_path / "trusted.pem", url, check=False)
    if provider:
        assert "TLSv1.3" in client.stdout, client.stderr
        assert server.wait() == 0
    else:
        assert client.returncode and not client.stdout
        assert server.wait() == 120
        (event,) = leading.events.take()
        assert (event["kind"], event["syscall"]) == ("divergence", "write")


@matrix(sample=0)
def test_callers_settings_are_kept(leading, openssl):
    leading.write("/tmp/my settings.cnf", SETTINGS)
    assert_settings_apply(openssl, environment=["OPENSSL_CONF=/tmp/my settings.cnf"])


@matrix(sample=None)
def test_systems_settings_are_kept(leading, openssl):
    assert providers(openssl) == {"default", "popcorn"}
    original = leading.read(SYSTEM_CONF)
    leading.write(SYSTEM_CONF, SETTINGS)
    try:
        assert_settings_apply(openssl)
        assert_settings_apply(openssl, before=["env", "-i"])
    finally:
        leading.write(SYSTEM_CONF, original)


@matrix(sample=None)
@pytest.mark.parametrize("name", ["", "/missing", "/usr/lib/popcorn/openssl.cnf"])
def test_no_settings(openssl, name):
    options = {"environment": [f"OPENSSL_CONF={name}"]}
    assert providers(openssl, **options) == {"default", "popcorn"}
    assert openssl("rand", "-hex", "16", **options) != openssl("rand", "-hex", "16", **options)


@matrix(sample=None)
@pytest.mark.parametrize("key", ["rsa:1024", "ed25519", "P-256", "P-384", "P-521"])
def test_making_a_certificate(openssl, key):
    """This also reads the [req] section of the system's file."""
    kind = ["ec", "-pkeyopt", f"ec_paramgen_curve:{key}"] if key.startswith("P-") else [key]
    text = openssl("req", "-x509", "-nodes", "-keyout", "-", "-subj", "/CN=a", "-newkey", *kind)
    context = ssl.create_default_context(cadata=text[text.index("-----BEGIN CERTIFICATE") :])
    assert context.cert_store_stats()["x509_ca"] == 1


@matrix(sample=0)
def test_set_id_program(leading, policy, openssl):
    for node in leading.lab:
        node.run("install -m 4755 -o nobody /usr/bin/openssl /usr/bin/openssl-set-id")
    leading.write("/tmp/settings.cnf", SETTINGS)
    command = ["env", "OPENSSL_CONF=/tmp/settings.cnf", *protected(policy, "openssl-set-id")]
    # The caller's settings, which would load another provider, are ignored as they must be.
    assert "legacy" not in leading.run(*command, "list", "-providers").stdout
    assert len({leading.run(*command, "rand", "-hex", "16").stdout for _ in range(2)}) == 2
    # The loader puts a device behind each standard descriptor that is closed.
    closed = protected(policy, "sh", "-c", "exec openssl-set-id rand -hex 16 <&- 2>&-")
    assert len(bytes.fromhex(leading.run(*closed).stdout)) == 16


@matrix(sample=None)
def test_keys_after_blinding(leading, policy):
    """ARM64 alone draws numbers of a key's size between the keys."""
    leading.lab.add("python3-cryptography")
    script = """
from cryptography.hazmat.primitives.asymmetric import ec
keys = [ec.generate_private_key(curve()) for curve in (ec.SECP521R1, ec.SECP224R1) * 4]
print(*(key.private_numbers().private_value for key in keys))
"""
    assert len(set(leading.run(*protected(policy, "python3", "-c", script)).stdout.split())) == 8


@matrix(sample=None)
def test_the_systems_preloads_and_the_environment_stay(leading, policy):
    assert leading.run(*protected(policy, "env")).stdout == leading.run("env", "--").stdout
    script = 'test "$(grep -c libresolv /proc/$$/maps)" -gt 0'
    for node in leading.lab:
        node.write("/etc/ld.so.preload", "libresolv.so.2")
    try:
        leading.run(*protected(policy, "sh", "-c", script))
    finally:
        for node in leading.lab:
            node.errand("rm", "/etc/ld.so.preload")
