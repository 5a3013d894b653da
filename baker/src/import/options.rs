//! What the user may choose about an import.

use std::path::PathBuf;
use std::str::FromStr;

use raykiln_loader::Selector;

/// How to read a scene's file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The scene, by index or else by name. Without it, the file's default scene, else its first.
    pub scene: Option<String>,
    /// The point of the source to move to zero.
    pub origin: Origin,
    /// Only these nodes and their descendants place their meshes. With none, all do.
    pub nodes: Vec<Selector>,
    /// These and their descendants do not.
    pub ignored_nodes: Vec<Selector>,
    /// Extensions to pass over, even where the file requires them.
    pub ignored_extensions: Vec<String>,
    /// Whether to take every surface as solid, and read no image.
    pub opaque: bool,
    /// Whether to keep what the fields `shading_normal`, `texcoord` and `color` need.
    pub attributes: bool,
    /// The folder that the file and all that it reads must lie in, once links are followed. The default is
    /// `RAYKILN_ROOT`. With neither, a file reads only its own folder, as it is named or where its link leads.
    pub root: Option<PathBuf>,
    /// Folders of scenes. Where there is no root, a file whose path starts with one may read that folder too.
    pub found_in: Vec<PathBuf>,
}

/// The point of the source that becomes zero. It parses from `center` or `X,Y,Z`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Origin {
    /// The file's own origin.
    #[default]
    Source,
    /// The centre of the scene's bounding box.
    Center,
    /// A point in the file's coordinates.
    At([f64; 3]),
}

/// Text that is not an [`Origin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected `center`, or three finite numbers as X,Y,Z")]
#[non_exhaustive]
pub struct ParseOriginError;

impl FromStr for Origin {
    type Err = ParseOriginError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "center" {
            return Ok(Origin::Center);
        }
        let finite = |number: &str| number.trim().parse().ok().filter(|value: &f64| value.is_finite());
        let numbers: Vec<f64> = text.split(',').map(finite).collect::<Option<_>>().ok_or(ParseOriginError)?;
        numbers.try_into().map(Origin::At).map_err(|_| ParseOriginError)
    }
}
