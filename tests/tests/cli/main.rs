//! The `torusdrive` command and the examples, as users run them.

mod attaching;
mod batches;
mod card_projects;
mod command_line;
mod cores;
mod domains;
mod examples;
mod expressions;
mod faults;
mod growth;
mod key_cache;
mod long_programs;
mod messages;
mod regress;
mod release;
mod report;
mod safety;
mod soak;
mod tables;
