use pretty_assertions::assert_eq;

use crate::support::*;

const BRIEF_PATH: &str = ".kittify/mission-brief.md";
const SIDECAR_PATH: &str = ".kittify/brief-source.yaml";

#[test]
fn intake_stores_brief_with_source_and_overwrites_only_with_force() {
    let repo = Repo::empty();
    repo.write("plan: one.md", "abc").run_with_arguments("intake", &["plan: one.md"]).assert_exit_code(0);
    assert_eq!(repo.read(BRIEF_PATH), "abc");
    for expected_text in
        ["source_file: \"plan: one.md\"", "source_agent: null", "ingested_at: ", "brief_hash: \"ba7816bf8f01cfea"]
    {
        assert!(repo.read(SIDECAR_PATH).contains(expected_text), "{expected_text}");
    }
    repo.run_shell("echo more | the-loop intake -").assert_exit_code(1).assert_stderr_contains("--force");
    repo.run_shell("echo more | the-loop intake - --force").assert_exit_code(0);
    repo.write("empty.md", "\n")
        .run_and_assert_unchanged("intake empty.md --force")
        .assert_exit_code(2)
        .assert_stderr_contains("empty");
    assert_eq!(repo.read(BRIEF_PATH), "more\n");
}

#[test]
fn gigabyte_input_is_rejected_within_memory_limit() {
    let repo = Repo::empty();
    repo.run_shell("truncate -s 1G big.md; ulimit -v 100000; the-loop intake big.md")
        .assert_exit_code(2)
        .assert_stderr_contains("at most 5 MB");
    repo.run_shell("yes | head -c 1G | (ulimit -v 100000; the-loop intake -)")
        .assert_exit_code(2)
        .assert_stderr_contains("at most 5 MB");
    assert!(!repo.has_path(".kittify"));
}

#[test]
fn lone_brief_or_sidecar_is_overwritten_and_failed_intake_leaves_no_brief() {
    for existing_file in [BRIEF_PATH, SIDECAR_PATH] {
        let repo = Repo::empty();
        repo.write(existing_file, "old").write("plan.md", "new").run("intake plan.md").assert_exit_code(0);
        assert!(repo.read(BRIEF_PATH) == "new" && repo.read(SIDECAR_PATH).contains("plan.md"));
    }
    let repo = Repo::empty();
    repo.write(&format!("{SIDECAR_PATH}/in-the-way"), "")
        .write("plan.md", "new")
        .run("intake plan.md")
        .assert_exit_code(2);
    assert!(!repo.has_path(BRIEF_PATH));
}

#[test]
fn auto_scan_ignores_paths_outside_repository() {
    let repo = Repo::empty();
    repo.write("../escape/plan.md", "secret").write(".kittify/config.yaml", "intake:\n  sources: [../escape, plans]\n");
    repo.write(".cursor/plans/.keep", "")
        .create_symlink(".cursor/plans/out.md", "../../../escape/plan.md")
        .create_symlink(".cursor/plans/out", "../../../escape");
    repo.create_symlink(".handoff", "../escape")
        .run("intake --auto")
        .assert_exit_code(2)
        .assert_stderr_contains("no plan was found")
        .assert_output_excludes("escape");
    repo.write(".cursor/plans/fines.md", "Fines.").run("intake --auto").assert_exit_code(0);
    assert!(repo.read(BRIEF_PATH) == "Fines." && repo.read(SIDECAR_PATH).contains("source_agent: \"cursor\""));
    repo.write("plans/holds.md", "Holds.")
        .run("intake --auto --force")
        .assert_exit_code(2)
        .assert_stderr_contains("plans/holds.md");
    repo.run("intake ../escape/plan.md --force").assert_exit_code(0);
    repo.remove(".kittify")
        .create_symlink(".kittify", "../escape")
        .run("intake plans/holds.md")
        .assert_exit_code(2)
        .assert_stderr_contains("points outside");
}
