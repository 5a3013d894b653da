//! Writes what observers see: an array of distances, a row for each view that also names what blocks it, or a point cloud.

use std::io::{self, Write};

use raykiln_cache_format::PendingFile;
use raykiln_loader::{Bundle, Catalog, Sight};

use super::cloud::SeenPoints;
use crate::cli::destinations::Table;
use crate::cli::output::without_controls;
use crate::cli::tables::{CsvWriter, Format, write_array_header};

const COLUMNS: [&str; 7] = ["observer", "azimuth", "elevation", "distance", "instance", "node", "node_name"];

pub enum ViewWriter {
    Array(PendingFile),
    Rows(Box<Rows>),
    Cloud(Box<SeenPoints>),
}

pub struct Rows {
    csv: CsvWriter<PendingFile>,
    /// Each direction's two cells.
    angles: Vec<[String; 2]>,
    catalog: Catalog,
    /// The node and its name, for each instance that has been seen.
    nodes: foldhash::HashMap<u32, (i64, String)>,
    observers_written: usize,
}

impl ViewWriter {
    pub fn new(
        table: Table,
        sight: &Sight,
        observers: usize,
        (bundle, catalog): (&Bundle, Catalog),
    ) -> io::Result<Self> {
        let Table { mut file, format } = table;
        if format == Format::Ply {
            return Ok(Self::Cloud(Box::new(SeenPoints::new(file, sight, (bundle, catalog))?)));
        } else if format == Format::Npy {
            write_array_header(&mut file, "<f4", &[observers as u64, sight.directions.into()])?;
            return Ok(Self::Array(file));
        }
        let cells = |direction| sight.angles(direction).map(|angle| (angle as f32).to_string());
        let (csv, angles) = (CsvWriter::new(file, COLUMNS)?, (0..sight.directions).map(cells).collect());
        let rows = Rows { csv, angles, catalog, nodes: Default::default(), observers_written: 0 };
        Ok(Self::Rows(Box::new(rows)))
    }

    pub fn names_blockers(&self) -> bool {
        !matches!(self, Self::Array(_))
    }

    /// Appends whole observers.
    pub fn write(&mut self, observers: &[[f64; 3]], distances: &[f32], blockers: &[u32]) -> io::Result<()> {
        match self {
            Self::Array(file) => file.write_all(bytemuck::cast_slice(distances)),
            Self::Rows(rows) => rows.append(distances, blockers),
            Self::Cloud(cloud) => cloud.append(observers, distances, blockers),
        }
    }

    pub fn finish(self) -> io::Result<PendingFile> {
        match self {
            Self::Array(file) => Ok(file),
            Self::Rows(rows) => rows.csv.finish(),
            Self::Cloud(cloud) => cloud.finish(),
        }
    }
}

impl Rows {
    fn append(&mut self, distances: &[f32], blockers: &[u32]) -> io::Result<()> {
        let each = self.angles.len();
        for (distances, blockers) in distances.chunks(each).zip(blockers.chunks(each)) {
            let views = self.angles.iter().zip(distances).zip(blockers);
            for (([azimuth, elevation], &distance), &blocker) in views {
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
