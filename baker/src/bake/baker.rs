//! The baker's options, and what its bakes share.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use raykiln_cache_format::{Key, Part};
use raykiln_kernels::cuda::{self, Context, Device, Module};
use raykiln_loader::{Backend, Bundle, Cache};

use super::build::Style;
use super::compiler::nvrtc::Nvrtc;
use crate::cache::history::Record;
use crate::import::ImportOptions;
use crate::scene::Scene;
use crate::step::Input;
use crate::{Error, ProgramOptions};

/// Bakes scenes into a cache. It starts a GPU at most once, and only when there is work for it.
pub struct Baker {
    /// `None` for bakes in memory.
    pub(super) cache: Option<Cache>,
    pub(super) backend: Backend,
    pub(super) is_forced: bool,
    is_deformable: bool,
    is_flat: bool,
    pub(super) verifies_hits: bool,
    pub(super) size_limit: Option<u64>,
    #[cfg(feature = "object_store")]
    pub(super) remote: Option<crate::Remote>,
    /// By kind, the portable parts that go beside the scene. `None` takes a bundle's own away.
    pub(super) attachments: BTreeMap<&'static str, Option<Attachment>>,
    pub(super) programs: Vec<(PathBuf, ProgramOptions)>,
    pub(super) architectures: BTreeSet<u32>,
    /// Held while building, so that one scene at a time has the GPU's memory.
    pub(super) workbench: Mutex<()>,
    progress: Box<dyn Fn(&'static str) -> ControlFlow<()> + Send + Sync>,
    context: OnceLock<Result<Context, cuda::Error>>,
    /// The GPU builder's kernels, once a bake has loaded them.
    pub(super) builder: OnceLock<Module>,
    nvrtc_place: Option<PathBuf>,
    nvrtc: OnceLock<Result<Nvrtc, String>>,
}

/// A portable part that goes beside the scene, with what it was made from.
pub(super) struct Attachment {
    pub part: Part,
    pub inputs: Vec<Input>,
}

/// Something to bake.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// As for [`Baker::bake_gltf`].
    Gltf(&'a Path, &'a ImportOptions),
    /// As for [`Baker::bake_merged`].
    Merged(&'a [PathBuf], &'a ImportOptions),
    /// As for [`Baker::bake_scene`].
    Scene(&'a Scene),
    /// As for [`Baker::bake_bundle`].
    Bundle(&'a Bundle),
}

impl Subject<'_> {
    /// Its scene files.
    pub(super) fn paths(&self) -> Vec<&Path> {
        match self {
            Subject::Gltf(path, _) => vec![path],
            Subject::Merged(paths, _) => paths.iter().map(AsRef::as_ref).collect(),
            Subject::Scene(_) | Subject::Bundle(_) => Vec::new(),
        }
    }

    /// Where the last bake of those is remembered.
    pub(super) fn record_key(&self) -> Option<Key> {
        Record::key_for_files(&self.paths())
    }
}

impl Baker {
    /// A baker for the best back end on this machine.
    pub fn new(cache: Cache) -> Baker {
        Baker { cache: Some(cache), ..Baker::in_memory() }
    }

    /// The same with no cache, and so no remote: it builds everything, and writes nothing.
    pub fn in_memory() -> Baker {
        Baker {
            cache: None,
            backend: Backend::Auto,
            is_forced: false,
            is_deformable: false,
            is_flat: false,
            verifies_hits: false,
            size_limit: None,
            #[cfg(feature = "object_store")]
            remote: None,
            attachments: BTreeMap::new(),
            programs: Vec::new(),
            architectures: BTreeSet::new(),
            workbench: Mutex::new(()),
            progress: Box::new(|_| ControlFlow::Continue(())),
            context: OnceLock::new(),
            builder: OnceLock::new(),
            nvrtc_place: None,
            nvrtc: OnceLock::new(),
        }
    }

    /// What to bake for. `Cpu` builds on the CPU; `Cuda` builds on the GPU and adds its compiled kernels;
    /// `Optix` adds OptiX's structures and pipeline to that.
    #[must_use]
    pub fn backend(self, backend: Backend) -> Baker {
        Baker { backend, ..self }
    }

