use raykiln_loader::Ray;

use super::{assert_refused, open, read};

const RAYS: [Ray; 2] =
    [Ray::new([0.5, 1234.25, -3.0], [0.0, -1.0, 0.125]), Ray::new([1.0, 2.0, 3.0], [4.0, 5.0, 6.0])];
const ROWS: &str = "0.5,1234.25,-3,0,-1,0.125\n1,2,3,4,5,6\n";
const HEADER: &str = "ox,oy,oz,dx,dy,dz\n";

#[track_caller]
fn assert_reads(text: &str) {
    assert_eq!(read("rays.csv", text), Ok(RAYS.to_vec()), "{text:?}");
}

#[track_caller]
fn refused(text: &str, cause: &str) {
    assert_refused("rays.csv", text, cause);
}

#[test]
fn every_mix_of_header_separator_and_line_end_reads_the_same() {
    for start in ["", "\u{feff}", "\n \n", ",,,,,\n", "# Probe rays\n"] {
        for header in ["", HEADER, "# ox,oy,oz,dx,dy,dz\n", "#OX,OY,OZ,DX,DY,DZ\n"] {
            for separator in [",", ", ", ";", "; ", "\t", ",\t", " ", "   "] {
                for line_end in ["\n", "\r\n", "\r", "\n\n", ",\n", "\n,,,,,\n"] {
                    let text = format!("{start}{header}{ROWS}").replace('\n', line_end);
                    assert_reads(&text.replace(',', separator));
                }
            }
        }
    }
}

#[test]
fn columns_are_found_by_name() {
    assert_reads("Dz,DY,dx,note,oz,oy,ox\n0.125,-1,0,\"a, b\",-3,1234.25,0.5\n6,5,4,,3,2,1");
    assert_reads(&format!("\"ox (m)\",\"oy (m)\",\"oz (m)\",D_x,D_y,D_z\n{ROWS}"));
    let bounded = read("rays.csv", "T_max,ox,oy,oz,dx,dy,dz\n9,1,2,3,4,5,6");
    assert_eq!(bounded, Ok(vec![RAYS[1].within(0.0, 9.0)]));
}

#[test]
fn an_index_column_is_ignored() {
    for name in ["", "#", "Unnamed: 0"] {
        assert_reads(&format!("{name},{HEADER}0,0.5,1234.25,-3,0,-1,0.125\n1,1,2,3,4,5,6\n"));
    }
}

#[test]
fn numpy_comments_may_name_the_columns() {
    let rows = "0.0e+00,-1.0e+00,1.25e-01,5.0e-01,1.23425e+03,-3.0e+00\n4,5,6,1,2,3\n";
    assert_reads(&format!("# Probe rays\n# dx dy dz ox oy oz\n{rows}# the end\n"));
    assert_reads(&format!("# columns: dx, dy, dz, ox, oy, oz\n{rows}"));
    assert_reads(&format!("# dx dy dz ox oy oz in metres\n{rows}"));
    assert_reads(&format!("# ox, oy and oz are in metres\n{HEADER}{ROWS}"));
    assert_reads(&format!("# dz points north\n{ROWS}"));
    refused(&format!("# dx dy dz x y z\n{rows}"), "line 1: the header has no column ox");
}

#[test]
fn eight_columns_bound_the_ray_and_odd_values_pass_through() {
    let rays = read("rays.csv", "1,2,3,4,5,6,0.25,inf\nnan,NaN,-Infinity,0,0,0,2,1").unwrap();
    assert_eq!(rays[0], RAYS[1].within(0.25, f32::INFINITY));
    assert!(rays[1].origin[0].is_nan() && rays[1].origin[1].is_nan());
    assert_eq!((rays[1].origin[2], rays[1].tmin, rays[1].tmax), (f32::NEG_INFINITY, 2.0, 1.0));
}

#[test]
fn a_file_without_rows_has_no_rays() {
    for text in ["", "\u{feff}", "\r\n", HEADER, "# ox oy oz dx dy dz\n"] {
        assert_eq!(read("rays.csv", text), Ok(vec![]), "{text:?}");
    }
}

#[test]
fn rays_come_in_batches() {
    let (mut reader, _folder) = open("rays.csv", ROWS.repeat(2), [0.0; 3]).unwrap();
    assert_eq!(reader.len_hint(), None);
    assert_eq!(reader.read(3).unwrap(), [RAYS[0], RAYS[1], RAYS[0]].map(Into::into));
    assert_eq!(reader.read(3).unwrap(), [RAYS[1].into()]);
    assert_eq!(reader.read(3).unwrap(), []);
}

