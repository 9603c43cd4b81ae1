use crate::support::*;

#[track_caller]
fn assert_summary_for_each(parameters: &str, texts: &[&str], build_document: impl Fn(&str) -> String, expected: &str) {
    let repo = Repo::empty();
    for text in texts {
        let node = repo
            .check_with_hooks(&format!("{{hook: validate-artifacts, with: {{{parameters}}}}}"), &build_document(text));
        assert_eq!(node.format_summary(), expected, "for {text:?}");
    }
}

#[test]
fn heading_matches_regardless_of_markup_and_numbering() {
    let headings = [
        "# OPEN QUESTIONS",
        "###### Open   questions ##",
        "Open questions\n---",
        "## *Open* `questions`:",
        "## [Open questions](https://example.com)",
        "## 4.2. Open questions",
        "## IV. Open questions",
        "## 4a. Open questions :question: (two)",
        "## A.1 Open questions { #open }:",
        "## 4-1 Open questions [#](#open)",
        "## (iv) 🅰️ Open questions",
        "## 4.Open questions",
        "## 1️⃣ Open questions ❓",
        "## ℹ️ Open questions",
        "## :question: Open questions",
        "## Open questions {#open}",
        "## Open questions (2 left) (see *below*):",
        "## <a name=\"open\"></a>Open\u{a0}questions <!-- keep -->",
        "## Ｏpen questions（任意）",
    ];
    assert_summary_for_each("sections: [Open questions]", &headings, |heading| format!("{heading}\n\nNone.\n"), "pass");
}

#[test]
fn different_or_unrendered_heading_does_not_match() {
    let headings = [
        "## No open questions",
        "## Open questions (old) and answers",
        "## Open",
        "##Open questions",
        "**Open questions**",
        "> ## Open questions",
        "    ## Open questions",
        "~~~\n## Open questions\n~~~",
        "<!--\n\n## Open questions\n\n-->",
        "<details><!--\n\n## Open questions\n\n<p>--></p>",
    ];
    assert_summary_for_each(
        "sections: [Open questions]",
        &headings,
        |heading| format!("{heading}\n\nNone.\n"),
        "block section-missing",
    );
    assert_summary_for_each(
        "sections: [Review (gate)]",
        &["## Review"],
        |heading| format!("{heading}\n\nDone.\n"),
        "block section-missing",
    );
}

#[test]
fn number_in_section_name_must_match() {
    let build_document = |heading: &str| format!("{heading}\n\nDone.\n");
    assert_summary_for_each(
        "sections: [30 day plan]",
        &["## 90 day plan", "## Day plan"],
        build_document,
        "block section-missing",
    );
    assert_summary_for_each(
        "sections: [30 day plan, 2. Phase 1.1]",
        &["## 1. 30 day plan\n### Phase 1.1"],
        build_document,
        "pass",
    );
    assert_summary_for_each("sections: [Phase 1.1]", &["## Phase 11"], build_document, "block section-missing");
}

#[test]
fn missing_section_help_reports_closest_match() {
    let (repo, hook) = (Repo::empty(), "{hook: validate-artifacts, with: {sections: [Testing strategy]}}");
    repo.check_with_hooks(hook, "## Data\n\n## Test strategy\n")
        .assert_message_contains("line 3 has \"Test strategy\"");
    repo.check_with_hooks(hook, "```\n\n## Testing strategy\n")
        .assert_message_contains("fence at line 1 is never closed");
    repo.check_with_hooks(hook, "Intro.\n\n##Testing strategy\n")
        .assert_message_contains("line 3 is not rendered as a section's heading");
}

#[test]
fn section_with_only_structure_or_placeholders_is_empty() {
    let bodies = [
        "",
        "<!-- later -->",
        "***",
        "### Sub\n\n#### Subsub",
        "-\n- \n\n1.",
        "- [ ]",
        "- [ ] TODO",
        "| A | B |\n|---|---|\n| | |\n| TBD | - |",
        "**tbd.**",
        "🚧 “T.B.D.”\nTODO",
        "{{why}}",
        "\u{200e}",
        "<details><summary>Details</summary></details>",
        "<h3>Sub</h3>\n\n<table><tr><th>A</th></tr></table>",
        "…",
        "<say why>",
        "<say why, and for whom?>",
        "&nbsp;<br>",
        "```\n```",
        "> [!NOTE]",
        "[unused]: https://example.com",
    ];
    assert_summary_for_each(
        "sections: [Why]",
        &bodies,
        |body| format!("## Why\n\n{body}\n\n## Next\n\nText.\n"),
        "block section-empty:1",
    );
}

#[test]
fn section_with_visible_content_is_not_empty() {
    let bodies = [
        "None.",
        "N/A",
        "✅",
        "```html\n<input type=\"password\">\n```",
        "<details><summary>Why</summary>Because.</details>",
        "なし",
        "### Sub\n\nText.",
        "TODO lists are exported too.",
        "![](plan.png)",
        "<https://example.com/why>",
        "<p>Because.</p>",
        "<!-- later --> Because.",
        "| A |\n|---|\n| 1 |",
        "## Why\n\nThe second of two.",
    ];
    assert_summary_for_each("sections: [Why]", &bodies, |body| format!("## Why\n\n{body}\n"), "pass");
}

