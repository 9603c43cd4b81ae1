//! Rendering of the spec diff and of unsigned approvals in each output format.

use super::{SPEC, SPEC_KIT_TASKS, create_spec_kit_repo};
use crate::support::*;

const FORMATS: [&str; 7] = ["table", "json", "github", "sarif", "junit", "markdown", "html"];

#[test]
fn gate_report_includes_diff_in_every_format() {
    let repo = create_spec_kit_repo();
    repo.replace_text(SPEC_KIT_TASKS, "[ ]", "[x]");
    for format in FORMATS {
        repo.run(&format!("gate --base main --format {format}"))
            .assert_exit_code(0)
            .assert_stdout_contains("ticked")
            .assert_stdout_contains("T002");
    }
}

#[test]
fn markdown_summary_is_truncated_and_collapses_details() {
    let repo = create_spec_kit_repo();
    let task_lines: String = (10..400).map(|number| format!("- [x] T{number} Step {number}\n")).collect();
    repo.append(SPEC_KIT_TASKS, &task_lines).replace_text(SPEC, "MUST keep", "MAY keep");
    let summary = repo.run("gate --base main --format markdown").stdout;
    let (visible, collapsed) = summary.split_once("<details>").unwrap();
    assert!(visible.starts_with("## the-loop gate: passed\n\n### What this change does to the spec\n"), "{visible}");
    assert!(visible.contains("- **weakened FR-001**: The system <del>MUST</del><ins>MAY</ins> keep"), "{visible}");
    assert!(visible.split_whitespace().count() < 100 && visible.contains("T29 and 370 more"), "{visible}");
    assert!(collapsed.contains("| T399 | Step 399 |"));
}

#[test]
fn spec_text_is_escaped_in_every_format() {
    let repo = create_spec_kit_repo();
    repo.replace_text(SPEC, "a week", "`<script>x</script> </details> | @ines [x](y) \u{1b}[2J ##[error]`");
    for command in ["diff", "gate"] {
        for format in FORMATS {
            let run = repo
                .run(&format!("{command} --base main --format {format}"))
                .assert_output_excludes("\u{1b}")
                .assert_output_excludes("##[");
            if ["markdown", "html"].contains(&format) {
                run.assert_output_excludes("<script>x").assert_stdout_contains("&lt;script&gt;x");
            }
        }
    }
    repo.run("diff --base main --format markdown")
        .assert_stdout_contains("&lt;/details&gt; \\| @<!---->ines \\[x\\](y)");
}

#[test]
fn unsigned_approval_is_labelled_in_every_format() {
    let repo = Repo::empty().init_git_and_branch();
    repo.write_valid_artifacts(&[REQUIREMENTS]).run("approve issue-1 requirements-approval").assert_exit_code(0);
    for command in ["check issue-1 --so-far", "gate --base main"] {
        for format in FORMATS {
            repo.run(&format!("{command} --format {format}")).assert_exit_code(0).assert_stdout_contains("unsigned");
        }
    }
}
