//! How far observers see.

use raykiln_loader::{Kind, Query, Sight};

use crate::arguments::{self, Growing, array, array_mut, borrow, optional};
use crate::output::RaykilnOutput;
use crate::status::{Failure, RaykilnStatus, guard};
use crate::tracer::RaykilnTracer;

/// Observers, which way they look, and room for what they see. Zero is the default of each member but `size`.
#[repr(C)]
pub struct RaykilnSight {
    /// Set it to `sizeof(RaykilnSight)`.
    pub size: usize,
    /// How many observers there are.
    pub count: usize,
    /// Three numbers for each.
    pub observers: *const f32,
    /// In place of `observers`.
    pub observers64: *const f64,
    /// How many directions each looks in.
    pub directions: usize,
    /// The lowest and the highest, in degrees. The same gives a ring, and others a spiral that covers the band evenly.
    pub elevation: [f64; 2],
    /// Which way is up. By default +Y.
    pub up: [f64; 3],
    /// How far they see. By default there is no limit.
    pub range: f32,
    /// How far above each observer its eye is.
    pub height: f32,
    /// What is nearer is not seen. By default only the surfaces that an eye lies on are not.
    pub tmin: *const f32,
    /// In a world of several, the one that they are in.
    pub environment: *const u32,
    /// In a world, a body that they see through, with its parts.
    pub ignore_body: *const u32,
    /// Fields of closest hits, each with a row of directions for each observer. `t` is the distance, and a position is in `double`.
    pub outputs: *const RaykilnOutput,
    /// How many `outputs` there are.
    pub output_count: usize,
    /// Gets each direction's azimuth and elevation, in degrees.
    pub angles: *mut f64,
    /// One counter, to which the number of invalid rays is added.
    pub invalid_rays: *mut u64,
}

// SAFETY: it begins with its size, and has only numbers and pointers.
unsafe impl Growing for RaykilnSight {
    const FIRST_SIZE: usize = 144;
}

impl RaykilnSight {
    /// # Safety
    /// Its pointers must be as the header describes them.
    unsafe fn options(&self) -> Result<Sight, Failure> {
        let mut sight = Sight::new(self.directions.try_into().unwrap_or(u32::MAX));
        (sight.elevations, sight.height) = (self.elevation, self.height);
        sight.up = if self.up == [0.0; 3] { sight.up } else { self.up };
        sight.range = if self.range == 0.0 { sight.range } else { self.range };
        // SAFETY: as the caller promised.
        unsafe {
            sight.tmin = optional(self.tmin, "tmin")?;
            sight.environment = optional(self.environment, "environment")?;
            sight.ignore_body = optional(self.ignore_body, "ignore_body")?;
        }
        Ok(sight)
    }
}

/// Finds what observers see in each direction, as `raykiln sight` does. All arrays are in host memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn raykiln_sight(
    tracer: *const RaykilnTracer,
    sight: *const RaykilnSight,
) -> RaykilnStatus {
    // SAFETY: the caller keeps the header's rules.
    guard(|| unsafe {
        let (tracer, given) = (&borrow(tracer, "tracer")?.0, arguments::read(sight, "sight")?);
        let sight = given.options()?;
        let rays = match (given.observers.is_null(), given.observers64.is_null()) {
            (_, true) => sight.rays(array(given.observers.cast(), given.count, "observers")?)?,
            (true, false) => sight.rays64(array(given.observers64.cast(), given.count, "observers64")?)?,
            _ => return Err(Failure::argument("a sight takes only one of observers and observers64".into())),
        };
        let (rays, mut fields) = (rays.arrays(), Vec::new());
        let mut query = Query::closest(&rays);
        for output in array(given.outputs, given.output_count, "outputs")? {
            let column = output.column(Kind::Closest, true, &mut fields)?;
            query = query.field(column.field, column.on_host(rays.count())?);
        }
        if !given.angles.is_null() {
            let angles: &mut [[f64; 2]] = array_mut(given.angles.cast(), given.directions, "angles")?;
            (0..).zip(angles).for_each(|(direction, pair)| *pair = sight.angles(direction));
        }
        let counter = arguments::optional_mut(given.invalid_rays, "invalid_rays")?;
        arguments::add(counter, tracer.trace(query)?.invalid_rays);
        Ok(())
    })
}
