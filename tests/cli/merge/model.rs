//! Model-based test: applies random transitions, resets, amends and rebases, then runs `merge`. `THE_LOOP_MODEL_RUNS`
//! sets the number of runs (default 20).

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::mission::*;
use crate::support::*;

const PACKAGE_IDS: [&str; 3] = ["WP01", "WP02", "WP03"];

struct MergeModel {
    repo: Repo,
    rng: TestRng,
    is_single_branch: bool,
    workspaces: BTreeMap<&'static str, PathBuf>,
    /// The acceptable merged contents of each package's file: the content at its last review, and at each later review
    /// in the same workspace.
    reviewed_contents: BTreeMap<&'static str, BTreeSet<String>>,
    command_log: Vec<String>,
}

impl MergeModel {
    fn new(seed: u8, round: u8) -> Self {
        let mut seed_bytes = [seed; 32];
        seed_bytes[0] = round;
        let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed_bytes);
        let topology = TOPOLOGIES[rng.random_range(0..3)];
        let dependency_graphs = [["", "WP01", "WP02"], ["", "", "WP01"], ["", "", "WP01, WP02"]];
        let repo = Repo::with_finalized_mission(topology, &dependency_graphs[rng.random_range(0..3)]);
        let (workspaces, reviewed_contents) = Default::default();
        Self {
            repo,
            rng,
            is_single_branch: topology == "single_branch",
            workspaces,
            reviewed_contents,
            command_log: vec![topology.into()],
        }
    }

    fn choose_random<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }

    fn run_shell(&mut self, command_line: &str) -> ProcessOutput {
        let run = self.repo.run_shell(command_line);
        self.command_log.push(format!("{command_line} -> {}", run.exit_code));
        run
    }

    /// Attempts one transition of package `id` towards `approved`. The board may reject the transition.
    fn advance_package(&mut self, id: &'static str) {
        let file = format!("src/{id}/code.txt");
        match self.get_lane(id).as_str() {
            "planned" | "in_progress" => {
                let claim = self.run_shell(&format!("the-loop implement {id} --agent ana --json"));
                let Some(workspace) = claim.json()["workspace_path"].as_str().map(PathBuf::from) else { return };
                self.workspaces.insert(id, workspace.clone());
                if self.rng.random_bool(0.15) {
                    self.rewrite_history(id);
                }
                let content = self.command_log.len();
                self.run_shell(&format!(
                    "cd {} && mkdir -p src/{id} && echo {content} > {file} && git add src && git commit -qm {id}",
                    workspace.display()
                ));
                self.run_shell(&format!("the-loop mark-status T{id} && the-loop move-task {id} --to for_review"));
            }
            "for_review" => {
                let review = self.run_shell(&format!("the-loop review {id} --agent rui"));
                if review.exit_code != 0 {
                    review.assert_exit_code(1).assert_stderr_contains("has lost that work");
                    self.repo.force_transition(id, "in_progress");
                    return;
                }
                let read_package_file = |id: &str| {
                    let workspace = self.workspaces.get(id).unwrap_or(&self.repo.root);
                    std::fs::read_to_string(workspace.join(format!("src/{id}/code.txt"))).ok()
                };
                let shares_workspace = |other_id: &&&str| self.workspaces.get(**other_id) == self.workspaces.get(id);
                let visible_contents: Vec<_> = PACKAGE_IDS
                    .iter()
                    .filter(shares_workspace)
                    .map(|other_id| (*other_id, read_package_file(other_id)))
                    .collect();
                self.reviewed_contents.remove(id);
                for (other_id, content) in visible_contents {
                    if other_id == id
                        || self.reviewed_contents.get(other_id).is_some_and(|contents| !contents.is_empty())
                    {
                        self.reviewed_contents.entry(other_id).or_default().extend(content);
                    }
                }
            }
            "in_review" if self.rng.random_bool(0.15) => {
                drop(self.run_shell(&format!("the-loop move-task {id} --to planned --note again")))
            }
            "in_review" => drop(self.run_shell(&format!("the-loop move-task {id} --to approved"))),
            _ => {}
        }
    }

    /// Applies a random history rewrite to the workspace branch of package `id`.
    fn rewrite_history(&mut self, id: &str) {
        let Some(workspace) = self.workspaces.get(id).cloned() else { return };
        let last_commit = format!("$(git log -1 --format=%H -- src/{id})");
        let drop_command = format!("c={last_commit} && git rebase -q --onto $c^ $c");
        let revert_command = format!("git revert --no-edit {last_commit}");
        let amend_command = format!("echo amended >> src/{id}/code.txt && git commit -qa --amend --no-edit");
        let lane_commands = [
            "git reset -q --hard main",
            "git reset -q --hard HEAD^",
            "git commit -q --amend --allow-empty -m reworded",
            "git rebase -q main",
            "git merge -q --no-edit main",
            "git reset -q --soft $(git merge-base HEAD main) && git commit -qm squashed",
            &amend_command,
            &drop_command,
            &revert_command,
        ];
        let command_line = if self.is_single_branch {
            self.choose_random(&[&drop_command, &revert_command]).as_str()
        } else {
            self.choose_random(&lane_commands)
        };
        self.run_shell(&format!(
            "cd {} && {{ {command_line} || git rebase --abort || git reset -q --hard; }}",
            workspace.display()
        ));
    }

    fn get_lane(&self, id: &str) -> String {
        self.repo.read_lanes().swap_remove(PACKAGE_IDS.iter().position(|known_id| *known_id == id).unwrap())
    }

    /// Runs one random scenario and returns true if the merge succeeded.
    fn run_scenario(mut self) -> bool {
        for _ in 0..60 {
            let lanes = self.repo.read_lanes();
            let unapproved_ids: Vec<_> =
                PACKAGE_IDS.into_iter().zip(lanes).filter(|(_, lane)| lane != "approved").map(|(id, _)| id).collect();
            if unapproved_ids.is_empty() {
                break;
            }
            let id = self.choose_random(&unapproved_ids);
            self.advance_package(id);
            if self.rng.random_bool(0.06) {
                let id = self.choose_random(&PACKAGE_IDS);
                self.rewrite_history(id);
            }
        }
        if self.rng.random_bool(0.3) {
            let id = self.choose_random(&PACKAGE_IDS);
            self.rewrite_history(id);
        }
        let (old_commits, old_target_commit) =
            (self.repo.read_git_output("rev-list --all"), self.repo.read_git_output("rev-parse main"));
        let strategy = self.choose_random(&["squash", "merge", "rebase"]);
        let merge = self.run_shell(&format!("the-loop merge --strategy {strategy}"));
        let command_log = format!("{}\n{}{}", self.command_log.join("\n"), merge.stdout, merge.stderr);

        let new_commits = self.repo.read_git_output("rev-list --all");
        assert!(
            old_commits.lines().all(|commit| new_commits.contains(commit)),
            "a commit became unreachable:\n{command_log}"
        );
        if merge.exit_code != 0 {
            assert_eq!(
                (merge.exit_code, self.repo.read_git_output("rev-parse main")),
                (1, old_target_commit),
                "{command_log}"
            );
            assert!(!self.repo.read_lanes().contains(&"done".to_owned()), "{command_log}");
            return false;
        }
        assert_eq!(self.repo.read_lanes(), ["done"; 3], "{command_log}");
        for (id, contents) in self.reviewed_contents.iter().filter(|(_, contents)| !contents.is_empty()) {
            let merged_content = self.repo.run_shell(&format!("git show main:src/{id}/code.txt")).stdout;
            assert!(
                contents.contains(&merged_content),
                "{id} was merged as {merged_content:?}, not as one of {contents:?}:\n{command_log}"
            );
        }
        true
    }
}

#[test]
fn merge_fails_or_includes_all_reviewed_changes_and_keeps_commits_reachable() {
    let run_count: u16 =
        std::env::var("THE_LOOP_MODEL_RUNS").map_or(select_by_effort(4, 20), |run_count| run_count.parse().unwrap());
    let merged_count = (0..run_count)
        .map(u16::to_le_bytes)
        .filter(|&[round, seed]| MergeModel::new(seed, round).run_scenario())
        .count();
    assert!(
        merged_count > usize::from(run_count) / 5 && merged_count < usize::from(run_count),
        "{merged_count} of {run_count} merged"
    );
}
