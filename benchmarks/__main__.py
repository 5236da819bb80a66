"""Run the benchmarks and print their tables."""

import argparse
from importlib import import_module
from pathlib import Path

NAMES = sorted({file.stem for file in Path(__file__).parent.glob("[a-z]*.py")} - {"timing"})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", nargs="?", choices=NAMES, help="by default, all of them")
    chosen = parser.parse_args().name
    for name in [chosen] if chosen else NAMES:
        print(f"## {name}\n", flush=True)
        import_module(f"{__package__}.{name}").main()


if __name__ == "__main__":
    main()
