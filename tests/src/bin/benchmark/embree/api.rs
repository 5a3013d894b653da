//! The calls of Embree 4 that the benchmark makes, loaded at run time.

use std::ffi::{c_char, c_void};

use anyhow::Context;
use libloading::Library;
use raykiln_loader::Ray;

/// A device, a scene or a geometry.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Handle(*mut c_void);

// SAFETY: Embree's objects may be used from any thread, and a committed scene from many at once.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

pub const TRIANGLES: u32 = 0;
pub const INSTANCE: u32 = 121;
pub const LOW_QUALITY: u32 = 0;
pub const HIGH_QUALITY: u32 = 2;
pub const DYNAMIC: u32 = 1;
pub const ROBUST: u32 = 1 << 2;
/// A buffer's type and its format.
pub const INDICES: (u32, u32) = (0, 0x5003);
pub const VERTICES: (u32, u32) = (1, 0x9003);
pub const ROWS_OF_3_BY_4: u32 = 0x9134;

/// A ray, followed by room for its hit.
#[repr(C, align(16))]
pub struct RayHit {
    pub origin: [f32; 3],
    pub tmin: f32,
    pub direction: [f32; 3],
    pub time: f32,
    /// Becomes the hit's `t`, or for occlusion minus infinity.
    pub tmax: f32,
    pub mask_id_and_flags: [u32; 3],
    pub normal_and_weights: [f32; 5],
    /// The triangle, the geometry and two for the instance. All ones for a miss.
    pub ids: [u32; 4],
}

/// As a [`RayHit`], with a row for each of its words.
#[repr(C, align(64))]
pub struct Packet<const RAYS: usize>(pub [[u32; RAYS]; 21]);

/// Flags of [`Arguments`]: their filter is called for every geometry; a packet's rays lie close together.
pub const INVOKE_FILTER: u32 = 1 << 1;
pub const COHERENT: u32 = 1 << 16;

#[repr(C)]
pub struct Arguments {
    pub flags: u32,
    pub features: u32,
    /// Begins with the ids of the instance that the ray is in, all ones at first.
    pub context: *mut c_void,
    pub filter: Option<unsafe extern "C" fn(&Candidate)>,
    pub unused: [usize; 2],
}

/// What a filter is given.
#[repr(C)]
pub struct Candidate {
    /// Zero refuses the hit.
    pub is_valid: *mut i32,
    pub of_geometry: *mut c_void,
    pub context: *mut c_void,
    /// Only as far as `tmax`, which is the hit's `t`.
    pub ray: *const [f32; 9],
    /// As the end of a [`RayHit`].
    pub hit: *const [u32; 8],
    /// For a packet, each word above is a row of this many.
    pub rays: u32,
}

impl RayHit {
    pub fn new(&Ray { origin, direction, tmin, tmax }: &Ray) -> RayHit {
        let (mask_id_and_flags, normal_and_weights, ids) = ([u32::MAX, 0, 0], [0.0; 5], [u32::MAX; 4]);
        RayHit { origin, tmin, direction, time: 0.0, tmax, mask_id_and_flags, normal_and_weights, ids }
    }
}

pub type MemoryMonitor = extern "C" fn(*mut c_void, isize, bool) -> bool;

macro_rules! api {
    ($($field:ident = $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Api {
            $(pub $field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Api {
            /// The library stays loaded, as its threads outlive its devices.
            pub fn load() -> anyhow::Result<Api> {
                // SAFETY: the library is Embree 4, whose functions have these signatures.
                unsafe {
                    let library = Library::new("libembree4.so.4").context("put the folder of Embree 4 on the library path")?;
                    let library = Box::leak(Box::new(library));
                    Ok(Api { $($field: *library.get(stringify!($name))?,)* })
                }
            }
        }
    };
}

api! {
    new_device = rtcNewDevice(*const c_char) -> Handle;
    monitor_memory = rtcSetDeviceMemoryMonitorFunction(Handle, MemoryMonitor, *mut c_void);
    new_scene = rtcNewScene(Handle) -> Handle;
    set_flags = rtcSetSceneFlags(Handle, u32);
    set_quality = rtcSetSceneBuildQuality(Handle, u32);
    commit_scene = rtcCommitScene(Handle);
    release_scene = rtcReleaseScene(Handle);
    new_geometry = rtcNewGeometry(Handle, u32) -> Handle;
    geometry = rtcGetGeometry(Handle, u32) -> Handle;
    new_buffer = rtcSetNewGeometryBuffer(Handle, u32, u32, u32, usize, usize) -> *mut c_void;
    set_instanced = rtcSetGeometryInstancedScene(Handle, Handle);
    set_transform = rtcSetGeometryTransform(Handle, u32, u32, &[[f32; 4]; 3]);
    set_data = rtcSetGeometryUserData(Handle, *const c_void);
    set_filter = rtcSetGeometryIntersectFilterFunction(Handle, unsafe extern "C" fn(&Candidate));
    set_occlusion_filter = rtcSetGeometryOccludedFilterFunction(Handle, unsafe extern "C" fn(&Candidate));
    commit_geometry = rtcCommitGeometry(Handle);
    attach = rtcAttachGeometry(Handle, Handle) -> u32;
    release_geometry = rtcReleaseGeometry(Handle);
    intersect = rtcIntersect1(Handle, &mut RayHit, *const Arguments);
    occluded = rtcOccluded1(Handle, &mut RayHit, *const Arguments);
    intersect_8 = rtcIntersect8(*const u32, Handle, &mut Packet<8>, *const Arguments);
    occluded_8 = rtcOccluded8(*const u32, Handle, &mut Packet<8>, *const Arguments);
    intersect_16 = rtcIntersect16(*const u32, Handle, &mut Packet<16>, *const Arguments);
    occluded_16 = rtcOccluded16(*const u32, Handle, &mut Packet<16>, *const Arguments);
}
