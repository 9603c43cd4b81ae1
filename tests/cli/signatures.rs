//! Signed decisions in a repository that has an `allowed_signers` file.

use crate::support::*;

const APPROVE_COMMAND: &str = "approve issue-1 requirements-approval";

fn create_repo_with_signer() -> Repo {
    let repo = Repo::with_complete_item();
    repo.write(SIGNERS, format!("# Reviewers\n\n{}", repo.generate_ssh_key("ines", "ed25519")));
    repo
}

#[test]
fn ed25519_ecdsa_and_rsa_keys_produce_valid_signatures() {
    for key_type in ["ed25519", "ecdsa", "rsa"] {
        let repo = Repo::with_complete_item();
        repo.write(SIGNERS, repo.generate_ssh_key("omar", key_type).replace('\n', "\r\n"))
            .run(&format!("{APPROVE_COMMAND} --key ../omar"))
            .assert_exit_code(0)
            .assert_stdout_contains("signed approval");
        repo.check_node("requirements-approval")
            .assert_summary("pass")
            .assert_message_contains("approved by omar@example.com");
    }
}

#[test]
fn key_defaults_to_git_signing_key() {
    let repo = create_repo_with_signer().init_git_and_branch();
    repo.run(APPROVE_COMMAND).assert_exit_code(2).assert_stderr_contains("no key is set");
    repo.git(&["config", "user.signingkey", "~/ines"]).approve_all("").run("check issue-1").assert_exit_code(0);
}

#[test]
fn decision_with_unlisted_or_missing_key_is_not_recorded() {
    let repo = create_repo_with_signer();
    repo.generate_ssh_key("stranger", "ed25519");
    repo.run(&format!("{APPROVE_COMMAND} --key ../stranger"))
        .assert_exit_code(2)
        .assert_stderr_contains("the signing key is not in .the-loop/allowed_signers");
    repo.run(&format!("{APPROVE_COMMAND} --key ../absent"))
        .assert_exit_code(2)
        .assert_stderr_contains("could not sign");
    assert!(!repo.has_path(EVENT_LOG));
}

#[test]
fn unsigned_event_is_ignored_and_does_not_override_signed_event() {
    let repo = create_repo_with_signer();
    let signers = repo.read(SIGNERS);
    repo.run(&format!("{APPROVE_COMMAND} --reject -m no --key ../ines")).assert_exit_code(0);
    repo.remove(SIGNERS).run(APPROVE_COMMAND).assert_exit_code(0);
    repo.write(SIGNERS, signers)
        .check_node("requirements-approval")
        .assert_summary("block changes-requested:1 decision-ignored:2")
        .assert_message_contains("the decision is not signed");
    repo.write(SIGNERS, "")
        .check_node("requirements-approval")
        .assert_summary("wait approval-missing decision-ignored:2");
}

#[test]
fn modifying_event_field_invalidates_signature() {
    let repo = create_repo_with_signer();
    repo.run(&format!("{APPROVE_COMMAND} -m fine --key ../ines")).assert_exit_code(0);
    let event = repo.read(EVENT_LOG);
    let edits = [
        ("\"approved\"", "\"skipped\""),
        ("fine", "great"),
        ("\"at\":\"2", "\"at\":\"3"),
        ("\"requirements.md\":\"", "\"requirements.md\":\"0"),
    ];
    for (from, to) in edits {
        repo.write(EVENT_LOG, &event)
            .replace_text(EVENT_LOG, from, to)
            .check_node("requirements-approval")
            .assert_message_contains("the signature does not match the event");
    }
}

#[test]
fn replayed_approval_does_not_override_later_rejection() {
    let repo = create_repo_with_signer();
    repo.run(&format!("{APPROVE_COMMAND} --key ../ines")).assert_exit_code(0);
    let approval = repo.read(EVENT_LOG);
    repo.run(&format!("{APPROVE_COMMAND} --reject -m no --key ../ines")).assert_exit_code(0);
    repo.append(EVENT_LOG, &approval).check_node("requirements-approval").assert_summary("block changes-requested:2");
}

#[test]
fn allowed_signers_options_are_enforced() {
    let repo = create_repo_with_signer();
    repo.run(&format!("{APPROVE_COMMAND} --key ../ines")).assert_exit_code(0);
    let public_key = repo.read("../ines.pub");
    let check_approval_status = |options: &str| {
        repo.write(SIGNERS, format!("\"Ines M\" {options} {public_key}")).check_node("requirements-approval").0["status"].clone()
    };
    for options in ["namespaces=\"git,the-*\"", "valid-after=\"20200101\",VALID-BEFORE=299901010000Z"] {
        assert_eq!(check_approval_status(options), "pass", "{options}");
    }
    for options in [
        "namespaces=\"git\"",
        "namespaces=\"*,!the-loop\"",
        "valid-before=20200101",
        "valid-after=29990101",
        "cert-authority",
    ] {
        assert_eq!(check_approval_status(options), "wait", "{options}");
    }
}

#[test]
fn malformed_or_unreadable_signers_file_is_error() {
    let repo = create_repo_with_signer();
    let public_key = repo.read("../ines.pub");
    for line in [
        "nonsense".to_owned(),
        public_key.clone(),
        format!("ines no-touch {public_key}"),
        format!("ines valid-after=soon {public_key}"),
    ] {
        repo.write(SIGNERS, line)
            .run("check issue-1 --fail-on block")
            .assert_exit_code(2)
            .assert_stderr_contains("allowed_signers:1");
    }
    repo.remove(SIGNERS)
        .create_symlink(SIGNERS, "gone")
        .run("check issue-1 --fail-on block")
        .assert_exit_code(2)
        .assert_stderr_contains("could not be read");
    repo.remove(SIGNERS)
        .write(".the-loop/allowed_signers/a", "")
        .run(APPROVE_COMMAND)
        .assert_exit_code(2)
        .assert_stderr_contains("path is a directory");
}
