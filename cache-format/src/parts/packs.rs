//! A scene as a cache stores it: its names, the layout of its instances, and packs of GASes that scenes share.

#![allow(missing_docs, reason = "docs/format.md describes each section")]

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};

use super::scene::{
    self, GASES, GEOMETRIES, Gas, IAS, NODES, PAIRS, PLACEMENTS, REMAINDERS, Run, SOURCE_PAIRS, TAGS,
    VERTICES,
};
use super::soundness::{are_sound_gases, are_sound_placements};
use super::tree::{Bvh, Node, Pair, TriangleTag, Vertex};
use super::{alpha, attributes};
use crate::pack_layout::ARRAYS;
pub use crate::pack_layout::{LAYOUT, LAYOUT_KEY, PACK};
use crate::{Error, Key, Part, Section, SectionFormat};

/// Of a layout, in the order in which they are joined.
pub const PACK_KEYS: SectionFormat<Key> = SectionFormat::required("packs", 1);
/// Of a layout, for the summary.
pub const BOUNDS: SectionFormat<[[f64; 3]; 2]> = SectionFormat::required("bounds", 1);
/// Of a pack: one for each GAS.
pub const EXTENTS: SectionFormat<Extent> = SectionFormat::required("extents", 1);

/// Of a scene that has been joined.
const PACK_RUNS: SectionFormat<PackRun> = SectionFormat::optional("pack-runs", 1);

/// A pack's first node, pair and vertex are a multiple of this many.
const NODE_STRIDE: usize = ARRAYS[0].1 / size_of::<Node>();
const PAIR_STRIDE: usize = ARRAYS[1].1 / size_of::<Pair>();
const VERTEX_STRIDE: usize = ARRAYS[4].1 / size_of::<Vertex>();
const _: () = assert!(
    NODE_STRIDE * size_of::<Node>() == ARRAYS[0].1
        && PAIR_STRIDE * size_of::<[TriangleTag; 2]>() == ARRAYS[3].1
);

const UNDERSTOOD: &[(&str, u32)] = &[
    GASES.id(),
    GEOMETRIES.id(),
    EXTENTS.id(),
    NODES.id(),
    PAIRS.id(),
    SOURCE_PAIRS.id(),
    TAGS.id(),
    VERTICES.id(),
];

/// What it takes to place a GAS without reading it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Extent {
    /// Around its finite vertices.
    pub bounds: [[f32; 3]; 2],
    /// About the area of its triangles.
    pub surface: f64,
}

/// A pack's GASes among those of a scene.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PackRun {
    pub key: Key,
    pub gases: Run,
}

/// Those of a joined scene, in order. One that was stored whole counts as one pack.
pub fn runs(scene: &Part) -> Result<Vec<PackRun>, Error> {
    let all = Run { first: 0, count: scene.count(&GASES) as u32 };
    if !scene.has(&PACK_RUNS) {
        return Ok(vec![PackRun { key: scene.key, gases: all }]);
    }
    let runs = scene.records(&PACK_RUNS)?.to_vec();
    let follow = |end, run: &PackRun| (run.gases.range().start == end).then(|| run.gases.range().end);
    match runs.iter().try_fold(0, follow) == Some(all.range().end) {
        true => Ok(runs),
        false => Err(scene.malformed("its GASes are not those of its packs")),
    }
}

/// Whether a part is a scene part, or one that such a part leads to.
pub fn is_of_scene(part: &Part) -> bool {
    [scene::SCENE, LAYOUT, PACK, alpha::KIND, attributes::KIND].contains(&part.kind())
}

/// The scene part with its layout's sections and its packs' arrays, which are among `others`. Nothing large is read.
pub fn join(scene: &Part, others: &[Part]) -> Result<Part, Error> {
    let mut joined = scene.clone();
    if scene.has(&LAYOUT_KEY) {
        let (layout, packs) = layout_and_packs(scene, others)?;
        joined.sections.extend(layout.sections.iter().cloned());
        let links = [LAYOUT_KEY.name, PACK_KEYS.name, BOUNDS.name];
        joined.sections.retain(|section| !links.contains(&section.name()));
        let runs = packs.iter().scan(0u32, |end, pack| {
            let gases = Run { first: *end, count: pack.count(&GASES) as u32 };
            *end = end.saturating_add(gases.count);
            Some(PackRun { key: pack.key, gases })
        });
        joined.sections.push(Section::new(&PACK_RUNS, runs.collect()));
        for (name, stride) in ARRAYS {
            let pieces = packs.iter().flat_map(|pack| &pack.sections).filter(|section| section.name == name);
            joined.sections.extend(Section::joined(pieces, stride));
        }
    }
    joined.require_only(scene::UNDERSTOOD).map(|()| joined)
}

