//! What can be asked of a ray, and how each answer is stored.
//!
//! A new field is a row here, a name in `cuda/batch.cuh`, and a line in the `resolve` there and in `cpu/resolve.rs`.
//! Those take the rows in runs, so it goes beside the rows that need the same.

use crate::Kind;

/// What the numbers of a field are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scalar {
    /// An `f32`.
    Float,
    /// A `u32`, of which the greatest stands for none. Files and Python show that as -1.
    Integer,
    /// A byte that is 0 or 1.
    Flag,
    /// An `f64`.
    Double,
    /// A `u64`.
    Long,
}

impl Scalar {
    /// The size of one.
    pub const fn bytes(self) -> usize {
        match self {
            Scalar::Flag => 1,
            Scalar::Float | Scalar::Integer => 4,
            Scalar::Double | Scalar::Long => 8,
        }
    }
}

/// What it takes to work a field out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// Any kernel has it.
    Nothing,
    /// It is left out of the plain kernels.
    General,
    /// That, and the bundle's [ids](crate::ids).
    Ids,
    /// Those, and its [attributes](crate::surfaces::Attributes).
    Attributes,
    /// The ids, and its [windings](crate::windings).
    Windings,
    /// Our own general kernels, which OptiX cannot stand in for.
    OwnWalk,
}

macro_rules! fields {
    ($($(#[$doc:meta])* $field:ident: $name:literal, $kinds:pat, $needs:ident, [$($column:literal: $scalar:ident),*];)*) => {
        /// One output of a query. Each goes into an array of its own, with an element for each ray or hit.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Field { $($(#[$doc])* $field),* }

        impl Field {
            /// Every field.
            pub const ALL: &[Field] = &[$(Field::$field),*];

            /// What it is called in every language.
            pub const fn name(self) -> &'static str {
                match self { $(Field::$field => $name),* }
            }

            /// Whether a query of this kind has it.
            pub const fn suits(self, kind: Kind) -> bool {
                match self { $(Field::$field => matches!(kind, $kinds)),* }
            }

            pub(crate) const fn needs(self) -> Needs {
                match self { $(Field::$field => Needs::$needs),* }
            }

            /// The numbers of an element, each with its name as a table's column.
            pub const fn columns(self) -> &'static [(&'static str, Scalar)] {
                match self { $(Field::$field => &[$(($column, Scalar::$scalar)),*]),* }
            }
        }
    };
}

macro_rules! of_spots {
    () => {
        of_hits!() | Kind::Nearest
    };
}

macro_rules! of_hits {
    () => {
        Kind::Closest | Kind::First(_) | Kind::All
    };
}

