//! Bundles that another program writes over while they are in use.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use raykiln_loader::{Backend, Bundle, Error, Ray, Sight, Tracer};

use crate::shell::Shell;
use crate::support::*;

const DOWN: Ray = Ray { origin: [0.3, 50.0, 0.4], direction: [0.0, -1.0, 0.0], tmin: 0.0, tmax: 100.0 };

/// The shell has `other.rkb` too.
fn tracing_used_rkb() -> (Shell, Bundle, Tracer) {
    let shell = Shell::new();
    shell.bake("cube.glb -o used.rkb");
    shell.bake("kiln.glb -o other.rkb");
    let bundle = Bundle::open(shell.path("used.rkb")).unwrap();
    let tracer = Tracer::builder().backend(Backend::Cpu).build(&bundle).unwrap();
    // A file system's clock must tick.
    std::thread::sleep(Duration::from_millis(20));
    (shell, bundle, tracer)
}

#[test]
fn every_call_that_reads_the_scene_fails() {
    let harms: [fn(&Shell); 4] = [
        |shell| shell.write("used.rkb", shell.read("other.rkb")),
        |shell| shell.write("used.rkb", []),
        |shell| tamper(&shell.path("used.rkb"), flip_last_bit),
        |shell| {
            fs::rename(shell.path("used.rkb"), shell.path("moved.rkb")).unwrap();
            shell.write("moved.rkb", shell.read("other.rkb"));
        },
    ];
    for harm in harms {
        let (shell, bundle, tracer) = tracing_used_rkb();
        harm(&shell);
        let results: [Result<(), Error>; 7] = [
            tracer.closest_hits(&[DOWN]).map(drop),
            tracer.occluded(&[DOWN]).map(drop),
            tracer.sight(&Sight::new(1), &[[0.0; 3]], &mut [0.0], None),
            bundle.catalog().map(drop),
            bundle.mesh_triangles().map(drop),
            bundle.export(shell.path("copy.rkb")).map(drop),
            Tracer::new(&bundle).map(drop),
        ];
        for result in results {
            assert!(result.unwrap_err().to_string().contains("used.rkb: it changed while in use"));
        }
    }
}

#[test]
fn what_leaves_the_bytes_alone_is_no_change() {
    let (shell, _, tracer) = tracing_used_rkb();
    let path = shell.path("used.rkb");
    let deeds: [&dyn Fn(); 5] = [
        &|| set_modified(&path, SystemTime::now() + DAY),
        &|| fs::hard_link(&path, shell.path("second.rkb")).unwrap(),
        &|| shell.write("used.rkb", shell.read("used.rkb")),
        &|| fs::rename(shell.path("other.rkb"), &path).unwrap(),
        &|| fs::remove_file(&path).unwrap(),
    ];
    for deed in deeds {
        deed();
        assert_eq!(tracer.closest_hits(&[DOWN]).unwrap()[0].t, 49.0);
    }
}

#[test]
fn a_bus_error_is_explained_and_leaves_no_output() {
    let shell = Shell::new();
    fs::create_dir(shell.path("out")).unwrap();
    assert!(Command::new("mkfifo").arg(shell.path("views.csv")).status().unwrap().success());
    let line = "sight cube.glb --observers vertices --directions 9999 -o views.csv --plot out/plot.png";
    let child = shell.command(line).stderr(Stdio::piped()).spawn().unwrap();
    let mut views = File::open(shell.path("views.csv")).unwrap();
    views.read_exact(&mut [0]).unwrap();
    assert_eq!(shell.files("out").len(), 1, "the plot's draft");
    assert!(
        Command::new("sh").args(["-c", &format!("kill -BUS {}", child.id())]).status().unwrap().success()
    );

    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("a bus error"), "{output:?}");
    assert_eq!((output.status.code(), shell.files("out").len()), (Some(1), 0));
}

#[test]
fn the_command_says_why_and_leaves_no_output() {
    let shell = Shell::new();
    for (seed, name) in [(1, "first"), (2, "second")] {
        shell.write("ground.glb", ground(100, seed));
        shell.bake(&format!("ground.glb -o {name}.rkb"));
    }
    let harms: [&dyn Fn(File); 2] =
        [&|file| file.set_len(0).unwrap(), &|mut file| file.write_all(&shell.read("second.rkb")).unwrap()];
    fs::create_dir(shell.path("out")).unwrap();
    for harm in harms {
        shell.write("used.rkb", shell.read("first.rkb"));
        // The command waits at a full pipe, between tracing its views and drawing its plot.
        assert!(Command::new("mkfifo").arg(shell.path("views.csv")).status().unwrap().success());
        let line = "sight used.rkb --observers vertices --directions 8 --elevation -90:90 --backend cpu \
                    -o views.csv --plot out/plot.png";
        let child = shell.command(line).stderr(Stdio::piped()).spawn().unwrap();
        let mut views = File::open(shell.path("views.csv")).unwrap();
        views.read_exact(&mut [0]).unwrap();
        harm(File::options().write(true).open(shell.path("used.rkb")).unwrap());
        std::io::copy(&mut views, &mut std::io::sink()).unwrap();

        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            said.contains("error: used.rkb: it changed while in use") && !said.contains("panic"),
            "{said}"
        );
        assert_eq!((output.status.code(), shell.files("out").len()), (Some(1), 0));
        fs::remove_file(shell.path("views.csv")).unwrap();
    }
}
