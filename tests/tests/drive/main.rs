//! The library against the emulator, and its answers against independent oracles.

mod approximate;
mod assembly;
mod blocks;
mod card;
mod crashes;
mod damage;
mod exact;
mod full_size;
mod integers;
mod known_answers;
mod layouts;
mod leaks;
mod lookups;
mod on_drive;
mod paging;
mod queries;
mod scans;
mod sessions;
mod stock;
mod table6;
mod timeline;
mod worst_case;
