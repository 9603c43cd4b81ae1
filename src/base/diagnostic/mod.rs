//! Diagnostics: findings and their rules, errors, warnings, and the source text that they refer to.

mod error;
mod finding;
mod rule;
mod source;
mod warnings;

pub(crate) use error::{Error, Result};
pub(crate) use finding::{Finding, Position, SourcePath, Span, Suppression};
pub use rule::Rule;
pub(crate) use rule::Severity;
pub use source::SourceText;
pub(crate) use source::{KIB, MIB, ReadError, read_file, read_stream};
pub use warnings::Warnings;
