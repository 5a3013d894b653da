//! What `raykiln trace` can be asked besides the closest hit.

use npyz::{NpyFile, WriteOptions, WriterBuilder};
use raykiln_fixtures::glb::{Glb, Node};
use raykiln_fixtures::{Transform, cuboid};

use crate::shell::Shell;

/// Through the cube, past it, invalid, and from within it.
const RAYS: [&str; 4] = ["0.5,-0.5,5,0,0,-1", "3,0,5,0,0,-1", "0,0,5,0,0,0", "0.5,-0.5,0,0,0,1"];
const AGAIN: &str = "trace cube.glb --rays few.csv -o hits.csv --backend cpu";

impl Shell {
    fn write_f32(&self, name: &str, rows: &[[f32; 6]]) {
        let (mut file, shape) = (Vec::new(), [rows.len() as u64, 6]);
        let options = WriteOptions::<f32>::new().default_dtype().shape(&shape);
        let mut writer = options.writer(&mut file).begin_nd().unwrap();
        writer.extend(rows.as_flattened().iter().copied()).and_then(|()| writer.finish()).unwrap();
        self.write(name, file);
    }

    fn dtype(&self, name: &str) -> String {
        NpyFile::new(&self.read(name)[..]).unwrap().dtype().descr()
    }

    fn with_far_cube() -> Shell {
        let (shell, mut glb) = (Shell::new(), Glb::default());
        let mesh = glb.mesh("", &[(&cuboid([-1.0; 3], [1.0; 3]), None)]);
        shell.write(
            "far.glb",
            glb.finish(&[Node::new("").mesh(mesh).at(Transform::at(1e7, 0.0, 5e6).yaw(0.3))]),
        );
        shell
    }
}

