//! Everything that a back end says about a batch of rays.

use raykiln_loader::{Field, Hit, Kind, Query, Ray, RaySource, Tracer};

use crate::table::Table;

/// The results of every kind of query.
#[derive(Debug)]
pub struct Answers {
    /// For each ray.
    pub hits: Vec<Hit>,
    /// For each ray.
    pub normals: Vec<[f32; 3]>,
    /// For each ray.
    pub occluded: Vec<bool>,
    /// How many rays were counted as invalid.
    pub invalid_rays: u64,
}

impl Answers {
    /// Outputs filled with what no back end writes, so that one left unwritten shows.
    fn unwritten(count: usize) -> Answers {
        let hit = Hit { t: f32::NAN, instance: 0xdead_beef, ..Hit::MISS };
        Answers {
            hits: vec![hit; count],
            normals: vec![[f32::NAN; 3]; count],
            occluded: vec![true; count],
            invalid_rays: 0,
        }
    }

    /// Asks a tracer.
    pub fn of(tracer: &Tracer, rays: &[Ray]) -> Answers {
        Answers::of_source(tracer, rays.into())
    }

    /// The same for any rays.
    pub fn of_source(tracer: &Tracer, rays: RaySource) -> Answers {
        let mut answers = Answers::unwritten(rays.count());
        let closest = Query::closest(rays).field(Field::Hit, &mut answers.hits).normals(&mut answers.normals);
        let closest = tracer.trace(closest).unwrap();
        assert_eq!(tracer.trace(Query::any(rays, &mut answers.occluded)).unwrap(), closest);
        Answers { invalid_rays: closest.invalid_rays, ..answers }
    }

    /// Asks whatever gives tables.
    pub fn of_tables(ask: impl Fn(Kind, &[Field]) -> Table) -> Answers {
        let closest = ask(Kind::Closest, &[Field::Hit, Field::Normal]);
        let occluded = ask(Kind::Any, &[Field::Occluded]).get::<u8>(Field::Occluded);
        Answers {
            hits: closest.get(Field::Hit),
            normals: closest.get(Field::Normal),
            occluded: occluded.into_iter().map(|flag| flag.try_into().unwrap()).collect(),
            invalid_rays: closest.invalid_rays,
        }
    }

    /// Panics unless `other` has the same bits.
    pub fn assert_identical(&self, other: &Answers) {
        assert_eq!((self.hits.len(), self.invalid_rays), (other.hits.len(), other.invalid_rays));
        for index in 0..self.hits.len() {
            let [ours, theirs] = [self, other]
                .map(|answers| (answers.hits[index], answers.normals[index], answers.occluded[index]));
            let bits = |(hit, normal, occluded): (Hit, [f32; 3], bool)| {
                (bytemuck::cast::<_, [u32; 5]>(hit), normal.map(f32::to_bits), occluded)
            };
            assert!(bits(ours) == bits(theirs), "ray {index}: {ours:?} against {theirs:?}");
        }
    }
}
