//! Writes the fields of a query to a table.

use std::path::Path;

use bytemuck::cast_slice;
use raykiln_loader::{Field, GltfIds, Scalar};

use super::error::TableError;
use super::write::TableWriter;

/// The columns that follow those of [`Field::Hit`].
const GLTF_IDS: [(&str, Scalar); 5] = [
    ("node", Scalar::Integer),
    ("mesh", Scalar::Integer),
    ("primitive", Scalar::Integer),
    ("material", Scalar::Integer),
    ("primitive_triangle", Scalar::Integer),
];

/// Streams results into a `.npy` or `.csv` file, which appears whole or not at all.
pub struct HitWriter {
    table: TableWriter,
    fields: Vec<Field>,
}

impl HitWriter {
    /// Starts a temporary file beside `path`, which is left as it is until [`finish`](Self::finish).
    pub fn create(path: &Path, fields: &[Field]) -> Result<Self, TableError> {
        let columns = |&field: &Field| [field.columns(), if field == Field::Hit { &GLTF_IDS } else { &[] }];
        let columns = Vec::from_iter(fields.iter().flat_map(columns)).concat();
        Ok(Self { table: TableWriter::create(path, &columns)?, fields: fields.to_vec() })
    }

    /// Appends a row for each ray, from an array for each field. A hit needs its `ids`; any that it lacks is -1.
    pub fn write(&mut self, arrays: &[&[u8]], ids: &[Option<GltfIds>]) -> Result<(), TableError> {
        let ids = Vec::from_iter(ids.iter().copied().map(gltf_columns));
        let mut pieces = Vec::new();
        for (&field, &array) in self.fields.iter().zip(arrays) {
            pieces.push((array, field.bytes()));
            pieces.extend((field == Field::Hit).then(|| (cast_slice(&ids), size_of::<[u32; 5]>())));
        }
        let rays = arrays[0].len() / self.fields[0].bytes();
        assert!(pieces.iter().all(|(array, size)| array.len() == rays * size), "one of each for each ray");
        let row = |ray: usize| pieces.iter().map(move |&(array, size)| &array[ray * size..][..size]);
        (0..rays).try_for_each(|ray| self.table.write_row(row(ray)))
    }

    /// Puts the file in place. A writer that is dropped instead leaves nothing behind.
    pub fn finish(self) -> Result<(), TableError> {
        self.table.finish()
    }
}

fn gltf_columns(ids: Option<GltfIds>) -> [u32; 5] {
    ids.map_or([u32::MAX; 5], |GltfIds { node, mesh, primitive, material, primitive_triangle, .. }| {
        [node, mesh, primitive, material.unwrap_or(u32::MAX), primitive_triangle]
    })
}