#[test]
fn locked_status_is_parsed_from_front_matter_variants() {
    let locked_texts = [
        "\n \n---\nSTATUS: Approved\n---",
        "---  \nstatus: \"approved\" # final\n...",
        "---\nnote: a --- b\ncommit: 1e999\non: yes\nstatus: approved\n---",
    ];
    assert_summary_for_each("locked: true", &locked_texts, str::to_owned, "pass");
    assert_summary_for_each(
        "locked: true",
        &["---\nstatus: unapproved\n---", "---\nstatus: [approved]\n---", "---\nstatus:\n---"],
        str::to_owned,
        "block not-locked:2",
    );
    assert_summary_for_each(
        "locked: true",
        &["status: approved", "---\n---", "---\nold:\n  status: approved\n---", "```\n---\nstatus: approved\n---\n```"],
        str::to_owned,
        "block not-locked",
    );
}

#[test]
fn each_front_matter_error_has_specific_message() {
    let (repo, hook) = (Repo::empty(), "{hook: validate-artifacts, with: {locked: true}}");
    repo.check_with_hooks(hook, "---\né: é\ntitle: a: b\n---\n")
        .assert_summary("block front-matter:3")
        .assert_message_contains("not valid YAML");
    repo.check_with_hooks(hook, "---\nStatus: draft\nstatus: approved\n---\n")
        .assert_summary("block front-matter:3")
        .assert_message_contains("repeats the key status");
    repo.check_with_hooks(hook, "---\nstatus: draft\nstatus: approved\n---\n")
        .assert_summary("block front-matter:3")
        .assert_message_contains("duplicate");
    repo.check_with_hooks(hook, "---\nstatus: approved\n\n# Title\n")
        .assert_summary("block front-matter:1")
        .assert_message_contains("never closed");
    repo.check_with_hooks(hook, "---\nstatus: approved\n\n# Title\n\nText.\n\n---\n")
        .assert_message_contains("never closed");
    repo.check_with_hooks(hook, "Title\n---\nstatus: approved\n---\n")
        .assert_summary("block front-matter:2")
        .assert_message_contains("text above it");
    repo.check_with_hooks(hook, "---\nstatus:approved\n---\n")
        .assert_summary("block front-matter:2")
        .assert_message_contains("space after the colon");
    repo.check_with_hooks("validate-artifacts", "---\ntitle: a: b\n---\n").assert_summary("pass");
}

#[test]
fn front_matter_must_have_the_required_values() {
    let parameters = "frontMatter: {type: design, tier: 3, reviewed: true}";
    assert_summary_for_each(
        parameters,
        &["---\nType: DESIGN\ntier: '3'\nreviewed: True\n---\n"],
        str::to_owned,
        "pass",
    );
    assert_summary_for_each(
        parameters,
        &["---\ntype: design\ntier: 2\n---\n"],
        str::to_owned,
        "block front-matter front-matter:3",
    );
}

#[test]
fn only_x_checkbox_marks_task_complete() {
    let open_tasks = [
        "* [ ] b",
        "- **[ ] b**",
        "- <a id=\"b\"></a> [ ] b",
        "- [⚠️] b",
        "- [...] b",
        "- [o] b",
        "  - [-] b",
        "+ [~] b",
        "- [/] b",
        "- [] b",
        "- [ x] b",
        "- [✓] b",
        "- [ ]",
        "- [ ]* b",
        "> - [ ] b",
        "- [ ] b\n\n[ ]: x",
        "1) [ ] b",
    ];
    assert_summary_for_each(
        "checkmarks: complete",
        &open_tasks,
        |task| format!("- [x] a\n{task}\n"),
        "block tasks-open:2",
    );
    let passing_texts = [
        "- [X] b",
        "- [1] A citation",
        "- [-](link.md)",
        "- `[ ]` code",
        "- \\[ ] escaped",
        "- see [ ] here",
        "\n```\n- [ ] b\n```",
        "\n<!-- - [ ] b -->",
    ];
    assert_summary_for_each("checkmarks: complete", &passing_texts, |text| format!("- [x] a\n{text}\n"), "pass");
    assert_summary_for_each(
        "checkmarks: complete",
        &["", "- done", "`- [x] a`", "- [x](link.md)", "- [x]", "- [x] TODO"],
        str::to_owned,
        "block tasks-none",
    );
}

#[test]
fn each_review_node_checks_its_work_log_section() {
    let repo = Repo::with_complete_item();
    repo.replace_text(EXECUTION_LOG, "Nothing found.", "");
    for (node, line) in REVIEW_NODES.into_iter().zip([1, 1, 5, 9, 13, 17]) {
        repo.check_node(node).assert_summary(&format!("block section-empty:{line}"));
    }
}
