//! Specs in locations that are not searched, or that cannot be read.

use super::{LAYOUTS, create_repo_without_items, spec_kit, write_member_item};
use crate::support::*;

#[test]
fn changed_spec_of_any_layout_in_unsearched_project_is_reported() {
    for layout_index in 0..LAYOUTS.len() {
        for (member, cause) in [
            ("apps/vendor", "directories named vendor are not searched"),
            (".hidden/web", "directories named .hidden are not searched"),
            ("a/b/c/d/e", "a/b/c/d/e is more than 4 directories deep"),
        ] {
            let repo = Repo::empty();
            let item = write_member_item(&repo, layout_index, member);
            let repo = repo.init_git_and_branch();
            let expected = format!("the change to tasks.md in {item} was not evaluated: {cause}");
            repo.append(&format!("{item}/tasks.md"), "- [ ] 9. More\n")
                .run_gate("")
                .assert_exit_code(0)
                .assert_stdout_contains(&expected);
            repo.remove(&format!("{item}/tasks.md"))
                .run_gate("--strict")
                .assert_exit_code(1)
                .assert_stdout_contains(&expected);
        }
    }
}

#[test]
fn changed_spec_in_unsearched_group_is_reported() {
    for directory in ["specs/a/b/c/d/002-fees", "specs/.draft", "specs/_old/002-fees", "specs/001-renewal/002-fees"] {
        let repo = create_repo_without_items();
        spec_kit::write_item(&repo);
        repo.commit().git(&["branch", "--force", "main"]);
        repo.write(&format!("{directory}/spec.md"), "# Fees\n");
        repo.run_gate("")
            .assert_exit_code(0)
            .assert_stdout_contains(&format!("the change to spec.md in {directory} was not evaluated"));
    }
}

#[test]
fn other_markdown_and_ignored_fixtures_are_not_reported() {
    let repo = Repo::empty();
    let fixture = write_member_item(&repo, 0, "tests/fixtures/app");
    spec_kit::write_item(&repo);
    repo.write(".the-loop/settings.yaml", "ignore: [{item: tests/fixtures, reason: Test input}]\n");
    let repo = repo.init_git_and_branch();
    repo.append(&format!("{fixture}/spec.md"), "More.\n");
    for path in ["specs/README.md", "specs/001-renewal/contracts/api.md", "lib/specs/a/spec.md", "docs/plan.md"] {
        repo.write(path, "Text.\n");
    }
    repo.run_gate("").assert_exit_code(0).assert_output_excludes("not evaluated");
    repo.run("check --all").assert_exit_code(0).assert_output_excludes("no such work item");
}

#[test]
fn changed_spec_in_member_spec_dir_is_reported() {
    let repo = Repo::with_complete_item();
    repo.write("web/.the-loop/harness-config.yaml", "workflow:\n  specDir: work\n");
    let repo = repo.init_git_and_branch();
    repo.write("web/README.md", "Text.\n").run_gate("").assert_exit_code(0).assert_output_excludes("not evaluated");
    repo.write("web/work/issue-1/design.md", "Text.\n")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("harness-config.yaml sets the location");
}

#[cfg(target_os = "linux")]
#[test]
fn member_or_grouped_item_that_cannot_be_listed_is_reported() {
    let repo = create_repo_without_items();
    write_member_item(&repo, 0, "web");
    spec_kit::write_item(&repo);
    repo.run_shell(r#"mv web "$(printf 'caf\351')""#).assert_exit_code(0);
    repo.run("check --all")
        .assert_exit_code(0)
        .assert_stderr_contains("not searched for work items: the path caf\u{fffd}/specs is not valid");
    repo.run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("was not evaluated: the file is not in the working tree");
    repo.run_shell(r#"mkdir specs/billing && cp -r specs/001-renewal "specs/billing/$(printf 'caf\351')""#)
        .assert_exit_code(0);
    repo.run("check --all").assert_exit_code(1).assert_stdout_contains("work item could not be read");
}
