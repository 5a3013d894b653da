//! Which of a primitive's vertex attributes a bake needs, beyond its positions.

use gltf::json::mesh::Semantic;

#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub normals: bool,
    /// Their set.
    pub texcoords: Option<u32>,
    pub transmission_texcoords: Option<u32>,
    pub colors: bool,
}

impl Wanted {
    /// What `--attributes` needs of a primitive with no material.
    pub const ATTRIBUTES: Wanted =
        Wanted { normals: true, texcoords: Some(0), transmission_texcoords: None, colors: true };

    /// In the order of a [`Shading`](crate::scene::Shading)'s lists.
    pub fn semantics(self) -> [Option<Semantic>; 4] {
        [
            self.normals.then_some(Semantic::Normals),
            self.texcoords.map(Semantic::TexCoords),
            self.transmission_texcoords.map(Semantic::TexCoords),
            self.colors.then_some(Semantic::Colors(0)),
        ]
    }

    /// What they decode to, for each vertex.
    pub fn bytes(self) -> usize {
        let widths = self.semantics().into_iter().zip([3, 2, 2, 4]);
        widths.filter_map(|(semantic, width)| semantic.map(|_| width * size_of::<f32>())).sum()
    }
}
