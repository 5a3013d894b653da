//! Answers queries.

use std::fmt;
use std::slice::from_ref;
use std::sync::Arc;

use super::room::room;
use super::subject::Subject;
use crate::backend::Answering;
use crate::query::{check_fields, check_source};
use crate::{
    AllHits, Backend, Bundle, Counters, Error, Field, Filter, FilterBuilder, Hit, Kind, Outcome, Pattern,
    Poses, Query, Ray, Ray64, RayArrays, RaySource, Report, Series,
};

/// Traces rays through one bundle, or through the [`World`](crate::World) that it is part of. Any number of threads may
/// use it at once, and clones share all that it has.
#[derive(Clone)]
pub struct Tracer {
    pub(crate) subject: Subject,
    pub(crate) backend: Arc<dyn Answering>,
    pub(crate) report: Arc<Report>,
    pub(crate) filter: Option<Filter>,
}

impl Tracer {
    /// The back end in use.
    pub fn backend(&self) -> Backend {
        self.report.backend
    }

    /// What starting it did, and how long each step took.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// How much it has compiled and built. Once it is [prepared](Tracer::prepare), no query or launch adds to this.
    pub fn counters(&self) -> Counters {
        self.backend.counters()
    }

    /// Does now what filters, counts, lists of hits, points and fields would do when first used: a GPU loads their kernels and
    /// tables. It also uploads this tracer's filter. Winding numbers alone are left to their first query, as their clusters take
    /// about as long to make as a bake.
    pub fn prepare(&self) -> Result<(), Error> {
        self.subject.while_unchanged(|| self.backend.prepare(self.filter.as_ref()))
    }

