//! Association of citations with tests in each programming language.

use pretty_assertions::assert_eq;

use super::*;

#[track_caller]
fn list_tests_in_file(path: &str, text: &str) -> Vec<String> {
    list_citing_tests(create_spec_kit_repo().write(path, text), "001-holds")
}

#[test]
fn header_citation_applies_to_all_tests_and_group_citation_to_members() {
    let text = "\"\"\"FR-001\"\"\"\nimport os\n\nclass TestA:\n    \"\"\"FR-002\"\"\"\n    def test_a(self): ...\n    async def test_b(self): ...\n\ndef test_c(): ...\n";
    assert_eq!(list_tests_in_file("test_x.py", text), ["FR-001 test_a, test_b, test_c", "FR-002 test_a, test_b"]);
}

#[test]
fn ids_in_test_data_and_helpers_are_not_citations() {
    let text = "import os\n\ndef helper():\n    # FR-001\n    pass\n\ndef test_a():\n    assert parse(\"FR-002\")\n\n# def test_b():\n#     FR-003\n";
    assert_eq!(list_tests_in_file("test_x.py", text), EMPTY);
    assert_eq!(list_tests_in_file("x.test.ts", "it('a', () => {\n  expect(`FR-001`).toBe('FR-002');\n});\n"), EMPTY);
}

#[test]
fn lists_and_ranges_cite_each_of_their_ids() {
    let text = "describe(\"edit (FR-001/002)\", () => {\n  it('a', () => {});\n});\n// FR-004..FR-006, FR-009\ntest(`b`, () => {});\n";
    assert_eq!(
        list_tests_in_file("x.spec.tsx", text),
        ["FR-001 a", "FR-002 a", "FR-004 b", "FR-005 b", "FR-006 b", "FR-009 b"]
    );
}

#[test]
fn csharp_attributes_and_namespaces_are_parsed() {
    let text = "namespace Shed.Tests;\n\npublic class HoldTests\n{\n    /// <summary>FR-001</summary>\n    [Fact]\n    public void Keeps() { var s = @\"}\"; }\n\n    [Theory]\n    [InlineData(1)]\n    [Trait(\"Requirement\", \"FR-002\")]\n    public async Task Waits(int days) { }\n\n    // FR-003\n    private void Helper() { }\n}\n";
    let repo = create_spec_kit_repo();
    repo.write("Shed.Tests/HoldTests.cs", text);
    assert_eq!(list_citing_tests(&repo, "001-holds"), ["FR-001 Keeps", "FR-002 Waits"]);
    let class = "Shed.Tests.HoldTests";
    repo.write(
        "out.xml",
        format_junit(&[(class, "Shed.Tests.HoldTests.Keeps", ""), (class, "Waits(days: 1)", FAILED)]),
    );
    assert_eq!(list_test_statuses(&repo, "out.xml"), ["FR-001 passed", "FR-002 failed"]);
}

#[test]
fn rust_citation_outside_tests_is_code_citation() {
    let repo = create_spec_kit_repo();
    repo.write("src/lib.rs", "//! FR-001\n\n/// FR-002\nfn keep<'a>() {}\n\n#[cfg(test)]\nmod tests {\n    // FR-003\n    #[tokio::test]\n    async fn keeps() {}\n}\n");
    assert_eq!(list_citing_tests(&repo, "001-holds"), ["FR-003 keeps"]);
    repo.run("trace 001-holds")
        .assert_stdout_contains("code at src/lib.rs:1")
        .assert_stdout_contains("code at src/lib.rs:3");
}

#[test]
fn citations_are_independent_of_encoding_and_line_endings() {
    let text = "import os\n\n# FR-001\ndef test_a():\n\t\"\"\"FR-002 é\"\"\"\n";
    for variant in [text.to_owned(), text.replace('\n', "\r\n"), format!("\u{feff}{text}")] {
        assert_eq!(list_tests_in_file("test_x.py", &variant), ["FR-001 test_a", "FR-002 test_a"], "{variant:?}");
    }
    let latin1_repo = create_spec_kit_repo();
    latin1_repo.write("test_x.py", b"# caf\xe9\nimport os\n\ndef test_a():  # FR-001\n    pass\n");
    assert_eq!(list_citing_tests(&latin1_repo, "001-holds"), ["FR-001 test_a"]);
}

#[test]
fn ignored_and_minified_files_are_skipped_and_unreadable_ones_are_reported() {
    let test = "it('FR-001', () => {});";
    let repo = create_spec_kit_repo().init_git_and_branch();
    repo.write(".gitignore", "out\n").write("out/a.test.js", test).write("node_modules/b/b.test.js", test);
    repo.write("binary.test.js", format!("\0{test}")).write("test/bundle.min.js", test);
    repo.write("huge.test.js", format!("{test}\n").repeat(100_000));
    assert_eq!(list_citing_tests(&repo, "001-holds"), EMPTY);
    let report = repo.run("trace 001-holds --json").json();
    let unreadable_findings =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "test-file-unread");
    assert_eq!(
        unreadable_findings.map(|finding| &finding["path"]).collect::<Vec<_>>(),
        ["binary.test.js", "huge.test.js"]
    );
}

#[test]
fn tracked_file_is_read_despite_gitignore_and_long_lines() {
    let repo = create_spec_kit_repo();
    repo.write("out/test_a.py", format!("LOGO = '{}'\n# FR-001\ndef test_a(): ...\n", "0".repeat(9_000)));
    let repo = repo.init_git_and_branch();
    repo.write(".gitignore", "out/\n");
    assert_eq!(list_citing_tests(&repo, "001-holds"), ["FR-001 test_a"]);
}

#[test]
fn test_files_setting_adds_test_files() {
    let repo = create_spec_kit_repo();
    repo.write("checks/holds.py", "import os\n\n# FR-001\ndef test_a(): ...\n");
    assert_eq!(list_citing_tests(&repo, "001-holds"), EMPTY);
    repo.write(".the-loop/settings.yaml", "tests:\n  files: [checks/**]\n");
    assert_eq!(list_citing_tests(&repo, "001-holds"), ["FR-001 test_a"]);
}

#[test]
fn commented_out_test_citation_is_not_attributed_to_next_test() {
    let python = "import os\n\n# FR-001\n# def test_a():\n#     assert False\n\n# TODO: test FR-002\n\ndef test_b(): ...\n\nclass TestC:\n    # Builds the loan of FR-003.\n    def make(self): ...\n    def test_c(self): ...\n\n@pytest.fixture\ndef test_client(): ...  # FR-004\n";
    assert_eq!(list_tests_in_file("test_x.py", python), EMPTY);
    assert_eq!(list_tests_in_file("x.test.js", "x();\n// it('FR-001', () => {});\nit('b', () => {});\n"), EMPTY);
    assert_eq!(
        list_tests_in_file("tests/x.rs", "use a;\n// FR-001\n// #[test]\n// fn a() {}\n#[test]\nfn b() {}\n"),
        EMPTY
    );
}

#[test]
fn ids_in_bullets_below_label_are_citations() {
    let repo = Repo::empty();
    repo.write(
        ".kiro/specs/holds/requirements.md",
        "### Requirement 1\n\n1. It SHALL a\n2. It SHALL b\n3. It SHALL c\n",
    );
    repo.write(
        "x.test.js",
        "x();\n/**\n * Requirements:\n * - 1.1: up to 1.2 kB\n * - 1.3: c\n */\nit('a', () => {});\n",
    );
    assert_eq!(list_citing_tests(&repo, "holds"), ["1 a", "1.1 a", "1.3 a"]);
}
