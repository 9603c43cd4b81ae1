//! Markdown parsing agrees with the rendered document at any file size, and rejects input above its limits.

use pretty_assertions::assert_eq;

use super::{Document, SectionName};
use crate::base::diagnostic::{Rule, SourceText};

const EXCESSIVE_DEPTH: usize = 100_000;

fn parse_document(text: &str) -> Document {
    Document::parse(SourceText::from_named_text("a.md", text)).unwrap()
}

fn parse_heading_titles(text: &str) -> Vec<String> {
    let document = parse_document(text);
    document.headings().iter().map(|heading| document.get_heading_text(heading).to_owned()).collect()
}

#[test]
fn only_rendered_headings_are_parsed() {
    assert_eq!(parse_heading_titles("# **One**\n\nTwo\n---\n\n### `Three` ###\n"), ["One", "Two", "Three"]);
    for non_heading in ["```\n# a\n```", "    # a", "<!--\n# a\n-->", "> # a", "---\ntitle: b\n# a\n---"] {
        assert_eq!(parse_heading_titles(non_heading), [""; 0], "{non_heading:?}");
    }
}

#[test]
fn fence_records_whether_it_is_closed() {
    let list_closed_flags =
        |text: &str| parse_document(text).fences().iter().map(|fence| fence.is_closed).collect::<Vec<_>>();
    assert_eq!(list_closed_flags("```\na\n```\n~~~\n```\n"), [true, false]);
    assert_eq!(list_closed_flags("````\n```\n"), [false]);
    assert_eq!(list_closed_flags("- ```\n  a\n\ntext\n"), [false]);
}

/// Exceeds the number of lines in one parser chunk.
const LINE_COUNT: usize = 30_000;

#[test]
fn chunked_parsing_preserves_tasks_and_links() {
    let repeat_line = |line: &str| line.repeat(LINE_COUNT);
    for (text, expected_task_count) in [
        (repeat_line("- [ ] a\n"), LINE_COUNT),
        (repeat_line("• [ ] a\n"), LINE_COUNT),
        (format!("- [ ] a\n{}", repeat_line("    - [ ] b\n")), LINE_COUNT + 1),
        (format!("<details>\n{}</details>\n", repeat_line("- [ ] a\n")), LINE_COUNT),
        (format!("```\n{}```\n- [ ] b\n", repeat_line("- [ ] a\n\n")), 1),
        (format!("<!--\n{}-->\n- [ ] b\n", repeat_line("- [ ] a\n\n")), 1),
        (format!("- [ ] {}\n", repeat_line("a, b - [ ] ")), 1),
    ] {
        let document = parse_document(&format!("[a link][to]\n\n{text}\n[to]: b.md\n"));
        let prefix = text.get(..20).unwrap();
        assert_eq!((document.checkboxes().len(), document.links().len()), (expected_task_count, 1), "{prefix:?}");
        assert!(
            document.fences().iter().all(|fence| fence.is_closed) && document.unclosed_comments().is_empty(),
            "{prefix:?}"
        );
    }
}

#[test]
fn nesting_over_depth_limit_is_rejected() {
    // `1. ` takes seconds at `EXCESSIVE_DEPTH`, so only the exhaustive run of `tests/cli/bad_input.rs` uses that depth.
    for (prefix, depth) in
        [("> ", EXCESSIVE_DEPTH), ("- ", EXCESSIVE_DEPTH), ("1. ", 10_000), ("<div>", EXCESSIVE_DEPTH)]
    {
        let source = SourceText::from_named_text("a.md", &(prefix.repeat(depth) + "x"));
        let message = Document::parse(source).map(drop).unwrap_err().to_string();
        assert!(message.contains("nested more than 200 levels deep"), "{prefix:?}: {message}");
    }
}

#[track_caller]
fn assert_front_matter_rejected(yaml: &str, expected_message: &str) {
    let finding = parse_document(&format!("---\n{yaml}\n---\n")).parse_front_matter(&[]).unwrap_err();
    assert!(finding.message.contains(expected_message), "no {expected_message:?} in {finding}");
}

#[test]
fn front_matter_over_size_limit_is_rejected() {
    assert_front_matter_rejected(&format!("note: {}", "x".repeat(256 * 1024)), "larger than the limit of 256 KiB");
}

#[test]
fn front_matter_over_depth_limit_is_rejected() {
    let flow_sequences = format!("a: {}{}", "[".repeat(EXCESSIVE_DEPTH), "]".repeat(EXCESSIVE_DEPTH));
    assert_front_matter_rejected(&flow_sequences, "nested");
    assert_front_matter_rejected(&format!("a:\n{}x", "- ".repeat(EXCESSIVE_DEPTH)), "nested");
}

