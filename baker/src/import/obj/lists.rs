//! The numbers of an OBJ file: its vertices, and the faces that refer to them.

use super::index::{Counts, Index};
use super::statements::{Kind, Statement, statements};
use crate::import::ErrorKind;
use crate::import::fault::{Result, refuse};
use crate::import::parallel::in_parallel;
use crate::import::polygons::{Corner, Faces};
use crate::import::text::{number, on_line, point, shown};
use crate::scene::linear;

/// Stands for a corner's lack of coordinates or of a normal.
const NONE: u32 = u32::MAX;

/// What is read besides positions.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Wanted {
    Nothing,
    Texcoords,
    Everything,
}

#[derive(Default)]
pub struct Lists {
    pub positions: Vec<[f64; 3]>,
    pub faces: Faces,
    /// For each position, as the file has them.
    colors: Vec<Option<[f32; 3]>>,
    /// Whether those go up to 255.
    are_bytes: bool,
    texcoords: Vec<[f32; 2]>,
    normals: Vec<[f32; 3]>,
    /// Each corner's coordinates and normal.
    references: Vec<[u32; 2]>,
}

impl Lists {
    pub fn read(text: &[u8], index: &Index, wanted: Wanted) -> Result<Lists> {
        let pieces = in_parallel(&index.chunks, |(range, before)| {
            let (mut lists, mut before) = (Lists::default(), *before);
            for statement in statements(&text[range.clone()]) {
                lists
                    .add(&statement, [&before, &index.total], wanted)
                    .map_err(on_line(text, statement.whole))?;
                before.count(statement.kind);
            }
            Ok(lists)
        })?;
        let is_cut = |last: &Statement| last.kind == Kind::Face && last.numbers().count() < 3;
        let last_line = text.rsplit(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        if let Some(last) = statements(last_line).find(is_cut) {
            return Err(on_line(text, last.whole)(
                ErrorKind::Invalid.because("the file is cut short, within a face"),
            ));
        }
        let mut all = Lists { positions: Vec::with_capacity(index.total.positions), ..Lists::default() };
        all.faces.corners.reserve_exact(pieces.iter().map(|piece| piece.faces.corners.len()).sum());
        for piece in pieces {
            all.positions.extend(piece.positions);
            all.faces.append(piece.faces);
            all.colors.extend(piece.colors);
            all.texcoords.extend(piece.texcoords);
            all.normals.extend(piece.normals);
            all.references.extend(piece.references);
        }
        all.are_bytes = all.colors.iter().flatten().flatten().any(|&channel| channel >= 2.0);
        Ok(all)
    }

    pub fn corner(&self, corner: usize) -> Corner {
        let [texcoord, normal] = self.references[corner].map(|index| index as usize);
        let color = self.colors.get(self.faces.corners[corner] as usize).copied().flatten();
        let most = if self.are_bytes { 255.0 } else { 1.0 };
        let [red, green, blue] =
            color.map_or([1.0; 3], |own| own.map(|channel| linear(f64::from(channel) / most)));
        Corner {
            normal: self.normals.get(normal).copied().unwrap_or_default(),
            texcoord: self.texcoords.get(texcoord).copied().unwrap_or_default(),
            color: [red, green, blue, 1.0],
        }
    }

    #[inline]
    fn add(&mut self, statement: &Statement, [before, total]: [&Counts; 2], wanted: Wanted) -> Result<()> {
        let mut words = statement.numbers();
        match statement.kind {
            Kind::Position => {
                self.positions.push(point(&mut words)?);
                // A weight, which polygons have no use for, or a colour.
                let (mut more, mut count) = ([0.0; 4], 0);
                for word in words {
                    (more[count.min(3)], count) = (number(word)? as f32, count + 1);
                }
                if wanted == Wanted::Everything {
                    self.colors.push((count >= 3).then_some([more[0], more[1], more[2]]));
                }
            }
            Kind::Texcoord if wanted >= Wanted::Texcoords => {
                let mut next = || words.next().map_or(Ok(0.0), number);
                self.texcoords.push([next()? as f32, next()? as f32]);
            }
            Kind::Normal if wanted == Wanted::Everything => {
                self.normals.push(point(&mut words)?.map(|part| part as f32))
            }
            Kind::Face => {
                for word in words {
                    self.add_corner(word, [before, total], wanted)?;
                }
                self.faces.close();
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn add_corner(&mut self, word: &[u8], [before, total]: [&Counts; 2], wanted: Wanted) -> Result<()> {
        let mut parts = word.split(|&byte| byte == b'/');
        let position = parts.next().unwrap_or_default();
        self.faces.corners.push(resolved(position, [before.positions, total.positions], "vertices")?);
        if wanted == Wanted::Nothing {
            return Ok(());
        }
        // Some programs write a zero for none, and some leave the references of a list that they drop.
        let mut next = |is_wanted: bool, counts @ [_, all]: [usize; 2], things| match parts.next() {
            Some(part) if is_wanted && all > 0 && !matches!(part, b"" | b"0") => {
                resolved(part, counts, things)
            }
            _ => Ok(NONE),
        };
        self.references.push([
            next(true, [before.texcoords, total.texcoords], "texture coordinates")?,
            next(wanted == Wanted::Everything, [before.normals, total.normals], "normals")?,
        ]);
        Ok(())
    }
}

/// An index counts from 1, or if it is negative, back from the last of those that come before it.
#[inline]
fn resolved(word: &[u8], [before, total]: [usize; 2], things: &str) -> Result<u32> {
    let (is_negative, digits) = match word {
        [sign @ (b'-' | b'+'), digits @ ..] => (*sign == b'-', digits),
        digits => (false, digits),
    };
    let digit = |sum: usize, digit: &u8| {
        digit.is_ascii_digit().then(|| (sum * 10 + usize::from(digit - b'0')).min(1 << 40))
    };
    match digits.iter().try_fold(0, digit).filter(|_| !digits.is_empty()) {
        Some(index @ 1..) if is_negative && index <= before => Ok((before - index) as u32),
        Some(index @ 1..) if !is_negative && index <= total => Ok(index as u32 - 1),
        Some(_) if is_negative => {
            refuse!(Invalid, "index {} is out of range: {before} {things} come before it", shown(word))
        }
        Some(_) => refuse!(
            Invalid,
            "index {} is out of range: the file has {total} {things}, which count from 1",
            shown(word)
        ),
        None => refuse!(Invalid, "{} is not an index", shown(word)),
    }
}
