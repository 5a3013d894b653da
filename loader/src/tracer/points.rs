//! Answers queries about points.

use super::room::room;
use crate::{ClosestPoint, Error, Field, Kind, Points, Query, Tracer};

impl Tracer {
    /// The nearest point of any surface to each, if one is within `max_distance`. For other fields, take a [`Query`] of
    /// [`Kind::Nearest`].
    ///
    /// ```
    /// # use raykiln_loader::{Bundle, Cache, Tracer};
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let cube = Tracer::builder().cache(Cache::open(folder.path())).build(&Bundle::open("../tests/golden/0.1/cube.rkb")?)?;
    /// let points = [[0.5, 3.0, 0.0], [0.0, 0.75, 0.0]];
    /// assert_eq!(cube.closest_points(&points, f32::INFINITY)?[0].position, [0.5, 1.0, 0.0]);
    /// assert_eq!(cube.signed_distance(&points, f32::INFINITY)?, [2.0, -0.25]);
    /// # Ok::<(), raykiln_loader::Error>(())
    /// ```
    pub fn closest_points<'a>(
        &self,
        points: impl Into<Points<'a>>,
        max_distance: f32,
    ) -> Result<Vec<ClosestPoint>, Error> {
        let points = points.into().0.within(0.0, max_distance);
        let (mut hits, mut positions) = (room(points.count())?, room(points.count())?);
        let mut bodies = room(points.count())?;
        self.trace(
            Query::new(Kind::Nearest, &points)
                .field(Field::Hit, &mut hits)
                .field(Field::Position64, &mut positions)
                .field(Field::Body, &mut bodies),
        )?;
        let all = hits.into_iter().zip(positions).zip(bodies);
        Ok(all.map(|((hit, position), body)| ClosestPoint { hit, position, body }).collect())
    }

    /// That distance, negative where the point is [inside](Tracer::contains).
    pub fn signed_distance<'a>(
        &self,
        points: impl Into<Points<'a>>,
        max_distance: f32,
    ) -> Result<Vec<f32>, Error> {
        self.numbers_of(
            Points(points.into().0.within(0.0, max_distance)),
            Kind::Nearest,
            Field::SignedDistance,
        )
    }

    /// It is 1 within a closed mesh, 0 outside, and changes smoothly across a hole.
    pub fn winding_number<'a>(&self, points: impl Into<Points<'a>>) -> Result<Vec<f32>, Error> {
        self.numbers_of(points.into(), Kind::Winding, Field::WindingNumber)
    }

    /// Whether that is further from 0 than a half.
    pub fn contains<'a>(&self, points: impl Into<Points<'a>>) -> Result<Vec<bool>, Error> {
        let Points(points) = points.into();
        let mut inside = room::<u8>(points.count())?;
        self.trace(Query::new(Kind::Winding, &points).field(Field::Inside, &mut inside))?;
        Ok(inside.into_iter().map(|flag| flag != 0).collect())
    }

    fn numbers_of(&self, Points(points): Points, kind: Kind, field: Field) -> Result<Vec<f32>, Error> {
        let mut numbers = room(points.count())?;
        self.trace(Query::new(kind, &points).field(field, &mut numbers))?;
        Ok(numbers)
    }
}
