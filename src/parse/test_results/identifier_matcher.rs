//! Matches a result to tests that are named by identifiers, as in Python, Rust, Go, Java and C#.

use std::collections::{HashMap, HashSet};

use super::candidate::{CandidateTest, MatchPrecision, count_common_suffix};
use super::{TestCase, TestId};
use crate::parse::test_discovery::{JunitNaming, SourceFile};

const SEPARATORS: [char; 5] = ['.', ':', '/', '$', '+'];
/// File stems that represent their directory, or their whole crate, in a module path.
const ROOT_MODULES: [&str; 3] = ["mod", "lib", "main"];

pub(super) struct IdentifierMatcher<'a> {
    files: &'a [&'a SourceFile],
    /// The distinct naming styles of `files`.
    naming_styles: Vec<JunitNaming>,
    /// Keyed by naming style, location key and name path. The key from [`get_location_keys`] keeps same-named tests in
    /// other files out of a lookup.
    tests: HashMap<(JunitNaming, String, String), Vec<TestId>>,
    /// For `JunitNaming::Path`: the tests that are in a class, keyed by location key and method name.
    methods: HashMap<(String, &'a str), Vec<TestId>>,
    /// For `JunitNaming::Path`: each class, as a file index and a class name.
    classes: HashSet<(usize, &'a str)>,
    max_name_depth: usize,
}

impl<'a> IdentifierMatcher<'a> {
    pub(crate) fn new(files: &'a [&'a SourceFile]) -> Self {
        let mut matcher = Self {
            files,
            naming_styles: Vec::new(),
            tests: HashMap::new(),
            methods: HashMap::new(),
            classes: HashSet::new(),
            max_name_depth: 0,
        };
        for (file_index, file) in
            files.iter().enumerate().filter(|(_, file)| file.language.junit_naming != JunitNaming::Title)
        {
            let (naming, location_keys) = (file.language.junit_naming, get_location_keys(file));
            matcher.naming_styles.extend((!matcher.naming_styles.contains(&naming)).then_some(naming));
            for (node_index, node) in file.test_nodes.iter().enumerate().filter(|_| naming == JunitNaming::Path) {
                if !node.is_test {
                    matcher.classes.insert((file_index, &node.name));
                } else if node.parent_index.is_some() {
                    matcher
                        .methods
                        .entry((location_keys.concat(), &node.name))
                        .or_default()
                        .push((file_index, node_index));
                }
            }
            for test_index in (0..file.test_nodes.len()).filter(|&test_index| file.test_nodes[test_index].is_test) {
                // Go writes a subtest's spaces as underscores.
                let qualified_name = file.get_name_path(test_index).join("/").replace(' ', "_");
                let names = split_components(&qualified_name);
                matcher.max_name_depth = matcher.max_name_depth.max(names.len());
                for location_key in &location_keys {
                    matcher
                        .tests
                        .entry((naming, location_key.clone(), names.join("/")))
                        .or_default()
                        .push((file_index, test_index));
                }
            }
        }
        matcher
    }

    pub(crate) fn find_candidates(&self, case: &TestCase) -> Vec<CandidateTest> {
        self.naming_styles.iter().flat_map(|&naming| self.find_candidates_for_naming(naming, case)).collect()
    }

    /// The class and name of `case`, concatenated, consist of a location, the name path of a test, and its parameters.
    fn find_candidates_for_naming(&self, naming: JunitNaming, case: &TestCase) -> Vec<CandidateTest> {
        const MAX_COMPONENT_COUNT: usize = 64;
        let (class_components, name) = (split_components(&case.class_name), strip_parameters(&case.name, naming));
        let suffix = case.name.get(name.len()..).unwrap_or_default();
        // .NET repeats the class in the name.
        let name = name.strip_prefix(&*case.class_name).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
        let components: Vec<_> =
            class_components.iter().copied().chain(split_components(name)).take(MAX_COMPONENT_COUNT).collect();
        let mut candidates = Vec::new();
        for end in class_components.len() + 1..=components.len() {
            for start in end.saturating_sub(self.max_name_depth)..end {
                let (location, names) = (&components[..start], components[start..end].join("/"));
                let precision = get_precision(naming, suffix, end < components.len());
                // The crate name is not part of a file path.
                let last_component =
                    if naming == JunitNaming::Module && start == 1 { None } else { location.last().copied() };
                for location_key in last_component.into_iter().chain([""]) {
                    let tests = self.tests.get(&(naming, location_key.to_owned(), names.clone())).into_iter().flatten();
                    candidates.extend(tests.filter_map(|&test| {
                        Some(CandidateTest {
                            test,
                            location_score: score_location(self.files[test.0], location, case)?,
                            precision,
                        })
                    }));
                }
            }
        }
        if candidates.is_empty() && naming == JunitNaming::Path {
            candidates = self.find_inherited_tests(&components, case);
        }
        candidates.sort_by_key(|candidate| candidate.test);
        candidates.dedup_by_key(|candidate| candidate.test);
        candidates
    }

    /// Finds the tests that a class inherits, which run under the name of the subclass. Only a base class in the same
    /// file is found.
    fn find_inherited_tests(&self, components: &[&str], case: &TestCase) -> Vec<CandidateTest> {
        let [location @ .., class, name] = components else { return Vec::new() };
        let methods = location.last().and_then(|&file_stem| self.methods.get(&(file_stem.to_owned(), *name)));
        let create_candidate = |&test: &TestId| {
            let file = self.files[test.0];
            let is_declared = self.classes.contains(&(test.0, *class));
            let location_score = score_location(file, location, case).filter(|_| is_declared)?;
            Some(CandidateTest { test, location_score, precision: MatchPrecision::Approximate })
        };
        methods.into_iter().flatten().filter_map(create_candidate).collect()
    }
}

