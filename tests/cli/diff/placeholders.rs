//! Sections that contain only placeholder text.

use crate::support::*;

fn evaluate_architecture_section(text: &str) -> String {
    Repo::with_complete_item().replace_text(DESIGN, "One new route.", text).check_node("design").format_summary()
}

#[test]
fn placeholder_text_counts_as_empty_section() {
    let placeholders = [
        "TODO: fill in",
        "**TBD** — ask Ines",
        "TODO fill this in later",
        "[TODO: describe]",
        "To be determined.",
        "x",
        "- X.",
        "_Lorem ipsum dolor sit amet._",
    ];
    for text in placeholders {
        assert_eq!(evaluate_architecture_section(text), "block section-empty:5", "{text}");
    }
    for text in [
        "Todo items go in one table.",
        "TBD: the vendor has not said which of its two queues we may use.",
        "Write-through cache.",
        "无",
    ] {
        assert_eq!(evaluate_architecture_section(text), "pass", "{text}");
    }
}

#[test]
fn not_applicable_text_is_content_unless_section_always_applies() {
    for text in ["N/A", "None.", "*Not applicable here*", "- n/a\n- none"] {
        assert_eq!(evaluate_architecture_section(text), "block section-empty:7", "{text}");
        let repo = Repo::with_complete_item();
        repo.replace_text(EXECUTION_LOG, "Capability docs\n\nNothing found.", &format!("Capability docs\n\n{text}"))
            .check_node("capability-docs")
            .assert_summary("pass");
    }
    assert_eq!(evaluate_architecture_section("N/A: only a label's text changes."), "pass");
    let graph = build_graph_yaml("{hook: validate-artifacts, with: {sections: [Goal], alwaysApply: [Plan]}}");
    Repo::empty().write("g.yaml", graph).run("graph check g.yaml").assert_stderr_contains("must be in `sections` too");
}

#[test]
fn pdlc_reports_missing_file_of_checked_task() {
    let repo = Repo::with_complete_item();
    repo.replace_text(TASKS, "Add the route", "Create `src/renew.rs`")
        .check_node("implementation")
        .assert_summary("pass ticked-path-missing:7");
    repo.write_code().check_node("implementation").assert_summary("pass");
}
