//! Each output format is well-formed and escapes user-supplied text.

use std::path::Path;
use std::process::Command;

use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::support::*;

const MALICIOUS_ITEM_NAME: &str =
    "::error::a\n::set-output name=b,c::100%0A <script>&\u{1b}[2J\u{202e}##[group]|`[d](e)";
const FORMATS: [&str; 7] = ["table", "json", "github", "sarif", "junit", "markdown", "html"];

/// Creates a changeset with control characters and markup in its item name, headings and front matter.
fn create_repo_with_malicious_text() -> Repo {
    let repo = Repo::empty().init_git_and_branch();
    let text =
        "---\nstatus: \"x\\n::warning::y\\e]0;z\\a\\uFFFF\"\n---\n## Requirements \u{1b}[31m \\<b>%0A::z \u{9b}\n";
    repo.write(&format!("docs/specs/{MALICIOUS_ITEM_NAME}/requirements.md"), text);
    repo
}

/// Creates a changeset with an inherited finding, a new finding and a pending approval.
fn create_repo_with_mixed_findings() -> Repo {
    let repo = Repo::with_complete_item();
    repo.replace_text(DESIGN, "approved", "draft");
    let repo = repo.init_git_and_branch();
    repo.replace_text(DESIGN, "One new route.", "TBD");
    repo
}

fn run_check_and_gate(repo: &Repo, format: &str) -> [String; 2] {
    ["check --all", "gate --base main"]
        .map(|command| repo.run(&format!("{command} --format {format}")).assert_exit_code(1).stdout)
}

/// Loads the official SARIF schema from the serde-sarif crate's sources.
fn load_sarif_schema() -> Value {
    let metadata = ProcessOutput::capture(
        Command::new(env!("CARGO"))
            .args(["metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"])
            .current_dir(PROJECT_ROOT),
    )
    .json();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "serde-sarif").unwrap();
    let schema = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json");
    // The schema's language tag pattern has an unescaped `]`, which strict validators reject.
    serde_json::from_str(&std::fs::read_to_string(schema).unwrap().replace("{2}]?$", r"{2}\\]?$")).unwrap()
}

#[test]
fn sarif_validates_against_official_schema() {
    let validator = jsonschema::validator_for(&load_sarif_schema()).unwrap();
    let empty_report =
        Repo::empty().init_git_and_branch().run("gate --base main --format sarif").assert_exit_code(0).stdout;
    for text in run_check_and_gate(&create_repo_with_mixed_findings(), "sarif")
        .into_iter()
        .chain(run_check_and_gate(&create_repo_with_malicious_text(), "sarif"))
        .chain([empty_report])
    {
        let mut sarif: Value = serde_json::from_str(&text).unwrap();
        validator.validate(&sarif).unwrap();
        sarif["version"] = "2".into();
        assert!(!validator.is_valid(&sarif));
    }
}

#[test]
fn sarif_lists_each_finding_once_with_rule_and_location() {
    let [_, gate_output] = run_check_and_gate(&create_repo_with_mixed_findings(), "sarif");
    let sarif: serde_sarif::sarif::Sarif = serde_json::from_str(&gate_output).unwrap();
    let format_result = |result: &serde_sarif::sarif::Result| {
        let location = result.locations.as_ref().unwrap()[0].physical_location.as_ref().unwrap();
        let (file, line) = (
            location.artifact_location.as_ref().unwrap().uri.as_ref().unwrap(),
            location.region.as_ref().unwrap().start_line.unwrap(),
        );
        format!("{} {} {file}:{line}", result.rule_id.as_ref().unwrap(), serde_json::to_value(result.level).unwrap())
    };
    let actual: Vec<_> = sarif.runs[0].results.iter().flatten().map(format_result).collect();
    assert_eq!(actual, [format!("section-empty \"error\" {DESIGN}:5"), format!("not-locked \"note\" {DESIGN}:2")]);
}

#[test]
fn junit_failures_match_failing_nodes() {
    let parse_failed_test_names = |xml: &str| {
        let parsed = roxmltree::Document::parse(xml).unwrap();
        let failed = parsed.descendants().filter(|node| node.has_tag_name("failure"));
        failed.map(|failure| failure.parent().unwrap().attribute("name").unwrap().to_owned()).collect::<Vec<_>>()
    };
    let [check_output, gate_output] = run_check_and_gate(&create_repo_with_mixed_findings(), "junit");
    assert_eq!(parse_failed_test_names(&check_output), ["requirements-approval", "design", "design-approval"]);
    assert_eq!(parse_failed_test_names(&gate_output), ["design"]);
    for xml in run_check_and_gate(&create_repo_with_malicious_text(), "junit") {
        assert_eq!(parse_failed_test_names(&xml), ["requirements-definition"]);
    }
}

