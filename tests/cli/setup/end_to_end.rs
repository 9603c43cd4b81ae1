//! End-to-end tests that run `examples/brief-to-merge.sh`.

use crate::support::*;

fn run_example_script(arguments: &str) {
    let script = format!("bash {PROJECT_ROOT}/examples/brief-to-merge.sh {arguments}");
    Repo::empty()
        .run_shell(&script)
        .assert_exit_code(0)
        .assert_stdout_contains("review-cycle-1.md")
        .assert_stdout_contains("3 done")
        .assert_stdout_contains("gate: PASS — 1 work item(s)")
        .assert_output_excludes("warning");
}

#[test]
fn example_script_succeeds_with_pdlc_graph() {
    run_example_script("pdlc lanes");
}

#[test]
fn example_script_succeeds_with_spec_kitty_graph() {
    run_example_script("spec-kitty single_branch");
    run_example_script("spec-kitty coord");
}
