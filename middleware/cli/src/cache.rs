//! `cache`.

use anyhow::Context;
use indicatif::HumanBytes;
use serde_json::json;
use torusdrive::crypto::KeyCache;

use crate::report::{Report, table};

#[derive(clap::Args)]
pub struct Cache {
    /// Remove all prepared keys. Your key files are not touched
    #[arg(long)]
    clear: bool,
}

impl Cache {
    pub fn run(self) -> anyhow::Result<Report> {
        let cache = KeyCache::of_user()?
            .context("there is no key cache, since neither XDG_CACHE_HOME nor HOME is set")?;
        let before = cache.usage();
        if self.clear {
            cache.clear()?;
        }
        let (usage, folder) = (cache.usage(), cache.path().display().to_string());
        let freed = before.bytes.saturating_sub(usage.bytes);
        let mut rows = vec![
            ("folder", folder.clone()),
            ("keys", format!("{}, in {}", usage.keys, HumanBytes(usage.bytes))),
            ("limit", format!("{}; TORUSDRIVE_CACHE_MIB sets it", HumanBytes(cache.limit()))),
        ];
        rows.extend(self.clear.then(|| ("freed", HumanBytes(freed).to_string())));
        let json = json!({
            "folder": folder, "keys": usage.keys, "bytes": usage.bytes, "limit_bytes": cache.limit(), "freed_bytes": freed,
        });
        Ok(Report::new(table(&rows), json))
    }
}
