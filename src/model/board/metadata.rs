//! Reads `meta.json` and `lanes.json`, which define the worktrees and branches of a mission.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Board, PackageMode, WorkPackage};
use crate::base::diagnostic::{Error, Finding, MIB, ReadError, Rule, SourceText};
use crate::base::git::Branch;
use crate::base::util::json_numbers::NumberLiterals;
use crate::base::util::path::is_safe_name;
use crate::base::util::text::truncate_for_message;
use crate::model::event_log::PackageId;
use crate::model::item::Item;

pub(crate) const META_FILE: &str = "meta.json";
pub(crate) const LANES_FILE: &str = "lanes.json";
const INVALID_FILE_HELP: &str = "correct it, or restore it from git";

#[derive(Debug, Default)]
pub struct MissionMetadata {
    /// Every field of `meta.json`, including unknown ones.
    pub raw_meta: Map<String, Value>,
    /// The text of `meta.json`, or `None` if the file does not exist.
    meta_source: Option<SourceText>,
    pub mission_id: Option<String>,
    pub target_branch: Option<Branch>,
    pub topology: BranchTopology,
    /// The branch that stores the event log, if the topology has one.
    pub coordination_branch: Option<Branch>,
    pub lanes_file: Option<LanesFile>,
    /// The branch that the lane branches are named after. `None` if no file sets it and the item's name does not form a
    /// valid branch name.
    pub mission_branch: Option<Branch>,
}

