use pretty_assertions::assert_eq;

use crate::mission::*;
use crate::support::*;

fn get_review_cycle_path(cycle_number: u32) -> String {
    format!("{MISSION_DIRECTORY}/tasks/WP01-part/review-cycle-{cycle_number}.md")
}

#[test]
fn review_claim_moves_to_in_review_and_diff_excludes_other_packages() {
    for topology in TOPOLOGIES {
        let repo = Repo::with_finalized_mission(topology, &["", "WP01"]);
        repo.implement_and_submit("WP01").review_and_approve("WP01").implement_and_submit("WP02");
        let review = repo.run("agent action review --agent rui --json").assert_exit_code(0).json();
        assert_eq!(repo.read_lanes(), ["approved", "in_review"]);
        let diff = repo.run_shell(review["diff_command"].as_str().unwrap()).assert_exit_code(0).stdout;
        assert_eq!(
            diff.lines().filter(|line| line.starts_with("+++")).collect::<Vec<_>>(),
            ["+++ b/src/WP02/code.txt"]
        );
        repo.run_and_assert_unchanged("review WP02 --agent bo")
            .assert_exit_code(1)
            .assert_stderr_contains("claimed by rui");
    }
}

#[test]
fn review_prompt_file_is_unique_and_verify_rejects_invalid_prompts() {
    let [repo, other_repo] = [(); 2].map(|()| Repo::with_finalized_mission("lanes", &["", ""]));
    let generate_prompt_file = |repo: &Repo| {
        repo.run("review WP01 --agent rui --json").assert_exit_code(0).json()["prompt_file"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let (first_prompt, second_prompt, foreign_prompt) = (
        generate_prompt_file(repo.implement_and_submit("WP01")),
        generate_prompt_file(&repo),
        generate_prompt_file(other_repo.implement_and_submit("WP01")),
    );
    assert_ne!(first_prompt, second_prompt);
    let verify_prompt = |file: &str, extra_arguments: &str| {
        repo.run_and_assert_unchanged(&format!("review --verify {file} {extra_arguments}"))
    };
    verify_prompt(&first_prompt, "--wp WP01").assert_exit_code(0);
    verify_prompt(&first_prompt, "--wp WP02").assert_exit_code(1).assert_stderr_contains("is for WP01");
    verify_prompt(&foreign_prompt, "").assert_exit_code(1).assert_stderr_contains("is for WP01");
    repo.replace_text(&second_prompt, "change nothing", "change all");
    verify_prompt(&second_prompt, "").assert_exit_code(1).assert_stderr_contains("was changed");
    repo.run("move-task WP01 --to approved").assert_exit_code(0);
    verify_prompt(&first_prompt, "").assert_exit_code(1).assert_stderr_contains("stale");
}

#[test]
fn rejection_writes_review_file_and_blocks_approval_until_next_review() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.implement_and_submit("WP01").run("review WP01 --agent rui").assert_exit_code(0);
    repo.run_and_assert_unchanged("move-task WP01 --to in_progress")
        .assert_exit_code(1)
        .assert_stderr_contains("what is wrong");
    repo.write("../found.md", "Count \"days\": not hours.\n")
        .run("move-task WP01 --to doing --review-feedback-file ../found.md")
        .assert_exit_code(0);
    for expected_text in ["verdict: rejected", "cycle_number: 1", "reviewer_agent: \"rui\"", "not hours"] {
        assert!(repo.read(&get_review_cycle_path(1)).contains(expected_text), "{expected_text}");
    }
    repo.run("implement --agent ana").assert_exit_code(0).assert_stdout_contains("review-cycle-1.md");
    repo.run_and_assert_unchanged("move-task WP01 --to approved --note fine")
        .assert_exit_code(1)
        .assert_stderr_contains("last review rejects");
    repo.implement_and_submit("WP01").review_and_approve("WP01").run("check fines").assert_exit_code(0);
    assert!(repo.read(&get_review_cycle_path(2)).contains("verdict: approved"));
}

#[test]
fn rejecting_last_review_blocks_approved_package_until_overridden() {
    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.implement_and_submit("WP01")
        .review_and_approve("WP01")
        .write(&get_review_cycle_path(9), "---\nverdict: approved\n---\n");
    for verdict in ["rejected", "reject", "REJECT", "changes_requested"] {
        repo.write(&get_review_cycle_path(10), format!("---\nverdict: {verdict}\n---\n")).commit();
        repo.run_and_assert_unchanged("check fines").assert_exit_code(1).assert_stdout_contains("review-cycle-10.md");
        for command_line in ["merge --dry-run", "move-task WP01 --to done"] {
            repo.run_and_assert_unchanged(command_line)
                .assert_exit_code(1)
                .assert_stderr_contains("review-cycle-10.md");
        }
    }
    repo.replace_text(&get_review_cycle_path(10), "verdict", "review_artifact_override_reason: arbiter\nverdict")
        .run("check fines")
        .assert_exit_code(0);
    repo.write(&get_review_cycle_path(10), "Notes, with no verdict.\n").run("check fines").assert_exit_code(0);
}
