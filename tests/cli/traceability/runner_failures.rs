//! With the real test runners, a failure in a nested suite, in a setup hook or at import fails the gate.

use super::*;

const SCRIPT: &str = r#"IMPORT
describe("Kiosk", () => {
  describe("receipts", () => {
    BEFORE_ALL(() => { /* setup */ });
    // FR-001
    it("prints one", () => { /* body */ });
  });
});
/* import */
"#;
const SECOND_SCRIPT: &str = "IMPORT\n// FR-001\nit('starts', () => {});\n";

const MODULE: &str = r#"import pytest
pass  # import

class TestKiosk:
    class TestReceipts:
        @classmethod
        def setup_class(cls):
            pass  # setup

        def test_prints_one(self):
            """FR-001"""
            pass  # body
"#;
const SECOND_MODULE: &str = "import os\n\n# FR-001\ndef test_starts(): ...\n";

/// The change completes FR-001, and adds two files that cite it. The second file always passes, so only an error about
/// the first can fail the gate. `insert_failure` replaces the named marker in the first file with a failing statement.
#[track_caller]
fn assert_each_failure_fails_gate(files: [(&str, String); 2], command: &str, insert_failure: fn(&str, &str) -> String) {
    let repo = create_spec_kit_repo();
    repo.append(SPEC_KIT_TASKS, "- [ ] T002 Print (FR-001)\n- [ ] T003 Tidy\n").write("package.json", "{}");
    repo.write(".gitignore", "out.xml\nnode_modules\n__pycache__\n");
    let repo = repo.init_git_and_branch();
    let [(path, text), (second_path, second_text)] = files;
    repo.replace_text(SPEC_KIT_TASKS, "[ ] T002", "[x] T002").write(second_path, second_text);
    for marker in ["none", "body", "setup", "import"] {
        repo.write(path, insert_failure(&text, marker));
        let output = std::process::Command::new("sh").args(["-c", command]).current_dir(&repo.root).output().unwrap();
        assert_eq!(output.status.success(), marker == "none", "{marker}: {output:?}");
        let gate = repo.run("gate --base main --test-results out.xml --require-tests");
        assert_eq!(gate.exit_code, i32::from(marker != "none"), "{marker}: {gate:?}");
        assert!(!gate.stdout.contains("stale"), "{marker}: {gate:?}");
        repo.remove("out.xml");
    }
}

#[track_caller]
fn assert_each_script_failure_fails_gate(import: &str, before_all: &str, command: &str) {
    let expand_placeholders = |script: &str| script.replace("IMPORT", import).replace("BEFORE_ALL", before_all);
    let files = [
        ("test/paper.test.js", expand_placeholders(SCRIPT)),
        ("test/start.test.js", expand_placeholders(SECOND_SCRIPT)),
    ];
    assert_each_failure_fails_gate(files, command, |text, marker| {
        text.replace(&format!("/* {marker} */"), "throw new Error('no paper');")
    });
}

#[test]
#[ignore = "needs Node.js; .ci/run runs this"]
fn node_test_failures_fail_the_gate() {
    let command = "node --test --test-reporter=junit --test-reporter-destination=out.xml";
    assert_each_script_failure_fails_gate("const { describe, it, before } = require('node:test');", "before", command);
}

#[test]
#[ignore = "needs Vitest; .ci/run installs it and runs this"]
fn vitest_failures_fail_the_gate() {
    assert_each_script_failure_fails_gate(
        "'use strict';",
        "beforeAll",
        "vitest run --globals --reporter=junit --outputFile=out.xml",
    );
}

#[test]
#[ignore = "needs Jest; .ci/run installs it and runs this"]
fn jest_failures_fail_the_gate() {
    for reports_suite_errors in [false, true] {
        let variables =
            format!("JEST_JUNIT_OUTPUT_NAME=out.xml JEST_JUNIT_REPORT_TEST_SUITE_ERRORS={reports_suite_errors}");
        let command = format!("{variables} jest --reporters=$(dirname $(command -v jest))/../jest-junit");
        assert_each_script_failure_fails_gate("'use strict';", "beforeAll", &command);
    }
}

#[test]
#[ignore = "needs pytest; .ci/run installs it and runs this"]
fn pytest_failures_fail_the_gate() {
    let files = [("tests/test_paper.py", MODULE.to_owned()), ("tests/test_start.py", SECOND_MODULE.to_owned())];
    let command = "pytest --continue-on-collection-errors --junitxml=out.xml";
    assert_each_failure_fails_gate(files, command, |text, marker| {
        text.replace(&format!("pass  # {marker}"), "raise KeyError")
    });
}
