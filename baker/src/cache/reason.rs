//! Why a bake was not a hit.

use std::fmt;

use raykiln_cache_format::parts::scene::SCENE;

use crate::InputKind;

/// One reason that the local cache lacked something, judged against the last bake of the same source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The cache remembers no earlier bake of it.
    First,
    /// The baker was told to [force](crate::Baker::force) it.
    Forced,
    /// An input differs.
    #[non_exhaustive]
    Changed {
        /// Its sort.
        kind: InputKind,
        /// Such as `city.bin` or `--origin`.
        name: String,
        /// Its value then, if it had one. A file's is a hash.
        before: Option<String>,
        /// Its value now, if it has one.
        now: Option<String>,
    },
    /// The last bake made no part of this kind.
    NewPart(String),
    /// Nothing differs, but the part of this kind has left the cache.
    Evicted(String),
    /// The cache's part of this kind was damaged.
    Damaged(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whose = |part: &str| if part == SCENE { "the entry".into() } else { format!("its {part} part") };
        match self {
            Reason::First => write!(f, "the first bake of this source in this cache"),
            Reason::Forced => write!(f, "--force was given"),
            Reason::Changed { kind: kind @ (InputKind::File | InputKind::Header), name, before, now } => {
                match (before, now) {
                    (None, _) => write!(f, "{kind} {name} is new"),
                    (_, None) => write!(f, "{kind} {name} is no longer read"),
                    _ => write!(f, "{kind} {name} changed"),
                }
            }
            Reason::Changed { kind, name, before, now } => {
                let [before, now] = [before, now].map(|value| value.as_deref().unwrap_or("unset"));
                match kind {
                    InputKind::Driver => write!(f, "{name} changed from {before} to {now}"),
                    _ => write!(f, "{kind} {name} changed from {before} to {now}"),
                }
            }
            Reason::NewPart(part) => write!(f, "the last bake had no {part}"),
            Reason::Evicted(part) => write!(f, "{} was evicted", whose(part)),
            Reason::Damaged(part) => write!(f, "{} was damaged", whose(part)),
        }
    }
}
