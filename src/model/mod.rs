//! The domain types: work items, specs, graphs, hooks, settings, the event log and the board.

pub(crate) mod agent;
pub(crate) mod approvals;
pub(crate) mod board;
pub(crate) mod event_log;
pub(crate) mod graph;
pub(crate) mod hooks;
pub(crate) mod item;
pub(crate) mod layout;
pub(crate) mod settings;
pub(crate) mod spec;
pub(crate) mod templates;
