//! Tests for agent setup and for the commands that agents invoke.

mod edit_hook;
mod end_to_end;
mod init;
mod intake;
mod session;
mod stop_hook;
mod upgrade;
