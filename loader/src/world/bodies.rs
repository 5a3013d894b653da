//! Moving, bending, hiding and removing bodies.

use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Mutex, Weak};

use raykiln_kernels::refit::Vertices;
use raykiln_kernels::world::Change;

use crate::backend::world::{Arranging, Roster, SharedScene};
use crate::{Error, Key, Poses, Series, Tracer, TracerBuilder};

/// Bodies, each a whole bundle under a pose, in one or many environments. It has all the queries of the [`Tracer`] that it
/// derefs to. Any number of threads may use it at once: each query sees it as it is between two changes.
///
/// ```
/// # use raykiln_loader::{Bundle, Ray, World};
/// # let cube = Bundle::open("../tests/golden/0.1/cube.rkb")?;
/// let world = World::new(1)?;
/// let id = world.body(&cube).add()?;
/// world.set_poses(&[id], &[[0.0f32, 2.0, 0.0, 0.0, 0.0, 0.0, 1.0]])?;
/// assert_eq!(world.closest_hits(&[Ray::new([0.5, 5.0, 0.0], [0.0, -1.0, 0.0])])?[0].t, 2.0);
/// # Ok::<(), raykiln_loader::Error>(())
/// ```
pub struct World {
    pub(super) tracer: Tracer,
    pub(super) bodies: Arc<dyn Arranging>,
    pub(super) environments: u32,
    pub(super) options: TracerBuilder,
    /// By the key of each scene.
    pub(super) scenes: Mutex<HashMap<Key, Weak<SharedScene>>>,
}

impl World {
    /// How many it has. They have the same bodies under poses of their own, and do not see each other.
    pub fn environments(&self) -> u32 {
        self.environments
    }

    /// The ids of its bodies, in the order in which they were added.
    pub fn bodies(&self) -> Vec<u32> {
        self.bodies.read(Roster::bodies)
    }

    /// Fails, with the reason, unless it has this body.
    pub fn check_body(&self, body: i64) -> Result<(), Error> {
        self.bodies.read(|roster| roster.seat_of(body).map(drop))
    }

    /// Moves these bodies. `poses` has one for each of them in one environment after another, or is broadcast to that:
    /// one for each body, one for all, or one for each environment that is [repeated](Series::repeat) for the bodies.
    ///
    /// A pose places the source's own coordinates, whatever its bundle's origin.
    pub fn set_poses<'a>(&self, bodies: &[u32], poses: impl Into<Poses<&'a [u8]>>) -> Result<(), Error> {
        self.change(bodies, Change::Poses(poses.into()))
    }

    /// Hides these bodies where a flag is false, and shows the others. The flags are laid out as the poses of
    /// [`World::set_poses`].
    pub fn set_visible(&self, bodies: &[u32], flags: &[bool]) -> Result<(), Error> {
        self.set_visible_by(bodies, Vec::from_iter(flags.iter().copied().map(u32::from))[..].into())
    }

    /// The same for a series of integers, which are false where they are zero.
    pub fn set_visible_by(&self, bodies: &[u32], flags: Series<&[u8]>) -> Result<(), Error> {
        self.change(bodies, Change::Visible(flags))
    }

    fn change(&self, bodies: &[u32], change: Change<&[u8]>) -> Result<(), Error> {
        if bodies.is_empty() {
            return Ok(());
        }
        change.check_memory().map_err(Error::BadQuery)?;
        self.bodies.change(bodies, change)
    }

    /// Gives new vertices to a body whose bundle [is deformable](crate::Bundle::is_deformable), in every environment. They
    /// are as [`Bundle::vertices`](crate::Bundle::vertices) lists them, in `f32` or `f64`. No ray meets a triangle while it
    /// has no area, or a corner that is not finite.
    pub fn set_vertices<'a>(&self, body: u32, vertices: impl Into<Series<&'a [u8]>>) -> Result<(), Error> {
        let vertices = Vertices(vertices.into());
        self.check_vertices(body, |count| vertices.check(count))?;
        self.bodies.reshape(body, vertices)
    }

    /// `check` is given how many the body has.
    fn check_vertices(
        &self,
        body: u32,
        check: impl FnOnce(usize) -> Result<(), String>,
    ) -> Result<(), Error> {
        let count = self.bodies.read(|roster| {
            roster.body(body).map(|(.., asset)| asset.scene.rig.as_ref().map(|rig| rig.source.vertex_count))
        })?;
        let checked = count
            .map_or(Err("is rigid; bake its bundle with --deformable, or deformable=True".into()), check);
        checked.map_err(|fault| Error::BadQuery(format!("body {body} {fault}")))
    }

    /// Takes a body out of every environment. Its id is never used again, and its parts stay.
    pub fn remove(&self, body: u32) -> Result<(), Error> {
        self.bodies.remove(body)
    }

    /// How many poses, in all environments, are not finite or have no inverse. No ray meets a body under such a pose.
    /// On a GPU this waits.
    pub fn broken_poses(&self) -> Result<u64, Error> {
        self.bodies.broken_poses()
    }
}

#[cfg(feature = "cuda")]
impl World {
    /// Queues [`World::set_poses`] for poses in GPU memory, and returns without waiting. A CUDA graph can capture it, and
    /// must not outlive the world.
    ///
    /// # Safety
    /// `stream` must be null or a `CUstream` of the world's context. The poses must be memory of that context until
    /// the stream has done the work.
    pub unsafe fn enqueue_poses(
        &self,
        bodies: &[u32],
        poses: Poses<u64>,
        stream: *mut std::ffi::c_void,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe { self.enqueue_change(bodies, Change::Poses(poses), stream) }
    }

    /// The same for [`World::set_visible_by`].
    ///
    /// # Safety
    /// As for [`World::enqueue_poses`].
    pub unsafe fn enqueue_visible(
        &self,
        bodies: &[u32],
        flags: Series<u64>,
        stream: *mut std::ffi::c_void,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promised.
        unsafe { self.enqueue_change(bodies, Change::Visible(flags), stream) }
    }

    /// The same for [`World::set_vertices`].
    ///
    /// # Safety
    /// As for [`World::enqueue_poses`].
    pub unsafe fn enqueue_vertices(
        &self,
        body: u32,
        vertices: Series<u64>,
        stream: *mut std::ffi::c_void,
    ) -> Result<(), Error> {
        let (gpu, vertices) = (self.gpu()?, Vertices(vertices));
        self.check_vertices(body, |count| vertices.check(count))?;
        // SAFETY: as the caller promised.
        unsafe { gpu.enqueue_vertices(body, vertices, stream) }
    }

    fn gpu(&self) -> Result<&dyn crate::backend::world::QueueingChanges, Error> {
        self.bodies.on_gpu().ok_or_else(|| Error::BadQuery(self.why_no_gpu("a change from GPU memory")))
    }

    unsafe fn enqueue_change(
        &self,
        bodies: &[u32],
        change: Change<u64>,
        stream: *mut std::ffi::c_void,
    ) -> Result<(), Error> {
        if bodies.is_empty() {
            return Ok(());
        }
        change.check_memory().map_err(Error::BadQuery)?;
        // SAFETY: as the caller promised.
        unsafe { self.gpu()?.enqueue_change(bodies, change, stream) }
    }
}

impl Deref for World {
    type Target = Tracer;

    fn deref(&self) -> &Tracer {
        &self.tracer
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("report", self.report()).finish_non_exhaustive()
    }
}
