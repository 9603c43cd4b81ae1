//! The keys that may sign decisions, in OpenSSH's allowed-signers format.

use jiff::Timestamp;
use jiff::civil::DateTime;
use ssh_key::{PublicKey, SshSig};

use crate::base::diagnostic::{Error, MIB, ReadError, Result, Rule, SourceText};
use crate::base::util::path::RepoPath;
use crate::base::util::text::truncate_for_message;
use crate::base::vfs::FileTree;
use crate::model::event_log::Decision;

pub(crate) const SIGNERS_FILE: &str = ".the-loop/allowed_signers";
/// Prevents a signature made for another purpose, such as a git commit, from being accepted as a decision.
pub(super) const SIGNATURE_NAMESPACE: &str = "the-loop";

#[derive(Debug)]
pub struct AllowedSigners(Vec<AllowedSigner>);

#[derive(Debug)]
struct AllowedSigner {
    principals: String,
    key: PublicKey,
    is_certificate_authority: bool,
    allows_namespace: bool,
    validity_period: std::ops::RangeInclusive<Timestamp>,
}

impl AllowedSigners {
    /// Loads the signers file of `tree`, or returns `None` if there is none. An unreadable file is an error, never
    /// `None`.
    pub fn load(tree: &FileTree) -> Result<Option<Self>> {
        match tree.read_source(&RepoPath::root().join(SIGNERS_FILE), &RepoPath::root(), MIB) {
            Ok(source) => Self::parse(&source).map(Some),
            Err(ReadError::NotFound) => Ok(None),
            Err(error) => Err(create_signers_error(&format!("could not be read: {error}"))),
        }
    }

    pub fn parse(source: &SourceText) -> Result<Self> {
        let (mut signers, mut findings) = (Vec::new(), Vec::new());
        for (offset, line) in
            source.lines().filter(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        {
            match AllowedSigner::parse(line) {
                Ok(signer) => signers.push(signer),
                Err(cause) => findings.push(source.create_finding_at(Rule::Config, offset..offset + line.len(), cause)),
            }
        }
        if findings.is_empty() {
            Ok(Self(signers))
        } else {
            Err(create_signers_error("is not a valid list of signers").with_findings(findings))
        }
    }

    /// Returns the principals of the key that signed `decision`, or the reason that the signature is not valid.
    pub fn verify(&self, decision: &Decision) -> Result<&str, String> {
        let armored_signature = decision
            .signature
            .as_ref()
            .ok_or_else(|| format!("the decision is not signed, and {SIGNERS_FILE} exists"))?;
        let signature = SshSig::from_pem(armored_signature).map_err(|_| "the signature is malformed")?;
        let mut matching_signers =
            self.0.iter().filter(|signer| signer.key.key_data() == signature.public_key()).peekable();
        matching_signers.peek().ok_or_else(|| format!("the signing key is not in {SIGNERS_FILE}"))?;
        let signer = matching_signers
            .find(|signer| signer.allows_namespace && !signer.is_certificate_authority && signer.validity_period.contains(&decision.statement.at))
            .ok_or_else(|| format!("the options of the signing key in {SIGNERS_FILE} exclude this decision (namespace {SIGNATURE_NAMESPACE}, dates, or cert-authority)"))?;
        let signed_bytes = decision.statement.signed_bytes().map_err(|error| error.to_string())?;
        signer
            .key
            .verify(SIGNATURE_NAMESPACE, &signed_bytes, &signature)
            .map_err(|_| "the signature does not match the event")?;
        Ok(&signer.principals)
    }
}

fn create_signers_error(cause: &str) -> Error {
    Error::new(
        format!("{SIGNERS_FILE} {cause}"),
        "each line is `name@example.com ssh-ed25519 AAAA…`, as in ALLOWED SIGNERS in `man ssh-keygen`",
    )
}

impl AllowedSigner {
    fn parse(line: &str) -> Result<Self, String> {
        let fields = split_outside_quotes(line, char::is_whitespace);
        let parse_key =
            |key_type: &str, key_data: &str| PublicKey::from_openssh(&format!("{key_type} {key_data}")).ok();
        let (principals, options, key) = match *fields.as_slice() {
            [principals, key_type, key_data, ..] if let Some(key) = parse_key(key_type, key_data) => {
                (principals, "", key)
            }
            [principals, options, key_type, key_data, ..] if let Some(key) = parse_key(key_type, key_data) => {
                (principals, options, key)
            }
            [key_type, key_data, ..] if parse_key(key_type, key_data).is_some() => {
                return Err("the key has no name before it".to_owned());
            }
            _ => return Err("expected a name and a public key".to_owned()),
        };
        let mut signer = Self {
            principals: principals.trim_matches('"').to_owned(),
            key,
            is_certificate_authority: false,
            allows_namespace: true,
            validity_period: Timestamp::MIN..=Timestamp::MAX,
        };
        for option in split_outside_quotes(options, |c| c == ',') {
            let (name, value) =
                option.split_once('=').map_or((option, ""), |(name, value)| (name, value.trim_matches('"')));
            match name.to_ascii_lowercase().as_str() {
                "cert-authority" => signer.is_certificate_authority = true,
                "namespaces" => signer.allows_namespace = matches_signature_namespace(value),
                "valid-after" => signer.validity_period = parse_timestamp(value)?..=*signer.validity_period.end(),
                "valid-before" => signer.validity_period = *signer.validity_period.start()..=parse_timestamp(value)?,
                _ => return Err(format!("unknown option \"{}\"", truncate_for_message(name))),
            }
        }
        Ok(signer)
    }
}

fn split_outside_quotes(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let is_split_point = |c: char| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    };
    text.split(is_split_point).filter(|field| !field.is_empty()).collect()
}

/// Whether `patterns` matches `SIGNATURE_NAMESPACE`. As in ssh_config, `*` and `?` are wildcards, and `!` excludes.
fn matches_signature_namespace(patterns: &str) -> bool {
    let matches = |pattern: &str| {
        !pattern.contains(['[', '{'])
            && pattern.parse::<crate::base::util::glob::Glob>().is_ok_and(|glob| glob.matches(SIGNATURE_NAMESPACE))
    };
    patterns.split(',').any(matches)
        && !patterns.split(',').filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
}

/// Parses `text` as UTC, so that a verdict does not depend on the local time zone.
fn parse_timestamp(text: &str) -> Result<Timestamp, String> {
    let digits = text.trim_end_matches(['Z', 'z']);
    let parsed = DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}"))
        .and_then(|civil| jiff::tz::Offset::UTC.to_timestamp(civil));
    parsed
        .ok()
        .filter(|_| matches!(digits.len(), 8 | 12 | 14))
        .ok_or_else(|| format!("\"{}\" is not a time as YYYYMMDD or YYYYMMDDHHMM[SS]", truncate_for_message(text)))
}