#[test]
fn front_matter_with_exponential_alias_expansion_is_rejected() {
    let format_alias_level =
        |level: usize| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
    let aliases: String = (1..12).map(format_alias_level).collect();
    assert_front_matter_rejected(&format!("a0: &a0 x\n{aliases}"), "aliases expand to more");
}

#[test]
fn each_front_matter_error_has_specific_message_and_line() {
    for (text, expected_line, expected_message) in [
        ("---\né: é\ntitle: a: b\n---\n", Some(3), "not valid YAML"),
        ("---\nStatus: draft\nstatus: approved\n---\n", Some(3), "repeats the key status"),
        ("---\nstatus: draft\nstatus: approved\n---\n", Some(3), "duplicate"),
        ("---\nstatus: approved\n\n# Title\n", Some(1), "never closed"),
        ("---\nstatus: approved\n\n# Title\n\nText.\n\n---\n", None, "never closed"),
        ("Title\n---\nstatus: approved\n---\n", Some(2), "text above it"),
        ("---\nstatus:approved\n---\n", Some(2), "space after the colon"),
    ] {
        let finding = parse_document(text).parse_front_matter(&["status"]).unwrap_err();
        assert_eq!(finding.rule, Rule::FrontMatter, "{text:?}");
        assert!(finding.message.contains(expected_message) || finding.help.contains(expected_message), "{finding:?}");
        assert!(expected_line.is_none_or(|line| finding.span.as_ref().unwrap().start.line == line), "{finding:?}");
    }
}

fn parse_section_name(name: &str) -> SectionName {
    SectionName::try_from(name.to_owned()).unwrap()
}

#[derive(Debug, PartialEq)]
enum SectionState {
    Missing,
    Empty,
    HasContent,
}

#[track_caller]
fn assert_section_state(text: &str, section_name: &str, expected_state: SectionState) {
    let (document, name) = (parse_document(text), parse_section_name(section_name));
    let content_flags =
        document.find_sections(&name).map(|(_, blocks)| blocks.iter().any(|block| document.has_content(block)));
    let actual_state = match content_flags.max() {
        None => SectionState::Missing,
        Some(false) => SectionState::Empty,
        Some(true) => SectionState::HasContent,
    };
    assert_eq!(actual_state, expected_state, "{section_name:?} in {text:?}");
    assert!(document.unclosed_comments().is_empty(), "{text:?}");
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
    for heading in headings {
        assert_section_state(&format!("{heading}\n\nNone.\n"), "Open questions", SectionState::HasContent);
    }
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
    for heading in headings {
        assert_section_state(&format!("{heading}\n\nNone.\n"), "Open questions", SectionState::Missing);
    }
    assert_section_state("## Review\n\nDone.\n", "Review (gate)", SectionState::Missing);
}

#[test]
fn number_in_section_name_must_match() {
    for (headings, section_name, expected_state) in [
        ("## 90 day plan", "30 day plan", SectionState::Missing),
        ("## Day plan", "30 day plan", SectionState::Missing),
        ("## 1. 30 day plan\n### Phase 1.1", "30 day plan", SectionState::HasContent),
        ("## 1. 30 day plan\n### Phase 1.1", "2. Phase 1.1", SectionState::HasContent),
        ("## Phase 11", "Phase 1.1", SectionState::Missing),
    ] {
        assert_section_state(&format!("{headings}\n\nDone.\n"), section_name, expected_state);
    }
}

#[test]
fn missing_section_help_reports_closest_match() {
    for (text, expected_help) in [
        ("## Data\n\n## Test strategy\n", "line 3 has \"Test strategy\""),
        ("```\n\n## Testing strategy\n", "fence at line 1 is never closed"),
        ("Intro.\n\n##Testing strategy\n", "line 3 is not rendered as a section's heading"),
    ] {
        assert_section_state(text, "Testing strategy", SectionState::Missing);
        let help = parse_document(text).format_missing_section_help(&parse_section_name("Testing strategy"));
        assert!(help.contains(expected_help), "{help}");
    }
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
    for body in bodies {
        assert_section_state(&format!("## Why\n\n{body}\n\n## Next\n\nText.\n"), "Why", SectionState::Empty);
    }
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
    for body in bodies {
        assert_section_state(&format!("## Why\n\n{body}\n"), "Why", SectionState::HasContent);
    }
}
