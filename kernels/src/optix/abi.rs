//! The part of OptiX's binary interface that raykiln calls, at ABI 87 (OptiX 8.0).
//!
//! Whatever we leave at its default is an `unused` run of zeros.

use std::ffi::{c_char, c_void};

use bytemuck::{Pod, Zeroable};

use crate::cuda::Address;

pub const VERSION: i32 = 87;

/// Zero is success.
pub type Status = u32;
pub const UNKNOWN_ABI: Status = 7801;
pub const OUT_OF_DEVICE_MEMORY: Status = 7807;

/// A context, module, program group, pipeline or stream.
pub type Object = *mut c_void;

pub type Listener = unsafe extern "C" fn(u32, *const c_char, *const c_char, *mut c_void);

/// The library's one symbol: given an ABI and no options, it fills a table of the given size.
pub type QueryTable =
    unsafe extern "C" fn(i32, u32, *const c_void, *const c_void, *mut Table, usize) -> Status;

type Unused<const FUNCTIONS: usize> = [usize; FUNCTIONS];
type Destroy = unsafe extern "C" fn(Object) -> Status;

#[repr(C)]
#[rustfmt::skip]
pub struct Table {
    _names: Unused<1>,
    pub describe_status: unsafe extern "C" fn(Status) -> *const c_char,
    pub create_context: unsafe extern "C" fn(Object, &ContextOptions, &mut Object) -> Status,
    pub destroy_context: Destroy,
    pub read_property: unsafe extern "C" fn(Object, u32, &mut u32, usize) -> Status,
    _logging: Unused<1>,
    pub enable_cache: unsafe extern "C" fn(Object, i32) -> Status,
    pub move_cache: unsafe extern "C" fn(Object, *const c_char) -> Status,
    _cache_settings: Unused<4>,
    pub create_module: unsafe extern "C" fn(
        Object, &ModuleOptions, &PipelineOptions, *const u8, usize, NoLog, NoLog, &mut Object) -> Status,
    _module_tasks: Unused<2>,
    pub destroy_module: Destroy,
    _builtins_and_tasks: Unused<2>,
    pub create_groups: unsafe extern "C" fn(
        Object, *const Group, u32, &GroupOptions, NoLog, NoLog, *mut Object) -> Status,
    pub destroy_group: Destroy,
    _group_stack: Unused<1>,
    pub create_pipeline: unsafe extern "C" fn(
        Object, &PipelineOptions, &LinkOptions, *const Object, u32, NoLog, NoLog, &mut Object) -> Status,
    pub destroy_pipeline: Destroy,
    _pipeline_stack: Unused<1>,
    pub measure_build: unsafe extern "C" fn(
        Object, &BuildOptions, *const BuildInput, u32, &mut [usize; 3]) -> Status,
    pub build: unsafe extern "C" fn(
        Object, Object, &BuildOptions, *const BuildInput, u32, Address, usize, Address, usize, &mut u64,
        &BuildResult, u32) -> Status,
    pub describe_relocation: unsafe extern "C" fn(Object, u64, &mut Relocation) -> Status,
    pub check_relocation: unsafe extern "C" fn(Object, &Relocation, &mut i32) -> Status,
    pub relocate: unsafe extern "C" fn(
        Object, Object, &Relocation, Option<&MovedInstances>, usize, Address, usize, &mut u64) -> Status,
    pub compact: unsafe extern "C" fn(Object, Object, u64, Address, usize, &mut u64) -> Status,
    _properties_and_micromaps: Unused<8>,
    pub pack_header: unsafe extern "C" fn(Object, &mut RecordHeader) -> Status,
    pub launch: unsafe extern "C" fn(Object, Object, Address, usize, &Records, u32, u32, u32) -> Status,
    _denoiser: Unused<8>,
}

/// Null, in place of a buffer for messages or its size. The context's listener gets the same messages.
pub type NoLog = usize;

#[repr(C)]
pub struct ContextOptions {
    pub listener: Listener,
    pub listener_data: *const c_void,
    pub verbosity: i32,
    /// All ones, or zero.
    pub validation: u32,
}

pub const MAX_TRIANGLES_IN_GAS: u32 = 0x2003;
pub const MAX_INSTANCES_IN_IAS: u32 = 0x2004;
pub const RT_CORE_GENERATION: u32 = 0x2005;
pub const MAX_RECORDS_OF_GAS: u32 = 0x2008;
pub const MAX_FIRST_RECORD: u32 = 0x2009;

#[repr(C)]
#[derive(Default)]
pub struct ModuleOptions {
    /// Zero for no limit.
    pub max_registers: u32,
    pub optimisation: u32,
    pub unused: [u64; 4],
}

