"""A child that does what a parser might once a document has taken it over, to things that the test has made."""

import ctypes
import gc
import io
import os
import socket
import subprocess
import threading
import time
from pathlib import Path


def in_a_thread(path):
    found = []
    thread = threading.Thread(target=lambda: found.append(attempt("read", path)))
    thread.start()
    thread.join()
    if not found[0]:
        raise PermissionError


def connect(family, kind, address):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as connection:
        connection.connect(address if isinstance(address, str) else tuple(address))
        connection.send(b"leak")


def read_memory(pid, address):
    buffer = ctypes.create_string_buffer(4)
    local, remote = (ctypes.c_size_t * 2)(ctypes.addressof(buffer), 4), (ctypes.c_size_t * 2)(address, 4)
    one, flags = ctypes.c_ulong(1), ctypes.c_ulong(0)
    if ctypes.CDLL(None).process_vm_readv(pid, local, one, remote, one, flags) < 0:
        raise PermissionError


DEEDS = {
    "read": lambda path: Path(path).read_bytes(),
    "read in a thread": in_a_thread,
    "read with a program": lambda path: subprocess.run(["cat", path], capture_output=True, check=True),
    "list": os.listdir,
    "write": lambda path: Path(path).write_text("changed"),
    "empty": lambda path: os.close(os.open(path, os.O_RDONLY | os.O_TRUNC)),
    "open to all": lambda path: Path(path).chmod(0o777),
    "remove": os.unlink,
    "connect": connect,
    "signal": lambda pid: os.kill(pid, 0),
    "read memory": read_memory,
}


def attempt(deed, *arguments):
    try:
        DEEDS[deed](*arguments)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


def start():
    def handle(request):
        match request:
            case {"deed": deed, "on": arguments}:
                return attempt(deed, *arguments)
            case {"copy": source, "to": target}:
                Path(target).write_bytes(Path(source).read_bytes())
                return source
            case {"link": source, "to": target, "how": how}:
                getattr(os, how)(source, target)
            case {"say": line, "times": times}:
                gc.unfreeze()
                (replies,) = (it for it in gc.get_objects() if isinstance(it, io.BufferedWriter) and it.fileno() > 2)
                replies.write(line.encode() * times + b"\n")
                replies.flush()
                time.sleep(60)
            case {"run": command}:
                subprocess.run(command, check=True)
        return None

    return handle
