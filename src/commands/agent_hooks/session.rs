//! The commit at which an agent's session began, recorded at the session's first hook call in each checkout.

use std::path::Path;

use super::HookRequest;
use super::session_state::SessionStateFile;
use crate::analysis::gate::{BaseSelector, SessionStart};
use crate::base::diagnostic::{Error, Result, Warnings};
use crate::base::git::{Checkout, Git, ObjectId};

/// The start of an agent's session and its state file. Contains `None` outside git, or if the payload has no session
/// id.
pub(super) struct AgentSession(Option<(SessionStart, SessionStateFile)>);

impl AgentSession {
    /// Loads the session's start commit, or records it if this is the first call.
    pub(crate) fn open(request: &HookRequest, root: &Path, warnings: &Warnings) -> Self {
        if request.payload.session_id().is_none() || Checkout::discover(root).is_none() {
            return Self(None);
        }
        let state_file = SessionStateFile::new(request, root, "session");
        match state_file.read_state().map_or_else(|| record_start_commit(root, &state_file), Ok) {
            Ok(start) => Self(Some((start, state_file))),
            Err(error) => {
                warnings.add(format!(
                    "the start of the session could not be recorded, so its commits on the default branch are not \
                     evaluated: {error}; {}",
                    error.help
                ));
                Self(None)
            }
        }
    }

    pub(crate) fn select_base(&self) -> BaseSelector<'_> {
        self.0.as_ref().map_or(BaseSelector::RemoteOrLocal, |(start, _)| BaseSelector::Session(start))
    }

    /// Caches the `base` that [`Self::select_base`] resolved to.
    pub(crate) fn cache_base(&self, base: &ObjectId) {
        let Some((start, state_file)) = &self.0 else { return };
        let mut updated = start.clone();
        updated.last_base = Some(base.clone());
        if updated != *start {
            // A failed write only makes the next call slower.
            let _ = state_file.write_state(&updated);
        }
    }
}

fn record_start_commit(root: &Path, state_file: &SessionStateFile) -> Result<SessionStart> {
    let start = SessionStart::capture(&Git::new(root))?;
    state_file.write_state(&start).map_err(|error| Error::new(error.to_string(), "make the git directory writable"))?;
    Ok(start)
}
