//! Test helpers: a temporary repository, and assertions on the output of processes that run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// Returns `exhaustive_value` if `THE_LOOP_EXHAUSTIVE` is set, as it is in `.ci/run`, and otherwise `quick_value`.
pub fn select_by_effort<T>(quick_value: T, exhaustive_value: T) -> T {
    if std::env::var_os("THE_LOOP_EXHAUSTIVE").is_some() { exhaustive_value } else { quick_value }
}

pub const BINARY: &str = env!("CARGO_BIN_EXE_the-loop");
pub const PROJECT_ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub const REQUIREMENTS: &str = "docs/specs/issue-1/requirements.md";
pub const BUGFIX: &str = "docs/specs/issue-1/bugfix.md";
pub const DESIGN: &str = "docs/specs/issue-1/design.md";
pub const TASKS: &str = "docs/specs/issue-1/tasks.md";
pub const EXECUTION_LOG: &str = "docs/specs/issue-1/execution-log.md";
pub const EVENT_LOG: &str = "docs/specs/issue-1/status.events.jsonl";
pub const SIGNERS: &str = ".the-loop/allowed_signers";

pub const APPROVED_FRONT_MATTER: &str = "---\nstatus: approved\n---\n\n";
pub const HUMAN_NODES: [&str; 3] = ["requirements-approval", "design-approval", "human-approval"];
pub const REVIEW_NODES: [&str; 6] =
    ["self-review", "critic-review", "security-review", "evidence", "capability-docs", "reviewer-briefing"];

/// Returns text that passes the default graph's checks for the artifact at path `file`.
pub fn valid_artifact_text(file: &str) -> String {
    let body = match file.rsplit('/').next().unwrap() {
        "requirements.md" | "bugfix.md" => {
            "## Requirements\n\nR1: Members can renew a loan.\n\n## Security considerations\n\nThe renewal form is a trust boundary.\n"
        }
        "design.md" => {
            "## Architecture\n\nOne new route.\n\n## Security design\n\nThe trust boundary checks the member's session.\n\n## Testing strategy\n\nA test for each route.\n"
        }
        "tasks.md" => "## Task list\n\n- [x] Add the route\n- [x] Add the button\n- [x] Tell the members (R1)\n",
        "execution-log.md" => {
            return [
                "Review cycles",
                "Security review (gate)",
                "Final validation evidence",
                "Capability docs",
                "Pull requests",
            ]
            .map(|section| format!("## {section}\n\nNothing found.\n\n"))
            .concat();
        }
        other => panic!("no text for {other}"),
    };
    format!("{APPROVED_FRONT_MATTER}{body}")
}

/// Returns a graph with one non-terminal node, `spec`, which produces `spec.md` and has `hooks` as its exit hooks.
pub fn build_graph_yaml(hooks: &str) -> String {
    format!(
        "start: spec\nnodes:\n  - {{id: spec, produces: [spec.md], exit: [{hooks}]}}\n  - {{id: end, terminal: true}}\nedges: [{{from: spec, to: end}}]\n"
    )
}

pub struct Repo {
    /// Parent directory of `root`. Also contains the files that must be outside the repository.
    scratch: TempDir,
    pub root: PathBuf,
}

impl Repo {
    /// Creates an empty directory that is not a git repository.
    pub fn empty() -> Self {
        let scratch = TempDir::new().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap().join("repo");
        fs::create_dir(&root).unwrap();
        Self { scratch, root }
    }

    /// Creates a directory in which `issue-1` has every artifact and no approval.
    pub fn with_complete_item() -> Self {
        let repo = Self::empty();
        repo.write_valid_artifacts(&[REQUIREMENTS, DESIGN, TASKS, EXECUTION_LOG]);
        repo
    }