#[test]
fn the_origin_is_subtracted_before_rounding() {
    let origin = [528980.85, 183526.1, 6378137.3];
    let (mut reader, _folder) = open("rays.csv", "528980.85,183526.1,6378137.301,0,0,-1", origin).unwrap();
    let [x, y, z] = reader.read(1).unwrap()[0].origin;
    assert_eq!([x, y], [0.0; 2]);
    assert!((z - 0.001).abs() < 1e-8, "{z}");
}

#[test]
fn a_doubtful_first_row_is_refused() {
    refused("Probe rays, 2024\n", "line 1: the row that starts \"Probe rays\" is neither");
    refused(&format!("Probe rays\nox,oy,oz,x,y,z\n{ROWS}"), "line 2: the header has no column dx");
    refused(&format!("1,2,3\n{ROWS}"), "line 1: 3 values, but without a header");
    refused(
        &format!("a,b,c,d,e,f\n{ROWS}"),
        "line 1: the row that starts \"a\" is neither numbers nor a header",
    );
    refused("ox,oy,oz,dx,dy\n1,2,3,4,5", "line 1: the header has no column dz");
    refused("ox,oy,oz,dx,dy,dz,OX\n", "line 1: the header has two columns named ox");
    refused(&format!("0,1,2,3,4,5\n{ROWS}"), "line 1: 0,1,2,... may be values or pandas' column numbers");
    refused(",0,1,2,3,4,5\n0,1,2,3,4,5,6", "line 1: 0,1,2,... may be values or pandas' column numbers");
    refused("7,1,2,3,4,5,6", "line 1: 7 values, but without a header");
    refused("PK\x03\x04\0\0", "line 1: not UTF-8 text");
}

#[test]
fn what_lies_above_the_data_is_passed_over() {
    let tops = [
        "Probe rays, 2024\n,,,,,\nox,oy,oz,dx,dy,dz\n",
        "Probe rays\n",
        "\"Probe rays,\nnorth site\"\nDate,2024-05-01\nScale,1,1\nox,oy,oz,dx,dy,dz\n",
        "Columns ox oy oz dx dy dz\nox,oy,oz,dx,dy,dz\n",
        "sep=,\nox,oy,oz,dx,dy,dz\n",
        "\"sep=,\"\n",
        "Origin,,,Direction,,\nox,oy,oz,dx,dy,dz\n",
        "ox,oy,oz,dx,dy,dz\nm,[m],metres,-,1,\n",
        "ox,oy,oz,dx,dy,dz\n-,-,-,-,-,-\n",
        "ox,oy,oz,dx,dy,dz\neast,up,south,east,up,south\n(mm),(mm),(mm)\n",
        "# ox,oy,oz,dx,dy,dz\nm,m,m,-,-,-\n",
        "\"ox\n(m)\",\"oy\n(m)\",oz_m,dx（m）,dy (east),dz\n",
    ];
    for top in tops {
        for separator in [",", ";", "\t"] {
            for line_end in ["\n", "\r\n", "\r"] {
                assert_reads(&format!("{top}{ROWS}").replace(',', separator).replace('\n', line_end));
            }
        }
    }
    assert_reads(&format!("sep=|\n{HEADER}{ROWS}").replace(',', "|"));
    assert_reads(&format!("ox (m) oy (m) oz (m) dx dy dz\n{}", ROWS.replace(',', " ")));
}

#[test]
fn mixed_units_are_refused_wherever_they_are_given() {
    let tops = [
        ("ox (mm),oy,oz,dx,dy,dz,tmax (km)", 1),
        ("ox [Millimetres],oy,oz,dx,dy,dz,tmax_km", 1),
        ("# ox (mm) oy oz dx dy dz tmax (km)", 1),
        ("ox,oy,oz,dx,dy,dz,tmax\nmm,mm,mm,-,-,-,km", 2),
        ("ox (mm),oy,oz,dx,dy,dz,tmax\n,,,,,,km", 2),
        ("# ox oy oz dx dy dz tmax\n# mm mm mm - - - km", 2),
        ("Origin (mm),,,Direction,,,Reach (km)\nox,oy,oz,dx,dy,dz,tmax", 1),
    ];
    for (top, line) in tops {
        refused(&format!("{top}\n1,2,3,4,5,6,7"), &format!("line {line}: ox is in mm and tmax in km"));
    }
    assert_reads("ox (m),oy,oz,dx,dy,dz,oz_ft\n0.5,1234.25,-3,0,-1,0.125,9\n1,2,3,4,5,6,9");
}

#[test]
fn text_may_be_utf_16() {
    let text = format!("\u{feff}{HEADER}{ROWS}").replace(',', "\t");
    let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(read("rays.txt", bytes), Ok(RAYS.to_vec()));
}

