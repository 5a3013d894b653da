//! What can be asked of a ray, and how each answer is stored.
//!
//! A new field is a row here, a name in `cuda/batch.cuh`, and a line in the `resolve` there and in `cpu/resolve.rs`.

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
}

impl Scalar {
    /// The size of one.
    pub const fn bytes(self) -> usize {
        if matches!(self, Scalar::Flag) { 1 } else { 4 }
    }
}

macro_rules! fields {
    ($($(#[$doc:meta])* $field:ident: $name:literal, $kind:ident, [$($column:literal: $scalar:ident),*];)*) => {
        /// One output of a query. Each goes into an array of its own, with an element for each ray.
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

            /// The kind of query that has it.
            pub const fn kind(self) -> Kind {
                match self { $(Field::$field => Kind::$kind),* }
            }

            /// The numbers of an element, each with its name as a table's column.
            pub const fn columns(self) -> &'static [(&'static str, Scalar)] {
                match self { $(Field::$field => &[$(($column, Scalar::$scalar)),*]),* }
            }
        }
    };
}

fields! {
    /// The next five together, as a [`Hit`](crate::Hit).
    Hit: "hit", Closest, ["t": Float, "u": Float, "v": Float, "instance": Integer, "triangle": Integer];
    /// The distance, counted in the ray's directions. Infinite for a miss.
    T: "t", Closest, ["t": Float];
    /// The weight of the triangle's second vertex.
    U: "u", Closest, ["u": Float];
    /// The weight of its third.
    V: "v", Closest, ["v": Float];
    /// The placement, counted in the source's order.
    Instance: "instance", Closest, ["instance": Integer];
    /// The triangle, counted through the primitives of the instance's mesh.
    Triangle: "triangle", Closest, ["triangle": Integer];
    /// The unit normal of the triangle's front, in the scene's axes. Zero for a miss.
    Normal: "normal", Closest, ["nx": Float, "ny": Float, "nz": Float];
    /// Whether the ray meets anything.
    Occluded: "occluded", Any, ["occluded": Flag];
    /// How many nodes, placements and pairs of triangles the ray visits. It differs between back ends.
    Steps: "steps", Closest, ["steps": Integer];
}

/// Something for each field, in the order of [`Field::ALL`].
pub type PerField<T> = [T; Field::ALL.len()];

impl Field {
    /// The size of an element.
    pub const fn bytes(self) -> usize {
        self.columns().len() * self.columns()[0].1.bytes()
    }
}
