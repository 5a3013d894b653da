//! Which machines a target part is for, and whether this is one.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use raykiln_cache_format::parts::{MACHINE, cuda_pipeline};
use raykiln_cache_format::{Inventory, Key, Part, Store};
use raykiln_kernels::cuda::{self, Device};

use crate::Error;

/// A target part in a cache.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct TargetInfo {
    /// Its key.
    #[serde(with = "crate::step::hex")]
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

/// The GPUs that a part is for, in words: all of one architecture, or one model with one driver. `None` for a
/// portable part.
pub fn target_of(part: &Part) -> Option<String> {
    let machine = part.records(&MACHINE).ok().filter(|words| !words.is_empty());
    let machine = machine.map(|words| String::from_utf8_lossy(&words).into_owned());
    machine.or_else(|| part.record(&cuda_pipeline::ARCHITECTURE).ok().map(any_of_architecture))
}

fn any_of_architecture(architecture: u32) -> String {
    format!("sm_{architecture}")
}

/// All that this machine's GPUs can use. A driver that is there and fails is an error, not a lack of GPUs.
pub(super) fn all_here() -> Result<Vec<String>, Error> {
    let mut targets = vec![raykiln_kernels::windings::Windings::TARGET.to_owned()];
    for ordinal in 0.. {
        let device = match Device::open(ordinal) {
            Err(cuda::Error::NoDriver | cuda::Error::NoDevice(_)) => break,
            Err(cuda::Error::OldDevice { .. }) => continue,
            device => device?,
        };
        targets.push(any_of_architecture(device.architecture));
        #[cfg(feature = "optix")]
        targets.push(raykiln_kernels::optix::Machine::of(&device).0);
    }
    Ok(targets)
}

/// Describes a cache's target parts. Only if there are any is `here` asked what this machine can use.
pub(super) fn describe(
    store: &Store,
    inventory: &Inventory,
    here: impl FnOnce() -> Vec<String>,
) -> BTreeMap<Key, TargetInfo> {
    let listed = inventory.entries.values().flat_map(|entry| &entry.parts);
    let portable: HashSet<&Key> = listed.flat_map(|keys| &keys.portable).collect();
    let here = LazyCell::new(here);
    let info = |&key: &Key| {
        let (bytes, part) = (inventory.parts[&key].bytes, store.part(key).ok()?);
        let target = target_of(&part)?;
        let suits_this_machine = here.contains(&target);
        Some((key, TargetInfo { key, kind: part.kind().into(), target, suits_this_machine, bytes }))
    };
    inventory.parts.keys().filter(|key| !portable.contains(key)).filter_map(info).collect()
}
