//! What is asked, of which rays, and where the results go.

use raykiln_loader::{Field, Kind, RayArrays};

use crate::arguments::{Growing, array};
use crate::output::{Column, RaykilnOutput};
use crate::ray::{RaykilnHit, RaykilnRay, RaykilnRay64};
use crate::series::{Memory, RaykilnSeries};
use crate::status::Failure;

/// What is asked of each ray.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum RaykilnKind {
    /// Its closest hit.
    Closest = 0,
    /// Whether it meets anything: the fields `occluded` and `visible`.
    Any = 1,
    /// How many surfaces it crosses: the field `count`. An edge or a vertex that triangles share counts once.
    Count = 2,
    /// The first `room` of those crossings, nearest first, with misses where there are too few.
    First = 3,
    /// All of them, for one ray after another.
    All = 4,
    /// The part of the light that all of them let through: the field `transmittance`.
    Transmittance = 5,
    /// Of points, which are `origins` alone: the nearest point of any surface within `tmax`. It has the fields of a hit but
    /// `t` and `offset`, and `distance`, `signed_distance` and those of `WINDING`. In `hits`, `t` is the distance.
    Nearest = 6,
    /// Of points, only the fields `winding_number` and `inside`.
    Winding = 7,
}

/// A batch of rays, what is asked of them, and room for the results. Leave what is not wanted zero.
///
/// The rays are `rays`, or `rays64`, or `origins` with either `directions` or `targets`. The results go to `outputs`,
/// and to `hits`, `normals` and `occluded`, which are short ways to give the usual ones.
#[repr(C)]
pub struct RaykilnQuery {
    /// Set it to `sizeof(RaykilnQuery)`.
    pub size: usize,
    /// How many rays there are.
    pub count: usize,
    /// On a GPU, they must be aligned to 16 bytes.
    pub rays: *const RaykilnRay,
    /// Gets each ray's closest hit, or the hits that `kind` asks for.
    pub hits: *mut RaykilnHit,
    /// Beside `hits`, gets three floats for each: the unit normal of the triangle's front, or zeros.
    pub normals: *mut f32,
    /// Gets 1 where a ray meets anything, else 0. That is faster to find than a hit, and needs no `kind`.
    pub occluded: *mut u8,
    /// One counter, to which the number of invalid rays is added.
    pub invalid_rays: *mut u64,
    /// In place of `rays`, and aligned likewise.
    pub rays64: *const RaykilnRay64,
    /// In place of `rays`: where they start. The rays, and so their hits' positions, are as wide as these.
    pub origins: RaykilnSeries,
    /// With `origins`: where they point. For points they are optional, and are added, so two short series make a grid.
    pub directions: RaykilnSeries,
    /// In place of `directions`: where they end, at `t` = 1. A surface that either end lies on is not met.
    pub targets: RaykilnSeries,
    /// With `directions`: single numbers. By default 0.
    pub tmin: RaykilnSeries,
    /// Likewise. By default infinity.
    pub tmax: RaykilnSeries,
    /// A `RaykilnKind`.
    pub kind: usize,
    /// The fields that are wanted. Only those are worked out.
    pub outputs: *const RaykilnOutput,
    /// How many `outputs` there are.
    pub output_count: usize,
    /// How many hits each output has room for: with `FIRST` for each ray, and with `ALL` for all rays together.
    pub room: usize,
    /// With `ALL`, gets `count + 1` numbers: where each ray's hits begin, and then how many there are.
    pub splits: *mut u64,
    /// With `ALL`, gets that last number, unless it is null.
    pub hit_count: *mut usize,
    /// With `directions`, for a scan: each ray is in a sensor's own axes, and this places it. `origins` may be left out.
    /// The rays are as wide as the wider of these and those.
    pub poses: RaykilnSeries,
    /// Their `RaykilnPoseForm`.
    pub pose_form: usize,
    /// In a world, with `origins` or `poses`: each ray's environment. It may be left out where there is one.
    pub environment: RaykilnSeries,
    /// Likewise: a body that each ray passes through, with its parts, or `RAYKILN_NO_ID`.
    pub ignore_body: RaykilnSeries,
    /// With `poses`: how many rays a row of the pattern has. A GPU then traces it in tiles, which is faster.
    pub row_length: usize,
}

// SAFETY: it begins with its size, and has only numbers and pointers.
unsafe impl Growing for RaykilnQuery {
    const FIRST_SIZE: usize = 56;
}

impl RaykilnQuery {
    pub fn kind(&self) -> Result<Kind, Failure> {
        let kinds = [
            (RaykilnKind::Closest, if self.occluded.is_null() { Kind::Closest } else { Kind::Any }),
            (RaykilnKind::Any, Kind::Any),
            (RaykilnKind::Count, Kind::Count),
            (RaykilnKind::First, Kind::First(self.room as u32)),
            (RaykilnKind::All, Kind::All),
            (RaykilnKind::Transmittance, Kind::Transmittance),
            (RaykilnKind::Nearest, Kind::Nearest),
            (RaykilnKind::Winding, Kind::Winding),
        ];
        let found = kinds.into_iter().find(|&(id, _)| id as usize == self.kind).map(|(_, kind)| kind);
        let fault = match found {
            None => format!("there is no kind of query {}", self.kind),
            Some(Kind::First(_)) if !(1..=u32::MAX as usize).contains(&self.room) => {
                format!("room is {}; set it to how many hits of each ray are wanted", self.room)
            }
            Some(kind) if !matches!(kind, Kind::First(_) | Kind::All) && self.room != 0 => {
                "room is for first hits and for all hits; set kind too".into()
            }
            Some(kind) if kind != Kind::All && !(self.splits.is_null() && self.hit_count.is_null()) => {
                "splits and hit_count are for all hits; set kind too".into()
            }
            Some(kind) => return Ok(kind),
        };
        Err(Failure::argument(fault))
    }

