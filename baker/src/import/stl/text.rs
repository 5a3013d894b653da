//! STL as text: solids of facets, each of three vertices.

use crate::import::fault::{Result, refuse};
use crate::import::parallel::in_parallel;
use crate::import::text::{self, Words, lines, on_line, point, shown};

pub struct Solid {
    pub name: String,
    pub vertices: Vec<[f64; 3]>,
}

enum Item<'a> {
    /// With its name.
    Start(&'a [u8]),
    Facets(Vec<[f64; 3]>),
    End,
}

pub fn solids(text: &[u8]) -> Result<Vec<Solid>> {
    let chunks = text::chunks(text, |line| Words(line).rest().eq_ignore_ascii_case(b"endfacet"));
    let (mut solids, mut is_open) = (Vec::<Solid>::new(), false);
    for item in in_parallel(&chunks, |chunk| items(text, chunk))?.into_iter().flatten() {
        is_open = !matches!(item, Item::End);
        match (item, solids.last_mut()) {
            (Item::Start(name), _) => solids.push(Solid { name: text::name(name), vertices: Vec::new() }),
            (Item::Facets(vertices), Some(solid)) => solid.vertices.extend(vertices),
            _ => {}
        }
    }
    if is_open {
        return cut_short("endsolid").map_err(on_line(text, &text[text.trim_ascii_end().len()..]));
    }
    Ok(solids)
}

fn cut_short<T>(lacking: &str) -> Result<T> {
    refuse!(Invalid, "the STL file is cut short: it ends with no `{lacking}`")
}

fn items<'a>(text: &[u8], chunk: &'a [u8]) -> Result<Vec<Item<'a>>> {
    let mut reader = Reader::default();
    for line in lines(chunk) {
        reader.read(Words(line)).map_err(on_line(text, line))?;
    }
    if reader.facet.is_some() {
        return cut_short("endfacet").map_err(on_line(text, &chunk[chunk.trim_ascii_end().len()..]));
    }
    reader.flush();
    Ok(reader.items)
}

#[derive(Default)]
struct Reader<'a> {
    items: Vec<Item<'a>>,
    vertices: Vec<[f64; 3]>,
    /// Where the vertices of the one that is open begin.
    facet: Option<usize>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, mut words: Words<'a>) -> Result<()> {
        loop {
            let (mut room, rest) = ([0; 16], words);
            match (words.keyword(&mut room), self.facet) {
                (b"", _) | (b"color", None) => return Ok(()),
                (b"facet", None) => self.facet = Some(self.vertices.len()),
                (b"normal", Some(_)) => _ = words.nth(2),
                (b"outer" | b"loop" | b"outerloop" | b"endloop", Some(_)) => {}
                (b"vertex", Some(_)) => self.vertices.push(point(&mut words)?),
                (b"endfacet", Some(first)) => match self.vertices.len() - first {
                    3 => self.facet = None,
                    count => refuse!(Invalid, "the facet has {count} vertices, where STL has three"),
                },
                (b"end", _) => match words.keyword(&mut room) {
                    b"solid" => return self.close(Item::End),
                    other => refuse!(Invalid, "`end` is followed by {}, where STL has `solid`", shown(other)),
                },
                (word, None) if word.starts_with(b"endsolid") => return self.close(Item::End),
                (word, None) if word.starts_with(b"solid") => {
                    return self.close(Item::Start(Words(&rest.rest()[b"solid".len()..]).rest()));
                }
                (word, _) => refuse!(Invalid, "{} does not belong here in an STL file", shown(word)),
            }
        }
    }

    fn close(&mut self, item: Item<'a>) -> Result<()> {
        if self.facet.is_some() {
            refuse!(Invalid, "the facet before this has no `endfacet`");
        }
        self.flush();
        self.items.push(item);
        Ok(())
    }

    fn flush(&mut self) {
        self.items
            .extend((!self.vertices.is_empty()).then(|| Item::Facets(std::mem::take(&mut self.vertices))));
    }
}
