//! The traceability matrix in each output format, and `trace` of a source file.

use pretty_assertions::assert_eq;

use super::*;

#[test]
fn text_from_specs_tests_and_results_is_escaped() {
    let repo = create_spec_kit_repo();
    repo.replace_text(SPEC, "The system MUST follow rule 1.", "=SUM(A1) MUST `<b>x</b>`");
    repo.write("x.test.js", "it('FR-001 <img src=x> | \u{1b}[2J', () => {});\nit('FR-002', () => {});\n");
    repo.write("out.xml", format_junit(&[("x.test.js", "FR-002", "<failure message=\"&lt;script&gt;\"/>")]));
    let run_trace = |format: &str| {
        repo.run(&format!("trace 001-holds --test-results out.xml --format {format}"))
            .assert_exit_code(0)
            .assert_output_excludes("\u{1b}")
    };
    run_trace("table").assert_stdout_contains("<script>");
    run_trace("csv").assert_stdout_contains("001-holds,FR-001,'=SUM(A1)");
    let page = run_trace("html")
        .assert_stdout_contains("&lt;script&gt;")
        .assert_output_excludes("<img")
        .assert_output_excludes("<b>x");
    assert_eq!(page.stdout.matches("<script").count(), 1, "only the page's own");
    run_trace("markdown")
        .assert_output_excludes(" <script>")
        .assert_output_excludes(" <img")
        .assert_output_excludes("> | ");
}

#[test]
fn trace_all_returns_array_for_single_item() {
    let report = create_spec_kit_repo().run("trace --all --json").assert_exit_code(0).json();
    assert_eq!(report.as_array().unwrap().len(), 1);
    assert_eq!(report[0]["requirements"][0]["proof"], "untested");
}

#[test]
fn trace_of_file_lists_related_requirements() {
    let repo = create_spec_kit_repo();
    repo.append(SPEC_KIT_TASKS, "- [x] T002 Mail in src/holds.py (FR-003)\n");
    repo.write("src/holds.py", "import os\n\n# FR-001\ndef keep(): ...\n");
    repo.write("test_x.py", "import os\n\n# FR-002\ndef test_a(): ...\n");
    repo.run("trace src/holds.py")
        .assert_exit_code(0)
        .assert_stdout_contains("FR-001")
        .assert_stdout_contains("FR-003")
        .assert_stdout_contains("serves 2")
        .assert_output_excludes("FR-002");
    repo.run("trace test_x.py").assert_exit_code(0).assert_stdout_contains("FR-002").assert_output_excludes("FR-001");
    repo.write("olds.py", "").run("trace olds.py").assert_exit_code(0).assert_stdout_contains("serves 0");
}
