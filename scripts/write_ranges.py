#!/usr/bin/env python3
"""Measures how far each channel of the pinned recognisers reaches on made-up lines, for running them in 8 bits.

Run it when a recogniser's pin changes, or the choice of layers in documents/ocr/quantise.py.
"""

import random
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pymupdf

from paperseal.documents.ocr.common_words import COMMON_WORDS
from paperseal.documents.ocr.graphs import openvino, opset13
from paperseal.documents.ocr.models import RECOGNISER, TINY
from paperseal.documents.ocr.networks import HEIGHT, Networks
from paperseal.documents.ocr.quantise import RANGES_FILE, wide_layers

MODELS = Path(__file__).parents[1] / ".venv" / "models"
FONTS = "helv", "tiro", "cour", "hebo", "tibo", "cobo", "tiit"
LINES, WIDTH = 84, 320


def main() -> None:
    networks = Networks(MODELS)
    ranges = {}
    for folder in (MODELS, MODELS / TINY):
        seen = measured(networks.graph(folder, "latin")[0])
        reach = seen[:, 0].min(axis=0), seen[:, 1].mean(axis=0), seen[:, 2].max(axis=0)
        ranges[networks.named(folder / RECOGNISER).sha256] = np.array(reach, np.float16)
    np.savez_compressed(RANGES_FILE, **ranges)


def measured(recogniser: Any) -> Any:
    """For each line, the least, mean and greatest value of each channel."""
    inputs = [layer.input_value(0) for layer in wide_layers(recogniser)]
    probes = [
        opset13.concat([reduce(each, np.array([0, 2, 3])) for each in inputs], 0)
        for reduce in (opset13.reduce_min, opset13.reduce_mean, opset13.reduce_max)
    ]
    model = openvino.Model(probes, recogniser.get_parameters())
    probe = openvino.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1})
    return np.array([probe([line[None, None]]).to_tuple() for line in lines()])


def lines() -> Iterator[Any]:
    """Sharp, coarse, grainy and faxed, with the rules and the grey padding that real lines have."""
    choose, grain = random.Random(0), np.random.default_rng(0)
    for number in range(LINES):
        page = pymupdf.open().new_page(width=WIDTH, height=HEIGHT)
        size = choose.uniform(26, 38)
        page.insert_text((4, HEIGHT / 2 + 0.3 * size), text(choose), fontsize=size, fontname=FONTS[number % len(FONTS)])
        line = np.frombuffer(page.get_pixmap(colorspace="gray").samples, np.uint8).reshape(HEIGHT, WIDTH).copy()
        if choose.random() < 0.2:
            line[HEIGHT // 2 + 13 :][:2] = 0
        shrink = 1 / (1 + number % 4)
        coarse = cv2.resize(line, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        coarse = np.clip(coarse + grain.normal(0, 12 * (number % 3), coarse.shape), 0, 255).astype(np.uint8)
        worn = cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
        if number % 5 == 2:
            worn = cv2.threshold(worn, 170, 255, cv2.THRESH_BINARY)[1]
        if choose.random() < 0.5:
            worn[:, choose.randrange(40, WIDTH) :][:, : choose.choice((16, 64))] = 128
        yield worn


def text(choose: random.Random) -> str:
    words = choose.sample(sorted(COMMON_WORDS), 3)
    signs = string.digits * 2 + ".,-/:()$%@#&", string.ascii_letters + "éñüÉøç"
    words += ["".join(choose.choices(each, k=5)) for each in signs]
    choose.shuffle(words)
    return choose.choice((str, str, str.title, str.upper))(" ".join(words))


if __name__ == "__main__":
    main()
