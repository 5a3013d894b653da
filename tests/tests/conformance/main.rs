//! One suite, run on every back end.

mod arrays;
mod asking;
mod crossings;
mod damage;
mod deformation;
mod fields;
mod filters;
mod geometry;
mod instances;
mod points;
mod precision;
mod rays;
mod scans;
mod seams;
mod sight;
mod subject;
mod surfaces;
mod touring;
mod watertight;
mod world_precision;
mod worlds;

use raykiln_loader::Backend;

use crate::subject::Subject;

/// Makes a test of each case for one subject.
macro_rules! conformance {
    ($name:ident: $subject:expr $(, $ignore:meta)?) => {
        mod $name {
            use super::*;
            cases! { $subject, [$($ignore)?],
                watertight::no_ray_leaks_through_a_grid
                watertight::no_ray_leaks_out_of_a_closed_mesh
                seams::no_ray_leaks_along_a_triangle_of_no_area
                seams::no_ray_leaks_between_instances_that_meet
                seams::a_ray_beside_an_open_edge_misses
                precision::f64_rays_are_right_to_a_tenth_of_a_millimetre_at_any_site
                precision::f64_rays_and_eyes_are_as_right_from_any_distance
                precision::far_f32_vertices_under_one_transform_are_as_right
                precision::f64_rays_leak_through_no_closed_mesh
                precision::the_error_in_t_does_not_grow_with_the_triangle
                precision::what_overflows_hides_nothing_else
                rays::axis_parallel_rays_are_right
                rays::rays_from_a_box_face_and_along_flat_meshes_are_right
                rays::invalid_rays_miss_and_are_counted
                rays::tmin_and_tmax_are_inclusive
                rays::a_negative_tmin_looks_behind_the_origin
                rays::directions_may_have_any_length
                rays::an_empty_batch_has_no_answers
                rays::a_picture_in_rows_has_each_rays_own_hit
                rays::neighbours_in_a_batch_do_not_change_a_rays_hit
                geometry::barycentrics_follow_the_sources_corners
                geometry::meshes_of_0_to_9_triangles
                geometry::degenerate_triangles_keep_their_numbers_and_are_never_hit
                geometry::coincident_triangles_give_the_lowest_id
                geometry::sizes_from_a_millionth_to_a_million
                geometry::exponentially_spaced_triangles_are_all_found
                geometry::an_empty_scene_is_missed
                instances::mirrored_sheared_and_unevenly_scaled
                instances::scaled_flat_or_to_nothing
                instances::coincident_instances_give_the_lowest_id
                instances::far_away_vertices_keep_their_precision
                instances::overlapping_instances_are_opened_and_keep_their_hits
                instances::random_scenes_agree_with_brute_force
                instances::a_flattened_scene_keeps_its_hits
                instances::a_scene_of_many_packs_keeps_its_hits
                crossings::all_hits_agree_with_brute_force_and_with_the_other_kinds
                crossings::counts_through_closed_meshes_are_even
                crossings::counts_through_opened_instances_are_even_from_afar
                crossings::a_lattice_of_rays_crosses_each_sheet_once
                crossings::a_ray_may_have_any_number_of_hits_and_coincident_faces_each_count
                crossings::nothing_has_no_hits
                filters::each_kind_and_filter_agrees_with_brute_force
                filters::a_filter_gives_the_hits_of_a_scene_baked_without_those_parts
                filters::an_ignored_face_hides_no_coincident_one
                fields::every_field_is_the_same_alone_and_with_the_others
                fields::a_position_is_as_exact_as_its_triangle_however_far_the_ray_came
                fields::a_spawned_ray_never_hits_its_own_triangle
                fields::a_spawned_ray_skips_no_other_surface
                fields::points_on_a_surface_see_each_other_unless_something_lies_between
                surfaces::each_kind_of_query_sees_what_a_viewer_does
                surfaces::rays_that_travel_together_pass_through_the_same_holes
                surfaces::a_world_has_the_surfaces_of_its_bodies
                surfaces::a_deformable_mesh_keeps_its_holes_and_not_its_normals
                points::nearest_points_and_winding_numbers_agree_with_brute_force
                points::a_filter_holds_for_distances_and_signs
                points::ties_go_to_the_lowest_ids
                points::the_sign_is_right_on_a_lattice_through_faulty_solids
                points::what_is_invalid_empty_or_too_far_has_no_nearest_point
                points::degenerate_triangles_give_no_nan
                points::far_points_keep_their_precision
                points::a_world_has_the_points_of_its_scene_baked_whole
                points::a_deformed_body_has_its_new_inside
                arrays::strided_and_broadcast_arrays_give_the_hits_of_their_rays
                scans::a_scan_has_the_hits_of_its_rays_in_each_form_of_pose
                scans::a_broken_pose_sees_nothing_and_is_counted
                scans::poses_in_f64_keep_their_precision
                sight::azimuth_runs_counter_clockwise_from_x
                sight::an_observer_does_not_see_the_surface_that_it_stands_on
                sight::only_that_surface_is_skipped_however_far_from_zero
                sight::each_of_many_observers_gets_its_own_row
                worlds::a_world_equals_its_scene_baked_whole_after_any_changes
                worlds::one_body_at_the_identity_has_its_tracers_bits
                worlds::a_lone_body_may_be_moved_hidden_or_broken
                worlds::coincident_bodies_come_by_their_ids_however_many
                worlds::a_broken_pose_harms_no_other_body
                worlds::each_of_thousands_of_bodies_is_found
                worlds::a_filter_holds_for_each_bundle_that_has_its_parts
                world_precision::far_bodies_and_far_bundles_keep_their_precision
                world_precision::no_ray_leaks_between_tiles
                world_precision::a_ray_leaves_a_posed_surface_for_good
                world_precision::points_on_a_far_body_see_each_other
                deformation::bent_bodies_equal_their_scene_baked_anew
                deformation::a_triangle_is_hit_just_while_it_has_an_area
                deformation::a_mesh_may_start_as_a_point_and_keeps_its_precision_far_away
                damage::a_damaged_bundle_is_refused_or_unchanged
            }
        }
    };
}

