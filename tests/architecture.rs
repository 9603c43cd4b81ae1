//! Enforces the layers that `docs/architecture.md` describes.

#![allow(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// A layer imports only the layers before it.
const LAYERS: [&str; 7] = ["base", "parse", "model", "analysis", "workflow", "commands", "cli"];
/// In these layers, the top-level modules form an import graph of their own, which must have no cycle.
const LAYERS_WITH_MODULES: [&str; 5] = ["base", "parse", "model", "analysis", "workflow"];
const NONE: [&str; 0] = [];

static SOURCE_FILES: LazyLock<Vec<SourceFile>> = LazyLock::new(read_source_files);
/// A path that starts at `crate` or `super`, with any list in braces at its end.
static IMPORT_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b(crate|super)((?:::\w+)*)(?:::\{([\w\s:,{}*]*)\})?").unwrap());

/// A file of `src/`, without its comments and its unit tests.
struct SourceFile {
    /// Relative to `src/`, such as `analysis/gate/mod.rs`.
    path: String,
    code: String,
}

impl SourceFile {
    fn get_module_path(&self) -> Vec<&str> {
        self.path.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect()
    }

    /// Returns the absolute path of each import, as its segments after `crate`.
    fn list_imports(&self) -> Vec<Vec<&str>> {
        let mut imports = Vec::new();
        for captures in IMPORT_PATH.captures_iter(&self.code) {
            let mut prefix = if &captures[1] == "super" { self.get_module_path() } else { Vec::new() };
            prefix.pop();
            for segment in captures.get(2).unwrap().as_str().split("::").skip(1) {
                if segment == "super" { _ = prefix.pop() } else { prefix.push(segment) }
            }
            match captures.get(3) {
                Some(list) => imports.extend(
                    list.as_str()
                        .split(',')
                        .map(|name| prefix.iter().copied().chain(name.trim().split("::")).collect::<Vec<_>>()),
                ),
                // `pub(super)` and `pub(crate)` are not imports.
                None if captures[2].is_empty() => {}
                None => imports.push(prefix),
            }
        }
        imports
    }

    fn find_upward_imports(&self) -> Vec<&str> {
        let get_rank = |layer: &str| LAYERS.iter().position(|known| *known == layer);
        let layers = self.list_imports().into_iter().filter_map(|path| path.first().copied());
        layers.filter(|layer| get_rank(layer) > get_rank(self.get_module_path()[0])).collect()
    }
}

fn read_source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root).min_depth(2) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
            let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            let path = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            files.push(SourceFile { path, code: code.join("\n") });
        }
    }
    files
}

/// Returns the modules of `imports_by_module` that are on an import cycle or import one.
fn find_cyclic_modules(mut imports_by_module: BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    loop {
        let remaining: BTreeSet<_> = imports_by_module.keys().cloned().collect();
        imports_by_module
            .retain(|module, imports| imports.iter().any(|other| other != module && remaining.contains(other)));
        if imports_by_module.len() == remaining.len() {
            return imports_by_module.into_keys().collect();
        }
    }
}

/// Returns the files that match `pattern` and are not below one of `allowed_prefixes`.
fn find_matching_files(pattern: &str, allowed_prefixes: &[&str]) -> Vec<&'static str> {
    let regex = Regex::new(&format!("(?-u){pattern}")).unwrap();
    let paths: Vec<_> =
        SOURCE_FILES.iter().filter(|file| regex.is_match(&file.code)).map(|file| file.path.as_str()).collect();
    assert!(!paths.is_empty(), "{pattern} matches nothing, so it guards nothing");
    paths.into_iter().filter(|path| !allowed_prefixes.iter().any(|prefix| path.starts_with(prefix))).collect()
}

#[test]
fn source_directories_are_the_layers_and_each_module_is_documented() {
    let layers: BTreeSet<_> = SOURCE_FILES.iter().map(|file| file.get_module_path()[0]).collect();
    assert_eq!(layers, BTreeSet::from(LAYERS));
    let documentation = include_str!("../docs/architecture.md");
    for file in SOURCE_FILES.iter() {
        if let [layer, module, ..] = file.get_module_path()[..]
            && LAYERS_WITH_MODULES.contains(&layer)
        {
            assert!(documentation.contains(&format!("`{layer}/{module}`")), "{layer}/{module} is not documented");
        }
    }
}

#[test]
fn layer_imports_only_lower_layers() {
    for file in SOURCE_FILES.iter() {
        assert_eq!(file.find_upward_imports(), NONE, "in {}", file.path);
    }
}

#[test]
fn upward_import_is_detected_in_any_syntax() {
    for code in [
        "use crate::cli::run;",
        "use crate::{base::git, cli::run};",
        "crate::cli::run()",
        "use super::super::super::cli;",
    ] {
        assert_eq!(SourceFile { path: "model/spec/task.rs".into(), code: code.into() }.find_upward_imports(), ["cli"]);
    }
}

/// Checks the children of every directory. An import through a parent's re-export is seen one level up.
#[test]
fn sibling_modules_have_no_import_cycle() {
    let mut imports_by_module: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in SOURCE_FILES.iter() {
        let module = file.get_module_path();
        for import in file.list_imports() {
            let shared_count = module.iter().zip(&import).take_while(|(one, other)| one == other).count();
            if let (Some(importer), Some(imported)) = (module.get(..=shared_count), import.get(..=shared_count)) {
                imports_by_module.entry(importer.join("/")).or_default().insert(imported.join("/"));
            }
        }
    }
    assert_eq!(find_cyclic_modules(imports_by_module), NONE);
}

#[test]
fn indirect_import_cycle_is_detected() {
    let edges = [("a", "b"), ("b", "c"), ("c", "a"), ("d", "e")];
    let imports_by_module = edges.map(|(module, import)| (module.to_owned(), BTreeSet::from([import.to_owned()])));
    assert_eq!(find_cyclic_modules(imports_by_module.into()), ["a", "b", "c"]);
}

#[test]
fn only_the_command_line_reads_the_environment_or_prints() {
    let pattern = r"env::(var|args|current_dir|temp_dir|home_dir)|io::std(in|out|err)|is_terminal\(";
    let files = find_matching_files(pattern, &[]);
    let is_allowed = |path: &&str| path.starts_with("cli/") && !path.starts_with("cli/output/");
    assert_eq!(files.into_iter().filter(|path| !is_allowed(path)).collect::<Vec<_>>(), NONE);
}

#[test]
fn evaluation_does_not_call_git() {
    let pure_modules = ["analysis/evaluate/", "model/hooks/", "model/spec/", "model/board/", "model/graph/"];
    let mut callers = find_matching_files(r"\bGit\b", &[]);
    callers.retain(|path| pure_modules.iter().any(|prefix| path.starts_with(prefix)));
    assert_eq!(callers, NONE);
}

#[test]
fn each_external_dependency_and_severity_change_is_confined_to_one_module() {
    assert_eq!(find_matching_files(r"\.set_severity\(", &["analysis/evaluate/severity.rs"]), NONE);
    assert_eq!(find_matching_files(r#"Command::new\("git"\)"#, &["base/git/mod.rs"]), NONE);
    assert_eq!(find_matching_files(r"\bpulldown_cmark\b", &["parse/markdown/"]), NONE);
    assert_eq!(find_matching_files(r"\bregex::", &["base/util/regex_pattern.rs"]), NONE);
}
