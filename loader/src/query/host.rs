//! Rays in host memory, and where their results go.

use std::ops::Range;

use bytemuck::{Pod, cast_slice_mut};
use raykiln_kernels::cpu::Columns;

use crate::{Error, Field, Hit, Kind, Ray, RaySource};

/// A batch of rays, with a place for each one's result. Every output is as long as the rays.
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
    fn new(kind: Kind, source: RaySource<'a>) -> Self {
        Query { kind, source, run: 0..source.count(), columns: Columns::default() }
    }

    /// Asks where each ray first meets the scene. The rays are a slice of [`Ray`] or of [`Ray64`](crate::Ray64), and
    /// [`Query::field`] says what is wanted of them.
    pub fn closest(rays: impl Into<RaySource<'a>>) -> Self {
        Query::new(Kind::Closest, rays.into())
    }

    /// Asks whether each ray meets anything, which is faster. The rays are as for [`Query::closest`].
    pub fn any(rays: impl Into<RaySource<'a>>, occluded: &'a mut [bool]) -> Self {
        // SAFETY: every back end writes only 0 or 1 to this field.
        let flags = unsafe { &mut *(std::ptr::from_mut(occluded) as *mut [u8]) };
        Query::new(Kind::Any, rays.into()).field(Field::Occluded, flags)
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
        let count = self.run.len();
        for (field, array) in self.columns.each() {
            check_kind(self.kind, field)?;
            if Some(array.len()) != count.checked_mul(field.bytes()) {
                let room = array.len() / field.bytes();
                return Err(Error::BadQuery(format!("{count} rays have room for {room} results")));
            }
        }
        Ok(())
    }

    /// Cuts a checked query into pieces of at most `size` rays.
    pub(crate) fn chunks(self, size: usize) -> impl ExactSizeIterator<Item = Query<'a>> {
        let Query { kind, source, run, mut columns } = self;
        run.clone().step_by(size).map(move |first| {
            let run = first..run.end.min(first + size);
            Query { kind, source, columns: columns.split_off(run.len()), run }
        })
    }
}

/// Fails unless a query of this kind has that field.
pub(crate) fn check_kind(kind: Kind, field: Field) -> Result<(), Error> {
    let fault = match kind {
        _ if kind == field.kind() => return Ok(()),
        Kind::Any => format!("an occlusion query has no {}s: ask for closest hits", field.name()),
        Kind::Closest => format!("only an occlusion query has the field {}", field.name()),
    };
    Err(Error::BadQuery(fault))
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
