//! `parity`: the bundled graphs, manifests and templates are consistent, and each rule has a failing case.

use std::path::Path;

use pretty_assertions::assert_eq;

use crate::support::*;

/// Creates a directory with a modifiable copy of the bundled `pdlc` graph, manifest and templates.
fn copy_pdlc_bundle() -> Repo {
    let repo = Repo::empty();
    repo.write("g.yaml", include_str!("../../graph/pdlc.yaml"));
    for file in list_files_recursively(&Path::new(PROJECT_ROOT).join("templates/pdlc")) {
        repo.write(&format!("t/{}", file.file_name().unwrap().display()), std::fs::read(&file).unwrap());
    }
    repo
}

#[track_caller]
fn assert_parity_findings(repo: &Repo, expected_rule_ids: &[&str]) -> ProcessOutput {
    let output = repo
        .run("parity --graph g.yaml --manifest t/manifest.yaml --templates t --format json")
        .assert_exit_code(i32::from(!expected_rule_ids.is_empty()));
    let report = output.json();
    assert_eq!(
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["rule"].as_str().unwrap())
            .collect::<Vec<_>>(),
        expected_rule_ids
    );
    output
}

#[test]
fn bundled_graphs_are_consistent_with_manifests_and_templates() {
    for bundle in the_loop::testing::LAYOUT_BUNDLES {
        Repo::empty()
            .run(&format!("parity --graph {}", bundle.name))
            .assert_exit_code(0)
            .assert_stdout_contains("agree");
    }
    assert_parity_findings(&copy_pdlc_bundle(), &[]);
}

#[test]
fn artifact_alternative_missing_from_graph_is_reported() {
    let repo = copy_pdlc_bundle();
    repo.replace_text("g.yaml", r#"&requirements "requirements.md|bugfix.md""#, "&requirements requirements.md");
    assert_parity_findings(&repo, &["template-not-accepted", "manifest-not-accepted"])
        .assert_stdout_contains("bugfix.md");
}

#[test]
fn template_with_unknown_phase_is_reported() {
    assert_parity_findings(
        copy_pdlc_bundle().replace_text("t/design.md", "phase: design", "phase: drawing"),
        &["template-not-accepted"],
    )
    .assert_stdout_contains("drawing");
}

#[test]
fn artifact_name_missing_from_manifest_is_reported() {
    assert_parity_findings(
        copy_pdlc_bundle()
            .replace_text("g.yaml", "produces: [design.md]", "produces: [design.md, 'api.md']")
            .write("t/api.md", valid_artifact_text(DESIGN).replace("status: approved", "phase: design")),
        &["name-not-in-manifest"],
    )
    .assert_stdout_contains("api.md");
    assert_parity_findings(
        copy_pdlc_bundle().replace_text("t/manifest.yaml", "execution-log.md", "journal.md"),
        &["name-not-in-manifest"],
    )
    .assert_stdout_contains("execution-log.md");
}

#[test]
fn manifest_entry_with_wrong_phase_is_reported() {
    assert_parity_findings(
        copy_pdlc_bundle().replace_text("t/manifest.yaml", "phase: design", "phase: tasks-breakdown"),
        &["manifest-not-accepted"],
    )
    .assert_stdout_contains("design.md");
}

#[test]
fn required_section_missing_from_template_is_reported() {
    assert_parity_findings(
        copy_pdlc_bundle().replace_text("t/bugfix.md", "## Requirements", "## Acceptance criteria"),
        &["section-not-in-template"],
    )
    .assert_stdout_contains("bugfix.md lacks: Requirements");
    assert_parity_findings(
        copy_pdlc_bundle().replace_text("t/execution-log.md", "## Capability docs", "<!-- ## Capability docs -->"),
        &["section-not-in-template"],
    );
}

#[test]
fn missing_template_for_node_with_required_sections_is_reported() {
    assert_parity_findings(copy_pdlc_bundle().remove("t/bugfix.md"), &["template-missing"])
        .assert_stdout_contains("bugfix.md");
    assert_parity_findings(
        copy_pdlc_bundle().replace_text("t/tasks.md", "phase: tasks-breakdown\n", ""),
        &["template-missing"],
    )
    .assert_stdout_contains("phase: tasks-breakdown");
}

#[test]
fn directories_and_entries_without_phase_are_ignored() {
    let repo = copy_pdlc_bundle();
    repo.append("t/manifest.yaml", "  - {pathPattern: docs/specs/<id>/mockups/, phase: design}\n  - {pathPattern: docs/specs/<id>/notes.md}\nother: [1]\n");
    assert_parity_findings(
        repo.write("t/decision.md", "---\n# Decision").replace_text(
            "t/execution-log.md",
            "type:",
            "phase: not-started\ntype:",
        ),
        &[],
    );
}

#[test]
fn malformed_or_missing_manifest_or_template_fails() {
    assert_parity_findings(copy_pdlc_bundle().write("t/extra.md", "---\nphase: a: b\n---\n"), &["front-matter"]);
    let repo = Repo::empty();
    repo.write("m.yaml", "other: 1")
        .run("parity --manifest m.yaml")
        .assert_exit_code(2)
        .assert_stderr_contains("\"workItemArtifacts\" is missing");
    repo.run("parity --manifest gone.yaml").assert_exit_code(2);
    repo.run("parity --templates gone").assert_exit_code(2);
}

#[test]
fn non_scalar_manifest_phase_is_input_error() {
    let repo = copy_pdlc_bundle();
    repo.append("t/manifest.yaml", "  - {pathPattern: docs/specs/<id>/extra.md, phase: [design]}\n");
    repo.run("parity --graph g.yaml --manifest t/manifest.yaml --templates t")
        .assert_exit_code(2)
        .assert_stderr_contains("expected text");
}
