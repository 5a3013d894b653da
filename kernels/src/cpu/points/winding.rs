//! The winding number of one body. It finds the same bits as `cuda/points/winding.cuh`.

use arrayvec::ArrayVec;
use raykiln_cache_format::parts::scene::NONE;
use raykiln_cache_format::parts::tree::{WIDTH, pair_triangle};

use super::angles::{View, of_doubtful_triangle, of_triangle};
use super::local::Local;
use crate::cpu::eight::each;
use crate::cpu::inlining::inlined;
use crate::cpu::placed::PlacedGas;
use crate::cpu::scene::Scene;
use crate::cpu::stack::MOST_PENDING;
use crate::vec3::{Vec3, two_to};
use crate::windings::{Family, Link};

/// The squares of how many radii away a cluster is taken as a whole: at first, and at the most exact.
const ROUGH: f32 = 4.0;
const FINE: f32 = 48.0;
/// A winding number is taken to be off by less than this over that square. On real scenes, it is by two thirds of it at most.
const ERROR: f32 = 1.5;
/// Where that leaves the sign in doubt, the next sum is fine enough to decide even if the number comes a little nearer to a half.
const AIM: f32 = 2.0;
/// Angles are summed in whole steps, so that their order does not matter.
const STEPS: f32 = two_to(32);

type Opened = ArrayVec<Link, MOST_PENDING>;

/// The winding number that `sum` gives in steps, for a nearness. Unless it `is_wanted`, it only tells what is inside.
#[inline(always)]
pub fn winding_number(is_wanted: bool, mut sum: impl FnMut(f32) -> i64) -> f32 {
    let mut nearness = if is_wanted { FINE } else { ROUGH };
    loop {
        let number = sum(nearness) as f32 / STEPS;
        let margin = (number.abs() - 0.5).abs();
        if nearness == FINE || margin * nearness > ERROR {
            return number;
        }
        nearness = (AIM / margin).max(2.0 * nearness).min(FINE);
    }
}

/// In steps.
#[inline(always)]
pub fn sum(scene: &Scene, outer: &Local, nearness: f32) -> i64 {
    let Some(windings) = scene.windings else { return 0 };
    let (families, outer_view, mut total) = (&windings.0[..], View::of(outer), [0i64; WIDTH]);
    let (mut opened, mut within) = (Opened::from_iter([Link::ROOT]), Opened::new());
    while let Some(link) = opened.pop() {
        if link.placement == NONE {
            add_in_steps(&mut total, of_children((families, link), (&outer_view, nearness), &mut opened));
            continue;
        }
        let gas = PlacedGas::new(&scene.bvh, None, link.placement as usize).expect("nothing is sifted");
        let local = outer.placed(gas.placement, gas.remainder);
        let view = View::of(&local);
        within.push(link);
        while let Some(link) = within.pop() {
            add_in_steps(&mut total, of_children((families, link), (&view, nearness), &mut within));
            add_in_steps(&mut total, of_pairs((&gas, link), (&view, &local)));
        }
    }
    total.into_iter().fold(0, i64::wrapping_add)
}

/// Of those that are far enough. The others are opened.
#[inline(always)]
fn of_children(
    (families, link): (&[Family], Link),
    (view, nearness): (&View, f32),
    opened: &mut Opened,
) -> [f32; WIDTH] {
    if link.children == 0 {
        return [0.0; WIDTH];
    }
    let Family { rows, links } = &families[link.family as usize];
    let (mut angles, mut are_opened) = ([0.0; WIDTH], [0u32; WIDTH]);
    for lane in 0..WIDTH {
        let (angle, is_opened) = view.cluster(inlined!(|row: usize| rows[row][lane]), nearness);
        (angles[lane], are_opened[lane]) = (angle, is_opened.into());
    }
    let mask = (0..WIDTH).map(|lane| are_opened[lane] << lane).sum();
    each(mask).for_each(|lane| opened.push(links[lane]));
    angles
}

#[inline(always)]
fn of_pairs((gas, link): (&PlacedGas, Link), (view, local): (&View, &Local)) -> [f32; WIDTH] {
    if link.kept == 0 {
        return [0.0; WIDTH];
    }
    let count = (u16::BITS - link.kept.leading_zeros()).div_ceil(2) as usize;
    let mut rows = [[[0.0; WIDTH]; 3]; 4];
    for (lane, pair) in gas.pairs[link.first_leaf as usize..][..count].iter().enumerate() {
        for (corner, &vertex) in rows.iter_mut().zip(pair) {
            [corner[0][lane], corner[1][lane], corner[2][lane]] = gas.vertices[vertex as usize].position;
        }
    }
    let vertex = inlined!(|corner: usize, lane: usize| -> Vec3 {
        [rows[corner][0][lane], rows[corner][1][lane], rows[corner][2][lane]]
    });
    let (mut angles, mut doubts) = ([[0.0; WIDTH]; 2], [0; WIDTH]);
    for lane in 0..WIDTH {
        let corner = inlined!(|index| view.corner(vertex(index, lane)));
        let (corners, kept) =
            ([corner(0), corner(1), corner(2), corner(3)], u32::from(link.kept) >> (2 * lane));
        let [first, second] =
            [of_triangle(pair_triangle(corners, 0)), of_triangle(pair_triangle(corners, 1))];
        angles[0][lane] = if kept & 1 != 0 { first.0 } else { 0.0 };
        angles[1][lane] = if kept & 2 != 0 { second.0 } else { 0.0 };
        doubts[lane] = (kept & (u32::from(!first.1) | u32::from(!second.1) << 1)) << (2 * lane);
    }
    for bit in each(doubts.into_iter().sum()) {
        let corners = pair_triangle([0, 1, 2, 3], bit % 2).map(|corner| vertex(corner, bit / 2));
        angles[bit % 2][bit / 2] = of_doubtful_triangle(local, corners);
    }
    std::array::from_fn(|lane| angles[0][lane] + angles[1][lane])
}

#[inline(always)]
fn add_in_steps(totals: &mut [i64; WIDTH], angles: [f32; WIDTH]) {
    // Beside this, the last bit of an `f64` is one step.
    const SHIFT: f64 = (3 << 19) as f64;
    let steps = |angle: f32| (f64::from(angle) + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64;
    *totals = std::array::from_fn(|lane| totals[lane].wrapping_add(steps(angles[lane])));
}
