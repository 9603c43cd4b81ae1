"""Benchmark the-loop and the peer tools in one run, and print the tables of docs/performance.md.

Needs cargo, git, npm, hyperfine, ripgrep and GNU time.
"""

import argparse
import tempfile
from pathlib import Path

from board import benchmark_board
from corpora import benchmark_full_repositories, benchmark_gate, benchmark_item_lookup, benchmark_layouts
from diff import benchmark_diff
from generated import benchmark_commands, benchmark_large_changes, benchmark_scaling
from harness import BenchmarkContext, prepare_programs
from hooks import benchmark_hooks
from traceability import benchmark_traceability

SUITES = {
    "gate": benchmark_gate,
    "diff": benchmark_diff,
    "proof": benchmark_traceability,
    "hooks": benchmark_hooks,
    "layouts": benchmark_layouts,
    "whole": benchmark_full_repositories,
    "surroundings": benchmark_item_lookup,
    "board": benchmark_board,
    "growth": benchmark_scaling,
    "large_changes": benchmark_large_changes,
    "commands": benchmark_commands,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpora",
        type=Path,
        help="directory with the the-loop, spec-kit, kiro, openspec and spec-kitty corpora (read-only)",
    )
    parser.add_argument("--whole", type=Path, help="directory of full repository clones (read-only)")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument(
        "--peers", type=Path, help="cache directory for the peer tools (default: a temporary directory)"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        temp_directory = Path(directory).resolve()
        programs = prepare_programs(temp_directory, (arguments.peers or temp_directory / "peers").resolve())
        for name in arguments.only:
            SUITES[name](
                BenchmarkContext(
                    programs, arguments.corpora.resolve(), temp_directory, arguments.whole and arguments.whole.resolve()
                )
            )


main()
