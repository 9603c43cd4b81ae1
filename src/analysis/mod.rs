//! Read-only analyses of a repository: discovery, evaluation, traceability, parity and the gate.

pub(crate) mod discovery;
pub(crate) mod evaluate;
pub(crate) mod gate;
pub(crate) mod parity;
pub(crate) mod traceability;
