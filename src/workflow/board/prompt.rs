//! Writes and validates the prompt files for agents.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{BoardTransaction, Mission, ReviewContext, Workspace};
use crate::base::diagnostic::{Error, MIB, Result, SourceText};
use crate::base::git::{Branch, ObjectId};
use crate::base::util::atomic;
use crate::base::util::text::{encode_hex, join_with_commas, quote_shell_argument, truncate_for_message};
use crate::base::yaml;
use crate::model::board::{Board, WorkPackage, project};
use crate::model::event_log::{self, Lane, PackageId};
use crate::model::graph::Graph;

const DIGEST_KEY: &str = "sha256";
const MAX_LISTED_FILE_COUNT: usize = 200;

/// Identifies the review that a prompt belongs to. Stored in the prompt's front matter, with a digest of the fields and
/// the body.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReviewPromptHeader {
    pub repo_root: PathBuf,
    pub mission_slug: String,
    pub mission_id: Option<String>,
    pub wp_id: PackageId,
    pub invocation_id: String,
    pub claim_event_id: String,
    pub branch: Option<Branch>,
    pub base_ref: Option<ObjectId>,
    pub head_ref: Option<ObjectId>,
}

impl ReviewPromptHeader {
    /// Reads the header of the prompt at `path`. Returns an error if the file is not a review prompt, or was edited.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let build_error = |cause: &str| {
            Error::policy_violation(
                format!("{} {cause}", path.display()),
                "run `the-loop review` again for a new prompt",
            )
        };
        let source =
            SourceText::open(path, MIB).map_err(|error| build_error(&format!("could not be read: {error}")))?;
        let parse_prompt = || {
            let (front_matter, body) = source.text().strip_prefix("---\n")?.split_once("\n---\n")?;
            let (fields, stored_digest) = front_matter.rsplit_once(&format!("\n{DIGEST_KEY}: "))?;
            let parse_field = |append_field: &str| {
                append_field
                    .split_once(": ")
                    .and_then(|(key, value)| Some((key.to_owned(), serde_json::from_str(value).ok()?)))
            };
            let header =
                serde_json::from_value(Value::Object(fields.lines().map(parse_field).collect::<Option<_>>()?)).ok()?;
            Some((header, stored_digest == compute_digest(fields, body)))
        };
        match parse_prompt() {
            Some((header, true)) => Ok(header),
            Some(_) => Err(build_error("was changed after it was written")),
            None => Err(build_error("is not a review prompt")),
        }
    }

    /// Returns an error unless the prompt belongs to `mission` and `requested_package`, and its review is still open.
    pub(crate) fn ensure_current(
        &self,
        mission: &Mission,
        board: &Board,
        requested_package: Option<&PackageId>,
    ) -> Result<()> {
        let is_requested = requested_package
            .map(|id| board.resolve_package(id))
            .transpose()?
            .is_none_or(|package| package.id == self.wp_id);
        let is_same_mission = self.repo_root == mission.root
            && self.mission_slug == mission.slug()
            && self.mission_id == mission.metadata.mission_id;
        let is_open =
            |package: &WorkPackage| package.lane() == Lane::InReview && package.state.event_id == self.claim_event_id;
        let reason = match board.get_package(&self.wp_id) {
            _ if !is_same_mission || !is_requested => {
                format!(
                    "is for {} of {} in {}",
                    self.wp_id,
                    truncate_for_message(&self.mission_slug),
                    self.repo_root.display()
                )
            }
            Some(package) if is_open(package) => return Ok(()),
            _ => format!("is stale: that review of {} is over", self.wp_id),
        };
        Err(Error::policy_violation(format!("the prompt {reason}"), "run `the-loop review` again for a new prompt"))
    }

    /// Returns the path of the newest prompt for the open review of `package`, or `None` if there is none.
    pub(crate) fn find_latest_path(mission: &Mission, package: &WorkPackage) -> Option<PathBuf> {
        let directory =
            mission.root.join(project::RUNTIME_DIRECTORY).join(build_relative_reviews_directory(mission, &package.id));
        let newest_path = std::fs::read_dir(directory).ok()?.flatten().map(|entry| entry.path()).max()?;
        (Self::read(&newest_path).ok()?.claim_event_id == package.state.event_id).then_some(newest_path)
    }

    pub(crate) fn format_diff_command(&self, mission: &Mission) -> Option<String> {
        let log_pathspec =
            quote_shell_argument(&format!(":(exclude,literal){}", event_log::EventLog::get_path(&mission.directory)));
        let root = quote_shell_argument(&mission.root.to_string_lossy());
        Some(format!(
            "git -C {root} diff {}..{} -- :/ {log_pathspec}",
            self.base_ref.as_ref()?,
            self.head_ref.as_ref()?
        ))
    }

    pub(super) fn write_prompt(
        &self,
        transaction: &BoardTransaction<'_>,
        package: &WorkPackage,
        workspace: &Workspace,
        agent: &str,
        review: &ReviewContext,
    ) -> Result<(PathBuf, String)> {
        let mission = transaction.mission;
        let format_move_command = |arguments: &str| {
            mission.format_command(&format!(
                "move-task {} {arguments} --agent {}",
                package.id,
                quote_shell_argument(agent)
            ))
        };
        let mut body = format_introduction("Review", transaction, package, workspace);
        if let Some(diff_command) = &review.diff_command {
            let _ = write!(body, "\nThis shows the work under review:\n\n    {diff_command}\n");
        }
        if !review.outside_owned_files.is_empty() {
            body += "\nIt edits these files outside its owned_files. Look at each:\n\n";
            for path in review.outside_owned_files.iter().take(MAX_LISTED_FILE_COUNT) {
                let _ = writeln!(body, "- {}", truncate_for_message(path.as_str()));
            }
            if let Some(omitted_count) = review
                .outside_owned_files
                .len()
                .checked_sub(MAX_LISTED_FILE_COUNT)
                .filter(|omitted_count| *omitted_count > 0)
            {
                let _ = writeln!(body, "- and {omitted_count} more");
            }
        }
        if review.self_review {
            body += "\nThis is your own work, so it is recorded as self-reviewed.\n";
        }
        let _ = write!(
            body,
            "\nReview the work against the package's file, and change nothing yourself. Then run one of:\n\n    {}\n    {}\n",
            format_move_command("--to approved"),
            format_move_command("--to planned --note 'what must change'")
        );
        let fields = yaml::format_mapping(&mission.serialize_record(self)?);
        let text = format!("---\n{fields}\n{DIGEST_KEY}: {}\n---\n{body}", compute_digest(&fields, &body));
        let directory = project::create_ignored_directory(&mission.root, project::RUNTIME_DIRECTORY)?
            .join(build_relative_reviews_directory(mission, &package.id));
        let path = directory.join(format!("{}.md", self.invocation_id));
        atomic::write_text(&path, &text)?;
        Ok((path, body))
    }
}

