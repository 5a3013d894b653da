//! The scene's vertices as observers, and a file of where observers are.

use std::io::{self, Write};

use anyhow::ensure;
use glam::{DVec3, DVec4, Vec3};
use raykiln_cache_format::PendingFile;
use raykiln_loader::{Bundle, Triangles};

use crate::destinations::Table;
use crate::tables::{CsvWriter, Format, write_array_header};

/// For one instance after another, its distinct vertices in the order that its triangles first use them.
pub fn vertices(bundle: &Bundle) -> anyhow::Result<Vec<[f64; 3]>> {
    let distinct = |mesh: &Triangles| {
        let mut seen = foldhash::HashSet::default();
        let is_new = |&vertex: &Vec3| seen.insert((vertex + 0.0).to_array().map(f32::to_bits));
        let used = mesh.indices.as_flattened().iter().map(|&index| Vec3::from(mesh.vertices[index as usize]));
        Vec::from_iter(used.filter(|vertex| vertex.is_finite()).filter(is_new))
    };
    let catalog = bundle.catalog()?;
    let meshes = Vec::from_iter(bundle.mesh_triangles()?.iter().map(|mesh| distinct(mesh)));
    let mut points = Vec::new();
    for instance in (0..).map_while(|index| catalog.instance(index)) {
        let own = meshes.get(instance.mesh as usize).map_or(&[][..], |own| own);
        ensure!(points.try_reserve(own.len()).is_ok(), "the scene places more vertices than fit in memory");
        let place = |vertex: &Vec3| {
            DVec3::from(instance.transform.map(|row| DVec4::from(row).dot(vertex.as_dvec3().extend(1.0))))
        };
        points.extend(own.iter().map(|vertex| (place(vertex) + DVec3::from(bundle.origin())).to_array()));
    }
    Ok(points)
}

pub fn write(Table { mut file, format }: Table, points: &[[f64; 3]]) -> io::Result<PendingFile> {
    match format {
        Format::Csv => {
            let mut csv = CsvWriter::new(file, ["x", "y", "z"])?;
            for point in points {
                point.iter().fold(&mut csv, |csv, x| csv.plain(&x.to_string())).end_row()?;
            }
            csv.finish()
        }
        Format::Npy => {
            write_array_header(&mut file, "<f8", &[points.len() as u64, 3])?;
            file.write_all(bytemuck::cast_slice(points)).map(|()| file)
        }
    }
}