/// `suffix` is the text after the test's name, such as `[7]`. With `has_subtest`, the result has further name components.
fn get_precision(naming: JunitNaming, suffix: &str, has_subtest: bool) -> MatchPrecision {
    let has_parameters = suffix.trim_start().starts_with(['[', '(', '{']) && suffix.ends_with([']', ')', '}']);
    match suffix {
        _ if has_subtest && !matches!(naming, JunitNaming::Directory | JunitNaming::Module) => {
            MatchPrecision::Approximate
        }
        "" | "()" if !has_subtest => MatchPrecision::Exact,
        "" => MatchPrecision::Parameterized,
        _ if has_parameters => MatchPrecision::Parameterized,
        // A display name may begin with the name of another test.
        _ => MatchPrecision::Approximate,
    }
}

/// Returns the possible last components of a result's location for a test in `file`. An empty string matches any
/// location.
fn get_location_keys(file: &SourceFile) -> Vec<String> {
    let path = get_path_components(file);
    let get_last_component = |components: &[&str]| components.last().copied().unwrap_or_default().to_owned();
    match file.language.junit_naming {
        JunitNaming::Package => vec![get_last_component(&split_components(&file.namespace))],
        JunitNaming::Directory => vec![String::new()],
        JunitNaming::Module if is_crate_root(file) => vec![String::new()],
        _ => vec![get_last_component(&path)],
    }
}

/// Returns how closely `location` matches `file`, or `None` if a test in `file` cannot be at `location`.
fn score_location(file: &SourceFile, location: &[&str], case: &TestCase) -> Option<usize> {
    let path = get_path_components(file);
    let common_length = count_common_suffix(&path, location);
    match file.language.junit_naming {
        // A pytest path is relative to pytest's root directory, which may be below the repository root.
        JunitNaming::Path => (common_length > 0 && common_length == location.len()).then_some(common_length),
        JunitNaming::Package => (split_components(&file.namespace) == location).then_some(location.len()),
        JunitNaming::Directory => {
            let (_, directories) = path.split_last()?;
            let (common_length, package) =
                (count_common_suffix(directories, location), file.namespace.trim_end_matches("_test"));
            // The root directory of a Go module need not have the module's name.
            let may_be_module_root = directories.is_empty()
                || location.last() == Some(&package)
                || (package == "main" && directories.len() == 1);
            (location == split_components(&case.class_name) && (common_length > 0 || may_be_module_root))
                .then_some(common_length)
        }
        JunitNaming::Module | JunitNaming::Title => score_crate_location(file, &path, location, &case.class_name),
    }
}

/// As [`score_location`], for Rust. In nextest, `class` is the crate name, followed by the binary name for an
/// integration test.
fn score_crate_location(file: &SourceFile, path: &[&str], location: &[&str], class: &str) -> Option<usize> {
    let (crate_name, modules) = location.split_first()?;
    let is_library_file = path.contains(&"src");
    let top_directories: &[&str] = if is_library_file { &["src"] } else { &["tests", "benches", "examples"] };
    let module_path = &path
        [path.iter().rposition(|directory| top_directories.contains(directory)).map_or(0, |top_index| top_index + 1)..];
    let is_library_result = !class.contains("::");
    let modules = match modules {
        // The tests of src/main.rs are those of `crate::bin/name`.
        ["bin", _, inner @ ..] if module_path.first() != Some(&"bin") && file.path.name() != "lib.rs" => inner,
        _ if is_library_file != is_library_result && module_path.first() != Some(&"bin") => return None,
        _ => modules,
    };
    let has_crate_name = path.iter().any(|directory| directory.replace('-', "_") == crate_name.replace('-', "_"));
    (module_path == modules).then_some(usize::from(has_crate_name))
}

fn is_crate_root(file: &SourceFile) -> bool {
    get_path_components(file).last().is_none_or(|last| *last == "src")
}

/// Splits the path of `file` without its extension. For a module, a final component in `ROOT_MODULES` is dropped.
fn get_path_components(file: &SourceFile) -> Vec<&str> {
    let mut components = split_components(file.path.as_str().rsplit_once('.').map_or("", |(stem, _)| stem));
    components.pop_if(|last| file.language.junit_naming == JunitNaming::Module && ROOT_MODULES.contains(last));
    components
}

fn split_components(text: &str) -> Vec<&str> {
    text.split(SEPARATORS).filter(|component| !component.is_empty()).collect()
}

/// Strips the parameters from names such as `test_fee[7]` and `fee(int)[1]`. Go names are unchanged, because a subtest
/// title may contain brackets.
fn strip_parameters(name: &str, naming: JunitNaming) -> &str {
    if naming == JunitNaming::Directory { name } else { name.split(['[', '(', ' ', '{']).next().unwrap_or_default() }
}
