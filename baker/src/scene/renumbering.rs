//! Leaves out the vertices that some triangles do not use.

/// The vertices that they use, in order, and the triangles as they count through those.
pub fn renumbered(triangles: &[[u32; 3]]) -> (Vec<u32>, Vec<[u32; 3]>) {
    let corners = triangles.as_flattened();
    let (first, last) =
        corners.iter().fold((u32::MAX, 0), |(first, last), &at| (first.min(at), last.max(at)));
    let through = |number: &dyn Fn(u32) -> u32| triangles.iter().map(|own| own.map(number)).collect();
    let span = last.saturating_sub(first) as usize + 1;
    if span > 8 * corners.len() {
        let mut used = corners.to_vec();
        used.sort_unstable();
        used.dedup();
        let triangles = through(&|at| used.partition_point(|&other| other < at) as u32);
        return (used, triangles);
    }
    let (mut numbers, mut used) = (vec![0; span], Vec::new());
    corners.iter().for_each(|&at| numbers[(at - first) as usize] = 1);
    for (at, number) in (first..=last).zip(&mut numbers).filter(|(_, is_used)| **is_used != 0) {
        *number = used.len() as u32;
        used.push(at);
    }
    (used, through(&|at| numbers[(at - first) as usize]))
}
