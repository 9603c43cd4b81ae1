//! `upgrade`: migrates package state from front matter to the event log.
//!
//! Ids are written first, a lane is logged before it is removed from the front matter, and the schema version is set
//! last. An interrupted run is therefore completed by the next run.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::edits::{EditKind, EditPlan, NormalizedFileText, build_edit_error};
use super::infer;
use super::shim::{self, ShimSet};
use super::yaml_editor::MappingEditor;
use crate::analysis::discovery::Repository;
use crate::base::diagnostic::{Result, SourceText, Warnings};
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_with_commas;
use crate::model::agent::Agent;
use crate::model::board::project::{self, METADATA_PATH, SCHEMA_VERSION};
use crate::model::board::{Board, META_FILE, PackageState, TASKS_DIRECTORY, WorkPackage};
use crate::model::event_log::{self, Annotation, EventLog, Lane, NewEvent, PackageId};
use crate::model::item::Item;
use crate::parse::markdown::Document;
use crate::workflow::board::{EventBuilder, Mission, TransitionDetails};

const LEGACY_STATE_KEYS: [&str; 10] = [
    "lane",
    "review_status",
    "reviewed_by",
    "review_feedback",
    "progress",
    "assignee",
    "agent",
    "shell_pid",
    "shell_pid_created_at",
    "reviewer_shell_pid",
];
const BACKUP_DIRECTORY: &str = ".kittify/backup";

struct LegacyPackageFile {
    id: PackageId,
    path: RepoPath,
    text_file: NormalizedFileText,
    document: Document,
    fields: MappingEditor,
}

pub(crate) fn plan_upgrade(repository: &Repository) -> Result<EditPlan> {
    let root = &repository.root;
    let mut edits = EditPlan::new(root);
    if project::read_schema_version(root)? == Some(SCHEMA_VERSION) {
        return Ok(edits);
    }
    for item in repository.list_all_items()? {
        edits.upgrade_item(
            Mission::open(root.clone(), item.directory.clone(), Warnings::default())?,
            &repository.open_item(&item),
        )?;
    }
    Agent::all().flat_map(ShimSet::list_spec_kitty_directories).try_for_each(|shims| edits.upgrade_commands(shims))?;
    edits.add_ignore_and_attribute_rules()?;

    let old_file = edits.read_text_file(METADATA_PATH)?;
    let config = project::read_yaml_file(root, project::CONFIG_PATH)?;
    let configured_uuid =
        config.as_ref().and_then(|settings| settings.get("project")?.get("uuid")?.text()).map(str::to_owned);
    let metadata = MappingEditor::parse(old_file.as_ref().map_or("", |old_file| &old_file.text)).and_then(|metadata| {
        let has_id =
            metadata.has_value("project_uuid") || metadata.root.get_or_self("spec_kitty").get("project_uuid").is_some();
        let id = json!(configured_uuid.unwrap_or_else(event_log::generate_event_id));
        let metadata = if has_id { metadata } else { metadata.with_nested_value("spec_kitty", "project_uuid", &id)? };
        metadata.with_nested_value("spec_kitty", "schema_version", &json!(SCHEMA_VERSION))
    });
    let text = metadata.map_err(|cause| build_edit_error(METADATA_PATH, cause))?.text;
    edits.add_write(
        METADATA_PATH,
        old_file.as_ref(),
        &text,
        format!("project_uuid, and schema_version {SCHEMA_VERSION}"),
    );
    Ok(edits)
}

