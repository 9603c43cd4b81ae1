//! A parsed delta together with the artifact that it borrows from, so that it can be cached on an item.

use std::rc::Rc;

use self_cell::self_cell;

use super::{Delta, SpecLines};
use crate::base::util::path::RepoPath;
use crate::model::item::{Artifact, Item, ParseKey};

self_cell!(
    struct LinesCell {
        owner: Rc<Artifact>,
        #[covariant]
        dependent: SpecLines,
    }
);

self_cell!(
    struct DeltaCell {
        owner: LinesCell,
        #[covariant]
        dependent: Delta,
    }
);

pub(crate) struct DeltaFile(DeltaCell);

#[derive(PartialEq, Eq, Hash)]
struct DeltaFileCacheKey(RepoPath);

impl ParseKey for DeltaFileCacheKey {
    type Value = Rc<DeltaFile>;
}

impl DeltaFile {
    /// Parses `artifact` without a cache.
    pub(crate) fn parse(artifact: Rc<Artifact>) -> Self {
        let lines = LinesCell::new(artifact, |artifact| SpecLines::from_source(&artifact.document.source));
        Self(DeltaCell::new(lines, |lines| Delta::parse(lines.borrow_dependent())))
    }

    /// Returns the delta in `artifact` from the parse cache of `item`. `artifact` must belong to `item`.
    pub(crate) fn load(item: &Item<'_>, artifact: &Rc<Artifact>) -> Rc<Self> {
        let key = DeltaFileCacheKey(artifact.path.clone());
        item.get_or_parse(key, artifact.source_bytes(), || Rc::new(Self::parse(Rc::clone(artifact))))
    }

    pub(crate) fn artifact(&self) -> &Rc<Artifact> {
        self.0.borrow_owner().borrow_owner()
    }

    pub(crate) fn delta(&self) -> &Delta<'_> {
        self.0.borrow_dependent()
    }
}
