//! Reads arbitrary bytes as JUnit XML, and matches the results to a test of each language.

#![no_main]

use std::sync::LazyLock;

use the_loop::testing::{RepoPath, ResultIndex, SourceFile, TestResults, detect_language};

const TESTS: [(&str, &str); 5] = [
    ("loans/test_export.py", "class A:\n    def test_a(self): ...\ndef test_the_header_alone(): ...\n"),
    ("a.test.ts", "describe('a', () => { it('b', f); it.each(c)('%s d', f); });\n"),
    ("src/lib.rs", "mod a {\n    #[test]\n    fn b() {}\n}\n"),
    ("a/a_test.go", "package a\nfunc TestA(t *T) {\n\tt.Run(\"b\", f)\n}\n"),
    ("ATest.java", "package a;\nclass ATest {\n    @Test void b() {}\n}\n"),
];

static FILES: LazyLock<[SourceFile; 5]> = LazyLock::new(|| {
    TESTS.map(|(name, text)| {
        SourceFile::parse(RepoPath::parse(name).unwrap(), text, detect_language(name).unwrap(), true)
    })
});
static RESULTS_DIRECTORY: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(RESULTS_DIRECTORY.path().join("a.xml"), bytes).unwrap();
    if let Ok(Some(results)) = TestResults::load(&["a.xml".to_owned()], &[RESULTS_DIRECTORY.path()]) {
        ResultIndex::new(&results, &FILES.each_ref());
    }
});
