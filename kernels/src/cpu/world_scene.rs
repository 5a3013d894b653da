//! What rays are traced through, in a world.

use super::instruction_set::InstructionSet;
use super::scene::Scene;
use crate::world::World;

/// The ids of its rays' environments and ignored bodies must be known there.
pub struct WorldScene<'a> {
    /// Its bodies.
    pub world: World<'a>,
    /// What those are made of, as seats count that.
    pub assets: &'a (dyn Fn(u32) -> &'a Scene<'a> + Sync),
    /// What traces them.
    pub instructions: InstructionSet,
}
