//! The GitHub Action, the pre-commit hooks and the sample workflow.

use serde_json::Value;

use crate::support::*;

const WORKFLOW: &str = include_str!("../../examples/.github/workflows/the-loop.yml");
const ACTION: &str = include_str!("../../action.yml");

/// Runs the action's last step with `inputs`, as a GitHub runner would, using the prebuilt binary.
fn run_action(repo: &Repo, inputs: &[(&str, &str)]) -> ProcessOutput {
    let action: Value = serde_saphyr::from_str(ACTION).unwrap();
    let step = action["runs"]["steps"].as_array().unwrap().last().unwrap();
    if !repo.has_path("../the-loop") {
        repo.write("../the-loop/bin/.keep", "").create_symlink("../the-loop/bin/the-loop", BINARY);
    }
    let mut bash = repo.build_command("bash");
    bash.args(["-c", step["run"].as_str().unwrap()])
        .env("GITHUB_ACTION_PATH", PROJECT_ROOT)
        .env("RUNNER_TEMP", repo.scratch_path(""));
    for (variable, expression) in step["env"].as_object().unwrap() {
        let name = expression.as_str().unwrap().trim_start_matches("${{ inputs.").trim_end_matches(" }}");
        let input_value =
            inputs.iter().chain(&[("base", "main")]).find(|(input, _)| *input == name).map(|(_, value)| *value);
        bash.env(variable, input_value.unwrap_or_else(|| action["inputs"][name]["default"].as_str().unwrap()));
    }
    ProcessOutput::capture(&mut bash)
}

#[test]
fn action_forwards_inputs_without_shell_expansion() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.write_code().replace_text(TASKS, "[x] Tell", "[ ] Tell");
    run_action(&repo, &[("sarif", "../a b.sarif"), ("junit", "../a.xml")])
        .assert_exit_code(0)
        .assert_stdout_contains("gate: PASS");
    assert!(repo.has_path("../a b.sarif") && repo.has_path("../a.xml"));
    run_action(&repo, &[("complete", "true")]).assert_exit_code(1).assert_stdout_contains("::error file=");
    run_action(&repo, &[("complete", "true"), ("through", "design")]).assert_exit_code(0);
    run_action(&repo, &[("require-approvals", "true")]).assert_exit_code(1);
    run_action(&repo, &[("require-item", "lib/**\nsrc/**\n")])
        .assert_exit_code(1)
        .assert_stdout_contains("item-required");
    run_action(&repo, &[("test-results", "a b.xml\r\nreports/*.xml\n")])
        .assert_exit_code(2)
        .assert_stderr_contains("no test results at a b.xml");
    run_action(&repo, &[("require-tests", "yes")]).assert_exit_code(2);
    run_action(&repo, &[("complete", "yes")]).assert_exit_code(2);
    run_action(&repo, &[("base", "$(touch ran)")]).assert_exit_code(2);
    assert!(!repo.has_path("ran"));
}

#[test]
fn pre_commit_hooks_reject_commit_with_invalid_artifact() {
    let hooks: Vec<Value> = serde_saphyr::from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap();
    assert_eq!(hooks.len(), 3);
    // The board tests cover `the-loop guard` as a git hook.
    for hook in hooks.iter().filter(|hook| hook["entry"] != "the-loop guard") {
        let repo = Repo::empty().init_git_and_branch();
        let entry = hook["entry"].as_str().unwrap().replacen("the-loop", "exec \"$BINARY\"", 1);
        repo.write(".git/hooks/pre-commit", format!("#!/bin/sh\n{entry}\n")).git(&[
            "update-ref",
            "refs/remotes/origin/main",
            "main",
        ]);
        ProcessOutput::capture(repo.build_command("chmod").args(["+x", ".git/hooks/pre-commit"])).assert_exit_code(0);
        let commit = || {
            ProcessOutput::capture(
                repo.git(&["add", "."])
                    .build_command("git")
                    .args(["commit", "--all", "--message", "spec"])
                    .env("BINARY", BINARY),
            )
        };
        repo.write(REQUIREMENTS, APPROVED_FRONT_MATTER);
        commit().assert_exit_code(1).assert_stderr_contains("required section is missing");
        repo.write_valid_artifacts(&[REQUIREMENTS]);
        commit().assert_exit_code(0);
    }
}

#[test]
fn ci_docs_contain_sample_workflow() {
    assert!(include_str!("../../docs/ci.md").contains(WORKFLOW));
}

#[test]
#[ignore = "needs actionlint; .ci/run installs it and runs this"]
fn sample_workflow_passes_actionlint() {
    let repo = Repo::empty().init_git_and_branch();
    let run_actionlint = |workflow: &str| {
        ProcessOutput::capture(&mut repo.write(".github/workflows/the-loop.yml", workflow).build_command("actionlint"))
    };
    run_actionlint(WORKFLOW).assert_exit_code(0);
    // For a local action, actionlint also validates the action's metadata and inputs.
    repo.write("the-loop/action.yml", ACTION);
    let local_workflow = WORKFLOW.replace("OWNER/the-loop@main", "./the-loop");
    run_actionlint(&format!("{local_workflow}        with: {{complete: true}}\n")).assert_exit_code(0);
    run_actionlint(&format!("{local_workflow}        with: {{compleet: true}}\n")).assert_exit_code(1);
}

