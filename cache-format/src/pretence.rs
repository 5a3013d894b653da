//! Lets tests stand in for machines that they are not run on.

use std::sync::LazyLock;

/// Whether `RAYKILN_PRETEND` lists this: `rt-cores`, `watchdog` or `nfs`.
pub fn pretends(feature: &str) -> bool {
    static LIST: LazyLock<String> = LazyLock::new(|| std::env::var("RAYKILN_PRETEND").unwrap_or_default());
    LIST.split(',').any(|listed| listed == feature)
}
