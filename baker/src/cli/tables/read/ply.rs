//! The vertices of a PLY file, as rows.

use std::io::{BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::cli::tables::error::Fault;
use crate::cli::tables::schema::Schema;
use crate::import::PlyPoints;

pub struct PlyRows {
    pub points: PlyPoints<BufReader<Box<dyn Read + Send>>>,
    pub is_f32: bool,
    schema: &'static Schema,
    /// For each of its columns, the property.
    properties: Vec<Option<usize>>,
}

impl PlyRows {
    pub fn new(input: impl Read + Send + 'static, schema: &'static Schema) -> Result<PlyRows, Fault> {
        let unmarked: Box<dyn Read + Send> =
            Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(input));
        let points = PlyPoints::new(BufReader::with_capacity(1 << 16, unmarked), Path::new(""))?;
        if let Some(&name) = schema.required.iter().find(|name| points.column(name).is_none()) {
            return Err(Fault::MissingProperty { name, schema });
        }
        let columns = Vec::from_iter(schema.names().map(|name| points.column(name)));
        let is_f32 = columns.iter().flatten().all(|&(_, is_f32)| is_f32);
        let properties = columns.into_iter().map(|column| Some(column?.0)).collect();
        Ok(PlyRows { points, is_f32, schema, properties })
    }

    pub fn read(&mut self, at_most: usize, mut visit: impl FnMut(&[f64])) -> Result<(), Fault> {
        let mut row = self.schema.default_row();
        for _ in 0..at_most {
            let Some(own) = self.points.next_row()? else { break };
            row.iter_mut()
                .zip(&self.properties)
                .for_each(|(cell, property)| *cell = property.map_or(*cell, |at| own[at]));
            visit(&row);
        }
        Ok(())
    }
}
