//! A glTF file in memory: named, but not yet decoded.

use std::fmt;
use std::path::{Path, PathBuf};

use raykiln_cache_format::Key;

use super::assemble::assemble;
use super::buffers::Buffers;
use super::container::Container;
use super::document::Document;
use super::header::Header;
use super::hierarchy::Hierarchy;
use super::reader::Reader;
use super::{extensions, hierarchy, json};
use crate::import::confinement::Confinement;
use crate::import::fault::Result;
use crate::import::files::{self, Contents};
use crate::import::fingerprint::{Fingerprint, origin_words};
use crate::import::limits::Budget;
use crate::import::warnings::Warnings;
use crate::import::{ImportError, ImportOptions, Origin};
use crate::scene::Scene;

/// The bytes of a glTF file and of the buffers that hold its geometry. They are read once, so the key always
/// names what is imported, even if the files change meanwhile.
///
/// A [`Baker`](crate::Baker) needs only the path. This is for a program that changes a scene before it bakes it.
pub struct GltfFile {
    /// The glTF file first.
    files: Vec<PathBuf>,
    /// The glTF file's.
    stamp: Option<Key>,
    document: Document,
    buffers: Buffers,
    /// `None` where the file has no scenes.
    scene: Option<usize>,
    hierarchy: Hierarchy,
    origin: Origin,
    /// Those of the ignored extensions that make a difference to this file.
    ignored_extensions: Vec<String>,
}

impl GltfFile {
    /// Reads the file at `path` and its buffers, and checks that raykiln supports what it needs. No geometry
    /// is decoded, and no image is opened.
    pub fn read(path: &Path, options: &ImportOptions) -> Result<GltfFile, ImportError> {
        Self::read_files(path, options).map_err(|fault| fault.in_file(path))
    }

    fn read_files(path: &Path, options: &ImportOptions) -> Result<GltfFile> {
        let confinement = Confinement::new(path, options)?;
        let Contents { bytes, stamp } = files::read(&confinement.scene, u64::MAX)?;
        let container = Container::new(bytes)?;
        let text = container.json()?;

        let header: Header = json::parse(&text)?;
        header.check_version()?;
        let mut ignored = header.unsupported_extensions();
        extensions::check(&ignored, &options.ignored_extensions)?;

        let mut document = json::parse(&text)?;
        ignored.extend(extensions::strip(&mut document, &options.ignored_extensions));
        let scene = hierarchy::choose_scene(&document, options.scene.as_deref())?;
        let hierarchy = Hierarchy::new(&document, scene)?;

        let buffers = Buffers::read(container, &document, &hierarchy, path, &confinement)?;
        let beside = buffers.names().map(|name| path.with_file_name("").join(name));
        let files = [path.to_owned()].into_iter().chain(beside).collect();
        let (origin, ignored_extensions) = (options.origin, ignored.into_iter().map(str::to_owned).collect());
        Ok(GltfFile { files, stamp, document, buffers, scene, hierarchy, origin, ignored_extensions })
    }

    /// Hashes everything that [`import`](Self::import) depends on, which includes no path or time.
    pub fn key(&self) -> Key {
        self.fingerprint().key(&self.files[0]).0
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let options = [
            ("--scene", self.scene.map(|index| index.to_string())),
            ("--origin", origin_words(self.origin)),
            ("--ignore-extension", Some(self.ignored_extensions.join(" ")).filter(|names| !names.is_empty())),
        ];
        let given = options.into_iter().filter_map(|(flag, value)| Some((flag.to_owned(), value?)));
        Fingerprint { files: self.buffers.prints(self.stamp), options: given.collect() }
    }

    /// Every file that was read, the glTF file first.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Decodes and poses the scene, on rayon's threads. The result does not depend on their number.
    pub fn import(&self) -> Result<Scene, ImportError> {
        let import = || {
            let budget = Budget::for_input(self.buffers.input_bytes());
            let reader = Reader::new(&self.document, self.buffers.contents(&self.document)?, budget);
            let warnings =
                Warnings { ignored_extensions: self.ignored_extensions.clone(), ..Warnings::default() };
            assemble(&reader, &self.hierarchy, self.origin, warnings)
        };
        import().map_err(|fault| fault.in_file(&self.files[0]))
    }
}

impl fmt::Debug for GltfFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GltfFile")
            .field("files", &self.files)
            .field("scene", &self.scene)
            .finish_non_exhaustive()
    }
}
