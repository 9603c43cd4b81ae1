//! Integration tests that run the binary on temporary repositories.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "helpers fail a test by panicking")]

mod mission;
mod support;

mod bad_input;
mod board;
mod check;
mod ci;
mod completions;
mod decisions;
mod diff;
mod docs;
mod encodings;
mod event_log;
mod formats;
mod gate;
mod gate_base;
mod gate_bypass;
mod gate_false_positives;
mod graph;
mod hooks;
mod interface;
mod large_input;
mod layouts;
mod merge;
mod parity;
mod settings;
mod setup;
mod signatures;
mod task_parsing;
mod templates;
mod traceability;
