//! The vertices and faces of a PLY file.

use std::io::BufRead;
use std::ops::Range;

use super::header::{Element, Header};
use super::source::{Scalar, Source};
use crate::import::fault::{Result, refuse};
use crate::import::polygons::{Corner, Faces, Stretch};
use crate::scene::linear;

pub const VERTICES: &[&str] = &["vertex", "vertices", "point"];
pub const FACES: &[&str] = &["face", "faces", "polygon", "triangle", "tristrips"];
const INDICES: &[&str] = &["vertex_indices", "vertex_index", "vertex_ids", "vertices", "indices"];

#[derive(Default)]
pub struct Lists {
    pub positions: Vec<[f64; 3]>,
    pub faces: Faces,
    /// A material is the number of a texture.
    pub stretches: Vec<Stretch>,
    /// The rest is read only for attributes.
    of_vertices: Vec<Corner>,
    face_colors: Vec<[f32; 4]>,
    /// For each corner, where its face has them.
    texcoords: Vec<Option<[f32; 2]>>,
}

impl Lists {
    /// The header's counts fit the file.
    pub fn read(header: &Header, source: &mut Source<impl BufRead>, keeps_attributes: bool) -> Result<Lists> {
        let (mut lists, vertices) = (Lists::default(), header.element(VERTICES));
        for element in &header.elements {
            if vertices.is_some_and(|own| std::ptr::eq(own, element)) {
                lists.read_vertices(element, source, keeps_attributes)?;
            } else if element.count > 0 && FACES.contains(&&*element.name) {
                let counts = [vertices.map_or(0, |own| own.count), header.textures.len() as u64];
                lists.read_faces(element, source, counts.map(|count| count as f64), keeps_attributes)?;
            } else {
                element.skip(source)?;
            }
        }
        make_linear(Vec::from_iter(lists.of_vertices.iter_mut().map(|corner| &mut corner.color)));
        make_linear(Vec::from_iter(&mut lists.face_colors));
        source.end().map(|()| lists)
    }

    /// A face's own comes before its vertex's, but for a colour: programs that write both leave one of them white.
    pub fn corner(&self, face: usize, corner: usize) -> Corner {
        let own = self.of_vertices[self.faces.corners[corner] as usize];
        let color = self.face_colors.get(face).filter(|_| own.color == Corner::BARE.color);
        let texcoord = self.texcoords.get(corner).copied().flatten();
        Corner {
            texcoord: texcoord.unwrap_or(own.texcoord),
            color: color.copied().unwrap_or(own.color),
            ..own
        }
    }

    fn read_vertices(
        &mut self,
        element: &Element,
        source: &mut Source<impl BufRead>,
        keeps_attributes: bool,
    ) -> Result<()> {
        let [Some(x), Some(y), Some(z)] = ["x", "y", "z"].map(|name| element.column(&[name])) else {
            refuse!(Invalid, "the vertices that begin here have no x, y and z");
        };
        let normal =
            [["nx", "normal_x"], ["ny", "normal_y"], ["nz", "normal_z"]].map(|names| element.column(&names));
        let texcoord = [["s", "u", "texture_u", "texture_s"], ["t", "v", "texture_v", "texture_t"]]
            .map(|names| element.column(&names));
        let (color, mut row) = (color_of(element), vec![0.0; element.properties.len()]);
        self.positions.reserve_exact(element.count as usize);
        for _ in 0..element.count {
            element.read_row(source, &mut row, |_, _| Ok(()))?;
            self.positions.push([row[x], row[y], row[z]]);
            if keeps_attributes {
                let value = |column: Option<usize>| column.map_or(0.0, |column| row[column] as f32);
                self.of_vertices.push(Corner {
                    normal: normal.map(value),
                    texcoord: texcoord.map(value),
                    color: color(&row),
                });
            }
        }
        Ok(())
    }

