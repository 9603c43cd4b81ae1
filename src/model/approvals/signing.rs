//! Signs decisions with `ssh-keygen`, so SSH agents, passphrases and hardware keys work as they do for git.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{fs, io};

use super::signers::{SIGNATURE_NAMESPACE, SIGNERS_FILE};
use crate::base::diagnostic::{Error, Result};
use crate::base::git::Git;
use crate::base::util::atomic;
use crate::model::event_log::DecisionPayload;

pub(crate) struct SigningKey {
    program: OsString,
    key: KeySource,
    /// Whether a human is at a terminal, so that prompts for a touch or a passphrase must be shown.
    may_prompt: bool,
}

enum KeySource {
    File(PathBuf),
    /// A public key given inline in git's configuration. An SSH agent has the private key.
    Literal(String),
}

impl SigningKey {
    /// Returns the key at `key_path`, or else the one in git's `user.signingkey`.
    pub(crate) fn resolve(key_path: Option<PathBuf>, git: &Git, may_prompt: bool) -> Result<Self> {
        let read_configured_key = || {
            let value = git.read_config("user.signingkey")?;
            let literal = value.strip_prefix("key::").or(value.starts_with("ssh-").then_some(&value));
            Some(literal.map_or_else(
                || KeySource::File(git.directory().join(&value)),
                |key| KeySource::Literal(key.to_owned()),
            ))
        };
        let key = key_path.map(KeySource::File).or_else(read_configured_key).ok_or_else(|| {
            Error::new(
                format!("{SIGNERS_FILE} exists, so a decision must be signed, and no key is set"),
                "name an SSH key with --key, or set git's user.signingkey",
            )
        })?;
        Ok(Self {
            program: git.read_config("gpg.ssh.program").unwrap_or_else(|| "ssh-keygen".to_owned()).into(),
            key,
            may_prompt,
        })
    }

    pub(crate) fn sign(&self, payload: &DecisionPayload) -> Result<String> {
        self.run_signing_program(payload).map_err(|error| {
            let help = "--key, or git's user.signingkey, must name an SSH key that ssh-keygen (OpenSSH 8.2 or later) can sign with";
            Error::new(format!("nothing was recorded: {} could not sign: {error}", self.program.display()), help)
        })
    }

    fn run_signing_program(&self, payload: &DecisionPayload) -> io::Result<String> {
        let temp_directory = tempfile::tempdir()?;
        let (message_path, public_key_path) =
            (temp_directory.path().join("decision"), temp_directory.path().join("key.pub"));
        atomic::create_file(&message_path, &payload.signed_bytes()?)?;
        let key = match &self.key {
            KeySource::File(path) => path,
            KeySource::Literal(text) => {
                atomic::create_file(&public_key_path, text.as_bytes()).map(|()| &public_key_path)?
            }
        };
        let mut command = Command::new(&self.program);
        command.args(["-Y", "sign", "-n", SIGNATURE_NAMESPACE, "-f"]).arg(key);
        if !self.may_prompt {
            command.stderr(Stdio::piped());
        }
        let output = command.arg(&message_path).stdout(Stdio::null()).spawn()?.wait_with_output()?;
        if !output.status.success() {
            return Err(io::Error::other(format!(
                "{} {}",
                output.status,
                String::from_utf8_lossy(&output.stderr).trim()
            )));
        }
        fs::read_to_string(message_path.with_added_extension("sig"))
    }
}