impl EditPlan {
    fn upgrade_item(&mut self, mut mission: Mission, item: &Item<'_>) -> Result<()> {
        let files = self.read_legacy_files(item)?;
        if files.is_empty() && mission.metadata.raw_meta.is_empty() {
            return Ok(());
        }
        let mission_id = mission.metadata.mission_id.clone().unwrap_or_else(event_log::generate_event_id);
        mission.metadata.mission_id = Some(mission_id.clone());
        let meta_text = mission.metadata.render_edited_meta(|meta| {
            meta.insert("mission_id".into(), json!(mission_id));
            meta.entry("mission_slug").or_insert(json!(mission.slug()));
            meta.entry("mission_type").or_insert(json!(mission.metadata.mission_type()));
        })?;
        if let Some(meta_text) = meta_text {
            let path = mission.directory.join(META_FILE).to_string();
            self.add_write(&path, self.read_text_file(&path)?.as_ref(), &meta_text, "the mission's id and type");
        }
        let board = mission.read_board()?;
        let snapshot = self
            .read_text_file(mission.directory.join(event_log::SNAPSHOT_FILE).as_str())?
            .and_then(|text_file| serde_json::from_str::<Value>(&text_file.text).ok());
        let mut events = Vec::new();
        for file in &files {
            let snapshot_lane =
                snapshot.as_ref().and_then(|snapshot| snapshot["work_packages"][file.id.as_str()]["lane"].as_str());
            events.extend(self.build_migration_events(&mission, &board, file, snapshot_lane)?);
        }
        if !events.is_empty() {
            self.add_edit(
                EventLog::get_path(&mission.directory).as_str(),
                format!("{} event(s) from the old state", events.len()),
                EditKind::AppendEvents(events),
            );
        }
        files.into_iter().try_for_each(|file| self.upgrade_package_file(&mission, &mission_id, file))
    }

    /// Reads the package files in `tasks/`, and in the per-lane subdirectories that the oldest projects have there.
    fn read_legacy_files(&self, item: &Item<'_>) -> Result<Vec<LegacyPackageFile>> {
        let tasks_directory = item.directory.join(TASKS_DIRECTORY);
        let is_in_package_directory = |path: &RepoPath| {
            path.parent().is_some_and(|directory| {
                directory == tasks_directory || parse_lane_directory(path, &item.directory).is_some()
            })
        };
        let mut files: Vec<LegacyPackageFile> = Vec::new();
        for path in
            item.tree.walk_files(&tasks_directory).unwrap_or_default().into_iter().filter(is_in_package_directory)
        {
            let Some(id) = PackageId::from_file_name(path.name()) else { continue };
            let Some(text_file) = self.read_text_file(path.as_str())? else { continue };
            let document = Document::parse(SourceText::new(&path, &text_file.text))
                .map_err(|error| build_edit_error(path.as_str(), error))?;
            document.parse_front_matter(&["lane"]).map_err(|error| build_edit_error(path.as_str(), error))?;
            let yaml = document.front_matter_span().map_or("", |span| document.source.slice(span));
            let fields = MappingEditor::parse(yaml).map_err(|cause| build_edit_error(path.as_str(), cause))?;
            // An interrupted run leaves both copies of a file. Any other duplicate is two packages with the same id.
            if let Some(other) = files.iter().find(|other| {
                other.id == id && (other.path.name() != path.name() || !other.fields.has_value("wp_code"))
            }) {
                return Err(build_edit_error(path.as_str(), format!("{} is {id} too", other.path)));
            }
            files.push(LegacyPackageFile { id, path, text_file, document, fields });
        }
        Ok(files)
    }

    /// Returns the events that record the legacy state of `file`. If the log already has the package, the log is
    /// authoritative.
    fn build_migration_events(
        &mut self,
        mission: &Mission,
        board: &Board,
        file: &LegacyPackageFile,
        snapshot_lane: Option<&str>,
    ) -> Result<Vec<NewEvent>> {
        let get_field = |key: &str| file.fields.get(key).and_then(|value| value.text()).filter(|text| !text.is_empty());
        let declared_lane = get_field("lane").or(snapshot_lane).map(|name| match name.to_lowercase().as_str() {
            "review" => Ok(Lane::ForReview),
            "complete" | "completed" => Ok(Lane::Done),
            name => name.parse().map_err(|cause: String| build_edit_error(file.path.as_str(), cause)),
        });
        let lane = parse_lane_directory(&file.path, &mission.directory).or(declared_lane.transpose()?);
        let default_package = WorkPackage {
            id: file.id.clone(),
            file: Default::default(),
            state: PackageState::default(),
            last_review_cycle: None,
        };
        let package = board.get_package(&file.id).unwrap_or(&default_package);
        let values = LEGACY_STATE_KEYS
            .iter()
            .filter_map(|key| Some((key.to_string(), file.fields.get(key)?.to_inline_string())));
        let legacy: BTreeMap<_, _> = values.filter(|(_, value)| !value.is_empty()).collect();
        let mut builder = EventBuilder::new(mission, package, get_field("agent").unwrap_or("migration"));
        if !package.state.has_transitions {
            let details = TransitionDetails {
                force: true,
                reason: Some("bootstrapped from legacy state"),
                legacy: Some(legacy),
                ..TransitionDetails::default()
            };
            builder.add_transition(lane.unwrap_or_default(), details);
            let done_subtasks: BTreeMap<_, _> = package
                .file
                .subtasks
                .iter()
                .filter(|id| package.file.checked_subtasks.contains(*id))
                .map(|id| (id.clone(), Lane::Done))
                .collect();
            if !done_subtasks.is_empty() {
                builder.add_annotation(Annotation::Subtasks(done_subtasks));
            }
        } else if !legacy.is_empty() && !package.state.has_legacy_event {
            builder.add_annotation(Annotation::Legacy {
                note: format!("front matter before the upgrade: {}", json!(legacy)),
                legacy,
            });
            if let Some(lane) = lane.filter(|lane| *lane != package.lane()) {
                self.diagnostics.push(format!(
                    "{} said {lane}, but the log says {}, and the log is authoritative",
                    file.path,
                    package.lane()
                ));
            }
        }
        Ok(builder.events)
    }

