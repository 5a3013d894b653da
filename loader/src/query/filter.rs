//! What rays pass through.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use raykiln_cache_format::parts::MappedBvh;
use raykiln_cache_format::parts::scene::{NONE, Primitive};
use raykiln_kernels::sieve::{SKIP, SKIP_BACK, SKIP_FRONT, Sieve};

use crate::near_names::quoted;
use crate::{Bundle, Error, Key, Selector};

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

/// The parts of one bundle that rays pass through. It never changes, and serves every tracer of that bundle.
///
/// ```
/// # use raykiln_loader::{Bundle, Cull, Ray, Tracer};
/// # let tracer = Tracer::new(&Bundle::open("../tests/golden/0.1/cube.rkb")?)?;
/// let insides = tracer.filter().cull(Cull::Front).build()?;
/// let hits = tracer.filtered(&insides)?.closest_hits(&[Ray::new([0.5, 5.0, 0.0], [0.0, -1.0, 0.0])])?;
/// assert_eq!(hits[0].t, 6.0);
/// # Ok::<(), raykiln_loader::Error>(())
/// ```
#[derive(Clone)]
pub struct Filter {
    scene: Key,
    pub(crate) sieve: Arc<Sieve>,
}

impl Filter {
    /// The runs of an instance's `count` triangles that rays can still hit, from one side at least.
    pub fn kept_triangles(&self, instance: u32, count: u32) -> Vec<Range<u32>> {
        self.sieve.kept_triangles(instance, count)
    }

    pub(crate) fn check_is_of(&self, bundle: &Bundle) -> Result<(), Error> {
        if self.scene == bundle.scene().key() {
            return Ok(());
        }
        Err(Error::BadFilter("the filter is from another bundle; make one with this bundle's tracer".into()))
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter").field("scene", &self.scene).finish_non_exhaustive()
    }
}

/// What a [`Filter`] is to ignore. Each call adds to that.
#[must_use]
pub struct FilterBuilder<'a> {
    bundle: &'a Bundle,
    tree: &'a MappedBvh,
    nodes: Vec<Selector>,
    materials: Vec<Selector>,
    instances: Vec<u32>,
    cull: Option<Cull>,
}

impl<'a> FilterBuilder<'a> {
    pub(crate) fn new(bundle: &'a Bundle, tree: &'a MappedBvh) -> Self {
        FilterBuilder {
            bundle,
            tree,
            nodes: Vec::new(),
            materials: Vec::new(),
            instances: Vec::new(),
            cull: None,
        }
    }

    /// Ignores what these nodes and their descendants place.
    pub fn ignore_nodes(mut self, nodes: impl IntoIterator<Item: Into<Selector>>) -> Self {
        self.nodes.extend(nodes.into_iter().map(Into::into));
        self
    }

    /// Ignores the triangles of these materials.
    pub fn ignore_materials(mut self, materials: impl IntoIterator<Item: Into<Selector>>) -> Self {
        self.materials.extend(materials.into_iter().map(Into::into));
        self
    }

    /// Ignores these instances, as hits count them.
    pub fn ignore_instances(mut self, instances: impl IntoIterator<Item = u32>) -> Self {
        self.instances.extend(instances);
        self
    }

    /// Ignores these faces of all that is left.
    pub fn cull(self, faces: impl Into<Option<Cull>>) -> Self {
        Self { cull: faces.into(), ..self }
    }

    /// Makes the filter. It fails where a pattern or an index matches nothing.
    pub fn build(&self) -> Result<Filter, Error> {
        self.bundle.while_unchanged(|| {
            Ok(Filter { scene: self.bundle.scene().key(), sieve: Arc::new(self.sieve()?) })
        })
    }

    fn sieve(&self) -> Result<Sieve, Error> {
        let catalog = self.bundle.catalog()?;
        let (mut is_ignored, materials) =
            (catalog.instances_under(&self.nodes)?, catalog.materials_of(&self.materials)?);
        let count = is_ignored.len();
        for &instance in &self.instances {
            let absent = || {
                Error::BadFilter(format!(
                    "there is no instance #{instance}: the scene has {count}, from #0 on"
                ))
            };
            *is_ignored.get_mut(instance as usize).ok_or_else(absent)? = true;
        }
        let (culled, spared) = match self.cull {
            None => (0, Vec::new()),
            Some(Cull::Back) => (SKIP_BACK, Vec::new()),
            Some(Cull::Front) => (SKIP_FRONT, Vec::new()),
            Some(Cull::SingleSided) => (SKIP_BACK, catalog.double_sided()?),
            Some(Cull::SingleSidedFront) => (SKIP_FRONT, catalog.double_sided()?),
        };
        let rule_of = |primitive: Option<&Primitive>| match primitive.map_or(NONE, |it| it.material) {
            material if materials.binary_search(&material).is_ok() => SKIP,
            material if spared.get(material as usize) == Some(&true) => 0,
            _ => culled,
        };
        Ok(Sieve::new((catalog.view(), &self.tree.bvh(), self.bundle.ids()?.clone()), &is_ignored, rule_of))
    }
}
