use crate::support::*;

#[test]
fn node_passes_with_exactly_one_alternative_artifact() {
    let repo = Repo::with_complete_item();
    repo.check_node("requirements-definition").assert_summary("pass");
    repo.write_valid_artifacts(&[BUGFIX])
        .check_node("requirements-definition")
        .assert_summary("block artifact-ambiguous")
        .assert_message_contains("2 artifacts present where one is expected — keep one of: requirements.md, bugfix.md");
    repo.remove(REQUIREMENTS).check_node("requirements-definition").assert_summary("pass");
    repo.remove(BUGFIX)
        .check_node("requirements-definition")
        .assert_summary("block artifact-missing")
        .assert_message_contains("write one of: requirements.md, bugfix.md");
}

#[test]
fn alternative_artifact_is_validated_by_same_rules() {
    let repo = Repo::with_complete_item();
    repo.rename(REQUIREMENTS, BUGFIX).replace_text(BUGFIX, "approved", "draft").replace_text(
        BUGFIX,
        "## Requirements",
        "## Fix",
    );
    repo.check_node("requirements-definition").assert_summary("block not-locked:2 section-missing");
}

#[test]
fn validates_parameter_accepts_alternatives() {
    let (repo, hook) = (Repo::empty(), "{hook: validate-artifacts, with: {validates: ' a.md | b.md '}}");
    repo.check_with_hooks(hook, "")
        .assert_summary("block artifact-missing")
        .assert_message_contains("write one of: a.md, b.md");
    repo.write("docs/specs/issue-1/b.md", "").check_with_hooks(hook, "").assert_summary("pass");
}

#[test]
fn missing_artifact_produces_one_finding_across_hooks() {
    Repo::with_complete_item()
        .remove(DESIGN)
        .check_node("design")
        .assert_summary("block artifact-missing")
        .assert_message_contains("required artifact is missing (docs/specs/issue-1/design.md)");
}

#[test]
fn file_name_case_mismatch_is_reported_and_starts_node() {
    let repo = Repo::empty();
    repo.write_valid_artifacts(&[REQUIREMENTS]).write("docs/specs/issue-1/Design.md", valid_artifact_text(DESIGN));
    repo.run("check issue-1 --so-far --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains("Design.md differs only in letter case");
}

#[test]
fn symlinked_artifact_must_resolve_inside_item_directory() {
    let repo = Repo::with_complete_item();
    repo.rename(DESIGN, "docs/specs/issue-1/drafts/v2.md")
        .create_symlink(DESIGN, "drafts/v2.md")
        .check_node("design")
        .assert_summary("pass");
    repo.write_valid_artifacts(&["docs/specs/issue-2/design.md"])
        .create_symlink("docs/specs/issue-1/other", "../issue-2");
    for target in ["../issue-2/design.md", "other/design.md", "/etc/hostname", "nowhere.md", "design.md", "drafts"] {
        repo.remove(DESIGN)
            .create_symlink(DESIGN, target)
            .check_node("design")
            .assert_summary("block artifact-unreadable");
    }
}

#[test]
fn glob_requires_at_least_one_file_and_validates_each_match() {
    let repo = Repo::empty();
    repo.write(
        "process.yaml",
        build_graph_yaml("{hook: validate-artifacts, with: {sections: [Why]}}").replace("spec.md", "'parts/**/*.md'"),
    );
    let evaluate_node = || repo.run("check issue-1 --graph process.yaml --format json").find_node("spec");
    repo.write("docs/specs/issue-1/parts/picture.png", [0]).write("docs/specs/issue-1/parts/.#a.md", "");
    evaluate_node().assert_summary("block artifact-missing");
    repo.write("docs/specs/issue-1/parts/a.md", "# Why\n\nBecause.\n");
    evaluate_node().assert_summary("pass");
    repo.write("docs/specs/issue-1/parts/deep/b.md", "");
    evaluate_node().assert_summary("block section-missing").assert_message_contains("parts/deep/b.md");
    repo.rename("docs/specs/issue-1/parts/deep", "hidden")
        .create_symlink("docs/specs/issue-1/parts/deep", "../../../../hidden");
    evaluate_node().assert_summary("block artifact-unreadable");
}
