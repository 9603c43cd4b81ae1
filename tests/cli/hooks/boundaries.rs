use crate::support::*;

const REQUIREMENTS_BOUNDARY_TEXT: &str = "The renewal form is a trust boundary.";
const DESIGN_BOUNDARY_TEXT: &str = "The trust boundary checks the member's session.";

const MATCHING_TEXTS: [&str; 7] = [
    "TRUST BOUNDARY",
    "Two trust boundaries.",
    "A trust-boundary check.",
    "A trust\nboundary.",
    "A **trust** _boundary_.",
    "| Where |\n|---|\n| [Trust boundary](a.md) |",
    "信頼のtrust boundaryです",
];
const NON_MATCHING_TEXTS: [&str; 5] = [
    "A distrust boundary.",
    "We trust. Boundary values are tested.",
    "Text. <!-- trust boundary -->",
    "[A page](trust-boundary.md \"trust boundary\")",
    "| A | B |\n|---|---|\n| trust | boundary |",
];

#[test]
fn boundary_in_bugfix_artifact_is_enforced() {
    let repo = Repo::with_complete_item();
    repo.rename(REQUIREMENTS, BUGFIX).check_node("design").assert_summary("pass");
    repo.replace_text(DESIGN, DESIGN_BOUNDARY_TEXT, "We are careful.")
        .check_node("design")
        .assert_summary("block boundary-unanswered")
        .assert_message_contains("trust boundary — raised at bugfix.md:11");
}

#[test]
fn boundary_marker_is_matched_against_rendered_text() {
    let repo = Repo::with_complete_item();
    let cases = MATCHING_TEXTS.map(|text| (text, true)).into_iter().chain(NON_MATCHING_TEXTS.map(|text| (text, false)));
    for (text, is_mention) in cases {
        // Use a separate section, because in "Security design" the marker's last word alone would match.
        repo.write_valid_artifacts(&[REQUIREMENTS, DESIGN]).replace_text(
            DESIGN,
            DESIGN_BOUNDARY_TEXT,
            &format!("We are careful.\n\n## Notes\n\n{text}"),
        );
        assert_eq!(repo.check_node("design").format_summary() == "pass", is_mention, "answering with {text:?}");
        repo.write_valid_artifacts(&[DESIGN])
            .replace_text(DESIGN, DESIGN_BOUNDARY_TEXT, "We are careful.")
            .replace_text(REQUIREMENTS, REQUIREMENTS_BOUNDARY_TEXT, text);
        assert_eq!(repo.check_node("design").format_summary() != "pass", is_mention, "raising with {text:?}");
    }
}

#[test]
fn ambiguous_or_missing_upstream_artifact_blocks() {
    let repo = Repo::with_complete_item();
    repo.write_valid_artifacts(&[BUGFIX]).check_node("design").assert_summary("block artifact-ambiguous");
    repo.remove(BUGFIX).remove(REQUIREMENTS).check_node("design").assert_summary("block artifact-missing");
}

#[test]
fn template_text_is_ignored_in_upstream_and_design() {
    let (repo, template_text) = (Repo::with_complete_item(), "Here we list each trust boundary in turn.");
    repo.write(".the-loop/templates/design.md", template_text);
    repo.replace_text(DESIGN, DESIGN_BOUNDARY_TEXT, &format!("{template_text}\n\nWe are careful."))
        .check_node("design")
        .assert_summary("block boundary-unanswered");
    repo.replace_text(REQUIREMENTS, REQUIREMENTS_BOUNDARY_TEXT, &format!("{template_text}\n\nNone."))
        .check_node("design")
        .assert_summary("pass");
}

#[test]
fn heading_or_table_header_addresses_boundary_only_with_content() {
    let repo = Repo::with_complete_item();
    for (header, body) in
        [("### Trust boundaries\n", "\nThe session is checked."), ("| Trust boundary |\n|---|\n", "| The form |")]
    {
        repo.write_valid_artifacts(&[DESIGN]).replace_text(
            DESIGN,
            DESIGN_BOUNDARY_TEXT,
            &format!("We are careful.\n\n{header}"),
        );
        repo.check_node("design").assert_summary("block boundary-unanswered");
        repo.replace_text(DESIGN, header, &format!("{header}{body}")).check_node("design").assert_summary("pass");
    }
}
