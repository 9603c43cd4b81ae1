"""Benchmarks `trace --all` against `check --all` and ripgrep, and its scaling with the test result count."""

from pathlib import Path

from harness import BenchmarkContext, Repository, format_milliseconds, format_ratio, print_table

CITATION_PATTERN = r"(FR|NFR|SC|AC|US|R)-?[0-9]|Requirements?:? |Scenario:"
TESTS_PER_FILE = 100


def create_repository_with_test_results(context: BenchmarkContext, count: int) -> Repository:
    """Creates `count` tests with results, half pytest and half Vitest. One test in ten cites a requirement."""
    repository = context.create_repository(f"results-{count}")
    requirements = "".join(f"- **FR-{number}**: It MUST hold.\n" for number in range(1, 101))
    repository.write_file(".specify/memory/constitution.md", "")
    repository.write_file("specs/001-many/spec.md", f"## Requirements\n\n{requirements}")
    cases = []
    for file_index in range(count // TESTS_PER_FILE // 2):
        python_source, typescript_source = "import os\n", "import x from 'x';\n"
        for test_index in range(TESTS_PER_FILE):
            citation = "" if test_index % 10 else f"FR-{(file_index + test_index) % 100 + 1}"
            python_source += f"\ndef test_keeps_hold_{test_index}():\n    assert keep({test_index})  # {citation}\n"
            typescript_source += (
                f"\nit('keeps hold {test_index}', () => {{\n  keep({test_index}); // {citation}\n}});\n"
            )
            cases.append(
                f'<testcase classname="tests.test_part_{file_index}" name="test_keeps_hold_{test_index}" time="0.01"/>'
            )
            cases.append(
                f'<testcase classname="web/part{file_index}.test.ts" name="keeps hold {test_index}" time="0.01"/>'
            )
        repository.write_file(f"tests/test_part_{file_index}.py", python_source)
        repository.write_file(f"web/part{file_index}.test.ts", typescript_source)
    repository.write_file("results.xml", "\n".join(["<testsuite>", *cases, "</testsuite>"]))
    return repository


def benchmark_traceability(context: BenchmarkContext) -> None:
    the_loop, rows = context.programs.the_loop, []
    for repository in context.list_full_repositories():
        trace_ms = repository.measure_milliseconds([the_loop, "trace", "--all"], "citation(s) in tests")
        check_ms = repository.measure_milliseconds([the_loop, "check", "--all"], "work items satisfied")
        ripgrep_ms = repository.measure_milliseconds(["rg", "--line-number", CITATION_PATTERN, "."])
        rows.append(
            [
                repository.root.name,
                format_milliseconds(trace_ms),
                format_milliseconds(check_ms),
                format_milliseconds(ripgrep_ms),
                format_ratio(trace_ms / (check_ms + ripgrep_ms)),
            ]
        )
    print_table(["Repository", "`trace --all`", "`check --all`", "ripgrep", "`trace` over their sum"], rows)

    command: list[str | Path] = [the_loop, "trace", "--all", "--test-results", "results.xml"]
    repositories = [create_repository_with_test_results(context, count) for count in (10_000, 100_000)]
    small_ms, large_ms = (repository.measure_milliseconds(command, "proof: 100 passed") for repository in repositories)
    print_table(
        ["`trace --all`", "10,000", "100,000", "Growth", "Peak memory then"],
        [
            [
                "Tests with results",
                format_milliseconds(small_ms),
                format_milliseconds(large_ms),
                format_ratio(large_ms / small_ms),
                f"{repositories[1].measure_peak_megabytes(command):.0f} MB",
            ]
        ],
    )
