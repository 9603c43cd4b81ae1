//! `intake`: stores a brief together with its provenance.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::edits::resolve_path_within_root;
use crate::base::diagnostic::{Error, MIB, ReadError, Result, SourceText, read_file, read_stream};
use crate::base::util::atomic;
use crate::base::util::path::RepoPath;
use crate::base::util::text::{encode_hex, join_truncated, join_with_commas};
use crate::base::yaml::{self, Node};
use crate::model::board::project::{self, BRIEF_PATH, BRIEF_SOURCE_PATH};
use crate::model::event_log;

pub(crate) const MAX_BRIEF_BYTES: u64 = 5 * MIB;
/// The directories where agents write plans, each with the name of its agent.
const PLAN_DIRECTORIES: [(&str, Option<&str>); 5] = [
    (".opencode/plans", Some("opencode")),
    (".kiro/specs", Some("kiro")),
    (".cursor/plans", Some("cursor")),
    (".gemini/plans", Some("gemini")),
    (".handoff", None),
];

pub(crate) struct MissionBrief {
    source: SourceText,
    agent: Option<String>,
}

/// The content of the brief's sidecar file.
#[derive(Debug, Serialize)]
pub(crate) struct BriefProvenance {
    pub source_file: String,
    pub source_agent: Option<String>,
    pub ingested_at: String,
    pub brief_hash: String,
}

impl MissionBrief {
    /// Reads a brief from `path`. The file size is checked before the content is read.
    pub(crate) fn from_file(root: &Path, path: &Path, agent: Option<String>) -> Result<Self> {
        let relative_path =
            dunce::canonicalize(path).ok().and_then(|canonical_path| RepoPath::from_absolute(root, &canonical_path));
        let name = relative_path.map_or_else(|| path.display().to_string(), |relative_path| relative_path.to_string());
        Self::new(
            name,
            File::open(path).map_err(ReadError::from).and_then(|file| read_file(&file, MAX_BRIEF_BYTES)),
            agent,
        )
    }

    pub(crate) fn from_stream(stream: impl Read, agent: Option<String>) -> Result<Self> {
        Self::new("stdin".to_owned(), read_stream(stream, 0, MAX_BRIEF_BYTES), agent)
    }

    /// Reads the plan that an agent wrote under `root`. Returns an error unless there is exactly one.
    pub(crate) fn discover(root: &Path) -> Result<Self> {
        let settings = project::read_yaml_file(root, project::CONFIG_PATH)?;
        let configured_directories = settings
            .as_ref()
            .and_then(|settings| settings.get("intake")?.get("sources"))
            .map_or(&[][..], Node::elements);
        let configured_directories = configured_directories
            .iter()
            .filter_map(|entry| Some((entry.get_or_self("path").text()?, entry.get("agent").and_then(Node::text))));
        let directories: Vec<_> = PLAN_DIRECTORIES.into_iter().chain(configured_directories).collect();
        let mut plans: Vec<_> = directories
            .iter()
            .flat_map(|(directory, agent)| find_plan_files(root, directory).map(|plan| (plan, *agent)))
            .collect();
        plans.sort_by(|left, right| left.0.cmp(&right.0));
        plans.dedup_by(|left, right| left.0 == right.0);
        match plans.as_slice() {
            [(plan_path, agent)] => Self::from_file(root, plan_path, agent.map(str::to_owned)),
            [] => Err(Error::new(
                "no plan was found",
                format!(
                    "name a file, or put one in: {}",
                    join_with_commas(PLAN_DIRECTORIES.map(|(directory, _)| directory))
                ),
            )),
            candidates => {
                let names =
                    join_truncated(candidates.iter().filter_map(|(plan, _)| RepoPath::from_absolute(root, plan)), 20);
                Err(Error::new(format!("{} plans were found", candidates.len()), format!("name one of: {names}")))
            }
        }
    }

    fn new(name: String, read_result: Result<Vec<u8>, ReadError>, agent: Option<String>) -> Result<Self> {
        let source = read_result.and_then(|bytes| SourceText::decode(Path::new(&name), &bytes)).map_err(|error| {
            let help =
                format!("a brief is a text file of at most {} MB ({MAX_BRIEF_BYTES} bytes)", MAX_BRIEF_BYTES / MIB);
            Error::new(format!("{name} was not imported: {error}"), help)
        })?;
        if source.text().trim().is_empty() {
            return Err(Error::new(
                format!("{name} was not imported: the brief is empty"),
                "describe the requested work in the brief",
            ));
        }
        Ok(Self { source, agent })
    }

    /// Writes the brief and its sidecar. A different existing brief requires `overwrite` only if its sidecar also
    /// exists, since a crash can leave one file of the pair.
    pub(crate) fn save(self, root: &Path, overwrite: bool) -> Result<BriefProvenance> {
        let (brief_path, sidecar_path) =
            (resolve_path_within_root(root, BRIEF_PATH)?, resolve_path_within_root(root, BRIEF_SOURCE_PATH)?);
        let old_content =
            fs::read(&brief_path).ok().filter(|old_content| old_content != self.source.text().as_bytes() && !overwrite);
        if let Some(old_content) = old_content {
            if sidecar_path.exists() {
                return Err(Error::policy_violation(
                    format!("there is a brief already: {BRIEF_PATH}"),
                    "replace it with --force",
                ));
            }
            // A brief without a sidecar may have been written manually, so back it up.
            let backup_path = brief_path.with_added_extension("bak");
            atomic::replace_file(&backup_path, &old_content)
                .map_err(|error| Error::write_failed(&backup_path, error))?;
        }
        let provenance = BriefProvenance {
            source_file: self.source.path().to_string(),
            source_agent: self.agent,
            ingested_at: event_log::format_timestamp(Timestamp::now()),
            brief_hash: encode_hex(&Sha256::digest(self.source.text())),
        };
        let sidecar_text = yaml::format_mapping(&json!(provenance)) + "\n";
        atomic::replace_file_pair(
            (&sidecar_path, sidecar_text.as_bytes()),
            (&brief_path, self.source.text().as_bytes()),
        )
        .map_err(|error| Error::write_failed(&brief_path, error))?;
        Ok(provenance)
    }
}

/// Returns the Markdown files in `directory`. Paths outside `root` are skipped, and symbolic links below `directory`
/// are not followed.
fn find_plan_files(root: &Path, directory: &str) -> impl Iterator<Item = PathBuf> {
    let canonical_path =
        dunce::canonicalize(root.join(directory)).ok().filter(|canonical_path| canonical_path.starts_with(root));
    let entries = canonical_path
        .into_iter()
        .flat_map(|canonical_path| walkdir::WalkDir::new(canonical_path).max_depth(4))
        .flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    files.filter(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")))
}
