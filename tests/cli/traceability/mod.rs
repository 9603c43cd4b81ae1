//! Requirement-to-test traceability: citations, attribution, test results, rules and reports.

mod attribution;
mod failures;
mod formats;
mod gate;
mod languages;
mod not_run;
mod preexisting_citations;
mod results;
mod rules;
mod runner_failures;
mod runners;
mod staleness;

use serde_json::Value;

use crate::support::*;

const SPEC: &str = "specs/001-holds/spec.md";
const SPEC_KIT_TASKS: &str = "specs/001-holds/tasks.md";

/// Writes the Spec Kit feature `name`, with requirements FR-001 to FR-009 and one completed task.
fn add_feature(repo: &Repo, name: &str) {
    let requirements: String =
        (1..=9).map(|number| format!("- **FR-00{number}**: The system MUST follow rule {number}.\n")).collect();
    let story = "### User Story 1 - Reserve\n\nA member reserves a tool.\n";
    let spec = format!(
        "# Holds\n\n## User Scenarios\n\n{story}\n## Requirements\n\n{requirements}\n## Success Criteria\n\nMost are collected.\n"
    );
    repo.write(".specify/memory/constitution.md", "# Constitution\n").write(&format!("specs/{name}/spec.md"), spec);
    repo.write(&format!("specs/{name}/plan.md"), "# Plan\n\nOne table.\n");
    repo.write(&format!("specs/{name}/tasks.md"), "# Tasks\n\n- [x] T001 [US1] Build it\n");
}

fn create_spec_kit_repo() -> Repo {
    let repo = Repo::empty();
    add_feature(&repo, "001-holds");
    repo
}

/// Returns JUnit XML for `cases`, each given as (class, name, inner XML).
fn format_junit(cases: &[(&str, &str, &str)]) -> String {
    let format_case = |(class, name, result_xml): &(&str, &str, &str)| {
        format!("<testcase classname=\"{class}\" name=\"{name}\">{result_xml}</testcase>")
    };
    format!("<testsuites><testsuite>{}</testsuite></testsuites>", cases.iter().map(format_case).collect::<String>())
}

const FAILED: &str = "<failure message=\"too soon\"/>";
const SKIPPED: &str = "<skipped/>";

/// Runs `trace` with `arguments`. Returns the id of each requirement that has a test, followed by `format_fingerprint_line`'s
/// output.
#[track_caller]
fn list_tested_requirements(
    repo: &Repo,
    arguments: &str,
    format_fingerprint_line: fn(&Value) -> String,
) -> Vec<String> {
    let report = repo.run_and_assert_unchanged(&format!("trace {arguments} --json")).assert_exit_code(0).json();
    let rows = report["requirements"].as_array().unwrap().iter();
    let tested_rows = rows.filter(|row| !row["tests"].as_array().unwrap().is_empty());
    tested_rows.map(|row| format!("{} {}", row["id"].as_str().unwrap(), format_fingerprint_line(row))).collect()
}

/// Returns each tested requirement of `item` with its test names, such as "FR-001 test_a, test_b".
#[track_caller]
fn list_citing_tests(repo: &Repo, item: &str) -> Vec<String> {
    list_tested_requirements(repo, item, |row| {
        let names = row["tests"].as_array().unwrap().iter().map(|test| test["name"].as_str().unwrap());
        names.collect::<Vec<_>>().join(", ")
    })
}

/// Returns each tested requirement with its status in the `results_path` files, such as "FR-001 passed".
#[track_caller]
fn list_test_statuses(repo: &Repo, results_path: &str) -> Vec<String> {
    list_tested_requirements(repo, &format!("001-holds --test-results {results_path}"), |row| {
        row["proof"].as_str().unwrap().to_owned()
    })
}

const EMPTY: [&str; 0] = [];
