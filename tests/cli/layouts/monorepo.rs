//! Monorepo members, and work items that are grouped in subdirectories.

mod links;
mod nested_configuration;
mod unsearched;

use super::{create_repo_without_items, kiro, openspec, spec_kit};
use crate::support::*;

/// The top-level directories of each layout, and the path prefix of its single work item.
const LAYOUTS: [(&[&str], &str); 4] = [
    (&[".specify", "specs"], "specs/001-renewal"),
    (&[".kiro"], ".kiro/specs"),
    (&["openspec"], "openspec/changes/add-fines"),
    (&["docs"], "docs/specs/issue-1"),
];

/// Writes a complete work item of `LAYOUTS[layout_index]` in the directory `member`. Returns the item's directory.
fn write_member_item(repo: &Repo, layout_index: usize, member: &str) -> String {
    [spec_kit::write_item, kiro::write_item, openspec::write_item, |repo: &Repo| {
        _ = repo.write_valid_artifacts(&[REQUIREMENTS, DESIGN, TASKS, EXECUTION_LOG])
    }][layout_index](repo);
    repo.run_shell("rm -rf openspec/changes/archive").assert_exit_code(0);
    let item_directory = repo.run("check --all --json").json()[0]["path"].as_str().unwrap().to_owned();
    assert!(item_directory.starts_with(LAYOUTS[layout_index].1));
    for directory in LAYOUTS[layout_index].0 {
        repo.rename(directory, &format!("{member}/{directory}"));
    }
    format!("{member}/{item_directory}")
}

#[test]
fn member_of_any_layout_is_evaluated_by_check_gate_and_stop_hook() {
    for layout_index in 0..LAYOUTS.len() {
        let repo = create_repo_without_items();
        let item_directory = write_member_item(&repo, layout_index, "a/b/c/d");
        repo.run("check --all --fail-on block")
            .assert_exit_code(0)
            .assert_stdout_contains(&format!("{item_directory}: "));
        repo.write_code().run_gate("").assert_exit_code(0).assert_stdout_contains("1 work item(s) evaluated, 0 failed");
        repo.remove(&format!("{item_directory}/tasks.md"))
            .run_gate("")
            .assert_exit_code(1)
            .assert_stdout_contains(&format!("{item_directory}/tasks.md"));
        repo.run_shell("the-loop stop-hook </dev/null").assert_exit_code(2);
        for item_argument in [&item_directory, item_directory.rsplit('/').next().unwrap()] {
            repo.run(&format!("check {item_argument}")).assert_exit_code(1).assert_stdout_contains(&item_directory);
        }
    }
}

#[test]
fn grouped_item_of_any_layout_is_evaluated() {
    for layout_index in 0..LAYOUTS.len() {
        let repo = create_repo_without_items();
        let item_directory = write_member_item(&repo, layout_index, "web");
        let (parent, name) = item_directory.rsplit_once('/').unwrap();
        let grouped_directory = format!("{parent}/billing/2026/{name}");
        repo.rename(&item_directory, &grouped_directory).write(&format!("{parent}/billing/README.md"), "Ours.\n");
        repo.run("check --all --fail-on block")
            .assert_exit_code(0)
            .assert_stdout_contains("1/1 work items")
            .assert_output_excludes("warning");
        repo.write_code().run_gate("").assert_exit_code(0).assert_stdout_contains("1 work item(s) evaluated, 0 failed");
        repo.remove(&format!("{grouped_directory}/tasks.md"))
            .run_gate("")
            .assert_exit_code(1)
            .assert_stdout_contains(&format!("{grouped_directory}: FAIL"));
        repo.run(&format!("check {name}")).assert_exit_code(1);
        repo.run(&format!("new {parent}/billing/fees")).assert_exit_code(0).assert_stdout_contains("billing/fees/");
    }
}

#[test]
fn command_in_member_directory_is_scoped_to_member() {
    let repo = create_repo_without_items();
    let web_item_directory = write_member_item(&repo, 0, "apps/web");
    repo.run_shell("cp -r apps/web apps/api").assert_exit_code(0);
    repo.remove(&format!("{web_item_directory}/plan.md"))
        .run("check 001")
        .assert_exit_code(2)
        .assert_stderr_contains("apps/api/specs/001-renewal, apps/web/");
    repo.run("check --all").assert_exit_code(1).assert_stdout_contains("1/2 work items");
    repo.run_in_directory(repo.root.join("apps/api"), "check --all")
        .assert_exit_code(0)
        .assert_stdout_contains("1/1 work items");
    repo.run_in_directory(repo.root.join("apps/web/specs"), "check 001").assert_exit_code(1);
    repo.run_in_directory(repo.root.join("apps/api"), "new 002-fees")
        .assert_exit_code(0)
        .assert_stdout_contains("apps/api/specs/002-fees/spec.md");
    repo.write(".the-loop/settings.yaml", "ignore: [{item: apps, reason: Theirs}]")
        .run("check --all")
        .assert_exit_code(0);
}

