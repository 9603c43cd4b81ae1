"""Benchmarks real work items against the Python gate, rumdl, OpenSpec and the parse-only baseline (`floor`)."""

import json
import shutil
from pathlib import Path

from harness import BenchmarkContext, Repository, format_milliseconds, format_ratio, print_table

SPECS_DIRECTORY = Path("docs/specs")
BASELINE_COLUMNS = ["Faster by", "Floor", "Ours over that"]


def create_corpus_repository(context: BenchmarkContext, copy_count: int) -> Repository:
    repository = context.create_repository(f"times-{copy_count}")
    for item in (context.corpora / "the-loop" / SPECS_DIRECTORY).glob("*/"):
        for copy_index in range(copy_count):
            directory = repository.root / SPECS_DIRECTORY / (item.name + (f"-copy{copy_index}" if copy_index else ""))
            directory.mkdir(parents=True)
            for file in item.glob("*.md"):
                shutil.copyfile(file, directory / file.name)
    return repository.init_git_and_branch()


def list_items_by_size(repository: Repository) -> list[Path]:
    return sorted(
        (repository.root / SPECS_DIRECTORY).iterdir(),
        key=lambda item: sum(file.stat().st_size for file in item.iterdir()),
    )


def format_comparison_row(label: str, the_loop_ms: float, peer_ms: float, baseline_ms: float) -> list[str]:
    return [
        label,
        format_milliseconds(the_loop_ms),
        format_milliseconds(peer_ms),
        format_ratio(peer_ms / the_loop_ms),
        format_milliseconds(baseline_ms),
        format_ratio(the_loop_ms / baseline_ms),
    ]


