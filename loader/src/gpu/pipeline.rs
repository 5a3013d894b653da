//! CUDA pipeline parts: kernels, compiled for one architecture.

use bytemuck::{Pod, Zeroable};
use raykiln_cache_format::{Key, Part, Section, SectionFormat};
use raykiln_kernels::cuda::{self, Context, Module, Resources};
use raykiln_kernels::ptx;

use super::target::Sources;
use crate::{Error, Report};

/// The kind of the part.
pub const KIND: &str = "cuda-pipeline";

/// The architecture that the cubin is for: 90 for `sm_90`.
pub const ARCHITECTURE: SectionFormat<u32> = SectionFormat::required("architecture", 1);
const CUBIN: SectionFormat<u8> = SectionFormat::required("cubin", 1);
const PTX: SectionFormat<u8> = SectionFormat::optional("ptx", 1);
/// What each kernel uses.
pub const KERNELS: SectionFormat<KernelRecord> = SectionFormat::optional("kernels", 1);

/// One kernel of a cubin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct KernelRecord {
    /// Padded with zeros.
    pub name: [u8; 64],
    /// What it uses.
    pub resources: Resources,
}

impl KernelRecord {
    /// The kernel's name, which for a user's program is that program's.
    pub fn name(&self) -> &str {
        let name = crate::program::unpadded(&self.name);
        name.strip_prefix(ptx::KERNEL_PREFIX).unwrap_or(name)
    }

    /// Whether it is a user's.
    pub fn is_program(&self) -> bool {
        self.name.starts_with(ptx::KERNEL_PREFIX.as_bytes())
    }
}

/// A module of kernels.
pub struct Pipeline<'a> {
    /// With nothing left to link.
    pub ptx: &'a str,
}

/// The tracer's kernels.
pub const TRACE: Pipeline = Pipeline { ptx: ptx::TRACE };
/// The GPU builder's kernels.
pub const BUILD: Pipeline = Pipeline { ptx: ptx::BUILD };

impl Pipeline<'_> {
    /// It covers the PTX, so a cubin is never launched with another version's parameters.
    pub fn key(&self, architecture: u32) -> Key {
        Key::builder("raykiln cuda pipeline").input(self.ptx).input(architecture.to_le_bytes()).finish()
    }

    /// Loads the cubin for the context's GPU, compiling it only where no source has one that loads.
    pub fn load(
        &self,
        context: &Context,
        sources: Sources,
        report: &mut Report,
    ) -> Result<(Module, Part), Error> {
        let start = std::time::Instant::now();
        let key = self.key(context.device().architecture);
        // SAFETY: the hash shows that these are all the bytes that the driver gave.
        let restore = |part: &Part| Ok(unsafe { Module::load(context, &part.records(&CUBIN)?)? });
        let loaded = sources.obtain((KIND, key), report, restore, || self.compile(context));
        report.phases.add("pipeline", start.elapsed());
        loaded
    }

    fn compile(&self, context: &Context) -> Result<(Module, Part), Error> {
        let cubin = cuda::compile(context, self.ptx)?;
        // SAFETY: the driver has just given these bytes.
        let module = unsafe { Module::load(context, &cubin)? };
        let part =
            self.part(context.device().architecture, cubin, |name| module.kernel(name)?.resources())?;
        Ok((module, part))
    }

    /// The part of its cubin for one architecture. `resources` tells what a kernel of that uses.
    pub fn part<E>(
        &self,
        architecture: u32,
        cubin: Vec<u8>,
        resources: impl Fn(&str) -> Result<Resources, E>,
    ) -> Result<Part, E> {
        let describe =
            |name| Ok(KernelRecord { name: crate::program::padded(name), resources: resources(name)? });
        let sections = vec![
            Section::new(&ARCHITECTURE, vec![architecture]),
            Section::new(&KERNELS, ptx::kernel_names(self.ptx).map(describe).collect::<Result<_, E>>()?),
            Section::new(&CUBIN, cubin),
            Section::new(&PTX, self.ptx.into()),
        ];
        Ok(Part::new(KIND, self.key(architecture), sections))
    }
}
