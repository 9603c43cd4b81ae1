"""Benchmarks `edit-hook` and `stop-hook` with realistic agent payloads."""

import json
from pathlib import Path

from generated import FIRST_ITEM_PATH, SAMPLE_FILES, create_repository_with_items
from harness import BenchmarkContext, format_milliseconds, print_table

CASES = [
    ("`edit-hook`, a source file", "edit-hook", Path("src/export.py"), ""),
    ("`edit-hook`, a page that is no spec", "edit-hook", Path("docs/guide.md"), ""),
    ("`edit-hook`, a spec", "edit-hook", FIRST_ITEM_PATH / "design.md", "is missing"),
    ("`stop-hook`", "stop-hook", FIRST_ITEM_PATH / "design.md", "is missing"),
]


def benchmark_hooks(context: BenchmarkContext) -> None:
    rows = [[label] for label, *_ in CASES]
    for count in (100, 10_000):
        repository = create_repository_with_items(context, "hooks", count)
        repository.run_checked(context.programs.the_loop, "init", "--agent", "codex")
        repository.init_git_and_branch().write_file(
            FIRST_ITEM_PATH / "design.md", SAMPLE_FILES["design.md"].replace("## Architecture", "## Parts")
        )
        for row, (_, hook, file, expected_output) in zip(rows, CASES, strict=True):
            if not (repository.root / file).exists():
                repository.write_file(file, "text\n")
            payload = context.temp_directory / "payload.json"
            payload.write_text(json.dumps({"tool_input": {"file_path": str(file), "content": "text\n" * 1000}}))
            row.append(
                format_milliseconds(
                    repository.measure_milliseconds([context.programs.the_loop, hook], expected_output, stdin=payload)
                )
            )
    print_table(["Hook", "100 items", "10,000 items"], rows)
