"""Benchmarks the overhead of the spec diff in `gate`, and the scaling of `diff`."""

import random
import re
from pathlib import Path

from harness import BenchmarkContext, Repository, format_milliseconds, format_ratio, print_table

# One real item per layout: (corpus, item directory, requirements file, design file). The diff ignores the design file.
ITEMS = [
    ("the-loop", "docs/specs/issue-104", "bugfix.md", "design.md"),
    ("spec-kit", "specs/007-association-operations", "spec.md", "plan.md"),
    ("kiro", ".kiro/specs/photo-albums-en", "requirements.md", "design.md"),
]


def create_reworded_repository(context: BenchmarkContext, count: int) -> Repository:
    """Creates `count` requirements, then commits a change that rewords and renumbers each one."""
    rng = random.Random(count)
    vocabulary = ["".join(rng.choices("aeiklmnoprstu", k=7)) for _ in range(2000)]
    zipf_weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    texts = [rng.choices(vocabulary, zipf_weights, k=16) for _ in range(count)]
    repository = context.create_repository(f"reworded-{count}")

    def write_spec() -> None:
        lines = [f"- **FR-{number}**: It MUST {' '.join(words)}.\n" for number, words in enumerate(texts, 1)]
        repository.write_file("specs/001-many/spec.md", "## Requirements\n\n" + "".join(lines))

    repository.write_file(".specify/memory/constitution.md", "")
    write_spec()
    repository.init_git_and_branch()
    rng.shuffle(texts)
    for words in texts:
        words[rng.randrange(len(words))] = "otherwise"
    write_spec()
    repository.commit()
    return repository


def benchmark_diff(context: BenchmarkContext) -> None:
    gate_command: list[str | Path] = [context.programs.the_loop, "gate", "--base", "main"]
    rows = []
    for corpus, directory, requirements, design in ITEMS:
        repository = context.create_repository(f"diff-{corpus}", context.corpora / corpus).init_git_and_branch()

        def measure_with_edits(
            edits: dict[str, tuple[str, str]], expected_output: str, repository: Repository, item: str
        ) -> list[float]:
            repository.run_checked("git", "reset", "--hard", "main")
            for name, (old, new) in edits.items():
                text = (repository.root / item / name).read_text()
                repository.write_file(f"{item}/{name}", re.sub(old, new, text, count=3))
            repository.commit()
            # `stop-hook` runs the gate without scanning for the tests of reworded requirements.
            return [
                repository.measure_milliseconds([context.programs.the_loop, "stop-hook"]),
                repository.measure_milliseconds(gate_command, expected_output),
            ]

        design_edit_ms = measure_with_edits(
            {design: (r"\Z", "\nOne more line.\n")}, "work item(s) evaluated", repository, directory
        )
        edits = {requirements: (r"(?i)(shall|must) ", r"\1 always "), "tasks.md": (r"- \[.\] (\S+)", r"- [x] \1 now")}
        spec_edit_ms = measure_with_edits(edits, "reworded", repository, directory)
        overheads = [f"{after / before - 1:+.0%}" for before, after in zip(design_edit_ms, spec_edit_ms, strict=True)]
        rows.append(
            [
                Path(directory).name,
                format_milliseconds(design_edit_ms[1]),
                format_milliseconds(spec_edit_ms[1]),
                *overheads,
            ]
        )
    header = ["The design is edited", "Requirements and tasks are edited", "The diff adds", "With the search for tests"]
    print_table(["`gate`", *header], rows)

    command: list[str | Path] = [context.programs.the_loop, "diff", "--base", "main"]
    small_ms, large_ms = (
        create_reworded_repository(context, count).measure_milliseconds(command, f"{count} requirements reworded\n")
        for count in (1000, 10_000)
    )
    print_table(
        ["`diff`", "1,000", "10,000", "Growth"],
        [
            [
                "Requirements, each reworded and renumbered",
                format_milliseconds(small_ms),
                format_milliseconds(large_ms),
                format_ratio(large_ms / small_ms),
            ]
        ],
    )
