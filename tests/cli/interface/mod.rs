//! Snapshots of the names that other programs depend on: JSON keys and values, stored files and schemas.
//!
//! Message text is redacted, so a change to one of these snapshots is a change to the interface.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::mission::*;
use crate::support::*;

/// Commit ids, digests, ULIDs, timestamps and temporary directories.
static VOLATILE_TEXT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9a-f]{16,}|[0-9A-Z]{26}|\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)|^/.*/repo").unwrap());

/// The distinct values at each key path of the recorded documents, under the title of each document.
#[derive(Default)]
struct Transcript(String);

impl Transcript {
    fn record_value(&mut self, title: &str, value: &Value) {
        let mut values_by_path = BTreeMap::new();
        collect_values(value, String::new(), &mut values_by_path);
        writeln!(self.0, "# {title}").unwrap();
        for (path, values) in values_by_path {
            writeln!(self.0, "{path}: {}", Vec::from_iter(values).join(" | ")).unwrap();
        }
    }

    #[track_caller]
    fn record_command(&mut self, repo: &Repo, command: &str) -> Value {
        let run = repo.run(&format!("{command} --json"));
        self.record_value(
            &format!("{} (exit {})", VOLATILE_TEXT.replace_all(command, "*"), run.exit_code),
            &run.json(),
        );
        run.json()
    }

    /// Records each JSON or JSON Lines file below `directory`, and the front matter keys of each other file.
    fn record_files(&mut self, repo: &Repo, directory: &str) {
        let paths = list_files_recursively(&repo.root.join(directory));
        for path in paths.iter().map(|path| path.strip_prefix(&repo.root).unwrap().to_str().unwrap()) {
            let (title, text) = (VOLATILE_TEXT.replace_all(path, "*"), repo.read(path));
            let documents: Vec<Value> = if path.contains(".json") {
                serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect()
            } else {
                let front_matter = text.strip_prefix("---\n").and_then(|rest| rest.split("\n---").next());
                let lines = front_matter.or(path.ends_with(".yaml").then_some(&text)).unwrap_or_default().lines();
                lines.filter_map(|line| Some(line.split_once(':')?.0.into())).collect()
            };
            self.record_value(&title, &Value::Array(documents));
        }
    }
}

fn collect_values(value: &Value, path: String, values_by_path: &mut BTreeMap<String, BTreeSet<String>>) {
    let text = match value {
        Value::Object(fields) if !fields.is_empty() => {
            return fields
                .iter()
                .for_each(|(key, field)| collect_values(field, format!("{path}.{key}"), values_by_path));
        }
        Value::Array(elements) if !elements.is_empty() => {
            return elements.iter().for_each(|element| collect_values(element, format!("{path}[]"), values_by_path));
        }
        Value::String(text) if text.contains(char::is_whitespace) => "<text>".to_owned(),
        Value::String(text) => format!("{:?}", VOLATILE_TEXT.replace_all(text, "*")),
        Value::Number(_) => "<number>".to_owned(),
        other => other.to_string(),
    };
    values_by_path.entry(path).or_default().insert(text);
}

#[test]
fn evaluation_commands() {
    let (repo, mut transcript) = (Repo::with_examples().init_git_and_branch(), Transcript::default());
    for command in ["check --all", "check 7 --test-results results.xml --require-tests", "check 404", "parity"] {
        transcript.record_command(&repo, command);
    }
    for command in ["trace 7 --test-results results.xml", "trace --all", "trace loans/test_export.py"] {
        transcript.record_command(&repo, command);
    }
    let requirements = "docs/specs/issue-7-csv-export/requirements.md";
    repo.replace_text(requirements, "SHALL answer 403", "MAY answer 403").replace_text(
        requirements,
        "header row alone",
        "header row only",
    );
    repo.replace_text("docs/specs/issue-7-csv-export/tasks.md", "[x]", "[ ]").write_code();
    repo.rename("docs/specs/issue-10-share-links", "docs/specs/issue-10-links")
        .remove("docs/specs/issue-9-double-reminder");
    repo.write_valid_artifacts(&[REQUIREMENTS]).write("results.xml", repo.read("results.xml"));
    for command in ["diff --base main", "gate --base main --test-results results.xml"] {
        transcript.record_command(&repo, command);
    }
    insta::assert_snapshot!(transcript.0);
}

