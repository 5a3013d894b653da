//! Rays from a pipe.

use std::io::Write;
use std::process::Stdio;

use npyz::{Order, WriteOptions, WriterBuilder};

use crate::shell::Shell;

/// Each ray's `t`, or the message.
fn traced(name: &str, rays: &[u8]) -> Result<Vec<String>, String> {
    let shell = Shell::new();
    let mut command = shell.command(&format!("trace cube.glb --rays {name} -o hits.csv"));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(rays).unwrap();
    let output = child.wait_with_output().unwrap();
    if !output.status.success() {
        assert!(output.status.code() == Some(1) && !shell.path("hits.csv").exists());
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    Ok(shell.text("hits.csv").lines().skip(1).map(|row| row.split(',').next().unwrap().to_owned()).collect())
}

fn array(order: Order, values: [f64; 12]) -> Vec<u8> {
    let (mut bytes, options) = (Vec::new(), WriteOptions::new().default_dtype().shape(&[2, 6]).order(order));
    let mut writer = options.writer(&mut bytes).begin_nd().unwrap();
    writer.extend(values).and_then(|()| writer.finish()).unwrap();
    bytes
}

#[test]
fn text_and_arrays_are_told_apart_by_their_content() {
    let tables = [
        b"Probes\nox;oy;oz;dx;dy;dz\n0;0;5;0;0;-1\n0;0;7;0;0;-1\n".to_vec(),
        array(Order::C, [0.0, 0.0, 5.0, 0.0, 0.0, -1.0, 0.0, 0.0, 7.0, 0.0, 0.0, -1.0]),
        array(Order::Fortran, [0.0, 0.0, 0.0, 0.0, 5.0, 7.0, 0.0, 0.0, 0.0, 0.0, -1.0, -1.0]),
    ];
    for name in ["-", "/dev/stdin"] {
        for table in &tables {
            assert_eq!(traced(name, table).unwrap(), ["4.0", "6.0"]);
        }
    }
}

#[test]
fn a_fault_is_located_and_an_array_is_held_to_its_length() {
    let message = traced("-", b"0,0,5,0,0,-1\r\n\r\n0,0,five,0,0,-1").unwrap_err();
    assert!(message.contains("line 3: oz is \"five\""), "{message}");
    for order in [Order::C, Order::Fortran] {
        let whole = array(order, [1.0; 12]);
        for (bytes, found) in [(&whole[..whole.len() - 8], 88), (&[&whole[..], &[0; 8]].concat(), 104)] {
            let message = traced("-", bytes).unwrap_err();
            assert!(
                message.contains(&format!("holds {found} bytes of data where its header promises 96")),
                "{message}"
            );
        }
    }
}
