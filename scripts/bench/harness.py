"""Builds the benchmarked programs and times commands in temporary repositories."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parents[2]
PIP_PEERS = {"gate": ["the-loopy-one==20.10.2", "rumdl==0.3.5"], "kitty": ["spec-kitty-cli==3.2.7"]}
OPENSPEC_PACKAGE = "@fission-ai/openspec@1.13.2"
PEER_ENVIRONMENT = {
    "THE_LOOP_SERVICE_LOCAL": "1",
    "SPEC_KITTY_ENABLE_SAAS_SYNC": "0",
    "SPEC_KITTY_NO_UPGRADE_CHECK": "1",
    "OPENSPEC_TELEMETRY": "0",
}

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Programs:
    the_loop: Path
    baseline: Path
    python_gate: Path
    rumdl: Path
    spec_kitty: Path
    openspec: Path


@dataclass(frozen=True)
class Repository:
    root: Path
    environment: dict[str, str]

    def run(self, *command: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.root,
            env=self.environment,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )

    def run_checked(self, *command: str | Path) -> str:
        result = self.run(*command)
        if result.returncode != 0:
            sys.exit(f"{command} exited {result.returncode}:\n{result.stdout}{result.stderr}")
        return result.stdout

    def write_file(self, path: str | Path, text: str) -> None:
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def commit(self) -> None:
        self.run_checked("git", "add", "--all")
        self.run_checked("git", "commit", "--quiet", "--allow-empty", "--message=work")

    def init_git_and_branch(self) -> "Repository":
        """Commits the work tree to `main` and switches to a new branch, `change`."""
        # Backdate the files: git rehashes any file that is not older than the index ("racy git").
        for file in self.root.rglob("*"):
            os.utime(file, (0, 1e9))
        self.run_checked("git", "init", "--initial-branch=main")
        self.commit()
        self.run_checked("git", "switch", "--create", "change")
        return self

    def create_snapshot(self) -> str:
        """Copies the repository and returns a shell command that restores the copy."""
        snapshot_path = self.root.with_suffix(".saved")
        shutil.rmtree(snapshot_path, ignore_errors=True)
        self.run_checked("cp", "-a", self.root, snapshot_path)
        return f"find . -mindepth 1 -delete && cp -a {shlex.quote(str(snapshot_path))}/. . && git status && sync"

    def measure_milliseconds(
        self, command: Command, expected_output: str = "", reset_command: str = "", stdin: Path | None = None
    ) -> float:
        """Returns the median duration, after a trial run prints `expected_output`. `reset_command` follows each run."""
        trial = self.run(*command, stdin=stdin.read_text() if stdin else "")
        if (
            expected_output not in trial.stdout + trial.stderr
            or "error: " in trial.stderr
            or (reset_command and trial.returncode != 0)
        ):
            sys.exit(f"{command} exited {trial.returncode}:\n{trial.stdout[-2000:]}{trial.stderr}")
        results_path = Path(self.environment["HOME"]) / "times.json"
        run_options = (
            ["--runs=5", "--prepare", shlex.join(["sh", "-c", reset_command])]
            if reset_command
            else ["--warmup=2", "--min-runs=5"]
        )
        command_line = shlex.join(map(str, command))
        # Redirecting stdin requires a shell; hyperfine subtracts the shell's startup time.
        command_arguments = [f"{command_line} <{shlex.quote(str(stdin))}"] if stdin else ["-N", command_line]
        self.run_checked("hyperfine", "-i", *run_options, "--export-json", results_path, *command_arguments)
        self.run_checked("sh", "-c", reset_command)
        return float(json.loads(results_path.read_text())["results"][0]["median"]) * 1000

    def measure_peak_megabytes(self, command: Command) -> float:
        return int(self.run("time", "--format=%M", *command).stderr.split()[-1]) * 1024 / 1e6


@dataclass(frozen=True)
class BenchmarkContext:
    programs: Programs
    corpora: Path
    temp_directory: Path
    clones_directory: Path | None

    def list_full_repositories(self) -> list[Repository]:
        """Returns the clones without copying them. Use only with read-only commands."""
        clones = (
            sorted(self.clones_directory.glob("*/"), key=lambda clone: clone.name.lower())
            if self.clones_directory
            else []
        )
        return [replace(self.create_repository("none"), root=clone) for clone in clones]

    def create_repository(self, name: str, source_directory: Path | None = None) -> Repository:
        root = self.temp_directory / name
        if source_directory:
            shutil.copytree(source_directory, root, copy_function=shutil.copyfile)
            subprocess.run(["chmod", "-R", "u+w", root], check=True)
        root.mkdir(exist_ok=True)
        (self.temp_directory / ".gitconfig").write_text(
            "[user]\nname = bench\nemail = bench@example.com\n[gc]\nauto = 0\n"
        )
        # Spec Kitty's merge drivers look up `spec-kitty` in PATH.
        path = f"{os.environ['PATH']}{os.pathsep}{self.programs.spec_kitty.parent}"
        return Repository(root, {"PATH": path, "HOME": str(self.temp_directory), **PEER_ENVIRONMENT})


def build_executable(temp_directory: Path, target_option: str, name: str) -> Path:
    command = [
        "cargo",
        "build",
        "--release",
        "--locked",
        "--message-format=json-render-diagnostics",
        target_option,
        name,
    ]
    messages = subprocess.run(command, cwd=PROJECT_ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    build_messages = [json.loads(command_line) for command_line in messages.splitlines()]
    file = next(
        message["executable"]
        for message in build_messages
        if message.get("executable") and message["target"]["name"] == name
    )
    return Path(shutil.copy(file, temp_directory / name))


def prepare_programs(temp_directory: Path, peers_directory: Path) -> Programs:
    for name, packages in PIP_PEERS.items():
        if not (peers_directory / name).exists():
            subprocess.run([sys.executable, "-m", "venv", peers_directory / name], check=True)
            subprocess.run([peers_directory / name / "bin/pip", "install", "--quiet", *packages], check=True)
    if not (peers_directory / "npm").exists():
        subprocess.run(
            ["npm", "install", "--silent", "--prefix", peers_directory / "npm", OPENSPEC_PACKAGE], check=True
        )
    return Programs(
        baseline=build_executable(temp_directory, "--bench", "floor"),
        the_loop=build_executable(temp_directory, "--bin", "the-loop"),
        python_gate=peers_directory / "gate/bin/the-loop",
        rumdl=peers_directory / "gate/bin/rumdl",
        spec_kitty=peers_directory / "kitty/bin/spec-kitty",
        openspec=peers_directory / "npm/node_modules/.bin/openspec",
    )


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def format_milliseconds(duration_ms: float) -> str:
    return f"{duration_ms:.1f} ms" if duration_ms < 100 else f"{duration_ms:,.0f} ms"


def format_ratio(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio < 3 else f"{ratio:.1f}×" if ratio < 20 else f"{ratio:,.0f}×"