    /// Whether to build and compile again what the cache already has.
    #[must_use]
    pub fn force(self, is_forced: bool) -> Baker {
        Baker { is_forced, ..self }
    }

    /// Whether its bundles can be [given new vertices](raykiln_loader::World::set_vertices) in a world. They keep the source's
    /// vertices and every triangle, so they are larger, and slower where triangles are long and thin.
    #[must_use]
    pub fn deformable(self, is_deformable: bool) -> Baker {
        Baker { is_deformable, ..self }
    }

    /// Whether to give up instancing for faster rays: each instance is traced as a copy of its mesh, and the copies share a tree.
    /// Hits keep their ids. The copies' vertices are rounded to `f32` where they lie in the scene; an instance that this would
    /// blur stays one.
    #[must_use]
    pub fn flatten(self, is_flat: bool) -> Baker {
        Baker { is_flat, ..self }
    }

    pub(super) fn style(&self) -> Result<Style, Error> {
        match (self.is_deformable, self.is_flat) {
            (false, false) => Ok(Style::Plain),
            (true, false) => Ok(Style::Deformable),
            (false, true) => Ok(Style::Flat),
            (true, true) => {
                Err(Error::BadOption("--flatten copies meshes, which --deformable cannot have".into()))
            }
        }
    }

    /// Whether to verify every part found in the cache, and not only those whose files have changed. Before an
    /// [export](crate::Baked::export), which verifies them anyway, this turns an error into a new bake at no cost.
    #[must_use]
    pub fn verify_hits(self, verifies_hits: bool) -> Baker {
        Baker { verifies_hits, ..self }
    }

    /// After each bake, evicts the least recently used entries until the cache has at most this many bytes.
    /// The bake's own entry stays, as do pinned ones.
    #[must_use]
    pub fn size_limit(self, bytes: u64) -> Baker {
        Baker { size_limit: Some(bytes), ..self }
    }

    /// Looks in `remote` for what the cache lacks, and sends it what is then built.
    #[cfg(feature = "object_store")]
    #[must_use]
    pub fn remote(self, remote: crate::Remote) -> Baker {
        Baker { remote: Some(remote), ..self }
    }

    /// Adds the ray programs of a CUDA C++ file to each bundle, in place of any that a bundle has. It takes NVRTC.
    #[must_use]
    pub fn program(mut self, path: impl Into<PathBuf>, options: ProgramOptions) -> Baker {
        self.programs.push((path.into(), options));
        self
    }

    /// Also bakes cubins for this architecture: 90 for `sm_90`. It takes NVRTC, and no GPU.
    #[must_use]
    pub fn architecture(mut self, architecture: u32) -> Baker {
        self.architectures.insert(architecture);
        self
    }

    /// Where the NVRTC library is, or its folder. The default is the system's library path.
    #[must_use]
    pub fn nvrtc(self, place: impl Into<PathBuf>) -> Baker {
        Baker { nvrtc_place: Some(place.into()), nvrtc: OnceLock::new(), ..self }
    }

    /// Calls `announce` with the name of each step as it begins. The names are for people, and may change.
    #[must_use]
    pub fn on_phase(self, announce: impl Fn(&'static str) + Send + Sync + 'static) -> Baker {
        self.on_progress(move |phase| {
            announce(phase);
            ControlFlow::Continue(())
        })
    }

    /// [`on_phase`](Self::on_phase), in its place, for a caller who may stop the bake. Breaking ends it with
    /// [`Error::Cancelled`].
    #[must_use]
    pub fn on_progress(
        self,
        progress: impl Fn(&'static str) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Baker {
        Baker { progress: Box::new(progress), ..self }
    }

    pub(super) fn announce(&self, phase: &'static str) -> Result<(), Error> {
        (self.progress)(phase).continue_value().ok_or(Error::Cancelled)
    }

    pub(super) fn compiler(&self) -> Result<&Nvrtc, Error> {
        let loaded = self.nvrtc.get_or_init(|| Nvrtc::load(self.nvrtc_place.as_deref()));
        loaded.as_ref().map_err(|cause| Error::NoNvrtc(cause.clone()))
    }

    pub(super) fn context(&self) -> Result<&Context, cuda::Error> {
        self.context.get_or_init(|| Context::primary(Device::open(0)?)).as_ref().map_err(Clone::clone)
    }
}
