//! The plans of a scene's packs, joined and checked.

use raykiln_cache_format::parts::optix_accel::{GASES, Gas, INDICES, PIECES, Piece, VERTICES, WIDENED};
use raykiln_cache_format::parts::scene::Run;
use raykiln_cache_format::{Error, Part, Records};

/// A scene's packs, one after another. Each index has been checked, and counts from the start of the first.
#[derive(Default)]
pub struct Packs {
    /// As many as the scene has.
    pub gases: Vec<Gas>,
    /// Those of all.
    pub pieces: Vec<Piece>,
    /// Each pack's.
    pub vertices: Vec<Records<[f32; 3]>>,
    /// Likewise; or none, where no pack needs them.
    pub widened: Vec<Records<[f32; 3]>>,
    /// Likewise.
    pub indices: Vec<Records<[u32; 3]>>,
}

impl Packs {
    /// Of `optix-pack` parts, which need have no structures yet.
    pub fn join(parts: &[Part]) -> Result<Packs, Error> {
        let (mut all, mut first_vertex, mut first_index) = (Packs::default(), 0, 0);
        let has_widened = parts.iter().any(|part| part.count(&WIDENED) > 0);
        for part in parts {
            let (gases, pieces) = (part.records(&GASES)?, part.records(&PIECES)?);
            let (vertices, indices) = (part.records(&VERTICES)?, part.records(&INDICES)?);
            let is_within = |piece: &Piece| {
                piece.vertices.range().end <= vertices.len()
                    && piece.first_index as usize + piece.triangles.range().end <= indices.len()
            };
            let is_sound = pieces.iter().all(is_within)
                && gases.iter().all(|gas| gas.pieces.range().end <= pieces.len())
                && [0, vertices.len()].contains(&part.count(&WIDENED));
            if !is_sound {
                return Err(part.malformed("its OptiX plan points outside itself"));
            }
            let after = |run: Run, others: usize| Run { first: run.first + others as u32, ..run };
            all.gases
                .extend(gases.iter().map(|&gas| Gas { pieces: after(gas.pieces, all.pieces.len()), ..gas }));
            all.pieces.extend(pieces.iter().map(|&piece| Piece {
                vertices: after(piece.vertices, first_vertex),
                first_index: piece.first_index + first_index as u32,
                ..piece
            }));
            (first_vertex, first_index) = (first_vertex + vertices.len(), first_index + indices.len());
            if has_widened {
                all.widened.push(part.records(if part.count(&WIDENED) > 0 {
                    &WIDENED
                } else {
                    &VERTICES
                })?);
            }
            all.vertices.push(vertices);
            all.indices.push(indices);
        }
        Ok(all)
    }
}
