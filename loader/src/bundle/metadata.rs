//! What a bundle remembers of its source, besides the triangles.

/// Where a hit lies in the glTF file that was baked. All are indices as that file counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GltfIds {
    /// The node that places the mesh.
    pub node: u32,
    /// The mesh.
    pub mesh: u32,
    /// The primitive within the mesh.
    pub primitive: u32,
    /// The primitive's material, if it has one.
    pub material: Option<u32>,
    /// The triangle within the primitive.
    pub primitive_triangle: u32,
}

/// A camera placed in the scene. Its position is less the bundle's origin, as rays are.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The camera's name, else its node's; empty if neither has one.
    pub name: String,
    /// Its position.
    pub eye: [f64; 3],
    /// The unit vector that it looks along.
    pub forward: [f64; 3],
    /// The unit vector towards the top of its picture.
    pub up: [f64; 3],
    /// How much it sees.
    pub projection: Projection,
    /// The least and the greatest depth that it sees. By default they are 0 and infinity.
    pub depths: [f64; 2],
    /// Its picture's width over its height, if it has one of its own.
    pub aspect: Option<f64>,
}

impl Camera {
    /// One with this name, position, direction and top.
    pub fn new(name: &str, [eye, forward, up]: [[f64; 3]; 3], projection: Projection) -> Camera {
        Camera {
            name: name.to_owned(),
            eye,
            forward,
            up,
            projection,
            depths: [0.0, f64::INFINITY],
            aspect: None,
        }
    }

    /// Whether its depths or its aspect are not the default.
    pub fn has_frame(&self) -> bool {
        self.depths != [0.0, f64::INFINITY] || self.aspect.is_some()
    }
}

/// How a [`Camera`] spreads its rays. glTF has no other way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// From one point.
    Perspective {
        /// The vertical field of view, in radians.
        yfov: f64,
    },
    /// In parallel.
    Orthographic {
        /// Half the picture's height, in the scene's units.
        half_height: f64,
    },
}
