# SPDX-License-Identifier: GPL-2.0
"""memcached with four worker threads, and pymemcache as its client."""

from pymemcache.client.base import Client as Connection

from . import server

PORT = 11311
SIZES = (1, 100, 1000, 20_000, 100_000)


class Client(server.Client):
    """Checks the server against a dictionary. No two clients share a key."""

    def round(self, number):
        cache = Connection(
            (self.address, PORT),
            timeout=server.PATIENCE,
            no_delay=True,
            default_noreply=False,
            key_prefix=f"{self.index}:",
        )
        keys = [f"key{at}" for at in range(6)]
        model = {key: self.random.randbytes(self.random.choice(SIZES)) for key in keys}
        assert cache.set_many(model, expire=3600) == []
        for _ in range(20):
            self.step(cache, model, self.random.choice(keys))
        assert cache.get_many(keys) == model

        assert cache.set("count", number)
        assert cache.incr("count", 7) == number + 7
        assert cache.decr("count", 2) == number + 5
        assert cache.set("expired", b"x", expire=-1)
        assert cache.get("expired") is None
        assert cache.stats()[b"threads"] == 4
        cache.close()

    def step(self, cache, model, key):
        value = self.random.randbytes(self.random.choice(SIZES[:3]))
        exists = key in model
        match self.random.choice(("get", "get", "add", "append", "cas", "touch", "delete")):
            case "get":
                assert cache.get(key) == model.get(key)
            case "add":
                assert cache.add(key, value) != exists
                model.setdefault(key, value)
            case "append" if exists:
                assert cache.append(key, value)
                model[key] += value
            case "cas" if exists:
                _, version = cache.gets(key)
                assert cache.cas(key, value, version)
                assert not cache.cas(key, b"stale", version)
                model[key] = value
            case "touch":
                assert cache.touch(key, 3600) == exists
            case "delete":
                assert cache.delete(key) == exists
                model.pop(key, None)


class Memcached(server.Server):
    name = command = "memcached"
    packages = ("memcached",)
    port = PORT
    clients = 4
    daemonises = False
    Client = Client

    def argv(self):
        return ["memcached", "--user=nobody", "--threads=4", f"--port={PORT}"]
