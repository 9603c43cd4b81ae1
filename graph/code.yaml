# How each programming language writes its tests, a block for each. Only `extensions` and `namedBy` are needed.
#
#   testFiles         which files contain tests, in the patterns of .gitignore
#   hasInlineTests    any file may contain tests
#   lineComment, blockComment
#   innerDoc          a comment that documents the enclosing item, not the next one
#   strings           quotes that end with their line; longStrings may span lines; rawStrings have no escapes
#   docStrings        a long string that opens a file or a block is a comment
#   characters        a single quote is a string only around one character
#   regexes           /…/ may be a literal
#   attribute         what opens an attribute, an annotation or a decorator
#   namespace         the word before the name of the file's package
#   tests, groups     what declares one: a `keyword` before its name, which has the `prefix`; one of the `markers` among
#                     its attributes; or one of the `calls`, with its title as the first argument
#   namedBy           what JUnit results call a test by, beside its own name and those of its groups:
#                     its file's path, its module, its directory (`folder`), its package, or its title alone
#   skipMarkers       lower-case text on a line that can disable the test, group or file that the line belongs to
#   focusMarkers      the same, for a line that disables the other tests in its file
#   runnerConfig      the files that configure which tests run, in the patterns of .gitignore
#   selectOptions     lower-case text in those files that chooses the tests to run, on a line with "test" or "spec"
#   excludeOptions    lower-case text in those files that excludes the directory named on the same line
python:
  extensions: py
  testFiles: ["test_*.py", "*_test.py", "*_tests.py", tests.py, tests, test]
  lineComment: "#"
  longStrings: ['"""', "'''"]
  strings: ['"', "'"]
  docStrings: true
  attribute: "@"
  tests: {keyword: def, prefix: test}
  groups: {keyword: class}
  namedBy: path
  skipMarkers: [skip, xfail, expectedfailure, pytestmark, __test__]
  selectOptions: [testpaths, python_files, python_classes, python_functions, collection_modifyitems]
  excludeOptions: [--deselect, --ignore, collect_ignore, norecursedirs]
  runnerConfig: [conftest.py, pytest.ini, pytest.toml, pyproject.toml, setup.cfg, tox.ini]
javascript:
  extensions: [js, jsx, mjs, cjs, ts, tsx, mts, cts]
  testFiles: ["*.{test,spec,cy,e2e,e2e-spec}.*", __tests__, tests, test, e2e]
  lineComment: //
  blockComment: [/*, "*/"]
  longStrings: "`"
  strings: ['"', "'"]
  regexes: true
  tests: {calls: [it, test, xit, fit, xtest]}
  groups: {calls: [describe, suite, context, xdescribe, fdescribe]}
  namedBy: title
  skipMarkers: [skip, .todo, .fixme, .fail, .runif, .if(, xit(, xtest(, xdescribe(]
  selectOptions: [testmatch, testregex, testdir, "include:"]
  excludeOptions: [exclude, testpathignore, testignore, --ignore]
  focusMarkers: [.only, "only:", fit(, fdescribe(]
  runnerConfig: ["{jest,vitest,vite,playwright}.config.*", ".mocharc*", bunfig.toml, package.json]
rust:
  extensions: rs
  testFiles: [tests, tests.rs, "*_test.rs", "*_tests.rs"]
  hasInlineTests: true
  lineComment: //
  blockComment: [/*, "*/"]
  innerDoc: //!
  rawStrings: [['r###"', '"###'], ['r##"', '"##'], ['r#"', '"#'], ['r"', '"']]
  longStrings: '"'
  characters: true
  attribute: "#["
  tests: {markers: [test, rstest, test_case, proptest, quickcheck]}
  groups: {keyword: mod}
  namedBy: module
  skipMarkers: ["#[ignore", cfg(, cfg_attr(]
  runnerConfig: [Cargo.toml, lib.rs, main.rs, mod.rs]
go:
  extensions: go
  testFiles: "*_test.go"
  lineComment: //
  blockComment: [/*, "*/"]
  rawStrings: [["`", "`"]]
  strings: '"'
  characters: true
  namespace: package
  tests: {keyword: func, prefix: Test, calls: t.Run}
  namedBy: folder
  skipMarkers: [skip, "go:build"]
  focusMarkers: [testmain(]
java:
  extensions: java
  testFiles: [test, tests, "*{Test,Tests,IT}.java", "Test*.java"]
  lineComment: //
  blockComment: [/*, "*/"]
  longStrings: '"""'
  strings: '"'
  characters: true
  attribute: "@"
  namespace: package
  tests: {markers: [Test, ParameterizedTest, RepeatedTest, TestFactory, Property]}
  groups: {keyword: class}
  namedBy: package
  skipMarkers: ["@disabled", "@enabled", "@ignore", assume]
  excludeOptions: [exclude]
  runnerConfig: [pom.xml, "build.gradle*", junit-platform.properties]
csharp:
  extensions: cs
  testFiles: [test, tests, "*{Test,Tests}", "*{Test,Tests}.cs"]
  lineComment: //
  blockComment: [/*, "*/"]
  rawStrings: [['"""', '"""'], ['@"', '"']]
  strings: '"'
  characters: true
  attribute: "["
  namespace: namespace
  tests: {markers: [Fact, Theory, Test, TestCase, TestCaseSource, TestMethod, DataTestMethod]}
  groups: {keyword: class}
  namedBy: package
  skipMarkers: [skip, "[ignore", "[explicit", assert.ignore, assert.inconclusive, assume]
  runnerConfig: ["*.runsettings", "*.csproj"]
