//! Test helpers that create a Spec Kitty mission in a temporary repository and transition its work packages.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

/// The `mission-` prefix is deliberate: it has caused bugs in tools that reconstruct branch names.
pub const MISSION_SLUG: &str = "mission-fines";
pub const MISSION_DIRECTORY: &str = "kitty-specs/mission-fines";
pub const MISSION_EVENT_LOG: &str = "kitty-specs/mission-fines/status.events.jsonl";
pub const TOPOLOGIES: [&str; 3] = ["single_branch", "lanes", "coord"];

pub fn package_file_path(id: &str) -> String {
    format!("{MISSION_DIRECTORY}/tasks/{id}-part.md")
}

/// Builds a lane transition event in Spec Kitty's format, with a timestamp `second` seconds after midnight.
pub fn build_transition_event(id: &str, second: u32, package_id: &str, from: &str, to: &str) -> Value {
    let timestamp = format!("2026-01-01T00:00:{second:02}.000000+00:00");
    json!({"event_id": id, "at": timestamp, "mission_slug": MISSION_SLUG, "wp_id": package_id, "from_lane": from, "to_lane": to, "actor": "ana", "force": false})
}

impl Repo {
    /// Creates an unfinalized mission in which package n depends on `dependencies[n - 1]` and owns `src/WP0n/`.
    pub fn with_planned_packages(dependencies: &[&str]) -> Self {
        let repo = Self::empty();
        for file in ["spec.md", "plan.md", "tasks.md"] {
            repo.write(&format!("{MISSION_DIRECTORY}/{file}"), "FR-001: Late tools cost a fine.\n");
        }
        for (index, dependency_list) in dependencies.iter().enumerate() {
            let id = format!("WP{:02}", index + 1);
            let fields = format!(
                "title: Part {id}\ndependencies: [{dependency_list}]\nsubtasks: [T{id}]\nrequirement_refs: [FR-001]"
            );
            repo.write(
                &package_file_path(&id),
                format!("---\nwork_package_id: {id}\n{fields}\nowned_files: [\"src/{id}/**\"]\n---\n\nBuild it.\n"),
            );
        }
        repo.write("README.md", "Tools.\n").git(&["init", "--quiet", "--initial-branch=main"]).commit();
        repo
    }

    pub fn with_finalized_mission(topology: &str, dependencies: &[&str]) -> Self {
        let repo = Self::with_planned_packages(dependencies);
        repo.run(&format!("finalize-tasks --topology {topology}")).assert_exit_code(0);
        repo
    }

    /// Creates a mission with three approved packages in two lanes.
    pub fn with_approved_packages(topology: &str) -> Self {
        let repo = Self::with_finalized_mission(topology, &["", "", "WP01"]);
        ["WP01", "WP02", "WP03"].iter().for_each(|id| _ = repo.implement_and_submit(id).review_and_approve(id));
        repo
    }

    pub fn write_events(&self, events: &[Value]) -> &Self {
        self.write(MISSION_EVENT_LOG, events.iter().map(|event| format!("{event}\n")).collect::<String>())
    }

    pub fn read_events(&self) -> Vec<Value> {
        self.read(MISSION_EVENT_LOG).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Returns the lane of each work package, in the order that `status` lists them.
    #[track_caller]
    pub fn read_lanes(&self) -> Vec<String> {
        let status = self.run("status --json").assert_exit_code(0).json();
        status["work_packages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|package| package["lane"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Runs `implement` for package `id` and returns the workspace path.
    #[track_caller]
    pub fn start_package(&self, id: &str) -> PathBuf {
        self.run(&format!("implement {id} --agent ana --json")).assert_exit_code(0).json()["workspace_path"]
            .as_str()
            .unwrap()
            .into()
    }

    #[track_caller]
    pub fn commit_in_workspace(&self, workspace: &std::path::Path, file: &str, text: &str) -> &Self {
        let directory = workspace.to_str().unwrap();
        self.write(&format!("{directory}/{file}"), text)
            .git(&["-C", directory, "add", file])
            .git(&["-C", directory, "commit", "-qm", file])
    }

    #[track_caller]
    pub fn implement_and_submit(&self, id: &str) -> &Self {
        self.commit_in_workspace(
            &self.start_package(id),
            &format!("src/{id}/code.txt"),
            &ulid::Ulid::generate().to_string(),
        )
        .submit_for_review(id)
    }

    #[track_caller]
    pub fn submit_for_review(&self, id: &str) -> &Self {
        self.run(&format!("mark-status T{id} --status done")).assert_exit_code(0);
        self.run(&format!("move-task {id} --to for_review")).assert_exit_code(0);
        self
    }

    #[track_caller]
    pub fn review_and_approve(&self, id: &str) -> &Self {
        self.run(&format!("review {id} --agent rui")).assert_exit_code(0);
        self.run(&format!("move-task {id} --to approved")).assert_exit_code(0);
        self
    }

    #[track_caller]
    pub fn force_transition(&self, id: &str, lane: &str) -> &Self {
        self.run(&format!("move-task {id} --to {lane} --force --agent ana --note test")).assert_exit_code(0);
        self
    }

    pub fn write_script(&self, path: &str, body: &str) -> &Self {
        self.write(path, format!("#!/bin/sh\n{body}\n")).run_shell(&format!("chmod +x {path}")).assert_exit_code(0);
        self
    }
}
