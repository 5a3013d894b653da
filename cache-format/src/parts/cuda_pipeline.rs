//! CUDA pipeline parts: kernels, compiled for one architecture.

use bytemuck::{Pod, Zeroable};

use super::program::KERNEL_PREFIX;
use crate::{Key, Name, Part, Section, SectionFormat};

/// The kind of the part.
pub const KIND: &str = "cuda-pipeline";

/// The architecture that the cubin is for: 90 for `sm_90`.
pub const ARCHITECTURE: SectionFormat<u32> = SectionFormat::required("architecture", 1);
/// The driver's own bytes.
pub const CUBIN: SectionFormat<u8> = SectionFormat::required("cubin", 1);
/// What each kernel uses.
pub const KERNELS: SectionFormat<KernelRecord> = SectionFormat::optional("kernels", 1);
const PTX: SectionFormat<u8> = SectionFormat::optional("ptx", 1);

/// It covers the PTX, so a cubin is never launched with another version's parameters.
pub fn key(ptx: &str, architecture: u32) -> Key {
    Key::builder("raykiln cuda pipeline").input(ptx).input(architecture.to_le_bytes()).finish()
}

/// Makes the part.
pub fn part(ptx: &str, architecture: u32, cubin: Vec<u8>, kernels: Vec<KernelRecord>) -> Part {
    let sections = vec![
        Section::new(&ARCHITECTURE, vec![architecture]),
        Section::new(&KERNELS, kernels),
        Section::new(&CUBIN, cubin),
        Section::new(&PTX, ptx.into()),
    ];
    Part::new(KIND, key(ptx, architecture), sections)
}

/// One kernel of a cubin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct KernelRecord {
    /// As the PTX has it.
    pub symbol: Name<64>,
    /// What it uses.
    pub resources: Resources,
}

impl KernelRecord {
    /// The kernel's name, which for a user's program is that program's.
    pub fn name(&self) -> &str {
        self.symbol.as_str().strip_prefix(KERNEL_PREFIX).unwrap_or(self.symbol.as_str())
    }

    /// Whether it is a user's.
    pub fn is_program(&self) -> bool {
        self.symbol.as_str().starts_with(KERNEL_PREFIX)
    }
}

/// What a kernel uses.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Resources {
    /// Registers for each thread.
    pub registers: u32,
    /// Local memory for each thread.
    pub local_bytes: u32,
    /// Shared memory for each block.
    pub shared_bytes: u32,
    /// How much its code stores for lack of registers, or [`Resources::UNTOLD`].
    pub spilled_bytes: u32,
}

impl Resources {
    /// Stands for a figure that the compiler did not give.
    pub const UNTOLD: u32 = u32::MAX;
}
