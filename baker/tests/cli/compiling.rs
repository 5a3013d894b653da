//! `bake --program`, with no GPU. NVRTC must be on the library path.

use serde_json::{Value, json};

use crate::shell::Shell;

pub const RADAR: &str = include_str!("../../../examples/radar.cu");
const SCALE: &str = "#include <raykiln.cuh>\n#include \"parts/gain.h\"\nRAYKILN_PROGRAM(scale, float* out) { using namespace raykiln::math; float3 v = -float3{*out} / 2; v += v; v -= v / 2; v *= GAIN; v /= 2; *out = v.x; }\n";

fn with_scale() -> Shell {
    let shell = Shell::without_gpu();
    ["parts", "common"].iter().for_each(|folder| std::fs::create_dir(shell.path(folder)).unwrap());
    shell.write("scale.cu", SCALE);
    shell.write(
        "parts/gain.h",
        "#pragma once\n#include <base.h>\n#include \"../parts/gain.h\"\nconstexpr float GAIN = 2 * BASE;",
    );
    shell.write("common/base.h", "constexpr float BASE = 3, WIDTH = 1;");
    shell
}

/// Which of the slow steps a bake took.
fn work(baked: &Value) -> Vec<&'static str> {
    ["build", "compile", "assemble"]
        .into_iter()
        .filter(|&phase| baked["timings_ms"].get(phase).is_some())
        .collect()
}

#[test]
fn a_missing_compiler_is_told_how_to_install() {
    with_scale().refuses(
        "bake cube.glb --program scale.cu --nvrtc parts",
        1,
        &["NVRTC", "parts", "pip install"],
    );
}