#[test]
fn action_uses_release_only_if_source_hash_and_checksum_match() {
    let (repo, name) = (Repo::empty(), "the-loop-x86_64-unknown-linux-gnu");
    let release = format!("host/us/the-loop/releases/download/v{}", env!("CARGO_PKG_VERSION"));
    let download = || {
        let variables = "RUNNER_OS=Linux RUNNER_ARCH=X64 REPOSITORY=us/the-loop GITHUB_OUTPUT=$PWD/outputs";
        repo.run_shell(&format!(
            "{variables} GITHUB_SERVER_URL=file://$PWD/host bash '{PROJECT_ROOT}/scripts/action/download' bin"
        ))
    };
    download().assert_exit_code(0).assert_stdout_contains("built from its source");
    repo.write(&format!("{name}/the-loop"), "released").write(&format!("{release}/SOURCE"), "older\n");
    repo.run_shell(&format!("tar czf {release}/{name}.tar.gz {name}")).assert_exit_code(0);
    download().assert_exit_code(0).assert_stdout_contains("has changed since");
    repo.run_shell(&format!("bash '{PROJECT_ROOT}/scripts/action/source-hash' > {release}/SOURCE")).assert_exit_code(0);
    repo.write(&format!("{release}/SHA256SUMS"), format!("{:064}  {name}.tar.gz\n", 0));
    download().assert_exit_code(2).assert_stdout_contains("checksum");
    assert!(!repo.has_path("bin/the-loop") && !repo.read("outputs").contains("found"));
    repo.run_shell(&format!("cd {release} && (sha256sum *.gz || shasum -a 256 *.gz) > SHA256SUMS")).assert_exit_code(0);
    download().assert_exit_code(0);
    assert!(repo.read("bin/the-loop") == "released" && repo.read("outputs").ends_with("found=true\n"));
}

#[test]
fn github_format_emits_ten_annotations_per_level_with_errors_first() {
    let repo = Repo::with_complete_item();
    repo.append(TASKS, "- [x] Create src/gone.rs\n");
    for item_number in 2..14 {
        repo.write_valid_artifacts(&[&format!("docs/specs/issue-{item_number}/design.md")]);
    }
    let output = repo
        .run("check --all --format github")
        .assert_exit_code(1)
        .assert_stdout_contains("more error(s), which the job summary lists");
    let commands: Vec<_> =
        output.stdout.lines().filter_map(|line| line.strip_prefix("::")?.split(' ').next()).collect();
    assert_eq!((&commands[..10], commands[10]), (&["error"; 10][..], "warning"));
}

#[test]
fn sarif_has_fields_required_by_github_and_locations_are_files() {
    let repo = Repo::with_examples();
    repo.remove("docs/specs/issue-7-csv-export/design.md");
    let sarif_run = &repo.run("check --all --format sarif").assert_exit_code(1).json()["runs"][0];
    for rule in sarif_run["tool"]["driver"]["rules"].as_array().unwrap() {
        let text_length = |key: &str| rule[key]["text"].as_str().unwrap().len();
        assert!(["shortDescription", "fullDescription"].iter().all(|key| (1..=1024).contains(&text_length(key))));
        assert!(text_length("help") > text_length("fullDescription"), "{rule}");
    }
    let results = sarif_run["results"].as_array().unwrap();
    for location in results.iter().map(|result| &result["locations"][0]["physicalLocation"]) {
        assert!(repo.root.join(location["artifactLocation"]["uri"].as_str().unwrap()).is_file(), "{location}");
        let read_position = |line: &str, column: &str| {
            (location["region"][line].as_u64().unwrap(), location["region"][column].as_u64().unwrap())
        };
        assert!(read_position("startLine", "startColumn") <= read_position("endLine", "endColumn"));
    }
    assert!(results.iter().any(|result| result["message"]["text"].as_str().unwrap().contains("csv-export/design.md")));
}

#[test]
fn missing_base_after_force_push_suggests_git_fetch() {
    let (repo, before_sha) = (Repo::with_complete_item().init_git_and_branch(), "7".repeat(40));
    let event = serde_json::json!({"ref": "refs/heads/main", "before": before_sha, "forced": true, "repository": {"default_branch": "main"}});
    repo.write("../event.json", event.to_string());
    let gitlab_variables = format!("CI_COMMIT_BRANCH=main CI_DEFAULT_BRANCH=main CI_COMMIT_BEFORE_SHA={before_sha}");
    for variables in ["GITHUB_EVENT_PATH=../event.json", &gitlab_variables] {
        repo.run_shell(&format!("{variables} the-loop gate"))
            .assert_exit_code(2)
            .assert_stderr_contains("force-pushed")
            .assert_stderr_contains(&format!("git fetch origin {before_sha}"));
    }
}
