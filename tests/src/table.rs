//! The fields of any query, however it was answered.

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_collect_to_vec};
use raykiln_loader::{Field, Kind, Query, RaySource, Tracer};

/// An array for each field.
#[derive(Debug, PartialEq)]
pub struct Table {
    /// In words, so that each is aligned for its type.
    arrays: Vec<(Field, Vec<u64>)>,
    rows: usize,
    /// For all hits, where each ray's begin.
    pub splits: Vec<u64>,
    /// How many rays were counted as invalid.
    pub invalid_rays: u64,
}

impl Table {
    /// Filled with what no back end writes, so that a place left unwritten shows.
    pub fn unwritten(fields: &[Field], rows: usize) -> Table {
        let array = |&field: &Field| (field, vec![0xabab_abab_abab_abab; (rows * field.bytes()).div_ceil(8)]);
        Table { arrays: fields.iter().map(array).collect(), rows, splits: Vec::new(), invalid_rays: 0 }
    }

    /// Asks a tracer.
    pub fn of(tracer: &Tracer, kind: Kind, rays: RaySource, fields: &[Field]) -> Table {
        if kind == Kind::All {
            let hits = tracer.all_hits(rays, fields).unwrap();
            let mut table = Table::unwritten(fields, hits.len());
            table.each().for_each(|(field, array)| array.copy_from_slice(hits.field(field).unwrap()));
            return Table { splits: hits.splits().into(), invalid_rays: hits.invalid_rays(), ..table };
        }
        let mut table = Table::unwritten(fields, rays.count() * kind.places());
        let query =
            table.each().fold(Query::new(kind, rays), |query, (field, array)| query.field(field, array));
        table.invalid_rays = tracer.trace(query).unwrap().invalid_rays;
        table
    }

    /// Each field with its bytes.
    pub fn each(&mut self) -> impl Iterator<Item = (Field, &mut [u8])> {
        let rows = self.rows;
        self.arrays
            .iter_mut()
            .map(move |(field, words)| (*field, &mut cast_slice_mut(words)[..rows * field.bytes()]))
    }

    /// One field of each row.
    pub fn get<T: Pod>(&self, field: Field) -> Vec<T> {
        let (_, words) = self.arrays.iter().find(|(own, _)| *own == field).unwrap();
        pod_collect_to_vec(&cast_slice::<u64, u8>(words)[..self.rows * field.bytes()])
    }

    /// The same, for each ray of all hits.
    pub fn by_ray<T: Pod>(&self, field: Field) -> Vec<Vec<T>> {
        let all = self.get(field);
        self.splits.array_windows().map(|&[first, end]| all[first as usize..end as usize].to_vec()).collect()
    }

    /// Panics unless `other` has the same bits.
    #[track_caller]
    pub fn assert_identical(&self, other: &Table) {
        assert_eq!((self.rows, self.invalid_rays), (other.rows, other.invalid_rays));
        assert!(self.splits == other.splits);
        for &(field, _) in &self.arrays {
            let [ours, theirs] = [self, other].map(|table| table.get::<u8>(field));
            let mut rows = ours.chunks(field.bytes()).zip(theirs.chunks(field.bytes())).enumerate();
            assert_eq!(rows.find(|(_, (ours, theirs))| ours != theirs), None, "{field:?}");
        }
    }
}