    /// Begins a filter for its bundle or its world.
    pub fn filter(&self) -> FilterBuilder<'_> {
        FilterBuilder::new(self.subject.scope())
    }

    /// The same tracer, but that all of its calls pass through what `filter` ignores, and nothing else. It shares
    /// everything with this one, so it takes no time to make.
    pub fn filtered(&self, filter: &Filter) -> Result<Tracer, Error> {
        self.subject.check_filter(filter)?;
        Ok(Tracer { filter: Some(filter.clone()), ..self.clone() })
    }

    /// The same tracer, but on the `cpu` back end, which answers a few rays sooner than a GPU can. It shares the
    /// bundle and the filter with this one, so it takes no time to make. A world stays where its poses are.
    pub fn on_cpu(&self) -> Tracer {
        let Subject::Bundle(cpu) = &self.subject else { return self.clone() };
        let report = Arc::new(Report { backend: Backend::Cpu, ..Report::default() });
        Tracer { backend: cpu.clone(), report, ..self.clone() }
    }

    /// Where each ray first meets the scene.
    pub fn closest_hits(&self, rays: &[Ray]) -> Result<Vec<Hit>, Error> {
        self.hits_of(Kind::Closest, rays.into())
    }

    /// The same for rays in `f64`.
    pub fn closest_hits64(&self, rays: &[Ray64]) -> Result<Vec<Hit>, Error> {
        self.hits_of(Kind::Closest, rays.into())
    }

    /// Whether each ray meets anything.
    pub fn occluded(&self, rays: &[Ray]) -> Result<Vec<bool>, Error> {
        self.flags_of(rays.into())
    }

    /// The same for rays in `f64`.
    pub fn occluded64(&self, rays: &[Ray64]) -> Result<Vec<bool>, Error> {
        self.flags_of(rays.into())
    }

    /// Whether nothing lies between each point and the other. A surface that either lies on does not count. Both are
    /// slices of `[f32; 3]` or `[f64; 3]`, and one of them may have a single point. False where one is not finite.
    pub fn visible<'a, P>(&self, points: &'a [[P; 3]], others: &'a [[P; 3]]) -> Result<Vec<bool>, Error>
    where
        &'a [[P; 3]]: Into<Series<&'a [u8]>>,
    {
        let count = match (points.len(), others.len()) {
            (count, 1) | (1, count) => count,
            (count, other) if count == other => count,
            (count, other) => {
                return Err(Error::BadQuery(format!("{count} points have {other} others to see")));
            }
        };
        let mut visible = room(count)?;
        self.trace(Query::visible(&RayArrays::between(count, points, others), &mut visible))?;
        Ok(visible)
    }

    /// Where each ray of a pattern first meets the scene, from one pose after another. For other fields and kinds of
    /// query, take [`Pattern::under`]. In a world, one environment after another has as many of the poses,
    /// and a [`Hit`] does not say its body: ask for [`Field::Body`].
    pub fn scan<'a>(
        &self,
        pattern: &'a Pattern,
        poses: impl Into<Poses<&'a [u8]>>,
    ) -> Result<Vec<Hit>, Error> {
        let mut rays = pattern.under(poses);
        let Subject::World { environments: count @ 2.., .. } = self.subject else {
            return self.hits_of(Kind::Closest, (&rays).into());
        };
        let (poses, environments) =
            (rays.count() / pattern.directions.len().max(1), Vec::from_iter(0..count));
        if !poses.is_multiple_of(count as usize) {
            return Err(Error::BadQuery(format!(
                "{poses} poses cannot be shared out among {count} environments"
            )));
        }
        let each = rays.count() / count as usize;
        rays = rays.environment(Series::from(&environments[..]).repeat(each));
        self.hits_of(Kind::Closest, (&rays).into())
    }

    /// How many surfaces each ray crosses. The rays are as for [`Query::new`].
    pub fn count_hits<'a>(&self, rays: impl Into<RaySource<'a>>) -> Result<Vec<u32>, Error> {
        let rays = rays.into();
        let mut counts = room::<u32>(rays.count())?;
        self.trace(Query::new(Kind::Count, rays).field(Field::Count, &mut counts))?;
        Ok(counts)
    }

    /// The part of the light that all of each ray's crossings let through, from 0 to 1.
    pub fn transmittance<'a>(&self, rays: impl Into<RaySource<'a>>) -> Result<Vec<f32>, Error> {
        let rays = rays.into();
        let mut shares = room::<f32>(rays.count())?;
        self.trace(Query::new(Kind::Transmittance, rays).field(Field::Transmittance, &mut shares))?;
        Ok(shares)
    }

    /// For one ray after another, the first `count` of those crossings, and misses where there are too few.
    pub fn first_hits<'a>(&self, rays: impl Into<RaySource<'a>>, count: u32) -> Result<Vec<Hit>, Error> {
        self.hits_of(Kind::First(count), rays.into())
    }

    /// These fields of all of those crossings.
    pub fn all_hits<'a>(&self, rays: impl Into<RaySource<'a>>, fields: &[Field]) -> Result<AllHits, Error> {
        let (rays, fields) = (rays.into(), fields.iter().copied().collect());
        check_fields(Kind::All, fields)?;
        check_source(Kind::All, &rays)?;
        self.subject.check_ids(rays.has_ids())?;
        self.subject.while_unchanged(|| self.backend.list_all(&rays, fields, self.filter.as_ref()))
    }

    fn hits_of(&self, kind: Kind, rays: RaySource) -> Result<Vec<Hit>, Error> {
        let mut hits = room(rays.count().saturating_mul(kind.places()))?;
        self.trace(Query::new(kind, rays).field::<Hit>(Field::Hit, &mut hits))?;
        Ok(hits)
    }

    fn flags_of(&self, rays: RaySource) -> Result<Vec<bool>, Error> {
        let mut occluded = room(rays.count())?;
        self.trace(Query::any(rays, &mut occluded))?;
        Ok(occluded)
    }

    /// Answers a query into the caller's own memory.
    pub fn trace(&self, mut query: Query) -> Result<Outcome, Error> {
        query.check()?;
        self.subject.check_ids(query.source.has_ids())?;
        let rays = Some(query.run.len() as u64);
        Ok(Outcome {
            invalid_rays: self
                .subject
                .while_unchanged(|| self.backend.answer(query, self.filter.as_ref()))?,
            rays,
        })
    }

    /// Where one ray first meets the scene. One ray is too little for a GPU, so on every back end this thread
    /// traces it, as `cpu` does. In a world it is a query like any other, of the first environment.
    ///
    /// # Panics
    /// Where that query fails, as when the world's GPU has.
    pub fn closest_hit(&self, ray: &Ray) -> Hit {
        match &self.subject {
            Subject::Bundle(cpu) => cpu.instructions.closest_hit(&cpu.scene(self.filter.as_ref()), ray),
            Subject::World { .. } => alone_in_world(ray, |rays| self.hits_of(Kind::Closest, rays)),
        }
    }

    /// Whether one ray meets anything. The rest is as for [`Tracer::closest_hit`].
    pub fn is_occluded(&self, ray: &Ray) -> bool {
        match &self.subject {
            Subject::Bundle(cpu) => cpu.instructions.is_occluded(&cpu.scene(self.filter.as_ref()), ray),
            Subject::World { .. } => alone_in_world(ray, |rays| self.flags_of(rays)),
        }
    }
}

fn alone_in_world<T: Copy>(ray: &Ray, ask: impl FnOnce(RaySource) -> Result<Vec<T>, Error>) -> T {
    let rays = RayArrays::new(1, from_ref(&ray.origin), from_ref(&ray.direction)).within(ray.tmin, ray.tmax);
    ask((&rays.environment(&[0u32][..])).into()).unwrap_or_else(|error| panic!("{error}"))[0]
}

impl fmt::Debug for Tracer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tracer").field("report", &self.report).finish_non_exhaustive()
    }
}

const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Tracer>();
    is_shareable::<Bundle>();
    is_shareable::<Filter>();
};
