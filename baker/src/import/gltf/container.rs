//! Finds the JSON and the binary chunk in a file, whatever its name ends in.

use std::borrow::Cow;
use std::ops::Range;

use gltf::binary::{Error as GlbError, Glb};

use crate::import::ErrorKind;
use crate::import::fault::{Result, refuse};

const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;
const JSON_START: usize = GLB_HEADER_BYTES + CHUNK_HEADER_BYTES;
const SNIFFED_BYTES: usize = 1 << 16;

/// A `.gltf` or `.glb` file in memory.
pub struct Container {
    bytes: Vec<u8>,
    json: Range<usize>,
    binary: Option<Range<usize>>,
}

impl Container {
    pub fn new(bytes: Vec<u8>) -> Result<Container> {
        let (json, binary) =
            if bytes.starts_with(b"glTF") { glb_chunks(&bytes)? } else { (0..bytes.len(), None) };
        Ok(Container { bytes, json, binary })
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn json_bytes(&self) -> &[u8] {
        &self.bytes[self.json.clone()]
    }

    /// The JSON, decoded as a browser would, so that a name in a legacy encoding costs only that name.
    pub fn json(&self) -> Result<Cow<'_, str>> {
        // The start is judged first, since decoding a large binary file as text would triple its size.
        let bytes = self.json_bytes();
        let (start, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SNIFFED_BYTES)]);
        if !start.trim_start().starts_with('{') {
            refuse!(NotGltf, "{}", what_it_is(&start));
        }
        Ok(encoding_rs::UTF_8.decode(bytes).0)
    }

    pub fn binary(&self) -> Option<&[u8]> {
        self.binary.clone().map(|range| &self.bytes[range])
    }
}

fn glb_chunks(bytes: &[u8]) -> Result<(Range<usize>, Option<Range<usize>>)> {
    let Some(header) = bytes.first_chunk::<JSON_START>() else {
        refuse!(Invalid, "the GLB file is cut short, within its header");
    };
    let [_magic, version, length, json_length, json_type]: [[u8; 4]; 5] = bytemuck::cast(*header);
    let [version, length, json_length] =
        [version, length, json_length].map(|word| u32::from_le_bytes(word) as usize);
    match version {
        1 => refuse!(Unsupported, "{}", super::header::GLTF_1),
        2 => {}
        _ => refuse!(Unsupported, "this is version {version} of the GLB container; raykiln reads version 2"),
    }
    if length > bytes.len() {
        refuse!(Invalid, "the GLB file is cut short: it has {} of {length} bytes", bytes.len());
    }
    // `Glb` subtracts the header's size from this without looking.
    if length < JSON_START {
        refuse!(Invalid, "the GLB header gives the file an impossible length of {length} bytes");
    }

    let json = JSON_START..JSON_START.saturating_add(json_length);
    let binary_length = match Glb::from_slice(bytes) {
        Ok(glb) => glb.bin.map(|chunk| chunk.len()),
        // Something other than a binary chunk follows the JSON, and glTF says to pass over it.
        Err(gltf::Error::Binary(GlbError::UnknownChunkType(_) | GlbError::Io(_)))
            if &json_type == b"JSON" =>
        {
            None
        }
        Err(error) => return Err(ErrorKind::Invalid.because(error).at("broken GLB container")),
    };
    let binary_start = json.end + CHUNK_HEADER_BYTES;
    Ok((json, binary_length.map(|length| binary_start..binary_start + length)))
}

/// Names the formats that are most often mistaken for glTF.
fn what_it_is(text: &str) -> String {
    let starts_a_line = |words: &[&str]| {
        text.lines().any(|line| words.iter().any(|word| line.trim_start().starts_with(word)))
    };
    if text.trim().is_empty() {
        "the file is empty".into()
    } else if starts_a_line(&["Kaydara FBX Binary", "; FBX", "FBXHeaderExtension"]) {
        "this is an FBX file; export or convert it to glTF 2.0, OBJ, PLY or STL".into()
    } else if text.starts_with("PK\x03\x04") {
        "this is a ZIP archive, not glTF; unpack it first".into()
    } else if text.starts_with('\x1f') {
        "this looks like a gzip file, not glTF; unpack it first".into()
    } else if text.trim_start().starts_with('<') {
        "this is HTML or XML, not glTF; if it was downloaded, fetch the raw file instead".into()
    } else {
        "this is not glTF, OBJ, PLY or STL: it starts as none of them does".into()
    }
}