    fn read_faces(
        &mut self,
        element: &Element,
        source: &mut Source<impl BufRead>,
        [vertices, textures]: [f64; 2],
        keeps_attributes: bool,
    ) -> Result<()> {
        let lists = || element.properties.iter().enumerate().filter(|(_, it)| it.length.is_some());
        let named = |names: &[&str]| lists().find(|(_, it)| names.contains(&&*it.name));
        let of_integers = || lists().find(|(_, it)| !matches!(it.scalar, Scalar::Float(_)));
        let Some((indices, _)) = named(INDICES).or_else(of_integers) else {
            refuse!(Invalid, "the faces that begin here have no list of their vertices");
        };
        let texcoords = named(&["texcoord"]).filter(|_| keeps_attributes).map(|(index, _)| index);
        let (are_strips, color, texture) =
            (element.name == "tristrips", color_of(element), element.column(&["texnumber"]));
        let (mut row, mut coordinates, mut strip) =
            (vec![0.0; element.properties.len()], Vec::new(), Strip::default());
        for _ in 0..element.count {
            let (first_face, first_corner) = (self.faces.len(), self.faces.corners.len());
            element.read_row(source, &mut row, #[inline(always)] |property, value| {
                match property == indices {
                    false => coordinates.extend((Some(property) == texcoords).then_some(value as f32)),
                    true if are_strips && value == -1.0 => strip = Strip::default(),
                    true if f64::from(value as u32) != value || value >= vertices => {
                        refuse!(Invalid, "index {value} is out of range: the file has {vertices} vertices, which count from 0")
                    }
                    true if are_strips => strip.add(value as u32, &mut self.faces),
                    true => self.faces.corners.push(value as u32),
                }
                Ok(())
            })?;
            if are_strips {
                strip = Strip::default()
            } else {
                self.faces.close()
            }
            if keeps_attributes {
                self.face_colors.resize(self.faces.len(), color(&row));
                if !coordinates.is_empty() {
                    self.texcoords.resize(first_corner, None);
                    self.texcoords.extend(coordinates.as_chunks().0.iter().copied().map(Some));
                    self.texcoords.truncate(self.faces.corners.len());
                    coordinates.clear();
                }
            }
            let material = Some(texture.map_or(0.0, |column| row[column]))
                .filter(|own| (0.0..textures).contains(own))
                .map(|own| own as u32);
            match self.stretches.last_mut().filter(|last| last.material == material) {
                Some(last) => last.faces.end = self.faces.len(),
                None => self.stretches.push(Stretch { faces: first_face..self.faces.len(), material }),
            }
        }
        Ok(())
    }
}

/// Its last two vertices, and how many it has.
#[derive(Default)]
struct Strip([u32; 2], usize);

impl Strip {
    fn add(&mut self, vertex: u32, faces: &mut Faces) {
        let Strip([first, second], count) = *self;
        if count >= 2 {
            faces.corners.extend(if count % 2 == 0 {
                [first, second, vertex]
            } else {
                [second, first, vertex]
            });
            faces.close();
        }
        *self = Strip([second, vertex], count + 1);
    }
}

/// Programs write floats up to 1, or up to 255.
fn make_linear(colors: Vec<&mut [f32; 4]>) {
    let most = |channels: Range<usize>| {
        let are_bytes =
            colors.iter().flat_map(|color| &color[channels.clone()]).any(|&channel| channel >= 2.0);
        if are_bytes { 255.0 } else { 1.0 }
    };
    let (most_color, most_alpha) = (most(0..3), most(3..4));
    for [color @ .., alpha] in colors {
        *color = color.map(|channel| linear(f64::from(channel) / most_color));
        *alpha /= most_alpha as f32;
    }
}

/// Gives a row's, in sRGB.
fn color_of(element: &Element) -> impl Fn(&[f64]) -> [f32; 4] + use<> {
    let names = [
        ["red", "diffuse_red", "r"],
        ["green", "diffuse_green", "g"],
        ["blue", "diffuse_blue", "b"],
        ["alpha", "diffuse_alpha", "a"],
    ];
    let channels = names.map(|names| {
        element.column(&names).map(|column| match element.properties[column].scalar {
            Scalar::Float(_) => (column, 1.0),
            Scalar::Unsigned(2) => (column, 65535.0),
            _ => (column, 255.0),
        })
    });
    move |row| channels.map(|channel| channel.map_or(1.0, |(column, most)| (row[column] / most) as f32))
}
