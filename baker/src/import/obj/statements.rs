//! An OBJ file's statements, each of which may go on over several lines.

use crate::import::text::{self, Words, is_space, lines};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Position,
    Texcoord,
    Normal,
    Face,
    Object,
    Group,
    Material,
    Library,
    Point,
    Line,
    Surface,
    /// It changes nothing that a ray can hit.
    Ignored,
    Unknown,
}

impl Kind {
    #[inline]
    pub fn of(keyword: &[u8]) -> Kind {
        match keyword {
            b"v" => Kind::Position,
            b"vt" => Kind::Texcoord,
            b"vn" => Kind::Normal,
            b"f" | b"fo" => Kind::Face,
            b"o" => Kind::Object,
            b"g" => Kind::Group,
            b"usemtl" => Kind::Material,
            b"mtllib" => Kind::Library,
            b"p" => Kind::Point,
            b"l" | b"curv" => Kind::Line,
            b"surf" => Kind::Surface,
            b"s" | b"vp" | b"mg" | b"lod" | b"bevel" | b"c_interp" | b"d_interp" | b"usemap" | b"maplib"
            | b"shadow_obj" | b"trace_obj" | b"cstype" | b"deg" | b"bmat" | b"step" | b"curv2" | b"parm"
            | b"trim" | b"hole" | b"scrv" | b"sp" | b"end" | b"con" | b"ctech" | b"stech" => Kind::Ignored,
            _ => Kind::Unknown,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub kind: Kind,
    /// With its keyword.
    pub whole: &'a [u8],
    pub arguments: Words<'a>,
}

impl<'a> Statement<'a> {
    /// Those before a comment.
    #[inline]
    pub fn numbers(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let words = self.arguments.take_while(|word| word[0] != b'#');
        words.map(|word| word.strip_suffix(b"\\").unwrap_or(word)).filter(|word| !word.is_empty())
    }
}

/// Pieces that no statement reaches across.
pub fn chunks(text: &[u8]) -> Vec<&[u8]> {
    text::chunks(text, |line| !Words(line).rest().ends_with(b"\\"))
}

/// All but the comments.
pub fn statements(chunk: &[u8]) -> impl Iterator<Item = Statement<'_>> {
    let mut lines = lines(chunk);
    std::iter::from_fn(move || {
        let mut last = lines
            .find(|line| line.iter().find(|byte| !is_space(byte)).is_some_and(|&first| first != b'#'))?;
        let (start, mut words) = (text::offset(chunk, last), Words(last));
        let mut room = [0; 16];
        let keyword = words.keyword(&mut room);
        let kind = Kind::of(keyword);
        while goes_on((kind, keyword), last) {
            let end = text::offset(chunk, last) + last.len();
            let Some(next) = lines.nth(chunk[end..].starts_with(b"\r\n").into()) else { break };
            last = next;
        }
        let end = text::offset(chunk, last) + last.len();
        Some(Statement {
            kind,
            whole: &chunk[start..end],
            arguments: Words(&chunk[text::offset(chunk, words.0)..end]),
        })
    })
}

/// A path or a comment may end in a backslash, and so may a name in Shift JIS.
#[inline]
fn goes_on((kind, keyword): (Kind, &[u8]), line: &[u8]) -> bool {
    let Some(before) = line.trim_ascii_end().strip_suffix(b"\\") else { return false };
    let is_name =
        matches!(kind, Kind::Object | Kind::Group | Kind::Material | Kind::Library) || keyword == b"newmtl";
    !before.contains(&b'#') && (!is_name || before.last().is_none_or(is_space))
}