fn layout_and_packs<'a>(scene: &Part, others: &'a [Part]) -> Result<(&'a Part, Vec<&'a Part>), Error> {
    let by_key: HashMap<Key, &Part> = others.iter().map(|part| (part.key, part)).collect();
    let find = |key: &Key, kind: &str| {
        let part = by_key.get(key).copied().filter(|part| part.kind == kind);
        part.ok_or_else(|| scene.malformed(format!("its entry lacks the {kind} {key:.12}")))
    };
    let layout = find(&scene.record(&LAYOUT_KEY)?, LAYOUT)?;
    let pack = |key| find(key, PACK).and_then(|pack| pack.require_only(UNDERSTOOD).map(|()| pack));
    Ok((layout, layout.records(&PACK_KEYS)?.iter().map(pack).collect::<Result<_, _>>()?))
}

/// The GASes of packs, as they lie once those are joined.
pub fn joined_gases<'a>(packs: impl IntoIterator<Item = &'a Part>) -> Result<Vec<Gas>, Error> {
    let (mut gases, mut ends) = (Vec::new(), [0usize; 3]);
    for pack in packs {
        let arrays = [
            (pack.count(&NODES), NODE_STRIDE),
            (pack.count(&PAIRS), PAIR_STRIDE),
            (pack.count(&VERTICES), VERTEX_STRIDE),
        ];
        let starts: [usize; 3] = std::array::from_fn(|array| {
            let (count, stride) = arrays[array];
            let start = if count > 0 { ends[array].next_multiple_of(stride) } else { ends[array] };
            ends[array] = start + count;
            start
        });
        let moved =
            |run: Run, array: usize| Run { first: run.first.saturating_add(starts[array] as u32), ..run };
        gases.extend(pack.records(&GASES)?.iter().map(|gas| Gas {
            nodes: moved(gas.nodes, 0),
            pairs: moved(gas.pairs, 1),
            vertices: moved(gas.vertices, 2),
            pivot: gas.pivot,
        }));
    }
    Ok(gases)
}

/// Fails if a pack's trees, or a layout's, point outside themselves.
pub fn check_trees(part: &Part) -> Result<(), Error> {
    let gases = part.records(&GASES)?;
    let is_sound = if part.kind == PACK {
        part.require_only(UNDERSTOOD)?;
        let (nodes, pairs) = (&part.records(&NODES)?, &part.records(&PAIRS)?);
        let (tags, vertices) = (&part.records(&TAGS)?, &part.records(&VERTICES)?);
        part.count(&EXTENTS) == gases.len()
            && are_sound_gases(&Bvh { nodes, pairs, tags, vertices, ..Bvh::default() }, &gases, true)
    } else {
        part.require_only(&[scene::UNDERSTOOD, &[PACK_KEYS.id(), BOUNDS.id()]].concat())?;
        let (ias, placements) = (&part.records(&IAS)?, &part.records(&PLACEMENTS)?);
        let remainders = &part.records_if_any(&REMAINDERS)?;
        are_sound_placements(&Bvh { ias, placements, remainders, ..Bvh::default() }, &gases, true)
    };
    if is_sound { Ok(()) } else { Err(part.malformed("its BVH points outside itself")) }
}

/// Fails unless a scene's layout has the GASes of its packs. Where their own trees are sound, so is then the whole.
pub fn check_fit(scene: &Part, others: &[Part]) -> Result<(), Error> {
    if !scene.has(&LAYOUT_KEY) {
        return Ok(());
    }
    let (layout, packs) = layout_and_packs(scene, others)?;
    let bytes = bytemuck::cast_slice::<Gas, u8>;
    match bytes(&layout.records(&GASES)?) == bytes(&joined_gases(packs)?) {
        true => Ok(()),
        false => Err(layout.malformed("its GASes are not those of its packs")),
    }
}
