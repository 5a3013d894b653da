//! Rays in host memory, and where their results go.

use std::ops::Range;

use bytemuck::{Pod, cast_slice_mut};
use raykiln_kernels::cpu::Columns;

use super::fields::{check_fields, check_source};
use crate::{Error, Field, Hit, Kind, Ray, RaySource};

/// A batch of rays, with a place for each one's result. Every output is as long as the rays, but for [`Query::first`].
///
/// ```
/// # use raykiln_loader::{Bundle, Hit, Query, Ray, Tracer};
/// # let tracer = Tracer::new(&Bundle::open("../tests/golden/0.1/cube.rkb")?)?;
/// let rays = [Ray::new([0.5, 5.0, 0.0], [0.0, -1.0, 0.0]), Ray::new([0.0; 3], [0.0; 3])];
/// let (mut hits, mut normals) = ([Hit::MISS; 2], [[0.0; 3]; 2]);
/// let outcome = tracer.trace(Query::closest_hits(&rays, &mut hits).normals(&mut normals))?;
/// assert_eq!((normals[0], outcome.invalid_rays), ([0.0, 1.0, 0.0], 1));
/// # Ok::<(), raykiln_loader::Error>(())
/// ```
#[must_use]
pub struct Query<'a> {
    pub(crate) kind: Kind,
    pub(crate) source: RaySource<'a>,
    /// Which of the source's rays are asked for.
    pub(crate) run: Range<usize>,
    pub(crate) columns: Columns<'a>,
}

impl<'a> Query<'a> {
    /// Asks this of a slice of [`Ray`] or of [`Ray64`](crate::Ray64), or of [`RayArrays`](crate::RayArrays).
    /// [`Query::field`] says what is wanted of them.
    pub fn new(kind: Kind, rays: impl Into<RaySource<'a>>) -> Self {
        let source = rays.into();
        Query { kind, source, run: 0..source.count(), columns: Columns::default() }
    }

    /// Asks where each ray first meets the scene.
    pub fn closest(rays: impl Into<RaySource<'a>>) -> Self {
        Query::new(Kind::Closest, rays)
    }

    /// Asks for each ray's first `count` hits. So each field has that many elements for each ray.
    pub fn first(rays: impl Into<RaySource<'a>>, count: u32) -> Self {
        Query::new(Kind::First(count), rays)
    }

    /// Asks whether each ray meets anything, which is faster.
    pub fn any(rays: impl Into<RaySource<'a>>, occluded: &'a mut [bool]) -> Self {
        Query::new(Kind::Any, rays).flags(Field::Occluded, occluded)
    }

    /// Asks whether each ray is valid and meets nothing. It is meant for [lines of sight](crate::RayArrays::between).
    pub fn visible(rays: impl Into<RaySource<'a>>, visible: &'a mut [bool]) -> Self {
        Query::new(Kind::Any, rays).flags(Field::Visible, visible)
    }

    fn flags(self, field: Field, flags: &'a mut [bool]) -> Self {
        // SAFETY: every back end writes only 0 or 1 to the fields that this is called with.
        self.field(field, unsafe { &mut *(std::ptr::from_mut(flags) as *mut [u8]) })
    }

    /// Sends one field of each ray to `array`, whose bytes are as [`Field::columns`] says.
    pub fn field<T: Pod>(mut self, field: Field, array: &'a mut [T]) -> Self {
        self.columns.insert(field, cast_slice_mut(array));
        self
    }

    /// Asks for each ray's [`Hit`].
    pub fn closest_hits(rays: &'a [Ray], hits: &'a mut [Hit]) -> Self {
        Query::closest(rays).field(Field::Hit, hits)
    }

    /// Asks whether each ray meets anything.
    pub fn occlusion(rays: &'a [Ray], occluded: &'a mut [bool]) -> Self {
        Query::any(rays, occluded)
    }

    /// With closest hits, also asks for [`Field::Normal`].
    pub fn normals(self, normals: &'a mut [[f32; 3]]) -> Self {
        self.field(Field::Normal, normals)
    }

    pub(crate) fn check(&mut self) -> Result<(), Error> {
        if self.kind == Kind::All {
            return Err(Error::BadQuery("the room for all hits is not known ahead: call all_hits".into()));
        }
        check_fields(self.kind, self.columns.wanted())?;
        check_source(self.kind, &self.source)?;
        let (count, places) = (self.run.len(), self.kind.places());
        for (field, array) in self.columns.each() {
            if Some(array.len()) != count.checked_mul(places * field.bytes()) {
                let (room, each) = (array.len() / field.bytes(), format!(" of {places} hits"));
                let each = if places > 1 { &each } else { "" };
                let (name, bytes) = (field.name(), field.bytes());
                let wider =
                    if field == Field::Position { "; for f64, ask for Field::Position64" } else { "" };
                return Err(Error::BadQuery(format!(
                    "{count} rays{each} have room for {room} results, as each {name} takes {bytes} bytes{wider}"
                )));
            }
        }
        Ok(())
    }

    /// Cuts a checked query into pieces of at most `size` rays.
    pub(crate) fn chunks(self, size: usize) -> impl ExactSizeIterator<Item = Query<'a>> {
        let Query { kind, source, run, mut columns } = self;
        run.clone().step_by(size).map(move |first| {
            let run = first..run.end.min(first + size);
            Query { kind, source, columns: columns.split_off(run.len() * kind.places()), run }
        })
    }
}

/// What a query or a launch met, besides its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// How many rays missed because they were not [valid](Ray::is_valid).
    pub invalid_rays: u64,
    /// How many rays there were. A launch counts them only on request.
    pub rays: Option<u64>,
}
