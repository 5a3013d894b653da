//! What rays pass through.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use raykiln_cache_format::parts::MappedBvh;
use raykiln_kernels::sieve::Sieve;

use super::recipe::{Recipe, sieve_of};
use crate::{Bundle, Cull, Error, Key, Selector};

/// The parts of one bundle that rays pass through. It never changes, and serves every tracer of that bundle. One that
/// a [`World`](crate::World) has made serves every world, and holds for each bundle there.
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
    pub(crate) recipe: Arc<Recipe>,
    /// Its bundle's scene, and what it comes to there. A world's has none.
    made: Option<(Key, Arc<Sieve>)>,
}

impl Filter {
    /// The runs of an instance's `count` triangles that rays can still hit, from one side at least. A world's filter has no
    /// instances of its own, and gives none.
    pub fn kept_triangles(&self, instance: u32, count: u32) -> Vec<Range<u32>> {
        self.sieve().map_or(Vec::new(), |sieve| sieve.kept_triangles(instance, count))
    }

    /// That which a ray with no other has. `None` where the bundle needs none.
    pub(crate) fn of_holes(bundle: &Bundle, tree: &MappedBvh) -> Result<Option<Filter>, Error> {
        bundle.has_holes().then(|| FilterBuilder::new(Scope::Bundle(bundle, tree)).build()).transpose()
    }

    pub(crate) fn sieve(&self) -> Option<&Arc<Sieve>> {
        self.made.as_ref().map(|(_, sieve)| sieve)
    }

    pub(crate) fn check_is_of(&self, bundle: &Bundle) -> Result<(), Error> {
        let from = match self.made {
            Some((scene, _)) if scene == bundle.scene().key() => return Ok(()),
            Some(_) => "another bundle",
            None => "a world",
        };
        Err(Error::BadFilter(format!("the filter is from {from}; make one with this bundle's tracer")))
    }

    pub(crate) fn check_is_of_world(&self) -> Result<(), Error> {
        let fault =
            "the filter is of one bundle; give it to a body as that is added, or make one with the world";
        self.made.as_ref().map_or(Ok(()), |_| Err(Error::BadFilter(fault.into())))
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter").field("recipe", &self.recipe).finish_non_exhaustive()
    }
}

/// What a filter is made for.
pub(crate) enum Scope<'a> {
    Bundle(&'a Bundle, &'a MappedBvh),
    /// With the bundles that it has now.
    World(Vec<Bundle>),
}

/// What a [`Filter`] is to ignore. Each call adds to that.
#[must_use]
pub struct FilterBuilder<'a> {
    scope: Scope<'a>,
    recipe: Recipe,
}

impl<'a> FilterBuilder<'a> {
    pub(crate) fn new(scope: Scope<'a>) -> Self {
        FilterBuilder { scope, recipe: Recipe::default() }
    }

    /// Ignores what these nodes and their descendants place.
    pub fn ignore_nodes(mut self, nodes: impl IntoIterator<Item: Into<Selector>>) -> Self {
        self.recipe.nodes.extend(nodes.into_iter().map(Into::into));
        self
    }

    /// Ignores the triangles of these materials.
    pub fn ignore_materials(mut self, materials: impl IntoIterator<Item: Into<Selector>>) -> Self {
        self.recipe.materials.extend(materials.into_iter().map(Into::into));
        self
    }

    /// Ignores these instances, as hits count them.
    pub fn ignore_instances(mut self, instances: impl IntoIterator<Item = u32>) -> Self {
        self.recipe.instances.extend(instances);
        self
    }

    /// Ignores these faces of all that is left.
    pub fn cull(mut self, faces: impl Into<Option<Cull>>) -> Self {
        self.recipe.cull = faces.into();
        self
    }

    /// Ignores the points that stop less than this part of the light, from 0 to 1, by their alpha and their transmission. So
    /// it looks through glass.
    pub fn min_alpha(mut self, least: f32) -> Self {
        self.recipe.min_alpha = least;
        self
    }

    /// Makes the filter. It fails where a pattern or an index matches nothing: for a world, in none of its bundles.
    pub fn build(&self) -> Result<Filter, Error> {
        if !(0.0..=1.0).contains(&self.recipe.min_alpha) {
            return Err(Error::BadFilter(format!(
                "the least alpha must be from 0 to 1, not {}",
                self.recipe.min_alpha
            )));
        }
        let made = match &self.scope {
            Scope::Bundle(bundle, tree) => {
                Some((bundle.scene().key(), Arc::new(sieve_of(&[&self.recipe], bundle, tree)?)))
            }
            Scope::World(bundles) => self.recipe.check_is_found_in(bundles).map(|()| None)?,
        };
        Ok(Filter { recipe: Arc::new(self.recipe.clone()), made })
    }
}
