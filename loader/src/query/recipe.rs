//! What a filter is asked to ignore, and what that comes to in a bundle.

use raykiln_cache_format::parts::MappedBvh;
use raykiln_cache_format::parts::scene::{NONE, Primitive};
use raykiln_kernels::sieve::{SKIP, SKIP_BACK, SKIP_FRONT, Sieve};

use crate::{Bundle, Catalog, Cull, Error, Selector};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    pub nodes: Vec<Selector>,
    pub materials: Vec<Selector>,
    pub instances: Vec<u32>,
    pub cull: Option<Cull>,
    pub min_alpha: f32,
}

impl Recipe {
    /// Its selectors that match something in this bundle, or with `is_found` false the others.
    pub fn part_in(&self, bundle: &Bundle, is_found: bool) -> Result<Recipe, Error> {
        let catalog = bundle.catalog()?;
        let those = |selectors: &[Selector], matches: Vec<bool>| {
            selectors
                .iter()
                .zip(matches)
                .filter(|&(_, own)| own == is_found)
                .map(|(it, _)| it.clone())
                .collect()
        };
        let exists = |instance: &u32| (u64::from(*instance) < bundle.instance_count()) == is_found;
        Ok(Recipe {
            nodes: those(&self.nodes, catalog.has_nodes(&self.nodes)?),
            materials: those(&self.materials, catalog.has_materials(&self.materials)?),
            instances: self.instances.iter().copied().filter(exists).collect(),
            ..*self
        })
    }

    pub fn check_is_found_in(&self, bundles: &[Bundle]) -> Result<(), Error> {
        let lost = bundles.iter().try_fold(self.clone(), |lost, bundle| lost.part_in(bundle, false))?;
        let lost = Recipe { cull: None, min_alpha: 0.0, ..lost };
        let Some(largest) = bundles.iter().max_by_key(|bundle| bundle.instance_count()) else {
            let fault = || Error::BadFilter("the world has no bodies, so there is nothing to ignore".into());
            return (lost == Recipe::default()).then_some(()).ok_or_else(fault);
        };
        lost.rules_in(&largest.catalog()?).map(drop).map_err(|error| {
            Error::BadFilter(format!(
                "no bundle of the world has what is to be ignored; in the largest, {error}"
            ))
        })
    }

    fn rules_in(&self, catalog: &Catalog) -> Result<Rules, Error> {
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
        Ok(Rules { is_ignored, materials, culled, spared })
    }
}

struct Rules {
    /// By instance.
    is_ignored: Vec<bool>,
    /// Sorted.
    materials: Vec<u32>,
    culled: u8,
    /// By material: whether it keeps the faces that are culled.
    spared: Vec<bool>,
}

impl Rules {
    fn of(&self, primitive: Option<&Primitive>) -> u8 {
        match primitive.map_or(NONE, |it| it.material) {
            material if self.materials.binary_search(&material).is_ok() => SKIP,
            material if self.spared.get(material as usize) == Some(&true) => 0,
            _ => self.culled,
        }
    }
}

/// Lets rays pass through holes, and what any of the recipes ignores. It fails where a selector matches nothing.
pub fn sieve_of(recipes: &[&Recipe], bundle: &Bundle, tree: &MappedBvh) -> Result<Sieve, Error> {
    bundle.while_unchanged(|| {
        let catalog = bundle.catalog()?;
        let all = recipes.iter().map(|recipe| recipe.rules_in(&catalog)).collect::<Result<Vec<_>, _>>()?;
        let instances = 0..catalog.view().instances.len();
        let is_ignored =
            Vec::from_iter(instances.map(|index| all.iter().any(|rules| rules.is_ignored[index])));
        let rule_of =
            |primitive: Option<&Primitive>| all.iter().fold(0, |rule, rules| rule | rules.of(primitive));
        let min_alpha = recipes.iter().map(|recipe| recipe.min_alpha).fold(0.0, f32::max);
        Ok(Sieve::new(
            (catalog.view(), &tree.bvh(), bundle.ids()?.clone()),
            (&is_ignored, min_alpha),
            rule_of,
        ))
    })
}
