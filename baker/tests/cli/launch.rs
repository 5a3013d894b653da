//! `raykiln launch`

use npyz::{Order, WriteOptions, WriterBuilder};
use serde_json::Value;

use crate::compiling::RADAR;
use crate::shell::Shell;

const DEPTHS: &str = "#include <raykiln.cuh>
RAYKILN_PROGRAM(depths, const float3* origins, float* found, int* hits, bool is_broken) {
    auto index = raykiln::linear_index();
    auto hit = raykiln::closest_hit({origins[index], {0, 0, is_broken && index == 1 ? 0.0f : -1.0f}});
    found[index] = hit.t;
    atomicAdd(hits, bool(hit));
}";

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn arrays_go_in_and_come_out() {
    let shell = Shell::new();
    let save = |name, shape: &[u64], order, values: &[f64]| {
        let mut bytes = Vec::new();
        let mut writer = WriteOptions::new()
            .dtype(npyz::DType::Plain(">f8".parse().unwrap()))
            .order(order)
            .shape(shape)
            .writer(&mut bytes)
            .begin_nd()
            .unwrap();
        writer.extend(values.iter().copied()).and_then(|()| writer.finish()).unwrap();
        shell.write(name, bytes);
    };
    save("origins.npy", &[2, 3], Order::Fortran, &[0.0, 0.5, 0.0, 0.5, 3.0, 7.0]);
    save("hits.npy", &[1], Order::C, &[40.0]);
    shell.write("depths.cu", DEPTHS);
    shell.run("bake cube.glb --program depths.cu -o plain.rkb", 0);
    shell.run("bake cube.glb --program depths.cu --debug -o debug.rkb", 0);

    let arguments = "--entry depths --dims 1,2 --in origins=origins.npy --out found=found.npy --in hits=hits.npy --out hits=total.npy";
    for backend in ["cuda", "optix"] {
        let launch = |bundle, is_broken| {
            format!("launch {bundle} {arguments} --set is_broken={is_broken} --backend {backend}")
        };
        assert_eq!(shell.json(&(launch("plain.rkb", false) + " --count-rays"))["rays"], 2);
        assert_eq!(shell.array("found.npy"), (vec![2, 1], vec![2f32, 6.0]));
        assert_eq!(shell.array("total.npy"), (vec![1], vec![42]));
        shell.refuses(&launch("debug.rkb", true), 1, &["launch index [0, 1, 0] traced an invalid ray"]);
        assert_eq!(shell.array("total.npy"), (vec![1], vec![42]));
        assert_eq!(shell.json(&launch("plain.rkb", true))["invalid_rays"], 1);
    }
    shell.refuses(&format!("launch plain.rkb {arguments}"), 1, &["is_broken was not given"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_new_process_with_no_cache_reaches_the_radars_launch_with_no_compilation() {
    let shell = Shell::new();
    shell.write("radar.cu", RADAR);
    shell.run("bake kiln.glb --program radar.cu --backend optix -o radar.rkb", 0);
    let values =
        "--set position=0,1,9 --set field=1,0.5 --set bin_length=0.5 --set wavelength=0.3 --set samples=2";
    let cells = ["cuda", "optix"].map(|backend| {
        let result = shell.json(&format!("launch radar.rkb --entry radar --dims 32,16,64 {values} --out cells=cells.npy --cache-dir empty --backend {backend}"));
        let start = &result["start"];
        assert!(start["parts"].as_array().unwrap().iter().all(|part| part["from"] == "bundle"), "{start}");
        assert!([Value::Null, 0.into()].contains(&start["optix"]["modules_compiled"]), "{start}");
        shell.array::<f32>("cells.npy")
    });
    let [(shape, cuda), (_, optix)] = cells;
    assert_eq!(shape, [64, 16, 32, 2]);
    let differing = cuda.iter().zip(&optix).filter(|(a, b)| (*a - *b).abs() > 1e-4).count();
    assert!(
        cuda.iter().filter(|part| part.abs() > 1e-4).count() > 300 && differing < 10,
        "{differing} differ"
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn with_rt_cores_auto_does_on_cuda_what_optix_cannot() {
    let mut shell = Shell::new();
    shell.set_variables(&[("RAYKILN_PRETEND", "rt-cores")]);
    let ways = [
        "__shared__ volatile float kept[1024]; kept[threadIdx.x] = t; t = kept[threadIdx.x];",
        "__syncthreads();",
        "",
    ];
    for (index, way) in ways.into_iter().enumerate() {
        let body =
            format!("float t = raykiln::closest_hit({{{{0, 0, 3}}, {{0, 0, -1}}}}).t; {way} *found = t;");
        shell.write(
            "one.cu",
            format!("#include <raykiln.cuh>\nRAYKILN_PROGRAM(one, float* found) {{ {body} }}"),
        );
        shell.json(&format!("bake cube.glb --program one.cu -o {index}.rkb"));
        let launched = shell.json(&format!("launch {index}.rkb --entry one --dims 1 --out found=found.npy"));
        assert_eq!(
            (launched["backend"].as_str(), shell.array("found.npy").1),
            (Some("optix"), vec![2f32]),
            "{way}"
        );
    }
    assert_eq!(shell.json("render kiln.glb --mode cost --size 4096x2048 -o cost.png")["backend"], "optix");

    // The plain bake has no part that the last one lacked.
    let [_, notes] = shell.run("trace cube.glb --rays rays.csv -o hits.csv", 0);
    assert!(!notes.contains("missed"), "{notes}");
}
