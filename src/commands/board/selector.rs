//! Resolves command-line arguments or a context token to a mission and a package.

use std::path::PathBuf;
use std::sync::Arc;

use super::MissionResult;
use crate::analysis::discovery::Repository;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::Checkout;
use crate::commands::Invocation;
use crate::model::board::{WORKTREES_DIRECTORY, project};
use crate::model::event_log::PackageId;
use crate::model::graph::Graph;
use crate::workflow::board::{ContextToken, Mission, TokenContext};

/// The unresolved mission, package and agent that a board command was given.
#[derive(Debug, Clone, Default)]
pub(crate) struct MissionSelector {
    pub mission: Option<String>,
    pub package_id: Option<PackageId>,
    /// A context token, which substitutes for `mission` and `package_id`.
    pub token: Option<ContextToken>,
    /// The name of the acting agent. The default is the git user.
    pub agent: Option<String>,
}

pub(super) struct ResolvedMission {
    pub mission: Mission,
    pub package_id: Option<PackageId>,
    pub repository: Repository,
    /// The error is deferred, because some commands do not need the graph.
    graph: Result<Arc<Graph>>,
}

/// `context resolve`: creates and saves a token for `selector`.
pub(crate) fn create_context_token(
    invocation: &Invocation,
    selector: &MissionSelector,
) -> Result<MissionResult<TokenContext>> {
    let ResolvedMission { mission, package_id, .. } = selector.resolve_mission(invocation)?;
    Ok(MissionResult::new(&mission, TokenContext::create(&mission, package_id.as_ref())?))
}

/// `context show`: loads the context that `token` refers to.
pub(crate) fn load_context_token(invocation: &Invocation, token: &ContextToken) -> Result<MissionResult<TokenContext>> {
    let (token_context, mission) =
        TokenContext::load(token, &CheckoutRoots::discover(invocation)?.into_paths(), &invocation.warnings)?;
    Ok(MissionResult::new(&mission, token_context))
}

impl ResolvedMission {
    pub(crate) fn graph(&self) -> Result<&Arc<Graph>> {
        self.graph
            .as_ref()
            .map_err(|error| Error::new(&error.message, &error.help).with_findings(error.findings.clone()))
    }

    pub(crate) fn ensure_not_rejected(&self) -> Result<()> {
        self.mission.ensure_not_rejected(self.graph()?)
    }
}

impl MissionSelector {
    pub(crate) fn has_mission(&self) -> bool {
        self.mission.is_some() || self.token.is_some()
    }

    pub(super) fn resolve_mission(&self, invocation: &Invocation) -> Result<ResolvedMission> {
        if let Some(token) = &self.token {
            return self.resolve_mission_by_token(invocation, token);
        }
        let prepend_mission_hint = |error: Error| match self.mission {
            Some(_) => error,
            None => Error { help: format!("pass --mission ITEM; {}", error.help), ..error },
        };
        let (repository, item) = search_checkouts(invocation, |repository| {
            repository.resolve_item_or_only(self.mission.as_deref()).map_err(prepend_mission_hint)
        })?;
        let mission = Mission::open(repository.root.clone(), item.directory.clone(), invocation.warnings.clone())?;
        Ok(ResolvedMission {
            mission,
            package_id: self.package_id.clone(),
            repository,
            graph: item.ensure_evaluable().map(|item| item.graph),
        })
    }

    fn resolve_mission_by_token(&self, invocation: &Invocation, token: &ContextToken) -> Result<ResolvedMission> {
        let roots = CheckoutRoots::discover(invocation)?.into_paths();
        for root in &roots {
            project::ensure_current_schema(root)?;
        }
        let (token_context, mission) = TokenContext::load(token, &roots, &invocation.warnings)?;
        let repository = invocation.open_repository_at(mission.root.clone())?;
        let is_other_mission = match &self.mission {
            Some(name) => repository.resolve_item(name)?.directory != mission.directory,
            None => false,
        };
        let is_other_package = matches!((&self.package_id, &token_context.wp_id), (Some(requested_id), Some(id)) if !id.has_same_number(requested_id));
        if is_other_mission || is_other_package {
            let package_prefix = token_context.wp_id.map(|id| format!("{id} of ")).unwrap_or_default();
            let message =
                format!("context {token} is foreign to this command: it is for {package_prefix}{}", mission.slug());
            return Err(Error::new(message, "give either the token, or the mission and package"));
        }
        let build_no_layout_error =
            || Error::new(format!("{} is in no layout", mission.directory), "name its graph with --graph");
        let graph = repository
            .find_item_at_path(&mission.directory)?
            .ok_or_else(build_no_layout_error)
            .and_then(|item| Ok(item.ensure_evaluable()?.graph));
        Ok(ResolvedMission { mission, package_id: self.package_id.clone().or(token_context.wp_id), repository, graph })
    }
}

/// The checkouts that may contain a board.
pub(super) struct CheckoutRoots {
    pub current: PathBuf,
    /// The corresponding directory of the primary checkout, if `current` is in a linked worktree.
    pub primary: Option<PathBuf>,
}

impl CheckoutRoots {
    pub(crate) fn discover(invocation: &Invocation) -> Result<Self> {
        let current = invocation.resolve_root(invocation.load_graph_override()?.as_ref())?;
        Ok(Self {
            primary: Checkout::discover(&current).and_then(|checkout| checkout.get_primary_checkout_path()),
            current,
        })
    }

    /// Returns the roots, with the primary checkout first.
    pub(crate) fn into_paths(self) -> Vec<PathBuf> {
        self.primary.into_iter().chain([self.current]).collect()
    }
}

/// Opens every item of the repository as a mission. An element is an error if the mission's metadata cannot be read.
pub(super) fn open_all_missions(invocation: &Invocation) -> Result<Vec<Result<Mission>>> {
    let (repository, discovered) = search_checkouts(invocation, Repository::discover_items)?;
    let open_mission =
        |item_directory| Mission::open(repository.root.clone(), item_directory, invocation.warnings.clone());
    Ok(discovered
        .items
        .into_iter()
        .filter(|item| !item.graph.is_reference)
        .map(|item| open_mission(item.directory))
        .collect())
}

/// Calls `find` on the primary checkout, and falls back to the current checkout if that fails.
fn search_checkouts<T>(invocation: &Invocation, find: impl Fn(&Repository) -> Result<T>) -> Result<(Repository, T)> {
    let search_root = |root: PathBuf| -> Result<(Repository, T)> {
        project::ensure_current_schema(&root)?;
        let repository = invocation.open_repository_at(root)?;
        let found = find(&repository)?;
        Ok((repository, found))
    };
    let CheckoutRoots { current, primary } = CheckoutRoots::discover(invocation)?;
    let Some(primary) = primary else { return search_root(current) };
    let error = match search_root(primary) {
        Ok(found) => return Ok(found),
        Err(error) => error,
    };
    let is_lane_worktree = current.iter().any(|name| name == WORKTREES_DIRECTORY);
    match search_root(current) {
        // A lane worktree's copy of the board is stale.
        Ok(_) if is_lane_worktree => {
            Err(Error { help: "check out the mission's target branch in the primary checkout".into(), ..error })
        }
        Ok(found) => Ok(found),
        Err(_) => Err(error),
    }
}