fields! {
    /// The next five together, as a [`Hit`](crate::Hit). Of a nearest point, its `t` is the distance.
    Hit: "hit", of_spots!(), Nothing, ["t": Float, "u": Float, "v": Float, "instance": Integer, "triangle": Integer];
    /// The distance, counted in the ray's directions. Infinite for a miss.
    T: "t", of_hits!(), Nothing, ["t": Float];
    /// The weight of the triangle's second vertex.
    U: "u", of_spots!(), Nothing, ["u": Float];
    /// The weight of its third.
    V: "v", of_spots!(), Nothing, ["v": Float];
    /// The placement, counted in the source's order.
    Instance: "instance", of_spots!(), Nothing, ["instance": Integer];
    /// The triangle, counted through the primitives of the instance's mesh.
    Triangle: "triangle", of_spots!(), Nothing, ["triangle": Integer];
    /// The unit normal of the triangle's front, in the scene's axes. Zero for a miss.
    Normal: "normal", of_spots!(), Nothing, ["nx": Float, "ny": Float, "nz": Float];
    /// Whether the ray meets anything.
    Occluded: "occluded", Kind::Any, Nothing, ["occluded": Flag];
    /// Whether the ray is valid, and meets nothing.
    Visible: "visible", Kind::Any, OwnWalk, ["visible": Flag];
    /// How many nodes, placements and pairs of triangles the ray visits. It differs between back ends.
    Steps: "steps", Kind::Closest, OwnWalk, ["steps": Integer];
    /// The bundle that was hit. A tracer has only the one, which is 0.
    Body: "body", of_spots!(), General, ["body": Integer];
    /// The source's node that places the mesh.
    Node: "node", of_spots!(), Ids, ["node": Integer];
    /// The source's mesh.
    Mesh: "mesh", of_spots!(), Ids, ["mesh": Integer];
    /// The primitive within that mesh.
    Primitive: "primitive", of_spots!(), Ids, ["primitive": Integer];
    /// The triangle within that primitive.
    PrimitiveTriangle: "primitive_triangle", of_spots!(), Ids, ["primitive_triangle": Integer];
    /// That primitive's material.
    Material: "material", of_spots!(), Ids, ["material": Integer];
    /// The face of an OBJ, PLY or STL file that the triangle is a part of, counted through that file. Otherwise, the triangle.
    Polygon: "polygon", of_spots!(), Ids, ["polygon": Integer];
    /// The point of the triangle that was hit, as exact as its corners however far the ray came. NaNs for a miss.
    Position: "position", of_spots!(), General, ["x": Float, "y": Float, "z": Float];
    /// The same in `f64`.
    Position64: "position", of_spots!(), General, ["x": Double, "y": Double, "z": Double];
    /// How far from the position, along the normal, [a new ray must start](crate::Surface::spawn). Zero for a miss.
    Offset: "offset", of_hits!(), General, ["offset": Float];
    /// The index of the hit's ray.
    Ray: "ray", of_hits!(), General, ["ray": Long];
    /// How many surfaces the ray crosses.
    Count: "count", Kind::Count, General, ["count": Integer];
    /// The part of the light that all of those let through, from 0 to 1. Zero for a ray that is not valid.
    Transmittance: "transmittance", Kind::Transmittance, Ids, ["transmittance": Float];
    /// How far a point is from the nearest surface. Infinite where there is none.
    Distance: "distance", Kind::Nearest, General, ["distance": Float];
    /// The same, but negative where the point is inside.
    SignedDistance: "signed_distance", Kind::Nearest, Windings, ["signed_distance": Float];
    /// The solid angle of all surfaces' backs less that of their fronts, in whole spheres. It is 1 within a closed mesh.
    WindingNumber: "winding_number", Kind::Nearest | Kind::Winding, Windings, ["winding_number": Float];
    /// Whether that is further from 0 than a half.
    Inside: "inside", Kind::Nearest | Kind::Winding, Windings, ["inside": Flag];
    /// The mesh's own unit normal there, in the scene's axes; or where it has none, the triangle's. Zero for a miss, as the next two are.
    ShadingNormal: "shading_normal", of_spots!(), Attributes, ["shading_nx": Float, "shading_ny": Float, "shading_nz": Float];
    /// The texture coordinates that the base colour uses, or else the first.
    Texcoord: "texcoord", of_spots!(), Attributes, ["texcoord_u": Float, "texcoord_v": Float];
    /// The base colour's factor, times its texture, times the vertices' colour. It is linear.
    Color: "color", of_spots!(), Attributes, ["r": Float, "g": Float, "b": Float, "a": Float];
}

/// Something for each field, in the order of [`Field::ALL`].
pub type PerField<T> = [T; Field::ALL.len()];

impl Field {
    /// The size of an element.
    pub const fn bytes(self) -> usize {
        self.columns().len() * self.columns()[0].1.bytes()
    }
}

/// Which fields are wanted: a bit for each.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct FieldSet(u32);

const _: () = {
    assert!(Field::ALL.len() <= u32::BITS as usize);
    assert!(Field::ALL.len() == Field::Color as usize + 1, "a GPU takes all the last rows for attributes");
};

impl FieldSet {
    /// The same, and this one.
    #[must_use]
    #[inline]
    pub const fn with(self, field: Field) -> FieldSet {
        FieldSet(self.0 | 1 << field as u32)
    }

    /// Whether it has this one.
    #[inline]
    pub const fn has(self, field: Field) -> bool {
        self.0 >> field as u32 & 1 != 0
    }

    /// Whether it has any from this one on.
    #[inline]
    pub const fn reaches(self, field: Field) -> bool {
        self.0 >> field as u32 != 0
    }

    /// Each of them, in the order of [`Field::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Field> + Clone {
        Field::ALL.iter().copied().filter(move |&field| self.has(field))
    }

    /// Whether one of them needs this.
    pub fn needs(self, needs: Needs) -> bool {
        let implies_ids = |own| matches!(own, Needs::Attributes | Needs::Windings);
        self.iter().map(Field::needs).any(|own| own == needs || needs == Needs::Ids && implies_ids(own))
    }
}

impl FromIterator<Field> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> FieldSet {
        fields.into_iter().fold(FieldSet::default(), FieldSet::with)
    }
}
