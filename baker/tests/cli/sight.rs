//! `raykiln sight`, in and around the cube from -1 to 1.

use npyz::NpyFile;
use raykiln_fixtures::cuboid;
use raykiln_fixtures::glb::{Glb, Node};

use crate::shell::Shell;

impl Shell {
    pub fn array<T: npyz::Deserialize>(&self, name: &str) -> (Vec<u64>, Vec<T>) {
        let bytes = self.read(name);
        let file = NpyFile::new(&bytes[..]).unwrap();
        (file.shape().to_vec(), file.into_vec().unwrap())
    }
}

#[test]
fn each_view_has_a_row_that_names_what_blocks_it() {
    let shell = Shell::new();
    shell.write("places.csv", "\u{feff}Z,X,Y\r\n0.25,0.5,0\r\n\r\n0,-3,0\r\n");
    let result = shell.json("sight cube.glb --observers places.csv --directions 4 -o views.csv");
    assert_eq!([&result["observers"], &result["directions"], &result["blocked"]], [2, 4, 5]);
    let rows = [
        "observer,azimuth,elevation,distance,instance,node,node_name",
        "0,0,0,0.5,0,0,\"cube\"",
        "0,90,0,1.25,0,0,\"cube\"",
        "0,180,0,1.5,0,0,\"cube\"",
        "0,270,0,0.75,0,0,\"cube\"",
        "1,0,0,2.0,0,0,\"cube\"",
        "1,90,0,inf,-1,-1,",
        "1,180,0,inf,-1,-1,",
        "1,270,0,inf,-1,-1,",
    ];
    assert_eq!(Vec::from_iter(shell.text("views.csv").lines()), rows);

    shell.run(
        "sight cube.glb --observers places.csv --directions 4 --up Z --height -0.5 --range 1.25 -o views.npy",
        0,
    );
    let far = f32::INFINITY;
    assert_eq!(shell.array("views.npy"), (vec![2, 4], vec![0.5, 1.0, far, 1.0, far, far, far, far]));
}

#[test]
fn a_column_of_heights_takes_the_place_of_the_option() {
    let shell = Shell::new();
    shell.write("places.csv", "Height (m),x (m),y (m),z (m)\n0.5,0,2,0\n4,0,2,0\n");
    for option in ["", " --height 10"] {
        shell.run(
            &format!(
                "sight cube.glb --observers places.csv --directions 1 --elevation -90 -o views.npy{option}"
            ),
            0,
        );
        assert_eq!(shell.array::<f32>("views.npy").1, [1.5, 5.0]);
    }
    let refuses = |table: &str, cause| {
        shell.write("places.csv", table);
        shell.refuses("sight cube.glb --observers places.csv --directions 1 -o views.npy", 1, &[cause]);
    };
    refuses("x (m),y (m),z (m),height (ft)\n0,2,0,6\n", "x is in m and height in ft");
    refuses("0,0,2,0\n", "4 values, but without a header each row must be x,y,z;");
}

#[test]
fn a_range_of_elevations_is_covered_evenly() {
    let shell = Shell::new();
    shell.write("place.csv", "0,0,0");
    shell.run("sight cube.glb --observers place.csv --directions 1000 --elevation -30:90 -o views.csv", 0);
    let column = |index| {
        Vec::from_iter(
            shell
                .text("views.csv")
                .lines()
                .skip(1)
                .map(|row| row.split(',').nth(index).unwrap().parse::<f64>().unwrap()),
        )
    };
    // A third of that band lies below the horizon.
    assert_eq!(column(2).iter().filter(|&&elevation| elevation < 0.0).count(), 333);
    assert!((245..255).contains(&column(1).iter().filter(|&&azimuth| azimuth < 90.0).count()));
    assert!(column(3).iter().all(|distance| (1.0..1.7321).contains(distance)));
}

#[test]
fn the_scenes_vertices_observe_in_the_sources_coordinates() {
    let shell = Shell::new();
    shell.run("sight cube.glb --origin 100,0,0 --observers vertices --directions 8 --elevation 35.26 -o views.npy --save-observers places.npy", 0);
    let ((shape, places), (_, views)) = (shell.array::<f64>("places.npy"), shell.array::<f32>("views.npy"));
    assert!(shape == [8, 3] && places.iter().all(|x| x.abs() == 1.0));
    // Each lower corner sees the opposite one.
    assert!(views.iter().all(|&distance| distance > 2.0));
    assert_eq!(views.iter().filter(|distance| (*distance - 12f32.sqrt()).abs() < 1e-3).count(), 4);
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    let (shell, mut glb) = (Shell::new(), Glb::default());
    let mesh = glb.mesh("", &[(&cuboid([-1.0; 3], [1.0; 3]), None)]);
    shell.write("named.glb", glb.finish(&[Node::new("=1+\"2\",\u{3000}\n").mesh(mesh)]));
    shell.write("place.csv", "0,0,0");
    shell.run("sight named.glb --observers place.csv --directions 1 -o views.csv", 0);
    assert_eq!(
        shell.text("views.csv").lines().nth(1),
        Some("0,0,0,1.0,0,0,\"'=1+\"\"2\"\",\u{3000}\\u000a\"")
    );
}

#[test]
fn the_plot_tints_what_is_seen_and_not_what_is_hidden() {
    let shell = Shell::new();
    shell.write("place.csv", "0,0,-3");
    shell.run("sight cube.glb --observers place.csv --directions 360 -o views.npy --plot plot.png", 0);
    let mut reader = png::Decoder::new(std::io::Cursor::new(shell.read("plot.png"))).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    let is_tinted = |(x, y): (usize, usize)| pixels[3 * (1024 * y + x)] != pixels[3 * (1024 * y + x) + 2];
    // The observer is at the top: before the cube, beside it, on it, and in its shadow.
    assert_eq!([(512, 300), (20, 600), (512, 700), (200, 1000)].map(is_tinted), [true, true, false, false]);
}

#[test]
fn a_mistake_leaves_the_output_as_it_was() {
    let shell = Shell::new();
    shell.write("views.csv", "earlier");
    shell.write("place.csv", "0,0,0");
    let line = |rest| format!("sight cube.glb -o views.csv --observers {rest}");
    shell.refuses(&line("rays.csv --directions 4"), 1, &["rays.csv", "x,y,z"]);
    shell.refuses(&line("place.csv --directions 4 --tmin=-1"), 2, &["tmin"]);
    shell.refuses(&line("place.csv --directions 0"), 2, &["--directions"]);
    shell.refuses(&line("place.csv --directions 4 --elevation 91"), 2, &["between -90 and 90"]);
    shell.refuses(&line("views.csv --directions 4"), 2, &["is an input"]);
    assert_eq!(shell.text("views.csv"), "earlier");
}