macro_rules! cases {
    ($subject:expr, $ignore:tt, $($module:ident::$case:ident)*) => { $(case! { $subject, $ignore, $module::$case })* };
}

macro_rules! case {
    ($subject:expr, [$($ignore:meta)?], $module:ident::$case:ident) => {
        #[test]
        $(#[$ignore])?
        fn $case() {
            crate::$module::$case($subject);
        }
    };
}

conformance!(cpu: Subject::Backend(Backend::Cpu));
conformance!(cpu_portable: Subject::PortableCpu);
conformance!(cuda_source_on_host: Subject::DeviceSource);
conformance!(cuda: Subject::Backend(Backend::Cuda), ignore = "needs an NVIDIA GPU");
conformance!(optix: Subject::Backend(Backend::Optix), ignore = "needs an NVIDIA GPU");

/// The cases that fast math would break, if it reached the traversal.
macro_rules! through_a_program {
    ($name:ident: $backend:expr) => {
        mod $name {
            use super::*;
            cases! { Subject::Program($backend), [ignore = "needs an NVIDIA GPU"],
                watertight::no_ray_leaks_through_a_grid
                watertight::no_ray_leaks_out_of_a_closed_mesh
                seams::no_ray_leaks_along_a_triangle_of_no_area
                seams::no_ray_leaks_between_instances_that_meet
                precision::the_error_in_t_does_not_grow_with_the_triangle
                rays::invalid_rays_miss_and_are_counted
                rays::directions_may_have_any_length
                rays::an_empty_batch_has_no_answers
                rays::a_picture_in_rows_has_each_rays_own_hit
                geometry::exponentially_spaced_triangles_are_all_found
                geometry::an_empty_scene_is_missed
                instances::mirrored_sheared_and_unevenly_scaled
                surfaces::rays_that_travel_together_pass_through_the_same_holes
            }
        }
    };
}

through_a_program!(cuda_program: Backend::Cuda);
through_a_program!(optix_program: Backend::Optix);

mod cpu_steps {
    use super::*;
    cases! { Subject::Backend(Backend::Cpu), [], rays::axis_parallel_rays_take_no_more_steps }
}

mod cuda_steps {
    use super::*;
    cases! { Subject::Backend(Backend::Cuda), [ignore = "needs an NVIDIA GPU"], rays::axis_parallel_rays_take_no_more_steps }
}
