import argparse
import json
import tempfile
from pathlib import Path

from benchmarks import burst, calls, core, everyday, forms, growth, packets, rival, scaling, search, takeover

PARTS = {
    part.__name__.rpartition(".")[2]: part.measure
    for part in (rival, forms, burst, everyday, calls, search, scaling, core, growth, packets, takeover)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/benchmark")
    parser.add_argument("corpus", type=Path, help="a folder of one-page scans, NAME.pdf with its text in NAME.gt.txt")
    parser.add_argument(
        "--forms", type=Path, help="filled forms, with their blanks in blanks/; the default is ../forms"
    )
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated; the default is all parts")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--events", type=int, default=1_000_000, help="in the partition that `takeover` takes over")
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"), help="gets PART.json, and the plot")
    chosen = parser.parse_args()
    chosen.forms = chosen.forms or chosen.corpus.parent / "forms"
    chosen.out.mkdir(parents=True, exist_ok=True)
    for name in chosen.only or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            figures = PARTS[name](chosen, Path(scratch))
        (chosen.out / f"{name}.json").write_text(text := json.dumps(figures, indent=1))
        print(name, text, flush=True)
