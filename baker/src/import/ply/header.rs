//! What a PLY file says of its rows.

use std::io::BufRead;

use super::source::{Encoding, Scalar, Source};
use crate::import::fault::{Result, refuse};
use crate::import::text::{Words, name, shown};

#[derive(Default)]
pub struct Header {
    pub elements: Vec<Element>,
    /// The images that its comments name, as MeshLab writes them.
    pub textures: Vec<Vec<u8>>,
}

pub struct Element {
    /// In lower case, as a property's is.
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
    /// Where the header has it.
    pub line: u64,
}

pub struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// That of its length, where it is a list.
    pub length: Option<Scalar>,
}

impl Header {
    /// Leaves the source at the first row.
    pub fn read(source: &mut Source<impl BufRead>) -> Result<Header> {
        let (mut header, mut encoding) = (Header::default(), None);
        for line in 1.. {
            let goes_on = source.line().and_then(|words| match words {
                Some(words) => header.add(words, line, &mut encoding),
                None => refuse!(Invalid, "the PLY file is cut short, within its header"),
            });
            if !goes_on.map_err(|fault| source.locate(fault))? {
                break;
            }
        }
        let Some(encoding) = encoding else { refuse!(Invalid, "the PLY file's header has no `format`") };
        source.encoding = encoding;
        Ok(header)
    }

    /// Whether more lines follow.
    fn add(&mut self, mut words: Words, line: u64, encoding: &mut Option<Encoding>) -> Result<bool> {
        let (whole, mut room) = (words.rest(), [0; 16]);
        let lower = |word: Option<&[u8]>| name(word.unwrap_or_default()).to_ascii_lowercase();
        match (words.keyword(&mut room), self.elements.last_mut()) {
            (b"end_header", _) => return Ok(false),
            (b"ply" | b"" | b"obj_info", _) => {}
            (b"comment", _) => {
                let is_texture = words.keyword(&mut room) == b"texturefile";
                self.textures.extend(is_texture.then(|| words.rest().into()));
            }
            (b"format", _) => {
                *encoding = Some(match &*lower(words.next()) {
                    "ascii" => Encoding::Text,
                    "binary_little_endian" => Encoding::LittleEndian,
                    "binary_big_endian" => Encoding::BigEndian,
                    _ => refuse!(Unsupported, "{} is no format of PLY", shown(whole)),
                });
            }
            (b"element", _) => {
                let name = lower(words.next());
                let Ok(count) = lower(words.next()).parse() else {
                    refuse!(Invalid, "{} has no count", shown(whole))
                };
                self.elements.push(Element { name, count, properties: Vec::new(), line });
            }
            (b"property", Some(element)) => {
                let first = lower(words.next());
                let length = (first == "list").then(|| scalar(&lower(words.next()))).transpose()?;
                let scalar = scalar(&if length.is_some() { lower(words.next()) } else { first })?;
                element.properties.push(Property { name: lower(Some(words.rest())), scalar, length });
            }
            _ => refuse!(Invalid, "{} does not belong here in a PLY file's header", shown(whole)),
        }
        Ok(true)
    }

    /// The first that has one of these names, and any rows.
    pub fn element(&self, names: &[&str]) -> Option<&Element> {
        self.elements.iter().find(|element| element.count > 0 && names.contains(&&*element.name))
    }

    /// Fails unless its rows, with empty lists, fit in so many bytes.
    pub fn check_room(&self, encoding: Encoding, bytes: u64) -> Result<()> {
        // The last number of a text needs no space after it.
        let mut left = bytes + u64::from(encoding == Encoding::Text);
        for Element { name, count, properties, line } in &self.elements {
            let least = |it: &Property| {
                if encoding == Encoding::Text { 2 } else { it.length.unwrap_or(it.scalar).bytes() as u64 }
            };
            let Some(rest) = left.checked_sub(count.saturating_mul(properties.iter().map(least).sum()))
            else {
                refuse!(
                    Invalid,
                    "line {line}: the PLY file is cut short: the {bytes} bytes after its header cannot hold {count} of {}",
                    shown(name.as_bytes())
                );
            };
            left = rest;
        }
        Ok(())
    }
}

impl Element {
    /// The first that is no list, and has one of these names.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        self.properties.iter().position(|it| it.length.is_none() && names.contains(&&*it.name))
    }

    /// Reads one of its rows. `row` gets each property's number, or a list's length, and `listed` the numbers of lists.
    #[inline(always)]
    pub fn read_row(
        &self,
        source: &mut Source<impl BufRead>,
        row: &mut [f64],
        mut listed: impl FnMut(usize, f64) -> Result<()>,
    ) -> Result<()> {
        for (index, (property, place)) in self.properties.iter().zip(row).enumerate() {
            *place = source.number(property.length.unwrap_or(property.scalar))?;
            if property.length.is_none() {
                continue;
            } else if f64::from(*place as u32) != *place {
                refuse!(Invalid, "{place} is not the length of a list");
            }
            for _ in 0..*place as u32 {
                listed(index, source.number(property.scalar)?)?;
            }
        }
        source.end_row()
    }

    pub fn skip(&self, source: &mut Source<impl BufRead>) -> Result<()> {
        let (mut row, count) =
            (vec![0.0; self.properties.len()], if self.properties.is_empty() { 0 } else { self.count });
        (0..count).try_for_each(|_| self.read_row(source, &mut row, |_, _| Ok(())))
    }
}

fn scalar(name: &str) -> Result<Scalar> {
    Ok(match name {
        "char" | "int8" => Scalar::Signed(1),
        "short" | "int16" => Scalar::Signed(2),
        "int" | "int32" => Scalar::Signed(4),
        "int64" => Scalar::Signed(8),
        "uchar" | "uint8" => Scalar::Unsigned(1),
        "ushort" | "uint16" => Scalar::Unsigned(2),
        "uint" | "uint32" => Scalar::Unsigned(4),
        "uint64" => Scalar::Unsigned(8),
        "float" | "float32" => Scalar::Float(4),
        "double" | "float64" => Scalar::Float(8),
        _ => refuse!(Unsupported, "{} is no type of PLY", shown(name.as_bytes())),
    })
}
