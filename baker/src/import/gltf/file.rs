//! A glTF file in memory: named, but not yet decoded.

use std::path::{Path, PathBuf};

use raykiln_cache_format::Key;

use super::buffers::Buffers;
use super::container::Container;
use super::document::Document;
use super::header::Header;
use super::hierarchy::{Hierarchy, Visit};
use super::looks::Looks;
use super::reader::Reader;
use super::{extensions, hierarchy, json, material, needs};
use crate::import::ImportOptions;
use crate::import::confinement::Confinement;
use crate::import::fault::Result;
use crate::import::files::Contents;
use crate::import::fingerprint::{Fingerprint, option_words};
use crate::import::selection::{Listed, Listing};

/// A glTF file whose buffers are still to be read.
pub struct Parsed {
    document: Document,
    hierarchy: Hierarchy,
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
    pub fn new(
        Contents { bytes, stamp }: Contents,
        confinement: Confinement,
        options: &ImportOptions,
    ) -> Result<Parsed> {
        let container = Container::new(bytes)?;
        let text = container.json()?;

        let header: Header = json::parse(&text)?;
        header.check_version()?;
        let mut ignored = header.unsupported_extensions();
        extensions::check(&ignored, &options.ignored_extensions)?;

        super::density::check(&text)?;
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

    pub fn listing(&self) -> Listing {
        let listed = |&Visit { node, parent, visible }| {
            let own = &self.document.nodes[node];
            let of_mesh = || self.document.meshes.get(own.mesh.filter(|_| visible)?)?.name.as_deref();
            let name = own.name.as_deref().filter(|name| !name.is_empty()).or_else(of_mesh);
            Listed { node, parent, name: name.unwrap_or_default().into() }
        };
        (self.document.nodes.len(), self.hierarchy.visits.iter().map(listed).collect())
    }

    pub fn hide(&mut self, nodes: &[bool]) {
        self.hierarchy.visits.iter_mut().for_each(|visit| visit.visible &= !nodes[visit.node]);
    }

    /// Reads those that its visible nodes need.
    pub fn with_buffers(self, path: &Path, options: &ImportOptions) -> Result<File> {
        let Parsed { document, hierarchy, container, confinement, stamp, scene, ignored_extensions } = self;
        let looks = Looks::new(&document, &needs::primitives(&document, &hierarchy), options)?;
        let needs = needs::blobs(&document, &hierarchy, &looks);
        let buffers = Buffers::read(container, &document, &needs, path, &confinement)?;
        let beside = buffers.names().map(|name| path.with_file_name("").join(name));
        let paths = [path.to_owned()].into_iter().chain(beside).collect();
        let options = option_words(options, scene, &ignored_extensions);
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
