//! Writes what observers see: an array of distances, or a row for each view that also names what blocks it.

use std::io::{self, Write};
use std::path::PathBuf;

use raykiln_cache_format::PendingFile;
use raykiln_loader::{Catalog, Sight};

use crate::destinations::Table;
use crate::output::{cannot_write, without_controls};
use crate::tables::{CsvWriter, Format, write_array_header};

const COLUMNS: [&str; 7] = ["observer", "azimuth", "elevation", "distance", "instance", "node", "node_name"];

pub struct ViewWriter {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Array(PendingFile),
    Rows(Box<Rows>),
}

struct Rows {
    csv: CsvWriter<PendingFile>,
    /// Each direction's two cells.
    angles: Vec<[String; 2]>,
    catalog: Catalog,
    /// The node and its name, for each instance that has been seen.
    nodes: foldhash::HashMap<u32, (i64, String)>,
    observers_written: usize,
}

impl ViewWriter {
    pub fn new(table: Table, sight: &Sight, observers: usize, catalog: Catalog) -> anyhow::Result<Self> {
        let (path, mut file) = (table.file.path().to_owned(), table.file);
        let sink = match table.format {
            Format::Npy => write_array_header(&mut file, "<f4", &[observers as u64, sight.directions.into()])
                .map(|()| Sink::Array(file)),
            Format::Csv => CsvWriter::new(file, COLUMNS).map(|csv| {
                let cells = |direction| sight.angles(direction).map(|angle| (angle as f32).to_string());
                let angles = (0..sight.directions).map(cells).collect();
                Sink::Rows(Box::new(Rows {
                    csv,
                    angles,
                    catalog,
                    nodes: Default::default(),
                    observers_written: 0,
                }))
            }),
        };
        Ok(ViewWriter { sink: sink.map_err(cannot_write(&path))?, path })
    }

    pub fn names_blockers(&self) -> bool {
        matches!(self.sink, Sink::Rows(_))
    }

    /// Appends whole observers.
    pub fn write(&mut self, distances: &[f32], blockers: &[u32]) -> anyhow::Result<()> {
        match &mut self.sink {
            Sink::Array(file) => file.write_all(bytemuck::cast_slice(distances)),
            Sink::Rows(rows) => rows.append(distances, blockers),
        }
        .map_err(cannot_write(&self.path))
    }

    pub fn finish(self) -> anyhow::Result<PendingFile> {
        match self.sink {
            Sink::Array(file) => Ok(file),
            Sink::Rows(rows) => rows.csv.finish().map_err(cannot_write(&self.path)),
        }
    }
}

impl Rows {
    fn append(&mut self, distances: &[f32], blockers: &[u32]) -> io::Result<()> {
        let each = self.angles.len();
        for (distances, blockers) in distances.chunks(each).zip(blockers.chunks(each)) {
            for (([azimuth, elevation], &distance), &blocker) in
                self.angles.iter().zip(distances).zip(blockers)
            {
                let (node, name) = self.nodes.entry(blocker).or_insert_with(|| {
                    let (node, name) =
                        self.catalog.instance(blocker).map_or((None, ""), |it| (it.gltf_node, it.name));
                    (node.map_or(-1, i64::from), without_controls(name, &[]))
                });
                self.csv.integer(self.observers_written).plain(azimuth).plain(elevation).float(distance);
                self.csv.integer(blocker.cast_signed()).integer(*node).name(name).end_row()?;
            }
            self.observers_written += 1;
        }
        Ok(())
    }
}
