//! Tests for concurrent writers and for writers that are killed.

use std::process::Stdio;
use std::time::{Duration, Instant};

use pretty_assertions::assert_eq;

use crate::mission::*;
use crate::support::*;

fn run_concurrently<T: Send>(thread_count: usize, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let task = &task;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..thread_count).map(|index| scope.spawn(move || task(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn exactly_one_of_32_concurrent_claims_succeeds() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let mut exit_codes = run_concurrently(32, |index| repo.run(&format!("implement WP01 --agent a{index}")).exit_code);
    exit_codes.sort_unstable();
    assert_eq!((exit_codes, repo.read_events().len()), ([vec![0], vec![1; 31]].concat(), 3));
}

#[test]
fn concurrent_next_calls_claim_distinct_packages() {
    let repo = Repo::with_finalized_mission("coord", &[""; 6]);
    let mut claimed_ids = run_concurrently(6, |index| {
        repo.run(&format!("next --result success --json --agent a{index}")).json()["wp_id"].to_string()
    });
    claimed_ids.sort();
    claimed_ids.dedup();
    assert_eq!((claimed_ids.len(), repo.read_lanes()), (6, vec!["in_progress".to_owned(); 6]));
}

#[test]
fn concurrent_transitions_from_eight_processes_lose_no_event() {
    let repo = Repo::with_finalized_mission("single_branch", &[""; 8]);
    let move_count = select_by_effort(9, 125);
    run_concurrently(8, |index| {
        for lane in ["blocked", "in_progress"].iter().cycle().take(move_count) {
            repo.run(&format!("move-task WP0{} --to {lane} --agent ana", index + 1))
                .assert_exit_code(0)
                .assert_output_excludes("warning");
        }
    });
    assert_eq!((repo.read_events().len(), repo.read_lanes()), (8 * (move_count + 1), vec!["blocked".to_owned(); 8]));
    assert_eq!(repo.read_git_output("status --porcelain"), "");
}

#[test]
fn sigkill_during_transition_leaves_board_consistent() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let start_time = Instant::now();
    repo.start_package("WP01");
    let (max_delay_micros, mut seed, mut kill_count) = (start_time.elapsed().as_micros() as u64, 7_u64, 0);
    while kill_count < select_by_effort(15, 200) {
        let is_planned = repo.read_lanes() == ["planned"];
        if is_planned && kill_count % 3 == 0 {
            repo.run_shell("rm -rf .worktrees/*lane* .git/worktrees && git update-ref -d refs/heads/kitty/mission-mission-fines-lane-a").assert_exit_code(0);
        }
        let (command_line, target_lane) = if is_planned {
            ("implement WP01", "in_progress")
        } else {
            ("move-task WP01 --to planned --note again", "planned")
        };
        let mut command = repo.build_command(BINARY);
        let mut child =
            command.args(command_line.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        std::thread::sleep(Duration::from_micros((seed >> 33) % max_delay_micros));
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        // The git child process may outlive the killed command, and keeps the lock until it exits.
        std::fs::File::open(repo.root.join(format!(".git/spec-kitty-locks/{MISSION_SLUG}.status.lock")))
            .unwrap()
            .lock()
            .unwrap();
        let current_lanes = repo.read_lanes();
        assert!(current_lanes == ["planned"] || current_lanes == ["in_progress"], "{current_lanes:?}");
        assert!(
            output.status.code().is_none_or(|exit_code| exit_code == 0),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        assert!(output.stdout.is_empty() || current_lanes == [target_lane]);
        kill_count += usize::from(output.status.code().is_none());
    }
    repo.force_transition("WP01", "planned")
        .implement_and_submit("WP01")
        .review_and_approve("WP01")
        .run("merge")
        .assert_exit_code(0);
}

#[test]
fn implement_repairs_partially_created_worktree() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let workspace = repo.start_package("WP01");
    repo.force_transition("WP01", "planned")
        .run_shell("cd .git/worktrees/*-lane-a && mv index index.lock && echo initializing > locked")
        .assert_exit_code(0);
    repo.remove(workspace.join("README.md").to_str().unwrap());
    assert!(repo.start_package("WP01").join("README.md").exists());
}
