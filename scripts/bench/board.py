"""Benchmarks the board commands against Spec Kitty on a mission with three work packages."""

import json
from pathlib import Path

from harness import BenchmarkContext, Repository, format_milliseconds, format_ratio, print_table

PACKAGE_IDS = ["WP01", "WP02", "WP03"]


def write_packages(repository: Repository, item: Path) -> None:
    for package_id in PACKAGE_IDS:
        dependency = "WP01" if package_id == "WP03" else ""
        fields = (
            f"work_package_id: {package_id}\ntitle: Part\ndependencies: [{dependency}]\nsubtasks: [T0{package_id[2:]}]"
        )
        ownership_fields = (
            f"execution_mode: code_change\nowned_files: [src/{package_id}/**]\nauthoritative_surface: src/{package_id}/"
        )
        repository.write_file(
            item / f"tasks/{package_id}-part.md", f"---\n{fields}\n{ownership_fields}\n---\n\nWrite it.\n"
        )


def implement_package(repository: Repository, the_loop: Path, mission: str, package_id: str) -> None:
    """Claims work package `package_id`, commits its code and completes its subtask, but does not submit it."""
    assignment = json.loads(repository.run_checked(the_loop, "implement", package_id, "--mission", mission, "--json"))
    lane = Repository(Path(assignment["workspace_path"]), repository.environment)
    lane.write_file(f"src/{package_id}/value.txt", package_id)
    lane.commit()
    repository.run_checked(the_loop, "mark-status", f"T0{package_id[2:]}", "--mission", mission)


def approve_package(repository: Repository, the_loop: Path, mission: str, package_id: str) -> None:
    for step in (["move-task", "--to=for_review"], ["review"], ["move-task", "--to=approved"]):
        repository.run_checked(the_loop, *step, package_id, "--mission", mission)


def benchmark_board(context: BenchmarkContext) -> None:
    the_loop, spec_kitty = context.programs.the_loop, context.programs.spec_kitty
    repository = context.create_repository("board")
    repository.run_checked("git", "init", "--initial-branch=work")
    repository.run_checked(spec_kitty, "init", "--ai", "claude", "--non-interactive")
    repository.commit()
    repository.run_checked(spec_kitty, "agent", "mission", "create", "demo", "--topology", "lanes", "--json")
    item = next(repository.root.glob("kitty-specs/demo-*"))
    for file in ["spec.md", "plan.md", "tasks.md"]:
        repository.write_file(item / file, "# Demo\n\nThree values are kept.\n")
    write_packages(repository, item)
    repository.commit()
    repository.run_checked(the_loop, "finalize-tasks")
    rows = []

    def compare_command(label: str, arguments: list[str], expected_output: str) -> None:
        reset_command = repository.create_snapshot()
        per_run_reset_command = "" if label in ("status", "next") else reset_command
        durations = [
            repository.measure_milliseconds(
                [program, *arguments, "--mission", item.name], expected_output, per_run_reset_command
            )
            for program in (the_loop, spec_kitty)
        ]
        repository.run_checked("sh", "-c", reset_command)
        rows.append(
            [
                f"`{label}`",
                format_milliseconds(durations[0]),
                format_milliseconds(durations[1]),
                format_ratio(durations[1] / durations[0]),
            ]
        )

    implement_package(repository, the_loop, item.name, "WP01")
    compare_command("status", ["agent", "tasks", "status", "--json"], "in_progress")
    compare_command("next", ["next", "--json"], "implement")
    compare_command("move-task", ["agent", "tasks", "move-task", "WP01", "--to=for_review", "--json"], "for_review")
    for package_id in PACKAGE_IDS:
        if package_id != "WP01":
            implement_package(repository, the_loop, item.name, package_id)
        approve_package(repository, the_loop, item.name, package_id)
    compare_command("merge", ["merge", "--yes"], "merged")
    print_table(["Three packages", "the-loop", "Spec Kitty", "Faster by"], rows)
