//! Results written by the real test runners. In each, FR-001 passes, FR-002 fails and FR-003 is skipped. FR-004 passes
//! with every parameter, and FR-005 fails with one. FR-006 and FR-007 are cited by same-name tests in two groups, and
//! the second fails.

use pretty_assertions::assert_eq;

use super::*;

const EXPECTED_STATUSES: [&str; 7] = [
    "FR-001 passed",
    "FR-002 failed",
    "FR-003 not-run",
    "FR-004 passed",
    "FR-005 failed",
    "FR-006 passed",
    "FR-007 failed",
];

/// Runs `command` with the inherited environment, which the runners need. Asserts that it ran and reported a test
/// failure.
#[track_caller]
fn run_tests(repo: &Repo, command: &str) {
    let mut shell = std::process::Command::new("sh");
    let run = shell.args(["-c", command]).current_dir(&repo.root).env("CARGO_TARGET_DIR", "target").output().unwrap();
    assert!(![Some(0), Some(126), Some(127)].contains(&run.status.code()), "{run:?}");
}

const PYTHON: &str = r#"import pytest

def test_passes():
    """FR-001"""

# FR-002
def test_fails():
    assert 1 + 1 == 3, "too soon"

@pytest.mark.skip(reason="later")
def test_fr_003_is_skipped(): ...

@pytest.mark.parametrize("path", ["a.b/c", "x::y[0] z"])
def test_each(path):  # FR-004
    assert path

# FR-005
@pytest.mark.parametrize(
    "days", [1, 0]
)
def test_each_but_one(days):
    assert days

class TestOuter:
    class TestInner:
        def test_same(self):
            """FR-006"""

class TestOther:
    """FR-007"""

    def test_same(self):
        raise KeyError
"#;

#[test]
#[ignore = "needs pytest; .ci/run installs it and runs this"]
fn pytest_results_match_requirements() {
    let repo = create_spec_kit_repo();
    repo.write("api/tests/test_holds.py", PYTHON).write("api/tests/test_other.py", "def test_passes(): assert 0\n");
    for command in ["pytest --junitxml=out.xml", "cd api && pytest -o junit_family=xunit1 --junitxml=../out.xml"] {
        run_tests(&repo, command);
        assert_eq!(list_test_statuses(&repo, "out.xml"), EXPECTED_STATUSES, "{command}");
        repo.run("trace 001-holds --test-results out.xml")
            .assert_stdout_contains("test_holds.py:7: AssertionError: too soon\n");
        repo.remove("out.xml");
    }
}

#[test]
#[ignore = "needs pytest; .ci/run installs it and runs this"]
fn example_results_equal_pytest_output() {
    let repo = Repo::with_examples();
    run_tests(&repo, "pytest --rootdir . --junitxml=real.xml");
    let run_trace =
        |file: &str| repo.run(&format!("trace issue-7-csv-export --test-results {file}")).assert_exit_code(0).stdout;
    assert_eq!(run_trace("real.xml"), run_trace("results.xml"));
}

const JAVASCRIPT: &str = r#"
it("passes (FR-001)", () => {});

