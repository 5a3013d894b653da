//! Gives the corners of a patch that lie in one place one index.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

/// A patch's distinct positions, by their bits and in order of appearance, and each triangle's indices into those.
pub fn weld<'a>(
    triangles: impl ExactSizeIterator<Item = &'a [[f32; 3]; 3]>,
) -> (Vec<[f32; 3]>, Vec<[u32; 3]>) {
    const VACANT: u16 = u16::MAX;
    let (hasher, mask) = (RandomState::default(), (8 * triangles.len()).next_power_of_two() - 1);
    let (mut table, mut distinct, mut count) =
        (vec![VACANT; mask + 1], vec![[0u32; 3]; 3 * triangles.len()], 0);
    // A `HashMap` would branch on whether a vertex is new, which cannot be predicted. Here each is first appended,
    // and stays if it is its own match.
    let mut index_of = |position: [f32; 3]| {
        let bits @ [x, y, z] = position.map(f32::to_bits);
        distinct[usize::from(count)] = bits;
        let mut place = hasher.hash_one((u64::from(x) << 32 | u64::from(y), z)) as usize;
        loop {
            let index = table[place & mask].min(count);
            let [a, b, c] = distinct[usize::from(index)];
            if (a ^ x) | (b ^ y) | (c ^ z) == 0 {
                table[place & mask] = index;
                count += u16::from(index == count);
                return u32::from(index);
            }
            place = place.wrapping_add(1);
        }
    };
    let indices = triangles.map(|&[a, b, c]| [index_of(a), index_of(b), index_of(c)]).collect();
    (bytemuck::cast_slice(&distinct[..count.into()]).to_vec(), indices)
}
