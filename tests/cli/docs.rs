//! Checks that the documentation is current: runs its transcripts, compiles its graphs and resolves its links.

use std::path::{Path, PathBuf};

use pretty_assertions::assert_eq;
use the_loop::testing::{Document, Rule, SourceText};

use crate::support::*;

const TUTORIAL: &str = "tutorial.md";

fn load_pages() -> Vec<(PathBuf, Document)> {
    let project_root = Path::new(PROJECT_ROOT);
    let paths = list_files_recursively(&project_root.join("docs"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain(["README.md", "CHANGELOG.md", "examples/README.md"].map(|name| project_root.join(name)));
    paths.map(|path| (path.clone(), Document::parse(SourceText::open(&path, u64::MAX - 1).unwrap()).unwrap())).collect()
}

fn find_code_blocks<'a>(page: &'a Document, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.fences().iter().filter(move |fence| fence.language == language).map(|fence| page.get_fence_code(fence))
}

/// Returns the commands in `transcript`: the text after each `$ ` prompt, plus its `> ` continuation lines.
fn parse_transcript_commands(transcript: &str) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    for line in transcript.lines() {
        match (line.strip_prefix("$ "), commands.last_mut()) {
            (Some(command), _) => commands.push(command.to_owned()),
            (None, Some(last_command)) if line.starts_with("> ") => *last_command += &format!("\n{line}"),
            _ => {}
        }
    }
    commands
}

/// Each page's transcripts run in order, in a fresh copy of `examples/` on a branch from `main`.
/// A command that does not exit with 0 is followed by a line such as `[exit 1]`.
#[test]
fn transcripts_match_binary_output() {
    let pages = load_pages().into_iter().filter(|(path, _)| !path.ends_with(TUTORIAL));
    assert!(
        pages
            .map(|(path, page)| replay_transcripts(&path, &page, &Repo::with_examples().init_git_and_branch()))
            .sum::<usize>()
            > 10
    );
}

#[test]
#[ignore = "needs pytest; .ci/run installs it and runs this"]
fn tutorial_transcripts_match_output_in_empty_directory() {
    let (path, page) = load_pages().into_iter().find(|(path, _)| path.ends_with(TUTORIAL)).unwrap();
    assert!(replay_transcripts(&path, &page, &Repo::empty()) > 10);
}

/// Runs the `console` blocks of `page` in `repo`, asserts that the output matches, and returns the command count.
fn replay_transcripts(path: &Path, page: &Document, repo: &Repo) -> usize {
    let commit_hash_regex = regex::Regex::new(r"at [0-9a-f]{7}\b").unwrap();
    let mut command_count = 0;
    for transcript in find_code_blocks(page, "console") {
        let mut actual = String::new();
        for line in parse_transcript_commands(transcript) {
            let output = repo.run_shell(&format!("exec 2>&1; {}", line.replace("\n> ", "\n")));
            actual += &format!("$ {line}\n{}", output.stdout.replace(repo.root.to_str().unwrap(), "/repo"));
            if output.exit_code != 0 {
                actual += &format!("[exit {}]\n", output.exit_code);
            }
            command_count += 1;
        }
        let (expected_text, actual_text) =
            (commit_hash_regex.replace_all(transcript, ""), commit_hash_regex.replace_all(&actual, ""));
        if expected_text != actual_text && std::env::var_os("THE_LOOP_UPDATE_DOCS").is_some() {
            std::fs::write(path, std::fs::read_to_string(path).unwrap().replacen(transcript, &actual, 1)).unwrap();
        } else {
            assert_eq!(expected_text, actual_text, "in {}; THE_LOOP_UPDATE_DOCS=1 rewrites it", path.display());
        }
    }
    command_count
}

#[test]
fn documented_graphs_compile() {
    let pages = load_pages();
    let graphs: Vec<_> = pages
        .iter()
        .flat_map(|(_, page)| find_code_blocks(page, "yaml"))
        .filter(|yaml| yaml.contains("\nnodes:"))
        .collect();
    assert!(!graphs.is_empty());
    for yaml in graphs {
        Repo::empty().write("g.yaml", yaml).run("graph check g.yaml").assert_exit_code(0);
    }
}

#[test]
fn every_rule_has_documentation_and_explain_output() {
    let documented_rule_ids = include_str!("../../docs/rules.md").lines().filter_map(|line| line.strip_prefix("### "));
    assert_eq!(documented_rule_ids.collect::<Vec<_>>(), Rule::ALL.iter().map(|rule| rule.id()).collect::<Vec<_>>());
    let repo = Repo::empty();
    for rule in Rule::ALL {
        repo.run(&format!("explain {}", rule.id()))
            .assert_exit_code(0)
            .assert_stdout_contains("\nBad: ")
            .assert_stdout_contains("\nGood: ")
            .assert_output_excludes(".md#");
    }
    repo.run("explain trace-uncovered").assert_stdout_contains("rules: {trace-uncovered: off}");
    repo.run("explain trace-uncoverd").assert_exit_code(2).assert_stderr_contains("did you mean trace-uncovered?");
}

#[test]
fn relative_links_and_anchors_resolve() {
    for (path, page) in load_pages() {
        for link in page.links().iter().filter(|link| !link.target.contains("://")) {
            let (file, anchor) = link.target.split_once('#').unwrap_or((&link.target, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || {
                Document::parse(SourceText::open(&target, u64::MAX - 1).unwrap())
                    .unwrap()
                    .list_anchors()
                    .any(|page_anchor| page_anchor == anchor)
            };
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{} in {}", link.target, path.display());
        }
    }
}