describe("holds & <waits>", () => {
  // FR-002
  it("fails", () => { expect(/['"]/.test("")).toBe(true); });
  it.skip("is skipped: FR-003", () => {});
  // FR-004
  it.each([[1, "a"], [2, "b"]])("keeps %i for %s", () => {});
  /** FR-005 */
  test.each([{ days: 1 }, { days: 0 }])("waits $days days", ({ days }) => { expect(days).toBeTruthy(); });
  describe("inner", () => {
    it("same", () => { /* FR-006 */ });
  });
  describe("other FR-007", () => {
    it("same", () => { throw new Error("too soon"); });
  });
});
"#;

fn create_javascript_repo() -> Repo {
    let repo = create_spec_kit_repo();
    repo.write("web/package.json", "{}").write("web/src/holds.test.js", JAVASCRIPT);
    repo
}

#[test]
#[ignore = "needs Vitest; .ci/run installs it and runs this"]
fn vitest_results_match_requirements() {
    let repo = create_javascript_repo();
    repo.write("web/src/other.test.js", "it('passes (FR-' + '001)', () => { throw 1; });\n");
    run_tests(&repo, "cd web && vitest run --globals --reporter=junit --outputFile=../out.xml");
    assert_eq!(list_test_statuses(&repo, "out.xml"), EXPECTED_STATUSES);
}

#[test]
#[ignore = "needs Jest; .ci/run installs it and runs this"]
fn jest_results_match_requirements() {
    let repo = create_javascript_repo();
    let reporter = "$(dirname $(command -v jest))/../jest-junit";
    let templates = "JEST_JUNIT_CLASSNAME={classname} JEST_JUNIT_TITLE={title}";
    for settings in ["", "JEST_JUNIT_ADD_FILE_ATTRIBUTE=true", templates] {
        run_tests(&repo, &format!("cd web && {settings} jest --reporters={reporter}"));
        assert_eq!(list_test_statuses(&repo, "web/junit.xml"), EXPECTED_STATUSES, "{settings}");
        repo.remove("web/junit.xml");
    }
}

const RUST_LIBRARY: &str = r#"mod fees;

#[cfg(test)]
mod tests {
    /// FR-001
    #[test]
    fn passes() {}

    #[test]
    #[ignore]
    fn fr_003_is_skipped() {}

    mod inner {
        #[test]
        fn same() {
            // FR-006
            let _ = ('{', "}");
        }
    }

    mod other {
        //! FR-007
        #[test]
        fn same() { panic!() }
    }
}
"#;

const RUST_CASES: &str = r#"use rstest::rstest;

// FR-004
#[rstest]
#[case(1)]
#[case::week(7)]
fn each(#[case] days: u8) { assert!(days > 0); }

// FR-005
#[rstest]
fn each_but_one(#[values(1, 0)] days: u8) { assert!(days > 0); }

#[test]
fn passes() { panic!() }
"#;

#[test]
#[ignore = "needs cargo-nextest; .ci/run installs it and runs this"]
fn nextest_results_match_requirements() {
    let repo = create_spec_kit_repo();
    let rstest = "rstest = { version = \"0.29\", default-features = false }";
    repo.write(
        "Cargo.toml",
        format!("[package]\nname = \"tool-shed\"\nedition = \"2024\"\n[dev-dependencies]\n{rstest}\n"),
    );
    repo.write(".config/nextest.toml", "[profile.default.junit]\npath = \"junit.xml\"\n")
        .write(".gitignore", "target\n");
    repo.write("src/lib.rs", RUST_LIBRARY).write("tests/cases.rs", RUST_CASES);
    repo.write("src/fees/mod.rs", "// FR-002\n#[test]\nfn passes() { panic!(\"too soon\") }\n");
    run_tests(&repo, "cargo nextest run --no-fail-fast");
    assert_eq!(list_test_statuses(&repo, "target/nextest/*/junit.xml"), EXPECTED_STATUSES);
}

const GO: &str = r#"package holds

import "testing"

// FR-001
func TestPasses(t *testing.T) {}

func TestFR002_Fails(t *testing.T) { t.Fatal("too soon") }

func TestSkipped(t *testing.T) {
	t.Skip() // FR-003
}

// FR-004
func TestEach(t *testing.T) {
	for _, name := range []string{"a", "b c"} {
		t.Run(name, func(t *testing.T) {})
	}
}

// FR-005
func TestEachButOne(t *testing.T) {
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) { if name == "b" { t.Fail() } })
	}
}

func TestGroups(t *testing.T) {
	t.Run("inner one", func(t *testing.T) {
		// FR-006
		t.Run("same", func(t *testing.T) {})
	})
	t.Run("other", func(t *testing.T) {
		// FR-007
		t.Run("same", func(t *testing.T) { t.Fail() })
	})
}
"#;

#[test]
#[ignore = "needs Go and gotestsum; .ci/run installs them and runs this"]
fn gotestsum_results_match_requirements() {
    let repo = create_spec_kit_repo();
    repo.write("go.mod", "module example.com/shed\n\ngo 1.19\n").write("holds/holds_test.go", GO);
    repo.write(
        "fees/fees_test.go",
        "package fees\n\nimport \"testing\"\n\nfunc TestPasses(t *testing.T) { t.Fail() }\n",
    );
    run_tests(&repo, "gotestsum --junitfile out.xml ./...");
    assert_eq!(list_test_statuses(&repo, "out.xml"), EXPECTED_STATUSES);
    repo.run("trace 001-holds --test-results out.xml").assert_stdout_contains("too soon");
}

const JAVA: &str = r#"package shed.holds;

class HoldsTest {
    /** FR-001 */
    @Test void passes() {}

    @Test
    @DisplayName("fails, by FR-002")
    void fails() { fail("}"); }

    @Disabled @Test
    void fr003IsSkipped() {}

    // FR-004
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void each(int days) {}

    @ParameterizedTest @Tag("FR-005")
    @ValueSource(ints = {1, 0})
    void eachButOne(int days) { assertTrue(days > 0); }

    @Nested class Inner {
        // FR-006
        @Test void same() {}
    }

    // FR-007
    @Nested class Other {
        @Test void same() { throw new Error(); }
    }
}
"#;

/// Surefire writes a file for each class, a nested class after a `$`, and a parameter's types and number after the name.
#[test]
fn documented_surefire_results_match_requirements() {
    let repo = create_spec_kit_repo();
    let class = "shed.holds.HoldsTest";
    let cases = [
        (class, "passes", "<flakyFailure message=\"only the first time\"/>"),
        (class, "fails", FAILED),
        (class, "fr003IsSkipped", SKIPPED),
        (class, "each(int)[1]", ""),
        (class, "each(int)[2]", ""),
        (class, "eachButOne(int)[1]", ""),
        (class, "eachButOne(int)[2]", FAILED),
        ("shed.fees.HoldsTest", "passes", FAILED),
    ];
    let nested = [("shed.holds.HoldsTest$Inner", "same", ""), ("shed.holds.HoldsTest$Other", "same", "<error/>")];
    repo.write("src/test/java/shed/holds/HoldsTest.java", JAVA);
    repo.write("target/surefire-reports/TEST-a.xml", format_junit(&cases));
    repo.write("target/surefire-reports/TEST-b.xml", format_junit(&nested));
    assert_eq!(list_test_statuses(&repo, "**/surefire-reports/TEST-*.xml"), EXPECTED_STATUSES);
}
