"""Witnesses for the tests: `paperseal witness` in a process of its own, and lists of them."""

import subprocess

from paperseal.infra.runtime.home import write_atomically
from paperseal.tools.witness.folder import WitnessFolder
from tests.harness import PAPERSEAL


class OwnWitness:
    def __init__(self, folder, name, trust_file):
        self.folder, self.port, self.process = WitnessFolder(folder), 0, None
        self.key = self.cli("init", "--name", name, "--trust", trust_file).stdout.strip()

    def cli(self, command, *arguments):
        whole = [*PAPERSEAL, "witness", command, self.folder.root, *arguments]
        return subprocess.run(whole, capture_output=True, text=True, timeout=60)

    def start(self):
        command = [*PAPERSEAL, "witness", "run", self.folder.root, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().split()[-1]
        self.port = int(self.url.rpartition(":")[2])
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


def write_list(path, *witnesses, threshold=None):
    lines = [f"threshold = {threshold}"] if threshold else []
    lines += [f'[[witness]]\nkey = "{each.key}"\nurl = "{each.url}"' for each in witnesses]
    write_atomically(path, "\n".join(lines).encode())
    return path
