//! Where an output's name leads, and whether what is there may be replaced.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{Error, manifest, platform};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// What a name stands for, once its links are followed.
#[derive(Debug, PartialEq, Eq)]
pub enum Destination {
    /// A regular file, which need not exist yet.
    File(PathBuf),
    /// A file that this process was started with, such as `/dev/stdout`.
    Descriptor(i32),
    /// A device or a pipe.
    Device(PathBuf),
}

impl Destination {
    /// Follows the links of `name`, dangling ones too.
    pub fn of(name: &Path) -> io::Result<Destination> {
        let descriptors = Path::new("/dev/fd").canonicalize().ok();
        let mut path = std::path::absolute(name)?;
        for _ in 0..MAX_LINKS {
            let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
            let (Some(folder), Some(own), false) = (path.parent(), path.file_name(), is_folder) else {
                return Err(io::ErrorKind::IsADirectory.into());
            };
            let folder = folder.canonicalize()?;
            if let (true, Ok(number)) = (Some(&folder) == descriptors.as_ref(), own.to_string_lossy().parse())
            {
                return Ok(Destination::Descriptor(number));
            }
            let real = folder.join(own);
            match real.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) if name.metadata().is_ok_and(|it| !it.is_file()) => {
                    return Ok(Destination::Device(real));
                }
                Err(_) => return Ok(Destination::File(real)),
            }
        }
        Err(io::Error::other("its links form a loop"))
    }

    /// Fails if an output with this name would replace one of the `inputs`, a scene or a bundle.
    pub fn check(name: &Path, inputs: &[impl AsRef<Path>]) -> Result<(), Error> {
        refuse_inputs(name, inputs)?;
        match Occupant::of(name) {
            Occupant::Scene => Err(refusal(name, "looks like a scene")),
            Occupant::Bundle => Err(refusal(name, "is a bundle")),
            Occupant::Nothing | Occupant::Other => Ok(()),
        }
    }

    /// The same for a bundle, which replaces only another.
    pub fn check_for_bundle(name: &Path, inputs: &[impl AsRef<Path>]) -> Result<(), Error> {
        match Occupant::of(name) {
            Occupant::Scene | Occupant::Other => Err(refusal(name, "exists, and is not a bundle")),
            Occupant::Nothing | Occupant::Bundle => refuse_inputs(name, inputs),
        }
    }
}

fn refusal(name: &Path, reason: &'static str) -> Error {
    Error::Irreplaceable { path: name.to_owned(), reason }
}

fn refuse_inputs(name: &Path, inputs: &[impl AsRef<Path>]) -> Result<(), Error> {
    // Unlike a path, an inode is the same in any letter case and under any mount.
    let identity = |path: &Path| {
        let inode = platform::inode(&path.metadata().ok().filter(|metadata| metadata.is_file())?);
        Some(inode.map(|inode| inode.id).ok_or_else(|| path.canonicalize().ok()))
    };
    match identity(name) {
        Some(own) if inputs.iter().any(|input| identity(input.as_ref()).as_ref() == Some(&own)) => {
            Err(refusal(name, "is an input"))
        }
        _ => Ok(()),
    }
}

/// What an output would replace.
enum Occupant {
    Nothing,
    Scene,
    Bundle,
    Other,
}

impl Occupant {
    fn of(name: &Path) -> Occupant {
        let Ok(Destination::File(path)) = Destination::of(name) else { return Occupant::Nothing };
        let Ok(metadata) = path.metadata() else { return Occupant::Nothing };
        // A file that cannot be read is known by its name alone.
        let mut start = Vec::new();
        let _ = File::open(&path).and_then(|file| file.take(1 << 16).read_to_end(&mut start));
        let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start).trim_ascii_start();
        let is_named = |extension| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
        let is_gltf = start.starts_with(b"glTF") || text.starts_with(b"{");
        if ["gltf", "glb", "obj", "stl"].into_iter().any(is_named) || is_gltf || is_ply_mesh(text) {
            Occupant::Scene
        } else if metadata.len() == 0 {
            Occupant::Nothing
        } else if is_named("rkb") || manifest::is_container(&start) {
            Occupant::Bundle
        } else {
            Occupant::Other
        }
    }
}

/// A PLY file with no faces is a point cloud, as an output may be.
fn is_ply_mesh(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start).to_ascii_lowercase();
    let words = Vec::from_iter(text.split_ascii_whitespace().take_while(|&word| word != "end_header"));
    let has_faces = |&[keyword, name, count]: &[&str; 3]| {
        keyword == "element"
            && matches!(name, "face" | "faces" | "polygon" | "triangle" | "tristrips")
            && count != "0"
    };
    words.first() == Some(&"ply") && words.array_windows().any(has_faces)
}
