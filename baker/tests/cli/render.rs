//! `raykiln render`

use std::io::Cursor;

use raykiln_fixtures::glb::{Glb, Node};
use raykiln_fixtures::{Transform, cuboid};

use crate::shell::Shell;

/// From here a unit of the wall is two pixels, and +X and +Y are right and up.
const HEAD_ON: &str = "wall.glb --size 40x40 --eye 0,0,10 --look-at 0,0,0 --fov 90";
const SKY: [usize; 2] = [20, 2];
const WALL: [usize; 2] = [30, 30];
const POST_END: [usize; 2] = [8, 20];
const POST_SIDE: [usize; 2] = [13, 20];
const WALL_BY_POST: [usize; 2] = [16, 20];

#[derive(PartialEq)]
pub struct Picture {
    size: [usize; 2],
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    fn at(&self, [x, y]: [usize; 2]) -> [u8; 3] {
        self.pixels[y * self.size[0] + x]
    }
}

impl Shell {
    pub fn render(&self, arguments: &str) -> Picture {
        let drawn = self.json(&format!("render {arguments} -o picture.png --backend cpu"));
        let mut reader = png::Decoder::new(Cursor::new(self.read("picture.png"))).read_info().unwrap();
        let mut pixels = vec![[0; 3]; reader.output_buffer_size().unwrap() / 3];
        let frame = reader.next_frame(pixels.as_flattened_mut()).unwrap();
        assert_eq!(frame.color_type, png::ColorType::Rgb);
        assert_eq!([&drawn["width"], &drawn["height"]], [frame.width, frame.height]);
        Picture { size: [frame.width as usize, frame.height as usize], pixels }
    }
}

/// A wall that faces +Z, with a post that sticks out of its left half, and a camera where [`HEAD_ON`] looks from.
fn with_wall(place: Transform) -> Shell {
    let (shell, mut glb) = (Shell::new(), Glb::default());
    let wall = glb.mesh("", &[(&cuboid([-8.0, -8.0, -1.0], [8.0, 4.0, 0.0]), None)]);
    let post = glb.mesh("", &[(&cuboid([-4.0, -1.0, 0.0], [-2.0, 1.0, 5.0]), None)]);
    let camera = glb.camera("front", 90f64.to_radians(), 1.0);
    let eye = Node::new("front").camera(camera).at(Transform::at(0.0, 0.0, 10.0));
    let all = Node::new("").at(place).children([Node::new("").mesh(wall), Node::new("").mesh(post), eye]);
    shell.write("wall.glb", glb.finish(&[all]));
    shell
}

fn head_on(options: &str) -> Picture {
    with_wall(Transform::IDENTITY).render(format!("{HEAD_ON} {options}").trim_end())
}

#[test]
fn ambient_occlusion_is_the_default_and_darkens_corners_within_its_range() {
    let picture = head_on("");
    assert_eq!([SKY, WALL, POST_END].map(|pixel| picture.at(pixel)), [[255; 3], [235; 3], [235; 3]]);
    assert!(picture.at(WALL_BY_POST)[0] < 200, "{:?}", picture.at(WALL_BY_POST));
    assert!(picture == head_on("--mode ao"));
    assert!(head_on("--range 0.01").at(WALL_BY_POST) == [235; 3]);
}

#[test]
fn normals_are_red_green_and_blue() {
    let picture = head_on("--mode normals");
    let expected = [[0; 3], [128, 128, 255], [128, 128, 255], [255, 128, 128]];
    assert_eq!([SKY, WALL, POST_END, POST_SIDE].map(|pixel| picture.at(pixel)), expected);
}

#[test]
fn depth_runs_from_white_to_dark() {
    let picture = head_on("--mode depth");
    assert_eq!([SKY, WALL, POST_END].map(|pixel| picture.at(pixel)), [[0; 3], [38; 3], [255; 3]]);
    // This pixel's rays meet the post's side at depths of 5.93 and 6.40, between 5 and 10.
    assert_eq!(picture.at(POST_SIDE), [205; 3]);
}

