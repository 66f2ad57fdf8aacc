"""faster-paddle, the quickest PP-OCR package that we found. It has its own environment, and gives no PDF."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

import pymupdf

_SERVER = """
import json, sys
from faster_paddle import OcrEngine
engine = OcrEngine(model_size=sys.argv[1])
for line in sys.stdin:
    pictures = [open(file, "rb").read() for file in json.loads(line)]
    print(json.dumps([each["text"] for each in engine.ocr_batch(pictures)]), flush=True)
"""


def pictures_of(files, scratch):
    """Each page's own image, taken out beforehand and at no cost to the peer."""
    pictures = []
    for file in files:
        with pymupdf.open(file) as pdf:
            for page in pdf:
                pictures.append(str(scratch / f"{file.stem}-{page.number}.png"))
                picture = pymupdf.Pixmap(pdf, page.get_images()[0][0])
                picture.save(pictures[-1])
    return pictures


@contextmanager
def warm_peer(size):
    command = [os.environ["PEER_PYTHON"], "-c", _SERVER, size]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def run(pictures):
            started = time.perf_counter()
            print(json.dumps(pictures), file=server.stdin, flush=True)
            texts = json.loads(server.stdout.readline())
            return time.perf_counter() - started, texts

        yield run