def benchmark_gate(context: BenchmarkContext) -> None:
    programs, the_loop = context.programs, context.programs.the_loop
    original_corpus, tenfold_corpus = create_corpus_repository(context, 1), create_corpus_repository(context, 10)
    items = list_items_by_size(original_corpus)
    median_item = items[len(items) // 2]

    rows, python_gate_ms = [], {}
    for size, item in [("Smallest", items[0]), ("Median", median_item), ("Largest", items[-1])]:
        the_loop_ms = original_corpus.measure_milliseconds([the_loop, "check", item.name], item.name)
        python_gate_ms[item] = original_corpus.measure_milliseconds(
            [programs.python_gate, "check", item.name, "--recompute"], item.name
        )
        rows.append(
            format_comparison_row(
                f"{size} ({item.name})",
                the_loop_ms,
                python_gate_ms[item],
                original_corpus.measure_milliseconds([programs.baseline, item]),
            )
        )
    print_table(["`check ITEM`", "the-loop", "Python gate", *BASELINE_COLUMNS], rows)

    rows = []
    check_all_command: list[str | Path] = [the_loop, "check", "--all"]
    for repository in (original_corpus, tenfold_corpus):
        row = format_comparison_row(
            f"{len(list_items_by_size(repository))} items",
            repository.measure_milliseconds(check_all_command, "work items satisfied"),
            repository.measure_milliseconds([programs.rumdl, "check", "--no-cache", "--silent", SPECS_DIRECTORY]),
            repository.measure_milliseconds([programs.baseline, *list_items_by_size(repository)]),
        )
        rows.append([*row, f"{repository.measure_peak_megabytes(check_all_command):.0f} MB"])
    print_table(["`check --all`", "the-loop", "rumdl", *BASELINE_COLUMNS, "Peak memory"], rows)

    formats = ["json", "github", "sarif", "junit", "markdown", "html"]
    cells = [
        format_milliseconds(original_corpus.measure_milliseconds([*check_all_command, "--format", name]))
        for name in formats
    ]
    print_table(["`check --all --format`", *formats], [[f"{len(items)} items", *cells]])

    rows = []
    for repository in (original_corpus, tenfold_corpus):
        with min((repository.root / SPECS_DIRECTORY / median_item.name).iterdir()).open("a") as artifact:
            artifact.write("\nOne more line.\n")
        repository.commit()
        duration_ms = repository.measure_milliseconds([the_loop, "gate", "--base", "main"], "1 work item(s) evaluated")
        stop_hook_ms = repository.measure_milliseconds([the_loop, "stop-hook"])
        rows.append(
            [
                f"{len(list_items_by_size(repository))} items",
                format_milliseconds(duration_ms),
                format_ratio(python_gate_ms[median_item] / duration_ms),
                format_milliseconds(stop_hook_ms),
            ]
        )
    print_table(["One item changed", "`gate`", "Faster than one Python `check` by", "`stop-hook`"], rows)

    repository_with_item_variable = Repository(
        original_corpus.root, {**original_corpus.environment, "THE_LOOP_WORK_ITEM": median_item.name}
    )
    cells = [
        format_milliseconds(repository_with_item_variable.measure_milliseconds([the_loop, *arguments]))
        for arguments in (["check", "--fail-on=block"], ["stop-hook"])
    ]
    print_table(["`THE_LOOP_WORK_ITEM`", "`check`", "`stop-hook`"], [[median_item.name, *cells]])


def benchmark_layouts(context: BenchmarkContext) -> None:
    rows = []
    for name in ["spec-kit", "kiro", "openspec", "spec-kitty"]:
        repository = context.create_repository(name, context.corpora / name)
        the_loop_ms = repository.measure_milliseconds(
            [context.programs.the_loop, "check", "--all"], "work items satisfied"
        )
        rumdl_ms = repository.measure_milliseconds(
            [context.programs.rumdl, "check", "--no-cache", "--silent", *repository.root.rglob("*.md")]
        )
        rows.append(
            [
                name,
                format_milliseconds(the_loop_ms),
                format_milliseconds(rumdl_ms),
                format_ratio(rumdl_ms / the_loop_ms),
                "",
                "",
            ]
        )
        if name == "openspec":
            openspec_ms = repository.measure_milliseconds(
                [context.programs.openspec, "validate", "--all", "--json"], '"valid"'
            )
            rows[-1][-2:] = [format_milliseconds(openspec_ms), format_ratio(openspec_ms / the_loop_ms)]
    print_table(["`check --all`", "the-loop", "rumdl", "Faster by", "`openspec validate --all`", "Faster by"], rows)


def benchmark_item_lookup(context: BenchmarkContext) -> None:
    """Benchmarks `check` on one Spec Kit item: standalone, with settings, and in a monorepo member."""
    the_loop, corpus, item = context.programs.the_loop, context.corpora / "spec-kit", "001-usah-jersey-roster-export"
    standalone, configured = context.create_repository("alone", corpus), context.create_repository("tailored", corpus)
    hook = "{hook: validate-artifacts, with: {sections: [Summary]}}"
    settings = ["rules: {trace-uncovered: off}", "gate: {complete: true}", "graphs:", "  spec-kit:"]
    configured.write_file(
        ".the-loop/settings.yaml", "\n".join([*settings, f"    nodes: [{{id: plan, exit: [{hook}]}}]"])
    )
    monorepo, member = context.create_repository("monorepo"), context.create_repository("monorepo/apps/web", corpus)
    for number in range(100_000):
        monorepo.write_file(f"packages/p{number // 1000}/src/m{number // 20}/f{number}.ts", "")
    for repository in (standalone, configured, monorepo):
        repository.run_checked("git", "init")
    cases = [
        ("Alone", standalone, item),
        ("With settings", configured, item),
        ("In a member, from its directory", member, item),
        ("From the root, by its path", monorepo, f"apps/web/specs/{item}"),
        ("From the root, by its name", monorepo, item),
    ]
    rows = [
        [label, f"{repository.measure_milliseconds([the_loop, 'check', name], item):.2f} ms"]
        for label, repository, name in cases
    ]
    print_table(["`check ITEM`; the monorepo has 100,000 files", "Time"], rows)


def benchmark_full_repositories(context: BenchmarkContext) -> None:
    """Benchmarks `check --all`, including member discovery, on full clones. rumdl gets only the item directories."""
    the_loop, rows = context.programs.the_loop, []
    check_all_command: list[str | Path] = [the_loop, "check", "--all"]
    for repository in context.list_full_repositories():
        items = json.loads(repository.run(*check_all_command, "--json").stdout)
        rumdl_command: list[str | Path] = [context.programs.rumdl, "check", "--no-cache", "--no-config", "--silent"]
        duration_ms = repository.measure_milliseconds(check_all_command, "work items satisfied")
        rumdl_ms = repository.measure_milliseconds([*rumdl_command, *(item["path"] for item in items)])
        rows.append(
            [
                repository.root.name,
                str(len(items)),
                format_milliseconds(duration_ms),
                format_milliseconds(rumdl_ms),
                format_ratio(rumdl_ms / duration_ms),
            ]
        )
    print_table(["`check --all`", "Items", "the-loop", "rumdl", "Faster by"], rows)