fn numbers(row: &str) -> Vec<f64> {
    row.split(',').map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn fields_come_in_the_order_that_they_are_named() {
    let shell = Shell::new();
    let rows = shell.trace("cube.glb --fields material,position,t --fields t,body", &RAYS[..2]);
    assert_eq!(rows, ["material,x,y,z,t,body", "0,0.5,-0.5,1.0,4.0,0", "-1,NaN,NaN,NaN,inf,-1"]);
    assert_eq!(shell.json(&format!("{AGAIN} --fields u"))["hits"], 1);
    assert_eq!(shell.trace("cube.glb --fields t --normals", &[]), ["t,nx,ny,nz"]);
}

#[test]
fn all_hits_have_their_ray_first() {
    let shell = Shell::new();
    for fields in ["t", "t,ray"] {
        let rows = shell.trace(&format!("cube.glb --all-hits --fields {fields}"), &RAYS);
        assert_eq!(rows, ["ray,t", "0,4.0", "0,6.0", "3,1.0"]);
    }
    let (all, closest) = (shell.trace("cube.glb --all-hits", &RAYS), shell.trace("cube.glb", &RAYS));
    assert_eq!(all[..2], [format!("ray,{}", closest[0]), format!("0,{}", closest[1])]);
    assert_eq!(shell.trace("cube.glb --all-hits --fields t", &RAYS[1..3]), ["ray,t"]);
}

#[test]
fn counts_and_first_hits_agree_with_them() {
    let shell = Shell::new();
    assert_eq!(shell.trace("cube.glb --count", &RAYS), ["count", "2", "0", "0", "1"]);
    let first = shell.trace("cube.glb --first 2 --fields t", &RAYS).join(" ");
    assert_eq!(first, "ray,t 0,4.0 0,6.0 1,inf 1,inf 2,inf 2,inf 3,1.0 3,inf");
    for kind in ["--count", "--first 3", "--all-hits"] {
        let traced = shell.json(&format!("{AGAIN} {kind}"));
        assert_eq!([&traced["rays"], &traced["hits"], &traced["invalid_rays"]], [4, 3, 1], "{kind}");
    }
}

#[test]
fn rays_are_counted_through_the_whole_file() {
    const COUNT: usize = 300_000;
    let shell = Shell::new();
    shell.write_f32("many.npy", &vec![[0.5, -0.5, 5.0, 0.0, 0.0, -1.0]; COUNT]);
    let expected = String::from_iter((0..COUNT).map(|ray| format!("{ray},4.0\n{ray},6.0\n")));
    for kind in ["--all-hits", "--first 2"] {
        shell.run(&format!("trace cube.glb --rays many.npy -o hits.csv {kind} --fields t --backend cpu"), 0);
        assert!(shell.text("hits.csv").strip_prefix("ray,t\n") == Some(&expected), "{kind}");
    }
}

#[test]
fn positions_are_as_wide_as_the_rays_unless_an_origin_is_added() {
    let shell = Shell::new();
    shell.write_f32("few.npy", &[[0.5, -0.5, 5.0, 0.0, 0.0, -1.0]]);
    for (options, code) in [("few.npy", "<f4"), ("rays.csv", "<f8"), ("few.npy --origin 100,0,0", "<f8")] {
        shell.run(&format!("trace cube.glb --fields position -o hits.npy --rays {options}"), 0);
        assert_eq!(shell.dtype("hits.npy"), "[('x', 'T'), ('y', 'T'), ('z', 'T'), ]".replace('T', code));
    }
    assert!(shell.read("hits.npy").ends_with(bytemuck::cast_slice(&[0.5f64, -0.5, 1.0])));
}

#[test]
fn far_from_zero_positions_are_precise_and_offsets_clear_their_surface() {
    let shell = Shell::with_far_cube();
    let origins = Vec::from_iter((0..50).map(|step| [1e7 + 0.001 * f64::from(step), 0.25, 5e6 + 5.0]));
    let rays = Vec::from_iter(origins.iter().map(|[x, y, z]| format!("{x},{y},{z},0,0,-1")));
    let trace =
        |line: &str, rays: &[String]| shell.trace(line, &Vec::from_iter(rays.iter().map(String::as_str)));
    for source in ["far.glb", "far.glb --origin center"] {
        let rows = trace(&format!("{source} --fields t,position,normal,offset"), &rays);
        let spawn = |(row, origin): (&String, &[f64; 3])| {
            let [t, x, y, z, nx, ny, nz, offset] = numbers(row)[..] else { panic!("{row}") };
            let errors = [x - origin[0], y - origin[1], z + t - origin[2]];
            assert!(errors.iter().all(|error| error.abs() < 1e-5) && offset < 1e-4, "{source}: {row}");
            format!("{},{},{},0,0,1", x + nx * offset, y + ny * offset, z + nz * offset)
        };
        let spawned = Vec::from_iter(rows[1..].iter().zip(&origins).map(spawn));
        assert_eq!(trace(&format!("{source} --occlusion"), &spawned)[1..], ["0"; 50], "{source}");
    }
}

#[test]
fn points_on_a_surface_see_each_other_unless_something_lies_between() {
    let shell = Shell::new();
    let pairs = [
        [0.5, 0.25, 1.0, 0.25, 0.5, -1.0],
        [0.5, 0.25, 1.0, 0.25, 0.5, -3.0],
        [0.5, 0.25, 1.0, 0.25, 0.5, 3.0],
        [0.5, 0.25, 1.0, f32::NAN, 0.5, 3.0],
    ];
    shell.write_f32("pairs.npy", &pairs);
    let rows = pairs.map(|pair| pair.map(|x| x.to_string().replace('.', ",")).join(";"));
    shell.write("pairs.csv", format!("\u{feff}X1;Y1;Z1;X_2;Y_2;Z_2\r\n{}\r\n", rows.join("\r\n")));
    for options in ["pairs.npy", "pairs.csv", "pairs.csv --origin 100,0,0"] {
        let line = format!("trace cube.glb -o seen.csv --backend cpu --visible {options}");
        let [result, warning] = shell.run(&line, 0);
        assert_eq!(shell.text("seen.csv"), "visible\n1\n0\n1\n0\n");
        assert_eq!(result, "4 pairs, 2 visible, traced on cpu\n");
        assert!(warning.contains("1 pair cannot be visible"), "{warning}");
    }
    let traced = shell.json("trace cube.glb -o seen.csv --visible pairs.npy --ignore-node cube");
    assert_eq!([&traced["visible"], &traced["hits"], &traced["invalid_rays"]], [3, 0, 1]);
    shell.write("named.csv", "ox,oy,oz,dx,dy,dz\n0,0,5,0,0,-1\n");
    shell.refuses("trace cube.glb -o seen.csv --visible named.csv", 1, &["x1,y1,z1,x2,y2,z2"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn each_gpu_back_end_writes_the_cpus_tables() {
    let shell = Shell::new();
    shell.write_f32("few.npy", &[[0.5, -0.5, 5.0, 0.0, 0.0, -1.0], [3.0, 0.0, 5.0, 0.0, 0.0, -1.0]]);
    for question in [
        "kiln.glb --rays rays.csv --count",
        "kiln.glb --rays rays.csv --all-hits",
        "kiln.glb --rays rays.csv --first 3 --fields t,position,normal,offset,body --origin 1,2,3",
        "kiln.glb --rays rays.csv --ignore-material #0 --ignore-instance 1 --cull back",
        "kiln.glb --visible rays.csv --cull front",
        "cube.glb --rays few.npy --fields node,material,primitive_triangle,instance",
        "cube.glb --rays few.npy --fields triangle --cull front",
        "cube.glb --rays few.npy --occlusion --ignore-node cube",
    ] {
        let [cpu, cuda, optix] = ["cpu", "cuda", "optix"].map(|backend| {
            let traced = shell.json(&format!("trace {question} -o hits.csv --backend {backend}"));
            (traced["hits"].clone(), shell.text("hits.csv"))
        });
        assert!(cuda == cpu, "cuda: {question}");
        assert!(optix == cpu, "optix: {question}");
    }
}