#[test]
fn numbers_may_be_written_as_in_any_locale() {
    for separator in [";", "\t", " "] {
        for header in ["", HEADER] {
            for large in ["1234,25", "1.234,25", "1\u{a0}234,25", "1,23425E+03"] {
                let rows = ROWS.replace(',', separator).replace('.', ",").replace("1234,25", large);
                assert_reads(&(header.replace(',', separator) + &rows));
            }
        }
    }
    assert_reads(&ROWS.replace('-', "\u{2212}"));
    assert_reads(&ROWS.replace("1234.25", "\"1,234.25\"").replace('3', "３"));
    let [first, second] = [[1.234, 0.0, 0.0], [0.5, 0.0, 0.0]].map(|origin| Ray::new(origin, [1.0; 3]));
    assert_eq!(read("rays.csv", "1,234;0;0;1;1;1\n0,5;0;0;1;1;1"), Ok(vec![first, second]));
}

#[test]
fn a_comma_that_may_mean_two_things_is_refused() {
    refused(
        "1;2;3;4;5;6\n1,234;2;3;4;5;6\n1;2;3;4;5;6",
        "line 2: ox is \"1,234\", with a decimal comma or a",
    );
    refused("1,234\t2.5\t3\t4\t5\t6", "line 1: ox is \"1,234\", with a decimal comma or a");
    refused("1.234;2;3;4;5;6\n0,5;2;3;4;5;6", "line 2: ox is \"0,5\", so the table has both");
    refused("1;2;3;4;5;1,2,3", "line 1: dz is \"1,2,3\", which is not a number");
    refused(&format!("{HEADER}1,5,2,3,4,5,6"), "line 2: 7 values in a table of 6 columns");
    refused("ox,oy,oz,dx,dy,dz,note\n1,5,2,3,4,5,6,", "line 2: 8 values in a table of 7 columns");
}

#[test]
fn a_quoted_cell_may_have_line_breaks_but_not_rows() {
    let text = format!("note,{HEADER}\"north\r\n\r\n# gate\",0.5,1234.25,-3,0,-1,0.125\n\"\",1,2,3,4,5,6\n");
    assert_reads(&text);
    refused(&format!("{text},1,2,x,4,5,6"), "line 6: oz is \"x\"");
    refused(&format!("note,{HEADER}\",1,2,3,4,5,6\n\",1,2,3,4,5,6\n"), "line 2: a quoted cell runs past");
    refused(&format!("{ROWS}\"{}", ROWS.repeat(200_000)), "line 3: a quoted cell runs past");
}

#[test]
fn a_row_of_totals_is_not_taken_for_a_ray() {
    let rows = format!("name,{HEADER}a,1,2,3,4,5,6\nTotal,2,2,3,4,5,6\n");
    assert_eq!(read("rays.csv", &rows).unwrap().len(), 2);
    refused(&format!("{rows}Total,3,4,6,8,10,12"), "line 4: this is a row of totals");
}

#[test]
fn a_bad_row_is_never_skipped() {
    refused(&format!("#N/A,2,3,4,5,6\n{ROWS}"), "line 1: ox is \"#N/A\", which is not a number");
    refused(&format!("{ROWS}#DIV/0!,2,3,4,5,6"), "line 3: ox is \"#DIV/0!\"");
    for cell in ["NA", "#N/A", "1 m"] {
        refused(&format!("{HEADER}{}\n{ROWS}", [cell; 6].join(",")), &format!("line 2: ox is \"{cell}\""));
        refused(&format!("{}\n{ROWS}", [cell; 6].join(",")), "line 1: ");
    }
    refused(&format!("{ROWS}1,-,3,4,5,6"), "line 3: oy is \"-\"");
    refused(&format!("{ROWS}1,,3,4,5,6"), "line 3: oy is empty");
    refused(&format!("{ROWS}1,2,3,4"), "line 3: 4 values in a table of 6 columns");
    refused("ox,oy,oz,dx,dy,dz,note\n1,2,3,4,5,6,\"open\n1,2,3,4,5,6,\n", "line 2: a quoted cell runs past");
}

#[test]
fn lines_are_counted_as_an_editor_does() {
    for line_end in ["\n", "\r\n", "\r"] {
        let text = format!("\u{feff}{HEADER}\n{ROWS}\n\n1,2,x,4,5,6\n{ROWS}").replace('\n', line_end);
        refused(&text, "line 7: oz is \"x\"");
    }
}

#[test]
fn text_from_the_file_is_escaped_and_cut_short() {
    refused(&format!("{ROWS}\u{1b}[2J,2,3,4,5,6"), "line 3: ox is \"\\u{1b}[2J\"");
    refused(&"é".repeat(9000), &format!("line 1: the row that starts \"{}...\" is neither", "é".repeat(60)));
}
