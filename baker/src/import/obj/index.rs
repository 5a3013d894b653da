//! What an OBJ file names, and how much each piece of it lists. No number is read, so this is all that a key costs.

use std::collections::HashMap;
use std::ops::Range;

use super::statements::{Kind, Statement, chunks, statements};
use crate::import::fault::{Result, refuse};
use crate::import::limits::{self, MAX_ELEMENTS};
use crate::import::parallel::in_parallel;
use crate::import::polygons::{Stretch, refuse_point_cloud};
use crate::import::selection::Listed;
use crate::import::text::{self, on_line, shown};

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub positions: usize,
    pub texcoords: usize,
    pub normals: usize,
    pub faces: usize,
    pub points: usize,
    pub lines: usize,
    pub unknown: usize,
}

impl Counts {
    #[inline]
    pub fn count(&mut self, kind: Kind) {
        *match kind {
            Kind::Position => &mut self.positions,
            Kind::Texcoord => &mut self.texcoords,
            Kind::Normal => &mut self.normals,
            Kind::Face => &mut self.faces,
            Kind::Point => &mut self.points,
            Kind::Line => &mut self.lines,
            Kind::Unknown => &mut self.unknown,
            _ => return,
        } += 1;
    }

    fn add(&mut self, more: Counts) {
        let Counts { positions, texcoords, normals, faces, points, lines, unknown } = self;
        *positions += more.positions;
        *texcoords += more.texcoords;
        *normals += more.normals;
        *faces += more.faces;
        *points += more.points;
        *lines += more.lines;
        *unknown += more.unknown;
    }
}

#[derive(Default)]
pub struct Index {
    /// Each with what comes before it.
    pub chunks: Vec<(Range<usize>, Counts)>,
    pub total: Counts,
    /// The objects and groups that have faces.
    pub nodes: Vec<Listed>,
    /// Each one's own.
    pub stretches: Vec<Vec<Stretch>>,
    /// The names of those that faces have.
    pub materials: Vec<Vec<u8>>,
    pub libraries: Vec<Vec<u8>>,
}

/// What the next faces belong to.
#[derive(Default)]
struct Naming<'a> {
    object: Option<&'a [u8]>,
    group: Option<&'a [u8]>,
    material: Option<&'a [u8]>,
    /// Whether the group has been named since the last face.
    is_new_group: bool,
    /// Of that object: by its groups' names, or with none its own.
    nodes: HashMap<Option<&'a [u8]>, usize>,
    materials: HashMap<&'a [u8], u32>,
    first_face: usize,
}

impl Index {
    pub fn of(text: &[u8]) -> Result<Index> {
        let (chunks, mut index, mut naming) = (chunks(text), Index::default(), Naming::default());
        for (chunk, (counts, names)) in chunks.iter().zip(in_parallel(&chunks, |chunk| survey(text, chunk))?)
        {
            let start = text::offset(text, chunk);
            index.chunks.push((start..start + chunk.len(), index.total));
            for (faces, kind, name) in names {
                index.close_stretch(&mut naming, index.total.faces + faces);
                let given = Some(&text[name]).filter(|name| !name.is_empty());
                match kind {
                    Kind::Object => {
                        naming.group = naming.group.filter(|_| naming.is_new_group);
                        (naming.object, naming.nodes) = (given, HashMap::new());
                    }
                    Kind::Group => (naming.group, naming.is_new_group) = (given, true),
                    Kind::Material => naming.material = given,
                    _ => index.libraries.extend(given.map(Vec::from)),
                }
            }
            index.total.add(counts);
        }
        let Counts { positions, texcoords, normals, faces, .. } = index.total;
        limits::check(positions.max(texcoords).max(normals).max(faces), MAX_ELEMENTS, "vertices or faces")?;
        if faces == 0 && positions > 0 {
            return refuse_point_cloud(positions as u64);
        }
        index.close_stretch(&mut naming, faces);
        Ok(index)
    }

    fn close_stretch(&mut self, naming: &mut Naming, end: usize) {
        let faces = std::mem::replace(&mut naming.first_face, end)..end;
        if faces.is_empty() {
            return;
        }
        let mut node = |key, name: Option<&[u8]>, parent| {
            *naming.nodes.entry(key).or_insert_with(|| {
                self.stretches.push(Vec::new());
                let (node, name) = (self.nodes.len(), text::name(name.unwrap_or_default()));
                self.nodes.push_mut(Listed { node, parent, name }).node
            })
        };
        let object =
            (naming.object.is_some() || naming.group.is_none()).then(|| node(None, naming.object, None));
        let own = naming.group.map(|group| node(Some(group), Some(group), object)).or(object);
        let material = naming.material.map(|name| {
            *naming.materials.entry(name).or_insert_with(|| {
                self.materials.push(name.into());
                self.materials.len() as u32 - 1
            })
        });
        self.stretches[own.expect("faces are an object's or a group's")].push(Stretch { faces, material });
        naming.is_new_group = false;
    }
}

/// How many of its chunk's faces come before a name, what it names, and where it is.
type Name = (usize, Kind, Range<usize>);

fn survey(text: &[u8], chunk: &[u8]) -> Result<(Counts, Vec<Name>)> {
    let (mut counts, mut names) = (Counts::default(), Vec::new());
    for statement @ Statement { kind, whole, arguments } in statements(chunk) {
        counts.count(kind);
        match kind {
            Kind::Object | Kind::Group | Kind::Material | Kind::Library => {
                let start = text::offset(text, arguments.rest());
                names.push((counts.faces, kind, start..start + arguments.rest().len()));
            }
            Kind::Surface | Kind::Unknown => {
                check_may_be_skipped(&statement).map_err(on_line(text, whole))?
            }
            _ => {}
        }
    }
    Ok((counts, names))
}

/// Programs add statements of their own.
fn check_may_be_skipped(&Statement { kind, whole, .. }: &Statement) -> Result<()> {
    let keyword = text::Words(whole).next().unwrap_or_default();
    if kind == Kind::Surface {
        refuse!(Unsupported, "raykiln reads no free-form surfaces; export the model as polygons");
    } else if !keyword.iter().all(|letter| letter.is_ascii_alphabetic() || *letter == b'_') {
        refuse!(
            Invalid,
            "{} begins no statement of OBJ; the file is damaged, or lacks a space or a backslash",
            shown(keyword)
        );
    }
    Ok(())
}
