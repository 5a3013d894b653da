//! A glTF file in memory: named, but not yet decoded.

use std::path::{Path, PathBuf};

use raykiln_cache_format::Key;

use super::buffers::Buffers;
use super::container::Container;
use super::document::Document;
use super::header::Header;
use super::hierarchy::Hierarchy;
use super::looks::Looks;
use super::reader::Reader;
use super::{extensions, hierarchy, json, material, needs};
use crate::import::ImportOptions;
use crate::import::confinement::Confinement;
use crate::import::fault::Result;
use crate::import::files::{self, Contents};
use crate::import::fingerprint::{Fingerprint, node_words, origin_words};

/// A glTF file whose buffers are still to be read.
pub struct Parsed {
    pub document: Document,
    pub hierarchy: Hierarchy,
    container: Container,
    confinement: Confinement,
    stamp: Option<Key>,
    /// `None` where the file has no scenes.
    scene: Option<usize>,
    /// Those of the ignored extensions that make a difference to this file.
    ignored_extensions: Vec<String>,
}

/// The bytes of a glTF file and of the buffers and images that it needs.
pub struct File {
    /// The glTF file first.
    pub paths: Vec<PathBuf>,
    pub document: Document,
    pub hierarchy: Hierarchy,
    pub ignored_extensions: Vec<String>,
    pub looks: Looks,
    buffers: Buffers,
    /// The glTF file's.
    stamp: Option<Key>,
    /// Those that its key covers, by their flags.
    options: Vec<(String, String)>,
}

impl Parsed {
    /// Checks that raykiln supports what the file needs.
    pub fn new(path: &Path, options: &ImportOptions) -> Result<Parsed> {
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
        let is_ignored = |name: &&str| options.ignored_extensions.iter().any(|other| other == name);
        ignored
            .extend(material::EXTENSIONS.into_iter().filter(is_ignored).filter(|name| text.contains(name)));
        let scene = hierarchy::choose_scene(&document, options.scene.as_deref())?;
        let hierarchy = Hierarchy::new(&document, scene)?;
        let ignored_extensions = ignored.into_iter().map(str::to_owned).collect();
        Ok(Parsed { document, hierarchy, container, confinement, stamp, scene, ignored_extensions })
    }

    /// Reads those that its visible nodes need.
    pub fn with_buffers(self, path: &Path, options: &ImportOptions) -> Result<File> {
        let Parsed { document, hierarchy, container, confinement, stamp, scene, ignored_extensions } = self;
        let looks = Looks::new(&document, &needs::primitives(&document, &hierarchy), options)?;
        let needs = needs::blobs(&document, &hierarchy, &looks);
        let buffers = Buffers::read(container, &document, &needs, path, &confinement)?;
        let beside = buffers.names().map(|name| path.with_file_name("").join(name));
        let paths = [path.to_owned()].into_iter().chain(beside).collect();
        let flags = [
            ("--scene", scene.map(|index| index.to_string())),
            ("--origin", origin_words(options.origin)),
            ("--ignore-extension", Some(ignored_extensions.join(" ")).filter(|names| !names.is_empty())),
            ("--opaque", options.opaque.then(|| "on".into())),
            ("--attributes", options.attributes.then(|| "on".into())),
        ];
        let flags = flags.into_iter().chain(node_words(options));
        let options = flags.filter_map(|(flag, value)| Some((flag.to_owned(), value?))).collect();
        Ok(File { paths, document, hierarchy, ignored_extensions, looks, buffers, stamp, options })
    }
}

impl File {
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint { files: self.buffers.prints(self.stamp), options: self.options.clone() }
    }

    pub fn reader(&self) -> Result<Reader<'_>> {
        Reader::new(&self.document, &self.looks, &self.buffers)
    }
}
