use pretty_assertions::assert_eq;

use crate::mission::*;
use crate::support::*;

fn resolve_context_token(repo: &Repo) -> String {
    repo.run("agent context resolve --wp WP01 --feature mission-fines").assert_exit_code(0).stdout.trim().to_owned()
}

#[test]
fn token_resolves_mission_and_package_from_any_checkout() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.write("kitty-specs/other/spec.md", "Other.\n").commit();
    let context_option = format!("--context {}", resolve_context_token(&repo));
    repo.run(&format!("agent context show {context_option}"))
        .assert_exit_code(0)
        .assert_stdout_contains("wp_id: WP01")
        .assert_stdout_contains("kitty/mission-mission-fines-lane-a");
    let workspace =
        repo.run(&format!("implement {context_option} --json")).assert_exit_code(0).json()["workspace_path"]
            .as_str()
            .unwrap()
            .to_owned();
    for command_line in [
        "mark-status TWP01",
        "agent tasks move-task --to for_review",
        "review",
        "move-task --to approved",
        "merge --keep",
    ] {
        repo.run_in_directory(&workspace, &format!("{command_line} {context_option}")).assert_exit_code(0);
    }
    assert_eq!(repo.read_events().pop().unwrap()["to_lane"], "done");
}

#[test]
fn stale_or_foreign_token_is_rejected() {
    let [repo, other_repo] = [(); 2].map(|()| Repo::with_finalized_mission("lanes", &["", ""]));
    let (local_token, foreign_token) = (resolve_context_token(&repo), resolve_context_token(&other_repo));
    let assert_move_fails = |token: &str, extra_arguments: &str| {
        repo.run_and_assert_unchanged(&format!("move-task {extra_arguments} --to blocked --context {token}"))
            .assert_exit_code(2)
    };
    assert_move_fails(&foreign_token, "").assert_stderr_contains("unknown");
    let token_file = format!(".kittify/runtime/contexts/{foreign_token}.json");
    repo.write(&token_file, other_repo.read(&token_file));
    assert_move_fails(&foreign_token, "").assert_stderr_contains("foreign");
    assert_move_fails(&local_token, "WP02").assert_stderr_contains("foreign");
    assert_move_fails("ctx-../../x", "").assert_stderr_contains("not a context token");
    repo.replace_text(&format!("{MISSION_DIRECTORY}/meta.json"), "\"mission_id\": \"0", "\"mission_id\": \"7");
    assert_move_fails(&local_token, "").assert_stderr_contains("stale");
}
