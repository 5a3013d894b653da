//! The material libraries and images that an OBJ or a PLY file names.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use raykiln_cache_format::Key;

use super::ErrorKind;
use super::confinement::Confinement;
use super::fault::{At, Fault, Result, quoted, refuse};
use super::files::{self, Contents};
use super::fingerprint::FilePrint;
use super::limits::Budget;
use super::text;
use crate::extension::has_extension;
use crate::scene::{Header, Image};

pub struct Companions<'a> {
    scene: &'a Path,
    confinement: &'a Confinement,
    budget: Budget,
    images: HashMap<PathBuf, Image>,
    /// By their paths from the scene's folder.
    pub prints: BTreeMap<PathBuf, FilePrint>,
    /// Whether a file was looked for that is not there, and would count if it came.
    pub has_missed: bool,
}

/// A file that has been found.
#[derive(Clone)]
pub struct Companion {
    /// From the scene's folder.
    pub name: PathBuf,
    pub real_path: PathBuf,
}

impl<'a> Companions<'a> {
    pub fn new(scene: &'a Path, confinement: &'a Confinement, scene_bytes: usize) -> Self {
        let budget = Budget::for_input(scene_bytes);
        Companions {
            scene,
            confinement,
            budget,
            images: HashMap::new(),
            prints: BTreeMap::new(),
            has_missed: false,
        }
    }

    /// The file that is `named` by one in `folder`. Exporters write paths of their own machines, so one of that name beside it will do.
    pub fn find(&mut self, named: &[u8], folder: &Path) -> Option<Companion> {
        let named = text::name(named).trim_matches('"').replace('\\', "/");
        let (whole, last) = (Path::new(&named), Path::new(named.rsplit('/').next().unwrap_or_default()));
        // To look for a path of the network would reach out to its host.
        let choices = if whole.has_root() { [last, whole] } else { [whole, last] }
            .into_iter()
            .filter(|it| !it.to_string_lossy().starts_with("//"));
        choices.into_iter().find_map(|choice| {
            let name: PathBuf =
                folder.join(choice).components().filter(|part| *part != Component::CurDir).collect();
            let real_path =
                self.scene.with_file_name("").join(&name).canonicalize().ok().filter(|it| !it.is_dir());
            self.has_missed |= real_path.is_none();
            Some(Companion { name, real_path: real_path? })
        })
    }

    pub fn read(&mut self, file: &Companion) -> Result<Vec<u8>> {
        self.confinement.admit(&file.real_path, &[])?;
        let Contents { bytes, stamp } = files::read(&file.real_path, u64::MAX)?;
        files::refuse_lfs_pointer(&bytes)?;
        let name = file.name.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        // Which of several is found decides what it stands for.
        let hash = Key::builder("raykiln companion").input(&name).input(&bytes).finish();
        let print = FilePrint::new(Some(name), hash, stamp);
        self.prints.insert(file.name.clone(), print);
        self.budget.add_input(bytes.len());
        Ok(bytes)
    }

    /// Each is read once, however many materials have it.
    pub fn image(&mut self, named: &[u8], folder: &Path) -> Result<Image> {
        let place = format!("the image {}", quoted(&text::name(named)));
        self.read_image(named, folder, &place).at(&place).map_err(Fault::of_surfaces)
    }

    fn read_image(&mut self, named: &[u8], folder: &Path, place: &str) -> Result<Image> {
        let Some(file) = self.find(named, folder) else { refuse!(Unreadable, "there is no such file") };
        if let Some(known) = self.images.get(&file.name) {
            return Ok(known.clone());
        }
        let bytes = self.read(&file)?;
        let is_tga = has_extension(&file.name, &["tga"]);
        let header = if is_tga { Header::of_tga(&bytes) } else { Header::of(&bytes) };
        let header = header.map_err(|cause| ErrorKind::Invalid.because(cause))?;
        self.budget.spend_on_image(header.decoded_bytes)?;
        let image = Image::new(place.into(), Some(self.scene.into()), header, bytes);
        Ok(self.images.entry(file.name).or_insert(image).clone())
    }
}
