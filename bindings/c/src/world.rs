//! Baked bundles under poses.

use std::ffi::c_void;

use raykiln_loader::World;

use crate::arguments::{self, Growing, array, array_mut, borrow, create};
use crate::bundle::RaykilnBundle;
use crate::series::RaykilnSeries;
use crate::status::{Failure, RaykilnStatus, guard};
use crate::tracer::{RaykilnTracer, RaykilnTracerOptions, builder};

/// Bodies, each a whole bundle under a pose, in one or many environments.
pub struct RaykilnWorld(World);

/// How a body is added. Zero is the default of each member but `size`.
#[repr(C)]
pub struct RaykilnBody {
    /// Set it to `sizeof(RaykilnBody)`.
    pub size: usize,
    /// One pose in host memory, for every environment. By default the identity.
    pub pose: RaykilnSeries,
    /// Its `RaykilnPoseForm`.
    pub pose_form: u32,
    /// 1 where all environments share one pose of it.
    pub shared: u32,
    /// The id of a body that it is ignored with.
    pub part_of: *const u32,
    /// A filtered tracer of its bundle. All rays pass through what that ignores.
    pub filter: *const RaykilnTracer,
}

// SAFETY: it begins with its size, and has only numbers and pointers.
unsafe impl Growing for RaykilnBody {
    const FIRST_SIZE: usize = 64;
}

/// Starts a world with no bodies. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_create(
    environments: u32,
    options: *const RaykilnTracerOptions,
    world: *mut *mut RaykilnWorld,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(world, "world", || Ok(RaykilnWorld(builder(options)?.build_world(environments)?))) }
}

/// Makes a tracer whose queries and launches see the world as it is at each. It must be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_tracer(
    world: *const RaykilnWorld,
    tracer: *mut *mut RaykilnTracer,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(tracer, "tracer", || Ok(RaykilnTracer((*borrow(world, "world")?.0).clone(), None))) }
}

/// Adds a body of this bundle, and gives its `id`. Those count from 0, and are never used again. `body` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_add(
    world: *const RaykilnWorld,
    bundle: *const RaykilnBundle,
    body: *const RaykilnBody,
    id: *mut u32,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let (mut new, id) =
            (borrow(world, "world")?.0.body(&borrow(bundle, "bundle")?.bundle), array_mut(id, 1, "id")?);
        if !body.is_null() {
            let given = arguments::read(body, "body")?;
            new = new.shared(given.shared != 0);
            if given.pose.is_given() {
                new = new.pose(given.pose.poses(given.pose_form as usize, 1, "pose")?);
            }
            new = new.part_of(arguments::optional(given.part_of, "part_of")?);
            if !given.filter.is_null() {
                new = new.filter(borrow(given.filter, "filter")?.1.as_ref());
            }
        }
        id[0] = new.add()?;
        Ok(())
    })
}

/// Takes a body out of every environment. Its parts stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_remove(world: *const RaykilnWorld, id: u32) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| Ok(unsafe { borrow(world, "world") }?.0.remove(id)?))
}

/// Runs a change, which is given the ids, the series, and how many values that has by default.
unsafe fn change(
    (world, bodies, count): (*const RaykilnWorld, *const u32, usize),
    (values, name): (*const RaykilnSeries, &str),
    change: impl FnOnce(&World, &[u32], &RaykilnSeries, usize) -> Result<(), Failure>,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let (world, bodies) = (&borrow(world, "world")?.0, array(bodies, count, "bodies")?);
        change(world, bodies, borrow(values, name)?, count.saturating_mul(world.environments() as usize))
    })
}

/// Moves `count` bodies. `poses` are in host memory, and of a `RaykilnPoseForm`. By default there is one for each body in
/// one environment after another; a `count` of the bodies' gives all environments the same, as shared bodies need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_set_poses(
    world: *const RaykilnWorld,
    bodies: *const u32,
    count: usize,
    poses: *const RaykilnSeries,
    pose_form: u32,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        change((world, bodies, count), (poses, "poses"), |world, bodies, poses, all| {
            Ok(world.set_poses(bodies, poses.poses(pose_form as usize, all, "poses")?)?)
        })
    }
}

/// Queues the same on `stream` for poses in GPU memory, and returns without waiting. `bodies` are in host memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_set_poses_device(
    world: *const RaykilnWorld,
    bodies: *const u32,
    count: usize,
    poses: *const RaykilnSeries,
    pose_form: u32,
    stream: *mut c_void,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        change((world, bodies, count), (poses, "poses"), |world, bodies, poses, all| {
            Ok(world.enqueue_poses(bodies, poses.poses(pose_form as usize, all, "poses")?, stream)?)
        })
    }
}

/// Hides bodies where a flag is zero, and shows the others. The `flags` have the type of ids, and are laid out as poses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_set_visible(
    world: *const RaykilnWorld,
    bodies: *const u32,
    count: usize,
    flags: *const RaykilnSeries,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        change((world, bodies, count), (flags, "flags"), |world, bodies, flags, all| {
            Ok(world.set_visible_by(bodies, flags.read(all, 1, "flags")?)?)
        })
    }
}

/// Queues the same on `stream` for flags in GPU memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_set_visible_device(
    world: *const RaykilnWorld,
    bodies: *const u32,
    count: usize,
    flags: *const RaykilnSeries,
    stream: *mut c_void,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        change((world, bodies, count), (flags, "flags"), |world, bodies, flags, all| {
            Ok(world.enqueue_visible(bodies, flags.read(all, 1, "flags")?, stream)?)
        })
    }
}

/// Gives new vertices to a body whose bundle was baked with `--deformable`, in every environment. They are in host memory,
/// as `raykiln_bundle_vertices` lists them, and `vertices->count` must be given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_set_vertices(
    world: *const RaykilnWorld,
    body: u32,
    vertices: *const RaykilnSeries,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let vertices = borrow(vertices, "vertices")?.read::<&[u8]>(0, 3, "vertices")?;
        Ok(borrow(world, "world")?.0.set_vertices(body, vertices)?)
    })
}

/// Queues the same on `stream` for vertices in GPU memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_set_vertices_device(
    world: *const RaykilnWorld,
    body: u32,
    vertices: *const RaykilnSeries,
    stream: *mut c_void,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let vertices = borrow(vertices, "vertices")?.read(0, 3, "vertices")?;
        Ok(borrow(world, "world")?.0.enqueue_vertices(body, vertices, stream)?)
    })
}

/// Tells how many poses are not finite or have no inverse. No ray meets a body under one. On a GPU this waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_broken_poses(
    world: *const RaykilnWorld,
    count: *mut u64,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        array_mut(count, 1, "count")?[0] = borrow(world, "world")?.0.broken_poses()?;
        Ok(())
    })
}

/// Frees a world's handle. Its tracers keep its bodies as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_world_free(world: *mut RaykilnWorld) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { arguments::free(world) }
}