impl Mission {
    /// Writes `text` as the prompt for a step and returns its path. `name` is a package id or a node id.
    pub fn write_prompt(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = project::create_ignored_directory(&self.root, project::RUNTIME_DIRECTORY)?
            .join("prompts")
            .join(self.slug())
            .join(format!("{name}.md"));
        atomic::write_text(&path, text)?;
        Ok(path)
    }
}

pub(super) fn write_implementation_prompt(
    transaction: &BoardTransaction<'_>,
    package: &WorkPackage,
    workspace: &Workspace,
    agent: &str,
    conflict: Option<&str>,
    graph: &Graph,
) -> Result<(PathBuf, String)> {
    let mission = transaction.mission;
    let mut text = format_introduction("Implement", transaction, package, workspace);
    if let Some(conflict) = conflict {
        let retry_command =
            mission.format_command(&format!("implement {} --agent {}", package.id, quote_shell_argument(agent)));
        let _ = write!(
            text,
            "\n{conflict}. Resolve it there and commit, and bring in the rest with:\n\n    {retry_command}\n"
        );
    }
    text.extend(graph.format_citation_instruction(&mission.directory).map(|advice| format!("\n{advice}")));
    text += "\nDo what the package's file asks, in that workspace, and commit it there. Then run:\n\n";
    let open_subtasks: Vec<_> = package.iter_open_subtasks().map(|id| quote_shell_argument(id)).collect();
    if !open_subtasks.is_empty() {
        let _ = writeln!(
            text,
            "    {}",
            mission.format_command(&format!(
                "mark-status {} --status done --wp {}",
                open_subtasks.join(" "),
                package.id
            ))
        );
    }
    let _ = writeln!(
        text,
        "    {}",
        mission.format_command(&format!(
            "move-task {} --to for_review --agent {}",
            package.id,
            quote_shell_argument(agent)
        ))
    );
    mission.write_prompt(package.id.as_str(), &text).map(|path| (path, text))
}

fn format_introduction(
    verb: &str,
    transaction: &BoardTransaction<'_>,
    package: &WorkPackage,
    workspace: &Workspace,
) -> String {
    let root = &transaction.mission.root;
    let mut text = format!(
        "# {verb} {}: {}\n\n- Workspace: {}\n",
        package.id,
        truncate_for_message(&package.file.title),
        workspace.path.display()
    );
    let mut append_field =
        |label: &str, value: Option<String>| text.extend(value.map(|value| format!("- {label}: {value}\n")));
    append_field("Package", package.file.path.as_ref().map(|path| path.to_absolute(root).display().to_string()));
    append_field("Owned files", Some(join_with_commas(&package.file.owned_files)).filter(|owned| !owned.is_empty()));
    let review_paths = package
        .last_review_cycle
        .iter()
        .flat_map(|cycle| [&transaction.log_root, root].map(|root| cycle.path.to_absolute(root)));
    append_field(
        "Read the last review first",
        review_paths.into_iter().find(|path| path.exists()).map(|path| path.display().to_string()),
    );
    text
}

fn build_relative_reviews_directory(mission: &Mission, package_id: &PackageId) -> PathBuf {
    ["reviews", mission.slug(), package_id.as_str()].iter().collect()
}

fn compute_digest(fields: &str, body: &str) -> String {
    encode_hex(&Sha256::new().chain_update(fields).chain_update(body).finalize())
}