    fn upgrade_package_file(&mut self, mission: &Mission, mission_id: &str, file: LegacyPackageFile) -> Result<()> {
        let LegacyPackageFile { id, path, text_file, document, fields } = file;
        let (mode, owned) = infer::infer_ownership(&mission.root, &mission.directory, &document);
        if owned.is_empty() && !fields.has_value("owned_files") {
            self.diagnostics.push(format!("{path} names no path, so fill in its owned_files"));
        }
        let additions = [
            ("work_package_id", json!(id)),
            ("wp_code", json!(id)),
            ("mission_id", json!(mission_id)),
            ("execution_mode", json!(mode)),
            ("owned_files", json!(owned)),
        ];
        let added = additions.iter().filter(|(key, _)| !fields.has_value(key)).map(|(key, _)| format!("+{key}"));
        let description = join_with_commas(
            added.chain(LEGACY_STATE_KEYS.iter().filter(|key| fields.get(key).is_some()).map(|key| format!("-{key}"))),
        );
        let edited = LEGACY_STATE_KEYS.iter().try_fold(fields, |fields, key| fields.without_key(key));
        let edited = edited.and_then(|fields| {
            additions.iter().try_fold(fields, |fields, (key, value)| fields.with_default(key, value))
        });
        let yaml = edited.map_err(|cause| build_edit_error(path.as_str(), cause))?.text;
        let source = &document.source;
        let text = match document.front_matter_span() {
            Some(span) => [source.slice(0..span.start), &yaml, source.slice(span.end..source.text().len())].concat(),
            None => format!("---\n{yaml}---\n\n{}", source.text()),
        };
        if parse_lane_directory(&path, &mission.directory).is_some() {
            self.add_write_with_format(
                mission.directory.join(TASKS_DIRECTORY).join(path.name()).as_str(),
                &text_file,
                &text,
                description,
            );
            self.add_edit(path.as_str(), "moved up to tasks/", EditKind::Remove);
        } else {
            self.add_write(path.as_str(), Some(&text_file), &text, description);
        }
        Ok(())
    }

    /// Replaces Spec Kitty's files for the commands that we implement with shims. Each file is backed up, since agent
    /// directories are often untracked.
    fn upgrade_commands(&mut self, shims: ShimSet) -> Result<()> {
        let mut is_used = false;
        for (command, description) in shim::COMMANDS {
            let path = format!("{}/spec-kitty.{command}{}", shims.directory.path, shims.directory.file_suffix);
            let Some(old_file) = self.read_text_file(&path)? else { continue };
            let (text, backup) = (shims.render_text((command, description), ""), format!("{BACKUP_DIRECTORY}/{path}"));
            if old_file.text != text && self.read_text_file(&backup)?.is_none() {
                self.add_write_with_format(&backup, &old_file, &old_file.text, "the old command");
            }
            self.add_write(&path, Some(&old_file), &text, "now a shim");
            is_used = true;
        }
        if is_used { self.add_shims(shims.agent, "", false) } else { Ok(()) }
    }
}

fn parse_lane_directory(file: &RepoPath, item_directory: &RepoPath) -> Option<Lane> {
    file.parent()?.strip_prefix(&item_directory.join(TASKS_DIRECTORY))?.parse().ok()
}
