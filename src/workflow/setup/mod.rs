//! Configures a repository's agents, scaffolds artifacts, upgrades a legacy project, and imports a brief.

mod agent_hooks;
mod edits;
mod git_hook;
mod infer;
mod init;
pub(crate) mod intake;
mod scaffold;
mod shim;
mod upgrade;
mod yaml_editor;

pub(crate) use edits::{EditPlan, FileEdit};
pub(crate) use init::{CiProvider, InitOptions, plan_init};
pub(crate) use scaffold::{ArtifactSelector, scaffold_artifact};
pub(crate) use shim::split_arguments;
pub(crate) use upgrade::plan_upgrade;
