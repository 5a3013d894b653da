//! How a tracer came to be.

use std::fmt;

use raykiln_kernels::Phases;

use crate::Backend;

/// What starting a tracer did, and how long each step took.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The back end in use; never [`Backend::Auto`].
    pub backend: Backend,
    /// The GPU's name, or the processor's instruction set.
    pub device: String,
    /// The steps. Some overlap, so they need not add up to the whole.
    pub phases: Phases,
    /// Each part in use.
    pub parts: Vec<PartReport>,
    /// Why a better way was not taken, where one was tried.
    pub notes: Vec<String>,
    /// On `optix`, what OptiX built, restored and compiled, with its log.
    #[cfg(feature = "optix")]
    pub optix: Option<raykiln_kernels::optix::Activity>,
}

/// The slow work that a tracer has done since it was started, its start included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// How many modules it has had the driver or OptiX compile.
    pub compilations: u64,
    /// How many acceleration structures it has had OptiX build.
    pub builds: u64,
}

/// One part that a tracer uses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartReport {
    /// Such as `scene` or `cuda-pipeline`.
    pub kind: &'static str,
    /// Where it came from.
    pub origin: PartOrigin,
}

/// Where a part came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PartOrigin {
    /// The bundle had it.
    Bundle,
    /// The local cache had it.
    Cache,
    /// It was compiled or built just now, and kept in the local cache if that can be written.
    Made,
}

impl fmt::Display for PartOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            PartOrigin::Bundle => "bundle",
            PartOrigin::Cache => "cache",
            PartOrigin::Made => "made",
        })
    }
}
