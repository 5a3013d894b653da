//! Which faces rays pass through.

use crate::Error;
use crate::near_names::quoted;

/// Which faces of triangles rays pass through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cull {
    /// Every back.
    Back,
    /// Every front.
    Front,
    /// The backs of materials that are not `doubleSided`, as in a viewer.
    SingleSided,
    /// Their fronts, for rays that are sent towards a light.
    SingleSidedFront,
}

impl Cull {
    /// Every one.
    pub const ALL: &[Cull] = &[Cull::Back, Cull::Front, Cull::SingleSided, Cull::SingleSidedFront];

    /// What it is called in every language.
    pub const fn name(self) -> &'static str {
        match self {
            Cull::Back => "back",
            Cull::Front => "front",
            Cull::SingleSided => "single-sided",
            Cull::SingleSidedFront => "single-sided-front",
        }
    }
}

impl std::str::FromStr for Cull {
    type Err = Error;

    fn from_str(name: &str) -> Result<Cull, Error> {
        Cull::ALL.iter().copied().find(|cull| cull.name() == name).ok_or_else(|| {
            let names = Vec::from_iter(Cull::ALL.iter().map(|cull| cull.name())).join(", ");
            Error::BadFilter(format!("{} is no way to cull; those are {names}", quoted(name)))
        })
    }
}