#[test]
#[ignore = "needs NVRTC"]
fn only_what_has_changed_is_made_again() {
    let shell = with_scale();
    let bake = |rest: &str| shell.json(&format!("bake --program scale.cu -I common {rest}"));
    let why = |baked: &Value| baked["reasons"].to_string();
    assert_eq!(work(&bake("cube.glb")), ["build", "compile"]);
    assert_eq!(bake("cube.glb")["cache"], "hit");
    assert_eq!(work(&bake("kiln.glb")), ["build"]);
    assert!(!why(&shell.json("bake kiln.glb")).contains("compiler"));
    assert!(shell.run("pin yard kiln.glb", 0)[1].contains("plain bake"));

    shell.write("common/base.h", "constexpr float BASE = 4;");
    let baked = bake("cube.glb --depfile deps.d");
    assert!(work(&baked) == ["compile"] && why(&baked).contains("base.h"), "{baked}");
    assert!(["scale.cu", "gain.h", "base.h"].iter().all(|name| shell.text("deps.d").contains(name)));
    for flag in ["-D", "--no-fast-math", "--max-registers", "--debug"] {
        let value = [("-D", " X=1"), ("--max-registers", " 64")]
            .into_iter()
            .find(|(known, _)| *known == flag)
            .unwrap_or_default()
            .1;
        let baked = bake(&format!("cube.glb {flag}{value}"));
        assert!(work(&baked) == ["compile"] && why(&baked).contains(flag), "{baked}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn the_same_text_under_another_name_or_encoding_is_a_hit() {
    let shell = with_scale();
    let key = shell.json("bake cube.glb --program scale.cu -I common")["key"].clone();
    let utf16 = Vec::from_iter(format!("\u{feff}{SCALE}").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in
        [format!("\u{feff}{SCALE}").into_bytes(), utf16, SCALE.replace("parts/", "parts\\").into_bytes()]
    {
        shell.write("other.cu", bytes);
        assert_eq!(shell.json("bake cube.glb --program other.cu -I common")["key"], key);
    }
    shell.write("other.cu", [b"// \xe9t\xe9\r\n", SCALE.replace('\n', "\r\n").as_bytes()].concat());
    assert_eq!(shell.json("bake cube.glb --program other.cu -I common")["warnings"], json!([]));
}

#[test]
#[ignore = "needs NVRTC"]
fn a_mistake_is_shown_with_its_file_and_line() {
    let shell = with_scale();
    shell.refuses("bake cube.glb --program scale.cu", 1, &["parts/gain.h(2)", "base.h"]);
    shell.write("common/base.h", "\n\nconstexpr float BASE = three;");
    shell.refuses("bake cube.glb --program scale.cu -I common", 1, &["\n  common/base.h(3)", "three"]);
    shell.write("plain.cu", "__global__ void kernel() {}");
    shell.refuses("bake cube.glb --program plain.cu", 1, &["plain.cu", "RAYKILN_PROGRAM"]);
    shell.write("unnamed.cu", "#include <raykiln.cuh>\nRAYKILN_PROGRAM(idle, float*, float*) {}");
    shell.refuses("bake cube.glb --program unnamed.cu", 1, &["give each parameter of idle a name"]);
    shell.refuses("bake cube.glb --program absent.cu", 1, &["absent.cu"]);
    shell.write("one.cu", RADAR);
    shell.write("two.cu", format!("{RADAR}\n"));
    shell.refuses(
        "bake cube.glb --program one.cu --program two.cu",
        1,
        &["two.cu", "also has a program named radar"],
    );
    shell.refuses("bake cube.glb --arch sm_71", 1, &["sm_71"]);
}

#[test]
#[ignore = "needs NVRTC"]
fn cubins_are_baked_with_no_gpu_and_inspect_shows_what_they_use() {
    let shell = Shell::without_gpu();
    shell.write("radar.cu", RADAR);
    let baked = shell.json("bake cube.glb --program radar.cu --arch sm_80,sm_89,sm_90 -o radar.rkb");
    assert_eq!(baked["warnings"], json!([]));
    assert_eq!(work(&shell.json("bake kiln.glb --program radar.cu --arch sm_89")), ["build"]);

    let found = shell.json("inspect radar.rkb");
    let kernels = |name| {
        Vec::from_iter(
            found["kernels"].as_array().unwrap().iter().filter(move |kernel| kernel["name"] == name),
        )
    };
    for name in ["radar", "closest_hits"] {
        assert_eq!(
            Vec::from_iter(kernels(name).iter().map(|kernel| &kernel["target"])),
            ["sm_80", "sm_89", "sm_90"]
        );
    }
    let ours = kernels("closest_hits")[2];
    // Spills include those of the exact test, which few rays reach.
    assert_eq!([&ours["registers"], &ours["spilled_bytes"], &ours["shared_bytes"]], [64, 332, 11_268]);
    assert!(ours["occupancy"] == 0.5 && ours["limited_by"] == "registers");
    assert_eq!(found["programs"][0]["parameter_bytes"], 48);
    assert_eq!(
        found["programs"][0]["parameters"][2],
        json!({ "name": "field", "role": "value", "dtype": "<f4", "lanes": 2, "offset": 24 })
    );
    assert!(
        shell.run("inspect radar.rkb", 0)[0].contains("radar(cells: out float32x2[], position: float32x3,")
    );

    shell.refuses(
        "launch radar.rkb --entry radar --dims 1 --backend cpu",
        1,
        &["needs the cuda or the optix back end"],
    );
    shell.refuses("launch radar.rkb --entry sonar --dims 1", 1, &["no program named sonar", "radar"]);
    shell.refuses(
        "launch cube.glb --entry sonar --dims 1",
        1,
        &["no bake of cube.glb has a program named sonar"],
    );
    shell.refuses("launch cube.glb --entry radar --dims 1 --backend cpu", 1, &["needs the cuda"]);
    shell.refuses("launch cube.glb --entry radar --dims 1", 1, &["needs the cuda", "NVIDIA driver"]);
    shell.refuses("launch radar.rkb --entry radar --dims 1 --out cells=kiln.glb", 2, &["looks like a scene"]);
    shell.refuses("launch radar.rkb --entry radar --dims 1 --out cells=cells.csv", 2, &["FILE.npy"]);
    shell.run("sight cube.glb --observers vertices --directions 4 -o wide.npy", 0);
    shell.refuses("launch radar.rkb --entry radar --dims 1 --in cells=wide.npy", 1, &["[8, 4]", "float32x2"]);
    shell.refuses("launch radar.rkb --entry radar --dims 1 --set samples=1.5", 2, &["samples takes int32"]);
    shell.refuses("launch radar.rkb --entry radar --dims 1 --set position=1,2", 2, &["float32x3"]);
}

#[test]
#[ignore = "needs NVRTC"]
fn spills_and_double_precision_are_warned_of_on_a_hit_too() {
    let shell = Shell::without_gpu();
    shell.write("radar.cu", RADAR.replace("6.2831853f", "6.2831853"));
    for _ in 0..2 {
        let [_, warnings] = shell.run("bake cube.glb --program radar.cu --max-registers 32 --arch sm_90", 0);
        assert!(
            warnings.contains("radar spills") && warnings.contains("radar.cu has 1 double-precision"),
            "{warnings}"
        );
    }
    shell.write("radar.cu", RADAR);
    assert_eq!(shell.json("bake cube.glb --program radar.cu --no-fast-math")["warnings"], json!([]));
}

#[test]
#[ignore = "needs NVRTC"]
fn a_cubin_is_the_same_the_second_time() {
    let shell = Shell::new();
    shell.write("radar.cu", RADAR);
    for name in ["first", "second"] {
        shell.json(&format!(
            "bake cube.glb --program radar.cu --arch sm_89 --backend cpu --force -o {name}.rkb"
        ));
    }
    assert!(shell.read("first.rkb") == shell.read("second.rkb"));
}
