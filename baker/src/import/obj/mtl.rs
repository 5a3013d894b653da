//! The materials of an OBJ file, from the MTL files that it names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::statements::statements;
use crate::import::ImportOptions;
use crate::import::companions::{Companion, Companions};
use crate::import::fault::{At, Fault, Result, quoted, refuse};
use crate::import::text::{self, Words, number, on_line, unmarked};
use crate::scene::{AlphaMode, Look, Map, Wrap};

/// As a library has it, but only as much as the bake needs.
#[derive(Default)]
struct Definition {
    /// The library's, from the scene's.
    folder: PathBuf,
    color: Option<[f32; 3]>,
    opacity: Option<f32>,
    color_map: Option<MapName>,
    mask: Option<MapName>,
}

#[derive(PartialEq)]
struct MapName {
    file: Vec<u8>,
    offset: [f32; 2],
    scale: [f32; 2],
    wrap: Wrap,
}

/// The looks of the materials with these names, and whether any lacks its colour's map. One that no library defines is plain.
pub fn looks(
    names: &[&[u8]],
    libraries: &[Vec<u8>],
    (files, options): (&mut Companions, &ImportOptions),
) -> Result<(Vec<Look>, bool)> {
    if names.is_empty() || (options.opaque && !options.attributes) {
        return Ok((vec![Look::PLAIN; names.len()], false));
    }
    let mut definitions = HashMap::from_iter(names.iter().map(|&name| (name, None)));
    let (mut known_names, mut known_files) = (HashSet::new(), HashSet::new());
    for named in libraries.iter().filter(|&named| known_names.insert(named)) {
        let place = format!("the library {}", quoted(&text::name(named)));
        let advised = |fault: Fault| if options.attributes { fault } else { fault.of_surfaces() };
        for library in find(named, files, options)
            .at(&place)?
            .iter()
            .filter(|it| known_files.insert(it.real_path.clone()))
        {
            let text = files.read(library).at(&place).map_err(advised)?;
            let folder = library.name.with_file_name("");
            define(&unmarked(&text), &folder, options, &mut definitions).at(&place).map_err(advised)?;
        }
    }
    let lacks_maps =
        options.opaque && definitions.values().flatten().any(|own: &Definition| own.color_map.is_some());
    let look = |name| definitions[name].as_ref().map_or(Ok(Look::PLAIN), |own| own.look(files, options));
    Ok((names.iter().map(look).collect::<Result<_>>()?, lacks_maps))
}

/// The format says that spaces part several names, and programs write one that has spaces.
fn find(named: &[u8], files: &mut Companions, options: &ImportOptions) -> Result<Vec<Companion>> {
    if let Some(whole) = files.find(named, Path::new("")) {
        return Ok(vec![whole]);
    }
    let each = Vec::from_iter(Words(named).map(|word| files.find(word, Path::new(""))));
    if options.attributes && each.iter().any(Option::is_none) {
        refuse!(Unreadable, "there is no such file, and `--attributes` needs its colours");
    }
    Ok(each.into_iter().flatten().collect())
}

/// Fills in those that are still `None`.
fn define(
    text: &[u8],
    folder: &Path,
    options: &ImportOptions,
    definitions: &mut HashMap<&[u8], Option<Definition>>,
) -> Result<()> {
    let mut current = None;
    for statement in statements(text) {
        let mut room = [0; 16];
        match (Words(statement.whole).keyword(&mut room), &mut current) {
            (b"newmtl", _) => {
                let place = definitions.get_mut(statement.arguments.rest()).filter(|place| place.is_none());
                current = place
                    .map(|place| place.insert(Definition { folder: folder.into(), ..Definition::default() }));
            }
            (keyword, Some(own)) => {
                own.add(keyword, statement.arguments, options).map_err(on_line(text, statement.whole))?
            }
            (_, None) => {}
        }
    }
    Ok(())
}

impl Definition {
    fn add(&mut self, keyword: &[u8], arguments: Words, options: &ImportOptions) -> Result<()> {
        let mut numbers =
            arguments.take_while(|word| word[0] != b'#').filter(|word| *word != b"-halo").map(finite);
        match keyword {
            b"kd" if options.attributes => {
                let red = numbers.next().unwrap_or(Ok(1.0))?;
                let mut next = || numbers.next().unwrap_or(Ok(red));
                self.color = Some([red, next()?, next()?].map(|channel| channel.clamp(0.0, 1.0)));
            }
            b"d" if !options.opaque => self.opacity = numbers.next().transpose()?,
            b"tr" if !options.opaque && self.opacity.is_none() => {
                self.opacity = numbers.next().transpose()?.map(|passed| 1.0 - passed)
            }
            b"map_kd" => self.color_map = MapName::of(arguments),
            b"map_d" => self.mask = MapName::of(arguments),
            _ => {}
        }
        Ok(())
    }

    fn look(&self, files: &mut Companions, options: &ImportOptions) -> Result<Look> {
        let mut look = Look::PLAIN;
        // Beside a map, programs leave any colour, even black.
        if let (Some([red, green, blue]), None) = (self.color, &self.color_map) {
            look.color = [red, green, blue, 1.0];
        }
        if options.opaque {
            return Ok(look);
        }
        // Programs disagree on which end is clear, and none means a surface that cannot be seen.
        look.transmission = self.opacity.filter(|&own| own > 0.0 && own < 1.0).map_or(0.0, |own| 1.0 - own);
        let is_own_mask = self.mask.is_some() && self.mask == self.color_map;
        let mut map = |name: Option<&MapName>| name.map(|name| name.read(files, &self.folder)).transpose();
        look.color_map = map(self.color_map.as_ref().filter(|_| options.attributes || is_own_mask))?;
        look.alpha_map = map(self.mask.as_ref().filter(|_| !is_own_mask))?;
        if self.mask.is_some() {
            look.alpha = AlphaMode::Mask(0.5);
        }
        Ok(look)
    }
}

fn finite(word: &[u8]) -> Result<f32> {
    match number(word)? as f32 {
        number if number.is_finite() => Ok(number),
        _ => refuse!(Invalid, "{} is not finite", text::shown(word)),
    }
}

impl MapName {
    /// Its options come first, and all the rest is the file's name.
    fn of(mut words: Words) -> Option<MapName> {
        let mut name = MapName { file: Vec::new(), offset: [0.0; 2], scale: [1.0; 2], wrap: Wrap::REPEAT };
        loop {
            let rest = words.rest();
            match words.next()? {
                option @ (b"-o" | b"-s" | b"-t" | b"-mm") => {
                    let numbers = Vec::from_iter(words.take(3).map_while(|word| finite(word).ok()));
                    words.by_ref().take(numbers.len()).for_each(drop);
                    let places = match option {
                        b"-o" => &mut name.offset[..],
                        b"-s" => &mut name.scale,
                        _ => &mut [],
                    };
                    places.iter_mut().zip(numbers).for_each(|(place, number)| *place = number);
                }
                b"-clamp" => name.wrap = if words.next()? == b"on" { Wrap::CLAMP } else { Wrap::REPEAT },
                b"-blendu" | b"-blendv" | b"-cc" | b"-bm" | b"-boost" | b"-texres" | b"-imfchan"
                | b"-type" | b"-colorspace" => _ = words.next(),
                _ => return Some(MapName { file: rest.into(), ..name }),
            }
        }
    }

    fn read(&self, files: &mut Companions, folder: &Path) -> Result<Map> {
        let map = Map::upright(files.image(&self.file, folder)?, self.scale, self.offset);
        Ok(Map { wraps: [self.wrap; 2], ..map })
    }
}
