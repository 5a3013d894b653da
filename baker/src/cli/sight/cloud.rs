//! Writes what observers see as a point for each view that is blocked.

use std::io;

use bytemuck::bytes_of;
use glam::{DMat3, DVec3};
use raykiln_cache_format::PendingFile;
use raykiln_loader::{Bundle, Catalog, Scalar, Sight};

use crate::cli::tables::{CloudWriter, is_far};

const COLUMNS: [(&str, Scalar); 6] = [
    ("observer", Scalar::Integer),
    ("azimuth", Scalar::Float),
    ("elevation", Scalar::Float),
    ("distance", Scalar::Float),
    ("instance", Scalar::Integer),
    ("node", Scalar::Integer),
];

pub struct SeenPoints {
    // Dropped before `file`, since Windows keeps a file that is open.
    cloud: CloudWriter,
    file: PendingFile,
    /// Each with its two angles.
    directions: Vec<(DVec3, [f32; 2])>,
    /// From an observer as the tracer has it, to its eye in the scene.
    to_eye: DVec3,
    catalog: Catalog,
    observers_written: u32,
}

impl SeenPoints {
    pub fn new(file: PendingFile, sight: &Sight, (bundle, catalog): (&Bundle, Catalog)) -> io::Result<Self> {
        let axes = DMat3::from_cols_array_2d(&sight.axes());
        let direction = |index| {
            let angles = sight.angles(index);
            let [(across, along), (rise, level)] = angles.map(|angle| angle.to_radians().sin_cos());
            (axes * DVec3::new(level * along, level * across, rise), angles.map(|angle| angle as f32))
        };
        Ok(SeenPoints {
            cloud: CloudWriter::new(file.file().try_clone()?, is_far(bundle), &COLUMNS)?,
            file,
            directions: (0..sight.directions).map(direction).collect(),
            to_eye: DVec3::from(bundle.origin()) + axes.z_axis * f64::from(sight.height),
            catalog,
            observers_written: 0,
        })
    }

    pub fn append(&mut self, observers: &[[f64; 3]], distances: &[f32], blockers: &[u32]) -> io::Result<()> {
        let mut views = distances.iter().zip(blockers);
        for &observer in observers {
            let own = self.directions.iter().zip(&mut views);
            for ((direction, angles), (distance, &blocker)) in
                own.filter(|(_, (distance, _))| distance.is_finite())
            {
                let node = self.catalog.instance(blocker).and_then(|it| it.gltf_node).unwrap_or(u32::MAX);
                let point = DVec3::from(observer) + self.to_eye + *direction * f64::from(*distance);
                self.cloud.push(
                    point,
                    &[
                        bytes_of(&self.observers_written),
                        bytes_of(angles),
                        bytes_of(distance),
                        bytes_of(&[blocker, node]),
                    ],
                )?;
            }
            self.observers_written += 1;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<PendingFile> {
        self.cloud.finish().map(|()| self.file)
    }
}
