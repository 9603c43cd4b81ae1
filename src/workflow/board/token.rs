//! Context tokens: short identifiers for a mission and work package that were resolved earlier.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Mission;
use crate::base::diagnostic::{Error, MIB, ReadError, Result, SourceText, Warnings};
use crate::base::git::Branch;
use crate::base::util::atomic;
use crate::base::util::path::{RepoPath, is_safe_name};
use crate::base::util::text::truncate_for_message;
use crate::model::board::{PackageMode, WorkPackage, project};
use crate::model::event_log::{self, PackageId};

const RESOLVE_HELP: &str = "make a new one with `the-loop context resolve --mission NAME --wp WP01`";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ContextToken(String);

/// The mission, package and branches that a context token identifies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TokenContext {
    pub token: ContextToken,
    pub repo_root: PathBuf,
    pub mission_slug: String,
    pub mission_id: Option<String>,
    #[serde(rename = "folder")]
    pub item_directory: RepoPath,
    pub wp_id: Option<PackageId>,
    pub wp_file: Option<RepoPath>,
    pub execution_mode: Option<PackageMode>,
    pub branch: Option<Branch>,
    pub target_branch: Option<Branch>,
}

impl TokenContext {
    /// Creates a token for `mission` and `package_id`, and saves its context.
    pub(crate) fn create(mission: &Mission, package_id: Option<&PackageId>) -> Result<Self> {
        let board = mission.read_board()?.ensure_valid()?;
        let context = Self::new(
            ContextToken(format!("ctx-{}", event_log::generate_event_id())),
            mission,
            package_id.map(|id| board.resolve_package(id)).transpose()?,
        );
        let text = format!("{:#}\n", mission.serialize_record(&context)?);
        project::create_ignored_directory(&mission.root, project::RUNTIME_DIRECTORY)?;
        atomic::write_text(&context.token.file_path(&mission.root), &text)?;
        Ok(context)
    }

    /// Loads the context of `token` from the first of `roots` that has it. Returns an error if the token was created in
    /// another repository, or if its mission or package has changed since.
    pub(crate) fn load(token: &ContextToken, roots: &[PathBuf], warnings: &Warnings) -> Result<(Self, Mission)> {
        let build_error = |reason: String| Error::new(format!("context {token} {reason}"), RESOLVE_HELP);
        let mut read_results = roots.iter().map(|root| (root, SourceText::open(&token.file_path(root), MIB)));
        let (root, read_result) = read_results
            .find(|(_, read_result)| !matches!(read_result, Err(ReadError::NotFound)))
            .ok_or_else(|| build_error("is unknown in this repository".into()))?;
        let source = read_result.map_err(|error| build_error(format!("could not be read: {error}")))?;
        let context: Self =
            serde_json::from_str(source.text()).map_err(|error| build_error(format!("could not be read: {error}")))?;
        if context.repo_root != *root || context.token != *token {
            return Err(build_error(format!("is foreign: it was made in {}", context.repo_root.display())));
        }
        if !context.item_directory.to_absolute(root).is_dir() {
            return Err(build_error(format!("is stale: {} no longer exists", context.item_directory)));
        }
        let mission = Mission::open(root.clone(), context.item_directory.clone(), warnings.clone())?;
        let board = mission.read_board()?.ensure_valid()?;
        let package = context.wp_id.as_ref().and_then(|id| board.get_package(id));
        if Self::new(token.clone(), &mission, package) != context {
            return Err(build_error(format!(
                "is stale: the id, package or branches of {} have changed",
                mission.slug()
            )));
        }
        Ok((context, mission))
    }

    fn new(token: ContextToken, mission: &Mission, package: Option<&WorkPackage>) -> Self {
        Self {
            token,
            repo_root: mission.root.clone(),
            mission_slug: mission.slug().to_owned(),
            mission_id: mission.metadata.mission_id.clone(),
            item_directory: mission.directory.clone(),
            wp_id: package.map(|package| package.id.clone()),
            wp_file: package.and_then(|package| package.file.path.clone()),
            execution_mode: package.map(|package| package.file.mode),
            branch: package.and_then(|package| mission.metadata.find_lane_branch(package)),
            target_branch: mission.metadata.target_branch.clone(),
        }
    }
}

impl ContextToken {
    fn file_path(&self, root: &Path) -> PathBuf {
        root.join(project::RUNTIME_DIRECTORY).join("contexts").join(format!("{self}.json"))
    }
}

impl FromStr for ContextToken {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_token = text.starts_with("ctx-") && is_safe_name(text) && text.len() < 100;
        is_token
            .then(|| Self(text.to_owned()))
            .ok_or_else(|| format!("\"{}\" is not a context token; {RESOLVE_HELP}", truncate_for_message(text)))
    }
}

impl fmt::Display for ContextToken {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
