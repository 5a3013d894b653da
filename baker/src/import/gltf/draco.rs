//! `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder};
use gltf::json::accessor::ComponentType;

use super::accessor::{Elements, Format};
use super::json::Whole;
use crate::import::fault::{Result, refuse};
use crate::import::limits::Budget;

/// About what the decoder holds for each face and each point while it works.
const WORKING_BYTES: usize = 64;
/// The most attribute data that a point may carry.
const MAX_POINT_BYTES: usize = 128;
/// Exporters often declare the counts from before compression, which splits points and drops faces. So a
/// stream may exceed them, by this many faces and points for each of its bytes.
const UNDECLARED_PER_BYTE: usize = 2;

/// A compressed primitive, and the size that its accessors give it.
pub struct Stream<'a> {
    pub bytes: &'a [u8],
    pub faces: usize,
    pub points: usize,
}

impl Stream<'_> {
    /// Pays for decoding what is declared.
    pub fn reserve(&self, budget: &Budget) -> Result<()> {
        budget.spend(self.bytes.len(), UNDECLARED_PER_BYTE)?;
        budget.spend(self.faces + self.points, WORKING_BYTES)
    }

    pub fn decode(&self, budget: &Budget) -> Result<Decoded> {
        let slack = self.bytes.len() * UNDECLARED_PER_BYTE;
        let limits = DecodeLimits::default()
            .with_max_faces((self.faces + slack) as u64)
            .with_max_decoded_bytes(((self.points + slack) * MAX_POINT_BYTES) as u64);
        let mut mesh = draco_core::Mesh::new();
        match MeshDecoder::new().decode(&mut DecoderBuffer::new(self.bytes).with_limits(limits), &mut mesh) {
            Ok(()) => {}
            Err(error) if error.kind() == draco_core::ErrorKind::LimitExceeded => {
                refuse!(TooLarge, "the Draco data is far larger than its accessors declare: {error}")
            }
            Err(error) => refuse!(Invalid, "broken Draco data: {error}"),
        }
        let undeclared = (mesh.num_faces() + mesh.num_points()).saturating_sub(self.faces + self.points);
        budget.spend(undeclared, WORKING_BYTES)?;
        Ok(Decoded(mesh))
    }
}

pub struct Decoded(draco_core::Mesh);

impl Decoded {
    /// Draco gives a list of triangles even where the primitive's mode is a strip.
    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.0.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    /// The attribute with the unique `id`, whose accessor has the format `declared`.
    pub fn attribute(&self, id: Whole, declared: Format) -> Result<Elements<'static>> {
        let attribute = u32::try_from(id.0).ok().and_then(|id| self.0.attribute_by_unique_id(id));
        let Some(attribute) = attribute.filter(|it| usize::from(it.num_components()) == declared.width)
        else {
            refuse!(Invalid, "the Draco data has no attribute {id} of {} components", declared.width);
        };
        let values = attribute.read_f32s(self.0.num_points(), declared.width);
        let bytes: Vec<[u8; 4]> = values.into_iter().map(f32::to_le_bytes).collect();
        // Integers are widened as they are, so the accessor's normalisation is still to come.
        let one = declared.one.filter(|_| attribute.data_type() != DataType::Float32);
        let format = Format { component: ComponentType::F32, one, ..declared };
        Ok(Elements::packed(bytes.into_flattened(), format))
    }
}