#[test]
fn ignored_dependency_fixture_and_nested_repository_directories_are_not_members() {
    let repo = create_repo_without_items();
    write_member_item(&repo, 1, "web");
    repo.write(".gitignore", "build/\n").run_shell("for to in build node_modules/x tests/fixtures other; do mkdir -p $to && cp -r web $to/; done; git init -q other").assert_exit_code(0);
    repo.run("check --all").assert_exit_code(0).assert_stdout_contains("1/1 work items");
}

#[test]
fn item_nested_under_overview_item_is_discovered() {
    let repo = Repo::with_complete_item();
    repo.rename("docs/specs/issue-1", "docs/specs/billing/fees")
        .write_valid_artifacts(&["docs/specs/billing/requirements.md"]);
    repo.write("docs/specs/billing/notes/design.md", "A part of the overview.\n");
    let repo = repo.init_git_and_branch();
    repo.run("check --all --fail-on block").assert_exit_code(0).assert_stdout_contains("2/2 work items");
    repo.write("docs/specs/billing/fees/design.md", "")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("docs/specs/billing/fees: FAIL");
}

#[test]
fn renaming_member_does_not_require_its_items_to_be_complete() {
    for layout_index in 0..LAYOUTS.len() {
        let repo = Repo::empty();
        let item_directory = write_member_item(&repo, layout_index, "apps/web");
        repo.append(&format!("{item_directory}/tasks.md"), "- [ ] 9. Announce it\n").write("apps/web/main.rs", "");
        repo.init_git_and_branch()
            .rename("apps/web", "apps/site")
            .run_gate("")
            .assert_exit_code(0)
            .assert_stdout_contains("1 work item(s) evaluated, 0 failed");
    }
}

#[test]
fn site_pages_vendored_code_and_templates_are_not_items() {
    let repo = Repo::empty();
    spec_kit::write_item(&repo);
    let repo = repo.init_git_and_branch();
    for file in [
        "site/docs/specs/wire/design.md",
        "vendor/x/openspec/changes/c/proposal.md",
        "specs/_templates/feature/spec.md",
    ] {
        repo.write(file, "Text.\n");
    }
    repo.write_code().run_gate("").assert_exit_code(0).assert_stdout_contains("no work item touched");
}

#[test]
fn item_of_less_strict_layout_does_not_satisfy_require_item() {
    let repo = Repo::empty();
    write_member_item(&repo, 3, "web");
    let repo = repo.init_git_and_branch();
    kiro::write_item(&repo);
    repo.write("web/src/a.rs", "")
        .run_gate("--require-item web/src")
        .assert_exit_code(1)
        .assert_stdout_contains("must work on a work item");
}

#[test]
fn new_at_root_without_items_continues_member_item() {
    let repo = create_repo_without_items();
    repo.write("web/.kiro/specs/fees/requirements.md", "Fees.\n")
        .run("new fees")
        .assert_stdout_contains("web/.kiro/specs/fees/design.md");
}

#[test]
fn next_uses_member_template() {
    let repo = Repo::empty();
    repo.write_valid_artifacts(&["apps/web/docs/specs/one/requirements.md"]);
    repo.write("apps/web/.the-loop/templates/design.md", "## Architecture\n\nThe web team's own words.\n");
    let repo = repo.init_git_and_branch();
    repo.run("approve one requirements-approval").assert_exit_code(0);
    repo.run("next one --result success").assert_stdout_contains("The web team's own words.");
}

#[test]
fn member_inside_root_item_directory_is_evaluated() {
    let repo = create_repo_without_items();
    let item_directory = write_member_item(&repo, 2, "specs/api");
    spec_kit::write_item(&repo);
    repo.remove(&format!("{item_directory}/tasks.md"))
        .run("check --all")
        .assert_exit_code(1)
        .assert_stdout_contains(&format!("{item_directory}: UNMET"));
}

#[test]
fn same_name_items_in_two_layouts_are_labelled_by_path() {
    let repo = create_repo_without_items();
    spec_kit::write_item(&repo);
    repo.write(".kiro/specs/001-renewal/requirements.md", "# Renewal\n");
    repo.run("check --all --format junit")
        .assert_stdout_contains("\"specs/001-renewal\"")
        .assert_stdout_contains("\".kiro/specs/001-renewal\"");
}