/// The work lane of a package, with its branch and all of its packages.
pub struct LaneMembership<'a> {
    pub lane_id: LaneId,
    pub branch: Branch,
    pub package_ids: &'a [PackageId],
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum BranchTopology {
    /// Work in the checkout
    #[default]
    SingleBranch,
    /// A worktree for each lane
    Lanes,
    /// A worktree for each lane, and the log on a branch of its own
    Coord,
    /// Another name for coord
    LanesWithCoord,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LanesFile {
    pub mission_branch: Branch,
    pub target_branch: Branch,
    pub lanes: Vec<WorkLane>,
    #[serde(flatten)]
    pub extra_fields: Map<String, Value>,
}

/// Packages that use one worktree, one at a time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkLane {
    pub lane_id: LaneId,
    pub wp_ids: Vec<PackageId>,
    #[serde(default)]
    pub write_scope: Vec<String>,
    #[serde(default)]
    pub depends_on_lanes: Vec<LaneId>,
    #[serde(flatten)]
    pub extra_fields: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct LaneId(String);

#[derive(Deserialize)]
struct MetaFile {
    mission_id: Option<String>,
    target_branch: Option<Branch>,
    topology: Option<BranchTopology>,
    coordination_branch: Option<Branch>,
}

impl MissionMetadata {
    pub fn read(item: &Item<'_>) -> Result<Self, Box<Finding>> {
        let meta_source = read_optional_file(item, META_FILE)?;
        let raw_meta: Map<String, Value> = parse_json_file(item, META_FILE, meta_source.as_ref())?.unwrap_or_default();
        let non_empty_fields =
            raw_meta.iter().filter(|(_, value)| *value != "").map(|(key, value)| (key.clone(), value.clone()));
        let meta_file: MetaFile = serde_json::from_value(non_empty_fields.collect())
            .map_err(|error| create_invalid_file_finding(item, META_FILE, error))?;
        let lanes_source = read_optional_file(item, LANES_FILE)?;
        let lanes_file: Option<LanesFile> = parse_json_file(item, LANES_FILE, lanes_source.as_ref())?;
        let topology = meta_file.topology.unwrap_or(match (&meta_file.coordination_branch, &lanes_file) {
            (Some(_), _) => BranchTopology::Coord,
            (None, Some(_)) => BranchTopology::Lanes,
            (None, None) => BranchTopology::SingleBranch,
        });
        let configured_branch = lanes_file
            .as_ref()
            .map(|lanes_file| lanes_file.mission_branch.clone())
            .or_else(|| meta_file.coordination_branch.clone());
        Ok(Self {
            mission_branch: configured_branch.or_else(|| format!("kitty/mission-{}", item.id()).parse().ok()),
            mission_id: meta_file.mission_id,
            target_branch: meta_file.target_branch.or_else(|| Some(lanes_file.as_ref()?.target_branch.clone())),
            coordination_branch: meta_file.coordination_branch.filter(|_| topology.has_coordination_branch()),
            raw_meta,
            meta_source,
            topology,
            lanes_file,
        })
    }

    /// Returns the text of `meta.json` after `edit_fields`, or `None` if no field changed. Existing numbers are
    /// preserved as written, and `edit_fields` must not read or add one.
    pub fn render_edited_meta(
        &self,
        edit_fields: impl FnOnce(&mut Map<String, Value>),
    ) -> Result<Option<String>, Error> {
        let (old_meta, number_literals) =
            NumberLiterals::parse(self.meta_source.as_ref().map_or("{}", SourceText::text))
                .map_err(|error| Error::new(format!("{META_FILE} could not be read: {error}"), INVALID_FILE_HELP))?;
        let mut fields = old_meta.as_object().cloned().unwrap_or_default();
        edit_fields(&mut fields);
        let new_meta = Value::Object(fields);
        Ok((new_meta != old_meta).then(|| number_literals.format(&new_meta) + "\n"))
    }

    /// Older projects use the key `mission`.
    pub fn mission_type(&self) -> &str {
        ["mission_type", "mission"].iter().find_map(|key| self.raw_meta.get(*key)?.as_str()).unwrap_or("software-dev")
    }

    /// Returns `None` for a planning package. A package that is not in `lanes.json` gets its own lane, unless the
    /// topology has no lanes.
    pub fn find_lane_membership(&self, package: &WorkPackage) -> Option<LaneMembership<'_>> {
        let listed_lane = self
            .lanes_file
            .iter()
            .flat_map(|lanes_file| &lanes_file.lanes)
            .find(|lane| lane.wp_ids.contains(&package.id));
        let (lane_id, package_ids) = match listed_lane.filter(|lane| lane.lane_id != LaneId::planning()) {
            _ if package.file.mode == PackageMode::PlanningArtifact => return None,
            Some(lane) => (lane.lane_id.clone(), lane.wp_ids.as_slice()),
            None if self.topology == BranchTopology::SingleBranch => return None,
            None => (LaneId(format!("lane-{}", package.id.as_str().to_lowercase())), &[][..]),
        };
        Some(LaneMembership { branch: self.mission_branch.as_ref()?.with_suffix(&lane_id.0), lane_id, package_ids })
    }

    /// Returns whether `name` is, or could be, the id of one of the mission's lanes.
    pub fn is_lane_id(&self, name: &str) -> bool {
        let has_default_format = name.strip_prefix("lane-").is_some_and(|letters| !letters.contains('-'));
        has_default_format
            || self.lanes_file.iter().flat_map(|lanes_file| &lanes_file.lanes).any(|lane| lane.lane_id.0 == name)
    }

    pub fn find_lane_branch(&self, package: &WorkPackage) -> Option<Branch> {
        self.find_lane_membership(package).map(|membership| membership.branch)
    }

    /// Returns the reason why `package` cannot be started now, or `None` if it can.
    pub fn find_start_blocker(&self, board: &Board, package: &WorkPackage) -> Option<String> {
        let unmet_dependencies = board.list_unmet_dependencies(package);
        if !unmet_dependencies.is_empty() {
            return Some(format!("{} waits for {}", package.id, unmet_dependencies.join(", ")));
        }
        if package.file.path.is_none() && board.packages.iter().any(|other| other.file.path.is_some()) {
            return Some(format!("{} has no file in tasks/; restore it, or cancel the package", package.id));
        }
        let membership =
            self.find_lane_membership(package).filter(|_| self.topology != BranchTopology::SingleBranch)?;
        let mut other_packages =
            membership.package_ids.iter().filter(|id| **id != package.id).filter_map(|id| board.get_package(id));
        let occupant = other_packages.find(|other| other.lane().is_active())?;
        Some(format!(
            "{} waits for the worktree of {}, which {} ({}) is using",
            package.id,
            membership.lane_id,
            occupant.id,
            occupant.lane()
        ))
    }
}