#[test]
fn each_instance_has_one_colour() {
    let picture = head_on("--mode instances");
    let [sky, wall, by_post, end, side] =
        [SKY, WALL, WALL_BY_POST, POST_END, POST_SIDE].map(|pixel| picture.at(pixel));
    assert_eq!((sky, wall, end), ([0; 3], by_post, side));
    assert!(wall != end && wall != sky && end != sky);
}

#[test]
fn cost_is_higher_where_there_is_something_to_hit() {
    let picture = head_on("--mode cost");
    let heat = |pixel| picture.at(pixel).map(u32::from).iter().sum::<u32>();
    assert!(heat(SKY) < heat(WALL) && heat(SKY) < heat(POST_END));
    assert!(picture.pixels.iter().all(|[red, green, blue]| red >= green && green >= blue));
}

#[test]
fn a_scene_is_framed_whole_and_large_in_any_shape_of_picture() {
    for [width, height] in [[64, 36], [36, 64]] {
        let picture = Shell::new().render(&format!("cube.glb --mode normals --size {width}x{height}"));
        assert_eq!(picture.size, [width, height]);
        let corners = [[0, 0], [width - 1, 0], [0, height - 1], [width - 1, height - 1]];
        assert_eq!(corners.map(|pixel| picture.at(pixel)), [[0; 3]; 4]);
        for face in [[255, 128, 128], [128, 255, 128], [128, 128, 255]] {
            assert!(picture.pixels.iter().filter(|&&pixel| pixel == face).count() > 36, "{face:?}");
        }
    }
}

#[test]
fn a_gltf_camera_is_chosen_by_name_or_index() {
    let (shell, expected) = (with_wall(Transform::IDENTITY), head_on("--mode normals"));
    for camera in ["front", "0"] {
        assert!(shell.render(&format!("wall.glb --size 40x40 --mode normals --camera {camera}")) == expected);
    }
    let earlier = shell.read("picture.png");
    shell.refuses("render wall.glb -o picture.png --camera back", 1, &["no camera \"back\"", "0 \"front\""]);
    shell.refuses("render cube.glb -o picture.png --camera 0", 1, &["no cameras", "--eye"]);
    assert!(shell.read("picture.png") == earlier);
}

#[test]
fn cameras_keep_the_scenes_own_coordinates_when_its_origin_moves() {
    let (shell, expected) = (with_wall(Transform::at(528_980.85, 0.0, 6_378_137.3)), head_on("--mode depth"));
    for camera in ["--camera front", "--eye 528980.85,0,6378147.3 --look-at 528980.85,0,6378137.3 --fov 90"] {
        assert!(
            shell.render(&format!("wall.glb --origin center --size 40x40 --mode depth {camera}")) == expected
        );
    }
}

#[test]
fn a_scenes_camera_has_its_own_shape_and_depths() {
    let shell = Shell::new();
    let picture = |near: f64, far: f64, size: &str| {
        let projection =
            serde_json::json!([{ "orthographic": { "xmag": 1, "ymag": 4, "znear": near, "zfar": far } }]);
        let nodes =
            serde_json::json!([{ "mesh": 0, "children": [1] }, { "camera": 0, "translation": [0, 0, 5] }]);
        shell.write(
            "seen.glb",
            crate::gltf::Gltf::triangle().with("nodes", nodes).with("cameras", projection).to_glb(),
        );
        let drawn = shell.json(&format!("render seen.glb --camera 0 --mode depth -o seen.png{size}"));
        let pixels = image::load_from_memory(&shell.read("seen.png")).unwrap().into_luma8();
        (drawn["width"].as_u64().unwrap(), pixels.iter().any(|&pixel| pixel > 0))
    };
    assert_eq!(picture(1.0, 9.0, ""), (180, true));
    assert_eq!([picture(8.0, 9.0, " --size 64x64"), picture(1.0, 2.0, " --size 64x64")], [(64, false); 2]);
}
