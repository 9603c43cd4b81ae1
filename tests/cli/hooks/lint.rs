use crate::support::*;

fn wrap_in_mermaid_fence(diagram: &str) -> String {
    format!("Text.\n\n```mermaid\n{diagram}\n```\n")
}

#[test]
fn diagram_blocks_only_when_mermaid_syntax_is_invalid() {
    let repo = Repo::empty();
    let valid_diagrams = [
        "graph TD\nA[\"`**a**`\"] --> B",
        "%% note\nsequenceDiagram\nA->>B: a#59; b",
        "pie\n\"a\": 1",
        "stateDiagram-v2\n[*] --> A",
        "erDiagram\nA ||--o{ B : has",
    ];
    for diagram in valid_diagrams {
        repo.check_with_hooks("lint", &wrap_in_mermaid_fence(diagram)).assert_summary("pass");
    }
    for diagram in ["", "graf TD\nA", "graph TD\nA[a (b)] --> B", "sequenceDiagram\nloop\nA->>B: a"] {
        repo.check_with_hooks("lint", &wrap_in_mermaid_fence(diagram)).assert_summary("block diagram:3");
    }
    repo.check_with_hooks("lint-artifacts", &wrap_in_mermaid_fence("graph TD\nA --> B\nB --> C[c"))
        .assert_message_contains("at line 6");
    repo.check_with_hooks("{hook: lint, with: {diagrams: false}}", &wrap_in_mermaid_fence("graf"))
        .assert_summary("pass");
}

#[test]
fn diagram_is_detected_wherever_github_renders_it() {
    let repo = Repo::empty();
    repo.check_with_hooks("lint", "- item\n\n  ~~~Mermaid title\n  graf\n  ~~~\n").assert_summary("block diagram:3");
    repo.check_with_hooks("lint", "> ```mermaid\n> graph TD\n> A --> B\n> ```\n").assert_summary("pass");
    repo.check_with_hooks("lint", "````\n```mermaid\ngraf\n```\n````\n\n<!--\n```mermaid\ngraf\n```\n-->\n")
        .assert_summary("pass");
}

#[test]
fn conflict_markers_produce_one_finding_and_are_ignored_in_code_blocks() {
    let (repo, conflict) = (Repo::empty(), "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n");
    repo.check_with_hooks("lint", &format!("Text.\n{conflict}\n>>>>>>> stray\n"))
        .assert_summary("block conflict-marker:2 conflict-marker:8");
    repo.check_with_hooks("lint", &format!("Title\n=======\n\n```diff\n{conflict}```\n")).assert_summary("pass");
}

#[test]
fn code_fence_requires_matching_closing_delimiter() {
    let repo = Repo::empty();
    for unclosed_fence in ["```", "```sh\nmake\n", "````\n```\n", "~~~\n```\n", "```\n    ```\n"] {
        repo.check_with_hooks("lint", unclosed_fence).assert_summary("block unclosed-fence:1");
    }
    for closed_fence in ["```\n```", "```sh\nmake\n`````  \n", "1. ~~~\n   a\n\n   ~~~\n", "    ```\n"] {
        repo.check_with_hooks("lint", closed_fence).assert_summary("pass");
    }
}

#[test]
fn line_length_counts_characters_and_skips_unwrappable_lines() {
    let (repo, hook, long_line) = (Repo::empty(), "{hook: lint, with: {maxLineLength: 10}}", "x".repeat(11));
    repo.check_with_hooks(hook, &format!("éééééééééé\n{long_line}\n")).assert_summary("block line-length:2");
    let unwrappable_text = format!(
        "---\na: {long_line}\n---\n```\n{long_line}\n```\n| {long_line} |\n|-------------|\n| {long_line} |\n\n- https://example.com/{long_line}\n"
    );
    repo.check_with_hooks(hook, &unwrappable_text).assert_summary("pass");
}

#[test]
fn forbidden_text_is_matched_only_in_prose() {
    let (repo, hook) = (Repo::empty(), r"{hook: lint, with: {forbid: ['\[NEEDS CLARIFICATION[^\]]*\]']}}");
    repo.check_with_hooks(hook, "One.\nTwo **[NEEDS\nCLARIFICATION: who?]**\n")
        .assert_summary("block forbidden-text:2")
        .assert_message_contains("[NEEDS CLARIFICATION: who?]");
    repo.check_with_hooks(
        hook,
        "`[NEEDS CLARIFICATION]` <!-- [NEEDS CLARIFICATION] -->\n\n    [NEEDS CLARIFICATION]\n",
    )
    .assert_summary("pass");
}

#[test]
fn unresolved_relative_links_and_anchors_block() {
    let (repo, hook) = (Repo::empty(), "{hook: lint, with: {links: true}}");
    repo.write("docs/a b.md", "");
    let valid_links = "# Why & how\n\n[a](../../a%20b.md#x) [b](/docs) [c](#why--how) [d](https://example.com/x) <a@example.com> [e](#own) <a id=\"own\"></a>";
    repo.check_with_hooks(hook, valid_links).assert_summary("pass");
    let broken_links = "[a](gone.md)\n![b](Spec.md)\n[c](#nowhere)\n[d](../../../../up.md)\n";
    repo.check_with_hooks(hook, broken_links)
        .assert_summary("block broken-link:1 broken-link:2 broken-link:3 broken-link:4");
    repo.check_with_hooks("lint", broken_links).assert_summary("pass");
}