#[test]
fn github_format_emits_annotations_and_appends_job_summary() {
    let repo = create_repo_with_mixed_findings();
    repo.write("../summary.md", "Earlier.\n");
    let output = ProcessOutput::capture(
        repo.build_command(BINARY)
            .args(["gate", "--base", "main", "--format", "github"])
            .env("GITHUB_STEP_SUMMARY", "../summary.md"),
    )
    .assert_exit_code(1);
    output
        .assert_stdout_contains(&format!("::notice file={DESIGN},line=2,col=1,title=not-locked at design::inherited: "))
        .assert_stdout_contains(&format!(
            "::error file={DESIGN},line=5,col=1,title=section-empty at design::required section is empty: Architecture"
        ));
    let summary = repo.read("../summary.md");
    assert!(
        summary.starts_with("Earlier.\n## the-loop gate: failed\n")
            && summary.contains("| BLOCK | design | required section is empty: Architecture |"),
        "{summary}"
    );
}

#[test]
fn report_option_writes_files_in_addition_to_stdout() {
    let repo = create_repo_with_mixed_findings();
    repo.run("check --all --report table=out/a.txt --report sarif=out/a.sarif --color always")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK");
    assert_eq!(repo.read("out/a.txt"), repo.run("check --all").stdout);
    assert_eq!(repo.read("out/a.sarif"), repo.run("check --all --format sarif").stdout);
    repo.run("check --all --report sarif=docs").assert_exit_code(2);
    repo.write("../precious", "mine")
        .create_symlink("planted.xml", "../precious")
        .run("check --all --report junit=planted.xml")
        .assert_exit_code(1);
    assert_eq!(repo.read("../precious"), "mine");
}

#[test]
fn all_formats_escape_control_characters_and_workflow_commands() {
    let repo = create_repo_with_malicious_text();
    let errors =
        [repo.run("check").stderr, repo.run_with_arguments("check", &[&format!("{MALICIOUS_ITEM_NAME}x")]).stderr];
    for text in FORMATS.into_iter().flat_map(|format| run_check_and_gate(&repo, format)).chain(errors) {
        assert!(!text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{text}");
        // The GitHub runner parses the legacy `##[` syntax only in lines that are not already `::` commands.
        let is_expected_annotation = |line: &str| {
            line.starts_with("::error file=docs/specs/%3A%3Aerror%3A%3Aa%0A%3A%3Aset-output name=b%2Cc%3A%3A100%250A")
        };
        assert!(
            text.lines()
                .all(|line| is_expected_annotation(line)
                    || !(line.trim_start().starts_with("::") || line.contains("##["))),
            "{text}"
        );
    }
}

#[test]
fn item_name_round_trips_through_json_and_sarif() {
    let repo = create_repo_with_malicious_text();
    assert_eq!(repo.run("check --all --format json").json()[0]["workItem"], MALICIOUS_ITEM_NAME);
    let sarif = repo.run("check --all --format sarif").json();
    let uri =
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
    assert_eq!(
        percent_encoding::percent_decode_str(uri).decode_utf8().unwrap(),
        format!("docs/specs/{MALICIOUS_ITEM_NAME}/requirements.md")
    );
}

#[test]
fn html_and_markdown_formats_escape_markup() {
    use pulldown_cmark::{Event, Options, Parser, Tag};
    let repo = create_repo_with_malicious_text();
    for page in run_check_and_gate(&repo, "html") {
        assert!(page.contains("&lt;script&gt;") && page.matches("<script").count() == 1, "{page}");
    }
    for summary in run_check_and_gate(&repo, "markdown") {
        let events: Vec<_> = Parser::new_ext(&summary, Options::ENABLE_TABLES).collect();
        assert!(
            !events.iter().any(|event| matches!(
                event,
                Event::Html(_) | Event::InlineHtml(_) | Event::Code(_) | Event::Start(Tag::Link { .. })
            )),
            "{summary}"
        );
        let rendered_text: String = events
            .iter()
            .filter_map(|event| if let Event::Text(text) = event { Some(&**text) } else { None })
            .collect();
        assert!(rendered_text.contains("|`[d](e)/requirements.md:2"), "{summary}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn report_replaces_regular_file_under_dev() {
    let (repo, directory) = (Repo::with_complete_item(), tempfile::tempdir_in("/dev/shm").unwrap());
    let file = directory.path().join("report.json");
    std::fs::write(&file, "old").unwrap();
    repo.run(&format!("check issue-1 --fail-on block --report json={}", file.display())).assert_exit_code(0);
    assert!(std::fs::read_to_string(file).unwrap().starts_with('{'));
}

#[cfg(unix)]
#[test]
fn report_is_appended_to_file_descriptor_or_pipe() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.run("gate --base main --report junit=/dev/stdout --report json=/dev/null")
        .assert_exit_code(0)
        .assert_stdout_contains("<testsuites");
    repo.write("../out", "first\n")
        .run_shell("the-loop gate --base main --report junit=/dev/fd/3 3>>../out")
        .assert_exit_code(0);
    assert!(repo.read("../out").starts_with("first\n<?xml"));
    repo.run_shell("mkfifo ../pipe; cat ../pipe & the-loop gate --base main --report junit=../pipe; wait")
        .assert_stdout_contains("<testsuites");
}
