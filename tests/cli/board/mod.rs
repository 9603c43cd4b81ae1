//! Tests for the work package board.

mod concurrency;
mod discarded_input;
mod discovery;
mod finalize;
mod guard;
mod next;
mod ownership;
mod reviews;
mod status;
mod tokens;
mod transitions;
