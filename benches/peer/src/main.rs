//! `torusdrive-peer`, which `tools/peer.sh` builds as tfhe-rs's makers build theirs.

fn main() -> anyhow::Result<()> {
    torusdrive_peer::serve()
}