#[test]
fn board_commands_and_files() {
    let (repo, mut transcript) = (Repo::with_planned_packages(&["", "WP01"]), Transcript::default());
    for command in ["finalize-tasks --topology lanes", "next", "next --agent ana --result success", "guard"] {
        transcript.record_command(&repo, command);
    }
    let token = transcript.record_command(&repo, "context resolve --wp WP01")["token"].as_str().unwrap().to_owned();
    transcript.record_command(&repo, &format!("context show --context {token}"));
    let assignment = transcript.record_command(&repo, "implement WP01 --agent ana");
    repo.commit_in_workspace(assignment["workspace_path"].as_str().unwrap().as_ref(), "src/WP01/code.txt", "ours\n");
    for command in [
        "mark-status TWP01 --status done",
        "move-task WP01 --to for_review",
        "review WP01 --agent rui",
        "status",
        "move-task WP01 --to approved",
        "move-task WP02 --to done",
    ] {
        transcript.record_command(&repo, command);
    }
    repo.implement_and_submit("WP02").review_and_approve("WP02").write("src/WP01/code.txt", "theirs\n").commit();
    for command in ["status --all", "materialize", "merge --dry-run", "merge"] {
        transcript.record_command(&repo, command);
    }
    let state_path =
        list_files_recursively(&repo.root.join(".kittify")).into_iter().find(|path| path.ends_with("state.json"));
    transcript.record_files(&repo, state_path.unwrap().strip_prefix(&repo.root).unwrap().to_str().unwrap());
    transcript.record_command(&repo, "merge --abort");
    transcript.record_command(repo.remove("src").commit(), "merge");
    for directory in [MISSION_DIRECTORY, ".kittify/derived", ".kittify/runtime/contexts"] {
        transcript.record_files(&repo, directory);
    }
    insta::assert_snapshot!(transcript.0);
}

#[test]
fn setup_commands_and_files() {
    let (repo, mut transcript) = (Repo::with_planned_packages(&[]), Transcript::default());
    repo.write(&package_file_path("WP01"), "---\nlane: doing\nagent: ana\n---\n\nEdit `src/fines.rs`.\n");
    repo.write("brief.md", "Charge fines.\n");
    for command in ["upgrade", "init --agent claude cursor kiro", "intake brief.md"] {
        transcript.record_command(&repo, command);
    }
    for path in [MISSION_DIRECTORY, ".kittify", ".claude/settings.json", ".cursor/hooks.json", ".kiro/hooks"] {
        transcript.record_files(&repo, path);
    }
    insta::assert_snapshot!(transcript.0);
}

#[test]
fn decision_rows() {
    let (repo, mut transcript) = (Repo::empty().init_git_and_branch(), Transcript::default());
    repo.write_valid_artifacts(&[REQUIREMENTS, DESIGN, TASKS, EXECUTION_LOG]).write_code().approve_all("");
    repo.run("skip issue-1 evidence --reason trivial").assert_exit_code(0);
    transcript.record_files(&repo, EVENT_LOG);
    insta::assert_snapshot!(transcript.0);
}

#[test]
fn schemas() {
    fn remove_descriptions(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|key, field| key != "description" || !field.is_string());
                fields.values_mut().for_each(remove_descriptions);
            }
            Value::Array(elements) => elements.iter_mut().for_each(remove_descriptions),
            _ => {}
        }
    }
    let mut transcript = Transcript::default();
    for command in ["graph schema", "graph schema --settings"] {
        let mut schema = Repo::empty().run(command).assert_exit_code(0).json();
        remove_descriptions(&mut schema);
        transcript.record_value(command, &schema);
    }
    insta::assert_snapshot!(transcript.0);
}
