//! The part of the file system that a scene may read.

use std::path::{Path, PathBuf};

use dunce::simplified;

use super::ImportOptions;
use super::fault::{At, Result, refuse};
use super::files::{self, real_path};

const ROOT_VARIABLE: &str = "RAYKILN_ROOT";

/// All its paths are real: their links are followed.
pub struct Confinement {
    pub scene: PathBuf,
    folders: Vec<PathBuf>,
    /// What a message calls the first of them.
    description: &'static str,
}

impl Confinement {
    /// For the scene at `path`, which must itself be within it.
    pub fn new(path: &Path, options: &ImportOptions) -> Result<Confinement> {
        let variable = || std::env::var_os(ROOT_VARIABLE).filter(|root| !root.is_empty());
        let root = options.root.clone().map(|root| ("--root", root));
        let scene = real_path(path)?;
        let (folders, description) = match root.or_else(|| Some((ROOT_VARIABLE, variable()?.into()))) {
            Some((from, root)) => {
                (vec![real_path(&root).at(format_args!("{from} {}", root.display()))?], "the root folder")
            }
            None => {
                let own = [path.with_file_name("."), scene.with_file_name(".")];
                let around = options.found_in.iter().filter(|folder| path.starts_with(folder));
                let folders = around.chain(&own).map(|folder| real_path(folder));
                (folders.collect::<Result<_>>()?, "the scene's folder")
            }
        };
        let confinement = Confinement { scene, folders, description };
        confinement.admit(&confinement.scene, &[])?;
        Ok(confinement)
    }

    /// Checks that `file` is a regular file within it. A refusal names the root that allows the `others` too.
    pub fn admit(&self, file: &Path, others: &[&Path]) -> Result<()> {
        if self.folders.iter().any(|folder| file.starts_with(folder)) {
            return files::check_regular(file);
        }
        let holds_all = |root: &&Path| others.iter().chain([&file]).all(|file| file.starts_with(root));
        let root = self.scene.ancestors().skip(1).find(holds_all).unwrap_or(Path::new("/"));
        refuse!(
            Forbidden,
            "the path leaves {} {}, and leads to {}; to allow that, pass `--root {}` or set {ROOT_VARIABLE}",
            self.description,
            simplified(&self.folders[0]).display(),
            simplified(file).display(),
            shell_word(&simplified(root).to_string_lossy()),
        )
    }
}

/// The advice is for pasting, and a download names its own folders.
fn shell_word(text: &str) -> String {
    match text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        true => text.to_owned(),
        // No path has a quote there, and both shells take these.
        false if cfg!(windows) => format!("\"{text}\""),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
