//! The vertex attributes that colour and opacity depend on.

use glam::DVec4;

use super::pose::{Influences, Skinning};
use super::vertices::{Morphed, Vertices};
use super::wanted::Wanted;
use crate::import::fault::Result;
use crate::scene::Shading;

/// Those of the `used` vertices, among `count`, in their pose. One that the primitive lacks is left out.
pub fn decode(
    source: &Vertices,
    wanted: Wanted,
    (used, count): (impl Iterator<Item = usize> + Clone, usize),
    skin: Option<(&Skinning, &[Influences])>,
) -> Result<Shading> {
    let [normals, texcoords, transmission_texcoords, colors] = wanted.semantics().map(|semantic| {
        let semantic = semantic.filter(|semantic| source.primitive.attributes.get(semantic).is_some());
        let morphed = semantic.map(|it| source.morphed(&it, source.attribute(&it)?, count)).transpose();
        morphed.map_err(|fault| if wanted.normals { fault } else { fault.of_surfaces() })
    });
    let pairs = |all: Morphed| {
        Vec::from_iter(used.clone().map(|at| all.get(at).as_vec4().truncate().truncate().into()))
    };
    let mut shading = Shading { texcoords: texcoords?.map(pairs).unwrap_or_default(), ..Shading::default() };
    if wanted.transmission_texcoords.is_some() {
        let zeros = || vec![[0.0; 2]; used.clone().count()];
        shading.transmission_texcoords = transmission_texcoords?.map_or_else(zeros, pairs);
    }
    if let Some(all) = colors? {
        let color = |vertex| <[f32; 4]>::from(all.get(vertex).clamp(DVec4::ZERO, DVec4::ONE).as_vec4());
        shading.colors = used.clone().map(color).collect();
    }
    if let Some(all) = normals? {
        let normal = |vertex| {
            let own = all.get(vertex).truncate();
            let posed = skin.map_or(Ok(own), |(skin, influences)| skin.turn(own, vertex, influences))?;
            Ok(posed.normalize_or_zero().as_vec3().to_array())
        };
        shading.normals = used.map(normal).collect::<Result<_>>()?;
    }
    Ok(shading)
}
