# SPDX-License-Identifier: GPL-2.0
"""The labs that the tests in one process share."""


def _key(nodes, arguments):
    return repr((tuple(nodes), sorted(arguments.items())))


# Tests in most directories use this one.
PLAIN_PAIR = _key(("arm64", "x86-64"), {})


class SharedLabs:
    """new_lab() takes the arguments of Lab, but for the directory."""

    def __init__(self, new_lab):
        self._new_lab = new_lab
        self._labs = {}
        self._directory = None

    def get(self, nodes, **arguments):
        key = _key(nodes, arguments)
        if key not in self._labs:
            self._labs[key] = self._new_lab(nodes, **arguments).up()
        return self._labs[key]

    def drop(self, lab):
        self._labs = {key: each for key, each in self._labs.items() if each is not lab}
        lab.down()

    def enter(self, directory):
        """An idle node costs 1% of a core, so a lab ends with the tests of its directory."""
        if directory != self._directory:
            self._directory = directory
            for lab in [lab for key, lab in self._labs.items() if key != PLAIN_PAIR]:
                self.drop(lab)

    def close(self):
        for lab in list(self._labs.values()):
            self.drop(lab)
