//! Writes points with properties, as binary PLY.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use bytemuck::{bytes_of, pod_read_unaligned};
use glam::{DVec3, Vec3};
use raykiln_loader::{Bundle, Field, Scalar};

use crate::view::to_srgb;

/// From this far out `f32` has steps of half a millimetre, and from this many of a scene's sizes, steps that show.
const FAR: (f64, f64) = (4096.0, 256.0);

/// Whether `f32` is too coarse for the points of a scene.
pub fn is_far(bundle: &Bundle) -> bool {
    let [low, high] =
        bundle.bounds().unwrap_or_default().map(|end| DVec3::from(end) + DVec3::from(bundle.origin()));
    low.abs().max(high.abs()).max_element() > FAR.0.min(FAR.1 * (high - low).max_element())
}

pub struct CloudWriter {
    file: BufWriter<File>,
    is_far: bool,
    /// The header's lines for them.
    properties: String,
    count: u64,
}

impl CloudWriter {
    /// `columns` follow x, y and z. PLY has no integer of 64 bits, so a long one is a `double`.
    pub fn new(file: File, is_far: bool, columns: &[(&str, Scalar)]) -> io::Result<CloudWriter> {
        let position =
            ["x", "y", "z"].map(|name| (name, if is_far { Scalar::Double } else { Scalar::Float }));
        let line = |&(name, scalar): &(&str, Scalar)| {
            let kind = match scalar {
                Scalar::Float => "float",
                Scalar::Integer => "int",
                Scalar::Flag => "uchar",
                _ => "double",
            };
            format!("property {kind} {name}\n")
        };
        let properties = position.iter().chain(columns).map(line).collect();
        let mut cloud =
            CloudWriter { file: BufWriter::with_capacity(1 << 18, file), is_far, properties, count: 0 };
        cloud.write_header().map(|()| cloud)
    }

    /// For rows of these fields, of which the first is a position.
    pub fn of_fields(file: File, is_far: bool, fields: &[Field]) -> io::Result<CloudWriter> {
        // As viewers know them.
        const COLORS: &[(&str, Scalar)] = &[
            ("red", Scalar::Flag),
            ("green", Scalar::Flag),
            ("blue", Scalar::Flag),
            ("alpha", Scalar::Flag),
        ];
        let columns = fields[1..]
            .iter()
            .flat_map(|&field| if field == Field::Color { COLORS } else { field.columns() });
        CloudWriter::new(file, is_far, &Vec::from_iter(columns.copied()))
    }

    /// It is as long whatever the count, which is known only at the end.
    fn write_header(&mut self) -> io::Result<()> {
        let (count, properties) = (self.count.to_string(), &self.properties);
        let comment = format!("{:1$}", "comment written by raykiln", 48 - count.len());
        write!(
            self.file,
            "ply\nformat binary_little_endian 1.0\n{comment}\nelement vertex {count}\n{properties}end_header\n"
        )
    }

    /// Adds a point, with the bytes of its columns.
    pub fn push(&mut self, position: DVec3, columns: &[&[u8]]) -> io::Result<()> {
        match self.is_far {
            true => self.file.write_all(bytes_of(&position))?,
            false => self.file.write_all(bytes_of(&position.as_vec3()))?,
        }
        self.count += 1;
        columns.iter().try_for_each(|bytes| self.file.write_all(bytes))
    }

    /// Adds a row of those fields, unless it is a miss.
    pub fn push_fields(&mut self, fields: &[Field], mut row: &[u8]) -> io::Result<()> {
        let mut cells = fields
            .iter()
            .map(|&field| (field, row.split_off(..field.bytes()).expect("a row has every field")));
        let position = match cells.next().expect("a position comes first") {
            (Field::Position, cell) => pod_read_unaligned::<Vec3>(cell).as_dvec3(),
            (_, cell) => pod_read_unaligned(cell),
        };
        if !position.is_finite() {
            return Ok(());
        }
        self.push(position, &[])?;
        cells.try_for_each(|(field, cell)| match field {
            Field::Ray => self.file.write_all(&(pod_read_unaligned::<u64>(cell) as f64).to_le_bytes()),
            Field::Color => {
                let [red, green, blue, alpha]: [f32; 4] = pod_read_unaligned(cell);
                self.file.write_all(
                    &[to_srgb(red), to_srgb(green), to_srgb(blue), alpha]
                        .map(|part| (part * 255.0).round() as u8),
                )
            }
            _ => self.file.write_all(cell),
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.file.rewind()?;
        self.write_header()?;
        self.file.flush()
    }
}
