//! Unreadable input produces a finding or an input error, and does not suppress the results of other items.

mod encoding;

use crate::support::*;

const EXCESSIVE_DEPTH: usize = 100_000;

#[track_caller]
fn assert_only_corrupted_item_blocks(corrupt_item: impl Fn(&Repo), expected_message: &str) {
    let repo = Repo::with_complete_item();
    repo.write_valid_artifacts(&["docs/specs/issue-2/requirements.md"]);
    corrupt_item(&repo);
    repo.run("check --all --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains(expected_message)
        .assert_stdout_contains("issue-2: UNMET (at requirements-approval)")
        .assert_stdout_contains("1/2 work items satisfied");
}

#[track_caller]
fn assert_design_blocks(bytes: impl AsRef<[u8]>, expected_message: &str) {
    assert_only_corrupted_item_blocks(|repo| _ = repo.write(DESIGN, &bytes), expected_message);
}

#[test]
fn binary_or_oversized_artifact_blocks() {
    assert_design_blocks(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "contains NUL bytes");
    assert_design_blocks(vec![b'x'; 8 * 1024 * 1024 + 1], "larger than the limit of 8 MiB");
    assert_design_blocks(format!("---\nnote: {}\n---\n", "x".repeat(256 * 1024)), "larger than the limit of 256 KiB");
}

#[test]
fn directory_or_fifo_at_artifact_path_blocks() {
    assert_only_corrupted_item_blocks(
        |repo| _ = repo.remove(DESIGN).write("docs/specs/issue-1/design.md/a", ""),
        "path is a directory",
    );
    assert_only_corrupted_item_blocks(
        |repo| _ = ProcessOutput::capture(repo.remove(DESIGN).build_command("mkfifo").arg(DESIGN)).assert_exit_code(0),
        "not a regular file",
    );
}

#[test]
fn symlinked_item_directory_blocks() {
    assert_only_corrupted_item_blocks(
        |repo| _ = repo.rename("docs/specs/issue-1", "good").create_symlink("docs/specs/issue-1", "../../good"),
        "work item could not be read: path is a symbolic link",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn non_unicode_item_name_blocks() {
    use std::os::unix::ffi::OsStrExt;
    let rename = |repo: &Repo| {
        std::fs::rename(
            repo.root.join("docs/specs/issue-1"),
            repo.root.join(std::ffi::OsStr::from_bytes(b"docs/specs/caf\xe9")),
        )
        .unwrap()
    };
    assert_only_corrupted_item_blocks(rename, "work item could not be read");
}

#[test]
fn nesting_over_depth_limit_blocks() {
    for prefix in ["> ", "- ", "1. ", "<div>"] {
        assert_design_blocks(prefix.repeat(EXCESSIVE_DEPTH) + "x", "nested more than 200 levels deep");
    }
    assert_design_blocks(
        format!("---\na: {}{}\n---\n", "[".repeat(EXCESSIVE_DEPTH), "]".repeat(EXCESSIVE_DEPTH)),
        "nested",
    );
    assert_design_blocks(format!("---\na:\n{}x\n---\n", "- ".repeat(EXCESSIVE_DEPTH)), "nested");
    assert_design_blocks(
        format!("```mermaid\ngraph TD\n{}```\n", "subgraph a\n".repeat(EXCESSIVE_DEPTH)),
        "longer than Mermaid's limit",
    );
}

#[test]
fn exponential_yaml_alias_expansion_blocks() {
    let format_alias_level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    assert_design_blocks(
        format!("---\na0: &a0 x\n{}---\n", (1..12).map(format_alias_level).collect::<String>()),
        "aliases expand to more",
    );
}

#[test]
fn diagram_count_over_limit_blocks() {
    assert_design_blocks(
        valid_artifact_text(DESIGN) + &"```mermaid\ninfo\n```\n".repeat(1001),
        "diagrams from here on were not checked",
    );
}

#[test]
fn oversized_or_binary_graph_is_rejected() {
    let repo = Repo::with_complete_item();
    let assert_graph_rejected = |yaml: String, expected_message: &str| {
        repo.write("g.yaml", yaml)
            .run("check --all --graph g.yaml")
            .assert_exit_code(2)
            .assert_stderr_contains("GraphConfigError")
            .assert_stderr_contains(expected_message)
    };
    assert_graph_rejected("#".repeat(1024 * 1024 + 1), "larger than the limit of 1 MiB");
    assert_graph_rejected(format!("nodes: {}", "[".repeat(EXCESSIVE_DEPTH)), "nested");
    assert_graph_rejected(format!("nodes: [{}]", "{id: a},".repeat(501)), "more than the limit of 500");
    assert_graph_rejected("\0\u{1}".to_owned(), "binary");
}

#[test]
fn findings_over_limit_are_truncated_and_new_finding_still_fails_gate() {
    let repo = Repo::with_complete_item();
    let node_report = repo
        .append(DESIGN, &"\n<<<<<<< a\n".repeat(3000))
        .check_node("design")
        .assert_message_contains("further findings are not listed");
    assert_eq!(node_report.0["findings"].as_array().unwrap().len(), 2001);
    repo.init_git_and_branch().append(DESIGN, "\n<<<<<<< b\n").run_gate("").assert_exit_code(1);
}
