"""Benchmarks every command on generated repositories, and scaling with input size."""

import json
import re
from pathlib import Path

from board import PACKAGE_IDS, approve_package, implement_package, write_packages
from harness import PROJECT_ROOT, BenchmarkContext, Repository, format_milliseconds, format_ratio, print_table

SAMPLE_DIRECTORY = PROJECT_ROOT / "examples/docs/specs/issue-7-csv-export"
FIRST_ITEM_PATH = Path("docs/specs/item-0")
SAMPLE_FILES = {file.name: file.read_text() for file in SAMPLE_DIRECTORY.glob("*.md")}


def create_repository_with_items(context: BenchmarkContext, name: str, count: int) -> Repository:
    repository = context.create_repository(f"{name}-{count}")
    for number in range(count):
        for file, text in SAMPLE_FILES.items():
            repository.write_file(f"docs/specs/item-{number}/{file}", text)
    return repository


def create_repository_with_large_file(context: BenchmarkContext, name: str, size_bytes: int) -> Repository:
    """Creates one item whose tasks.md has about `size_bytes` bytes of citations, prose and tables."""
    repository = create_repository_with_items(context, f"{name}-{size_bytes}", 1)
    prose = re.sub(r"```.*?```", "", SAMPLE_FILES["design.md"].split("\n## ", 1)[1], flags=re.DOTALL)
    tasks = "- [x] Write the *next* part in `src/csv.rs`\n  - _Requirements: R1.1–R1.2, R2_\n" * 5
    section = f"\n## {prose}\n| Case | Result |\n|---|---|\n| No loans | A header |\n\n{tasks}"
    repository.write_file(
        FIRST_ITEM_PATH / "tasks.md", SAMPLE_FILES["tasks.md"] + section * (size_bytes // len(section.encode()))
    )
    return repository


def create_repository_with_event_log(context: BenchmarkContext, event_count: int) -> Repository:
    repository = create_repository_with_items(context, f"log-{event_count}", 1)
    with (repository.root / FIRST_ITEM_PATH / "status.events.jsonl").open("w") as log:
        for number in range(event_count):
            lanes = ["blocked", "in_progress"][:: 1 if number // 50 % 2 else -1]
            event = {
                "actor": "ana",
                "at": f"2026-01-01T00:00:00.{number:06}+00:00",
                "event_id": f"01{number:024}",
                "evidence": None,
                "execution_mode": "worktree",
                "force": False,
                "from_lane": lanes[0],
                "mission_id": "0" * 26,
                "mission_slug": FIRST_ITEM_PATH.name,
                "policy_metadata": {"agent": "ana", "shell_pid": number},
                "reason": "Waiting for the library's supplier to answer",
                "review_ref": None,
                "to_lane": lanes[1],
                "wp_id": f"WP{number % 50:02}",
            }
            log.write(json.dumps(event) + "\n")
    return repository


def benchmark_scaling(context: BenchmarkContext) -> None:
    cases = [
        (
            "`check --all`, 1,000 items",
            [create_repository_with_items(context, "growth", n) for n in (1000, 10_000)],
            "check --all",
            "satisfied",
        ),
        (
            "`check`, a 0.5 MB file",
            [create_repository_with_large_file(context, "growth", n) for n in (500_000, 5_000_000)],
            "check 0",
            "UNMET",
        ),
        (
            "`status`, 10,000 events",
            [create_repository_with_event_log(context, n) for n in (10_000, 100_000)],
            "status",
            "WP49",
        ),
    ]
    rows = []
    for label, repositories, arguments, expected_output in cases:
        command: list[str | Path] = [context.programs.the_loop, *arguments.split()]
        small_ms, large_ms = (repository.measure_milliseconds(command, expected_output) for repository in repositories)
        rows.append(
            [
                label,
                format_milliseconds(small_ms),
                format_milliseconds(large_ms),
                format_ratio(large_ms / small_ms),
                f"{repositories[1].measure_peak_megabytes(command):.0f} MB",
            ]
        )
    print_table(["Input", "Time", "With ten times as much", "Growth", "Peak memory then"], rows)


def create_renamed_repository(context: BenchmarkContext, count: int) -> Repository:
    """Renames `count` identical items: the worst case for rename detection, since every pair is a candidate."""
    repository = create_repository_with_items(context, "renamed", count).init_git_and_branch()
    for item in list((repository.root / FIRST_ITEM_PATH.parent).iterdir()):
        item.rename(item.with_name(f"{item.name}-renamed"))
    repository.commit()
    return repository


def benchmark_large_changes(context: BenchmarkContext) -> None:
    gate_command: list[str | Path] = [context.programs.the_loop, "gate", "--base=main"]
    repository = create_repository_with_items(context, "listed", 10_000).init_git_and_branch()
    repository.write_file(FIRST_ITEM_PATH / "design.md", SAMPLE_FILES["design.md"] + "\nOne more line.\n")
    repository.commit()
    git_commands = ["status --porcelain --no-renames --untracked-files=all", "diff-tree -r --name-status main HEAD"]
    gate_ms = repository.measure_milliseconds(gate_command, "1 work item(s) evaluated")
    git_ms = sum(repository.measure_milliseconds(["git", *git_command.split()]) for git_command in git_commands)
    header = ["One item changed", "`gate`", "`git status` and `git diff-tree`", "Ours over that"]
    print_table(
        header,
        [["10,000 items", format_milliseconds(gate_ms), format_milliseconds(git_ms), format_ratio(gate_ms / git_ms)]],
    )

    small_ms, large_ms = (
        create_renamed_repository(context, count).measure_milliseconds(gate_command, "moved from")
        for count in (300, 3000)
    )
    print_table(
        ["`gate`", "300", "3,000", "Growth"],
        [
            [
                "Items, each renamed",
                format_milliseconds(small_ms),
                format_milliseconds(large_ms),
                format_ratio(large_ms / small_ms),
            ]
        ],
    )


def measure_commands(repository: Repository, the_loop: Path) -> dict[str, str]:
    """Times each command in a realistic state while advancing one item from planning to merge."""
    results = {}
    mission_option = f"--mission={FIRST_ITEM_PATH.name}"

    def measure_command(label: str, command_line: str, reset_command: str = "") -> None:
        results[label] = format_milliseconds(
            repository.measure_milliseconds([the_loop, *command_line.split()], reset_command=reset_command)
        )

    def measure_mutating_command(label: str, command_line: str, extra_reset_command: str = "true") -> None:
        start_commit = repository.run_checked("git", "rev-parse", "HEAD").strip()
        measure_command(
            label, command_line, f"git reset -q --hard {start_commit} && git clean -qfd && {extra_reset_command}"
        )

    repository.init_git_and_branch().write_file(
        FIRST_ITEM_PATH / "design.md", SAMPLE_FILES["design.md"] + "\nOne more line.\n"
    )
    repository.commit()
    for command_line in [
        "check 0",
        "check --all",
        "check --all --format=html",
        "gate --base=main",
        "diff --base=main",
        "trace 0",
        "trace --all",
        "explain diagram",
        "parity",
    ]:
        measure_command(command_line.replace(" 0", "").replace(" --base=main", ""), command_line)
    measure_command("graph show", "graph show")
    measure_mutating_command("new", "new fresh")
    measure_mutating_command("approve", "approve 0 design-approval")
    measure_mutating_command("skip", "skip 0 evidence --reason=none")
    measure_mutating_command("init", "init --agent claude")
    measure_mutating_command("intake", f"intake {FIRST_ITEM_PATH}/requirements.md")
    write_packages(repository, FIRST_ITEM_PATH)
    measure_command("upgrade --dry-run", "upgrade --dry-run")
    repository.commit()
    measure_mutating_command("finalize-tasks", f"finalize-tasks {mission_option}")
    repository.run_checked(the_loop, "finalize-tasks", mission_option)
    measure_mutating_command(
        "implement", f"implement WP01 {mission_option}", "rm -rf .worktrees/*lane* && git worktree prune"
    )
    implement_package(repository, the_loop, FIRST_ITEM_PATH.name, "WP01")
    for command_line in ["status", "next", "guard", "context resolve", "materialize"]:
        measure_command(command_line, f"{command_line} {mission_option}")
    measure_command("status --all", "status --all")
    measure_command("agent shim status", "agent shim status --raw-args=0")
    measure_mutating_command("mark-status", f"mark-status T001 {mission_option}")
    measure_mutating_command("move-task", f"move-task WP01 --to=for_review {mission_option}")
    repository.run_checked(the_loop, "move-task", "WP01", "--to=for_review", mission_option)
    measure_mutating_command("review", f"review WP01 {mission_option}")
    repository.run_checked("git", "reset", "--hard", "HEAD~1")
    for name in PACKAGE_IDS:
        if name != "WP01":
            implement_package(repository, the_loop, FIRST_ITEM_PATH.name, name)
        approve_package(repository, the_loop, FIRST_ITEM_PATH.name, name)
    measure_mutating_command("merge --keep", f"merge --keep {mission_option}")
    return results


def benchmark_commands(context: BenchmarkContext) -> None:
    repositories = [
        *(create_repository_with_items(context, "commands", n) for n in (1, 100, 10_000)),
        create_repository_with_large_file(context, "commands", 5_000_000),
    ]
    columns = [measure_commands(repository, context.programs.the_loop) for repository in repositories]
    rows = [[f"`{label}`", *(column[label] for column in columns)] for label in columns[0]]
    print_table(["Command", "1 item", "100 items", "10,000 items", "A 5 MB `tasks.md`"], rows)