    pub fn with_examples() -> Self {
        let repo = Self::empty();
        let examples_directory = Path::new(PROJECT_ROOT).join("examples");
        for file in list_files_recursively(&examples_directory) {
            repo.write(file.strip_prefix(&examples_directory).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
        }
        repo
    }

    /// Initializes git, commits all files to `main`, and switches to a new branch, `change`.
    pub fn init_git_and_branch(self) -> Self {
        self.git(&["init", "--quiet", "--initial-branch=main"])
            .commit()
            .git(&["switch", "--quiet", "--create", "change"]);
        self
    }

    pub fn scratch_path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn write_valid_artifacts(&self, paths: &[&str]) -> &Self {
        paths.iter().fold(self, |repo, path| repo.write(path, valid_artifact_text(path)))
    }

    pub fn write_code(&self) -> &Self {
        self.write("src/renew.rs", "fn renew() {}\n")
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn has_path(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    #[track_caller]
    pub fn replace_text(&self, path: &str, from: &str, to: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(from), "{path} has no {from:?}");
        self.write(path, text.replace(from, to))
    }

    pub fn append(&self, path: &str, suffix: &str) -> &Self {
        self.write(path, self.read(path) + suffix)
    }

    pub fn remove(&self, path: &str) -> &Self {
        let path = self.root.join(path);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
        self
    }

    pub fn rename(&self, from: &str, to: &str) -> &Self {
        fs::create_dir_all(self.root.join(to).parent().unwrap()).unwrap();
        fs::rename(self.root.join(from), self.root.join(to)).unwrap();
        self
    }

    pub fn create_symlink(&self, path: &str, target: &str) -> &Self {
        let link = self.root.join(path);
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, link).unwrap();
        #[cfg(windows)]
        if link.with_file_name(target).is_dir() {
            std::os::windows::fs::symlink_dir(target, link).unwrap();
        } else {
            std::os::windows::fs::symlink_file(target, link).unwrap();
        }
        self
    }

    /// Builds a command for `program` that is isolated from the host's git configuration and CI variables.
    pub fn build_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command
            .env("HOME", self.scratch.path())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", self.scratch.path());
        // Without LLVM_PROFILE_FILE, an instrumented binary writes coverage data into the repository. Windows needs the
        // other variables.
        for name in ["LLVM_PROFILE_FILE", "SystemRoot", "TEMP"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        if !self.scratch_path(".gitconfig").exists() {
            fs::write(
                self.scratch_path(".gitconfig"),
                "[user]\nname = Ines\nemail = ines@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
            )
            .unwrap();
        }
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> &Self {
        ProcessOutput::capture(self.build_command("git").args(arguments)).assert_exit_code(0);
        self
    }

    pub fn commit(&self) -> &Self {
        self.git(&["add", "--all"]).git(&["commit", "--quiet", "--allow-empty", "--message", "work"])
    }

    /// Runs the binary with `command_line` split at whitespace.
    pub fn run(&self, command_line: &str) -> ProcessOutput {
        self.run_with_arguments(command_line, &[])
    }

    pub fn run_with_arguments(&self, command_line: &str, extra_arguments: &[&str]) -> ProcessOutput {
        ProcessOutput::capture(self.build_command(BINARY).args(command_line.split_whitespace()).args(extra_arguments))
    }

    /// Like `run`, with the working directory set to `directory`, relative to the root.
    pub fn run_in_directory(&self, directory: impl AsRef<Path>, command_line: &str) -> ProcessOutput {
        ProcessOutput::capture(
            self.build_command(BINARY).current_dir(self.root.join(directory)).args(command_line.split_whitespace()),
        )
    }

    /// Runs `command_line` with `sh -c`, with the binary on the PATH.
    pub fn run_shell(&self, command_line: &str) -> ProcessOutput {
        let (binary_directory, inherited_path) =
            (Path::new(BINARY).parent().unwrap().to_path_buf(), std::env::var_os("PATH").unwrap());
        let search_path =
            std::env::join_paths([binary_directory].into_iter().chain(std::env::split_paths(&inherited_path))).unwrap();
        ProcessOutput::capture(self.build_command("sh").args(["-c", command_line]).env("PATH", search_path))
    }

    /// Runs verbatim the first backtick-quoted command in `output.stderr` that starts with `prefix`, and asserts
    /// success.
    #[track_caller]
    pub fn run_suggested_command(&self, output: &ProcessOutput, prefix: &str) -> &Self {
        let command = output.stderr.split('`').skip(1).step_by(2).find(|quoted| quoted.starts_with(prefix));
        self.run_shell(command.unwrap_or_else(|| panic!("no `{prefix}` in {}", output.stderr))).assert_exit_code(0);
        self
    }

    /// Runs git with `command_line`, asserts success, and returns the trimmed stdout.
    #[track_caller]
    pub fn read_git_output(&self, command_line: &str) -> String {
        ProcessOutput::capture(self.build_command("git").args(command_line.split_whitespace()))
            .assert_exit_code(0)
            .stdout
            .trim()
            .to_owned()
    }

    /// Returns the path and contents of every file outside `.git`.
    pub fn snapshot_files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let files =
            list_files_recursively(&self.root).into_iter().filter(|path| !path.starts_with(self.root.join(".git")));
        files.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    /// Runs `command_line` and asserts that no file outside `.git` changed.
    #[track_caller]
    pub fn run_and_assert_unchanged(&self, command_line: &str) -> ProcessOutput {
        let (before, output) = (self.snapshot_files(), self.run(command_line));
        assert!(before == self.snapshot_files(), "{command_line} changed a file");
        output
    }

    /// Runs `gate --base main` before and after committing, and asserts that the exit code and stdout are equal.
    #[track_caller]
    pub fn run_gate(&self, flags: &str) -> ProcessOutput {
        let command_line = format!("gate --base main {flags}");
        let uncommitted = self.run(&command_line);
        let committed = self.commit().run(&command_line);
        pretty_assertions::assert_eq!(
            (uncommitted.exit_code, &uncommitted.stdout),
            (committed.exit_code, &committed.stdout)
        );
        committed
    }

    /// Runs `check` on `issue-1` and returns the JSON report of node `id`.
    #[track_caller]
    pub fn check_node(&self, id: &str) -> NodeReport {
        self.run("check issue-1 --format json").find_node(id)
    }

    /// Checks `spec_text` as `spec.md` of `issue-1` with `hooks`, and returns the report of node `spec`.
    #[track_caller]
    pub fn check_with_hooks(&self, hooks: &str, spec_text: &str) -> NodeReport {
        self.write("process.yaml", build_graph_yaml(hooks)).write("docs/specs/issue-1/spec.md", spec_text);
        self.run("check issue-1 --graph process.yaml --format json").find_node("spec")
    }

    pub fn approve_all(&self, flags: &str) -> &Self {
        for node in HUMAN_NODES {
            self.run(&format!("approve issue-1 {node} {flags}")).assert_exit_code(0);
        }
        self
    }

    /// Generates a key pair at `../NAME`, and returns its `allowed_signers` line.
    pub fn generate_ssh_key(&self, name: &str, key_type: &str) -> String {
        ProcessOutput::capture(
            self.build_command("ssh-keygen")
                .args(["-q", "-N", "", "-C", "", "-t", key_type, "-f"])
                .arg(self.scratch_path(name)),
        )
        .assert_exit_code(0);
        format!("{name}@example.com {}", self.read(&format!("../{name}.pub")))
    }
}

pub fn list_files_recursively(directory: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

#[derive(Debug)]
pub struct ProcessOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl ProcessOutput {
    pub fn capture(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let output = Self {
            exit_code: status.code().unwrap_or(-1),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        };
        assert!(!output.stderr.contains("panicked"), "{}", output.stderr);
        output
    }

    #[track_caller]
    pub fn assert_exit_code(self, expected_code: i32) -> Self {
        assert_eq!(self.exit_code, expected_code, "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_stdout_contains(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_stderr_contains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}\nstdout:\n{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn assert_output_excludes(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in:\n{}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn find_node(&self, id: &str) -> NodeReport {
        NodeReport(self.json()["nodes"].as_array().unwrap().iter().find(|node| node["node"] == id).unwrap().clone())
    }
}

#[derive(Debug)]
pub struct NodeReport(pub Value);

impl NodeReport {
    /// Returns the status followed by each finding's rule id, with a `:line` suffix if the finding has a line number.
    pub fn format_summary(&self) -> String {
        let findings = self.0["findings"].as_array().unwrap().iter().map(|finding| match finding["line"].as_u64() {
            Some(line) => format!(" {}:{line}", finding["rule"].as_str().unwrap()),
            None => format!(" {}", finding["rule"].as_str().unwrap()),
        });
        self.0["status"].as_str().unwrap().to_owned() + &findings.collect::<String>()
    }

    #[track_caller]
    pub fn assert_summary(self, expected: &str) -> Self {
        assert_eq!(self.format_summary(), expected, "\n{:#}", self.0);
        self
    }

    #[track_caller]
    pub fn assert_message_contains(self, text: &str) -> Self {
        let help_texts = self.0["findings"].as_array().unwrap().iter().map(|finding| &finding["help"]);
        let mut messages = self.0["messages"].as_array().unwrap().iter().chain(help_texts);
        assert!(messages.any(|message| message.as_str().unwrap().contains(text)), "no {text:?} in {:#}", self.0);
        self
    }
}