#[repr(C)]
pub struct PipelineOptions {
    pub has_motion: i32,
    pub scene_shapes: u32,
    pub payload_words: u32,
    pub attribute_words: u32,
    pub exceptions: u32,
    pub parameter_name: *const c_char,
    pub primitive_kinds: u32,
    pub unused: u32,
}

pub const ONE_GAS: u32 = 1;
pub const ONE_LEVEL_OF_INSTANCES: u32 = 2;
pub const EVERY_EXCEPTION: u32 = 7;
pub const ONLY_TRIANGLES: u32 = 1 << 31;

#[repr(C)]
pub struct LinkOptions {
    pub trace_depth: u32,
}

#[repr(C)]
pub struct Group {
    pub kind: u32,
    pub flags: u32,
    /// A hit group's closest hit, any hit and intersection. Other groups have only the first.
    pub programs: [Program; 3],
}

/// Both are null where there is none.
#[repr(C)]
pub struct Program {
    pub module: Object,
    pub entry: *const c_char,
}

pub const RAY_GENERATION_GROUP: u32 = 0x2421;
pub const MISS_GROUP: u32 = 0x2422;
pub const HIT_GROUP: u32 = 0x2424;

#[repr(C)]
#[derive(Default)]
pub struct GroupOptions {
    pub unused: u64,
}

#[repr(C, align(16))]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct RecordHeader([u8; 32]);

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct RecordArray {
    pub first: Address,
    pub stride: u32,
    pub count: u32,
}

/// A shader binding table.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Records {
    pub ray_generation: Address,
    pub exception: Address,
    pub misses: RecordArray,
    pub hits: RecordArray,
    pub callables: RecordArray,
}

#[repr(C)]
pub struct BuildOptions {
    pub flags: u32,
    pub operation: u32,
    pub unused: [u32; 3],
}

pub const COMPACTABLE: u32 = 2;
pub const FAST_TO_TRACE: u32 = 4;
pub const BUILD_ANEW: u32 = 0x2161;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct BuildInput {
    pub kind: u32,
    pub contents: BuildContents,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union BuildContents {
    pub triangles: TriangleInput,
    pub instances: InstanceInput,
    pub unused: [u64; 128],
}

pub const TRIANGLES: u32 = 0x2141;
pub const INSTANCES: u32 = 0x2143;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct TriangleInput {
    pub vertices: *const Address,
    pub vertex_count: u32,
    pub vertex_format: u32,
    pub vertex_stride: u32,
    pub indices: Address,
    pub triangle_count: u32,
    pub index_format: u32,
    pub index_stride: u32,
    pub transform: Address,
    pub record_flags: *const u32,
    pub record_count: u32,
    pub unused: [u64; 2],
    pub first_triangle: u32,
    pub transform_format: u32,
}

pub const THREE_F32: u32 = 0x2121;
pub const THREE_U32: u32 = 0x2103;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct InstanceInput {
    pub instances: Address,
    pub count: u32,
    pub stride: u32,
}

/// One leaf of an IAS.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Instance {
    /// The rows of the matrix from the GAS's space to the scene's.
    pub transform: [[f32; 4]; 3],
    /// What programs are told, below 2^28.
    pub id: u32,
    /// Where its hit records begin.
    pub first_record: u32,
    /// A ray sees it if their masks share one of the low eight bits.
    pub mask: u32,
    /// Zero.
    pub flags: u32,
    /// What it places.
    pub gas: u64,
    /// Zero.
    pub unused: u64,
}

/// Where a build writes a fact about its result.
#[repr(C)]
pub struct BuildResult {
    pub address: Address,
    pub fact: u32,
}

pub const COMPACTED_SIZE: u32 = 0x2181;

pub use raykiln_cache_format::parts::optix_accel::Relocation;

/// The new handle of what each instance of an IAS places.
#[repr(C)]
pub struct MovedInstances {
    pub kind: u32,
    pub unused: u32,
    pub count: u32,
    pub handles: Address,
}

const _: () = {
    use std::mem::offset_of;
    assert!(size_of::<Table>() == 384 && offset_of!(Table, create_groups) == 144);
    assert!(offset_of!(Table, compact) == 232 && offset_of!(Table, launch) == 312);
    assert!(size_of::<ContextOptions>() == 24 && size_of::<PipelineOptions>() == 40);
    assert!(size_of::<Group>() == 56 && size_of::<Records>() == 64 && size_of::<Instance>() == 80);
    assert!(size_of::<BuildInput>() == 1032 && size_of::<BuildOptions>() == 20);
    assert!(offset_of!(TriangleInput, record_flags) == 56 && offset_of!(TriangleInput, first_triangle) == 88);
    assert!(size_of::<MovedInstances>() == 24 && offset_of!(MovedInstances, count) == 8);
};