    fn is_of_points(&self) -> bool {
        self.kind().is_ok_and(Kind::is_of_points)
    }

    pub fn is_f64(&self) -> bool {
        !self.rays64.is_null()
            || [&self.origins, &self.poses].iter().any(|it| it.is_given() && it.is_wide != 0)
    }

    /// `None` where the rays are whole. Fails where they are given in two ways.
    ///
    /// # Safety
    /// Its series must be as the header describes them.
    pub unsafe fn rays_apart<M: Memory>(&self) -> Result<Option<RayArrays<M>>, Failure> {
        let RaykilnQuery { count, ref origins, ref directions, ref targets, ref tmin, ref tmax, .. } = *self;
        let wholes = usize::from(!self.rays.is_null()) + usize::from(!self.rays64.is_null());
        let has_range = tmin.is_given() || tmax.is_given();
        let is_apart = has_range
            || [origins, directions, targets, &self.poses, &self.environment, &self.ignore_body]
                .iter()
                .any(|series| series.is_given());
        let fault = match () {
            _ if wholes > 1 => "a query takes only one of rays and rays64",
            _ if !is_apart => return Ok(None),
            _ if wholes > 0 => {
                "a query with rays or rays64 takes no origins, directions, targets, tmin, tmax, poses or ids"
            }
            _ if self.poses.is_given() && targets.is_given() => "a query with poses takes no targets",
            _ if count > 0 && !origins.is_given() && !self.poses.is_given() => "origins is null",
            _ if self.is_of_points() && targets.is_given() => "a query of points takes no targets",
            _ if count > 0 && directions.is_given() == targets.is_given() && !self.is_of_points() => {
                "origins need exactly one of directions and targets"
            }
            // SAFETY: as the caller promised.
            _ => return unsafe { self.arrays() }.map(Some),
        };
        Err(Failure::argument(fault.into()))
    }

    unsafe fn arrays<M: Memory>(&self) -> Result<RayArrays<M>, Failure> {
        let count = self.count;
        // SAFETY: as the caller promised.
        let read = |series: &RaykilnSeries, lanes, name| unsafe { series.read::<M>(count, lanes, name) };
        let given = |series: &RaykilnSeries, lanes, name| {
            series.is_given().then(|| read(series, lanes, name)).transpose()
        };
        let arrays = if self.poses.is_given() {
            // SAFETY: as the caller promised.
            let poses = unsafe { self.poses.poses(self.pose_form, count, "poses") }?;
            RayArrays::posed(
                count,
                poses,
                given(&self.origins, 3, "origins")?,
                read(&self.directions, 3, "directions")?,
            )
            .in_rows(self.row_length.try_into().unwrap_or(0))
        } else if self.targets.is_given() {
            RayArrays::between(count, read(&self.origins, 3, "origins")?, read(&self.targets, 3, "targets")?)
        } else if self.is_of_points() && !self.directions.is_given() {
            RayArrays::points(count, read(&self.origins, 3, "origins")?)
        } else {
            RayArrays::new(
                count,
                read(&self.origins, 3, "origins")?,
                read(&self.directions, 3, "directions")?,
            )
        };
        let arrays = given(&self.tmin, 1, "tmin")?.into_iter().fold(arrays, RayArrays::tmin);
        let arrays = given(&self.tmax, 1, "tmax")?.into_iter().fold(arrays, RayArrays::tmax);
        let arrays =
            given(&self.environment, 1, "environment")?.into_iter().fold(arrays, RayArrays::environment);
        Ok(given(&self.ignore_body, 1, "ignore_body")?.into_iter().fold(arrays, RayArrays::ignore_body))
    }

    /// How many elements each output has.
    pub fn elements(&self, kind: Kind) -> usize {
        if kind == Kind::All { self.room } else { self.count.saturating_mul(kind.places()) }
    }

    /// All of its outputs, checked.
    ///
    /// # Safety
    /// `outputs` and their names must be as the header describes them.
    pub unsafe fn columns(&self, kind: Kind) -> Result<Vec<Column>, Failure> {
        let usual = [
            Column { field: Field::Hit, array: self.hits.cast() },
            Column { field: Field::Normal, array: self.normals.cast() },
            Column { field: Field::Occluded, array: self.occluded.cast() },
        ];
        let mut columns = Vec::from_iter(usual.into_iter().filter(|column| !column.array.is_null()));
        let needs_usual = self.count > 0 && self.output_count == 0 && kind != Kind::All;
        if needs_usual && self.hits.is_null() == self.occluded.is_null() {
            return Err(Failure::argument(
                "a query takes outputs, or exactly one of hits and occluded".into(),
            ));
        }
        let mut taken = Vec::from_iter(columns.iter().map(|column| column.field));
        // SAFETY: as the caller promised.
        for output in unsafe { array(self.outputs, self.output_count, "outputs") }? {
            // SAFETY: as above.
            columns.push(unsafe { output.column(kind, self.is_f64(), &mut taken) }?);
        }
        columns.iter().try_for_each(|column| column.check(self.elements(kind)).map(drop))?;
        Ok(columns)
    }
}
