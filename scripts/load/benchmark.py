"""Measures what this box can do. The status is 1 if an aim is missed."""

import argparse
import sys
from pathlib import Path

import live
import recordings
import replay
import rig

REPLAY = (replay.peer, replay.outputs, replay.models, replay.inputs, recordings.quiet, recordings.busy)
LIVE = (live.cameras, live.crowd, live.most, live.capped, live.outage, live.clips)
BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (*REPLAY, *LIVE)}


def main() -> None:
    choices = "\n".join(f"  {name:8} {benchmark.__doc__}" for name, benchmark in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        "scripts/benchmark", description=__doc__, epilog=choices, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", choices=["all", *BENCHMARKS])
    parser.add_argument("video", type=Path, nargs="?", default=rig.FIXTURE, help="what the clips are made from")
    arguments = parser.parse_args()
    if not arguments.video.is_file():
        parser.error(f"{arguments.video} is no file")

    missed = []
    for name in BENCHMARKS if arguments.name == "all" else [arguments.name]:
        print(f"\n{BENCHMARKS[name].__doc__}\n", flush=True)
        if not BENCHMARKS[name](arguments.video):
            missed.append(name)
    if missed:
        sys.exit(f"\nMissed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