impl WorkLane {
    pub fn new(lane_id: LaneId, wp_ids: Vec<PackageId>) -> Self {
        Self { lane_id, wp_ids, write_scope: Vec::new(), depends_on_lanes: Vec::new(), extra_fields: Map::new() }
    }
}

impl BranchTopology {
    pub fn has_coordination_branch(self) -> bool {
        matches!(self, Self::Coord | Self::LanesWithCoord)
    }
}

impl LaneId {
    pub fn planning() -> Self {
        Self("lane-planning".to_owned())
    }

    /// Returns `lane-a` to `lane-z` for an `index` of 0 to 25, then `lane-aa` and so on.
    pub fn from_index(index: usize) -> Self {
        let digits = std::iter::successors(Some(index), |rest| (rest / 26).checked_sub(1));
        let letters: Vec<_> = digits.map(|rest| char::from(b'a' + (rest % 26) as u8)).collect();
        Self(format!("lane-{}", letters.into_iter().rev().collect::<String>()))
    }
}

impl TryFrom<String> for LaneId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        if is_safe_name(&id) {
            Ok(Self(id))
        } else {
            Err(format!("\"{}\" is not a lane's id, such as lane-a", truncate_for_message(&id)))
        }
    }
}

impl fmt::Display for LaneId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

fn read_optional_file(item: &Item<'_>, file_name: &str) -> Result<Option<SourceText>, Box<Finding>> {
    match item.tree.read_source(&item.directory.join(file_name), &item.directory, 8 * MIB) {
        Ok(source) => Ok(Some(source)),
        Err(ReadError::NotFound) => Ok(None),
        Err(error) => Err(Box::new(create_invalid_file_finding(item, file_name, &error).with_span(error.span()))),
    }
}

fn parse_json_file<T: DeserializeOwned>(
    item: &Item<'_>,
    file_name: &str,
    source: Option<&SourceText>,
) -> Result<Option<T>, Box<Finding>> {
    let Some(source) = source else { return Ok(None) };
    serde_json::from_str(source.text()).map(Some).map_err(|error| create_invalid_file_finding(item, file_name, error))
}

fn create_invalid_file_finding(item: &Item<'_>, file_name: &str, cause: impl fmt::Display) -> Box<Finding> {
    let path = item.directory.join(file_name);
    let finding = Finding::new(
        Rule::ArtifactUnreadable,
        &path,
        format!("{file_name} could not be read: {}", truncate_for_message(&cause.to_string())),
    );
    Box::new(finding.help(INVALID_FILE_HELP).unread_paths(vec![path]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::util::path::RepoPath;

    fn build_metadata(meta_text: &str) -> MissionMetadata {
        let meta_source = Some(SourceText::new(RepoPath::root().join(META_FILE), meta_text));
        MissionMetadata { meta_source, ..MissionMetadata::default() }
    }

    fn insert_slug(fields: &mut Map<String, Value>) {
        fields.insert("slug".into(), "001-login".into());
    }

    #[test]
    fn editing_meta_preserves_numbers() -> Result<(), Error> {
        let metadata = build_metadata(r#"{"id": 123456789012345678901234567890, "ratio": 1.10}"#);
        let expected =
            "{\n  \"id\": 123456789012345678901234567890,\n  \"ratio\": 1.10,\n  \"slug\": \"001-login\"\n}\n";
        assert_eq!(metadata.render_edited_meta(insert_slug)?.as_deref(), Some(expected));
        Ok(())
    }

    #[test]
    fn unchanged_meta_is_not_rendered() -> Result<(), Error> {
        assert_eq!(build_metadata(r#"{"slug": "001-login", "id": 7}"#).render_edited_meta(insert_slug)?, None);
        Ok(())
    }
}
