//! Which machines a target part is for, and whether this is one.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use raykiln_cache_format::parts::{MACHINE, cuda_pipeline};
use raykiln_cache_format::{Inventory, Key, Part, Store};
use raykiln_kernels::cuda::{self, Device};
use raykiln_loader::Bundle;

use crate::Error;

/// A target part in a cache.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TargetInfo {
    /// Its key.
    pub key: Key,
    /// Such as `cuda-pipeline` or `optix-accel`.
    pub kind: String,
    /// The GPUs that it is for, in words.
    pub target: String,
    /// Whether this machine has such a GPU.
    pub suits_this_machine: bool,
    /// The size of its file.
    pub bytes: u64,
}

/// The GPUs that a part of a bundle is for, in words. `None` unless it has a target part with this key.
pub fn target_of(bundle: &Bundle, part: Key) -> Option<String> {
    Some(Hardware::of(bundle.entry().parts().find(|known| known.key() == part)?)?.to_string())
}

/// The GPUs that a part is for.
#[derive(Clone, PartialEq, Eq)]
pub enum Hardware {
    /// All of one architecture.
    Architecture(u32),
    /// One model with one driver.
    Machine(String),
}

impl Hardware {
    /// `None` for a portable part.
    pub fn of(part: &Part) -> Option<Hardware> {
        let words = part.records(&MACHINE).ok().filter(|words| !words.is_empty());
        let machine = words.map(|words| Hardware::Machine(String::from_utf8_lossy(&words).into_owned()));
        machine.or_else(|| part.record(&cuda_pipeline::ARCHITECTURE).ok().map(Hardware::Architecture))
    }

    /// All that this machine's GPUs can use. A driver that is there and fails is an error, not a lack of GPUs.
    pub(super) fn all_here() -> Result<Vec<Hardware>, Error> {
        let mut targets = Vec::new();
        for ordinal in 0.. {
            let device = match Device::open(ordinal) {
                Err(cuda::Error::NoDriver | cuda::Error::NoDevice(_)) => break,
                Err(cuda::Error::OldDevice { .. }) => continue,
                device => device?,
            };
            targets.push(Hardware::Architecture(device.architecture));
            #[cfg(feature = "optix")]
            targets.push(Hardware::Machine(raykiln_kernels::optix::Machine::of(&device).0));
        }
        Ok(targets)
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Hardware::Architecture(architecture) => write!(f, "sm_{architecture}"),
            Hardware::Machine(words) => f.write_str(words),
        }
    }
}

/// Describes the target parts among `keys`. Only if there are any is `here` asked what this machine can use.
pub(super) fn describe(
    store: &Store,
    inventory: &Inventory,
    keys: impl Iterator<Item = Key>,
    here: impl FnOnce() -> Result<Vec<Hardware>, Error>,
) -> Result<BTreeMap<Key, TargetInfo>, Error> {
    let read = |key: Key| {
        let (bytes, part) = (inventory.parts.get(&key)?.bytes, store.part(key).ok()?);
        Some((key, part.kind().to_owned(), Hardware::of(&part)?, bytes))
    };
    let found: Vec<_> = keys.filter_map(read).collect();
    let here = if found.is_empty() { Vec::new() } else { here()? };
    let info = |(key, kind, target, bytes): (_, _, Hardware, _)| {
        (
            key,
            TargetInfo {
                key,
                kind,
                target: target.to_string(),
                suits_this_machine: here.contains(&target),
                bytes,
            },
        )
    };
    Ok(found.into_iter().map(info).collect())
}

/// The parts that no entry lists as portable.
pub(super) fn candidates(inventory: &Inventory) -> impl Iterator<Item = Key> {
    let listed = inventory.entries.values().filter_map(|entry| entry.parts.as_ref().ok());
    let portable: HashSet<Key> = listed.flat_map(|keys| keys.portable.iter().copied()).collect();
    inventory.parts.keys().copied().filter(move |key| !portable.contains(key))
}
