//! `new`, and detection of template boilerplate.

use pretty_assertions::assert_eq;

use crate::support::*;

/// Returns `template` with every checkbox checked and a line added under each section heading. Boilerplate is kept.
fn fill_template(template: &str) -> String {
    let line = |line: &str| {
        if line.starts_with("## ") {
            format!("{line}\n\n- [x] Written by a person (R1).\n")
        } else {
            format!("{line}\n")
        }
    };
    template.replace("- [ ]", "- [x]").lines().map(line).collect()
}

#[test]
fn unfilled_template_blocks_even_when_locked_and_filled_template_passes() {
    let templates: [(&str, &[&str]); 6] = [
        ("brainstorm.md", &["brainstorming"]),
        ("requirements.md", &["requirements-definition"]),
        ("bugfix.md", &["requirements-definition"]),
        ("design.md", &["design"]),
        ("tasks.md", &["tasks-breakdown"]),
        ("execution-log.md", &REVIEW_NODES),
    ];
    for (file, nodes) in templates {
        let (repo, path) = (Repo::empty(), format!("docs/specs/issue-1/{file}"));
        if ["design.md", "tasks.md"].contains(&file) {
            repo.write(REQUIREMENTS, "R1: None.");
        }
        let summarize_nodes = || nodes.iter().map(|node| repo.check_node(node).format_summary()).collect::<Vec<_>>();
        repo.run(&format!("new issue-1 --artifact {file}")).assert_exit_code(0);
        assert!(summarize_nodes().iter().all(|summary| summary.starts_with("block")), "fresh {file}");
        repo.write(&path, repo.read(&path).replace("status: draft", "status: approved"));
        assert!(
            summarize_nodes().iter().all(|summary| summary.starts_with("block section-empty")),
            "locked {file}: {:?}",
            summarize_nodes()
        );
        repo.write(&path, fill_template(&repo.read(&path)));
        assert!(summarize_nodes().iter().all(|summary| summary == "pass"), "filled {file}: {:?}", summarize_nodes());
    }
}

#[test]
fn required_sections_of_unedited_template_are_reported_empty() {
    let repo = Repo::empty();
    for _ in 0..4 {
        repo.run("new issue-1").assert_exit_code(0);
    }
    let count_empty_sections = |node: &str| repo.check_node(node).format_summary().matches("section-empty").count();
    assert_eq!(
        [
            count_empty_sections("requirements-definition"),
            count_empty_sections("design"),
            count_empty_sections("tasks-breakdown")
        ],
        [2, 3, 1]
    );
}

#[test]
fn new_writes_next_missing_artifact_and_never_overwrites() {
    let repo = Repo::empty();
    repo.run("new issue-1 --bug").assert_exit_code(0).assert_stdout_contains("wrote docs/specs/issue-1/bugfix.md");
    for expected_text in
        ["workItem: \"issue-1\"", "## Steps to reproduce", "## Expected vs actual", "## Root cause", "## Requirements"]
    {
        assert!(repo.read(BUGFIX).contains(expected_text), "{expected_text}");
    }
    repo.write(BUGFIX, "mine");
    for expected_output in [DESIGN, TASKS, EXECUTION_LOG, "nothing was written"] {
        repo.run("new 1").assert_exit_code(0).assert_stdout_contains(expected_output);
    }
    repo.run("new issue-1 --artifact requirements.md").assert_exit_code(2).assert_stderr_contains("never overwrites");
    assert_eq!(repo.read(BUGFIX), "mine");
    assert!(!repo.has_path(REQUIREMENTS));
}

#[test]
fn new_rejects_paths_outside_item_root() {
    let repo = Repo::with_complete_item();
    for name in ["../escape", "a/b", ".hidden", "/tmp/x", "", "a\nb"] {
        repo.run_with_arguments("new", &[name]).assert_exit_code(2);
    }
    repo.write("elsewhere/keep", "")
        .create_symlink("docs/specs/linked", "../../elsewhere")
        .run("new linked")
        .assert_exit_code(2)
        .assert_stderr_contains("symbolic link");
    repo.run("new issue").assert_exit_code(0).assert_stdout_contains("docs/specs/issue/requirements.md");
    repo.run("new docs/specs/issue-2").assert_exit_code(0).assert_stdout_contains("docs/specs/issue-2/requirements.md");
}

#[test]
fn repository_template_is_used_and_detected_as_boilerplate() {
    let repo = Repo::empty();
    let custom_template = format!(
        "{APPROVED_FRONT_MATTER}## Requirements\n\nSay what our members will be able to do.\n\n## Security considerations\n\nNone.\n"
    );
    repo.write(".the-loop/templates/requirements.md", custom_template).run("new issue-1").assert_exit_code(0);
    repo.replace_text(REQUIREMENTS, "our members will", "our *members*\nwill");
    repo.check_node("requirements-definition")
        .assert_summary("block section-empty:5")
        .assert_message_contains("only template text");
    repo.replace_text(REQUIREMENTS, "able to do", "able to renew")
        .check_node("requirements-definition")
        .assert_summary("pass");
}
