//! Tests for graph hooks: one module per hook, and one for the shared artifact resolver.

mod boundaries;
mod lint;
mod resolver;
mod validate_artifacts;
